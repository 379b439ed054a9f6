package rewind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/cascade"
	"github.com/rowproof/rowproof/internal/mysql/lineage"
	"github.com/rowproof/rowproof/internal/rows/overlay"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Invariant: each row that a transaction after the target changed has a record
// in the store, in the log's order, or else its table has an obstacle. No event
// of a rewound table is passed over in silence. Only a key's repeats are left
// out, since its first record is the one that counts.
//
// A transaction that the target includes may be logged after one that it does
// not. Such a transaction is late. Its writes are not undone, but its keys are
// noted: if it wrote a row after an undone transaction did, no rewind is right.

// recorder takes the log's events, and keeps what undoes them.
type recorder struct {
	opts     Options
	hints    hints
	divider  *divider
	store    *overlay.Store
	follower *lineage.Follower
	graph    *cascade.Graph
	// tables are by their folded names at this point of the log, and byName by those at the target.
	tables, byName map[binlog.Name]*watched
	byLineage      map[*lineage.Table]*watched
	rewound        []*watched
	// unwatched are the other parents of foreign keys that were added in the window.
	unwatched map[rowproof.TableName]*cascade.Table

	jsonStyle mysqltext.JSONStyle
	newLabels func(*watched, lineage.Column) func(member int) ([]byte, bool)

	// undone has the GTIDs after the target, and skipped those before it that it does not name.
	undone, skipped gtid.Set
	// transactions counts those after it that changed a table of ours.
	transactions int64
	// mayCascade is set once any table has had a delete or an update whose cascades are not logged.
	mayCascade bool
	// firstDDL has the oldest transaction after the target that made or changed each named table.
	firstDDL map[binlog.Name]diff.Transaction
	obstacles
	transaction
	// prepared has the records of each XA transaction that is yet to end.
	prepared  map[string]span
	rollbacks rollbacks

	// key and image are buffers for one row.
	key, image []byte
}

// transaction is the one that is being read.
type transaction struct {
	begins binlog.Boundary
	// late is set if the target includes it, and it follows one that the target does not.
	late bool
	// counted is set once it is among the recorder's transactions.
	counted bool
	// uncommitted is the number of its first record that no commit has confirmed.
	uncommitted uint64
	// savepoints has the number of the first record after each, by its name in lower case.
	savepoints map[string]uint64
	// accented is set by a savepoint's name that the server may take for another.
	accented bool
	xid      string
}

func newRecorder(opts Options, mariaDB bool) *recorder {
	r := &recorder{
		opts:      opts,
		store:     overlay.NewStore(opts.TempDir, opts.Memory),
		graph:     cascade.NewGraph(cascade.Options{Stored: opts.Stored, Weigh: opts.Weigh, Memory: opts.Memory, TempDir: opts.TempDir}),
		tables:    make(map[binlog.Name]*watched),
		byName:    make(map[binlog.Name]*watched),
		byLineage: make(map[*lineage.Table]*watched),
		unwatched: make(map[rowproof.TableName]*cascade.Table),
		prepared:  make(map[string]span),
		firstDDL:  make(map[binlog.Name]diff.Transaction),
		obstacles: obstacles{schemas: make(map[string]*history.Obstacle), named: make(map[binlog.Name]*history.Obstacle)},
	}
	r.follower = lineage.NewFollower(lineage.Options{MariaDB: mariaDB, Fold: r.fold, Present: r.presentDefinition})
	return r
}

// presentDefinition gives the catalog's for a name, if it is that of a watched table.
func (r *recorder) presentDefinition(name binlog.Name) string {
	if t := r.byName[r.fold(name)]; t != nil {
		return t.CreateTable
	}
	return ""
}

func (r *recorder) close() {
	r.store.Close()
	r.graph.Close()
}

// Boundary implements [binlog.Handler].
func (r *recorder) Boundary(b binlog.Boundary) (wanted bool, err error) {
	if r.all != nil {
		return false, blockedError{r.all}
	}
	r.cancelFrom(r.uncommitted)
	included, err := r.divider.includes(b)
	r.transaction = transaction{begins: b, late: included, uncommitted: r.store.Next()}
	switch {
	case b.GTID.Stream == "" || r.divider.mariaDB:
	case !included:
		r.undone.Add(b.GTID)
	case !r.divider.GTIDs.Knows(b.GTID.Stream):
		r.skipped.Add(b.GTID)
	}
	// A transaction of the target matters only once there is a change for it to follow.
	return !included || r.transactions > 0, err
}

