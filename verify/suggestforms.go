package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/format/export"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// sampledRows is how many rows are read to tell a column's form. A wrong guess costs nothing: the next run compares every value.
const sampledRows = 1000

// unclearColumn is one that was not compared for want of --as.
type unclearColumn struct {
	// reference names it for --as, and choices lists its possible forms.
	reference, choices string
	// form is "" if its values do not tell.
	form string
}

// guessForms needs the sides still open.
func (r *run) guessForms(ctx context.Context) {
	for _, t := range r.tables {
		for side := range t.present() {
			described := t.described[side]
			for i, c := range described.Table.Columns {
				why := described.Ambiguous[c.Name]
				if why == "" || !t.wasStoppedBy(why) {
					continue
				}
				unclear := unclearColumn{reference: t.referenceTo(side, c.Name), choices: choicesIn(why)}
				if typ, err := mysqltext.ParseType(c.Type, c.Charset); err == nil && typ.Temporal() {
					unclear.form = export.GuessTimeUnit(sampleNumbers(ctx, t.sides[side], i))
				}
				r.unclear = append(r.unclear, unclear)
			}
		}
	}
}

// wasStoppedBy is false for the ambiguity of a column that the options leave out.
func (t *table) wasStoppedBy(why string) bool {
	compared := t.facts.Comparison
	return compared != nil && slices.Contains(compared.Ambiguous, why) || strings.Contains(t.facts.Unreadable, why)
}

// referenceTo names a side's column as an option would.
func (t *table) referenceTo(side int, name string) string {
	column := pattern.Quote(cmp.Or(t.columns.Of(side, name).Names[source], name))
	switch {
	case !t.unnamed[source]:
		return pattern.QuoteTable(t.names[source]) + "." + column
	case !t.unnamed[target]:
		return pattern.QuoteTable(t.names[target]) + "." + column
	}
	return column
}

// choicesIn takes the forms from a reader's account of an ambiguity.
func choicesIn(why string) string {
	const lead = "in one of "
	at := strings.LastIndex(why, lead)
	if at < 0 {
		return "those of --as"
	}
	choices, _, _ := strings.Cut(why[at+len(lead):], ". ")
	return choices
}

// suggestForms gives the items of --as that the values point to, and the columns whose values do not.
func (r *run) suggestForms() (told []string, open []unclearColumn) {
	for _, c := range r.unclear {
		if c.form != "" {
			told = appendNew(told, c.reference+"="+c.form)
		} else if !slices.Contains(open, c) {
			open = append(open, c)
		}
	}
	return told, open
}

// sampleNumbers reads the first few values of a column as they are stored. It gives none if that fails.
func sampleNumbers(ctx context.Context, t rows.Table, column int) (numbers []float64) {
	retyper, canRetype := t.(rows.Retyper)
	if !canRetype {
		return nil
	}
	stored, err := retyper.Like(ctx, rows.Model{OwnName: func(pattern.Column) string { return "" }})
	if err != nil {
		return nil
	}
	parts, err := stored.Parts(ctx, rows.Selection{Columns: []int{column}})
	cells := make([][]byte, 1)
	read := 0
	for i := 0; i < len(parts) && err == nil; i++ {
		err = parts[i].Scan(ctx, func(row rowproof.Row) error {
			if read++; read > sampledRows {
				return errors.New("the sample is complete")
			}
			if err := mysqltext.SplitRow(cells, row.Text); err != nil {
				return err
			}
			if number, err := strconv.ParseFloat(string(cells[0]), 64); err == nil {
				numbers = append(numbers, number)
			}
			return nil
		})
	}
	return numbers
}
