package parquetio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

const (
	// headerBytes holds any page header but one with statistics of long values.
	headerBytes     = 256
	mostHeaderBytes = 16 << 20
	// These bound what a few stored bytes can decode to.
	mostPageValues    = 1 << 24
	mostExpandedBytes = 1 << 30
)

// storage is how a flat column's values lie in its pages.
type storage struct {
	physical format.Type
	// width is the bytes of a value, or 0 for BYTE_ARRAY and BOOLEAN.
	width              int
	optional, unsigned bool
}

func storageOf(element *format.SchemaElement, unsigned bool) storage {
	s := storage{physical: element.Type.V, optional: element.RepetitionType.V == format.Optional, unsigned: unsigned}
	s.width = map[format.Type]int{
		format.Int32: 4, format.Float: 4, format.Int64: 8, format.Double: 8, format.Int96: 12, format.FixedLenByteArray: int(element.TypeLength.V),
	}[s.physical]
	return s
}

// inNumbers reports whether a value fits an int64, as itself or as its bits.
func (s storage) inNumbers() bool {
	return s.physical != format.ByteArray && s.physical != format.FixedLenByteArray && s.physical != format.Int96
}

// page is one decoded data page. Its values, without the NULLs, are in one of
// numbers, indexes and plain, and there are exactly as many as levels says.
type page struct {
	rows    int
	levels  []byte // 0 for NULL and 1 otherwise; nil when there is no NULL
	numbers []int64
	indexes []int32
	plain   []byte
}

// pageReader decodes the pages of one column chunk. A page is valid until the next.
type pageReader struct {
	file *container
	storage
	codec       format.CompressionCodec
	offset, end int64
	left        int64 // rows
	// The chunk's dictionary is in one of these.
	words   [][]byte
	choices []int64

	stored, body, levels, expanded []byte
	narrow                         []int32
	numbers                        []int64
}

func (r *pageReader) open(c *chunk, rows int64) error {
	if r.offset = c.DataOffset; c.DictionaryOffset > 0 && (c.DictionaryOffset < r.offset || r.offset == 0) {
		r.offset = c.DictionaryOffset
	}
	r.end, r.left, r.codec, r.words, r.choices = r.offset+c.Size, rows, c.Codec, nil, nil
	switch {
	case c.Type != r.physical || c.NumValues != rows:
		return corrupt("its type or its value count is wrong")
	case rows > 0 && (r.offset < int64(len(magic)) || r.end < r.offset || r.end > r.file.dataEnd):
		return corrupt("its pages lie outside the file")
	}
	return nil
}

// next returns the next page that has rows.
func (r *pageReader) next() (p page, err error) {
	defer contain(&err)
	for p.rows == 0 && err == nil {
		var header format.PageHeader
		switch header, err = r.read(); {
		case err != nil, header.Type == format.IndexPage:
		case header.Type == format.DictionaryPage && r.words == nil && r.choices == nil:
			err = r.decodeDictionary(&header)
		default:
			p, err = r.decodeData(&header)
		}
	}
	return p, err
}

// read fetches the next page into stored, and checks its CRC if it has one.
func (r *pageReader) read() (header format.PageHeader, err error) {
	if r.offset >= r.end {
		return header, corrupt("its pages hold too few rows")
	}
	var length int
	for size := int64(headerBytes); ; size *= 16 {
		head := make([]byte, min(size, r.end-r.offset))
		if err := r.file.readAt(head, r.offset); err != nil {
			return header, err
		}
		header = format.PageHeader{}
		if length, err = decodeThrift(head, &header); err == nil {
			break
		}
		if size >= min(r.end-r.offset, mostHeaderBytes) {
			return header, err
		}
	}
	start, size := r.offset+int64(length), int(header.CompressedPageSize)
	if size < 0 || int64(size) > r.end-start {
		return header, corrupt("the page at byte %d runs past its column", r.offset)
	}
	r.stored = slices.Grow(r.stored[:0], size)[:size]
	if err := r.file.readAt(r.stored, start); err != nil {
		return header, err
	}
	if header.CRC != 0 && int32(crc32.ChecksumIEEE(r.stored)) != header.CRC {
		return header, corrupt("the page at byte %d fails its CRC", r.offset)
	}
	r.offset = start + int64(size)
	return header, nil
}

func (r *pageReader) decodeDictionary(header *format.PageHeader) error {
	size, count := int(header.UncompressedPageSize), int(header.DictionaryPageHeader.V.NumValues)
	body, err := r.file.codec.decompress(r.codec, nil, r.stored, size)
	if err != nil {
		return err
	}
	var p page
	if count < 0 || count > 8*size || !r.decodePlain(&p, body, count) {
		return corrupt("its dictionary does not hold %d values", count)
	}
	if r.choices = slices.Clone(p.numbers); !r.inNumbers() {
		for range count {
			r.words = append(r.words, r.cut(&p.plain))
		}
	}
	return nil
}

// cut takes the first value off a page's checked plain.
func (s storage) cut(plain *[]byte) (value []byte) {
	if s.width > 0 {
		value, *plain = (*plain)[:s.width], (*plain)[s.width:]
	} else {
		value, *plain, _ = cutPlain(*plain)
	}
	return value
}

