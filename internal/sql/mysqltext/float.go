package mysqltext

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// floatDigits is how many significant digits MySQL prints of a FLOAT.
const floatDigits = 6

// ParseFloat reads a FLOAT or a DOUBLE. For a FLOAT the result is the nearest
// 32-bit value that prints as text, which need not be the stored one.
func (t *Type) ParseFloat(text []byte) (float64, error) {
	if t.Kind == Double && t.Scale == Free && t.Pad == 0 {
		if v, ok := parseShortDouble(text); ok {
			return v, nil
		}
	}
	size := 64
	if t.Kind == Float {
		size = 32
	}
	number := text
	if t.Pad > 0 && bytes.Contains(text, []byte("0-")) {
		number = bytes.TrimLeft(text, "0") // ZEROFILL pads -0 to 000-0
	}
	v, err := strconv.ParseFloat(string(number), size)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, ErrSpelling
	}
	var scratch [48]byte
	if !bytes.Equal(t.AppendFloat(scratch[:0], v), text) {
		return 0, ErrSpelling
	}
	return v, nil
}

// parseShortDouble reads a plain decimal of at most 15 digits. Such text is
// always the shortest form of its DOUBLE, and one division is exact for it.
func parseShortDouble(text []byte) (float64, bool) {
	digits, negative := text, len(text) > 0 && text[0] == '-'
	if negative {
		digits = text[1:]
	}
	if len(digits) == 0 || len(digits) > 15 || digits[0] == '0' && len(digits) > 1 && digits[1] != '.' {
		return 0, false
	}
	var mantissa uint64
	scale := 0
	for i, c := range digits {
		switch {
		case c-'0' <= 9:
			mantissa = mantissa*10 + uint64(c-'0')
		case c == '.' && scale == 0 && i > 0 && i < len(digits)-1:
			scale = len(digits) - 1 - i
		default:
			return 0, false
		}
	}
	if scale > 0 && digits[len(digits)-1] == '0' {
		return 0, false
	}
	v := float64(mantissa) / math.Pow10(scale)
	if negative {
		v = -v
	}
	return v, true
}

// AppendFloat prints a FLOAT or a DOUBLE as the text protocol does.
func (t *Type) AppendFloat(dst []byte, v float64) []byte {
	start := len(dst)
	switch {
	case t.Scale != Free:
		dst = appendScaled(dst, v, t.Scale)
	case t.Kind == Float:
		dst = appendFree(dst, v, floatDigits)
	default:
		dst = AppendDouble(dst, v)
	}
	return padZeros(dst, start, t.Pad)
}

// AppendDouble prints v as a plain DOUBLE: the shortest text that reads back as v.
func AppendDouble(dst []byte, v float64) []byte {
	abs := math.Abs(v)
	// A decimal of up to 15 digits that reads back as v is its shortest text, less trailing zeros.
	if millionths := uint64(min(abs, 1e9)*1e6 + 0.5); abs < 1e9 && millionths > 0 && float64(millionths)/1e6 == abs {
		if v < 0 {
			dst = append(dst, '-')
		}
		dst = appendUint(dst, millionths/1e6)
		fraction := eightDigits(uint32(millionths%1e6)) >> 16
		if fraction == 0 {
			return dst
		}
		return binary.LittleEndian.AppendUint64(dst, (fraction|asciiZeros)<<8|'.')[:len(dst)+9-bits.LeadingZeros64(fraction)/8]
	}
	if abs >= 1e-15 && abs < 1e15 {
		return strconv.AppendFloat(dst, v, 'f', -1, 64)
	}
	return appendFree(dst, v, 0)
}

// appendFree prints v with the given significant digits, or the fewest that
// identify it for 0, and chooses between the plain and the exponent form.
func appendFree(dst []byte, v float64, significant int) []byte {
	if v == 0 || math.IsNaN(v) || math.IsInf(v, 0) {
		return strconv.AppendFloat(dst, v, 'f', -1, 64)
	}
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	var scratch [32]byte
	text := strconv.AppendFloat(scratch[:0], v, 'e', significant-1, 64)
	mark := bytes.IndexByte(text, 'e')
	magnitude, _ := parseDigits(text[mark+2:])
	exponent := int(magnitude)
	if text[mark+1] == '-' {
		exponent = -exponent
	}
	digits := text[:1]
	if mark > 1 {
		text[1] = text[0] // over the point
		digits = bytes.TrimRight(text[1:mark], "0")
	}
	point := exponent + 1
	if exponent < -15 || exponent >= 15 && len(digits) <= point {
		return strconv.AppendInt(append(appendPointed(dst, digits, 1), 'e'), int64(exponent), 10)
	}
	return appendPointed(dst, digits, point)
}

// appendScaled prints an (M,D) type: the shortest digits padded with zeros
// where they fit in D decimals, else the value rounded there.
func appendScaled(dst []byte, v float64, scale int) []byte {
	start := len(dst)
	dst = strconv.AppendFloat(dst, v, 'f', -1, 64)
	_, fraction, pointed := bytes.Cut(dst[start:], []byte{'.'})
	if len(fraction) > scale {
		return strconv.AppendFloat(dst[:start], v, 'f', scale, 64)
	}
	if !pointed && scale > 0 {
		dst = append(dst, '.')
	}
	return appendZeros(dst, scale-len(fraction))
}
