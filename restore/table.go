package restore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/mysql/load"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// table is one of the snapshot's on its way to the server.
type table struct {
	*load.Table
	stored    *baseline.Table
	database  *database
	source    rows.Table
	generated generatedColumns
	// proofGauge is its share of the progress for the indexes and the proof.
	proofGauge *rows.Gauge

	mu sync.Mutex
	// decoded adds up the parts that have been read, and unread counts the others.
	decoded sums
	unread  int
}

// sums are the digests of some rows: of their text, and of the bits of their FLOATs.
type sums struct {
	text  rowsum.Sum
	exact rowsum.Exact
}

func (s *sums) add(row rowproof.Row) {
	s.text.AddRow(row.Text)
	if len(row.Floats) > 0 {
		s.exact.AddRow(row.Text, row.Floats)
	}
}

// openTables finds the damage that shows without decoding a row.
func (p *plan) openTables(ctx context.Context, snapshot rows.View) (err error) {
	for _, t := range p.tables {
		if rowsum.TagOf(t.stored.Digest) != rowsum.Tag {
			return fmt.Errorf("%s: its digest is of a version that this rowproof does not know; upgrade rowproof", t.stored.TableName)
		}
		if t.source, err = snapshot.Table(ctx, t.stored.TableName); err != nil {
			return fmt.Errorf("%s: %w", t.stored.TableName, err)
		}
		for _, file := range t.source.Describe().Evidence.Damage {
			if file.Damage != diff.DamageExtra {
				return classify(&rows.Damage{FileReport: file})
			}
			p.caveat("%s is not in the snapshot's manifest, and was not loaded", file.Path)
		}
	}
	return nil
}

// classify gives the errors of a scan or a load their public kinds.
func classify(err error) error {
	if damage, damaged := errors.AsType[*rows.Damage](err); damaged {
		return fmt.Errorf("%w: %w; use another copy of it", ErrDamaged, damage)
	}
	if change, changed := errors.AsType[*load.Change](err); changed {
		return fmt.Errorf("%w: %w", ErrChanged, change)
	}
	return err
}

// readPart adds up a part, and loads it unless the table is in place already. It reports whether the part was the last.
func (t *table) readPart(ctx context.Context, s *load.Session, part rowproof.Part) (last bool, err error) {
	var own sums
	scan := func(emit func(rowproof.Row) error) error {
		return part.Scan(ctx, func(row rowproof.Row) error {
			own.add(row)
			return emit(row)
		})
	}
	if t.Staging == "" {
		err = scan(func(rowproof.Row) error { return nil })
	} else {
		err = s.Load(ctx, t.Table, scan)
	}
	if err != nil {
		return false, classify(err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.decoded.text.Merge(&own.text)
	t.decoded.exact.Merge(&own.exact)
	t.unread--
	return t.unread == 0, nil
}

// finish follows the last part. The proof comes after the indexes, since building one may rewrite the rows.
func (t *table) finish(ctx context.Context, s *load.Session) error {
	evidence, err := t.source.Finish(ctx, &t.decoded.text)
	if err != nil {
		return err
	}
	if evidence.Fault != (rows.Fault{}) {
		return fmt.Errorf("%w: %s", ErrDamaged, evidence.Fault.Detail)
	}
	if t.Staging != "" {
		if err := s.AddIndexes(ctx, t.Table); err != nil {
			return fmt.Errorf("add its indexes: %w", err)
		}
	}
	return t.prove(ctx, s)
}

// prove compares what the server holds with the manifest, and its FLOATs with the files.
func (t *table) prove(ctx context.Context, s *load.Session) error {
	const progressRows = 10_000
	var held sums
	t.proofGauge.Begin(float64(t.stored.Rows))
	columns := t.generated.toRead()
	generated := rowsum.NewGenerated(len(t.stored.Columns), columns)
	err := s.ReadBack(ctx, t.Table, columns, func(row rowproof.Row) error {
		row, err := generated.Take(row)
		if err != nil {
			return err
		}
		held.add(row)
		if held.text.Count()%progressRows == 0 {
			t.proofGauge.Advance(0, progressRows)
		}
		return nil
	})
	t.proofGauge.Advance(0, progressRows)
	switch {
	case err != nil:
		return fmt.Errorf("read it back: %w", err)
	case held.text.Count() != t.stored.Rows:
		return fmt.Errorf("%w: it holds %d rows, and the snapshot has %d", ErrChanged, held.text.Count(), t.stored.Rows)
	case held.text.Digest() == t.stored.Digest && held.exact.Digest() == t.decoded.exact.Digest():
		return t.proveGenerated(generated.Sums)
	}
	changed, err := t.changedColumns(ctx, s)
	if err != nil || changed == nil {
		return errors.Join(fmt.Errorf("%w: its rows do not read back as the snapshot has them", ErrChanged), err)
	}
	return fmt.Errorf("%w in %s; restore to a server of the kind and version that the snapshot is of", ErrChanged, listSome(changed))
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
	if err := s.ReadBack(ctx, t.Table, nil, held.add); err != nil {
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
