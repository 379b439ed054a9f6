package delta

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/lake"
)

// mostDepth bounds the nesting of types, each level of which is parsed anew.
const mostDepth = 64

// The values of delta.columnMapping.mode.
const (
	mapNone   = "none"
	mapByName = "name"
	mapByID   = "id"
)

// schema is a table's columns at one version.
type schema struct {
	columns    []lake.Column
	partitions []partitionColumn
}

// nestedType is a struct, an array or a map. A type is JSON: such an object, or a primitive's name.
type nestedType struct {
	Type    string          `json:"type"`
	Fields  []field         `json:"fields"`
	Element json.RawMessage `json:"elementType"`
	Key     json.RawMessage `json:"keyType"`
	Value   json.RawMessage `json:"valueType"`
}

type field struct {
	Name     string          `json:"name"`
	Type     json.RawMessage `json:"type"`
	Metadata struct {
		ID           int32  `json:"delta.columnMapping.id"`
		PhysicalName string `json:"delta.columnMapping.physicalName"`
		TypeChanges  []struct {
			From string `json:"fromType"`
			To   string `json:"toType"`
		} `json:"delta.typeChanges"`
	} `json:"metadata"`
}

// schemaReader turns fields into columns.
type schemaReader struct {
	origin  *lake.Stored
	mapping string
}

func readSchema(meta *metadata, p *protocol) (*schema, error) {
	if provider := meta.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return nil, fmt.Errorf("the table's data files are %q, and rowproof reads only Parquet. Export the table as Parquet", provider)
	}
	r := schemaReader{origin: meta.origin, mapping: mapNone}
	if mode := meta.Configuration["delta.columnMapping.mode"]; mode != "" && p.mapsColumns() {
		r.mapping = strings.ToLower(mode)
	}
	if r.mapping != mapNone && r.mapping != mapByName && r.mapping != mapByID {
		return nil, fmt.Errorf("the table's delta.columnMapping.mode is %q, which rowproof does not implement. Export the table as plain Parquet", r.mapping)
	}
	if err := checkLists([]byte(meta.Schema)); err != nil {
		return nil, err
	}
	var root nestedType
	if err := json.Unmarshal([]byte(meta.Schema), &root); err != nil {
		return nil, r.unsound("%v", err)
	}
	if root.Type != "struct" || len(root.Fields) == 0 {
		return nil, r.unsound("it has no columns")
	}
	columns, err := r.readFields(root.Fields, 0)
	if err != nil {
		return nil, err
	}
	s := &schema{columns: columns}
	for _, name := range meta.PartitionColumns {
		at := slices.IndexFunc(columns, func(c lake.Column) bool { return c.Name == name })
		if at < 0 {
			at = slices.IndexFunc(columns, func(c lake.Column) bool { return strings.EqualFold(c.Name, name) })
		}
		if at < 0 || columns[at].Nested {
			return nil, r.unsound("it has no flat column %q to partition by", name)
		}
		// The log's value is the row's, even if the file has the column too.
		column := &columns[at]
		column.ID = 0
		column.Names = nil
		if column.Unreadable == "" {
			s.partitions = append(s.partitions, partitionColumn{Column: column, physicalName: r.physicalName(&root.Fields[at])})
		}
	}
	return s, nil
}

func (r *schemaReader) unsound(format string, args ...any) error {
	return r.origin.Damaged(diff.DamageUndecodable, "the table's schema: "+format, args...)
}

func (r *schemaReader) physicalName(f *field) string {
	if r.mapping == mapNone {
		return f.Name
	}
	return f.Metadata.PhysicalName
}

func (r *schemaReader) readFields(fields []field, depth int) ([]lake.Column, error) {
	if len(fields) > limits.Columns {
		return nil, limits.Exceeded("the table", limits.Columns, "columns")
	}
	columns := make([]lake.Column, len(fields))
	names := make(map[string]bool)
	// stored has what finds each column in a file.
	stored := make(map[lake.ColumnKey]bool)
	for i := range fields {
		f := &fields[i]
		column, err := r.readField(f, depth)
		if err != nil {
			return nil, err
		}
		key := lake.ColumnKey{ID: column.ID}
		if column.ID == 0 {
			key.Name = r.physicalName(f)
		}
		if names[f.Name] || stored[key] {
			return nil, r.unsound("the column %q is there twice", f.Name)
		}
		names[f.Name] = true
		stored[key] = true
		columns[i] = column
	}
	return columns, nil
}

func (r *schemaReader) readField(f *field, depth int) (lake.Column, error) {
	column, err := r.readType(f.Type, depth)
	if err != nil {
		return column, err
	}
	column.Name = f.Name
	for _, change := range f.Metadata.TypeChanges {
		if !widens(change.From, change.To) {
			return column, fmt.Errorf("the column %s was changed from %s to %s, which is no widening that rowproof knows. Export the table as plain Parquet", f.Name, change.From, change.To)
		}
	}
	switch {
	case f.Name == "":
		return column, r.unsound("a column has no name")
	case r.physicalName(f) == "", r.mapping == mapByID && f.Metadata.ID <= 0:
		return column, r.unsound("the column %q lacks its physical name or its id", f.Name)
	case r.mapping == mapByID:
		column.ID = f.Metadata.ID
	default:
		column.Names = []string{r.physicalName(f)}
	}
	return column, nil
}

// readType gives a column that has no name yet.
func (r *schemaReader) readType(text json.RawMessage, depth int) (lake.Column, error) {
	if depth > mostDepth {
		return lake.Column{}, limits.Exceeded("a column's type", mostDepth, "levels")
	}
	var name string
	if json.Unmarshal(text, &name) == nil {
		p, known := parsePrimitive(name)
		if !known {
			return unreadable(name), nil
		}
		return lake.Column{Kind: p.kind, Scale: p.scale, Bits: p.bits}, nil
	}
	var nested nestedType
	if err := json.Unmarshal(text, &nested); err != nil {
		return lake.Column{}, r.unsound("%v", err)
	}
	var inner []json.RawMessage
	switch nested.Type {
	case "struct":
		members, err := r.readFields(nested.Fields, depth+1)
		return lake.Column{Nested: true, Members: members}, err
	case "array":
		inner = []json.RawMessage{nested.Element}
	case "map":
		inner = []json.RawMessage{nested.Key, nested.Value}
	default:
		return unreadable(nested.Type), nil
	}
	// The inner types are read only to be checked.
	for _, each := range inner {
		if _, err := r.readType(each, depth+1); err != nil {
			return lake.Column{}, err
		}
	}
	return lake.Column{Nested: true}, nil
}

func unreadable(typeName string) lake.Column {
	return lake.Column{Unreadable: fmt.Sprintf("its type is %q, which rowproof does not read", typeName)}
}
