// Package live reads the tables of a MySQL or MariaDB server at one position,
// inside a read-only snapshot, rewound from the binary log where need be.
package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/guard"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Options adjust [Open]. The zero value reads every table and takes no lock.
type Options struct {
	// Choose picks the tables to read from those that the address covers.
	// database is the one that the address names, if any. It is called again
	// if tables come or go while the snapshot opens.
	Choose func(database string, tables []rowproof.TableName) ([]rowproof.TableName, error)
	// Reaches reports whether the run takes in tables of a database without
	// naming each, as [pattern.Reaches] does. If the user's grants may hide
	// such a table, Open fails with [ErrHiddenTables]. It is called after Choose.
	Reaches func(schema string) bool
	// StoredElsewhere is as in [rows.Request].
	StoredElsewhere func(context.Context, rowproof.TableName, []string) ([]string, error)
	// StoredGenerated has each row end with the table's stored generated columns. See [View.Trailing].
	StoredGenerated bool
	// Connections is how many to read on. The default is the CPU count, up to 4.
	Connections int
	// Lock gets the position under a brief LOCK TABLES ... READ.
	Lock bool
	// AsFollower finds what the server has applied as a replica, for [View.Applied].
	AsFollower bool
	// ExactFloats fills in [rowproof.Row.Floats].
	ExactFloats bool
	// Rewind has the tables read as they stood at its position. If that is not exact, or
	// a table cannot be rewound, it is read as it is now: ask [View.Relate]. Without
	// Rewind, a server that gives no pause is rewound to just before the snapshots.
	Rewind *rows.Rewind
	// Memory is the budget in bytes for a rewind, by default 512 MiB. TempDir takes what exceeds it.
	Memory  int64
	TempDir string
	Limits  rowproof.Limits

	// definesLate is for a caller that needs no table's CREATE TABLE before its summary.
	definesLate bool
	// hurried cuts the wait for a pause short, if a rewind will do as well.
	hurried bool
	// awaited are tables on which DDL must end before any is listed.
	awaited []rowproof.TableName
	// follows, if set, is an earlier view, to whose very server this one must connect.
	follows *View
}

// View is a server's tables, held still in a read-only consistent snapshot on
// each of its connections. Its methods may be called from many goroutines.
type View struct {
	alignment
	opened   time.Time
	sessions []*conn.Session
	// awaitSessions completes sessions. It is nil for a borrowed one.
	awaitSessions func() error
	pool          *pool
	guard         *guard.Guard
	fuse          *conn.Fuse
	watcher       watcher
	alibis        alibis
	ahead         readAhead
	swaps         int64
	caveats       []string
	log           *serverLog
	names         []rowproof.TableName
	tables        map[rowproof.TableName]*liveTable
	past          past
	// following is set only on request.
	following following
	// renewer is nil for a borrowed session.
	renewer *renewer
	// sequelOf is the run's header, if the view is to read some of its tables again.
	sequelOf *Header
	// continues is the header of an earlier run, if the view is to finish that.
	continues *Header
	// borrowed is set when the one session is the caller's, and there is no address for another.
	borrowed bool

	// throttled is set under a limit on the rate.
	throttled bool
	// definesLate has the small tables' definitions read with their rows, which saves the server opening each twice.
	definesLate bool

	quietWait       time.Duration
	exactFloats     bool
	storedGenerated bool
	storedElsewhere func(context.Context, rowproof.TableName, []string) ([]string, error)
	// leastPart is the size in bytes below which a key range is not worth its queries.
	leastPart int64
}

// Open connects to source, a mysql:// URL or a go-sql-driver DSN, and
// opens the snapshot. Close it soon: the server keeps old row versions for it.
func Open(ctx context.Context, source string, opts Options) (*View, error) {
	return openView(ctx, source, opts, quietWait)
}

func openView(ctx context.Context, source string, opts Options, quietWait time.Duration) (*View, error) {
	v, err := dial(ctx, source, opts, quietWait)
	if err != nil {
		return nil, err
	}
	if err := v.hold(ctx, opts); err != nil {
		v.Close(ctx)
		return nil, err
	}
	return v, nil
}

