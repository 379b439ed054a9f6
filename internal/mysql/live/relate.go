package live

import (
	"context"
	"fmt"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
	"github.com/rowproof/rowproof/internal/rows/caveat"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// Invariant: a recorded position is the Same as a table's rows only if nothing
// can have changed the rows between the two. Either the rewind took the table
// back to that very position, or the server has committed nothing since.
//
// The view's position does not always hold for a table. An engine without read
// views shows later writes, and DDL can replace a table under its scan. So a
// table gets its own position once it has been read, and that one is related.

// Position returns the view's position. A table may have one of its own: see Summarize.
func (v *View) Position() rowproof.Position {
	if v.past.window != nil {
		return v.past.position
	}
	p := v.position
	if obstacle := v.past.obstacle; obstacle != nil && v.past.asked == nil && !p.Exact {
		p.Reason = history.Obstacle{Detail: p.Reason}.Fact() + ", and the tables cannot be rewound: " + obstacle.Detail
	}
	return p
}

// Summarize describes a table whose parts have all been scanned into sum. If
// DDL has torn the table, it gives a [*TornError] beside the summary.
func (v *View) Summarize(ctx context.Context, name rowproof.TableName, sum *rowsum.Sum) (rowproof.Summary, error) {
	t, err := v.table(name)
	if err != nil {
		return rowproof.Summary{}, err
	}
	t.end(errFinished)
	if err := v.checkDefined(ctx, t); err != nil {
		return rowproof.Summary{}, err
	}
	position, err := v.positionOf(ctx, t)
	summary := rowproof.Summary{Table: t.described(), Rows: sum.Count(), Digest: sum.Digest(), Caveats: []string{}}
	if t.versioned {
		summary.Caveats = append(summary.Caveats, string(caveat.Versioned)+"only its current rows are read, without their history")
	}
	if v.IsSequel() {
		summary.Caveats = append(summary.Caveats, rereadCaveat)
	}
	if !position.Exact || position != v.Header().Position {
		summary.Position = &position
	}
	return summary, err
}

// positionOf returns the position of a table that has been read. If the
// server has moved meanwhile, the read view may not have held the table still.
func (v *View) positionOf(ctx context.Context, t *liveTable) (rowproof.Position, error) {
	p := v.positionBeforeScan(t)
	if p.Exact {
		if still, err := v.wasStill(ctx, t); still || err != nil {
			return p, err
		}
		if !t.transactional() {
			p = inexactly(p, fmt.Sprintf("%s has no read view, and the server was written to during the scan", t.engine))
		}
	}
	var found tear
	err := v.guard.Do(ctx, func(ctx context.Context) (err error) {
		found, err = v.findTear(ctx, t)
		return err
	})
	switch {
	case ctx.Err() != nil:
		return p, ctx.Err()
	case err != nil:
		found = unwatched(err)
	case found.how == "":
		return p, nil
	default:
		t.torn.Store(true)
	}
	return inexactly(p, found.how), t.tornBy(found)
}

// positionBeforeScan is a table's position if nothing disturbs its scan.
func (v *View) positionBeforeScan(t *liveTable) rowproof.Position {
	_, rewound, obstacle := v.undo(t.TableName)
	if rewound {
		return v.Position()
	}
	if obstacle != nil && obstacle.Reason == diff.ReasonBinlogFiltered && v.log.filters(t.Schema) {
		return inexactly(v.position, obstacle.Detail)
	}
	if v.past.window == nil {
		return v.Position()
	}
	// The other tables were rewound. This one stays where the read views opened.
	p := v.position
	if !p.Exact && obstacle != nil {
		p.Reason = "the server is busy, and the table cannot be rewound: " + obstacle.Detail
	}
	return p
}

// countSwaps reads the server's present count, on a session of the view.
func (v *View) countSwaps(ctx context.Context) (swaps int64, err error) {
	err = v.pool.peek(ctx, func(ctx context.Context, s *conn.Session) error {
		swaps, err = countSwaps(ctx, s)
		return err
	})
	return swaps, err
}

// stillAt reports whether the server has committed nothing since its snapshots opened.
func (v *View) stillAt(ctx context.Context) (still bool, err error) {
	err = v.pool.peek(ctx, func(ctx context.Context, s *conn.Session) error {
		still, err = v.log.stillAt(ctx, s, v.position)
		return err
	})
	return still, err
}

// wasStill is [View.stillAt], at a moment after a table was last read.
func (v *View) wasStill(ctx context.Context, t *liveTable) (bool, error) {
	if b := t.onlyBatch(); b != nil {
		return b.still, nil
	}
	return v.stillAt(ctx)
}

// relate is [View.Relate], as far as the position and the binary log tell.
func (v *View) relate(ctx context.Context, recorded rowproof.Position, name rowproof.TableName, readAt *rowproof.Position) (history.Relation, history.Obstacle, error) {
	t := v.tables[name] // nil if the view lacks the table
	inexact := t != nil && readAt != nil && !readAt.Exact

	rewound, rewindObstacle := v.rewoundTo(recorded, name)
	if rewound && inexact {
		return history.Past, disturbed(t, readAt), nil
	}
	if rewound {
		return history.Same, history.Obstacle{}, nil
	}

	relation := v.log.relate(recorded, v.position)
	if obstacle := v.unloggedWrites(relation, name); obstacle != nil {
		return history.Unknown, *obstacle, nil
	}

	moved := false
	if inexact {
		still, err := v.stillAt(ctx)
		if err != nil {
			return history.Unknown, history.Obstacle{}, err
		}
		moved = !still
	}
	if moved {
		// The rows are from some moment between the view's position and now.
		// If the read view did not hold the table still, they are from no one moment.
		heldStill := t.transactional() && !v.position.Exact && !t.torn.Load()
		switch relation {
		case history.Same:
			if !heldStill && rewindObstacle == nil {
				return history.Past, disturbed(t, readAt), nil
			}
			relation = history.Past
		case history.Absent, history.Unrelated:
			if !heldStill {
				return history.Unknown, history.Obstacle{Detail: "the server's read view did not hold this table still. Run again when nothing writes to the table"}, nil
			}
		}
	}

	if relation == history.Unknown {
		return history.Unknown, v.whyUnknown(recorded), nil
	}
	if relation != history.Past || rewindObstacle == nil {
		return relation, history.Obstacle{}, nil
	}
	// Only reading the log shows that a bare offset is another server's.
	if rewindObstacle.Reason == rewind.Unrelated {
		return history.Unrelated, history.Obstacle{}, nil
	}
	return history.Past, *rewindObstacle, nil
}

// rewoundTo reports whether a table was taken back to a position. If that was tried and failed, the obstacle says why.
func (v *View) rewoundTo(recorded rowproof.Position, name rowproof.TableName) (bool, *history.Obstacle) {
	if asked := v.past.asked; asked == nil || asked.Position != recorded {
		return false, nil
	}
	_, rewound, obstacle := v.undo(name)
	return rewound, obstacle
}

// unloggedWrites is the obstacle for a table that can change without moving
// the server's position, so that the relation of two positions says nothing of it.
func (v *View) unloggedWrites(relation history.Relation, name rowproof.TableName) *history.Obstacle {
	if relation == history.Absent || relation == history.Unrelated {
		return nil
	}
	if v.log.filters(name.Schema) {
		return v.log.filtered(name.Schema)
	}
	t := v.tables[name]
	if t != nil && t.volatile() && (relation == history.Same || relation == history.Past) {
		return t.untraced()
	}
	return nil
}

// whyUnknown is the obstacle for a position that has no place in the server's history.
func (v *View) whyUnknown(recorded rowproof.Position) history.Obstacle {
	if v.log.blind != nil {
		return *v.log.blind
	}
	return history.Obstacle{Detail: fmt.Sprintf("the position (%s) cannot be placed in the history of this server, which is at %s. Use the server that the position came from",
		recorded, v.position)}
}

// disturbed is the obstacle for a table that changed under its scan.
func disturbed(t *liveTable, at *rowproof.Position) history.Obstacle {
	if t.transactional() {
		return history.Obstacle{Reason: diff.ReasonSchemaChanged, Detail: at.Reason + ". Run again"}
	}
	return history.Obstacle{Reason: diff.ReasonNonTransactional, Detail: at.Reason + ". Convert the table to InnoDB" + history.ThenNewBaseline}
}
