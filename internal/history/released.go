package history

import (
	"fmt"
	"time"

	"github.com/rowproof/rowproof/diff"
)

// Released is the error of a read that was given up for the server's sake.
type Released struct {
	Reason diff.Reason
	Detail string
}

func (r *Released) Error() string { return r.Detail }

// TooOld is the error of a read view that has reached its age.
func TooOld(age time.Duration) *Released {
	longer := max(2*age, time.Minute).Round(time.Minute)
	detail := fmt.Sprintf("the read view on the server was released after %s, before the table was read. To allow longer: --max-snapshot-age %.0fm", age, longer.Minutes())
	return &Released{diff.ReasonSnapshotTooOld, detail}
}

// Yielded is the error of a table that DDL was waiting for.
func Yielded(table string) *Released {
	return &Released{diff.ReasonDDLWaiting, "rowproof let go of " + table + ", since DDL or LOCK TABLES was waiting behind it. Run again"}
}
