package parquetio

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/internal/mysqltext"
)

// Foreign is a file from any writer. Its methods may be called from many goroutines.
type Foreign struct {
	container
	Fields []Field
}

// OpenForeign reads a file's footer.
func OpenForeign(in io.ReaderAt, size int64, codec *Codec) (*Foreign, error) {
	f := &Foreign{container: container{in: in, codec: codec}}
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
		field.julian = f.legacyCalendar(field)
		for _, group := range f.footer.RowGroups {
			if c := &group.Columns[field.leaf]; c.Crypto.Value != nil {
				field.Err = errors.New("it is encrypted")
			} else if c.FilePath != "" {
				field.Err = errors.New("its pages are in another file")
			}
		}
	}
	f.Fields = fields
	return f, nil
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

// Scan passes the given fields of each row in the groups from first up to end
// to emit. It reads no page of another field. Values are valid only during the call.
func (f *Foreign) Scan(ctx context.Context, first, end int, fields []int, emit func([]mysqltext.Value) error) error {
	cursors, values := make([]valueCursor, len(fields)), make([]mysqltext.Value, len(fields))
	for i, index := range fields {
		field := &f.Fields[index]
		if cursors[i] = (valueCursor{Field: field, pages: pageReader{file: &f.container, storage: field.storage}}); field.Err != nil {
			return fmt.Errorf("column %s: %w", field.Name, field.Err)
		}
	}
	for index := first; index < end; index++ {
		group := &f.footer.RowGroups[index]
		for i := range cursors {
			if err := cursors[i].pages.open(&group.Columns[cursors[i].leaf].Chunk, group.NumRows); err != nil {
				return fmt.Errorf("row group %d, column %s: %w", index, cursors[i].Name, err)
			}
		}
		for row := range group.NumRows {
			if row%4096 == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			for i := range cursors {
				if err := cursors[i].next(&values[i]); err != nil {
					return fmt.Errorf("row group %d, column %s: %w", index, cursors[i].Name, err)
				}
			}
			if err := emit(values); err != nil {
				return err
			}
		}
	}
	return nil
}

type valueCursor struct {
	*Field
	pages pageReader
	page
	row, value int
}

func (c *valueCursor) next(v *mysqltext.Value) (err error) {
	if c.row == c.rows {
		c.row, c.value = 0, 0
		if c.page, err = c.pages.next(); err != nil {
			return err
		}
	}
	if c.row++; c.levels != nil && c.levels[c.row-1] == 0 {
		v.Kind = mysqltext.NullValue
		return nil
	}
	switch c.value++; {
	case c.numbers != nil:
		return c.load(v, c.numbers[c.value-1], nil)
	case c.indexes != nil:
		return c.load(v, 0, c.pages.words[c.indexes[c.value-1]])
	}
	return c.load(v, 0, c.cut(&c.plain))
}
