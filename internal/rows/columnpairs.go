package rows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// This file is the one place that decides which column of a source is which of a target.
//
// Invariant: a column is in exactly one pair, and a pair that the user did not ask for is the only one that its names allow.

// The sides, as indexes.
const (
	source = 0
	target = 1
)

// Naming says how two tables' columns find each other.
type Naming struct {
	// Tables are the names by which the user may qualify a column.
	Tables []rowproof.TableName
	// Map may have items for other tables. One applies if both its columns are here.
	Map []pattern.Mapping
	// Exact keeps snake_case from pairing, for a copy that must have the source's own names.
	Exact bool
	// Masked are the columns of which the target holds a hash. It may have items for other tables.
	Masked pattern.Columns
}

// ColumnPair is a column under the source's name and the target's. A side that lacks it has "".
type ColumnPair struct {
	Names [2]string
	// MappedBy is the item of --map that paired them, if one did.
	MappedBy string
	// Masked is set if the target holds a hash, so that neither side's type says anything of the other's.
	Masked bool
}

// IsRenamed reports whether both sides have it, and spell it differently.
func (p ColumnPair) IsRenamed() bool {
	return p.Names[source] != "" && p.Names[target] != "" && p.Names[source] != p.Names[target]
}

// ColumnPairs are all the columns of two tables: the source's in their order, and then the target's own.
type ColumnPairs struct {
	Tables []rowproof.TableName
	Pairs  []ColumnPair
	// places has the index of each side's names among the pairs.
	places [2]map[string]int
}

// PairTables pairs the columns of two tables. Either may be nil.
func (n Naming) PairTables(tables [2]Table) (*ColumnPairs, error) {
	var columns [2][]string
	for side, t := range tables {
		if t != nil {
			described := t.Describe()
			columns[side] = described.EveryColumn()
		}
	}
	return n.Pair(columns)
}

// Pair pairs what the map names, then equal names, then those that differ by case, and then by snake_case.
// With an error, it still pairs all that the faulty item does not.
func (n Naming) Pair(columns [2][]string) (*ColumnPairs, error) {
	p := &pairer{columns: columns, pairs: [2]map[string]ColumnPair{{}, {}}}
	err := p.pairMapped(n)
	p.pairFirst(func(name string) string { return name })
	p.pairFirst(strings.ToLower)
	if !n.Exact {
		p.pairUnique(pattern.Folded)
	}

	all := &ColumnPairs{Tables: n.Tables, places: [2]map[string]int{{}, {}}}
	for side, names := range columns {
		for _, name := range names {
			if _, listed := all.places[side][name]; !listed {
				pair := p.pairs[side][name]
				pair.Names[side] = name
				all.add(pair)
			}
		}
	}
	for _, reference := range n.Masked {
		if pair, found := all.Find(reference); found && pair.Names[source] != "" {
			all.Pairs[all.places[source][pair.Names[source]]].Masked = true
		}
	}
	return all, err
}

func (c *ColumnPairs) add(pair ColumnPair) {
	for side, name := range pair.Names {
		if name != "" {
			c.places[side][name] = len(c.Pairs)
		}
	}
	c.Pairs = append(c.Pairs, pair)
}

// pairer has the pairs so far, by each side's name.
type pairer struct {
	columns [2][]string
	pairs   [2]map[string]ColumnPair
}

func (p *pairer) join(pair ColumnPair) {
	for side, name := range pair.Names {
		p.pairs[side][name] = pair
	}
}

func (p *pairer) pairMapped(n Naming) error {
	for _, m := range n.Map {
		pair := ColumnPair{MappedBy: m.Text}
		for side, name := range m.Names {
			pair.Names[side] = name.Find(p.columns[side], n.Tables...)
		}
		if slices.Contains(pair.Names[:], "") {
			continue
		}
		for side, name := range pair.Names {
			if earlier, taken := p.pairs[side][name]; taken && earlier.Names != pair.Names {
				return fmt.Errorf("--map pairs the column %s twice, in %s and in %s. Keep one of the two", name, earlier.MappedBy, m.Text)
			}
		}
		p.join(pair)
	}
	return nil
}

