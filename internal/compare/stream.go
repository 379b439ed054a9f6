package compare

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/compare/buckets"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// batchRows is how many rows a goroutine hashes before it takes the lock on the buckets.
const batchRows = 1024

// leastLarge is the size in bytes of the two sides from which a merge or a sketch pays.
const leastLarge = 1 << 20

// stream answers the tiers' questions by reading a side's rows. Each answer is one pass.
type stream struct {
	*plan
	*reading
	side   int
	passes int

	mu sync.Mutex
	// What the first pass finds. rows passed the filter, and nullKeys were in the sample too.
	digest         rowsum.Sum
	rows, nullKeys int64
	// leftOut counts the rows that passed it too, and whose keys are undecided.
	leftOut int64
	// sketch is of the rows as they are shown. It is nil if a pass costs too little to keep one.
	sketch *buckets.Sketch
	// ordered is set when the keys proved distinct by their order. merged is set when the parts are only what a merge or a sketch left.
	ordered, merged bool
	// digested is set when digest has the rows of the parts already.
	digested bool
	// presampled is set when a sieve chooses the sample.
	presampled bool
	// local is set when the rows are read only to be hashed for a sieve.
	local bool
	// spread, if set, takes the rows that Sums sees.
	spread *spread
	runs   []*keyRun
}

// visitor takes one part's rows. done is called after the last.
type visitor struct {
	visit func(*rowHasher) error
	done  func()
}

// Sums implements [buckets.Side].
func (s *stream) Sums(ctx context.Context, grid *buckets.Grid) ([]buckets.Sum, error) {
	type placed struct {
		bucket int
		sum    buckets.Sum
	}
	sums := make([]buckets.Sum, grid.Size())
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
		var own *spread
		if s.spread != nil {
			own = s.spread.newSpread()
		}
		done := func() {
			if flush(); own != nil {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.spread.merge(own)
			}
		}
		return visitor{done: done, visit: func(h *rowHasher) error {
			if own != nil {
				own.add(s.side, h.cells, h.key)
			}
			if bucket := grid.Bucket(h.key); bucket >= 0 {
				if batch = append(batch, placed{bucket, h.sum()}); len(batch) == batchRows {
					flush()
				}
			}
			return nil
		}}
	})
}

// Records implements [buckets.Side].
func (s *stream) Records(ctx context.Context, q buckets.Query, emit func(*buckets.Record) error) (total buckets.Sum, err error) {
	err = s.pass(ctx, func() visitor {
		var sum buckets.Sum
		var r buckets.Record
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
	own := &s.sides[s.side]
	first := s.passes == 0
	s.passes++
	parts := slices.Clone(s.parts)
	if !s.merged {
		own.gauge.Track(parts)
	}
	var failure error
	note := func(err error) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		failure = cmp.Or(failure, err)
		return failure
	}
	err := work.Each(ctx, own.Threads, len(parts), func(ctx context.Context, i int) error {
		if note(s.spareSource()) == nil {
			_ = note(work.Guard(func() error { return s.scan(ctx, parts[i], first, newVisitor()) }))
		}
		return nil
	})
	if first && !s.merged {
		s.ordered, s.runs = distinct(s.runs), nil
	}
	if err = cmp.Or(err, failure); err != nil || !first {
		return err
	}
	if !s.complete {
		return own.finishFiles(ctx, nil)
	}
	return own.finishFiles(ctx, &s.digest)
}

// spareSource stops reading the source once the target is known to be damaged, since no row can then change the verdict.
func (s *stream) spareSource() error {
	if s.side != source {
		return nil
	}
	return s.sides[target].stopIfDamaged()
}

func (s *stream) newHasher() *rowHasher {
	h := &rowHasher{plan: s.plan, gatherer: s.newGatherer(), canon: newCanonicalizer(s.pairs, s.side)}
	h.verbatim = s.whole && s.filter == nil && h.canon.stepped == nil
	if len(s.keys) > 0 {
		h.lastKey = slices.Max(s.keys)
	}
	return h
}

func (s *stream) scan(ctx context.Context, part rowproof.Part, first bool, v visitor) error {
	h, run := s.newHasher(), &keyRun{broken: !first || s.enforced(s.side) || s.enforced(1-s.side) && !s.sketching()}
	for _, i := range s.keys {
		run.numeric = append(run.numeric, s.pairs[i].types[source].Numeric())
	}
	var sketch *buckets.Sketch
	if first && s.sketching() {
		sketch = new(buckets.Sketch)
	}
	var digest rowsum.Sum
	var rows, nullKeys, leftOut, moved, movedBytes int64
	err := part.Scan(ctx, func(row rowproof.Row) error {
		moved, movedBytes = moved+1, movedBytes+int64(len(row.Text))
		passes, err := h.load(row)
		if first && s.complete && !s.digested {
			digest.AddHash(h.hashText().Hi, h.hashText().Lo)
		}
		if h.isUndecided {
			leftOut++
		}
		if !passes || err != nil {
			return err
		}
		if rows++; !s.presampled && !s.sampled(h.key) {
			return nil
		}
		if !h.keyed && len(s.keys) > 0 {
			nullKeys++
		}
		if h.keyed && !run.broken {
			run.add(h.keyText)
		}
		if sketch != nil {
			sketch.Add(h.asShown())
		}
		return v.visit(h)
	})
	if remote := s.sides[s.side].remote; remote != nil && !s.merged && (!s.local || !remote.InProcess) {
		s.traffic.Rows.Add(moved)
		s.traffic.Bytes.Add(movedBytes)
	}
	if v.done(); first {
		h.canon.countRewrites()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.digest.Merge(&digest)
		s.leftOut += leftOut
		s.rows, s.nullKeys, s.runs = s.rows+rows, s.nullKeys+nullKeys, append(s.runs, run)
		if s.sketch == nil {
			s.sketch = sketch
		} else {
			s.sketch.Merge(sketch)
		}
	}
	return err
}

// sketching reports whether the first pass keeps sketches. A sketch costs 10% and helps
// only when rows differ, so only diffs between files keep one. A small table is cheap
// to read again, and with --buckets the user has chosen the passes.
func (s *stream) sketching() bool {
	return !s.merged && !s.crowded && len(s.pairs) > 0 && s.opts.Buckets == 0 && s.size >= leastLarge && s.sides[source].stored != nil && s.sides[target].stored != nil
}

// sampled hashes the key again with the seed, so that the choice is unrelated to the buckets.
func (p *plan) sampled(key buckets.Hash) bool {
	if p.opts.Sample >= 1 {
		return true
	}
	var bytes [8]byte
	binary.LittleEndian.PutUint64(bytes[:], key.Lo)
	return float64(xxh3.HashSeed(bytes[:], p.opts.Seed)) < math.Ldexp(p.opts.Sample, 64)
}
