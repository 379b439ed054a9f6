package mysqltext

import (
	"encoding/binary"
	"errors"
	"slices"
)

// Null is the whole cell of a NULL. Any other cell is a length, then bytes,
// and a row is its cells in order: the text protocol's row packet.
const Null = 0xFB

// ErrRow reports bytes that are not the expected sequence of cells.
var ErrRow = errors.New("malformed row")

// AppendLength appends the prefix of a cell of n bytes.
func AppendLength(dst []byte, n int) []byte {
	switch {
	case n < 251:
		return append(dst, byte(n))
	case n < 1<<16:
		return append(dst, 0xFC, byte(n), byte(n>>8))
	case n < 1<<24:
		return append(dst, 0xFD, byte(n), byte(n>>8), byte(n>>16))
	}
	return binary.LittleEndian.AppendUint64(append(dst, 0xFE), uint64(n))
}

// AppendCell appends value as a cell. A nil value is NULL.
func AppendCell(dst, value []byte) []byte {
	if value == nil {
		return append(dst, Null)
	}
	return append(AppendLength(dst, len(value)), value...)
}

// BeginCell opens a cell whose length is not known yet. Append the value to
// the returned row, then call EndCell with the returned start.
func BeginCell(row []byte) (opened []byte, start int) {
	return append(row, 0), len(row) + 1
}

// EndCell closes the cell that BeginCell opened at start.
func EndCell(row []byte, start int) []byte {
	if n := len(row) - start; n < 251 {
		row[start-1] = byte(n)
		return row
	}
	return endLongCell(row, start)
}

func endLongCell(row []byte, start int) []byte {
	var prefix [9]byte
	return slices.Replace(row, start-1, start, AppendLength(prefix[:0], len(row)-start)...)
}

// NextCell splits the first cell off row. The value of a NULL is nil, and no
// other value is. ok is false if row does not start with a whole cell.
func NextCell(row []byte) (value, rest []byte, ok bool) {
	if len(row) == 0 {
		return nil, nil, false
	}
	if n := int(row[0]) + 1; n <= 251 && n <= len(row) {
		return row[1:n:n], row[n:], true
	}
	if row[0] == Null {
		return nil, row[1:], true
	}
	return nextLongCell(row)
}

// ShortCell is [NextCell] for a value of up to 250 bytes only, and small enough to be inlined.
func ShortCell(row []byte) (value, rest []byte, ok bool) {
	if len(row) == 0 || row[0] >= Null || int(row[0]) >= len(row) {
		return nil, nil, false
	}
	end := int(row[0]) + 1
	return row[1:end:end], row[end:], true
}

func nextLongCell(row []byte) (value, rest []byte, ok bool) {
	var width int
	switch row[0] {
	case 0xFC:
		width = 2
	case 0xFD:
		width = 3
	case 0xFE:
		width = 8
	}
	if width == 0 || len(row) <= width {
		return nil, nil, false
	}
	var length [8]byte
	copy(length[:], row[1:1+width])
	n, row := binary.LittleEndian.Uint64(length[:]), row[1+width:]
	if n > uint64(len(row)) {
		return nil, nil, false
	}
	return row[:n:n], row[n:], true
}

// SplitRow fills values with the cells of row, which must have exactly that many.
func SplitRow(values [][]byte, row []byte) error {
	for i := range values {
		var ok bool
		if values[i], row, ok = NextCell(row); !ok {
			return ErrRow
		}
	}
	if len(row) != 0 {
		return ErrRow
	}
	return nil
}
