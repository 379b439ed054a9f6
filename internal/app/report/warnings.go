package report

import (
	"fmt"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/rows/caveat"
)

// Warnings lists what a user must know about digests that were taken without an error.
func Warnings(at rowproof.Position, caveats []string, tables []rowproof.Summary) []string {
	warnings := slices.Clone(caveats)
	if !at.Exact {
		warnings = append(warnings, "the position is not exact: "+at.Reason)
	}
	for _, t := range tables {
		if t.Position != nil && !t.Position.Exact && at.Exact {
			warnings = append(warnings, fmt.Sprintf("%s: its position is not exact: %s", t.TableName, t.Position.Reason))
		}
		for _, text := range t.Caveats {
			warnings = append(warnings, fmt.Sprintf("%s: %s", t.TableName, text))
		}
	}
	return warnings
}

// Caveats lists the ways in which a report's sides fall short of their tables, even where they match.
func Caveats(r *diff.Report) (caveats []string) {
	for _, note := range r.Notes {
		if caveat.IsWarning(note) {
			caveats = append(caveats, note)
		}
	}
	for _, t := range r.Tables {
		for _, text := range t.Caveats {
			caveats = append(caveats, fmt.Sprintf("%s: %s", t.TableName, text))
		}
	}
	return caveats
}

// warningsOf lists what a quiet run must say of a report, whatever its verdict.
func warningsOf(r *diff.Report) []string {
	return append(InexactPositions(r), slices.DeleteFunc(Caveats(r), caveat.IsRoutine)...)
}

// InexactPositions has a line for each reason why tables of a verified snapshot have no exact position.
func InexactPositions(r *diff.Report) (warnings []string) {
	if r.Snapshot == nil {
		return nil
	}
	var reasons []string
	tables := make(map[string][]string)
	for _, t := range r.Tables {
		if t.Target == nil || t.Target.Position == nil || t.Target.Position.Exact || t.Target.Position.Method == "" { // the last is another writer's Parquet
			continue
		}
		reason := t.Target.Position.Reason
		if tables[reason] == nil {
			reasons = append(reasons, reason)
		}
		tables[reason] = append(tables[reason], t.TableName.String())
	}
	for _, reason := range reasons {
		which := tables[reason][0]
		if more := len(tables[reason]) - 1; more > 0 {
			which += " and " + Count(more, "more table")
		}
		warnings = append(warnings, fmt.Sprintf("the snapshot has no exact position for %s: %s", which, reason))
	}
	return warnings
}
