package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Foreign is a file from any writer. Its methods may be called from many goroutines.
type Foreign struct {
	container
	Fields []Field
	Size   int64

	mostWhole pageSize
}

// OpenForeign reads a file's footer.
func OpenForeign(in io.ReaderAt, size int64, codec *Codec) (*Foreign, error) {
	f := &Foreign{container: container{in: in, codec: codec}, Size: size, mostWhole: wholePage()}
	if err := f.readFooter(size); err != nil {
		return nil, err
	}
	fields, leaves, err := readFields(f.footer.Schema)
	if err == nil {
		err = f.checkGroups(leaves)
	}
	var durations map[string]int64
	if arrow, found := f.Entry("ARROW:schema"); found && err == nil {
		durations, err = arrowDurations(arrow)
	}
	if err != nil {
		return nil, err
	}
	for i := range fields {
		field := &fields[i]
		if units := durations[field.Name]; units > 0 && field.Kind == mysqltext.IntValue {
			field.Kind, field.perSecond = mysqltext.SpanValue, units
		}
		f.completeField(field)
	}
	f.Fields = fields
	return f, nil
}

// completeField adds what the rest of the footer says of a field and its members.
func (f *Foreign) completeField(field *Field) {
	field.julian = f.legacyCalendar(field)
	for _, group := range f.footer.RowGroups {
		if c := &group.Columns[field.leaf]; c.Crypto.Value != nil {
			field.Err = errors.New("the column is encrypted")
		} else if c.FilePath != "" {
			field.Err = errors.New("the column's pages are in another file")
		}
	}
	for i := range field.Members {
		f.completeField(&field.Members[i])
	}
}

// legacyCalendar reports whether Spark counted the column's days before 1582 in the Julian calendar.
func (f *Foreign) legacyCalendar(field *Field) bool {
	key, since := "org.apache.spark.legacyDateTime", "3.0"
	if field.physical == format.Int96 {
		key, since = "org.apache.spark.legacyINT96", "3.1"
	}
	_, flagged := f.Entry(key)
	version, bySpark := f.Entry("org.apache.spark.version")
	old := bySpark && len(version) > 1 && version[1] == '.' && version < since
	return (flagged || old) && (field.Kind == mysqltext.DateValue || field.Kind == mysqltext.InstantValue)
}

// Column reads a field from one row up to another. Its vectors have the values as they are stored: see [Field.Load].
func (f *Foreign) Column(index int, from, to int64) (columnar.Column, error) {
	return f.Read(&f.Fields[index], from, to)
}

// Read is like Column, for any of the file's fields or their members.
func (f *Foreign) Read(field *Field, from, to int64) (columnar.Column, error) {
	if field.Err != nil {
		return nil, fmt.Errorf("column %s: %w", field.Name, field.Err)
	}
	c := &columnReader{pages: pageReader{file: &f.container, storage: field.storage, mostWhole: f.mostWhole}, name: field.Name, leaf: field.leaf, stretches: f.stretches(from, to)}
	if field.nesting != nil {
		return (&nestedReader{nesting: field.nesting, columnReader: *c}).next, nil
	}
	return c.next, nil
}

// ReaderBytes estimates the memory for reading all the columns side by side. A grain of 0 is not known.
func (f *Foreign) ReaderBytes(grain int64) (most int64) {
	const decodedBytes = 8 // for each row, as a number or a span
	for _, group := range f.footer.RowGroups {
		pages := int64(1)
		if grain > 0 {
			pages = max(group.NumRows/grain, 1)
		}
		var sum int64
		for _, c := range group.Columns {
			sum += min(max(c.Chunk.Decompressed, 0)/pages, int64(f.mostWhole.bytes))
			sum += decodedBytes * min(group.NumRows/pages, int64(f.mostWhole.rows))
		}
		most = max(most, sum)
	}
	return most
}
