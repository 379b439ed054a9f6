package report

import (
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
)

// Entry is one item in a view's list of tables. It is one table, or several
// that one cause kept from any proof, so that the cause and its remedy are read once.
type Entry []*diff.TableReport

// cause is why nothing of a table was proved.
type cause struct {
	verdict diff.Verdict
	reason  diff.Reason
	detail  string
}

// Entries puts each table with the first that has the same cause, and otherwise keeps their order.
func Entries(tables []*diff.TableReport) (entries []Entry) {
	places := make(map[cause]int)
	for _, t := range tables {
		why, shareable := causeOf(t)
		if place, found := places[why]; shareable && found {
			entries[place] = append(entries[place], t)
			continue
		}
		if shareable {
			places[why] = len(entries)
		}
		entries = append(entries, Entry{t})
	}
	return entries
}

// causeOf gives none for a table that has more of its own to show: a proof, listed rows or damaged files.
func causeOf(t *diff.TableReport) (_ cause, shareable bool) {
	unsettled := t.Verdict == diff.Inconclusive || t.Verdict == diff.Error
	if !unsettled || t.Differences.Len() > 0 || len(t.Files) > 0 {
		return cause{}, false
	}
	if len(t.Obstacles) == 0 {
		return cause{t.Verdict, t.Reason, t.Detail}, true
	}
	// The table's own detail starts with its counts, and the obstacle's does not.
	obstacle := t.Obstacles[len(t.Obstacles)-1]
	spoilsAll := obstacle.Reason == t.Reason && t.Coverage.Fraction == 0
	return cause{t.Verdict, t.Reason, obstacle.Detail}, spoilsAll
}

// Name is the table's, or counts the tables.
func (e Entry) Name() string {
	if len(e) == 1 {
		return NameOf(e[0])
	}
	return Count(len(e), "table")
}

// Rows is as [RowsOf] gives it, or adds up the target's.
func (e Entry) Rows() string {
	if len(e) == 1 {
		return RowsOf(e[0])
	}
	var sum diff.TableReport
	for _, t := range e {
		if t.Target == nil {
			continue
		}
		if sum.Target == nil {
			sum.Target = new(diff.Totals)
		}
		sum.Target.Rows += t.Target.Rows
	}
	return RowsOf(&sum)
}

// Findings are the table's, or the shared cause and the tables' names. No caveat is left out.
func (e Entry) Findings() []Fact {
	if len(e) == 1 {
		return Findings(e[0])
	}
	var names []string
	var differences int64
	for _, t := range e {
		names = append(names, NameOf(t))
		differences += t.DifferenceCount
	}
	why, _ := causeOf(e[0])
	var lines facts
	lines.add("", why.detail)
	lines.add("tables", someNames(names))
	if differences > 0 {
		lines.add("not proved", Count(differences, "difference")+", which may be ordinary later writes. To list them: --list-unproved")
	}
	return append(lines, e.caveats()...)
}

// caveats gives each once, with its tables.
func (e Entry) caveats() (lines facts) {
	var caveats []string
	tables := make(map[string][]string)
	for _, t := range e {
		for _, caveat := range t.Caveats {
			if tables[caveat] == nil {
				caveats = append(caveats, caveat)
			}
			tables[caveat] = append(tables[caveat], NameOf(t))
		}
	}
	for _, caveat := range caveats {
		lines.add("caveat", someNames(tables[caveat])+": "+caveat)
	}
	return lines
}

// withoutRepeats gives a copy of the entries in which only the first that an obstacle reached describes it.
func withoutRepeats(entries []Entry) []Entry {
	describedFor := make(map[string]string)
	entries = slices.Clone(entries)
	for i, e := range entries {
		if len(e) > 1 {
			continue
		}
		t := *e[0]
		t.Obstacles = slices.Clone(t.Obstacles)
		for j, o := range t.Obstacles {
			if first := describedFor[o.Detail]; first == "" {
				describedFor[o.Detail] = NameOf(&t)
			} else if !strings.Contains(t.Detail, o.Detail) {
				t.Obstacles[j].Detail = "as for " + first
			}
		}
		entries[i] = Entry{&t}
	}
	return entries
}
