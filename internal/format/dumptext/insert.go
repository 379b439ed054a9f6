package dumptext

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf8"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// scanInserts passes each row of the INSERT statements in in, as cells in the file's order.
func scanInserts(ctx context.Context, in *Input, s *Layout, wary bool, pass func(cells []byte, offset int64) error) error {
	if in.offset == 0 {
		if err := in.Step(ctx, func(data []byte) (int, error) {
			if int64(len(data)) < s.Start {
				return 0, ErrShort
			}
			return int(s.Start), nil
		}); err != nil {
			return err
		}
	}
	p := tupleParser{fields: len(s.Fields), wary: wary, cells: make([]byte, 0, 4*len(window{}))}
	parseTuple := p.parse
	for {
		if more, err := skipToStatement(ctx, in); !more {
			return err
		}
		if err := in.Step(ctx, s.parseHead); err != nil {
			return err
		}
		for p.last = false; !p.last; {
			offset := in.offset
			if err := in.Step(ctx, parseTuple); err != nil {
				return err
			}
			if err := pass(p.cells, offset); err != nil {
				return err
			}
		}
	}
}

// skipToStatement passes over blanks and comment lines, and reports whether anything follows.
func skipToStatement(ctx context.Context, in *Input) (bool, error) {
	for {
		if more, err := in.More(ctx); !more || skipBlanks(in.unread, 0) == 0 && in.unread[0] != '-' {
			return more, err
		}
		if err := in.Step(ctx, func(data []byte) (int, error) {
			if data[0] != '-' {
				return skipBlanks(data, 0), nil
			}
			end := bytes.IndexByte(data, '\n')
			if end < 0 {
				return 0, ErrShort
			}
			if !bytes.HasPrefix(data, []byte("--")) {
				return 0, unexpected(data, "a statement")
			}
			return end, nil
		}); err != nil {
			return false, err
		}
	}
}

func (s *Layout) parseHead(data []byte) (int, error) {
	switch {
	case bytes.HasPrefix(data, s.Head):
		return len(s.Head), nil
	case bytes.HasPrefix(s.Head, data):
		return 0, ErrShort
	}
	return 0, unexpected(data, "a statement that starts like the file's first")
}

func unexpected(data []byte, wanted string) error {
	return fmt.Errorf("found %q in place of %s", data[:min(len(data), 24)], wanted)
}

func skipBlanks(data []byte, i int) int {
	for i < len(data) && (data[i] == '\n' || data[i] == ' ' || data[i] == '\r' || data[i] == '\t') {
		i++
	}
	return i
}

// tupleParser reads "(1,"a",NULL)" and the comma or semicolon after it.
type tupleParser struct {
	fields int
	// wary looks for signs of NO_BACKSLASH_ESCAPES, in a file that does not give its mode.
	wary  bool
	cells []byte
	// last is set when the tuple ends its statement.
	last bool
}

func (p *tupleParser) parse(data []byte) (i int, err error) {
	if i, err = expect(data, skipBlanks(data, 0), "("); err != nil {
		return i, err
	}
	p.cells = roomForCells(p.cells, data)
	for field := 1; ; field++ {
		var taken bool
		if i, field, taken = p.shortValues(data, i, field); !taken {
			if i, err = p.value(data, i); err != nil {
				return i, err
			}
		}
		if i == len(data) {
			return i, ErrShort
		}
		if data[i] == ',' && field < p.fields {
			i++
			continue
		}
		if data[i] == ')' && field == p.fields {
			break
		}
		if data[i] == ',' || data[i] == ')' {
			return i, fmt.Errorf("the row does not have one value for each of its %d columns", p.fields)
		}
		return i, unexpected(data[i:], "a comma or a bracket")
	}
	if i = skipBlanks(data, i+1); i == len(data) {
		return i, ErrShort
	}
	if p.last = data[i] == ';'; !p.last && data[i] != ',' {
		return i, unexpected(data[i:], "a comma or a semicolon")
	}
	return i + 1, nil
}

func expect(data []byte, i int, text string) (int, error) {
	rest := data[i:]
	switch {
	case len(rest) < len(text) && string(rest) == text[:len(rest)]:
		return i, ErrShort
	case len(rest) < len(text) || string(rest[:len(text)]) != text:
		return i, unexpected(rest, fmt.Sprintf("%q", text))
	}
	return i + len(text), nil
}

