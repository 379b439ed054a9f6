package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/rows/caveat"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Invariant: a table that DDL tore is never passed off as whole. It is read
// again in a new view, or it is returned as torn.
//
// A new view with only the torn tables is a sequel. The run keeps the first
// view's header, and each table of the sequel has a position of its own and a
// caveat. A new view that is no sequel starts the run over.

const (
	// mostReadings is how many readings in a row may finish no torn table. One migration
	// can end several: an online ALTER and pt-online-schema-change lock at both ends.
	mostReadings = 5
	// mostFreshStarts is how often a run that was let go starts over, for the sake of one
	// position. After that it keeps its finished tables, so that it comes to an end.
	mostFreshStarts = 2
	// firstPause comes before the second reading, and doubles for each further one.
	// A migration's statements come in bursts, and each could end a reading.
	firstPause = 250 * time.Millisecond
)

const rereadCaveat = "DDL or a change that cannot be undone ended the table's first scan, " + string(caveat.Reread)

// TornError reports rows that may not be of one table at one moment, since DDL reached
// the table, or a change that cannot be undone came between two read views.
type TornError struct {
	tear
	cause error
}

func (e *TornError) Error() string {
	if e.cause != nil {
		return e.how + ": " + e.cause.Error()
	}
	return e.how
}

func (e *TornError) Unwrap() error { return e.cause }

// IsTorn reports whether DDL or a change between two read views ended a table's reading, so that another reading may succeed.
func IsTorn(err error) bool {
	if _, is := errors.AsType[*TornError](err); is {
		return true
	}
	released, is := errors.AsType[*history.Released](err)
	return is && released.Reason == diff.ReasonDDLWaiting
}

// Torn has the error of each table that must be read again.
type Torn map[rowproof.TableName]error

// Header describes a run as a whole.
type Header struct {
	Position rowproof.Position `json:"position"`
	Time     time.Time         `json:"time"`
	Caveats  []string          `json:"caveats"`
}

// Header returns that of the view's run: the view's own, unless it is a sequel.
func (v *View) Header() Header {
	if v.sequelOf != nil {
		return *v.sequelOf
	}
	return Header{v.Position(), v.opened, v.Caveats()}
}

// IsSequel reports whether the view has only some of the run's tables, to read again.
// If not, whatever an earlier view gave is void.
func (v *View) IsSequel() bool { return v.sequelOf != nil }

// ReadWhole opens a view and passes it to read, which returns the tables that
// were torn. Those are read again in a new view, a bounded number of times.
// It returns the tables that stayed torn.
func ReadWhole(ctx context.Context, source string, opts Options, read func(context.Context, *View) (Torn, error)) (Torn, error) {
	view, err := Open(ctx, source, opts)
	if err != nil {
		return nil, err
	}
	return view.readWhole(ctx, source, opts, view.Tables(), 0, read)
}

// ContinueWhole is like [ReadWhole], but begins with this view, which is at the position of an earlier
// run and has what that run left unread of all its tables. opts are those for a new run. It closes the view.
func (v *View) ContinueWhole(ctx context.Context, source string, opts Options, earlier Header, all []rowproof.TableName,
	read func(context.Context, *View) (Torn, error),
) (Torn, error) {
	v.continues = &earlier
	return v.readWhole(ctx, source, opts, all, mostFreshStarts, read)
}

func (v *View) readWhole(ctx context.Context, source string, opts Options, all []rowproof.TableName, freshStarts int,
	read func(context.Context, *View) (Torn, error),
) (Torn, error) {
	view := v
	readings := 0
	for {
		view.lockSuspects(ctx)
		torn, err := read(ctx, view)
		if err == nil {
			err = view.addUnnoticed(ctx, torn)
		}
		view.Close(ctx)
		// A position that was asked for lies before the DDL, so no later view can give it.
		if err != nil || len(torn) == 0 || opts.Rewind != nil {
			return torn, err
		}
		if view.IsSequel() && len(torn) < len(view.names) {
			readings = 0
		}
		readings++
		if readings == mostReadings || freshStarts == mostReadings {
			for name, err := range torn {
				torn[name] = fmt.Errorf("the table was read %d times, and each reading was cut short (%w). Run again when the DDL is done", mostReadings, err)
			}
			return torn, nil
		}
		if err := work.Sleep(ctx, firstPause<<(readings-1)); err != nil {
			return nil, err
		}
		if view, err = view.reopen(ctx, source, opts, all, torn, freshStarts); err != nil {
			return nil, err
		}
		if !view.IsSequel() {
			all = view.Tables()
			freshStarts++
		}
	}
}

