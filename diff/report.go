package diff

import (
	"time"

	"github.com/rowproof/rowproof"
)

// FormatVersion is the version of a report's JSON.
const FormatVersion = 1

// Check is what a report is about. Later versions may add checks.
type Check string

// The checks.
const (
	// CheckIntact compares a snapshot with its own manifest.
	CheckIntact Check = "intact"
	// CheckSource also compares it with a server.
	CheckSource Check = "source"
	// CheckDiff compares any two sides as they are.
	CheckDiff Check = "diff"
)

// Report is the result of a run. Every output format is a view of it.
type Report struct {
	FormatVersion int     `json:"format_version"`
	Check         Check   `json:"check"`
	Verdict       Verdict `json:"verdict"`
	// Reason and Detail are set for a verdict that no table accounts for: a stale snapshot.
	Reason Reason `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
	// StartedAt is when the run began, in UTC.
	StartedAt time.Time `json:"started_at,omitzero"`
	// Source and Target are what was compared. A side that was not opened is nil.
	Source *Side `json:"source,omitempty"`
	Target *Side `json:"target,omitempty"`
	// Snapshot is the one that was verified.
	Snapshot *Snapshot `json:"snapshot,omitempty"`
	// Equal is true only for a match in ModeFull, at one moment. It is still under each table's rules, filter and skipped columns.
	Equal bool `json:"equal"`
	// SourcePosition and TargetPosition are those of a check against the source. A table may have its own.
	SourcePosition *rowproof.Position `json:"source_position,omitempty"`
	TargetPosition *rowproof.Position `json:"target_position,omitempty"`
	// Horizon is the one that was given. Every change before it had to be in the copy.
	Horizon *rowproof.Position `json:"horizon,omitempty"`
	// LagSeconds is the most that any table has.
	LagSeconds *float64 `json:"lag_seconds,omitempty"`
	// Gaps sum up the missed changes of all the tables, oldest first.
	Gaps []Gap `json:"gaps,omitempty"`
	// ErrantTransactions is a GTID set: those that a replica has, and its source does not.
	ErrantTransactions string `json:"errant_transactions,omitempty"`
	// Files are the damaged files that belong to no table.
	Files []FileReport `json:"files,omitempty"`
	// Notes name whatever the run as a whole left out.
	Notes []string `json:"notes,omitempty"`
	// SuggestedConfig is YAML for --config that would pair the columns, and apply the rules, that the findings point to.
	SuggestedConfig string `json:"suggested_config,omitempty"`
	// Repair is set if statements were asked for.
	Repair *RepairScript `json:"repair,omitempty"`
	// ElapsedSeconds is how long the run took.
	ElapsedSeconds float64 `json:"elapsed_seconds,omitempty"`
	// Error is why no table was checked.
	Error  string        `json:"error,omitempty"`
	Tables []TableReport `json:"tables"`
}

// Side says what one side of a run is.
type Side struct {
	// Address is a path, or a server and its database with no user, password or option. It is
	// for people, and its form may change. It is empty for rows that a program supplied.
	Address string `json:"address,omitempty"`
	// Database is set if each side has one database, and their names differ.
	Database string `json:"database,omitempty"`
}

// Snapshot says where a snapshot is, and when its data is from.
type Snapshot struct {
	Path     string    `json:"path"`
	DataTime time.Time `json:"data_time,omitzero"`
}

// Close frees the temporary files of the tables' differences.
func (r *Report) Close() {
	for _, t := range r.Tables {
		t.Differences.Close()
	}
}

// TableReport is the result for one table.
type TableReport struct {
	rowproof.TableName
	// TargetTable is the target's name for it, if that is another.
	TargetTable string  `json:"target_table,omitempty"`
	Verdict     Verdict `json:"verdict"`
	Reason      Reason  `json:"reason,omitempty"`
	// Detail is the reason in words, and what to do. Its wording may change.
	Detail string `json:"detail,omitempty"`
	// In an intact check, Source is what the manifest says and Target what was
	// decoded. A side that was not read is nil.
	Source   *Totals  `json:"source,omitempty"`
	Target   *Totals  `json:"target,omitempty"`
	Coverage Coverage `json:"coverage"`
	// LagSeconds is the age of the oldest change that a copy had yet to get when it was read. It is nil if that is not known.
	LagSeconds *float64 `json:"lag_seconds,omitempty"`
	// Obstacles kept some rows or columns from being proved. The rest of the table was judged as usual.
	Obstacles []Obstacle `json:"obstacles,omitempty"`
	// Transfer is set if a side is a live engine.
	Transfer *Transfer `json:"transfer,omitempty"`
	// SourceReadAs and TargetReadAs are set for a side that is a lake table or a change log.
	SourceReadAs *ReadAs `json:"source_read_as,omitempty"`
	TargetReadAs *ReadAs `json:"target_read_as,omitempty"`
	// PairedColumns are those that the two sides call by different names.
	PairedColumns []PairedColumn `json:"paired_columns,omitempty"`
	// Rules are the loosenings that were applied to both sides.
	Rules []Rule   `json:"rules"`
	Key   []string `json:"key"`
	// Caveats name each way in which a side is known to fall short of its table.
	Caveats []string     `json:"caveats,omitempty"`
	Notes   []string     `json:"notes,omitempty"`
	Files   []FileReport `json:"files,omitempty"`

	// SourceOnlyColumns and TargetOnlyColumns are a difference.
	SourceOnlyColumns []string `json:"source_only_columns,omitempty"`
	TargetOnlyColumns []string `json:"target_only_columns,omitempty"`

	// The rest is set when the digests differed, and the keyed diff ran.

	// Columns are those that were compared.
	Columns []string `json:"columns,omitempty"`
	Counts  *Counts  `json:"counts,omitempty"`
	// ByColumn counts the changed cells, the most first.
	ByColumn []ColumnCount `json:"by_column,omitempty"`
	// ByCause counts the differences that have a Cause.
	ByCause []RowCauseCount `json:"by_cause,omitempty"`
	// DuplicatedRows is how many more rows the target has with a key that the source has too.
	DuplicatedRows int64 `json:"duplicated_rows,omitempty"`
	// MissingRange is set when most of the rows that the target lacks have consecutive keys.
	MissingRange *KeyRange `json:"missing_range,omitempty"`
	// Heatmap and Repair are set if they were asked for.
	Heatmap *Heatmap      `json:"heatmap,omitempty"`
	Repair  *RepairCounts `json:"repair,omitempty"`
	// DifferenceCount is how many there are, however few are listed.
	DifferenceCount int64   `json:"difference_count,omitempty"`
	Differences     Listing `json:"differences,omitzero"`
}

// PairedColumn is one column under each side's name.
type PairedColumn struct {
	Source string `json:"source"`
	Target string `json:"target"`
	// Mapped is set if the options paired them. Otherwise the names differ only by case or by snake_case.
	Mapped bool `json:"mapped,omitempty"`
}

// Totals describe one side.
type Totals struct {
	// Rows are those that pass the filter, in the sample or not.
	Rows int64 `json:"rows"`
	// Digest is of whole rows, before any rule. It is empty under a filter, and if some columns were not read.
	Digest string `json:"digest,omitempty"`
	// Fingerprint is of the rows as they were compared under pushdown. Its hash is not Digest's.
	Fingerprint string             `json:"fingerprint,omitempty"`
	Position    *rowproof.Position `json:"position,omitempty"`
	// Undone is how many transactions a rewind undid in this table.
	Undone int64 `json:"undone_transactions,omitempty"`
}

// TransferMethod is where a live engine's rows were hashed. Later versions may add methods.
type TransferMethod string

// The methods.
const (
	TransferStreamed   TransferMethod = "stream"
	TransferPushedDown TransferMethod = "pushdown"
)

// Transfer says what came from the live engines of both sides.
type Transfer struct {
	Method TransferMethod `json:"method"`
	// Reason is why pushdown was chosen or could not run, in words that may change.
	Reason string `json:"reason,omitempty"`
	// Rows are the table's, counted each time that they came. Bytes are of those and of the sums, without the protocol's own.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
}

// Mode is how much of a table a check looked at. Later versions may add modes.
type Mode string

// The modes.
const (
	ModeFull   Mode = "full"
	ModeSample Mode = "sample"
	ModeCount  Mode = "count"
	// ModePartial is ModeFull, less what an [Obstacle] left unproved.
	ModePartial Mode = "partial"
	// ModeLagging is ModeFull, where each row was compared with the source at a moment of its own.
	ModeLagging Mode = "lagging"
)

// Coverage says what was compared.
type Coverage struct {
	Mode Mode `json:"mode"`
	// Fraction is the share of the rows that were compared, and not left unproved.
	Fraction float64 `json:"fraction"`
	// UnprovedRows and UnprovedColumns are what the table's Obstacles spoiled. A row counts if any compared cell of it is unproved.
	UnprovedRows    int64    `json:"unproved_rows,omitempty"`
	UnprovedColumns []string `json:"unproved_columns,omitempty"`
	// InFlightRows are those that differ from the source now, and are as it held them earlier. They are no
	// difference. They are not counted in a table that equals the source at one moment.
	InFlightRows int64 `json:"in_flight_rows,omitempty"`
	// SkippedColumns are ignored, generated, or not on both sides.
	SkippedColumns []string `json:"skipped_columns"`
	// Narrowed is set when the options left out rows or columns.
	Narrowed bool `json:"narrowed,omitempty"`
	// Where is the filter, if it applied to this table.
	Where  string   `json:"where,omitempty"`
	Sample *Sampled `json:"sample,omitempty"`
}

// Obstacle is something since the position that a rewind cannot undo. If it reached all of a table, its Rows are the target's.
type Obstacle struct {
	Reason Reason `json:"reason"`
	// Detail says what happened, where in the log, and what would avoid it. Its wording may change.
	Detail string `json:"detail"`
	// Rows is how many it left unproved. It is 0 for an obstacle to a whole column.
	Rows int64 `json:"rows"`
}

// Sampled describes a sample.
type Sampled struct {
	Seed uint64 `json:"seed"`
	// Rows is how many of one side were compared.
	Rows int64 `json:"rows"`
	// MissedShare is the largest share of bad keys that a clean sample of this size leaves plausible, at 95% confidence.
	MissedShare float64 `json:"missed_share"`
}

// Rule is a loosening, and the columns to which it applied.
type Rule struct {
	Name     string   `json:"name"`
	Argument string   `json:"argument,omitempty"`
	Columns  []string `json:"columns"`
	// Cells is how many were equal only because of it, where that is known.
	Cells *int64 `json:"cells,omitempty"`
}

// Damage is what is wrong with a file. Later versions may add to it.
type Damage string

// The kinds of damage.
const (
	DamageMissing Damage = "missing"
	// DamageExtra is a file that the manifest does not list.
	DamageExtra       Damage = "extra"
	DamageTruncated   Damage = "truncated"
	DamageAltered     Damage = "altered"
	DamageUndecodable Damage = "undecodable"
)

// FileReport is one damaged file.
type FileReport struct {
	Path   string `json:"path"`
	Damage Damage `json:"damage"`
	Detail string `json:"detail"`
}
