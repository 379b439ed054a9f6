package verify

import (
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/repair"
	"github.com/rowproof/rowproof/internal/verdict"
)

// conclude returns the table's report, with the verdict that its facts give.
func (t *table) conclude() diff.TableReport {
	var files []diff.FileReport
	for side, evidence := range t.evidence {
		t.facts.Files[side] = verdict.FileFault(evidence.Fault)
		for _, f := range evidence.Damage {
			if side == source {
				f.Detail = "in the source, " + f.Detail
			}
			files = append(files, f)
		}
	}
	slices.SortStableFunc(files, func(a, b diff.FileReport) int { return strings.Compare(a.Path, b.Path) })
	t.facts.Damaged = len(files) > 0
	t.facts.LoadFaults = t.loadFaults()

	outcome := verdict.Decide(t.facts)
	if outcome.OnlyColumns {
		t.keepOnlyColumns(t.facts.Placement.DumpLacks)
	}
	outcome.Apply(&t.report)
	t.recordWholeObstacle(outcome)
	t.report.Files = files
	t.describeSides()
	repair.WithholdUnproven(&t.report)
	return t.report
}

// describeSides adds each side's name, notes and caveats to the report.
func (t *table) describeSides() {
	t.report.TableName = t.name
	onlyInTarget := !t.has[source] && t.sides[source] == nil
	if onlyInTarget && t.names[target].Schema != "" {
		t.report.TableName = t.names[target]
	}
	isRenamed := t.names[source].Table != t.names[target].Table || t.mappedBy != ""
	if isRenamed && !t.unnamed[source] && !t.unnamed[target] {
		t.report.TargetTable = t.names[target].String()
	}
	for side := range t.present() {
		s := t.described[side]
		t.report.Notes = append(t.report.Notes, s.Notes...)
		if side == source {
			t.report.SourceReadAs = s.ReadAs
		} else {
			t.report.TargetReadAs = s.ReadAs
		}
		for _, caveat := range t.evidence[side].Caveats {
			t.report.Caveats = appendNew(t.report.Caveats, caveat)
		}
		for _, name := range slices.Concat(s.Table.GeneratedColumns, s.Table.MissingColumns) {
			t.report.Coverage.SkippedColumns = appendNew(t.report.Coverage.SkippedColumns, name)
		}
	}
}

// keepOnlyColumns takes all the differences but some columns out of the report.
func (t *table) keepOnlyColumns(lacking []string) {
	found := t.report
	found.Differences.Close()
	t.report = compare.NewTableReport(found.TableName, found.Key)
	t.report.Source, t.report.Target, t.report.Transfer = found.Source, found.Target, found.Transfer
	t.report.Coverage, t.report.Rules, t.report.Notes = found.Coverage, found.Rules, found.Notes
	t.report.SourceOnlyColumns = lacking
	t.report.PairedColumns = found.PairedColumns
	if found.DifferenceCount > 0 {
		t.report.Notes = append(t.report.Notes, "the rows are not judged, since the table has been written to and cannot be rewound")
	}
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
