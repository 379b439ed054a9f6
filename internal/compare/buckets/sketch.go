package buckets

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

const (
	// Each row goes into one cell of each band. Together they give back about 600 rows.
	bands, bandCells = 3, 256
	// mostSketched is the longest row that can be given back.
	mostSketched = 4 << 10
	blockBytes   = 32
)

// Sketch is an invertible Bloom lookup table of rows. The difference of two
// gives back the rows that only one side has, if they are few, so that no second pass is needed.
type Sketch struct{ cells [bands * bandCells]sketchCell }

type sketchCell struct {
	rows, length int64
	hash         Hash
	// blocks is the XOR of the rows, each padded with zeros.
	blocks []block
}

type block [blockBytes / 8]uint64

func (b *block) xor(w, x, y, z uint64) {
	b[0] ^= w
	b[1] ^= x
	b[2] ^= y
	b[3] ^= z
}

// count adds all but the rows' bytes, and returns so many blocks for those.
func (c *sketchCell) count(rows, length int64, hash Hash, blocks int) []block {
	c.rows += rows
	c.length += length
	c.hash.Hi += hash.Hi
	c.hash.Lo += hash.Lo
	for len(c.blocks) < blocks {
		c.blocks = append(c.blocks, block{})
	}
	return c.blocks[:blocks]
}

// onlyRow returns the row of a cell that holds just one, of either side.
func (c *sketchCell) onlyRow() (row []byte, ok bool) {
	length := c.length * c.rows
	if c.rows*c.rows != 1 || length < 0 || length > int64(blockBytes*len(c.blocks)) {
		return nil, false
	}
	for _, b := range c.blocks {
		for _, word := range b {
			row = binary.LittleEndian.AppendUint64(row, word)
		}
	}
	row = row[:length]
	return row, Hash(xxh3.Hash128(row)) == c.hash.times(c.rows)
}

// Add adds a row, given with its XXH3-128.
func (s *Sketch) Add(hash Hash, row []byte) { s.add(1, hash, row) }

func (s *Sketch) add(sign int64, hash Hash, row []byte) {
	length, signed := sign*int64(len(row)), hash.times(sign)
	if len(row) > mostSketched {
		row = nil
	}
	blocks := (len(row) + blockBytes - 1) / blockBytes
	a := s.cells[hash.Lo%bandCells].count(sign, length, signed, blocks)
	b := s.cells[bandCells+hash.Lo>>8%bandCells].count(sign, length, signed, blocks)
	c := s.cells[2*bandCells+hash.Lo>>16%bandCells].count(sign, length, signed, blocks)
	xorThrice(a, b, c, row)
}

// xorThrice takes a third of the time of three calls of subtle.XORBytes, for rows of a few hundred bytes.
func xorThrice(a, b, c []block, row []byte) {
	b, c = b[:len(a)], c[:len(a)]
	var padded [blockBytes]byte
	copy(padded[:], row[len(row)&^(blockBytes-1):])
	for i := range a {
		from := &padded
		if len(row) >= blockBytes {
			from, row = (*[blockBytes]byte)(row), row[blockBytes:]
		}
		order := binary.LittleEndian
		w, x, y, z := order.Uint64(from[:]), order.Uint64(from[8:]), order.Uint64(from[16:]), order.Uint64(from[24:])
		a[i].xor(w, x, y, z)
		b[i].xor(w, x, y, z)
		c[i].xor(w, x, y, z)
	}
}

func (h Hash) times(n int64) Hash { return Hash{h.Hi * uint64(n), h.Lo * uint64(n)} }

// Merge adds the rows of other.
func (s *Sketch) Merge(other *Sketch) { s.merge(other, 1) }

func (s *Sketch) merge(other *Sketch, sign int64) {
	for i := range other.cells {
		if c := &other.cells[i]; c.rows != 0 {
			blocks := s.cells[i].count(sign*c.rows, sign*c.length, c.hash.times(sign), len(c.blocks))
			for k, b := range c.blocks {
				blocks[k].xor(b[0], b[1], b[2], b[3])
			}
		}
	}
}

// Difference returns the rows that only s has, and those that only other has. It uses up s.
func (s *Sketch) Difference(other *Sketch) (only [2][][]byte, ok bool) {
	s.merge(other, -1)
	for found := true; found && len(only[0])+len(only[1]) <= len(s.cells); {
		found, ok = false, true
		for i := range s.cells {
			c := &s.cells[i]
			ok = ok && c.rows == 0 && c.hash == Hash{}
			row, alone := c.onlyRow()
			if !alone {
				continue
			}
			side := (1 - c.rows) / 2
			only[side], found = append(only[side], row), true
			s.add(-c.rows, c.hash.times(c.rows), row)
		}
	}
	return only, ok
}
