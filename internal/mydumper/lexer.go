package mydumper

import (
	"strings"

	"github.com/rowproof/rowproof/internal/sqltext"
)

// token is a word, a quoted name or string, or one other character.
type token struct {
	text string
	// quote is the character around a name or a string, or 0.
	quote      byte
	start, end int
}

func (t token) is(word string) bool { return t.quote == 0 && strings.EqualFold(t.text, word) }

func (t token) isName() bool { return t.quote == '`' || t.quote == '"' }

// atEnd is true past the last token, and at a quote that is never closed.
func (t token) atEnd() bool { return t.start == t.end }

// lexer reads the SQL around the rows. In it a double quote encloses a name,
// and what stands in a version comment counts as if it stood outside.
type lexer struct {
	text string
	at   int
}

func (l *lexer) skipBlank() {
	for l.at < len(l.text) {
		rest := l.text[l.at:]
		after := rest
		switch {
		case rest[0] <= ' ' && rest[0] != 0:
			after = rest[1:]
		case strings.HasPrefix(rest, "/*!"), strings.HasPrefix(rest, "/*M!"):
			after = strings.TrimLeft(rest[strings.IndexByte(rest, '!')+1:], "0123456789")
		case strings.HasPrefix(rest, "*/"):
			after = rest[2:]
		case strings.HasPrefix(rest, "/*"):
			_, after, _ = strings.Cut(rest[2:], "*/")
		case strings.HasPrefix(rest, "-- "), strings.HasPrefix(rest, "--\n"):
			_, after, _ = strings.Cut(rest, "\n")
		}
		if len(after) == len(rest) {
			return
		}
		l.at = len(l.text) - len(after)
	}
}

func (l *lexer) next() token {
	l.skipBlank()
	start := l.at
	switch {
	case start == len(l.text):
	case strings.IndexByte("`\"'", l.text[start]) >= 0:
		return l.quoted()
	case !isWordByte(l.text[start]):
		l.at++
	default:
		for l.at < len(l.text) && isWordByte(l.text[l.at]) {
			l.at++
		}
	}
	return token{text: l.text[start:l.at], start: start, end: l.at}
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || c-'0' <= 9 || (c|0x20)-'a' < 26
}

func (l *lexer) quoted() token {
	start, quote := l.at, l.text[l.at]
	var text []byte
	for i := start + 1; i < len(l.text); i++ {
		switch c, more := l.text[i], i+1 < len(l.text); {
		case c == '\\' && quote == '\'' && more:
			i++
			text = append(text, sqltext.Unescape(l.text[i]))
		case c != quote:
			text = append(text, c)
		case more && l.text[i+1] == quote:
			i++
			text = append(text, c)
		default:
			l.at = i + 1
			return token{string(text), quote, start, l.at}
		}
	}
	return token{start: start, end: start}
}

func (l *lexer) peek() token {
	ahead := *l
	return ahead.next()
}

// take consumes the words if they all come next.
func (l *lexer) take(words ...string) bool {
	ahead := *l
	for _, word := range words {
		if !ahead.next().is(word) {
			return false
		}
	}
	*l = ahead
	return true
}
