package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

const (
	// lagPause is the rest between two looks at a lagging replica.
	lagPause = 100 * time.Millisecond
	// shortReading is a time in which little can have been added to the log.
	shortReading = time.Second
)

// past turns a view's tables back to one position: the one asked for, or on a
// busy server the one just before its snapshots opened.
type past struct {
	opts rewind.Options
	// asked is nil if the view picks the position.
	asked *rows.Rewind

	position rowproof.Position
	window   *rewind.Window
	// wanted, if set, are the tables to find by their names at the position. namesThen has those, by the present names.
	wanted    []rowproof.TableName
	namesThen map[rowproof.TableName]rowproof.TableName
	// obstacle is why there is no window.
	obstacle *history.Obstacle
	// end is how far the window reaches.
	end gtid.Coordinate
	// still is set when the snapshots are at the window's very end.
	still bool
}

// aligning opens the snapshots. It looks for a pause between commits for up to wait.
type aligning func(wait time.Duration) (alignment, error)

// alignPast opens the snapshots for a view that was asked for a position. It
// reads most of the log first, so that they are held briefly.
func (v *View) alignPast(ctx context.Context, a aligner, align aligning) (alignment, error) {
	p, recorded := &v.past, v.past.asked.Position
	const filterCaveat = "the binary log has a filter, so DDL that was run from a filtered database is not seen"
	if v.log.hasFilter() && !slices.Contains(v.caveats, filterCaveat) {
		v.caveats = append(v.caveats, filterCaveat)
	}
	if p.window == nil && p.obstacle == nil {
		relation, err := a.await(ctx, recorded, p.asked.Wait)
		if err != nil {
			return alignment{}, err
		}
		if relation == history.Same {
			if result, err := align(0); err != nil || result.position.Exact && v.log.relate(recorded, result.position) == history.Same {
				return result, err
			}
		}
		if relation == history.Same || relation == history.Past {
			if err := v.openWindow(ctx, a, recorded); err != nil {
				return alignment{}, err
			}
		}
	}
	if p.window == nil || p.window.Blocked() != nil || p.window.Keyless() != nil || slices.ContainsFunc(v.names, func(n rowproof.TableName) bool { return v.tables[n].needsPause() }) {
		return align(v.quietWait)
	}
	return align(0)
}

// rewindsWell reports whether the ordinary writes of a moment can be undone in every table.
func (v *View) rewindsWell() bool {
	mayResist := func(name rowproof.TableName) bool {
		t := v.tables[name]
		return t.needsPause() || t.versioned || t.mayCascade()
	}
	return v.log.obstacle() == nil && v.log.logsWholeRows && !slices.ContainsFunc(v.names, mayResist)
}

// needsPause reports whether a table can be rewound only from an exact position.
func (t *liveTable) needsPause() bool { return len(t.Key) == 0 || !t.transactional() }

// await waits for the server to have applied a position that it may yet receive.
func (a aligner) await(ctx context.Context, recorded rowproof.Position, wait time.Duration) (history.Relation, error) {
	for deadline := time.Now().Add(wait); ; {
		now, err := a.log.read(ctx, a.sessions[0])
		relation := a.log.relate(recorded, now)
		// A replica of several sources can be ahead on one and behind on another.
		if lags := relation == history.Ahead || relation == history.Diverged && a.log.byGTID(recorded); err != nil || !lags || !time.Now().Before(deadline) {
			return relation, err
		}
		if err := work.Sleep(ctx, min(lagPause, time.Until(deadline))); err != nil {
			return history.Unknown, err
		}
	}
}

func (v *View) openWindow(ctx context.Context, a aligner, recorded rowproof.Position) (err error) {
	p := &v.past
	if p.obstacle = v.log.obstacle(); p.obstacle != nil {
		return nil
	}
	target := v.log.targetAt(recorded)
	target.Time = p.asked.Time
	if p.position = (rowproof.Position{BinlogFile: recorded.BinlogFile, BinlogOffset: recorded.BinlogOffset}); target.ByGTID {
		p.position = rowproof.Position{GTIDSet: recorded.GTIDSet}
	}
	end, err := v.log.read(ctx, a.sessions[0])
	if err != nil {
		return err
	}
	// Only MySQL's GTIDs say that a transaction is visible, and not just logged.
	if a.sessions[0].MariaDB || !target.ByGTID {
		settled, err := a.settle(ctx, end)
		if err != nil {
			return err
		}
		// An exact position that was read here was visible here.
		if !settled && target.Trust != rewind.Recorded {
			p.obstacle = history.Blocked(diff.ReasonSourceBehind,
				"the server has logged a commit that readers cannot see yet, and the position may include it. Run again when that commit has ended")
			return nil
		}
	}
	began := time.Now()
	if err := v.readWindow(ctx, target, end); err != nil {
		return err
	}
	return v.catchUp(ctx, a.sessions[0], time.Since(began))
}

