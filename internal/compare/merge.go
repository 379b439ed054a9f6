package compare

import (
	"context"
	"errors"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/compare/unordered"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// restShare is the divisor of the memory budget for the rows that a merge leaves.
const restShare = 16

// merge takes the rows that are stored alike out of two sides of Parquet. The
// streams then read only the rest. If the tables do not suit it, it changes nothing.
//
// Invariant: rows with equal text and equal types are equal under any rule but a mask, and
// with a unique key they bear on no other row.
func (c *comparison) merge(ctx context.Context) error {
	key := c.keys
	if len(key) == 0 { // any pairing will do, and the first column is often in order
		key = []int{0}
	}
	if !c.mayMerge(key) {
		return nil
	}
	sides := [2]columnar.Side{c.mergeSide(source), c.mergeSide(target)}
	if err := c.takeBudget(ctx); err != nil {
		return err
	}
	defer func() { <-c.budget }()

	err := c.mergeInOrder(ctx, sides, key)
	if errors.Is(err, columnar.ErrUnordered) && c.mayMergeUnordered() {
		err = c.mergeUnordered(ctx, sides)
	}
	// A merge stops at the first damaged file. A pass over the rows finds that one again, and names the others too.
	if _, damaged := errors.AsType[*rows.Damage](err); damaged || errors.Is(err, columnar.ErrUnsuited) {
		return nil
	}
	return err
}

// mergeThreads each read both sides.
func (c *comparison) mergeThreads() int {
	return min(work.Threads(c.sides[source].Threads), work.Threads(c.sides[target].Threads))
}

func (c *comparison) mergeInOrder(ctx context.Context, sides [2]columnar.Side, key []int) error {
	merged, err := columnar.Merge(ctx, sides, key, c.mergeThreads(), c.opts.Memory/restShare)
	if err != nil {
		return err
	}
	c.shared = merged.Shared
	for side, s := range c.streams {
		s.parts = []rowproof.Part{merged.Rest[side].Part()}
		s.ordered, s.merged = true, true
		s.rows = merged.Shared
		s.digest, s.complete = merged.Sums[side], sides[side].Summed
	}
	return nil
}

func (c *comparison) mergeUnordered(ctx context.Context, sides [2]columnar.Side) error {
	merged, err := unordered.Merge(ctx, unordered.Job{
		Sides:   sides,
		Key:     c.keys,
		Unique:  [2]bool{c.enforced(source), c.enforced(target)},
		Threads: c.mergeThreads(),
		Memory:  c.opts.Memory / restShare,
	})
	c.crowded = errors.Is(err, unordered.ErrCrowded)
	if err != nil {
		return err
	}
	c.shared = merged.Shared
	for side, s := range c.streams {
		s.parts = merged.Rest[side]
		s.ordered, s.merged = merged.Unique[side], true
		s.rows = merged.Shared
		s.digest, s.complete, s.digested = merged.Digests[side], sides[side].Summed, true
	}
	return nil
}

// mayMergeUnordered reports whether it is worth a whole pass to find out how many rows are stored alike.
// A user's rule suggests that few are, and with --buckets the user has chosen the passes.
func (c *comparison) mayMergeUnordered() bool {
	asked := slices.ContainsFunc(c.applied, func(a *appliedRule) bool { return !a.Implied })
	lossyKey := len(c.keys) == 0 && slices.ContainsFunc(c.pairs, func(c *pair) bool { return c.lossy })
	return !asked && !lossyKey && c.opts.Buckets == 0
}

// mayMerge reports whether equal stored values are all that the comparison needs to know of a row.
func (c *comparison) mayMerge(key []int) bool {
	for side, s := range c.streams {
		if c.sides[side].stored == nil || len(s.columns) != len(c.pairs) {
			return false
		}
	}
	needsEveryRow := c.where != "" || c.opts.Sample < 1 || c.opts.Heatmap || c.undecided != nil
	if needsEveryRow || c.sieve != nil || c.size < leastLarge || len(c.pairs) == 0 {
		return false
	}
	lossyKey := slices.ContainsFunc(key, func(i int) bool { return c.pairs[i].lossy })
	return !lossyKey && !slices.ContainsFunc(c.pairs, (*pair).readsApart)
}

func (c *comparison) mergeSide(side int) columnar.Side {
	s, stored := c.streams[side], c.sides[side].stored
	merging := columnar.Side{
		Table:   &columnar.Table{Files: stored.Files, Summed: stored.Summed && s.complete},
		Columns: s.columns,
		Gauge:   c.sides[side].gauge,
	}
	for _, f := range s.fields {
		merging.Paired = append(merging.Paired, f.value)
	}
	return merging
}

// readsApart reports whether the same text may mean two values.
func (c *pair) readsApart() bool {
	textual := func(t mysqltext.Type) bool { return mysqltext.IsUTF8(t.Charset) }
	return c.mask != nil || c.exact[source] != c.exact[target] || !c.spelledAlike() && (!textual(c.types[source]) || !textual(c.types[target]))
}
