package page

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

const (
	// excerptRows is how many differences of a table a viewer without script shows.
	excerptRows = 10
	// mostOpen is how far down the list a failure or a partial match that takes a few lines starts open.
	mostOpen = 10
)

// section is one table.
type section struct {
	Index int
	Open  bool
	Tone  tone

	Name, Verdict, Reason, Counts, Rows, Share text
	// Unsettled is set if the differences are not proved.
	Unsettled bool

	Limits []text
	Facts  []fact
	Hints  []text
	Sides  []side
	Kinds  []kindCount
	Proof  *proof
	// Columns are those with changed cells.
	Columns []columnCount
	Heat    *heat

	Key                 text
	Differences, Listed int64
	// Excerpt is the text view's, whose lines are safe already.
	Excerpt string
}

type side struct{ Name, Rows, Digest, Position text }

type columnCount struct {
	Name  text
	Cells int64
	// Width is a percentage of the most changed column's cells.
	Width  string
	Causes []causeCount
	// Unexplained is how many cells have no known cause.
	Unexplained int64
}

type causeCount struct {
	Name, Detail text
	Cells        int64
}

func newSection(r *diff.Report, t *diff.TableReport, index int) (*section, error) {
	s := &section{
		Index: index, Name: text(report.NameOf(t)), Verdict: text(t.Verdict.String()), Reason: text(t.Reason),
		Rows: text(strings.TrimSpace(report.RowsOf(t))), Limits: limitsOf(t), Facts: tableFacts(t, targetWord(r)),
		Counts: text(countsOf(r, t)), Unsettled: isUnsettled(t), Proof: newProof(t),
		Kinds: kindsOf(t, targetWord(r)), Columns: columnsOf(t.ByColumn), Heat: newHeat(t),
		Key: text(strings.Join(t.Key, ", ")), Differences: t.DifferenceCount, Listed: t.Differences.Len(),
	}
	s.Tone = toneOf(t.Verdict, len(s.Limits) > 0)
	if s.Kinds != nil {
		s.Kinds = append(s.Kinds, kindCount{Words: "unchanged", Count: t.Counts.Unchanged})
	}
	short := t.DifferenceCount == 0 && (t.Verdict != diff.Match || report.HasUnproved(t))
	s.Open = index == 0 && s.Tone != whole || index < mostOpen && short
	if part, _ := shareOf(t); part.differing > 0 {
		s.Share = text(report.Percent(part.fraction()) + " differ")
	}
	if words := repairs(t.Repair); words != "" && !withdrawn(r.Repair) {
		s.Facts = append(s.Facts, fact{"repair", text(words)})
	}
	for _, hint := range report.Hints(t) {
		s.Hints = append(s.Hints, text(hint))
	}
	source, target := sides(r)
	if t.Source != nil || t.Target != nil {
		s.Sides = []side{sideOf(source, t.Source), sideOf(target, t.Target)}
	}
	var excerpt strings.Builder
	err := report.Excerpt(&excerpt, t, excerptRows)
	s.Excerpt = excerpt.String()
	return s, err
}

// Unlisted is how many differences the report counts and does not list.
func (s *section) Unlisted() int64 { return s.Differences - s.Listed }

// BeyondExcerpt is how many listed differences only the script shows.
func (s *section) BeyondExcerpt() int64 { return max(s.Listed-excerptRows, 0) }

// onlyCounts matches a detail that says no more than a table's Kinds do.
var onlyCounts = regexp.MustCompile(`^(?:[\d,]+ (?:changed|only in the \w+)(?:, |$))+$`)

func tableFacts(t *diff.TableReport, target text) []fact {
	facts := slices.DeleteFunc(factsOf(report.Findings(t)), func(f fact) bool {
		return f.Label == "" && t.DifferenceCount > 0 && onlyCounts.MatchString(string(f.Text))
	})
	for i := range facts {
		if facts[i].Label == "skipped" { // a terminal's line names only the first few
			facts[i].Text = text(strings.Join(report.Skipped(t), ", "))
		}
		if facts[i].Label == "paired" {
			facts[i].Text = text(strings.Join(report.PairedColumns(t), ", "))
		}
		if facts[i].Label == "unproved columns" {
			facts[i].Text = text(strings.Join(t.Coverage.UnprovedColumns, ", "))
		}
	}
	add := func(label text, names []string) {
		if len(names) > 0 {
			facts = append(facts, fact{label, text(strings.Join(names, ", "))})
		}
	}
	add("columns only in the source", t.SourceOnlyColumns)
	add("columns only in the "+target, t.TargetOnlyColumns)
	return facts
}

func sideOf(name text, totals *diff.Totals) side {
	name = text(strings.ToLower(string(name)))
	if totals == nil {
		return side{Name: name, Rows: "not read"}
	}
	s := side{Name: name, Rows: text(report.Count(totals.Rows, "row")), Digest: text(totals.Digest)}
	if totals.Digest == "" && totals.Fingerprint != "" {
		s.Digest = text("fingerprint " + totals.Fingerprint)
	}
	if p := totals.Position; p != nil {
		if s.Position = text("at " + report.Position(*p)); !p.Exact && p.Reason != "" {
			s.Position += text(": " + p.Reason)
		}
	}
	return s
}

func columnsOf(counts []diff.ColumnCount) (columns []columnCount) {
	most := int64(1)
	for _, each := range counts {
		most = max(most, each.Cells)
	}
	for _, each := range counts {
		c := columnCount{Name: text(each.Column), Cells: each.Cells, Unexplained: each.Cells}
		c.Width = fmt.Sprintf("%.1f%%", max(100*float64(each.Cells)/float64(most), 2))
		for _, cause := range each.Causes {
			c.Causes = append(c.Causes, causeCount{text(cause.Cause), text(cause.Detail), cause.Cells})
			c.Unexplained -= cause.Cells
		}
		columns = append(columns, c)
	}
	return columns
}
