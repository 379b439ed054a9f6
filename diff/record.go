package diff

import "time"

// Outcome is what a check established about one snapshot. Later versions may add outcomes.
type Outcome string

// The outcomes.
const (
	// OutcomeProved means that the snapshot was intact, lacked nothing of its scope, and every cell in it matched a MySQL server.
	OutcomeProved Outcome = "proved"
	// OutcomePartial is any lesser match against a source. The record's Limits say what it lacked.
	OutcomePartial Outcome = "partial"
	// OutcomeIntact means that every table was as the manifest says. OutcomePartlyIntact says that of some tables.
	OutcomeIntact       Outcome = "intact"
	OutcomePartlyIntact Outcome = "partly-intact"
	// OutcomeMismatch means that the snapshot differed from the source, and OutcomeDamaged that it differed from its manifest.
	OutcomeMismatch     Outcome = "mismatch"
	OutcomeDamaged      Outcome = "damaged"
	OutcomeInconclusive Outcome = "inconclusive"
	OutcomeError        Outcome = "error"

	// No record has these two. They describe a snapshot that has no record, or one that cannot be read.
	OutcomeUnchecked Outcome = "unchecked"
	OutcomeUnknown   Outcome = "unknown"
)

// Limit is a way in which a match fell short of a proof. Later versions may add limits.
type Limit string

// The limits.
const (
	LimitSampled     Limit = "sampled"      // only a share of the keys was compared
	LimitCountsOnly  Limit = "counts-only"  // no value was compared
	LimitUnproved    Limit = "unproved"     // an obstacle left some rows or columns unproved
	LimitLagging     Limit = "lagging"      // the rows matched at different moments
	LimitSomeTables  Limit = "some-tables"  // tables that the snapshot has, or should have, were not checked
	LimitSomeColumns Limit = "some-columns" // such columns were not compared
	LimitSomeRows    Limit = "some-rows"    // a filter applied
	LimitRules       Limit = "rules"        // a rule loosened the comparison
	LimitNoServer    Limit = "no-server"    // the source was files or another engine, and no MySQL server
)

// Record is what is kept of one check of a snapshot. It has no message, and so no value from a row.
type Record struct {
	FormatVersion int `json:"format_version"`
	// Snapshot is the name of its folder. The record counts only under that name, and for a manifest with that hash.
	Snapshot       string `json:"snapshot"`
	ManifestSHA256 string `json:"manifest_sha256"`
	// CheckedAt is when the check ended.
	CheckedAt time.Time `json:"checked_at"`
	Check     Check     `json:"check"`
	Outcome   Outcome   `json:"outcome"`
	Limits    []Limit   `json:"limits,omitempty"`
	// Reasons are those of the tables that were no match.
	Reasons []Reason `json:"reasons,omitempty"`
}
