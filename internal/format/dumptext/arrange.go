package dumptext

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/zones"
)

// conversion appends what the server held for a value that the dump spells otherwise.
type conversion func(dst, value []byte) ([]byte, error)

// arranger turns a row's cells, in the file's order and spelling, into the digest's row.
type arranger struct {
	outputs []output
	// same is set when the two differ at most by padding.
	same    bool
	padded  []int // fields
	values  [][]byte
	row     []byte
	scratch []byte
}

type output struct {
	name    string
	field   int
	hex     bool
	padded  bool
	convert conversion
}

func (r *Rows) newArranger() (*arranger, error) {
	t, s, session := r.Table, r.Layout, r.Session
	a := &arranger{values: make([][]byte, len(s.Fields)), same: true}
	for i := range t.Definition.columns {
		c := &t.Definition.columns[i]
		if !s.Held[i] {
			continue
		}
		out := output{name: c.Name, field: slices.Index(s.Fields, i), hex: s.Hex[i]}
		switch c.typ.Kind {
		case mysqltext.Timestamp:
			zone, err := r.zone()
			if err != nil {
				return nil, err
			}
			out.convert = t.toUTC(c, zone)
		case mysqltext.Text, mysqltext.JSON:
			out.convert = t.toStoredText(c, session.Charset)
			// A CHAR never ends in a space, unless the dump's mode padded it.
			if out.padded = c.typ.Name == "char" && (!session.ModeKnown || strings.Contains(session.Mode, "PAD_CHAR")) &&
				(session.Charset != "binary" || !mysqltext.LookupCharset(c.Charset).Wide()); out.padded {
				a.padded = append(a.padded, out.field)
			}
		default:
		}
		a.same = a.same && out.field == len(a.outputs) && !out.hex && out.convert == nil
		a.outputs = append(a.outputs, out)
	}
	a.same = a.same && len(a.outputs) == len(s.Fields)
	return a, nil
}

func (a *arranger) arrange(cells []byte) (_ []byte, err error) {
	if a.same && !a.hasPadding(cells) {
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
		for out.padded && len(value) > 0 && value[len(value)-1] == ' ' {
			value = value[:len(value)-1]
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

func (a *arranger) hasPadding(cells []byte) bool {
	var value []byte
	next := 0
	for _, field := range a.padded {
		for ; next <= field; next++ {
			var short bool
			rest := cells
			if value, cells, short = mysqltext.ShortCell(rest); !short {
				value, cells, _ = mysqltext.NextCell(rest)
			}
		}
		if len(value) > 0 && value[len(value)-1] == ' ' {
			return true
		}
	}
	return false
}

// toStoredText undoes the server's conversion to the dump's character set, and reports a loss where it cannot.
func (t *Table) toStoredText(c *column, dumped string) conversion {
	stored := c.typ.Charset
	if dumped == "binary" || dumped == stored || stored == "utf8mb3" && mysqltext.IsUTF8(dumped) {
		return nil
	}
	advice := ". Dump again with " + t.BinaryFlag
	if t.UTF8Flag != "" && mysqltext.IsUTF8(stored) {
		advice = ". Dump again with " + t.UTF8Flag
	}
	replaced := t.columnLoss(c, `the dump converted its `+stored+` to `+dumped+`, so a "?" in it may stand for a lost character`+advice)
	unsure := t.columnLoss(c, "the dump converted its "+stored+" to "+dumped+", and the stored bytes cannot be known from that"+advice)
	charset := mysqltext.LookupCharset(stored)
	lossless := charset != nil && charset.Fidelity == mysqltext.Lossless && (dumped == "utf8mb4" || stored == "latin1" || stored == "ucs2" && dumped != "latin1")
	latin1 := mysqltext.LookupCharset("latin1")
	var widened []byte
	return func(dst, value []byte) ([]byte, error) {
		if dumped == "latin1" {
			widened, _ = latin1.ToUTF8(widened[:0], value) // every byte is a character
			value = widened
		}
		if !lossless && bytes.IndexByte(value, '?') >= 0 {
			if err := replaced(); err != nil {
				return nil, err
			}
		}
		if charset.Ambiguous(value) || charset == nil && !mysqltext.IsASCII(value) {
			if err := unsure(); err != nil {
				return nil, err
			}
		}
		if charset == nil {
			return append(dst, value...), nil
		}
		if converted, ok := charset.FromUTF8(dst, value); ok {
			return converted, nil
		}
		return append(dst, value...), unsure()
	}
}

// toUTC moves a TIMESTAMP from the dump's zone.
func (t *Table) toUTC(c *column, zone *time.Location) conversion {
	if zone == time.UTC {
		return nil
	}
	twice := t.columnLoss(c, "some times fall in an hour that "+zone.String()+" repeats, and are read as the earlier one. Dump again without --skip-tz-utc")
	return func(dst, value []byte) ([]byte, error) {
		local, err := c.typ.ParseDateTime(value)
		if errors.Is(err, mysqltext.ErrNoSuchDay) {
			return append(dst, value...), nil // zero is zero in every zone
		}
		if err != nil {
			return nil, err
		}
		instant, readings := zones.InstantOf(local, zone)
		if readings == 0 {
			return nil, fmt.Errorf("clocks in %s never showed this time. Give the dumped server's own zone with --dump-time-zone", zone)
		}
		if readings > 1 {
			err = twice()
		}
		return c.typ.AppendDateTime(dst, instant), err
	}
}

// zone gives the zone of the rows' TIMESTAMPs. What the file says wins.
func (r *Rows) zone() (*time.Location, error) {
	if r.Session.Zone == "" {
		if r.Table.Zone == nil {
			advice := cmp.Or(r.Table.ZoneAdvice, "Give the dumped server's zone with --dump-time-zone")
			return nil, Faultf(r.File.Name, -1, "the dump does not name the time zone of its TIMESTAMPs. %s", advice)
		}
		return r.Table.Zone, nil
	}
	zone, err := zones.Parse(r.Session.Zone)
	if err != nil {
		return nil, &Fault{r.File.Name, -1, err}
	}
	return zone, nil
}
