package changes

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"slices"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Invariant: the bytes of two values sort as the values do, and neither is the start of the other. So terms can follow each other.

// The first byte of a value. That of a number is numberZero, plus or minus the length of its whole part.
const (
	nullTag    = 0
	numberZero = 112
	textTag    = 250
	bytesTag   = 251

	mostWholeBytes = 100
)

var yearLast = regexp.MustCompile(`^\d\d?[/.-]\d\d?[/.-]\d{4}\b`)

// AppendOrder appends bytes that sort as a value does. NULL and empty text come first.
func AppendOrder(dst []byte, v *mysqltext.Value) ([]byte, error) {
	switch v.Kind {
	case mysqltext.NullValue:
		return append(dst, nullTag), nil
	case mysqltext.BoolValue, mysqltext.IntValue:
		return AppendNumber(dst, v.Int), nil
	case mysqltext.DateValue, mysqltext.WallValue, mysqltext.InstantValue, mysqltext.SpanValue:
		return appendFraction(appendWhole(dst, v.Int), uint64(v.Nanos)), nil
	case mysqltext.TextValue:
		return appendText(dst, v)
	case mysqltext.BytesValue, mysqltext.UUIDValue:
		return appendSized(append(dst, bytesTag), v.Bytes), nil
	}
	if isFloat := v.Kind == mysqltext.DoubleValue || v.Kind == mysqltext.FloatValue; isFloat && v.Float == math.Trunc(v.Float) && math.Abs(v.Float) < 1<<63 {
		return AppendNumber(dst, int64(v.Float)), nil
	}
	return appendLongNumber(dst, string(v.AppendNatural(nil)))
}

// AppendNumber is [AppendOrder] for an integer.
func AppendNumber(dst []byte, n int64) []byte { return appendFraction(appendWhole(dst, n), 0) }

func appendWhole(dst []byte, n int64) []byte {
	size := (bits.Len64(uint64(n)) + 7) / 8
	tag := numberZero + size
	if n < 0 {
		size = (bits.Len64(uint64(^n)) + 7) / 8
		tag = numberZero - 1 - size
	}
	end := len(dst) + 1 + size
	return binary.BigEndian.AppendUint64(append(dst, byte(tag)), uint64(n)<<(64-8*size))[:end]
}

func appendFraction(dst []byte, fraction uint64) []byte {
	if fraction == 0 {
		return append(dst, 0)
	}
	return binary.BigEndian.AppendUint64(append(dst, 1), fraction)
}

// appendLongNumber tells fractions apart to 64 bits. Closer ones tie, which proves nothing.
func appendLongNumber(dst []byte, text string) ([]byte, error) {
	number, isNumber := new(big.Rat).SetString(text)
	if !isNumber || number.Num().BitLen()-number.Denom().BitLen() >= 8*mostWholeBytes {
		return nil, fmt.Errorf("%.20q is no number that changes can be ordered by. Name another column with --latest-by", text)
	}
	whole, rest := new(big.Int).DivMod(number.Num(), number.Denom(), new(big.Int))
	if whole.Sign() >= 0 {
		dst = append(append(dst, byte(numberZero+len(whole.Bytes()))), whole.Bytes()...)
	} else {
		complement := new(big.Int).Not(whole).Bytes()
		dst = append(dst, byte(numberZero-1-len(complement)))
		for _, b := range complement {
			dst = append(dst, ^b)
		}
	}
	return appendFraction(dst, rest.Div(rest.Lsh(rest, 64), number.Denom()).Uint64()), nil
}

// appendText reads a date as a time, and decimals as a fraction. In other text a longer word is a later one, so binlog.999999:4 comes before binlog.1000000:4.
func appendText(dst []byte, v *mysqltext.Value) ([]byte, error) {
	text := v.Bytes
	if len(text) == 0 {
		return append(dst, nullTag), nil
	}
	if len(text) >= len("1/2/2006") && bytes.ContainsAny(text[1:3], "/.-") && yearLast.Match(text) {
		return nil, fmt.Errorf("%.30q is a date whose year comes last, which has no sure order. Name another column with --latest-by", text)
	}
	if mayBeDate := len(text) >= len("2006-01-02") && text[4] == '-' && text[7] == '-'; mayBeDate {
		if moment := *v; moment.ReadTime() {
			return appendFraction(appendWhole(dst, moment.Int), uint64(moment.Nanos)), nil
		}
	}
	dst = append(dst, textTag)
	if whole, fraction, _ := bytes.Cut(text, []byte{'.'}); isDigits(whole) && isDigits(fraction) {
		dst = appendSized(dst, whole)
		if fraction = bytes.TrimRight(fraction, "0"); len(fraction) > 0 {
			dst = append(append(dst, '.'), fraction...)
		}
		return append(dst, 0), nil
	}
	start := 0
	for i, b := range text {
		if isSeparator := b == '.' || b == ':' || b == '-' || b == '/' || b == '_' || b == ' '; isSeparator {
			dst = append(appendSized(dst, text[start:i]), b)
			start = i + 1
		}
	}
	return append(appendSized(dst, text[start:]), 0), nil
}

func isDigits(text []byte) bool {
	return len(text) > 0 && !slices.ContainsFunc(text, func(b byte) bool { return b < '0' || b > '9' })
}

func appendSized(dst, word []byte) []byte {
	if len(word) < math.MaxUint8 {
		return append(append(dst, byte(len(word))), word...)
	}
	return append(binary.BigEndian.AppendUint32(append(dst, math.MaxUint8), uint32(len(word))), word...)
}
