package page

import (
	"cmp"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/verdict"
)

// tone is how a verdict is painted. Only a match with no limit gets the colour of a match.
type tone string

const (
	whole   tone = "match"
	limited tone = "limited"
)

func toneOf(v diff.Verdict, hasLimits bool) tone {
	if v == diff.Match && hasLimits {
		return limited
	}
	return tone(v.String())
}

// Sign tells the tones apart without their colours.
func (t tone) Sign() string {
	return map[tone]string{whole: "✓", limited: "≈", "mismatch": "≠", "error": "!", "inconclusive": "?"}[t]
}

// Words name a tone in a tally.
func (t tone) Words() string {
	if t == limited {
		return "match with limits"
	}
	return string(t)
}

// limitsOf names each way in which a table's verdict claims less than "every value is the same".
func limitsOf(t *diff.TableReport) (limits []text) {
	add := func(applies bool, words string) {
		if applies {
			limits = append(limits, text(words))
		}
	}
	add(t.Coverage.Mode == diff.ModeSample && t.Coverage.Fraction > 0, "sampled "+report.Percent(t.Coverage.Fraction))
	add(t.Coverage.Mode == diff.ModeCount, "counts only")
	add(report.HasUnproved(t) && t.Verdict != diff.Inconclusive, "proved in part")
	add(t.Coverage.Mode == diff.ModeLagging, "lagging")
	add(t.Coverage.Narrowed || t.Coverage.Where != "", "rows or columns left out")
	add(len(t.Coverage.SkippedColumns) > 0, "columns skipped")
	add(len(t.Rules) > 0, "loosened by rules")
	add(len(t.Caveats) > 0, "with caveats")
	add(t.Reason == diff.ReasonEqualNow, "equal only as it is now")
	return limits
}

// share is how many keys differ, out of those that were compared. Without a key it counts rows.
type share struct{ differing, compared int64 }

// isUnsettled reports whether a table got no answer. Its differences are then most likely ordinary later writes.
func isUnsettled(t *diff.TableReport) bool {
	return t.Verdict == diff.Inconclusive || t.Verdict == diff.Error
}

// shareOf is not known for a table whose values were not compared, or whose differences were not counted or not proved.
func shareOf(t *diff.TableReport) (s share, known bool) {
	switch c := t.Counts; {
	case isUnsettled(t):
		return s, false
	case c != nil:
		// Without a key, one difference stands for every copy of a row.
		s.differing = max(t.DifferenceCount, c.Changed+c.SourceOnly+c.TargetOnly)
		return share{s.differing, s.differing + c.Unchanged}, s.differing > 0 || t.Verdict == diff.Match
	case t.Verdict != diff.Match || t.Coverage.Mode == diff.ModeCount || t.Target == nil:
		return s, false
	case t.Coverage.Sample != nil:
		return share{compared: t.Coverage.Sample.Rows}, true
	}
	return share{compared: max(t.Target.Rows-t.Coverage.UnprovedRows, 0)}, true
}

func (s share) fraction() float64 { return float64(s.differing) / float64(max(s.compared, 1)) }

// worse orders tables by verdict, then by the share that differs. A share
// that is not known, such as a missing table's, could be all of it.
func worse(a, b *diff.TableReport) int {
	damage := func(t *diff.TableReport) float64 {
		if s, known := shareOf(t); known {
			return s.fraction()
		}
		return 1
	}
	return cmp.Or(verdict.Compare(a.Verdict, b.Verdict), cmp.Compare(damage(b), damage(a)), len(limitsOf(b))-len(limitsOf(a)))
}
