package verdict_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/verdict"
)

// factsOf reads the words of a case.
func factsOf(t *testing.T, words string) verdict.Facts {
	t.Helper()
	var f verdict.Facts
	compared := func() *verdict.Comparison {
		if f.Comparison == nil {
			f.Comparison = new(verdict.Comparison)
		}
		return f.Comparison
	}
	placed := func() *verdict.Placement {
		if f.Placement == nil {
			f.Placement = new(verdict.Placement)
		}
		return f.Placement
	}
	var value string
	setters := map[string]func(){
		"damaged":    func() { f.Damaged = true },
		"source":     func() { f.Files[0].Reason = diff.Reason(value) },
		"target":     func() { f.Files[1].Reason = diff.Reason(value) },
		"released":   func() { f.Released = history.Blocked(diff.ReasonDDLWaiting, "let go") },
		"unreadable": func() { f.Unreadable = "lost" },
		"load-fault": func() { f.LoadFaults = []string{"it is cut"} },
		"rounded":    func() { f.Rounded = []string{"c"} },
		"skipped":    func() { f.Skipped = true },
		"unsteady":   func() { f.Unsteady = "it moved" },

		"vouched":       func() { f.Alone = &verdict.Alone{Vouched: true} },
		"decoded":       func() { f.Alone = &verdict.Alone{} },
		"missing":       func() { f.Absence = &verdict.Absence{} },
		"missing-empty": func() { f.Absence = &verdict.Absence{Empty: true} },

		"equal":                  func() { compared() },
		"differs":                func() { compared().Differences, compared().Certain = 1, true },
		"maybe-differs":          func() { compared().Differences = 1 },
		"counts-differ":          func() { compared().Rows = [2]int64{1, 2} },
		"redelivered":            func() { compared().MayBeRedelivered = true },
		"doubtful-text":          func() { compared().DoubtfulText = true },
		"changed-between-passes": func() { compared().Unsteady = "they moved" },
		"empty-filter":           func() { compared().EmptyFilter = true },
		"empty-sample":           func() { compared().EmptySample = true },
		"extra-column":           func() { compared().OneSided[0] = []string{"c"} },
		"ambiguous":              func() { compared().Ambiguous = []string{"c"} },
		"undumped":               func() { compared().Undumped = []string{"c"} },
		"uncomputed":             func() { compared().Uncomputed = []string{"c"} },

		"at":         func() { placed().Relation = relationCalled(t, value) },
		"obstacle":   func() { placed().Obstacle.Reason = diff.Reason(value) },
		"rewound":    func() { placed().Rewound = true },
		"read-later": func() { placed().ReadLater = true },
		"dump-lacks": func() { placed().DumpLacks = []string{"c"} },
	}
	for _, word := range strings.Fields(words) {
		var name string
		name, value, _ = strings.Cut(word, "=")
		require.Contains(t, setters, name)
		setters[name]()
	}
	return f
}

func relationCalled(t *testing.T, name string) history.Relation {
	t.Helper()
	for relation := history.Unknown; relation <= history.Absent; relation++ {
		if relation.String() == name {
			return relation
		}
	}
	require.Fail(t, "no such relation", name)
	return history.Unknown
}

func TestATablesVerdict(t *testing.T) {
	text, err := os.ReadFile("testdata/tables.txt")
	require.NoError(t, err)
	cases := 0
	for line := range strings.Lines(string(text)) {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#") {
			continue
		}
		words, want, _ := strings.Cut(line, "->")
		outcome := verdict.Decide(factsOf(t, words))
		got := fmt.Sprint(outcome.Verdict, " ", outcome.Reason)
		if outcome.OnlyColumns {
			got += " only-columns"
		}
		assert.Equal(t, strings.TrimSpace(want), strings.TrimSpace(got), words)
		cases++
	}
	assert.Positive(t, cases)
}

func TestAColumnThatWasNotComparedIsNamedOnce(t *testing.T) {
	assert.Empty(t, factsOf(t, "equal ambiguous").Comparison.Notes(), "the outcome names it")
	assert.Len(t, factsOf(t, "equal ambiguous uncomputed").Comparison.Notes(), 1)
	assert.Len(t, factsOf(t, "differs ambiguous uncomputed").Comparison.Notes(), 2)
}

func TestADetailHasOneFindingAndOneStep(t *testing.T) {
	for words, want := range map[string]string{
		"missing":                       "only the snapshot has this table. If that is meant, leave it out: --exclude db.t",
		"equal extra-column":            "the table has a column, c, that the snapshot lacks. If that is meant, leave it out: --ignore-column c",
		"equal extra-column at=absent":  "the table has a column, c, that the snapshot lacks. If that is meant, leave it out: --ignore-column c",
		"missing at=ahead":              "only the snapshot has this table, but that proves nothing: the server has yet to apply some of the snapshot's transactions. To wait for them: --wait 10m",
		"counts-differ at=same rewound": "the row count is 1 in the source and 2 in the target. Either the snapshot is wrong, or the table was changed on the server with the binlog off",
		"equal extra-column load-fault": "the table has a column, c, that the snapshot lacks, and it is cut",
	} {
		facts := factsOf(t, words)
		facts.Wording = verdict.Wording{Sides: [2]string{"server", "snapshot"}, Table: [2]string{"db.t", "db.t"}}
		assert.Equal(t, want, verdict.Decide(facts).Detail, words)
	}
}

func TestFurtherFindingsBecomeNotes(t *testing.T) {
	facts := factsOf(t, "equal")
	facts.LoadFaults = []string{"first", "second"}
	var report diff.TableReport
	verdict.Decide(facts).Apply(&report)
	assert.Equal(t, "no row differs, but first", report.Detail)
	assert.Equal(t, []string{"second"}, report.Notes)

	facts = factsOf(t, "equal")
	facts.Comparison.Ambiguous = []string{"first", "second"}
	assert.Equal(t, "first", verdict.Decide(facts).Detail)
	assert.Equal(t, []string{"second"}, facts.Comparison.Notes())
}
