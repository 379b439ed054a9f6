package parquet

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/rows/columnar"
)

const (
	// headerBytes holds any page header but one with statistics of long values.
	headerBytes     = 256
	mostHeaderBytes = 16 << 20
	// mostPageValues bounds what a few stored bytes can decode to.
	mostPageValues = 1 << 24
)

// storage is how a flat column's values lie in its pages.
type storage struct {
	physical format.Type
	// width is the bytes of a value, or 0 for BYTE_ARRAY and BOOLEAN.
	width              int
	optional, unsigned bool
	// deeper is how far above 1 the definition of a value is, for a member of a struct.
	deeper int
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

// pageReader decodes the pages of one column chunk. A page is valid until the next.
type pageReader struct {
	file *container
	storage
	codec       format.CompressionCodec
	offset, end int64
	left        int64 // rows
	// dictionary has no rows if the chunk has none.
	dictionary columnar.Vector
	// mostWhole, if set, has larger pages streamed. long is the one that has been begun.
	mostWhole pageSize
	long      *longPage

	// scratch is borrowed while a page is decoded.
	*scratch
	text, levels, expanded []byte
	numbers                []int64
	spans                  []columnar.Span
}

// scratch is what no decoded page refers to, so that all the columns can share it.
type scratch struct {
	stored, packed []byte
	narrow         []int32
	lengths        []int64
}

// body returns the buffer for a page's decompressed bytes.
func (r *pageReader) body() *[]byte {
	if r.inNumbers() {
		return &r.packed
	}
	return &r.text
}

func (r *pageReader) open(c *chunk, rows int64) error {
	r.offset, r.long = c.start(), nil
	r.end, r.left, r.codec, r.dictionary = r.offset+c.Size, rows, c.Codec, columnar.Vector{}
	switch {
	case c.Type != r.physical || c.NumValues != rows:
		return corrupt("its type or its value count is wrong")
	case rows > 0 && (r.offset < int64(len(magic)) || r.end < r.offset || r.end > r.file.dataEnd):
		return corrupt("its pages lie outside the file")
	}
	return nil
}

// next returns the next page that has rows, or batch of a long one, as Numbers or as Spans.
// It passes over whole pages and batches of up to skip rows in all, and says how many those were.
func (r *pageReader) next(skip int64) (p columnar.Vector, skipped int64, err error) {
	defer contain(&err)
	r.scratch = r.file.codec.borrow()
	defer r.file.codec.giveBack(r.scratch)
	for p.Rows == 0 && err == nil {
		var passed int64
		if r.long == nil {
			p, passed, err = r.nextPage(skip - skipped)
		} else if p, err = r.nextBatch(); int64(p.Rows) <= skip-skipped {
			p, passed = columnar.Vector{}, int64(p.Rows)
		}
		skipped += passed
	}
	return p, skipped, err
}

// nextPage gives no rows for a dictionary, a long page that it begins, or one of up to skip rows.
func (r *pageReader) nextPage(skip int64) (p columnar.Vector, skipped int64, err error) {
	header, start, err := r.locate()
	if err != nil {
		return p, 0, err
	}
	isLong := r.isLong(&header)
	if !isLong {
		err = r.fetch(&header, start)
	}
	switch rows := int64(max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues)); {
	case err != nil, header.Type == format.IndexPage:
	case header.Type == format.DictionaryPage && r.dictionary.Rows == 0:
		err = r.decodeDictionary(&header)
	case rows > 0 && rows <= skip:
		skipped, r.left = rows, r.left-rows
	case isLong:
		r.long, err = r.openLong(&header, start)
	default:
		p, err = r.decodeData(&header)
	}
	r.offset = start + int64(header.CompressedPageSize)
	return p, skipped, err
}

func (r *pageReader) readHeader() (header format.PageHeader, length int, err error) {
	if r.offset < 0 || r.offset >= r.end {
		return header, 0, corrupt("its pages hold too few rows")
	}
	for size := int64(headerBytes); ; size *= 16 {
		head := make([]byte, min(size, r.end-r.offset))
		if err := r.file.readAt(head, r.offset); err != nil {
			return header, 0, err
		}
		header = format.PageHeader{}
		if length, err = decodeThrift(head, &header); err == nil || size >= min(r.end-r.offset, mostHeaderBytes) {
			return header, length, err
		}
	}
}

// read fetches the next page into stored.
func (r *pageReader) read() (header format.PageHeader, err error) {
	header, start, err := r.locate()
	if err == nil {
		err = r.fetch(&header, start)
	}
	r.offset = start + int64(header.CompressedPageSize)
	return header, err
}

// locate reads the next page's header, and gives where its stored bytes start.
func (r *pageReader) locate() (header format.PageHeader, start int64, err error) {
	header, length, err := r.readHeader()
	if err != nil {
		return header, 0, err
	}
	start, size := r.offset+int64(length), int(header.CompressedPageSize)
	if size < 0 || int64(size) > r.end-start {
		return header, 0, corrupt("the page at byte %d runs past its column", r.offset)
	}
	if max(size, int(header.UncompressedPageSize)) > limits.Page {
		return header, 0, limits.Exceeded(fmt.Sprintf("the page at byte %d", r.offset), limits.Page, "bytes")
	}
	return header, start, nil
}

