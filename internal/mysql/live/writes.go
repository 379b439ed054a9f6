package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/rows"
)

// catchUpWait is how long a replica gets to apply what its source has committed.
const catchUpWait = 10 * time.Second

// loggedWrites is what the binary log shows to have been written since an [rows.Origin]. Close it.
type loggedWrites struct {
	// view has a window from the origin. No row is read through it.
	view *View
	// unknown is why the log cannot show them.
	unknown error
	log     *serverLog
}

// WritesSince reads the log from an origin to its end, and leaves the view as
// it is. It returns nil for a server that does not hold the origin's history.
func (v *View) WritesSince(ctx context.Context, origin rows.Origin) (rows.Writes, error) {
	var writes *loggedWrites
	err := v.guard.Do(ctx, func(ctx context.Context) error {
		// The view's own sessions must stay in their snapshot.
		s, err := conn.Dial(ctx, v.past.opts.Address)
		if err != nil {
			return err
		}
		defer s.Close(ctx)
		role, err := readRole(ctx, s)
		if err != nil {
			return err
		}
		shared, err := v.log.mayShareHistory(ctx, s, role, origin.Position)
		if err != nil {
			return err
		}
		// Another node of the cluster holds the same history, under numbers of its own.
		if doubt := v.log.nodeDoubt(origin.Position); doubt != nil && v.log.cluster.member && (shared || isFromNode(origin.Position)) {
			writes = unknownWrites("%s", doubt.Detail)
			return nil
		}
		if !shared {
			return nil
		}
		a := v.newAligner([]*conn.Session{s})
		if other, isServer := origin.Server.(heldView); isServer {
			writes, err = v.writesSinceView(ctx, a, role, other.View)
		} else {
			writes, err = v.writesSinceFiles(ctx, a, role, origin)
		}
		return err
	})
	if writes == nil {
		return nil, err
	}
	writes.log = v.log
	return writes, err
}

func unknownWrites(format string, args ...any) *loggedWrites {
	return &loggedWrites{unknown: fmt.Errorf(format, args...)}
}

// writesSinceFiles never takes a log that does not fit the position for a
// sign of another server: the origin's own does not fit after a reset.
func (v *View) writesSinceFiles(ctx context.Context, a aligner, role rows.Role, origin rows.Origin) (*loggedWrites, error) {
	recorded := origin.Position
	switch relation := v.log.relate(recorded, v.position); {
	case v.log.blind != nil:
		return unknownWrites("%s", v.log.blind.Detail), nil
	case relation == history.Ahead && v.isOlderCopy(role, recorded):
		return nil, nil
	case relation == history.Ahead:
		return unknownWrites("the target has yet to apply some of the source's transactions, or its binary log was reset"), nil
	case relation != history.Same && relation != history.Past:
		return unknownWrites("the source's position (%s) is not in the target's history, which is at %s", recorded, v.position), nil
	case relation == history.Same && v.position.Exact:
		return &loggedWrites{}, nil
	case !recorded.Exact:
		return unknownWrites("the source's position is not exact: %s", recorded.Reason), nil
	}
	return v.readWrites(ctx, a, rows.Rewind{Position: recorded, Time: origin.Time})
}

// writesSinceView covers what either of two related servers may have seen and the other not.
// Each snapshot holds at least its view's position, and at most what its server has now.
func (v *View) writesSinceView(ctx context.Context, a aligner, role rows.Role, other *View) (*loggedWrites, error) {
	if a.sessions[0].MariaDB && other.log.server == v.log.server { // two servers with one id cannot replicate
		return nil, nil
	}
	if v.log.blind != nil {
		return unknownWrites("%s", v.log.blind.Detail), nil
	}
	replica := role.Replica || role.MayBeReplica
	from, latest := other.position, other.position
	if replica && !other.position.Exact {
		err := other.pool.peek(ctx, func(ctx context.Context, s *conn.Session) (err error) {
			latest, err = other.log.read(ctx, s)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	var wait time.Duration
	if replica {
		wait = catchUpWait
	}
	switch relation, err := a.await(ctx, latest, wait); {
	case err != nil:
		return nil, err
	case relation == history.Same || relation == history.Past:
	case replica:
		return unknownWrites("the target is a replica that has not caught up with the source within %s", catchUpWait), nil
	case relation == history.Diverged && !a.sessions[0].MariaDB: // the source may lag, and have transactions of its own too
		from = sharedPart(from, v.position)
	case relation == history.Diverged:
		return unknownWrites("the source is at %s and the target at %s, and neither includes the other", latest, v.position), nil
	default: // an older copy
		return nil, nil
	}
	switch relation := v.log.relate(from, v.position); {
	case relation == history.Same && from.Exact && v.position.Exact:
		return &loggedWrites{}, nil
	case relation == history.Ahead:
		from = v.position
	case relation != history.Same && relation != history.Past:
		return unknownWrites("the source was at %s and the target at %s, and neither includes the other", from, v.position), nil
	}
	return v.readWrites(ctx, a, rows.Rewind{Position: from})
}

func (v *View) readWrites(ctx context.Context, a aligner, from rows.Rewind) (*loggedWrites, error) {
	reader := &View{log: v.log, guard: v.guard, names: v.names, tables: v.tables}
	p := &reader.past
	// A row that was written after the view opened is left alone too, so the scans need no exact position.
	p.opts, p.asked, p.still = v.past.opts, &from, true
	err := reader.openWindow(ctx, a, from.Position)
	if err == nil && p.window != nil {
		err = v.finishReading(ctx, a, p)
	}
	if err != nil || p.obstacle != nil {
		p.close(ctx)
	}
	return &loggedWrites{view: reader}, err
}

func (v *View) finishReading(ctx context.Context, a aligner, p *past) error {
	end, err := v.log.read(ctx, a.sessions[0])
	if err != nil {
		return err
	}
	defer v.guard.Busy()()
	err = p.window.Finish(ctx, logEndOf(end))
	p.obstacle = p.window.Blocked()
	return err
}

// Table gives a test of whether a row was written, which takes the cells of the
// named columns. The test is nil if no row was. An error says why it cannot be known.
func (w *loggedWrites) Table(name rowproof.TableName) (columns []string, written func(cells [][]byte) (bool, error), _ error) {
	switch {
	case w.unknown != nil:
		return nil, nil, w.unknown
	case w.log.filters(name.Schema): // its writes move no position
		return nil, nil, errors.New(w.log.filtered(name.Schema).Fact())
	case w.log.filterHidden:
		return nil, nil, errors.New(w.log.whyFilterHidden())
	case w.view == nil:
		return nil, nil, nil
	}
	undo, covered, obstacle := w.view.undo(name)
	if !covered || undo == nil {
		return nil, nil, errors.New(cmp.Or(obstacle, &history.Obstacle{Detail: "the table cannot be rewound"}).Detail)
	}
	if undo.Hidden() == 0 && undo.Rows == 0 {
		return nil, nil, nil
	}
	written, why := undo.Touched()
	if why != "" {
		return nil, nil, errors.New(why)
	}
	for _, i := range undo.Identity() {
		columns = append(columns, w.view.tables[name].Columns[i].Name)
	}
	return columns, written, nil
}

// Close frees the files and the memory that hold the written keys.
func (w *loggedWrites) Close(ctx context.Context) {
	if w.view != nil {
		w.view.past.close(ctx)
	}
}
