package verify

import (
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/verdict"
)

// called is what a message calls a side. Only in a diff are the sides just a source and a target.
func (r *run) called(which int) string {
	s := r.sides[which]
	switch {
	case r.check == diff.CheckDiff:
		return sideName(which)
	case which == source && s != nil && s.about.IsLive():
		return "server"
	case which == source:
		return "source"
	case s == nil || s.about.Vouched:
		return "snapshot"
	case s.about.Bare:
		return "export"
	case s.about.IsLive():
		return "copy"
	}
	return "dump"
}

// setWording gives each table the names for its messages.
func (r *run) setWording() {
	// owners has, for each name of a source's column, the tables that have it.
	owners := make(map[string][]*table)
	for _, t := range r.tables {
		for _, c := range t.described[source].Table.Columns {
			name := strings.ToLower(c.Name)
			owners[name] = append(owners[name], t)
		}
	}
	for _, t := range r.tables {
		isOther := func(owner *table) bool { return owner != t }
		t.facts.Wording = verdict.Wording{
			Sides:    [2]string{r.called(source), r.called(target)},
			Table:    [2]string{pattern.QuoteTable(t.names[source]), pattern.QuoteTable(t.names[target])},
			IsShared: func(column string) bool { return slices.ContainsFunc(owners[strings.ToLower(column)], isOther) },

			HasOwnIgnored: t.settings != nil && t.settings.IgnoreColumns != nil,
		}
	}
}
