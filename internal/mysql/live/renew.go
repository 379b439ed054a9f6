package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
)

// Invariant: a scan in a later read view runs only once the log has been read
// to an end that follows all that the view can see. Each unfinished table then
// has its drift, or is lost.
//
// An old read view holds back the server's purge, so it is replaced, between
// two key ranges, when it reaches its age or the scan is paused. The log is read
// before the view is given up too. If it shows a change that cannot be undone,
// the view stays until that table is finished. So a table is lost only to such a
// change in the moment between two views, or during a pause.

const (
	defaultViewAge = 5 * time.Minute
	// renewerTick is the time between two looks at whether the views are due.
	renewerTick = 50 * time.Millisecond
	// pauseGrace keeps a load that hovers at its limit from costing a new view each time.
	pauseGrace = time.Second
	// redialPatience is for the log's connection when the old views are gone, and nothing else can give the rows.
	redialPatience = 30 * time.Second

	// A range should take a quarter of a view's age, even at slowRate bytes a second, since a view waits for its ranges to end.
	partsPerView  = 4
	slowRate      = 4 << 20
	leastAgedPart = 16 << 10
)

// renewer replaces a view's read views. Once it runs, only its goroutine uses the fields that change.
type renewer struct {
	view        *View
	maxAge      time.Duration
	largestPart int64
	// from is how far the log is known to the first read views. impossible is why no other can follow them.
	from       gtid.Coordinate
	impossible string
	stop       func()

	window    *rewind.Growing
	logReadAt time.Time
	// built is the mark of the tables' drifts.
	built rewind.Mark
	// opened is when the present read views were. It is zero while there are none.
	opened time.Time
	// awaited must be finished before another try. announced are those that the user has been told of.
	awaited   []*liveTable
	announced map[*liveTable]bool
}

