package parquetio

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// headerBytes is more than any page header that we write.
const headerBytes = 128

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
	file        *File
	layout      *layout
	offset, end int64
	// words is the chunk's dictionary.
	words [][]byte

	stored, body, levels []byte
	narrow               []int32
	numbers              []int64
}

func (r *pageReader) open(chunk *format.ColumnMetaData, rows int64) error {
	if r.offset = chunk.DataPageOffset; chunk.DictionaryPageOffset != 0 {
		r.offset = chunk.DictionaryPageOffset
	}
	r.end, r.words = r.offset+chunk.TotalCompressedSize, nil
	switch {
	case r.offset < int64(len(magic)) || r.end < r.offset || r.end > r.file.dataEnd:
		return corrupt("its pages lie outside the file")
	case chunk.Codec != format.Zstd || chunk.Type != r.layout.physical() || chunk.NumValues != rows:
		return corrupt("its codec, type or value count is wrong")
	}
	return nil
}

func (r *pageReader) next() (p page, err error) {
	defer contain(&err)
	header, err := r.read()
	if err == nil && header.Type == format.DictionaryPage && r.words == nil && r.layout.physical() == format.ByteArray {
		if err = r.decodeDictionary(int(header.DictionaryPageHeader.V.NumValues)); err == nil {
			header, err = r.read()
		}
	}
	if err != nil {
		return p, err
	}
	data := &header.DataPageHeader.V
	if p.rows = int(data.NumValues); header.Type != format.DataPage || p.rows < 1 || p.rows > groupRows || data.DefinitionLevelEncoding != format.RLE {
		return p, corrupt("a page's header is wrong")
	}
	runs, values, ok := cutPlain(r.body)
	if !ok || !runsFit(runs, 1, p.rows) {
		return p, corrupt("a page's NULL marks are wrong")
	}
	if r.levels, err = (&rle.Encoding{BitWidth: 1}).DecodeLevels(r.levels, runs); err != nil {
		return p, corrupt("%v", err)
	}
	count := bytes.Count(r.levels[:p.rows], []byte{1})
	if count < p.rows {
		p.levels = r.levels[:p.rows]
	}
	if !r.decodeValues(&p, data.Encoding, values, count) {
		return p, corrupt("a page does not hold its %d values", count)
	}
	return p, nil
}

// read fetches the next page, checks it, and decompresses it into body.
func (r *pageReader) read() (header format.PageHeader, err error) {
	if r.offset == r.end {
		return header, corrupt("its pages hold too few rows")
	}
	head := make([]byte, min(headerBytes, r.end-r.offset))
	if err := r.file.readAt(head, r.offset); err != nil {
		return header, err
	}
	length, err := decodeThrift(head, &header)
	if err != nil {
		return header, err
	}
	start, size := r.offset+int64(length), int(header.CompressedPageSize)
	if size < 0 || int64(size) > r.end-start {
		return header, corrupt("the page at byte %d runs past its column", r.offset)
	}
	r.stored = slices.Grow(r.stored[:0], size)[:size]
	if err := r.file.readAt(r.stored, start); err != nil {
		return header, err
	}
	if int32(crc32.ChecksumIEEE(r.stored)) != header.CRC {
		return header, corrupt("the page at byte %d fails its CRC", r.offset)
	}
	if r.body, err = r.file.codec.decoder.DecodeAll(r.stored, r.body[:0]); err != nil || len(r.body) != int(header.UncompressedPageSize) {
		return header, corrupt("the page at byte %d does not decompress", r.offset)
	}
	r.offset = start + int64(size)
	return header, nil
}

func (r *pageReader) decodeDictionary(count int) error {
	for rest := bytes.Clone(r.body); len(rest) > 0; {
		word, after, ok := cutPlain(rest)
		if !ok {
			return corrupt("its dictionary is cut short")
		}
		r.words, rest = append(r.words, word), after
	}
	if len(r.words) != count {
		return corrupt("its dictionary does not hold %d values", count)
	}
	return nil
}

