package compare

import (
	"context"
	"errors"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/where"
)

// reading is how one side's rows arrive, and where the compared cells are in them.
type reading struct {
	parts []rowproof.Part
	// columns are those of the table that the rows have.
	columns []int
	types   []mysqltext.Type
	// complete is set when the parts have every row and column of the table.
	complete bool
	filter   *where.Filter
	fields   []field
	// whole is set when the fields are just the row's values, in order.
	whole bool
}

type field struct {
	value int
	// float is the index in Row.Floats of a FLOAT that is compared exactly, else -1.
	float int
	// mask is set if the value is to be replaced by its hash.
	mask *mask
}

func (p *plan) readings(ctx context.Context) (both [2]*reading, err error) {
	for side := range both {
		if both[side], err = p.reading(ctx, side); err != nil {
			return both, err
		}
	}
	if p.where != "" && (!both[source].filter.SameMeaning(both[target].filter) || p.filterPartsEqualValues(both[source])) {
		return both, errors.New("a column of the filter has types on the two sides that do not sort alike. Filter on another column")
	}
	return both, nil
}

// filterPartsEqualValues reports whether the filter compares a column whose equal values are not spelled alike.
func (p *plan) filterPartsEqualValues(from *reading) bool {
	return slices.ContainsFunc(p.pairs, func(c *pair) bool {
		return c.bridge != nil && c.bridge.sortsApart && from.filter.Compares(slices.Index(from.columns, c.index[source]))
	})
}

// reading asks a side that can send less for only what the plan needs.
func (p *plan) reading(ctx context.Context, side int) (_ *reading, err error) {
	s := &p.sides[side]
	var columns []int
	for i, c := range s.Table.Columns {
		if !s.Narrows || slices.ContainsFunc(p.pairs, func(c *pair) bool { return c.index[side] == i }) ||
			p.where != "" && p.filtered.Name(c.Name, p.names...) {
			columns = append(columns, i)
		}
	}
	if columns == nil { // rows must still be counted
		first := slices.IndexFunc(s.Table.Columns, func(c rowproof.Column) bool {
			return s.Unreadable[c.Name] == "" && (len(s.Table.Key) == 0 || c.Name == s.Table.Key[0])
		})
		if first < 0 {
			return nil, errors.New("the table has no column that can be read, so its rows cannot be counted. Export it with a column of a plain type")
		}
		columns = []int{first}
	}
	r := &reading{columns: columns, complete: !s.Narrows || len(columns) == len(s.Table.Columns) && p.where == ""}
	var names []string
	floats := make([]int, len(columns)+1) // how many come before each column
	for n, i := range columns {
		names, r.types = append(names, s.Table.Columns[i].Name), append(r.types, p.types[side][i])
		if floats[n+1] = floats[n]; r.types[n].Kind == mysqltext.Float {
			floats[n+1]++
		}
	}
	r.whole = len(columns) == len(p.pairs)
	for n, c := range p.pairs {
		f := field{value: slices.Index(columns, c.index[side]), float: -1}
		if side == source {
			f.mask = c.mask
		}
		if c.exact[side] {
			f.float = floats[f.value]
		}
		r.fields, r.whole = append(r.fields, f), r.whole && f == field{value: n, float: -1}
	}
	if p.where != "" {
		if r.filter, err = where.Compile(p.where, names, r.types); err != nil {
			return nil, err
		}
	}
	var selection rows.Selection
	if !r.complete {
		selection = rows.Selection{Columns: columns, Where: p.filterFor(side)}
	}
	r.parts, err = s.reader.Parts(ctx, selection)
	return r, err
}
