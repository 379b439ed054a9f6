package mysqltext_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// drawNumber gives digits with so many decimals. Half the time one character is another, often a neighbour of the digits.
func drawNumber(random *rand.Rand, decimals int) []byte {
	text := strconv.AppendInt(nil, int64(random.Uint64())>>random.IntN(64), 10)
	if decimals > 0 {
		text = fmt.Appendf(text, ".%0*d", decimals, random.Int64N(int64(math.Pow10(decimals))))
	}
	if others := []byte{'0', '/', ':', '.', '-', 0xB0, byte(random.Uint32())}; random.IntN(2) == 0 {
		text[random.IntN(len(text))] = others[random.IntN(len(others))]
	}
	return text
}

func TestTheShortcutsReadWhatThePlainWaysDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	bigint := mysqltext.Type{Kind: mysqltext.Int, Length: 64}
	double := mysqltext.Type{Kind: mysqltext.Double, Scale: mysqltext.Free}
	for range 100_000 {
		text := drawNumber(random, 0)
		want, _ := strconv.ParseInt(string(text), 10, 64)
		got, err := bigint.ParseInt(text)
		require.Equal(t, strconv.FormatInt(want, 10) == string(text), err == nil, "%q", text)
		require.True(t, err != nil || got == want, "%q", text)

		decimal := mysqltext.Type{Kind: mysqltext.Decimal, Length: 1 + random.IntN(18), Unsigned: random.IntN(4) == 0}
		decimal.Scale = random.IntN(decimal.Length + 1)
		if random.IntN(8) == 0 {
			decimal.Pad = decimal.Length + min(decimal.Scale, 1)
		}
		text = drawNumber(random, decimal.Scale)
		wide, errWide := decimal.ParseDecimal(text)
		got, err = decimal.ParseUnscaled(text)
		require.Equal(t, errWide, err, "%q", text)
		require.Equal(t, wide, mysqltext.Int128Of(got), "%q", text)

		text = drawNumber(random, random.IntN(8))
		if exact, _ := strconv.ParseFloat(string(text), 64); math.Abs(exact) < 1e15 && math.Abs(exact) > 1e-15 {
			v, err := double.ParseFloat(text)
			require.Equal(t, strconv.FormatFloat(exact, 'f', -1, 64) == string(text), err == nil, "%q", text)
			require.True(t, err != nil || v == exact, "%q", text)
		}
	}
}

func TestAShortCellIsTheNextCell(t *testing.T) {
	for first := range 256 {
		for _, length := range []int{0, 1, first, first + 1, first + 2, 300} {
			row := append([]byte{byte(first)}, make([]byte, 300)...)[:length]
			want, wantRest, whole := mysqltext.NextCell(row)
			value, rest, ok := mysqltext.ShortCell(row)
			require.Equal(t, whole && first < mysqltext.Null, ok)
			if ok {
				require.Equal(t, [][]byte{want, wantRest}, [][]byte{value, rest})
			}
		}
	}
}
