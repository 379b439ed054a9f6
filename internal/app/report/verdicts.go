package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/verdict"
)

// Verdicts prints the run's verdict, a line for each [Entry] with the worst
// first, and then the rows that differ.
func Verdicts(out io.Writer, r *diff.Report, colour bool) error {
	p := NewPrinter(out)
	p.colour = colour
	p.painted(p.paint(styleOf(r.Verdict)+bold, headline(r)), Safe(": "+Conclusion(r)))
	shared, reported := shareChanges(r.Tables)
	for _, fact := range append(Preamble(r), shared...) {
		p.Line("%s", fact)
	}
	p.Line("")

	tables := make([]*diff.TableReport, len(reported))
	for i := range reported {
		tables[i] = &reported[i]
	}
	slices.SortStableFunc(tables, worse)
	entries := withoutRepeats(Entries(tables))
	var verdicts, names, rows Column
	for _, e := range entries {
		verdicts.Fit(e[0].Verdict.String())
		names.Fit(e.Name())
		rows.Fit(e.Rows())
	}
	for _, e := range entries {
		t := e[0]
		p.painted(p.paint(styleOf(t.Verdict), verdicts.Left(t.Verdict.String())), "  ", names.Left(e.Name()), "  ", rows.Right(e.Rows()), "  ", string(t.Reason))
		for _, finding := range e.Findings() {
			p.Line("%s    %s", verdicts.Left(""), finding)
		}
	}
	for _, e := range entries {
		if len(e) > 1 {
			continue
		}
		if err := p.differences(e[0]); err != nil {
			return err
		}
	}
	p.suggestion(r)
	return p.Flush()
}

// worse orders tables by verdict, and puts a partial match before the whole ones.
func worse(a, b *diff.TableReport) int {
	whole := func(t *diff.TableReport) int {
		if t.Verdict == diff.Match && !HasUnproved(t) {
			return 1
		}
		return 0
	}
	return cmp.Or(verdict.Compare(a.Verdict, b.Verdict), whole(a)-whole(b))
}

// Headline is the first line of [Verdicts].
func Headline(r *diff.Report) string { return headline(r) + ": " + Conclusion(r) }

func styleOf(v diff.Verdict) style {
	switch v {
	case diff.Match:
		return green
	case diff.Inconclusive:
		return yellow
	default:
		return red
	}
}

// Percent keeps three digits of a share, and more where those would make 100% of less. A small share is never 0%.
func Percent(share float64) string {
	for digits := 3; ; digits++ {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*share, 'g', digits, 64), 64)
		if rounded != 100 || 100*share >= 100 {
			return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
		}
	}
}

// headline never lets a partial match read as a whole one.
func headline(r *diff.Report) string {
	if r.Verdict != diff.Match {
		return r.Verdict.String()
	}
	var limits []string
	if mode := lesserMode(r.Tables); mode != "" {
		limits = append(limits, mode)
	}
	if unproved := UnprovedIn(r.Tables); unproved.Tables != nil {
		limits = append(limits, unproved.summary())
	}
	if lag := LagIn(r.Tables); lag.Lagging > 0 && lag.InFlightRows > 0 {
		limits = append(limits, "lagging, "+Count(lag.InFlightRows, "row")+" in flight")
	} else if lag.Lagging > 0 {
		limits = append(limits, "lagging")
	}
	if limits == nil {
		return "match"
	}
	return "match (" + strings.Join(limits, "; ") + ")"
}

// lesserMode names a mode that the user chose in place of a full comparison, if any.
func lesserMode(tables []diff.TableReport) string {
	for _, t := range tables {
		if t.Coverage.Mode == diff.ModeSample {
			return "sampled " + Percent(t.Coverage.Fraction)
		}
		if t.Coverage.Mode == diff.ModeCount {
			return "counts only"
		}
	}
	return ""
}

// NameOf gives a table's name, and the target's if that is another.
func NameOf(t *diff.TableReport) string {
	if t.TargetTable != "" {
		return t.TableName.String() + " → " + t.TargetTable
	}
	return t.TableName.String()
}

// RowsOf is padded so that "1 row" lines up with "2 rows".
func RowsOf(t *diff.TableReport) string {
	switch {
	case t.Target == nil:
		return ""
	case t.Source != nil && t.Source.Rows != t.Target.Rows:
		return Number(t.Source.Rows) + " → " + Number(t.Target.Rows) + " rows"
	case t.Target.Rows == 1:
		return "1 row "
	}
	return Count(t.Target.Rows, "row")
}

// Conclusion sums a run up in the words that follow its verdict.
func Conclusion(r *diff.Report) string {
	tally := make(map[diff.Verdict]int)
	var rows int64
	caveats, moved, narrowed := 0, false, false
	for _, t := range r.Tables {
		tally[t.Verdict]++
		caveats, moved = caveats+len(t.Caveats), moved || t.Reason == diff.ReasonEqualNow
		narrowed = narrowed || t.Coverage.Narrowed
		if t.Target != nil {
			rows += t.Target.Rows
		}
	}
	if r.Verdict != diff.Match {
		var parts []string
		for _, v := range verdict.WorstFirst() {
			if tally[v] > 0 {
				parts = append(parts, fmt.Sprintf("%s %s", Number(int64(tally[v])), v))
			}
		}
		if len(r.Files) > 0 {
			parts = append(parts, Count(len(r.Files), "extra file"))
		}
		if r.Reason != "" {
			parts = append(parts, "the "+TargetName(r)+" is "+string(r.Reason))
		}
		return Count(len(r.Tables), "table") + " checked: " + strings.Join(parts, ", ")
	}
	text := Count(len(r.Tables), "table") + ", " + Count(rows, "row")
	joint := ", "
	if r.Check != diff.CheckDiff && !IsCopy(r) {
		text, joint = text+", intact", " and "
	}
	switch lag := LagIn(r.Tables); {
	case lag.Lagging > 0:
		text += joint + "each row equal to the source at some recent moment"
	case lag.Found > 0 && !r.Equal && lesserMode(r.Tables) == "" && UnprovedIn(r.Tables).Tables == nil:
		text += joint + "equal to the source as it was, each table at a different moment"
	case !r.Equal:
	case moved && lag.Found == 0:
		text += joint + "equal to the source as it is now"
	case lag.Found > 0, r.SourcePosition != nil && r.SourcePosition.Undone > 0:
		text += joint + "equal to the source as it was"
	case r.Check == diff.CheckSource:
		text += joint + "equal to the source"
	}
	if narrowed {
		text += ", in the chosen rows and columns only"
	}
	if caveats > 0 {
		text += ", with " + Count(caveats, "caveat")
	}
	if unproved := UnprovedIn(r.Tables); unproved.Tables != nil {
		text += "; " + unproved.subject() + " proved only in part"
	}
	return text
}
