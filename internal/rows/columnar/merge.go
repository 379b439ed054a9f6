package columnar

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// runRows are compared at once.
const runRows = 1024

// ErrUnsuited reports sound tables that a [Merge] cannot help with.
var ErrUnsuited = errors.New("the tables do not suit a merge")

// errCrowded reports that too much is left over for a merge to pay.
var errCrowded = fmt.Errorf("%w: too many rows differ", ErrUnsuited)

// Side is one of the two tables of a [Merge].
type Side struct {
	*Table
	// Columns are those to read, in the order of a row.
	Columns []int
	// Paired indexes Columns. Both sides list the same columns in the same order, and each column once.
	Paired []int
	// Gauge, if set, advances as rows are read.
	Gauge *rows.Gauge
}

// Narrow gives the side with only some columns, which index Paired.
func (s Side) Narrow(paired []int) Side {
	narrow := Side{Table: s.Table}
	for n, i := range paired {
		narrow.Columns = append(narrow.Columns, s.Columns[s.Paired[i]])
		narrow.Paired = append(narrow.Paired, n)
	}
	return narrow
}

// Checks lists what verifies the files, beyond reading them.
func (s Side) Checks() (checks []func(context.Context) error) {
	for _, f := range s.Files {
		if f.Check != nil {
			checks = append(checks, f.Check)
		}
	}
	return checks
}

// Merged is what a [Merge] leaves.
type Merged struct {
	// Shared is how many rows the sides have in common, and Sums their digest on each side that is Summed.
	Shared int64
	Sums   [2]rowsum.Sum
	// Rest are each side's other rows.
	Rest [2]Held
}

// Merge takes out the rows whose text and FLOATs are the same on both sides.
// It needs both to ascend strictly in the key, which indexes Paired, so it also
// proves the key unique. It fails with [ErrUnsuited] if they do not, or if the rest exceeds memory.
func Merge(ctx context.Context, sides [2]Side, key []int, threads int, memory int64) (*Merged, error) {
	m := &merger{sides: sides, key: key, room: memory}
	cuts, err := m.cut(ctx, threads)
	if err != nil {
		return nil, err
	}
	for _, s := range sides {
		s.Gauge.Begin(float64(s.rows()))
	}
	ranges, checks := len(cuts)-1, slices.Concat(sides[0].Checks(), sides[1].Checks())
	err = work.Each(ctx, threads, ranges+len(checks), func(ctx context.Context, i int) error {
		if i < ranges {
			return m.mergeRange(ctx, cuts[i], cuts[i+1])
		}
		return checks[i-ranges](ctx)
	})
	return &m.Merged, err
}

type merger struct {
	sides [2]Side
	key   []int

	mu   sync.Mutex
	room int64
	Merged
}

// cut divides the side that has the longer pages, and the other at the same keys. It reads the keys only.
func (m *merger) cut(ctx context.Context, threads int) ([][2]int64, error) {
	lead := 0
	if m.sides[1].grain() > m.sides[0].grain() {
		lead = 1
	}
	ranges := m.sides[lead].Divide(threads)[1:]
	keys := make([][]Vector, len(ranges))
	err := work.Each(ctx, threads, len(ranges), func(ctx context.Context, i int) (err error) {
		keys[i], err = m.sides[lead].keyAt(ctx, m.key, ranges[i].From)
		return err
	})
	if err != nil {
		return nil, err
	}
	var found [2][]int64
	err = work.Each(ctx, threads, len(m.sides), func(ctx context.Context, side int) (err error) {
		found[side], err = m.sides[side].locate(ctx, m.key, keys)
		return err
	})
	if err != nil {
		return nil, err
	}
	cuts := [][2]int64{{}}
	for i := range keys {
		cuts = append(cuts, [2]int64{found[0][i], found[1][i]})
	}
	return append(cuts, [2]int64{m.sides[0].rows(), m.sides[1].rows()}), nil
}

// zipper merges one range.
type zipper struct {
	*merger
	cursors    [2]*cursor
	keys       [2][]Vector
	shared     int64
	unreported [2]int64
	sums       [2]rowsum.Sum
	// copied is set when the second side's sum is the first's.
	copied  bool
	differs [runRows]bool
	texts   [2][]byte
}

