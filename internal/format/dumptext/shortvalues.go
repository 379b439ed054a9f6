package dumptext

import (
	"encoding/binary"
	"math/bits"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

const (
	// windowBytes of text are looked at in one call. An index that is masked to it needs no check of its bounds.
	windowBytes = 1 << 9
	windowMask  = windowBytes - 1
	// A word or two are read and written past an index.
	windowSlack = 32

	ones, highs = 0x0101010101010101, 0x8080808080808080

	jsonHead, jsonTail = "CONVERT(", " USING UTF8MB4)"
)

// window is some of a file's text, or room for its cells.
type window [windowBytes + windowSlack]byte

func (w *window) at(i int) byte     { return w[i&windowMask] }
func (w *window) word(i int) uint64 { return binary.LittleEndian.Uint64(w[i&windowMask:]) }

func (w *window) has(i int, text string) bool { return string(w[i&windowMask:][:len(text)]) == text }

func (w *window) put(i int, c byte)          { w[i&windowMask] = c }
func (w *window) putWord(i int, word uint64) { binary.LittleEndian.PutUint64(w[i&windowMask:], word) }

// matches sets the high bit of the first byte of word that is c, of no earlier byte, and perhaps of later ones.
func matches(word uint64, c byte) uint64 {
	x := word ^ ones*uint64(c)
	return (x - ones) &^ x & highs
}

// shortValues reads a row's values from data[from:], which is that of a field, and the
// commas between them. It does just what [tupleParser.value] would, in half the
// time, and leaves to it any value that is long, rare or wrong.
//
// It returns where it stopped, and in which field. That is before the field's value unless taken is set.
func (p *tupleParser) shortValues(data []byte, from, field int) (end, atField int, taken bool) {
	room := p.cells[len(p.cells):cap(p.cells)]
	if len(data)-from < len(window{}) || len(room) < len(window{}) {
		return from, field, false
	}
	in, out := (*window)(data[from:]), (*window)(room)
	// A cell is at most one byte longer than its text, and a comma makes up for that.
	read, written := 0, 0
	for {
		var next, size int
		switch in.at(read) {
		case '"', '\'':
			next, size = p.shortString(in, out, read, written+1)
		case 'N':
			if in.has(read, "NULL") {
				next, size = read+len("NULL"), -1
			}
		case 'C':
			if first := in.at(read + len(jsonHead)); in.has(read, jsonHead) && (first == '"' || first == '\'') {
				next, size = p.shortString(in, out, read+len(jsonHead), written+1)
			}
			if next > 0 && in.has(next, jsonTail) {
				next += len(jsonTail)
			} else {
				next = 0
			}
		default:
			next = shortNumber(in, out, read, written+1)
			size = next - read
		}
		if taken = next > read && next < windowMask && size < mysqltext.Null; !taken {
			break
		}
		if size < 0 {
			out.put(written, mysqltext.Null)
			written++
		} else {
			out.put(written, byte(size))
			written += 1 + size
		}
		if read = next; field == p.fields || in.at(read) != ',' {
			break
		}
		read++
		field++
	}
	p.cells = p.cells[:len(p.cells)+written]
	return from + read, field, taken
}

// shortNumber copies digits, points and minus signs. It returns the index of the comma or bracket after them, or 0.
func shortNumber(in, out *window, read, written int) (next int) {
	for ; read < windowMask; read, written = read+8, written+8 {
		word := in.word(read)
		out.putWord(written, word)
		below, above := (word-ones*'-')&^word, word+ones*(127-'9')|word
		if others := (below|above)&highs | matches(word, '/'); others != 0 {
			next = read + bits.TrailingZeros64(others)/8
			if c := in.at(next); c == ',' || c == ')' {
				return next
			}
			break
		}
	}
	return 0
}

// shortString unescapes the string whose quote is at read. It returns the index after the closing quote, or 0.
func (p *tupleParser) shortString(in, out *window, read, written int) (next, size int) {
	quote, start := in.at(read), written
	wary := p.wary && quote == '"'
	third := quote
	if wary {
		third = '\''
	}
	for read++; read < windowMask; {
		word := in.word(read)
		out.putWord(written, word)
		marks := matches(word, quote) | matches(word, '\\') | matches(word, third)
		if marks == 0 {
			read, written = read+8, written+8
			continue
		}
		plain := bits.TrailingZeros64(marks) / 8
		read, written = read+plain, written+plain
		if read >= windowMask {
			break
		}
		mark, after := in.at(read), in.at(read+1)
		if mark == quote && after != quote {
			return read + 1, written - start
		}
		if mark != '\\' {
			break
		}
		if after != quote {
			if wary && !isEscaped(after) {
				break
			}
			after = sqltext.Unescape(after)
		}
		out.put(written, after)
		read, written = read+2, written+1
	}
	return 0, 0
}
