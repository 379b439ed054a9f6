package parquet_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/rows/columnar"
)

// longRow has its columns in the order of their names, as a schema does.
type longRow struct {
	Plain   int64    `parquet:"a"`
	Delta   *int32   `parquet:"b"`
	Flag    *bool    `parquet:"c"`
	Split   *float64 `parquet:"d"`
	Text    *string  `parquet:"e"`
	Lengths *string  `parquet:"f"`
	Word    *string  `parquet:"g"`
}

func longSchema() *parquetgo.Schema {
	optional := func(node parquetgo.Node, in encoding.Encoding) parquetgo.Node {
		return parquetgo.Optional(parquetgo.Encoded(node, in))
	}
	return parquetgo.NewSchema("long", parquetgo.Group{
		"a": parquetgo.Encoded(parquetgo.Int(64), &parquetgo.Plain),
		"b": optional(parquetgo.Int(32), &parquetgo.DeltaBinaryPacked),
		"c": optional(parquetgo.Leaf(parquetgo.BooleanType), &parquetgo.Plain),
		"d": optional(parquetgo.Leaf(parquetgo.DoubleType), &parquetgo.ByteStreamSplit),
		"e": optional(parquetgo.String(), &parquetgo.Plain),
		"f": optional(parquetgo.String(), &parquetgo.DeltaLengthByteArray),
		"g": optional(parquetgo.String(), &parquetgo.RLEDictionary),
	})
}

// onePageEach writes each column as one page.
func onePageEach[T any](t *testing.T, rows []T, options ...parquetgo.WriterOption) []byte {
	var file bytes.Buffer
	w := parquetgo.NewGenericWriter[T](&file, append(options, parquetgo.PageBufferSize(1<<30))...)
	_, err := w.Write(rows)
	require.NoError(t, errors.Join(err, w.Close()))
	return file.Bytes()
}

// longRows gives rows, and each column's spelling. NULLs come singly and in runs, and a few texts are longer than a batch.
func longRows(random *rand.Rand, count int) (rows []longRow, want [][]*string) {
	want = make([][]*string, 7)
	for i := range count {
		text := strings.Repeat(strconv.Itoa(random.IntN(5000)), random.IntN(8))
		if random.IntN(4000) == 0 {
			text = strings.Repeat(text+"x", 200_000/(len(text)+1))
		}
		word := strconv.Itoa(i / 700 * random.IntN(1+i/5000))
		row := longRow{Plain: random.Int64() - math.MaxInt64/2}
		spelled := make([]*string, len(want))
		spelled[0] = new(strconv.FormatInt(row.Plain, 10))
		if nullShare := []int{0, 5, 10, 1}[i/4500%4]; random.IntN(10) >= nullShare {
			row.Delta, row.Flag, row.Split = new(int32(random.Uint32())>>(i/300%32)), new(random.IntN(1+i/2000) == 0), new(random.Float64())
			row.Text, row.Lengths, row.Word = &text, &text, &word
			spelled[1], spelled[2], spelled[3] = new(fmt.Sprint(*row.Delta)), new(fmt.Sprint(*row.Flag)), new(fmt.Sprintf("%016x", math.Float64bits(*row.Split)))
			spelled[4], spelled[5], spelled[6] = new(hex.EncodeToString([]byte(text))), new(hex.EncodeToString([]byte(text))), new(hex.EncodeToString([]byte(word)))
		}
		rows = append(rows, row)
		for c := range want {
			want[c] = append(want[c], spelled[c])
		}
	}
	return rows, want
}

func TestALongPageStreamsTheValuesThatWereWritten(t *testing.T) {
	for seed, codec := range []compress.Codec{&parquetgo.Uncompressed, &parquetgo.Snappy, &parquetgo.Zstd, &parquetgo.Gzip} {
		for version := 1; version <= 2; version++ {
			random := rand.New(rand.NewPCG(uint64(seed), uint64(version)))
			rows, want := longRows(random, 20_000+random.IntN(5000))
			got, err := streamForeign(t, onePageEach(t, rows, longSchema(), parquetgo.Compression(codec), parquetgo.DataPageVersion(version)), newCodec(t))
			require.NoError(t, err, "%s, version %d", codec, version)
			for c := range want {
				require.True(t, assert.ObjectsAreEqual(want[c], got[c]), "%s, version %d, column %d", codec, version, c)
			}
		}
	}
}

type textRow struct {
	Text string `parquet:"text,plain"`
}

func textRows(count int) []textRow {
	rows := make([]textRow, count)
	for i := range rows {
		rows[i].Text = fmt.Sprintf("%0100d", i)
	}
	return rows
}

func TestALongPageIsNeverHeldWhole(t *testing.T) {
	const rows = 400_000 // 40 MB
	file := onePageEach(t, textRows(rows), parquetgo.Compression(&parquetgo.Gzip))
	f, err := parquet.OpenForeign(bytes.NewReader(file), int64(len(file)), newCodec(t))
	require.NoError(t, err)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	next, err := f.Column(0, 0, rows)
	require.NoError(t, err)
	for read := 0; read < rows; {
		batch, err := next()
		require.NoError(t, err)
		read += batch.Rows
		require.Equal(t, fmt.Sprintf("%0100d", read-1), string(batch.Bytes(batch.Rows-1)))
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20))
}

// dyingDisk fails every read after so many.
type dyingDisk struct {
	io.ReaderAt
	reads int
}

var errDisk = errors.New("the disk failed")

func (d *dyingDisk) ReadAt(p []byte, offset int64) (int, error) {
	if d.reads--; d.reads < 0 {
		return 0, errDisk
	}
	return d.ReaderAt.ReadAt(p, offset)
}

func TestAFailedReadInALongPageIsNeverDamage(t *testing.T) {
	rows, _ := longRows(rand.New(rand.NewPCG(9, 0)), 6000)
	for i, codec := range []compress.Codec{&parquetgo.Uncompressed, &parquetgo.Snappy, &parquetgo.Zstd, &parquetgo.Gzip} {
		for version := 1; version <= 2; version++ {
			file := onePageEach(t, rows, longSchema(), parquetgo.Compression(codec), parquetgo.DataPageVersion(version))
			disk := &dyingDisk{ReaderAt: bytes.NewReader(file), reads: math.MaxInt}
			f, err := parquet.OpenForeign(disk, int64(len(file)), newCodec(t))
			require.NoError(t, err)
			f.StreamEveryPage()
			for column := range f.Fields {
				for reads := range 100 {
					disk.reads = reads
					if err = readColumn(f, column); err == nil {
						break
					}
					require.ErrorIs(t, err, errDisk, "codec %d, version %d, column %d, read %d", i, version, column, reads)
					require.NotErrorIs(t, err, parquet.ErrCorrupt)
				}
				require.NoError(t, err)
			}
		}
	}
}

func readColumn(f *parquet.Foreign, column int) error {
	next, err := f.Column(column, 0, f.Rows())
	for read := 0; err == nil && int64(read) < f.Rows(); {
		var batch columnar.Vector
		batch, err = next()
		read += batch.Rows
	}
	return err
}
