package spill

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rowproof/rowproof/internal/base/work"
)

const (
	mostBlock   = 256 << 10
	entryBytes  = 16
	headerBytes = 8
	// runBuffer is the memory that reading or writing one run takes.
	runBuffer = 32 << 10
)

// LongValue is the size in bytes from which [Sorter.Each] does not reuse a value's memory.
const LongValue = 8 << 20

// Sorter orders records by their keys' bytes, within a budget of memory. Add
// may be called from many goroutines.
type Sorter struct {
	dir    string
	memory int64

	// One batch fills while another goroutine sorts and writes the other.
	filling sync.Mutex
	batch   *batch
	writing errgroup.Group
	spare   *batch

	file *File
	size int64
	runs []run
}

// run is a sorted stretch of the file.
type run struct{ offset, size int64 }

// NewSorter returns a Sorter that spills into dir. Close it.
func NewSorter(dir string, memory int64) *Sorter {
	block := int(min(memory/16+1, mostBlock))
	return &Sorter{dir: dir, memory: memory, batch: &batch{blockSize: block}, spare: &batch{blockSize: block}}
}

// Close frees the file and the memory.
func (s *Sorter) Close() {
	if _ = s.writing.Wait(); s.file != nil {
		s.file.Close()
	}
	s.file, s.batch, s.spare = nil, nil, nil
}

// Add copies a record.
func (s *Sorter) Add(key, value []byte) error {
	s.filling.Lock()
	defer s.filling.Unlock()
	if s.batch.add(key, value); s.batch.bytes < s.memory/2 {
		return nil
	}
	if err := s.awaitFile(); err != nil {
		return err
	}
	full := s.batch
	s.batch, s.spare = s.spare, full
	s.writing.Go(func() error { return work.Guard(func() error { return s.writeBatch(full) }) })
	return nil
}

// AddToFile is like Add, but makes no copy in memory. It is for the few values that are very long.
func (s *Sorter) AddToFile(key, value []byte) error {
	s.filling.Lock()
	defer s.filling.Unlock()
	if err := s.awaitFile(); err != nil {
		return err
	}
	own := bytes.Clone(key) // or every key of the caller's would escape to the heap
	return s.writeRun(func(write func(key, value []byte) error) error { return write(own, value) })
}

// awaitFile returns once there is a file, and no batch is being written to it.
func (s *Sorter) awaitFile() error {
	err := s.writing.Wait()
	if err == nil && s.file == nil {
		s.file, err = Create(s.dir)
	}
	return err
}

func (s *Sorter) writeBatch(b *batch) error {
	defer b.reset()
	return s.writeRun(b.each)
}

func (s *Sorter) writeRun(records func(visit func(key, value []byte) error) error) error {
	out, start := bufio.NewWriterSize(io.NewOffsetWriter(s.file, s.size), 4*runBuffer), s.size
	err := records(func(key, value []byte) error {
		// A bufio.Writer keeps its first error, so the last write reports it.
		_, _ = out.Write(appendHeader(out.AvailableBuffer(), key, value))
		_, _ = out.Write(key)
		_, err := out.Write(value)
		s.size += int64(headerBytes + len(key) + len(value))
		return Advise(err)
	})
	s.runs = append(s.runs, run{start, s.size - start})
	return cmp.Or(err, Advise(out.Flush()))
}

// Each passes every record to visit, in order. Its slices are valid only
// during the call, except that a value of [LongValue] or more may be kept. No Add may be running.
func (s *Sorter) Each(ctx context.Context, visit func(key, value []byte) error) error {
	if err := s.writing.Wait(); err != nil {
		return err
	}
	if s.file == nil {
		return s.batch.each(checking(ctx, visit))
	}
	if err := s.writeBatch(s.batch); err != nil {
		return err
	}
	s.batch, s.spare = nil, nil
	for widest := int(max(s.memory/runBuffer, 16)); len(s.runs) > widest; {
		first := s.runs[:widest]
		s.runs = s.runs[widest:]
		if err := s.writeRun(func(write func(key, value []byte) error) error { return merge(s.file, first, checking(ctx, write)) }); err != nil {
			return err
		}
	}
	return merge(s.file, s.runs, checking(ctx, visit))
}

// checking makes visit stop soon after ctx ends.
func checking(ctx context.Context, visit func(key, value []byte) error) func(key, value []byte) error {
	calls := 0
	return func(key, value []byte) error {
		if calls++; calls%1024 == 1 && ctx.Err() != nil {
			return ctx.Err()
		}
		return visit(key, value)
	}
}

func appendHeader(dst, key, value []byte) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, uint32(len(key))), uint32(len(value)))
}

// batch is records in memory. They lie in blocks, which never move as it grows.
type batch struct {
	blockSize int
	blocks    [][]byte
	used      int // blocks
	entries   []entry
	bytes     int64
}

type entry struct {
	prefix        uint64 // of the key, which settles most comparisons
	block, offset uint32
}

func prefixOf(key []byte) uint64 {
	var first [8]byte
	copy(first[:], key)
	return binary.BigEndian.Uint64(first[:])
}

func (b *batch) add(key, value []byte) {
	size := headerBytes + len(key) + len(value)
	if b.used == 0 || len(b.blocks[b.used-1])+size > cap(b.blocks[b.used-1]) {
		if b.used == len(b.blocks) {
			b.blocks = append(b.blocks, nil)
		}
		if cap(b.blocks[b.used]) < size {
			b.blocks[b.used] = make([]byte, 0, max(size, b.blockSize))
		}
		if b.used > 0 { // the room left behind is spent too
			b.bytes += int64(cap(b.blocks[b.used-1]) - len(b.blocks[b.used-1]))
		}
		b.used++
	}
	block := &b.blocks[b.used-1]
	b.entries = append(b.entries, entry{prefixOf(key), uint32(b.used - 1), uint32(len(*block))})
	*block = append(append(appendHeader(*block, key, value), key...), value...)
	b.bytes += int64(size + entryBytes)
}

func (b *batch) record(e entry) (key, value []byte) {
	data := b.blocks[e.block][e.offset:]
	keyEnd := headerBytes + int(binary.LittleEndian.Uint32(data))
	return data[headerBytes:keyEnd], data[keyEnd : keyEnd+int(binary.LittleEndian.Uint32(data[4:]))]
}

func (b *batch) each(visit func(key, value []byte) error) error {
	slices.SortFunc(b.entries, func(x, y entry) int {
		if x.prefix != y.prefix {
			return cmp.Compare(x.prefix, y.prefix)
		}
		keyX, _ := b.record(x)
		keyY, _ := b.record(y)
		return bytes.Compare(keyX, keyY)
	})
	for _, e := range b.entries {
		if err := visit(b.record(e)); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) reset() {
	for i, block := range b.blocks {
		if b.blocks[i] = block[:0]; cap(block) > b.blockSize {
			b.blocks[i] = nil
		}
	}
	b.used, b.entries, b.bytes = 0, b.entries[:0], 0
}
