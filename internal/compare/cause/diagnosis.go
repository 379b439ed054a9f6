package cause

import (
	"cmp"
	"slices"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Column is what is known of one whose cells differ.
type Column struct {
	// Name is the source's. Reference is how an option names this column, and no other table's.
	Name, Reference string
	Source, Target  *mysqltext.Type
	// Declared is the source's type as it is spelled, with its labels.
	Declared string
	// Default is the source's. It is nil unless it is a constant.
	Default []byte
	// Writer is the tool that wrote the target, if that is known.
	Writer diff.Tool
	// Rereading is the target's.
	Rereading rows.Rereading
}

// Diagnosis sums up the causes in one column.
type Diagnosis struct {
	Column
	cells map[diff.Cause]int64
	// rules are those that accept every cell of a cause so far.
	rules map[diff.Cause][]candidate
	// labels are the source's, if it is an ENUM or a SET.
	labels []string
	shifts shifts
	// lostBits is set once a value has wrapped around in a type narrower than the source's. No reading brings it back.
	lostBits bool
}

// New starts the diagnosis of a column.
func New(c Column) *Diagnosis {
	d := &Diagnosis{Column: c, cells: make(map[diff.Cause]int64)}
	d.rules = make(map[diff.Cause][]candidate)
	if c.Source.Name == "enum" || c.Source.Name == "set" {
		d.labels = mysqltext.DeclaredLabels(c.Declared)
	}
	return d
}

// Add gives the cause of one changed cell, or "" if no known mistake explains it. Text is in UTF-8, and NULL is nil.
func (d *Diagnosis) Add(from, to []byte) diff.Cause {
	cause := d.causeOf(from, to)
	if cause != "" {
		d.cells[cause]++
		d.narrowRules(cause, from, to)
	}
	if cause == diff.CauseTimeZoneShift {
		d.shifts.add(from, to, d.Rereading.Zone)
	}
	if cause == diff.CauseUnsignedWrap && !wrapsIn(d.Source.Length, from, to) {
		d.lostBits = true
	}
	return cause
}

// AddUnmasked counts a cell that holds the source's value, where it should hold its hash.
func (d *Diagnosis) AddUnmasked() diff.Cause {
	d.cells[diff.CauseUnmasked]++
	return diff.CauseUnmasked
}

// Counts lists the causes, the commonest first, each with its advice.
func (d *Diagnosis) Counts(run Run) (counts []diff.CauseCount) {
	for cause, cells := range d.cells {
		count := diff.CauseCount{Cause: cause, Cells: cells, Rule: d.acceptingRule(cause)}
		count.Detail = d.advise(count, run)
		counts = append(counts, count)
	}
	slices.SortFunc(counts, func(a, b diff.CauseCount) int {
		return cmp.Or(cmp.Compare(b.Cells, a.Cells), cmp.Compare(a.Cause, b.Cause))
	})
	return counts
}