// catchUp reads what was logged during a long reading, which would otherwise be read
// with the snapshots open. It stops when a reading is short, or gains too little on the log.
func (v *View) catchUp(ctx context.Context, s *conn.Session, took time.Duration) error {
	defer v.guard.Busy()()
	for gains := true; gains && took > shortReading; {
		began := time.Now()
		end, err := v.log.read(ctx, s)
		if err != nil {
			return err
		}
		if err := v.past.window.Advance(ctx, logEndOf(end)); err != nil {
			return err
		}
		gains = time.Since(began) < took*3/4
		took = time.Since(began)
	}
	return nil
}

// alignBusy opens the snapshots of a server that gave no pause. They need not
// agree: each is rewound to the log's end from just before them.
func (v *View) alignBusy(ctx context.Context, a aligner, busy alignment) (alignment, error) {
	p := &v.past
	if p.window != nil || v.log.needsGTIDs() {
		return busy, nil
	}
	if p.obstacle = v.log.obstacle(); p.obstacle != nil {
		return busy, nil
	}
	if !v.log.gtids {
		return busy, v.openSettledWindow(ctx, busy.position)
	}
	from, err := a.readCommitted(ctx)
	settled := true
	if err == nil && !a.sessions[0].MariaDB {
		if settled, err = a.settle(ctx, from); err == nil {
			from.GTIDSet, err = v.log.readGTIDs(ctx, a.sessions[0])
		}
	}
	if err != nil {
		return alignment{}, err
	}
	target := rewind.Target{At: coordinateOf(from), Trust: rewind.Fresh}
	target.GTIDs, _ = gtid.Parse(from.GTIDSet) // the server's own
	if p.position = from; !settled {           // the log's end may hold what no snapshot will see
		target.ByGTID, target.At, p.position = true, gtid.Coordinate{}, rowproof.Position{GTIDSet: from.GTIDSet}
	}
	if err := v.readWindow(ctx, target, from); err != nil {
		return alignment{}, err
	}
	return a.unaligned(ctx, busy.position.Reason)
}

// openSettledWindow is for MySQL without GTIDs. An inexact position there has
// an offset only if it had settled before the snapshots opened.
func (v *View) openSettledWindow(ctx context.Context, from rowproof.Position) error {
	if from.BinlogFile == "" {
		return nil
	}
	v.past.position = rowproof.Position{BinlogFile: from.BinlogFile, BinlogOffset: from.BinlogOffset}
	return v.readWindow(ctx, rewind.Target{At: coordinateOf(from), Trust: rewind.Fresh}, from)
}

func (v *View) readWindow(ctx context.Context, target rewind.Target, end rowproof.Position) (err error) {
	p := &v.past
	opts := v.rewindOptions()
	if err := v.defineBeforeScans(ctx, v.tablesOf(v.names)); err != nil {
		return err
	}
	names := v.names
	if p.followsDDL() {
		opts.Stored, opts.Weigh = p.asked.Stored, v.weigh
		names = p.wanted
	}
	for _, name := range names {
		switch t := v.tables[name]; {
		case p.excepts(name) || v.log.filters(name.Schema):
		case t == nil: // it may have another name now
			opts.Tables = append(opts.Tables, rewind.Table{Name: binlog.Name(name)})
		case t.err == nil:
			opts.Tables = append(opts.Tables, t.forRewind())
		}
	}
	defer v.guard.Busy()()
	p.window, err = rewind.Open(ctx, opts, target, logEndOf(end))
	return err
}

func (p *past) excepts(name rowproof.TableName) bool {
	return p.asked != nil && slices.Contains(p.asked.Except, name)
}

