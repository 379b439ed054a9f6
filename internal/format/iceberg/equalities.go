package iceberg

import (
	"fmt"
	"slices"

	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// equalities describes the files of equality deletes that apply to some data file.
func (p *planner) equalities(files []*liveFile, oldest map[string]int64) ([]lake.EqualityDeletes, error) {
	var all []lake.EqualityDeletes
	for _, file := range files {
		deletes := lake.EqualityDeletes{Stored: file.Stored, Sequence: file.Sequence, Scope: file.Scope}
		if file.unpartitioned {
			deletes.Scope = everyScope
		}
		if sequence, found := oldest[deletes.Scope]; !found || sequence >= file.Sequence {
			continue
		}
		slices.Sort(file.equalityIDs)
		for _, id := range slices.Compact(file.equalityIDs) {
			column, err := p.equalityColumn(id)
			if err != nil {
				return nil, fmt.Errorf("the equality deletes in %s: %w", file.Name, err)
			}
			deletes.Columns = append(deletes.Columns, column)
		}
		all = append(all, deletes)
	}
	return all, nil
}

// equalityColumn gives a field inside the structs that hold it.
func (p *planner) equalityColumn(id int32) (lake.Column, error) {
	found := p.fields[id]
	if found == nil {
		return lake.Column{}, fmt.Errorf("none of the table's schemas has the field %d. Compact the table", id)
	}
	column := p.table.column(found.field)
	if column.Unreadable != "" {
		return column, fmt.Errorf("the column %s cannot be read: %s", column.Name, column.Unreadable)
	}
	if column.Kind == mysqltext.NullValue {
		return column, fmt.Errorf("the column %s has the type %s", column.Name, found.Type.Name)
	}
	for parent := found.parent; parent != nil; parent = parent.parent {
		member := column
		column = p.table.column(parent.field)
		column.Members = []lake.Column{member}
	}
	return column, nil
}
