package consistency

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof/internal/mysqlconn"
	"github.com/rowproof/rowproof/internal/sqltext"
	"github.com/rowproof/rowproof/internal/work"
)

// defaultConnections is the most that we open to a server unless asked for more.
const defaultConnections = 4

// ViewOptions adjust [OpenView]. The zero value reads every table and takes no lock.
type ViewOptions struct {
	// Choose picks the tables to read from those that the address covers.
	// database is the one that the address names, if any. It is called again
	// if tables come or go while the snapshot opens.
	Choose func(database string, tables []TableName) ([]TableName, error)
	// Connections is how many to read on. The default is the CPU count, up to 4.
	Connections int
	// Lock gets the position under a brief LOCK TABLES ... READ.
	Lock bool
	// ExactFloats fills in [Row.Floats].
	ExactFloats bool
}

// View is a server's tables, held still in a read-only consistent snapshot on
// each of its connections. Its methods may be called from many goroutines.
type View struct {
	alignment
	opened   time.Time
	sessions []*mysqlconn.Session
	pool     *pool
	watcher  watcher
	swaps    string
	caveats  []string
	log      *serverLog
	names    []TableName
	tables   map[TableName]*liveTable

	exactFloats bool
	// leastPart is the size in bytes below which a key range is not worth its queries.
	leastPart int64
}

// OpenView connects to source, a mysql:// URL or a go-sql-driver DSN, and
// opens the snapshot. Close it soon: the server keeps old row versions for it.
func OpenView(ctx context.Context, source string, opts ViewOptions) (*View, error) {
	address, err := mysqlconn.ParseAddress(source)
	if err != nil {
		return nil, err
	}
	v := &View{exactFloats: opts.ExactFloats, leastPart: 8 << 20}
	v.watcher.connect = func(ctx context.Context) (*mysqlconn.Session, error) { return mysqlconn.Dial(ctx, address) }
	if err := v.connect(ctx, address, opts); err != nil {
		v.Close(ctx)
		return nil, err
	}
	return v, nil
}

func (v *View) connect(ctx context.Context, address mysqlconn.Address, opts ViewOptions) error {
	connections := opts.Connections
	if connections <= 0 {
		connections = min(work.Threads(0), defaultConnections)
	}
	for range connections {
		s, err := mysqlconn.Dial(ctx, address)
		if err != nil {
			return err
		}
		v.sessions = append(v.sessions, s)
	}
	var listed, chosen []TableName
	choose := func() ([]TableName, error) {
		database, names, err := listTables(ctx, v.sessions[0])
		switch {
		case err != nil:
			return nil, fmt.Errorf("list the tables: %w", err)
		case listed != nil && slices.Equal(names, listed):
			return chosen, nil
		}
		listed, chosen, v.caveats = slices.Clone(names), names, hiddenTables(ctx, v.sessions[0], database)
		if opts.Choose != nil {
			chosen, err = opts.Choose(database, names)
		}
		return chosen, err
	}
	return v.open(ctx, choose, func(a aligner) (alignment, error) {
		readable := slices.DeleteFunc(slices.Clone(v.names), func(n TableName) bool { return v.tables[n].err != nil })
		if !opts.Lock || len(readable) == 0 {
			return a.quiet(ctx)
		}
		locker, err := mysqlconn.Dial(ctx, address)
		if err != nil {
			return alignment{}, err
		}
		defer locker.Close(ctx)
		return a.lock(ctx, locker, readable)
	})
}

// Close ends the snapshot and closes the connections. No scan may be running.
func (v *View) Close(ctx context.Context) {
	for _, s := range v.sessions {
		s.Close(ctx)
	}
	v.sessions = nil
	v.watcher.close(ctx)
}

// Position returns the view's position. A table may have one of its own: see Summarize.
func (v *View) Position() Position { return v.position }

// Time returns when the snapshot opened, by this machine's clock.
func (v *View) Time() time.Time { return v.opened }

// Connections returns how many parts can be scanned at once.
func (v *View) Connections() int { return len(v.sessions) }

// Caveats say if the user's grants may hide tables from the view.
func (v *View) Caveats() []string { return slices.Clone(v.caveats) }

// Tables returns the names of the chosen tables.
func (v *View) Tables() []TableName { return slices.Clone(v.names) }

// Read describes a table and divides its rows into parts. There are several
// only if the table is big and all the connections share the snapshot.
func (v *View) Read(ctx context.Context, name TableName) (Table, []Part, error) {
	t, err := v.table(name)
	if err != nil {
		return Table{TableName: name}, nil, err
	}
	parts, err := v.split(ctx, t, t.allColumns(), "")
	return t.Table, parts, err
}

