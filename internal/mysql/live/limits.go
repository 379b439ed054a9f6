package live

import (
	"context"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/guard"
)

const (
	// pacedPart is the most that one statement reads under a limit that may pause, since that is best done between two.
	pacedPart = 16 << 20
	// pauseStep is how many bytes a scan reads between two looks at whether it must end or pause.
	pauseStep = 64 << 10
)

func guardLimits(l rowproof.Limits) guard.Limits {
	return guard.Limits{MaxLoad: l.MaxLoad, MaxLag: l.MaxLag, MaxSnapshotAge: l.MaxSnapshotAge, Notify: l.Notify}
}

// guarded runs the scan of one range on a session, under the guard.
func (v *View) guarded(ctx context.Context, r *ranges, emit func(rowproof.Row) error,
	scan func(context.Context, *conn.Session, func(rowproof.Row) error) error,
) error {
	t := r.table
	t.scannedAlone.Store(true)
	pinned := &t.pin
	if r.anySession {
		pinned = new(pin)
	}
	if err := v.guard.Wait(ctx); err != nil {
		return err
	}
	err := v.pool.withPin(ctx, pinned, func(ctx context.Context, s *conn.Session) error {
		if t.lost != nil {
			return t.lost
		}
		return v.guard.Scan(s, t.sql(), func(running *guard.Scan) error {
			pace := &pacer{view: v, ranges: r, running: running}
			defer pace.end()
			pace.noteLength()
			return scan(ctx, s, func(row rowproof.Row) error {
				if pace.unchecked += len(row.Text); pace.unchecked >= pauseStep && !pace.killed {
					if err := pace.check(ctx); err != nil {
						return err
					}
				}
				if pace.killed {
					return nil
				}
				return emit(row)
			})
		})
	})
	return t.endIfTorn(err)
}

// pacer follows one scan. A scan that pauses midway keeps its read view, so only
// that of a whole table does, and only if it is long or the view must stay anyway.
type pacer struct {
	view    *View
	ranges  *ranges
	running *guard.Scan
	// unchecked and checked are the bytes that it has read.
	unchecked int
	checked   int64
	long      bool
	// killed is set once its remaining rows must be dropped.
	killed bool
}

func (p *pacer) check(ctx context.Context) (err error) {
	p.checked += int64(p.unchecked)
	p.unchecked = 0
	p.noteLength()
	mayPause := p.long || p.ranges.count == 1 && !p.view.renewer.isPossible()
	p.killed, err = p.running.Check(ctx, mayPause)
	return err
}

// noteLength goes by the bytes read too, since a table's estimate can be far too low.
func (p *pacer) noteLength() {
	t := p.ranges.table
	if !p.long && p.ranges.count == 1 && max(t.size(), p.checked) >= 2*p.view.largestPart() {
		p.long = true
		t.longScans.Add(1)
	}
}

func (p *pacer) end() {
	if p.long {
		p.ranges.table.longScans.Add(-1)
	}
}
