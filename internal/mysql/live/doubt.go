package live

import (
	"context"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
)

// Relate places a recorded position relative to a table's rows. readAt is the
// position that its Summary gave, or nil for a table that was not read.
//
// For Unknown, and for Past where it is known, the obstacle says why it is not
// Same. With Same or Unrelated, an obstacle says why a difference proves nothing.
func (v *View) Relate(ctx context.Context, recorded rowproof.Position, name rowproof.TableName, readAt *rowproof.Position) (history.Relation, history.Obstacle, error) {
	relation, obstacle, err := v.relate(ctx, recorded, name, readAt)
	if err != nil || obstacle.Reason != "" {
		return relation, obstacle, err
	}
	var doubt *history.Obstacle
	if relation == history.Same || relation == history.Unrelated || v.log.isForeignToNode(recorded) {
		doubt = v.log.nodeDoubt(recorded)
	}
	if doubt == nil && relation == history.Same {
		doubt = v.unloggedDoubt(name)
	}
	if doubt != nil {
		obstacle = *doubt
	}
	return relation, obstacle, nil
}

// unloggedDoubt says how a table may have changed in a way that neither the position nor the rewind accounts for.
func (v *View) unloggedDoubt(name rowproof.TableName) *history.Obstacle {
	switch {
	case v.log.hasFilter():
		return history.Blocked(diff.ReasonBinlogFiltered,
			"binlog_do_db or binlog_ignore_db may have kept DDL on this table out of the binary log. %s", rewind.RemoveFilter)
	case v.log.filterHidden && !v.isUnchangedSinceAsked(name):
		return history.Blocked(diff.ReasonBinlogDenied,
			"%s", v.log.whyFilterHidden())
	case v.past.window != nil && v.past.window.Strangers():
		return history.Blocked(diff.ReasonSourceDiverged,
			"this server has earlier transactions that the position does not name, and they cannot be undone. Verify against the server that the position came from")
	}
	return nil
}
