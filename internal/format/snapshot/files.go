package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/store"
)

// shareBytes is about one row group, the least that a thread can decode alone.
const shareBytes = 16 << 20

// parts divides the rows of one of the manifest's tables. Scanning all the parts
// also checks each file's size, SHA-256 and row count, whatever is selected, so no
// row can be trusted until all have ended well.
func (s *Snapshot) parts(t *baseline.Table, selection *rows.Selection) []rowproof.Part {
	var parts []rowproof.Part
	for _, listed := range t.Files {
		f := &storedFile{File: listed, snapshot: s, columns: t.Columns, selection: selection}
		// The cap keeps a wrong size in the manifest from making millions.
		shares := int(min(listed.Bytes/shareBytes+1, 64))
		for share := range shares {
			parts = append(parts, rowproof.Part{
				Size:     listed.Bytes / int64(shares),
				Fraction: func(rows int64) float64 { return float64(rows) * float64(shares) / float64(listed.Rows+1) },
				Scan: func(ctx context.Context, emit func(rowproof.Row) error) error {
					return f.scan(ctx, share, shares, emit)
				},
			})
		}
	}
	return parts
}

func (s *Snapshot) byColumn(t *baseline.Table) *columnar.Table {
	stored := &columnar.Table{Summed: true}
	for _, listed := range t.Files {
		f := &storedFile{File: listed, snapshot: s, columns: t.Columns}
		stored.Files = append(stored.Files, columnar.File{Rows: listed.Rows, Open: f.read, Blame: f.reopenAndBlame, Check: f.check})
	}
	return stored
}

type storedFile struct {
	baseline.File
	snapshot  *Snapshot
	columns   []rowproof.Column
	selection *rows.Selection

	sha runningSHA
	// passed is set once a reader has found its size, row count and SHA-256 right.
	passed atomic.Bool
}

func (f *storedFile) damaged(damage diff.Damage, format string, args ...any) error {
	return &rows.Damage{FileReport: diff.FileReport{Path: f.Path, Damage: damage, Detail: fmt.Sprintf(format, args...)}}
}

func (f *storedFile) scan(ctx context.Context, share, shares int, emit func(rowproof.Row) error) error {
	in, err := f.openInTurn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	// The other shares need not wait for this: the decoder is safe on any bytes.
	_, isRemote := in.(store.Remote)
	if share == 0 && !isRemote {
		if err := f.checkSHA(ctx, in); err != nil {
			return err
		}
	}
	err = f.decode(ctx, in, share, shares, emit)
	// Rows of a file that has not been checked may be what made emit fail.
	if isRemote && !isReadError(err) && (share == shares-1 || err != nil) {
		if errSHA := f.checkSHA(ctx, in); errSHA != nil {
			return errSHA
		}
	}
	return f.blame(ctx, in, err)
}

func isReadError(err error) bool {
	_, unread := errors.AsType[*fs.PathError](err)
	return unread
}

func (f *storedFile) decode(ctx context.Context, in store.File, share, shares int, emit func(rowproof.Row) error) error {
	file, err := f.footer(ctx, in)
	if err != nil {
		return err
	}
	from, to := file.Cut(share, shares, 0), file.Cut(share+1, shares, 0)
	reader, err := file.Read(from, to, f.selection)
	if err != nil {
		return err
	}
	if remote, isRemote := in.(store.Remote); isRemote {
		f.hashWhileReading(ctx, remote, file, from, to)
	}
	return reader.Scan(ctx, emit)
}

// blame tells a file that is not as it was written from one that could not be read.
func (f *storedFile) blame(ctx context.Context, in store.File, err error) error {
	if errors.Is(err, parquet.ErrUnsupported) { // it is damage only if the file is not as it was written
		return cmp.Or(f.checkSHA(ctx, in), fmt.Errorf("%s: %w", f.Path, err))
	}
	if errors.Is(err, parquet.ErrCorrupt) {
		return cmp.Or(f.checkSHA(ctx, in), f.damaged(diff.DamageUndecodable, "%v", err))
	}
	return err
}

func (f *storedFile) reopenAndBlame(ctx context.Context, cause error) error {
	in, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	return f.blame(ctx, in, cause)
}

func (f *storedFile) footer(ctx context.Context, in store.File) (*parquet.File, error) {
	file, err := parquet.Open(in, f.Bytes, f.columns, f.snapshot.codec)
	if err == nil && file.Rows() != f.Rows {
		return nil, cmp.Or(f.checkSHA(ctx, in), f.damaged(diff.DamageAltered, "it has %d rows, and the manifest says %d", file.Rows(), f.Rows))
	}
	return file, err
}

func (f *storedFile) read(ctx context.Context, columns []int, from, to int64) (reader *columnar.Reader, done func(), err error) {
	in, err := f.openInTurn(ctx)
	if err != nil {
		return nil, nil, err
	}
	file, err := f.footer(ctx, in)
	if err == nil {
		reader, err = file.Read(from, to, &rows.Selection{Columns: columns})
	}
	done = func() { _ = in.Close() }
	if err != nil {
		defer done()
		return nil, nil, f.blame(ctx, in, err)
	}
	// A pass over the key alone fetches only that.
	if remote, isRemote := in.(store.Remote); isRemote && 2*len(columns) > len(f.columns) {
		f.hashWhileReading(ctx, remote, file, from, to)
	}
	return reader, done, nil
}

func (f *storedFile) check(ctx context.Context) error {
	if f.passed.Load() {
		return nil
	}
	in, err := f.openInTurn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	if _, err := f.footer(ctx, in); err != nil {
		return f.blame(ctx, in, err)
	}
	return f.checkSHA(ctx, in)
}

// openInTurn is for a pass over the snapshot, which will next want the files after this one.
func (f *storedFile) openInTurn(ctx context.Context) (store.File, error) {
	f.snapshot.ahead.Reach(f.snapshot.dir.Join(f.Path), store.Whole)
	return f.open(ctx)
}

func (f *storedFile) open(ctx context.Context) (store.File, error) {
	name := f.snapshot.dir.Join(f.Path)
	switch info, err := name.Stat(ctx); {
	case errors.Is(err, fs.ErrNotExist), err == nil && !info.Regular:
		return nil, f.damaged(diff.DamageMissing, "the manifest lists it")
	case err != nil:
		return nil, err
	case info.Size < f.Bytes:
		return nil, f.damaged(diff.DamageTruncated, "it has %d of its %d bytes", info.Size, f.Bytes)
	case info.Size > f.Bytes:
		return nil, f.damaged(diff.DamageAltered, "it has %d bytes, and the manifest says %d", info.Size, f.Bytes)
	}
	return name.Open(ctx)
}