// finishWindow reads the log up to an end that follows all that the snapshots can see.
func (v *View) finishWindow(ctx context.Context) error {
	p, end := &v.past, v.position
	if p.window == nil {
		return nil
	}
	if v.placed != nil {
		end = v.placed.end
	} else if !end.Exact {
		if err := v.pool.with(ctx, func(ctx context.Context, s *conn.Session) (err error) { end, err = v.log.read(ctx, s); return err }); err != nil {
			return err
		}
	}
	defer v.guard.Busy()()
	if err := p.window.Finish(ctx, logEndOf(end)); err != nil {
		return err
	}
	if p.obstacle = p.window.Blocked(); p.obstacle != nil {
		p.close(ctx)
		return nil
	}
	p.end = coordinateOf(end)
	p.still = v.position.Exact || !v.log.gtids && coordinateOf(end) == coordinateOf(v.position)
	if p.asked == nil && p.position.BinlogFile != "" && !v.sessions[0].MariaDB {
		executed, _ := gtid.Parse(p.position.GTIDSet) // the server's own
		p.position.GTIDSet = executed.Without(p.window.Passed()).String()
	}
	p.position.Server, p.position.Exact, p.position.Method = v.log.server, true, rowproof.MethodRewind
	p.position.RewoundFrom, p.position.Undone = end.String(), p.window.Transactions()
	v.checkTables()
	if p.window.Strangers() {
		v.caveats = append(v.caveats, "transactions that the position does not name, and that the server logged before it, were not undone")
	}
	return nil
}

func (p *past) close(ctx context.Context) {
	if p.window != nil {
		p.window.Close(ctx)
		p.window = nil
	}
}

// undo returns what turns a table back. If it is nil, the table is read as it
// is now. covered is also set for a table out of the view that no DDL named.
func (v *View) undo(name rowproof.TableName) (undo *rewind.Undo, covered bool, obstacle *history.Obstacle) {
	p, t := &v.past, v.tables[name]
	if v.log.filters(name.Schema) {
		return nil, false, v.log.filtered(name.Schema)
	}
	if p.window == nil || p.excepts(name) {
		return nil, false, p.obstacle
	}
	switch undo, obstacle = p.window.Undo(binlog.Name(name)); {
	case obstacle != nil || t == nil:
		return nil, obstacle == nil, obstacle
	case undo == nil:
		return nil, false, history.Blocked(diff.ReasonSchemaChanged, "DDL changed the table while the binary log was read. Run again")
	case t.merged || t.volatile():
		return nil, false, t.untraced()
	case len(undo.Key) == 0 && undo.Transactions > 0 && !p.still && !v.placed.covers(t):
		return nil, false, history.Blocked(diff.ReasonKeylessTable, "the table has no unique NOT NULL key, so it is rewound only from an exact position, and %s", v.position.Reason)
	}
	return undo, true, nil
}

func (t *liveTable) untraced() *history.Obstacle {
	return history.Blocked(diff.ReasonNonTransactional, "the rows of this %s table can change without the binary log naming it. Convert it to InnoDB%s", t.engine, history.ThenNewBaseline)
}

// checkReached fails unless the view is at the position that was asked for.
func (v *View) checkReached() error {
	recorded := v.past.asked.Position
	why := ""
	switch relation := v.log.relate(recorded, v.position); {
	case v.past.window != nil, relation == history.Same && v.position.Exact:
		return nil
	case cmp.Or(v.past.obstacle, v.log.blind) != nil:
		why = cmp.Or(v.past.obstacle, v.log.blind).Detail
	case relation == history.Ahead:
		why = fmt.Sprintf("the server has yet to reach it, and is at %s. To wait for it: --wait %s", v.position, history.LongerWait(v.past.asked.Wait))
	default:
		why = fmt.Sprintf("it is not in the history of this server, which is at %s. Use the server that the position came from", v.position)
	}
	return errors.New("cannot rewind to " + recorded.String() + ": " + why)
}

// departed names the tables that may have been there at the position, and are not now.
func (v *View) departed(database string, present []rowproof.TableName) (names []rowproof.TableName) {
	if v.past.window == nil {
		return nil
	}
	for _, logged := range v.past.window.Preexisting() {
		name := rowproof.TableName(logged)
		if (name.Schema == database || database == "" && !mysqltext.IsSystemSchema(name.Schema)) && !slices.Contains(present, name) {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, rowproof.TableName.Compare)
	return names
}

// rewindOptions are the run's, with what the server has said of its log and of the user.
func (v *View) rewindOptions() rewind.Options {
	opts := v.past.opts
	opts.FoldNames = v.log.foldsNames
	opts.Filtered = v.log.filters
	opts.Grantee = v.log.grantee
	return opts
}
