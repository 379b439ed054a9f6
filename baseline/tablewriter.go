package baseline

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/store"
)

// tableWriter writes one table's files, from any number of tasks at once.
type tableWriter struct {
	source     *source
	dir        store.Folder
	path       string
	table      rowproof.Table
	codec      *parquet.Codec
	partSize   int64
	fileTime   time.Duration
	progressed chan<- struct{}
	// projection is nil unless some of the table's columns are ignored.
	projection *projection
	// generated are the stored generated columns with which each row ends.
	generated []rowproof.Column
	// inherited are an earlier run's files. Their tasks' numbers are below firstTask.
	inherited []File
	firstTask int

	mu      sync.Mutex
	pending int      // tasks
	written [][]File // by task
	// The listed files hold just the rows of the scanned parts, which add up to sum and generatedSums.
	listed        []File
	scanned       []int
	sum           rowsum.Sum
	generatedSums generatedSums
	// result is set with whole.
	result Table
	whole  bool
	// torn is set if DDL reached the table, whose files are then of no use.
	torn error
}

// runUnlessTorn runs a task of a table that is still whole. A tear fails only this table.
func (w *tableWriter) runUnlessTorn(ctx context.Context, t task) error {
	w.mu.Lock()
	torn := w.torn
	w.mu.Unlock()
	if torn != nil {
		return nil
	}
	err := w.run(ctx, t)
	if !live.IsTorn(err) {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.torn = err
	return nil
}

// run writes a task's rows. The last task of a table to end also finishes it.
func (w *tableWriter) run(ctx context.Context, t task) error {
	ordinary := len(w.projection.describe(w.table).Columns)
	out := &taskWriter{table: w, task: t.index, cutAt: time.Now(), generated: rowsum.NewGenerated(ordinary, w.generated)}
	defer out.discard()
	for n, part := range t.parts {
		if err := part.Scan(ctx, func(row rowproof.Row) error { return out.write(ctx, row) }); err != nil {
			return err
		}
		out.parts = append(out.parts, t.firstPart+n)
		if time.Since(out.cutAt) < w.fileTime {
			continue
		}
		if err := out.cut(); err != nil {
			return err
		}
	}
	if err := out.cut(); err != nil {
		return err
	}
	w.mu.Lock()
	w.pending--
	last := w.pending == 0
	w.mu.Unlock()
	if !last {
		return nil
	}
	return w.finish(ctx)
}

func (w *tableWriter) finish(ctx context.Context) error {
	summary, err := w.source.Summarize(ctx, w.table.TableName, &w.sum)
	if err != nil {
		return err
	}
	summary.Table = w.projection.describe(summary.Table)
	summary.CreateTable = ddl.WithHexDefaults(summary.CreateTable)
	if w.sum.Count() == 0 { // readers still need its columns
		empty, err := w.createFile(ctx, 0, 0)
		if err != nil {
			return err
		}
		if _, err := w.closeFile(empty, 0); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.result = Table{Summary: summary, GeneratedDigests: w.generatedSums.digests(w.generated, w.sum.Count()), Files: w.files()}
	w.whole = true
	w.signal()
	return nil
}

// files gives all that it has finished or taken over. No task may be running.
func (w *tableWriter) files() []File {
	return slices.Concat(w.inherited, slices.Concat(w.written...))
}

// takeOver starts from what an earlier run has finished.
func (w *tableWriter) takeOver(earlier tableProgress) {
	w.table = earlier.Result.Table
	w.inherited = slices.SortedFunc(slices.Values(earlier.Result.Files), func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	w.firstTask = earlier.NextTask
	w.sum, _ = rowsum.Parse(earlier.Result.Digest, earlier.Result.Rows) // parseCheckpoint has read it
	w.generatedSums.takeOver(earlier.Result)
	w.listed = slices.Clone(w.inherited)
	w.scanned = slices.Clone(earlier.Parts)
	if w.whole = earlier.Whole; w.whole {
		w.result = earlier.Result
	}
}

// progress may be called while tasks run.
func (w *tableWriter) progress() tableProgress {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.whole:
		return tableProgress{Result: w.result, Whole: true}
	case w.torn != nil, w.source.sequel, w.scanned == nil: // a sequel's rows are from a later position
		return unstarted(w.table)
	case w.projection != nil:
		return unstarted(w.table)
	}
	return tableProgress{
		Result: Table{
			Summary:          rowproof.Summary{Table: w.table, Rows: w.sum.Count(), Digest: w.sum.Digest()},
			GeneratedDigests: w.generatedSums.digests(w.generated, w.sum.Count()),
			Files:            slices.Clone(w.listed),
		},
		Division: w.source.Division(w.table.TableName),
		Parts:    slices.Compact(slices.Sorted(slices.Values(w.scanned))),
		NextTask: w.firstTask + len(w.written),
	}
}

func (w *tableWriter) signal() {
	select {
	case w.progressed <- struct{}{}:
	default:
	}
}
