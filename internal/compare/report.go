package compare

import (
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/figure"
)

func summarize(t *diff.TableReport) string {
	var parts []string
	add := func(n int64, what string) {
		if n > 0 {
			parts = append(parts, figure.WithCommas(n)+" "+what)
		}
	}
	c := t.Counts
	add(c.Changed, "changed")
	add(c.SourceOnly, "only in the source")
	add(c.TargetOnly, "only in the target")
	if len(t.Key) > 0 {
		add(t.DifferenceCount-c.Changed-c.SourceOnly-c.TargetOnly, "with a repeated or NULL key")
	}
	return strings.Join(parts, ", ")
}

// NewTableReport returns a report of full coverage that claims nothing yet.
func NewTableReport(name rowproof.TableName, key []string) diff.TableReport {
	return diff.TableReport{
		TableName: name, Key: append([]string{}, key...), Rules: []diff.Rule{},
		Coverage: diff.Coverage{Mode: diff.ModeFull, Fraction: 1, SkippedColumns: []string{}},
	}
}
