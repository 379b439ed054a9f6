package lake

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Version chooses one of a table's. The zero value is the current one.
type Version struct {
	// Number is a Delta version or an Iceberg snapshot's id.
	Number *int64
	// Time chooses the last that was committed by then.
	Time time.Time
}

// ParseVersion reads a number, or a time with its zone. Empty text is the current version.
func ParseVersion(text string) (Version, error) {
	if text == "" {
		return Version{}, nil
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Version{Number: &number}, nil
	}
	if when, err := time.Parse(time.RFC3339Nano, strings.Replace(text, " ", "T", 1)); err == nil && !when.IsZero() {
		return Version{Time: when}, nil
	}
	return Version{}, fmt.Errorf("--target-version %q is no version. Give a Delta version, an Iceberg snapshot's id, or a time such as 2026-01-31T02:00:00Z", text)
}

// IsCurrent reports whether it is the zero value.
func (v Version) IsCurrent() bool { return v.Number == nil && v.Time.IsZero() }
