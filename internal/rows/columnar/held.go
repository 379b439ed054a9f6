package columnar

import (
	"bytes"
	"context"
	"slices"

	"github.com/rowproof/rowproof"
)

// Held is rows in memory.
type Held []rowproof.Row

// HeldBytes is about what a row takes there.
func HeldBytes(row rowproof.Row) int64 {
	const overhead = 64
	return int64(len(row.Text) + 4*len(row.Floats) + overhead)
}

// Add keeps a copy of a row. It never fails.
func (h *Held) Add(row rowproof.Row) error {
	*h = append(*h, rowproof.Row{Text: bytes.Clone(row.Text), Floats: slices.Clone(row.Floats)})
	return nil
}

// Part gives the rows, any number of times.
func (h *Held) Part() rowproof.Part {
	rows := *h
	return rowproof.Part{Size: int64(len(rows)), Scan: func(_ context.Context, emit func(rowproof.Row) error) error {
		for _, row := range rows {
			if err := emit(row); err != nil {
				return err
			}
		}
		return nil
	}}
}
