package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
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
				v.position = inexactly(v.position, "tables kept coming or going while the snapshot opened")
			}
			if !sameNames && v.past.asked == nil {
				v.past.close(ctx)
			}
			v.pool, err = newPool(ctx, v.guard, v.sessions)
			return err
		case try == tries:
			return errors.New("DDL kept changing the tables while the snapshot opened; run again when it is done")
		}
		if err := v.sessions[0].Rollback(ctx); err != nil {
			return err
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
	c := catalog{first, v.names}
	before, err := c.columns(ctx)
	if err != nil {
		return false, err
	}
	if err := v.prepareAlibis(ctx, c, before); err != nil {
		return false, err
	}
	wanted, err := v.findWanted(ctx, before)
	if err != nil {
		return false, err
	}
	if v.tables, err = c.describe(ctx, v.sessions, before, wanted, v.storedGenerated); err != nil {
		return false, err
	}
	began := time.Now()
	if v.alignment, err = align(v.newAligner(v.sessions)); err != nil {
		return false, fmt.Errorf("open the snapshot: %w", err)
	}
	v.opened = time.Now()
	if err := v.allowForHiddenFilter(ctx, began); err != nil {
		return false, err
	}
	after, err := c.columns(ctx)
	return !slices.ContainsFunc(v.names, func(n rowproof.TableName) bool { return !slices.EqualFunc(before[n], after[n], slices.Equal) }), err
}

func (v *View) newAligner(sessions []*conn.Session) aligner {
	a := aligner{log: v.log, sessions: sessions}
	if !v.borrowed {
		a.address = &v.past.opts.Address
	}
	return a
}
