// Package pattern reads the names that users give for tables and columns, and matches them.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Matcher returns a function that reports whether the scope holds a table.
// It reads no lists: a user's scope goes through [Resolve] first.
func Matcher(s rowproof.Scope) (func(rowproof.TableName) bool, error) {
	include, errInclude := compilePatterns(s.Tables)
	exclude, errExclude := compilePatterns(s.Exclude)
	if err := errors.Join(errInclude, errExclude); err != nil {
		return nil, err
	}
	return func(name rowproof.TableName) bool {
		matches := func(p pattern) bool { return p.matches(name) }
		return (len(include) == 0 || slices.ContainsFunc(include, matches)) && !slices.ContainsFunc(exclude, matches)
	}, nil
}

// Select returns the names that a user's scope holds. It fails if that is none, or
// if a pattern of Tables matches no name: a misspelt table must not go unchecked.
func Select(s rowproof.Scope, names []rowproof.TableName) ([]rowproof.TableName, error) {
	s = Resolve(s, names)
	holds, err := Matcher(s)
	if err != nil {
		return nil, err
	}
	for _, text := range s.Tables {
		if p, _ := compilePattern(text); !slices.ContainsFunc(names, p.matches) {
			return nil, fmt.Errorf("no table matches %q%s", text, listNames(names))
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(names), func(name rowproof.TableName) bool { return !holds(name) })
	switch {
	case len(names) == 0:
		return nil, errors.New("there are no tables to read. Check the database's name, and that the user has SELECT on it")
	case len(chosen) == 0:
		return nil, errors.New("every table is excluded")
	}
	return chosen, nil
}

func listNames(names []rowproof.TableName) string {
	const most = 8
	if len(names) == 0 {
		return ". There are no tables"
	}
	var shown []string
	for _, name := range names[:min(most, len(names))] {
		shown = append(shown, name.String())
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return ". The tables are " + strings.Join(shown, ", ")
}

type pattern struct {
	text          string
	schema, table *glob
}

// glob matches a database's or a table's name.
type glob struct {
	*regexp.Regexp
	// wild is set if it has a wildcard.
	wild bool
}

func (p pattern) matches(name rowproof.TableName) bool {
	// A table's exact name finds it without quotes, dots and all.
	return name.Table == p.text ||
		p.table.MatchString(name.Table) && (p.schema == nil || p.schema.MatchString(name.Schema))
}

func compilePatterns(texts []string) ([]pattern, error) {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	switch {
	case len(texts) > limits.Patterns:
		return nil, limits.Exceeded("the scope", limits.Patterns, "table patterns")
	case size > limits.Settings:
		return nil, limits.Exceeded("the scope", limits.Settings, "bytes")
	}
	patterns := make([]pattern, len(texts))
	for i, text := range texts {
		var err error
		if patterns[i], err = compilePattern(text); err != nil {
			return nil, fmt.Errorf("table pattern %q: %w", text, err)
		}
	}
	return patterns, nil
}

func compilePattern(text string) (pattern, error) {
	stop := "."
	if strings.HasPrefix(text, ".") && len(text) > 1 { // a hidden folder of an export
		stop = ""
	}
	first, rest, err := compileName(text, stop)
	if err != nil || rest == "" {
		return pattern{text: text, table: first}, err
	}
	second, after, err := compileName(rest[1:], "")
	if err == nil && (rest[0] != '.' || after != "") {
		err = errors.New("text follows a closing backtick. Double a backtick inside a name")
	}
	return pattern{text: text, schema: first, table: second}, err
}

var quotedName = regexp.MustCompile("^`((?:[^`]|``)*)`")

// compileName reads one name: a quoted one, or a glob that runs up to a byte of stop.
func compileName(text, stop string) (name *glob, rest string, err error) {
	name = new(glob)
	var expression string
	if quoted := quotedName.FindStringSubmatch(text); quoted != nil {
		expression, rest = regexp.QuoteMeta(sqltext.Unquote(quoted[0])), text[len(quoted[0]):]
	} else {
		if strings.HasPrefix(text, "`") {
			return nil, "", errors.New("a backtick is not closed")
		}
		if end := strings.IndexAny(text, stop); end >= 0 {
			text, rest = text[:end], text[end:]
		}
		name.wild = strings.ContainsAny(text, "*?")
		expression = strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(text))
	}
	if expression == "" {
		return nil, "", errors.New("a name is empty")
	}
	name.Regexp, err = regexp.Compile("(?s)^" + expression + "$")
	return name, rest, err
}
