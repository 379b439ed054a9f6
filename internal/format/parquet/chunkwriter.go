package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// errNoForm reports a proper value that the column's Parquet type cannot hold.
var errNoForm = errors.New("no Parquet form")

// chunkWriter gathers one column of the open row group.
type chunkWriter struct {
	layout
	pages               *pageEncoder
	pageBytes, pageRows int

	// The open page. Its values are in one of numbers, indexes and plain.
	levels  []byte
	numbers []int64
	indexes []int32
	plain   []byte
	lengths []int32 // of the strings in plain
	packing packing

	// varied is set once a dictionary has overflowed. Strings are then written out in full, in later chunks too.
	dictionary dictionary
	varied     bool

	done       [][]byte // finished pages
	meta       format.ColumnMetaData
	low, high  int64
	exceptions exceptionWriter
	scratch    []byte
}

func (c *chunkWriter) reset() {
	c.meta = format.ColumnMetaData{Type: c.physical(), PathInSchema: []string{c.element.Name}, Codec: format.Zstd, Encoding: []format.Encoding{format.RLE}}
	c.done, c.exceptions = nil, exceptionWriter{}
	c.low, c.high = math.MaxInt64, math.MinInt64
	if c.physical() == format.ByteArray {
		c.dictionary.reset()
	}
}

// add appends a cell. exact is the value of a FLOAT, where it is known.
func (c *chunkWriter) add(text []byte, exact *float32) (err error) {
	if text == nil {
		c.exceptions.nulls++
		return c.endCell(0)
	}
	var number int64
	switch t := &c.typ; c.form {
	case formInt:
		number, err = t.ParseInt(text)
	case formBit:
		number, err = t.ParseBit(text)
	case formDecimal:
		number, err = t.ParseUnscaled(text)
	case formDate:
		number, err = mysqltext.ParseDate(text)
	case formDateTime:
		number, err = t.ParseDateTime(text)
	case formTime:
		number, err = t.ParseTime(text)
	case formFloat:
		number, err = c.floatBits(text, exact)
	case formDouble:
		var v float64
		v, err = t.ParseFloat(text)
		number = int64(math.Float64bits(v))
	default:
		return c.addBytes(text)
	}
	if err != nil {
		return c.addException(text, err)
	}
	c.numbers = append(c.numbers, number)
	return c.endCell(1)
}

// endCell marks a cell with 0 for NULL, and else with 1.
func (c *chunkWriter) endCell(level byte) error {
	if c.levels = append(c.levels, level); len(c.levels) < c.pageRows {
		return nil
	}
	return c.endPage()
}

// addException keeps a value that has no Parquet form. For any other cause it fails.
func (c *chunkWriter) addException(text []byte, cause error) error {
	if !errors.Is(cause, mysqltext.ErrNoSuchDay) && !errors.Is(cause, errNoForm) {
		return cause
	}
	before := len(c.exceptions.records)
	c.exceptions.add(text)
	c.pages.held += len(c.exceptions.records) - before
	return c.endCell(0)
}

func (c *chunkWriter) floatBits(text []byte, exact *float32) (int64, error) {
	if exact == nil {
		v, err := c.typ.ParseFloat(text)
		return int64(math.Float32bits(float32(v))), err
	}
	if c.scratch = c.typ.AppendFloat(c.scratch[:0], float64(*exact)); !bytes.Equal(c.scratch, text) {
		return 0, mysqltext.ErrSpelling
	}
	return int64(math.Float32bits(*exact)), nil
}

func (c *chunkWriter) addBytes(text []byte) error {
	value := text
	switch c.form {
	case formWideDecimal:
		v, err := c.typ.ParseDecimal(text)
		if err != nil {
			return err
		}
		c.plain = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.plain, v.Hi), v.Lo)
		return c.endPlainCell()
	case formDecimalText:
		if err := c.typ.CheckDecimal(text); err != nil {
			return err
		}
	case formTranscoded:
		var ok bool
		if c.scratch, ok = c.charset.ToUTF8(c.scratch[:0], text); !ok {
			return c.addException(text, errNoForm)
		}
		value = c.scratch
	default:
	}
	var slot uint64
	if !c.varied {
		var index int32
		if index, slot = c.dictionary.find(value); index >= 0 {
			c.indexes = append(c.indexes, index)
			return c.endCell(1)
		}
	}
	// MySQL stores surrogates, for which other readers refuse the whole file.
	if c.form == formUTF8 && !isShortASCII(value) && !utf8.Valid(value) {
		return c.addException(text, errNoForm)
	}
	if !c.varied {
		return c.addWord(value, slot)
	}
	c.plain = append(c.plain, value...)
	c.lengths = append(c.lengths, int32(len(value)))
	return c.endPlainCell()
}

