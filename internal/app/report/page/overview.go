package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

const (
	// mostLines of the overview fit on a laptop's first screen, under the verdict and the sides.
	mostLines = 15
	// mostMembers of a group are named on its line.
	mostMembers = 5
)

// overview names the tables that need a look, so that the first screen has them all.
type overview struct {
	Lines []overviewLine
	More  text
}

type overviewLine struct {
	// Index is that of the table's section.
	Index             int
	Tone              tone
	Name, Gist, Share text
}

// newOverview is nil if every table is proved equal.
func newOverview(r *diff.Report, entries []report.Entry) *overview {
	var o overview
	beyond := 0
	for i, e := range entries {
		t := e[0]
		switch {
		case t.Verdict == diff.Match && !report.HasUnproved(t) && t.Coverage.InFlightRows == 0:
		case len(o.Lines) == mostLines:
			beyond += len(e)
		case len(e) > 1:
			o.Lines = append(o.Lines, groupLine(e, i))
		default:
			o.Lines = append(o.Lines, tableLine(r, t, i))
		}
	}
	if o.Lines == nil {
		return nil
	}
	if beyond > 0 {
		o.More = text("and " + report.Count(beyond, "more table") + ", in the list below")
	}
	return &o
}

func tableLine(r *diff.Report, t *diff.TableReport, index int) overviewLine {
	line := overviewLine{Index: index, Tone: toneOf(t.Verdict, true), Name: text(report.NameOf(t)), Gist: text(gistOf(r, t))}
	if part, _ := shareOf(t); part.differing > 0 {
		line.Share = text(report.Percent(part.fraction()) + " of " + report.Count(part.compared, "row") + " differ")
	} else {
		line.Share = text(strings.TrimSpace(report.RowsOf(t)))
	}
	return line
}

// gistOf gives a table's counts where those tell the story, and otherwise what its detail found.
func gistOf(r *diff.Report, t *diff.TableReport) string {
	counts := countsOf(r, t)
	switch {
	case t.Verdict == diff.Match && t.Coverage.InFlightRows > 0:
		return counts
	case t.DifferenceCount == 0, isUnsettled(t):
		return cmp.Or(firstSentence(t.Detail), counts, string(t.Reason))
	case t.Reason != diff.ReasonRowsDiffer && t.Reason != "":
		return counts + " (" + string(t.Reason) + ")"
	}
	return counts
}

func groupLine(e report.Entry, index int) overviewLine {
	var names []string
	for _, t := range e {
		names = append(names, report.NameOf(t))
	}
	slices.Sort(names)
	name := strings.Join(names[:min(len(names), mostMembers)], ", ")
	if len(names) > mostMembers {
		name += " and " + report.Number(int64(len(names)-mostMembers)) + " more"
	}
	gist := text(e[0].Reason)
	if findings := e.Findings(); len(findings) > 0 && findings[0].Label == "" {
		gist = text(firstSentence(findings[0].Text))
	}
	return overviewLine{Index: index, Tone: toneOf(e[0].Verdict, true), Name: text(name), Gist: gist, Share: text(strings.TrimSpace(e.Rows()))}
}

// compared says what the sides are, and when the check ran.
func compared(r *diff.Report) (facts []fact) {
	source, target := sides(r)
	if r.Check == diff.CheckIntact {
		target = "Snapshot"
	}
	if r.Source != nil {
		facts = append(facts, fact{source, addressOf(r.Source)})
	}
	if r.Target != nil {
		facts = append(facts, fact{target, addressOf(r.Target)})
	}
	if !r.StartedAt.IsZero() {
		facts = append(facts, fact{"Checked", moment(r.StartedAt) + ", in " + elapsed(r.ElapsedSeconds)})
	}
	return facts
}

func addressOf(s *diff.Side) text {
	switch s.Address {
	case "":
		return "rows that a program supplied"
	case "-":
		return "the standard input"
	}
	return text(s.Address)
}

func elapsed(seconds float64) text {
	d := time.Duration(seconds * float64(time.Second))
	switch {
	case d < time.Second:
		return text(fmt.Sprintf("%d ms", max(d.Milliseconds(), 1)))
	case d < time.Minute:
		return text(fmt.Sprintf("%.1f s", seconds))
	case d < time.Hour:
		return text(fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second))
	default:
		return text(fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute))
	}
}