// cancelFrom takes back the records from a number on.
func (r *recorder) cancelFrom(first uint64) {
	if next := r.store.Next(); first < next {
		r.rollbacks.cancelled.add(span{first, next})
		r.store.ForgetKeys()
	}
}

// buildUndos drops what had not been committed by the window's end, and completes each table's [Undo].
func (r *recorder) buildUndos(ctx context.Context, build func(context.Context) error) error {
	r.cancelFrom(r.uncommitted)
	for _, records := range r.prepared {
		r.rollbacks.unapplied.add(records)
	}
	r.rollbacks.cancelled.merge()
	r.rollbacks.unapplied.merge()
	if err := build(ctx); err != nil {
		return fmt.Errorf("sort the binary log's rows: %w", err)
	}
	for _, t := range r.rewound {
		t.undo.Rows, t.undo.Bytes = t.undo.overlay.Images()
	}
	return nil
}

// weighAllObstacles follows the reading of the log.
func (r *recorder) weighAllObstacles() {
	r.traceCascades()
	for _, t := range r.rewound {
		r.weighObstacles(t)
	}
}

// weighObstacles gives a table its one obstacle, or else its doubts.
func (r *recorder) weighObstacles(t *watched) {
	// Rows that did not fit the table's columns are better explained by DDL that was not followed.
	if t.lineage.Obstacle != nil && (t.obstacle == nil || t.obstacle.Reason == diff.ReasonSchemaChanged) {
		t.obstacle = t.lineage.Obstacle
	}
	if r.opts.Stored == nil { // the caller needs every row, so a doubt about some is an obstacle to all
		t.obstacle = cmp.Or(t.obstacle, t.family.Obstacle())
		return
	}
	t.undo.Doubts = r.findDoubts(t)
}

// Columns implements [binlog.Handler].
func (r *recorder) Columns(schema, table string) []binlog.Column {
	t := r.tables[r.fold(binlog.Name{Schema: schema, Table: table})]
	if t != nil && (t.undo != nil || t.linked != nil) {
		return t.columns
	}
	return nil
}

// Rows implements [binlog.Handler]. An event is read for two ends: to undo its
// rows, and to learn whether foreign keys may have carried it to other tables.
func (r *recorder) Rows(rows *binlog.Rows) error {
	if rows.HidesCascades {
		r.mayCascade = true
	}
	t := r.tables[r.fold(rows.Name)]
	if t == nil {
		return nil
	}
	if rows.HidesCascades {
		t.noteCascadingEvent(rows)
	}
	if rows.Change != binlog.Delete {
		t.family.NoteWrite()
	}
	journaled := r.needsJournal(t, rows)

	if r.needsRecords(t) && t.Versioned {
		keep(&t.obstacle, diff.ReasonBinlogUnreadable, versioned)
	}
	recording := r.needsRecords(t)
	if recording && !r.late {
		r.countTransaction(t)
	}

	for (recording || journaled) && rows.Next() {
		if journaled {
			if err := r.journalRow(t, rows); err != nil {
				return localError{err}
			}
		}
		if recording {
			if err := r.recordChange(t, rows); err != nil {
				return localError{err}
			}
			recording = t.obstacle == nil
		}
	}
	if err := rows.Err(); err != nil {
		t.family.Unread = true
		if recording {
			t.blockAsUnreadable(rows.At, err)
		}
	}
	return nil
}

// needsRecords reports whether the present transaction's changes to a table must be recorded.
func (r *recorder) needsRecords(t *watched) bool {
	if t.undo == nil || t.forgotten || t.obstacle != nil || t.lineage.Obstacle != nil {
		return false
	}
	if r.late {
		// It can conflict only with an earlier change to the same key. Counts of copies add up in any order.
		return t.undo.Transactions > 0 && !t.undo.keyless
	}
	return true
}

// countTransaction counts the present transaction once for the window, and once for the table.
func (r *recorder) countTransaction(t *watched) {
	if !r.counted {
		r.counted = true
		r.transactions++
	}
	if t.lastTransaction != r.transactions {
		t.lastTransaction = r.transactions
		if t.undo.Transactions++; t.undo.Transactions == 1 {
			t.undo.First = transactionAt(&r.begins)
		}
	}
}

