package live

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
)

// Invariant: a pass gives each row once, whichever read view each range is scanned in.
//
// A scan leaves out the keys that were changed before its read view's mark. So a
// row that has changed since the first read view is lacking just if the change
// lies before the mark of its own range. The last range of a pass to end knows
// every mark, and adds the images of those rows.

// pass reads a table's ranges. When each has been scanned, it can be used again.
type pass struct {
	view      *View
	ranges    *ranges
	undo      *rewind.Undo
	columns   []int
	condition string
	// kept are the ranges whose rows the caller has from an earlier run.
	kept map[int]bool

	mu sync.Mutex
	// marks has that of each range that has been scanned.
	marks map[int]rewind.Mark
	// uneven is set once a range is scanned again before all the others have been.
	uneven bool
}

func (v *View) newPass(r *ranges, columns []int, condition string) *pass {
	undo, _, _ := v.undo(r.table.TableName)
	return &pass{view: v, ranges: r, undo: undo, columns: columns, condition: condition, marks: make(map[int]rewind.Mark)}
}

// parts has one for each range, and then one for any rows that the rewind puts back.
func (p *pass) parts() []rowproof.Part {
	parts := p.view.rangeParts(p.ranges, p.read)
	if len(parts) == 1 && p.condition == "" && p.kept == nil && p.ranges.table.isSmall() {
		parts[0] = p.readingAhead(parts[0])
	}
	if p.undo != nil && p.undo.Rows > 0 {
		parts = append(parts, restored(p.undo, p.columns))
	}
	return parts
}

// readingAhead has the one part of a small table take its rows from a batch, if one has them.
func (p *pass) readingAhead(alone rowproof.Part) rowproof.Part {
	part := alone
	part.Scan = func(ctx context.Context, emit func(rowproof.Row) error) error {
		t := p.ranges.table
		rows, err := p.view.earlyRows(ctx, t)
		if err != nil {
			return err
		}
		if rows == nil {
			return alone.Scan(ctx, emit)
		}
		return p.view.subtract(ctx, t, p.undo, p.columns, rows.fetch, emit)
	}
	return part
}

// read is a [rangeReader].
func (p *pass) read(ctx context.Context, s *conn.Session, i int, emit func(rowproof.Row) error) error {
	t := p.ranges.table
	mark, err := p.scan(ctx, s, i, emit)
	if err != nil {
		return err
	}
	marks, uneven := p.endRange(i, mark)
	switch {
	case t.drift == nil:
		return nil
	case uneven:
		return errors.New("internal error, please report it: a table was scanned in part, and then again")
	case marks == nil:
		return nil
	}
	lacking := rowReader(func(columns []int, _ bool, emit rewind.Emit) error {
		return p.ranges.restoreLacking(ctx, s, marks, t.drift.Narrow(columns, emit))
	})
	return lacking.without(ctx, p.undo)(p.columns, true, asRows(emit))
}

// scan reads a range, and returns its mark. A kept range has the first, since it lacks none of the drift.
func (p *pass) scan(ctx context.Context, s *conn.Session, i int, emit func(rowproof.Row) error) (rewind.Mark, error) {
	if p.kept[i] {
		return 0, nil
	}
	t := p.ranges.table
	filter, exists, err := p.ranges.narrowedFilter(ctx, s, i, p.condition)
	if exists && err == nil {
		err = p.view.scanAt(ctx, s, t, p.undo, p.columns, filter, emit)
	}
	return t.mark, err
}

// endRange notes a range's mark. It returns the marks of all, in order, if this was the last.
func (p *pass) endRange(i int, mark rewind.Mark) (marks []rewind.Mark, uneven bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, again := p.marks[i]; again {
		p.uneven = true
	}
	p.marks[i] = mark
	if len(p.marks) < p.ranges.count {
		return nil, p.uneven
	}
	for i := range p.ranges.count {
		marks = append(marks, p.marks[i])
	}
	clear(p.marks)
	return marks, p.uneven
}

// restoreLacking passes each row that has changed since the first read view, and that its range's scan left out.
func (r *ranges) restoreLacking(ctx context.Context, s *conn.Session, marks []rewind.Mark, emit rewind.Emit) error {
	stretches := r.joinByMark(marks)
	earliest, latest := slices.Min(stretches.marks), slices.Max(stretches.marks)
	locator := locator{ranges: r, session: s, bounds: stretches.bounds}
	locator.located = func(row heldRow, stretch int) error {
		if row.changed >= stretches.marks[stretch] {
			return nil
		}
		return emit(row.text, row.floats)
	}
	err := r.table.drift.EachImage(ctx, func(changed rewind.Mark, text []byte, floats []float32) error {
		switch {
		case changed < earliest:
			return emit(text, floats)
		case changed >= latest:
			return nil
		}
		return locator.add(ctx, heldRow{changed: changed, text: slices.Clone(text), floats: slices.Clone(floats)})
	})
	if err != nil {
		return err
	}
	return locator.flush(ctx)
}

// stretches are runs of ranges that have one mark. Each bound lies between two.
type stretches struct {
	marks  []rewind.Mark
	bounds [][][]byte
}

func (r *ranges) joinByMark(marks []rewind.Mark) stretches {
	r.mu.Lock()
	defer r.mu.Unlock()
	joined := stretches{marks: []rewind.Mark{marks[0]}}
	for i, bound := range r.bounds {
		if marks[i+1] != marks[i] {
			joined.marks = append(joined.marks, marks[i+1])
			joined.bounds = append(joined.bounds, bound)
		}
	}
	return joined
}
