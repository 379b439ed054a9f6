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

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=%@:,./", r)
}
