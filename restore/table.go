package restore

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/mysql/load"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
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

func (s *sums) merge(other *sums) {
	s.text.Merge(&other.text)
	s.exact.Merge(&other.exact)
}

// openTables finds the damage that shows without decoding a row.
func (p *plan) openTables(ctx context.Context, snapshot rows.View) (err error) {
	for _, t := range p.tables {
		if rowsum.TagOf(t.stored.Digest) != rowsum.Tag {
			return fmt.Errorf("%s: its digest is of a version that this rowproof does not know. Upgrade rowproof", t.stored.TableName)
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
		return fmt.Errorf("%w: %w. Restore from another copy of the snapshot", ErrDamaged, damage)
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
	t.decoded.merge(&own)
	t.unread--
	return t.unread == 0, nil
}

// finish follows the last part. The proof comes after the indexes, since building one may rewrite the rows.
func (t *table) finish(ctx context.Context, s *load.Session, idle sessions) error {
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
	return t.prove(ctx, s, idle)
}
