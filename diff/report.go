package diff

import "github.com/rowproof/rowproof/consistency"

// FormatVersion is the version of a report's JSON.
const FormatVersion = 1

// Check is what a report is about.
type Check string

// The checks.
const (
	// CheckIntact compares a snapshot with its own manifest.
	CheckIntact Check = "intact"
	// CheckSource also compares it with a server.
	CheckSource Check = "source"
)

// Report is the result of a run. Every output format is a view of it.
type Report struct {
	FormatVersion int     `json:"format_version"`
	Check         Check   `json:"check"`
	Verdict       Verdict `json:"verdict"`
	// Equal is true only for a match of full coverage.
	Equal  bool          `json:"equal"`
	Tables []TableReport `json:"tables"`
	// Files are the damaged files that belong to no table.
	Files []FileReport `json:"files,omitempty"`
	// Notes name whatever the run as a whole left out.
	Notes []string `json:"notes,omitempty"`
	// Error is why no table was checked.
	Error string `json:"error,omitempty"`
}

// Conclude sets the verdict from the tables and the files. A run that checked no table is an error.
func (r *Report) Conclude() {
	r.FormatVersion, r.Verdict, r.Equal = FormatVersion, Match, true
	if len(r.Tables) == 0 {
		r.Tables, r.Verdict = []TableReport{}, Error
	}
	if len(r.Files) > 0 {
		r.Verdict = Mismatch
	}
	for _, t := range r.Tables {
		r.Verdict, r.Equal = r.Verdict.Worse(t.Verdict), r.Equal && t.Coverage.Mode == Full
	}
	r.Equal = r.Equal && r.Verdict == Match
}

// TableReport is the result for one table.
type TableReport struct {
	consistency.TableName
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason,omitempty"`
	// Detail is the reason in words, and what to do. Its wording may change.
	Detail string `json:"detail,omitempty"`
	// Source is the server's table, or in an intact check what the manifest
	// says. Target is the decoded snapshot. A side that was not read whole is nil.
	Source   *Totals  `json:"source,omitempty"`
	Target   *Totals  `json:"target,omitempty"`
	Coverage Coverage `json:"coverage"`
	// Rules are the loosenings that were applied to both sides.
	Rules []Rule   `json:"rules"`
	Key   []string `json:"key"`
	// Caveats name each way in which the snapshot is known to fall short of its source.
	Caveats []string     `json:"caveats,omitempty"`
	Files   []FileReport `json:"files,omitempty"`
}

// Totals describe all of one side's rows, before any column is selected or any rule applied.
type Totals struct {
	Rows     int64                 `json:"rows"`
	Digest   string                `json:"digest"`
	Position *consistency.Position `json:"position,omitempty"`
}

// Mode is how much of a table a check looked at.
type Mode string

// Full means every row.
const Full Mode = "full"

// Coverage says what was compared.
type Coverage struct {
	Mode     Mode    `json:"mode"`
	Fraction float64 `json:"fraction"`
	// SkippedColumns are those that only one side has.
	SkippedColumns []string `json:"skipped_columns"`
}

// Rule is a loosening, and the columns to which it applied.
type Rule struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// FileReport is one damaged file.
type FileReport struct {
	Path string `json:"path"`
	// Damage is missing, extra, truncated, altered or undecodable.
	Damage string `json:"damage"`
	Detail string `json:"detail"`
}

// NewTableReport returns a report of full coverage that claims nothing yet.
func NewTableReport(name consistency.TableName, key []string) TableReport {
	return TableReport{
		TableName: name, Key: append([]string{}, key...), Rules: []Rule{},
		Coverage: Coverage{Mode: Full, Fraction: 1, SkippedColumns: []string{}},
	}
}