func (p *tupleParser) value(data []byte, i int) (_ int, err error) {
	if i == len(data) {
		return i, ErrShort
	}
	switch data[i] {
	case '"', '\'':
		return p.quoted(data, i)
	case 'N':
		p.cells = append(p.cells, mysqltext.Null)
		return expect(data, i, "NULL")
	case '_':
		if i, err = expect(data, i, "_binary"); err != nil {
			return i, err
		}
		return p.quoted(data, skipBlanks(data, i))
	case 'C':
		if i, err = expect(data, i, jsonHead); err != nil {
			return i, err
		}
		if i, err = p.quoted(data, i); err != nil {
			return i, err
		}
		return expect(data, i, jsonTail)
	}
	end := i
	for end < len(data) && (data[end]-'0' <= 9 || data[end] == '.' || data[end] == '-' || data[end] == 'e') {
		end++
	}
	switch {
	case end == i:
		return i, unexpected(data[i:], "a value")
	case end == i+1 && end < len(data) && data[i] == '0' && data[end] == 'x':
		return p.hex(data, end+1)
	}
	p.cells = append(mysqltext.AppendLength(p.cells, end-i), data[i:end]...)
	return end, nil
}

func (p *tupleParser) hex(data []byte, i int) (_ int, err error) {
	end := i
	for end < len(data) && (data[end]-'0' <= 9 || (data[end]|0x20)-'a' < 6) {
		end++
	}
	if end == len(data) {
		return i, ErrShort
	}
	if p.cells, err = hex.AppendDecode(mysqltext.AppendLength(p.cells, (end-i)/2), data[i:end]); err != nil {
		return i, errors.New("a hex value has an odd number of digits")
	}
	return end, nil
}

func (p *tupleParser) quoted(data []byte, i int) (int, error) {
	if i == len(data) {
		return i, ErrShort
	}
	quote := data[i]
	if quote != '"' && quote != '\'' {
		return i, unexpected(data[i:], "a string")
	}
	cells, start := mysqltext.BeginCell(p.cells)
	cells, end, err := appendEnclosed(cells, data, i+1, quote, '\\', p.wary && quote == '"')
	if err == nil {
		p.cells = mysqltext.EndCell(cells, start)
	}
	return end, err
}

// appendEnclosed unescapes data from i up to its closing quote, and returns
// the index after that, where data must go on. If wary, it refuses what
// mydumper writes only with escapes off: a doubled apostrophe, a bare backslash.
func appendEnclosed(dst, data []byte, i int, quote, escape byte, wary bool) (_ []byte, end int, err error) {
	third := quote
	if wary {
		third = '\''
	}
	for {
		if dst, i = appendUntil(dst, data, i, quote, escape, third); i+1 >= len(data) {
			return dst, i, ErrShort
		}
		switch {
		case wary && data[i] == '\'':
			if data[i+1] == '\'' {
				return dst, i, ErrNoEscapes
			}
			dst, i = append(dst, '\''), i-1
		case data[i] == escape:
			if wary && data[i+1] < utf8.RuneSelf && !isEscaped(data[i+1]) {
				return dst, i, ErrNoEscapes
			}
			dst = append(dst, sqltext.Unescape(data[i+1]))
		case data[i+1] == quote:
			dst = append(dst, quote)
		default:
			return dst, i + 1, nil
		}
		i += 2
	}
}

// isEscaped reports whether mydumper writes a backslash before c.
func isEscaped(c byte) bool {
	return c == '"' || c == '\\' || c == '\'' || c == 'n' || c == 'r' || c == '0' || c == 'Z'
}

// appendUntil copies data from i up to the first a, b or c, and returns its
// index. It looks at eight bytes at once: values are too short for IndexByte to pay.
func appendUntil(dst, data []byte, i int, a, b, c byte) ([]byte, int) {
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		dst = binary.LittleEndian.AppendUint64(dst, word)
		if marks := matches(word, a) | matches(word, b) | matches(word, c); marks != 0 {
			n := bits.TrailingZeros64(marks) / 8
			return dst[:len(dst)-8+n], i + n
		}
	}
	for ; i < len(data) && data[i] != a && data[i] != b && data[i] != c; i++ {
		dst = append(dst, data[i])
	}
	return dst, i
}
