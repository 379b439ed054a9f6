package compare

import (
	"slices"

	"github.com/rowproof/rowproof/internal/compare/cause"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// reference is how an option names a column of this table, and of no other.
func (p *plan) reference(column string) string {
	owner := &p.sides[source]
	if indexOf(everyColumn(owner.Table), column) < 0 {
		owner = &p.sides[target]
	}
	table := owner.Table.TableName
	name := pattern.Quote(owner.ownName(column))
	if table.Table == "" || !slices.Contains(p.names, table) { // a side with no name has only this table
		return name
	}
	return pattern.QuoteTable(table) + "." + name
}

// adviceContext gives what the advice for each column depends on. It follows the counts.
func (f *findings) adviceContext() cause.Run {
	run := cause.Run{Rules: f.opts.Rules, HasTableRules: f.hasTableRules.Load()}
	// No diagnosis has seen an unchanged row, whose times a zone might shift.
	if f.counts.Unchanged == 0 {
		run.Zone = cause.FindZoneFix(f.diagnoses)
	}
	return run
}
