package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// ColumnPattern is a [Column] in which * and ?, outside backticks, are wildcards.
type ColumnPattern struct {
	// Text is the pattern as it was written.
	Text    string
	literal Column
	// whole matches a column's own name, dots and all. It is nil if there is no wildcard.
	whole *regexp.Regexp
	// parts are what lies between the dots. They keep a wildcard from running on from a table's name into a column's.
	parts []*regexp.Regexp
}

// ColumnPatterns are several.
type ColumnPatterns []ColumnPattern

// patternToken is a quoted name, or one character.
var patternToken = regexp.MustCompile("(?s)`(?:[^`]|``)*`|.")

// ParseColumnPatterns reads lists, as [ParseColumns] does.
func ParseColumnPatterns(lists ...string) (all ColumnPatterns, _ error) {
	for _, list := range lists {
		literals, err := ParseColumns(list)
		if err != nil {
			return nil, err
		}
		items, _ := splitList(list)
		for i, item := range items {
			p := ColumnPattern{Text: item, literal: literals[i]}
			if err := p.compile(); err != nil {
				return nil, fmt.Errorf("column pattern %q: %w", item, err)
			}
			all = append(all, p)
		}
	}
	return all, nil
}

func (p *ColumnPattern) compile() (err error) {
	tokens := patternToken.FindAllString(p.Text, -1)
	if !slices.Contains(tokens, "*") && !slices.Contains(tokens, "?") {
		return nil
	}
	var parts []string
	var part strings.Builder
	for _, token := range tokens {
		switch {
		case token == ".":
			parts = append(parts, part.String())
			part.Reset()
		case token == "*":
			part.WriteString(".*")
		case token == "?":
			part.WriteString(".")
		case token[0] == '`':
			part.WriteString(regexp.QuoteMeta(sqltext.Unquote(token)))
		default:
			part.WriteString(regexp.QuoteMeta(token))
		}
	}
	parts = append(parts, part.String())
	p.parts = make([]*regexp.Regexp, len(parts))
	for i, expression := range parts {
		if p.parts[i], err = compileCaseless(expression); err != nil {
			return err
		}
	}
	p.whole, err = compileCaseless(strings.Join(parts, `\.`))
	return err
}

func compileCaseless(expression string) (*regexp.Regexp, error) {
	return regexp.Compile("(?is)^" + expression + "$")
}

// String gives the pattern without its backticks.
func (p ColumnPattern) String() string { return string(p.literal) }

// Select gives the columns that it matches, of a table that goes by any of the given names.
// A column that is called just so, such as count(*), is the only match.
func (p ColumnPattern) Select(columns []string, tables ...rowproof.TableName) (chosen []string) {
	for _, column := range columns {
		if p.literal.Names(column, tables...) {
			chosen = append(chosen, column)
		}
	}
	if chosen != nil || p.whole == nil {
		return chosen
	}
	for _, column := range columns {
		inTable := func(t rowproof.TableName) bool { return p.matchesParts(t.Schema, t.Table, column) }
		if p.whole.MatchString(column) || slices.ContainsFunc(tables, inTable) {
			chosen = append(chosen, column)
		}
	}
	return chosen
}

// matchesParts matches the end of a full name.
func (p ColumnPattern) matchesParts(name ...string) bool {
	unnamed := len(name) - len(p.parts)
	return unnamed >= 0 && slices.EqualFunc(p.parts, name[unnamed:], (*regexp.Regexp).MatchString)
}

// Select gives the columns that any of them matches.
func (list ColumnPatterns) Select(columns []string, tables ...rowproof.TableName) (chosen []string) {
	for _, p := range list {
		chosen = append(chosen, p.Select(columns, tables...)...)
	}
	return chosen
}

var plainName = regexp.MustCompile(`^[\pL\pN_$-]+$`)

// Quote writes a name so that every option reads it as just that name.
func Quote(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return sqltext.Name(name)
}

// QuoteTable is [Quote] for a table, with its database if it has one.
func QuoteTable(name rowproof.TableName) string {
	if name.Schema == "" {
		return Quote(name.Table)
	}
	return Quote(name.Schema) + "." + Quote(name.Table)
}
