package live

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

const (
	// defaultConnections is the most that we scan on unless asked for more.
	defaultConnections = 4
	// spareConnections is how many a view may need later, at once: a session
	// for the rewind or the watcher, and one for the binary log or the lock.
	spareConnections = 2
	// lockPatience is how long the server leaves a frozen run its LOCK TABLES, which stops writers.
	lockPatience = 10 * time.Second
)

// startDialing opens the other sessions for the scans, while the first goes on with its own work.
// The view has them once awaitSessions has returned, which it must before the view is closed.
func (v *View) startDialing(ctx context.Context, address conn.Address, scans int) {
	if scans <= 0 {
		scans = min(work.Threads(0), defaultConnections)
	}
	const overseers = 2 // the guard's session and the fuse's
	needed := scans + spareConnections + overseers
	v.fuse = conn.NewFuse(address, needed)
	dial := v.dialInOrderOfNeed
	if hasAmpleRoom(ctx, v.sessions[0], needed) {
		dial = v.dialAtOnce
	}

	var others []*conn.Session
	var dialing errgroup.Group
	dialing.Go(func() error {
		return work.Guard(func() (err error) {
			others, err = dial(ctx, address, scans-1)
			return err
		})
	})
	v.awaitSessions = sync.OnceValue(func() error {
		err := dialing.Wait()
		for _, s := range others {
			v.adopt(s)
		}
		return err
	})
}

// dialInOrderOfNeed is for a server or a user with little room. The order is: one scan, the
// spares, the fuse, and the other scans. The guard and the first scan have theirs already.
func (v *View) dialInOrderOfNeed(ctx context.Context, address conn.Address, count int) ([]*conn.Session, error) {
	// Near a limit, to hold a place is the only way to learn that there is one.
	spares, err := dialUpTo(ctx, address, spareConnections)
	for _, s := range spares {
		defer s.Drop()
	}
	if err != nil || len(spares) < spareConnections {
		return nil, err
	}
	v.fuse.Light(ctx)
	return dialUpTo(ctx, address, count)
}

// dialAtOnce is like [dialUpTo], and lights the fuse too.
func (v *View) dialAtOnce(ctx context.Context, address conn.Address, count int) ([]*conn.Session, error) {
	dialed := make([][]*conn.Session, count)
	tasks := []func() error{func() error {
		v.fuse.Light(ctx)
		return nil
	}}
	for i := range dialed {
		tasks = append(tasks, func() (err error) {
			dialed[i], err = dialUpTo(ctx, address, 1)
			return err
		})
	}
	err := work.Together(tasks...)
	return slices.Concat(dialed...), err
}

// hasAmpleRoom reports whether the user has no limit of its own, and the server
// has twice the connections to spare that are needed. If it will not say, it has not.
func hasAmpleRoom(ctx context.Context, s *conn.Session, needed int) bool {
	limits, err := s.Values(ctx, "@@session.max_user_connections", "@@global.max_connections")
	if err != nil || limits[0] != "0" {
		return false
	}
	status, err := s.Query(ctx, "SHOW GLOBAL STATUS LIKE 'Threads_connected'")
	if err != nil || len(status) != 1 {
		return false
	}
	most, errMost := strconv.Atoi(limits[1])
	connected, errConnected := strconv.Atoi(status[0][1])
	return errMost == nil && errConnected == nil && most-connected >= 2*needed
}

func (v *View) adopt(s *conn.Session) {
	v.sessions = append(v.sessions, s)
	v.guard.Adopt(s)
}

// dialUpTo opens as many of count sessions as there is room for. The caller closes them, after an error too.
func dialUpTo(ctx context.Context, address conn.Address, count int) (sessions []*conn.Session, _ error) {
	for range count {
		s, err := conn.DialOptional(ctx, address)
		if conn.Full(err) {
			break
		}
		if err != nil {
			return sessions, err
		}
		sessions = append(sessions, s)
	}
	return sessions, nil
}
