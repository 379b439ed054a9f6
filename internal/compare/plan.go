package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/compare/buckets"
	"github.com/rowproof/rowproof/internal/compare/pushdown"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// The sides, as indexes.
const (
	source = 0
	target = 1
)

// plan is what comparing two tables means under the options.
type plan struct {
	*Differ
	sides [2]side
	// names are those by which the options may mean the table. The source's is first.
	names []rowproof.TableName
	types [2][]mysqltext.Type
	// size estimates the bytes of both sides.
	size int64
	// crowded is set once more rows are known to be stored differently than a sketch gives back.
	crowded bool

	// pairs are the compared columns in the source's order, and keys index them.
	pairs []*pair
	keys  []int
	// identity names the key's columns, also if they are not compared.
	identity []string
	// undecided are the keys that both sides leave out, since a change log does not show their last version.
	undecided map[buckets.Hash]struct{}
	// oneSided are the columns that the other side lacks. They are a difference; skipped ones are not.
	oneSided [2][]string
	skipped  []string
	where    string
	narrowed bool
	applied  []*appliedRule
	notes    []string
	traffic  pushdown.Traffic
	// uncomputed are stored by one side, and are generated columns that the other has no values of.
	uncomputed []string
	// ambiguities are why some columns were not compared, though they should be.
	ambiguities []string
	// spoiled are the target's columns that the rewound source cannot give.
	spoiled []string
}

