package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/huff0"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/internal/base/limits"
)

// pageEncoder builds version 1 pages for all the columns of one file.
type pageEncoder struct {
	codec *Codec
	// held is how many bytes the open row group takes.
	held int

	narrow                           []int32
	values, runs, body, small, other []byte
	huffman                          huff0.Scratch
}

func (e *pageEncoder) encodeIndexes(indexes []int32, words int) (values []byte, err error) {
	width := max(bits.Len(uint(words-1)), 1)
	e.runs, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(e.runs, indexes)
	e.values = append(append(e.values[:0], byte(width)), e.runs...)
	return e.values, err
}

func (e *pageEncoder) encodeLengths(lengths []int32) (_ []byte, err error) {
	e.values, err = new(delta.BinaryPackedEncoding).EncodeInt32(e.values[:0], lengths)
	return e.values, err
}

func (e *pageEncoder) encodeNumbers(numbers []int64, physical format.Type) (_ format.Encoding, values []byte, err error) {
	var packed delta.BinaryPackedEncoding
	e.values = e.values[:0]
	switch physical {
	case format.Float:
		for _, n := range numbers {
			e.values = binary.LittleEndian.AppendUint32(e.values, uint32(n))
		}
		return format.Plain, e.values, nil
	case format.Double:
		for _, n := range numbers {
			e.values = binary.LittleEndian.AppendUint64(e.values, uint64(n))
		}
		return format.Plain, e.values, nil
	case format.Int32:
		e.narrow = e.narrow[:0]
		for _, n := range numbers {
			e.narrow = append(e.narrow, int32(n))
		}
		e.values, err = packed.EncodeInt32(e.values, e.narrow)
	default:
		e.values, err = packed.EncodeInt64(e.values, numbers)
	}
	return format.DeltaBinaryPacked, e.values, err
}

// dataPage returns a page, and counts it in its chunk's description. Its values may go on in tail.
func (e *pageEncoder) dataPage(chunk *format.ColumnMetaData, how *packing, levels []byte, encoding format.Encoding, values, tail []byte) (page []byte, err error) {
	if e.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.runs, levels); err != nil {
		return nil, err
	}
	e.body = append(append(appendPlain(e.body[:0], e.runs), values...), tail...)
	nulls := int64(bytes.Count(levels, []byte{0}))
	chunk.NumValues += int64(len(levels))
	chunk.Statistics.NullCount += nulls
	return e.seal(chunk, how, encoding, e.body, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(len(levels)), Encoding: encoding, Statistics: format.Statistics{NullCount: nulls},
		DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	})})
}

func (e *pageEncoder) dictionaryPage(chunk *format.ColumnMetaData, words []byte, count int) ([]byte, error) {
	return e.seal(chunk, new(packing), format.Plain, words, format.PageHeader{
		Type:                 format.DictionaryPage,
		DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(count), Encoding: format.Plain}),
	})
}

func (e *pageEncoder) seal(chunk *format.ColumnMetaData, how *packing, encoding format.Encoding, body []byte, header format.PageHeader) ([]byte, error) {
	e.compress(how, encoding, body)
	if max(len(body), len(e.small)) > limits.Page {
		return nil, limits.Exceeded("a page", limits.Page, "bytes")
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(e.small))
	header.CRC = int32(crc32.ChecksumIEEE(e.small))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	if !slices.Contains(chunk.Encoding, encoding) {
		chunk.Encoding = append(chunk.Encoding, encoding)
	}
	chunk.TotalUncompressedSize += int64(len(head) + len(body))
	chunk.TotalCompressedSize += int64(len(head) + len(e.small))
	e.held += len(head) + len(e.small)
	return bytes.Join([][]byte{head, e.small}, nil), err // unlike slices.Concat, it does not clear its room first
}
