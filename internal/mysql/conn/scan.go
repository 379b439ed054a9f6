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
	selected := Select(fields, exactFloats)
	return s.Stream(ctx, selected.sent, tail, selected.Receive(emit))
}

// Selection is what a scan has the server send of each row.
type Selection struct {
	// sent ends with so many exact values of FLOATs.
	sent   []Field
	floats int
}

// Select gives the selection of [Session.Scan].
func Select(fields []Field, exactFloats bool) Selection {
	var exact []Field
	for _, field := range fields {
		if exactFloats && field.Type.Kind == mysqltext.Float {
			double := mysqltext.Type{Name: "double", Kind: mysqltext.Double, Scale: mysqltext.Free}
			// Adding 0e0 would widen it too, but turn -0 into 0.
			exact = append(exact, Field{SQL: field.SQL + "*1e0", Type: double})
		}
	}
	return Selection{sent: slices.Concat(fields, exact), floats: len(exact)}
}

// Columns is the width of the server's reply.
func (c Selection) Columns() int { return len(c.sent) }

// SQL gives the statement for a batch. tail follows the columns.
func (c Selection) SQL(s *Session, tail string) string { return s.selectSQL(c.sent, tail) }

// Receive returns what takes the server's rows, and passes them on.
func (c Selection) Receive(emit func(rowproof.Row) error) func(text []byte) error {
	if c.floats > 0 {
		return splitFloats(len(c.sent)-c.floats, c.floats, emit)
	}
	return func(text []byte) error { return emit(rowproof.Row{Text: text}) }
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
