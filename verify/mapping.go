package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// naming says how a table's columns are paired.
func (r *run) naming(t *table) rows.Naming {
	if t.differ == nil { // the run has one side
		return rows.Naming{Tables: []rowproof.TableName{t.name}}
	}
	naming := t.differ.Naming(t.knownAs()...)
	naming.Exact = r.needsExactNames()
	return naming
}

// checkMap fails unless each item of --map pairs either tables or columns.
func (r *run) checkMap() error {
	for _, t := range r.tables {
		if t.errColumns != nil {
			return fmt.Errorf("%s: %w", t.name, t.errColumns)
		}
	}
	tables := newPartners([2]rows.Catalog{r.sides[source].catalog, r.sides[target].catalog})
	for _, m := range r.mappings {
		ofTables := tables.namedBy(m) != nil
		having := slices.IndexFunc(r.tables, func(t *table) bool { return t.isMappedBy(m) })
		switch {
		case ofTables && having >= 0:
			return fmt.Errorf("--map %s names two tables, and also two columns of %s. Write database.table or table.column before the equals sign", m.Text, r.tables[having].name)
		case !ofTables && having < 0 && !r.isForUncompared(m):
			return r.whyUnmapped(m, r.tables, true)
		}
	}
	return nil
}

// checkOwnMap fails unless each item of some tables' own settings pairs columns in one of them.
func (r *run) checkOwnMap(items []string, tables []*table) error {
	mappings, err := pattern.ParseMappings(items...)
	if err != nil {
		return err
	}
	for _, m := range mappings {
		if !slices.ContainsFunc(tables, func(t *table) bool { return t.isMappedBy(m) }) {
			return r.whyUnmapped(m, tables, false)
		}
	}
	return nil
}

func (t *table) isMappedBy(m pattern.Mapping) bool {
	from := m.Names[source].Find(t.columns.Names(source), t.columns.Tables...)
	to := m.Names[target].Find(t.columns.Names(target), t.columns.Tables...)
	return from != "" && to != ""
}

// isForUncompared reports whether an item is for a column of a table whose rows this run does not compare.
func (r *run) isForUncompared(m pattern.Mapping) bool {
	reference := strings.ToLower(string(m.Names[source]))
	isQualifier := func(name rowproof.TableName) bool {
		table := strings.ToLower(name.Table) + "."
		return strings.HasPrefix(reference, table) || strings.HasPrefix(reference, strings.ToLower(name.Schema)+"."+table)
	}
	isCompared := func(t *table) bool { return t.hasBothSides() && !t.hasFault() && isQualifier(t.names[source]) }
	return slices.ContainsFunc(r.sides[source].catalog.Tables, isQualifier) && !slices.ContainsFunc(r.tables, isCompared)
}

// whyUnmapped is the error for an item that pairs nothing.
func (r *run) whyUnmapped(m pattern.Mapping, tables []*table, mayNameTables bool) error {
	what := "column"
	if mayNameTables {
		what = "table or column"
	}
	for side, name := range m.Names {
		var known []string
		found := false
		for _, t := range tables {
			columns := t.columns.Names(side)
			found = found || name.Find(columns, t.columns.Tables...) != ""
			for _, column := range columns {
				known = append(known, column, t.names[side].Table+"."+column)
			}
		}
		if listed := r.sides[side].catalog.Tables; mayNameTables {
			found = found || m.Tables(side, listed) != nil
			for _, table := range listed {
				known = append(known, table.Table)
			}
		}
		if !found {
			return fmt.Errorf("--map %s: the %s has no %s %s%s", m.Text, sideName(side), what, name, pattern.Suggest(string(name), known))
		}
	}
	return fmt.Errorf("--map %s: no table has a column %s in the source and a column %s in the target. Put the source's name first", m.Text, m.Names[source], m.Names[target])
}

// storedByOther gives those of the columns of a side's table whose partners are ordinary columns.
func (r *run) storedByOther(ctx context.Context, which int, name rowproof.TableName, own []string) (stored []string, err error) {
	other := 1 - which
	at := slices.IndexFunc(r.tables, func(t *table) bool { return t.names[which] == name && t.has[other] && !t.skipped })
	if at < 0 {
		return nil, nil
	}
	t := r.tables[at]
	var columns [2][]string
	columns[which] = own
	if columns[other], err = r.sides[other].StoredColumns(ctx, t.names[other]); err != nil {
		return nil, err
	}
	pairs, _ := r.naming(t).Pair(columns) // checkMap reports a faulty item
	for _, column := range own {
		if pairs.Of(which, column).Names[other] != "" {
			stored = append(stored, column)
		}
	}
	return stored, nil
}
