package restore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/mysql/load"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

const (
	// rangesPerSession lets a session whose ranges are sparse take work from the others.
	rangesPerSession = 8
	// leastRangeRows keeps a range worth its query.
	leastRangeRows = 10_000
	// progressRows is how many rows are read back between two reports of progress.
	progressRows = 10_000
)

// readBack is what some of the server's rows add up to.
type readBack struct {
	sums
	generated *rowsum.Generated
}

func (t *table) newReadBack() *readBack {
	return &readBack{generated: rowsum.NewGenerated(len(t.stored.Columns), t.generated.toRead())}
}

// prove compares what the server holds with the manifest, and its FLOATs with the files.
func (t *table) prove(ctx context.Context, s *load.Session, idle sessions) error {
	t.proofGauge.Begin(float64(t.stored.Rows))
	held, err := t.readAll(ctx, s, idle)
	t.proofGauge.Advance(0, float64(t.stored.Rows))
	switch {
	case err != nil:
		return fmt.Errorf("read it back: %w", err)
	case held.text.Count() != t.stored.Rows:
		return fmt.Errorf("%w: the table holds %d rows, and the snapshot has %d", ErrChanged, held.text.Count(), t.stored.Rows)
	case held.text.Digest() == t.stored.Digest && held.exact.Digest() == t.decoded.exact.Digest():
		return t.proveGenerated(held.generated.Sums)
	}
	changed, err := t.changedColumns(ctx, s)
	if err != nil || changed == nil {
		return errors.Join(fmt.Errorf("%w: its rows do not read back as the snapshot has them", ErrChanged), err)
	}
	return fmt.Errorf("%w in %s. Restore to the kind and version of server that the snapshot was taken from", ErrChanged, listSome(changed))
}

// readAll shares the work with the sessions that have nothing left to load.
func (t *table) readAll(ctx context.Context, s *load.Session, idle sessions) (*readBack, error) {
	count := min(cap(idle)*rangesPerSession, int(t.stored.Rows/leastRangeRows))
	if t.Staging == "" { // others may write to it, so one read view must cover it
		count = 1
	}
	ranges, err := s.Divide(ctx, t.Table, count)
	if err != nil {
		return nil, err
	}
	if len(ranges) == 1 {
		return t.readRange(ctx, s, ranges[0])
	}
	readers, giveBack := idle.borrowAll(s)
	defer giveBack()

	var mu sync.Mutex
	all := t.newReadBack()
	return all, work.Each(ctx, len(readers), len(ranges), func(ctx context.Context, i int) error {
		reader := <-readers
		defer func() { readers <- reader }()
		some, err := t.readRange(ctx, reader, ranges[i])
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		all.merge(&some.sums)
		all.generated.Merge(some.generated)
		return nil
	})
}

func (t *table) readRange(ctx context.Context, s *load.Session, r load.Range) (*readBack, error) {
	held := t.newReadBack()
	return held, s.ReadBack(ctx, t.Table, r, t.generated.toRead(), func(row rowproof.Row) error {
		row, err := held.generated.Take(row)
		if err != nil {
			return err
		}
		held.add(row)
		if held.text.Count()%progressRows == 0 {
			t.proofGauge.Advance(0, progressRows)
		}
		return nil
	})
}

func isFloat(c rowproof.Column) bool { return mysqltext.IsFloat(c.Type) }

func (t *table) hasFloat() bool { return slices.ContainsFunc(t.stored.Columns, isFloat) }

// changedColumns reads both sides again, with a sum for each column.
func (t *table) changedColumns(ctx context.Context, s *load.Session) (names []string, err error) {
	stored, held := newColumnSums(t.stored.Columns), newColumnSums(t.stored.Columns)
	parts, err := t.source.Parts(ctx, rows.Selection{})
	for i := 0; i < len(parts) && err == nil; i++ {
		err = parts[i].Scan(ctx, stored.add)
	}
	if err != nil {
		return nil, err
	}
	if err := s.ReadBack(ctx, t.Table, load.Range{}, nil, held.add); err != nil {
		return nil, err
	}
	for i, c := range t.stored.Columns {
		if stored[i] != held[i] {
			names = append(names, sqltext.Name(c.Name))
		}
	}
	return names, nil
}

type columnSums []columnSum

type columnSum struct {
	isFloat bool
	text    rowsum.Sum
	bits    uint64
}

func newColumnSums(columns []rowproof.Column) columnSums {
	all := make(columnSums, len(columns))
	for i, c := range columns {
		all[i].isFloat = isFloat(c)
	}
	return all
}

func (c columnSums) add(row rowproof.Row) error {
	rest, floats := row.Text, row.Floats
	for i := range c {
		_, after, ok := mysqltext.NextCell(rest)
		if !ok {
			return mysqltext.ErrRow
		}
		c[i].text.AddRow(rest[:len(rest)-len(after)])
		rest = after
		if c[i].isFloat && len(floats) > 0 {
			c[i].bits += uint64(math.Float32bits(floats[0]))
			floats = floats[1:]
		}
	}
	return nil
}
