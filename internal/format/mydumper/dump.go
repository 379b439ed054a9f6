// Package mydumper reads the folders that mydumper 0.10 to 1.0 write.
//
// A fault that belongs to one table is reported when that table is read, so
// that the others stay usable.
package mydumper

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/zones"
	"github.com/rowproof/rowproof/internal/store"
)

// Options adjust [Open].
type Options = dumptext.Options

func fault(file string, offset int64, format string, args ...any) error {
	return dumptext.Faultf(file, offset, format, args...)
}

// Dump is an open dump. Its methods may be called from many goroutines.
type Dump struct {
	dir      store.Path
	zone     *time.Location
	threads  int
	metadata metadata
	tables   map[rowproof.TableName]*table
	schemas  []string
	// filledViews counts the views that --views-as-tables gave rows.
	filledViews int
	// first is the earliest run that wrote a table which will be read.
	first *run
	// merged is set if such a table has another position.
	merged  bool
	written time.Time
	// leastPiece is the size in bytes below which a file is not split.
	leastPiece   int64
	rowRoom      dumptext.RowRoom
	schemaBudget schemaBudget
}

// table is what the dump holds of one table.
type table struct {
	dumptext.Table
	name rowproof.TableName
	// stem starts the names of its files: "shop.orders".
	stem   string
	schema *file
	data   []*file
	// empty names its data files that hold no statement.
	empty []string
	// count is what the metadata says of it, if anything.
	count *section
	err   error

	mu        sync.Mutex
	described rowproof.Table
}

func (t *table) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// Open reads a dump's metadata and schemas, and the start of each data file.
func Open(ctx context.Context, dir store.Path, opts Options) (*Dump, error) {
	d := &Dump{threads: work.Threads(opts.Threads), tables: make(map[rowproof.TableName]*table), leastPiece: dumptext.LeastPiece, rowRoom: dumptext.NewRowRoom(limits.AddressSpace())}
	d.dir = dir
	err := dir.Preload(ctx)
	if err != nil {
		return nil, err
	}
	if opts.TimeZone != "" {
		if d.zone, err = zones.Parse(opts.TimeZone); err != nil {
			return nil, err
		}
	}
	if d.metadata, err = readMetadata(ctx, d.dir); err != nil {
		return nil, fmt.Errorf("the dump in %s: %w", dir, err)
	}
	for _, r := range d.metadata.runs {
		if r.position.Exact && opts.Unlocked {
			r.position.Exact, r.position.Reason = false, "the dump was made without a lock"
		}
	}
	files, err := d.listFiles(ctx)
	if err == nil {
		err = d.gather(files)
	}
	if err != nil {
		return nil, fmt.Errorf("the dump in %s: %w", dir, err)
	}
	if len(d.tables) == 0 {
		return nil, fmt.Errorf("%s: the dump holds no table", dir)
	}
	for _, t := range d.tables {
		t.Zone, t.AcceptLoss, t.BinaryFlag = d.zone, opts.AcceptLoss, "--set-names binary"
		t.ChecksLoad = opts.ChecksLoad
	}
	d.Narrow(d.Tables())
	last, err := dir.Join(metadataName).Stat(ctx) // mydumper writes this file last
	d.written = last.Modified
	return d, err
}

// Close does nothing, since no file stays open.
func (*Dump) Close() {}

// Schemas returns the names of the dumped databases.
func (d *Dump) Schemas() []string { return slices.Clone(d.schemas) }

// Tables returns the names of the base tables, damaged ones too.
func (d *Dump) Tables() []rowproof.TableName {
	return slices.SortedFunc(maps.Keys(d.tables), rowproof.TableName.Compare)
}

func (d *Dump) table(name rowproof.TableName) (*table, error) {
	t := d.tables[name]
	if t == nil {
		return nil, errors.New("the table is not in the dump")
	}
	return t, t.err
}