func (r *pageReader) decodeValues(p *page, encoding format.Encoding, values []byte, count int) bool {
	switch physical := r.layout.physical(); {
	case count == 0:
		return len(values) == 0
	case encoding == format.DeltaBinaryPacked && (physical == format.Int32 || physical == format.Int64):
		return r.decodeDeltas(p, values, count)
	case encoding == format.RLEDictionary && len(r.words) > 0:
		return r.decodeIndexes(p, values, count)
	case encoding != format.Plain:
		return false
	case physical == format.Float && len(values) == 4*count, physical == format.Double && len(values) == 8*count:
		r.numbers = slices.Grow(r.numbers[:0], count)[:count]
		for i := range r.numbers {
			if physical == format.Float {
				r.numbers[i] = int64(binary.LittleEndian.Uint32(values[4*i:]))
			} else {
				r.numbers[i] = int64(binary.LittleEndian.Uint64(values[8*i:]))
			}
		}
		p.numbers = r.numbers
		return true
	case physical == format.FixedLenByteArray:
		p.plain = values
		return len(values) == wideDecimalBytes*count
	case physical == format.ByteArray:
		p.plain = values
		for range count {
			var ok bool
			if _, values, ok = cutPlain(values); !ok {
				return false
			}
		}
		return len(values) == 0
	}
	return false
}

func (r *pageReader) decodeDeltas(p *page, values []byte, count int) bool {
	// The decoder allocates for the third number of the header.
	var claimed uint64
	for i, rest := 0, values; i < 3; i++ {
		var n int
		if claimed, n = binary.Uvarint(rest); n <= 0 {
			return false
		}
		rest = rest[n:]
	}
	if claimed != uint64(count) {
		return false
	}
	var packed delta.BinaryPackedEncoding
	var err error
	if r.layout.physical() == format.Int64 {
		r.numbers, err = packed.DecodeInt64(r.numbers, values)
	} else {
		r.narrow, err = packed.DecodeInt32(r.narrow, values)
		mask := int64(-1)
		if r.layout.unsigned() {
			mask = 1<<32 - 1
		}
		r.numbers = slices.Grow(r.numbers[:0], len(r.narrow))[:len(r.narrow)]
		for i, n := range r.narrow {
			r.numbers[i] = int64(n) & mask
		}
	}
	p.numbers = r.numbers
	return err == nil && len(p.numbers) == count
}

func (r *pageReader) decodeIndexes(p *page, values []byte, count int) bool {
	if len(values) == 0 || values[0] < 1 || values[0] > 32 || !runsFit(values[1:], int(values[0]), count) {
		return false
	}
	var err error
	if r.narrow, err = (&rle.Encoding{BitWidth: int(values[0])}).DecodeInt32(r.narrow, values[1:]); err != nil {
		return false
	}
	p.indexes = r.narrow[:count]
	return slices.Min(p.indexes) >= 0 && int(slices.Max(p.indexes)) < len(r.words)
}

// runsFit reports whether run-length data holds count values, give or take
// the padding of its last run. The decoder allocates whatever a run claims.
func runsFit(runs []byte, width, count int) bool {
	for len(runs) > 0 && count > 0 {
		header, n := binary.Uvarint(runs)
		if n <= 0 || header > 2*groupRows {
			return false
		}
		values, size := int(header>>1), (width+7)/8
		if packed := header&1 == 1; packed {
			values, size = 8*values, width*values
		}
		if n+size > len(runs) {
			return false
		}
		runs, count = runs[n+size:], count-values
	}
	return len(runs) == 0 && count <= 0 && count > -8
}

// cutPlain splits off a value that follows its 4-byte length.
func cutPlain(data []byte) (value, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	end := uint64(binary.LittleEndian.Uint32(data)) + 4
	if end > uint64(len(data)) {
		return nil, nil, false
	}
	return data[4:end], data[end:], true
}
