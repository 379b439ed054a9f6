package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/format/export"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/source/kinds"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/verdict"
)

// The sides, as indexes.
const (
	source = 0
	target = 1
)

// sideName is what messages call a side.
func sideName(side int) string { return [...]string{source: "source", target: "target"}[side] }

// run is one check.
type run struct {
	check diff.Check
	opts  Options
	began time.Time
	// addresses are the sides' as they were given, with their passwords.
	addresses []string
	slots     rows.Slots
	meter     *rows.Meter
	differ    *compare.Differ
	mappings  []pattern.Mapping
	parquet   export.Options

	// A side is nil until it is open. A check of one snapshot has no source.
	sides  [2]*side
	tables []*table
	repair *repairPlan
	// renamed is as [renamedDatabase] gives it, if the tables were paired by name.
	renamed [2]string
	// leavesOutTables is set if the options keep the run from a table that it would otherwise check.
	leavesOutTables bool
	// unclear are the columns that need --as.
	unclear []unclearColumn

	// copy is for a check against the source, whose clock is skew ahead. audit is set while tables await its log.
	copy  copyPlace
	skew  time.Duration
	audit *audit
	// made are the chosen tables that are newer than the copy's position. madeLag is the age of the oldest, if lag is measured.
	made    []rowproof.TableName
	madeLag *float64

	// ofSides has what the report says of the sides as a whole, from their first views.
	ofSides diff.Report
	// notes, snapshot and stale are those of the report.
	notes    []string
	snapshot *diff.Snapshot
	stale    string
	// recorder is set if the result is to be stored beside the snapshot.
	recorder *recorder
}

func newRun(check diff.Check, opts Options, addresses ...string) *run {
	return &run{
		check: check, opts: opts, began: time.Now(), addresses: addresses,
		slots: make(rows.Slots, work.Threads(opts.Threads)),
		meter: rows.NewMeter(opts.Progress),
	}
}

// checkFiles checks stored rows that have no other side.
func (r *run) checkFiles(ctx context.Context, dir string) error {
	if err := r.open(ctx, target, Side{Address: dir}); err != nil {
		return err
	}
	if err := r.prepareTables(ctx); err != nil {
		return err
	}
	if len(r.opts.Compare.IgnoreColumns) > 0 && r.sides[target].about.Vouched {
		return errors.New("a snapshot that is checked by itself is checked whole. Leave out --ignore-column")
	}
	return r.each(ctx, r.tables, r.checkAlone)
}

func (r *run) compareSides(ctx context.Context, from, to Side) error {
	if err := r.readOptions(from, to); err != nil {
		return err
	}
	if err := r.placeTime(ctx, from); err != nil {
		return err
	}
	// The target comes first: a snapshot's age is reported even if its source is down.
	if err := r.open(ctx, target, to); err != nil {
		return err
	}
	if err := r.open(ctx, source, from); err != nil {
		return err
	}
	assumed := r.parquet.Notes()
	if assumed != nil && !r.sides[source].about.Bare && !r.sides[target].about.Bare {
		return errors.New("--as, --profile and --target-time-zone are for another writer's Parquet, and neither side is that. Leave them out")
	}
	if err := r.prepareTables(ctx); err != nil {
		return err
	}
	r.notes = append(r.notes, assumed...)
	if err := r.checkNamedColumns(); err != nil {
		return r.explain(err)
	}
	if err := cmp.Or(r.prepareLag(ctx), r.startAudit(ctx)); err != nil {
		return err
	}
	if err := r.prepareRepair(); err != nil {
		return err
	}
	first, rest := r.splitByPosition()
	for _, l := range rest {
		for _, t := range l.tables {
			r.release(t)
		}
	}
	err := r.compareAudited(ctx, first)
	for i := 0; i < len(rest) && err == nil; i++ {
		err = r.compareLater(ctx, rest[i])
	}
	for _, t := range r.tables {
		r.reportLag(t)
	}
	r.notes = append(r.notes, r.differ.Notes()...)
	r.guessForms(ctx)
	return err
}

// readOptions refuses what it can before any side is opened.
func (r *run) readOptions(from, to Side) (err error) {
	if err := r.checkTimes(); err != nil {
		return err
	}
	if r.opts.TargetTable == "" && kinds.SameDatabase(locate.Parse(from.Address), locate.Parse(to.Address)) {
		return errors.New("both sides lead to the same database of one server, which would match itself. Check the two addresses, and any socket or host in the option file")
	}
	if slices.Contains(r.opts.AllowLocations, "") {
		return errors.New("--allow-location is empty. Name a folder")
	}
	if r.differ, err = compare.New(r.opts.Compare); err != nil {
		return err
	}
	if r.mappings, err = pattern.ParseMappings(r.opts.Compare.Map...); err != nil {
		return err
	}
	r.parquet, err = export.ParseOptions(r.opts.Profile, r.opts.TargetTimeZone, r.opts.As)
	return err
}

