package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// lateIndexRows is the size from which sorting an index afterwards is worth a second statement.
const lateIndexRows = 1000

// selfContained are the engines that keep a table's rows in the table. With MERGE or FEDERATED, a load would write to other tables.
var selfContained = []string{"", "innodb", "myisam", "aria", "memory", "csv", "archive", "blackhole", "rocksdb", "tokudb", "ndbcluster"}

// Table is a table to be made.
//
// Its constraints have their own names from the start. A RENAME changes only the
// names that begin with the table's old one, and none begins with a staging name.
type Table struct {
	// Name is the one that it is to have.
	Name rowproof.TableName
	// Staging is its name until it is published, and then empty.
	Staging string
	// Absent are the stored columns that the rows lack. Each takes its default.
	Absent []string

	outline ddl.Outline
	columns []column
	// marksBinary has each value say that it is binary, where the session otherwise says so for all.
	// MySQL 5.7 reads the strings in a generated column's expression in the session's character set.
	marksBinary bool
	// late is the index of the first item that may be a key to add after the rows.
	late int
}

// NewTable prepares a table that has so many rows. move is from its database in the snapshot to the one of its name.
func NewTable(name rowproof.TableName, stored rowproof.Table, rows int64, move ddl.Move) (*Table, error) {
	outline, err := ddl.ReadOutline(stored.CreateTable)
	if err != nil {
		return nil, err
	}
	if engine := outline.Table.Engine; !slices.Contains(selfContained, strings.ToLower(engine)) {
		return nil, fmt.Errorf("its engine, %s, may keep the rows in other tables, and a load would write to those", engine)
	}
	t := &Table{Name: name, outline: outline, late: len(outline.Items)}
	if t.columns, err = newColumns(stored.Columns); err != nil {
		return nil, err
	}
	for i, item := range outline.Items {
		if item.Column == nil {
			continue
		}
		if item.Column.Generated == ddl.Computed {
			t.marksBinary = true
		}
		if err := t.noteIfAbsent(item); err != nil {
			return nil, err
		}
		// On MariaDB, a default may name a sequence with its database.
		if outline.Items[i].Text, err = move.Apply(item.Text, "ANSI_QUOTES"); err != nil {
			return nil, err
		}
	}
	if rows >= lateIndexRows && strings.EqualFold(outline.Table.Engine, "InnoDB") {
		t.late = firstLateKey(outline)
	}
	return t, nil
}

func (t *Table) noteIfAbsent(item ddl.Item) error {
	c := item.Column
	isHeld := slices.ContainsFunc(t.columns, func(held column) bool { return strings.EqualFold(held.name, c.Name) })
	if isHeld || c.Generated != ddl.NotGenerated {
		return nil
	}
	if c.NotNull && !item.HasDefault {
		return fmt.Errorf("the snapshot leaves out its column %s, which has no default", sqltext.Name(c.Name))
	}
	t.Absent = append(t.Absent, c.Name)
	return nil
}

// firstLateKey takes only the last keys, so that the table ends with its keys in their order.
func firstLateKey(outline ddl.Outline) int {
	hasPrimary := slices.ContainsFunc(outline.Table.Keys, func(k ddl.Key) bool { return k.Primary })
	isCounter := func(name string) bool {
		return slices.ContainsFunc(outline.Table.Columns, func(c ddl.Column) bool { return c.AutoIncrement && c.Name == name })
	}
	for i, item := range slices.Backward(outline.Items) {
		key := item.Key
		if key == nil {
			continue
		}
		// Without a primary key, InnoDB orders the rows by a unique one. A counter must have a key from the start.
		if key.Primary || key.Unique && !hasPrimary || slices.ContainsFunc(key.Columns, isCounter) {
			return i + 1
		}
	}
	return 0
}

// ForeignKeys lists the table's. A parent's path is as the snapshot has it.
func (t *Table) ForeignKeys() []ddl.ForeignKey { return t.outline.Table.ForeignKeys }

// StoredGenerated names the columns that the server computes as the rows are loaded.
func (t *Table) StoredGenerated() []string { return t.outline.StoredGenerated() }

// ZoneDependent names the generated columns that may come out otherwise than in the original, since rows are loaded in UTC.
func (t *Table) ZoneDependent() []string { return t.outline.ZoneDependent() }

// DoubtfulDefaults names the columns whose default the original's server may have printed wrongly.
func (t *Table) DoubtfulDefaults() []string { return t.outline.DoubtfulDefaults() }

// NameNow is the name that the table has on the server.
func (t *Table) NameNow() rowproof.TableName {
	if t.Staging == "" {
		return t.Name
	}
	return rowproof.TableName{Schema: t.Name.Schema, Table: t.Staging}
}

func (t *Table) sql() string {
	name := t.NameNow()
	return sqltext.Table(name.Schema, name.Table)
}

func (t *Table) isLateKey(i int) bool { return i >= t.late && t.outline.Items[i].Key != nil }

func (s *Session) defineTable(ctx context.Context, t *Table, statement string) error {
	return s.under(ctx, tableSettings(t.outline.ANSIQuotes), func() error { return s.define(ctx, statement) })
}

// Create makes the staging table, without its foreign keys and late indexes.
func (s *Session) Create(ctx context.Context, t *Table) error {
	var items []string
	for i, item := range t.outline.Items {
		if item.ForeignKey == nil && !t.isLateKey(i) {
			items = append(items, item.Text)
		}
	}
	if err := s.enter(ctx, t.Name.Schema); err != nil {
		return err
	}
	return s.defineTable(ctx, t, "CREATE TABLE "+t.sql()+" (\n  "+strings.Join(items, ",\n  ")+"\n)"+t.outline.Options)
}

// AddIndexes follows the rows. Plain indexes are built together, in one scan. InnoDB builds the others one at a time.
func (s *Session) AddIndexes(ctx context.Context, t *Table) error {
	var groups [][]string
	joinsLast := false
	for i, item := range t.outline.Items {
		if !t.isLateKey(i) {
			continue
		}
		if !joinsLast || !item.Plain {
			groups = append(groups, nil)
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], item.Text)
		joinsLast = item.Plain
	}
	for _, group := range groups {
		if err := s.add(ctx, t, group); err != nil {
			return err
		}
	}
	return nil
}

// AddForeignKeys reads no row. It comes last, since a key binds its parent, which may be a table in use.
// parentOf gives the name that a key's parent has on the server.
func (s *Session) AddForeignKeys(ctx context.Context, t *Table, parentOf func(ddl.ForeignKey) rowproof.TableName) error {
	var keys []string
	for _, item := range t.outline.Items {
		if item.ForeignKey != nil {
			parent := parentOf(*item.ForeignKey)
			keys = append(keys, item.Referencing(sqltext.Table(parent.Schema, parent.Table)))
		}
	}
	if keys == nil {
		return nil
	}
	return s.add(ctx, t, keys)
}

func (s *Session) add(ctx context.Context, t *Table, items []string) error {
	return s.defineTable(ctx, t, "ALTER TABLE "+t.sql()+" ADD "+strings.Join(items, ", ADD "))
}

// enter makes a database the one in which unqualified names are found.
func (s *Session) enter(ctx context.Context, schema string) error {
	return s.conn.Exec(ctx, "USE "+sqltext.Name(schema))
}