// Read describes a table and divides its rows into parts. An empty table has none.
func (d *Dump) Read(ctx context.Context, name rowproof.TableName) (rowproof.Table, []rowproof.Part, error) {
	described := rowproof.Table{TableName: name}
	t, err := d.table(name)
	if err != nil {
		return described, nil, err
	}
	statements, err := d.readStatements(ctx, t)
	if err != nil {
		return described, nil, err
	}
	var first *dumptext.Layout
	if len(statements) > 0 {
		first = statements[0].Layout
	} else if err := t.checkCount(0); err != nil {
		return described, nil, err
	}
	described = t.Definition.Describe(name, first)
	if err := t.checkCopies(statements, len(described.Key) > 0); err != nil {
		return described, nil, err
	}
	if err := t.checkWhole(described); err != nil {
		return described, nil, err
	}
	var parts []rowproof.Part
	for _, s := range statements {
		pieces, err := d.split(ctx, t, s)
		if err != nil {
			return described, nil, err
		}
		parts = append(parts, pieces...)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.described = described
	return described, parts, nil
}

// checkWhole looks for the losses that show before any row is read.
func (t *table) checkWhole(described rowproof.Table) error {
	t.NoteHistory()
	if t.hasUncountedLines() {
		t.Note("mydumper 0.14 does not count the rows of .dat files, so a lost file or line would not show. Dump again with mydumper 0.16 or later")
	}
	if len(t.empty) > 0 && !t.counted() {
		const text = "%s holds no rows, and the dump has no row count to show that the table was empty. Dump again without --build-empty-files"
		if err := t.Lose(text, t.empty[0]); err != nil {
			return err
		}
	}
	if missing := described.MissingColumns; len(missing) > 0 {
		return t.Lose("the dump leaves out these columns: %s. Use mydumper 0.16 or later, and dump again with --complete-insert", strings.Join(missing, ", "))
	}
	return nil
}

// readStatements reads how each of a table's data files lays out its rows.
func (d *Dump) readStatements(ctx context.Context, t *table) ([]*statement, error) {
	var statements []*statement
	for _, f := range t.data {
		s, err := d.readStatement(ctx, t, f)
		if err != nil {
			return nil, err
		}
		statements = append(statements, s)
		if first := statements[0]; !slices.Equal(s.Held, first.Held) {
			return nil, fault(f.name, -1, "the file's columns are not those of %s. Dump the table again", first.file.name)
		}
	}
	return statements, nil
}

// Summarize describes a table whose parts have all been scanned into sum. It
// fails if the dump's own row count says otherwise.
func (d *Dump) Summarize(_ context.Context, name rowproof.TableName, sum *rowsum.Sum) (rowproof.Summary, error) {
	t, err := d.table(name)
	if err != nil {
		return rowproof.Summary{}, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	summary := rowproof.Summary{Table: t.described, Rows: sum.Count(), Digest: sum.Digest(), Caveats: t.Caveats()}
	if own := d.PositionOf(name); own != d.Position() {
		summary.Position = &own
	}
	return summary, t.checkCount(sum.Count())
}

// counted reports whether the metadata says how many rows the table has.
func (t *table) counted() bool {
	return t.count != nil && t.count.rows >= 0 && !t.hasUncountedLines()
}

// hasUncountedLines reports whether the table is in .dat files of a version that counts those as no rows.
func (t *table) hasUncountedLines() bool {
	return t.count != nil && t.count.countsOnlyInserts && t.count.rows == 0 && len(t.data) > 0 && t.data[0].kind == kindLoad
}

func (t *table) checkCount(rows int64) error {
	if !t.counted() || t.count.rows == rows {
		return nil
	}
	return fault(metadataName, t.count.offset, "the metadata counts %d rows, and the table's data files hold %d. Dump the table again, into an empty folder", t.count.rows, rows)
}

// LoadFaults names the values of a table that its own definition does not hold.
func (d *Dump) LoadFaults(name rowproof.TableName) []rows.LoadFault {
	t := d.tables[name]
	if t == nil {
		return nil
	}
	return t.LoadFaults()
}

// Caveats gives what is known so far to be lost of a table.
func (d *Dump) Caveats(name rowproof.TableName) []string {
	t := d.tables[name]
	if t == nil {
		return nil
	}
	return t.Caveats()
}
