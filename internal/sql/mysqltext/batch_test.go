package mysqltext_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// requireAsOneByOne gives each row just the room that a batch may use, and so notices a write into the next.
func requireAsOneByOne(t *testing.T, values []int64, printAll func(mysqltext.Batch), printOne func([]byte, int64) []byte) {
	t.Helper()
	batch := mysqltext.Batch{Text: make([]byte, len(values)*mysqltext.NumberRoom)}
	for i := range values {
		batch.Ends = append(batch.Ends, (len(values)-1-i)*mysqltext.NumberRoom)
	}
	printAll(batch)
	for i, n := range values {
		got := batch.Text[(len(values)-1-i)*mysqltext.NumberRoom : batch.Ends[i]]
		if want := mysqltext.AppendCell(nil, printOne(nil, n)); string(want) != string(got) {
			require.Equal(t, string(want), string(got), "the value %d", n)
		}
	}
}

// anyNumbers has every size, round numbers, and their neighbours.
func anyNumbers(random *rand.Rand) []int64 {
	values := []int64{0, math.MinInt64, math.MaxInt64}
	for range 3000 {
		n := int64(random.Uint64()) >> random.IntN(64)
		power := int64(math.Pow10(random.IntN(19)))
		values = append(values, n, n/power*power, power-1+random.Int64N(3))
	}
	return values
}

func TestABatchPrintsIntegersAndDecimalsAsOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for scale := range 19 {
		values := anyNumbers(random)
		integer := &mysqltext.Type{Unsigned: scale%2 == 0}
		requireAsOneByOne(t, values, func(b mysqltext.Batch) { b.AppendInts(integer, values) }, integer.AppendInt)

		decimal := &mysqltext.Type{Scale: scale}
		requireAsOneByOne(t, values, func(b mysqltext.Batch) { b.AppendDecimals(decimal, values) },
			func(dst []byte, n int64) []byte { return decimal.AppendDecimal(dst, mysqltext.Int128Of(n)) })
	}
}

func TestABatchPrintsDatesAndTimesAsOneByOne(t *testing.T) {
	const microsPerDay = 86_400_000_000
	random := rand.New(rand.NewPCG(2, 0))
	for scale := range 7 {
		values := anyNumbers(random)
		for _, year := range []int{1, 1901, 2100, 10_000} {
			edge := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
			values = append(values, edge-1, edge, edge/microsPerDay-1, edge/microsPerDay)
		}
		for day := int64(-26_000 + scale); day < 48_000; day += 7 {
			unit := int64(math.Pow10(6 - scale))
			values = append(values, day, day*microsPerDay+random.Int64N(microsPerDay)/unit*unit)
		}
		typ := &mysqltext.Type{Scale: scale}
		requireAsOneByOne(t, values, func(b mysqltext.Batch) { b.AppendDates(values) }, mysqltext.AppendDate)
		requireAsOneByOne(t, values, func(b mysqltext.Batch) { b.AppendDateTimes(typ, values) }, typ.AppendDateTime)
		requireAsOneByOne(t, values, func(b mysqltext.Batch) { b.AppendTimes(typ, values) }, typ.AppendTime)
	}
}

func TestABatchPrintsDoublesAsTheStandardLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	var values []int64
	for range 40_000 {
		anyDigits := math.Ldexp(1+random.Float64(), random.IntN(44)-12)
		fewDigits := float64(random.Int64()>>random.IntN(63)) / math.Pow10(random.IntN(17))
		// A few binary places can lie halfway between two decimals.
		fewBits := math.Ldexp(float64(random.Int64()>>(10+random.IntN(53))), -random.IntN(54))
		for _, v := range []float64{anyDigits, fewDigits, fewBits, -fewDigits} {
			n := int64(math.Float64bits(v))
			values = append(values, n-1, n, n+1)
		}
		values = append(values, int64(random.Uint64()))
	}
	requireAsOneByOne(t, values, func(b mysqltext.Batch) { b.AppendDoubles(values) }, func(dst []byte, n int64) []byte {
		v := math.Float64frombits(uint64(n))
		if abs := math.Abs(v); abs >= 1e-15 && abs < 1e15 {
			return strconv.AppendFloat(dst, v, 'f', -1, 64)
		}
		return mysqltext.AppendDouble(dst, v)
	})
}