func (c *chunkWriter) endPlainCell() error {
	if c.levels = append(c.levels, 1); len(c.levels) < c.pageRows && len(c.plain) < c.pageBytes {
		return nil
	}
	return c.endPage()
}

func (c *chunkWriter) addWord(word []byte, slot uint64) error {
	c.indexes = append(c.indexes, c.dictionary.add(word, slot))
	if err := c.endCell(1); err != nil {
		return err
	}
	if c.varied = len(c.dictionary.words) >= mostWords || len(c.dictionary.plain) >= c.pageBytes; c.varied {
		return c.endPage()
	}
	return nil
}

// isShortASCII spares most values [utf8.Valid], whose branches on the last bytes are hard to predict.
func isShortASCII(value []byte) bool {
	const most, highs = 64, 0x8080808080808080
	if len(value) < 8 || len(value) > most {
		return false
	}
	all := binary.LittleEndian.Uint64(value[len(value)-8:])
	for ; len(value) > 8; value = value[8:] {
		all |= binary.LittleEndian.Uint64(value)
	}
	return all&highs == 0
}

func (c *chunkWriter) endPage() error {
	if len(c.levels) == 0 {
		return nil
	}
	encoding, values, err := format.Plain, []byte(nil), error(nil)
	switch {
	case len(c.indexes) > 0:
		encoding = format.RLEDictionary
		values, err = c.pages.encodeIndexes(c.indexes, len(c.dictionary.words))
	case len(c.lengths) > 0:
		encoding = format.DeltaLengthByteArray
		values, err = c.pages.encodeLengths(c.lengths)
	case len(c.numbers) > 0:
		c.widenBounds()
		encoding, values, err = c.pages.encodeNumbers(c.numbers, c.physical())
	}
	if err != nil {
		return err
	}
	page, err := c.pages.dataPage(&c.meta, &c.packing, c.levels, encoding, values, c.plain)
	c.done = append(c.done, page)
	c.levels, c.numbers, c.indexes, c.plain, c.lengths = c.levels[:0], c.numbers[:0], c.indexes[:0], c.plain[:0], c.lengths[:0]
	if cap(c.plain) > 4*c.pageBytes {
		c.plain = nil // or each column would keep room for its largest value
	}
	return err
}

// orderBit, flipped in a number, makes signed order the column's order.
func (c *chunkWriter) orderBit() int64 {
	if c.unsigned() {
		return math.MinInt64
	}
	return 0
}

func (c *chunkWriter) widenBounds() {
	flip, low, high := c.orderBit(), c.low, c.high
	for _, n := range c.numbers {
		low, high = min(low, n^flip), max(high, n^flip)
	}
	c.low, c.high = low, high
}

// finish returns the chunk's pages, to be written at offset, and their description.
func (c *chunkWriter) finish(offset int64) (format.ColumnMetaData, [][]byte, error) {
	if err := c.endPage(); err != nil {
		return c.meta, nil, err
	}
	c.meta.DataPageOffset = offset
	if words := len(c.dictionary.words); words > 0 {
		page, err := c.pages.dictionaryPage(&c.meta, c.dictionary.plain, words)
		if err != nil {
			return c.meta, nil, err
		}
		c.done = slices.Insert(c.done, 0, page)
		c.meta.DictionaryPageOffset, c.meta.DataPageOffset = offset, offset+int64(len(page))
	}
	// Bounds let other readers skip row groups. A float's bits do not sort as it does.
	if c.form < formFloat && c.low <= c.high {
		width := 8
		if c.physical() == format.Int32 {
			width = 4
		}
		c.meta.Statistics.MinValue = binary.LittleEndian.AppendUint64(nil, uint64(c.low^c.orderBit()))[:width]
		c.meta.Statistics.MaxValue = binary.LittleEndian.AppendUint64(nil, uint64(c.high^c.orderBit()))[:width]
	}
	return c.meta, c.done, nil
}
