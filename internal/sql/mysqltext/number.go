package mysqltext

import (
	"bytes"
	"cmp"
	"strconv"
)

// mostExponent is past the range of a DOUBLE.
const mostExponent = 400

// Numeric reports whether the type holds a number.
func (t *Type) Numeric() bool { return t.Kind >= Int && t.Kind <= Double }

// AppendNumber prints a value of a numeric type as [AppendPlain] does.
func (t *Type) AppendNumber(dst, text []byte) (_ []byte, ok bool) {
	if t.Kind != Bit {
		return AppendPlain(dst, text)
	}
	v, err := t.ParseBit(text)
	return appendUint(dst, uint64(v)), err == nil
}

// AppendPlain gives a number its one plain spelling: no exponent, no padding,
// no zeros at the end of a fraction, and no sign on zero.
func AppendPlain(dst, text []byte) (_ []byte, ok bool) {
	if bytes.HasSuffix(bytes.TrimRight(text, "0."), []byte("0-")) {
		text = bytes.TrimLeft(text, "0") // ZEROFILL pads -0 to 000-0
	}
	text, negative := bytes.CutPrefix(text, []byte{'-'})
	exponent := 0
	if mark := bytes.IndexAny(text, "eE"); mark >= 0 {
		if !isDigits(bytes.TrimLeft(text[mark+1:], "+-")) { // or a long text would be copied twice, to be refused
			return dst, false
		}
		var err error
		if exponent, err = strconv.Atoi(string(text[mark+1:])); err != nil || exponent > mostExponent || exponent < -mostExponent {
			return dst, false
		}
		text = text[:mark]
	}
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	if !isDigits(whole) || !isDigits(fraction) {
		return dst, false
	}
	var scratch [80]byte
	all := append(append(scratch[:0], whole...), fraction...)
	digits := bytes.TrimLeft(all, "0")
	point := len(whole) + exponent - (len(all) - len(digits))
	if digits = bytes.TrimRight(digits, "0"); len(digits) == 0 {
		return append(dst, '0'), len(all) > 0
	}
	if negative {
		dst = append(dst, '-')
	}
	return appendPointed(dst, digits, point), true
}

// appendPointed prints digits with the point after so many of them.
func appendPointed(dst, digits []byte, point int) []byte {
	switch {
	case point <= 0:
		return append(appendZeros(append(dst, "0."...), -point), digits...)
	case point >= len(digits):
		return appendZeros(append(dst, digits...), point-len(digits))
	}
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

// ComparePlain orders two numbers that [AppendPlain] printed.
func ComparePlain(a, b []byte) int {
	a, negativeA := bytes.CutPrefix(a, []byte{'-'})
	b, negativeB := bytes.CutPrefix(b, []byte{'-'})
	wholeA, _, _ := bytes.Cut(a, []byte{'.'})
	wholeB, _, _ := bytes.Cut(b, []byte{'.'})
	order := cmp.Or(cmp.Compare(len(wholeA), len(wholeB)), bytes.Compare(a, b))
	switch {
	case negativeA && negativeB:
		return -order
	case negativeA:
		return -1
	case negativeB:
		return 1
	}
	return order
}

// SpellsNumber reports whether text is a number as a column of the type could print it, in any scale.
// Other text that reads as one, such as the postal code 007 or the part 12E3, is a value of its own.
func (t *Type) SpellsNumber(text []byte) bool {
	digits := bytes.TrimPrefix(text, []byte{'-'})
	if len(text) != t.Pad && len(digits) > 1 && digits[0] == '0' && digits[1] != '.' {
		return false
	}
	return t.Kind == Float || t.Kind == Double || !bytes.ContainsAny(digits, "eE")
}
