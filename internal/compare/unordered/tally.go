package unordered

import (
	"context"
	"math/bits"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/compare/buckets"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

const (
	// A bucket holds about so many rows, within these bounds. Each goroutine has its own buckets.
	bucketRows                = 16
	leastBuckets, mostBuckets = 1 << 8, 1 << 16
	// reportRows are read between two reports of progress.
	reportRows = 1 << 16
)

// tally is what the first pass keeps of some rows.
type tally struct {
	// sums has the hashes of each bucket's packed rows.
	sums   []rowsum.Sum
	bytes  int64
	sketch buckets.Sketch
	// digest is of the rows' text, if the side is Summed.
	digest rowsum.Sum
	// ofRange has the hashes of each range's packed rows, by which a later pass knows them for the same.
	ofRange []rowsum.Sum
}

func (t *tally) merge(other *tally) {
	for i := range t.sums {
		t.sums[i].Merge(&other.sums[i])
	}
	t.bytes += other.bytes
	t.sketch.Merge(&other.sketch)
	t.digest.Merge(&other.digest)
}

func (t *tally) total() (sum rowsum.Sum) {
	for i := range t.ofRange {
		sum.Merge(&t.ofRange[i])
	}
	return sum
}

// count makes the first pass, and checks the files.
func (m *merger) count(ctx context.Context) error {
	var mu sync.Mutex
	var tasks []func(context.Context) error
	rows := m.ranges[0][len(m.ranges[0])-1].To
	size := min(max(rows/bucketRows, leastBuckets), mostBuckets)
	// The sides take turns, so that unlike forms show early.
	for i := range max(len(m.ranges[0]), len(m.ranges[1])) {
		for side, ranges := range m.ranges {
			if i >= len(ranges) {
				continue
			}
			tasks = append(tasks, func(ctx context.Context) error {
				own := &tally{sums: make([]rowsum.Sum, size)}
				sum, err := m.countRange(ctx, side, ranges[i], own)
				mu.Lock()
				defer mu.Unlock()
				m.tallies[side].merge(own)
				m.tallies[side].ofRange[i] = sum
				return err
			})
		}
	}
	for side, s := range m.Sides {
		ranges := m.ranges[side]
		m.tallies[side] = &tally{sums: make([]rowsum.Sum, size), ofRange: make([]rowsum.Sum, len(ranges))}
		s.Gauge.Begin(float64(ranges[len(ranges)-1].To))
		tasks = append(tasks, s.Checks()...)
	}
	return work.Each(ctx, m.Threads, len(tasks), func(ctx context.Context, i int) error { return tasks[i](ctx) })
}

func (m *merger) countRange(ctx context.Context, side int, rows columnar.Range, t *tally) (sum rowsum.Sum, err error) {
	s := m.Sides[side]
	addToDigest := func(row rowproof.Row) error {
		t.digest.AddRow(row.Text)
		return nil
	}
	var unreported int64
	report := func() {
		s.Gauge.Advance(unreported, float64(unreported))
		unreported = 0
	}
	defer report()
	h := hasher{key: m.Key, size: len(t.sums)}
	err = m.packing.Scan(ctx, s, rows, func(b *columnar.Batch) error {
		if side == m.distinct && b.HasNull(m.Key) {
			return errMayRepeat
		}
		h.load(b)
		// This loop is apart from the next so that its cache misses overlap.
		for i, hash := range h.hashes {
			t.sums[h.buckets[i]].AddHash(hash.Hi, hash.Lo)
			sum.AddHash(hash.Hi, hash.Lo)
		}
		for i, row := range h.rows {
			t.sketch.Add(h.hashes[i], row)
		}
		t.bytes += int64(b.Bytes)
		if unreported += int64(b.Rows); unreported >= reportRows {
			report()
		}
		if !s.Summed {
			return nil
		}
		return b.Print(0, b.Rows, addToDigest)
	})
	return sum, err
}

// hasher gives each row of a batch its bytes, its hash and its bucket.
type hasher struct {
	key  []int
	size int

	rows    [][]byte
	hashes  []buckets.Hash
	buckets []int
}

func (h *hasher) load(b *columnar.Batch) {
	h.rows, h.hashes, h.buckets = b.Pack(), h.hashes[:0], h.buckets[:0]
	for _, row := range h.rows {
		h.hashes = append(h.hashes, buckets.Hash(xxh3.Hash128(row)))
	}
	if len(h.key) == 0 {
		for _, hash := range h.hashes {
			h.place(hash.Hi)
		}
		return
	}
	for _, key := range b.PackKeys(h.key) {
		h.place(xxh3.Hash(key))
	}
}

func (h *hasher) place(hash uint64) {
	bucket, _ := bits.Mul64(hash, uint64(h.size))
	h.buckets = append(h.buckets, int(bucket))
}