func (m *merger) mergeRange(ctx context.Context, from, to [2]int64) error {
	z := &zipper{merger: m, copied: m.sides[0].Summed && slices.Equal(m.sides[0].Paired, m.sides[1].Paired)}
	for side, s := range m.sides {
		z.cursors[side], z.keys[side] = s.open(s.Columns, from[side], to[side]), make([]Vector, len(m.key))
		defer z.cursors[side].close()
	}
	for more := true; more; {
		var err error
		if more, err = z.step(ctx); err != nil {
			return err
		}
		if z.unreported[0] >= leastRangeRows || !more {
			z.report()
		}
	}
	if z.copied {
		z.sums[1] = z.sums[0]
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.Shared += z.shared
	m.Sums[0].Merge(&z.sums[0])
	m.Sums[1].Merge(&z.sums[1])
	return nil
}

func (z *zipper) report() {
	for side, read := range z.unreported {
		z.sides[side].Gauge.Advance(read, float64(read))
	}
	z.unreported = [2]int64{}
}

func (z *zipper) advance(side, rows int) {
	z.cursors[side].advance(rows)
	z.unreported[side] += int64(rows)
}

// step deals with a run of rows whose keys pair off, or that one side lacks.
func (z *zipper) step(ctx context.Context) (more bool, err error) {
	var rows [2]int
	for side, c := range z.cursors {
		if rows[side], err = c.fill(ctx); err != nil {
			return false, err
		}
		for k := 0; k < len(z.key) && rows[side] > 0; k++ {
			z.keys[side][k] = c.vectors[z.sides[side].Paired[z.key[k]]]
		}
	}
	if lone := slices.Index(rows[:], 0); lone >= 0 {
		return rows[1-lone] > 0, z.leave(1-lone, rows[1-lone])
	}
	if !orderable(z.keys[0], z.keys[1]) {
		return false, ErrUnordered
	}
	if order := compareKeys(z.keys[0], 0, z.keys[1], 0); order != 0 {
		low := (order + 1) / 2
		return true, z.leave(low, sort.Search(rows[low], func(i int) bool { return compareKeys(z.keys[low], i, z.keys[1-low], 0) >= 0 }))
	}
	return true, z.pair(z.pairedKeys(min(rows[0], rows[1], runRows)))
}

// pairedKeys returns how many of the next rows have the same keys.
func (z *zipper) pairedKeys(most int) (rows int) {
	a, b := z.keys[0], z.keys[1]
	if len(a) == 1 && a[0].Type != nil {
		for rows < most && a[0].Numbers[rows] == b[0].Numbers[rows] {
			rows++
		}
		return rows
	}
	for rows < most && compareKeys(a, rows, b, rows) == 0 {
		rows++
	}
	return rows
}

// leave keeps the next rows of one side.
func (z *zipper) leave(side, rows int) error {
	err := z.keep(side, 0, rows)
	z.advance(side, rows)
	return err
}

func (z *zipper) keep(side, from, to int) error {
	return z.cursors[side].print(from, to, func(row rowproof.Row) error {
		z.mu.Lock()
		defer z.mu.Unlock()
		if z.room -= HeldBytes(row); z.room < 0 {
			return errCrowded
		}
		return z.Rest[side].Add(row)
	})
}

// pair compares the next rows of both sides, one to one.
func (z *zipper) pair(rows int) error {
	differs := z.differs[:rows]
	clear(differs)
	for i, column := range z.sides[0].Paired {
		z.mark(differs, &z.cursors[0].vectors[column], &z.cursors[1].vectors[z.sides[1].Paired[i]])
	}
	for from, to := 0, 0; from < rows; from = to {
		if to = rows; slices.Contains(differs[from:], !differs[from]) {
			to = from + slices.Index(differs[from:], !differs[from])
		}
		if !differs[from] {
			z.shared += int64(to - from)
		}
		for side, c := range z.cursors {
			var err error
			if sum := &z.sums[side]; differs[from] {
				err = z.keep(side, from, to)
			} else if z.sides[side].Summed && (side == 0 || !z.copied) {
				err = c.print(from, to, func(row rowproof.Row) error { sum.AddRow(row.Text); return nil })
			}
			if err != nil {
				return err
			}
		}
	}
	z.advance(0, rows)
	z.advance(1, rows)
	return nil
}

// mark notes the rows in which two vectors may differ.
func (z *zipper) mark(differs []bool, a, b *Vector) {
	rows := len(differs)
	if a.Valid != nil || b.Valid != nil {
		if a.Valid == nil || b.Valid == nil || !bytes.Equal(a.Valid[:rows], b.Valid[:rows]) {
			for i := range differs {
				differs[i] = differs[i] || a.IsNull(i) != b.IsNull(i)
			}
		}
	}
	for i := 0; i < rows && (a.Floats != nil || b.Floats != nil); i++ {
		differs[i] = differs[i] || a.Floats == nil || b.Floats == nil || math.Float32bits(a.Floats[i]) != math.Float32bits(b.Floats[i])
	}
	switch {
	case !sameForm(a, b):
		for i := range differs {
			differs[i] = differs[i] || !a.IsNull(i) && !bytes.Equal(z.text(0, a, i), z.text(1, b, i))
		}
	case a.Type != nil:
		other := b.Numbers[:rows]
		for i, n := range a.Numbers[:rows] {
			if n != other[i] {
				differs[i] = true
			}
		}
	default:
		markTexts(differs, a, b)
	}
}

func (z *zipper) text(side int, v *Vector, row int) []byte {
	if v.Type == nil {
		return v.Bytes(row)
	}
	z.texts[side] = AppendNumber(z.texts[side][:0], v.Type, v.Numbers[row])
	return z.texts[side]
}

func markTexts(differs []bool, a, b *Vector) {
	other := b.Spans[:len(differs)]
	for i, span := range a.Spans[:len(differs)] {
		if string(a.Data[span.Start:span.End]) != string(b.Data[other[i].Start:other[i].End]) {
			differs[i] = true
		}
	}
}
