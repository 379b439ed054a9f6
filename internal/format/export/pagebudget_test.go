package export

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
)

func schemaThatTakes(bytes int64) *Schema {
	return &Schema{files: []describedFile{{readerBytes: 1}, {readerBytes: bytes}}}
}

func TestLargePagesAreReadByFewerThreads(t *testing.T) {
	budget := newPageBudget(400)
	for bytes, want := range map[int64]int{0: 8, 12: 8, 30: 3, 100: 1, 1000: 1} {
		assert.Equal(t, want, budget.threads(schemaThatTakes(bytes), 8), "%d bytes for each", bytes)
	}
}

func TestTablesShareTheBudgetForPages(t *testing.T) {
	budget := newPageBudget(400)
	var held atomic.Int64
	var parts []rowproof.Part
	for _, bytes := range []int64{60, 30, 60, 30, 100, 30} {
		scan := func(context.Context, func(rowproof.Row) error) error {
			defer held.Add(-bytes)
			assert.LessOrEqual(t, held.Add(bytes), int64(100))
			time.Sleep(5 * time.Millisecond)
			return nil
		}
		parts = append(parts, budget.limit(schemaThatTakes(bytes), []rowproof.Part{{Scan: scan}})...)
	}
	require.NoError(t, work.Each(t.Context(), len(parts), len(parts), func(ctx context.Context, i int) error { return parts[i].Scan(ctx, nil) }))
}
