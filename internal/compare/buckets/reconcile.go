package buckets

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/rowproof/rowproof/internal/base/spill"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// Options adjust [Survey.Reconcile].
type Options struct {
	// Memory is the budget in bytes, beyond which records go to TempDir.
	Memory  int64
	TempDir string
	// Unique says that one side is known to hold no key twice. Then neither
	// does a bucket that is equal on both, and those need no search.
	Unique bool
}

// Group is the rows of both sides that have one key. Index 0 is the source.
type Group struct {
	Keyed bool
	Rows  [2]int64
	// Equal is set when the sides have the same multiset of them.
	Equal bool
	// First is one row of each side that has any.
	First [2][]byte
	Key   Hash
	// Sums adds up the hashes of each side's rows.
	Sums [2]rowsum.Wide
}

func (g *Group) notable() bool { return !g.Equal || g.Keyed && g.Rows[0] > 1 }

// Repeats counts the keys that equal buckets hold more than once, and their rows on each side.
type Repeats struct{ Keys, Rows int64 }

// Reconcile runs tier 2. It visits, in order, each group that differs or
// repeats its key, except those that it counts in Repeats.
func (s *Survey) Reconcile(ctx context.Context, opts Options, visit func(*Group) error) (repeats Repeats, err error) {
	// The rest is for the collector's slack, the key set and the readers' buffers.
	opts.Memory /= 2
	if s, err = s.split(ctx, opts.Memory/2); err != nil {
		return repeats, err
	}
	q := Query{Grid: s.grid.narrow(s.differing, 1), Outside: !opts.Unique}
	// Hashes first cost a pass, and spare the disk every wide row that is equal.
	if size := s.suspectBytes(); size > opts.Memory/2 && size > 2*s.suspectRows()*recordBytes {
		keys := NewKeySet(min(s.suspectRows(), opts.Memory/4))
		repeats, err = s.merge(ctx, q, opts, func(g *Group) error { keys.Add(g.Key); return nil })
		if err != nil {
			return repeats, err
		}
		q.Keys, q.Outside = keys, false
	}
	q.Rows = true
	more, err := s.merge(ctx, q, opts, visit)
	return Repeats{repeats.Keys + more.Keys, repeats.Rows + more.Rows}, err
}

// A sort key is the order, the key's hash, the row's hash and one byte of flags.
const (
	hashBytes  = 16
	afterKey   = hashBytes + 1
	flagTarget = 1
	flagKeyed  = 2
)

func appendHash(dst []byte, h Hash) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, h.Hi), h.Lo)
}

func readHash(data []byte) Hash {
	return Hash{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}
}

// merge makes one pass over both sides, and visits the notable groups.
func (s *Survey) merge(ctx context.Context, q Query, opts Options, visit func(*Group) error) (Repeats, error) {
	if q.Outside {
		opts.Memory /= 2
	}
	records, outside := spill.NewSorter(opts.TempDir, opts.Memory), spill.NewSorter(opts.TempDir, opts.Memory)
	defer records.Close()
	defer outside.Close()
	err := Both(func(side int) error {
		own := q
		own.Outside = q.Outside && side == flagTarget // in an equal bucket, either side will do
		sum, err := s.sides[side].Records(ctx, own, func(r *Record) error {
			var scratch [96]byte
			if r.Outside {
				return outside.Add(appendHash(scratch[:0], r.Key), nil)
			}
			flags := byte(side)
			if r.Keyed {
				flags |= flagKeyed
			}
			key := append(appendHash(appendHash(append(scratch[:0], r.Order...), r.Key), r.Hash), flags)
			if len(r.Row) >= spill.LongValue { // its reader holds it once or twice already
				return records.AddToFile(key, r.Row)
			}
			return records.Add(key, r.Row)
		})
		if err == nil && !sum.equal(s.suspect[side]) {
			return ErrUnsteady
		}
		return err
	})
	if err != nil {
		return Repeats{}, err
	}
	if err := eachGroup(ctx, records, visit); err != nil {
		return Repeats{}, err
	}
	return countRepeats(ctx, outside)
}

// eachGroup holds two rows at a time, however many share a key.
func eachGroup(ctx context.Context, records *spill.Sorter, visit func(*Group) error) error {
	var g Group
	var copies [2][]byte
	var last []byte
	end := func() error {
		if g.Equal = g.Equal && g.Rows[0] == g.Rows[1]; last == nil || !g.notable() {
			return nil
		}
		return visit(&g)
	}
	err := records.Each(ctx, func(key, row []byte) error {
		identity, flags := key[:len(key)-afterKey], key[len(key)-1]
		if len(last) != len(key) || !bytes.HasPrefix(last, identity) {
			if err := end(); err != nil {
				return err
			}
			g = Group{Keyed: flags&flagKeyed != 0, Equal: true, Key: readHash(identity[len(identity)-hashBytes:])}
		} else if g.Rows[0] != g.Rows[1] && !bytes.HasPrefix(last, key[:len(key)-1]) {
			g.Equal = false // the rows with the last hash did not pair off
		}
		side := flags & flagTarget
		g.Sums[side].Add(rowsum.Wide(readHash(key[len(identity):])))
		if g.Rows[side]++; g.Rows[side] == 1 {
			if g.First[side] = row; len(row) < spill.LongValue {
				copies[side] = append(copies[side][:0], row...)
				g.First[side] = copies[side]
			}
		}
		last = append(last[:0], key...)
		return nil
	})
	if err != nil {
		return err
	}
	return end()
}

func countRepeats(ctx context.Context, keys *spill.Sorter) (repeats Repeats, err error) {
	var last []byte
	streak := 0
	err = keys.Each(ctx, func(key, _ []byte) error {
		if streak++; !bytes.Equal(key, last) {
			streak, last = 1, append(last[:0], key...)
		}
		if streak == 2 {
			repeats.Keys, repeats.Rows = repeats.Keys+1, repeats.Rows+1
		}
		if streak >= 2 {
			repeats.Rows++
		}
		return nil
	})
	return repeats, err
}
