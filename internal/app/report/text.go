// Package report prints results for people and for programs. It knows only the
// public types: a command with a result of its own prints that with a [Printer].
package report

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/rowproof/rowproof/internal/base/figure"
)

// Safe escapes whatever in users' text could drive a terminal or start a line.
func Safe(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(text[:size])
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// Printer prints lines that are [Safe].
type Printer struct {
	out    *bufio.Writer
	colour bool
}

// NewPrinter returns one that prints without colour. Flush it.
func NewPrinter(out io.Writer) *Printer { return &Printer{out: bufio.NewWriter(out)} }

// Line prints one line, without spaces at its end.
func (p *Printer) Line(format string, args ...any) { p.painted(Safe(fmt.Sprintf(format, args...))) }

// Flush fails if any line could not be printed.
func (p *Printer) Flush() error { return p.out.Flush() }

// painted prints a line of parts that are safe already.
func (p *Printer) painted(parts ...string) {
	_, _ = p.out.WriteString(strings.TrimRight(strings.Join(parts, ""), " ") + "\n")
}

type style string

const (
	bold   style = "\x1b[1m"
	faint  style = "\x1b[2m"
	red    style = "\x1b[31m"
	green  style = "\x1b[32m"
	yellow style = "\x1b[33m"
)

func (p *Printer) paint(s style, text string) string {
	if !p.colour || text == "" {
		return text
	}
	return string(s) + text + "\x1b[0m"
}

// Column pads cells to one width on a terminal.
type Column int

// Fit widens the column to hold a cell.
func (c *Column) Fit(text string) { *c = max(*c, Column(runewidth.StringWidth(Safe(text)))) }

// Left aligns a cell on the left.
func (c *Column) Left(text string) string { return runewidth.FillRight(Safe(text), int(*c)) }

// Right aligns a cell on the right.
func (c *Column) Right(text string) string { return runewidth.FillLeft(Safe(text), int(*c)) }

// Number groups digits in threes.
func Number(n int64) string { return figure.WithCommas(n) }

// Count gives a number and its noun, in the singular or the plural.
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(int64(n)) + " " + noun + "s"
}

// Size gives a number of bytes in decimal units.
func Size(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	value, units := float64(bytes)/1000, "kMGT"
	for ; value >= 1000 && len(units) > 1; units = units[1:] {
		value /= 1000
	}
	return fmt.Sprintf("%.1f %cB", value, units[0])
}
