package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/source/kinds"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/verdict"
)

// withSnapshot picks the snapshot, checks it, and judges its age. An old one is still checked.
// source is the address that it will be compared with, if any.
func (r *run) withSnapshot(ctx context.Context, dir, source string, check func(dir string) error) (err error) {
	var passedOver string
	if address := locate.Parse(dir); r.opts.Latest && !address.IsDatabase() && !address.IsCatalog() { // those have only their latest rows
		if dir, passedOver, err = r.findLatest(ctx, dir, source); errors.Is(err, baseline.ErrNoSnapshot) && r.opts.MaxAge > 0 {
			r.stale = err.Error()
			return nil
		} else if err != nil {
			return err
		}
	}
	if r.opts.Record {
		r.recorder, err = newRecorder(ctx, dir)
	}
	if err == nil {
		err = check(dir)
	}
	var dataTime time.Time
	switch to := r.sides[target]; {
	case to != nil && to.about.IsLive():
		dataTime = r.dateLiveCopy()
	case to != nil:
		dataTime = r.dateFiles()
		r.snapshot = &diff.Snapshot{Path: dir, DataTime: dataTime}
	case r.opts.MaxAge > 0: // another mistake must not hide that the backups have stopped
		if manifest, errManifest := baseline.ReadManifest(ctx, dir); errManifest == nil {
			dataTime = rows.About{Vouched: true, Time: manifest.DataTime, Written: manifest.CreatedAt}.DataTime()
			r.snapshot = &diff.Snapshot{Path: dir, DataTime: dataTime}
		}
	}
	if r.opts.MaxAge > 0 && (err == nil || r.snapshot != nil && (!dataTime.IsZero() || !r.isUndescribed())) {
		r.stale = cmp.Or(r.staleness(dataTime), r.stale)
	}
	if passedOver != "" {
		r.notes = append(r.notes, passedOver)
	}
	return err
}

// isUndescribed reports whether the run may have ended before the files gave their time, as lake tables do only late.
func (r *run) isUndescribed() bool { return r.sides[target] != nil && r.sides[target].about.Bare }

// dateFiles goes by the newest file. A table that lacks changes goes by its own, since its job alone may have stopped.
func (r *run) dateFiles() time.Time {
	oldest := r.sides[target].about.DataTime()
	for _, t := range r.tables {
		lacksChanges := t.report.Coverage.InFlightRows > 0 || t.report.FoundAt() != nil || t.evidence[source].Undone > 0 && t.facts.Placement != nil
		if own := t.described[target].Written; lacksChanges && !own.IsZero() && own.Before(oldest) {
			oldest = own
		}
	}
	return oldest.UTC().Truncate(time.Second)
}

// dateLiveCopy goes by the lag. Where only counts were compared, all that is known is the horizon's time, if it has one.
func (r *run) dateLiveCopy() time.Time {
	isUndated := func(t *table) bool { return t.report.Coverage.InFlightRows > 0 && t.report.LagSeconds == nil }
	switch {
	case !slices.ContainsFunc(r.tables, isUndated):
		return r.copy.readAt.Add(-time.Duration(*cmp.Or(r.longestLag(), new(0.0)) * float64(time.Second)))
	case r.hasHorizon():
		return r.givenHorizon(0).Time
	}
	return time.Time{}
}

// longestLag is nil if no table's is known.
func (r *run) longestLag() *float64 {
	longest := r.madeLag
	for _, t := range r.tables {
		if own := t.report.LagSeconds; own != nil && (longest == nil || *own > *longest) {
			longest = new(*own)
		}
	}
	return longest
}

// findLatest picks the newest snapshot under a folder that holds what this run is about.
func (r *run) findLatest(ctx context.Context, under, source string) (dir, passedOver string, err error) {
	needed := baseline.Scope{Scope: r.opts.Scope}
	if database := kinds.MySQLDatabase(locate.Parse(source)); database != "" {
		needed.Schemas = []string{database}
	}
	dir, newer, err := baseline.LatestFor(ctx, under, needed)
	if len(newer) > 0 {
		passedOver = newer[0]
	}
	if len(newer) > 1 {
		passedOver += fmt.Sprintf(" (it passed over %d snapshots in all)", len(newer))
	}
	return dir, passedOver, err
}

// clockSlack is how far two machines' clocks may be apart.
const clockSlack = 10 * time.Minute

// staleness says why a copy cannot be called recent, if it cannot.
func (r *run) staleness(dataTime time.Time) string {
	if dataTime.IsZero() {
		return "the files record no data_time, so they cannot be shown to be recent. " + history.NewBaseline
	}
	now, most := time.Now(), r.opts.MaxAge
	job := "makes the " + r.called(target) + "s"
	if to := r.sides[target]; to != nil && to.about.IsLive() {
		now, job = r.copy.readAt, "feeds it"
	}
	switch age, from := now.Sub(dataTime), dataTime.UTC().Format(time.RFC3339); {
	case age < -clockSlack:
		return fmt.Sprintf("the %s's data is dated %s, in the future. Check the clocks of this machine and of the one that wrote it", r.called(target), from)
	case age > most:
		return fmt.Sprintf("the %s's data is from %s, %s ago, and --max-age is %s. Check the job that %s",
			r.called(target), from, verdict.Span(age.Round(time.Second)), verdict.Span(most), job)
	}
	return ""
}
