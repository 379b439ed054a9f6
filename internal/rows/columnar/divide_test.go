package columnar_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/rows/columnar"
)

func TestRangesCoverEachRowOnceWhereverPagesStart(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var table columnar.Table
		var total int64
		for range random.IntN(5) {
			f := columnar.File{Rows: pick(random, 0, 1, random.Int64N(1e6)), Grain: pick[int64](random, 0, 1e5)}
			for start := int64(0); start < f.Rows && random.IntN(20) > 0; start += random.Int64N(2e5) {
				f.Starts = append(f.Starts, start)
			}
			table.Files = append(table.Files, f)
			total += f.Rows
		}
		var next int64
		for _, rows := range table.Divide(1 + random.IntN(8)) {
			require.Equal(t, next, rows.From, "seed %d", seed)
			require.True(t, rows.From < rows.To || total == 0, "seed %d", seed)
			next = rows.To
		}
		require.Equal(t, total, next, "seed %d", seed)
	}
}

func TestACutMovesToANearbyStartOfAPage(t *testing.T) {
	table := columnar.Table{Files: []columnar.File{{Rows: 100_000}, {Rows: 900_000, Starts: []int64{0, 350_000, 800_000}}}}
	assert.Equal(t, []columnar.Range{{From: 0, To: 450_000}, {From: 450_000, To: 1_000_000}}, table.Divide(1))
}
