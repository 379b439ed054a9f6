package parquet

import "math"

// sweepBytes is how many bytes of small row groups are taken together.
const sweepBytes = 24 << 20

// byteRange is where some row groups lie.
type byteRange struct{ start, end int64 }

// sweep follows a reader through the row groups.
type sweep struct {
	// ahead has the ranges that no read has come to.
	ahead []byteRange
	enter func(start, end int64) error
}

// Sweep is for a file that one goroutine is about to read from one row up to another. It has enter called
// with the bytes of each few row groups, before the first read in them. That read fails if enter does.
func (f *container) Sweep(from, to int64, enter func(start, end int64) error) {
	f.sweep = sweep{enter: enter}
	for _, s := range f.stretches(from, to) {
		next, sound := f.bytesOf(s.group)
		ahead := f.sweep.ahead
		switch last := len(ahead) - 1; {
		case !sound: // reading it will say so
		case last >= 0 && next.start >= ahead[last].end && next.end-ahead[last].start <= sweepBytes:
			ahead[last].end = next.end
		default:
			f.sweep.ahead = append(f.sweep.ahead, next)
		}
	}
}

// DataEnd returns where the footer begins.
func (f *container) DataEnd() int64 { return f.dataEnd }

func (f *container) bytesOf(group int) (all byteRange, sound bool) {
	all.start = math.MaxInt64
	for _, c := range f.footer.RowGroups[group].Columns {
		start := c.Chunk.start()
		all = byteRange{min(all.start, start), max(all.end, start+c.Chunk.Size)}
	}
	return all, 0 < all.start && all.start < all.end && all.end <= f.dataEnd
}

func (s *sweep) reach(offset int64) error {
	for len(s.ahead) > 0 && offset >= s.ahead[0].start {
		next := s.ahead[0]
		s.ahead = s.ahead[1:]
		if offset < next.end {
			return s.enter(next.start, next.end)
		}
	}
	return nil
}
