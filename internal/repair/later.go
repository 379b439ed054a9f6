package repair

import (
	"slices"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare"
)

// whyLater is why a row that has moved on since the source's position has no statement.
const whyLater = "the row was written after the source was read"

// LaterWrites knows the rows that were written to the target after the source was read.
type LaterWrites struct {
	// Columns tell the table's rows apart, and Has takes a row's cells in them.
	Columns []string
	Has     func(cells [][]byte) (bool, error)
}

// CannotTellLater refuses a table whose later writes are not known.
func CannotTellLater(why string) Refusal {
	return Refusal{diff.RiskLaterWrites, "the repair could undo what was written after the source was read, and those writes cannot be found: " + why}
}

// findIdentity finds the columns of the later writes among those that are compared.
func (t *Table) findIdentity() {
	later := t.conditions.Later
	if later == nil {
		return
	}
	for _, name := range later.Columns {
		at := slices.IndexFunc(t.columns, func(c *column) bool { return c.Name == name })
		if at < 0 || t.columns[at].compared.Masked || t.columns[at].compared.Types[source] != t.columns[at].compared.Types[target] {
			why := "the column " + name + " tells the rows apart, and is not compared, or has another type in the source"
			t.conditions.Refusals = append(t.conditions.Refusals, CannotTellLater(why))
			t.conditions.Later = nil
			return
		}
		t.identity = append(t.identity, at)
	}
}

// isLater looks at both sides' rows, since a key of the user's may pair two that the table's own does not.
func (t *Table) isLater(change *compare.Change) (bool, error) {
	if t.conditions.Later == nil {
		return false, nil
	}
	cells := make([][]byte, len(t.identity))
	for side, rows := range change.Rows {
		if rows == 0 {
			continue
		}
		for i, at := range t.identity {
			cells[i] = change.Cells[side][at]
		}
		if written, err := t.conditions.Later.Has(cells); written || err != nil {
			return written, err
		}
	}
	return false, nil
}

// Later counts the differences that were left for later writes. They are among the unrepaired.
func (t *Table) Later() int64 { return t.later }
