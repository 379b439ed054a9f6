package conn

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Scan is like [Session.Stream]. With exactFloats, each row also has the exact value of each FLOAT.
func (s *Session) Scan(ctx context.Context, fields []Field, tail string, exactFloats bool, emit func(rowproof.Row) error) error {
	var exact []Field
	for _, field := range fields {
		if exactFloats && field.Type.Kind == mysqltext.Float {
			double := mysqltext.Type{Name: "double", Kind: mysqltext.Double, Scale: mysqltext.Free}
			// Adding 0e0 would widen it too, but turn -0 into 0.
			exact = append(exact, Field{SQL: field.SQL + "*1e0", Type: double})
		}
	}
	receive := func(text []byte) error { return emit(rowproof.Row{Text: text}) }
	if len(exact) > 0 {
		receive = splitFloats(len(fields), len(exact), emit)
	}
	return s.Stream(ctx, slices.Concat(fields, exact), tail, receive)
}

// splitFloats takes the exact values of the FLOAT columns off the end of each
// row. What remains is the server's own text, so the digest is unaffected.
func splitFloats(columns, floats int, emit func(rowproof.Row) error) func([]byte) error {
	cells := make([][]byte, columns+floats)
	values := make([]float32, floats)
	return func(text []byte) error {
		if err := mysqltext.SplitRow(cells, text); err != nil {
			return err
		}
		end := len(text)
		for i, exact := range cells[columns:] {
			end -= 1 + len(exact) // a DOUBLE's text is short enough for a one-byte length
			if values[i] = 0; exact == nil {
				continue
			}
			value, err := strconv.ParseFloat(string(exact), 64)
			if err != nil {
				return fmt.Errorf("read a FLOAT: %w", err)
			}
			values[i] = float32(value)
		}
		return emit(rowproof.Row{Text: text[:end], Floats: values})
	}
}