// checkNamedColumns fails if an option names a column that no table has.
func (r *run) checkNamedColumns() error {
	var described []rowproof.Table
	for _, t := range r.tables {
		for side := range t.present() {
			described = append(described, t.nameable(side))
		}
	}
	formed, err := compare.New(diff.Options{Columns: r.parquet.Columns()})
	if err != nil {
		return err
	}
	if err := cmp.Or(r.checkMap(), r.differ.Expect(described...), formed.Expect(described...)); err != nil {
		return err
	}
	return cmp.Or(r.checkSettings(described), r.checkChangeOptions())
}

// explain adds to an unknown column the first table that could not be read, which may have it.
func (r *run) explain(err error) error {
	for _, t := range r.tables {
		if t.err != nil {
			return fmt.Errorf("%w. The column may be in %s, which could not be read: %w", err, t.name, t.err)
		}
	}
	return err
}

// each checks the tables, several at once so that small ones fill the threads too.
func (r *run) each(ctx context.Context, tables []*table, check func(context.Context, *table)) error {
	var urgent, others []*table
	for _, t := range tables {
		if t.described[source].Urgent || t.described[target].Urgent {
			urgent = append(urgent, t)
		} else {
			others = append(others, t)
		}
	}
	ordered := slices.Concat(urgent, others)
	return work.Each(ctx, r.opts.Threads, len(ordered), func(ctx context.Context, i int) error {
		check(ctx, ordered[i])
		r.release(ordered[i])
		return nil
	})
}

// release tells each side that its present view is done with a table.
func (r *run) release(t *table) {
	for which, s := range r.openSides() {
		if view, releases := s.view.(rows.Releaser); releases && t.has[which] {
			view.Release(t.names[which])
		}
	}
}

// report closes the sides, and gathers what was found. err is the one that ended the run, if any.
func (r *run) report(ctx context.Context, err error) (diff.Report, error) {
	report := r.ofSides
	report.Check = r.check
	report.Notes = slices.Concat(r.notes, report.Notes)
	r.closeSides(ctx)
	r.setWording()
	for _, t := range r.tables {
		t.facts.Rounded = r.findRounded(t)
		report.Tables = append(report.Tables, t.conclude())
	}
	if err == nil {
		report.SuggestedConfig = r.suggestConfig()
	}
	report.LagSeconds = r.longestLag()
	if r.hasHorizon() && r.check == diff.CheckSource {
		report.Horizon = new(r.givenHorizon(r.skew).Position)
		report.Horizon.Exact, report.Horizon.Method = true, rowproof.MethodGiven
	}
	if err != nil {
		report.Close()
		report = verdict.Failed(r.check, err.Error())
	}
	report.Snapshot = r.snapshot
	if r.stale != "" && ctx.Err() == nil {
		report.Reason, report.Detail = diff.ReasonStale, r.stale
		err = nil // a mismatch outranks an error, which stays in the report
	}
	verdict.Conclude(&report)
	if errScript := r.concludeRepair(ctx, &report); errScript != nil && err == nil {
		report.Close()
		report, err = verdict.Failed(r.check, errScript.Error()), errScript
	}
	report.StartedAt = r.began.UTC().Truncate(time.Second)
	report.Source = r.nameSide(source)
	report.Target = r.nameSide(target)
	err = r.disclose(&report, err)
	report.ElapsedSeconds = time.Since(r.began).Round(time.Millisecond).Seconds()
	return report, err
}

func (r *run) describeSides() (report diff.Report) {
	narrowed := len(r.opts.Scope.Tables)+len(r.opts.Scope.Exclude) > 0
	for _, s := range r.openSides() {
		report.Notes = append(report.Notes, s.view.Notes()...)
		if !narrowed { // such a check is not about files outside every table's folder
			report.Files = append(report.Files, s.about.Stray...)
		}
	}
	if r.check == diff.CheckSource && r.sides[source] != nil {
		report.SourcePosition = known(r.sides[source].view.Position())
		report.TargetPosition = known(r.copy.position)
		report.ErrantTransactions = r.copy.following.Errant
	}
	return report
}

// known gives nil for an empty position.
func known(at rowproof.Position) *rowproof.Position {
	if at == (rowproof.Position{}) {
		return nil
	}
	return &at
}
