package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/repair"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/verdict"
)

// table is the check of one table.
//
// Invariant: a check only adds facts and evidence, and never sets a verdict.
// It may therefore stop at any step: facts that are missing decide nothing.
type table struct {
	pairing
	// name is the one in the report.
	name   rowproof.TableName
	differ *compare.Differ
	// options are the run's, with the table's own settings if it has any.
	options  diff.Options
	settings *diff.TableOptions
	// repair, if set, gets every difference.
	repair *repair.Table
	// pending is set if the table is in an audit.
	pending *compare.Pending

	// A side is nil if it lacks the table, if its rows are not needed, or if errs says why it cannot be described.
	sides     [2]rows.Table
	errs      [2]error
	described [2]rows.Description
	gauges    [2]*rows.Gauge
	// columns pairs those of the sides. errColumns is a fault in the options for that.
	columns    *rows.ColumnPairs
	errColumns error
	// err is why the sides cannot be compared.
	err error

	evidence [2]rows.Evidence
	facts    verdict.Facts
	report   diff.TableReport
}

func (r *run) newTable(p pairing) *table {
	t := &table{pairing: p, name: p.names[source], differ: r.differ, options: r.opts.Compare}
	verifiesSnapshot := r.check != diff.CheckDiff && r.sides[target].about.Vouched && r.opts.TargetTable == "" && p.mappedBy == "" && !p.folded
	onlyTargetNamed := p.unnamed[source] && !p.unnamed[target]
	if verifiesSnapshot || onlyTargetNamed {
		t.name = p.names[target]
	}
	t.report = compare.NewTableReport(t.name, nil)
	return t
}

// present yields the index of each side that has been described.
func (t *table) present() iter.Seq[int] {
	return func(yield func(int) bool) {
		for side, described := range t.sides {
			if described != nil && !yield(side) {
				return
			}
		}
	}
}

// hasBothSides reports whether there are two sets of rows to compare.
func (t *table) hasBothSides() bool {
	return t.sides[source] != nil && t.sides[target] != nil && t.err == nil
}

// prepare follows the description of both sides, since one may be read by the other's types.
func (t *table) prepare(ctx context.Context, meter *rows.Meter, naming rows.Naming) {
	var errTypes error
	errChanges := t.recognize(ctx, naming)
	t.columns, t.errColumns = naming.PairTables(t.sides)
	t.sides, errTypes = rows.AgreeOnTypes(ctx, t.name, t.sides, t.columns)
	t.err = cmp.Or(t.errs[source], t.errs[target], errChanges, errTypes)
	for side := range t.present() {
		described := t.sides[side].Describe()
		t.described[side] = described
		t.evidence[side] = described.Evidence
		if t.gauges[side] == nil {
			t.gauges[side] = meter.Add(described.Size)
		}
		t.report.Key = append([]string{}, described.Table.Key...)
	}
}

// nameable describes a side with every column that an option may name, since options are written for a table as it is now.
func (t *table) nameable(side int) rowproof.Table {
	described := t.described[side]
	described.Table.GeneratedColumns = slices.Concat(described.Table.GeneratedColumns, described.Added)
	for _, pair := range t.columns.Pairs {
		if pair.IsRenamed() {
			described.Table.GeneratedColumns = append(described.Table.GeneratedColumns, pair.Names[1-side])
		}
	}
	return described.Table
}

// fail records the error that ended the check.
func (t *table) fail(err error) {
	if why, released := errors.AsType[*history.Released](err); released {
		t.facts.Released = &history.Obstacle{Reason: why.Reason, Detail: why.Detail}
		return
	}
	t.facts.Unreadable = cmp.Or(err.Error(), "the table cannot be read")
}

func (t *table) hasFailed() bool { return t.facts.Released != nil || t.facts.Unreadable != "" }

// hasFault reports whether a side's files rule out reading them.
func (t *table) hasFault() bool {
	return t.evidence[source].Fault.Reason != "" || t.evidence[target].Fault.Reason != ""
}

// compare checks a table of a run that has two sides.
func (r *run) compare(ctx context.Context, t *table) {
	switch {
	case t.skipped:
		t.facts.Skipped = true
	case t.hasFault():
	case t.hasBothSides():
		r.compareRows(ctx, t)
	default:
		r.checkOneSide(ctx, t)
	}
}

func (r *run) compareRows(ctx context.Context, t *table) {
	if !t.fold(ctx) {
		return
	}
	job := compare.Job{Tables: t.sides, Columns: t.columns, Gauges: t.gauges, CheckDigests: r.check == diff.CheckSource}
	if t.repair != nil {
		job.Observer = t.repair
	}
	if r.audits(t) {
		job.Audit = r.audit.Audit
	}
	result, err := t.differ.Compare(ctx, job)
	t.evidence, t.pending = result.Evidence, result.Pending
	if result.Facts != nil {
		t.takeComparison(result)
		r.placeTotals(t)
	}
	switch {
	case err != nil:
		t.fail(err)
	case result.Pending != nil:
		r.await(ctx, t)
	case result.Facts != nil:
		r.place(ctx, t)
	}
}

