package live

import (
	"context"
	"errors"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// heldTable is one of a view's tables, as a [rows.Table].
type heldTable struct {
	view  *View
	table *liveTable
	// shown indexes the table's columns that its description has.
	shown  []int
	remote *rows.Remote
}

func (v heldView) Table(_ context.Context, name rowproof.TableName) (rows.Table, error) {
	t, err := v.table(name)
	if err != nil {
		return nil, err
	}
	held := heldTable{view: v.View, table: t, shown: t.unspoiled()}
	if held.remote, err = v.remote(t, held.columns(), v.source.opts.Limits); err != nil {
		return nil, err
	}
	return held, nil
}

func (t heldTable) columns() (columns []rowproof.Column) {
	for _, i := range t.shown {
		columns = append(columns, t.table.Columns[i])
	}
	return columns
}

func (t heldTable) Describe() rows.Description {
	d := rows.Description{
		Table: t.table.Table, Size: t.table.size(), Threads: t.view.Connections(),
		Live: true, Urgent: t.table.fragile, Narrows: true, Unique: true, Computed: t.table.computed,
		Evidence: rows.Evidence{Position: t.view.Position()},
	}
	d.Table.Columns = t.columns()
	d.Table.CreateTable = t.table.createTable()
	undo, _, _ := t.view.undo(t.table.TableName)
	if undo == nil {
		return d
	}
	d.Evidence.Undone = undo.Transactions
	d.Evidence.FirstUndone = history.Earlier(undo.First, t.view.past.window.FirstDDL(binlog.Name(t.table.TableName)))
	d.Spoiled, d.Doubts = undo.Spoiled, undo.Doubts
	if t.table.present != t.table.TableName {
		d.Notes = append(d.Notes, "the table has since been renamed to "+t.table.present.String())
	}
	if undo.Shape != nil && undo.Shape.Added != nil {
		d.Added = undo.Shape.Added
		d.Notes = append(d.Notes, "these columns have been added since, and are not in the snapshot: "+strings.Join(d.Added, ", "))
	}
	return d
}

func (t heldTable) Parts(ctx context.Context, selection rows.Selection) ([]rowproof.Part, error) {
	columns := t.shown
	if !selection.IsWhole() {
		columns = nil
		for _, i := range selection.Columns {
			columns = append(columns, t.shown[i])
		}
	}
	return t.view.Select(ctx, t.table.TableName, rows.Selection{Columns: columns, Where: selection.Where})
}

// Finish looks for writes and DDL that the read view did not keep from the table.
func (t heldTable) Finish(ctx context.Context, _ *rowsum.Sum) (rows.Evidence, error) {
	summary, err := t.view.Summarize(ctx, t.table.TableName, new(rowsum.Sum))
	_, torn := errors.AsType[*TornError](err)
	if torn {
		err = nil // its position says so, and a difference is then inconclusive
	}
	evidence := t.Describe().Evidence
	evidence.Caveats = summary.Caveats
	if summary.Position != nil {
		evidence.Position = *summary.Position
	}
	if applied, ok := t.view.positionAsFollower(t.table); ok && !torn {
		evidence.Position = applied
	}
	return evidence, err
}

func (t heldTable) Remote() *rows.Remote { return t.remote }

func (t heldTable) IsEmpty(ctx context.Context) (bool, error) {
	return t.view.isEmpty(ctx, t.table)
}
