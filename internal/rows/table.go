package rows

import (
	"context"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// Table is one side's rows. Read it through a [Reader], which gathers the evidence.
type Table interface {
	Describe() Description
	// Parts divides the rows. A pass scans each part once, perhaps side by side, and every pass
	// gives the same rows. The scan of a damaged file fails with a [*Damage].
	Parts(context.Context, Selection) ([]rowproof.Part, error)
	// Finish says what reading has shown. sum is of every row and column, or else nil.
	// Files are finished after their first pass, and a live table after its last.
	Finish(ctx context.Context, sum *rowsum.Sum) (Evidence, error)
}

// Description is what is known of a table before any row is read.
type Description struct {
	Table rowproof.Table
	// Size estimates its bytes. It is 0 if they are unknown.
	Size int64
	// Threads is how many parts may be scanned at once. The default is the CPU count.
	Threads int
	// Live is set if the rows are an engine's, and may change while they are read.
	Live bool
	// Urgent is set if a server may have to keep an old read view until the table has been read.
	Urgent bool
	// Narrows is set if Parts heeds a [Selection]. Otherwise it is given only the zero one.
	Narrows bool

	// Unique says that Table.Key is enforced, which spares a search for repeated keys.
	Unique bool
	// Float6 says that it has only six digits of each FLOAT, as a dump does.
	Float6 bool
	// Foreign is set if its rows are printed as MySQL's only for the comparison, and so have no digest.
	Foreign bool
	// Computed are the generated columns among its Columns, which the other side stores.
	Computed []string
	// Unreadable and Ambiguous say, by name, why a column cannot be compared. Unless it is
	// ignored, the first is an error and the second rules out a match. Either needs Narrows.
	Unreadable, Ambiguous map[string]string
	// Rereadings say, by name, which options would change how a column is read.
	Rereadings map[string]Rereading

	// Spoiled are columns that a rewind cannot give, and that are not among its Columns. Doubts may spoil some of its rows.
	Spoiled []SpoiledColumn
	Doubts  []Doubt

	// Added are the columns that came after the position. They are not among its Columns either.
	Added []string

	// Written is when the last of its files was. It is zero if that is only known for the source as a whole.
	Written time.Time

	// ReadAs says which lake table and which change log the rows are of. It is nil for any other table.
	ReadAs *diff.ReadAs
	// Writer is the tool that wrote it, if its columns or a profile say.
	Writer diff.Tool
	// IsOrderGiven is set if the user's columns order its changes.
	IsOrderGiven bool
	// Undecided, for a folded log, has one row for each key whose last version is not known. The table lacks those keys.
	Undecided Table
	// MayRepeat is set for a log that has no key, and so still has the rows that were delivered twice.
	// MayHoldOlder is set if it does not say which of its rows are updates, either.
	MayRepeat, MayHoldOlder bool

	// Recorded is what a manifest says that the rows add up to. It is nil without one.
	Recorded *diff.Totals
	Notes    []string
	// Evidence is as much as is known already.
	Evidence Evidence
}

// Selection asks for less than a whole table. The zero value asks for every row, with every column that can be read.
type Selection struct {
	// Columns are indexes into the table's, in ascending order. Rows have exactly these.
	Columns []int
	// Where is a filter in the language of --where, or empty. It is a hint: the
	// reader keeps every row that passes, and may keep others.
	Where string
}

// IsWhole reports whether it is the zero value.
func (s Selection) IsWhole() bool { return s.Columns == nil && s.Where == "" }

// ReadableColumns gives the indexes of the columns that the zero [Selection] stands for.
func (d *Description) ReadableColumns() (columns []int) {
	for i, c := range d.Table.Columns {
		if d.Unreadable[c.Name] == "" {
			columns = append(columns, i)
		}
	}
	return columns
}

// ColumnNames names a table's columns, in their order.
func ColumnNames(columns []rowproof.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// SizeOf adds up the sizes of some parts.
func SizeOf(parts []rowproof.Part) (size int64) {
	for _, part := range parts {
		size += part.Size
	}
	return size
}

// Fixed is a table whose parts are given, and that has no evidence but its description's.
type Fixed struct {
	Description
	Rows []rowproof.Part
}

// Describe implements [Table].
func (f Fixed) Describe() Description {
	f.Size = SizeOf(f.Rows)
	return f.Description
}

// Parts implements [Table].
func (f Fixed) Parts(context.Context, Selection) ([]rowproof.Part, error) { return f.Rows, nil }

// Finish implements [Table].
func (f Fixed) Finish(context.Context, *rowsum.Sum) (Evidence, error) { return f.Evidence, nil }