// dial starts the guard, and opens the first session. The view holds nothing yet.
func dial(ctx context.Context, source string, opts Options, quietWait time.Duration) (*View, error) {
	address, err := conn.ParseAddress(source)
	if err != nil {
		return nil, err
	}
	address = address.Limited(opts.Limits.MaxRate)
	if opts.follows != nil {
		address = address.OnServerOf(opts.follows.past.opts.Address)
	}
	v := &View{leastPart: 8 << 20, quietWait: quietWait}
	v.past.opts = rewind.Options{Address: address, Memory: opts.Memory, TempDir: opts.TempDir}
	v.watcher.connect = func(ctx context.Context) (*conn.Session, error) { return conn.DialOrShare(ctx, address) }
	if v.guard, err = guard.Start(ctx, address, guardLimits(opts.Limits)); err != nil {
		return nil, err
	}
	v.past.opts.Pause = v.guard.Wait
	err = v.guard.Do(ctx, func(ctx context.Context) error {
		first, err := conn.Dial(ctx, address)
		if err == nil {
			v.adopt(first)
		}
		return err
	})
	if err != nil {
		v.Close(ctx)
		return nil, err
	}
	return v, nil
}

// hold opens the other sessions, and a snapshot on each.
func (v *View) hold(ctx context.Context, opts Options) error {
	v.exactFloats = opts.ExactFloats
	v.storedGenerated = opts.StoredGenerated
	v.storedElsewhere = opts.StoredElsewhere
	v.throttled = opts.Limits.MaxRate > 0
	// A table with no definition counts as fragile, which would keep a read view through a pause.
	v.definesLate = opts.definesLate && opts.Rewind == nil && !v.guard.Paces()
	err := v.guard.Do(ctx, func(ctx context.Context) error { return v.connect(ctx, v.past.opts.Address, opts) })
	if err == nil {
		v.startRenewing(ctx, opts.Limits)
		v.ahead.start(v.findSmall(), len(v.sessions))
	}
	return err
}

func (v *View) connect(ctx context.Context, address conn.Address, opts Options) error {
	v.startDialing(ctx, address, opts.Connections)
	defer func() { _ = v.awaitSessions() }() // after a failure, so that Close finds them
	if err := v.guard.Wait(ctx); err != nil {
		return err
	}
	if err := awaitDDL(ctx, v.sessions[0], opts.awaited); err != nil {
		return err
	}
	var listed, chosen []rowproof.TableName
	choose := func() ([]rowproof.TableName, error) {
		database, names, err := listTables(ctx, v.sessions[0])
		switch {
		case err != nil:
			return nil, fmt.Errorf("list the tables: %w", err)
		case listed != nil && slices.Equal(names, listed) && !v.past.followsDDL(): // the log may show a rename
			return chosen, nil
		}
		listed, chosen = slices.Clone(names), names
		if opts.Choose != nil {
			chosen, err = opts.Choose(database, names)
		}
		if err == nil && opts.Reaches != nil {
			err = checkVisible(ctx, v.sessions[0], database, listed, opts.Reaches)
		}
		return chosen, err
	}
	err := v.open(ctx, choose, func(a aligner) (alignment, error) {
		byOwnLog := func() (alignment, error) {
			opened, err := v.align(ctx, a, address, opts)
			if err != nil {
				return opened, err
			}
			return v.placeKeyless(ctx, a, opened)
		}
		if opts.AsFollower {
			return v.alignFollower(ctx, a, byOwnLog)
		}
		return byOwnLog()
	})
	if err != nil {
		return err
	}
	v.guard.Opened(v.opened)
	v.takeNamesThen()
	if err := v.finishWindow(ctx); err != nil {
		return err
	}
	v.fuse.Light(ctx) // if there was no room before, the rewind has left some
	return nil
}

