package parquetio

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/internal/mysqltext"
	"github.com/rowproof/rowproof/internal/where"
)

// cursor prints one column of a row group, a cell at a time.
type cursor struct {
	layout
	column int
	page
	// row and value are how many of each the page has given.
	row, value int
	pages      pageReader
	// cells is the dictionary, already printed.
	cells      [][]byte
	exceptions exceptionReader
	// float is where a FLOAT's exact value goes.
	float *float32
	// unprintable is set by text that the column's character set cannot hold.
	unprintable bool
}

// Scan decodes the row groups from first up to end, and passes each row to
// emit. With a selection, it reads no page of another column, and no group
// whose statistics rule out the filter.
func (f *File) Scan(ctx context.Context, first, end int, selection *consistency.Selection, emit func(consistency.Row) error) error {
	columns, filter, err := f.resolve(selection)
	if err != nil {
		return err
	}
	cursors := make([]cursor, len(columns))
	var floats []float32
	for i, column := range columns {
		l := &f.layouts[column]
		cursors[i] = cursor{layout: *l, column: column, pages: pageReader{file: &f.container, storage: storageOf(&l.element, l.unsigned())}}
		if l.form == formFloat {
			if floats == nil {
				floats = make([]float32, 0, len(cursors))
			}
			floats = append(floats, 0)
			cursors[i].float = &floats[len(floats)-1]
		}
	}
	for group := first; group < end; group++ {
		if filter != nil && !filter.MayMatch(func(column int) where.Bounds { return f.bounds(group, column) }) {
			continue
		}
		if err := f.scanGroup(ctx, group, cursors, floats, emit); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) scanGroup(ctx context.Context, index int, cursors []cursor, floats []float32, emit func(consistency.Row) error) error {
	group := &f.footer.RowGroups[index]
	each := func(step func(*cursor) error) error {
		for i := range cursors {
			if err := step(&cursors[i]); err != nil {
				return fmt.Errorf("row group %d, column %s: %w", index, cursors[i].element.Name, err)
			}
		}
		return ctx.Err()
	}
	err := each(func(c *cursor) error {
		if err := c.pages.open(&group.Columns[c.column].Chunk, group.NumRows); err != nil {
			return err
		}
		return c.start(f, index)
	})
	var text []byte
	for left := group.NumRows; left > 0 && err == nil; {
		// So many rows can be printed before some column needs its next page.
		batch := left
		if err = each(func(c *cursor) error {
			err := c.fill()
			batch = min(batch, int64(c.rows-c.row))
			return err
		}); err != nil {
			break
		}
		for range batch {
			text = printRow(text[:0], cursors)
			if err := emit(consistency.Row{Text: text, Floats: floats}); err != nil {
				return err
			}
		}
		left -= batch
	}
	if err != nil {
		return err
	}
	return each(func(c *cursor) error { return c.finish() })
}

func (c *cursor) start(f *File, group int) error {
	c.page, c.row, c.cells, c.exceptions = page{}, 0, nil, exceptionReader{}
	for _, block := range f.exceptions {
		if block.Group == group && block.Column == c.column {
			var err error
			if c.exceptions.records, err = f.codec.decoder.DecodeAll(block.Data, nil); err != nil {
				return corrupt("its exceptions do not decompress")
			}
		}
	}
	return nil
}

// fill moves to the next page if this one is used up.
func (c *cursor) fill() (err error) {
	if c.row < c.rows {
		return nil
	}
	c.row, c.value = 0, 0
	if c.page, err = c.pages.next(); err == nil && c.cells == nil {
		for _, word := range c.pages.words {
			c.cells = append(c.cells, c.printBytes(nil, word))
		}
	}
	return err
}

func (c *cursor) finish() error {
	switch {
	case c.row < c.rows || c.pages.offset != c.pages.end:
		return corrupt("its pages hold more rows than the row group")
	case len(c.exceptions.records) > 0:
		return corrupt("its exceptions do not fit its NULLs")
	case c.unprintable:
		return corrupt("it holds text that %s cannot", c.typ.Charset)
	}
	return nil
}

// printRow appends the next cell of each column.
func printRow(text []byte, cursors []cursor) []byte {
	for i := range cursors {
		c := &cursors[i]
		if c.row++; c.levels != nil && c.levels[c.row-1] == 0 {
			text = c.printNull(text)
			continue
		}
		if !c.numeric() {
			text = c.printNext(text)
			continue
		}
		n := c.numbers[c.value]
		c.value++
		var start int
		switch text, start = mysqltext.BeginCell(text); c.form {
		case formInt:
			text = c.typ.AppendInt(text, n)
		case formBit:
			text = c.typ.AppendBit(text, n)
		case formDecimal:
			text = c.typ.AppendDecimal(text, mysqltext.Int128Of(n))
		case formDate:
			text = mysqltext.AppendDate(text, n)
		case formDateTime:
			text = c.typ.AppendDateTime(text, n)
		case formTime:
			text = c.typ.AppendTime(text, n)
		case formFloat:
			*c.float = math.Float32frombits(uint32(n))
			text = c.typ.AppendFloat(text, float64(*c.float))
		default:
			text = c.typ.AppendFloat(text, math.Float64frombits(uint64(n)))
		}
		text = mysqltext.EndCell(text, start)
	}
	return text
}

func (c *cursor) printNull(text []byte) []byte {
	if c.float != nil {
		*c.float = 0
	}
	if len(c.exceptions.records) == 0 {
		return append(text, mysqltext.Null)
	}
	return mysqltext.AppendCell(text, c.exceptions.next())
}

// printNext appends the next value of a column that is stored as bytes.
func (c *cursor) printNext(text []byte) []byte {
	if c.indexes == nil {
		return c.printBytes(text, c.pages.cut(&c.plain))
	}
	c.value++
	return append(text, c.cells[c.indexes[c.value-1]]...)
}

func (c *cursor) printBytes(text, value []byte) []byte {
	if c.form != formWideDecimal && c.form != formTranscoded {
		return append(mysqltext.AppendLength(text, len(value)), value...)
	}
	text, start := mysqltext.BeginCell(text)
	if c.form == formWideDecimal {
		text = c.typ.AppendDecimal(text, mysqltext.Int128{Hi: binary.BigEndian.Uint64(value), Lo: binary.BigEndian.Uint64(value[8:])})
	} else {
		var ok bool
		text, ok = c.charset.FromUTF8(text, value)
		c.unprintable = c.unprintable || !ok
	}
	return mysqltext.EndCell(text, start)
}
