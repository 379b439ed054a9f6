package export

import (
	"context"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/store"
)

// shareBytes is the least of a file that is worth a thread of its own.
const shareBytes = 16 << 20

// share is one of the stretches into which a file is divided.
type share struct {
	// file indexes the schema's.
	file       int
	number, of int
}

func sharesOf(files []describedFile) (all []share) {
	for i, f := range files {
		count := int(f.size/shareBytes + 1)
		for number := range count {
			all = append(all, share{i, number, count})
		}
	}
	return all
}

func (s share) bounds(file *openFile, grain int64) (from, to int64) {
	return file.Cut(s.number, s.of, grain), file.Cut(s.number+1, s.of, grain)
}

// Parts divides the rows, with the given columns, by file and row group. A damaged file gives a [*rows.Damage].
func (r *Reader) Parts(columns []int) []rowproof.Part {
	var parts []rowproof.Part
	for _, share := range sharesOf(r.schema.files) {
		f := r.schema.files[share.file]
		live := f.liveRows()
		parts = append(parts, rowproof.Part{
			Size:     f.size / int64(share.of),
			Fraction: func(rows int64) float64 { return float64(rows) * float64(share.of) / float64(live+1) },
			Scan: func(ctx context.Context, emit func(rowproof.Row) error) error {
				rows, done, err := r.read(ctx, f, columns, func(file *openFile) (from, to int64) { return share.bounds(file, f.grain) })
				if err != nil {
					return err
				}
				defer done()
				if err = rows.Scan(ctx, emit); err != nil && ctx.Err() == nil {
					return blame(f.path, err)
				}
				return err
			},
		})
	}
	return parts
}

// ByColumn gives the same rows by column.
func (r *Reader) ByColumn() *columnar.Table {
	stored := new(columnar.Table)
	for _, f := range r.schema.files {
		stored.Files = append(stored.Files, columnar.File{
			Rows: f.liveRows(), Grain: f.grain, Starts: f.liveStarts(),
			Open: func(ctx context.Context, columns []int, from, to int64) (*columnar.Reader, func(), error) {
				return r.read(ctx, f, columns, func(file *openFile) (int64, int64) { return file.dropped.After(from), file.dropped.After(to) })
			},
			Blame: func(_ context.Context, err error) error { return blame(f.path, err) },
		})
	}
	return stored
}

func (r *Reader) read(ctx context.Context, f describedFile, columns []int, bounds func(*openFile) (from, to int64)) (_ *columnar.Reader, done func(), _ error) {
	file, err := r.schema.open(ctx, f)
	if err != nil {
		return nil, nil, err
	}
	from, to := bounds(file)
	// A reader of a few columns fetches only those.
	if remote, isRemote := file.in.(store.Remote); isRemote && 4*len(columns) > 3*len(file.Fields) {
		file.Sweep(from, to, func(start, end int64) error {
			remote.Hold(start, end)
			return nil
		})
	}
	rows, err := r.open(ctx, file, columns, from, to)
	if err != nil {
		file.close()
		return nil, nil, blame(f.path, err)
	}
	return rows, file.close, nil
}
