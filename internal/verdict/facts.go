package verdict

import (
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
)

// The sides, as indexes.
const (
	source = 0
	target = 1
)

// Facts are all that the check of one table established. The zero value establishes nothing.
type Facts struct {
	Wording Wording

	// Damaged is set if a file of either side is not as it was written.
	Damaged bool
	// Files has what else is wrong with the files of each side, the source first.
	Files [2]FileFault
	// LoadFaults say why the copy, a dump, would not load as it was read.
	LoadFaults []string
	// Rounded are its FLOAT columns that have a wider type in the source.
	Rounded []string
	// Released is set if rowproof let go of the table for the server's sake.
	Released *history.Obstacle
	// Unreadable is the error that ended the check.
	Unreadable string

	// At most one of these four says what reading showed.

	// Skipped is set for Parquet that is left unread for its name.
	Skipped bool
	// Absence is set if a side lacks the table.
	Absence *Absence
	// Alone is set if one side's files were decoded whole, with nothing to compare them with.
	Alone *Alone
	// Comparison is set if both sides' rows were compared.
	Comparison *Comparison

	// Unsteady says how a side did not hold still, where no position shows that.
	Unsteady string
	// Placement, in a check against the source, is where the stored rows stand in its history.
	Placement *Placement
	// Lag takes its place for a copy that has no exact position.
	Lag *Lag
}

// FileFault is something in a side's files that no comparison can make up for. The zero value is none.
type FileFault struct {
	// Reason is ReasonDigestDiffers, or one that leaves the table inconclusive.
	Reason diff.Reason
	Detail string
}

// Absence is a table that only one side has.
type Absence struct {
	// InSource is set if the source is the side that has it.
	InSource bool
	// Empty is set if it has no rows, and the other side is Parquet, which then needs no file.
	Empty bool
}

// Alone describes files of which every page decoded.
type Alone struct {
	// Vouched is set if the rows are those of a manifest.
	Vouched bool
}

// Comparison is what comparing two sets of rows showed.
type Comparison struct {
	// Unsteady says how a side's rows changed between two passes.
	Unsteady string
	// Rows counts those of each side that pass the filter.
	Rows [2]int64
	// CountsMayDiffer is set if changes that are on their way to a copy can account for that.
	CountsMayDiffer bool
	// Differences counts the keys that differ, and Summary says how they do.
	Differences int64
	Summary     string
	// Certain is set if some difference is beyond any tolerance or doubt about spelling.
	Certain bool
	// MayBeRedelivered is set if all that differs is rows of a change log that a key might have folded away.
	MayBeRedelivered bool
	// DoubtfulText is set if a column's character set cannot be converted for sure.
	DoubtfulText bool
	// EmptyFilter and EmptySample are set if that option left no row to compare.
	EmptyFilter, EmptySample bool

	// Partial is set if an obstacle to a rewind may have spoiled some rows or columns.
	Partial *Partial

	// OneSided are the columns that only the source, or only the target, has.
	OneSided [2][]string
	// Ambiguous says why some columns could be read in several ways, and so were not compared.
	Ambiguous []string
	// Undumped are columns that a dump left out, and that the other side lacks too.
	Undumped []string
	// Uncomputed are generated columns that one side stores, and the other has no values of.
	Uncomputed []string
}

// Placement is where a table's stored rows stand in the source's history.
type Placement struct {
	Recorded rowproof.Position
	Relation history.Relation
	// Obstacle says why the relation is not Same, or why a difference proves nothing though it is.
	Obstacle history.Obstacle
	// Rewound is set if the source was turned back to the position.
	Rewound bool
	// ReadLater is set if the table has an exact position of its own, which is not the snapshot's.
	ReadLater bool
	// Explained is set if the log, or a caveat of the dump, has shown the cause of some differences.
	Explained bool
	// Waited is how long the source was given to reach the position.
	Waited time.Duration
	// DumpLacks are columns of the source that the snapshot's own schema has, and its rows do not.
	DumpLacks []string
}
