package export

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/format/changes"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// slot is how one file keeps a column. The zero value has NULL in every row.
type slot struct {
	// Field has the table's name for the column. Unless it isStored, it only says what kind the value is.
	parquet.Field
	isStored bool
	members  slots

	// inFolder is set if the file's path gives a value, which is folder, or NULL for nil.
	inFolder bool
	folder   []byte
	// constant is every row's value, if neither the file nor its path has one.
	constant mysqltext.Value
}

type slots []slot

// index prefers a name's own case.
func (all slots) index(name string) int {
	for i := range all {
		if all[i].Name == name {
			return i
		}
	}
	return all.indexInAnyCase(name)
}

func (all slots) indexInAnyCase(name string) int {
	for i := range all {
		if strings.EqualFold(all[i].Name, name) {
			return i
		}
	}
	return -1
}

// find gives NULLs for a column that the file is older than.
func (all slots) find(path changes.Path) *slot {
	at := all.index(path[0])
	switch {
	case at < 0:
		return new(slot)
	case len(path) > 1:
		return all[at].members.find(path[1:])
	}
	return &all[at]
}

// plainSlots gives a file's own columns, and as text those of its path.
func plainSlots(fields []parquet.Field, path string) slots {
	all := storedSlots(fields)
	names, values := partitions(path)
	for i, name := range names {
		at := all.index(name)
		if at < 0 {
			at = len(all)
			all = append(all, slot{Field: parquet.Field{Name: name, Kind: mysqltext.TextValue}})
		}
		all[at].inFolder, all[at].folder = true, values[i]
	}
	return all
}

func storedSlots(fields []parquet.Field) slots {
	all := make(slots, 0, len(fields))
	for _, field := range fields {
		if all.indexInAnyCase(field.Name) >= 0 {
			field.Err = errors.New("the file has two columns of that name")
		}
		all = append(all, slot{Field: field, isStored: true, members: storedSlots(field.Members)})
	}
	return all
}

// plannedSlots finds a lake table's columns in one of its files, as [lake.Column] says.
func plannedSlots(declared []lake.Column, fields []parquet.Field, partition map[lake.ColumnKey]mysqltext.Value) (slots, error) {
	hasID := func(f parquet.Field) bool { return f.ID != 0 }
	needsID := func(c lake.Column) bool { return c.ID != 0 }
	hasNames := func(c lake.Column) bool { return c.Names != nil }
	if !slices.ContainsFunc(fields, hasID) && slices.ContainsFunc(declared, needsID) && !slices.ContainsFunc(declared, hasNames) {
		return nil, errors.New("the file's columns have no field ids, and the table has no mapping by name. Rewrite the file")
	}
	return findDeclared(declared, fields, partition), nil
}

func findDeclared(declared []lake.Column, fields []parquet.Field, partition map[lake.ColumnKey]mysqltext.Value) slots {
	all := make(slots, len(declared))
	for i := range declared {
		c := &declared[i]
		field := fieldWithID(fields, c.ID)
		constant, isPartition := partition[c.Key()]
		if field == nil && !isPartition {
			field, constant = fieldNamed(fields, c), c.Default
		}
		// A member with no id must not take the value of a partition column that has its name.
		ofMembers := partition
		if c.ID == 0 {
			ofMembers = nil
		}
		if field == nil {
			all[i] = slot{Field: parquet.Field{Name: c.Name, Kind: constant.Kind, Bits: c.Bits}, constant: constant}
			all[i].members = findDeclared(c.Members, nil, ofMembers)
			continue
		}
		all[i] = slot{Field: asDeclared(*field, c), isStored: true, members: findDeclared(c.Members, field.Members, ofMembers)}
	}
	return all
}

func fieldWithID(fields []parquet.Field, id int32) *parquet.Field {
	for i := 0; i < len(fields) && id != 0; i++ {
		if fields[i].ID == id {
			return &fields[i]
		}
	}
	return nil
}

// fieldNamed prefers a name's own case.
func fieldNamed(fields []parquet.Field, c *lake.Column) (found *parquet.Field) {
	for i := range fields {
		f := &fields[i]
		switch {
		case c.ID != 0 && f.ID != 0:
		case slices.Contains(c.Names, f.Name):
			return f
		case found == nil && slices.ContainsFunc(c.Names, func(name string) bool { return strings.EqualFold(name, f.Name) }):
			found = f
		}
	}
	return found
}

// asDeclared gives a field the column's name, and the meaning of its type. A narrower value prints as the wider one would.
func asDeclared(field parquet.Field, c *lake.Column) parquet.Field {
	field.Name = c.Name
	is := func(stored mysqltext.ValueKind, declared ...mysqltext.ValueKind) bool {
		return field.Kind == stored && slices.Contains(declared, c.Kind)
	}
	switch {
	case field.Err != nil, field.Kind == mysqltext.NullValue, c.Unreadable != "":
	case field.IsNested() != c.Nested:
		field.Err = errors.New("the column is nested in only one of the file and the table's schema")
	case c.Nested, field.Kind == c.Kind:
	case is(mysqltext.BytesValue, mysqltext.TextValue), is(mysqltext.TextValue, mysqltext.BytesValue), is(mysqltext.UUIDValue, mysqltext.BytesValue),
		is(mysqltext.BytesValue, mysqltext.UUIDValue) && field.Bits == 128,
		is(mysqltext.WallValue, mysqltext.InstantValue), is(mysqltext.InstantValue, mysqltext.WallValue):
		field.Kind = c.Kind
	case is(mysqltext.IntValue, mysqltext.DoubleValue, mysqltext.DecimalValue), is(mysqltext.UintValue, mysqltext.IntValue, mysqltext.DecimalValue),
		is(mysqltext.FloatValue, mysqltext.DoubleValue), is(mysqltext.DateValue, mysqltext.WallValue, mysqltext.InstantValue):
	default:
		field.Err = fmt.Errorf("the file stores the column as a %s, which is not the table's type and does not widen to it", naturalType(&field))
	}
	return field
}

// declaredSlots has a lake table's columns by their declared types, as no file keeps them.
func declaredSlots(declared []lake.Column) slots {
	all := make(slots, len(declared))
	for i, c := range declared {
		all[i].Field = parquet.Field{Name: c.Name, Kind: c.Kind, Scale: c.Scale, Bits: c.Bits}
		all[i].members = declaredSlots(c.Members)
		if c.Unreadable != "" {
			all[i].Err = errors.New(c.Unreadable)
		}
		if all[:i].indexInAnyCase(c.Name) >= 0 {
			all[i].Err = errors.New("the table has two columns of that name")
		}
	}
	return all
}
