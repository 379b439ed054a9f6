package rewind

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/cascade"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/lineage"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Table is one to rewind, by its name at the target. The rest is as the catalog
// describes the table of that name now, and is empty if there is none.
type Table struct {
	binlog.Name
	// Columns are all of them, in order. Key names a unique NOT NULL key, if there is one.
	Columns                  []Column
	Key                      []string
	CreateTable              string
	Transactional, Versioned bool
}

// Column is spelled as in information_schema.
type Column struct {
	Name, Type, Charset string
	Generated           bool
}

// watched is a table whose rows are read from the log: one to rewind, or an ancestor of one.
type watched struct {
	Table
	lineage *lineage.Table
	family  *cascade.Table
	// recorded is set if the snapshot gave its definition at the target. Otherwise the catalog's stands in.
	recorded bool
	// named is the obstacle of the first DDL on it, for use if that cannot be followed.
	named *history.Obstacle
	// loggedAs is its folded name at this point of the log. schemas are all the databases that it has been in.
	loggedAs binlog.Name
	schemas  []string
	layout

	// undo is nil for a mere ancestor.
	undo     *Undo
	obstacle *history.Obstacle
	// forgotten is set once its undo is of no more use. It may still be an ancestor.
	forgotten bool
	// lastTransaction is the recorder's count when the table last changed.
	lastTransaction int64
	// partial is set by the first image that lacks cells. lacking has their stored columns.
	partial *history.Obstacle
	lacking []bool

	// traced is set once its parents are watched.
	traced bool
	// lateLinks is how many of its lineage's Links the graph has.
	lateLinks int
	// denied and relinked are set when its own parents, or its name, may be others than are known.
	denied, relinked *history.Obstacle
}

func (t *watched) String() string { return t.Schema + "." + t.Name.Table }

// watch describes the tables and their cascading ancestors.
func (r *recorder) watch(ctx context.Context, s *conn.Session, tables []Table) error {
	r.newLabels = func(t *watched, c lineage.Column) func(int) ([]byte, bool) { return labelFinder(ctx, s, t, c) }
	for _, table := range tables {
		first, recorded := r.define(ctx, table)
		if first.Columns == nil {
			continue
		}
		key, identity := chooseIdentity(&first, table.Key, recorded)
		t := r.add(table, first, recorded, identity)
		t.undo = newUndo(&first, key, identity, r.hints.leftOut[table.Name])
		t.undo.overlay = r.store.NewTable(newRule(t, &r.rollbacks))
		t.lacking = make([]bool, len(t.undo.origins))
		r.rewound = append(r.rewound, t)
	}
	for _, t := range r.rewound {
		if err := r.watchAncestors(ctx, s, t); err != nil {
			return err
		}
		if r.opts.Stored != nil {
			t.family.Identify(t.undo.identityOrigins())
		}
	}
	for _, t := range r.byName {
		r.bind(t)
	}
	return nil
}

// define gives a table's definition at the target, if the snapshot has it, and else the catalog's.
func (r *recorder) define(ctx context.Context, table Table) (_ lineage.Definition, recorded bool) {
	if r.opts.Stored != nil && !r.hints.asListed[table.Name] {
		stored := lineage.Define(r.opts.Stored.CreateTable(ctx, rowproof.TableName(table.Name)))
		if stored.Columns != nil && !stored.Versioned {
			return stored, true
		}
	}
	present := lineage.Define(table.CreateTable)
	listed := table.listed()
	for i, c := range listed {
		if at := present.Index(c.Name); at >= 0 {
			listed[i].Collation = present.Columns[at].Collation
		}
	}
	present.Columns = listed
	return present, false
}

// listed gives the catalog's columns, each as its own origin.
func (t *Table) listed() (columns []lineage.Column) {
	for i, c := range t.Columns {
		columns = append(columns, lineage.Column{Name: c.Name, Type: c.Type, Charset: c.Charset, Generated: c.Generated, Origin: i})
	}
	return columns
}

// chooseIdentity gives a key of the table at the target, and the columns that tell its rows apart throughout the window.
// Those have the present key's too: a key that was widened, as for partitions, no longer keeps the old one unique.
func chooseIdentity(first *lineage.Definition, presentKey []string, recorded bool) (key, identity []int) {
	present := first.Origins(presentKey)
	keys := first.Keys()
	sameColumns := func(key []int) bool { return len(key) == len(present) && len(sorted(key, present)) == len(key) }
	switch {
	case !recorded, slices.ContainsFunc(keys, sameColumns):
		return present, sorted(present)
	case keys == nil:
		return nil, nil
	}
	isUnstored := func(origin int) bool { return origin == lineage.New || first.Columns[origin].Generated }
	return keys[0], sorted(keys[0], slices.DeleteFunc(present, isUnstored))
}

// sorted gives each number of some lists once, in order.
func sorted(lists ...[]int) []int {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

func (r *recorder) add(table Table, first lineage.Definition, recorded bool, identity []int) *watched {
	t := &watched{Table: table, recorded: recorded, loggedAs: r.fold(table.Name)}
	t.schemas = []string{t.loggedAs.Schema}
	if recorded {
		t.lineage = r.follower.Follow(table.Name, first, identity)
		t.Transactional = first.Engine == "InnoDB" || first.Engine == "ROCKSDB" || first.Engine == "" && table.Transactional
	} else {
		t.lineage = r.follower.Assume(table.Name, first)
	}
	var columns []cascade.Column
	for _, c := range first.Columns {
		columns = append(columns, cascade.Column{Name: c.Name, Type: c.Parsed(), Collation: c.Collation})
	}
	t.family = r.graph.Add(rowproof.TableName(table.Name), columns)
	t.family.Unread = columns == nil
	r.byName[t.loggedAs] = t
	r.byLineage[t.lineage] = t
	r.tables[t.loggedAs] = t
	return t
}

// describeAncestor reads a table that is out of scope. denied is set if the user may not.
func describeAncestor(ctx context.Context, s *conn.Session, name binlog.Name) (t Table, denied *history.Obstacle, _ error) {
	t.Name = name
	quoted := sqltext.Table(name.Schema, name.Table)
	created, err := s.Query(ctx, "SHOW CREATE TABLE "+quoted)
	switch {
	case conn.Denied(err):
		return t, history.Blocked(diff.ReasonUnloggedCascade,
			"rows were deleted or updated, and foreign keys cascade into the table from %s.%s, which the user may not read. %s",
			name.Schema, name.Table, s.Grantee(ctx).Needs("SELECT ON "+quoted)), nil
	case conn.Missing(err):
		return t, nil, nil
	case err != nil || len(created) != 1 || len(created[0]) < 2:
		return t, nil, err
	}
	t.CreateTable = created[0][1]
	t.Versioned = lineage.Define(t.CreateTable).Versioned
	rows, err := s.Query(ctx, fmt.Sprintf(`SELECT COLUMN_NAME, COLUMN_TYPE, CHARACTER_SET_NAME, TABLE_SCHEMA, TABLE_NAME FROM information_schema.COLUMNS
		WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s ORDER BY ORDINAL_POSITION`, sqltext.String(name.Schema), sqltext.String(name.Table)))
	for _, row := range rows {
		if row[3] == name.Schema && row[4] == name.Table { // the server may have matched names that differ in case
			t.Columns = append(t.Columns, Column{Name: row[0], Type: row[1], Charset: row[2]})
		}
	}
	return t, nil, err
}
