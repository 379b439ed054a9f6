package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// allValid reports whether the marks are one run with no NULL.
func allValid(marks []byte, rows, definition int) bool {
	header, n := binary.Uvarint(marks)
	return n > 0 && header == uint64(rows)<<1 && len(marks) > n && int(marks[n]) == definition
}

// spread moves each value to its row, and leaves zero for a NULL.
func spread[T any](values []T, valid []byte) []T {
	next := len(values)
	values = slices.Grow(values, len(valid)-next)[:len(valid)]
	// NULLs come at random, so a mark picks the value with no branch for the processor to guess.
	var choices [2]T
	for row := len(valid) - 1; row >= next; row-- {
		isValid := valid[row] & 1
		next -= int(isValid)
		choices[1] = values[next]
		values[row] = choices[isValid]
	}
	return values
}

func (r *pageReader) decodeMemberMarks(marks []byte, rows int) (ok bool) {
	most := byte(r.deeper + 1)
	r.levels, ok = decodeRuns(r.levels, marks, bits.Len8(most), rows)
	return ok && markMembers(r.levels, most)
}

// markMembers takes every definition short of a value's for NULL.
func markMembers(levels []byte, most byte) (ok bool) {
	for i, level := range levels {
		if level > most {
			return false
		}
		levels[i] = (level + 1) / (most + 1)
	}
	return true
}

func (r *pageReader) decodeMarks(marks []byte, encoding format.Encoding, rows int) (ok bool) {
	if r.deeper > 0 {
		return encoding == format.RLE && r.decodeMemberMarks(marks, rows)
	}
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
