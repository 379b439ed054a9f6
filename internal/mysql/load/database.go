package load

import (
	"context"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Namespace is a set of names of which a database has each only once.
type Namespace string

// These are the namespaces beside those of routines, triggers and events, which are named for their kinds.
const (
	// Tables has the views too.
	Tables      Namespace = "table"
	ForeignKeys Namespace = "foreign key"
)

// NamespaceOf gives that of a kind of object.
func NamespaceOf(kind rowproof.ObjectKind) Namespace {
	if kind == rowproof.ObjectView {
		return Tables
	}
	return Namespace(kind)
}

// Database is what a database holds, as far as the user may see.
type Database struct {
	Exists    bool
	Collation string
	// Claims are those of earlier runs. What belongs to their staging tables is not among the names.
	Claims []*Claim

	foldsNames bool
	names      map[entry]bool
}

type entry struct {
	space Namespace
	name  string
}

func (d *Database) entry(space Namespace, name string) entry {
	keepsCase := space == Tables || space == NamespaceOf(rowproof.ObjectTrigger)
	if d.foldsNames || !keepsCase {
		name = strings.ToLower(name)
	}
	return entry{space, name}
}

// Has reports whether a name is taken.
func (d *Database) Has(space Namespace, name string) bool { return d.names[d.entry(space, name)] }

type listedTable struct {
	name, comment string
}

func (s *Session) listTables(ctx context.Context, schema string) (tables []listedTable, err error) {
	listed, err := s.listIn(ctx, schema, "TABLES", "TABLE_SCHEMA", "TABLE_NAME, TABLE_COMMENT")
	for _, row := range listed {
		tables = append(tables, listedTable{name: row[0], comment: row[1]})
	}
	return tables, err
}

// listIn selects one database's rows from a view of information_schema, which may match the name in any case.
func (s *Session) listIn(ctx context.Context, schema, view, schemaColumn, columns string) (rows [][]string, err error) {
	all, err := s.conn.Query(ctx, "SELECT "+schemaColumn+", "+columns+" FROM information_schema."+view+" WHERE "+schemaColumn+" = "+sqltext.String(schema))
	for _, row := range all {
		if row[0] == schema || s.foldsNames {
			rows = append(rows, row[1:])
		}
	}
	return rows, err
}

// Inspect reads a database's names.
func (s *Session) Inspect(ctx context.Context, schema string) (*Database, error) {
	d := &Database{foldsNames: s.foldsNames, names: make(map[entry]bool)}
	found, err := s.listIn(ctx, schema, "SCHEMATA", "SCHEMA_NAME", "DEFAULT_COLLATION_NAME")
	if err != nil || len(found) == 0 {
		return d, err
	}
	d.Exists = true
	d.Collation = found[0][0]
	tables, err := s.listTables(ctx, schema)
	if err != nil {
		return nil, err
	}
	for _, t := range tables {
		d.names[d.entry(Tables, t.name)] = true
		work, marked := strings.CutPrefix(t.comment, claimComment)
		if parts := claimName.FindStringSubmatch(t.name); parts != nil && marked {
			d.Claims = append(d.Claims, &Claim{Schema: schema, Work: work, Published: parts[2] != "", stem: parts[1]})
		}
	}
	// Each gives a namespace, a name, and the table that the name goes with.
	for _, list := range []struct{ view, schemaColumn, columns string }{
		{"ROUTINES", "ROUTINE_SCHEMA", "ROUTINE_TYPE, ROUTINE_NAME, ''"},
		{"EVENTS", "EVENT_SCHEMA", "'event', EVENT_NAME, ''"},
		{"TRIGGERS", "EVENT_OBJECT_SCHEMA", "'trigger', TRIGGER_NAME, EVENT_OBJECT_TABLE"},
		{"REFERENTIAL_CONSTRAINTS", "CONSTRAINT_SCHEMA", "'foreign key', CONSTRAINT_NAME, TABLE_NAME"},
	} {
		listed, err := s.listIn(ctx, schema, list.view, list.schemaColumn, list.columns)
		if err != nil {
			return nil, err
		}
		for _, row := range listed {
			if !slices.ContainsFunc(d.Claims, func(c *Claim) bool { return c.owns(row[2]) }) {
				d.names[d.entry(Namespace(strings.ToLower(row[0])), row[1])] = true
			}
		}
	}
	return d, nil
}

// CreateDatabase runs such a statement.
func (s *Session) CreateDatabase(ctx context.Context, statement string, ansiQuotes bool) error {
	return s.under(ctx, tableSettings(ansiQuotes), func() error { return s.define(ctx, statement) })
}
