package verify

// This file has what bears on a dump as a backup: that a load gives the rows that were compared.

import (
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// loadFaults says why the target, if it is a dump, would not load as it was read. A column that the options leave out has no part.
func (t *table) loadFaults() (details []string) {
	for _, fault := range t.evidence[target].LoadFaults {
		if fault.Column == "" || !t.isSkipped(fault.Column) {
			details = append(details, fault.Detail)
		}
	}
	return details
}

// isSkipped takes the target's name for a column. The report goes by the source's.
func (t *table) isSkipped(column string) bool {
	return t.columns != nil && slices.Contains(t.report.Coverage.SkippedColumns, t.columns.Of(target, column).Names[source])
}

// findRounded names the columns that a dump makes FLOAT, and the source a wider type.
// A comparison takes 0.1 for one value in both, but a load would store the nearest FLOAT.
func (r *run) findRounded(t *table) (names []string) {
	from, to := t.described[source], t.described[target]
	isDump := to.Float6 && to.Recorded == nil
	if r.check != diff.CheckSource || !isDump || from.Foreign || t.facts.Comparison == nil {
		return nil
	}
	for _, c := range to.Table.Columns {
		if kindOf(c) != mysqltext.Float || t.isSkipped(c.Name) {
			continue
		}
		sourceName := t.columns.Of(target, c.Name).Names[source]
		isWider := func(own rowproof.Column) bool {
			return own.Name == sourceName && (kindOf(own) == mysqltext.Double || kindOf(own) == mysqltext.Decimal)
		}
		if slices.ContainsFunc(from.Table.Columns, isWider) {
			names = append(names, c.Name)
		}
	}
	return names
}

func kindOf(c rowproof.Column) mysqltext.Kind {
	parsed, _ := mysqltext.ParseType(c.Type, c.Charset) // a type that does not parse has failed the comparison
	return parsed.Kind
}
