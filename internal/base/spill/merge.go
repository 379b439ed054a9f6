package spill

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// head is the next record of a run. Its value stays unread, so that many runs
// of large rows do not hold one each.
type head struct {
	in        *bufio.Reader
	prefix    uint64
	key       []byte
	valueSize int
	header    [headerBytes]byte
}

func (h *head) advance() (more bool, err error) {
	if _, err := io.ReadFull(h.in, h.header[:]); errors.Is(err, io.EOF) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	h.valueSize = int(binary.LittleEndian.Uint32(h.header[4:]))
	h.key, err = readInto(h.key, h.in, int(binary.LittleEndian.Uint32(h.header[:])))
	h.prefix = prefixOf(h.key)
	return true, err
}

func readInto(buffer []byte, in io.Reader, size int) ([]byte, error) {
	if size >= LongValue {
		buffer = make([]byte, size) // unlike Grow, it need not clear new memory
	}
	buffer = slices.Grow(buffer[:0], size)[:size]
	_, err := io.ReadFull(in, buffer)
	return buffer, err
}

func (h *head) before(other *head) bool {
	return h.prefix < other.prefix || h.prefix == other.prefix && bytes.Compare(h.key, other.key) < 0
}

// sink restores the heap below index i.
func sink(heap []*head, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

func merge(file io.ReaderAt, runs []run, visit func(key, value []byte) error) error {
	var heap []*head
	for _, r := range runs {
		h := &head{in: bufio.NewReaderSize(io.NewSectionReader(file, r.offset, r.size), int(min(r.size, runBuffer)))}
		if more, err := h.advance(); err != nil {
			return err
		} else if more {
			heap = append(heap, h)
		}
	}
	for i := len(heap) / 2; i >= 0; i-- {
		sink(heap, i)
	}
	var value []byte
	for len(heap) > 0 {
		h := heap[0]
		var err error
		if value, err = readInto(value, h.in, h.valueSize); err != nil {
			return err
		}
		if err := visit(h.key, value); err != nil {
			return err
		}
		if len(value) >= LongValue {
			value = nil
		}
		if more, err := h.advance(); err != nil {
			return err
		} else if !more {
			heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
		}
		sink(heap, 0)
	}
	return nil
}
