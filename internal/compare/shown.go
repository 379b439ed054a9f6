package compare

import (
	"bytes"
	"encoding/hex"
	"io"
	"strings"
)

// shownValue is a value as a report shows it. It refers to the row, since the value may be megabytes.
type shownValue struct {
	// bytes is nil for NULL.
	bytes []byte
	asHex bool
}

const hexPrefix = "0x"

func (v shownValue) size() int {
	if v.asHex {
		return len(hexPrefix) + hex.EncodedLen(len(v.bytes))
	}
	return len(v.bytes)
}

func (v shownValue) writeTo(out io.Writer) error {
	if v.asHex {
		if _, err := io.WriteString(out, hexPrefix); err != nil {
			return err
		}
		out = hex.NewEncoder(out)
	}
	_, err := out.Write(v.bytes)
	return err
}

func (v shownValue) String() string {
	var text strings.Builder
	text.Grow(v.size())
	_ = v.writeTo(&text) // a Builder does not fail
	return text.String()
}

// head keeps at most so many of the value's bytes.
func (v shownValue) head(size int) shownValue {
	v.bytes = v.bytes[:min(len(v.bytes), size)]
	return v
}

// looksLike reports whether two values that are not NULL are shown alike.
func (v shownValue) looksLike(other shownValue) bool {
	if v.bytes == nil || other.bytes == nil || v.size() != other.size() {
		return false
	}
	if v.asHex == other.asHex {
		return bytes.Equal(v.bytes, other.bytes)
	}
	return v.String() == other.String()
}
