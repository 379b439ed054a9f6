package mysqltext

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Domain is the values that a column stores as they are. It tells from a value's text whether an INSERT would cut, round or refuse it.
//
// Invariant: every value that a server prints for a column of the type is in its domain. Where that leaves a doubt, the value is in.
type Domain struct {
	typ     Type
	charset *Charset
	// labels is nil unless the type is an ENUM or a SET whose labels are known.
	labels map[string]bool
	// largest bounds a FLOAT's or a DOUBLE's size.
	largest float64
}

// NewDomain takes what [ParseType] does.
func NewDomain(columnType, charset string) (*Domain, error) {
	t, err := ParseType(columnType, charset)
	if err != nil {
		return nil, err
	}
	d := &Domain{typ: t, charset: LookupCharset(t.Charset), largest: math.MaxFloat64}
	if t.Kind == Float {
		d.largest = math.MaxFloat32
	}
	if _, sizes, _, _ := splitType(columnType); len(sizes) == 2 && (t.Kind == Float || t.Kind == Double) {
		const rounding = 1 + 1e-6 // the largest FLOAT(10,2) prints as 100000000.00
		d.largest = math.Pow10(sizes[0]-sizes[1]) * rounding
	}
	if (t.Name == "enum" || t.Name == "set") && d.charset != nil && utf8.ValidString(columnType) {
		d.labels = map[string]bool{"": true} // an ENUM's index 0, and the empty SET
		for _, label := range DeclaredLabels(columnType) {
			d.labels[label] = true
		}
	}
	return d, nil
}

// Has takes a value that is not NULL. Text is in the column's character set.
func (d *Domain) Has(value []byte) bool {
	t := &d.typ
	switch t.Kind {
	case Int:
		return t.hasInt(value)
	case Year:
		year, err := t.ParseInt(value)
		return err == nil && (t.Pad == 2 || year == 0 || year >= 1901 && year <= 2155)
	case Bit:
		value = bytes.TrimLeft(value, "\x00")
		return len(value) == 0 || 8*(len(value)-1)+bits.Len8(value[0]) <= t.Length
	case Decimal:
		return t.hasDecimal(value)
	case Float, Double:
		return d.hasFloat(value)
	case Date, DateTime, Timestamp, Time:
		return t.hasTime(value)
	case Text:
		return d.hasText(value)
	case Binary:
		return t.hasBytes(value)
	case JSON:
	}
	return true
}

func (t *Type) hasInt(value []byte) bool {
	if _, err := t.ParseInt(value); err == nil {
		return true
	}
	unpadded := Type{Kind: Int, Length: t.Length, Unsigned: t.Unsigned}
	_, err := unpadded.ParseInt(value)
	return err == nil
}

func (t *Type) hasDecimal(value []byte) bool {
	digits, isNegative := bytes.CutPrefix(value, []byte{'-'})
	whole, fraction, _ := bytes.Cut(digits, []byte{'.'})
	if len(whole) == 0 || !isDigits(whole) || !isDigits(fraction) {
		return false
	}
	whole = bytes.TrimLeft(whole, "0")
	fraction = bytes.TrimRight(fraction, "0")
	if isNegative && t.Unsigned && len(whole)+len(fraction) > 0 {
		return false
	}
	return len(whole) <= t.Length-t.Scale && len(fraction) <= t.Scale
}

func isDigits(text []byte) bool {
	for _, c := range text {
		if c-'0' > 9 {
			return false
		}
	}
	return true
}

func (d *Domain) hasFloat(value []byte) bool {
	t := &d.typ
	number, err := t.ParseFloat(value)
	if err != nil { // it may be another type's spelling of a value that this one has
		if number, err = strconv.ParseFloat(string(value), 64); err != nil {
			return false
		}
		printed, err := strconv.ParseFloat(string(t.AppendFloat(nil, number)), 64)
		if err != nil || printed != number {
			return false
		}
	}
	return math.Abs(number) <= d.largest && (number >= 0 || !t.Unsigned)
}

// lastTimestamp is that of MariaDB 11.5, in microseconds. A dump does not show whether its server stops in 2038.
const lastTimestamp = math.MaxUint32 * microsPerSecond

