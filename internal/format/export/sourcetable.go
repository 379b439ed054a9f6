package export

import (
	"context"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// untypedTable is a table as its footers describe it.
type untypedTable struct {
	opts        Options
	slots       rows.Slots
	pages       *pageBudget
	schema      *Schema
	description rows.Description
	// log is set from when the table is recognised as one, until it is folded.
	log *changeLog
}

func (t *untypedTable) Describe() rows.Description { return t.description }
func (*untypedTable) Typing() rows.Typing          { return rows.StorageTypes }

// NeedsFolding implements [rows.ChangeLog].
func (t *untypedTable) NeedsFolding() bool { return t.log != nil }

// Finish adds nothing: the files have no record to check the rows against.
func (t *untypedTable) Finish(context.Context, *rowsum.Sum) (rows.Evidence, error) {
	return t.description.Evidence, nil
}

// Parts reads each column by its own type.
func (t *untypedTable) Parts(ctx context.Context, selection rows.Selection) ([]rowproof.Part, error) {
	typed, err := t.Like(ctx, rows.Model{Table: t.description.Table})
	if err != nil {
		return nil, err
	}
	return typed.Parts(ctx, selection)
}

func (t *untypedTable) Like(ctx context.Context, model rows.Model) (rows.Table, error) {
	reader, err := t.schema.Reader(ctx, model.Table, t.opts.forModel(model))
	if err != nil {
		return nil, err
	}
	typed := &typedTable{untypedTable: *t, reader: reader}
	d := &typed.description
	d.Table.Columns = reader.Table.Columns
	d.Unreadable, d.Ambiguous = reader.Unreadable, reader.Ambiguous
	d.Rereadings = reader.rereadings(t.opts)
	d.Evidence.Caveats = append(t.schema.caveats(), reader.Caveats...)
	return typed, nil
}

// typedTable is a table that is read by the types of another.
type typedTable struct {
	untypedTable
	reader *Reader
}

func (t *typedTable) Parts(_ context.Context, selection rows.Selection) ([]rowproof.Part, error) {
	columns := selection.Columns
	if selection.IsWhole() {
		columns = t.description.ReadableColumns()
	}
	return t.pages.limit(t.schema, t.slots.Limit(t.reader.Parts(columns))), nil
}

func (t *typedTable) ByColumn() *columnar.Table { return t.reader.ByColumn() }
