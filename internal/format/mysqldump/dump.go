// Package mysqldump reads the files that mysqldump and mariadb-dump write: plain, gzip or zstd, or as a stream.
//
// Opening reads the whole file once, since only its end shows that it is whole,
// and notes where each table's rows stand. They can then be read in any order,
// as often as needed, by several threads. A stream's text is kept in a spool for that.
//
// A fault that belongs to one table is reported when that table is read, so
// that the others stay usable.
package mysqldump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/sql/zones"
	"github.com/rowproof/rowproof/internal/store"
)

const (
	binaryFlag = "--default-character-set=binary"
	utf8Flag   = "--default-character-set=utf8mb4"
	// streamSchema stands for the database of a stream that names none.
	streamSchema = "dump"
)

// Options adjust [Open].
type Options = dumptext.Options

// Dump is an open dump, and a [dumptext.Dump]. Close it.
type Dump struct {
	opts    Options
	threads int
	// file is the text, decompressed.
	file  dumptext.File
	spool *spool
	// leastPiece is the size in bytes below which a table is not split.
	leastPiece int64
	rowRoom    dumptext.RowRoom
	written    time.Time

	runs []*run
	// first is the earliest run that has a table which will be read. isJoined is set if another has one too.
	first    *run
	isJoined bool
	tables   map[rowproof.TableName]*table
	// schemas is true for a database that has a table.
	schemas map[string]bool
	objects objects

	// fallbackSchema is the database of tables whose own the file does not name. isUnnamed is set if there are any.
	fallbackSchema string
	isUnnamed      bool
	lacksCharset   bool
	hasWarnings    bool
	repeatsTrigger bool
	losses         []string
}

func newDump(name, fallbackSchema string, opts Options) *Dump {
	return &Dump{
		opts: opts, threads: work.Threads(opts.Threads), file: dumptext.File{Name: name},
		leastPiece: dumptext.LeastPiece, rowRoom: dumptext.NewRowRoom(limits.AddressSpace()),
		tables: make(map[rowproof.TableName]*table), schemas: make(map[string]bool), objects: newObjects(),
		fallbackSchema: fallbackSchema,
	}
}

// Open reads a file through.
func Open(ctx context.Context, place store.Path, opts Options) (*Dump, error) {
	stem, _, _ := strings.Cut(strings.ToValidUTF8(place.Base(), "_"), ".")
	d := newDump(place.String(), cmp.Or(stem, streamSchema), opts)
	return d.load(func() error { return d.readFile(ctx, place) })
}

// OpenStdin reads the standard input to its end.
func OpenStdin(ctx context.Context, opts Options) (*Dump, error) {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return nil, errors.New("- stands for a mysqldump file on stdin, and nothing is piped in. Put mysqldump ... | before the command")
	}
	return OpenStream(ctx, "stdin", os.Stdin, opts)
}

// OpenStream reads a stream to its end. name is for messages. If the stream is a file, leave it open until the dump is closed.
func OpenStream(ctx context.Context, name string, stream io.Reader, opts Options) (*Dump, error) {
	d := newDump(name, streamSchema, opts)
	return d.load(func() error {
		err := d.readStream(ctx, stream)
		d.written = time.Now()
		return err
	})
}

