package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/changes"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/rows/latest"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/where"
)

// This file folds a change log. It reads only the keys, the order and the marks, and finds the rows
// that count. Those are then read from the files like any others, so no row is ever copied.
//
// Invariant: a row is left out only if it stands for a delete, or the log has a later change to its
// key, or the same row again. Unlike rows that tie, or that nothing orders, leave their key undecided.

// folding is one log's way to its current rows.
type folding struct {
	log     *changeLog
	reader  *Reader
	request rows.FoldRequest
	threads int
	// folds is false if each row stands for itself.
	folds bool

	filter         *where.Filter
	filterReadings []reading

	numbers numbering
	// kept are the rows that count, and undecided has one row for each key that has none for certain.
	kept, undecided columnar.Mask

	// unstated counts the versions that may be inserts or updates.
	deletes, updates, unstated atomic.Int64
	mu                         sync.Mutex
	// truncated has the order of the last truncate in each lane that has one.
	truncated map[uint32][]byte
}

// Fold implements [rows.ChangeLog].
func (t *typedTable) Fold(ctx context.Context, request rows.FoldRequest) (rows.Table, error) {
	f := &folding{log: t.log, reader: t.reader, request: request, threads: t.description.Threads, folds: t.log.Folds && len(request.Key) > 0}
	err := f.run(ctx)
	if damage, damaged := errors.AsType[*rows.Damage](err); damaged {
		empty := t.withFiles(nil)
		empty.description.Evidence.Damage = append(slices.Clip(t.description.Evidence.Damage), damage.FileReport)
		return empty, nil
	}
	if err != nil {
		return nil, err
	}

	current := t.withFiles(f.numbers.only(f.kept))
	d := &current.description
	d.ReadAs = new(*d.ReadAs)
	d.ReadAs.Changes = new(*d.ReadAs.Changes)
	d.ReadAs.Changes.Deletes = f.deletes.Load()
	if d.MayRepeat = t.log.Folds && !f.folds; d.MayRepeat {
		d.MayHoldOlder = f.unstated.Load() > 0
		d.ReadAs.Changes.Folded, d.ReadAs.Changes.LatestBy = false, nil
	}
	undecided := t.withFiles(f.numbers.only(f.undecided))
	switch count := undecided.schema.liveRows(); {
	case d.MayRepeat && (t.log.isOrderGiven || f.deletes.Load()+f.updates.Load() > 0):
		d.Evidence.Fault = rows.Fault{Reason: diff.ReasonNoKey, Detail: "the copy is a change log, and no key says which rows its changes replace. Name the key's columns with --key"}
	case count > limits.TiedKeys || count > 0 && (!request.MayLeaveUndecided || t.log.Order == nil):
		d.Evidence.Fault = rows.Fault{Reason: diff.ReasonTiedChanges, Detail: rows.TiedChanges}
	case count > 0:
		d.Undecided = undecided
	}
	return current, nil
}

// withFiles gives a table of other rows, which is no log.
func (t *typedTable) withFiles(files []describedFile) *typedTable {
	other, schema, reader := *t, *t.schema, *t.reader
	schema.files = files
	reader.schema = &schema
	other.schema, other.reader, other.log = &schema, &reader, nil
	return &other
}

func (f *folding) run(ctx context.Context) (err error) {
	if f.numbers, err = numberRows(f.reader.schema.files); err != nil {
		return err
	}
	if err := f.compileFilter(); err != nil {
		return err
	}
	f.truncated = make(map[uint32][]byte)
	f.kept, f.undecided = f.numbers.newMask(), f.numbers.newMask()
	// The second set has the records that tie for last, ordered by their rows' hashes.
	all := latest.New(f.request.TempDir, f.request.Memory, f.threads)
	defer all.Close()
	ties := latest.New(f.request.TempDir, f.request.Memory/2, f.threads)
	defer ties.Close()

	if err := f.scan(ctx, all, nil, (*change).add); err != nil {
		return err
	}
	tied, err := f.keepWinners(ctx, all, ties)
	if err != nil {
		return err
	}
	all.Close()
	if err := f.scan(ctx, ties, tied, (*change).addTied); err != nil {
		return err
	}
	return f.settleTies(ctx, ties)
}

func (f *folding) compileFilter() (err error) {
	if f.log.deletedWhen == "" {
		return nil
	}
	var types []mysqltext.Type
	for _, c := range f.log.filtered {
		read, err := Options{}.reading(f.reader.Table.TableName, c.natural())
		if err != nil {
			return err
		}
		f.filterReadings = append(f.filterReadings, read)
		types = append(types, read.typ)
	}
	if f.filter, err = where.Compile(f.log.deletedWhen, f.log.filterNames, types); err != nil {
		return fmt.Errorf("--deleted-when: %w", err)
	}
	return nil
}

