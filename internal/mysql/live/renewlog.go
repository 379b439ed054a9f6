package live

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/rowproof/rowproof/internal/base/spill"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
)

// This file is the renewer's reading of the binary log.

const (
	// A reading of the log may always take leastLogPatience. One that a new view depends on is unbounded.
	leastLogPatience = 5 * time.Second
	unbounded        = time.Duration(math.MaxInt64)

	// What is logged during the last catching up is read only when the old views are gone.
	shortCatchUp = 50 * time.Millisecond
	mostCatchUps = 4
	// driftShare is the divisor of the memory budget for the drift, which is sorted beside a comparison.
	driftShare = 4
)

// catchUp does all that it can while the old views still hold, so that a failure costs no table. It sets awaited.
func (r *renewer) catchUp(ctx context.Context, s *conn.Session) error {
	for range mostCatchUps {
		began := time.Now()
		// Unless the log is read much faster than it grows, the scan would never end.
		if err := r.readLog(ctx, s, max(time.Since(r.logReadAt)/2, leastLogPatience)); err != nil {
			return err
		}
		if r.awaited = r.findAwaited(); r.awaited != nil {
			return nil
		}
		// Only sorting them shows whether the disk has room for many more changes.
		if r.window.Mark() > r.built+r.built/4 {
			if err := r.setDrifts(ctx); err != nil {
				return err
			}
		}
		if time.Since(began) < shortCatchUp {
			break
		}
	}
	return nil
}

// findAwaited gives the tables that only the present read views can give.
func (r *renewer) findAwaited() (awaited []*liveTable) {
	for _, t := range r.unfinished() {
		_, obstacle := r.view.findDrift(r.window, t)
		if obstacle == nil {
			continue
		}
		if awaited == nil { // one obstacle may be to thousands of tables
			r.keepFor(t, obstacle.Detail)
		}
		awaited = append(awaited, t)
	}
	return awaited
}

// readLog reads to the log's present end. After an error the window is of no more use.
func (r *renewer) readLog(ctx context.Context, s *conn.Session, patience time.Duration) error {
	v := r.view
	defer v.guard.Busy()()
	if r.window == nil {
		if err := r.openWindow(ctx); err != nil {
			return err
		}
	}
	for _, t := range v.tables {
		if !t.needsView() {
			r.window.Forget(binlog.Name(t.present))
		}
	}
	file, offset, err := v.log.readEnd(ctx, s)
	if err != nil {
		return err
	}
	r.logReadAt = time.Now()
	reading, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = r.window.Extend(reading, gtid.Coordinate{File: file, Offset: offset})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return errors.New("the binary log grows too fast to be read beside the rows. Raise --max-rate, if it is set")
	}
	return err
}

func (r *renewer) openWindow(ctx context.Context) error {
	v := r.view
	opts := v.rewindOptions()
	opts.Memory = cmp.Or(opts.Memory, spill.DefaultMemory) / driftShare
	opts.Pause = func(ctx context.Context) error {
		if r.opened.IsZero() {
			return v.guard.Wait(ctx)
		}
		return nil // or the pause would hold the views
	}
	s, err := v.watcher.dial(ctx)
	if err != nil {
		return err
	}
	for _, t := range r.unfinished() {
		if t.definition.Load().err == nil { // or it can have no summary
			opts.Tables = append(opts.Tables, t.forRewind())
		}
	}
	r.window, err = rewind.OpenGrowing(ctx, opts, s, r.from)
	return err
}

// setDrifts gives each table what it needs to be read in the new views.
func (r *renewer) setDrifts(ctx context.Context) error {
	if err := r.window.Build(ctx); err != nil {
		return err
	}
	r.built = r.window.Mark()
	for _, t := range r.view.tables {
		if t.needsView() {
			drift, obstacle := r.view.findDrift(r.window, t)
			t.drift, t.mark = drift, r.built
			if obstacle != nil {
				t.end(lostTo(obstacle))
			}
		}
		if cause := t.ended.Load(); cause != nil && t.transactional() {
			t.lost = *cause
		}
	}
	return nil
}
