package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// open describes the tables and opens the snapshots. DDL may come between the
// two, so the tables and their columns are read again afterwards and must agree.
func (v *View) open(ctx context.Context, choose func() ([]rowproof.TableName, error), align func(aligner) (alignment, error)) (err error) {
	const tries = 3
	for try := 1; ; try++ {
		if v.names, err = choose(); err != nil {
			return err
		}
		sameColumns, err := v.tryOpen(ctx, align)
		if err != nil {
			return err
		}
		names, err := choose()
		switch sameNames := slices.Equal(names, v.names); {
		case err != nil:
			return err
		case sameColumns && (sameNames || try == tries):
			if !sameNames {
				v.position = inexactly(v.position, "tables kept coming or going while the read view opened")
			}
			if !sameNames && v.past.asked == nil {
				v.past.close(ctx)
			}
			v.pool, err = newPool(ctx, v.guard, v.sessions)
			return err
		case try == tries:
			return errors.New("DDL kept changing the tables while the read view opened. Run again when the DDL is done")
		}
		for _, s := range v.sessions { // inside its snapshot, a session would show the old catalog
			if err := s.Rollback(ctx); err != nil {
				return err
			}
		}
	}
}

func (v *View) tryOpen(ctx context.Context, align func(aligner) (alignment, error)) (sameColumns bool, err error) {
	first := v.sessions[0]
	if v.log, err = inspectLog(ctx, first, schemasOf(v.names)); err == nil {
		v.swaps, err = countSwaps(ctx, first)
	}
	if err != nil {
		return false, fmt.Errorf("read the server's settings: %w", err)
	}
	if !v.borrowed {
		if err := v.awaitSessions(); err != nil {
			return false, err
		}
	}
	before, err := v.describe(ctx)
	if err != nil {
		return false, err
	}
	began := time.Now()
	if v.alignment, err = align(v.newAligner(v.sessions)); err != nil {
		return false, fmt.Errorf("open the read view: %w", err)
	}
	v.opened = time.Now()
	if err := v.allowForHiddenFilter(ctx, began); err != nil {
		return false, err
	}
	after, err := catalog{first, v.names}.columns(ctx)
	return !slices.ContainsFunc(v.names, func(n rowproof.TableName) bool { return !slices.EqualFunc(before[n], after[n], slices.Equal) }), err
}

// describe sets the view's tables, and returns their columns as the catalog gave them.
func (v *View) describe(ctx context.Context) (columns map[rowproof.TableName][][]string, _ error) {
	c := catalog{v.sessions[0], v.names}
	other := catalog{v.sessions[len(v.sessions)-1], v.names}
	var stats, indexes map[rowproof.TableName][][]string
	readColumns := func() (err error) {
		columns, err = c.columns(ctx)
		return err
	}
	readRest := func() (err error) {
		if stats, err = other.stats(ctx); err == nil {
			indexes, err = other.uniqueIndexes(ctx)
		}
		return err
	}
	if err := work.Together(readColumns, readRest); err != nil {
		return nil, err
	}
	computed, err := v.findWanted(ctx, columns)
	if err != nil {
		return nil, err
	}

	v.tables = make(map[rowproof.TableName]*liveTable, len(v.names))
	for _, name := range v.names {
		t := newLiveTable(name)
		t.computed = computed[name]
		t.err = t.setColumns(columns[name], v.storedGenerated)
		t.setKey(indexes[name])
		t.setStats(stats[name])
		v.tables[name] = t
	}
	if err := v.prepareAlibis(ctx, findSwappableAmong(columns, stats)); err != nil {
		return nil, err
	}
	if err := v.defineBeforeScans(ctx, v.definedFirst()); err != nil {
		return nil, err
	}
	return columns, c.markMerged(ctx, v.tables)
}

// definedFirst gives the tables whose definitions cannot wait until they are read ahead.
func (v *View) definedFirst() []*liveTable {
	tables := v.tablesOf(v.names)
	if !v.definesLate || v.findSmall() == nil {
		return tables
	}
	return slices.DeleteFunc(tables, (*liveTable).isSmall)
}

func (v *View) newAligner(sessions []*conn.Session) aligner {
	a := aligner{log: v.log, sessions: sessions}
	if !v.borrowed {
		a.address = &v.past.opts.Address
	}
	return a
}
