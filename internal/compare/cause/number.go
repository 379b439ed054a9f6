package cause

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare/rule"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

func causeForBits(from, to []byte) diff.Cause {
	var digits []byte
	for _, b := range from { // as Spark prints them: each byte on its own, widened with its sign
		digits = strconv.AppendUint(digits, uint64(uint32(int8(b))), 2)
	}
	number := new(big.Int).SetBytes(from)
	switch {
	case bytes.Equal(bytes.TrimLeft(to, "\x00"), digits), string(bytes.TrimLeft(to, "\x000")) == number.Text(2):
		return diff.CauseBitAsDigits
	case isBase64(from, to):
		return diff.CauseBase64
	case number.BitLen() > 1 && (string(bytes.TrimLeft(to, "\x00")) == "\x01" || string(to) == "1"):
		return diff.CauseBooleanCollapse
	}
	return ""
}

func causeForNumber(t, targetType *mysqltext.Type, fromText, toText []byte) diff.Cause {
	var fromRoom, toRoom, room [96]byte
	from, okFrom := mysqltext.AppendPlain(fromRoom[:0], fromText)
	to, okTo := mysqltext.AppendPlain(toRoom[:0], toText)
	if !okFrom || !okTo {
		return ""
	}
	// Text such as 00501 spells the source's number otherwise, and nothing was rounded.
	isFloat := targetType.Kind == mysqltext.Float || targetType.Kind == mysqltext.Double
	if isFloat && !targetType.SpellsNumber(toText) || !isFloat && bytes.Equal(from, to) {
		return ""
	}
	a, _ := strconv.ParseFloat(string(from), 64) // both are plain numbers
	b, _ := strconv.ParseFloat(string(to), 64)
	// is reports whether the target is the shortest text of v, or all its digits.
	is := func(v float64) bool {
		return v == b && (bytes.Equal(strconv.AppendFloat(room[:0], v, 'f', -1, 64), to) || v == math.Trunc(v) && bytes.Equal(strconv.AppendFloat(room[:0], v, 'f', 0, 64), to))
	}
	if t.Name == "float" {
		six, _ := strconv.ParseFloat(string(strconv.AppendFloat(room[:0], a, 'e', 5, 64)), 64)
		if is(six) || is(float64(float32(six))) {
			return diff.CauseFloat6
		}
	}
	_, fraction, _ := bytes.Cut(to, []byte{'.'})
	switch {
	case t.Name == "tinyint" && b == 1 && (t.Boolean || a < 0):
		return diff.CauseBooleanCollapse
	case t.Kind == mysqltext.Int && t.Unsigned && b < 0 && wraps(from, to):
		return diff.CauseUnsignedWrap
	case t.Kind != mysqltext.Double && is(a):
		return diff.CauseRoundedThroughDouble
	case a != b && (is(float64(float32(a))) || bytes.Equal(strconv.AppendFloat(room[:0], float64(float32(a)), 'f', -1, 32), to)):
		return diff.CauseRoundedThroughFloat
	case bytes.Equal(from, to): // -0
	case bytes.Equal(rule.AppendRounded(room[:0], from, len(fraction)), to):
		return diff.CauseRounded
	case bytes.HasPrefix(from, to) && (len(fraction) > 0 || from[len(to)] == '.'):
		return diff.CauseTruncated
	}
	return ""
}

func wraps(from, to []byte) bool {
	return slices.ContainsFunc([]int{8, 16, 24, 32, 64}, func(bits int) bool { return wrapsIn(bits, from, to) })
}

// wrapsIn reports whether to is from, read as a signed integer of so many bits.
func wrapsIn(bits int, from, to []byte) bool {
	unsigned, errFrom := strconv.ParseUint(string(from), 10, 64)
	signed, errTo := strconv.ParseInt(string(to), 10, 64)
	spare := max(64-bits, 0)
	return errFrom == nil && errTo == nil && unsigned<<spare>>spare == unsigned && int64(unsigned<<spare)>>spare == signed
}
