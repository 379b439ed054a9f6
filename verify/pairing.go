package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/caveat"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// pairing is one table under each side's name.
type pairing struct {
	names [2]rowproof.TableName
	// If has[side] is false, that side was expected to have the table, so its absence is a difference.
	has [2]bool
	// unnamed is set for Parquet files, whose name is only that of their path.
	unnamed [2]bool
	// mayBeEmpty is set when the side that lacks it is Parquet, for which no file can mean no rows.
	mayBeEmpty bool
	// skipped is set when it is no table, but Parquet that is left unread for its name.
	skipped bool
	// mappedBy is the item of --map that paired them, if one did. folded is set if case or snake_case did.
	mappedBy string
	folded   bool
	// shadowed is set if the source has a table with the target's name for this one.
	shadowed bool
	// displaced is set if one side lacks it only because --map gave its namesake another partner.
	displaced bool
}

// keepsName reports whether the target's table could be the source's very own, whose name DDL may have respelled.
func (p pairing) keepsName() bool {
	from, to := p.names[source], p.names[target]
	return strings.EqualFold(from.Schema, to.Schema) && (p.folded || strings.EqualFold(from.Table, to.Table))
}

// knownAs gives the names by which the options may mean it. A name that both sides use means the source's table.
func (p pairing) knownAs() []rowproof.TableName {
	if p.shadowed {
		return []rowproof.TableName{p.names[source]}
	}
	return p.names[:]
}

// pairTables lists the sides, and starts the run's tables and notes anew.
func (r *run) pairTables() error {
	r.tables, r.notes = nil, nil
	pair := r.pairSides
	if r.check == diff.CheckIntact {
		pair = r.chooseStored
	}
	pairs, err := pair()
	for _, p := range pairs {
		r.tables = append(r.tables, r.newTable(p))
	}
	if err != nil || r.check == diff.CheckIntact {
		return err
	}
	return r.adjustTables()
}

// chooseStored is for a run that has no source.
func (r *run) chooseStored() (pairs []pairing, _ error) {
	catalog, err := r.sides[target].List(rows.Catalog{})
	names := catalog.Tables
	if err == nil && !catalog.One {
		names, err = pattern.Select(r.opts.Scope, names)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		pairs = append(pairs, pairing{names: [2]rowproof.TableName{name, name}, has: [2]bool{target: true}})
	}
	return pairs, nil
}

func (r *run) pairSides() (_ []pairing, err error) {
	var catalogs [2]rows.Catalog
	// The source comes again, since the target's names were unknown to it.
	for _, side := range []int{source, target, source} {
		if catalogs[side], err = r.sides[side].List(catalogs[1-side]); err != nil {
			return nil, err
		}
		r.sides[side].catalog = catalogs[side]
	}
	r.opts.Scope = pattern.Resolve(r.opts.Scope, slices.Concat(catalogs[source].Tables, catalogs[source].Made, catalogs[target].Tables))
	pair := r.pairMany
	if r.pairsOne() {
		pair = r.pairOne
	}
	pairs, err := pair(catalogs)
	if err != nil {
		return nil, err
	}
	return r.addSkipped(pairs)
}

// pairsOne reports whether the run is about one table, whatever each side calls it.
func (r *run) pairsOne() bool {
	return r.opts.TargetTable != "" || r.sides[source].catalog.One || r.sides[target].catalog.One
}

// reaches reports whether the run takes in tables of a side's database without naming each.
func (r *run) reaches(side int, schema string) bool {
	if r.pairsOne() {
		return false
	}
	other, otherSchema := r.sides[1-side].catalog, schema
	catalogs := [2]rows.Catalog{r.sides[source].catalog, r.sides[target].catalog}
	if renamed := renamedDatabase(catalogs); renamed[side] == schema {
		otherSchema = renamed[1-side]
	}
	if len(other.Schemas) > 0 && !slices.Contains(other.Schemas, otherSchema) || !pattern.Reaches(other.Scope, otherSchema) {
		return false
	}
	return pattern.Reaches(r.opts.Scope, schema) || pattern.Reaches(r.opts.Scope, otherSchema)
}

// renamedDatabase has each side's name for its one database, where the two differ. Otherwise both are "".
func renamedDatabase(catalogs [2]rows.Catalog) [2]string {
	from, to := catalogs[source].Databases(), catalogs[target].Databases()
	if len(from) != 1 || len(to) != 1 || from[0] == to[0] {
		return [2]string{}
	}
	return [2]string{from[0], to[0]}
}

