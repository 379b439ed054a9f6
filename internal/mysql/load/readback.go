package load

import (
	"context"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// ReadBack passes each row that the server holds in a range, with the exact value of each FLOAT. A row ends with the generated columns that are given.
func (s *Session) ReadBack(ctx context.Context, t *Table, r Range, generated []rowproof.Column, emit func(rowproof.Row) error) error {
	trailing, err := newColumns(generated)
	if err != nil {
		return err
	}
	var fields []conn.Field
	for _, c := range slices.Concat(t.columns, trailing) {
		fields = append(fields, conn.Field{SQL: sqltext.Name(c.name), Type: c.typ})
	}
	const exactFloats = true
	return s.conn.Scan(ctx, fields, "FROM "+t.sql()+r.where, exactFloats, emit)
}