// scan has each row added to a set, with its numbers in the log and in its file. With a mask it takes only those rows, and all their compared cells.
func (f *folding) scan(ctx context.Context, set *latest.Set, only columnar.Mask, add func(c *change, w *latest.Writer, number, row int64) error) error {
	files := f.numbers.files
	shares := sharesOf(files)
	return work.Each(ctx, f.threads, len(shares), func(ctx context.Context, i int) error {
		part := shares[i]
		if only != nil && f.numbers.chosenIn(only, part.file).IsEmpty() {
			return nil
		}
		described, first := files[part.file], f.numbers.firsts[part.file]
		file, err := f.reader.schema.open(ctx, described)
		if err != nil {
			return err
		}
		defer file.close()
		c, err := f.newChange(ctx, file, described.path)
		if err == nil && only != nil {
			c.compared, err = c.newColumns(ctx, f.request.Compared, "")
		}
		if err != nil {
			return err
		}
		from, to := part.bounds(file, described.grain)
		err = set.Write(func(w *latest.Writer) error {
			return file.scanCells(ctx, c.cells, from, to, func(row int64, inPage int) error {
				if only != nil && !only.Has(first+row) {
					return nil
				}
				c.inPage = inPage
				return add(c, w, first+row, row)
			})
		})
		f.deletes.Add(c.counts[changes.Delete] + c.counts[changes.Truncate])
		f.updates.Add(c.counts[changes.Update])
		f.unstated.Add(c.counts[changes.Put])
		if err != nil && ctx.Err() == nil {
			return blame(described.path, err)
		}
		return err
	})
}

func (c *change) add(w *latest.Writer, number, row int64) error {
	action, err := c.action()
	if err != nil {
		return err
	}
	c.counts[action]++
	if action == changes.Notice || !c.folds {
		if action < changes.Delete {
			c.kept.Set(number)
		}
		return nil
	}
	if err := c.findOrder(row, action); err != nil {
		return err
	}
	if action == changes.Truncate {
		c.noteTruncate(c.lane, c.order)
		return nil
	}

	key, hasKey, err := c.hash(c.key)
	if err != nil {
		return err
	}
	hadKey, err := c.endOldKey(w, key)
	switch {
	case err != nil:
		return err
	case hasKey && action == changes.Delete:
		return w.Add(&latest.Record{Key: key, Kind: latest.Delete, Lane: c.lane, Order: c.order})
	case hasKey:
		return w.Add(&latest.Record{Key: key, Kind: latest.Version, Row: uint64(number), Lane: c.lane, Order: c.order})
	case action != changes.Delete: // no change can replace it, and the comparison reports it
		c.kept.Set(number)
	case !hadKey:
		return fmt.Errorf("row %d is a delete, and has NULL in its key. Name the columns that each delete does have with --key", row+1)
	}
	return nil
}

// endOldKey deletes the key that the row had before its change, if the log has that and it is another. It reports whether the log has it.
func (c *change) endOldKey(w *latest.Writer, key latest.Key) (hadKey bool, _ error) {
	if c.oldKey == nil {
		return false, nil
	}
	old, hadKey, err := c.hash(c.oldKey)
	if err != nil || !hadKey || old == key {
		return hadKey, err
	}
	return true, w.Add(&latest.Record{Key: old, Kind: latest.Delete, Lane: c.lane, Order: c.order})
}

func (f *folding) noteTruncate(lane uint32, order []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if bytes.Compare(order, f.truncated[lane]) >= 0 {
		f.truncated[lane] = bytes.Clone(order)
	}
}

// sinceTruncate is negative for a record that a truncate follows, 0 for one that it may follow, and else positive.
func (f *folding) sinceTruncate(r *latest.Record) int {
	since := 1
	for lane, order := range f.truncated {
		if lane == r.Lane {
			since = min(since, bytes.Compare(r.Order, order))
		} else {
			since = min(since, 0)
		}
	}
	return since
}

// keepWinners keeps each version that is the last of its key by itself. It returns the versions that tie, and adds the deletes that do to ties.
func (f *folding) keepWinners(ctx context.Context, all, ties *latest.Set) (tied columnar.Mask, _ error) {
	tied = f.numbers.newMask()
	addDelete := func(key latest.Key) error {
		return ties.Write(func(w *latest.Writer) error { return w.Add(&latest.Record{Key: key, Kind: latest.Delete}) })
	}
	return tied, all.Winners(ctx, func(w *latest.Winner) error {
		sinceTruncate := f.sinceTruncate(&w.Record)
		isGone, isContested := w.Kind == latest.Delete || sinceTruncate < 0, w.Tied || w.Rivalled
		switch {
		case isGone && isContested:
			return addDelete(w.Key)
		case isGone:
		case sinceTruncate == 0:
			tied.Set(int64(w.Row))
			return addDelete(w.Key)
		case isContested:
			tied.Set(int64(w.Row))
		default:
			f.kept.Set(int64(w.Row))
		}
		return nil
	})
}

func (c *change) addTied(w *latest.Writer, number, _ int64) error {
	key, _, err := c.hash(c.key)
	if err != nil {
		return err
	}
	content, _, err := c.hash(c.compared)
	if err != nil {
		return err
	}
	c.order = asOrder(c.order, content)
	return w.Add(&latest.Record{Key: key, Kind: latest.Version, Row: uint64(number), Order: c.order})
}

// settleTies keeps one of a key's rows if all are the same. Otherwise one stands for the key as undecided.
func (f *folding) settleTies(ctx context.Context, ties *latest.Set) error {
	return ties.Winners(ctx, func(w *latest.Winner) error {
		switch {
		case w.Kind == latest.Delete || w.Repeats:
		case w.Overtook:
			f.undecided.Set(int64(w.Row))
		default:
			f.kept.Set(int64(w.Row))
		}
		return nil
	})
}
