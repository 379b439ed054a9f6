package live

import (
	"context"
	"strconv"
	"time"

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

// dialSessions opens the other sessions for the scans. Where the server or the user
// has room for too few, the order of need is: one scan, the spares, the fuse,
// and the other scans. The guard and the first scan have theirs already.
func (v *View) dialSessions(ctx context.Context, address conn.Address, scans int) error {
	if scans <= 0 {
		scans = min(work.Threads(0), defaultConnections)
	}

	// Near a limit, to hold a place is the only way to learn that there is one.
	const overseers = 2 // the guard's session and the fuse's
	needed := scans + spareConnections + overseers
	reserve := spareConnections
	if hasAmpleRoom(ctx, v.sessions[0], needed) {
		reserve = 0
	}
	spares, err := dialUpTo(ctx, address, reserve)
	for _, s := range spares {
		defer s.Drop()
	}
	if err != nil {
		return err
	}
	v.fuse = conn.NewFuse(address, needed)
	if len(spares) < reserve {
		return nil
	}
	if reserve > 0 {
		v.fuse.Light(ctx) // first, as there may be no room for all
	}
	var others []*conn.Session
	err = work.Together(
		func() error { v.fuse.Light(ctx); return nil },
		func() (err error) { others, err = dialUpTo(ctx, address, scans-1); return err },
	)
	for _, s := range others {
		v.adopt(s)
	}
	return err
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
