package compare

import (
	"cmp"
	"context"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare/buckets"
	"github.com/rowproof/rowproof/internal/compare/lag"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/rows"
)

// This file ends an audit. Each group that was set aside is in flight, or is found like any difference.

// tally is what a table's keys have turned out to be.
type tally struct {
	// inFlight counts the rows that are older versions. isOverdue is set if any lacks a change from before the horizon.
	inFlight  int64
	isOverdue bool
	// oldest, if lacksAny is set, is the serial of the first change that any of them lacks.
	oldest   int64
	lacksAny bool
	// obscured is the doubt for the rows that a partial image hides.
	obscured *doubt
}

// standing is what the log has shown of the group that is being found.
type standing struct {
	cause       diff.Cause
	transaction *diff.Transaction
	// isMoving is set if the key has, or may have, changes on their way to the copy.
	isMoving bool
	// hasNoOlderDelete is set if the log rules out that the source deleted the row before the part that was read.
	hasNoOlderDelete bool
}

func (a *Audit) replay(ctx context.Context) ([]diff.Gap, error) {
	byTraced := make(map[*lag.Table]*Pending)
	for _, p := range a.pending {
		byTraced[p.traced] = p
		if p.comparison != nil && p.found != nil && !p.withdrawn {
			p.addDoubts()
			p.findIfOnlyLeftovers()
			p.found.isFiles = a.terms.IsFiles
		}
	}
	missed := newMissed(a.differ.opts)
	defer missed.close()
	var g buckets.Group
	err := a.tracer.Each(ctx, func(key *lag.Key) error {
		p := byTraced[key.Table]
		if p.withdrawn {
			return nil
		}
		if err := a.groups.read(key.Place, &g); err != nil {
			return err
		}
		return p.replay(ctx, key, &g, missed)
	})
	if err != nil {
		return nil, err
	}
	return missed.gaps(ctx, a.past)
}

// addDoubts adds what the log may lack since the horizon. A rewind has brought its own.
func (p *Pending) addDoubts() {
	basis := p.audit.terms.Basis
	if basis == OwnPosition {
		return
	}
	for _, stated := range p.chapter.Doubts {
		p.addDoubt(stated)
	}
	for _, stated := range p.earlierDoubts {
		if basis == OwnTime { // it may have come after the copy was made, or before
			p.addDoubt(stated).isOverdue = true
		}
	}
	if partial := p.chapter.Partial; partial != nil {
		p.obscured = p.addDoubt(rows.Doubt{Spoiler: history.Spoiler{Obstacle: *partial, Brief: "the log holds only part of each"}, Marks: true})
	}
}

func (p *Pending) addDoubt(stated rows.Doubt) *doubt {
	stated.Obstacle = stated.ForCopy()
	p.unproved = cmp.Or(p.unproved, new(unproved))
	p.found.unproved = p.unproved
	return p.unproved.add(p.plan, stated)
}

func (p *Pending) replay(ctx context.Context, key *lag.Key, g *buckets.Group, missed *missed) error {
	f, terms := p.found, &p.audit.terms
	cause, err := p.causeOf(key)
	if err != nil {
		return err
	}
	switch {
	case terms.Basis == OwnPosition, cause != "", key.Fate == lag.Unexplained:
	case key.Fate == lag.Obscured && !key.Due:
		f.claim(g)
		p.unproved.paired += rowsOf(g)
		p.obscured.paired += rowsOf(g)
		return nil
	case key.Fate != lag.Obscured || terms.Basis == OwnTime:
		f.claim(g)
		p.countInFlight(key, rowsOf(g))
		return nil
	}

	if key.Copy.Rows == 0 && p.sides[target].reader.Evidence().LacksRows() {
		cause = "" // the row was left out, and no replay of the log is the remedy
	}
	if cause == diff.CauseMissedChange {
		cause = p.causeOfMissed(key)
	}
	f.standing = standing{cause: cause, isMoving: p.mayMove(key), hasNoOlderDelete: p.rulesOutOlderDelete(key)}
	if cause != "" {
		transaction, err := p.audit.past.Transaction(rows.Serial(key.Serial))
		if err != nil {
			return err
		}
		f.standing.transaction = &transaction
	}
	listed := f.total
	if err := f.visitTraced(ctx, g, key.Touched && terms.Basis != OwnPosition); err != nil || f.total == listed || !cause.IsMissedChange() {
		return err
	}
	return missed.add(key.Serial)
}

// mayMove reports whether changes to a key's rows may be on their way to the copy.
func (p *Pending) mayMove(key *lag.Key) bool {
	// Without a key, a row that the copy has in surplus may be what a change to another row is looking for.
	if isSurplus := key.Copy.Rows > 0 && !key.Unique; isSurplus && p.since.changes > 0 {
		return true
	}
	return key.Touched || !p.chapter.IsWhole() && !p.isUnchanged()
}

// causeOf gives none for a key that is in flight, or that is no version of the source's.
func (p *Pending) causeOf(key *lag.Key) (diff.Cause, error) {
	terms := &p.audit.terms
	isDump := !terms.DumpEnded.IsZero()
	switch {
	case terms.Basis == OwnPosition && key.Fate == lag.Ahead && isDump:
		return p.causeInDump(key, "")
	case key.Fate != lag.Behind:
		return "", nil
	case terms.Basis == OwnPosition, terms.Basis == GivenHorizon && key.Due:
		return diff.CauseMissedChange, nil
	}
	// Files that have a later change than one that they lack are of no one moment.
	isHole := terms.Basis == OwnTime && terms.IsFiles && !p.isVague && p.traced.HasNewest && key.Serial <= p.traced.Newest
	switch {
	case !isHole:
		return "", nil
	case isDump && !key.Due:
		return p.causeInDump(key, diff.CauseMissedChange)
	}
	return diff.CauseMissedChange, nil
}

// causeInDump blames the dump for a change that was made while it ran.
func (p *Pending) causeInDump(key *lag.Key, otherwise diff.Cause) (diff.Cause, error) {
	made, err := p.audit.past.Transaction(rows.Serial(key.Serial))
	if err != nil || made.Time.After(p.audit.terms.DumpEnded) {
		return otherwise, err
	}
	return diff.CauseUnlockedDump, nil
}

func (p *Pending) countInFlight(key *lag.Key, count int64) {
	p.inFlight += count
	if key.Fate == lag.Ahead {
		return
	}
	p.isOverdue = p.isOverdue || key.Due
	if !p.lacksAny || key.Serial < p.oldest {
		p.oldest, p.lacksAny = key.Serial, true
	}
}
