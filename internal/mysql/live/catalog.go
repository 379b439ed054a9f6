package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// baseTables leaves out views and sequences. The second type is MariaDB's.
const baseTables = "TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')"

// liveTable is what the server's catalog says of a table.
type liveTable struct {
	rowproof.Table
	// present is the server's name for it. A rewind may give it another, and with shapeThen other Columns.
	present   rowproof.TableName
	shapeThen *rewind.Shape
	// presentKey is the Key that the server has.
	presentKey []string
	types      []mysqltext.Type
	// logged has the generated columns too, as the binary log does.
	logged []rewind.Column
	// computed are the generated columns that are among its Columns.
	computed []string
	// trailing are the generated columns that are among its Columns for Options.StoredGenerated.
	trailing []string
	pin      pin
	engine   string
	// created changes when DDL replaces the table.
	created           string
	versioned, merged bool
	// unsplit has the table read by one statement, which DDL cannot tear.
	unsplit bool
	// torn is set once DDL is found to have reached it since the view opened.
	torn        atomic.Bool
	rows, bytes int64 // estimates
	// ordered lists the leading columns of the primary key by which its index is sorted.
	ordered []int
	// ranges are those of its latest parts.
	ranges atomic.Pointer[ranges]
	// err is why the table cannot be read.
	err error
	// definition is nil until the server has been asked. The CreateTable of Table stays empty.
	definition atomic.Pointer[definition]
	aging

	// early has its rows from when batch read them ahead until its reading ends.
	early atomic.Pointer[keptRows]
	batch atomic.Pointer[batch]
	// tearAfterBatch is what the first search for DDL found once the batch had landed. The watcher's mutex guards it.
	tearAfterBatch *tear
	// scannedAlone is set once a statement outside a batch reads it.
	scannedAlone atomic.Bool
}

func (t *liveTable) sql() string { return sqltext.Table(t.present.Schema, t.present.Table) }

// transactional reports whether a consistent snapshot covers the table.
func (t *liveTable) transactional() bool {
	return strings.EqualFold(t.engine, "InnoDB") || strings.EqualFold(t.engine, "RocksDB")
}

// volatile reports whether the table's rows can change with no trace in the
// log, as a MEMORY table's do at a restart and a FEDERATED one's at any time.
func (t *liveTable) volatile() bool {
	return !t.transactional() && !slices.Contains([]string{"myisam", "mrg_myisam", "aria", "csv", "archive"}, strings.ToLower(t.engine))
}

// markMerged finds the MERGE tables and their members. The log names only the one that a statement did.
func (c catalog) markMerged(ctx context.Context, tables map[rowproof.TableName]*liveTable) error {
	if !slices.ContainsFunc(c.names, func(n rowproof.TableName) bool { return strings.HasSuffix(strings.ToLower(tables[n].engine), "myisam") }) {
		return nil
	}
	unions, err := findTables(ctx, c.session, "ENGINE = 'MRG_MYISAM'")
	for _, union := range unions {
		merge := newLiveTable(union)
		if err := define(ctx, []*conn.Session{c.session}, []*liveTable{merge}); err != nil {
			return err
		}
		created := merge.createTable()
		_, members, _ := strings.Cut(created, " UNION=(")
		for name, t := range tables {
			member := strings.EqualFold(t.engine, "MyISAM") && (created == "" || strings.Contains(members, sqltext.Name(name.Table)))
			t.merged = t.merged || member || name == union
		}
	}
	return err
}

// listTables names the tables of the session's database, or of all but the system's if it has none.
func listTables(ctx context.Context, s *conn.Session) (database string, names []rowproof.TableName, err error) {
	current, err := s.Values(ctx, "DATABASE()")
	if err != nil {
		return "", nil, err
	}
	database = current[0]
	if database != "" {
		names, err = tablesOf(ctx, s, database)
		return database, names, err
	}
	names, err = findTables(ctx, s, "TRUE")
	return "", slices.DeleteFunc(names, func(n rowproof.TableName) bool { return mysqltext.IsSystemSchema(n.Schema) }), err
}

func tablesOf(ctx context.Context, s *conn.Session, schema string) ([]rowproof.TableName, error) {
	return findTables(ctx, s, "TABLE_SCHEMA = "+sqltext.String(schema))
}

func findTables(ctx context.Context, s *conn.Session, where string) ([]rowproof.TableName, error) {
	rows, err := s.Query(ctx, "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE "+baseTables+" AND "+where)
	names := make([]rowproof.TableName, len(rows))
	for i, row := range rows {
		names[i] = rowproof.TableName{Schema: row[0], Table: row[1]}
	}
	slices.SortFunc(names, rowproof.TableName.Compare)
	return names, err
}

// catalog reads information_schema for a set of tables.
type catalog struct {
	session *conn.Session
	names   []rowproof.TableName
}

