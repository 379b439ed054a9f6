package trino

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/engine"
	"github.com/rowproof/rowproof/internal/history"
)

// pin ties every statement to the table's present snapshot.
//
// A snapshot is read with the columns that the table had then. If DDL has changed them
// since, the table is read as it is, and each statement must find it at that snapshot still.
func (db *database) pin(ctx context.Context, t *engine.Table) error {
	snapshot, err := db.snapshotOf(ctx, t)
	if err == nil && snapshot != "" {
		pinned := t.From + " FOR VERSION AS OF " + snapshot
		if same, err := db.sameColumns(ctx, t, pinned); same || err != nil {
			t.From, t.Notes = pinned, []string{"was read at Iceberg snapshot " + snapshot}
			return err
		}
	}
	t.Notes = []string{"has no Iceberg snapshot with its present columns, so a commit during the check would have left it inconclusive"}
	t.Query = func(ctx context.Context, sql string, emit func([][]byte) error) error {
		if err := db.query(ctx, sql, emit); err != nil {
			return err
		}
		later, err := db.snapshotOf(ctx, t)
		if err == nil && later != snapshot {
			return &history.Released{Reason: diff.ReasonUnsteady, Detail: "the Iceberg table got its first commit since DDL while it was being read. Run again"}
		}
		return err
	}
	return err
}

// snapshotOf gives "" for a table that has never been written.
func (db *database) snapshotOf(ctx context.Context, t *engine.Table) (string, error) {
	refs, err := db.query.All(ctx, "SELECT snapshot_id FROM "+db.dialect.Quote(db.catalog, t.Schema, t.Table+"$refs")+" WHERE name = 'main'")
	if err == nil && len(refs) == 0 {
		return "", nil
	} else if err == nil {
		_, err = strconv.ParseInt(refs[0][0], 10, 64)
	}
	if err != nil {
		return "", fmt.Errorf("find the table's Iceberg snapshot: %w", err)
	}
	return refs[0][0], nil
}

// scannedColumn is a line of a plan that has a column's Iceberg id, name and type.
var scannedColumn = regexp.MustCompile(` := (\d+:.*)`)

// sameColumns compares the ids too, which tell a column from one that was dropped
// and added again. Only a plan shows them. One that cannot be read counts as a change.
func (db *database) sameColumns(ctx context.Context, t *engine.Table, pinned string) (same bool, _ error) {
	var columns [2][]string
	for i, from := range []string{t.From, pinned} {
		plan, err := db.query.All(ctx, "EXPLAIN SELECT * FROM "+from)
		if err != nil {
			return false, fmt.Errorf("read the table's columns: %w", err)
		}
		columns[i] = scannedColumn.FindAllString(strings.Join(slices.Concat(plan...), "\n"), -1)
		slices.Sort(columns[i])
	}
	return len(columns[0]) == len(t.Columns) && slices.Equal(columns[0], columns[1]), nil
}