func (r *pageReader) decodeData(header *format.PageHeader) (p page, err error) {
	v1, v2, size := &header.DataPageHeader.V, &header.DataPageHeaderV2.V, int(header.UncompressedPageSize)
	var marks, values []byte
	encoding, marking := v1.Encoding, v1.DefinitionLevelEncoding
	switch {
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		p.rows = int(v1.NumValues)
		r.body, err = r.file.codec.decompress(r.codec, r.body, r.stored, size)
		if values = r.body; r.optional && marking == format.RLE {
			marks, values, _ = cutPlain(r.body)
		} else if r.optional && err == nil {
			marks, values = r.body[:(p.rows+7)/8], r.body[(p.rows+7)/8:]
		}
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		p.rows, encoding, marking = int(v2.NumValues), v2.Encoding, format.RLE
		end, codec := int(v2.RepetitionLevelsByteLength+v2.DefinitionLevelsByteLength), r.codec
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = format.Uncompressed
		}
		r.body, err = r.file.codec.decompress(codec, r.body, r.stored[end:], size-end)
		marks, values = r.stored[v2.RepetitionLevelsByteLength:end], r.body
	default:
		return p, corrupt("a page's header is wrong")
	}
	if err != nil {
		return p, err
	}
	if r.left -= int64(p.rows); p.rows < 0 || r.left < 0 {
		return p, corrupt("a page claims %d rows", p.rows)
	}
	if p.rows > mostPageValues {
		return p, fmt.Errorf("a page has %d rows, and rowproof reads up to %d; write smaller row groups", p.rows, mostPageValues)
	}
	count := p.rows
	if r.optional {
		if !r.decodeMarks(marks, marking, p.rows) {
			return p, corrupt("a page's NULL marks are wrong")
		}
		if count = bytes.Count(r.levels, []byte{1}); count < p.rows {
			p.levels = r.levels
		}
	}
	if count > 0 && !r.decodeValues(&p, encoding, values, count) {
		return p, corrupt("a page does not hold its %d values", count)
	}
	return p, nil
}

func (r *pageReader) decodeMarks(marks []byte, encoding format.Encoding, rows int) (ok bool) {
	if encoding != format.BitPacked {
		r.levels, ok = decodeRuns(r.levels, marks, 1, rows)
		return ok && encoding == format.RLE
	}
	r.levels = r.levels[:0]
	for i := range rows {
		r.levels = append(r.levels, marks[i/8]>>(7-i%8)&1)
	}
	return true
}

func (r *pageReader) decodeValues(p *page, encoding format.Encoding, data []byte, count int) (ok bool) {
	switch encoding {
	case format.Plain:
		return r.decodePlain(p, data, count)
	case format.PlainDictionary, format.RLEDictionary: //nolint:staticcheck // older writers use the deprecated one
		return len(data) > 0 && r.decodeIndexes(p, data[1:], int(data[0]), count, r.choices)
	case format.RLE:
		data, _, ok = cutPlain(data)
		return ok && r.physical == format.Boolean && r.decodeIndexes(p, data, 1, count, []int64{0, 1})
	case format.DeltaBinaryPacked:
		r.numbers, _, ok = decodeDeltas(r.numbers, data, count)
		p.numbers = r.widen(r.numbers)
		return ok && (r.physical == format.Int32 || r.physical == format.Int64)
	case format.DeltaLengthByteArray, format.DeltaByteArray:
		r.expanded, ok = decodeDeltaBytes(r.expanded, data, count, r.width, encoding == format.DeltaByteArray)
		p.plain = r.expanded
		return ok && !r.inNumbers()
	case format.ByteStreamSplit:
		if r.width == 0 || len(data) != count*r.width {
			return false
		}
		r.expanded = joinStreams(r.expanded, data, r.width)
		return r.decodePlain(p, r.expanded, count)
	default:
		return false
	}
}

// decodePlain allows padding after the values, which some writers add.
func (r *pageReader) decodePlain(p *page, data []byte, count int) (ok bool) {
	switch {
	case len(data) < count*r.width, r.physical == format.Boolean && 8*len(data) < count:
		return false
	case !r.inNumbers():
		p.plain = data
		for ; r.physical == format.ByteArray && count > 0; count-- {
			if _, data, ok = cutPlain(data); !ok {
				return false
			}
		}
		return true
	}
	r.numbers = slices.Grow(r.numbers[:0], count)[:count]
	for i := range r.numbers {
		switch r.width {
		case 8:
			r.numbers[i] = int64(binary.LittleEndian.Uint64(data[8*i:]))
		case 4:
			r.numbers[i] = int64(binary.LittleEndian.Uint32(data[4*i:]))
		default:
			r.numbers[i] = int64(data[i/8] >> (i % 8) & 1)
		}
	}
	p.numbers = r.widen(r.numbers)
	return true
}

// widen gives the low halves of an INT32 column's numbers their sign, or none.
func (s storage) widen(numbers []int64) []int64 {
	for i := 0; s.physical == format.Int32 && i < len(numbers); i++ {
		if s.unsigned {
			numbers[i] = int64(uint32(numbers[i]))
		} else {
			numbers[i] = int64(int32(numbers[i]))
		}
	}
	return numbers
}

func (r *pageReader) decodeIndexes(p *page, data []byte, width, count int, choices []int64) (ok bool) {
	if r.narrow, ok = decodeRuns(r.narrow, data, width, count); !ok || slices.Min(r.narrow) < 0 || int(slices.Max(r.narrow)) >= len(r.words)+len(choices) {
		return false
	}
	if !r.inNumbers() {
		p.indexes = r.narrow
		return true
	}
	r.numbers = r.numbers[:0]
	for _, i := range r.narrow {
		r.numbers = append(r.numbers, choices[i])
	}
	p.numbers = r.numbers
	return true
}
