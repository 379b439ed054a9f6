package parquet_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

func nanosSince1970(seconds, nanos int64) *string {
	n := big.NewInt(seconds)
	return new(n.Add(n.Mul(n, big.NewInt(1e9)), big.NewInt(nanos)).String())
}

// spell prints a value as testdata/reference.py does.
func spell(v *mysqltext.Value) *string {
	switch v.Kind {
	case mysqltext.NullValue:
		return nil
	case mysqltext.DateValue, mysqltext.WallValue, mysqltext.InstantValue, mysqltext.SpanValue:
		return nanosSince1970(v.Int, v.Nanos)
	case mysqltext.TextValue, mysqltext.BytesValue:
		return new(fmt.Sprintf("%x", v.Bytes))
	case mysqltext.FloatValue, mysqltext.DoubleValue:
		if !math.IsNaN(v.Float) {
			return new(fmt.Sprintf("%016x", math.Float64bits(v.Float)))
		}
	default:
	}
	return new(string(v.AppendNatural(nil)))
}

func readForeign(t *testing.T, file []byte, codec *parquet.Codec) (columns [][]*string, err error) {
	f, err := parquet.OpenForeign(bytes.NewReader(file), int64(len(file)), codec)
	if err != nil {
		return nil, err
	}
	return spellColumns(t, f)
}

func streamForeign(t *testing.T, file []byte, codec *parquet.Codec) (columns [][]*string, err error) {
	f, err := parquet.OpenForeign(bytes.NewReader(file), int64(len(file)), codec)
	if err != nil {
		return nil, err
	}
	f.StreamEveryPage()
	return spellColumns(t, f)
}

func spellColumns(t *testing.T, f *parquet.Foreign) (columns [][]*string, err error) {
	for i := range f.Fields {
		values := []*string{}
		for share := range 3 { // so that reading also begins in the middle of a page
			to := f.Cut(share+1, 3, 0)
			next, err := f.Column(i, f.Cut(share, 3, 0), to)
			for err == nil && int64(len(values)) < to {
				var page columnar.Vector
				page, err = next()
				for row := 0; err == nil && row < page.Rows; row++ {
					var v mysqltext.Value
					err = f.Fields[i].Load(&v, &page, row)
					values = append(values, spell(&v))
				}
			}
			if err != nil {
				return nil, err
			}
		}
		columns = append(columns, values)
	}
	return columns, t.Context().Err()
}

func contentOf(t *testing.T, name string) []byte {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return content
}

func assertReadAsByPyarrow(t *testing.T, names []string) {
	var want [][][]*string
	require.NoError(t, json.Unmarshal(fixture.Tool(t, "ROWPROOF_TEST_PYTHON")(append([]string{"testdata/reference.py", "read"}, names...)...), &want))
	for i, name := range names {
		got, err := readForeign(t, contentOf(t, name), newCodec(t))
		require.NoError(t, err, name)
		require.Len(t, got, len(want[i]), name)
		for c := range got {
			require.Equal(t, want[i][c], got[c], "%s, column %d", name, c)
		}
		streamed, err := streamForeign(t, contentOf(t, name), newCodec(t))
		require.NoError(t, err, name)
		require.Equal(t, got, streamed, name)
	}
}

func TestEveryCodecEncodingAndTypeThatPyarrowWrites(t *testing.T) {
	dir := t.TempDir()
	fixture.Tool(t, "ROWPROOF_TEST_PYTHON")("testdata/reference.py", "write", dir)
	names, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.Len(t, names, 21)
	assertReadAsByPyarrow(t, names)
}

func TestApachesTestFiles(t *testing.T) {
	dir := fixture.Public(t, "parquet-testing")
	names, err := filepath.Glob(filepath.Join(dir, "*.parquet*"))
	require.NoError(t, err)
	names = slices.DeleteFunc(names, func(name string) bool {
		got, err := readForeign(t, contentOf(t, name), newCodec(t))
		switch strings.Split(filepath.Base(name), ".")[0] {
		case "datapage_v1-corrupt-checksum":
			assert.ErrorIs(t, err, parquet.ErrCorrupt)
			_, err = streamForeign(t, contentOf(t, name), newCodec(t))
			assert.ErrorIs(t, err, parquet.ErrCorrupt)
		case "list_columns":
			assert.ErrorContains(t, err, "column int64_list: the column is nested")
		case "uniform_encryption":
			assert.ErrorContains(t, err, "encrypted")
			assert.NotErrorIs(t, err, parquet.ErrCorrupt)
		case "int96_from_spark": // pyarrow overflows, so these come from the raw day and nanoseconds
			var want []*string
			libraryRows(t, contentOf(t, name), func(row parquetgo.Row) {
				if want = append(want, nil); !row[0].IsNull() {
					raw := row[0].Int96()
					want[len(want)-1] = nanosSince1970((int64(int32(raw[2]))-2_440_588)*86_400, int64(raw[1])<<32|int64(raw[0]))
				}
			})
			assert.Equal(t, [][]*string{want}, got)
			assert.Equal(t, "253402225200000000000", *got[0][2], "in the year 9999")
		default:
			return false
		}
		return true
	})
	require.Len(t, names, 16)
	assertReadAsByPyarrow(t, names)
}

type failingReader struct {
	io.ReaderAt
	err error
}

func (r *failingReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func TestAFailedReadIsNoGrainAndMovesNoCut(t *testing.T) {
	const rows = 100_000
	var file bytes.Buffer
	w := parquetgo.NewGenericWriter[struct{ ID int64 }](&file, parquetgo.PageBufferSize(8<<20))
	_, err := w.Write(make([]struct{ ID int64 }, rows))
	require.NoError(t, errors.Join(err, w.Close()))
	in := &failingReader{ReaderAt: bytes.NewReader(file.Bytes())}
	f, err := parquet.OpenForeign(in, int64(file.Len()), newCodec(t))
	require.NoError(t, err)
	grain, err := f.Grain()
	require.NoError(t, err)
	assert.EqualValues(t, rows, grain)

	in.err = errors.New("the disk failed")
	_, err = f.Grain()
	require.ErrorIs(t, err, in.err)
	assert.Zero(t, f.Cut(2, 4, grain), "its one page is not split")
	assert.EqualValues(t, rows/2, f.Cut(2, 4, 0))
}

// These files have no CRC, so a flip may change a value. It must do nothing worse.
func TestNoBitFlipInAForeignFilePanicsOrTakesMuchMemory(t *testing.T) {
	codec := newCodec(t)
	for writer, pattern := range map[string]string{"duckdb-v2": "stamps.parquet", "pyarrow-exact": "times.parquet", "spark-int96": "stamps/*.parquet"} {
		names, err := filepath.Glob(filepath.Join(fixture.Foreign(t, writer), pattern))
		require.NoError(t, err)
		file := contentOf(t, names[0])
		whole, err := readForeign(t, file, codec)
		require.NoError(t, err)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for bit := range fixture.Each(8 * len(file)) {
			file[bit/8] ^= 1 << (bit % 8)
			if got, err := readForeign(t, file, codec); err == nil {
				require.Len(t, got[0], len(whole[0]), "%s, bit %d: rows were lost in silence", writer, bit)
			}
			if got, err := streamForeign(t, file, codec); err == nil {
				require.Len(t, got[0], len(whole[0]), "%s, bit %d: streamed rows were lost in silence", writer, bit)
			}
			file[bit/8] ^= 1 << (bit % 8)
		}
		runtime.ReadMemStats(&after)
		assert.Less(t, after.Sys-before.Sys, uint64(200<<20))
	}
}