// Select is like Read, but has the server send less.
func (v *View) Select(ctx context.Context, name TableName, selection Selection) ([]Part, error) {
	t, err := v.table(name)
	if err != nil {
		return nil, err
	}
	condition, err := t.condition(selection.Where)
	if err != nil {
		return nil, err
	}
	return v.split(ctx, t, selection.Columns, condition)
}

// IsEmpty reports whether a table has no rows, and reads at most one.
func (v *View) IsEmpty(ctx context.Context, name TableName) (empty bool, err error) {
	t, err := v.table(name)
	if err != nil {
		return false, err
	}
	err = v.pool.with(ctx, func(s *mysqlconn.Session) error {
		rows, err := s.Query(ctx, "SELECT 1 FROM "+t.sql()+" LIMIT 1")
		empty = err == nil && len(rows) == 0
		return err
	})
	return empty, err
}

func (v *View) table(name TableName) (*liveTable, error) {
	t := v.tables[name]
	if t == nil {
		return nil, errors.New("the table is not in the view")
	}
	return t, t.err
}

// Summarize describes a table whose parts have all been scanned into sum.
func (v *View) Summarize(ctx context.Context, name TableName, sum *Hasher) (Summary, error) {
	t, err := v.table(name)
	if err != nil {
		return Summary{}, err
	}
	position, err := v.positionOf(ctx, t)
	summary := Summary{Table: t.Table, Rows: sum.Count(), Digest: sum.Digest(), Caveats: []string{}}
	if t.versioned {
		summary.Caveats = append(summary.Caveats, "the table is system-versioned, and only its current rows are read, without their history")
	}
	if !position.Exact {
		summary.Position = &position
	}
	return summary, err
}

// positionOf returns the position of a table that has been read. If the
// server has moved meanwhile, the snapshot may not have held the table still.
func (v *View) positionOf(ctx context.Context, t *liveTable) (Position, error) {
	p := v.position
	if !p.Exact {
		return p, nil
	}
	still, err := v.stillAt(ctx)
	if still || err != nil {
		return p, err
	}
	if !t.transactional() {
		return p.inexact(fmt.Sprintf("%s keeps no snapshot, and the server was written to during the scan", t.engine)), nil
	}
	switch how, err := v.watcher.changed(ctx, t, v.swaps); {
	case err != nil:
		return p.inexact(fmt.Sprintf("DDL during the scan cannot be ruled out: %v", err)), ctx.Err()
	case how != "":
		return p.inexact(how), nil
	}
	return p, nil
}

// stillAt reports whether the server has committed nothing since the view's position.
func (v *View) stillAt(ctx context.Context) (still bool, err error) {
	err = v.pool.with(ctx, func(s *mysqlconn.Session) error {
		still, err = v.log.stillAt(ctx, s, v.position)
		return err
	})
	return still, err
}

// Relate places a recorded position relative to the rows of a table that has
// been read, as its Summary describes them. For Unknown it also says why.
func (v *View) Relate(ctx context.Context, recorded Position, table Summary) (relation Relation, why string, err error) {
	relation = v.log.relate(recorded, v.position)
	if t := v.tables[table.TableName]; t != nil && table.Position != nil {
		// The rows are from some moment between the view's position and now,
		// and from no one moment if the snapshot did not hold the table still.
		still, err := v.stillAt(ctx)
		switch held := t.transactional() && !v.position.Exact; {
		case err != nil:
			return Unknown, "", err
		case still:
		case relation == Same:
			relation = Past
		case !held && (relation == Absent || relation == Unrelated):
			return Unknown, "the snapshot on the server did not hold this table still", nil
		}
	}
	if relation == Unknown {
		if why = v.log.blind; why == "" {
			why = fmt.Sprintf("the recorded position (%s) and the server's (%s) cannot be compared", recorded, v.position)
		}
	}
	return relation, why, nil
}

// Lacks reports whether the server has no such base table. information_schema
// also leaves out tables that the user may not read; that is an error here.
func (v *View) Lacks(ctx context.Context, name TableName) (lacks bool, err error) {
	err = v.pool.with(ctx, func(s *mysqlconn.Session) error {
		rows, err := s.Query(ctx, "SHOW CREATE TABLE "+sqltext.Table(name.Schema, name.Table))
		if mysqlconn.Denied(err) {
			return fmt.Errorf("%w; GRANT SELECT on the table, or exclude it", err)
		}
		isView := len(rows) == 1 && len(rows[0]) > 2
		if lacks = isView || mysqlconn.Missing(err); lacks {
			return nil
		}
		return err
	})
	return lacks, err
}
