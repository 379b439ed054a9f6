package columnar

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

const (
	// movedText is the longest text that is copied by a fixed move, which may write past its end.
	movedText = 48
	// A text of longText bytes or more is not copied. Its XXH3-128 stands for it.
	longText  = 16 << 10
	hashBytes = 16
)

// packer lays out batches of packed rows, a column at a time.
type packer struct {
	data []byte
	// ends are where the rows' texts end so far.
	starts, ends [batchRows]int
	packed       [batchRows][]byte
	number       []byte
}

func fieldBytes(forms []form) (size int) {
	for _, f := range forms {
		switch {
		case f.number != nil:
			size += numberField
		case f.floats:
			size += lengthField + floatField
		default:
			size += lengthField
		}
	}
	return size
}

func (p *packer) pack(vectors []*Vector, forms []form, first, rows int) [][]byte {
	p.layOut(vectors, forms, first, rows)
	starts, field := p.starts[:rows], 0
	for i, v := range vectors {
		switch {
		case forms[i].number != nil:
			packNumbers(p.data[field:], starts, v, first)
			field += numberField
			continue
		case v.Type != nil:
			p.packPrinted(field, rows, v, first)
		default:
			p.packTexts(field, rows, v, first)
		}
		field += lengthField
		if forms[i].floats {
			for row, start := range starts {
				binary.LittleEndian.PutUint32(p.data[start+field:], math.Float32bits(v.Floats[first+row]))
			}
			field += floatField
		}
	}
	for row, start := range starts {
		p.packed[row] = p.data[start:p.ends[row]]
	}
	return p.packed[:rows]
}

// layOut gives each row room for its fields and its longest texts.
func (p *packer) layOut(vectors []*Vector, forms []form, first, rows int) {
	fields := fieldBytes(forms)
	sizes, room := p.ends[:rows], fields+movedText
	clear(sizes)
	for i, v := range vectors {
		if v.Type == nil {
			for row, span := range v.Spans[first:][:len(sizes)] {
				sizes[row] += int(min(span.End-span.Start, longText))
			}
		} else if forms[i].number == nil {
			room += mysqltext.NumberRoom
		}
	}
	total := 0
	for row, size := range sizes {
		p.starts[row], p.ends[row] = total, total+fields
		total += room + size
	}
	p.data = slices.Grow(p.data[:0], total)[:total]
}

func packNumbers(data []byte, starts []int, v *Vector, first int) {
	for row, n := range v.Numbers[first:][:len(starts)] {
		field := (*[numberField]byte)(data[starts[row]:])
		field[0] = 1
		binary.LittleEndian.PutUint64(field[1:], uint64(n))
	}
	if v.Valid != nil {
		for row, valid := range v.Valid[first:][:len(starts)] {
			data[starts[row]] = valid
		}
	}
}

func (p *packer) packTexts(field, rows int, v *Vector, first int) {
	data, texts := p.data, v.Data
	starts, ends := p.starts[:rows], p.ends[:rows]
	for row, span := range v.Spans[first:][:rows] {
		at, size := ends[row], span.End-span.Start
		binary.LittleEndian.PutUint32(data[starts[row]+field:], size+1)
		switch {
		case size <= movedText && int(span.Start)+movedText <= len(texts):
			to, from := (*[movedText]byte)(data[at:]), (*[movedText]byte)(texts[span.Start:])
			// The compiler makes a call of any longer move that may overlap.
			*(*[16]byte)(to[:]) = [16]byte(from[:])
			*(*[16]byte)(to[16:]) = [16]byte(from[16:])
			*(*[16]byte)(to[32:]) = [16]byte(from[32:])
		case size < longText:
			copy(data[at:], texts[span.Start:span.End])
		default:
			*(*[hashBytes]byte)(data[at:]) = xxh3.Hash128(texts[span.Start:span.End]).Bytes()
			size = hashBytes
		}
		ends[row] = at + int(size)
	}
	if v.Valid != nil {
		for row, valid := range v.Valid[first:][:rows] {
			data[starts[row]+field] -= 1 - valid // a NULL is empty, so it has been marked 1
		}
	}
}

// packPrinted packs numbers as their text.
func (p *packer) packPrinted(field, rows int, v *Vector, first int) {
	for row := range rows {
		mark := 0
		if !v.IsNull(first + row) {
			p.number = AppendNumber(p.number[:0], v.Type, v.Numbers[first+row])
			p.ends[row] += copy(p.data[p.ends[row]:], p.number)
			mark = len(p.number) + 1
		}
		binary.LittleEndian.PutUint32(p.data[p.starts[row]+field:], uint32(mark))
	}
}
