package verify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/internal/verdict"
)

// This file has the source's log explain a copy's differences.
//
// Invariant: no read view is open while the log is read, but for a SQLite file's that a repair still needs.

// largestUnexported is the size up to which a table that has no files is compared with no rows. A larger one was not empty of late.
const largestUnexported = 16 << 20

// audit is a [compare.Audit] with what its tables are held to.
type audit struct {
	*compare.Audit
	basis     compare.Basis
	historian rows.Historian
	past      rows.Past
}

// startAudit follows the holding of both sides. It starts none if the log has nothing to add.
func (r *run) startAudit(ctx context.Context) error {
	historian, hasLog := r.sides[source].view.(rows.Historian)
	if r.check != diff.CheckSource || !hasLog {
		return nil
	}
	basis, audited, err := r.chooseBasis(ctx)
	if audited {
		r.audit = &audit{Audit: r.differ.NewAudit(), basis: basis, historian: historian}
		r.audit.TriesSums = basis != compare.OwnPosition && !r.sides[target].about.IsLive()
	}
	return err
}

// compareAudited compares some tables, and ends their audit if there is one.
func (r *run) compareAudited(ctx context.Context, tables []*table) error {
	if err := r.each(ctx, tables, r.compare); err != nil || r.audit == nil {
		return err
	}
	basis := r.audit.basis
	unsettled, err := r.finishAudit(ctx, tables)
	if err != nil || len(unsettled) == 0 {
		return err
	}

	for _, t := range unsettled {
		t.pending, t.facts = nil, verdict.Facts{}
	}
	request := r.request(source)
	request.Placed = true
	r.holdAgain(ctx, request, unsettled)
	if historian, held := r.sides[source].view.(rows.Historian); held {
		r.audit = &audit{Audit: r.differ.NewAudit(), basis: basis, historian: historian}
	}
	return r.compareAudited(ctx, unsettled)
}

func (r *run) chooseBasis(ctx context.Context) (_ compare.Basis, audited bool, _ error) {
	at := r.copy.position
	switch {
	case at.Exact:
		// What rowproof read by itself came through no pipeline.
		mayMissChanges := slices.Contains([]rowproof.Method{rowproof.MethodReplica, rowproof.MethodGiven, rowproof.MethodDump}, at.Method)
		return compare.OwnPosition, mayMissChanges, nil
	case r.hasHorizon(), r.copy.following.IsReplica:
		return compare.GivenHorizon, true, nil
	}
	relation, _, err := r.sides[source].view.Relate(ctx, at, rowproof.TableName{}, nil)
	return compare.OwnTime, relation == history.Absent || relation == history.Past, err
}

// audits reports whether a table's differences are to await the log.
func (r *run) audits(t *table) bool {
	if r.audit == nil {
		return false
	}
	// The schema of a dump proves that a column was there, whatever the log says.
	stored := t.described[target].Table
	lacksColumns := len(stored.MissingColumns) > len(stored.IgnoredColumns) && !r.hasHorizon()
	isAdrift := r.audit.basis == compare.OwnPosition && slices.Contains(r.sides[target].about.Adrift, t.names[target])
	return !lacksColumns && !isAdrift
}

// await follows the comparison of a table whose differences have been set aside.
func (r *run) await(ctx context.Context, t *table) {
	r.place(ctx, t)
	switch placement := t.facts.Placement; {
	case t.hasFailed():
		t.pending.Withdraw()
	case placement != nil && placement.Relation != history.Same:
		t.pending.Blind(placement.Obstacle)
	case placement == nil:
		if obstacle := r.audit.historian.WhyUnplaced(t.names[source], t.evidence[source].Position); obstacle != nil {
			t.pending.Blind(*obstacle)
		}
	}
	if t.repair != nil && t.pending.HasKeys() {
		t.repair.Inspect(ctx) // while the copy is open
	}
}

// mayHaveBeenEmpty reports whether a table that has no files is worth comparing with no rows.
func (r *run) mayHaveBeenEmpty(t *table) bool {
	return r.lags(t) && t.mayBeEmpty && t.sides[source] != nil && t.described[source].Size <= largestUnexported
}

// lags reports whether a table is judged by its versions, and not at a position.
func (r *run) lags(t *table) bool { return r.audits(t) && r.audit.basis != compare.OwnPosition }

// compareWithNoRows uses none of the options, since a table is empty only if it has no row at all.
func (r *run) compareWithNoRows(ctx context.Context, t *table) {
	differ, err := r.differ.With(diff.Options{Memory: r.opts.Compare.Memory, TempDir: r.opts.Compare.TempDir, Pushdown: diff.PushdownOff, MaxDifferences: 1})
	if err != nil {
		t.fail(err)
		return
	}
	none := rows.Fixed{Description: rows.Description{Table: t.described[source].Table}}
	result, err := differ.Compare(ctx, compare.Job{Tables: [2]rows.Table{t.sides[source], none}, Gauges: t.gauges, Audit: r.audit.Audit})
	t.evidence[source] = result.Evidence[source]
	t.facts.Absence = &verdict.Absence{InSource: true}
	switch t.pending = result.Pending; {
	case err != nil:
		t.fail(err)
	case t.pending == nil:
		if how := result.Facts.Unsteady; how != "" {
			t.facts.Unsteady = how + ". " + runWhenQuiet
		}
	default:
		r.await(ctx, t)
	}
}

