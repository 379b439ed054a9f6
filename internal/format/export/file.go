package export

import (
	"context"
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/store"
)

// errOurs refuses our own files: read as bare Parquet, their zero dates would be NULL.
var errOurs = errors.New("the file is part of a rowproof snapshot, not an export. Name the folder of one finished snapshot, as rowproof list shows them")

// CheckForeign fails if the files are those of a snapshot.
func (e *Export) CheckForeign(ctx context.Context, codec *parquet.Codec) error {
	if e.files[0].lake != nil {
		return nil
	}
	_, in, err := e.openPlain(ctx, e.files[0], codec)
	if err == nil {
		return in.Close()
	}
	if !errors.Is(err, errOurs) {
		return nil // its table reports it
	}
	return err
}

// blame tells a file that is not sound Parquet from one that could not be read.
func blame(path string, err error) error { return (&lake.Stored{Name: path}).Blame(err) }

// describedFile is one of a table's.
type describedFile struct {
	found
	// planned is nil for plain Parquet.
	planned *lake.File

	rows   int64
	groups int
	grain  int64
	// readerBytes is about what each thread holds of its pages.
	readerBytes int64
	// starts has the first row of each row group, if the file is worth dividing.
	starts []int64
	// dropped, if set, has the rows that are not the table's. It is never changed.
	dropped *roaring.Bitmap
}

func (f *describedFile) liveRows() int64 {
	if f.dropped == nil {
		return f.rows
	}
	return f.rows - int64(f.dropped.GetCardinality())
}

// liveStarts counts the starts in rows that are not dropped.
func (f *describedFile) liveStarts() (starts []int64) {
	for _, row := range f.starts {
		if f.dropped != nil && row > 0 {
			row -= int64(f.dropped.Rank(uint32(row - 1)))
		}
		starts = append(starts, row)
	}
	return starts
}

// openFile is a file, and where it keeps the table's columns.
type openFile struct {
	*parquet.Foreign
	in      store.File
	slots   slots
	dropped columnar.Mask
}

func (f *openFile) close() { _ = f.in.Close() }

func (e *Export) openPlain(ctx context.Context, f found, codec *parquet.Codec) (*parquet.Foreign, store.File, error) {
	in, err := e.root.Join(f.path).Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	file, err := parquet.OpenForeign(in, f.size, codec)
	if err == nil {
		if _, ours := file.Entry("rowproof"); !ours {
			return file, in, nil
		}
		err = errOurs
	}
	_ = in.Close()
	return nil, nil, blame(f.path, err)
}

// openAny opens a file that need not have been described. The same portion of the files after it will be wanted next.
func (s *Schema) openAny(ctx context.Context, f *describedFile, portion store.Portion) (_ *openFile, err error) {
	file := new(openFile)
	export := s.table.export
	if f.planned == nil {
		export.ahead.Reach(export.root.Join(f.path), portion)
		if file.Foreign, file.in, err = export.openPlain(ctx, f.found, s.codec); err != nil {
			return nil, err
		}
		file.slots = plainSlots(file.Fields, f.path)
		return file, nil
	}
	export.ahead.Reach(f.planned.Place, portion)
	if file.Foreign, file.in, err = f.planned.OpenParquet(ctx, s.codec); err != nil {
		return nil, err
	}
	if file.slots, err = plannedSlots(s.plan.Columns, file.Fields, f.planned.Partition); err != nil {
		file.close()
		return nil, blame(f.path, err)
	}
	return file, nil
}

// readFooter completes a file's description.
func (s *Schema) readFooter(ctx context.Context, f *describedFile) (slots, error) {
	file, err := s.openAny(ctx, f, store.Ends)
	if err != nil {
		return nil, err
	}
	defer file.close()
	f.rows, f.groups, f.size = file.Rows(), file.Groups(), file.Size
	if f.dropped != nil && !f.dropped.IsEmpty() && int64(f.dropped.Maximum()) >= f.rows {
		detail := fmt.Sprintf("it has %d rows, and the table's metadata deletes row %d of it", f.rows, f.dropped.Maximum())
		return nil, &rows.Damage{FileReport: diff.FileReport{Path: f.path, Damage: diff.DamageAltered, Detail: detail}}
	}
	if f.size >= shareBytes {
		f.starts = file.GroupStarts()
		f.grain, err = file.Grain()
	}
	f.readerBytes = file.ReaderBytes(f.grain)
	return file.slots, err
}

// open opens a file that has been described. Close it.
func (s *Schema) open(ctx context.Context, f describedFile) (*openFile, error) {
	file, err := s.openAny(ctx, &f, store.Whole)
	if err != nil {
		return nil, err
	}
	if file.Rows() != f.rows || file.Groups() != f.groups {
		file.close()
		return nil, blame(f.path, errors.New("the file changed while it was being read. Run again when nothing writes to it"))
	}
	if f.dropped != nil {
		file.dropped = f.dropped.ToDense()
	}
	return file, nil
}
