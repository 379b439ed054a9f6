package ddl

import (
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// afterAS gives a computed column's expression and attributes, and nil for any other item.
func (i Item) afterAS() sqltext.Tokens {
	if i.Column == nil || i.Column.Generated != Computed {
		return nil
	}
	l := sqltext.Lexer{Text: i.Text}
	l.Until("AS")
	rest, _ := l.Until(";")
	return rest
}

// StoredGenerated names the generated columns whose values were computed when their rows were written.
func (o Outline) StoredGenerated() (names []string) {
	for _, item := range o.Items {
		if item.afterAS().Has("STORED,PERSISTENT") {
			names = append(names, item.Column.Name)
		}
	}
	return names
}

// ComputedFrom names the generated columns that read any of some columns, directly or through others.
func (o Outline) ComputedFrom(columns []string) []string {
	return o.reading(func(t sqltext.Token) bool { return namesAny(t, columns) })
}

// ZoneDependent names the generated columns whose values may depend on the session's time zone.
func (o Outline) ZoneDependent() []string {
	var timestamps []string
	for _, c := range o.Table.Columns {
		if strings.HasPrefix(strings.ToLower(c.Type), "timestamp") {
			timestamps = append(timestamps, c.Name)
		}
	}
	names := o.reading(func(t sqltext.Token) bool {
		return t.IsAny("FROM_UNIXTIME", "UNIX_TIMESTAMP") || namesAny(t, timestamps)
	})
	// What an expression gives is converted to UTC before a TIMESTAMP holds it.
	for _, c := range o.Table.Columns {
		if c.Generated == Computed && slices.Contains(timestamps, c.Name) && !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// reading names the generated columns whose expression has a token that is sought, or names another such column.
func (o Outline) reading(isSought func(sqltext.Token) bool) (names []string) {
	reads := func(t sqltext.Token) bool { return isSought(t) || namesAny(t, names) }
	for found := true; found; {
		found = false
		for _, item := range o.Items {
			if slices.ContainsFunc(item.afterAS(), reads) && !slices.Contains(names, item.Column.Name) {
				names = append(names, item.Column.Name)
				found = true
			}
		}
	}
	return names
}

func namesAny(t sqltext.Token, columns []string) bool {
	return canName(t) && slices.ContainsFunc(columns, func(name string) bool { return strings.EqualFold(name, t.Text) })
}
