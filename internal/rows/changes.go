package rows

import "context"

// Recognizer is a table that may be a pipeline's record of changes, and not simply rows.
type Recognizer interface {
	// Recognize returns the table without the pipeline's own columns, if it has any.
	Recognize(context.Context, Pipeline) (Table, error)
}

// Pipeline is what a [Recognizer] is told beside its own columns.
type Pipeline struct {
	// OtherHas reports whether a column is paired with one of the other side. Such a column is never the pipeline's.
	OtherHas func(column string) bool
	// LatestBy and DeletedWhen are the user's. Each applies only to a table that has all its columns.
	LatestBy    []string
	DeletedWhen string
	// OwnName, which goes with those, gives the table's name for a column of the other side, or "".
	OwnName func(other string) string
}

// ChangeLog is a table that may have been recognised as one. Its rows then mean nothing until it is folded.
type ChangeLog interface {
	NeedsFolding() bool
	// Fold gives the last version of each key, less the deleted keys.
	Fold(context.Context, FoldRequest) (Table, error)
}

// FoldRequest indexes the columns of a [ChangeLog].
type FoldRequest struct {
	// Key may be empty.
	Key []int
	// Compared are the columns in which two rows must agree to be the same.
	Compared []int
	// MayLeaveUndecided is set if the comparison can leave out single keys. Otherwise a tie is a fault of the whole table.
	MayLeaveUndecided bool
	// Memory is the budget in bytes, and TempDir takes what exceeds it.
	Memory  int64
	TempDir string
}

// NeedsFolding reports whether a table is a [ChangeLog] that does.
func NeedsFolding(t Table) bool {
	log, mayBeLog := t.(ChangeLog)
	return mayBeLog && log.NeedsFolding()
}

// TiedChanges says why some keys are undecided, and what to do.
const TiedChanges = "the change log does not show which version of a row came last. Give --latest-by the columns that put every change in order"
