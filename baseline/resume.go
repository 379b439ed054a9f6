package baseline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// Invariant: a resumed snapshot is the one that the earlier run would have
// written: its tables, as they were defined and filled at its position.
// If the server cannot give that at the start, nothing of the earlier run is kept.
// A table that is torn later is read again at its own position, as in any run.

// startOverError says why an earlier run cannot be continued.
type startOverError string

func (e startOverError) Error() string { return string(e) }

// errNothingToResume ends a run that may only continue an earlier one, and cannot.
var errNothingToResume = errors.New("the unfinished snapshot cannot be continued")

// resume writes what an earlier run left unread, or fails with a [startOverError].
func (l *leftovers) resume(ctx context.Context, address string, write sourceWriter) error {
	earlier := l.earlier
	if !slices.Equal(earlier.Asked.Tables, l.opts.Scope.Tables) || !slices.Equal(earlier.Asked.Exclude, l.opts.Scope.Exclude) {
		return startOverError("it was begun with another --table or --exclude")
	}
	if !slices.Equal(earlier.IgnoreColumns, l.opts.IgnoreColumns) {
		return startOverError("it was begun with another --ignore-column")
	}
	opts := viewOptions(l.opts)
	opts.Rewind = &rows.Rewind{Position: earlier.Header.Position, Time: earlier.Header.Time}
	opts.Choose = earlier.chooseUnfinished
	view, err := live.Open(ctx, address, opts)
	if err != nil {
		return err
	}
	rest, err := l.restOf(ctx, view)
	if err != nil {
		view.Close(ctx)
		return err
	}
	run := &liveRun{opts: l.opts, write: write}
	read := func(ctx context.Context, next *live.View) (live.Torn, error) {
		if next == view {
			return write(ctx, rest)
		}
		return run.read(ctx, next)
	}
	return failIfTorn(view.ContinueWhole(ctx, address, run.options(), earlier.Header, earlier.names(), read))
}

// restOf gives the source that completes the earlier run.
func (l *leftovers) restOf(ctx context.Context, view *live.View) (*source, error) {
	why, err := view.WhyNotAt(ctx)
	if err != nil {
		return nil, err
	}
	if why != "" {
		return nil, startOverError(why)
	}
	earlier := l.earlier
	reader := resumedView{View: view, rest: make(map[rowproof.TableName][]rowproof.Part), earlier: make(map[rowproof.TableName]tableProgress)}
	var keptRows int64
	for _, t := range earlier.Tables {
		if t, err = reader.add(l, t); err != nil {
			return nil, err
		}
		keptRows += t.Result.Rows
	}
	l.opts.notify("resuming the snapshot of %s, which has %d rows so far", earlier.Header.Time.UTC().Format(time.RFC3339), keptRows)
	return &source{
		tableReader: reader, Header: earlier.Header, origin: OriginLive, scope: earlier.Scope,
		tables: earlier.names(), threads: view.Connections(), earlier: reader.earlier,
	}, nil
}

func (c *checkpoint) chooseUnfinished(database string, present []rowproof.TableName) (unfinished []rowproof.TableName, _ error) {
	if !slices.Equal(c.Scope.Schemas, schemasNamed(database)) {
		return nil, startOverError("it was begun for another database")
	}
	for _, t := range c.Tables {
		switch name := t.Result.TableName; {
		case t.Whole:
		case slices.Contains(present, name):
			unfinished = append(unfinished, name)
		default:
			return nil, startOverError(name.String() + " is no longer there")
		}
	}
	return unfinished, nil
}

// resumedView is a [tableReader] that gives what the earlier run lacks, in that run's terms.
type resumedView struct {
	*live.View
	// earlier has what is kept of each table, and rest the other parts of those that are begun.
	earlier map[rowproof.TableName]tableProgress
	rest    map[rowproof.TableName][]rowproof.Part
}

// add takes a table's progress, and returns as much as can be kept.
func (v resumedView) add(from *leftovers, t tableProgress) (tableProgress, error) {
	then := t.Result.Table
	if !t.Whole {
		now, err := v.Describe(then.TableName)
		if err != nil {
			return t, fmt.Errorf("%s: %w", then.TableName, err)
		}
		if then.IgnoredColumns != nil {
			return t, startOverError("a file of " + then.TableName.String() + ", which has ignored columns, is missing or damaged")
		}
		isNew := func(c rowproof.Column) bool { return !slices.Contains(then.GeneratedColumns, c.Name) }
		if !slices.Equal(now.Columns, then.Columns) || slices.ContainsFunc(v.Trailing(then.TableName), isNew) {
			return t, startOverError("the columns of " + then.TableName.String() + " have changed")
		}
	}
	if !t.Whole && t.Parts != nil {
		kept := t.Result
		scan := func(ctx context.Context, visit func([]byte) error) error { return from.scan(ctx, kept, visit) }
		rest, err := v.ReadRest(then.TableName, live.Kept{Division: t.Division, Finished: t.Parts, Scan: scan})
		switch {
		case errors.Is(err, live.ErrCannotContinue):
			t = unstarted(then)
		case err != nil:
			return t, err
		default:
			v.rest[then.TableName] = rest
		}
	}
	v.earlier[then.TableName] = t
	return t, nil
}

// Read gives a table's definition as it was at the position, since a rewind starts from that.
func (v resumedView) Read(ctx context.Context, name rowproof.TableName) (rowproof.Table, []rowproof.Part, error) {
	then := v.earlier[name].Result.Table
	if rest, begun := v.rest[name]; begun {
		return then, rest, nil
	}
	_, parts, err := v.View.Read(ctx, name)
	return then, parts, err
}

func (v resumedView) Summarize(ctx context.Context, name rowproof.TableName, sum *rowsum.Sum) (rowproof.Summary, error) {
	summary, err := v.View.Summarize(ctx, name, sum)
	summary.Table = v.earlier[name].Result.Table
	return summary, err
}
