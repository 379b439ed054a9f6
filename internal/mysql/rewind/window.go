// Package rewind works out, from a server's binary log, how to turn its tables
// back to an earlier position, or why that cannot be done.
//
// Invariant: for a table without an obstacle, every change that a snapshot
// opened before the window's end can see, and that the target does not
// include, is in the window. So a row whose key the window did not touch is
// as it was at the target, and a touched key's first before-image is too. The
// exceptions are the rows and the columns that its [Undo] says are in doubt.
//
// A window is read in two steps. [Open] reads most of it before the snapshots
// open, so that they are held briefly, and [Window.Finish] reads the rest. A
// fault of the server or its log becomes an obstacle. Only a fault of this
// machine, or a connection that cannot be trusted, is an error.
package rewind

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/spill"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/cascade"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/rows"
)

// Options say what to rewind, and with what.
type Options struct {
	Address conn.Address
	Tables  []Table
	// FoldNames is set when the server ignores the case of tables' names.
	FoldNames bool
	// Filtered reports whether the log leaves out a database.
	Filtered func(schema string) bool
	// Grantee is the account to name if the log is denied.
	Grantee conn.Grantee
	// Pause is called now and then while the log is read, and may wait.
	Pause func(context.Context) error
	// Stored, if set, is the snapshot at the target. DDL is then followed from its definitions,
	// and an obstacle to some rows or columns spoils only those. Weigh must be set with it.
	Stored rows.Stored
	Weigh  cascade.Weigh
	// Memory is the budget in bytes. TempDir takes what exceeds it.
	Memory  int64
	TempDir string
}

// End is how far the log reaches.
type End struct {
	At gtid.Coordinate
	// Executed is MySQL's gtid_executed, read before At.
	Executed gtid.Set
}

// Window is the part of a log that follows a target.
type Window struct {
	session *conn.Session
	dump    binlog.Dump
	reader  *binlog.Reader
	xa      *xaFollower
	*recorder
}

// Open reads the log from target to end, which may be the target itself.
//
// An obstacle to all the tables is no error: the window then reports it for
// each. Close the window.
func Open(ctx context.Context, opts Options, target Target, end End) (*Window, error) {
	w := newWindow(opts)
	var err error
	if w.session, err = conn.Dial(ctx, opts.Address); err == nil {
		err = w.open(ctx, target, end)
	}
	if err := w.blockOrFail(ctx, err); err != nil {
		w.Close(ctx)
		return nil, err
	}
	return w, nil
}

func newWindow(opts Options) *Window {
	opts.Memory = cmp.Or(opts.Memory, spill.DefaultMemory)
	return &Window{recorder: newRecorder(opts, false), dump: binlog.FromServer(opts.Address)}
}

func (w *Window) open(ctx context.Context, target Target, end End) error {
	w.startOver(hints{})
	if err := w.read(ctx, target, end); err != nil {
		return err
	}
	if found := w.findHints(); found != nil {
		w.startOver(*found)
		return w.read(ctx, target, end)
	}
	return nil
}

// startOver forgets all that has been read.
func (w *Window) startOver(with hints) {
	if w.reader != nil {
		w.reader.Close()
		w.reader = nil
	}
	w.close()
	w.recorder = newRecorder(w.opts, w.session.MariaDB)
	w.hints = with
}

func (w *Window) read(ctx context.Context, target Target, end End) error {
	if hinted := target.ByGTID && target.Trust >= Recorded; hinted {
		if err := w.prepare(ctx, target, true); err != nil {
			return err
		}
		err := w.startReading(ctx, end, w.recorder)
		if err == nil && w.divider.from.Compare(end.At) <= 0 {
			return nil
		}
		// A hint that is past the end, off a boundary or ahead of the GTIDs costs only this try.
		w.startOver(w.hints)
	}
	if err := w.prepare(ctx, target, false); err != nil {
		return err
	}
	return w.startReading(ctx, end, w.recorder)
}

// prepare asks the server where to read from, and how to read the tables' rows.
func (w *Window) prepare(ctx context.Context, target Target, hinted bool) (err error) {
	if w.divider, err = divide(ctx, w.opts.Address, w.session, target, hinted); err != nil {
		return err
	}
	if err := w.matchJSONStyle(ctx, w.session); err != nil {
		return err
	}
	return w.watch(ctx, w.session, w.opts.Tables)
}

// startReading takes the recorder as its handler, or one that passes the events on to the recorder.
func (w *Window) startReading(ctx context.Context, end End, handler binlog.Handler) error {
	w.xa = w.newXAFollower(handler)
	w.reader = binlog.NewReader(w.dump, w.divider.mariaDB, w.divider.from, w.xa)
	w.reader.Pause = w.opts.Pause
	return w.readTo(ctx, end)
}

