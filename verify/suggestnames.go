package verify

import (
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// suggestTables gives an item of --map for each two one-sided tables of a database that have similar names.
func (r *run) suggestTables() (items []string) {
	var schemas []string
	alone := make(map[string][2][]*table)
	for _, t := range r.tables {
		side := slices.Index(t.has[:], true)
		if t.has[1-side] || t.skipped || t.report.Verdict == diff.Match {
			continue
		}
		schema := t.names[source].Schema
		sides, known := alone[schema]
		if !known {
			schemas = append(schemas, schema)
		}
		sides[side] = append(sides[side], t)
		alone[schema] = sides
	}
	for _, schema := range schemas {
		var names [2][]string
		for side, tables := range alone[schema] {
			for _, t := range tables {
				names[side] = append(names[side], t.names[side].Table)
			}
		}
		for _, pair := range pattern.LikelyPairs(names[source], names[target]) {
			from := alone[schema][source][pair[source]].names[source]
			items = append(items, pattern.QuoteTable(from)+"="+pattern.Quote(names[target][pair[target]]))
		}
	}
	return items
}

// suggestColumns gives items of --map for the likely pairs among the one-sided columns, and names the target's others.
func (t *table) suggestColumns() (mapped, ignored []string) {
	alone := [2][]string{t.report.SourceOnlyColumns, t.report.TargetOnlyColumns}
	paired := [2]map[string]bool{{}, {}}
	join := func(from, to string) {
		mapped = append(mapped, pattern.Quote(from)+"="+pattern.Quote(to))
		paired[source][from] = true
		paired[target][to] = true
	}
	for _, pair := range pattern.LikelyPairs(alone[source], alone[target]) {
		join(alone[source][pair[source]], alone[target][pair[target]])
	}
	for _, family := range []typeFamily{numbers, times, texts} {
		from := t.columnsOfFamily(source, family, alone[source], paired[source])
		to := t.columnsOfFamily(target, family, alone[target], paired[target])
		// A leading underscore marks a pipeline's own column.
		to = slices.DeleteFunc(to, func(name string) bool { return strings.HasPrefix(name, "_") })
		if len(from) == 1 && len(to) == 1 {
			join(from[0], to[0])
		}
	}
	for _, name := range alone[target] {
		if !paired[target][name] && t.namesOnlyTargets(name) {
			ignored = append(ignored, pattern.Quote(name))
		}
	}
	return mapped, ignored
}

// namesOnlyTargets reports whether ignoring a column of the target would leave all the source's in.
func (t *table) namesOnlyTargets(name string) bool {
	patterns, err := pattern.ParseColumnPatterns(pattern.Quote(name))
	return err == nil && !slices.ContainsFunc(t.columns.Ignored(patterns[0]), func(p rows.ColumnPair) bool { return p.Names[source] != "" })
}

// typeFamily is the types among which a pipeline may well turn one into another.
type typeFamily int

const (
	numbers typeFamily = iota
	times
	texts
)

func familyOf(c rowproof.Column) typeFamily {
	t, _ := mysqltext.ParseType(c.Type, c.Charset) // the comparison has read it
	switch {
	case t.Temporal() || t.Kind == mysqltext.Time:
		return times
	case t.Numeric():
		return numbers
	}
	return texts
}

// columnsOfFamily gives those of a side's named columns that have a type of the family, and are not paired yet.
func (t *table) columnsOfFamily(side int, family typeFamily, names []string, paired map[string]bool) (found []string) {
	for _, c := range t.described[side].Table.Columns {
		if slices.Contains(names, c.Name) && !paired[c.Name] && familyOf(c) == family {
			found = append(found, c.Name)
		}
	}
	return found
}