// unpaired groups each side's columns that have no partner yet, by a form of their names.
func (p *pairer) unpaired(form func(string) string) [2]map[string][]string {
	groups := [2]map[string][]string{{}, {}}
	for side, names := range p.columns {
		for _, name := range names {
			key := form(name)
			if _, taken := p.pairs[side][name]; !taken && !slices.Contains(groups[side][key], name) {
				groups[side][key] = append(groups[side][key], name)
			}
		}
	}
	return groups
}

// pairFirst pairs the columns of one form in their order.
func (p *pairer) pairFirst(form func(string) string) {
	groups := p.unpaired(form)
	for key, from := range groups[source] {
		to := groups[target][key]
		for i := range min(len(from), len(to)) {
			p.join(ColumnPair{Names: [2]string{from[i], to[i]}})
		}
	}
}

// pairUnique pairs the columns of one form only if each side has just one.
func (p *pairer) pairUnique(form func(string) string) {
	groups := p.unpaired(form)
	for key, from := range groups[source] {
		if to := groups[target][key]; len(from) == 1 && len(to) == 1 {
			p.join(ColumnPair{Names: [2]string{from[0], to[0]}})
		}
	}
}

// Of gives the pair that has a side's column.
func (c *ColumnPairs) Of(side int, name string) (pair ColumnPair) {
	if i, found := c.places[side][name]; found {
		return c.Pairs[i]
	}
	pair.Names[side] = name
	return pair
}

// Names gives all of one side's.
func (c *ColumnPairs) Names(side int) (names []string) {
	for _, pair := range c.Pairs {
		if pair.Names[side] != "" {
			names = append(names, pair.Names[side])
		}
	}
	return names
}

// UnderNamesOf gives the other side's table with only the columns that a side has too, under that side's names.
// It leaves out the masked ones.
func (c *ColumnPairs) UnderNamesOf(side int, other rowproof.Table) rowproof.Table {
	var columns []rowproof.Column
	for _, column := range other.Columns {
		pair := c.Of(1-side, column.Name)
		if column.Name = pair.Names[side]; column.Name != "" && !pair.Masked {
			columns = append(columns, column)
		}
	}
	other.Columns = columns
	return other
}

// Find gives the pair that a user's name means. The source's names come before the target's.
func (c *ColumnPairs) Find(reference pattern.Column) (_ ColumnPair, found bool) {
	for side := range c.places {
		if name := reference.Find(c.Names(side), c.Tables...); name != "" {
			return c.Of(side, name), true
		}
	}
	return ColumnPair{}, false
}

// Displaced reports whether a column is the target's alone because --map gave its namesake another partner.
func (c *ColumnPairs) Displaced(pair ColumnPair) bool {
	return pair.Names[source] == "" && slices.ContainsFunc(c.Pairs, func(other ColumnPair) bool {
		return other.MappedBy != "" && strings.EqualFold(other.Names[source], pair.Names[target])
	})
}

// Ignored gives the pairs that a pattern of --ignore-column leaves out. It goes by the names that [ColumnPairs.Find] does,
// but the name of a displaced column means that one: nobody maps a column in order to ignore it.
func (c *ColumnPairs) Ignored(p pattern.ColumnPattern) (ignored []ColumnPair) {
	bySource := p.Select(c.Names(source), c.Tables...)
	var displaced []string
	for _, name := range p.Select(c.Names(target), c.Tables...) {
		pair := c.Of(target, name)
		switch {
		case c.Displaced(pair):
			displaced = append(displaced, name)
			ignored = append(ignored, pair)
		case pair.Names[source] == "" || !containsFold(bySource, name):
			ignored = append(ignored, pair)
		}
	}
	for _, name := range bySource {
		if !containsFold(displaced, name) {
			ignored = append(ignored, c.Of(source, name))
		}
	}
	return ignored
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// EveryColumn names the table's columns, with those that its rows lack.
func (d *Description) EveryColumn() []string {
	names := slices.Concat(ColumnNames(d.Table.Columns), d.Table.GeneratedColumns, d.Table.MissingColumns, d.Added)
	for _, c := range d.Spoiled {
		names = append(names, c.Name)
	}
	return names
}