func (t *watched) blockAsUnreadable(at gtid.Coordinate, err error) {
	if t.obstacle == nil {
		t.obstacle = unreadable(at, err)
	}
}

// unreadable is the obstacle for rows that cannot be decoded.
func unreadable(at gtid.Coordinate, err error) *history.Obstacle {
	switch {
	case errors.Is(err, binlog.ErrOtherColumns):
		return history.Blocked(diff.ReasonSchemaChanged, "at %s, %v. %s", at, err, newBaseline)
	case errors.Is(err, binlog.ErrLabel):
		return history.Blocked(diff.ReasonBinlogUnreadable, "at %s, %v. Run SET GLOBAL binlog_row_metadata = FULL%s", at, err, thenNewBaseline)
	}
	return history.Blocked(diff.ReasonBinlogUnreadable, "at %s, %v. If the table is very old, rebuild it with FORCE in an ALTER TABLE%s", at, err, thenNewBaseline)
}

// recordChange records the versions that one row's change replaced. Only a fault of the store is an error.
func (r *recorder) recordChange(t *watched, rows *binlog.Rows) error {
	hasBefore := rows.Change != binlog.Insert
	hasAfter := rows.Change != binlog.Delete
	// A row that lacks other cells can be given with those unknown, to a caller that takes doubts.
	needed := &t.stored
	if r.opts.Stored != nil {
		needed = &t.identity
	}
	if hasBefore && !before(rows).has(needed) || hasAfter && !after(rows).has(&t.identity) {
		t.obstacle = partialImage(rows)
		return nil
	}
	if hasBefore {
		if err := r.recordVersion(t, rows, before(rows), overlay.Present); err != nil {
			return err
		}
	}
	if t.makesKey(rows) {
		return r.recordVersion(t, rows, after(rows), overlay.Absent)
	}
	return nil
}

func partialImage(rows *binlog.Rows) *history.Obstacle {
	setting := "binlog_row_image = FULL"
	if rows.HasPartialJSON() {
		setting = "binlog_row_value_options = DEFAULT"
	}
	return history.Blocked(diff.ReasonPartialRowImage,
		"at %s the binary log holds only part of a row. Have every session log whole rows (SET GLOBAL %s)%s", rows.At, setting, thenNewBaseline)
}

// makesKey reports whether a change leaves a row under a key that was free. Without a key, each row that it leaves is new.
func (t *watched) makesKey(rows *binlog.Rows) bool {
	if rows.Change == binlog.Update {
		return t.undo.keyless || slices.ContainsFunc(t.identity.indexes, rows.Changed)
	}
	return rows.Change == binlog.Insert
}

// recordVersion records that, before the change, a row was present or its key was absent.
func (r *recorder) recordVersion(t *watched, rows *binlog.Rows, row version, kind overlay.Kind) error {
	key, err := r.keyOf(t, row)
	if err != nil {
		t.blockAsUnreadable(rows.At, err)
		return nil
	}
	records := t.undo.overlay
	switch {
	case r.late:
		return records.Add(key, overlay.Note, nil)
	case !t.undo.keyless && records.Repeats(key):
		return nil
	case kind == overlay.Absent:
		return records.Add(key, overlay.Absent, nil)
	}
	if !row.has(&t.stored) {
		t.noteLacking(row, rows)
	}
	r.image = t.stored.appendFloats(r.image[:0], row)
	if r.image, err = t.stored.appendText(r.image, row); err != nil {
		t.blockAsUnreadable(rows.At, err)
		return nil
	}
	return records.Add(key, overlay.Present, r.image)
}

func (t *watched) noteLacking(row version, rows *binlog.Rows) {
	if t.partial == nil {
		t.partial = partialImage(rows)
	}
	for i, c := range t.stored.all {
		t.lacking[i] = t.lacking[i] || row.lacks(c)
	}
}

// keyOf gives a logged row the key that [Undo.Subtract] gives it in a scan.
func (r *recorder) keyOf(t *watched, row version) (_ overlay.Key, err error) {
	if r.key, err = t.identity.appendText(r.key[:0], row); err != nil {
		return overlay.Key{}, err
	}
	r.key = t.identity.appendFloats(r.key, row)
	r.key = t.undo.appendLoggedTiebreakers(r.key, row)
	return overlay.KeyOf(r.key), nil
}
