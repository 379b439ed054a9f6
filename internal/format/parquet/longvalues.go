package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/internal/rows/columnar"
)

// batchDecoder reads at least one of a long page's values, and up to most, into the reader's numbers or spans.
type batchDecoder func(p *columnar.Vector, most int) (count int, ok bool)

// chooseDecoder is [pageReader.decodeValues] for a long page.
func (r *pageReader) chooseDecoder(page *longPage, encoding format.Encoding) (ok bool) {
	in := &page.last.queue
	switch {
	case encoding == format.Plain && r.physical == format.Boolean:
		page.decode = r.streamIndexes(bitQueue(in), booleans())
	case encoding == format.Plain && r.physical == format.ByteArray:
		page.decode = r.streamTexts(in)
	case encoding == format.Plain:
		page.decode = r.streamFixed(in)
	case encoding == format.RLE:
		const lengthBytes = 4
		_, ok = in.take(lengthBytes)
		page.decode = r.streamIndexes(runQueue[int32](in, 1, page.values), booleans())
		return ok
	case encoding == format.DeltaBinaryPacked:
		page.decode = r.streamDeltas(deltaQueue(in, page.values))
	case encoding == format.DeltaLengthByteArray:
		lengths := deltaQueue(in, page.values)
		if !page.reopen(0) || !deltaQueue(&page.last.queue, page.values).pass(page.values) {
			return false
		}
		page.decode = r.streamLengths(lengths, &page.last.queue)
	case encoding == format.ByteStreamSplit:
		streams := []*queue[byte]{in}
		for len(streams) < r.width && page.reopen(len(streams)*page.values) {
			streams = append(streams, &page.last.queue)
		}
		page.decode = r.streamSplit(streams)
		return len(streams) == r.width && page.size-page.valuesAt == page.values*r.width
	default:
		width, whole := in.take(1)
		page.decode = r.streamIndexes(runQueue[int32](in, int(bitsAt(width, 0, 8)), page.values), &r.dictionary)
		return whole
	}
	return true
}

// markQueue gives 0 for a NULL and 1 otherwise.
func (s storage) markQueue(marks []byte, rows int) *queue[byte] {
	most := byte(s.deeper + 1)
	levels := runQueue[byte](queueOf(marks), bits.Len8(most), rows)
	if s.deeper == 0 {
		return levels
	}
	return &queue[byte]{more: func(held []byte, _ int) []byte {
		some, _ := levels.take(batchValues)
		if !markMembers(some, most) {
			return held
		}
		return append(held, some...)
	}}
}

func (r *pageReader) streamFixed(in *queue[byte]) batchDecoder {
	return func(p *columnar.Vector, most int) (int, bool) {
		count := min(most, batchBytes/max(r.width, 1)+1)
		data, _ := in.take(count * r.width)
		return count, r.decodePlain(p, data, count)
	}
}

func (r *pageReader) streamTexts(in *queue[byte]) batchDecoder {
	return func(p *columnar.Vector, most int) (count int, ok bool) {
		const lengthBytes = 4
		some, end := in.peek(batchBytes), 0
		for ; count < most && end+lengthBytes <= len(some); count++ {
			end += lengthBytes + int(binary.LittleEndian.Uint32(some[end:]))
		}
		data, _ := in.take(end)
		return count, count > 0 && r.decodePlain(p, data, count)
	}
}

func (r *pageReader) streamIndexes(indexes *queue[int32], choices *columnar.Vector) batchDecoder {
	return func(p *columnar.Vector, most int) (int, bool) {
		some, whole := indexes.take(most)
		return most, whole && r.lookUp(p, some, choices)
	}
}

func (r *pageReader) streamDeltas(numbers *queue[int64]) batchDecoder {
	return func(p *columnar.Vector, most int) (int, bool) {
		some, whole := numbers.take(most)
		r.numbers = append(r.numbers[:0], some...)
		p.Numbers = r.widen(r.numbers)
		return most, whole
	}
}

func (r *pageReader) streamLengths(lengths *queue[int64], texts *queue[byte]) batchDecoder {
	return func(p *columnar.Vector, most int) (count int, ok bool) {
		some, size := lengths.peek(most), 0
		for ; count < len(some) && size < batchBytes; count++ {
			size += int(uint32(some[count]))
		}
		some, _ = lengths.take(count)
		data, _ := texts.take(size)
		return count, count > 0 && r.cutByLengths(p, data, some)
	}
}

func (r *pageReader) streamSplit(streams []*queue[byte]) batchDecoder {
	var split []byte
	return func(p *columnar.Vector, most int) (int, bool) {
		split = split[:0]
		for _, in := range streams {
			some, _ := in.take(most)
			split = append(split, some...)
		}
		return most, r.decodeValues(p, format.ByteStreamSplit, split, most)
	}
}