func (t *Type) hasTime(value []byte) bool {
	clock, fraction, _ := bytes.Cut(value, []byte{'.'})
	if !isDigits(fraction) || len(bytes.TrimRight(fraction, "0")) > t.Scale {
		return false
	}
	var seconds Type
	if t.Kind == Time {
		_, err := seconds.ParseTime(bytes.TrimPrefix(clock, []byte{'-'}))
		return err == nil
	}
	if len(clock) == dateLength && t.Kind != Timestamp {
		_, err := ParseDate(clock)
		return !errors.Is(err, ErrSpelling)
	}
	micros, err := seconds.ParseDateTime(clock)
	switch {
	case errors.Is(err, ErrSpelling):
		return false
	case t.Kind == Date:
		return bytes.HasSuffix(clock, []byte(" 00:00:00"))
	case t.Kind == DateTime:
		return true
	case err != nil:
		return bytes.HasPrefix(clock, []byte("0000-00-00"))
	}
	return micros >= 0 && micros <= lastTimestamp
}

// IsPastMonthsEnd reports whether a DATE or a DATETIME has a day that only ALLOW_INVALID_DATES lets in, such as 2023-02-31.
func IsPastMonthsEnd(value []byte) bool {
	if len(value) < dateLength {
		return false
	}
	year := max(100*pair(value, 0)+pair(value, 2), 1) // to MySQL, the year 0 is no leap year
	month := pair(value, 5)
	return month > 0 && pair(value, 8) > daysIn(year, month)
}

func (t *Type) hasBytes(value []byte) bool {
	switch t.Name {
	case "binary": // a shorter value is padded
		return len(value) == t.Length
	case "varbinary":
		return len(value) <= t.Length
	case "tinyblob", "tinytext":
		return len(value) < 1<<8
	case "blob", "text":
		return len(value) < 1<<16
	case "mediumblob", "mediumtext":
		return len(value) < 1<<24
	}
	return true
}

func (d *Domain) hasText(value []byte) bool {
	t := &d.typ
	if t.Charset == "utf8mb3" && hasFourByteCharacter(value) {
		return false
	}
	switch {
	case d.labels != nil:
		return d.hasLabels(value)
	case t.Name != "char" && t.Name != "varchar":
		return t.hasBytes(value)
	case t.Name == "char" && !d.charset.Wide() && bytes.HasSuffix(value, []byte{' '}):
		return false
	case len(value) <= t.Length:
		return true
	}
	text, isKnown := d.toUTF8(value)
	return !isKnown || utf8.RuneCount(text) <= t.Length
}

func hasFourByteCharacter(text []byte) bool {
	const leastFirstByte = 0xF0
	for _, c := range text {
		if c >= leastFirstByte {
			return true
		}
	}
	return false
}

func (d *Domain) hasLabels(value []byte) bool {
	text, isKnown := d.toUTF8(value)
	if !isKnown || d.labels[string(text)] {
		return true
	}
	if d.typ.Name == "enum" {
		return false
	}
	for member := range strings.SplitSeq(string(text), ",") {
		if !d.labels[member] {
			return false
		}
	}
	return true
}

// KeepsLabelsUnconverted reports whether a value is still one of the column's if
// the UTF-8 of its labels is taken for text in the column's own character set.
func (d *Domain) KeepsLabelsUnconverted(value []byte) bool {
	t := &d.typ
	if t.Name != "enum" && t.Name != "set" || t.Kind != Text || IsUTF8(t.Charset) {
		return true
	}
	text, isKnown := d.toUTF8(value)
	if !isKnown {
		return IsASCII(value)
	}
	if !d.charset.Wide() || t.Charset == "utf16le" {
		return bytes.Equal(text, value)
	}
	// The server pads a label with zeros in front, which happens to convert one character to big-endian.
	for member := range bytes.SplitSeq(text, []byte{','}) {
		if len(member) > 1 {
			return false
		}
	}
	return true
}

// IsPackedText reports whether the type is one of MariaDB's that print as text, and take a binary string for their stored bytes.
func (t *Type) IsPackedText() bool { return t.Name == "uuid" || t.Name == "inet4" || t.Name == "inet6" }

func (d *Domain) toUTF8(value []byte) (_ []byte, isKnown bool) {
	switch {
	case IsUTF8(d.typ.Charset):
		return value, true
	case d.charset == nil:
		return nil, false
	}
	return d.charset.ToUTF8(nil, value)
}