// pairMany pairs the tables of the scope by their names.
func (r *run) pairMany(catalogs [2]rows.Catalog) ([]pairing, error) {
	all, outside, err := r.pairByName(catalogs)
	if err != nil {
		return nil, err
	}
	from, to := catalogs[source].Databases(), catalogs[target].Databases()
	shared := slices.ContainsFunc(from, func(name string) bool { return slices.Contains(to, name) })
	if !shared && len(from) > 0 && len(to) > 0 && len(from)+len(to) > 2 {
		return nil, fmt.Errorf("the sides have no database in common: the %s has %s, and the %s %s. Name one in a server's address",
			r.called(source), strings.Join(from, ", "), r.called(target), strings.Join(to, ", "))
	}
	names := slices.Clone(catalogs[source].Made)
	for _, p := range all {
		names = append(names, p.names[:]...)
	}
	slices.SortFunc(names, rowproof.TableName.Compare)
	scope := r.opts.Scope
	if _, err := pattern.Select(rowproof.Scope{Tables: scope.Tables}, slices.Compact(names)); err != nil {
		return nil, err
	}
	included, _ := pattern.Matcher(rowproof.Scope{Tables: scope.Tables}) // Select has read these
	kept, err := pattern.Matcher(rowproof.Scope{Exclude: scope.Exclude})
	if err != nil {
		return nil, err
	}
	r.noteUnclaimed(all, included)
	inReach := len(all)
	all = slices.DeleteFunc(all, func(p pairing) bool {
		isExcluded := func(name rowproof.TableName) bool { return !kept(name) }
		return !slices.ContainsFunc(p.knownAs(), included) || slices.ContainsFunc(p.knownAs(), isExcluded)
	})
	r.leavesOutTables = len(all) < inReach
	all = r.leaveDisplaced(all)
	made := slices.DeleteFunc(slices.Clone(catalogs[source].Made), func(n rowproof.TableName) bool { return !included(n) || !kept(n) })
	r.made = made
	called := "snapshot"
	if r.sides[target].about.IsLive() {
		called = "copy's position"
	}
	switch {
	case len(all) == 0 && len(made) > 0:
		return nil, fmt.Errorf("each chosen table was made after the %s: %s. Check a newer copy", called, someOf(made))
	case len(all) == 0:
		return nil, errors.New("every table is excluded. Narrow the patterns of --exclude")
	case len(made) > 0:
		r.notes = append(r.notes, fmt.Sprintf("the %s is older than %d of the %s's tables, and so lacks: %s", called, len(made), r.called(source), someOf(made)))
	}
	for side := range outside {
		if left := slices.DeleteFunc(outside[side], func(n rowproof.TableName) bool { return !included(n) || !kept(n) }); len(left) > 0 {
			r.notes = append(r.notes, fmt.Sprintf("%d of the %s's tables are outside the %s's scope, and were not compared: %s",
				len(left), r.called(side), r.called(1-side), someOf(left)))
		}
	}
	return all, nil
}

// leaveDisplaced takes out each table of the target that --map has put another in the place of.
func (r *run) leaveDisplaced(all []pairing) (rest []pairing) {
	for _, p := range all {
		if p.displaced && p.has[target] {
			r.notes = append(r.notes, fmt.Sprintf("the target's %s is replaced by --map, and was not read", p.names[target]))
		} else {
			rest = append(rest, p)
		}
	}
	return rest
}

// noteUnclaimed names Parquet that --table leaves out and that is no table of
// the other side: it may be more of a chosen one, under another name.
func (r *run) noteUnclaimed(all []pairing, included func(rowproof.TableName) bool) {
	var names []rowproof.TableName
	for _, p := range all {
		if only := slices.Index(p.has[:], true); !p.has[1-only] && r.sides[only].about.Bare && !included(p.names[only]) {
			names = append(names, p.names[only])
		}
	}
	if names != nil {
		r.notes = append(r.notes, "some Parquet files belong to no table of the other side"+string(caveat.Unread)+": "+someOf(names))
	}
}

