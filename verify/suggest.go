package verify

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// This file writes the config that the findings point to.
//
// Invariant: it has names and settings, and no value of a row. It never leaves out a column of the source.

// suggestion is what one table's findings point to. Each list has only new items.
type suggestion struct {
	table                  *table
	mapped, ignored, rules []string
}

// suggestConfig follows the verdicts. It gives "" if there is nothing to suggest.
func (r *run) suggestConfig() string {
	// What a snapshot or a replica differs in is a fault, and no matter of settings.
	if r.sides[source] == nil || r.sides[target] == nil || r.needsExactNames() {
		return ""
	}
	var suggestions []suggestion
	for _, t := range r.tables {
		s := suggestion{table: t, rules: suggestRules(t.report.ByColumn)}
		s.mapped, s.ignored = t.suggestColumns()
		if len(s.mapped)+len(s.ignored)+len(s.rules) > 0 {
			suggestions = append(suggestions, s)
		}
	}
	var block configBlock
	block.section("options", func(b *configBlock) { r.writeOptions(b, suggestions) })
	block.section("tables", func(b *configBlock) {
		for _, s := range suggestions {
			b.section(r.settingsName(s.table), s.write)
		}
		if len(suggestions) > 0 && r.opts.PerTable != nil {
			b.line("# The settings of other tables go after these.")
		}
	})
	return block.String()
}

// suggestRules names each column in which one rule would accept every changed cell.
func suggestRules(columns []diff.ColumnCount) (items []string) {
	places := make(map[string]int)
	for _, column := range columns {
		rule := acceptingRule(column)
		if rule == "" {
			continue
		}
		if i, found := places[rule]; found {
			items[i] += "," + pattern.Quote(column.Column)
		} else {
			places[rule] = len(items)
			items = append(items, rule+":"+pattern.Quote(column.Column))
		}
	}
	return items
}

func acceptingRule(column diff.ColumnCount) (rule string) {
	var accepted int64
	for _, cause := range column.Causes {
		if rule == "" {
			rule = cause.Rule
		}
		if cause.Rule != "" && cause.Rule == rule {
			accepted += cause.Cells
		}
	}
	if accepted < column.Cells {
		return ""
	}
	return rule
}

// writeOptions also repeats the run's own lists where a flag would override the block's.
func (r *run) writeOptions(b *configBlock, suggestions []suggestion) {
	var flags []string
	extend := func(flag string, present, added []string) {
		b.list(flag, slices.Concat(present, added))
		if len(present) > 0 {
			flags = append(flags, "--"+flag)
		}
	}
	if items := r.suggestTables(); items != nil {
		extend("map", r.opts.Compare.Map, items)
	}
	told, open := r.suggestForms()
	if told != nil {
		extend("as", r.opts.As, told)
	}
	for _, f := range open {
		b.line("# Add to as: %s, where FORM is one of %s", scalar(f.reference+"=FORM"), f.choices)
	}
	if slices.ContainsFunc(suggestions, func(s suggestion) bool { return s.ignored != nil }) {
		extend("ignore-column", r.opts.Compare.IgnoreColumns, nil)
	}
	if slices.ContainsFunc(suggestions, func(s suggestion) bool { return s.rules != nil }) {
		extend("rule", r.opts.Compare.Rules, nil)
	}
	if flags != nil {
		b.line("# Leave out %s, since a flag overrides the file.", strings.Join(flags, " and "))
	}
}

// settingsName keeps the name of settings that are the table's alone, so that the block replaces them.
func (r *run) settingsName(t *table) string {
	switch {
	case t.settings != nil && len(r.tablesUnder(t.settings)) == 1 && !strings.ContainsAny(t.settings.Name, "*?"):
		return t.settings.Name
	case t.unnamed[source] && t.unnamed[target]:
		return "*"
	case t.unnamed[source]:
		return pattern.QuoteTable(t.names[target])
	}
	return pattern.QuoteTable(t.names[source])
}

// write gives the table's present settings, with the new items. It leaves out what they say of other tables.
func (s suggestion) write(b *configBlock) {
	t := s.table
	var own diff.TableOptions
	if t.settings != nil {
		own = *t.settings
	}
	b.list("key", t.keyWithin(own.Key))
	b.list("columns", t.columnsWithin(own.Columns))
	b.list("map", append(t.mapWithin(own.Map), s.mapped...))
	// A table's own list replaces the run's, so a new one starts with what applies now.
	if own.IgnoreColumns != nil || s.ignored != nil {
		b.list("ignore-columns", append(t.ignoredWithin(t.options.IgnoreColumns), s.ignored...))
	}
	if own.Rules != nil || s.rules != nil {
		b.list("rules", append(t.rulesWithin(t.options.Rules), s.rules...))
	}
	b.list("latest-by", own.LatestBy)
	writeFilter := func(field, filter string) {
		if filter != "" && t.options.Redact {
			b.line("# Keep its %s, which --redact hides.", field)
		} else {
			b.value(field, filter)
		}
	}
	if t.report.Coverage.Where != "" {
		writeFilter("where", own.Where)
	}
	writeFilter("deleted-when", own.DeletedWhen)
	if own.MinProved != nil {
		b.line("min-proved: %s", strconv.FormatFloat(*own.MinProved, 'f', -1, 64))
	}
}

// The methods below keep the items of an option that are about the table. The run has parsed them all before.

func (t *table) columnsWithin(lists []string) []string {
	if lists == nil {
		return nil
	}
	names := []string{}
	references, _ := pattern.ParseColumns(lists...)
	for _, reference := range references {
		if pair, found := t.columns.Find(reference); found {
			names = append(names, pattern.Quote(cmp.Or(pair.Names[source], pair.Names[target])))
		}
	}
	return names
}

// keyWithin gives no columns for a key that the table has only a part of, since it keeps its own then.
func (t *table) keyWithin(lists []string) []string {
	key := t.columnsWithin(lists)
	isUsed := func(name, used string) bool { return name == pattern.Quote(used) }
	if key != nil && !slices.EqualFunc(key, t.report.Key, isUsed) {
		return []string{}
	}
	return key
}

func (t *table) mapWithin(lists []string) (items []string) {
	mappings, _ := pattern.ParseMappings(lists...)
	for _, m := range mappings {
		if t.isMappedBy(m) {
			items = append(items, m.Text)
		}
	}
	return items
}

func (t *table) ignoredWithin(lists []string) []string {
	items := []string{}
	patterns, _ := pattern.ParseColumnPatterns(lists...)
	for _, p := range patterns {
		if t.columns.Ignored(p) != nil {
			items = append(items, p.Text)
		}
	}
	return items
}

func (t *table) rulesWithin(rules []string) []string {
	items := []string{}
	for _, text := range rules {
		rule, list, hasColumns := strings.Cut(text, ":")
		if !hasColumns {
			items = append(items, text)
		} else if columns := t.columnsWithin([]string{list}); len(columns) > 0 {
			items = append(items, rule+":"+strings.Join(columns, ","))
		}
	}
	return items
}