// align ties the snapshots to a position, by whichever method the options and the server allow.
func (v *View) align(ctx context.Context, a aligner, address conn.Address, opts Options) (alignment, error) {
	present := func(wait time.Duration) (alignment, error) {
		readable := slices.DeleteFunc(slices.Clone(v.names), func(n rowproof.TableName) bool { return v.tables[n].err != nil })
		if !opts.Lock || len(readable) == 0 {
			return a.quiet(ctx, wait)
		}
		locker, err := conn.Dial(ctx, address.Impatient(lockPatience))
		if err != nil {
			return alignment{}, err
		}
		defer locker.Close(ctx)
		return a.lock(ctx, locker, readable, wait)
	}
	if opts.Rewind != nil && opts.Rewind.Position.Exact {
		v.past.asked = opts.Rewind
		return v.alignPast(ctx, a, present)
	}
	wait := v.quietWait
	if opts.hurried && v.rewindsWell() {
		wait = min(wait, hurriedWait)
	}
	result, err := present(wait)
	if err != nil || result.position.Exact {
		v.past.close(ctx)
		return result, err
	}
	if opts.Rewind != nil { // the caller compares with the tables now, and needs no position
		return result, nil
	}
	return v.alignBusy(ctx, a, result)
}

// Close ends the snapshot and closes the connections. No scan may be running.
func (v *View) Close(ctx context.Context) {
	v.renewer.close(ctx)
	v.fuse.Close(ctx)
	v.guard.Stop()
	// Together, since each may have a statement to end on a server that does not answer.
	_ = work.Each(context.WithoutCancel(ctx), len(v.sessions), len(v.sessions), func(ctx context.Context, i int) error {
		v.sessions[i].Close(ctx)
		return nil
	})
	v.sessions = nil
	v.watcher.close(ctx)
	v.past.close(ctx)
}

// Time returns when the snapshot opened, by this machine's clock.
func (v *View) Time() time.Time { return v.opened }

// Connections returns how many parts can be scanned at once.
func (v *View) Connections() int { return len(v.sessions) }

// Caveats name what may make the view as a whole fall short.
func (v *View) Caveats() []string { return slices.Clone(v.caveats) }

// Tables returns the names of the chosen tables.
func (v *View) Tables() []rowproof.TableName { return slices.Clone(v.names) }

// Describe gives a table's columns and key.
func (v *View) Describe(name rowproof.TableName) (rowproof.Table, error) {
	t, err := v.table(name)
	if err != nil {
		return rowproof.Table{TableName: name}, err
	}
	return t.described(), nil
}

// Read describes a table and divides its rows into parts. There are several
// only if the table is big, and the connections share the snapshot or it is rewound.
func (v *View) Read(ctx context.Context, name rowproof.TableName) (rowproof.Table, []rowproof.Part, error) {
	t, err := v.table(name)
	if err != nil {
		return rowproof.Table{TableName: name}, nil, err
	}
	parts, err := v.parts(ctx, t, t.allColumns(), "")
	return t.described(), t.moveTrailing(parts), err
}

// Select is like Read, but has the server send less.
func (v *View) Select(ctx context.Context, name rowproof.TableName, selection rows.Selection) ([]rowproof.Part, error) {
	t, err := v.table(name)
	if err != nil {
		return nil, err
	}
	condition, err := t.condition(selection.Where)
	if err != nil {
		return nil, err
	}
	return v.parts(ctx, t, selection.Columns, condition)
}

func (v *View) tablesOf(names []rowproof.TableName) []*liveTable {
	tables := make([]*liveTable, len(names))
	for i, name := range names {
		tables[i] = v.tables[name]
	}
	return tables
}

func (v *View) table(name rowproof.TableName) (*liveTable, error) {
	t := v.tables[name]
	if t == nil {
		return nil, errors.New("the table is not in the view")
	}
	return t, t.err
}

// lacks reports whether the server has no such base table. information_schema
// also leaves out tables that the user may not read; that is an error here.
func (v *View) lacks(ctx context.Context, name rowproof.TableName) (lacks bool, err error) {
	err = v.pool.with(ctx, func(ctx context.Context, s *conn.Session) error {
		rows, err := s.Query(ctx, "SHOW CREATE TABLE "+sqltext.Table(name.Schema, name.Table))
		if conn.Denied(err) {
			return fmt.Errorf("%w. %s", err, s.Grantee(ctx).Needs("SELECT ON "+sqltext.Table(name.Schema, name.Table)))
		}
		isView := len(rows) == 1 && len(rows[0]) > 2
		if lacks = isView || conn.Missing(err); lacks {
			return nil
		}
		return err
	})
	return lacks, err
}
