package parquet

// Parquet stores a page as one raw Snappy block, and the library decodes only whole blocks.
// So each few elements are made a block of their own, which begins with what they may refer back to.

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// snappyWindow is as far back as Google's compressor refers. The format allows more.
	snappyWindow = 64 << 10
	// An element begins with a tag, whose low bits give its kind.
	snappyLiteral, snappyCopy1, snappyCopy2 = 0, 1, 2
	// A literal's tag has its length if that is at most shortLiteral.
	shortLiteral = 60
)

var errSnappy = errors.New("it is not Snappy")

type snappyStream struct {
	stored storedBytes
	in     *bufio.Reader
	size   int
	// decoded has the window, and then from at the bytes that Read has yet to give.
	decoded []byte
	at      int
	given   int
	block   []byte
	isWhole bool
}

func newSnappyStream(stored storedBytes, size int) (*snappyStream, error) {
	s := &snappyStream{stored: stored, in: stored.open(), size: size}
	claimed, err := binary.ReadUvarint(s.in)
	if err != nil || claimed != uint64(size) {
		return nil, errSnappy
	}
	return s, nil
}

func (s *snappyStream) Read(p []byte) (int, error) {
	if s.at == len(s.decoded) {
		if err := s.decodeSome(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.decoded[s.at:])
	s.at += n
	s.given += n
	return n, nil
}

func (s *snappyStream) decodeSome() error {
	if s.isWhole {
		return io.EOF
	}
	elements, err := s.in.Peek(streamBytes)
	if len(elements) == 0 {
		return err
	}
	length, size := measureSnappy(elements)
	if length == 0 {
		return s.decodeWhole()
	}
	window := s.decoded[max(len(s.decoded)-snappyWindow, 0):]
	s.block = binary.AppendUvarint(s.block[:0], uint64(len(window)+size))
	if len(window) > 0 {
		s.block = append(s.block, (shortLiteral+1)<<2|snappyLiteral)
		s.block = binary.LittleEndian.AppendUint16(s.block, uint16(len(window)-1))
		s.block = append(s.block, window...)
	}
	s.block = append(s.block, elements[:length]...)
	s.at = len(window)
	if s.decoded, err = snappy.Decode(roomFor(s.decoded, len(window)+size), s.block); err != nil {
		s.at = 0
		return err
	}
	_, err = s.in.Discard(length)
	return err
}

// decodeWhole is for a block with elements that Google's compressor does not write.
func (s *snappyStream) decodeWhole() error {
	stored := s.stored
	block, err := stored.cut(int(stored.end - stored.start))
	if err != nil {
		*stored.failure = err
		return err
	}
	whole, err := stored.file.codec.decompress(format.Snappy, nil, block, s.size)
	if err != nil || s.given > len(whole) {
		return errSnappy
	}
	s.decoded, s.at, s.isWhole = whole, s.given, true
	return nil
}

// measureSnappy gives the length of the first elements, and the size that they decode to.
// It stops at one that is cut short, or that may refer beyond the window.
func measureSnappy(elements []byte) (length, size int) {
	for length < len(elements) && size < 2*streamBytes {
		tag := int(elements[length])
		var takes, gives int
		switch tag & 3 {
		case snappyCopy1:
			takes, gives = 2, 4+tag>>2&7
		case snappyCopy2:
			takes, gives = 3, 1+tag>>2
		case snappyLiteral:
			extra := max(tag>>2+1-shortLiteral, 0)
			gives = 1 + tag>>2
			if extra > 0 {
				gives = 1 + int(bitsAt(elements[length+1:], 0, uint(8*extra)))
			}
			takes = 1 + extra + gives
		default:
			return length, size
		}
		if takes > len(elements)-length {
			break
		}
		length += takes
		size += gives
	}
	return length, size
}
