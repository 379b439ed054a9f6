package live

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
)

// A table's drift is what has changed in it since the first read view. Undoing
// it gives the rows that the first view had, on which the rest of the package builds.

var errFinished = errors.New("the table's reading has ended, and its read view is gone")

// aging is what a table needs to be read in later read views. Its plain fields
// are set only while the sessions are reclaimed, or by a task that has a session.
type aging struct {
	// fragile is set if ordinary writes can keep it from being read in a later view.
	fragile bool
	// drift is nil while nothing has changed. It covers the changes before mark.
	drift *rewind.Undo
	mark  rewind.Mark
	// lost is why it can be read no more.
	lost error
	// hashed is set once the server is to hash its rows.
	hashed bool

	// ended is set when its reading has, to what a later scan must fail with.
	ended atomic.Pointer[error]
	// longScans counts those that are running, and that no key range cuts short.
	longScans atomic.Int32
}

// needsView reports whether a table has yet to be read in a read view.
func (t *liveTable) needsView() bool {
	return t.err == nil && t.transactional() && t.ended.Load() == nil
}

// end says that no more of the table will be read. The first cause is kept.
func (t *liveTable) end(cause error) {
	t.ended.CompareAndSwap(nil, &cause)
	t.early.Store(nil)
}

// Release implements [rows.Releaser].
func (v *View) Release(name rowproof.TableName) {
	if t := v.tables[name]; t != nil {
		t.end(errFinished)
	}
}

// endIfTorn passes on the error of a read.
func (t *liveTable) endIfTorn(err error) error {
	if IsTorn(err) {
		t.end(err)
	}
	return err
}

// whyRigid says why a later read view serves for a table only while nothing changes it. It gives "" if changes can be undone.
func (v *View) whyRigid(t *liveTable) string {
	undo, _, _ := v.undo(t.TableName)
	switch {
	case len(t.Key) == 0 || len(t.presentKey) == 0:
		return "it has no key"
	case undo == nil && !v.position.Exact:
		return "it is read at no exact position"
	case t.shapeThen != nil:
		return "DDL has changed it since the snapshot"
	case undo != nil && !undo.HasPlainKey():
		return valuesPrintAlike
	case t.versioned:
		return "it is system-versioned"
	}
	return ""
}

const valuesPrintAlike = "two values of its key may print alike"

// isFragile reports whether the server's ordinary writes may be ones that cannot be undone for a table.
func (v *View) isFragile(t *liveTable) bool {
	return !v.log.logsWholeRows || v.whyRigid(t) != "" || t.mayCascade()
}

// mayCascade reports whether a foreign key's action can change the table, as far as is known yet.
func (t *liveTable) mayCascade() bool { return !t.isDefined() || rewind.HasCascades(t.createTable()) }

// IsUrgent reports whether a table is best read first, since an old read view may have to be kept for it.
func (v *View) IsUrgent(name rowproof.TableName) bool {
	t := v.tables[name]
	return t != nil && t.fragile
}

func (v *View) urgentFirst() []rowproof.TableName {
	urgent := slices.DeleteFunc(v.Tables(), func(name rowproof.TableName) bool { return !v.IsUrgent(name) })
	return append(urgent, slices.DeleteFunc(v.Tables(), v.IsUrgent)...)
}

// findDrift gives what undoes a table's changes in a window, or why they cannot be. Both are nil if there are none.
func (v *View) findDrift(window *rewind.Growing, t *liveTable) (*rewind.Undo, *history.Obstacle) {
	drift, obstacle := window.Undo(binlog.Name(t.present))
	switch {
	case obstacle != nil:
		return nil, obstacle
	case drift == nil:
		return nil, history.Blocked(diff.ReasonSchemaChanged, "the table's changes cannot be followed")
	case drift.Transactions == 0:
		return nil, nil
	}
	why := v.whyRigid(t)
	switch {
	case why != "":
	case !drift.HasPlainKey():
		why = valuesPrintAlike
	case t.hashed:
		why = "the server hashes it"
	default:
		return drift, nil
	}
	return nil, history.Blocked(diff.ReasonSnapshotTooOld, "the table was written to, and %s", why)
}

// lostTo is the error of a table that was changed for good while no read view held it.
func lostTo(obstacle *history.Obstacle) error {
	detail := "between two read views, " + obstacle.Fact() + ". Run again"
	return &TornError{tear{how: "a change cannot be undone"}, &history.Released{Reason: obstacle.Reason, Detail: detail}}
}
