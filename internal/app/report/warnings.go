package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
)

// Notes and caveats are plain text in the report and in stored manifests, so only
// their words tell which are warnings. Each wording below has a test in
// warnings_test.go that gets it from the code that writes it. Add one with a new wording.

// snapshotCaveat starts each note of a report that repeats a caveat of the manifest.
const snapshotCaveat = "when the snapshot was made: "

// leftUnread matches the notes on a newer snapshot or on files that were not read, though no flag names them.
var leftUnread = regexp.MustCompile(`^--latest passed over |, and (was|were) not read\b`)

// IsInformation reports whether a caveat only says what is left out by design, so that a good run has it too.
func IsInformation(caveat string) bool {
	// The baseline that leaves shadow tables out warns of it. Each later verify need not.
	repeatsShadows := strings.HasPrefix(caveat, snapshotCaveat+"the shadow tables of an online migration are left out")
	return repeatsShadows || strings.Contains(caveat, "the table is system-versioned, and ") || strings.Contains(caveat, "the dump's system databases are left out")
}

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
		for _, caveat := range t.Caveats {
			warnings = append(warnings, fmt.Sprintf("%s: %s", t.TableName, caveat))
		}
	}
	return warnings
}

// Caveats lists the ways in which a report's sides fall short of their tables, even where they match.
func Caveats(r *diff.Report) (caveats []string) {
	for _, note := range r.Notes {
		if strings.HasPrefix(note, snapshotCaveat) || leftUnread.MatchString(note) {
			caveats = append(caveats, note)
		}
	}
	for _, t := range r.Tables {
		for _, caveat := range t.Caveats {
			caveats = append(caveats, fmt.Sprintf("%s: %s", t.TableName, caveat))
		}
	}
	return caveats
}

// warningsOf lists what a quiet run must say of a report, whatever its verdict.
func warningsOf(r *diff.Report) []string {
	return append(InexactPositions(r), slices.DeleteFunc(Caveats(r), IsInformation)...)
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
