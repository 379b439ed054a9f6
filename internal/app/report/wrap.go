package report

import (
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	// screenWidth is in columns. Only text to paste runs over it.
	screenWidth = 100
	// mostWrapped is how many lines a fact may take, and its next step as many again.
	mostWrapped = 2
	ellipsis    = "…"
)

// lastSentence finds a message's next step.
var lastSentence = regexp.MustCompile(`^(.*\.) (\p{Lu}.*)$`)

// wrap fits a message to the screen, and makes it [Safe]. A long fact is cut
// short, so that the next step is always in view, and flags or SQL to paste stay in one piece.
func wrap(margin, message string) []string {
	message = Safe(message)
	width := screenWidth - len(margin)
	if runewidth.StringWidth(message) <= width {
		return []string{margin + message}
	}
	var lines []string
	if parts := lastSentence.FindStringSubmatch(message); parts != nil {
		lines = fill(parts[1], width)
		message = parts[2]
	}
	isStep := lines != nil
	if isStep && strings.Contains(message, ": ") {
		lines = append(lines, message)
	} else if start := strings.LastIndex(message, ": --"); start >= 0 {
		lines = fill(message[:start], width)
		lines[len(lines)-1] += message[start:]
	} else {
		lines = append(lines, fill(message, width)...)
	}
	for i := range lines {
		lines[i] = margin + lines[i]
	}
	return lines
}

// fill breaks text at spaces into at most mostWrapped lines, and marks what it cuts off.
func fill(text string, width int) (lines []string) {
	for len(lines) < mostWrapped-1 && runewidth.StringWidth(text) > width {
		line := runewidth.Truncate(text, width, "")
		if space := strings.LastIndexByte(line, ' '); space > 0 {
			line = line[:space]
		}
		lines = append(lines, line)
		text = strings.TrimLeft(text[len(line):], " ")
	}
	return append(lines, runewidth.Truncate(text, width, ellipsis))
}

// shorten takes the middle out of a long name or path, whose ends tell it from others.
func shorten(text string, width int) string {
	text = Safe(text)
	excess := runewidth.StringWidth(text) - width
	if excess <= 0 {
		return text
	}
	head := runewidth.Truncate(text, width/2, "")
	return head + runewidth.TruncateLeft(text[len(head):], excess+1, ellipsis)
}
