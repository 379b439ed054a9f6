package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/verdict"
)

const runWhenQuiet = "Run again when nothing writes to the table"

// place adds to a table's facts what is known of the moment at which its rows were read.
func (r *run) place(ctx context.Context, t *table) {
	var err error
	if r.check == diff.CheckSource {
		err = r.placeCopy(ctx, t)
	} else if verdict.Decide(t.facts).Verdict == diff.Mismatch { // asking may cost a server a query
		t.facts.Unsteady, err = r.findUnsteady(ctx, t, source, target)
	}
	if err != nil {
		t.fail(err)
	}
}

func (r *run) placeCopy(ctx context.Context, t *table) (err error) {
	if r.sides[target].about.IsLive() {
		if t.facts.Unsteady, err = r.findUnsteady(ctx, t, target); err != nil {
			return err
		}
	}
	_, hasLog := r.sides[source].view.(rows.Historian)
	switch {
	case t.pending != nil && r.lags(t): // the audit will place it
	case r.hasHorizon() && !hasLog && !r.copy.position.Exact:
		t.facts.Lag = &verdict.Lag{HasHorizon: true, Obstacle: history.Blocked(diff.ReasonBinlogOff,
			"only a MySQL server's binary log can tell a late change from a lost one. Give that server as --source")}
	default:
		t.facts.Placement, err = r.placeStored(ctx, t)
	}
	return err
}

// placeStored asks the source where the target's position stands in its history.
func (r *run) placeStored(ctx context.Context, t *table) (_ *verdict.Placement, err error) {
	server := r.sides[source].view
	p := &verdict.Placement{Recorded: r.positionOfCopy(t), Rewound: r.copy.position.Exact && server.Position().Method == rowproof.MethodRewind}
	p.Waited = r.opts.Wait
	p.Explained = t.evidence[target].LacksRows()
	p.ReadLater = p.Recorded.Exact && p.Recorded != r.copy.position
	for _, name := range t.report.SourceOnlyColumns {
		if slices.Contains(t.described[target].Table.MissingColumns, name) {
			p.DumpLacks = append(p.DumpLacks, name)
		}
	}
	p.Relation, p.Obstacle, err = server.Relate(ctx, p.Recorded, t.names[source], t.readAt(source))
	return p, err
}

// findUnsteady says how a side's rows may not be of one moment, or gives "".
func (r *run) findUnsteady(ctx context.Context, t *table, sides ...int) (string, error) {
	for _, side := range sides {
		if t.sides[side] == nil {
			continue
		}
		// With no position to place, that is the only thing that can be unknown.
		relation, obstacle, err := r.sides[side].view.Relate(ctx, rowproof.Position{}, t.names[side], t.readAt(side))
		if err != nil || relation == history.Unknown {
			return cmp.Or(obstacle.Detail, "the table did not hold still. "+runWhenQuiet), err
		}
	}
	return "", nil
}

// readAt gives the position of a side's rows, or nil if that side was not read.
func (t *table) readAt(side int) *rowproof.Position {
	if t.sides[side] == nil {
		return nil
	}
	return &t.evidence[side].Position
}
