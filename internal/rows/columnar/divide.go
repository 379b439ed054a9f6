package columnar

import (
	"slices"

	"github.com/rowproof/rowproof/internal/base/work"
)

const (
	// rangesPerThread lets a thread that ends early take work from the others. Each range costs new buffers.
	rangesPerThread = 2
	leastRangeRows  = 1 << 16
)

// Range is a table's rows from one up to another.
type Range struct{ From, To int64 }

// Divide cuts a table into at least one range, of about equal sizes. A page
// that two ranges share is decoded twice, so a cut moves to a nearby page's start.
func (t *Table) Divide(threads int) (ranges []Range) {
	total := t.rows()
	count := min(int64(work.Threads(threads)*rangesPerThread), total/max(t.grain(), leastRangeRows))
	starts := t.starts()
	var from int64
	for i := int64(1); i < count; i++ {
		to := total * i / count
		if start := nearest(starts, to); max(start-to, to-start) < total/count/2 {
			to = start
		}
		ranges = append(ranges, Range{from, to})
		from = to
	}
	return append(ranges, Range{from, total})
}

// grain is the rows of the longest page that is known.
func (t *Table) grain() (rows int64) {
	for _, f := range t.Files {
		rows = max(rows, f.Grain)
	}
	return rows
}

// starts lists, in order, the rows at which every column is known to begin a page.
func (t *Table) starts() (starts []int64) {
	var first int64
	for _, f := range t.Files {
		starts = append(starts, first)
		for _, row := range f.Starts {
			starts = append(starts, first+row)
		}
		first += f.Rows
	}
	return starts
}

// nearest needs some sorted rows, of which the first is not above row.
func nearest(rows []int64, row int64) int64 {
	above, _ := slices.BinarySearch(rows, row+1)
	if above < len(rows) && rows[above]-row < row-rows[above-1] {
		return rows[above]
	}
	return rows[above-1]
}