func (d *Differ) plan(sides [2]side) (*plan, error) {
	p := &plan{Differ: d, sides: sides, names: d.pairing.Tables}
	for side := range sides {
		for _, c := range sides[side].Table.Columns {
			t, err := mysqltext.ParseType(c.Type, c.Charset)
			if err != nil {
				return nil, fmt.Errorf("column %s: %w", c.Name, err)
			}
			p.types[side] = append(p.types[side], t)
		}
	}
	p.size = sides[source].Size + sides[target].Size
	p.pairColumns()
	key, err := p.chooseKey()
	if err != nil {
		return nil, err
	}
	p.identity = key
	if err := p.narrow(key); err != nil {
		return nil, err
	}
	if p.opts.CountOnly {
		p.pairs, key = nil, nil
	} else if err := p.dropUnclear(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(key, func(name string) bool { return indexOf(p.compared(), name) < 0 }) {
		key = nil
	}
	for _, name := range key {
		p.keys = append(p.keys, indexOf(p.compared(), name))
	}
	if p.opts.Where != "" {
		if len(p.resolve(d.filtered)) == len(d.filtered) {
			p.where = p.opts.Where
			if err := p.checkFilterIsClear(p.resolve(d.filtered)); err != nil {
				return nil, err
			}
		} else {
			p.notes = append(p.notes, "this table lacks a column of the filter, so every row was compared")
		}
	}
	return p, p.applyRules()
}

func (p *plan) compared() []string {
	names := make([]string, len(p.pairs))
	for i, c := range p.pairs {
		names[i] = c.Name
	}
	return names
}

func (p *plan) skip(name string) {
	if indexOf(p.skipped, name) < 0 {
		p.skipped = append(p.skipped, name)
	}
}

func (p *plan) pairColumns() {
	from, to := p.sides[source].Table, p.sides[target].Table
	unpaired := rows.ColumnNames(to.Columns)
	for i, c := range from.Columns {
		j := slices.Index(unpaired, c.Name) // the sides are aligned
		if j < 0 {
			p.oneSided[source] = append(p.oneSided[source], c.Name)
			continue
		}
		unpaired[j] = ""
		p.pairs = append(p.pairs, p.newPair([2]int{i, j}))
	}
	p.oneSided[target] = slices.DeleteFunc(unpaired, func(name string) bool { return name == "" })
	p.setAsideSpoiled()
	p.setAsideGenerated()
	for _, name := range slices.Concat(from.GeneratedColumns, to.GeneratedColumns, from.MissingColumns, to.MissingColumns, p.oneSided[source], p.oneSided[target]) {
		p.skip(name)
	}
}

func (p *plan) newPair(index [2]int) *pair {
	c := &pair{Column: p.sides[source].Table.Columns[index[source]], index: index}
	for side, i := range index {
		s := &p.sides[side]
		c.types[side] = p.types[side][i]
		c.declared[side] = s.Table.Columns[i].Type
		if s.foreign() {
			c.foreign = true
			c.native[side] = s.remote.Columns[i].Type
		}
	}
	return c
}

// resolve gives this table's column for each of the references that has one.
func (p *plan) resolve(list pattern.Columns) (columns []string) {
	known := slices.Concat(everyColumn(p.sides[source].Table), everyColumn(p.sides[target].Table))
	for _, r := range list {
		if i := slices.IndexFunc(known, func(column string) bool { return r.Names(column, p.names...) }); i >= 0 {
			columns = append(columns, known[i])
		}
	}
	return columns
}

func (p *plan) chooseKey() ([]string, error) {
	usable := func(key []string) bool {
		return len(key) > 0 && !slices.ContainsFunc(key, func(name string) bool {
			return indexOf(p.compared(), name) < 0 || p.ignored.Name(name, p.names...)
		})
	}
	// Columns that name no table apply only to one that has them all.
	bare := p.bareKey
	asked := p.resolve(slices.DeleteFunc(slices.Clone(p.key), func(r pattern.Column) bool { return slices.Contains(bare, r) }))
	if found := p.resolve(bare); len(found) == len(bare) {
		asked = p.resolve(p.key)
	}
	if len(asked) == 0 && len(bare) > 0 {
		p.notes = append(p.notes, "this table lacks a column of --key, so its rows are paired by its own key")
	}
	if len(asked) > 0 && !usable(asked) {
		return nil, fmt.Errorf("the key (%s) has a column that is generated, ignored or on one side only. Give --key only columns that both sides store", strings.Join(asked, ", "))
	}
	for _, key := range [][]string{asked, p.sides[source].Table.Key, p.sides[target].Table.Key} {
		if usable(key) {
			return key, nil
		}
	}
	return nil, nil
}

// narrow drops the columns that the options leave out.
func (p *plan) narrow(key []string) error {
	chosen := p.resolve(p.columns)
	for _, name := range chosen {
		if indexOf(slices.Concat(p.compared(), p.oneSided[source], p.oneSided[target], p.spoiled), name) < 0 {
			return fmt.Errorf("column %s cannot be compared, since it is generated or was not dumped. Take it out of --columns", name)
		}
	}
	leftOut := func(name string) bool {
		out := p.ignored.Name(name, p.names...) || len(chosen) > 0 && indexOf(chosen, name) < 0 && indexOf(key, name) < 0
		if p.narrowed = p.narrowed || out; out && !slices.Contains(p.skipped, name) { // two columns may differ only in case
			p.skipped = append(p.skipped, name)
		}
		return out
	}
	p.pairs = slices.DeleteFunc(p.pairs, func(c *pair) bool { return leftOut(c.Name) })
	for side := range p.oneSided {
		p.oneSided[side] = slices.DeleteFunc(p.oneSided[side], leftOut)
	}
	p.uncomputed = slices.DeleteFunc(p.uncomputed, leftOut)
	p.spoiled = slices.DeleteFunc(p.spoiled, leftOut)
	if len(p.pairs) == 0 && len(p.oneSided[source])+len(p.oneSided[target]) == 0 && !p.opts.CountOnly {
		return errors.New("every column of the table is ignored, so nothing is left to compare. Take one out of --ignore-column")
	}
	return nil
}

// whyUnclear gives the sides' reason that a column is unreadable, or else ambiguous.
func (p *plan) whyUnclear(name string) (why string, ambiguous bool) {
	for _, ambiguous := range []bool{false, true} {
		for _, s := range p.sides {
			reasons, names := s.Unreadable, rows.ColumnNames(s.Table.Columns)
			if ambiguous {
				reasons = s.Ambiguous
			}
			if i := indexOf(names, name); i >= 0 && reasons[names[i]] != "" {
				return reasons[names[i]], ambiguous
			}
		}
	}
	return "", false
}

func (p *plan) checkFilterIsClear(columns []string) error {
	for _, name := range columns {
		why, ambiguous := p.whyUnclear(name)
		if ambiguous {
			return errors.New(why)
		}
		if why != "" {
			return fmt.Errorf("column %s cannot be read: %s. Filter on another column", name, why)
		}
	}
	return nil
}

func (p *plan) checkReadable(columns []string) error {
	for _, name := range columns {
		if why, ambiguous := p.whyUnclear(name); why != "" && !ambiguous {
			return fmt.Errorf("column %s cannot be read: %s. To compare the other columns: --ignore-column %s", name, why, shell.Word(p.reference(name)))
		}
	}
	return nil
}

// dropUnclear leaves out the ambiguous columns. The others may still prove a mismatch.
func (p *plan) dropUnclear() error {
	err := p.checkReadable(slices.Concat(p.compared(), p.oneSided[source], p.oneSided[target]))
	p.pairs = slices.DeleteFunc(p.pairs, func(c *pair) bool {
		why, ambiguous := p.whyUnclear(c.Name)
		if ambiguous {
			p.ambiguities = append(p.ambiguities, why)
			p.skip(c.Name)
		}
		return ambiguous
	})
	return err
}
