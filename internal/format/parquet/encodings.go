package parquet

import (
	"encoding/binary"
	"slices"
)

// These decoders write exactly the count that they are given, or report false.
// parquet-go's allocate whatever the data claims.

// bitsAt reads a little-endian field of up to 64 bits. Past the end of data there are zeros.
func bitsAt(data []byte, at, width uint) uint64 {
	if i := at / 8; width <= 56 && i+8 <= uint(len(data)) {
		return binary.LittleEndian.Uint64(data[i:]) >> (at % 8) & (1<<width - 1)
	}
	var padded [9]byte
	copy(padded[:], data[min(at/8, uint(len(data))):])
	return (binary.LittleEndian.Uint64(padded[:])>>(at%8) | uint64(padded[8])<<(64-at%8)) & (1<<width - 1)
}

// unpack fills values with consecutive fields.
func unpack[T byte | int32 | int64](values []T, data []byte, width uint) {
	switch {
	case width == 0:
		clear(values)
	case width <= 8 && isPadded(data, len(values), width) && len(values)%8 == 0:
		unpackNarrow(values, data, width)
	case width <= 56 && isPadded(data, len(values), width):
		mask, at := uint64(1)<<width-1, uint(0)
		for i := range values {
			values[i] = T(wordAt(data, at) & mask)
			at += width
		}
	default:
		for i := range values {
			values[i] = T(bitsAt(data, uint(i)*width, width))
		}
	}
}

// isPadded reports whether [wordAt] can read each of so many fields.
func isPadded(data []byte, count int, width uint) bool {
	return uint(count)*width/8+8 <= uint(len(data))
}

// wordAt reads at least 56 bits.
func wordAt(data []byte, at uint) uint64 {
	return binary.LittleEndian.Uint64(data[at/8:at/8+8:at/8+8]) >> (at % 8)
}

// unpackNarrow takes eight fields from each word.
func unpackNarrow[T byte | int32 | int64](values []T, data []byte, width uint) {
	width &= 63 // which spares each shift a test
	mask := uint64(1)<<width - 1
	for ; len(values) >= 8; values, data = values[8:], data[width:] {
		word := binary.LittleEndian.Uint64(data)
		for i := 0; i < 8; i += 4 {
			four := values[i : i+4]
			four[0] = T(word & mask)
			word >>= width
			four[1] = T(word & mask)
			word >>= width
			four[2] = T(word & mask)
			word >>= width
			four[3] = T(word & mask)
			word >>= width
		}
	}
}

// addDeltas fills values with the running sum of some fields, each added to least. It returns the last.
func addDeltas(values []int64, data []byte, width uint, value, least int64) int64 {
	switch {
	case width == 0:
		for i := range values {
			value += least
			values[i] = value
		}
	case width <= 56 && isPadded(data, len(values), width):
		mask, at := uint64(1)<<width-1, uint(0)
		for i := range values {
			value += least + int64(wordAt(data, at)&mask)
			values[i] = value
			at += width
		}
	default:
		for i := range values {
			value += least + int64(bitsAt(data, uint(i)*width, width))
			values[i] = value
		}
	}
	return value
}

// decodeRuns reads the hybrid of run lengths and bit packing.
func decodeRuns[T byte | int32](dst []T, data []byte, width, count int) ([]T, bool) {
	dst = slices.Grow(dst[:0], count)[:count]
	for rest := dst; len(rest) > 0; {
		header, n := binary.Uvarint(data)
		if n <= 0 || header>>1 == 0 || header > 1<<32 || width > 32 {
			return dst, false
		}
		data = data[n:]
		values, size := min(int(header>>1), len(rest)), (width+7)/8
		if packed := header&1 == 1; packed {
			values = min(8*int(header>>1), len(rest))
			size = (values*width + 7) / 8
			unpack(rest[:values], data, uint(width))
		} else {
			value := bitsAt(data, 0, uint(8*size))
			if value>>width != 0 {
				return dst, false
			}
			for i := range rest[:values] {
				rest[i] = T(value)
			}
		}
		if size > len(data) {
			return dst, false
		}
		data, rest = data[size:], rest[values:]
	}
	return dst, true
}

// varints reads numbers from data until one is malformed, and zeros after that.
type varints struct {
	data []byte
	bad  bool
}

func (v *varints) unsigned() uint64 {
	u, n := binary.Uvarint(v.data)
	v.data, v.bad = v.data[max(n, 0):], v.bad || n <= 0
	return u
}

func (v *varints) signed() int64 {
	u := v.unsigned()
	return int64(u>>1) ^ -int64(u&1)
}

// decodeDeltas reads DELTA_BINARY_PACKED, and returns what follows it. A 32-bit
// column's values are the low halves: DuckDB writes their deltas in 33 bits.
func decodeDeltas(dst []int64, data []byte, count int) (_ []int64, rest []byte, ok bool) {
	blocks, data, ok := readDeltaHeader(data, count)
	if !ok {
		return dst, nil, false
	}
	dst = slices.Grow(dst[:0], count)[:count]
	dst[0] = blocks.last
	for at := 1; at < count && ok; at += blocks.size {
		data, ok = blocks.decode(dst[at:min(at+blocks.size, count)], data)
	}
	return dst, data, ok
}

// deltaBlocks decodes what follows the first value, a block at a time.
type deltaBlocks struct {
	// size is the values of a block.
	size, miniblocks int
	last             int64
}

func readDeltaHeader(data []byte, count int) (_ deltaBlocks, rest []byte, ok bool) {
	in := varints{data: data}
	size, miniblocks, claimed, first := in.unsigned(), in.unsigned(), in.unsigned(), in.signed()
	if in.bad || claimed != uint64(count) || count == 0 || miniblocks == 0 || size == 0 || size > 1<<20 || miniblocks > size || size%(8*miniblocks) != 0 {
		return deltaBlocks{}, nil, false
	}
	return deltaBlocks{size: int(size), miniblocks: int(miniblocks), last: first}, in.data, true
}

// decode fills values, which are fewer than a block's only at the end.
func (b *deltaBlocks) decode(values []int64, data []byte) (rest []byte, ok bool) {
	in := varints{data: data}
	least := in.signed()
	if in.bad || len(in.data) < b.miniblocks {
		return nil, false
	}
	widths, data := in.data[:b.miniblocks], in.data[b.miniblocks:]
	for each := b.size / b.miniblocks; len(values) > 0; widths = widths[1:] {
		width, miniblock := int(widths[0]), values[:min(each, len(values))]
		if width > 64 || (len(miniblock)*width+7)/8 > len(data) {
			return nil, false
		}
		b.last = addDeltas(miniblock, data, uint(width), b.last, least)
		data, values = data[min(each*width/8, len(data)):], values[len(miniblock):]
	}
	return data, true
}

// joinStreams turns BYTE_STREAM_SPLIT into PLAIN.
func joinStreams(dst, data []byte, width int) []byte {
	dst, count := slices.Grow(dst[:0], len(data))[:len(data)], len(data)/width
	for b := range width {
		for i, value := range data[b*count : (b+1)*count] {
			dst[i*width+b] = value
		}
	}
	return dst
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
