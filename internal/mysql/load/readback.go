package load

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// ReadBack passes each row that the server holds in a range, with the exact value of each FLOAT. A row ends with the generated columns that are given.
func (s *Session) ReadBack(ctx context.Context, t *Table, r Range, generated []rowproof.Column, emit func(rowproof.Row) error) error {
	trailing, err := newColumns(generated)
	if err != nil {
		return err
	}
	var fields, exact []conn.Field
	for _, c := range slices.Concat(t.columns, trailing) {
		name := sqltext.Name(c.name)
		fields = append(fields, conn.Field{SQL: name, Type: c.typ})
		if c.typ.Kind == mysqltext.Float {
			double := mysqltext.Type{Name: "double", Kind: mysqltext.Double, Scale: mysqltext.Free}
			exact = append(exact, conn.Field{SQL: name + "*1e0", Type: double})
		}
	}
	from := "FROM " + t.sql() + r.where
	if exact == nil {
		return s.conn.Stream(ctx, fields, from, func(text []byte) error { return emit(rowproof.Row{Text: text}) })
	}
	cells := make([][]byte, len(fields)+len(exact))
	floats := make([]float32, len(exact))
	return s.conn.Stream(ctx, append(fields, exact...), from, func(text []byte) error {
		if err := mysqltext.SplitRow(cells, text); err != nil {
			return err
		}
		for i, cell := range cells[len(fields):] {
			text = text[:len(text)-1-len(cell)] // a DOUBLE's length takes one byte, as NULL does
			floats[i] = 0
			if cell == nil {
				continue
			}
			value, err := strconv.ParseFloat(string(cell), 64)
			if err != nil {
				return fmt.Errorf("read a FLOAT: %w", err)
			}
			floats[i] = float32(value)
		}
		return emit(rowproof.Row{Text: text, Floats: floats})
	})
}
