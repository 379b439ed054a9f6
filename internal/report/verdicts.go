package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
)

// Verdicts prints a line for each table with its findings under it, and ends with the run's verdict.
func Verdicts(out io.Writer, r *diff.Report) error {
	var verdicts, names, rows column
	for _, t := range r.Tables {
		verdicts.fit(t.Verdict.String())
		names.fit(t.TableName.String())
		rows.fit(rowsOf(&t))
	}
	var p page
	for _, t := range r.Tables {
		p.line("%s  %s  %s  %s", verdicts.left(t.Verdict.String()), names.left(t.TableName.String()), rows.right(rowsOf(&t)), t.Reason)
		for _, finding := range findings(&t) {
			p.line("%s    %s", verdicts.left(""), finding)
		}
	}
	p.line("")
	for _, f := range r.Files {
		p.line("%s", damage(f))
	}
	for _, note := range r.Notes {
		p.line("note: %s", note)
	}
	if i := slices.IndexFunc(r.Tables, func(t diff.TableReport) bool { return t.Source != nil && t.Target != nil }); i >= 0 && r.Check == diff.CheckSource {
		if t := r.Tables[i]; t.Source.Position != nil && t.Target.Position != nil {
			p.line("snapshot at %s", position(*t.Target.Position))
			p.line("source at   %s", position(*t.Source.Position))
		}
	}
	p.line("%s: %s", r.Verdict, conclusion(r))
	return p.print(out)
}

// rowsOf is padded so that "1 row" lines up with "2 rows".
func rowsOf(t *diff.TableReport) string {
	switch {
	case t.Target == nil:
		return ""
	case t.Target.Rows == 1:
		return "1 row "
	}
	return count(t.Target.Rows, "row")
}

func damage(f diff.FileReport) string { return fmt.Sprintf("%s is %s: %s", f.Path, f.Damage, f.Detail) }

func findings(t *diff.TableReport) []string {
	var lines []string
	for _, f := range t.Files {
		lines = append(lines, damage(f))
	}
	if t.Detail != "" {
		lines = append(lines, t.Detail)
	}
	for _, rule := range t.Rules {
		lines = append(lines, fmt.Sprintf("rule %s: %s", rule.Name, strings.Join(rule.Columns, ", ")))
	}
	for _, caveat := range t.Caveats {
		lines = append(lines, "caveat: "+caveat)
	}
	return lines
}

func conclusion(r *diff.Report) string {
	tally := make(map[diff.Verdict]int)
	var rows int64
	caveats, moved := 0, false
	for _, t := range r.Tables {
		tally[t.Verdict]++
		caveats, moved = caveats+len(t.Caveats), moved || t.Reason == diff.EqualNow
		if t.Target != nil {
			rows += t.Target.Rows
		}
	}
	if r.Verdict != diff.Match {
		var parts []string
		for _, v := range []diff.Verdict{diff.Mismatch, diff.Error, diff.Inconclusive, diff.Match} {
			if tally[v] > 0 {
				parts = append(parts, fmt.Sprintf("%s %s", Number(int64(tally[v])), v))
			}
		}
		if len(r.Files) > 0 {
			parts = append(parts, count(len(r.Files), "extra file"))
		}
		return count(len(r.Tables), "table") + " checked: " + strings.Join(parts, ", ")
	}
	text := count(len(r.Tables), "table") + " and " + count(rows, "row") + " are intact"
	switch {
	case moved:
		text += " and equal to the source as it is now"
	case r.Check == diff.CheckSource:
		text += " and equal to the source"
	}
	if caveats > 0 {
		text += ", with " + count(caveats, "caveat")
	}
	return text
}
