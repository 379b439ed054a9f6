package parquet

import (
	"bufio"
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
)

// streamBytes are read, or decompressed, at a time.
const streamBytes = 128 << 10

// storedBytes is a stretch of a file that is read in pieces.
type storedBytes struct {
	file       *container
	start, end int64
	// failure is why the file could not be read. A decompressor would report that as wrong bytes.
	failure *error
}

func (s storedBytes) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.file.readAt(p, offset); err != nil {
		*s.failure = err
		return 0, err
	}
	return len(p), nil
}

func (s storedBytes) open() *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(s, s.start, s.end-s.start), streamBytes)
}

// cut reads the first bytes, and leaves the rest.
func (s *storedBytes) cut(count int) ([]byte, error) {
	if count < 0 || int64(count) > s.end-s.start {
		return nil, corrupt("a page's header is wrong")
	}
	first := make([]byte, count)
	err := s.file.readAt(first, s.start)
	s.start += int64(count)
	return first, err
}

func (s storedBytes) crc() (int32, error) {
	sum := crc32.NewIEEE()
	_, err := s.open().WriteTo(sum)
	return int32(sum.Sum32()), err
}

// canStream reports whether a codec's output can be had in pieces. The library for LZ4 takes only whole blocks.
func canStream(codec format.CompressionCodec) bool {
	return slices.Contains([]format.CompressionCodec{format.Uncompressed, format.Snappy, format.Zstd, format.Gzip, format.Brotli}, codec)
}

// pageStream gives a page's decompressed bytes.
type pageStream struct {
	queue[byte]
	in io.Reader
	// left is how many have yet to be decompressed, if the page's header is right.
	left int
}

func newPageStream(stored storedBytes, codec format.CompressionCodec, size int) (_ *pageStream, err error) {
	s := &pageStream{left: size}
	s.more = s.decompress
	switch {
	case stored.start == stored.end: // Spark's page of NULLs only
		s.in = bytes.NewReader(nil)
	case codec == format.Snappy:
		s.in, err = newSnappyStream(stored, size)
	case codec == format.Zstd: // with no goroutines, it needs no closing
		s.in, err = zstd.NewReader(stored.open(), zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true))
	case codec == format.Gzip:
		s.in, err = gzip.NewReader(stored.open())
	case codec == format.Brotli:
		s.in = brotli.NewReader(stored.open())
	default:
		s.in = stored.open()
	}
	return s, err
}

// decompress makes room only as bytes come, since a damaged page can claim any length for a value.
func (s *pageStream) decompress(held []byte, missing int) []byte {
	count := min(max(min(missing, len(held)), streamBytes), s.left)
	longer := slices.Grow(held, count)[:len(held)+count]
	if _, err := io.ReadFull(s.in, longer[len(held):]); err != nil {
		s.left = 0
		s.in = nil
		return held
	}
	s.left -= count
	return longer
}

// finish reports whether the page has its size, and passes its codec's own checksum.
func (s *pageStream) finish() bool {
	if s.in == nil {
		return false
	}
	rest, err := io.CopyN(io.Discard, s.in, int64(s.left)+1)
	return rest == int64(s.left) && errors.Is(err, io.EOF)
}
