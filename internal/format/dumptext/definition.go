package dumptext

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// ErrUnquoted is for a name that the server was told to print bare.
var ErrUnquoted = errors.New("a name has no quotes. Turn sql_quote_show_create on, and dump again without --skip-quote-names")

// Definition is what reading a dump needs of a table's CREATE TABLE.
type Definition struct {
	sql     string
	columns []column
	// keys are the unique ones.
	keys []ddl.Key
	// Both are MariaDB's. mydumper 0.10 writes a sequence as a table.
	Sequence, Versioned bool
	Engine              string
}

type column struct {
	rowproof.Column
	typ                           mysqltext.Type
	generated, invisible, notNull bool
}

// ParseDefinition reads from the bracket after the table's name. The statement began at start.
// After an error, l is at the fault.
func ParseDefinition(l *sqltext.Lexer, start int) (*Definition, error) {
	if !l.Peek().Is("(") {
		return nil, ddl.ErrNoColumns
	}
	body, end := l.Until(";")
	if closing, found := emptyItem(body[1:]); found {
		l.At = closing.End
		return nil, ddl.ErrCutShort
	}
	stated, err := ddl.Reader{Text: l.Text}.Table(body)
	d := &Definition{sql: l.Text[start:end.Start], Sequence: stated.Sequence, Versioned: stated.Versioned, Engine: stated.Engine}
	for _, c := range stated.Columns {
		if c.Type == "" {
			continue
		}
		if !c.Quoted { // a dump has the server quote every name, unless it is told not to
			l.At = c.Start
			return nil, ErrUnquoted
		}
		if len(d.columns) == limits.Columns {
			l.At = c.End
			l.Next()
			return nil, limits.Exceeded("CREATE TABLE", limits.Columns, "columns")
		}
		d.columns = append(d.columns, column{
			Column:    rowproof.Column{Name: c.Name, Type: c.Type, Charset: c.Charset},
			generated: c.Generated != ddl.NotGenerated,
			invisible: c.Invisible,
			notNull:   c.NotNull,
		})
	}
	if err != nil || end.AtEnd() {
		return nil, ddl.ErrCutShort
	}
	if !slices.ContainsFunc(d.columns, func(c column) bool { return !c.generated }) {
		return nil, errors.New("CREATE TABLE has no stored column with a quoted name")
	}
	d.keys = slices.DeleteFunc(stated.Keys, func(key ddl.Key) bool { return !key.Unique })
	return d, d.resolveTypes(stated.Charset)
}

// emptyItem finds a comma or the closing bracket with no item before it. No server prints that, so text was lost there.
func emptyItem(list sqltext.Tokens) (closing sqltext.Token, found bool) {
	for i := range list.Outside {
		if list[i].IsAny(",", ")") && (i == 0 || list[i-1].Is(",")) {
			return list[i], true
		}
		if list[i].Is(")") {
			break
		}
	}
	return closing, false
}

func (d *Definition) resolveTypes(tableCharset string) (err error) {
	for i := range d.columns {
		c := &d.columns[i]
		if c.typ, err = mysqltext.ParseType(c.Type, "utf8mb4"); err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
		if !mysqltext.HasCharset(c.typ.Name) {
			c.Charset = ""
		} else if c.Charset = cmp.Or(c.Charset, tableCharset); c.Charset == "" {
			return fmt.Errorf("column %s: the CREATE TABLE names no character set. Dump again without --skip-create-options, --skip-opt or --compatible", c.Name)
		}
		c.typ, _ = mysqltext.ParseType(c.Type, c.Charset) // it parsed above
	}
	return nil
}

// Names gives the names of all the columns, in their order.
func (d *Definition) Names() []string {
	names := make([]string, len(d.columns))
	for i, c := range d.columns {
		names[i] = c.Name
	}
	return names
}

// HasJSON reports whether a stored column has MySQL's type of that name.
func (d *Definition) HasJSON() bool {
	return slices.ContainsFunc(d.columns, func(c column) bool { return c.typ.Kind == mysqltext.JSON && !c.generated })
}

// Describe gives the table as far as rows of that layout hold it. s is nil if there are none.
func (d *Definition) Describe(name rowproof.TableName, s *Layout) rowproof.Table {
	t := rowproof.Table{TableName: name, Key: []string{}, MissingColumns: []string{}, CreateTable: d.sql}
	keyable := make(map[string]bool)
	for i, c := range d.columns {
		switch {
		case c.generated:
			t.GeneratedColumns = append(t.GeneratedColumns, c.Name)
		case s == nil || s.Held[i]:
			t.Columns, keyable[c.Name] = append(t.Columns, c.Column), c.notNull
		default:
			t.MissingColumns = append(t.MissingColumns, c.Name)
		}
	}
	// In the order in which a live scan tries them.
	for _, key := range slices.SortedStableFunc(slices.Values(d.keys), func(a, b ddl.Key) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	}) {
		if !slices.ContainsFunc(key.Columns, func(name string) bool { return !keyable[name] }) {
			t.Key = append(t.Key, key.Columns...)
			break
		}
	}
	return t
}
