package live

import (
	"context"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// SplitFinely makes the view cut even a tiny table into ranges.
func (v *View) SplitFinely() {
	v.leastPart = 1
	v.ScanAlone()
}

// Checksum fingerprints the view's tables.
func (v *View) Checksum(ctx context.Context) (rowproof.Checksums, error) {
	result := checksums{tallies: make(map[rowproof.TableName]*tally)}
	torn, err := result.read(ctx, v, nil)
	if err != nil {
		return rowproof.Checksums{}, err
	}
	return result.conclude(torn)
}

// OpenBusyView opens a view as if the server never paused.
func OpenBusyView(ctx context.Context, source string, opts Options) (*View, error) {
	return openView(ctx, source, opts, -1)
}

// BetweenRenewals runs f while the read views stay as they are.
func (v *View) BetweenRenewals(ctx context.Context, f func()) {
	_ = v.pool.peek(ctx, func(context.Context, *conn.Session) error {
		f()
		return nil
	})
}

// OpenedAfter reports whether the present read views are younger than a time.
func (v *View) OpenedAfter(ctx context.Context, at time.Time) (after bool) {
	v.BetweenRenewals(ctx, func() { after = v.renewer.opened.After(at) })
	return after
}

// CountReadAhead counts the tables whose rows have come from a batch alone.
func (v *View) CountReadAhead() (count int) {
	for _, t := range v.tables {
		if t.onlyBatch() != nil {
			count++
		}
	}
	return count
}

// CountEnded counts the tables that are finished.
func (v *View) CountEnded() (count int) {
	for _, t := range v.tables {
		if t.ended.Load() != nil {
			count++
		}
	}
	return count
}

// ScanAlone has the view read no table ahead.
func (v *View) ScanAlone() { v.ahead.queue = nil }

// DefiningLate gives the options of a checksum.
func (o Options) DefiningLate() Options {
	o.definesLate = true
	return o
}

// Underestimate has the view take every table for empty.
func (v *View) Underestimate() {
	for _, t := range v.tables {
		t.rows, t.bytes = 0, 0
	}
	v.ahead.start(v.findSmall(), len(v.sessions))
}
