// Package figure writes numbers for people to read.
package figure

import "strconv"

// WithCommas gives a count with a comma between its thousands.
func WithCommas(count int64) string {
	text := strconv.FormatInt(count, 10)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}
