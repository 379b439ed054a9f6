package ddl

import (
	"errors"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// ErrNoObject reports a statement that [ReadObject] does not know.
var ErrNoObject = errors.New("the statement is no plain CREATE of a database, view, routine, trigger or event")

// Object is the head of a statement that creates a database, a view, a routine, a trigger or an event.
// Its methods give the statement with one part changed, and every other byte as it was.
type Object struct {
	// Kind is in lower case: "view".
	Kind string
	// Schema is empty unless the statement qualifies Name.
	Schema, Name string
	// Table is the one that a trigger is on.
	Table string
	// Definer is as the statement spells it, or empty.
	Definer string
	// Enabled is set for an event that would run.
	Enabled bool
	// ANSIQuotes is set if the name stands in double quotes.
	ANSIQuotes bool

	text                 string
	definer, name, table span
	// These are an event's. status is empty, and where it would stand, if the statement has none.
	status, notPreserved span
}

// span is a place in a statement.
type span struct{ start, end int }

func (s span) replace(text, with string) string { return text[:s.start] + with + text[s.end:] }

// lexerFor reads a statement as a session with that sql_mode would.
func lexerFor(statement, sqlMode string) sqltext.Lexer {
	modes := strings.Split(strings.ToUpper(sqlMode), ",")
	return sqltext.Lexer{
		Text:                statement,
		DoubleQuotedStrings: !slices.Contains(modes, "ANSI_QUOTES"),
		NoEscapes:           slices.Contains(modes, "NO_BACKSLASH_ESCAPES"),
	}
}

// ReadObject reads a statement's head. It refuses CREATE OR REPLACE, which could overwrite.
func ReadObject(statement, sqlMode string) (Object, error) {
	o := Object{text: statement}
	l := lexerFor(statement, sqlMode)
	if !l.Take("CREATE") {
		return o, ErrNoObject
	}
	if l.Take("ALGORITHM", "=") {
		l.Next()
	}
	if l.Take("DEFINER", "=") {
		o.definer = takeAccount(&l)
		o.Definer = statement[o.definer.start:o.definer.end]
	}
	if l.Take("SQL", "SECURITY") {
		l.Next()
	}
	l.Take("AGGREGATE")
	kind := l.Next()
	if !kind.IsAny("DATABASE", "VIEW", "FUNCTION", "PROCEDURE", "TRIGGER", "EVENT") {
		return o, ErrNoObject
	}
	o.Kind = strings.ToLower(kind.Text)
	l.Take("IF", "NOT", "EXISTS")
	o.ANSIQuotes = l.Peek().Quote == '"'
	o.Schema, o.Name, o.name = takeQualified(&l)
	complete := o.Name != ""
	switch o.Kind {
	case "trigger":
		l.Until("ON")
		_, o.Table, o.table = takeQualified(&l)
		complete = complete && o.Table != ""
	case "event":
		complete = complete && o.readSchedule(&l)
	}
	if !complete {
		return o, ErrNoObject
	}
	return o, nil
}

// takeAccount consumes user@host, a role, or CURRENT_USER.
func takeAccount(l *sqltext.Lexer) span {
	start := l.Next().Start
	if l.Take("@") {
		l.Next()
	}
	l.Take("(", ")")
	return span{start, l.At}
}

func takeQualified(l *sqltext.Lexer) (schema, name string, place span) {
	first := l.Next()
	if !canName(first) {
		return "", "", place
	}
	if !l.Take(".") {
		return "", first.Text, span{first.Start, first.End}
	}
	second := l.Next()
	return first.Text, second.Text, span{first.Start, second.End}
}

// readSchedule reads an event up to its body.
func (o *Object) readSchedule(l *sqltext.Lexer) (complete bool) {
	head, do := l.Until("DO")
	o.Enabled = true
	o.status = span{do.Start, do.Start}
	for i := range head.Outside {
		switch rest := head[i:]; {
		case rest.Starts("NOT", "PRESERVE"):
			o.notPreserved = span{rest[0].Start, rest[1].End}
		case rest.Starts("DISABLE", "ON") && len(rest) > 2:
			o.Enabled = false
			o.status = span{rest[0].Start, rest[2].End}
			return !do.AtEnd()
		case rest.StartsAny("ENABLE,DISABLE"):
			o.Enabled = rest.Starts("ENABLE")
			o.status = span{rest[0].Start, rest[0].End}
			return !do.AtEnd()
		case rest.Starts("COMMENT"):
			o.status = span{rest[0].Start, rest[0].Start}
		}
	}
	return !do.AtEnd()
}

// Named gives the statement for another name, which is SQL.
func (o Object) Named(name string) string { return o.name.replace(o.text, name) }

// OnTable gives a trigger's statement for another table, which is SQL.
func (o Object) OnTable(table string) string { return o.table.replace(o.text, table) }

// Nameless gives the statement without its name, and a trigger's without its table, for comparing two.
func (o Object) Nameless() string {
	if o.Table == "" {
		return o.Named("")
	}
	// A RENAME TABLE changes the spaces that follow the table.
	return o.text[:o.name.start] + o.text[o.name.end:o.table.start] + strings.TrimSpace(o.text[o.table.end:])
}

// OwnedByCreator gives the statement with the user who runs it as the definer.
func (o Object) OwnedByCreator() string {
	if o.Definer == "" {
		return o.text
	}
	return o.definer.replace(o.text, "CURRENT_USER")
}

// Disabled gives an event's statement in a form that does not schedule it.
func (o Object) Disabled() string {
	if o.status.start == o.status.end {
		return o.status.replace(o.text, "DISABLE ")
	}
	return o.status.replace(o.text, "DISABLE")
}

// Preserved gives an event's statement in a form that the server keeps after its last time has passed.
func (o Object) Preserved() string {
	if o.notPreserved == (span{}) {
		return o.text
	}
	return o.notPreserved.replace(o.text, "PRESERVE")
}
