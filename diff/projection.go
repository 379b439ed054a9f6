package diff

import (
	"slices"
	"unicode/utf8"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/internal/mysqltext"
)

// projection turns one side's row into the form that is compared. Both sides
// go through this code, so that neither is loosened more than the other.
type projection struct {
	types []mysqltext.Type
	cells []projected
}

// projected is one compared column.
type projected struct {
	column int
	// float is the column's index in Row.Floats if it is compared exactly, else -1.
	float int
	// recode is set when the other side's text has another character set.
	recode  bool
	charset *mysqltext.Charset
}

func (p *projection) add(column int, other *mysqltext.Type, opts Options) {
	t, cell := &p.types[column], projected{column: column, float: -1}
	if t.Kind == mysqltext.Float && !opts.Float6 {
		cell.float = 0
		for _, earlier := range p.types[:column] {
			if earlier.Kind == mysqltext.Float {
				cell.float++
			}
		}
	}
	if cell.recode = t.Charset != "" && other.Charset != "" && t.Charset != other.Charset && !mysqltext.IsUTF8(t.Charset); cell.recode {
		cell.charset = mysqltext.LookupCharset(t.Charset)
	}
	p.cells = append(p.cells, cell)
}

// start returns the projection as a function for one goroutine, or nil if it changes nothing.
func (p projection) start() func(consistency.Row) ([]byte, error) {
	same := len(p.cells) == len(p.types)
	for i, cell := range p.cells {
		same = same && cell.column == i && cell.float < 0 && !cell.recode
	}
	if same {
		return nil
	}
	values := make([][]byte, len(p.types))
	var text []byte
	return func(row consistency.Row) (_ []byte, err error) {
		if err := mysqltext.SplitRow(values, row.Text); err != nil {
			return nil, err
		}
		text = text[:0]
		for _, cell := range p.cells {
			value, t := values[cell.column], &p.types[cell.column]
			if value == nil || cell.float < 0 && !cell.recode {
				text = mysqltext.AppendCell(text, value)
				continue
			}
			var start int
			if text, start = mysqltext.BeginCell(text); cell.recode {
				text = cell.appendUTF8(text, value, t)
			} else if text, err = cell.appendExact(text, value, t, row.Floats); err != nil {
				return nil, err
			}
			text = mysqltext.EndCell(text, start)
		}
		return text, nil
	}
}

// appendExact prints a FLOAT as the DOUBLE of the same value.
func (c projected) appendExact(dst, value []byte, t *mysqltext.Type, floats []float32) ([]byte, error) {
	if c.float < len(floats) {
		return mysqltext.AppendDouble(dst, float64(floats[c.float])), nil
	}
	v, err := t.ParseFloat(value)
	return mysqltext.AppendDouble(dst, v), err
}

// appendUTF8 marks text that it cannot convert, so that the same bytes in
// another character set never pass for it.
func (c projected) appendUTF8(dst, value []byte, t *mysqltext.Type) []byte {
	if c.charset != nil {
		if converted, ok := c.charset.ToUTF8(dst, value); ok {
			return converted
		}
	} else if t.Charset != "swe7" && !slices.ContainsFunc(value, func(b byte) bool { return b >= utf8.RuneSelf }) {
		return append(dst, value...)
	}
	return append(append(append(append(dst, 0xFF), t.Charset...), 0xFF), value...)
}
