package mysqldump

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"github.com/rowproof/rowproof/internal/base/spill"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/store"
)

const (
	// blockBytes is the most text that is decompressed in vain to reach a small table.
	blockBytes = 128 << 10
	// blocksAhead evens out the pace of the decompressor and of the index.
	blocksAhead = 8
	// memoryShare divides the run's budget. The rest is for the comparison, and the other side's spool.
	memoryShare = 16
)

// spool keeps the text of a stream, which cannot seek, so that any stretch can be read again.
// Each block is compressed by itself, and all but the last have blockBytes of text.
type spool struct {
	stored *spill.Buffer
	// starts has the offset in stored of each block, and then of the end.
	starts []int64
}

func newSpool(opts Options) *spool {
	memory := cmp.Or(opts.Memory, spill.DefaultMemory) / memoryShare
	return &spool{stored: spill.NewBuffer(opts.TempDir, memory), starts: []int64{0}}
}

// add takes the next block, compressed.
func (s *spool) add(packed []byte) error {
	if err := s.stored.Append(packed); err != nil {
		return err
	}
	s.starts = append(s.starts, s.stored.Size())
	return nil
}

// open gives a reader for one goroutine. Call it after the last add.
func (s *spool) open(context.Context) (store.File, error) {
	return &spoolReader{spool: s, current: -1}, nil
}

type spoolReader struct {
	spool *spool
	// text is that of the block numbered current.
	current      int64
	text, packed []byte
}

func (r *spoolReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if err := r.load(at / blockBytes); err != nil {
			return n, err
		}
		inBlock := int(at % blockBytes)
		if inBlock >= len(r.text) {
			return n, io.EOF
		}
		n += copy(p[n:], r.text[inBlock:])
	}
	return n, nil
}

func (r *spoolReader) load(block int64) (err error) {
	starts := r.spool.starts
	if block == r.current {
		return nil
	}
	if block+1 >= int64(len(starts)) {
		return io.EOF
	}
	size := int(starts[block+1] - starts[block])
	if cap(r.packed) < size {
		r.packed = make([]byte, size, 2*size)
	}
	r.current = -1
	if _, err := r.spool.stored.ReadAt(r.packed[:size], starts[block]); err != nil {
		return err
	}
	if r.text, err = s2.Decode(r.text[:cap(r.text)], r.packed[:size]); err != nil {
		return err
	}
	r.current = block
	return nil
}

func (*spoolReader) Close() error { return nil }

// block is some of a stream's text, on its way into a spool.
type block struct {
	text, packed []byte
	// isPacked gets one result each time that the block is filled.
	isPacked chan error
}

func (b *block) pack() error {
	b.packed = s2.Encode(b.packed[:cap(b.packed)], b.text)
	return nil
}

// spooler reads a stream's text, and keeps all of it in a spool. Ahead of it,
// one goroutine decompresses the stream, and others compress its blocks.
type spooler struct {
	spool      *spool
	done       <-chan struct{}
	full, free chan *block
	packing    errgroup.Group
	// err is why the stream's goroutine stopped. It may be read once full is closed.
	err error

	current *block
	unread  []byte
}

// startSpooler reads stream until it ends, or ctx does. Nothing waits for its goroutine, since a read of stdin cannot be interrupted.
func startSpooler(ctx context.Context, name string, stream io.Reader, into *spool, threads int) *spooler {
	s := &spooler{spool: into, done: ctx.Done(), full: make(chan *block, blocksAhead), free: make(chan *block, blocksAhead)}
	s.packing.SetLimit(threads)
	for range blocksAhead {
		s.free <- &block{text: make([]byte, blockBytes), isPacked: make(chan error, 1)}
	}
	go func() {
		defer close(s.full)
		s.err = work.Guard(func() error { return s.decompress(ctx, name, stream) })
	}()
	return s
}

// decompress fails with io.EOF when all is well.
func (s *spooler) decompress(ctx context.Context, name string, stream io.Reader) error {
	buffered := bufio.NewReaderSize(stream, blockBytes)
	start, err := buffered.Peek(startBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	in, err := dumptext.NewInput(name, CompressionOf(string(start)), buffered)
	if err != nil {
		return err
	}
	defer in.Close()
	for {
		var b *block
		select {
		case b = <-s.free:
		case <-ctx.Done():
			return ctx.Err()
		}
		size := 0
		for size < blockBytes && err == nil {
			var n int
			n, err = in.Read(b.text[size:blockBytes])
			size += n
		}
		b.text = b.text[:size]
		s.packing.Go(func() error {
			b.isPacked <- work.Guard(b.pack)
			return nil
		})
		s.full <- b
		if err != nil {
			return err
		}
	}
}

func (s *spooler) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		if err := s.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *spooler) nextBlock() error {
	if s.current != nil {
		s.free <- s.current
		s.current = nil
	}
	select {
	case b, open := <-s.full:
		if !open {
			return s.err
		}
		s.current, s.unread = b, b.text
		if err := <-b.isPacked; err != nil {
			return err
		}
		return s.spool.add(b.packed)
	case <-s.done:
		return context.Canceled
	}
}
