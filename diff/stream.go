package diff

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/internal/mysqltext"
	"github.com/rowproof/rowproof/internal/tier"
	"github.com/rowproof/rowproof/internal/work"
)

// batchRows is how many rows a goroutine hashes before it takes the lock on the buckets.
const batchRows = 1024

// stream answers the tiers' questions by reading a side's rows. Each answer is one pass.
type stream struct {
	*plan
	*reading
	side   int
	passes int

	mu sync.Mutex
	// What the first pass finds. rows passed the filter, and nullKeys were in the sample too.
	digest         consistency.Hasher
	rows, nullKeys int64
}

// visitor takes one part's rows. done is called after the last.
type visitor struct {
	visit func(*rowHasher) error
	done  func()
}

// Sums implements [tier.Side].
func (s *stream) Sums(ctx context.Context, grid *tier.Grid) ([]tier.Sum, error) {
	type placed struct {
		bucket int
		sum    tier.Sum
	}
	sums := make([]tier.Sum, grid.Size())
	return sums, s.pass(ctx, func() visitor {
		var batch []placed
		flush := func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, row := range batch {
				sums[row.bucket].Add(row.sum)
			}
			batch = batch[:0]
		}
		return visitor{done: flush, visit: func(h *rowHasher) error {
			if bucket := grid.Bucket(h.key); bucket >= 0 {
				if batch = append(batch, placed{bucket, h.sum()}); len(batch) == batchRows {
					flush()
				}
			}
			return nil
		}}
	})
}

// Records implements [tier.Side].
func (s *stream) Records(ctx context.Context, q tier.Query, emit func(*tier.Record) error) (total tier.Sum, err error) {
	err = s.pass(ctx, func() visitor {
		var sum tier.Sum
		var r tier.Record
		return visitor{
			done: func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				total.Add(sum)
			},
			visit: func(h *rowHasher) error {
				r.Keyed, r.Key, r.Outside = h.keyed, h.key, q.Grid.Bucket(h.key) < 0
				if r.Outside {
					if q.Outside && h.keyed {
						return emit(&r)
					}
					return nil
				}
				row := h.sum()
				if sum.Add(row); !q.Keys.Has(h.key) {
					return nil
				}
				if r.Hash = row.Hash; q.Rows {
					if err := h.describe(&r); err != nil {
						return err
					}
				}
				return emit(&r)
			},
		}
	})
	return total, err
}

// pass reads every part. It stops at an error, but lets running parts end:
// cancelling a live scan would cost its connection, which other tables need.
func (s *stream) pass(ctx context.Context, newVisitor func() visitor) error {
	first, side, parts := s.passes == 0, &s.sides[s.side], slices.Clone(s.parts)
	s.passes++
	consistency.Track(side.Progress, parts)
	var failure error
	note := func(err error) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		failure = cmp.Or(failure, err)
		return failure
	}
	err := work.Each(ctx, side.Threads, len(parts), func(ctx context.Context, i int) error {
		if note(nil) == nil {
			_ = note(work.Guard(func() error { return s.scan(ctx, parts[i], first, newVisitor()) }))
		}
		return nil
	})
	if err = cmp.Or(err, failure); err != nil || !first || side.Check == nil {
		return err
	}
	if !s.complete {
		return side.Check(ctx, nil)
	}
	return side.Check(ctx, &s.digest)
}

func (s *stream) scan(ctx context.Context, part consistency.Part, first bool, v visitor) error {
	h := &rowHasher{plan: s.plan, gatherer: s.newGatherer(), canon: newCanonicalizer(s.pairs, s.side)}
	h.verbatim = s.whole && s.filter == nil && h.canon.stepped == nil
	if len(s.keys) > 0 {
		h.lastKey = slices.Max(s.keys)
	}
	var digest consistency.Hasher
	var rows, nullKeys int64
	err := part.Scan(ctx, func(row consistency.Row) error {
		if first && s.complete {
			digest.AddRow(row.Text)
		}
		if passes, err := h.load(row); !passes || err != nil {
			return err
		}
		if rows++; !s.sampled(h.key) {
			return nil
		}
		if !h.keyed && len(s.keys) > 0 {
			nullKeys++
		}
		return v.visit(h)
	})
	if v.done(); first {
		h.canon.countRewrites()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.digest.Merge(&digest)
		s.rows, s.nullKeys = s.rows+rows, s.nullKeys+nullKeys
	}
	return err
}

// sampled hashes the key again with the seed, so that the choice is unrelated to the buckets.
func (p *plan) sampled(key tier.Hash) bool {
	if p.opts.Sample >= 1 {
		return true
	}
	var bytes [8]byte
	binary.LittleEndian.PutUint64(bytes[:], key.Lo)
	return float64(xxh3.HashSeed(bytes[:], p.opts.Seed)) < math.Ldexp(p.opts.Sample, 64)
}

// rowHasher holds the current row of one goroutine, and works out no more of it than is asked.
type rowHasher struct {
	*plan
	gatherer *gatherer
	canon    *canonicalizer
	// verbatim is set when rows are compared as they arrive. Then only cells up to lastKey are split off.
	verbatim bool
	lastKey  int

	text         []byte
	shown, cells [][]byte
	keyed        bool
	key          tier.Hash
	buffer       []byte
}

func (h *rowHasher) load(row consistency.Row) (passes bool, err error) {
	if h.text = row.Text; h.verbatim {
		h.shown, h.cells = h.gatherer.values, h.gatherer.values
		for i, rest := 0, row.Text; i <= h.lastKey; i++ {
			var ok bool
			if h.cells[i], rest, ok = mysqltext.NextCell(rest); !ok {
				return false, mysqltext.ErrRow
			}
		}
	} else {
		if h.shown, err = h.gatherer.gather(row); h.shown == nil {
			return false, err
		}
		h.cells = h.canon.apply(h.shown)
	}
	h.buffer, h.keyed = h.buffer[:0], len(h.keys) > 0
	for _, i := range h.keys {
		h.buffer, h.keyed = mysqltext.AppendCell(h.buffer, h.cells[i]), h.keyed && h.cells[i] != nil
	}
	if h.keyed {
		h.key = tier.Hash(xxh3.Hash128(h.buffer))
	} else {
		h.key = h.hashRow()
	}
	return true, nil
}

func (h *rowHasher) hashRow() tier.Hash {
	if !h.verbatim {
		h.buffer = appendCells(h.buffer[:0], h.cells)
		h.text = h.buffer
	}
	return tier.Hash(xxh3.Hash128(h.text))
}

func (h *rowHasher) sum() tier.Sum {
	hash := h.key
	if h.keyed {
		hash = h.hashRow()
	}
	return tier.Sum{Hash: hash, Rows: 1, Bytes: int64(len(h.text))}
}

// describe fills in the record's order and row. Rows with a key sort first.
func (h *rowHasher) describe(r *tier.Record) error {
	if h.verbatim {
		if r.Row = h.text; mysqltext.SplitRow(h.cells, h.text) != nil {
			return mysqltext.ErrRow
		}
	} else {
		r.Row = appendCells(r.Row[:0], h.shown)
	}
	add := func(i int) { r.Order = appendOrder(r.Order, h.cells[i], h.pairs[i].types[source].Numeric()) }
	if r.Order = append(r.Order[:0], 0); h.keyed {
		for _, i := range h.keys {
			add(i)
		}
		return nil
	}
	r.Order[0] = 1
	for i := range h.cells {
		add(i)
	}
	return nil
}
