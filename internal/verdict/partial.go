package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/figure"
	"github.com/rowproof/rowproof/internal/history"
)

// Partial is what obstacles to a rewind left unproved, in a table whose other rows were compared as usual.
type Partial struct {
	// Rows are unproved, of so many.
	Rows, Of int64
	Spoiled  []Spoiled
	// MayLackRows is set if an obstacle can have removed or added rows.
	MayLackRows bool
	// Blocker is set if no row could be judged, since the options filter or pair by a column that is spoiled.
	Blocker *history.Obstacle

	// Least is the share of the rows that a match needs proved. With Strict it needs every row and column.
	Least  float64
	Strict bool
}

// Spoiled is some rows, or one column, that an obstacle left unproved.
type Spoiled struct {
	history.Spoiler
	Rows   int64
	Column string
	// Untied is set if the rows differ in a way that the obstacle allows, and the log does not show that it reached them.
	Untied bool
}

// Proved is the share of the rows that are.
func (p *Partial) Proved() float64 {
	if p.Rows == 0 {
		return 1
	}
	return max(float64(p.Of-p.Rows)/float64(p.Of), 0)
}

// outcome is for a table that has no proved difference.
func (p *Partial) outcome() Outcome {
	if p.Blocker != nil {
		return inconclusive(p.Blocker.Reason, "no row was judged, since --where or the key needs a column that cannot be rewound: %s", p.Blocker.Detail)
	}
	if len(p.Spoiled) == 0 {
		return match()
	}
	if at := slices.IndexFunc(p.Spoiled, func(s Spoiled) bool { return s.Untied }); at >= 0 {
		untied := p.Spoiled[at]
		return inconclusive(untied.Reason, "%s in a way that the log can neither explain nor rule out: %s", rowsDiffer(untied.Rows), untied.Detail)
	}
	worst := slices.MaxFunc(p.Spoiled, func(a, b Spoiled) int { return cmp.Compare(a.Rows, b.Rows) })
	switch {
	case p.Strict:
		return inconclusive(worst.Reason, "%s unproved, which --strict does not allow: %s", p.amount(), worst.Detail)
	case p.Proved() < p.Least:
		return inconclusive(worst.Reason, "%s unproved, more than --min-proved %.6g%% allows: %s", p.amount(), 100*p.Least, worst.Detail)
	}
	return Outcome{Verdict: diff.Match, Detail: p.summary()}
}

func rowsDiffer(count int64) string {
	if count == 1 {
		return "1 row differs"
	}
	return figure.WithCommas(count) + " rows differ"
}

// amount says only what is unproved: "10 of 1,000 rows and the column note".
func (p *Partial) amount() string {
	var columns, parts []string
	for _, s := range p.Spoiled {
		if s.Column != "" {
			columns = append(columns, s.Column)
		}
	}
	if len(columns) < len(p.Spoiled) {
		parts = append(parts, figure.WithCommas(p.Rows)+" of "+figure.WithCommas(p.Of)+" rows")
	}
	if columns != nil {
		parts = append(parts, theColumns(columns))
	}
	return strings.Join(parts, " and ")
}

// summary says what is unproved, and why: "10 of 1,000 rows unproved: their parents were deleted".
func (p *Partial) summary() string {
	var briefs, parts []string
	for _, s := range p.Spoiled {
		if s.Column != "" {
			parts = append(parts, fmt.Sprintf("column %s unproved: %s", s.Column, s.Brief))
		} else if !slices.Contains(briefs, s.Brief) {
			briefs = append(briefs, s.Brief)
		}
	}
	if briefs != nil {
		rows := fmt.Sprintf("%s of %s rows unproved: %s", figure.WithCommas(p.Rows), figure.WithCommas(p.Of), strings.Join(briefs, ", or "))
		parts = slices.Insert(parts, 0, rows)
	}
	return strings.Join(parts, ", and ")
}
