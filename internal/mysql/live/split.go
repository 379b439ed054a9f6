package live

import (
	"context"
	"fmt"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
)

const (
	// partsPerConnection lets a connection that finishes early take work from the others.
	partsPerConnection = 4
	// largestPart keeps each statement, and so each metadata lock, to seconds.
	largestPart = 256 << 20
	// spareRangeShare allows for a quarter more rows than InnoDB estimates.
	spareRangeShare = 4
	// leastRowBytes stands in for a table's size, which InnoDB updates later than its row count.
	leastRowBytes = 32
)

func (t *liveTable) size() int64 { return max(t.bytes, t.rows*leastRowBytes) }

// largestPart gives the most bytes that one statement should read.
func (v *View) largestPart() int64 {
	largest := int64(largestPart)
	if v.guard.Paces() {
		largest = pacedPart
	}
	if v.renewer.isPossible() {
		largest = min(largest, v.renewer.largestPart)
	}
	return largest
}

// divide cuts a table into ranges of its primary key. It aims at so many, and gives just one for 0.
func (v *View) divide(ctx context.Context, t *liveTable, aim int) (*ranges, error) {
	size := t.size()
	partSize := min(max(size/int64(max(aim, 1)), v.leastPart), v.largestPart())
	count := int(min(size/partSize, t.rows))

	r := newRanges(t)
	undo, _, _ := v.undo(t.TableName)
	// Any snapshot will do for a key that the log did not touch.
	r.anySession = v.shared || undo != nil && !v.needsPlacedView(t)
	countsCopies := undo != nil && len(t.Key) == 0 // which must be done in one scan
	if count < 2 || aim == 0 || t.unsplit || !r.anySession || !t.transactional() || len(r.key) == 0 || countsCopies {
		return r, nil
	}
	err := v.pool.with(ctx, func(ctx context.Context, s *conn.Session) error {
		v.guard.Touch(s, t.sql())
		return r.plan(ctx, s, count)
	})
	// The last range takes whatever the estimate missed, and a read view must wait for it. A range with no rows costs no scan.
	if isSizedByTime := v.renewer.isPossible() && count > aim; isSizedByTime && !r.final {
		r.count += count / spareRangeShare
	}
	return r, t.endIfTorn(t.explain(err))
}

// rangeReader reads range i on a session.
type rangeReader func(ctx context.Context, s *conn.Session, i int, emit func(rowproof.Row) error) error

// rangeParts makes a part of each range.
func (v *View) rangeParts(r *ranges, read rangeReader) []rowproof.Part {
	t := r.table
	parts := make([]rowproof.Part, r.count)
	for i := range parts {
		parts[i] = rowproof.Part{
			Size:     t.size() / int64(r.count),
			Fraction: func(rows int64) float64 { return float64(rows) * float64(r.count) / float64(t.rows+1) },
			Scan: func(ctx context.Context, emit func(rowproof.Row) error) error {
				return v.guarded(ctx, r, emit, func(ctx context.Context, s *conn.Session, emit func(rowproof.Row) error) error {
					return read(ctx, s, i, emit)
				})
			},
		}
	}
	return parts
}

// narrowedFilter gives the SQL that follows the table's name, for the rows of range i that meet a condition.
func (r *ranges) narrowedFilter(ctx context.Context, s *conn.Session, i int, condition string) (sql string, exists bool, err error) {
	sql, exists, err = r.filter(ctx, s, i)
	switch {
	case condition == "":
	case sql == "":
		sql = "WHERE " + condition
	default:
		sql += " AND " + condition
	}
	return sql, exists, r.table.explain(err)
}

// parts has some columns of the rows that meet a condition in SQL, rewound if the table is.
func (v *View) parts(ctx context.Context, t *liveTable, columns []int, condition string) ([]rowproof.Part, error) {
	r, err := v.divide(ctx, t, len(v.sessions)*partsPerConnection)
	if err != nil {
		return nil, err
	}
	t.ranges.Store(r)
	return v.newPass(r, columns, condition).parts(), nil
}

// isEmpty reports whether a table has no rows, and reads as few as it can.
func (v *View) isEmpty(ctx context.Context, t *liveTable) (empty bool, err error) {
	undo, _, _ := v.undo(t.TableName)
	t.scannedAlone.Store(true)
	pinned := new(pin)
	if v.needsPlacedView(t) {
		pinned = &t.pin
	}
	empty = undo == nil || undo.Rows == 0
	found := func(rowproof.Row) error {
		empty = false
		return nil
	}
	err = v.pool.withPin(ctx, pinned, func(ctx context.Context, s *conn.Session) error {
		if t.lost != nil {
			return t.lost
		}
		v.guard.Touch(s, t.sql())
		limit := fmt.Sprint("LIMIT ", hiddenBy(undo)+hiddenBy(t.drift)+1)
		if err := v.scanAt(ctx, s, t, undo, []int{0}, limit, found); err != nil || t.drift == nil {
			return err
		}
		changed := rowReader(func(columns []int, _ bool, emit rewind.Emit) error { return t.drift.Restore(ctx, columns, emit) })
		return changed.without(ctx, undo)([]int{0}, false, asRows(found))
	})
	return empty && err == nil, err
}

func hiddenBy(undo *rewind.Undo) int64 {
	if undo == nil {
		return 0
	}
	return undo.Hidden()
}
