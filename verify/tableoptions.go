package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// override gives the run's options, with a table's own in their place. Its items of Map add to the run's.
func override(o diff.TableOptions, base diff.Options) diff.Options {
	if o.Rules != nil { // without its mask, a column's plain values would be printed
		o.Rules = append(compare.Masks(base.Rules), o.Rules...)
	}
	lists := map[*[]string]*[]string{
		&o.Key: &base.Key, &o.Columns: &base.Columns, &o.IgnoreColumns: &base.IgnoreColumns, &o.Rules: &base.Rules,
		&o.LatestBy: &base.LatestBy,
	}
	for own, field := range lists {
		if *own != nil {
			*field = *own
		}
	}
	base.Map = slices.Concat(base.Map, o.Map)
	if o.Where != "" {
		base.Where = o.Where
	}
	if o.DeletedWhen != "" {
		base.DeletedWhen = o.DeletedWhen
	}
	if o.MinProved != nil {
		base.MinProved = o.MinProved
	}
	if base.CountOnly { // no value is compared
		base.Key, base.Rules = nil, nil
	}
	return base
}

// adjustTables gives the tables that have settings of their own a Differ for those.
func (r *run) adjustTables() error {
	for i := range r.opts.PerTable {
		o := &r.opts.PerTable[i]
		matches, err := pattern.Matcher(rowproof.Scope{Tables: []string{o.Name}})
		if err != nil {
			return err
		}
		options := override(*o, r.opts.Compare)
		differ, err := r.differ.With(options)
		if err != nil {
			return fmt.Errorf("the settings for %s: %w", o.Name, err)
		}
		for _, t := range r.tables {
			if t.settings == nil && slices.ContainsFunc(t.knownAs(), matches) {
				t.settings, t.options, t.differ = o, options, differ
			}
		}
	}
	return nil
}

// checkSettings follows [run.adjustTables], once the tables are described.
func (r *run) checkSettings(all []rowproof.Table) error {
	for i := range r.opts.PerTable {
		o := &r.opts.PerTable[i]
		chosen := r.tablesUnder(o)
		if scope := r.opts.Scope; len(chosen) == 0 && len(scope.Tables)+len(scope.Exclude) == 0 {
			r.notes = append(r.notes, "the settings for "+o.Name+" apply to no table. Check that name in the config")
		}
		if err := r.checkOwnColumns(*o, chosen, all); err != nil {
			return fmt.Errorf("the settings for %s: %w", o.Name, err)
		}
	}
	return nil
}

// tablesUnder gives the tables to which some settings apply.
func (r *run) tablesUnder(settings *diff.TableOptions) []*table {
	return slices.DeleteFunc(slices.Clone(r.tables), func(t *table) bool { return t.settings != settings })
}

func (r *run) checkOwnColumns(o diff.TableOptions, chosen []*table, all []rowproof.Table) error {
	own, err := compare.New(override(o, diff.Options{}))
	if err != nil {
		return err
	}
	var described []rowproof.Table
	for _, t := range chosen {
		if t.sides[source] != nil && t.sides[target] != nil {
			described = append(described, t.nameable(source), t.nameable(target))
		}
	}
	if described == nil {
		return nil
	}
	// What it names must be in its own tables, and not just in some other.
	if err := cmp.Or(own.Expect(described...), r.checkOwnMap(o.Map, chosen)); err != nil {
		return err
	}
	return chosen[0].differ.Expect(all...)
}
