package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// ddlParser follows the statements that SHOW CREATE TABLE, mysqldump, pg_dump and their like print.
//
// Invariant: what could change a table's columns is applied or refused. A column that
// it missed would be in neither manifest, and the fingerprints would agree without it.
type ddlParser struct {
	ddl.Reader
	from   *platform
	tables []*table
	// parts are those of the tables whose rows are read through another.
	parts map[*table]bool
}

const (
	remedy = "Give each table's present CREATE TABLE alone, as a dump of the schema prints it"

	// harmlessStatements leave every table's columns alone, once those about tables have been picked out.
	harmlessStatements = "ALTER,DROP,SET,RESET,USE,SELECT,SHOW,COMMENT,SECURITY LABEL,GRANT,REVOKE,BEGIN,START,COMMIT,END,RETURN,LOCK,UNLOCK,FLUSH," +
		"INSERT,REPLACE INTO,UPDATE,DELETE,MERGE,WITH,COPY,LOAD,TRUNCATE,REFRESH,ANALYZE,VACUUM,MSCK,CHANGE MASTER,CHANGE REPLICATION,STOP,DO SETVAL,INSTALL,ATTACH,PRAGMA,WHENEVER,/"
)

func faultAt(text string, at int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", 1+strings.Count(text[:at], "\n"), fmt.Sprintf(format, args...))
}

func (p *ddlParser) fault(at int, format string, args ...any) error {
	return faultAt(p.Text, at, format, args...)
}

// refuse shows how the words start that it cannot apply.
func (p *ddlParser) refuse(s sqltext.Tokens) error {
	return p.fault(s[0].Start, "rowproof cannot apply %.60q, and must assume that it changes the columns or the tables. %s", s[:min(len(s), 6)].Spelling(p.Text), remedy)
}

func parseDefinitions(text string, from *platform) ([]*table, error) {
	reader := ddl.Reader{Text: text, Dialect: ddl.Standard, Fold: from.fold}
	if from.IsMySQL() {
		reader.Dialect = ddl.MySQL
	}
	p := &ddlParser{Reader: reader, from: from, parts: make(map[*table]bool)}
	statements, err := scan(text, from.Dialect)
	if err != nil {
		return nil, err
	}
	for _, s := range statements {
		if err := p.statement(s); err != nil {
			return nil, err
		}
	}
	tables := slices.DeleteFunc(p.tables, func(t *table) bool { return p.parts[t] })
	if len(tables) == 0 {
		return nil, errors.New("it has no CREATE TABLE statement")
	}
	return tables, nil
}

func (p *ddlParser) statement(s sqltext.Tokens) error {
	switch rest, ofTable := aboutTable(s); {
	case ofTable && s.Starts("CREATE"):
		return p.create(s[0].Start, rest)
	case ofTable && s.Starts("ALTER"):
		return p.alter(rest)
	case ofTable && s.Starts("DROP"):
		return p.drop(s, rest)
	case s.Starts("DROP") && s.Has("CASCADE") && len(p.tables) > 0, // a type takes its columns with it
		s.StartsAny("SELECT,WITH") && selectsInto(s),
		s.Starts("BEGIN") && s.Has("EXECUTE"),
		!s.Starts("CREATE") && !s.StartsAny(harmlessStatements):
		return p.refuse(s)
	}
	return nil
}

// aboutTable returns what follows TABLE, if only words such as TEMPORARY stand between that and the verb.
// A foreign table, like a view, has no rows of its own.
func aboutTable(s sqltext.Tokens) (rest sqltext.Tokens, found bool) {
	for s = s[1:]; len(s) > 0 && s[0].IsWord() && !s.StartsAny("FOREIGN,FOR,ON,AS,IS,PUBLICATION,EXTENSION"); s = s[1:] {
		if s.Take("TABLE") {
			return s, true
		}
	}
	return nil, false
}

// selectsInto reports whether a query makes a table.
func selectsInto(s sqltext.Tokens) bool {
	rest, into := s.After("INTO")
	return into && !rest.Starts("@") && !s.Has("INSERT,MERGE")
}

// find gives the table that a name means, or nil. One of the two names may leave out the schema.
func (p *ddlParser) find(path []string) *table {
	var near []*table
	for _, t := range p.tables {
		if slices.Equal(t.path, path) {
			return t
		}
		n := min(len(t.path), len(path))
		if n > 0 && slices.EqualFunc(t.path[len(t.path)-n:], path[len(path)-n:], func(a, b string) bool { return a == b || !p.from.caseSensitive && strings.EqualFold(a, b) }) {
			near = append(near, t)
		}
	}
	if len(near) == 1 {
		return near[0]
	}
	return nil
}

// path consumes a table's name.
func (p *ddlParser) path(s *sqltext.Tokens) []string { return p.qualify(p.TakePath(s)) }

// qualify splits the name that Hive 2 prints as `database.table`.
func (p *ddlParser) qualify(path []string) []string {
	if len(path) == 1 && p.from.Name == dialect.Hive {
		return strings.SplitN(path[0], ".", 2)
	}
	return path
}

func (p *ddlParser) create(at int, s sqltext.Tokens) error {
	stated, err := p.Table(s)
	t := &table{path: p.qualify(stated.Path), heirs: unknownHeirs}
	switch {
	case slices.ContainsFunc(p.tables, func(other *table) bool { return slices.Equal(other.path, t.path) }):
		return p.fault(at, "a table of the same name is defined above. %s", remedy)
	case stated.IsPartition && p.find(p.qualify(stated.Parent)) == nil:
		return p.fault(at, "the table is a partition of one that is not defined above. Add the parent's CREATE TABLE before it")
	case stated.IsPartition:
		p.parts[t] = true
	case t.path == nil || err != nil:
		return p.fault(at, "CREATE TABLE needs a name, and its columns in brackets. %s", remedy)
	case stated.Inherits:
		return p.fault(at, "the table inherits columns that the statement does not list. Plan from the live server")
	case stated.Borrows:
		return p.fault(at, "the table takes columns from a query or another table. %s", remedy)
	}
	for _, c := range stated.Columns {
		switch {
		case c.Generated == ddl.Computed:
			t.omitted = append(t.omitted, c.Name)
		case c.Type == "":
			return p.fault(c.Start, "expected a column's name and its type")
		default:
			t.columns = append(t.columns, p.column(c, stated.Charset))
		}
	}
	t.adoptPrimary(stated.Keys)
	p.tables = append(p.tables, t)
	return nil
}

func (t *table) adoptPrimary(keys []ddl.Key) {
	for _, key := range keys {
		if key.Primary {
			t.key = key.Columns
		}
	}
}

func (p *ddlParser) column(stated ddl.Column, tableCharset string) dialect.Column {
	c := dialect.Column{Name: stated.Name, Type: p.from.ParseType(stated.Type)}
	c.NotNull = stated.NotNull
	if !p.from.IsMySQL() || !mysqltext.HasCharset(c.Base) {
		return c
	}
	// Where none is stated, the SQL for latin1 is right for UTF-8 too.
	c.Charset = cmp.Or(plainCharset(stated.Charset), c.Charset, plainCharset(tableCharset), "latin1")
	if c.Charset == "binary" {
		c.Kind, c.Charset = dialect.Bytes, ""
	}
	return c
}

// plainCharset gives "" for a name that could not stand in a script unquoted.
func plainCharset(name string) string { return plainName.FindString(name) }
