package postgres

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rowproof/rowproof/internal/base/work"
)

// tick is the time between two looks at the locks, each of which takes the lock manager's attention.
const tick = 500 * time.Millisecond

// patience is how long each end waits for the other.
type patience struct {
	// silence is how long the server may take over what should come at once.
	silence time.Duration
	// frozen is how long the holder may say nothing before the server drops the run.
	frozen time.Duration
}

// statement is one that a backend is running.
type statement struct {
	pid     string
	waiting *waiting
	// end lets go of it. yielded is the reason if DDL waits behind it.
	end     context.CancelCauseFunc
	yielded error
	// seenWorking is when the server last said that the backend was busy. Only the watcher uses it.
	seenWorking time.Time
}

// track has a statement watched, until done is called.
func (db *database) track(s *statement) (done func()) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.running[s] = true
	return func() {
		db.mu.Lock()
		defer db.mu.Unlock()
		delete(db.running, s)
	}
}

func (db *database) statements() []*statement {
	db.mu.Lock()
	defer db.mu.Unlock()
	return slices.Collect(maps.Keys(db.running))
}

// watch ends a statement that is in the way or has stalled, and all of them if the server goes silent.
func (db *database) watch() {
	for work.Sleep(db.life, tick) == nil {
		ctx, cancel := context.WithTimeout(db.life, db.patience.silence)
		err := db.yieldToDDL(ctx)
		if err == nil {
			err = db.endStalled(ctx)
		}
		cancel()
		if err != nil {
			db.end(fmt.Errorf("the connection that holds the read-only transaction was lost, as when a run is stopped for a minute: %w. Run again", err))
			return
		}
	}
}

func (db *database) yieldToDDL(ctx context.Context) error {
	blockers, err := querier(db.holder).All(ctx, "SELECT unnest(pg_blocking_pids(pid)) FROM pg_locks WHERE NOT granted AND locktype = 'relation'")
	for _, s := range db.statements() {
		if err == nil && slices.ContainsFunc(blockers, func(row []string) bool { return row[0] == s.pid }) {
			err = db.letGo(ctx, s, s.yielded)
		}
	}
	return err
}

// letGo ends a statement at both ends. Over a stalled connection the server would not learn that it was closed, and would keep its locks.
func (db *database) letGo(ctx context.Context, s *statement, why error) error {
	s.end(why)
	return db.holder.Exec(ctx, db.badge.endReaders()+" AND pid = "+db.dialect.String(s.pid)).Close()
}
