package columnar

// A batch of rows is printed column by column into one buffer. Cells are written
// in whole words, and so past their ends, where the row's next cell then goes.
//
// Invariant: each row has room for all that is written for it, so none reaches the next row.

import (
	"slices"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

const (
	// A batch should stay in the processor's first cache while it is printed.
	batchRows  = 64
	batchBytes = 128 << 10
	// lengthRoom bounds a cell beyond its text's own bytes.
	lengthRoom = 9
	// A text of up to shortText bytes is copied in moves of a fixed size, where copy is a call.
	move      = 16
	shortText = 4 * move
	cacheLine = 64
)

type printer struct {
	text                     []byte
	starts, ends, cellStarts [batchRows]int
	// longest has the length of each column's longest text. rowRoom holds the longest cells of all.
	longest []int
	rowRoom int
}

// measure looks at the rows that are about to be printed.
func (p *printer) measure(vectors []Vector, from, to int) {
	p.longest = p.longest[:0]
	p.rowRoom = shortText
	for i := range vectors {
		longest := 0
		if v := &vectors[i]; v.Type == nil && from < to {
			longest = longestOf(v.Spans[from:to])
		}
		p.longest = append(p.longest, longest)
		p.rowRoom += fixedRoom(&vectors[i]) + longest
	}
	// An odd number of lines spreads the rows over the cache's sets.
	p.rowRoom = (p.rowRoom/cacheLine + 1 | 1) * cacheLine
}

func longestOf(spans []Span) int {
	var longest uint32
	for _, span := range spans {
		longest = max(longest, span.End-span.Start)
	}
	return int(longest)
}

// fixedRoom is what a cell needs beside its text from Spans.
func fixedRoom(v *Vector) int {
	if v.Type != nil {
		return mysqltext.NumberRoom
	}
	return lengthRoom
}

// print prints as many of some measured rows as fit a batch, and returns how many those are.
func (p *printer) print(vectors []Vector, from, rows int) int {
	if p.rowRoom <= batchBytes/batchRows {
		p.layOutEvenly(rows)
	} else {
		rows = p.layOutBySize(vectors, from, rows)
	}
	p.ends = p.starts
	batch := mysqltext.Batch{Text: p.text, Ends: p.ends[:rows]}
	for i := range vectors {
		v := &vectors[i]
		// A NULL is first printed as its zero, which spares the loops a branch.
		if v.Valid != nil {
			p.cellStarts = p.ends
		}
		switch {
		case v.Type != nil:
			printNumbers(batch, v.Type, v.Numbers[from:])
		case p.longest[i] <= shortText:
			printShortTexts(batch, v.Data, v.Spans[from:], p.longest[i])
		default:
			printTexts(batch, v.Data, v.Spans[from:])
		}
		if v.Valid != nil {
			printNulls(batch, p.cellStarts[:rows], v.Valid[from:])
		}
	}
	return rows
}

// layOutEvenly puts every batch's rows in the same places, which are then still in the cache.
func (p *printer) layOutEvenly(rows int) {
	for row := range p.starts[:rows] {
		p.starts[row] = row * p.rowRoom
	}
	p.text = slices.Grow(p.text[:0], rows*p.rowRoom)[:rows*p.rowRoom]
}

// layOutBySize gives each row the room for its own texts, and returns how many fit.
func (p *printer) layOutBySize(vectors []Vector, from, rows int) int {
	sizes, fixed := p.ends[:rows], shortText
	clear(sizes)
	for i := range vectors {
		v := &vectors[i]
		fixed += fixedRoom(v)
		if v.Type != nil {
			continue
		}
		for row, span := range v.Spans[from:][:rows] {
			sizes[row] += int(span.End - span.Start)
		}
	}
	total, fit := 0, 0
	for ; fit < rows && total < batchBytes; fit++ {
		p.starts[fit] = total
		total += sizes[fit] + fixed
	}
	p.text = slices.Grow(p.text[:0], total)[:total]
	return fit
}

// printNulls replaces the last cell of some rows. NULLs come at random, so it has no branch for the processor to guess.
func printNulls(batch mysqltext.Batch, cellStarts []int, valid []byte) {
	text, ends := batch.Text, batch.Ends
	for i, isValid := range valid[:len(ends)] {
		start, keep := cellStarts[i], -int(isValid)
		text[start] = text[start]&byte(keep) | mysqltext.Null&^byte(keep)
		ends[i] = ends[i]&keep | (start+1)&^keep
	}
}

func printTexts(batch mysqltext.Batch, data []byte, spans []Span) {
	text, ends := batch.Text, batch.Ends
	for i, span := range spans[:len(ends)] {
		at, value := ends[i], data[span.Start:span.End]
		at += len(mysqltext.AppendLength(text[at:at], len(value)))
		ends[i] = at + copy(text[at:], value)
	}
}

// printShortTexts reads past a text's end too, as far as data has the capacity.
func printShortTexts(batch mysqltext.Batch, data []byte, spans []Span, longest int) {
	text, ends := batch.Text, batch.Ends
	for i, span := range spans[:len(ends)] {
		at, start, size := ends[i], int(span.Start), int(span.End-span.Start)
		if start+shortText > cap(data) {
			printTexts(mysqltext.Batch{Text: text, Ends: ends[i:]}, data, spans[i:])
			return
		}
		ends[i] = at + 1 + size
		cell, value := text[at:at+1+shortText:at+1+shortText], data[start:start+shortText:start+shortText]
		cell[0] = byte(size)
		*(*[move]byte)(cell[1:]) = [move]byte(value)
		if longest > move {
			*(*[move]byte)(cell[1+move:]) = [move]byte(value[move:])
		}
		if longest > 2*move {
			*(*[move]byte)(cell[1+2*move:]) = [move]byte(value[2*move:])
		}
		if longest > 3*move {
			*(*[move]byte)(cell[1+3*move:]) = [move]byte(value[3*move:])
		}
	}
}

func printNumbers(batch mysqltext.Batch, t *mysqltext.Type, numbers []int64) {
	switch t.Kind {
	case mysqltext.Int:
		batch.AppendInts(t, numbers)
	case mysqltext.Date:
		batch.AppendDates(numbers)
	case mysqltext.DateTime, mysqltext.Timestamp:
		batch.AppendDateTimes(t, numbers)
	case mysqltext.Double:
		batch.AppendDoubles(numbers)
	case mysqltext.Decimal:
		batch.AppendDecimals(t, numbers)
	default:
		batch.AppendTimes(t, numbers)
	}
}
