package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
)

// Fact is one line about a run or a table. Its label may be empty, and neither part is [Safe] yet.
type Fact struct{ Label, Text string }

func (f Fact) String() string {
	if f.Label == "" {
		return f.Text
	}
	return f.Label + ": " + f.Text
}

type facts []Fact

func (f *facts) add(label, text string) {
	if text != "" {
		*f = append(*f, Fact{label, text})
	}
}

// Preamble lists what holds for a whole run.
func Preamble(r *diff.Report) []Fact {
	var lines facts
	lines.add(string(r.Reason), r.Detail)
	lines.add("error", r.Error)
	if s := r.Snapshot; s != nil && !s.DataTime.IsZero() {
		lines.add(TargetName(r), s.Path+", with data from "+s.DataTime.Format(time.RFC3339))
	}
	if r.Source != nil && r.Target != nil && r.Source.Database != r.Target.Database {
		lines.add("databases", r.Source.Database+" was compared with "+r.Target.Database)
	}
	for _, f := range r.Files {
		lines.add("", damage(f))
	}
	if r.SourcePosition != nil && r.TargetPosition != nil {
		lines.add("source", "at "+Position(*r.SourcePosition))
		lines.add("rewound", rewound(*r.SourcePosition))
		lines.add("target", "the "+TargetName(r)+", at "+Position(*r.TargetPosition))
	}
	lines.addLag(r)
	lines.add("transfer", transfer(r))
	lines.add("repair", repair(r.Repair))
	for _, note := range r.Notes {
		lines.add("note", note)
	}
	return lines
}

// Position gives a position, and whether it is exact.
func Position(p rowproof.Position) string {
	if p.Exact {
		return fmt.Sprintf("%s (exact, %s)", p, p.Method)
	}
	return fmt.Sprintf("%s (not exact)", p)
}

func rewound(at rowproof.Position) string {
	if at.Method != rowproof.MethodRewind {
		return ""
	}
	return fmt.Sprintf("from %s, %s undone", at.RewoundFrom, Count(at.Undone, "transaction"))
}

func transfer(r *diff.Report) string {
	var rows, bytes int64
	tables := make(map[diff.TransferMethod]int)
	for _, t := range r.Tables {
		if t.Transfer != nil {
			rows, bytes = rows+t.Transfer.Rows, bytes+t.Transfer.Bytes
			tables[t.Transfer.Method]++
		}
	}
	how := "streamed"
	switch pushed, streamed := tables[diff.TransferPushedDown], tables[diff.TransferStreamed]; {
	case pushed+streamed == 0:
		return ""
	case streamed == 0:
		how = "hashed by pushdown"
	case pushed > 0:
		how = Count(pushed, "table") + " hashed by pushdown, and " + Number(int64(streamed)) + " streamed"
	}
	return fmt.Sprintf("%s; %s and %s moved", how, Count(rows, "row"), Size(bytes))
}

func repair(s *diff.RepairScript) string {
	switch {
	case s == nil || s.Path == "" && s.Detail == "": // no script was asked for
		return ""
	case s.Path == "":
		return "no script was written: " + s.Detail
	case s.Unrepaired > 0:
		return fmt.Sprintf("%s has %s, and lists %s that it does not repair", s.Path, Statements(s.RepairCounts), Count(s.Unrepaired, "difference"))
	default:
		return s.Path + " has " + Statements(s.RepairCounts)
	}
}

// Statements counts a repair's statements by kind.
func Statements(r diff.RepairCounts) string {
	return Count(r.Inserts, "insert") + ", " + Count(r.Updates, "update") + " and " + Count(r.Deletes, "delete")
}

func damage(f diff.FileReport) string { return fmt.Sprintf("%s is %s: %s", f.Path, f.Damage, f.Detail) }

// Findings lists what explains or limits a table's verdict.
func Findings(t *diff.TableReport) []Fact {
	var lines facts
	for _, f := range t.Files {
		lines.add("", damage(f))
	}
	lines.add("", t.Detail)
	lines.addObstacles(t)
	lines.addInFlight(t)
	for _, count := range t.ByCause {
		lines.addRowCause(count)
	}
	if t.Source != nil && t.Source.Undone > 0 && t.Verdict != diff.Match {
		lines.add("rewound", Count(t.Source.Undone, "transaction")+" undone")
	}
	if t.Transfer != nil {
		lines.add(map[diff.TransferMethod]string{diff.TransferPushedDown: "pushdown", diff.TransferStreamed: "no pushdown"}[t.Transfer.Method], t.Transfer.Reason)
	}
	lines.addReadAs(t)
	lines.add("paired", someNames(PairedColumns(t)))
	lines.add("where", t.Coverage.Where)
	if s := t.Coverage.Sample; s != nil && s.Rows > 0 {
		text := fmt.Sprintf("%s, seed %d", Count(s.Rows, "row"), s.Seed)
		if t.Verdict == diff.Match {
			text += fmt.Sprintf("; up to %s of the keys could still have bad rows, at 95%% confidence", Percent(s.MissedShare))
		}
		lines.add("sample", text)
	}
	lines.add("skipped", someNames(Skipped(t)))
	for _, rule := range t.Rules {
		text := strings.Join(rule.Columns, ", ")
		if rule.Cells != nil {
			text += " (" + Count(*rule.Cells, "cell") + " needed it)"
		}
		lines = append(lines, Fact{"rule " + strings.TrimSuffix(rule.Name+"="+rule.Argument, "="), text})
	}
	for _, caveat := range t.Caveats {
		lines.add("caveat", caveat)
	}
	for _, note := range t.Notes {
		lines.add("note", note)
	}
	return lines
}

func (f *facts) addRowCause(count diff.RowCauseCount) {
	f.add(string(count.Cause)+", "+Count(count.Rows, "row"), count.Detail)
}

// someNames gives the first few of some names, and counts the rest.
func someNames(names []string) string {
	if len(names) <= mostNames {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:mostNames], ", ") + " and " + Number(int64(len(names)-mostNames)) + " more"
}

// Hints lists the patterns among a table's rows that point to a fault in its parts.
func Hints(t *diff.TableReport) (lines []string) {
	if t.DuplicatedRows > 0 {
		lines = append(lines, fmt.Sprintf("the target repeats %s. Look for a file or a batch that was written twice", Count(t.DuplicatedRows, "row")))
	}
	if r := t.MissingRange; r != nil {
		keys := strings.TrimSuffix(", "+r.First+" to "+r.Last, ",  to ")
		lines = append(lines, fmt.Sprintf("the target lacks %s%s. Look for a file or a batch that was lost", Count(r.Rows, "consecutive key"), keys))
	}
	return lines
}
