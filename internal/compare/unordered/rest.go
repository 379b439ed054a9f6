package unordered

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/compare/buckets"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// A row that is held takes at most about so many times the size of its values, and so many more.
const heldFactor, heldOverhead = 2, 64

// findRest fills in Shared and Rest.
func (m *merger) findRest(ctx context.Context, merged *Merged) error {
	from, to := m.tallies[0], m.tallies[1]
	differs := make([]bool, len(from.sums))
	for i := range differs {
		if differs[i] = from.sums[i] != to.sums[i]; !differs[i] {
			merged.Shared += from.sums[i].Count()
		}
	}
	if !slices.Contains(differs, true) {
		return nil
	}
	if recovered, err := m.recoverRest(ctx, merged); recovered || err != nil {
		return err
	}

	var size int64
	for side, t := range m.tallies {
		total := t.total()
		rest := total.Count() - merged.Shared
		if rest > merged.Shared {
			return ErrCrowded
		}
		size += rest * (heldFactor*t.bytes/max(total.Count(), 1) + heldOverhead)
		merged.Rest[side] = m.partsOf(side, differs)
	}
	if size <= m.Memory {
		return m.hold(ctx, merged)
	}
	slots := make(rows.Slots, work.Threads(m.Threads))
	for side, parts := range merged.Rest {
		merged.Rest[side] = slots.Limit(parts)
	}
	return nil
}

// recoverRest takes the rest from the sketches, if they hold all of it.
func (m *merger) recoverRest(ctx context.Context, merged *Merged) (recovered bool, err error) {
	only, ok := m.tallies[0].sketch.Difference(&m.tallies[1].sketch)
	// With no key, a row of the target may be one more copy of a shared row, which a report says.
	if !ok || len(m.Key) == 0 && len(only[1]) > 0 || !m.explains(only) {
		return false, nil
	}
	var rest [2]columnar.Held
	keys := [2]map[string]bool{{}, {}}
	for side, packed := range only {
		for _, row := range packed {
			b := m.packing.Unpack(m.Sides[side], row)
			if b == nil {
				return false, nil
			}
			keys[side][string(b.PackKeys(m.Key)[0])] = true
			if err := b.Print(0, 1, rest[side].Add); err != nil {
				return false, err
			}
		}
	}
	// No shared row has a key of the distinct side's rest. Any other key of the rest may be a second copy.
	doubtful := keys[1-m.distinct]
	for key := range keys[m.distinct] {
		delete(doubtful, key)
	}
	if len(m.Key) > 0 && len(doubtful) > 0 && !m.Unique[1-m.distinct] {
		if found, err := m.holdsAny(ctx, doubtful); found || err != nil {
			return false, err
		}
	}
	total := m.tallies[0].total()
	merged.Shared = total.Count() - int64(len(only[0]))
	for side := range rest {
		merged.Rest[side] = []rowproof.Part{rest[side].Part()}
	}
	return true, nil
}

// explains reports whether some packed rows account for all of the difference between the sides.
func (m *merger) explains(only [2][][]byte) bool {
	var sums [2]rowsum.Sum
	for side := range sums {
		sums[side] = m.tallies[side].total()
		for _, row := range only[1-side] {
			sums[side].AddRow(row)
		}
	}
	return sums[0] == sums[1]
}

// holdsAny reports whether the distinct side has one of some packed keys. It reads the keys only.
func (m *merger) holdsAny(ctx context.Context, keys map[string]bool) (bool, error) {
	side, packing := m.Sides[m.distinct].Narrow(m.Key), m.packing.Narrow(m.Key)
	ranges := m.ranges[m.distinct]
	var found atomic.Bool
	err := work.Each(ctx, m.Threads, len(ranges), func(ctx context.Context, i int) error {
		return packing.Scan(ctx, side, ranges[i], func(b *columnar.Batch) error {
			if slices.ContainsFunc(b.Pack(), func(key []byte) bool { return keys[string(key)] }) {
				found.Store(true)
			}
			return nil
		})
	})
	return found.Load(), err
}

// partsOf gives a side's rows in the buckets that differ. Each scan reads a range again, and prints only those.
func (m *merger) partsOf(side int, differs []bool) (parts []rowproof.Part) {
	for i, rows := range m.ranges[side] {
		parts = append(parts, rowproof.Part{Size: rows.To - rows.From, Scan: func(ctx context.Context, emit func(rowproof.Row) error) error {
			var sum rowsum.Sum
			h := hasher{key: m.Key, size: len(differs)}
			err := m.packing.Scan(ctx, m.Sides[side], rows, func(b *columnar.Batch) error {
				h.load(b)
				for row, hash := range h.hashes {
					sum.AddHash(hash.Hi, hash.Lo)
					if !differs[h.buckets[row]] {
						continue
					}
					if err := b.Print(row, row+1, emit); err != nil {
						return err
					}
				}
				return nil
			})
			if err == nil && sum != m.tallies[side].ofRange[i] {
				return buckets.ErrUnsteady
			}
			return err
		}})
	}
	return parts
}

// hold reads the rest into memory, since it will be scanned at least twice.
func (m *merger) hold(ctx context.Context, merged *Merged) error {
	var parts []*rowproof.Part
	for _, side := range merged.Rest {
		for i := range side {
			parts = append(parts, &side[i])
		}
	}
	var room atomic.Int64
	room.Store(m.Memory)
	return work.Each(ctx, m.Threads, len(parts), func(ctx context.Context, i int) error {
		var held columnar.Held
		err := parts[i].Scan(ctx, func(row rowproof.Row) error {
			if room.Add(-columnar.HeldBytes(row)) < 0 {
				return nil
			}
			return held.Add(row)
		})
		// The size was only estimated. A part that does not fit is read again.
		if room.Load() >= 0 {
			*parts[i] = held.Part()
		}
		return err
	})
}
