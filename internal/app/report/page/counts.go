package page

import (
	"fmt"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

type kindCount struct {
	Kind  diff.Kind
	Words text
	Count int64
}

// kindsOf counts a table's differences by kind. target is what the page calls that side.
func kindsOf(t *diff.TableReport, target text) (kinds []kindCount) {
	c := t.Counts
	if c == nil || t.DifferenceCount == 0 {
		return nil
	}
	for _, k := range []kindCount{
		{diff.KindChanged, "changed", c.Changed},
		{diff.KindSourceOnly, "only in the source", c.SourceOnly},
		{diff.KindTargetOnly, "only in the " + target, c.TargetOnly},
		{diff.KindAmbiguous, "ambiguous keys", c.AmbiguousKeys},
		{"", "with a NULL key in the source", c.SourceNullKeyRows},
		{"", "with a NULL key in the " + target, c.TargetNullKeyRows},
	} {
		if k.Count > 0 {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

// countsOf has a table's figures on one line: what differs, what is unproved, and what is on its way.
func countsOf(r *diff.Report, t *diff.TableReport) string {
	var parts []string
	if !isUnsettled(t) {
		for _, k := range kindsOf(t, targetWord(r)) {
			parts = append(parts, report.Number(k.Count)+" "+string(k.Words))
		}
	} else if t.DifferenceCount > 0 {
		parts = append(parts, report.Count(t.DifferenceCount, "unproved difference"))
	}
	if rows := t.Coverage.UnprovedRows; rows > 0 {
		parts = append(parts, report.Count(rows, "row")+" unproved")
	}
	if columns := t.Coverage.UnprovedColumns; len(columns) > 0 {
		parts = append(parts, report.Count(len(columns), "column")+" unproved")
	}
	if rows := t.Coverage.InFlightRows; rows > 0 {
		parts = append(parts, report.Count(rows, "row")+" in flight")
	}
	if t.LagSeconds != nil && *t.LagSeconds > 0 {
		parts = append(parts, report.Behind(*t.LagSeconds)+" behind")
	}
	return strings.Join(parts, ", ")
}

// proof shows how much of a table is proved. The table's facts say why the rest is not.
type proof struct {
	// Width is the proved rows' part of the bar. There is no bar without it.
	Width    string
	Proved   text
	Unproved []text
}

// newProof is nil if nothing of the table is unproved.
func newProof(t *diff.TableReport) *proof {
	if !report.HasUnproved(t) {
		return nil
	}
	var p proof
	c := t.Coverage
	if c.UnprovedRows > 0 {
		p.Unproved = append(p.Unproved, text(report.Count(c.UnprovedRows, "row")+" unproved"))
	}
	// A sample's Fraction is of all the rows, and an unsettled table proves none.
	if c.UnprovedRows > 0 && c.Mode == diff.ModePartial && !isUnsettled(t) {
		p.Width = fmt.Sprintf("%.1f%%", min(100*c.Fraction, 99)) // one unproved row in a million still shows
		p.Proved = text(report.Percent(c.Fraction) + " of the rows got a verdict")
		if t.Verdict == diff.Match {
			p.Proved = text(report.Percent(c.Fraction) + " of the rows proved equal")
		}
		if len(c.UnprovedColumns) > 0 {
			p.Proved += " in the other columns"
		}
	}
	for _, column := range c.UnprovedColumns {
		p.Unproved = append(p.Unproved, text("the column "+column+" unproved"))
	}
	return &p
}