// addUnnoticed adds the tables that seemed whole when they were finished, and
// are not to be kept: the twin that a swap has since given a torn table's
// rows, and a table that DDL reached without moving the server's position.
func (v *View) addUnnoticed(ctx context.Context, torn Torn) error {
	shapes := make(map[string]bool)
	for name := range torn {
		shapes[v.tables[name].shape()] = true
	}
	unlogged := v.sawUnloggedDDL(ctx)
	doubted := slices.DeleteFunc(v.tablesOf(v.names), func(t *liveTable) bool {
		return torn[t.TableName] != nil || t.err != nil || !unlogged && (len(shapes) == 0 || !shapes[t.shape()])
	})
	if len(doubted) == 0 {
		return ctx.Err()
	}
	v.watcher.mu.Lock()
	defer v.watcher.mu.Unlock()
	tears, errSearch := v.findTears(ctx, doubted)
	for _, t := range doubted {
		found := tears[t]
		if errSearch != nil {
			found = unwatched(errSearch)
		}
		if err := t.tornBy(found); err != nil {
			torn[t.TableName] = err
		}
	}
	return ctx.Err()
}

// sawUnloggedDDL reports whether an ALTER or a RENAME has run while the server's position stood still.
// A view whose sessions are gone saw none: each of its finished tables was checked by the position.
func (v *View) sawUnloggedDDL(ctx context.Context) bool {
	if still, err := v.stillAt(ctx); !still || err != nil {
		return false
	}
	swaps, err := v.countSwaps(ctx)
	return err == nil && swaps != v.swaps
}

// reopen opens the view that follows v, which is closed. It is a sequel with just
// the torn tables. The run starts over instead if that is all of them, if one
// is gone, or if all of v was let go, which fails tables that no DDL reached.
// freshStarts is how often it has done so.
func (v *View) reopen(ctx context.Context, source string, opts Options, all []rowproof.TableName, torn Torn, freshStarts int) (*View, error) {
	again := slices.SortedFunc(maps.Keys(torn), rowproof.TableName.Compare)
	letGo := v.guard.Do(ctx, func(context.Context) error { return nil }) != nil
	startsOver := letGo && freshStarts < mostFreshStarts || len(again) == len(all)
	choose := opts.Choose
	sequel := false
	opts.Choose = func(database string, tables []rowproof.TableName) ([]rowproof.TableName, error) {
		gone := slices.ContainsFunc(again, func(name rowproof.TableName) bool { return !slices.Contains(tables, name) })
		sequel = !gone && !startsOver
		if sequel {
			return again, nil
		}
		if choose == nil {
			return tables, nil
		}
		return choose(database, tables)
	}
	if notify := opts.Limits.Notify; notify != nil {
		which := again[0].String()
		if startsOver && len(all) > 1 {
			which = "every table"
		}
		notify(fmt.Sprintf("reading %s again: %v", which, torn[again[0]]))
	}
	opts.awaited = all
	opts.follows = v
	next, err := Open(ctx, source, opts)
	if err != nil {
		return nil, fmt.Errorf("read %s again, after DDL: %w", again[0], err)
	}
	if sequel {
		next.sequelOf = cmp.Or(v.continues, new(v.Header()))
	}
	// A view that was let go can clear no table, so its suspicions do not count.
	for name, err := range torn {
		if found, is := errors.AsType[*TornError](err); is && found.suspected && !letGo && next.tables[name] != nil {
			next.tables[name].unsplit = true
		}
	}
	return next, nil
}

// awaitDDL queues behind any DDL on the tables. MariaDB and MySQL 5.7 list the
// tables as a RENAME has them midway, and one that waited for us has just begun.
func awaitDDL(ctx context.Context, s *conn.Session, tables []rowproof.TableName) error {
	for _, name := range tables {
		_, err := s.Query(ctx, "SELECT 1 FROM "+sqltext.Table(name.Schema, name.Table)+" LIMIT 0")
		if err != nil && !conn.Missing(err) && !conn.Denied(err) {
			return fmt.Errorf("wait for the DDL on %s: %w", name, err)
		}
	}
	return nil
}

// tornBy gives the error that a tear is for the table, if it is one. A table
// that one statement read is whole, so a mere suspicion costs only its exact position.
func (t *liveTable) tornBy(found tear) error {
	if found.how == "" || found.suspected && t.unsplit {
		return nil
	}
	return &TornError{tear: found}
}

// unwatched is the tear of a table for which the watcher failed.
func unwatched(err error) tear {
	return tear{how: fmt.Sprintf("DDL during the scan cannot be ruled out: %v", err), suspected: true}
}

// shape is equal for tables that a swap could confuse.
func (t *liveTable) shape() string { return fmt.Sprint(t.Columns) }
