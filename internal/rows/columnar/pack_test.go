package columnar_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows/columnar"
)

// packAll packs the rows of some sides, and starts again whenever a column turns out to need printing.
func packAll(t *testing.T, packing *columnar.Packing, sides ...columnar.Side) (packed [][]byte) {
	t.Helper()
	for _, side := range sides {
		for _, rows := range side.Divide(1) {
			err := packing.Scan(t.Context(), side, rows, func(b *columnar.Batch) error {
				for _, row := range b.Pack() {
					packed = append(packed, bytes.Clone(row))
				}
				return nil
			})
			if errors.Is(err, columnar.ErrMixedForms) {
				return packAll(t, packing, sides...)
			}
			require.NoError(t, err)
		}
	}
	return packed
}

func TestRowsPackAlikeJustIfTheyPrintAlikeAndUnpackToTheirText(t *testing.T) {
	// The lengths are around the fixed move's, and one that cuts a batch short.
	longer := column{draw: func(r *rand.Rand) value {
		return text(strings.Repeat(pick(r, "a", "\x00"), pick(r, 0, 47, 48, 49, 255, 256, 5000)))
	}}
	kinds := append(slices.Clone(everyKind), longer, longer)
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		columns := []column{pick(random, kinds...), pick(random, kinds...), pick(random, kinds...)}
		var rows []row
		for range random.IntN(300) {
			rows = append(rows, drawRow(random, columns))
		}
		ours, theirs := scattered(random, columns, 0, rows), scattered(random, columns, 0, reversed(rows))
		theirs.Columns, theirs.Paired = reversed(theirs.Columns), reversed(theirs.Paired)

		packing := new(columnar.Packing)
		packed := packAll(t, packing, ours, theirs)
		require.Len(t, packed, 2*len(rows), "seed %d", seed)
		for i, r := range rows {
			require.Equal(t, packed[i], packed[len(packed)-1-i], "seed %d", seed)
			var got []string
			for _, side := range []columnar.Side{ours, theirs} {
				require.NoError(t, packing.Unpack(side, packed[i]).Print(0, 1, func(r rowproof.Row) error {
					got = append(got, spell(r))
					return nil
				}))
			}
			require.Equal(t, []string{spell(printed(columns, r)), spell(printed(reversed(columns), reversed(r)))}, got, "seed %d", seed)
		}
	}
}

func TestValuesThatAreStoredAlikeDoNotPackAlike(t *testing.T) {
	tenths := column{numbers: typeOf("decimal(18,1)")}
	for name, sides := range map[string][]columnar.Side{
		"signed and unsigned": {oneFile([]column{ints}, row{signed(-1)}), oneFile([]column{naturals}, row{unsigned(-1)})},
		"two scales":          {oneFile([]column{cents}, row{decimal(15, 2)}), oneFile([]column{tenths}, row{decimal(15, 1)})},
		"a number and a date": {oneFile([]column{ints}, row{signed(0)}), oneFile([]column{dates}, row{number(0, "1970-01-01")})},
	} {
		packed := packAll(t, new(columnar.Packing), sides...)
		assert.NotEqual(t, packed[0], packed[1], name)
	}
}

func TestAColumnWithFLOATsInSomePagesOnlyIsRefused(t *testing.T) {
	for _, columns := range [][2]column{{floats, texts}, {texts, floats}} {
		side := sideOf(1, fileOf(columns[:1], []row{{float(1)}}, 1), fileOf(columns[1:], []row{{float(1)}}, 1))
		err := new(columnar.Packing).Scan(t.Context(), side, columnar.Range{To: 2}, func(*columnar.Batch) error { return nil })
		assert.ErrorIs(t, err, columnar.ErrUnsuited)
	}
}

func TestAVeryLongTextCountsInFullAndDoesNotUnpack(t *testing.T) {
	const shortest = 16 << 10 // that is packed as its hash
	for _, length := range []int{shortest - 1, shortest, 1 << 20} {
		long := strings.Repeat("a", length-1)
		side := oneFile([]column{texts, texts}, row{text(long + "a"), text("x")}, row{text(long + "b"), text("x")}, row{text(long + "a"), text("x")})
		packing := new(columnar.Packing)
		packed := packAll(t, packing, side)
		assert.NotEqual(t, packed[0], packed[1])
		assert.Equal(t, packed[0], packed[2])
		assert.Equal(t, length < shortest, packing.Unpack(side, packed[0]) != nil)
	}
}
