package restore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Invariant: each stored generated column is proved by its digest, or is listed as unproved.
// One that differs, or that has no digest and is likely to differ, needs Options.Recompute.

// generatedColumns are a table's stored generated ones, which the server computes again.
type generatedColumns struct {
	// recorded are those of which the snapshot has a digest.
	recorded []baseline.GeneratedDigest
	// recomputed are those that the user lets differ.
	recomputed []string
	// unrecorded have no digest, and differing were found not to have theirs.
	unrecorded, differing []string
}

func (g *generatedColumns) unproved() []string { return slices.Concat(g.unrecorded, g.differing) }

func (g *generatedColumns) toRead() (columns []rowproof.Column) {
	for _, recorded := range g.recorded {
		columns = append(columns, recorded.Column)
	}
	return columns
}

// planGenerated follows the choice of tables.
func (p *plan) planGenerated(recompute []string) error {
	patterns, err := pattern.ParseColumnPatterns(recompute...)
	if err != nil {
		return err
	}
	for _, each := range patterns {
		matches := func(t *table) bool { return each.Select(t.StoredGenerated(), t.stored.TableName) != nil }
		if !slices.ContainsFunc(p.tables, matches) {
			return fmt.Errorf("--recompute %s matches no stored generated column of the chosen tables", each.Text)
		}
	}
	var doubtful []string
	for _, t := range p.tables {
		t.planGenerated(patterns)
		for _, name := range t.ZoneDependent() {
			if slices.Contains(t.generated.unrecorded, name) && !slices.Contains(t.generated.recomputed, name) && t.stored.Rows > 0 {
				doubtful = append(doubtful, t.patternOf(name))
			}
		}
	}
	if doubtful != nil {
		return fmt.Errorf("some stored generated columns depend on the time zone in which each row was written, and the snapshot has no digest to prove them by. "+
			"To compute them in UTC: --recompute %s", shell.Word(strings.Join(doubtful, ",")))
	}
	return nil
}

func (t *table) planGenerated(recompute pattern.ColumnPatterns) {
	g := &t.generated
	g.recomputed = recompute.Select(t.StoredGenerated(), t.stored.TableName)
	for _, name := range t.StoredGenerated() {
		i := slices.IndexFunc(t.stored.GeneratedDigests, func(recorded baseline.GeneratedDigest) bool {
			return recorded.Name == name && strings.HasPrefix(recorded.Digest, rowsum.GeneratedTag)
		})
		if i < 0 {
			g.unrecorded = append(g.unrecorded, name)
		} else {
			g.recorded = append(g.recorded, t.stored.GeneratedDigests[i])
		}
	}
}

// patternOf names one of the table's columns as --recompute reads it.
func (t *table) patternOf(column string) string {
	return pattern.Quote(t.stored.Table.Table) + "." + pattern.Quote(column)
}

// proveGenerated takes what the server's values of the recorded columns add up to.
func (t *table) proveGenerated(held []rowsum.Sum) error {
	g := &t.generated
	var names, patterns []string
	for i, recorded := range g.recorded {
		switch {
		case held[i].GeneratedDigest() == recorded.Digest:
		case slices.Contains(g.recomputed, recorded.Name):
			g.differing = append(g.differing, recorded.Name)
		default:
			names = append(names, sqltext.Name(recorded.Name))
			patterns = append(patterns, t.patternOf(recorded.Name))
		}
	}
	if names == nil {
		return nil
	}
	return fmt.Errorf("%w in the generated column %s, which the original server computed in another time zone, sql_mode or version. To accept the new values: --recompute %s",
		ErrChanged, listSome(names), shell.Word(strings.Join(patterns, ",")))
}
