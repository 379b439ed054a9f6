// Package mysqltext holds MySQL's column types and the only conversion
// between values and the text that the server prints for them.
//
// Every Parse method accepts exactly the text that its Append counterpart
// writes, so a value that parses can always be printed back byte for byte.
package mysqltext

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Kind groups the column types that share one text form.
type Kind uint8

// The kinds. A type that this package does not know is Binary: its bytes
// are carried unchanged.
const (
	Binary Kind = iota
	Text
	JSON
	Int
	Year
	Bit
	Decimal
	Float
	Double
	Date
	DateTime
	Timestamp
	Time
)

// Free is the Scale of a FLOAT or DOUBLE declared without (M,D).
const Free = -1

// ErrSpelling reports text that MySQL would not print for the column's type.
var ErrSpelling = errors.New("not a value as MySQL prints it")

// Type is a parsed column type.
type Type struct {
	Name     string // as information_schema's DATA_TYPE: "bigint"
	Kind     Kind
	Charset  string // of Text and JSON
	Length   int    // digits of a DECIMAL, bits of an integer or BIT, characters of a CHAR or BINARY
	Scale    int    // digits after the point, or Free
	Unsigned bool
	Boolean  bool // TINYINT(1) or BIT(1)
	Pad      int  // the width that ZEROFILL pads to, or 0
}

// ParseType reads a type as COLUMN_TYPE and SHOW CREATE TABLE spell it, such
// as "decimal(8,2) unsigned zerofill". charset is the column's character set.
func ParseType(columnType, charset string) (Type, error) {
	name, args, attributes, err := splitType(columnType)
	if err != nil {
		return Type{}, fmt.Errorf("column type %q: %w", columnType, err)
	}
	arg := func(i, fallback int) int {
		if i < len(args) {
			return args[i]
		}
		return fallback
	}
	zerofill := strings.Contains(attributes, "zerofill")
	t := Type{Name: name, Unsigned: zerofill || strings.Contains(attributes, "unsigned")}
	width, maxScale := 0, 0
	switch name {
	case "tinyint", "smallint", "mediumint", "int", "integer", "bigint":
		t.Kind, t.Length = Int, intBits(name)
		width = arg(0, len(strconv.FormatUint(1<<t.Length-1, 10)))
	case "year":
		t.Kind, t.Length, t.Unsigned, t.Pad = Year, 16, true, arg(0, 4)
	case "bit":
		t.Kind, t.Length, t.Unsigned = Bit, arg(0, 1), true
	case "decimal":
		t.Kind, t.Length, t.Scale = Decimal, arg(0, 10), arg(1, 0)
		width, maxScale = t.Length+min(t.Scale, 1), t.Length
	case "float":
		t.Kind, t.Scale, width, maxScale = Float, arg(1, Free), arg(0, 12), 38
	case "double":
		t.Kind, t.Scale, width, maxScale = Double, arg(1, Free), arg(0, 22), 38
	case "date":
		t.Kind = Date
	case "datetime":
		t.Kind, t.Scale, maxScale = DateTime, arg(0, 0), 6
	case "timestamp":
		t.Kind, t.Scale, maxScale = Timestamp, arg(0, 0), 6
	case "time":
		t.Kind, t.Scale, maxScale = Time, arg(0, 0), 6
	case "binary", "varbinary":
		t.Length = arg(0, 1)
	case "json":
		t.Kind, t.Charset = JSON, "utf8mb4"
	case "uuid", "inet4", "inet6":
		t.Kind, t.Charset = Text, "utf8mb4"
	default:
		if charset = CharsetName(charset); HasCharset(name) && charset != "" && charset != "binary" {
			t.Kind, t.Charset, t.Length = Text, charset, arg(0, 0)
		}
	}
	t.Boolean = name == "tinyint" && width == 1 || t.Kind == Bit && t.Length == 1
	if zerofill && t.Kind != Year {
		t.Pad = width
	}
	if t.Scale > maxScale || t.Pad > 255 ||
		t.Kind == Bit && (t.Length < 1 || t.Length > 64) ||
		t.Kind == Decimal && (t.Length < 1 || t.Length > 65) {
		return Type{}, fmt.Errorf("column type %q: its size is out of range", columnType)
	}
	return t, nil
}

// HasCharset reports whether a column of the named type declares a character set.
func HasCharset(name string) bool {
	switch name {
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set":
		return true
	}
	return false
}

// Temporal reports whether the type holds a calendar date.
func (t *Type) Temporal() bool {
	return t.Kind == Date || t.Kind == DateTime || t.Kind == Timestamp
}

func splitType(s string) (name string, args []int, attributes string, err error) {
	s = strings.ToLower(strings.TrimSpace(s))
	end := strings.IndexAny(s, "( ")
	if end < 0 {
		end = len(s)
	}
	name, rest := s[:end], s[end:]
	switch {
	case name == "":
		return "", nil, "", errors.New("it has no name")
	case name == "enum" || name == "set":
		// Labels are the user's text and may spell any attribute.
		return name, nil, "", nil
	case !strings.HasPrefix(rest, "("):
		return name, nil, rest, nil
	}
	list, attributes, closed := strings.Cut(rest[1:], ")")
	if !closed {
		return "", nil, "", errors.New("a bracket is not closed")
	}
	for field := range strings.SplitSeq(list, ",") {
		n, err := strconv.ParseUint(strings.TrimSpace(field), 10, 31)
		if err != nil {
			return "", nil, "", fmt.Errorf("%q is not a size", field)
		}
		args = append(args, int(n))
	}
	return name, args, attributes, nil
}

func intBits(name string) int {
	switch name {
	case "tinyint":
		return 8
	case "smallint":
		return 16
	case "mediumint":
		return 24
	case "bigint":
		return 64
	}
	return 32
}

// IsFloat reports whether a column's type, as SHOW CREATE TABLE spells it, is a FLOAT.
func IsFloat(columnType string) bool {
	typ, err := ParseType(columnType, "")
	return err == nil && typ.Kind == Float
}
