package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/rows/columnar"
)

// decode reads a page's count values, which are not NULL, into the reader's numbers or spans.
func (r *pageReader) decode(p *columnar.Vector, encoding format.Encoding, data []byte, count int) error {
	if encoding > format.ByteStreamSplit || encoding < format.Plain || encoding == format.BitPacked || encoding == groupVarInt {
		return unsupported("a page's encoding", encoding)
	}
	if !r.decodeValues(p, encoding, data, count) {
		return corrupt("a page does not hold its %d values", count)
	}
	return nil
}

// groupVarInt is an encoding that the format has withdrawn.
const groupVarInt format.Encoding = 1

func (r *pageReader) decodeValues(p *columnar.Vector, encoding format.Encoding, data []byte, count int) (ok bool) {
	switch encoding {
	case format.Plain:
		return r.decodePlain(p, data, count)
	case format.PlainDictionary, format.RLEDictionary: //nolint:staticcheck // older writers use the deprecated one
		return len(data) > 0 && r.decodeIndexes(p, data[1:], int(data[0]), count, &r.dictionary)
	case format.RLE:
		data, _, ok = cutPlain(data)
		return ok && r.physical == format.Boolean && r.decodeIndexes(p, data, 1, count, booleans())
	case format.DeltaBinaryPacked:
		r.numbers, _, ok = decodeDeltas(r.numbers, data, count)
		p.Numbers = r.widen(r.numbers)
		return ok && (r.physical == format.Int32 || r.physical == format.Int64)
	case format.DeltaLengthByteArray:
		return !r.inNumbers() && r.decodeLengths(p, data, count) && r.haveWidth()
	case format.DeltaByteArray:
		return !r.inNumbers() && r.decodePrefixed(p, data, count) && r.haveWidth()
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

func booleans() *columnar.Vector { return &columnar.Vector{Rows: 2, Numbers: []int64{0, 1}} }

func (r *pageReader) newSpans(p *columnar.Vector, data []byte, count int) []columnar.Span {
	r.spans = slices.Grow(r.spans[:0], count)[:count]
	p.Spans, p.Data = r.spans, data
	return r.spans
}

// decodePlain allows padding after the values, which some writers add.
func (r *pageReader) decodePlain(p *columnar.Vector, data []byte, count int) (ok bool) {
	switch {
	case len(data) < count*r.width, r.physical == format.Boolean && 8*len(data) < count, r.physical == format.ByteArray && len(data) < 4*count:
		return false
	case r.physical == format.ByteArray:
		spans, end := r.newSpans(p, data, count), uint64(0)
		for i := range spans {
			if end+4 > uint64(len(data)) {
				return false
			}
			start := end + 4
			end = start + uint64(binary.LittleEndian.Uint32(data[end:start]))
			spans[i] = columnar.Span{Start: uint32(start), End: uint32(end)}
		}
		return end <= uint64(len(data))
	case !r.inNumbers():
		for i := range r.newSpans(p, data, count) {
			r.spans[i] = columnar.Span{Start: uint32(i * r.width), End: uint32((i + 1) * r.width)}
		}
		return true
	}
	numbers := slices.Grow(r.numbers[:0], count)[:count]
	switch r.width {
	case 8:
		for i := range numbers {
			numbers[i] = int64(binary.LittleEndian.Uint64(data[8*i : 8*i+8]))
		}
	case 4:
		for i := range numbers {
			numbers[i] = int64(binary.LittleEndian.Uint32(data[4*i : 4*i+4]))
		}
	default:
		unpack(numbers, data, 1)
	}
	r.numbers, p.Numbers = numbers, r.widen(numbers)
	return true
}

// widen gives the low halves of an INT32 column's numbers their sign, or none.
func (s storage) widen(numbers []int64) []int64 {
	switch {
	case s.physical != format.Int32:
	case s.unsigned:
		for i, n := range numbers {
			numbers[i] = int64(uint32(n))
		}
	default:
		for i, n := range numbers {
			numbers[i] = int64(int32(n))
		}
	}
	return numbers
}

func (r *pageReader) decodeIndexes(p *columnar.Vector, data []byte, width, count int, choices *columnar.Vector) (ok bool) {
	r.narrow, ok = decodeRuns(r.narrow, data, width, count)
	return ok && r.lookUp(p, r.narrow, choices)
}

func (r *pageReader) lookUp(p *columnar.Vector, indexes []int32, choices *columnar.Vector) (ok bool) {
	if !r.inNumbers() {
		return gather(r.newSpans(p, choices.Data, len(indexes)), choices.Spans, indexes)
	}
	r.numbers = slices.Grow(r.numbers[:0], len(indexes))[:len(indexes)]
	p.Numbers = r.numbers
	return gather(r.numbers, choices.Numbers, indexes)
}

func gather[T any](values, choices []T, indexes []int32) (ok bool) {
	for i, index := range indexes[:len(values)] {
		if uint(index) >= uint(len(choices)) {
			return false
		}
		values[i] = choices[index]
	}
	return true
}

func (r *pageReader) decodeLengths(p *columnar.Vector, data []byte, count int) (ok bool) {
	r.lengths, data, ok = decodeDeltas(r.lengths, data, count)
	return ok && r.cutByLengths(p, data, r.lengths)
}

func (r *pageReader) cutByLengths(p *columnar.Vector, data []byte, lengths []int64) (ok bool) {
	spans, end := r.newSpans(p, data, len(lengths)), uint64(0)
	for i, length := range lengths[:len(spans)] {
		spans[i].Start = uint32(end)
		end += uint64(uint32(length))
		spans[i].End = uint32(end)
	}
	return end <= uint64(len(data))
}

// decodePrefixed reads values that each begin with some of the last.
func (r *pageReader) decodePrefixed(p *columnar.Vector, data []byte, count int) bool {
	prefixes, data, ok := decodeDeltas(nil, data, count)
	if !ok || !r.decodeLengths(p, data, count) {
		return false
	}
	var last []byte
	r.expanded = r.expanded[:0]
	for i, prefix := range prefixes {
		start, shared := len(r.expanded), int(uint32(prefix))
		if shared > len(last) || start > limits.Page {
			return false
		}
		r.expanded = append(append(r.expanded, last[:shared]...), p.Bytes(i)...)
		p.Spans[i], last = columnar.Span{Start: uint32(start), End: uint32(len(r.expanded))}, r.expanded[start:]
	}
	p.Data = r.expanded
	return true
}

// haveWidth reports whether the values have the length that their type fixes, if it does.
func (r *pageReader) haveWidth() bool {
	return r.width == 0 || !slices.ContainsFunc(r.spans, func(s columnar.Span) bool { return int(s.End-s.Start) != r.width })
}
