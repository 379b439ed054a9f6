package columnar

import (
	"context"
	"math"

	"github.com/rowproof/rowproof"
)

// Column gives the next vector of one column, with at least one row. It is valid until the next call.
type Column func() (Vector, error)

// Reader steps through some columns together.
type Reader struct {
	columns []Column
	vectors []Vector
	left    int64

	printer printer
	floats  []float32
}

// NewReader returns a reader of so many rows.
func NewReader(columns []Column, rows int64) *Reader {
	return &Reader{columns: columns, vectors: make([]Vector, len(columns)), left: rows}
}

// fill returns how many rows every column has at hand. It is 0 at the end.
func (r *Reader) fill(ctx context.Context) (rows int, err error) {
	rows = int(min(r.left, math.MaxInt32))
	for i := 0; i < len(r.vectors) && rows > 0; i++ {
		if r.vectors[i].Rows == 0 {
			if r.vectors[i], err = r.columns[i](); err != nil {
				return 0, err
			}
		}
		rows = min(rows, r.vectors[i].Rows)
	}
	return rows, ctx.Err()
}

func (r *Reader) advance(rows int) {
	for i := range r.vectors {
		r.vectors[i].Take(rows)
	}
	r.left -= int64(rows)
}

// Scan passes each row to emit.
func (r *Reader) Scan(ctx context.Context, emit func(rowproof.Row) error) error {
	for {
		rows, err := r.fill(ctx)
		if err == nil {
			err = r.print(0, rows, emit)
		}
		if err != nil || rows == 0 {
			return err
		}
		r.advance(rows)
	}
}

// print passes some of the rows at hand to emit.
func (r *Reader) print(from, to int, emit func(rowproof.Row) error) error {
	var few [8]*Vector
	floats := few[:0]
	for i := range r.vectors {
		if r.vectors[i].Floats != nil {
			floats = append(floats, &r.vectors[i])
		}
	}
	p := &r.printer
	p.measure(r.vectors, from, to)
	for from < to {
		rows := p.print(r.vectors, from, min(to-from, batchRows))
		for i, end := range p.ends[:rows] {
			r.floats = r.floats[:0]
			for _, v := range floats {
				r.floats = append(r.floats, v.Floats[from+i])
			}
			if err := emit(rowproof.Row{Text: p.text[p.starts[i]:end:end], Floats: r.floats}); err != nil {
				return err
			}
		}
		from += rows
	}
	return nil
}
