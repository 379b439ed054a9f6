package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/verdict"
)

// This file turns an audited table's tally into its facts and its report.

// allowLag is the step for a copy whose lag is not known. It suits most pipelines, and gives a verdict for any.
const allowLag = "To let the copy lag by 15 minutes: --max-delay 15m"

// Result follows the audit's Conclude. For a table that only one side has, it has no report.
// moment is where the source equalled the copy, if the log shows that.
func (p *Pending) Result() (_ Result, _ verdict.Lag, moment *rowproof.Position, err error) {
	lagging := verdict.Lag{Obstacle: p.obstacle(), Unchanged: p.isUnchanged(), Made: p.chapter.Made}
	if p.comparison == nil {
		return Result{}, lagging, nil, nil
	}
	a := p.audit
	if b := p.traced.Boundary; b != nil {
		position, err := a.past.PositionBefore(rows.Serial(b.Serial))
		if err != nil {
			return Result{}, lagging, nil, err
		}
		moment = &position
		p.tally = tally{oldest: b.Serial, lacksAny: b.Lacks, isOverdue: b.Due}
		p.found = nil // nothing differs at that moment
	}
	if p.lacksAny {
		if lagging.Age, err = a.ageOf(p.oldest); err != nil {
			return Result{}, lagging, nil, err
		}
	}
	lagging.InFlight, lagging.IsOverdue, lagging.AtOneMoment = p.inFlight, p.isOverdue, moment != nil
	lagging.IsTorn = a.terms.Basis == OwnTime && a.terms.IsFiles && p.inFlight > 0 && moment == nil && !p.isVague

	facts := p.conclude()
	if a.terms.Basis != OwnPosition {
		p.weighCounts(facts, &lagging)
		p.reportLag(&lagging)
	}
	p.noteShortSearch()
	return Result{Report: p.report, Facts: facts}, lagging, moment, nil
}

// obstacle says why a row that is left may be an older version all the same.
func (p *Pending) obstacle() *history.Obstacle {
	found := p.chapter.Obstacle
	if found == nil && p.restsOnLookBack() {
		found = p.earlier.Obstacle
	}
	if terms := &p.audit.terms; found == nil && terms.isUnbounded() && terms.LookBack <= 0 {
		found = history.Blocked(diff.ReasonCopyBehind, "the copy may be only behind, and the binlog was not searched for older versions of its rows. "+allowLag)
	}
	if found == nil && p.comparison == nil && p.earlier.Made {
		found = history.Blocked(diff.ReasonCopyBehind, "the table is new on the source, and may not have reached the copy yet. "+allowLag)
	}
	if found == nil {
		return nil
	}
	return new(found.ForCopy())
}

// restsOnLookBack reports whether what has cut the look back short bears on the verdict, and not only on the causes.
func (p *Pending) restsOnLookBack() bool {
	terms, failed := &p.audit.terms, p.earlier.From == math.MaxInt64
	switch {
	case terms.Basis != OwnTime || p.earlier.Obstacle == nil:
		return false
	case terms.IsFiles:
		return failed && p.since.changes > 0
	}
	// Nothing bounds how far behind a live copy is. One that is behind the log's very start can never catch up.
	return failed || p.earlier.Obstacle.Reason != diff.ReasonBinlogPurged
}

// isUnchanged reports whether the server's catalog shows what its log may not: that nothing has come since the files.
func (p *Pending) isUnchanged() bool {
	a := p.audit
	return a.past != nil && a.terms.Basis == OwnTime && a.terms.IsFiles && a.past.IsUnchangedSince(p.name, cmp.Or(p.written, a.terms.Written))
}

// weighCounts keeps what the changes on their way can account for from proving anything.
func (p *Pending) weighCounts(facts *verdict.Comparison, lagging *verdict.Lag) {
	surplus := max(p.surplus(), -p.surplus())
	switch {
	case lagging.AtOneMoment && p.opts.Sample == 1:
		facts.CountsMayDiffer = true
	case p.countsFitSince():
		facts.CountsMayDiffer = true
		lagging.InFlight = max(lagging.InFlight, surplus)
	case p.audit.terms.Basis == OwnTime && p.countsFit(p.since, p.before):
		facts.CountsMayDiffer = true
		lagging.InFlight = max(lagging.InFlight, surplus)
		lagging.IsOverdue = true
	}
	// A row that no hash can match cannot be found among the versions either.
	isDoubtful := slices.ContainsFunc(p.pairs, func(c *pair) bool { return c.doubtful })
	if hasMoved := p.since.changes > 0; hasMoved && (isDoubtful || p.hasTolerance() && (len(p.keys) == 0 || !p.enforced(source))) {
		facts.Certain = false
	}
}

func (p *Pending) reportLag(lagging *verdict.Lag) {
	r := &p.report
	r.Coverage.InFlightRows = lagging.InFlight
	if lagging.InFlight > 0 && r.Coverage.Mode == diff.ModeFull {
		r.Coverage.Mode = diff.ModeLagging
	}
	isKnown := lagging.Obstacle == nil || r.DifferenceCount == 0
	if onlyCounted := lagging.InFlight > p.inFlight && !p.lacksAny; isKnown && !onlyCounted {
		r.LagSeconds = new(lagging.Age.Round(time.Millisecond).Seconds())
	}
	if p.audit.terms.Basis == GivenHorizon && r.DifferenceCount > r.MissedChanges() && p.earlierDoubts != nil {
		r.Notes = append(r.Notes, "a foreign key's cascade may have deleted or changed some of these rows, which the binlog does not show before MySQL 9.6. Apply the same cascade in the copy")
	}
}

func (p *Pending) noteShortSearch() {
	if obstacle := p.earlier.Obstacle; obstacle != nil && p.traced.Open > 0 && p.report.DifferenceCount > 0 && obstacle.Reason != diff.ReasonBinlogPurged {
		p.report.Notes = append(p.report.Notes, fmt.Sprintf("the search for missed changes ended early: %s", obstacle.ForCopy().Detail))
	}
}