// readTo also checks, where GTIDs can tell, that the log held every transaction that the server has executed.
func (w *Window) readTo(ctx context.Context, end End) error {
	if err := w.xa.readTo(ctx, w.reader, end.At); err != nil {
		return err
	}
	d := w.divider
	if d.mariaDB || !d.ByGTID && d.Trust != Fresh {
		return nil
	}
	lacking := end.Executed.Without(d.GTIDs).Without(d.earlier).Without(w.undone).Without(w.skipped)
	if !lacking.IsEmpty() {
		return halt(diff.ReasonBinlogPurged, "the binary log lacks the transactions %.200s, which were purged or never logged here. Use a server that logged them", lacking)
	}
	return nil
}

// localError is a fault of this machine, and not of the log.
type localError struct{ error }

// blockOrFail turns an error of the server or its log into an obstacle to all the tables, and returns any other.
func (w *Window) blockOrFail(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		return nil
	}
	if local, is := errors.AsType[localError](err); is {
		return local.error
	}
	var obstacle *history.Obstacle
	switch blocked, isBlocked := errors.AsType[blockedError](err); {
	case isBlocked:
		obstacle = blocked.Obstacle
	case errors.Is(err, conn.ErrOtherServer), errors.Is(err, conn.ErrStalled):
		return err // the fault is not the log's, and the run's other connections are in doubt too
	case conn.Full(err):
		obstacle = history.Blocked(diff.ReasonBinlogUnreadable, "there is no room for the connections that read the binary log. Allow the user five connections or more")
	case conn.Denied(err), conn.Code(err) == conn.CodeAccessDenied:
		obstacle = Denied(w.opts.Grantee)
	case conn.Code(err) == conn.CodeLogRefused:
		obstacle = history.Blocked(diff.ReasonBinlogUnreadable, "the server will not send its binary log, as after a change of gtid_mode: %v. %s", err, newBaseline)
	default:
		obstacle = history.Blocked(diff.ReasonBinlogUnreadable, "the binary log cannot be read: %v. Run again, against the server itself if this was a proxy", err)
	}
	w.all = cmp.Or(w.all, obstacle)
	return nil
}

// Advance reads on to a later end, before the snapshots open.
func (w *Window) Advance(ctx context.Context, end End) error {
	if w.all != nil {
		return nil
	}
	return w.blockOrFail(ctx, w.readTo(ctx, end))
}

// Finish reads the rest of the log, to an end that was read after the snapshots opened.
func (w *Window) Finish(ctx context.Context, end End) (err error) {
	defer w.hangUp(ctx)
	if w.all == nil {
		err = w.readRest(ctx, end)
	}
	if err := w.blockOrFail(ctx, err); err != nil || w.all != nil {
		return err
	}
	w.weighAllObstacles()
	return w.buildUndos(ctx, w.store.Build)
}

func (w *Window) readRest(ctx context.Context, end End) error {
	if err := w.readTo(ctx, end); err != nil {
		return err
	}
	if err := w.divider.checkEnd(end.At); err != nil {
		return err
	}
	return w.confineSystemWrites(ctx, w.session)
}

func (w *Window) hangUp(ctx context.Context) {
	if w.session != nil {
		w.session.Close(ctx)
	}
	if w.reader != nil {
		w.reader.Close()
	}
	w.session, w.reader = nil, nil
}

// Close frees the window's connection, files and memory.
func (w *Window) Close(ctx context.Context) {
	w.hangUp(ctx)
	w.close()
}

// Blocked returns the obstacle to all the tables, if there is one.
func (w *Window) Blocked() *history.Obstacle { return w.all }

// Undo returns what turns a table back, or why nothing can. For a table that
// is not among the options', it says only whether it may have come or gone.
func (w *Window) Undo(name binlog.Name) (*Undo, *history.Obstacle) {
	name = w.fold(name)
	t := w.byName[name]
	if obstacle := cmp.Or(w.all, w.schemas[name.Schema]); obstacle != nil {
		return nil, obstacle
	}
	if t == nil || t.undo == nil {
		return nil, cmp.Or(w.named[name], w.unnamed)
	}
	if obstacle := cmp.Or(w.schemaObstacle(t), t.obstacle); obstacle != nil {
		return nil, obstacle
	}
	return t.undo, nil
}

// Transactions returns how many changed the tables.
func (w *Window) Transactions() int64 { return w.transactions }

// Passed returns the GTIDs of all the window's transactions, on MySQL.
func (w *Window) Passed() gtid.Set { return w.undone }

// Preexisting returns the tables that DDL named in the window, and that may have been there at the target.
func (w *Window) Preexisting() []binlog.Name { return w.preexisting }

// Strangers reports whether the server had earlier transactions that the target does not know.
func (w *Window) Strangers() bool {
	return w.divider != nil && w.divider.strangers
}

func (r *recorder) fold(name binlog.Name) binlog.Name {
	if r.opts.FoldNames {
		return binlog.Name{Schema: strings.ToLower(name.Schema), Table: strings.ToLower(name.Table)}
	}
	return name
}
