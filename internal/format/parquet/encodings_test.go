package parquet

import (
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/stretchr/testify/require"
)

func TestUnpackingByWordsGivesTheFieldsThatSingleBitsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for width := range uint(65) {
		for _, count := range []int{1, 7, 8, 64, 65} {
			data := make([]byte, (count*int(width)+7)/8+random.IntN(2)*9)
			for i := range data {
				data[i] = byte(random.Uint32())
			}
			want, got := make([]int64, count), make([]int64, count)
			for bit := range uint(count) * width {
				want[bit/width] |= int64(data[bit/8]>>(bit%8)&1) << (bit % width)
			}
			unpack(got, data, width)
			require.Equal(t, want, got, "width %d", width)
		}
	}
}

func TestDeltasDecodeToWhatTheLibraryEncoded(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for width := range 65 {
		want := make([]int64, 1+random.IntN(600))
		for i := range want {
			want[i] = 3*int64(i) + int64(random.Uint64()>>(64-width))
		}
		data, err := new(delta.BinaryPackedEncoding).EncodeInt64(nil, want)
		require.NoError(t, err)
		got, _, ok := decodeDeltas(nil, data, len(want))
		require.True(t, ok)
		require.Equal(t, want, got, "width %d", width)
	}
}
