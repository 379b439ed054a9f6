package export

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// printer turns one column of one file into the values of its type.
type printer struct {
	reading
	name string
	// field and stored are nil for a column that only the path has, or that the file lacks.
	field  *parquet.Field
	stored columnar.Column
	// inPath is the value that the path gives, if it gives one.
	inPath *mysqltext.Value
	// pathMayBeNull is set if the path spells NULL, or what a writer may put for it.
	pathMayBeNull bool
	// slow rules out taking values as they are stored.
	slow bool

	// page has the rows that are yet to be printed.
	page            columnar.Vector
	number          mysqltext.Type
	text            columnar.Text
	floats          []float32
	scratch, pathed []byte
}

// open reads the rows of a stretch that are not dropped.
func (r *Reader) open(ctx context.Context, file *openFile, columns []int, from, to int64) (*columnar.Reader, error) {
	var readers []columnar.Column
	for _, i := range columns {
		p := &printer{reading: r.readings[i], name: r.Table.Columns[i].Name, slow: r.slow}
		if err := p.settleEncoding(ctx, r.schema, r.columns[i]); err != nil {
			return nil, err
		}
		slot := file.slots.find(r.columns[i].path)
		if slot.isStored {
			stored, err := file.Read(&slot.Field, from, to)
			if err != nil {
				return nil, err
			}
			p.field, p.stored = &slot.Field, file.dropped.Without(stored, from)
		}
		if slot.inFolder || !slot.isStored {
			p.setConstant(slot)
		}
		readers = append(readers, p.next)
	}
	dropped := file.dropped.CountBelow(to) - file.dropped.CountBelow(from)
	return columnar.NewReader(readers, to-from-dropped), nil
}

// setConstant gives every row the value that the file's folder, or its table's metadata, has for it.
func (p *printer) setConstant(slot *slot) {
	p.inPath = new(p.constantOf(slot))
	p.pathMayBeNull = slot.folder == nil || string(slot.folder) == duckDBNull
	if p.inPath.Kind != mysqltext.NullValue {
		p.pathed = p.append([]byte{}, p.inPath, &p.scratch)
	}
}

func (p *printer) next() (v columnar.Vector, err error) {
	switch {
	case p.page.Rows > 0:
	case p.stored == nil:
		p.page.Rows = math.MaxInt32
	default:
		if p.page, err = p.stored(); err != nil {
			return v, err
		}
		if p.inPath == nil && !p.slow && p.adopt() {
			return p.page.Take(p.page.Rows), nil
		}
	}
	p.floats = p.floats[:0]
	for row, room := 0, true; row < p.page.Rows && room; row++ {
		if room, err = p.print(row); err != nil {
			return v, err
		}
	}
	v = p.text.Finish()
	v.Floats = p.floats
	p.page.Take(v.Rows)
	return v, nil
}

func (p *printer) print(row int) (room bool, err error) {
	var value mysqltext.Value
	start := len(p.text.Data)
	if p.field == nil {
		value, p.text.Data = *p.inPath, append(p.text.Data, p.pathed...)
	} else if err := p.field.Load(&value, &p.page, row); err != nil {
		return false, fmt.Errorf("column %s: %w", p.name, err)
	} else if value.Kind != mysqltext.NullValue {
		p.text.Data = p.append(p.text.Data, &value, &p.scratch)
	}
	null := value.Kind == mysqltext.NullValue
	// Readers differ on which of the two wins. Hive files an empty string under NULL.
	if p.inPath != nil && (null && !p.pathMayBeNull || !null && !bytes.Equal(p.text.Data[start:], p.pathed)) {
		return false, fmt.Errorf("the file's path and its rows give column %s different values. Export that partition again", p.name)
	}
	switch {
	case p.printed.Kind != mysqltext.Float:
	case null:
		p.floats = append(p.floats, 0)
	case p.isStray(&value):
		p.floats = append(p.floats, float32(math.NaN()))
	default:
		p.floats = append(p.floats, mysqltext.Narrow(&value))
	}
	return p.text.End(null), nil
}

// adopt makes the page's stored values those of the column, if that gives the
// text that printing each would. It reports whether it did.
func (p *printer) adopt() bool {
	plain, inNumbers, perSecond := p.field.Plain()
	t, kind := &p.printed, p.field.Kind
	if !inNumbers {
		return plain && (kind == mysqltext.TextValue && (t.Kind == mysqltext.Text || t.Kind == mysqltext.JSON || t.Kind == mysqltext.Binary) ||
			kind == mysqltext.BytesValue && t.Kind == mysqltext.Binary && p.form == "")
	}
	if p.number = *t; !plain || !columnar.Printable(t) {
		return false
	}
	switch t.Kind {
	case mysqltext.Int:
		p.number.Unsigned = kind == mysqltext.UintValue
		plain = kind == mysqltext.UintValue || kind == mysqltext.IntValue && p.form != formUnsigned
	case mysqltext.Decimal:
		plain = kind == mysqltext.DecimalValue && p.field.Scale == t.Scale
	case mysqltext.Double:
		plain = kind == mysqltext.DoubleValue
	case mysqltext.Date:
		plain = kind == mysqltext.DateValue && inCalendar(p.page.Numbers, 1)
	case mysqltext.DateTime, mysqltext.Timestamp:
		plain = (kind == mysqltext.WallValue || kind == mysqltext.InstantValue) && p.zone == nil && toMicros(p.page.Numbers, perSecond)
	default:
		plain = false
	}
	if plain {
		p.page.Type = &p.number
	}
	return plain
}

func inCalendar(counts []int64, perDay int64) bool {
	return mysqltext.InCalendar(slices.Min(counts), perDay) && mysqltext.InCalendar(slices.Max(counts), perDay)
}

// toMicros changes the unit of moments, if it can for all of them.
func toMicros(counts []int64, perSecond int64) bool {
	switch perSecond {
	case 1e6:
		return inCalendar(counts, perSecond*mysqltext.SecondsPerDay)
	case 1e3:
		fits := inCalendar(counts, perSecond*mysqltext.SecondsPerDay)
		for i := 0; fits && i < len(counts); i++ {
			counts[i] *= 1e3
		}
		return fits
	}
	fits := perSecond == 1e9 && !slices.ContainsFunc(counts, func(n int64) bool { return n%1e3 != 0 })
	for i := 0; fits && i < len(counts); i++ {
		counts[i] /= 1e3
	}
	return fits
}
