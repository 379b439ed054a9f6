package baseline

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/rowproof/rowproof/diff"
)

// Policy says which snapshots [Prune] keeps. Each count keeps the newest snapshot
// of so many days, weeks or months, counting back over only those that have a
// snapshot. A count that is not used up also keeps the oldest snapshot.
// One count is enough to keep a snapshot, and one snapshot may serve all three.
type Policy struct {
	Daily, Weekly, Monthly int
	// Zone is the one whose midnights part the days. The default is UTC. A week starts on Monday.
	Zone *time.Location
}

func (p Policy) validate() error {
	if min(p.Daily, p.Weekly, p.Monthly) < 0 {
		return errors.New("the number of snapshots to keep cannot be negative")
	}
	if max(p.Daily, p.Weekly, p.Monthly) == 0 {
		return errors.New("there is no policy, so nothing is removed. To preview one that keeps a week of snapshots: --keep-daily 7 --dry-run")
	}
	return nil
}

// Keep is a reason to keep a snapshot. Later versions may add reasons.
type Keep string

// The reasons.
const (
	KeepDaily   Keep = "daily"
	KeepWeekly  Keep = "weekly"
	KeepMonthly Keep = "monthly"
	// KeepOldest is for the oldest snapshot, while a count is not used up.
	KeepOldest Keep = "oldest"
	// KeepNewest and KeepProved hold under any policy. KeepPartial stands in for KeepProved where no snapshot is proved.
	KeepNewest  Keep = "newest"
	KeepProved  Keep = "newest-proved"
	KeepPartial Keep = "newest-partial"
	// KeepTables is for a snapshot of a dump that has a table which newer ones lack, or hold only in part.
	KeepTables Keep = "more-tables"
	// KeepLinked is for a snapshot that a link under the folder of snapshots leads to, or into.
	KeepLinked Keep = "linked"
)

// period is one day, week or month.
type period struct{ year, number int }

func dayOf(t time.Time) period   { return period{t.Year(), t.YearDay()} }
func monthOf(t time.Time) period { return period{t.Year(), int(t.Month())} }

func weekOf(t time.Time) period {
	year, week := t.ISOWeek()
	return period{year, week}
}

// keepReasons has the reasons for each snapshot that is kept.
type keepReasons map[*surveyed][]Keep

func (k keepReasons) add(s *surveyed, reason Keep) {
	if !slices.Contains(k[s], reason) {
		k[s] = append(k[s], reason)
	}
}

// apply adds the snapshots that are kept of one series, which has the newest first.
func (p Policy) apply(series []*surveyed, kept keepReasons) {
	kept.add(series[0], KeepNewest)
	isProved := func(s *surveyed) bool { return s.Proof == diff.OutcomeProved }
	isPartial := func(s *surveyed) bool { return s.Proof == diff.OutcomePartial }
	if at := slices.IndexFunc(series, isProved); at >= 0 {
		kept.add(series[at], KeepProved)
	} else if at := slices.IndexFunc(series, isPartial); at >= 0 {
		kept.add(series[at], KeepPartial)
	}

	p.applyCounts(series, kept)
	// A snapshot that has failed a check must not push out one that has not.
	hasFailed := func(s *surveyed) bool { return s.Proof == diff.OutcomeDamaged || s.Proof == diff.OutcomeMismatch }
	p.applyCounts(slices.DeleteFunc(slices.Clone(series), hasFailed), kept)
}

func (p Policy) applyCounts(series []*surveyed, kept keepReasons) {
	p.applyCount(series, kept, p.Daily, dayOf, KeepDaily)
	p.applyCount(series, kept, p.Weekly, weekOf, KeepWeekly)
	p.applyCount(series, kept, p.Monthly, monthOf, KeepMonthly)
}

func (p Policy) applyCount(series []*surveyed, kept keepReasons, count int, periodOf func(time.Time) period, reason Keep) {
	served := make(map[period]bool)
	for i, s := range series {
		if len(served) == count {
			return
		}
		own := periodOf(s.DataTime.In(cmp.Or(p.Zone, time.UTC)))
		if !served[own] {
			served[own] = true
			kept.add(s, reason)
		} else if i == len(series)-1 {
			kept.add(s, KeepOldest)
		}
	}
}
