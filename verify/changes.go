package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/rows"
)

// This file turns a side that is a pipeline's record of changes into current rows. It is
// recognised before its columns are paired, and folded only when its turn comes to be compared.

// recognize takes a pipeline's own columns out of each side.
func (t *table) recognize(ctx context.Context, naming rows.Naming) error {
	if t.sides[source] == nil || t.sides[target] == nil {
		return nil
	}
	pairs, _ := naming.PairTables(t.sides) // the pairing that counts reports a faulty map
	for side, described := range t.sides {
		recognizer, mayBeLog := described.(rows.Recognizer)
		if !mayBeLog {
			continue
		}
		pipeline := rows.Pipeline{OtherHas: func(column string) bool { return pairs.Of(side, column).Names[1-side] != "" }}
		if side == target {
			pipeline.LatestBy, pipeline.DeletedWhen = t.options.LatestBy, t.options.DeletedWhen
			pipeline.OwnName = func(name string) string { return pairs.Of(source, name).Names[target] }
		}
		recognized, err := recognizer.Recognize(ctx, pipeline)
		if err != nil {
			return err
		}
		t.sides[side] = recognized
	}
	return nil
}

// fold reports whether the sides can now be compared.
func (t *table) fold(ctx context.Context) bool {
	folded, err := t.differ.Fold(ctx, compare.Job{Tables: t.sides, Columns: t.columns})
	if err != nil {
		t.fail(err)
		return false
	}
	for side, now := range folded {
		if rows.NeedsFolding(t.sides[side]) {
			t.sides[side] = now
			t.described[side] = now.Describe()
			t.evidence[side] = t.described[side].Evidence
		}
	}
	return !t.hasFault()
}

// checkChangeOptions fails if an option for lakes or change logs has nothing to apply to. Rows would then be compared that the user meant to leave out.
func (r *run) checkChangeOptions() error {
	if r.opts.TargetVersion != "" && !r.sides[target].about.Bare {
		return errors.New("--target-version is for Delta and Iceberg tables, and the target is neither. Leave it out")
	}
	if err := r.checkApplied(r.opts.Compare.LatestBy, r.opts.Compare.DeletedWhen, r.tables); err != nil {
		return err
	}
	for i := range r.opts.PerTable {
		o := &r.opts.PerTable[i]
		if err := r.checkApplied(o.LatestBy, o.DeletedWhen, r.tablesUnder(o)); err != nil {
			return fmt.Errorf("the settings for %s: %w", o.Name, err)
		}
	}
	return nil
}

func (r *run) checkApplied(latestBy []string, deletedWhen string, tables []*table) error {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return t.sides[source] == nil || t.sides[target] == nil })
	if len(latestBy) == 0 && deletedWhen == "" || len(tables) == 0 {
		return nil
	}
	if !r.sides[target].about.Bare {
		return errors.New("--latest-by and --deleted-when are for a target that is Parquet or a lake table. Leave them out")
	}
	isOrdered, isFiltered := len(latestBy) == 0, deletedWhen == ""
	for _, t := range tables {
		var changes diff.Changes
		if readAs := t.described[target].ReadAs; readAs != nil && readAs.Changes != nil {
			changes = *readAs.Changes
		}
		isOrdered = isOrdered || t.described[target].IsOrderGiven || !slices.Equal(t.options.LatestBy, latestBy)
		isFiltered = isFiltered || changes.DeletedWhen != "" || t.options.DeletedWhen != deletedWhen
	}
	switch {
	case !isOrdered:
		return fmt.Errorf("no table of the target has all the columns of --latest-by %s. Check their names", strings.Join(latestBy, ","))
	case !isFiltered:
		return errors.New("no table of the target has all the columns of --deleted-when. Check their names")
	}
	return nil
}

// refuseChangeLog fails for a table whose rows are not simply those that it holds.
func refuseChangeLog(ctx context.Context, t rows.Table) (err error) {
	if recognizer, mayBeLog := t.(rows.Recognizer); mayBeLog {
		t, err = recognizer.Recognize(ctx, rows.Pipeline{OtherHas: func(string) bool { return false }})
	}
	if err == nil && rows.NeedsFolding(t) {
		err = errors.New("the table is a change log whose current rows have not been worked out")
	}
	return err
}
