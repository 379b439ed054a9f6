package parquet

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/rowproof/rowproof/internal/rows/columnar"
)

const (
	// mostWords bounds a dictionary. Beyond it, zstd does as well for less time.
	mostWords = 4096
	// A table of slots starts small, since most tables are, and is kept at most a quarter full.
	leastSlots, slotsPerWord = 64, 4
)

// dictionary numbers the distinct strings of one chunk. A lookup takes a third of the time of a map's.
type dictionary struct {
	// plain has the words in PLAIN encoding.
	plain []byte
	words []columnar.Span
	// slots is a hash table with linear probing, of words' numbers plus 1. Its length is a power of two.
	slots []uint16
}

func (d *dictionary) reset() {
	d.plain, d.words = d.plain[:0], d.words[:0]
	d.slots = make([]uint16, leastSlots)
}

// find gives a word's number, or -1 and the slot where it belongs.
func (d *dictionary) find(word []byte) (number int32, slot uint64) {
	mask := uint64(len(d.slots) - 1)
	for slot = xxh3.Hash(word) & mask; d.slots[slot] != 0; slot = (slot + 1) & mask {
		number = int32(d.slots[slot]) - 1
		if at := d.words[number]; string(d.plain[at.Start:at.End]) == string(word) {
			return number, slot
		}
	}
	return -1, slot
}

// add takes a new word, and the slot that find gave. There must be fewer than mostWords.
func (d *dictionary) add(word []byte, slot uint64) (number int32) {
	d.plain = appendPlain(d.plain, word)
	d.words = append(d.words, columnar.Span{Start: uint32(len(d.plain) - len(word)), End: uint32(len(d.plain))})
	d.slots[slot] = uint16(len(d.words))
	if len(d.words)*slotsPerWord > len(d.slots) {
		d.slots = make([]uint16, 2*len(d.slots))
		for i, at := range d.words {
			_, slot := d.find(d.plain[at.Start:at.End])
			d.slots[slot] = uint16(i + 1)
		}
	}
	return int32(len(d.words) - 1)
}

func appendPlain(dst, value []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
}
