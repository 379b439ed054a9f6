// Package unordered takes out the rows that two stored tables share, whatever
// their order, without printing them or applying a rule.
//
// One pass packs each row, and adds its XXH3-128 to the bucket of its key and the
// row itself to a sketch. If few rows differ, the sketch gives them back.
// Otherwise the rest is the rows of the buckets that differ.
//
// Invariant: the rows that are taken out have the same sum of hashes on both
// sides, their keys are distinct, and no row of the rest has one of those keys.
package unordered

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// mostStarts bounds how often a merge begins again, each time with more columns as text.
const mostStarts = 3

// ErrCrowded reports that so many rows are stored differently that taking out the others would not pay.
var ErrCrowded = fmt.Errorf("%w: most buckets differ", columnar.ErrUnsuited)

var errMayRepeat = fmt.Errorf("%w: both sides may repeat a key, or have a NULL in it", columnar.ErrUnsuited)

// Job is two tables to merge.
type Job struct {
	Sides [2]columnar.Side
	// Key indexes Paired. If it is empty, the whole row is the key, and may repeat.
	Key []int
	// Unique is set for a side that is known to hold no key twice.
	Unique  [2]bool
	Threads int
	// Memory bounds the rest that is held. A larger one is read from the files at each scan.
	Memory int64
}

// Merged is what a [Merge] leaves.
type Merged struct {
	// Shared is how many rows were taken out of each side.
	Shared int64
	// Digests are of all the rows of each side that is Summed.
	Digests [2]rowsum.Sum
	// Rest are each side's other rows.
	Rest [2][]rowproof.Part
	// Unique is the job's, and also set for a side whose keys ascend.
	Unique [2]bool
}

type merger struct {
	Job
	packing columnar.Packing
	// distinct is a side that holds no key twice.
	distinct int
	ranges   [2][]columnar.Range
	tallies  [2]*tally
}

// Merge fails with [columnar.ErrUnsuited] unless one side's keys are known to be distinct, or prove so by their order.
func Merge(ctx context.Context, job Job) (*Merged, error) {
	m := &merger{Job: job}
	for side, s := range m.Sides {
		m.ranges[side] = s.Divide(m.Threads)
	}
	if err := m.findDistinct(ctx); err != nil {
		return nil, err
	}
	err := columnar.ErrMixedForms
	for start := 0; start < mostStarts && errors.Is(err, columnar.ErrMixedForms); start++ {
		err = m.count(ctx)
	}
	if err != nil {
		return nil, err
	}
	merged := &Merged{Unique: m.Unique, Digests: [2]rowsum.Sum{m.tallies[0].digest, m.tallies[1].digest}}
	return merged, m.findRest(ctx, merged)
}

func (m *merger) findDistinct(ctx context.Context) error {
	if len(m.Key) == 0 {
		return nil
	}
	if m.Unique == [2]bool{} {
		err := work.Each(ctx, m.Threads, len(m.Sides), func(ctx context.Context, side int) (err error) {
			m.Unique[side], err = m.Sides[side].Ascends(ctx, m.Key)
			return err
		})
		if err != nil {
			return err
		}
	}
	if m.distinct = slices.Index(m.Unique[:], true); m.distinct < 0 {
		return errMayRepeat
	}
	return nil
}