// finishAudit gives each table that has waited its facts, or returns it to be compared again. A failure costs only the tables that differ.
func (r *run) finishAudit(ctx context.Context, tables []*table) (unsettled []*table, _ error) {
	a := r.audit
	defer a.Close()
	defer func() { r.audit = nil }()

	errLog := r.openPast(ctx)
	if a.past != nil {
		defer a.past.Close()
	}
	if errLog != nil && a.basis == compare.OwnPosition { // its differences stand without their causes
		r.notes = append(r.notes, "the binary log was not searched for causes: "+errLog.Error())
		a.past, errLog = nil, nil
	}
	gaps, err := a.Conclude(ctx, a.past, r.terms())
	errLog = cmp.Or(errLog, err)
	for _, t := range tables {
		switch {
		case t.pending == nil || t.hasFailed():
		case errLog != nil && t.pending.Awaits():
			t.pending.Withdraw()
			t.fail(errLog)
		case t.pending.Unsettled():
			unsettled = append(unsettled, t)
		default:
			r.takeResult(t)
		}
	}
	if errLog != nil {
		return nil, ctx.Err()
	}
	r.ofSides.Gaps = append(r.ofSides.Gaps, gaps...)
	slices.SortStableFunc(r.ofSides.Gaps, func(a, b diff.Gap) int { return a.First.Time.Compare(b.First.Time) })
	if len(tables) < len(r.tables) {
		return unsettled, nil
	}
	return unsettled, r.reportMoment()
}

// openPast lets go of both sides, if any table awaits the log.
func (r *run) openPast(ctx context.Context) error {
	a, to := r.audit, r.sides[target]
	if !a.Awaits() {
		return nil
	}
	var stored rows.Stored
	switch {
	case !to.about.IsLive():
		stored = r.newStoredTables(func(rowproof.TableName) bool { return true })
	case r.repair == nil || to.about.Dialect.Name != dialect.SQLite:
		to.close(ctx)
	}
	past, err := a.historian.OpenPast(ctx, stored)
	if err == nil {
		a.past, r.skew = past, past.Skew()
	}
	return err
}

func (r *run) terms() compare.Terms {
	about := r.sides[target].about
	terms := compare.Terms{
		Basis: r.audit.basis, LookBack: cmp.Or(r.opts.LookBack, DefaultLookBack),
		ReadAt: r.copy.readAt.Add(r.skew), IsFiles: !about.IsLive(), IsExport: about.Bare, Written: r.began,
	}
	if terms.IsFiles {
		terms.Written = about.DataTime()
	}
	if about.Position.Method == rowproof.MethodDump {
		terms.DumpEnded = rows.ByThen(about.Written).Add(r.skew)
	}
	switch at := r.copy.position; {
	case terms.Basis == compare.GivenHorizon && r.hasHorizon():
		terms.Horizon = r.givenHorizon(r.skew)
	case at.Exact || at.GTIDSet != "" || at.BinlogFile != "":
		terms.Horizon = history.Horizon{Position: at}
	default:
		terms.Horizon = history.AtTime(r.audit.Written(terms.Written).Add(r.skew))
		terms.Horizon.Strict = true
	}
	return terms
}

func (r *run) takeResult(t *table) {
	result, lag, moment, err := t.pending.Result()
	if err != nil {
		t.fail(err)
		return
	}
	if absence := t.facts.Absence; absence == nil {
		t.takeComparison(result)
	} else if result.Facts != nil {
		result.Report.Differences.Close()
		if absence.Empty = result.Facts.Differences == 0; absence.Empty {
			t.reportEmpty()
			t.report.Notes = []string{"the table has no Parquet file, and was compared with no rows"}
			t.report.Coverage, t.report.LagSeconds = result.Report.Coverage, result.Report.LagSeconds
			t.report.Obstacles = result.Report.Obstacles
		}
	} else if lag.Made {
		t.report.Coverage.Mode = diff.ModeLagging
	}
	r.placeTotals(t)
	if r.audit.basis == compare.OwnPosition {
		t.facts.Placement.Explained = len(t.report.ByCause) > 0 || t.evidence[target].LacksRows()
		return
	}

	about := r.sides[target].about
	lag.HasHorizon, lag.IsFiles = r.audit.basis == compare.GivenHorizon, !about.IsLive()
	if past := r.audit.past; past != nil && !past.IsCurrentTo(r.newestInCopy()) {
		lag.Unchanged = false
		lag.Obstacle = cmp.Or(lag.Obstacle, history.Blocked(diff.ReasonSourceBehind,
			"the server is itself a replica, and may be behind the copy. Verify against the server that feeds the copy"))
	}
	t.facts.Lag = &lag
	if totals := t.report.Source; totals != nil {
		totals.Undone = 0
		if moment != nil {
			*totals = diff.Totals{Rows: t.report.Target.Rows, Position: moment}
			t.report.Target.Position = moment
		}
	}
}

// newestInCopy is a time after which the copy has no change.
func (r *run) newestInCopy() time.Time {
	if about := r.sides[target].about; !about.IsLive() && about.Written.Before(r.began) {
		return about.Written
	}
	return r.began
}

// reportMoment gives the run a position, if the source equalled a copy that is behind at one moment in all its tables.
func (r *run) reportMoment() error {
	isBehind := func(t *table) bool { return t.report.FoundAt() != nil }
	isLeftOut := func(t *table) bool { return t.facts.Lag == nil || t.facts.Absence != nil && !t.pending.IsCompared() }
	if !slices.ContainsFunc(r.tables, isBehind) || slices.ContainsFunc(r.tables, isLeftOut) {
		return nil
	}
	moment, err := r.audit.Moment()
	if moment != nil {
		r.ofSides.SourcePosition, r.ofSides.TargetPosition = moment, moment
	}
	return err
}
