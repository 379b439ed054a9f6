package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/stretchr/testify/require"
)

// snappyInBlocks compresses each 64 KB alone, as Google's compressor does.
func snappyInBlocks(plain []byte) []byte {
	stored := binary.AppendUvarint(nil, uint64(len(plain)))
	for block := range slices.Chunk(plain, snappyWindow) {
		packed := snappy.Encode(nil, block)
		_, n := binary.Uvarint(packed)
		stored = append(stored, packed[n:]...)
	}
	return stored
}

func TestASnappyStreamGivesWhatWasCompressed(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	for round := range 20 {
		var plain []byte
		for size := 1 + random.IntN(1<<20); len(plain) < size; {
			length := 1 + random.IntN(1<<random.IntN(18))
			from := random.IntN(len(plain) + 1)
			plain = append(plain, plain[from:min(from+length, len(plain))]...)
			for range length >> random.IntN(8) {
				plain = append(plain, byte(random.Uint32()))
			}
		}
		for i, stored := range [][]byte{snappyInBlocks(plain), snappy.Encode(nil, plain)} {
			file := &container{in: bytes.NewReader(stored), codec: new(Codec)}
			stream, err := newSnappyStream(storedBytes{file: file, end: int64(len(stored)), failure: new(error)}, len(plain))
			require.NoError(t, err)
			got, err := io.ReadAll(stream)
			require.NoError(t, err)
			require.True(t, bytes.Equal(plain, got), "round %d, compressor %d", round, i)
			if i == 0 {
				require.False(t, stream.isWhole, "round %d", round)
			}
		}
	}
}
