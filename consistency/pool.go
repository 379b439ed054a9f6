package consistency

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/rowproof/rowproof/internal/mysqlconn"
)

// savepoint marks the start of each session's snapshot.
const savepoint = "rowproof"

// pool lends out the sessions of a view. A session that has left its snapshot
// would go on to read newer rows without complaint, so it is never lent again.
type pool struct {
	idle  chan *mysqlconn.Session
	empty chan struct{} // closed when the last session is lost

	mu    sync.Mutex
	alive int
}

func newPool(ctx context.Context, sessions []*mysqlconn.Session) (*pool, error) {
	p := &pool{idle: make(chan *mysqlconn.Session, len(sessions)), empty: make(chan struct{}), alive: len(sessions)}
	for _, s := range sessions {
		if err := s.Exec(ctx, "SAVEPOINT "+savepoint); err != nil {
			return nil, err
		}
		p.idle <- s
	}
	return p, nil
}

// with runs f on a session that is inside its snapshot before and after.
func (p *pool) with(ctx context.Context, f func(*mysqlconn.Session) error) error {
	var s *mysqlconn.Session
	select {
	case s = <-p.idle:
	case <-p.empty:
		return errors.New("every connection to the server was lost, and the snapshot with them")
	case <-ctx.Done():
		return ctx.Err()
	}
	kept := false
	defer func() { p.release(s, kept) }()
	err := f(s)
	// On MySQL this frees the table's metadata lock, so that DDL need not wait
	// for the whole run; MariaDB keeps it. It fails if the transaction is gone.
	errRelease := s.Exec(ctx, "ROLLBACK TO SAVEPOINT "+savepoint)
	if kept = errRelease == nil; !kept && err == nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("the snapshot was lost: %w", errRelease))
	}
	return err
}

func (p *pool) release(s *mysqlconn.Session, kept bool) {
	if kept {
		p.idle <- s
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.alive--; p.alive == 0 {
		close(p.empty)
	}
}
