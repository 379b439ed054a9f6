package verdict

import (
	"cmp"
	"fmt"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
)

// weigh judges a snapshot by the table at its position or, failing that, by
// the table now. A table that has moved on does not make a snapshot bad.
func (p *Placement) weigh(found Outcome, w Wording) Outcome {
	switch {
	case found.Verdict == diff.Match && p.Relation != history.Same:
		found.Reason = diff.ReasonEqualNow
		return found
	case found.Verdict != diff.Mismatch:
		return found
	case len(p.DumpLacks) > 0 && p.provesDifferences():
		return found.then("%s", dumpEveryColumn)
	case len(p.DumpLacks) > 0: // the snapshot's own schema proves that the table had these columns then
		lacking := mismatch(diff.ReasonColumnsDiffer, "the dump left out %s", theColumns(p.DumpLacks))
		lacking.OnlyColumns = true
		return lacking.then("%s", dumpEveryColumn)
	}
	return p.weighDifference(found, w)
}

// provesDifferences reports whether no later write can account for a difference.
func (p *Placement) provesDifferences() bool {
	settled := p.Relation == history.Same || p.Relation == history.Absent || p.Relation == history.Unrelated
	return settled && p.Obstacle.Reason == ""
}

func (p *Placement) weighDifference(found Outcome, w Wording) Outcome {
	relation, obstacle := p.Relation, p.Obstacle
	switch {
	case obstacle.Reason != "" && (relation == history.Same || relation == history.Unrelated):
		return found.but(provesNothing, obstacle.Reason, obstacle.Detail)
	case relation == history.Same:
		return p.explain(found, w)
	case relation == history.Absent:
		return differsNow(found, "the "+w.target()+" records no position")
	case relation == history.Unrelated:
		return differsNow(found, "the "+w.target()+"'s position is from another server")
	case relation == history.Past:
		return p.weighMoved(found, w)
	case relation == history.Ahead:
		wait := history.LongerWait(p.Waited)
		return found.but(provesNothing, diff.ReasonSourceBehind,
			fmt.Sprintf("the %s has yet to apply some of the %s's transactions. To wait for them: --wait %s", w.source(), w.target(), wait))
	case relation == history.Diverged:
		return found.but(provesNothing, diff.ReasonSourceDiverged,
			fmt.Sprintf("the %s's history has parted from the %s's. Verify against the server that the %[2]s came from", w.source(), w.target()))
	}
	return found.but(mayBeLater, cmp.Or(obstacle.Reason, diff.ReasonPositionUnknown), obstacle.Detail)
}

// explain says how rows can differ at the very position, unless the finding has a cause or a step already.
func (p *Placement) explain(found Outcome, w Wording) Outcome {
	switch {
	case p.Explained || found.step != "":
		return found
	case p.Recorded.Method == rowproof.MethodReplica:
		return found.then("Either a server was written to outside replication, or the replica filters what it applies")
	case !p.Recorded.Time.IsZero():
		return found.then("If the time in --at is only about right, give an earlier one to --since instead")
	case p.Rewound:
		return found.then("Either the %s is wrong, or the table was changed on the server with the binlog off", w.target())
	}
	return found
}

// differsNow is for a difference from the present table. A finding that has a step of its own needs no more words.
func differsNow(found Outcome, why string) Outcome {
	found.Reason = diff.ReasonDiffersNow
	if found.step == "" {
		found.Detail += ", against the table as it is now, since " + why
	}
	return found
}

// weighMoved says why a source that has been written to was not rewound.
func (p *Placement) weighMoved(found Outcome, w Wording) Outcome {
	reason := diff.ReasonSchemaChanged
	switch {
	case p.Obstacle.Reason != "":
		return found.but(mayBeLater, p.Obstacle.Reason, p.Obstacle.Detail)
	case p.ReadLater:
		return found.but(mayBeLater, diff.ReasonSourceMoved,
			"the table was read later than the snapshot's others, and the server was not rewound to that moment. "+history.NewBaseline)
	case found.Reason == diff.ReasonRowsDiffer:
		reason = diff.ReasonSourceMoved
	}
	return found.but(mayBeLater, reason,
		fmt.Sprintf("the %s has been written to since, and the %s has no exact position to rewind to. Make a new %[2]s that has one", w.source(), w.target()))
}
