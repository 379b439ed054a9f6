package dumptext

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/rowproof/rowproof/internal/base/limits"
)

const bufferBytes = 256 << 10

// ErrShort is a parser's request for more of the file.
var ErrShort = errors.New("the file is cut short in the middle of a row or a statement. Dump the table again")

// Input is a stretch of a file, decompressed.
type Input struct {
	name   string
	reader io.Reader
	close  func()
	stored counter
	// ruler is needed only to parse rows. Without one, the parser must bound what it asks for.
	ruler *ruler

	buffer []byte
	// unread is the rest of buffer, and starts at offset in the file.
	unread []byte
	offset int64
	atEnd  bool
}

// counter notes how much of the stored file has been read.
type counter struct {
	io.Reader
	bytes atomic.Int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

// NewInput reads all of a stream, whose compression is "", ".gz" or ".zst". Close it.
func NewInput(name, compression string, stored io.Reader) (*Input, error) {
	in := &Input{name: name, close: func() {}}
	in.stored.Reader = stored
	var err error
	switch compression {
	case "":
		in.reader = &in.stored
	case ".gz":
		in.reader, err = gzip.NewReader(bufio.NewReaderSize(&in.stored, 64<<10))
	case ".zst":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(&in.stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(limits.Window)); err == nil {
			in.reader, in.close = decoder, decoder.Close
		}
	default:
		return nil, Faultf(name, -1, "rowproof reads .gz and .zst, not %s. Decompress the file", compression)
	}
	if err != nil {
		return nil, in.readFault(0, err)
	}
	return in, nil
}

// Close lets go of the file.
func (in *Input) Close() { in.close() }

// Offset is where the unread text starts.
func (in *Input) Offset() int64 { return in.offset }

// Unread gives the text that has been fetched and not consumed. It is valid until the next Step or More.
func (in *Input) Unread() []byte { return in.unread }

// AtEnd reports whether nothing follows the unread text.
func (in *Input) AtEnd() bool { return in.atEnd }

// Read gives the text as it comes. Do not mix it with Step and More.
func (in *Input) Read(p []byte) (int, error) {
	n, err := in.reader.Read(p)
	in.offset += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		err = in.readFault(in.offset, err)
	}
	return n, err
}

func (in *Input) readFault(offset int64, err error) error {
	if _, placed := errors.AsType[*Fault](err); placed { // the stream is another Input's text
		return err
	}
	_, fromDisk := errors.AsType[*fs.PathError](err)
	switch {
	case fromDisk, in.reader == &in.stored:
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = fmt.Errorf("%w. Decompress the file first: zstd -d --long=31", limits.Exceeded("the file's zstd window", limits.Window, "bytes"))
	default:
		err = fmt.Errorf("the file does not decompress (%w), so it is damaged or cut short. Copy it again", err)
	}
	return &Fault{in.name, offset, err}
}

// makeRoom grows the buffer to hold the longest row.
func (in *Input) makeRoom(ctx context.Context) error {
	if len(in.buffer) < LongRow || in.ruler == nil {
		if len(in.unread) >= len(in.buffer)/2 {
			in.buffer = make([]byte, max(2*len(in.buffer), bufferBytes))
		}
		return nil
	}
	if len(in.unread) < len(in.buffer) {
		return nil
	}
	length, err := in.ruler.measure(ctx, in.offset)
	if err != nil {
		return err
	}
	size := length + bufferBytes // the parser looks a little past the row
	if size <= len(in.buffer) {
		return Faultf(in.name, in.offset, "%d MiB of text here is no row as a dump has one. Dump the table again", len(in.buffer)>>20)
	}
	if err := in.ruler.hold(ctx, length); err != nil {
		return err
	}
	runtime.GC() // the copies of the last long row would otherwise stay beside this one's
	in.buffer = make([]byte, size)
	return nil
}

// fill reads more after what is unread.
func (in *Input) fill(ctx context.Context) error {
	if err := in.makeRoom(ctx); err != nil {
		return err
	}
	have := copy(in.buffer, in.unread)
	// Not io.ReadFull, which reports a short file as a decompressor does a damaged one.
	for have < len(in.buffer) && !in.atEnd {
		n, err := in.reader.Read(in.buffer[have:])
		have += n
		if in.atEnd = errors.Is(err, io.EOF); err != nil && !in.atEnd {
			return in.readFault(in.offset+int64(have), err)
		}
	}
	in.unread = in.buffer[:have]
	return ctx.Err()
}

// Step gives parse what is unread, with more each time that it asks, and
// consumes what it used. On an error, used is where the fault lies.
func (in *Input) Step(ctx context.Context, parse func(data []byte) (used int, err error)) error {
	for {
		used, err := parse(in.unread)
		switch {
		case err == nil:
			in.Consume(used)
			return nil
		case !errors.Is(err, ErrShort):
			return &Fault{in.name, in.offset + int64(used), err}
		case in.atEnd:
			return &Fault{in.name, in.offset + int64(len(in.unread)), err}
		}
		if err := in.fill(ctx); err != nil {
			return err
		}
	}
}

// Consume passes over n of the unread bytes.
func (in *Input) Consume(n int) {
	in.unread = in.unread[n:]
	in.offset += int64(n)
}

// roomForCells empties a parser's cells. For a long row it allocates once, since growing by steps leaves five times as much behind.
func roomForCells(cells, data []byte) []byte {
	if len(data) > LongRow && cap(cells) < len(data) {
		return make([]byte, 0, len(data))
	}
	return cells[:0]
}

// More reports whether anything is left to read.
func (in *Input) More(ctx context.Context) (bool, error) {
	if len(in.unread) == 0 && !in.atEnd {
		if err := in.fill(ctx); err != nil {
			return false, err
		}
	}
	return len(in.unread) > 0, nil
}
