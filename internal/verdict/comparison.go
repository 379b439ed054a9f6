package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
)

// outcome ranks a column on one side above the rows, and the rows above a column that was not compared.
func (c *Comparison) outcome(w Wording) Outcome {
	found := c.byStoredValues(w)
	switch {
	case found.Verdict != diff.Match:
		return found
	case len(c.Ambiguous) > 0:
		return inconclusive(diff.ReasonAmbiguousType, "%s", c.Ambiguous[0])
	case len(c.Undumped) > 0:
		return inconclusive(diff.ReasonColumnNotDumped, "the dump left out %s, which neither side holds. %s", theColumns(c.Undumped), dumpEveryColumn)
	case len(c.Uncomputed) > 0:
		return inconclusive(diff.ReasonGeneratedColumn, "%s", c.whyUncomputed()).then("To compare the other columns%s", w.ignore([2][]string{source: c.Uncomputed}))
	case c.Partial != nil:
		return c.Partial.outcome()
	}
	return found
}

const dumpEveryColumn = "Dump again with --complete-insert, in mydumper 0.16 or later"

// Notes name the columns that were not compared, and that the outcome does not name.
func (c *Comparison) Notes() (notes []string) {
	reason := c.outcome(Wording{}).Reason
	notes = append(notes, c.Ambiguous...)
	if reason == diff.ReasonAmbiguousType {
		notes = notes[1:]
	}
	if reason != diff.ReasonGeneratedColumn && len(c.Uncomputed) > 0 {
		notes = append(notes, c.whyUncomputed())
	}
	return notes
}

func (c *Comparison) whyUncomputed() string {
	return fmt.Sprintf("the generated column %s was not compared, since only one side stores its values", strings.Join(c.Uncomputed, ", "))
}

// byStoredValues makes a column on one side only a difference, whatever the rows showed.
func (c *Comparison) byStoredValues(w Wording) Outcome {
	rows := c.byRows()
	lacking, extra := c.OneSided[source], c.OneSided[target]
	if len(lacking)+len(extra) == 0 {
		return rows
	}
	var findings []string
	switch {
	case c.Differences > 0:
		findings = append(findings, c.Summary)
	case rows.Verdict == diff.Mismatch:
		findings = append(findings, rows.Detail)
	}
	if len(lacking) > 0 {
		findings = append(findings, onlyOneHas(w.original(), lacking, w.target()))
	}
	if len(extra) > 0 {
		findings = append(findings, onlyOneHas(w.target(), extra, w.original()))
	}
	found := mismatch(diff.ReasonColumnsDiffer, "%s", strings.Join(findings, ", and "))
	them := itOrThem(slices.Concat(lacking, extra))
	if len(lacking) > 0 { // a copy that lacks a column may have lost it
		return found.then("If that is meant, leave %s out%s", them, w.ignore(c.OneSided))
	}
	return found.then("To leave %s out%s", them, w.ignore(c.OneSided))
}

func (c *Comparison) byRows() Outcome {
	// Under a doubt the counts prove nothing: each row that differs has been weighed by itself.
	countsDiffer := c.Rows[source] != c.Rows[target] && !c.CountsMayDiffer && (c.Partial == nil || !c.Partial.MayLackRows)
	certain := c.Certain || countsDiffer
	switch {
	case c.Unsteady != "":
		return inconclusive(diff.ReasonUnsteady, "%s. Run again when nothing writes to the table", c.Unsteady)
	case c.MayBeRedelivered && c.Differences > 0:
		return inconclusive(diff.ReasonNoKey, "%s, but without a key these may be only older versions, or rows that were delivered twice. Name the key's columns with --key", c.Summary)
	case certain && c.Differences > 0:
		return mismatch(diff.ReasonRowsDiffer, "%s", c.Summary)
	case certain:
		return mismatch(diff.ReasonRowsDiffer, "the row count is %d in the source and %d in the target", c.Rows[source], c.Rows[target])
	case c.Differences > 0 && c.DoubtfulText:
		return inconclusive(diff.ReasonTypesDiffer, "%s, perhaps only in spelling: the sides' character sets differ, and rowproof does not know one of them. Convert that side's text to utf8mb4", c.Summary)
	case c.Differences > 0:
		return inconclusive(diff.ReasonNoKey, "%s, but a tolerance cannot be applied without a key that pairs the rows. Name the key's columns with --key", c.Summary)
	case c.EmptyFilter:
		return inconclusive(diff.ReasonNothingSelected, "the filter selects no row on either side. Correct the condition in --where")
	case c.EmptySample:
		return inconclusive(diff.ReasonNothingSelected, "the sample holds no row of either side. To compare every row: --sample 1")
	}
	return match()
}
