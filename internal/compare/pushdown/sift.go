package pushdown

import (
	"context"
	"errors"
	"math/bits"
	"slices"

	"github.com/rowproof/rowproof/internal/compare/buckets"
	"github.com/rowproof/rowproof/internal/sql/dialect"
)

const (
	// A bucket's sums take about 60 bytes, and each level is a pass on the engine.
	firstBits, mostLevelBits, piecesBits = 10, 16, 8
	// leastBucketRows keeps a level's sums cheaper than the rows that they stand for.
	leastBucketRows = 8
	// So many rows, or a thousandth of the table up to manyRows, cost less to move than another pass.
	fewRows, manyRows = 512, 100_000
)

// ErrCrowded reports that most of a large table's rows are in buckets that differ.
var ErrCrowded = errors.New("too many rows differ for hashing to save anything")

// Side is a set of rows that does not change between questions.
type Side interface {
	// Sums cuts the rows within some buckets into 2^bits, and gives the sum of each that has any.
	Sums(ctx context.Context, within dialect.Buckets, bits int) (map[uint64]Sum, error)
}

// Result is what the sums showed. Index 0 is the source.
type Result struct {
	Totals [2]Sum
	// Suspect has no IDs if the sides are equal. Outside it, they hold the same rows.
	Suspect     dialect.Buckets
	SuspectSums [2]Sum
	// Occupied is how many buckets of the first level hold a row of the source.
	Occupied int64
}

// Sift runs tier 0, and then tier 1 on ever finer buckets while that pays. With bucketed it starts at tier 1.
func Sift(ctx context.Context, sides [2]Side, bucketed bool) (r Result, err error) {
	next := 0
	if bucketed {
		next = firstBits
	}
	for first := true; ; first = false {
		before := r
		totals, occupied, err := r.cut(ctx, sides, next)
		if err != nil {
			return r, err
		}
		for side, total := range totals {
			if was := before.SuspectSums[side]; !first && (total.Rows != was.Rows || total != was && !was.Unhashed) {
				return r, buckets.ErrUnsteady
			}
		}
		if first {
			r.Totals, r.Occupied = totals, occupied
		}
		if next = r.nextBits(before); next == 0 {
			break
		}
	}
	if rows := r.suspectRows(); rows > manyRows && rows > max(r.Totals[0].Rows, r.Totals[1].Rows)/2 {
		return r, ErrCrowded
	}
	return r, nil
}

func (r *Result) suspectRows() int64 { return max(r.SuspectSums[0].Rows, r.SuspectSums[1].Rows) }

// cut asks for the sums of finer buckets within the suspect ones, and keeps those that differ.
func (r *Result) cut(ctx context.Context, sides [2]Side, bits int) (totals [2]Sum, occupied int64, err error) {
	var sums [2]map[uint64]Sum
	err = buckets.Both(func(side int) (err error) {
		sums[side], err = sides[side].Sums(ctx, r.Suspect, bits)
		return err
	})
	r.Suspect, r.SuspectSums = dialect.Buckets{Bits: bits}, [2]Sum{}
	for side := range sums {
		for id, sum := range sums[side] {
			if totals[side].Add(sum); !sum.equal(sums[1-side][id]) {
				r.SuspectSums[side].Add(sum)
				r.Suspect.IDs = append(r.Suspect.IDs, id)
			}
		}
	}
	slices.Sort(r.Suspect.IDs)
	r.Suspect.IDs = slices.Compact(r.Suspect.IDs)
	return totals, int64(len(sums[0])), err
}

// nextBits gives the next level's bits, or 0 if the suspect rows had better be read.
func (r *Result) nextBits(before Result) int {
	rows, buckets := r.suspectRows(), len(r.Suspect.IDs)
	switch {
	case buckets == 0:
		return 0
	case r.Suspect.Bits == 0:
		return firstBits
	case rows <= max(fewRows, min(r.Totals[0].Rows/1000, manyRows)), r.Suspect.Bits >= mostLevelBits && rows > before.suspectRows()/2:
		return 0
	}
	pieces := min(rows/leastBucketRows, 1<<mostLevelBits) / int64(buckets)
	if more := min(bits.Len64(uint64(pieces))-1, piecesBits, dialect.NumberBits-r.Suspect.Bits); more > 0 {
		return r.Suspect.Bits + more
	}
	return 0
}
