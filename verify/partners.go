package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// This file decides which table of the source is which of the target.
//
// Invariant: every table of the source is in exactly one pairing, and no table of the target is in two.

// partners pairs the tables of two catalogs.
type partners struct {
	catalogs [2]rows.Catalog
	// renamed is as [renamedDatabase] gives it.
	renamed [2]string
	listed  [2]map[rowproof.TableName]bool
	// meant reports whether a side was meant to hold a table.
	meant [2]func(rowproof.TableName) bool
	// taken has the pairing of each table that has a partner.
	taken [2]map[rowproof.TableName]pairing
}

func newPartners(catalogs [2]rows.Catalog) *partners {
	p := &partners{catalogs: catalogs, renamed: renamedDatabase(catalogs)}
	for side, c := range catalogs {
		p.listed[side] = make(map[rowproof.TableName]bool)
		p.taken[side] = make(map[rowproof.TableName]pairing)
		for _, name := range c.Tables {
			p.listed[side][name] = true
		}
	}
	return p
}

// findPartners pairs what --map names, then equal names, and then those that differ by case or snake_case.
func (r *run) findPartners(catalogs [2]rows.Catalog) (p *partners, err error) {
	p = newPartners(catalogs)
	for side, c := range catalogs {
		if p.meant[side], err = pattern.Matcher(c.Scope); err != nil {
			return p, err
		}
	}
	if err := p.pairMapped(r.mappings); err != nil {
		return p, err
	}
	p.pairNamesakes()
	if !r.needsExactNames() {
		p.pairFolded()
	}
	return p, nil
}

// namesake gives the name that a table would have on a side.
func (p *partners) namesake(side int, name rowproof.TableName) rowproof.TableName {
	return rowproof.TableName{Schema: cmp.Or(p.renamed[side], name.Schema), Table: name.Table}
}

func (p *partners) join(pair pairing) {
	pair.has = [2]bool{true, true}
	for side, name := range pair.names {
		p.taken[side][name] = pair
	}
}

// unpaired gives a side's tables that have no partner yet.
func (p *partners) unpaired(side int) []rowproof.TableName {
	return slices.DeleteFunc(slices.Clone(p.catalogs[side].Tables), func(name rowproof.TableName) bool { return p.taken[side][name].has[side] })
}

// pairMapped pairs by the items of --map that name a table of each side. The others may be of columns.
func (p *partners) pairMapped(mappings []pattern.Mapping) error {
	for _, m := range mappings {
		for _, names := range p.namedBy(m) {
			for side, name := range names {
				if earlier, taken := p.taken[side][name]; taken && earlier.names != names {
					return pairedTwice(side, name, earlier.mappedBy, m.Text)
				}
			}
			p.join(pairing{names: names, mappedBy: m.Text, shadowed: p.listed[source][p.namesake(source, names[target])]})
		}
	}
	return nil
}

func pairedTwice(side int, name rowproof.TableName, first, second string) error {
	if first == second {
		return fmt.Errorf("--map %s pairs the %s's table %s with several. Write database.table on both sides", first, sideName(side), name)
	}
	return fmt.Errorf("--map pairs the %s's table %s twice, in %s and in %s. Keep one", sideName(side), name, first, second)
}

// namedBy gives the pairs that an item names. It crosses from one database to another only if it fits within none.
func (p *partners) namedBy(m pattern.Mapping) [][2]rowproof.TableName {
	var within, across [][2]rowproof.TableName
	for _, from := range m.Tables(source, p.catalogs[source].Tables) {
		for _, to := range m.Tables(target, p.catalogs[target].Tables) {
			if to.Schema == p.namesake(target, from).Schema {
				within = append(within, [2]rowproof.TableName{from, to})
			} else {
				across = append(across, [2]rowproof.TableName{from, to})
			}
		}
	}
	if within == nil {
		return across
	}
	return within
}

func (p *partners) pairNamesakes() {
	for _, from := range p.unpaired(source) {
		to := p.namesake(target, from)
		if _, taken := p.taken[target][to]; p.listed[target][to] && !taken {
			p.join(pairing{names: [2]rowproof.TableName{from, to}})
		}
	}
}

// pairFolded pairs the tables whose names differ by case or snake_case, if each side has just one of that form.
func (p *partners) pairFolded() {
	groups := [2]map[rowproof.TableName][]rowproof.TableName{{}, {}}
	for side := range groups {
		for _, name := range p.unpaired(side) {
			key := p.namesake(source, name)
			key.Table = pattern.Folded(key.Table)
			groups[side][key] = append(groups[side][key], name)
		}
	}
	for key, from := range groups[source] {
		to := groups[target][key]
		if len(from) != 1 || len(to) != 1 {
			continue
		}
		// If each side was made without the other's, they may well be two tables.
		if p.meant[target](p.namesake(target, from[0])) || p.meant[source](p.namesake(source, to[0])) {
			p.join(pairing{names: [2]rowproof.TableName{from[0], to[0]}, folded: true})
		}
	}
}

// all gives the pairs, and each table that has no partner, in the order of the source's names.
func (p *partners) all() (pairs []pairing) {
	for _, pair := range p.taken[source] {
		pairs = append(pairs, pair)
	}
	for side := range p.catalogs {
		other := 1 - side
		for _, name := range p.unpaired(side) {
			var alone pairing
			alone.has[side] = true
			alone.names[side] = name
			alone.names[other] = p.namesake(other, name)
			alone.displaced = p.listed[other][alone.names[other]]
			pairs = append(pairs, alone)
		}
	}
	slices.SortStableFunc(pairs, func(a, b pairing) int { return a.names[source].Compare(b.names[source]) })
	return pairs
}

// needsExactNames reports whether the copy is a snapshot, a dump or a replica of the
// source. It has the source's own names, so another spelling is the work of DDL.
func (r *run) needsExactNames() bool {
	if r.check != diff.CheckSource {
		return false
	}
	from := r.sides[source].about
	return from.FromMySQL && !from.Bare && (r.sides[target].about.Defined || r.copy.following.IsReplica)
}

// namedTables gives patterns for the tables that the options name on a side.
func (r *run) namedTables(side int) []string {
	named := pattern.Readings(r.opts.Scope.Tables)
	for _, m := range r.mappings {
		named = append(named, m.TablePatterns(side)...)
	}
	return named
}
