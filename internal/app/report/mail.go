package report

import (
	"io"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/verdict"
)

// Invariant: a mail has at most mailLines lines, however large the report. It
// counts whatever it leaves out, and its last line says how to get all of it.

const (
	// mailLines leaves a screen of 24 room for the last few lines of the log.
	mailLines = 21
	// The lines of the run as a whole, and the footer, have so many at most. The tables get the rest.
	mostHeaderLines = 9
	mostFooterLines = 4
	mostSnapshots   = 4
	pathWidth       = 56
)

// Mail is the short form of a bad run's report, for cron to send.
type Mail struct {
	// Output is the file that has the whole report, if there is one.
	Output string

	header []string
	// omitted counts what is left out, each kind in a few words.
	omitted []string
}

// Write prints the mail for one report.
func (m Mail) Write(out io.Writer, r *diff.Report) error {
	m.header = wrap("", Headline(r))
	m.addHeader(sidesOf(r), "")
	if r.Reason != "" {
		m.addHeader(facts{{string(r.Reason), r.Detail}}, "")
	}
	m.addRunFacts(r)
	return m.finish(out, r, warningsOf(r))
}

// WriteAll prints the mail for a check of many snapshots. It shows the tables of the worst.
func (m Mail) WriteAll(out io.Writer, headline string, snapshots []diff.Report, warnings []string) error {
	bad := slices.DeleteFunc(slices.Clone(snapshots), func(r diff.Report) bool { return r.Verdict == diff.Match })
	slices.Reverse(bad) // the newest first
	slices.SortStableFunc(bad, func(a, b diff.Report) int { return verdict.Compare(a.Verdict, b.Verdict) })

	m.header = wrap("", headline+", each against its own manifest")
	for _, r := range bad[:min(len(bad), mostSnapshots)] {
		m.header = append(m.header, r.Verdict.String()+": "+shorten(r.Snapshot.Path, screenWidth-len("inconclusive: ")))
	}
	m.omit(len(bad)-mostSnapshots, "more bad snapshot")
	if len(bad) == 0 {
		return m.finish(out, new(diff.Report), warnings)
	}
	worst := &bad[0]
	m.header = append(m.header, wrap("", "in the first, "+Conclusion(worst))...)
	m.addRunFacts(worst)
	return m.finish(out, worst, append(slices.Clip(warnings), warningsOf(worst)...))
}

// AndMore ends a list of warnings or errors that a mail cuts short.
func AndMore(left int) string {
	return "and " + Number(int64(left)) + " more. To print them all, run again with: --quiet=false"
}

// sidesOf says what was compared with what.
func sidesOf(r *diff.Report) (lines facts) {
	target := addressOf(r.Target)
	if s := r.Snapshot; s != nil {
		target = shorten(s.Path, pathWidth)
		if !s.DataTime.IsZero() {
			target += ", with data from " + s.DataTime.UTC().Format("2006-01-02 15:04Z")
		}
	}
	switch r.Check {
	case diff.CheckDiff:
		lines.add("source", addressOf(r.Source))
		lines.add("target", target)
	case diff.CheckIntact:
		lines.add("snapshot", target)
		lines.add("compared with", "its own manifest")
	default:
		lines.add(TargetName(r), target)
		lines.add("compared with", addressOf(r.Source))
	}
	return lines
}

func addressOf(side *diff.Side) string {
	if side == nil {
		return ""
	}
	return shorten(side.Address, screenWidth-len("compared with: "))
}

// addRunFacts has the findings that belong to no one table, the gravest first.
func (m *Mail) addRunFacts(r *diff.Report) {
	var gaps, files, others facts
	others.add("error", r.Error)
	others.add("errant", errant(r))
	others.add("repair", repair(r.Repair))
	for _, gap := range r.Gaps {
		gaps.add("gap", describeGap(gap))
	}
	for _, f := range r.Files {
		files.add("", damage(f))
	}
	m.addHeader(others, "finding")
	m.addFirst(gaps, "gap")
	m.addFirst(files, "extra file")
}

// addHeader adds the facts that fit, and counts the others under a noun. With no noun, it adds them all.
func (m *Mail) addHeader(all facts, noun string) {
	left := 0
	for _, fact := range all {
		lines := wrap("", fact.String())
		if noun != "" && len(m.header)+len(lines) > mostHeaderLines {
			left++
			continue
		}
		m.header = append(m.header, lines...)
	}
	m.omit(left, noun)
}

// addFirst lets one fact stand for all of its kind.
func (m *Mail) addFirst(all facts, noun string) {
	if len(all) == 0 {
		return
	}
	lines := wrap("", all[0].String())
	if len(m.header)+len(lines) > mostHeaderLines {
		m.omit(len(all), noun)
		return
	}
	m.header = append(m.header, lines...)
	m.omit(len(all)-1, "more "+noun)
}

func (m *Mail) omit(n int, noun string) {
	if n > 0 {
		m.omitted = append(m.omitted, Count(n, noun))
	}
}

// finish adds the tables and the footer, and prints it all.
func (m *Mail) finish(out io.Writer, r *diff.Report, warnings []string) error {
	var warned facts
	for _, warning := range warnings {
		warned.add("warning", warning)
	}
	m.addFirst(warned, "warning")
	m.omit(len(UnprovedIn(matchesOf(r)).Tables), "partly proved table")

	const blankLines = 2
	tables, unlisted := worstTables(r, mailLines-len(m.header)-mostFooterLines-blankLines)
	lines := m.header
	if tables != nil {
		lines = slices.Concat(lines, []string{""}, tables)
	}
	p := NewPrinter(out)
	for _, line := range slices.Concat(lines, []string{""}, m.footer(unlisted)) {
		p.painted(line)
	}
	return p.Flush()
}

func matchesOf(r *diff.Report) []diff.TableReport {
	return slices.DeleteFunc(slices.Clone(r.Tables), func(t diff.TableReport) bool { return t.Verdict != diff.Match })
}

func (m *Mail) footer(unlisted []*diff.TableReport) (lines []string) {
	if unlisted != nil {
		lines = append(lines, shorten("Not shown: "+Count(len(unlisted), "more table")+": "+countReasons(unlisted), screenWidth))
	}
	if m.omitted != nil {
		lines = append(lines, fill("Not shown: "+strings.Join(m.omitted, ", "), screenWidth)...)
	}
	if m.Output != "" {
		return append(lines, Safe("This is a summary. The whole report is in "+m.Output))
	}
	return append(lines, "This is a summary. To print the whole report, run again with: --quiet=false")
}
