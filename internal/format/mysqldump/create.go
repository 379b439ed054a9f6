package mysqldump

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// standInStarts begin the table or the view that holds a view's place until the end of the dump.
// Only the real view has an ALGORITHM.
var standInStarts = []string{"/*!50001 CREATE TABLE ", "/*!50001 CREATE VIEW "}

// readCreate takes a CREATE statement without its delimiter.
func (x *indexer) readCreate(text string, offset int64) error {
	if err := x.keep(text); err != nil {
		return err
	}
	l := x.variables.lexer(text + ";")
	start := l.Next().Start
	replaces := l.Take("OR", "REPLACE")
	kind := takeKind(&l)
	l.Take("IF", "NOT", "EXISTS")
	if kind == "trigger" {
		x.createTrigger(l, replaces)
	}
	for _, standIn := range standInStarts {
		if strings.HasPrefix(text, standIn) {
			x.objects.expectView(x.schema(), l.Next().Text)
			return nil
		}
	}
	switch kind {
	case "table":
		return x.readTable(&l, start, offset)
	case "database":
		name := l.Next().Text
		tokens, _ := l.Until(";")
		x.objects.readCollation(name, tokens)
		x.objects.add(rowproof.Object{Kind: rowproof.ObjectDatabase, Schema: name}, text)
		return nil
	case "view", "function", "procedure", "trigger", "event":
		x.readObject(rowproof.ObjectKind(kind), unwrap(text))
		return nil
	case "sequence", "package", "library":
		l.Take("BODY")
		x.objects.lack(rowproof.ObjectKind(kind), x.schema(), takeLastName(&l), "a snapshot holds no "+kind)
		return nil
	case "user", "role", "server", "tablespace", "logfile":
		return nil
	}
	return errUnknown
}

// takeKind reads on from CREATE, and gives the word that says what is created, in lower case.
func takeKind(l *sqltext.Lexer) string {
	for {
		switch {
		case l.Take("AGGREGATE"), l.Take("DEFINER", "=", "CURRENT_USER", "(", ")"):
		case l.Take("ALGORITHM", "="), l.Take("SQL", "SECURITY"), l.Take("DEFINER", "="), l.Take("@"):
			l.Next()
		default:
			return strings.ToLower(l.Next().Text)
		}
	}
}

// takeLastName consumes a name, which may have its database before it.
func takeLastName(l *sqltext.Lexer) string {
	name := l.Next().Text
	if l.Take(".") {
		name = l.Next().Text
	}
	return name
}

// takeTable consumes a table's name. The programs write it without its database.
func (x *indexer) takeTable(l *sqltext.Lexer) (*table, error) {
	name := l.Next()
	switch {
	case l.Peek().Is("."):
		return nil, errUnknown
	case !name.IsName():
		return nil, dumptext.ErrUnquoted
	case !utf8.ValidString(name.Text):
		return nil, errors.New("a table's name is not UTF-8. Dump again with " + utf8Flag)
	}
	x.run.hasTables = true
	key := x.tableName(name.Text)
	if t := x.tables[key]; t != nil {
		x.followClient(t, key.Schema)
		return t, nil
	}
	if err := x.addSchema(key.Schema); err != nil {
		return nil, err
	}
	x.schemas[key.Schema] = true
	x.isUnnamed = x.isUnnamed || x.database == ""
	t := &table{run: x.run}
	x.tables[key] = t
	x.followClient(t, key.Schema)
	return t, nil
}

func (x *indexer) addSchema(name string) error {
	if _, known := x.schemas[name]; known {
		return nil
	}
	if !utf8.ValidString(name) {
		return errors.New("a database's name is not UTF-8. Dump again with " + utf8Flag)
	}
	x.schemas[name] = false
	return x.keep(name)
}

// readTable reads from the table's name. The statement begins at start in l, and l at offset in the file.
func (x *indexer) readTable(l *sqltext.Lexer, start int, offset int64) error {
	t, err := x.takeTable(l)
	if err != nil {
		return err
	}
	if ahead := *l; hasQuery(&ahead) {
		return errUnknown
	}
	if t.Definition != nil {
		t.fail(x.fault(offset, errTwice))
		return nil
	}
	definition, err := dumptext.ParseDefinition(l, start)
	if err != nil {
		t.fail(x.fault(offset+int64(l.At), err))
		return nil
	}
	t.Definition = definition
	return nil
}

// hasQuery reports whether the rest of a CREATE TABLE fills the table from a SELECT.
func hasQuery(l *sqltext.Lexer) bool {
	_, found := l.Until("SELECT")
	return !found.AtEnd()
}
