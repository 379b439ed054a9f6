package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows"
)

// Side is one side of [DiffSides]: an Address, or else one Table of your own.
type Side struct {
	// Address is anything that [Diff] takes.
	Address string
	// Table describes your rows. Its name picks the other side's table, if that has
	// several. Its Key is optional, and a text column with no Charset is in UTF-8.
	Table rowproof.Table
	// Parts hold the rows, in any order, and are scanned side by side. If the sides
	// differ they are scanned again, and must give the same rows each time. No parts is an empty table.
	Parts []rowproof.Part
}

// ownRows is the caller's table as a [rows.Source], and its own view. It has no position.
type ownRows struct {
	rows.Still
	table rows.Fixed
}

// newOwnRows copies what the caller gave, which may change during the run. called is the side's name.
func newOwnRows(given Side, called string, threads int) (rows.Source, error) {
	lacksScan := func(p rowproof.Part) bool { return p.Scan == nil }
	if len(given.Table.Columns) == 0 || given.Address != "" || slices.ContainsFunc(given.Parts, lacksScan) {
		return nil, fmt.Errorf("the %s needs either an Address, or a Table with Columns and Parts that each have a Scan", called)
	}
	table := given.Table
	table.Table = cmp.Or(table.Table, called)
	table.Columns = slices.Clone(table.Columns)
	for i, c := range table.Columns {
		table.Columns[i].Charset = cmp.Or(c.Charset, "utf8mb4") // only text heeds it
	}
	for _, name := range table.Key {
		if !slices.Contains(rows.ColumnNames(table.Columns), name) {
			return nil, fmt.Errorf("the %s's key has %s, which is none of its columns. Correct Table.Key", called, name)
		}
	}
	description := rows.Description{Table: table, Threads: threads, Foreign: true}
	return ownRows{table: rows.Fixed{Description: description, Rows: slices.Clone(given.Parts)}}, nil
}

func (ownRows) About() rows.About { return rows.About{} }
func (ownRows) Notes() []string   { return nil }

func (o ownRows) List(rows.Catalog) (rows.Catalog, error) {
	return rows.Catalog{One: true, Tables: []rowproof.TableName{o.table.Table.TableName}}, nil
}

func (o ownRows) StoredColumns(context.Context, rowproof.TableName) ([]string, error) {
	return rows.ColumnNames(o.table.Table.Columns), nil
}

func (o ownRows) Hold(context.Context, rows.Request) (rows.View, error)         { return o, nil }
func (o ownRows) Table(context.Context, rowproof.TableName) (rows.Table, error) { return o.table, nil }
