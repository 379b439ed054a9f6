package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/where"
)

// reader gives a table in MySQL's terms, as a [rows.Table].
type reader struct {
	rows.Description
	db      Database
	dialect *dialect.Dialect
	stored  *Table
	columns []dialect.Column
}

// newReader reads t. known has its name, its notes and its computed columns. A column
// whose own type does not say enough, as none of SQLite's does, goes by its namesake in like.
func newReader(db Database, t *Table, known rows.Description, like rowproof.Table) *reader {
	r := &reader{db: db, dialect: db.Dialect(), stored: t, columns: slices.Clone(t.Columns)}
	r.Description = rows.Description{
		Table: rowproof.Table{TableName: known.Table.TableName, Key: t.Key, GeneratedColumns: t.generatedNames()},
		Size:  t.Bytes, Threads: db.Connections(),
		Live: true, Narrows: true, Foreign: true, Unique: t.Unique,
		Computed: known.Computed, Notes: known.Notes, Unreadable: make(map[string]string),
	}
	for i := range r.columns {
		c := &r.columns[i]
		column, other := rowproof.Column{Name: c.Name}, namesake(c.Name, like)
		if r.dialect.Name == dialect.SQLite {
			column.Type, column.Charset = borrowedType(c.Type, other)
			c.Native = column.Type
			if other != nil && other.Kind == mysqltext.Bit { // a blob is then the bits of a number
				c.Native = fmt.Sprintf("bit(%d)", other.Length)
			}
		} else {
			c.Type = adapt(c.Type, other)
			column.Type, column.Charset = c.AsMySQL()
		}
		r.Table.Columns = append(r.Table.Columns, column)
		if c.Kind == dialect.Nested {
			r.Unreadable[c.Name] = "the column has the nested type " + c.Native
		}
		if c.Kind != t.Columns[i].Kind && slices.Contains(t.Key, c.Name) { // B'01' and B'1' are one number
			r.Unique = false
		}
	}
	return r
}

func (r *reader) sources() []string {
	if len(r.stored.Ranges) == 0 {
		return []string{r.stored.From + " WHERE 1 = 1"}
	}
	var sources []string
	for _, condition := range r.stored.Ranges {
		sources = append(sources, r.stored.From+" WHERE "+condition)
	}
	return sources
}

func (r *reader) Describe() rows.Description { return r.Description }

func (r *reader) Typing() rows.Typing {
	if r.dialect.Name == dialect.SQLite {
		return rows.DeclaredTypes
	}
	return rows.EngineTypes
}

func (r *reader) Like(_ context.Context, model rows.Model) (rows.Table, error) {
	return newReader(r.db, r.stored, r.Description, model.Table), nil
}

// Finish adds nothing: each statement has checked that the table held still.
func (*reader) Finish(context.Context, *rowsum.Sum) (rows.Evidence, error) {
	return rows.Evidence{}, nil
}

func (r *reader) Parts(_ context.Context, selection rows.Selection) ([]rowproof.Part, error) {
	if selection.IsWhole() {
		selection.Columns = r.ReadableColumns()
	}
	condition := "1 = 1"
	if selection.Where != "" && r.stored.Obstacle == "" { // in another encoding, text has another order
		var names []string
		var types []mysqltext.Type
		for _, c := range r.Table.Columns {
			t, _ := mysqltext.ParseType(c.Type, c.Charset) // we wrote it
			names, types = append(names, c.Name), append(types, t)
		}
		filter, err := where.Compile(selection.Where, names, types)
		if err != nil {
			return nil, err
		}
		if sql, ok := r.dialect.Condition(filter, r.columns); ok {
			condition = sql
		}
	}
	return r.parts(selection.Columns, condition), nil
}

func (r *reader) parts(columns []int, condition string) (parts []rowproof.Part) {
	selected := make([]string, len(columns))
	for n, i := range columns {
		selected[n] = r.dialect.Select(r.columns[i])
	}
	sources := r.sources()
	for _, source := range sources {
		size, query := r.stored.Bytes/int64(len(sources)), "SELECT "+strings.Join(selected, ", ")+" FROM "+source+" AND "+condition
		parts = append(parts, rowproof.Part{Size: size, Scan: func(ctx context.Context, emit func(rowproof.Row) error) error {
			var row []byte
			return r.stored.Query(ctx, query, func(cells [][]byte) (err error) {
				if row, err = r.appendRow(row[:0], columns, cells); err != nil {
					return err
				}
				return emit(rowproof.Row{Text: row})
			})
		}, Fraction: func(int64) float64 { return 0 }})
	}
	return parts
}

func (r *reader) appendRow(row []byte, columns []int, cells [][]byte) (_ []byte, err error) {
	for n, cell := range cells {
		if cell == nil {
			row = mysqltext.AppendCell(row, nil)
			continue
		}
		c := &r.columns[columns[n]]
		opened, start := mysqltext.BeginCell(row)
		if row, err = r.dialect.Decode(opened, c.Type, cell); err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
		row = mysqltext.EndCell(row, start)
	}
	return row, nil
}

func (r *reader) Remote() *rows.Remote {
	return &rows.Remote{
		Dialect: r.dialect, Columns: r.columns, Obstacle: r.stored.Obstacle, InProcess: r.dialect.Name == dialect.SQLite,
		Name: r.stored.TableName, Catalog: r.stored.Catalog, From: r.stored.From, Query: r.stored.Query,
		Pays: func(ctx context.Context) string { return r.db.Pays(ctx, r.stored.Bytes) },
		Rows: func(_ context.Context, selection rows.Selection, condition string) ([]rowproof.Part, error) {
			return r.parts(selection.Columns, condition), nil
		},
		Ask: func(ctx context.Context, whole bool, _ string, statement func(string) string, emit func([]string) error) error {
			sources := r.sources()
			if whole {
				sources = []string{r.stored.From + " WHERE 1 = 1"}
			}
			return work.Each(ctx, r.db.Connections(), len(sources), func(ctx context.Context, i int) error {
				return r.stored.Query(ctx, statement(sources[i]), func(cells [][]byte) error { return emit(Strings(cells)) })
			})
		},
	}
}

// Strings copies a row. A NULL becomes "".
func Strings(cells [][]byte) []string {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = string(cell)
	}
	return row
}