func (v *View) startRenewing(ctx context.Context, limits rowproof.Limits) {
	r := &renewer{view: v, maxAge: cmp.Or(limits.MaxViewAge, defaultViewAge), opened: v.opened, logReadAt: v.opened, announced: make(map[*liveTable]bool)}
	rate := float64(slowRate)
	partTime := r.maxAge / partsPerView
	if limits.MaxRate > 0 {
		rate = min(rate, float64(limits.MaxRate)/float64(len(v.sessions)))
	}
	if limits.MaxRate > 0 && v.guard.Paces() { // a pause waits for the running ranges too
		partTime = min(partTime, pauseGrace)
	}
	r.largestPart = max(int64(rate*partTime.Seconds()), leastAgedPart)

	r.from = coordinateOf(v.position)
	if v.past.window != nil {
		r.from = v.past.end
	}
	r.impossible = v.whyOneView(r.from)
	for _, t := range v.tables {
		t.fragile = r.impossible == "" && t.needsView() && v.isFragile(t)
		// A later definition may lack a foreign key that has cascaded since the view opened.
		if !t.isDefined() {
			r.awaited = append(r.awaited, t)
		}
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { r.run(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	v.renewer = r
}

// whyOneView says why the log cannot bridge two read views, or gives "".
func (v *View) whyOneView(from gtid.Coordinate) string {
	switch obstacle := v.log.obstacle(); {
	case obstacle != nil:
		return obstacle.Detail
	case v.log.hasFilter():
		return "binlog_do_db or binlog_ignore_db can keep changes out of the binary log. Remove that filter"
	case from.File == "":
		return v.position.Reason
	}
	return ""
}

func (r *renewer) isPossible() bool { return r != nil && r.impossible == "" }

func (r *renewer) close(ctx context.Context) {
	if r == nil {
		return
	}
	r.stop()
	if r.window != nil {
		r.window.Close(ctx)
		r.window = nil
	}
}

func (r *renewer) run(ctx context.Context) {
	guard := r.view.guard
	if r.impossible != "" {
		if work.Sleep(ctx, r.maxAge) == nil {
			guard.Notify("one read view serves the whole scan: " + r.impossible)
		}
		return
	}
	err := guard.Do(ctx, func(ctx context.Context) error {
		return work.Guard(func() error { return r.keepRenewing(ctx) })
	})
	r.view.pool.reopen(err)
}

// keepRenewing returns nil if the present views must last. After an error there may be none.
func (r *renewer) keepRenewing(ctx context.Context) error {
	for {
		if err := work.Sleep(ctx, renewerTick); err != nil {
			return err
		}
		if !r.isDue() || slices.ContainsFunc(r.awaited, (*liveTable).needsView) || r.isScanLong() {
			continue
		}
		if goOn, err := r.renew(ctx); !goOn {
			return err
		}
		r.view.pool.reopen(nil)
	}
}

// isDue keeps a young view through a pause if a table is fragile, since the log has yet to show how it is written to.
func (r *renewer) isDue() bool {
	if time.Since(r.opened) >= r.maxAge {
		return true
	}
	isFragile := func(t *liveTable) bool { return t.fragile }
	return r.pausedFor() >= pauseGrace && !slices.ContainsFunc(r.unfinished(), isFragile)
}

// pausedFor is 0 once every table is finished, since the run need not then wait for the pause to end.
func (r *renewer) pausedFor() time.Duration {
	paused := r.view.guard.PausedFor()
	if paused == 0 || r.unfinished() == nil {
		return 0
	}
	return paused
}

func (r *renewer) unfinished() (tables []*liveTable) {
	for _, name := range r.view.names {
		if t := r.view.tables[name]; t.needsView() {
			tables = append(tables, t)
		}
	}
	return tables
}

// isScanLong reports whether a scan is running that would keep the other sessions waiting.
func (r *renewer) isScanLong() bool {
	for _, t := range r.view.tables {
		if t.longScans.Load() > 0 {
			r.keepFor(t, "it is large, and cannot be read by ranges of its primary key")
			return true
		}
	}
	return false
}

func (r *renewer) keepFor(t *liveTable, why string) {
	if !r.announced[t] && time.Since(r.opened) >= r.maxAge {
		r.announced[t] = true
		r.view.guard.Notify(fmt.Sprintf("the read view stays open until %s has been read: %s", t.TableName, why))
	}
}

// renew replaces the read views, unless a table needs them. It leaves the pool reclaimed.
func (r *renewer) renew(ctx context.Context) (goOn bool, _ error) {
	sessions, err := r.reclaim(ctx)
	if len(sessions) == 0 || err != nil {
		return err == nil, err
	}
	if err := r.catchUp(ctx, sessions[0]); err != nil {
		if ctx.Err() == nil {
			r.view.guard.Notify(fmt.Sprintf("the read view stays open until the scan ends: %v", err))
		}
		return false, ctx.Err()
	}
	if r.awaited != nil {
		return true, nil
	}
	if err := r.replace(ctx, sessions); err != nil {
		return false, fmt.Errorf("open a new read view: %w", err)
	}
	return true, nil
}

// reclaim waits for the running scans. It gives no sessions if one turns out to be long.
func (r *renewer) reclaim(ctx context.Context) ([]*conn.Session, error) {
	for !r.isScanLong() {
		sessions, returned, all := r.view.pool.reclaim()
		if all {
			return sessions, nil
		}
		select {
		case <-returned:
		case <-time.After(renewerTick):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, nil
}

func (r *renewer) replace(ctx context.Context, sessions []*conn.Session) error {
	v := r.view
	r.window.Patience = redialPatience
	defer func() { r.window.Patience = 0 }()
	lockAgain := v.noteSuspectsLocks(ctx, sessions)
	for _, s := range sessions {
		if err := s.Rollback(ctx); err != nil {
			return err
		}
	}
	r.opened = time.Time{}
	v.guard.Closed()
	if r.pausedFor() > 0 {
		if err := v.guard.Wait(ctx); err != nil {
			return err
		}
		if err := r.readLog(ctx, sessions[0], unbounded); err != nil { // while no view ages
			return err
		}
	}

	r.opened = time.Now()
	if err := v.newAligner(sessions).openSnapshots(ctx); err != nil {
		return err
	}
	v.guard.Opened(r.opened)
	lockAgain()
	if err := markSnapshots(ctx, sessions); err != nil {
		return err
	}
	if err := r.readLog(ctx, sessions[0], unbounded); err != nil {
		return err
	}
	return r.setDrifts(ctx)
}
