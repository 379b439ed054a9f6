package baseline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/store"
)

// ErrTaken reports an output folder that holds a snapshot or other files, or is being written.
var ErrTaken = store.ErrTaken

// Options adjust [Create]. The zero value snapshots every table and takes no lock.
type Options struct {
	Scope rowproof.Scope
	// IgnoreColumns keeps the values of these columns out of the snapshot, and the manifest records that.
	// Each is "column" or "table.column", with * and ?, or a list with commas. None may be in a table's key.
	IgnoreColumns []string
	// Threads is how many files are written at once. The default is the CPU
	// count, and for a live server at most 4.
	Threads int
	// Lock gets a live server's position under a brief LOCK TABLES ... READ.
	Lock bool
	// Resume continues an unfinished snapshot of a live server at its position, from the files that it had
	// finished. If that cannot be done, Limits.Notify is told why, and the snapshot starts over.
	// A run with Resume that fails leaves its own finished files for the next.
	Resume bool
	// DumpTimeZone is the zone of a dump made with --skip-tz-utc: America/New_York or -05:00.
	DumpTimeZone string
	// UnlockedDump says that the dump was made with no lock, so that its position is not exact.
	UnlockedDump bool
	// AcceptLoss takes a dump that is known to lack columns or values, and records each loss as a caveat.
	AcceptLoss bool
	// Memory is the budget in bytes for rewinding a busy server, by default 512 MiB. TempDir takes what exceeds it.
	Memory  int64
	TempDir string
	// Limits spare a live server.
	Limits rowproof.Limits
	// Shared lets the machine's other users read a local snapshot, as far as the umask allows.
	// Without it, only the owner and the group may.
	Shared bool
	// PartSize is roughly the most bytes in one file. The default is 128 MiB.
	PartSize int64
	// Progress, if set, is called as rows are read.
	Progress func(rowproof.Progress)

	// onlyResume makes a run fail with errNothingToResume, where it would start over.
	onlyResume bool
	// fileTime replaces the constant in tests.
	fileTime time.Duration
}

func (o Options) notify(format string, args ...any) {
	if o.Limits.Notify != nil {
		o.Limits.Notify(fmt.Sprintf(format, args...))
	}
}

// Create writes a snapshot of source into the folder out, which must be new or
// empty. source is a mydumper folder, a mysqldump file, a mysql:// URL or a go-sql-driver DSN.
// Either folder may be s3://bucket/prefix, reached as the AWS_* variables say.
//
// The shadow tables of pt-online-schema-change and gh-ost are left out, with a caveat, unless the Scope names them.
//
// A table that DDL reaches during its scan is read again, up to five times in all.
//
// It makes a whole snapshot or none. After an error, or after the process was
// killed, it can be called again with the same folder.
func Create(ctx context.Context, source, out string, opts Options) (*Manifest, error) {
	ctx = store.NewRun(ctx)
	place, err := parseFolder("output", out)
	if err != nil {
		return nil, err
	}
	codec, err := parquet.NewCodec()
	if err != nil {
		return nil, err
	}
	left := &leftovers{dir: place, opts: opts}
	rules := store.Rules{Seal: layout.ManifestName, Ours: layout.Written, Harmless: layout.Litter, Access: store.SharedIf(opts.Shared)}
	if opts.Resume && locate.Parse(source).IsServer() {
		rules.Salvage = left.salvage
	}
	dir, err := place.Claim(ctx, rules)
	if err != nil {
		return nil, err
	}

	w := newSnapshotWriter(dir, codec, opts, left)
	manifest, err := w.fill(ctx, source, left)
	switch {
	case err == nil:
		return manifest, nil
	case opts.Resume && !errors.Is(err, errNothingToResume) && w.leaveCheckpoint(ctx):
		dir.Drop()
		return nil, fmt.Errorf("%w\nthe finished files are kept. Run the same command again to continue from them", err)
	}
	dir.Abandon(ctx)
	return nil, err
}

// read writes every table's files.
func (w *snapshotWriter) read(ctx context.Context, address string, left *leftovers) error {
	if left.earlier != nil {
		err := left.resume(ctx, address, w.write)
		why, startsOver := errors.AsType[startOverError](err)
		if !startsOver {
			return err
		}
		w.opts.notify("starting over, since the unfinished snapshot cannot be continued: %s", why)
	}
	if w.opts.onlyResume {
		return errNothingToResume
	}
	return readSource(ctx, address, w.opts, w.write)
}

// fill also writes the manifest.
func (w *snapshotWriter) fill(ctx context.Context, address string, left *leftovers) (*Manifest, error) {
	if err := w.read(ctx, address, left); err != nil {
		return nil, w.opts.hideValues(err)
	}
	m := w.manifest()
	text, err := json.MarshalIndent(m, "", "  ")
	if err := cmp.Or(err, ctx.Err(), m.validate()); err != nil {
		return nil, err
	}
	text = append(text, '\n')
	if err := checkReadable(text); err != nil {
		return nil, fmt.Errorf("the manifest could not be read back: %w. Split the tables among several snapshots", err)
	}
	if err := w.dir.Flush(ctx); err != nil {
		return nil, err
	}
	_ = w.checkpoints.removeAllBut(ctx, 0) // one that stays is harmless
	w.noteLacking()
	return m, w.dir.Commit(ctx, text)
}

// checkReadable holds a new manifest to the limits of its readers.
func checkReadable(manifest []byte) error {
	if len(manifest) > limits.Manifest {
		return limits.Exceeded("it", limits.Manifest, "bytes")
	}
	return limits.CheckJSON(manifest)
}

func joinSome(errs []error) error {
	const most = 10
	if len(errs) > most {
		errs = append(errs[:most:most], fmt.Errorf("and %d more tables", len(errs)-most))
	}
	return errors.Join(errs...)
}
