package columnar

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// A packed row has a field for each column, and then the columns' texts. A number's
// field is 1 and the number, or zeros for NULL. A text's field is its length
// plus 1, or 0 for NULL, and then the bits of its FLOAT if it has one.
const numberField, lengthField, floatField = 9, 4, 4

// ErrMixedForms reports a column that is numbers in some pages, and text or other
// numbers in others. The [Packing] then prints that column, so a new start gets further.
var ErrMixedForms = fmt.Errorf("%w: a column is stored in several forms", ErrUnsuited)

// Packing turns rows into bytes at a fraction of the cost of printing them. It
// takes each column's form from the first page that it sees, of either table.
//
// Invariant: until a scan fails, rows with equal bytes have equal FLOATs, and equal
// text or, where it is very long, text with an equal hash.
type Packing struct {
	mu    sync.Mutex
	forms []form
}

// form is how a column is packed.
type form struct {
	// number is nil for text.
	number *mysqltext.Type
	floats bool
}

// agree checks some vectors against the columns' forms, and returns a copy of those.
func (p *Packing) agree(vectors []*Vector, dst []form) (_ []form, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, v := range vectors[len(p.forms):] {
		p.forms = append(p.forms, form{number: v.Type, floats: v.Floats != nil})
	}
	for i, v := range vectors {
		f := &p.forms[i]
		if f.floats != (v.Floats != nil) || f.floats && v.Type != nil {
			return nil, fmt.Errorf("%w: only some pages of a column have FLOATs", ErrUnsuited)
		}
		if f.number != nil && !sameForm(&Vector{Type: f.number}, v) {
			f.number, err = nil, ErrMixedForms
		}
	}
	return append(dst[:0], p.forms...), err
}

// Batch is a few consecutive rows. What it gives is valid until the next batch.
type Batch struct {
	Rows int
	// Bytes is about the size of their values.
	Bytes int

	reader *Reader
	// first is where the batch begins in the reader's vectors. paired points at those.
	first      int
	paired     []*Vector
	forms      []form
	rows, keys packer
}

// Scan passes a range of a side's rows to visit.
func (p *Packing) Scan(ctx context.Context, s Side, rows Range, visit func(*Batch) error) error {
	c := s.open(s.Columns, rows.From, rows.To)
	defer c.close()
	b := &Batch{paired: make([]*Vector, len(s.Paired))}
	for {
		atHand, err := c.fill(ctx)
		if atHand == 0 || err != nil {
			return err
		}
		b.reader = c.Reader
		for i, column := range s.Paired {
			b.paired[i] = &c.vectors[column]
		}
		if b.forms, err = p.agree(b.paired, b.forms); err != nil {
			return err
		}
		for b.first = 0; b.first < atHand; b.first += b.Rows {
			b.fit(min(atHand-b.first, batchRows))
			if err := visit(b); err != nil {
				return err
			}
		}
		c.advance(atHand)
	}
}

// fit takes so many rows, and halves them until their texts are short enough, or one row is left.
func (b *Batch) fit(rows int) {
	for b.Rows = rows; ; b.Rows /= 2 {
		b.Bytes = b.Rows * len(b.paired) * numberField
		for _, v := range b.paired {
			if v.Type == nil {
				b.Bytes += totalLength(v.Spans[b.first:][:b.Rows])
			}
		}
		if b.Bytes <= batchBytes || b.Rows == 1 {
			return
		}
	}
}

func totalLength(spans []Span) (length int) {
	for _, span := range spans {
		length += int(span.End - span.Start)
	}
	return length
}

// Pack gives the bytes of each row.
func (b *Batch) Pack() [][]byte { return b.rows.pack(b.paired, b.forms, b.first, b.Rows) }

// PackKeys gives the bytes of each row's key, which indexes Paired.
func (b *Batch) PackKeys(key []int) [][]byte {
	var fewVectors [4]*Vector
	var fewForms [4]form
	vectors, forms := fewVectors[:0], fewForms[:0]
	for _, i := range key {
		vectors = append(vectors, b.paired[i])
		forms = append(forms, b.forms[i])
	}
	return b.keys.pack(vectors, forms, b.first, b.Rows)
}

// HasNull reports whether any row has a NULL in the key.
func (b *Batch) HasNull(key []int) bool {
	return slices.ContainsFunc(key, func(i int) bool {
		valid := b.paired[i].Valid
		return valid != nil && slices.Contains(valid[b.first:][:b.Rows], 0)
	})
}

// Print passes some of the rows to emit, as a scan of the side would give them.
func (b *Batch) Print(from, to int, emit func(rowproof.Row) error) error {
	return b.reader.print(b.first+from, b.first+to, emit)
}

// Narrow returns a packing of only some columns, in the forms that they have now.
func (p *Packing) Narrow(columns []int) *Packing {
	p.mu.Lock()
	defer p.mu.Unlock()
	narrow := new(Packing)
	for _, i := range columns {
		narrow.forms = append(narrow.forms, p.forms[i])
	}
	return narrow
}

// Unpack turns bytes that [Batch.Pack] gave into a batch of that one row, as a side would have it.
// It gives nil if the bytes have only the hash of some text.
func (p *Packing) Unpack(s Side, packed []byte) *Batch {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := &Batch{Rows: 1, forms: slices.Clone(p.forms), reader: &Reader{vectors: make([]Vector, len(s.Columns))}}
	field, end := packed, uint32(fieldBytes(p.forms))
	for i, f := range p.forms {
		v := &b.reader.vectors[s.Paired[i]]
		b.paired = append(b.paired, v)
		if f.number != nil {
			*v = Vector{Rows: 1, Valid: field[:1], Type: f.number, Numbers: []int64{int64(binary.LittleEndian.Uint64(field[1:]))}}
			field = field[numberField:]
			continue
		}
		*v = Vector{Rows: 1, Valid: []byte{0}, Data: packed, Spans: []Span{{}}}
		if mark := binary.LittleEndian.Uint32(field); mark > longText {
			return nil
		} else if mark > 0 {
			v.Valid[0] = 1
			v.Spans[0] = Span{end, end + mark - 1}
			end += mark - 1
		}
		field = field[lengthField:]
		if f.floats {
			v.Floats = []float32{math.Float32frombits(binary.LittleEndian.Uint32(field))}
			field = field[floatField:]
		}
	}
	return b
}
