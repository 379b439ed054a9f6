package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/verdict"
)

const (
	nameWidth = 34
	// mostKeys is how many rows a mail names for one table.
	mostKeys = 3
)

// mailEntry is an [Entry], and what a mail shows of it.
type mailEntry struct {
	Entry
	// place is how many worse entries have the same verdict and reason.
	place       int
	isShown     bool
	explanation []string
}

// worstTables fills some lines with the tables that are no match, and gives those that found no room.
// The worst table of each reason comes before the second of any, so that one fault in many tables hides no other.
func worstTables(r *diff.Report, room int) (lines []string, unlisted []*diff.TableReport) {
	entries := rankEntries(r)
	byTurn := slices.Clone(entries)
	slices.SortStableFunc(byTurn, func(a, b *mailEntry) int { return cmp.Compare(a.place, b.place) })

	// Names get half of the room, explanations what they need of the rest, and names whatever is left.
	named := min(len(byTurn), (room+1)/2)
	room -= named
	for _, e := range byTurn[:named] {
		if e.place == 0 {
			room -= e.explain(room)
		}
	}
	for _, e := range byTurn[:min(len(byTurn), named+room)] {
		e.isShown = true
	}

	var verdicts, names, counts Column
	for _, e := range entries {
		if e.isShown {
			verdicts.Fit(e.Entry[0].Verdict.String())
			names.Fit(shorten(e.Name(), nameWidth))
			counts.Fit(e.counts())
		}
	}
	for _, e := range entries {
		if !e.isShown {
			unlisted = append(unlisted, e.Entry...)
			continue
		}
		t := e.Entry[0]
		cells := []string{verdicts.Left(t.Verdict.String()), names.Left(shorten(e.Name(), nameWidth)), counts.Right(e.counts()), Safe(string(t.Reason))}
		lines = append(lines, strings.Join(cells, "  "))
		lines = append(lines, e.explanation...)
	}
	return lines, unlisted
}

// rankEntries orders the tables that are no match: by verdict, then those that could not even be compared, then the most differences.
func rankEntries(r *diff.Report) (ranked []*mailEntry) {
	var tables []*diff.TableReport
	for i := range r.Tables {
		if r.Tables[i].Verdict != diff.Match {
			tables = append(tables, &r.Tables[i])
		}
	}
	wasCompared := func(t *diff.TableReport) int64 { return min(t.DifferenceCount, 1) }
	slices.SortStableFunc(tables, func(a, b *diff.TableReport) int {
		return cmp.Or(verdict.Compare(a.Verdict, b.Verdict), cmp.Compare(wasCompared(a), wasCompared(b)), cmp.Compare(b.DifferenceCount, a.DifferenceCount))
	})
	seen := make(map[cause]int)
	for _, e := range Entries(tables) {
		kind := cause{verdict: e[0].Verdict, reason: e[0].Reason}
		ranked = append(ranked, &mailEntry{Entry: e, place: seen[kind]})
		seen[kind]++
	}
	return ranked
}

// counts gives only proved differences. Those of any other verdict may be ordinary writes.
func (e *mailEntry) counts() string {
	t := e.Entry[0]
	if t.Verdict == diff.Mismatch && t.DifferenceCount > 0 {
		return Count(t.DifferenceCount, "difference")
	}
	return e.Rows()
}

// explain takes the first of the entry's findings that fit in some lines, and says how many it used.
func (e *mailEntry) explain(room int) int {
	for _, fact := range e.mainFindings() {
		lines := wrap("  ", fact.String())
		if len(e.explanation)+len(lines) > room {
			break
		}
		e.explanation = append(e.explanation, lines...)
	}
	return len(e.explanation)
}

// mainFindings has what is wrong and what to do, and one example of each kind of evidence.
func (e *mailEntry) mainFindings() (lines facts) {
	if len(e.Entry) > 1 {
		all := e.Findings()
		return all[:min(len(all), 2)] // the cause, and the tables
	}
	t := e.Entry[0]
	lines.add("", t.Detail)
	if len(t.Files) > 0 {
		lines.add("", damage(t.Files[0]))
	}
	if len(t.ByCause) > 0 {
		lines.addRowCause(t.ByCause[0])
	}
	if at := slices.IndexFunc(t.ByColumn, func(c diff.ColumnCount) bool { return c.Causes != nil }); at >= 0 {
		column := t.ByColumn[at]
		top := column.Causes[0]
		lines.add(string(top.Cause)+", "+Count(top.Cells, "cell")+" of "+shorten(column.Column, nameWidth), top.Detail)
	}
	lines.add("first rows", shorten(firstKeys(t), screenWidth-len("  first rows: ")))
	return lines
}

// firstKeys is empty for a table with no key, and in a redacted report.
func firstKeys(t *diff.TableReport) string {
	var keys []string
	for d, err := range t.Differences.All() {
		if err != nil || len(keys) == mostKeys || len(t.Key) == 0 || d.Key == nil {
			break
		}
		keys = append(keys, assignments(t.Key, d.Key, nil, len(d.Key)))
	}
	return strings.Join(keys, ", ")
}

// countReasons keeps the order of the tables.
func countReasons(tables []*diff.TableReport) string {
	var reasons []diff.Reason
	counts := make(map[diff.Reason]int64)
	for _, t := range tables {
		if counts[t.Reason] == 0 {
			reasons = append(reasons, t.Reason)
		}
		counts[t.Reason]++
	}
	parts := make([]string, len(reasons))
	for i, reason := range reasons {
		parts[i] = Number(counts[reason]) + " " + string(reason)
	}
	return strings.Join(parts, ", ")
}
