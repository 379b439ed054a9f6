package live

import (
	"context"
	"fmt"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
	"github.com/rowproof/rowproof/internal/sql/where"
)

func (t *liveTable) field(column int) conn.Field {
	return conn.Field{SQL: sqltext.Name(t.nameNow(column)), Type: t.types[column]}
}

func (t *liveTable) fields(columns []int) (fields []conn.Field) {
	for _, column := range columns {
		fields = append(fields, t.field(column))
	}
	return fields
}

func (t *liveTable) allColumns() []int {
	columns := make([]int, len(t.Columns))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// condition gives the SQL of as much of a filter as the server reads as we do.
func (t *liveTable) condition(filter string) (string, error) {
	if filter == "" || t.shapeThen != nil { // the filter has the names and the types of then
		return "", nil
	}
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	bound, err := where.Compile(filter, names, t.types)
	if err != nil {
		return "", err
	}
	return bound.SQL(), nil
}

// rowReader passes some columns of some rows. With exactFloats, it must give the FLOATs' exact values too.
type rowReader func(columns []int, exactFloats bool, emit rewind.Emit) error

// without leaves out the rows that undo replaces. undo may be nil, and has no tiebreakers.
func (read rowReader) without(ctx context.Context, undo *rewind.Undo) rowReader {
	if undo == nil {
		return read
	}
	return func(columns []int, exactFloats bool, emit rewind.Emit) error {
		needed, exactKey := undo.Needs(columns)
		return undo.Subtract(ctx, columns, func(visit rewind.Emit) error { return read(needed, exactFloats || exactKey, visit) }, emit)
	}
}

// scanAt reads some columns of the rows that filter selects. It leaves out the rows that undo replaces,
// and those that have changed since the first read view.
func (v *View) scanAt(ctx context.Context, s *conn.Session, t *liveTable, undo *rewind.Undo, columns []int, filter string, emit func(rowproof.Row) error) error {
	fetch := v.newFetcher(ctx, s, t, filter)
	if t.drift != nil {
		scan := rowReader(func(columns []int, exactFloats bool, visit rewind.Emit) error {
			return fetch(t.fields(columns), exactFloats, func(row rowproof.Row) error { return visit(row.Text, row.Floats) })
		})
		return scan.without(ctx, t.drift).without(ctx, undo)(columns, v.exactFloats, asRows(emit))
	}
	return v.subtract(ctx, t, undo, columns, fetch, emit)
}

// fetcher passes some fields of the rows that a table has in a read view.
type fetcher func(fields []conn.Field, exactFloats bool, emit func(rowproof.Row) error) error

// subtract passes some columns of the fetched rows, but for those that undo replaces.
func (v *View) subtract(ctx context.Context, t *liveTable, undo *rewind.Undo, columns []int, fetch fetcher, emit func(rowproof.Row) error) error {
	if undo == nil || undo.Hidden() == 0 && t.shapeThen == nil {
		return fetch(t.fields(columns), v.exactFloats, emit)
	}
	needed, exactFloats := undo.Needs(columns)
	fields := t.fields(needed)
	if undo.Hidden() > 0 {
		fields = append(fields, undo.Tiebreakers()...)
	}
	return undo.Subtract(ctx, columns, func(visit rewind.Emit) error {
		visit = t.shapeThen.Revert(needed, visit)
		return fetch(fields, v.exactFloats || exactFloats, func(row rowproof.Row) error { return visit(row.Text, row.Floats) })
	}, asRows(emit))
}

// restored is the part that holds the rows that undo puts back.
func restored(undo *rewind.Undo, columns []int) rowproof.Part {
	return rowproof.Part{
		Size:     undo.Bytes,
		Fraction: func(rows int64) float64 { return float64(rows) / float64(undo.Rows) },
		Scan: func(ctx context.Context, emit func(rowproof.Row) error) error {
			return undo.Restore(ctx, columns, asRows(emit))
		},
	}
}

func asRows(emit func(rowproof.Row) error) rewind.Emit {
	return func(text []byte, floats []float32) error { return emit(rowproof.Row{Text: text, Floats: floats}) }
}

// newFetcher reads the rows that the SQL in filter selects.
func (v *View) newFetcher(ctx context.Context, s *conn.Session, t *liveTable, filter string) fetcher {
	scan := s.Scan
	if t.size() >= v.leastPart {
		scan = s.ScanLong
	}
	return func(fields []conn.Field, exactFloats bool, emit func(rowproof.Row) error) error {
		return t.explain(scan(ctx, fields, "FROM "+t.sql()+" "+filter, exactFloats, emit))
	}
}

const changedUnderScan = "DDL renamed, dropped or altered the table during the scan"

// explain says what to do about a failure to read the table.
func (t *liveTable) explain(err error) error {
	switch {
	case conn.Denied(err):
		return fmt.Errorf("%w; GRANT SELECT ON %s", err, t.sql())
	case conn.Code(err) == conn.CodeDefinitionChanged:
		return &TornError{tear{how: "DDL rebuilt the table during the scan"}, err}
	case conn.Missing(err), conn.Code(err) == conn.CodeUnknownColumn:
		return &TornError{tear{how: changedUnderScan}, err}
	}
	return err
}
