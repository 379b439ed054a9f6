package report

import (
	"fmt"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/verdict"
)

// Lag adds up how far a run's tables are behind their source.
type Lag struct {
	InFlightRows, MissedChanges int64
	// Lagging counts the tables whose rows are of no one moment, and Found those that are of an earlier one.
	Lagging, Found int
}

// LagIn adds up the tables.
func LagIn(tables []diff.TableReport) (l Lag) {
	for i := range tables {
		t := &tables[i]
		l.InFlightRows += t.Coverage.InFlightRows
		l.MissedChanges += t.MissedChanges()
		if t.Coverage.Mode == diff.ModeLagging {
			l.Lagging++
		}
		if t.FoundAt() != nil {
			l.Found++
		}
	}
	return l
}

// Behind spells a lag.
func Behind(seconds float64) string {
	return verdict.Span(time.Duration(seconds * float64(time.Second)))
}

// IsCopy reports whether the target of a check against the source is something other than files.
func IsCopy(r *diff.Report) bool { return r.Check == diff.CheckSource && r.Snapshot == nil }

// TargetName is what the views call the target of a check against the source.
func TargetName(r *diff.Report) string {
	if IsCopy(r) || r.LagSeconds != nil {
		return "copy"
	}
	return "snapshot"
}

// addLag has the lines for a run as a whole.
func (f *facts) addLag(r *diff.Report) {
	if r.Horizon != nil {
		f.add("horizon", r.Horizon.String()+", before which the copy must have every change")
	}
	if r.LagSeconds != nil && *r.LagSeconds > 0 {
		f.add("lag", Behind(*r.LagSeconds)+", the age of the oldest change that has yet to arrive")
	}
	f.add("errant", errant(r))
	for _, gap := range r.Gaps {
		f.add("gap", describeGap(gap))
	}
}

func errant(r *diff.Report) string {
	if r.ErrantTransactions == "" {
		return ""
	}
	return "the replica has transactions that its source lacks: " + r.ErrantTransactions
}

func describeGap(gap diff.Gap) string {
	lost := gap.First.String()
	if gap.Transactions > 1 {
		lost = fmt.Sprintf("%s, from %s to %s", Count(gap.Transactions, "transaction"), gap.First, gap.Last)
	}
	return fmt.Sprintf("%s missed %s. Replay from %s", Count(gap.Rows, "row"), lost, bothForms(gap.ReplayFrom))
}

// bothForms gives a position as a GTID set and as an offset, since a pipeline takes one or the other.
func bothForms(p rowproof.Position) string {
	if p.GTIDSet == "" {
		return p.String()
	}
	return fmt.Sprintf("%s:%d, which is after %s", p.BinlogFile, p.BinlogOffset, p.GTIDSet)
}

// addInFlight has the line for one table.
func (f *facts) addInFlight(t *diff.TableReport) {
	var behind string
	if t.LagSeconds != nil && *t.LagSeconds > 0 {
		behind = ", " + Behind(*t.LagSeconds) + " behind"
	}
	if at := t.FoundAt(); at != nil {
		f.add("equal at", at.String()+behind)
	} else if rows := t.Coverage.InFlightRows; rows > 0 {
		f.add("in flight", Count(rows, "row")+behind)
	}
}

// RowCause says where the log shows a difference to come from, or gives "".
func RowCause(d *diff.Difference) string {
	switch {
	case d.Transaction == nil:
		return ""
	case d.Cause.IsMissedChange():
		return "the copy lacks " + d.Transaction.String()
	}
	return "the row changed while the dump ran, in " + d.Transaction.String()
}
