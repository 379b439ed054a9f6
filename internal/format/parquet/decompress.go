package parquet

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// mostBlockRatio is more than Snappy or LZ4 can shrink anything by.
const mostBlockRatio = 256

// decompress gives exactly size bytes, in dst if they fit. It allocates for
// size only where the stored bytes make it plausible.
func (c *Codec) decompress(codec format.CompressionCodec, dst, stored []byte, size int) (out []byte, err error) {
	if size == 0 && len(stored) == 0 {
		return dst[:0], nil // Spark's page of NULLs only
	}
	block := size >= 0 && size/mostBlockRatio <= len(stored)
	switch codec {
	case format.Uncompressed:
		out = dst[:0]
		out = append(out, stored...)
	case format.Snappy:
		if claimed, _ := snappy.DecodedLen(stored); block && claimed == size {
			out, err = snappy.Decode(roomFor(dst, size), stored)
		}
	case format.Zstd:
		var header zstd.Header
		if size >= 0 && header.Decode(stored) == nil && (!header.HasFCS || header.FrameContentSize <= uint64(size)) {
			out, err = c.decoder.DecodeAll(stored, roomFor(dst, int(header.FrameContentSize))[:0])
		}
	case format.Gzip:
		var in *gzip.Reader
		if in, err = gzip.NewReader(bytes.NewReader(stored)); err == nil {
			out, err = readUpTo(dst, in, size)
		}
	case format.Brotli:
		out, err = readUpTo(dst, brotli.NewReader(bytes.NewReader(stored)), size)
	case format.Lz4, format.Lz4Raw:
		if block {
			out, err = decompressLZ4(roomFor(dst, size), stored, codec == format.Lz4)
		}
	default:
		return nil, unsupported("its codec", codec)
	}
	if err != nil || len(out) != size {
		return nil, corrupt("a page does not decompress to its %d bytes", size)
	}
	return out, nil
}

// roomFor returns size bytes, in dst if they fit. A column's pages are of much
// the same size, so with a little to spare one buffer serves them all. The last
// bytes let the printer copy a short value in whole words.
func roomFor(dst []byte, size int) []byte {
	if cap(dst) < size {
		return make([]byte, size, size+size/32+64)
	}
	return dst[:size]
}

func readUpTo(dst []byte, in io.Reader, size int) ([]byte, error) {
	out := bytes.NewBuffer(dst[:0])
	_, err := out.ReadFrom(io.LimitReader(in, int64(size)+1))
	return out.Bytes(), err
}

// decompressLZ4 tries Hadoop's framing first for the legacy codec, which some writers left out.
func decompressLZ4(out, stored []byte, legacy bool) ([]byte, error) {
	done, rest := 0, stored
	for legacy && len(rest) >= 8 {
		size, length := int(binary.BigEndian.Uint32(rest)), int(binary.BigEndian.Uint32(rest[4:]))
		if length > len(rest)-8 || size > len(out)-done {
			break
		}
		if n, err := lz4.UncompressBlock(rest[8:8+length], out[done:done+size]); err != nil || n != size {
			break
		}
		if done, rest = done+size, rest[8+length:]; len(rest) == 0 {
			return out[:done], nil
		}
	}
	n, err := lz4.UncompressBlock(stored, out)
	return out[:max(n, 0)], err
}
