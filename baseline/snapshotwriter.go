package baseline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/store"
)

const defaultPartSize = 128 << 20

// snapshotWriter writes a snapshot's tables. A table that is written again loses its earlier files first.
type snapshotWriter struct {
	dir   store.Folder
	codec *parquet.Codec
	opts  Options

	// source is the one that has all the tables.
	source  *source
	paths   map[rowproof.TableName]string
	writers map[rowproof.TableName]*tableWriter
	// objects is nil until a source has given them.
	objects *rowproof.Objects

	// salvaged are an unfinished run's files, until the first source has had its choice of them.
	salvaged    []File
	checkpoints checkpointer
	// progressed is signalled when a checkpoint would list more.
	progressed chan struct{}
}

func newSnapshotWriter(dir store.Folder, codec *parquet.Codec, opts Options, left *leftovers) *snapshotWriter {
	w := &snapshotWriter{
		dir: dir, codec: codec, opts: opts,
		writers:     make(map[rowproof.TableName]*tableWriter),
		checkpoints: checkpointer{dir: dir},
		progressed:  make(chan struct{}, 1),
	}
	if left.earlier != nil {
		w.salvaged = left.earlier.files()
		w.objects = left.earlier.Objects
		w.checkpoints.written = []int{left.number}
		w.checkpoints.last = left.number
	}
	return w
}

func (w *snapshotWriter) newTableWriter(src *source, name rowproof.TableName) *tableWriter {
	writer := &tableWriter{
		source: src, dir: w.dir, path: w.paths[name], codec: w.codec, progressed: w.progressed,
		table:         rowproof.Table{TableName: name},
		generatedSums: make(generatedSums),
		partSize:      cmp.Or(w.opts.PartSize, defaultPartSize),
		fileTime:      cmp.Or(w.opts.fileTime, fileTime),
	}
	if earlier, resumed := src.earlier[name]; resumed {
		writer.takeOver(earlier)
	}
	return writer
}

// write is a [sourceWriter].
func (w *snapshotWriter) write(ctx context.Context, src *source) (live.Torn, error) {
	if err := w.makeWay(ctx, src); err != nil {
		return nil, err
	}
	if err := w.readObjects(ctx, src); err != nil {
		return nil, err
	}
	var writers []*tableWriter
	var parts [][]rowproof.Part
	var failures []error
	for _, name := range src.tables {
		writer := w.newTableWriter(src, name)
		w.writers[name] = writer
		if writer.whole {
			continue
		}
		table, found, err := src.Read(ctx, name)
		switch {
		case live.IsTorn(err):
			writer.torn = err
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		default:
			writer.table = table
			writer.table.CreateTable = ddl.WithHexDefaults(table.CreateTable)
			writer.generated = src.Trailing(name)
			writers = append(writers, writer)
			parts = append(parts, found)
		}
	}
	if err := cmp.Or(ctx.Err(), joinSome(failures)); err != nil {
		return nil, err
	}
	if err := w.ignoreColumns(writers, parts); err != nil {
		return nil, err
	}

	rows.NewMeter(w.opts.Progress).Add(0).Track(parts...)
	tasks := planTasks(writers, parts, src.threads)
	stop := w.checkpoints.follow(ctx, w.progressed, w.progress)
	err := work.Each(ctx, src.threads, len(tasks), func(ctx context.Context, i int) error {
		if err := tasks[i].writer.runUnlessTorn(ctx, tasks[i]); err != nil {
			return fmt.Errorf("%s: %w", tasks[i].writer.table.TableName, err)
		}
		return nil
	})
	stop()
	torn := make(live.Torn)
	for _, name := range src.tables {
		if why := w.writers[name].torn; why != nil {
			torn[name] = why
		}
	}
	return torn, err
}

// makeWay removes the files that the tables of src replace: all of them, unless it is a sequel or keeps some.
func (w *snapshotWriter) makeWay(ctx context.Context, src *source) error {
	obsolete := w.salvaged
	w.salvaged = nil
	for name, replaced := range w.writers {
		if !src.sequel || slices.Contains(src.tables, name) {
			obsolete = append(obsolete, replaced.files()...)
			delete(w.writers, name)
		}
	}
	kept := make(map[string]bool)
	for _, t := range src.earlier {
		for _, file := range t.Result.Files {
			kept[file.Path] = true
		}
	}
	for _, file := range obsolete {
		if kept[file.Path] {
			continue
		}
		if err := w.dir.Remove(ctx, file.Path); err != nil {
			return fmt.Errorf("remove a file of an earlier reading: %w", err)
		}
	}
	if !src.sequel && src.earlier == nil {
		_ = w.checkpoints.removeAllBut(ctx, 0) // one that stays lists no file that is there
	}
	if !src.sequel {
		w.source = src
		w.paths = layout.Folders(src.tables)
	}
	return nil
}

// progress is nil if there is nothing from which another run could continue.
func (w *snapshotWriter) progress() *checkpoint {
	src := w.source
	if src == nil || src.origin != OriginLive || !src.Position.Exact {
		return nil
	}
	c := &checkpoint{Version: checkpointVersion, Header: src.Header, Asked: w.opts.Scope, Scope: src.scope}
	c.IgnoreColumns = w.opts.IgnoreColumns
	c.Objects = w.objects
	for _, name := range src.tables {
		writer := w.writers[name]
		if writer == nil {
			return nil
		}
		c.Tables = append(c.Tables, writer.progress())
	}
	if c.files() == nil {
		return nil
	}
	return c
}

// leaveCheckpoint follows a failure. It reports whether the folder has a checkpoint.
func (w *snapshotWriter) leaveCheckpoint(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastCheckpointTime)
	defer cancel()
	_ = w.checkpoints.save(ctx, w.progress()) // the one before it will do
	return len(w.checkpoints.written) > 0
}

func (w *snapshotWriter) manifest() *Manifest {
	src := w.source
	list := func(items []string) []string { return append([]string{}, items...) } // [] in JSON, not null
	m := &Manifest{
		FormatVersion: FormatVersion, CreatedAt: time.Now().UTC().Truncate(time.Second), DataTime: src.Time.UTC().Truncate(time.Second),
		Origin: src.origin, Position: src.Position, Caveats: src.Caveats, Objects: w.objects,
		Scope: Scope{rowproof.Scope{Tables: list(src.scope.Tables), Exclude: list(src.scope.Exclude)}, list(src.scope.Schemas)},
	}
	for _, name := range src.tables {
		m.Tables = append(m.Tables, w.writers[name].result)
	}
	return m
}