func someOf(names []rowproof.TableName) string {
	const most = 5
	var texts []string
	for _, name := range names[:min(most, len(names))] {
		texts = append(texts, name.String())
	}
	if len(names) > most {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}

// pairByName also gives each side's tables that the other was never meant to hold.
func (r *run) pairByName(catalogs [2]rows.Catalog) (pairs []pairing, outside [2][]rowproof.TableName, err error) {
	r.renamed = renamedDatabase(catalogs)
	tables, err := r.findPartners(catalogs)
	if err != nil {
		return nil, outside, err
	}
	for _, p := range tables.all() {
		lacking := slices.Index(p.has[:], false)
		if lacking < 0 || tables.meant[lacking](p.names[lacking]) &&
			(len(catalogs[lacking].Schemas) == 0 || slices.Contains(catalogs[lacking].Schemas, p.names[lacking].Schema)) {
			p.mayBeEmpty = lacking >= 0 && r.sides[lacking].about.Bare && !p.displaced
			pairs = append(pairs, p)
		} else {
			outside[1-lacking] = append(outside[1-lacking], p.names[1-lacking])
		}
	}
	return pairs, outside, nil
}

// pairOne pairs one table of each side, whatever their names.
func (r *run) pairOne(catalogs [2]rows.Catalog) ([]pairing, error) {
	r.leavesOutTables = len(catalogs[source].Tables) > 1 || len(catalogs[target].Tables) > 1
	p := pairing{has: [2]bool{true, true}}
	for side, c := range catalogs {
		scope, names := r.opts.Scope, c.Tables
		if side == target && r.opts.TargetTable != "" {
			scope = rowproof.Scope{Tables: []string{r.opts.TargetTable}}
		}
		if !c.One {
			var err error
			if names, err = pattern.Select(scope, names); err != nil && !r.choosesByOther(side, catalogs) {
				return nil, fmt.Errorf("the %s: %w", sideName(side), err)
			}
		}
		if len(names) != 1 && catalogs[1-side].One {
			names = r.choosePartner(side, catalogs, names)
		}
		if len(names) != 1 {
			return nil, r.needsOneTable(side, names)
		}
		p.names[side], p.unnamed[side] = names[0], c.One
	}
	return []pairing{p}, nil
}

// needsOneTable is the error for a side that has other than one table to pair.
func (r *run) needsOneTable(side int, names []rowproof.TableName) error {
	if len(names) == 0 {
		return fmt.Errorf("one table must be chosen, and the %s has none. Check its address", r.called(side))
	}
	flag := "--table"
	if side == target && r.opts.TargetTable != "" {
		flag = "--target-table"
	}
	return fmt.Errorf("one table must be chosen, and the %s has %s. Name just one, as in %s %s", r.called(side), someOf(names), flag, shell.Word(pattern.QuoteTable(names[0])))
}

// choosesByOther reports whether the scope names the other side's only table, which --map pairs with one of this side.
func (r *run) choosesByOther(side int, catalogs [2]rows.Catalog) bool {
	_, err := pattern.Select(r.opts.Scope, catalogs[1-side].Tables)
	return err == nil && r.mappedTo(side, catalogs) != nil
}

// mappedTo gives the tables of a side that --map pairs with the other side's only one.
func (r *run) mappedTo(side int, catalogs [2]rows.Catalog) (names []rowproof.TableName) {
	if !catalogs[1-side].One || r.opts.TargetTable != "" {
		return nil
	}
	for _, m := range r.mappings {
		if m.Tables(1-side, catalogs[1-side].Tables) != nil {
			names = append(names, m.Tables(side, catalogs[side].Tables)...)
		}
	}
	return names
}

// choosePartner narrows some of a side's tables to the partner of the other side's only one, if their names tell.
func (r *run) choosePartner(side int, catalogs [2]rows.Catalog, names []rowproof.TableName) []rowproof.TableName {
	if mapped := r.mappedTo(side, catalogs); mapped != nil {
		return mapped
	}
	other := catalogs[1-side].Tables[0].Table
	isNamesake := func(n rowproof.TableName) bool { return n.Table == other || n.Schema+"."+n.Table == other }
	foldsAlike := func(n rowproof.TableName) bool { return pattern.Folded(n.Table) == pattern.Folded(other) }
	for _, fits := range []func(rowproof.TableName) bool{isNamesake, foldsAlike} {
		fitting := slices.DeleteFunc(slices.Clone(names), func(n rowproof.TableName) bool { return !fits(n) })
		if len(fitting) > 0 {
			return fitting
		}
	}
	return names
}
