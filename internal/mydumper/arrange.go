package mydumper

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/rowproof/rowproof/internal/mysqltext"
)

// conversion appends what the server held for a value that the dump spells otherwise.
type conversion func(dst, value []byte) ([]byte, error)

// arranger turns a row's cells, in the file's order and spelling, into the digest's row.
type arranger struct {
	// outputs is empty when the two are the same.
	outputs []output
	values  [][]byte
	row     []byte
	scratch []byte
}

type output struct {
	name    string
	field   int
	hex     bool
	convert conversion
}

func (d *Dump) newArranger(t *table, s *statement) (*arranger, error) {
	a, same := &arranger{values: make([][]byte, len(s.fields))}, true
	for i := range t.definition.columns {
		c := &t.definition.columns[i]
		if !s.held[i] {
			continue
		}
		out := output{name: c.Name, field: slices.Index(s.fields, i), hex: s.hex[i]}
		switch c.typ.Kind {
		case mysqltext.Timestamp:
			zone, err := d.zoneOf(s.file)
			if err != nil {
				return nil, err
			}
			out.convert = toUTC(t, c, zone)
		case mysqltext.Text, mysqltext.JSON:
			out.convert = toStoredText(t, c, s.file.session.charset)
		default:
		}
		same = same && out.field == len(a.outputs) && !out.hex && out.convert == nil
		a.outputs = append(a.outputs, out)
	}
	if same && len(a.outputs) == len(s.fields) {
		a.outputs = nil
	}
	return a, nil
}

func (a *arranger) arrange(cells []byte) (_ []byte, err error) {
	if a.outputs == nil {
		return cells, nil
	}
	if err := mysqltext.SplitRow(a.values, cells); err != nil {
		return nil, err
	}
	row := a.row[:0]
	for _, out := range a.outputs {
		value := a.values[out.field]
		if out.hex && len(value) > 0 {
			if a.scratch, err = hex.AppendDecode(a.scratch[:0], value); err != nil {
				return nil, fmt.Errorf("column %s: %.40q is not hex", out.name, value)
			}
			value = a.scratch
		}
		if value == nil || out.convert == nil {
			row = mysqltext.AppendCell(row, value)
			continue
		}
		opened, start := mysqltext.BeginCell(row)
		if row, err = out.convert(opened, value); err != nil {
			return nil, fmt.Errorf("column %s: %.40q: %w", out.name, value, err)
		}
		row = mysqltext.EndCell(row, start)
	}
	a.row = row
	return row, nil
}

// caveat returns a function that notes a loss in a column, at little cost after the first time.
func caveat(t *table, c *column, text string) func() {
	return sync.OnceFunc(func() { t.note("column %s: %s", c.Name, text) })
}

// toStoredText undoes the server's conversion to the dump's character set, and notes where it cannot.
func toStoredText(t *table, c *column, dumped string) conversion {
	stored := c.typ.Charset
	if dumped == "binary" || dumped == stored || stored == "utf8mb3" {
		return nil
	}
	const advice = "; dump with --set-names binary"
	replaced := caveat(t, c, `the dump converted its `+stored+` to `+dumped+`, so a "?" in it may stand for a lost character`+advice)
	unsure := caveat(t, c, "the dump converted its "+stored+" to "+dumped+", and the stored bytes cannot be known from that"+advice)
	charset := mysqltext.LookupCharset(stored)
	lossless := charset != nil && charset.Fidelity == mysqltext.Lossless && (dumped == "utf8mb4" || stored == "latin1" || stored == "ucs2")
	// In the Japanese sets, two stored sequences read as a backslash or a tilde; swe7 is not ASCII at all.
	unusual := func(b byte) bool { return b >= utf8.RuneSelf || b == '\\' || b == '~' || stored == "swe7" }
	return func(dst, value []byte) ([]byte, error) {
		if !lossless && bytes.IndexByte(value, '?') >= 0 {
			replaced()
		}
		if (charset == nil || charset.Fidelity == mysqltext.Uncertain) && slices.ContainsFunc(value, unusual) {
			unsure()
		}
		if charset != nil {
			if converted, ok := charset.FromUTF8(dst, value); ok {
				return converted, nil
			}
			unsure()
		}
		return append(dst, value...), nil
	}
}

// toUTC moves a TIMESTAMP from the dump's zone.
func toUTC(t *table, c *column, zone *time.Location) conversion {
	if zone == time.UTC {
		return nil
	}
	twice := caveat(t, c, "some times fall in an hour that "+zone.String()+" repeats, and are read as the earlier one; dump without --skip-tz-utc")
	return func(dst, value []byte) ([]byte, error) {
		local, err := c.typ.ParseDateTime(value)
		if errors.Is(err, mysqltext.ErrNoSuchDay) {
			return append(dst, value...), nil // zero is zero in every zone
		}
		if err != nil {
			return nil, err
		}
		instant, readings := instantOf(local, zone)
		if readings == 0 {
			return nil, fmt.Errorf("clocks in %s never showed this time; check --dump-time-zone", zone)
		}
		if readings > 1 {
			twice()
		}
		return c.typ.AppendDateTime(dst, instant), nil
	}
}
