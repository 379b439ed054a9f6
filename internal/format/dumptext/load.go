package dumptext

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

func (s *Layout) parseLoad(l *sqltext.Lexer, columns []column) error {
	if l.Take("CHARACTER", "SET") {
		l.Next() // says binary even of transcoded text; SET NAMES is right
	}
	var err error
	if s.Format, err = parseDelimiters(l); err != nil {
		return err
	}
	variables, err := s.parseColumns(l, columns)
	if err != nil {
		return err
	}
	for more := l.Take("SET"); more; more = l.Take(",") {
		i, err := s.parseAssignment(l, columns)
		if err != nil {
			return err
		}
		variables = slices.DeleteFunc(variables, func(v int) bool { return v == i })
	}
	if len(variables) > 0 || !l.Take(";") || !l.Next().AtEnd() {
		return errors.New("LOAD DATA is cut short, or is not as mydumper writes it. Dump the table again")
	}
	return nil
}

// parseAssignment reads c=UNHEX(@c) or c=CONVERT(@c USING UTF8MB4).
func (s *Layout) parseAssignment(l *sqltext.Lexer, columns []column) (int, error) {
	l.SkipBlank()
	if i := takeColumn(l, columns, "="); i >= 0 && l.Take("=") {
		variable := "@" + columns[i].Name
		for _, call := range []string{"UNHEX(" + variable + ")", "CONVERT(" + variable + " USING UTF8MB4)"} {
			if strings.HasPrefix(l.Text[l.At:], call) {
				l.At, s.Hex[i] = l.At+len(call), call[0] == 'U'
				return i, nil
			}
		}
	}
	return 0, fmt.Errorf("LOAD DATA computes a column in a way that rowproof does not know: %.40q", l.Text[l.At:])
}

func parseDelimiters(l *sqltext.Lexer) (*Delimiters, error) {
	d := &Delimiters{Field: "\t", Escape: `\`, Line: "\n"}
	option := func(word string, value *string) {
		if l.Take(word, "BY") {
			*value = l.Next().Text
		}
	}
	if l.Take("FIELDS") {
		option("TERMINATED", &d.Field)
		l.Take("OPTIONALLY")
		option("ENCLOSED", &d.Quote)
		option("ESCAPED", &d.Escape)
	}
	if l.Take("LINES") {
		option("STARTING", &d.Prefix)
		option("TERMINATED", &d.Line)
	}
	if l.Take("IGNORE") {
		lines, err := strconv.ParseUint(l.Next().Text, 10, 31)
		if d.Headers = int(lines); err != nil || !l.Take("LINES") {
			return nil, errors.New("IGNORE is not followed by a number of LINES")
		}
	}
	if d.Field == "" || d.Line == "" || len(d.Quote) > 1 || len(d.Escape) != 1 || d.Escape == d.Quote {
		return nil, errors.New("these delimiters leave values ambiguous. Dump again with mydumper's default ones")
	}
	return d, nil
}
