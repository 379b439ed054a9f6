package rows

import (
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
)

// Evidence is what one side shows of a table, apart from its rows. It holds no verdict.
type Evidence struct {
	// Position is where the rows were read. It is empty on a side that has none.
	Position rowproof.Position
	// Undone is how many transactions a rewind undid to give the rows, and FirstUndone is the oldest of them, or older DDL on the table.
	Undone      int64
	FirstUndone diff.Transaction
	Caveats     []string
	// Damage lists the files that are not as they were written.
	Damage []diff.FileReport
	Fault  Fault
	// LoadFaults are those of a dump that is checked as a backup.
	LoadFaults []LoadFault
}

// LoadFault is why loading a dump would not give a table the rows that the dump holds.
type LoadFault struct {
	// Column is empty if the fault is not that of one.
	Column string
	Detail string
}

// Fault is something in a table's files that no comparison can make up for. The zero value is none.
type Fault struct {
	Reason diff.Reason
	Detail string
}

// ProvesDamage reports whether the files are known to be wrong, whatever the other side holds.
func (e Evidence) ProvesDamage() bool {
	return len(e.Damage) > 0 || e.Fault.Reason == diff.ReasonDigestDiffers
}

// These are the caveats of a dump that says that it lacks some of a table's rows. A snapshot of the dump keeps them.
// Stored manifests are recognised by these very words, so the words must not change.
const (
	CaveatFiltered = "the dump has only the rows that pass a condition; dump without --where"
	CaveatUnread   = "the dump has the table's definition and did not read its rows; if it has rows of its own, dump without --no-data, --tab or --ignore-table-data"
)

// LacksRows reports whether the side is known to have left rows out, so that an absent row needs no other cause.
func (e Evidence) LacksRows() bool {
	return slices.Contains(e.Caveats, CaveatFiltered) || slices.Contains(e.Caveats, CaveatUnread)
}

// Damage is a scan's proof that a file is not as it was written. Failing to read the file is another error.
type Damage struct{ diff.FileReport }

func (d *Damage) Error() string { return d.Path + " is " + string(d.Damage) + ": " + d.Detail }
