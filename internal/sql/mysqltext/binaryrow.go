package mysqltext

import (
	"encoding/binary"
	"math"
)

// This file prints the rows of the binary protocol, which a prepared statement gives, as the text protocol would have.

// PrintsFromBinary reports whether [AppendBinaryRow] takes the type. The
// server pads and rounds a float in ways that only its own text can settle.
func (t *Type) PrintsFromBinary() bool {
	switch t.Kind {
	case Float, Double:
		return t.Scale == Free && t.Pad == 0
	case Decimal:
		return t.Pad == 0
	}
	return true
}

// AppendBinaryRow appends the row that a packet of the binary protocol holds.
func AppendBinaryRow(row, packet []byte, types []Type) ([]byte, error) {
	// A zero byte comes first, and the bitmap of NULLs has two spare bits.
	const spareBits = 2
	bitmapEnd := 1 + (len(types)+spareBits+7)/8
	if len(packet) < bitmapEnd || packet[0] != 0 {
		return row, ErrRow
	}
	nulls, values := packet[1:bitmapEnd], packet[bitmapEnd:]
	for i := range types {
		if bit := uint(i + spareBits); nulls[bit/8]>>(bit%8)&1 != 0 {
			row = append(row, Null)
			continue
		}
		var ok bool
		if row, values, ok = types[i].appendBinaryCell(row, values); !ok {
			return row, ErrRow
		}
	}
	if len(values) > 0 {
		return row, ErrRow
	}
	return row, nil
}

// BinaryWidth gives the bytes of a number in the binary protocol. It is 0 for a value that has its length before it.
func (t *Type) BinaryWidth() int {
	const mediumInt = 24
	switch {
	case t.Kind == Float, t.Kind == Int && t.Length == mediumInt:
		return 4
	case t.Kind == Double:
		return 8
	case t.Kind == Int, t.Kind == Year:
		return t.Length / 8
	}
	return 0
}

func (t *Type) appendBinaryCell(row, values []byte) (_, rest []byte, ok bool) {
	if width := t.BinaryWidth(); width > 0 {
		if len(values) < width {
			return row, nil, false
		}
		row, start := BeginCell(row)
		return EndCell(t.appendBinaryNumber(row, values[:width]), start), values[width:], true
	}
	value, rest, ok := NextCell(values)
	if !ok || value == nil {
		return row, nil, false
	}
	if !t.Temporal() && t.Kind != Time {
		return append(row, values[:len(values)-len(rest)]...), rest, true
	}
	// The server leaves off the parts at the end that are zero.
	var parts [12]byte
	if copy(parts[:], value) < len(value) {
		return row, nil, false
	}
	row, start := BeginCell(row)
	return EndCell(t.appendBinaryTemporal(row, &parts), start), rest, true
}

func (t *Type) appendBinaryNumber(dst, value []byte) []byte {
	var bits uint64
	switch len(value) {
	case 1:
		bits = uint64(value[0])
	case 2:
		bits = uint64(binary.LittleEndian.Uint16(value))
	case 4:
		bits = uint64(binary.LittleEndian.Uint32(value))
	default:
		bits = binary.LittleEndian.Uint64(value)
	}
	switch {
	case t.Kind == Double:
		return t.AppendFloat(dst, math.Float64frombits(bits))
	case t.Kind == Float:
		return t.AppendFloat(dst, float64(math.Float32frombits(uint32(bits))))
	case t.Unsigned:
		return t.AppendInt(dst, int64(bits))
	}
	unused := 64 - 8*len(value)
	return t.AppendInt(dst, int64(bits<<unused)>>unused)
}

func (t *Type) appendBinaryTemporal(dst []byte, parts *[12]byte) []byte {
	if t.Kind == Time {
		negative, days := parts[0] != 0, int64(binary.LittleEndian.Uint32(parts[1:]))
		micros := days*microsPerDay + int64(binaryClock(parts[5:]))
		if negative {
			micros = -micros
		}
		return t.AppendTime(dst, micros)
	}
	dst = AppendCalendarDate(dst, uint32(binary.LittleEndian.Uint16(parts[:])), uint32(parts[2]), uint32(parts[3]))
	if t.Kind == Date {
		return dst
	}
	return t.appendClock(append(dst, ' '), binaryClock(parts[4:]))
}

// binaryClock reads hours, minutes, seconds and microseconds.
func binaryClock(parts []byte) (micros uint64) {
	seconds := (uint64(parts[0])*60+uint64(parts[1]))*60 + uint64(parts[2])
	return seconds*microsPerSecond + uint64(binary.LittleEndian.Uint32(parts[3:]))
}
