package mysqldump

// This file cuts a dump into comments and statements, as the mysql client would.
//
// Invariant: only an INSERT is passed over without being lexed. It ends at the
// first line that ends in a semicolon, since the programs escape every line
// break in a value. A wrong end cannot lose a row unseen: the rows before it
// would stop in the middle of a value, and their scan would fail.

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

const (
	blanks = " \t\r\n"
	// firstWindow holds most statements. Longer ones are lexed again in a wider window.
	firstWindow = 256
)

var errCut = errors.New("the dump is cut short in the middle of a statement. Dump again")

// script is a dump's text, read once from its start.
type script struct {
	*dumptext.Input
	delimiter string
}

// peek gives the next n bytes, or fewer at the end. It consumes nothing.
func (s *script) peek(ctx context.Context, n int) ([]byte, error) {
	err := s.Step(ctx, func(data []byte) (int, error) {
		if len(data) < n && !s.AtEnd() {
			return 0, dumptext.ErrShort
		}
		return 0, nil
	})
	data := s.Unread()
	return data[:min(n, len(data))], err
}

// skipBlanks reports whether anything follows them.
func (s *script) skipBlanks(ctx context.Context) (bool, error) {
	for {
		if more, err := s.More(ctx); !more {
			return false, err
		}
		data := s.Unread()
		rest := bytes.TrimLeft(data, blanks)
		s.Consume(len(data) - len(rest))
		if len(rest) > 0 {
			return true, nil
		}
	}
}

// take consumes and returns some text, whose length is found in ever wider windows. find gives -1 if it needs more.
func (s *script) take(ctx context.Context, find func(window string, isAll bool) (int, error)) (string, error) {
	for size := firstWindow; ; size = min(4*size, limits.Schema) {
		window, err := s.peek(ctx, size)
		if err != nil {
			return "", err
		}
		isAll := len(window) < size
		length, err := find(string(window), isAll)
		switch {
		case err != nil:
			return "", err
		case length >= 0:
			text := string(window[:length])
			s.Consume(length)
			return text, nil
		case isAll:
			return "", errCut
		case size == limits.Schema:
			return "", limits.Exceeded("the statement", limits.Schema, "bytes")
		}
	}
}

// takeLine includes the line break, if there is one.
func (s *script) takeLine(ctx context.Context) (string, error) {
	return s.take(ctx, func(window string, isAll bool) (int, error) {
		if end := strings.IndexByte(window, '\n'); end >= 0 {
			return end + 1, nil
		}
		if isAll {
			return len(window), nil
		}
		return -1, nil
	})
}

// takeBlockComment gives what stands inside the comment.
func (s *script) takeBlockComment(ctx context.Context) (string, error) {
	s.Consume(len("/*"))
	text, err := s.take(ctx, func(window string, _ bool) (int, error) {
		if end := strings.Index(window, "*/"); end >= 0 {
			return end + len("*/"), nil
		}
		return -1, nil
	})
	return strings.TrimSuffix(text, "*/"), err
}

// takeStatement gives a statement without its delimiter, and with the line breaks that the server printed. l has only its options set.
func (s *script) takeStatement(ctx context.Context, l sqltext.Lexer) (string, error) {
	text, err := s.take(ctx, func(window string, _ bool) (int, error) {
		l.Text, l.At = window, 0
		return s.findEnd(l)
	})
	if err != nil {
		return "", err
	}
	text = strings.TrimSuffix(text, s.delimiter)
	after, err := s.peek(ctx, len("\r\n"))
	if string(after) == "\r\n" {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text, err
}

// findEnd gives the offset behind the delimiter, or -1.
func (s *script) findEnd(l sqltext.Lexer) (int, error) {
	for range limits.List {
		gapStart := l.At
		token := l.Next()
		switch {
		case token.AtEnd():
			return -1, nil
		case token.Is(";") && strings.HasPrefix(l.Text[token.Start:], s.delimiter):
			return token.Start + len(s.delimiter), nil
		case token.Is("DELIMITER") && s.delimiter != ";":
			// A body that ends in a -- comment hides its delimiter, and would take in the tables that follow.
			if gap := strings.TrimRight(l.Text[gapStart:token.Start], blanks); strings.HasSuffix(gap, s.delimiter) {
				return gapStart + len(gap), nil
			}
		}
	}
	return 0, limits.Exceeded("the statement", limits.List, "words")
}

// takeHead gives an INSERT up to the end of the word VALUES. l has only its options set.
func (s *script) takeHead(ctx context.Context, l sqltext.Lexer) (string, error) {
	return s.take(ctx, func(window string, _ bool) (int, error) {
		l.Text, l.At = window, 0
		for token := l.Next(); !token.AtEnd(); token = l.Next() {
			switch {
			case token.Is("VALUES") && token.End < len(window):
				return token.End, nil
			case token.Is(";"):
				return 0, errors.New("the INSERT has no VALUES, and mysqldump writes no such statement")
			}
		}
		return -1, nil
	})
}

// skipValues passes over the rest of an INSERT, and of its last line.
func (s *script) skipValues(ctx context.Context) error {
	var last byte // of the line so far, blanks aside
	for {
		if more, err := s.More(ctx); err != nil {
			return err
		} else if !more {
			return errCut
		}
		line := s.Unread()
		end := bytes.IndexByte(line, '\n')
		if end >= 0 {
			line = line[:end+1]
		}
		s.Consume(len(line))
		if text := bytes.TrimRight(line, blanks); len(text) > 0 {
			last = text[len(text)-1]
		}
		if end >= 0 && last == ';' {
			return nil
		}
	}
}
