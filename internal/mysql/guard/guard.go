// Package guard keeps a run from harming the server that it reads. From a
// connection of its own it measures the server, and pauses or ends the scans.
package guard

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

const (
	// tick is the time between two looks at the server. A shorter run is never looked at.
	tick = 200 * time.Millisecond
	// defaultSilence is how long the server may take over one of our small queries.
	defaultSilence = 30 * time.Second
)

// Limits are the user's. A zero is no limit.
type Limits struct {
	MaxLoad                map[string]int64
	MaxLag, MaxSnapshotAge time.Duration
	// Notify, if set, is told of each pause and its end.
	Notify func(message string)
}

// Guard watches one server. Its methods may be called from many goroutines, and on nil.
type Guard struct {
	address conn.Address
	limits  Limits
	session *conn.Session
	// life ends, with its cause, when all the sessions have been let go.
	life    context.Context
	end     context.CancelCauseFunc
	stop    func()
	replica bool

	mu       sync.Mutex
	sessions []*conn.Session
	timer    *time.Timer
	// resumed is closed when a pause ends. It is nil while there is none.
	resumed  chan struct{}
	pausedAt time.Time
	locks
}

// Start begins to watch. If the limits need the server's figures, it checks that it can read them.
func Start(ctx context.Context, address conn.Address, limits Limits) (*Guard, error) {
	g := &Guard{address: address.Limited(0), limits: limits, locks: newLocks()}
	g.life, g.end = context.WithCancelCause(context.WithoutCancel(ctx))
	err := g.connect(ctx) // before the scans take all that the user may have
	if err == nil {
		err = g.checkReplica(ctx)
	}
	if err == nil {
		err = g.pace(ctx)
	}
	if err != nil {
		g.hangUp()
		return nil, err
	}
	watching, cancel := context.WithCancel(g.life)
	var watcher sync.WaitGroup
	watcher.Go(func() { g.watch(watching) })
	g.stop = func() { cancel(); watcher.Wait() }
	return g, nil
}

// Stop ends the watch.
func (g *Guard) Stop() {
	if g == nil {
		return
	}
	g.stop()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.timer != nil {
		g.timer.Stop()
	}
}

// Adopt names a session that is to be let go with the others.
func (g *Guard) Adopt(s *conn.Session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sessions = append(g.sessions, s)
}

// Opened says that the snapshots opened at a time.
func (g *Guard) Opened(at time.Time) {
	if g == nil || g.limits.MaxSnapshotAge == 0 {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.timer = time.AfterFunc(g.limits.MaxSnapshotAge-time.Since(at), func() {
		g.release(history.TooOld(g.limits.MaxSnapshotAge))
	})
}

// Closed says that the snapshots have ended, and their locks with them. Others may be opened.
func (g *Guard) Closed() {
	g.scanning.Lock()
	g.kept = nil
	g.scanning.Unlock()

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.timer != nil {
		g.timer.Stop()
	}
}

// Notify passes a message to the user.
func (g *Guard) Notify(message string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.notify(message)
}

// release ends every session, and with them their snapshots and locks.
func (g *Guard) release(cause error) {
	g.end(cause)
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		s.Sever()
	}
}

// Do runs f. If the guard lets go meanwhile, f's context ends, and its error gives way to the reason.
func (g *Guard) Do(ctx context.Context, f func(context.Context) error) error {
	if g == nil {
		return f(ctx)
	}
	guarded, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.life, cancel)()
	err := context.Cause(g.life)
	if err == nil {
		err = f(guarded)
	}
	if cause := context.Cause(g.life); err != nil && cause != nil && ctx.Err() == nil {
		return cause
	}
	return err
}

func (g *Guard) watch(ctx context.Context) {
	defer g.hangUp()
	silence := g.address.ReadTimeout()
	if silence == 0 {
		silence = defaultSilence
	}
	heard, warned := time.Now(), false
	for looked := time.Now(); work.Sleep(ctx, tick) == nil; looked = time.Now() {
		looking, cancel := context.WithTimeout(ctx, silence)
		err := g.look(looking)
		cancel()
		switch answered := conn.Code(err) != 0; {
		case err == nil || ctx.Err() != nil:
			heard = time.Now()
			continue
		case errors.Is(err, conn.ErrOtherServer):
			g.release(err)
		case answered && g.paces():
			g.release(fmt.Errorf("the server's load can no longer be watched: %w", err))
		case answered: // as when the user may open no more connections
			if heard = time.Now(); !warned {
				g.notify(fmt.Sprintf("rowproof cannot watch for DDL that waits behind it: %v", err))
			}
			warned = true
			_ = work.Sleep(ctx, silence/6)
		case time.Since(looked) > silence+defaultSilence/2: // no look takes so long
			g.release(conn.ErrSuspended)
		case time.Since(heard) >= silence:
			g.release(errors.New("the server has not answered for " + silence.String() + ". Check the server and the network"))
		}
		g.hangUp()
	}
}

func (g *Guard) look(ctx context.Context) error {
	if err := g.connect(ctx); err != nil {
		return err
	}
	if err := g.yieldToDDL(ctx); err != nil {
		return err
	}
	return g.pace(ctx)
}

func (g *Guard) connect(ctx context.Context) (err error) {
	if g.session != nil {
		return nil
	}
	if g.session, err = conn.Dial(ctx, g.address); err != nil {
		return err
	}
	g.session.Oversee()
	leastWait := "1"
	if g.session.MariaDB {
		leastWait = "0"
	}
	return g.session.Exec(ctx, "SET SESSION lock_wait_timeout = "+leastWait)
}

func (g *Guard) hangUp() {
	if g.session != nil {
		g.session.Drop()
		g.session = nil
	}
}

func (g *Guard) notify(message string) {
	if g.limits.Notify != nil {
		g.limits.Notify(message)
	}
}
