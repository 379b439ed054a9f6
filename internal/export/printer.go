package export

import (
	"bytes"
	"fmt"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/internal/mysqltext"
	"github.com/rowproof/rowproof/internal/parquetio"
)

// printer turns one file's values into rows.
type printer struct {
	// fields are those to decode, and cells say where each column comes from.
	fields  []int
	cells   []cell
	row     consistency.Row
	scratch []byte
}

type cell struct {
	*reading
	name string
	// value indexes the decoded fields. It is -1 for a column that only the path has.
	value int
	// inPath is the whole cell that the path gives, if it gives one, and float its exact value.
	inPath []byte
	float  float32
}

func (r *Reader) newPrinter(file *parquetio.Foreign, path string, columns []int) (*printer, error) {
	p := new(printer)
	fields, constants := fieldsOf(file, path)
	for _, i := range columns {
		c := cell{reading: &r.readings[i], name: r.Table.Columns[i].Name, value: -1}
		at := indexOfField(fields, c.name)
		if at < 0 {
			return nil, fmt.Errorf("it has no column %s", c.name)
		}
		if at < len(file.Fields) {
			c.value, p.fields = len(p.fields), append(p.fields, at)
		}
		if text, found := constants[at]; found {
			v := mysqltext.Value{Bytes: text}
			if text != nil {
				v.Kind = mysqltext.TextValue
			}
			c.inPath, c.float = p.appendCell(nil, &c, &v), mysqltext.Narrow(&v)
		}
		p.cells = append(p.cells, c)
	}
	return p, nil
}

func (p *printer) appendCell(text []byte, c *cell, v *mysqltext.Value) []byte {
	if v.Kind == mysqltext.NullValue {
		return append(text, mysqltext.Null)
	}
	text, start := mysqltext.BeginCell(text)
	return mysqltext.EndCell(c.append(text, v, &p.scratch), start)
}

func (p *printer) print(values []mysqltext.Value) (consistency.Row, error) {
	text, floats := p.row.Text[:0], p.row.Floats[:0]
	for i := range p.cells {
		c, start := &p.cells[i], len(text)
		if c.value < 0 {
			text = append(text, c.inPath...)
		} else if text = p.appendCell(text, c, &values[c.value]); c.inPath != nil && !bytes.Equal(text[start:], c.inPath) {
			// Readers differ on which of the two wins. Hive files an empty string under NULL.
			if empty := len(text) == start+1 && text[start] == 0; !empty || c.inPath[0] != mysqltext.Null {
				return p.row, fmt.Errorf("its path and its rows give column %s different values", c.name)
			}
		}
		if c.typ.Kind == mysqltext.Float && c.value < 0 {
			floats = append(floats, c.float)
		} else if c.typ.Kind == mysqltext.Float {
			floats = append(floats, mysqltext.Narrow(&values[c.value]))
		}
	}
	p.row = consistency.Row{Text: text, Floats: floats}
	return p.row, nil
}
