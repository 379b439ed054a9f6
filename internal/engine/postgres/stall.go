package postgres

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// A statement may send nothing for hours while the server hashes, so silence
// alone proves nothing. A connection has stalled if each end waits for the other.

// reader is a connection that runs statements in the snapshot.
type reader struct {
	*pgconn.PgConn
	// waiting is when the current read from its socket began, and nil between reads.
	waiting *waiting
}

type waiting = atomic.Pointer[time.Time]

// timedConn notes when a read begins.
type timedConn struct {
	net.Conn
	waiting *waiting
}

func (c timedConn) Read(p []byte) (int, error) {
	c.waiting.Store(new(time.Now()))
	defer c.waiting.Store(nil)
	return c.Conn.Read(p)
}

func timeReads(dial pgconn.DialFunc, into *waiting) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return timedConn{conn, into}, nil
	}
}

// silentFor is how long the statement has had neither bytes nor a sign of work from the server.
func (s *statement) silentFor() time.Duration {
	since := s.waiting.Load()
	if since == nil {
		return 0
	}
	return min(time.Since(*since), time.Since(s.seenWorking))
}

// endStalled asks the server about the statements that have been silent, and ends those that have stalled.
func (db *database) endStalled(ctx context.Context) error {
	var silent []*statement
	for _, s := range db.statements() {
		if s.silentFor() > db.patience.silence/4 {
			silent = append(silent, s)
		}
	}
	if silent == nil {
		return nil
	}
	// A transaction sees the activity as it first read it, unless that is cleared.
	results, err := db.holder.Exec(ctx, "SELECT pg_stat_clear_snapshot(); "+
		"SELECT pid FROM pg_stat_activity WHERE usename = session_user AND wait_event_type IS DISTINCT FROM 'Client'").ReadAll()
	if err != nil {
		return err
	}
	working := make(map[string]bool)
	for _, row := range results[1].Rows {
		working[string(row[0])] = true
	}
	for _, s := range silent {
		if working[s.pid] {
			s.seenWorking = time.Now()
		} else if s.silentFor() > db.patience.silence {
			if err := db.letGo(ctx, s, db.stalled()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (db *database) stalled() error {
	return fmt.Errorf("a connection to PostgreSQL carried nothing for %s. Check the network, and run again", db.patience.silence)
}

// exchange runs statements that take the server no time.
func (db *database) exchange(ctx context.Context, conn *pgconn.PgConn, sql string) ([]*pgconn.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, db.patience.silence, db.stalled())
	defer cancel()
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return results, err
}
