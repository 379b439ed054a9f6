package parquet

// DuckDB writes each column of a row group as one page, of up to 100 MB. Such a
// page is decompressed as a stream, and decoded a batch at a time.
//
// Invariant: the batches hold what decoding the page whole gives. Its CRC is
// checked before the first, and its size before the last.

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/internal/rows/columnar"
)

const (
	// A batch ends at so many values, which is a multiple of 8, or once it has so many bytes.
	batchValues = 4096
	batchBytes  = 128 << 10
	// mostStreams bounds the decompressors of a page in BYTE_STREAM_SPLIT, which needs one for each byte of a value.
	mostStreams = 8
)

// pageSize is the most of a page that is decoded whole, which is faster.
type pageSize struct{ bytes, rows int }

// wholePage takes in the usual pages of a DuckDB row group of the default size.
func wholePage() pageSize { return pageSize{bytes: 6 << 20, rows: 1 << 17} }

// longPage is a data page that is being read.
type longPage struct {
	stored  storedBytes
	codec   format.CompressionCodec
	size    int
	failure error
	// valuesAt is where the values begin in the decompressed bytes.
	valuesAt int
	// last is the stream that reads furthest.
	last *pageStream

	rowsLeft, values int
	// marks is nil if there is no NULL.
	marks  *queue[byte]
	decode batchDecoder
}

// isLong reports whether a page is to be streamed.
func (r *pageReader) isLong(header *format.PageHeader) bool {
	if r.mostWhole == (pageSize{}) || !canStream(r.codec) {
		return false
	}
	var rows int32
	var encoding format.Encoding
	switch v1, v2 := &header.DataPageHeader, &header.DataPageHeaderV2; {
	case header.Type == format.DataPage && v1.Valid && (!r.optional || v1.V.DefinitionLevelEncoding == format.RLE):
		rows, encoding = v1.V.NumValues, v1.V.Encoding
	case header.Type == format.DataPageV2 && v2.Valid && v2.V.RepetitionLevelsByteLength == 0:
		rows, encoding = v2.V.NumValues, v2.V.Encoding
	default:
		return false
	}
	isLarge := int(header.UncompressedPageSize) > r.mostWhole.bytes || int(rows) > r.mostWhole.rows
	return isLarge && rows > 1 && r.streamsIn(encoding)
}

func (s storage) streamsIn(encoding format.Encoding) bool {
	switch encoding {
	case format.Plain, format.PlainDictionary, format.RLEDictionary: //nolint:staticcheck // older writers use the deprecated one
		return true
	case format.RLE:
		return s.physical == format.Boolean
	case format.DeltaBinaryPacked:
		return s.physical == format.Int32 || s.physical == format.Int64
	case format.DeltaLengthByteArray:
		return s.physical == format.ByteArray
	case format.ByteStreamSplit:
		return s.width > 0 && s.width <= mostStreams
	default:
		return false
	}
}

// openLong begins the page whose stored bytes are at start.
func (r *pageReader) openLong(header *format.PageHeader, start int64) (*longPage, error) {
	page := &longPage{codec: r.codec, size: int(header.UncompressedPageSize)}
	page.stored = storedBytes{file: r.file, start: start, end: start + int64(header.CompressedPageSize), failure: &page.failure}
	if header.CRC != 0 {
		if sum, err := page.stored.crc(); err != nil || sum != header.CRC {
			return nil, cmp.Or(err, corrupt("a page fails its CRC"))
		}
	}
	encoding, marks, err := page.split(header, r.optional)
	if err != nil {
		return nil, err
	}
	if r.left -= int64(page.rowsLeft); r.left < 0 {
		return nil, corrupt("a page claims %d rows", page.rowsLeft)
	}
	page.values = page.rowsLeft
	if r.optional && !allValid(marks, page.rowsLeft, r.deeper+1) {
		if !page.countValues(r.markQueue(marks, page.rowsLeft)) {
			return nil, page.fault()
		}
		page.marks = r.markQueue(marks, page.rowsLeft)
	}
	if page.values > 0 && !r.chooseDecoder(page, encoding) {
		return nil, page.fault()
	}
	return page, nil
}

// split takes the NULL marks, which need about a bit for each row, and leaves last at the values.
func (l *longPage) split(header *format.PageHeader, optional bool) (encoding format.Encoding, marks []byte, err error) {
	if header.Type == format.DataPageV2 {
		v2 := &header.DataPageHeaderV2.V
		l.rowsLeft, encoding = int(v2.NumValues), v2.Encoding
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			l.codec = format.Uncompressed
		}
		if marks, err = l.stored.cut(int(v2.DefinitionLevelsByteLength)); err != nil {
			return encoding, nil, err
		}
		l.size -= len(marks)
	} else {
		l.rowsLeft, encoding = int(header.DataPageHeader.V.NumValues), header.DataPageHeader.V.Encoding
	}
	if l.size < 0 || !l.reopen(0) {
		return encoding, nil, l.fault()
	}
	if header.Type == format.DataPage && optional {
		length, _ := l.last.take(4)
		marks, _ = l.last.take(int(bitsAt(length, 0, 32)))
		marks = slices.Clone(marks)
		l.valuesAt = len(length) + len(marks)
	}
	return encoding, marks, nil
}

// reopen sets last to a new stream, which begins so many bytes into the values.
func (l *longPage) reopen(at int) (ok bool) {
	var err error
	l.last, err = newPageStream(l.stored, l.codec, l.size)
	return err == nil && l.last.pass(l.valuesAt+at)
}

func (l *longPage) countValues(marks *queue[byte]) (ok bool) {
	l.values = 0
	for left := l.rowsLeft; left > 0; left -= batchValues {
		some, whole := marks.take(min(left, batchValues))
		if !whole {
			return false
		}
		l.values += bytes.Count(some, []byte{1})
	}
	return true
}

func (l *longPage) fault() error {
	return cmp.Or(l.failure, corrupt("a page of %d bytes does not hold its values", l.size))
}

// nextBatch reads on in the long page, and ends it with its last row.
func (r *pageReader) nextBatch() (p columnar.Vector, err error) {
	page := r.long
	p.Rows = min(page.rowsLeft, batchValues)
	count := p.Rows
	if page.marks != nil {
		p.Valid = page.marks.peek(p.Rows)
		count = bytes.Count(p.Valid, []byte{1})
	}
	if count > 0 {
		decoded, ok := page.decode(&p, count)
		if !ok {
			return p, page.fault()
		}
		if decoded < count {
			count = decoded
			p.Rows = rowsWith(p.Valid, count)
		}
	}
	if page.marks != nil {
		p.Valid, _ = page.marks.take(p.Rows)
		r.spreadValues(&p, count)
	}
	if page.rowsLeft -= p.Rows; page.rowsLeft == 0 {
		r.long = nil
		if !page.last.finish() {
			return p, page.fault()
		}
	}
	return p, nil
}

// rowsWith returns how many of the first rows hold so many values.
func rowsWith(valid []byte, values int) (rows int) {
	if valid == nil {
		return values
	}
	for ; values > 0; rows++ {
		values -= int(valid[rows])
	}
	return rows
}
