package mysqltext

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Int128 is the unscaled value of a DECIMAL of up to 38 digits, in two's complement.
type Int128 struct{ Hi, Lo uint64 }

// Int128Of widens v.
func Int128Of(v int64) Int128 { return Int128{Hi: uint64(v >> 63), Lo: uint64(v)} }

func (v Int128) negate() Int128 {
	lo, borrow := bits.Sub64(0, v.Lo, 0)
	return Int128{Hi: -v.Hi - borrow, Lo: lo}
}

// CheckDecimal reports whether text is a value of the DECIMAL, of any size.
func (t *Type) CheckDecimal(text []byte) error {
	text, negative := bytes.CutPrefix(text, []byte{'-'})
	whole := len(text) - t.Scale - min(t.Scale, 1)
	if whole < 1 || negative && t.Unsigned || len(text) < t.Pad || t.Scale > 0 && text[whole] != '.' {
		return ErrSpelling
	}
	if whole > max(t.Length-t.Scale, 1) || t.Length == t.Scale && text[0] != '0' ||
		text[0] == '0' && whole > 1 && t.Pad == 0 {
		return ErrSpelling
	}
	var seen byte
	for i, c := range text {
		if i == whole {
			continue
		}
		if c -= '0'; c > 9 {
			return ErrSpelling
		}
		seen |= c
	}
	if negative && seen == 0 {
		return ErrSpelling
	}
	return nil
}

// ParseDecimal reads a DECIMAL of up to 38 digits.
func (t *Type) ParseDecimal(text []byte) (Int128, error) {
	if err := t.CheckDecimal(text); err != nil {
		return Int128{}, err
	}
	var v Int128
	for _, c := range text {
		if c -= '0'; c <= 9 {
			hi, lo := bits.Mul64(v.Lo, 10)
			lo, carry := bits.Add64(lo, uint64(c), 0)
			v = Int128{Hi: v.Hi*10 + hi + carry, Lo: lo}
		}
	}
	if text[0] == '-' {
		v = v.negate()
	}
	return v, nil
}

// ParseUnscaled reads a DECIMAL of up to 18 digits.
func (t *Type) ParseUnscaled(text []byte) (int64, error) {
	// Most values have a fraction, no sign and no leading zero.
	point := len(text) - t.Scale - 1
	if t.Scale > 0 && t.Pad == 0 && point >= 1 && point <= t.Length-t.Scale && text[point] == '.' && text[0] > '0' {
		whole, allDigits := parseDigits(text[:point])
		for _, c := range text[point+1:] {
			whole = whole*10 + uint64(c-'0')
			allDigits = allDigits && c-'0' <= 9
		}
		if allDigits {
			return int64(whole), nil
		}
	}
	v, err := t.ParseDecimal(text)
	return int64(v.Lo), err
}

// AppendDecimal prints a DECIMAL from its unscaled value.
func (t *Type) AppendDecimal(dst []byte, v Int128) []byte {
	if int64(v.Hi) < 0 {
		dst, v = append(dst, '-'), v.negate()
	}
	start := len(dst)
	if v.Hi == 0 {
		dst = appendUint(dst, v.Lo)
	} else {
		// Hi is at most 2^63, below 1e19, so the quotient fits.
		high, low := bits.Div64(v.Hi, v.Lo, 1e19)
		dst = appendUint(dst, high)
		dst = padZeros(appendUint(dst, low), len(dst), 19)
	}
	if t.Scale > 0 {
		dst = append(padZeros(dst, start, t.Scale+1), 0)
		point := len(dst) - 1 - t.Scale
		for i := len(dst) - 1; i > point; i-- {
			dst[i] = dst[i-1]
		}
		dst[point] = '.'
	}
	return padZeros(dst, start, t.Pad)
}

// AppendUnscaled prints a DECIMAL without ZEROFILL whose unscaled value fits an int64.
func AppendUnscaled(dst []byte, v int64, scale int) []byte {
	size := uint64(v)
	if v < 0 {
		size = -size
	}
	if size >= 1e8 || scale < 1 || scale > 7 {
		return (&Type{Scale: scale}).AppendDecimal(dst, Int128Of(v))
	}
	if v < 0 {
		dst = append(dst, '-')
	}
	digits, whole := eightDigits(uint32(size)), 8-scale
	zeros := min(bits.TrailingZeros64(digits)/8, whole-1)
	digits |= asciiZeros
	dst = binary.LittleEndian.AppendUint64(dst, digits>>(8*zeros))[:len(dst)+whole-zeros]
	return binary.LittleEndian.AppendUint64(dst, digits>>(8*whole)<<8|'.')[:len(dst)+1+scale]
}
