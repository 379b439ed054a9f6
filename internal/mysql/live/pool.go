package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/guard"
)

// savepoint marks the start of each session's snapshot.
const (
	savepoint   = "rowproof"
	toSavepoint = "ROLLBACK TO SAVEPOINT " + savepoint
)

// pool lends out the sessions of a view. A session that has left its snapshot
// would go on to read newer rows without complaint, so it is never lent again.
type pool struct {
	guard *guard.Guard

	mu          sync.Mutex
	idle, alive []*conn.Session
	// reclaimed is set while the sessions are kept back, to be given new snapshots.
	reclaimed bool
	// failure is why no session will be lent again.
	failure error
	// returned is closed, and replaced, whenever a session comes back or is lost.
	returned chan struct{}
}

// pin ties the scans of a table to the session that took the first. Where
// the snapshots differ, that is how each pass gets the same rows.
type pin struct{ session *conn.Session }

func newPool(ctx context.Context, g *guard.Guard, sessions []*conn.Session) (*pool, error) {
	if err := markSnapshots(ctx, sessions); err != nil {
		return nil, err
	}
	return lendOut(g, sessions), nil
}

// lendOut returns a pool of sessions as they are. Only peek takes one that is in no snapshot.
func lendOut(g *guard.Guard, sessions []*conn.Session) *pool {
	return &pool{guard: g, idle: slices.Clone(sessions), alive: slices.Clone(sessions), returned: make(chan struct{})}
}

// markSnapshots follows the opening of the sessions' snapshots.
func markSnapshots(ctx context.Context, sessions []*conn.Session) error {
	return work.Each(ctx, len(sessions), len(sessions), func(ctx context.Context, i int) error {
		if err := sessions[i].Exec(ctx, "SAVEPOINT "+savepoint); err != nil {
			return err
		}
		return sessions[i].CheckServer(ctx)
	})
}

// task is work on a session. Its context also ends if the guard lets go.
type task func(context.Context, *conn.Session) error

// with runs f on a session that is inside its snapshot before and after.
func (p *pool) with(ctx context.Context, f task) error { return p.withPin(ctx, new(pin), f) }

// peek is like with, for an f that touches no table and needs no snapshot.
func (p *pool) peek(ctx context.Context, f task) error {
	return p.lend(ctx, new(pin), func(ctx context.Context, s *conn.Session) (kept bool, err error) {
		err = f(ctx, s)
		return err == nil, err
	})
}

func (p *pool) withPin(ctx context.Context, pinned *pin, f task) error {
	return p.lend(ctx, pinned, func(ctx context.Context, s *conn.Session) (kept bool, err error) {
		err = f(ctx, s)
		errLeave := leaveTable(ctx, s)
		return errLeave == nil, cmp.Or(err, errLeave)
	})
}

// leaveTable frees a table's metadata lock on MySQL, so that DDL need not wait
// for the whole run; MariaDB keeps it. It fails if the transaction is gone.
func leaveTable(ctx context.Context, s *conn.Session) error {
	if err := s.Exec(ctx, toSavepoint); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("the read view was lost: %w", err))
	}
	return nil
}

// mayPin reports whether [pool.tryPin] would succeed now.
func (p *pool) mayPin(pinned *pin, s *conn.Session) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return pinned.session == nil || pinned.session == s
}

// tryPin ties a pin to a session, unless it has another.
func (p *pool) tryPin(pinned *pin, s *conn.Session) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	pinned.session = cmp.Or(pinned.session, s)
	return pinned.session == s
}

func (p *pool) lend(ctx context.Context, pinned *pin, use func(context.Context, *conn.Session) (kept bool, err error)) error {
	return p.guard.Do(ctx, func(ctx context.Context) error {
		s, err := p.acquire(ctx, pinned)
		if err != nil {
			return err
		}
		kept := false
		defer func() {
			if p.release(s, kept); !kept {
				s.Abandon(ctx)
			}
		}()
		kept, err = use(ctx, s)
		return err
	})
}

func (p *pool) acquire(ctx context.Context, pinned *pin) (*conn.Session, error) {
	fits := func(s *conn.Session) bool { return pinned.session == nil || s == pinned.session }
	for {
		p.mu.Lock()
		if failure := p.failure; failure != nil {
			p.mu.Unlock()
			return nil, failure
		}
		if at := slices.IndexFunc(p.idle, fits); at >= 0 && !p.reclaimed {
			s := p.idle[at]
			pinned.session, p.idle = s, slices.Delete(p.idle, at, at+1)
			p.mu.Unlock()
			return s, nil
		}
		returned, possible := p.returned, slices.ContainsFunc(p.alive, fits)
		p.mu.Unlock()
		if !possible {
			return nil, errors.New("the connection to the server was lost, and the read view with it. Run again")
		}
		select {
		case <-returned:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (p *pool) release(s *conn.Session, kept bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if kept {
		p.idle = append(p.idle, s)
	} else {
		p.alive = slices.DeleteFunc(p.alive, func(other *conn.Session) bool { return other == s })
	}
	p.wake()
}

func (p *pool) wake() {
	close(p.returned)
	p.returned = make(chan struct{})
}

// reclaim stops the lending, and gives the sessions if all have come back. Call it until they have, and then reopen.
func (p *pool) reclaim() (sessions []*conn.Session, returned <-chan struct{}, all bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reclaimed = true
	return slices.Clone(p.idle), p.returned, len(p.idle) == len(p.alive)
}

// reopen lends the sessions again. After a failure they may be outside their snapshots, so every task gets that error.
func (p *pool) reopen(failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reclaimed = false
	p.failure = failure
	p.wake()
}