// rows selects columns from a view of information_schema, grouped by table.
func (c catalog) rows(ctx context.Context, view, columns, order string) (map[rowproof.TableName][][]string, error) {
	// Above this many, reading a whole schema is cheaper than naming its tables.
	const mostNamed = 200
	bySchema := make(map[string][]string)
	for _, name := range c.names {
		bySchema[name.Schema] = append(bySchema[name.Schema], sqltext.String(name.Table))
	}
	var queries []string
	for schema, tables := range bySchema {
		where := "TABLE_SCHEMA = " + sqltext.String(schema)
		if len(tables) <= mostNamed {
			where += " AND TABLE_NAME IN (" + strings.Join(tables, ", ") + ")"
		}
		queries = append(queries, fmt.Sprintf("SELECT TABLE_SCHEMA, TABLE_NAME, %s FROM information_schema.%s WHERE %s %s", columns, view, where, order))
	}
	answers, err := c.session.QueriesUntilRefused(ctx, queries...)
	if err != nil {
		return nil, fmt.Errorf("read information_schema.%s: %w", view, err)
	}
	result := make(map[rowproof.TableName][][]string)
	for _, answer := range answers {
		// The server may have matched names that differ in case.
		for _, row := range answer.Rows {
			name := rowproof.TableName{Schema: row[0], Table: row[1]}
			result[name] = append(result[name], row[2:])
		}
	}
	return result, nil
}

func (c catalog) columns(ctx context.Context) (map[rowproof.TableName][][]string, error) {
	// EXTRA cannot tell a generated column: it says DEFAULT_GENERATED for an expression default. It is slow, too.
	const isStored = "IF(GENERATION_EXPRESSION <> '', EXTRA LIKE '%STORED GENERATED%', 0)"
	return c.rows(ctx, "COLUMNS", "COLUMN_NAME, COLUMN_TYPE, CHARACTER_SET_NAME, GENERATION_EXPRESSION, "+isStored, "ORDER BY ORDINAL_POSITION")
}

// stats begins with what [findSwappableAmong] needs.
func (c catalog) stats(ctx context.Context) (map[rowproof.TableName][][]string, error) {
	return c.rows(ctx, "TABLES", swapColumns+", ENGINE, TABLE_ROWS, DATA_LENGTH, TABLE_TYPE", "")
}

func (c catalog) uniqueIndexes(ctx context.Context) (map[rowproof.TableName][][]string, error) {
	return c.rows(ctx, "STATISTICS", "INDEX_NAME, COLUMN_NAME, NULLABLE, SUB_PART, COLLATION",
		"AND NON_UNIQUE = 0 ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX")
}

func newLiveTable(name rowproof.TableName) *liveTable {
	return &liveTable{present: name, Table: rowproof.Table{TableName: name, Columns: []rowproof.Column{}, Key: []string{}, MissingColumns: []string{}}}
}

// setStats takes rows of [catalog.stats].
func (t *liveTable) setStats(rows [][]string) {
	for _, row := range rows {
		t.created, t.engine = row[0], row[2]
		t.rows, _ = strconv.ParseInt(row[3], 10, 64) // NULL when the engine keeps no estimate
		t.bytes, _ = strconv.ParseInt(row[4], 10, 64)
		t.versioned = row[5] == "SYSTEM VERSIONED"
	}
}

func (t *liveTable) setColumns(rows [][]string, trailing bool) error {
	for _, row := range rows {
		leftOut := isGenerated(row) && !slices.Contains(t.computed, row[0])
		if leftOut {
			t.GeneratedColumns = append(t.GeneratedColumns, row[0])
		}
		if leftOut && trailing && isStoredGenerated(row) {
			t.trailing = append(t.trailing, row[0])
			leftOut = false
		}
		t.logged = append(t.logged, rewind.Column{Name: row[0], Type: row[1], Charset: row[2], Generated: leftOut})
		if leftOut {
			continue
		}
		column := rowproof.Column{Name: row[0], Type: row[1], Charset: mysqltext.CharsetName(row[2])}
		typ, err := mysqltext.ParseType(column.Type, column.Charset)
		if err != nil {
			return fmt.Errorf("column %s: %w", column.Name, err)
		}
		t.Columns, t.types = append(t.Columns, column), append(t.types, typ)
	}
	if len(t.Columns) == len(t.trailing) {
		return errors.New("the table has no stored column that the user may read. Grant SELECT on the whole table")
	}
	return nil
}

// setKey takes the first unique index, the primary one first, whose columns
// are all NOT NULL and in the digest.
func (t *liveTable) setKey(rows [][]string) {
	for len(rows) > 0 && len(t.Key) == 0 {
		index, usable, sorted := rows[0][0], true, rows[0][0] == "PRIMARY"
		var key []string
		for ; len(rows) > 0 && rows[0][0] == index; rows = rows[1:] {
			name, nullable, prefix, direction := rows[0][1], rows[0][2], rows[0][3], rows[0][4]
			at := slices.IndexFunc(t.Columns, func(c rowproof.Column) bool { return c.Name == name && !t.isTrailing(c) })
			key, usable = append(key, name), usable && at >= 0 && nullable == ""
			// MySQL 5.7 gives no direction here, and has no descending index.
			if sorted = sorted && at >= 0 && prefix == "" && direction != "D"; sorted {
				t.ordered = append(t.ordered, at)
			}
		}
		if usable {
			t.Key = key
			t.presentKey = key
		}
	}
}
