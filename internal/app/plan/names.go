package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// manifestSuffix turns a table's slug into its manifest's. No table's own slug ends with it.
const manifestSuffix = "_manifest"

var (
	oneCase  = regexp.MustCompile(`^([a-z_][a-z0-9_]*|[A-Z_][A-Z0-9_]*)$`)
	notSafe  = regexp.MustCompile(`[^a-z0-9_]`)
	safeName = regexp.MustCompile(`^[a-z0-9][a-z0-9_]{0,31}$`)
)

// spell gives a plain name the case in which the engine finds it without quotes.
func (p *platform) spell(name string) string {
	if p.fold != nil && (p.oneCase || oneCase.MatchString(name)) {
		return p.fold(name)
	}
	return name
}

// shorten cuts a name to the engine's limit, as PostgreSQL would with no more than a notice.
func (p *platform) shorten(name string) (short, warning string) {
	size := func(text string) int { return len(text) }
	if p.nameInChars {
		size = utf8.RuneCountInString
	}
	if p.longestName == 0 || size(name) <= p.longestName {
		return name, ""
	}
	for end := range name {
		if size(name[:end]) > p.longestName {
			break
		}
		short = name[:end]
	}
	return short, fmt.Sprintf("the name is too long for %s, and becomes %s", p.title, short)
}

// slugOf is a name that is safe in a path, and short enough for a helper table on any engine.
func slugOf(table string) string {
	slug := strings.ToLower(table)
	if safeName.MatchString(slug) && !strings.HasSuffix(slug, manifestSuffix) {
		return slug
	}
	slug = notSafe.ReplaceAllString(slug, "")
	return fmt.Sprintf("t%s_%08x", slug[:min(len(slug), 22)], uint32(xxh3.HashString(table)))
}

// helps reports whether the scripts make, and later drop, a table of this name.
func (m *move) helps(name string) bool {
	rest, found := strings.CutPrefix(strings.ToLower(name), "rowproof_"+m.slug)
	return found && slices.Contains([]string{manifestSuffix, "_source", "_in", "_out", manifestSuffix + "_in", manifestSuffix + "_out"}, rest)
}

// checkNames makes sure that a table shares no name and no folder with those before it.
func (p *planner) checkNames(m *move) error {
	name := m.source.name()
	for _, other := range p.moves {
		otherName := other.source.name()
		switch {
		case strings.EqualFold(otherName.Table, name.Table) && otherName.Schema != "" && otherName.Schema != name.Schema:
			return fmt.Errorf("%s has the same name, and the target gets one schema. To plan one schema at a time: --table %s", otherName, shell.Word(pattern.Quote(otherName.Schema)+".*"))
		case strings.EqualFold(other.names[target], m.names[target]), other.slug == m.slug:
			return fmt.Errorf("in the target, this table would have the same name as %s. To leave it for another plan: --exclude %s", otherName, shell.Word(name.String()))
		case other.helps(m.source.name().Table), m.helps(other.source.name().Table):
			return fmt.Errorf("the scripts would make and drop a table that has the name of this table or of %s. Rename the one whose name starts with rowproof_", otherName)
		}
	}
	return nil
}

// nameColumns gives the target's columns their names. Those that differ only in case keep it, where the target can tell them apart.
func (m *move) nameColumns(to *platform) error {
	alike, taken := make(map[string]int), make(map[string]string)
	for _, c := range m.columns[source] {
		alike[strings.ToLower(c.Name)]++
	}
	for i, c := range m.columns[source] {
		name := c.Name
		if alike[strings.ToLower(name)] == 1 {
			name = to.spell(name)
		}
		name, cut := to.shorten(name)
		if m.columns[target][i].Name = name; cut != "" {
			m.losses[i] = append(m.losses[i], cut)
		}
		if !to.caseSensitive {
			name = strings.ToLower(name)
		}
		if other, found := taken[name]; found {
			return fmt.Errorf("the columns %q and %q would have one name in %s. Rename one of them", other, c.Name, to.title)
		}
		taken[name] = c.Name
	}
	return nil
}