// fetch checks the page's CRC, if it has one.
func (r *pageReader) fetch(header *format.PageHeader, start int64) error {
	r.stored = roomFor(r.stored, int(header.CompressedPageSize))
	if err := r.file.readAt(r.stored, start); err != nil {
		return err
	}
	if header.CRC != 0 && int32(crc32.ChecksumIEEE(r.stored)) != header.CRC {
		return corrupt("the page at byte %d fails its CRC", r.offset)
	}
	return nil
}

func (r *pageReader) decodeDictionary(header *format.PageHeader) error {
	size, count := int(header.UncompressedPageSize), int(header.DictionaryPageHeader.V.NumValues)
	if encoding := header.DictionaryPageHeader.V.Encoding; encoding != format.Plain && encoding != format.PlainDictionary { //nolint:staticcheck // older writers use the deprecated one
		return unsupported("a dictionary's encoding", encoding)
	}
	body, err := r.file.codec.decompress(r.codec, nil, r.stored, size)
	if err != nil {
		return err
	}
	var p columnar.Vector
	if count < 0 || count > 8*size || !r.decodePlain(&p, body, count) {
		return corrupt("its dictionary does not hold %d values", count)
	}
	r.dictionary = columnar.Vector{Rows: count, Numbers: slices.Clone(p.Numbers), Spans: slices.Clone(p.Spans), Data: body}
	return nil
}

// dataPage is the parts of a page of either version, decompressed.
type dataPage struct {
	entries                          int
	repetitions, definitions, values []byte
	// marking is the encoding of the levels.
	encoding, marking format.Encoding
}

// split takes apart the page that has been read, which has the kinds of levels that its column needs.
func (r *pageReader) split(header *format.PageHeader, repeated, optional bool) (page dataPage, err error) {
	switch {
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		page, err = r.splitV1(&header.DataPageHeader.V, int(header.UncompressedPageSize), repeated, optional)
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		page, err = r.splitV2(&header.DataPageHeaderV2.V, int(header.UncompressedPageSize))
	case header.Type < format.DataPage || header.Type > format.DataPageV2:
		err = unsupported("a page's kind", header.Type)
	default:
		err = corrupt("a page's header is wrong")
	}
	if err != nil {
		return page, err
	}
	if r.left -= int64(page.entries); page.entries < 0 || r.left < 0 {
		return page, corrupt("a page claims %d rows", page.entries)
	}
	if page.entries > mostPageValues {
		return page, fmt.Errorf("a page has %d rows, and rowproof reads up to %d. Write smaller row groups", page.entries, mostPageValues)
	}
	return page, nil
}

func (r *pageReader) splitV1(header *format.DataPageHeader, size int, repeated, optional bool) (page dataPage, err error) {
	page = dataPage{entries: int(header.NumValues), encoding: header.Encoding, marking: header.DefinitionLevelEncoding}
	body := r.body()
	if *body, err = r.file.codec.decompress(r.codec, *body, r.stored, size); err != nil {
		return page, err
	}
	page.values = *body
	if repeated && header.RepetitionLevelEncoding != format.RLE {
		return page, unsupported("the encoding of a nested column's levels", header.RepetitionLevelEncoding)
	}
	if repeated {
		page.repetitions, page.values, _ = cutPlain(page.values)
	}
	switch {
	case !optional:
	case page.marking == format.RLE:
		page.definitions, page.values, _ = cutPlain(page.values)
	case page.marking == format.BitPacked:
		end := (page.entries + 7) / 8
		page.definitions, page.values = page.values[:end], page.values[end:]
	default:
		return page, unsupported("the encoding of a page's NULL marks", page.marking)
	}
	return page, nil
}

func (r *pageReader) splitV2(header *format.DataPageHeaderV2, size int) (page dataPage, err error) {
	page = dataPage{entries: int(header.NumValues), encoding: header.Encoding, marking: format.RLE}
	codec := r.codec
	if header.IsCompressed.Valid && !header.IsCompressed.V {
		codec = format.Uncompressed
	}
	middle := int(header.RepetitionLevelsByteLength)
	end := middle + int(header.DefinitionLevelsByteLength)
	body := r.body()
	*body, err = r.file.codec.decompress(codec, *body, r.stored[end:], size-end)
	page.repetitions, page.definitions, page.values = r.stored[:middle], r.stored[middle:end], *body
	return page, err
}

func (r *pageReader) decodeData(header *format.PageHeader) (p columnar.Vector, err error) {
	page, err := r.split(header, false, r.optional)
	if err != nil {
		return p, err
	}
	p.Rows = page.entries
	count := p.Rows
	if r.optional && (page.marking != format.RLE || !allValid(page.definitions, p.Rows, r.deeper+1)) {
		if !r.decodeMarks(page.definitions, page.marking, p.Rows) {
			return p, corrupt("a page's NULL marks are wrong")
		}
		if count = bytes.Count(r.levels, []byte{1}); count < p.Rows {
			p.Valid = r.levels
		}
	}
	if count > 0 {
		if err := r.decode(&p, page.encoding, page.values, count); err != nil {
			return p, err
		}
	}
	if p.Valid != nil {
		r.spreadValues(&p, count)
	}
	return p, nil
}

func (r *pageReader) spreadValues(p *columnar.Vector, count int) {
	if r.inNumbers() {
		r.numbers = spread(r.numbers[:count], p.Valid)
		p.Numbers = r.numbers
	} else {
		r.spans = spread(r.spans[:count], p.Valid)
		p.Spans = r.spans
	}
}
