package page

import (
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

// summary is the top of the page.
type summary struct {
	*assets
	Title, Question, Verdict, Conclusion text

	Tone     tone
	Limits   []text
	Compared []fact
	Overview *overview
	Timeline *timeline
	Tiles    []tile
	Facts    []fact
	Tally    []tally
	// Config has lines that are safe already.
	Config, ConfigLead string
}

type fact struct{ Label, Text text }

func factsOf(lines []report.Fact) (facts []fact) {
	for _, line := range lines {
		facts = append(facts, fact{text(line.Label), text(line.Text)})
	}
	return facts
}

type tally struct {
	Tone   tone
	Tables int64
}

func newSummary(r *diff.Report, entries []report.Entry, a *assets) *summary {
	withoutGaps := *r // the timeline has them
	withoutGaps.Gaps = nil
	s := &summary{
		assets: a, Title: text(report.Headline(r)), Question: question(r),
		Verdict: text(r.Verdict.String()), Conclusion: text(report.Conclusion(r)),
		Compared: compared(r), Overview: newOverview(r, entries), Timeline: newTimeline(r),
		Limits: runLimits(r), Tiles: tilesOf(r), Tally: tallyOf(r.Tables),
		Facts:  factsOf(slices.Concat(report.Preamble(&withoutGaps), runFacts(r))),
		Config: strings.Join(report.Suggestion(r), "\n"), ConfigLead: report.SuggestionLead,
	}
	if s.Tone = toneOf(r.Verdict, len(s.Limits) > 0 || !r.Equal); s.Tone == limited {
		s.Verdict = text(s.Tone.Words())
	}
	if len(r.Tables) == 0 {
		s.Title, s.Conclusion = s.Verdict+": no table was checked", "no table was checked"
	}
	return s
}

func question(r *diff.Report) text {
	switch r.Check {
	case diff.CheckIntact:
		return "Is the snapshot intact?"
	case diff.CheckSource:
		return text("Does the " + report.TargetName(r) + " hold what the source held?")
	default:
		return "Do the two sides hold the same rows?"
	}
}

// sides names what a table's Source and Target are.
func sides(r *diff.Report) (source, target text) {
	switch r.Check {
	case diff.CheckIntact:
		return "Manifest", "Files"
	case diff.CheckSource:
		name := report.TargetName(r)
		return "Source", text(strings.ToUpper(name[:1]) + name[1:])
	default:
		return "Source", "Target"
	}
}

// targetWord is what a sentence calls the target of a comparison.
func targetWord(r *diff.Report) text {
	if r.Check == diff.CheckSource {
		return text(report.TargetName(r))
	}
	return "target"
}

// runLimits gathers the tables' limits, so that one among thousands still shows at the top.
func runLimits(r *diff.Report) (limits []text) {
	tables := make(map[text]int)
	for i := range r.Tables {
		for _, limit := range limitsOf(&r.Tables[i]) {
			if tables[limit]++; tables[limit] == 1 {
				limits = append(limits, limit)
			}
		}
	}
	for i, limit := range limits {
		if tables[limit] < len(r.Tables) {
			limits[i] += text(": " + report.Count(tables[limit], "table"))
		}
	}
	if r.Check == diff.CheckIntact {
		limits = append(limits, "not compared with a source")
	}
	if len(r.Notes) > 0 {
		limits = append(limits, text(report.Count(len(r.Notes), "note")+" below"))
	}
	return limits
}

func tallyOf(tables []diff.TableReport) []tally {
	all := []tally{{Tone: "mismatch"}, {Tone: "error"}, {Tone: "inconclusive"}, {Tone: limited}, {Tone: whole}}
	for i := range tables {
		t := toneOf(tables[i].Verdict, len(limitsOf(&tables[i])) > 0)
		all[slices.IndexFunc(all, func(each tally) bool { return each.Tone == t })].Tables++
	}
	return slices.DeleteFunc(all, func(each tally) bool { return each.Tables == 0 })
}

// runFacts are those that the text view has no room for.
func runFacts(r *diff.Report) (facts []report.Fact) {
	add := func(label, words string) {
		if words != "" {
			facts = append(facts, report.Fact{Label: label, Text: words})
		}
	}
	if s := r.Snapshot; s != nil && s.DataTime.IsZero() && r.Target == nil {
		add("snapshot", s.Path)
	}
	if r.SourcePosition == nil || r.TargetPosition == nil {
		add("source", sharedPosition(r.SourcePosition, r.Tables, func(t *diff.TableReport) *diff.Totals { return t.Source }))
		add(string(targetWord(r)), sharedPosition(r.TargetPosition, r.Tables, func(t *diff.TableReport) *diff.Totals { return t.Target }))
	}
	for _, p := range []*rowproof.Position{r.SourcePosition, r.TargetPosition} {
		if p != nil && !p.Exact {
			add("not exact", p.Reason)
		}
	}
	if s := r.Repair; s != nil && s.Path == "" && s.Detail == "" {
		add("repair", repairs(&s.RepairCounts))
	}
	return facts
}

// sharedPosition gives one side's position, if the run has one or its tables agree.
func sharedPosition(shared *rowproof.Position, tables []diff.TableReport, side func(*diff.TableReport) *diff.Totals) string {
	const several = "at several positions. Each table gives its own"
	isGiven, unplaced := shared != nil, false
	for i := range tables {
		switch totals := side(&tables[i]); {
		case totals == nil:
		case totals.Position == nil:
			unplaced = true
		case shared == nil:
			shared = totals.Position
		case *shared != *totals.Position:
			return several
		}
	}
	if shared == nil {
		return ""
	}
	if unplaced && !isGiven {
		return several
	}
	return "at " + report.Position(*shared)
}
