package parquetio

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/consistency"
)

// ErrCorrupt marks an error that lies in a file's bytes, not in reading them.
var ErrCorrupt = errors.New("corrupt Parquet")

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

// contain turns a decoder's panic on bad bytes into an error. Defer it.
func contain(err *error) {
	if r := recover(); r != nil {
		*err = corrupt("%v", r)
	}
}

// File is a file that a [Writer] made. It believes no size or count that the
// file claims. Its methods may be called from many goroutines.
type File struct {
	in         io.ReaderAt
	dataEnd    int64
	codec      *Codec
	layouts    []layout
	footer     format.FileMetaData
	exceptions []exceptionBlock
}

// Open reads the footer, and checks that the file has exactly the given columns.
func Open(in io.ReaderAt, size int64, columns []consistency.Column, codec *Codec) (*File, error) {
	all, err := layouts(columns)
	if err != nil {
		return nil, err
	}
	f := &File{in: in, codec: codec, layouts: all}
	if err := f.readFooter(size); err != nil {
		return nil, err
	}
	if err := f.checkSchema(); err != nil {
		return nil, err
	}
	return f, f.checkGroups()
}

// Rows returns the number of rows that scanning every group gives, unless a scan fails.
func (f *File) Rows() int64 { return f.footer.NumRows }

// Entry returns the footer's entry of that key, or "".
func (f *File) Entry(key string) string {
	for _, entry := range f.footer.KeyValueMetadata {
		if entry.Key == key {
			return entry.Value
		}
	}
	return ""
}

// Groups returns the number of row groups.
func (f *File) Groups() int { return len(f.footer.RowGroups) }

func (f *File) readAt(buffer []byte, offset int64) error {
	n, err := f.in.ReadAt(buffer, offset)
	switch {
	case n == len(buffer):
		return nil
	case errors.Is(err, io.EOF):
		return corrupt("the file ends at byte %d", offset+int64(n))
	}
	return err
}

func (f *File) readFooter(size int64) error {
	var head [4]byte
	var tail [8]byte
	if size < int64(len(head)+len(tail)) {
		return corrupt("the file has only %d bytes", size)
	}
	if err := errors.Join(f.readAt(head[:], 0), f.readAt(tail[:], size-8)); err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if f.dataEnd = size - 8 - length; string(head[:]) != magic || string(tail[4:]) != magic || f.dataEnd < int64(len(magic)) {
		return corrupt("the file does not start and end as Parquet does")
	}
	footer := make([]byte, length)
	if err := f.readAt(footer, f.dataEnd); err != nil {
		return err
	}
	if _, err := decodeThrift(footer, &f.footer); err != nil {
		return fmt.Errorf("footer: %w", err)
	}
	if entry := f.Entry(exceptionsKey); entry != "" && json.Unmarshal([]byte(entry), &f.exceptions) != nil {
		return corrupt("the footer's %s cannot be read", exceptionsKey)
	}
	return nil
}

// checkSchema compares annotations too: they decide what other readers see.
func (f *File) checkSchema() error {
	schema := f.footer.Schema
	if len(schema) != len(f.layouts)+1 || int(schema[0].NumChildren.V) != len(f.layouts) {
		return corrupt("the file does not have the table's %d columns", len(f.layouts))
	}
	for i, l := range f.layouts {
		found, want := schema[i+1], l.element
		if found.Name != want.Name {
			return corrupt("column %d is %q, not %q", i+1, found.Name, want.Name)
		}
		if !reflect.DeepEqual(found, want) {
			return corrupt("column %s is not stored as a %s is", want.Name, l.typ.Name)
		}
	}
	return nil
}

func (f *File) checkGroups() error {
	rows := f.footer.NumRows
	for i, group := range f.footer.RowGroups {
		if len(group.Columns) != len(f.layouts) || group.NumRows < 0 || group.NumRows > rows {
			return corrupt("row group %d does not fit the file's columns or row count", i)
		}
		rows -= group.NumRows
	}
	if rows != 0 {
		return corrupt("the row groups do not add up to the file's %d rows", f.footer.NumRows)
	}
	return nil
}

// decodeThrift reads one structure, which may refer to data afterwards.
func decodeThrift[T format.FileMetaData | format.PageHeader](data []byte, into *T) (length int, err error) {
	defer contain(&err)
	reader := boundedReader{new(thrift.CompactProtocol).NewReaderFromBytes(data), len(data)}
	if err := thrift.NewDecoder(reader).Decode(into); err != nil {
		return 0, corrupt("%v", err)
	}
	return reader.BytesRead(), nil
}

// boundedReader refuses a list longer than the input, for which the decoder would allocate.
type boundedReader struct {
	thrift.BytesReader
	size int
}

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if err == nil && (list.Size < 0 || int(list.Size) > r.size-r.BytesRead()) {
		err = errors.New("a list is longer than its input")
	}
	return list, err
}
