package mysqltext

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// ParseInt reads an integer or a YEAR. An unsigned value above the signed
// range comes back as its bit pattern.
func (t *Type) ParseInt(text []byte) (int64, error) {
	digits, negative := text, len(text) > 0 && text[0] == '-'
	if negative {
		digits = text[1:]
	}
	if len(digits) == 0 || len(digits) < t.Pad || digits[0] == '0' && len(digits) > max(t.Pad, 1) {
		return 0, ErrSpelling
	}
	u, ok := parseDigits(digits)
	limit := uint64(1)<<t.Length - 1
	if !t.Unsigned {
		limit >>= 1
	}
	if negative {
		if !ok || t.Unsigned || u == 0 || u > limit+1 {
			return 0, ErrSpelling
		}
		return -int64(u), nil
	}
	if !ok || u > limit {
		return 0, ErrSpelling
	}
	return int64(u), nil
}

// AppendInt prints an integer or a YEAR.
func (t *Type) AppendInt(dst []byte, v int64) []byte {
	if v < 0 && !t.Unsigned {
		return appendUint(append(dst, '-'), -uint64(v))
	}
	if t.Pad == 0 {
		return appendUint(dst, uint64(v))
	}
	return padZeros(appendUint(dst, uint64(v)), len(dst), t.Pad)
}

// ParseBit reads a BIT value, which MySQL sends as big-endian bytes.
func (t *Type) ParseBit(text []byte) (int64, error) {
	var u uint64
	for _, b := range text {
		u = u<<8 | uint64(b)
	}
	if len(text) != (t.Length+7)/8 || bits.Len64(u) > t.Length {
		return 0, ErrSpelling
	}
	return int64(u), nil
}

// AppendBit prints a BIT value. One too wide for the column keeps its extra
// bytes, so that it can never pass for a value that fits.
func (t *Type) AppendBit(dst []byte, v int64) []byte {
	var all [8]byte
	binary.BigEndian.PutUint64(all[:], uint64(v))
	return append(dst, all[8-(max(t.Length, bits.Len64(uint64(v)))+7)/8:]...)
}

func parseDigits(digits []byte) (uint64, bool) {
	if n := len(digits); n >= 4 && n <= 8 {
		// The two halves overlap, so that no branch depends on the length.
		first, last := binary.LittleEndian.Uint32(digits), binary.LittleEndian.Uint32(digits[n-4:])
		return parseEightDigits(asciiZeros>>(8*uint(n)) | uint64(first)<<(64-8*uint(n)) | uint64(last)<<32)
	}
	if len(digits) > 19 {
		u, err := strconv.ParseUint(string(digits), 10, 64)
		return u, err == nil
	}
	var u uint64
	for _, c := range digits {
		if c -= '0'; c > 9 {
			return 0, false
		}
		u = u*10 + uint64(c)
	}
	return u, true
}

// parseEightDigits reads the characters of a word, the first in the lowest byte. It multiplies all lanes at once.
func parseEightDigits(word uint64) (uint64, bool) {
	v := word ^ asciiZeros
	ok := (v+0x7676767676767676|v)&0x8080808080808080 == 0 // each is below 10
	v = (v*10 + v>>8) & 0x00FF00FF00FF00FF
	v = (v*100 + v>>16) & 0x0000FFFF0000FFFF
	return (v*10000 + v>>32) & 0xFFFFFFFF, ok
}

// threeDigits has the digit values of each number below 1000, the first in the lowest byte. It is never
// changed. A table of four digits would not stay in the first cache. Its length lets a mask spare the bounds check.
var threeDigits = func() (table [1024]uint32) {
	for u := range uint32(1000) {
		table[u] = u/100 | u/10%10<<8 | u%10<<16
	}
	return table
}()

// eightDigits returns u, which is below 1e8, as eight digit values, the first in the lowest byte.
func eightDigits(u uint32) uint64 {
	millions, thousands := u/1e6, u/1000
	return uint64(threeDigits[millions&1023]>>8) | uint64(threeDigits[(thousands-1000*millions)&1023])<<16 | uint64(threeDigits[(u-1000*thousands)&1023])<<40
}

// sixDigits and twoDigits are like eightDigits, for smaller numbers.
func sixDigits(u uint32) uint64 {
	thousands := u / 1000
	return uint64(threeDigits[thousands&1023]) | uint64(threeDigits[(u-1000*thousands)&1023])<<24
}

func twoDigits(u uint32) uint64 { return uint64(threeDigits[u&1023] >> 8) }

const asciiZeros = 0x3030303030303030

func appendUint(dst []byte, u uint64) []byte {
	if u >= 1e8 {
		return appendFixed(appendUint(dst, u/1e8), uint32(u%1e8), 8)
	}
	digits := eightDigits(uint32(u))
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	return binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)>>(8*zeros))[:len(dst)+8-zeros]
}

// appendFixed prints the last width digits of u, for a width of 1 to 8.
func appendFixed(dst []byte, u uint32, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, (eightDigits(u)|asciiZeros)>>(8*(8-width)))[:len(dst)+width]
}

// padZeros widens dst[start:] to width with leading zeros.
func padZeros(dst []byte, start, width int) []byte {
	missing := width - (len(dst) - start)
	if missing <= 0 {
		return dst
	}
	dst = appendZeros(dst, missing)
	copy(dst[start+missing:], dst[start:])
	appendZeros(dst[:start], missing)
	return dst
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}
