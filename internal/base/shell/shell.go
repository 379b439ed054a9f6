// Package shell writes users' text into commands that a message gives to paste.
package shell

import (
	"strings"
	"unicode"
)

// Word quotes text, where it must be, so that a POSIX shell reads it as one word.
func Word(text string) string {
	if text != "" && !strings.ContainsFunc(text, needsQuotes) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// SQL is like [Word], and keeps SQL's single quotes readable where double quotes around them are safe.
func SQL(text string) string {
	if strings.Contains(text, "'") && !strings.ContainsAny(text, "\"$`\\!") {
		return `"` + text + `"`
	}
	return Word(text)
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=%@:,./", r)
}
