package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/source/kinds"
	"github.com/rowproof/rowproof/internal/source/locate"
)

// This file finds where the target of a check against the source stands in that one's history.
//
// Invariant: a live copy is held before its source, so the source has all that the copy has.

// DefaultLookBack is how far before the horizon a missed change is looked for, unless the options say.
const DefaultLookBack = 24 * time.Hour

// NoLookBack, as Options.LookBack, looks for none.
const NoLookBack time.Duration = -1

const (
	// leastReplicaWait is for a commit that a semi-synchronous replica has applied before its source shows it.
	leastReplicaWait = 5 * time.Second
	// futureSlack is how far past this machine's clock a horizon may be.
	futureSlack = time.Minute
)

// copyPlace is what is known of when the copy's rows are from.
type copyPlace struct {
	// position may be empty. If it is not exact, the rows are from no earlier.
	position  rowproof.Position
	following history.Following
	// readAt is when a live copy was held, and when the run began for any other.
	readAt time.Time
}

func (r *run) hasHorizon() bool { return r.opts.Since != nil || r.opts.MaxDelay > 0 }

// checkTimes refuses the options about time that do not go together.
func (r *run) checkTimes() error {
	o := &r.opts
	switch {
	case r.check != diff.CheckSource && (o.At != nil || o.Latest || o.MaxAge > 0 || r.hasHorizon()):
		return errors.New("a diff compares two sides as they are now. Leave out the options At, Since, MaxDelay, MaxAge and Latest")
	case o.MaxDelay < 0:
		return errors.New("--max-delay is negative. Give a duration such as 10m")
	case o.Since != nil && o.MaxDelay > 0:
		return errors.New("--since and --max-delay both say how late the copy may be. Give one of them")
	case o.Since != nil && !o.Since.IsTime() && o.Since.GTIDSet == "" && o.Since.BinlogFile == "":
		return errors.New("--since names neither a time nor a position. Give one, such as 2026-01-31T02:00:00Z")
	case o.Since != nil && o.Since.Time.After(r.began.Add(futureSlack)):
		return fmt.Errorf("--since %s is in the future. Check the time's zone", o.Since)
	}
	return nil
}

// placeTime turns an At that is a time into the source's position then.
func (r *run) placeTime(ctx context.Context, from Side) error {
	if r.opts.At == nil || !r.opts.At.IsTime() {
		return nil
	}
	at, err := kinds.PositionAt(ctx, locate.Parse(from.Address), r.opts.At.Time, kinds.Options{Limits: r.opts.Limits})
	if err != nil {
		return fmt.Errorf("--at: %w", err)
	}
	r.opts.At = &at
	return nil
}

// locateCopy follows the holding of the copy.
func (r *run) locateCopy(ctx context.Context) (err error) {
	to := r.sides[target]
	r.copy = copyPlace{position: to.about.Position, readAt: r.began}
	if !to.about.IsLive() {
		return nil
	}
	r.copy.readAt = to.heldAt
	if r.opts.At != nil {
		r.copy.position = *r.opts.At
		return nil
	}
	follower, mayFollow := to.view.(rows.Follower)
	leader, mayLead := r.sides[source].Source.(rows.Leader)
	// Replication keeps a table's name. One with another name is fed in some other way, even on a replica.
	isRenamed := func(t *table) bool { return !t.keepsName() }
	if mayFollow && mayLead && !slices.ContainsFunc(r.tables, isRenamed) {
		r.copy.following, err = leader.Locate(ctx, follower.Applied())
		r.copy.position = r.copy.following.Position
	}
	// The tables were paired before the copy was known to be a replica.
	if err == nil && r.needsExactNames() && slices.ContainsFunc(r.tables, func(t *table) bool { return t.folded }) {
		err = r.pairTables()
		r.describeTables(ctx, target)
	}
	return err
}

// positionOfCopy gives that of a table's rows in the copy, in the source's history.
func (r *run) positionOfCopy(t *table) rowproof.Position {
	own := t.readAt(target)
	switch {
	case own == nil:
		return r.copy.position
	case !r.sides[target].about.IsLive():
		return *own
	case r.copy.following.IsReplica && r.copy.position.Exact && !own.Exact:
		inexact := r.copy.position
		inexact.Exact, inexact.Reason = false, own.Reason
		return inexact
	}
	return r.copy.position
}

// givenHorizon gives the user's. skew is how far the source's clock is ahead.
func (r *run) givenHorizon(skew time.Duration) history.Horizon {
	if r.opts.Since != nil {
		return history.AtPosition(*r.opts.Since)
	}
	return history.AtTime(r.began.Add(skew - r.opts.MaxDelay).Truncate(time.Millisecond))
}

// measuresLag is false for files that no horizon holds to account, whose age is --max-age's business.
func (r *run) measuresLag() bool {
	return r.check == diff.CheckSource && (r.hasHorizon() || r.sides[target].about.IsLive())
}

// prepareLag follows the holding of the source.
func (r *run) prepareLag(ctx context.Context) (err error) {
	historian, hasLog := r.sides[source].view.(rows.Historian)
	if !hasLog || !r.measuresLag() {
		return nil
	}
	if r.skew, err = historian.Skew(ctx); err != nil {
		return err
	}
	// An audit would find this out for a copy that has no position. One that has would be late for nothing.
	if horizon := r.givenHorizon(r.skew); r.copy.position.Exact && !horizon.IsTime() {
		obstacle, err := historian.WhyNotPast(ctx, horizon.Position)
		if err != nil {
			return err
		}
		if obstacle != nil {
			return fmt.Errorf("--since: %s", obstacle.Detail)
		}
	}
	for _, name := range r.made {
		age := r.weighLack(historian.MadeBy(name), name)
		if r.madeLag == nil || age > *r.madeLag {
			r.madeLag = &age
		}
	}
	return nil
}

// reportLag holds a table that was compared at the copy's exact position to the horizon.
// The oldest change that the rewind undid is the oldest that the copy lacks.
func (r *run) reportLag(t *table) {
	if placement := t.facts.Placement; placement != nil && placement.Relation == history.Same && r.measuresLag() {
		t.report.LagSeconds = new(r.weighLack(t.evidence[source].FirstUndone, t.name))
	}
}

// weighLack gives the age in seconds of a transaction that the copy lacks, which may be none. An overdue one makes the copy stale.
func (r *run) weighLack(lacking diff.Transaction, table rowproof.TableName) float64 {
	if lacking.BinlogFile == "" {
		return 0
	}
	if r.hasHorizon() && r.stale == "" && r.givenHorizon(r.skew).Requires(lacking) {
		r.stale = fmt.Sprintf("the %s is later than allowed: it has yet to get %s, which changed %s. Check the job that feeds it", r.called(target), lacking, table)
	}
	age := max(r.copy.readAt.Add(r.skew).Sub(lacking.Time), 0)
	return age.Round(time.Millisecond).Seconds()
}
