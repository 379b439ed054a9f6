package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/diff"
)

// weigh turns what the comparison showed into the verdict that the check asks for.
func (r *run) weigh(ctx context.Context, t *table) {
	if r.check == diff.CheckSource {
		r.weighPosition(ctx, t)
		return
	}
	for side, s := range t.sides {
		if t.report.Verdict != diff.Mismatch || s == nil {
			continue
		}
		// With no position to place, the only thing that can be unknown is whether the rows are of one moment.
		if relation, why, err := r.sides[side].relate(ctx, consistency.Position{}, s); err != nil {
			t.fail(err)
		} else if relation == consistency.Unknown {
			t.doubt(diff.Unsteady, "%s", why)
		}
	}
}

func (t *table) doubt(reason diff.Reason, format string, args ...any) {
	t.decide(diff.Inconclusive, reason, t.report.Detail+"; but "+fmt.Sprintf(format, args...))
}

// weighPosition judges a snapshot by the table now. One that has moved on is not a bad snapshot.
func (r *run) weighPosition(ctx context.Context, t *table) {
	recorded, dropped := r.sides[target].position(), false
	if stored := t.sides[target]; stored != nil {
		recorded = stored.position
		// The snapshot's own schema proves that the table had these columns then.
		dropped = slices.ContainsFunc(t.report.SourceOnlyColumns, func(name string) bool { return slices.Contains(stored.Table.MissingColumns, name) })
	}
	const copyAdvice = "if the source is a restored copy, use rowproof diff"
	switch relation, why, err := r.sides[source].relate(ctx, recorded, t.sides[source]); {
	case err != nil:
		t.fail(err)
	case t.report.Verdict == diff.Match && relation != consistency.Same:
		t.report.Reason = diff.EqualNow
	case t.report.Verdict != diff.Mismatch, relation == consistency.Same, dropped:
	case relation == consistency.Absent:
		t.decide(diff.Mismatch, diff.DiffersNow, t.report.Detail+"; the target records no position, so this is against the table as it is now")
	case relation == consistency.Unrelated:
		t.decide(diff.Mismatch, diff.DiffersNow, t.report.Detail+"; the snapshot is from another server, so this is against the table as it is now")
	case relation == consistency.Past && t.report.Reason == diff.RowsDiffer:
		t.doubt(diff.SourceMoved, "the source has been written to since the snapshot; verify against a replica stopped at its position, or, %s", copyAdvice)
	case relation == consistency.Past:
		t.doubt(diff.SchemaChanged, "the source has been written to since the snapshot, so DDL may have done this; %s", copyAdvice)
	case relation == consistency.Ahead:
		t.doubt(diff.SourceBehind, "the source has yet to apply some of the snapshot's transactions; run again when it has, or, %s", copyAdvice)
	case relation == consistency.Diverged:
		t.doubt(diff.SourceDiverged, "the source's history has parted from the snapshot's; verify against the server that it came from, or, %s", copyAdvice)
	default:
		t.doubt(diff.PositionUnknown, "writes since the snapshot cannot be ruled out: %s", why)
	}
}
