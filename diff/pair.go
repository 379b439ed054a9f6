package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/internal/mysqltext"
)

// pairing is how the columns of two tables meet.
type pairing struct {
	source, target         projection
	sourceOnly, targetOnly []string
	float6                 []string
	// respelled describes the pairs whose types may print one value in two ways.
	respelled []string
}

func pairColumns(source, target []consistency.Column, opts Options) (*pairing, error) {
	p := new(pairing)
	var err error
	if p.source.types, err = parseTypes(source); err != nil {
		return nil, err
	}
	if p.target.types, err = parseTypes(target); err != nil {
		return nil, err
	}
	paired := make([]bool, len(target))
	for i, column := range source {
		j := slices.IndexFunc(target, func(c consistency.Column) bool { return c.Name == column.Name })
		if j < 0 { // MySQL ignores case in a column's name
			j = slices.IndexFunc(target, func(c consistency.Column) bool { return strings.EqualFold(c.Name, column.Name) })
		}
		if j < 0 || paired[j] {
			p.sourceOnly = append(p.sourceOnly, column.Name)
			continue
		}
		paired[j] = true
		a, b := &p.source.types[i], &p.target.types[j]
		if opts.Float6 && (a.Kind == mysqltext.Float || b.Kind == mysqltext.Float) {
			p.float6 = append(p.float6, column.Name)
		}
		if !spelledAlike(a, b) {
			p.respelled = append(p.respelled, fmt.Sprintf("%s (%s against %s)", column.Name, describe(column), describe(target[j])))
		}
		p.source.add(i, b, opts)
		p.target.add(j, a, opts)
	}
	for j, column := range target {
		if !paired[j] {
			p.targetOnly = append(p.targetOnly, column.Name)
		}
	}
	return p, nil
}

func parseTypes(columns []consistency.Column) (types []mysqltext.Type, err error) {
	types = make([]mysqltext.Type, len(columns))
	for i, c := range columns {
		if types[i], err = mysqltext.ParseType(c.Type, c.Charset); err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
	}
	return types, nil
}

func describe(c consistency.Column) string { return strings.TrimSpace(c.Type + " " + c.Charset) }

// spelledAlike reports whether equal values of the two types have equal projections.
func spelledAlike(a, b *mysqltext.Type) bool {
	lossless := func(t *mysqltext.Type) bool {
		charset := mysqltext.LookupCharset(t.Charset)
		return charset != nil && charset.Fidelity == mysqltext.Lossless
	}
	return a.Kind == b.Kind && a.Scale == b.Scale && a.Pad == b.Pad &&
		(a.Kind != mysqltext.Bit || (a.Length+7)/8 == (b.Length+7)/8) &&
		(a.Charset == b.Charset || lossless(a) && lossless(b))
}
