package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/diff"
)

// weigh turns what comparing with the table now showed into a verdict on the
// snapshot. A table that has moved on is not a bad snapshot.
func (c *comparison) weigh(ctx context.Context, t *table, live consistency.Summary) {
	relation, why, err := c.view.Relate(ctx, t.position, live)
	found := t.report.Detail
	unsure := func(reason diff.Reason, format string, args ...any) {
		t.decide(diff.Inconclusive, reason, found+"; but "+fmt.Sprintf(format, args...))
	}
	// The snapshot's own schema proves that the table had these columns then.
	dropped := slices.ContainsFunc(t.report.Coverage.SkippedColumns, func(name string) bool {
		return slices.Contains(t.stored.MissingColumns, name)
	})
	switch {
	case err != nil:
		t.fail(err)
	case t.report.Verdict == diff.Match:
		if relation != consistency.Same {
			t.report.Reason = diff.EqualNow
		}
	case relation == consistency.Same, dropped:
	case relation == consistency.Absent, relation == consistency.Unrelated:
		if t.report.Verdict == diff.Mismatch {
			cause := "the snapshot is from another server"
			if relation == consistency.Absent {
				cause = "the snapshot records no position"
			}
			t.decide(diff.Mismatch, diff.DiffersNow, found+"; "+cause+", so this is against the table as it is now")
		}
	case relation == consistency.Past && t.report.Reason == diff.RowsDiffer:
		unsure(diff.SourceMoved, "the source has been written to since the snapshot; verify against a replica stopped at the snapshot's position, or a restored copy")
	case relation == consistency.Past:
		unsure(diff.SchemaChanged, "the source has been written to since the snapshot, so DDL may have done this")
	case relation == consistency.Ahead:
		unsure(diff.SourceBehind, "the source has yet to apply some of the snapshot's transactions; run again when it has")
	case relation == consistency.Diverged:
		unsure(diff.SourceDiverged, "the source's history has parted from the snapshot's; verify against the server that the snapshot came from")
	default:
		unsure(diff.PositionUnknown, "writes since the snapshot cannot be ruled out: %s", why)
	}
}