// load calls read, which indexes the text, and then judges the dump as a whole.
func (d *Dump) load(read func() error) (_ *Dump, err error) {
	var zone *time.Location
	if d.opts.TimeZone != "" {
		if zone, err = zones.Parse(d.opts.TimeZone); err != nil {
			return nil, err
		}
	}
	if err = read(); err == nil {
		d.finishTables(zone)
		err = d.checkWhole()
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	d.Narrow(d.Tables())
	return d, nil
}

func (d *Dump) readFile(ctx context.Context, place store.Path) error {
	info, err := place.Stat(ctx)
	if err != nil {
		return err
	}
	if !info.Regular {
		return d.fault(-1, errors.New("the dump is not a regular file. Pipe it in, and name the dump as -"))
	}
	d.written = info.Modified
	start, err := readStart(ctx, place, "", info.Size)
	if err != nil {
		return err
	}
	d.file.Open = place.Open
	if CompressionOf(start) != "" {
		stored, err := place.Open(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = stored.Close() }()
		return d.readStream(ctx, io.NewSectionReader(stored, 0, info.Size))
	}
	return d.readInPlace(ctx, info.Size)
}

func (d *Dump) readInPlace(ctx context.Context, size int64) error {
	in, err := d.file.Read(ctx, 0, size)
	if err != nil {
		return err
	}
	defer in.Close()
	return d.index(ctx, in)
}

func (d *Dump) readStream(ctx context.Context, stream io.Reader) error {
	if plain := asRedirected(d.file.Name, stream); plain != nil {
		d.file.Open = plain.open
		return d.readInPlace(ctx, plain.version.File.Size())
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	d.spool = newSpool(d.opts)
	d.file.Open = d.spool.open
	in, err := dumptext.NewInput(d.file.Name, "", startSpooler(reading, d.file.Name, stream, d.spool, d.threads))
	if err != nil {
		return err
	}
	defer in.Close()
	err = d.index(ctx, in)
	return cmp.Or(ctx.Err(), err)
}

// fault says where an error arose, unless it says so already. It keeps nil.
func (d *Dump) fault(offset int64, err error) error {
	if _, placed := errors.AsType[*dumptext.Fault](err); placed || err == nil {
		return err
	}
	return &dumptext.Fault{File: d.file.Name, Offset: offset, Err: err}
}

func (d *Dump) finishTables(zone *time.Location) {
	for name, t := range d.tables {
		if t.Definition != nil && t.Definition.Sequence { // an older mariadb-dump writes one as a table
			d.objects.lack(rowproof.ObjectSequence, name.Schema, name.Table, "a snapshot holds no sequences")
			delete(d.tables, name)
		}
		t.Zone, t.AcceptLoss = zone, d.opts.AcceptLoss
		t.ChecksLoad = d.opts.ChecksLoad
		t.BinaryFlag, t.UTF8Flag = binaryFlag, utf8Flag
		if !t.run.hasSettings {
			t.ZoneAdvice = "To read them as UTC, which is right unless the dump was made with --skip-tz-utc: --dump-time-zone +00:00"
		}
	}
}

// checkWhole looks for the losses that bear on every table.
func (d *Dump) checkWhole() error {
	if len(d.tables) == 0 {
		return d.fault(-1, errors.New("the dump holds no table"))
	}
	if slices.ContainsFunc(d.runs, func(r *run) bool { return r.hasTables && !r.hasEndMarker() }) {
		d.losses = append(d.losses, "the dump has no end marker, so a cut between two statements would not show. Dump again without --compact")
	}
	if d.lacksCharset {
		d.losses = append(d.losses, "the dump does not name its character set, and is read as utf8mb4. Dump again without --skip-set-charset, --skip-opt, --compatible or --compact")
	}
	if len(d.losses) > 0 && !d.opts.AcceptLoss {
		return d.fault(-1, dumptext.RefuseLoss(d.losses[0]))
	}
	return nil
}

// Close frees the spool.
func (d *Dump) Close() {
	if d.spool != nil {
		d.spool.stored.Close()
	}
}

// Schemas returns the names of the dumped databases.
func (d *Dump) Schemas() []string { return slices.Sorted(maps.Keys(d.schemas)) }

// Tables returns the names of the base tables, damaged ones too.
func (d *Dump) Tables() []rowproof.TableName {
	return slices.SortedFunc(maps.Keys(d.tables), rowproof.TableName.Compare)
}

// Narrow says which tables will be read. The dump's position and time become those of the first run that has one of them.
func (d *Dump) Narrow(tables []rowproof.TableName) {
	wanted := make(map[*run]bool)
	for _, name := range tables {
		if t := d.tables[name]; t != nil {
			wanted[t.run] = true
		}
	}
	if i := slices.IndexFunc(d.runs, func(r *run) bool { return wanted[r] }); i >= 0 {
		d.first = d.runs[i]
	}
	d.isJoined = len(wanted) > 1
}

// Position returns the position that the dump records.
func (d *Dump) Position() rowproof.Position { return d.first.position }

// PositionOf returns the position of a table's rows.
func (d *Dump) PositionOf(name rowproof.TableName) rowproof.Position {
	t := d.tables[name]
	if t == nil {
		return d.Position()
	}
	position := t.run.position
	if position.Exact && !t.isTransactional() {
		position.Exact = false
		position.Reason = "the table's engine has no transactions, so its rows may have changed while the dump ran. Take such a table's snapshot from the server, with --lock"
	}
	return position
}

// Time returns when the dump ended, or zero if it does not say. It names no zone, so this machine's is assumed.
func (d *Dump) Time() time.Time { return d.first.completed }

// Written returns when the file was, or when the stream ended.
func (d *Dump) Written() time.Time { return d.written }

// Notes says what a reader of the chosen tables should know of the dump as a whole.
func (d *Dump) Notes() []string {
	notes := slices.Clone(d.losses)
	if d.isJoined {
		notes = append(notes, "the file joins several dumps, so its tables are not all of one position. Dump them all in one run, with --databases")
	}
	if d.isUnnamed {
		notes = append(notes, fmt.Sprintf("the dump does not name its database, which is here called %s. Dump again with --databases", d.fallbackSchema))
	}
	return notes
}
