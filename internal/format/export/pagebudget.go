package export

import (
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
)

// pageShare is the divisor of the memory budget for one side's pages.
const pageShare = 4

// pageBudget has fewer threads read at once where a writer has made large pages. One always may.
type pageBudget struct {
	bytes int64
	room  *semaphore.Weighted
}

func newPageBudget(memory int64) *pageBudget {
	bytes := max(memory/pageShare, 1)
	return &pageBudget{bytes: bytes, room: semaphore.NewWeighted(bytes)}
}

func (b *pageBudget) perThread(s *Schema) int64 {
	most := int64(1)
	for _, f := range s.files {
		most = max(most, f.readerBytes)
	}
	return min(most, b.bytes)
}

// threads gives how many of those wanted may read one table.
func (b *pageBudget) threads(s *Schema, wanted int) int {
	return int(min(int64(work.Threads(wanted)), b.bytes/b.perThread(s)))
}

// limit returns parts whose scans share the budget with those of the other tables.
func (b *pageBudget) limit(s *Schema, parts []rowproof.Part) []rowproof.Part {
	bytes := b.perThread(s)
	limited := slices.Clone(parts)
	for i, part := range parts {
		limited[i].Scan = func(ctx context.Context, emit func(rowproof.Row) error) error {
			if err := b.room.Acquire(ctx, bytes); err != nil {
				return err
			}
			defer b.room.Release(bytes)
			return part.Scan(ctx, emit)
		}
	}
	return limited
}
