package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/internal/base/limits"
)

// ErrCorrupt marks an error that lies in a file's bytes, not in reading them.
var ErrCorrupt = errors.New("corrupt Parquet")

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

// ErrUnsupported marks a part of the format that rowproof does not know. The file may well be sound.
var ErrUnsupported = errors.New("rowproof cannot read it")

// unsupported names one of the format's codecs, encodings or kinds of page.
func unsupported[T interface {
	~int32
	fmt.Stringer
}](what string, value T) error {
	name := fmt.Sprintf("number %d", int32(value))
	if known := value.String(); known != "" && !strings.Contains(known, "?") {
		name = known
	}
	return fmt.Errorf("%s is %s, and %w. Write the file again with other settings", what, name, ErrUnsupported)
}

// contain turns a decoder's panic on bad bytes into an error. Defer it.
func contain(err *error) {
	if r := recover(); r != nil {
		*err = corrupt("%v", r)
	}
}

// footer is the part of a file's metadata that we read. parquet-go's own
// structure refuses an entry with no value, which the format allows.
type footer struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	NumRows   int64                  `thrift:"3,required"`
	RowGroups []rowGroup             `thrift:"4,required"`
	Entries   []entry                `thrift:"5,optional"`
}

type entry struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1,required"`
	NumRows int64         `thrift:"3,required"`
}

type columnChunk struct {
	FilePath string                      `thrift:"1,optional"`
	Chunk    chunk                       `thrift:"3,optional"`
	Crypto   format.ColumnCryptoMetaData `thrift:"8,optional"`
}

type chunk struct {
	Type             format.Type             `thrift:"1,required"`
	Codec            format.CompressionCodec `thrift:"4,required"`
	NumValues        int64                   `thrift:"5,required"`
	Decompressed     int64                   `thrift:"6,optional"`
	Size             int64                   `thrift:"7,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
	Statistics       format.Statistics       `thrift:"12,optional"`
}

// start gives the offset of its first page. Some writers give 0 for a page that it lacks.
func (c *chunk) start() int64 {
	if c.DictionaryOffset > 0 && (c.DictionaryOffset < c.DataOffset || c.DataOffset == 0) {
		return c.DictionaryOffset
	}
	return c.DataOffset
}

// container is any Parquet file. It believes no size or count that the file claims.
type container struct {
	in      io.ReaderAt
	dataEnd int64
	codec   *Codec
	footer  footer
	sweep   sweep
}

// Rows returns the number of rows that scanning every group gives, unless a scan fails.
func (f *container) Rows() int64 { return f.footer.NumRows }

// Groups returns the number of row groups.
func (f *container) Groups() int { return len(f.footer.RowGroups) }

// Entry returns the footer's entry of that key.
func (f *container) Entry(key string) (value string, found bool) {
	for _, each := range f.footer.Entries {
		if each.Key == key {
			return each.Value, true
		}
	}
	return "", false
}

func (f *container) readAt(buffer []byte, offset int64) error {
	if err := f.sweep.reach(offset); err != nil {
		return err
	}
	n, err := f.in.ReadAt(buffer, offset)
	switch {
	case n == len(buffer):
		return nil
	case errors.Is(err, io.EOF):
		return corrupt("the file ends at byte %d", offset+int64(n))
	}
	return err
}

func (f *container) readFooter(size int64) error {
	var head [4]byte
	var tail [8]byte
	if size < int64(len(head)+len(tail)) {
		return corrupt("the file has only %d bytes", size)
	}
	if err := errors.Join(f.readAt(head[:], 0), f.readAt(tail[:], size-8)); err != nil {
		return err
	}
	if string(head[:]) == encryptedMagic && string(tail[4:]) == encryptedMagic {
		return errors.New("the file is encrypted, with all its columns. Decrypt it first")
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if f.dataEnd = size - 8 - length; string(head[:]) != magic || string(tail[4:]) != magic || f.dataEnd < int64(len(magic)) {
		return corrupt("the file does not start and end as Parquet does")
	}
	if length > limits.Footer {
		return limits.Exceeded("its footer", limits.Footer, "bytes")
	}
	text := make([]byte, length)
	if err := f.readAt(text, f.dataEnd); err != nil {
		return err
	}
	if _, err := decodeThrift(text, &f.footer); err != nil {
		return fmt.Errorf("footer: %w", err)
	}
	if len(f.footer.Schema) > limits.Columns+1 {
		return limits.Exceeded("it", limits.Columns, "columns")
	}
	return nil
}

func (f *container) checkGroups(columns int) error {
	rows := f.footer.NumRows
	for i, group := range f.footer.RowGroups {
		if len(group.Columns) != columns || group.NumRows < 0 || group.NumRows > rows {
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
func decodeThrift[T footer | format.PageHeader](data []byte, into *T) (length int, err error) {
	defer contain(&err)
	reader := &boundedReader{BytesReader: new(thrift.CompactProtocol).NewReaderFromBytes(data), size: len(data)}
	err = thrift.NewDecoder(reader).Decode(into)
	if reader.errLimit != nil {
		return 0, reader.errLimit
	}
	if err != nil {
		return 0, corrupt("%v", err)
	}
	return reader.BytesRead(), nil
}

// boundedReader refuses a list longer than the input or the limits, for which the decoder would allocate.
type boundedReader struct {
	thrift.BytesReader
	size  int
	lists limits.Lists
	// errLimit is kept apart, since a file that is only too big is not corrupt.
	errLimit error
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if err == nil && (list.Size < 0 || int(list.Size) > r.size-r.BytesRead()) {
		err = errors.New("a list is longer than its input")
	}
	if err == nil && list.Type == thrift.STRUCT {
		r.errLimit = r.lists.Add(int(list.Size))
		err = r.errLimit
	}
	return list, err
}

// Discard lets the decoder skip a field without a copy.
func (r *boundedReader) Discard(n int) (int, error) {
	if skipper, ok := r.BytesReader.(interface{ Discard(int) (int, error) }); ok && n >= 0 {
		return skipper.Discard(n)
	}
	return 0, io.ErrUnexpectedEOF
}