func (t *table) takeComparison(result compare.Result) {
	t.facts.Comparison = result.Facts
	t.report = result.Report
	t.completeTotals(source, t.report.Source)
	t.completeTotals(target, t.report.Target)
}

// placeTotals gives a live copy its position in the source's history, and not in its own.
func (r *run) placeTotals(t *table) {
	if r.check == diff.CheckSource && r.sides[target].about.IsLive() && t.report.Target != nil {
		t.report.Target.Position = known(r.positionOfCopy(t))
	}
}

// completeTotals adds where a side was read, and takes out a digest that is not the table's.
func (t *table) completeTotals(side int, totals *diff.Totals) {
	described, evidence := t.described[side], t.evidence[side]
	totals.Undone = evidence.Undone
	totals.Position = &evidence.Position
	if described.Foreign {
		totals.Position = known(evidence.Position)
	}
	// A table's digest has every stored cell, and no generated one.
	lacksCells := described.Spoiled != nil || described.Doubts != nil && (t.report.Obstacles != nil || t.report.Coverage.Narrowed)
	if described.Foreign || len(described.Computed) > 0 || lacksCells {
		totals.Digest = ""
	}
}

// checkOneSide is for a table that a side lacks or cannot give. A snapshot is still checked for damage.
func (r *run) checkOneSide(ctx context.Context, t *table) {
	if r.check == diff.CheckSource && t.described[target].Recorded != nil && !t.decodeTarget(ctx) {
		return
	}
	if t.err != nil {
		t.fail(t.err)
		return
	}
	lacking := slices.Index(t.has[:], false)
	if err := r.sides[lacking].view.ConfirmAbsent(ctx, t.names[lacking]); err != nil && !t.displaced {
		t.fail(err)
		return
	}
	if r.mayHaveBeenEmpty(t) {
		r.compareWithNoRows(ctx, t)
		return
	}
	absence := &verdict.Absence{InSource: lacking == target}
	if having := 1 - lacking; t.mayBeEmpty {
		var err error
		absence.Empty, t.evidence[having], err = rows.IsEmpty(ctx, t.sides[having])
		if err != nil {
			t.fail(err)
			return
		}
	}
	t.facts.Absence = absence
	if absence.Empty {
		t.reportEmpty()
	} else if r.lags(t) {
		t.pending = r.audit.Watch(t.names[source])
	}
	r.place(ctx, t)
}

func (t *table) reportEmpty() {
	t.report.Source, t.report.Target = &diff.Totals{}, &diff.Totals{}
	t.report.Notes = []string{"the table is empty, and has no Parquet file"}
}

// checkAlone checks a table of a run that has no source.
func (r *run) checkAlone(ctx context.Context, t *table) {
	recorded := t.described[target].Recorded
	switch {
	case t.sides[target] == nil:
		t.fail(t.err)
	case t.hasFault():
	case recorded == nil:
		r.checkBare(ctx, t)
	case t.decodeTarget(ctx):
		t.facts.Alone = &verdict.Alone{Vouched: true}
		t.report.Source = &diff.Totals{Rows: recorded.Rows, Digest: recorded.Digest, Position: t.report.Target.Position}
	}
}

// checkBare reads every page of Parquet that has nothing to be proved against.
func (r *run) checkBare(ctx context.Context, t *table) {
	errColumns := t.skipUnreadable(r.opts.Compare.IgnoreColumns)
	if !t.decodeTarget(ctx) {
		return
	}
	t.report.Target.Digest = ""
	if errColumns != nil {
		t.fail(errColumns)
		return
	}
	t.facts.Alone = &verdict.Alone{}
}

// skipUnreadable lists the target's unreadable columns as skipped. It fails for one that the user has not ignored.
func (t *table) skipUnreadable(ignoreColumns []string) error {
	patterns, err := pattern.ParseColumnPatterns(ignoreColumns...)
	described := t.described[target]
	ignored := patterns.Select(rows.ColumnNames(described.Table.Columns), t.name)
	for _, c := range described.Table.Columns {
		switch why := described.Unreadable[c.Name]; {
		case why == "":
		case slices.Contains(ignored, c.Name):
			t.report.Coverage.SkippedColumns = append(t.report.Coverage.SkippedColumns, c.Name)
		default:
			err = cmp.Or(err, fmt.Errorf("column %s cannot be read: %s. To leave it out: --ignore-column %s", c.Name, why, shell.Word(pattern.Quote(c.Name))))
		}
	}
	return err
}

// decodeTarget reads all of the target, and reports whether its files are sound.
func (t *table) decodeTarget(ctx context.Context) (sound bool) {
	sum, evidence, err := rows.ReadAll(ctx, t.sides[target], t.gauges[target])
	t.evidence[target] = evidence
	if err != nil {
		t.fail(err)
		return false
	}
	if evidence.ProvesDamage() {
		return false
	}
	t.report.Target = &diff.Totals{Rows: sum.Count(), Digest: sum.Digest(), Position: &evidence.Position}
	return true
}
