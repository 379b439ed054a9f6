package compare

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/compare/buckets"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/verdict"
)

const (
	// By default a bucket holds about so many of a side's bytes, within these bounds.
	bucketBytes         = 4 << 10
	leastDefaultBuckets = 256
	mostDefaultBuckets  = 1 << 16
	// confidence is that of a sample's MissedShare.
	confidence = 0.95
)

// Job is two tables to compare. Each pair has the source first.
type Job struct {
	Tables [2]rows.Table
	// Columns pairs theirs. If it is nil, the options do.
	Columns *rows.ColumnPairs
	// Gauges, if set, advance as rows are read. They start again with each pass.
	Gauges [2]*rows.Gauge
	// CheckDigests has a table with a Recorded digest decoded in full, whatever is compared.
	CheckDigests bool
	// Observer, if set, gets every difference.
	Observer Observer
	// Audit, if set, takes the differences, for the source's log to explain.
	Audit *Audit
}

// Result is what a comparison showed. It holds no verdict.
type Result struct {
	// Report has the source's name. Close its Differences when done with them.
	Report diff.TableReport
	// Facts is nil, and Report empty, unless all the rows were compared.
	Facts *verdict.Comparison
	// Pending is set in place of the two if the job has an audit.
	Pending *Pending
	// Evidence is good after an error too.
	Evidence [2]rows.Evidence
}

// Tables is [Differ.Compare] for a caller with just one pair of tables.
func Tables(ctx context.Context, source, target rows.Table, opts diff.Options) (Result, error) {
	d, err := New(opts)
	if err != nil {
		return Result{}, err
	}
	if err := d.Expect(source.Describe().Table, target.Describe().Table); err != nil {
		return Result{}, err
	}
	return d.Compare(ctx, Job{Tables: [2]rows.Table{source, target}})
}

// Compare compares two tables as multisets of rows. Equal ones are read once, and slightly different ones once or twice.
func (d *Differ) Compare(ctx context.Context, job Job) (Result, error) {
	var sides [2]side
	for i, t := range job.Tables {
		sides[i] = newSide(t, job.Gauges[i])
		if job.CheckDigests && sides[i].Recorded != nil {
			sides[i].Narrows = false
		}
	}
	result, err := d.alignAndCompare(ctx, sides, job)
	for i := 0; i < len(sides) && err == nil; i++ {
		err = sides[i].finishLive(ctx)
	}
	if err != nil && result.Pending != nil {
		result.Pending.Withdraw()
		result.Pending = nil
	}
	for i := range sides {
		result.Evidence[i] = sides[i].reader.Evidence()
	}
	if errors.Is(err, errDamaged) {
		err = nil
	}
	return result, err
}

func (d *Differ) compare(ctx context.Context, sides [2]side, job Job) (Result, error) {
	if spoiler := d.findBlocker(sides); spoiler != nil {
		return blockedResult(sides[source].Table, spoiler), nil
	}
	p, err := d.plan(sides)
	if err != nil {
		return Result{}, err
	}
	c := &comparison{plan: p, observer: job.Observer, report: p.newReport(), unproved: p.newUnproved()}
	if c.readings, err = p.readings(ctx); err != nil {
		return Result{}, err
	}
	if job.Audit != nil {
		c.pending = job.Audit.newPending(sides[source].Table.TableName)
		c.pending.comparison, c.pending.written = c, sides[target].Written
	}

	switch err := c.readRows(ctx); {
	case errors.Is(err, buckets.ErrUnsteady):
		c.withdraw()
		return c.unsteadyResult(), nil
	case err != nil:
		c.withdraw()
		return Result{}, err
	case c.pending == nil:
		facts := c.conclude()
		return Result{Report: c.report, Facts: facts}, nil
	}
	c.pending.differsInShape = len(c.oneSided[source])+len(c.oneSided[target]) > 0
	return Result{Pending: c.pending}, nil
}

// readRows makes every pass.
func (c *comparison) readRows(ctx context.Context) (err error) {
	for side, r := range c.readings {
		c.streams[side] = &stream{plan: c.plan, reading: r, side: side}
	}
	defer func() { c.sieve.close() }()
	if err := c.findUndecided(ctx); err != nil {
		return err
	}
	if err := c.pushDown(ctx); err != nil {
		return err
	}
	if err := c.merge(ctx); err != nil {
		return err
	}
	if c.surveyed, err = c.survey(ctx); err != nil {
		return err
	}
	if i := slices.IndexFunc(c.pairs, func(c *pair) bool { return c.tooDeep.Load() }); i >= 0 {
		return limits.Exceeded("a JSON value in column "+c.pairs[i].Name, limits.JSONDepth, "levels")
	}
	c.count(c.surveyed)
	if c.surveyed.Equal() || len(c.pairs) == 0 || c.pending.postponeSums(c.surveyed) {
		return nil
	}
	return c.reconcile(ctx)
}

func (c *comparison) withdraw() {
	if c.pending != nil {
		c.pending.Withdraw()
	}
	if c.found != nil {
		c.found.listing.close()
		c.found = nil
	}
}

func (c *comparison) unsteadyResult() Result {
	facts := new(verdict.Comparison)
	if c.surveyed == nil {
		c.report.Source, c.report.Target = &diff.Totals{}, &diff.Totals{}
	} else {
		facts = c.conclude()
	}
	facts.Unsteady = buckets.ErrUnsteady.Error()
	return Result{Report: c.report, Facts: facts}
}

// conclude completes the report, and gives the facts.
func (c *comparison) conclude() *verdict.Comparison {
	survey := c.surveyed
	facts := &verdict.Comparison{Rows: [2]int64{c.streams[source].rows, c.streams[target].rows}}
	if f := c.found; f != nil {
		c.reportFindings(f)
		facts.Certain = f.certain || f.unpaired != 0
		facts.Differences = c.report.DifferenceCount
		facts.Summary = summarize(&c.report)
		facts.MayBeRedelivered = c.mayBeRedelivered(f)
	}
	facts.DoubtfulText = slices.ContainsFunc(c.pairs, func(c *pair) bool { return c.doubtful })
	facts.EmptyFilter = facts.Rows[source] == 0 && c.where != ""
	facts.EmptySample = facts.Rows[source] > 0 && c.opts.Sample < 1 && survey.Totals[source].Rows+c.shared == 0

	for _, rule := range c.applied {
		c.report.Rules = append(c.report.Rules, rule.report(survey.Equal() && c.opts.Sample == 1))
	}
	c.compareColumns(facts)
	c.concludePartial(facts, survey)
	if t := c.report.Transfer; t != nil {
		t.Rows, t.Bytes = c.traffic.Rows.Load(), c.traffic.Bytes.Load()
	}
	c.noteRules(c.applied)
	return facts
}

// survey makes the first pass, which also lays out a heatmap.
func (c *comparison) survey(ctx context.Context) (*buckets.Survey, error) {
	from, to := c.streams[source], c.streams[target]
	if c.opts.Heatmap {
		ruler := c.newRuler()
		from.spread, to.spread = ruler.newSpread(), ruler.newSpread()
	}
	survey, err := buckets.Start(ctx, from, to, c.buckets())
	if c.opts.Heatmap {
		from.spread.merge(to.spread)
		c.heat, from.spread, to.spread = from.spread.layOut(c.pairs, c.sieve == nil), nil, nil
	}
	return survey, err
}

func (p *plan) buckets() int {
	if p.opts.Buckets > 0 {
		return p.opts.Buckets
	}
	if unknown := p.size == 0; unknown || p.opts.Sample < 1 {
		return mostDefaultBuckets
	}
	return int(min(max(p.size/2/bucketBytes, leastDefaultBuckets), mostDefaultBuckets))
}

func (p *plan) newReport() diff.TableReport {
	r := NewTableReport(p.names[source], nil)
	for _, i := range p.keys {
		r.Key = append(r.Key, p.pairs[i].Name)
	}
	r.Coverage.SkippedColumns, r.Coverage.Where, r.Notes = append(r.Coverage.SkippedColumns, p.skipped...), p.where, p.notes
	r.PairedColumns = pairedColumns(p.pairing)
	r.Coverage.Narrowed = p.narrowed || p.where != ""
	if p.opts.CountOnly {
		r.Coverage.Mode, r.Coverage.Fraction = diff.ModeCount, 0
	} else if p.opts.Sample < 1 {
		r.Coverage.Mode, r.Coverage.Fraction = diff.ModeSample, p.opts.Sample
	}
	return r
}

// comparison is one table's way to its facts.
type comparison struct {
	*plan
	observer Observer
	// pending is nil unless the table is in an audit.
	pending *Pending
	// readings are of all the rows. The streams may come to have fewer.
	readings [2]*reading
	streams  [2]*stream
	surveyed *buckets.Survey
	// found is nil unless the sums differ.
	found *findings
	// shared is how many rows a merge or the sieve took out of each side.
	shared int64
	sieve  *sieve
	heat   *heat
	// unproved is nil unless the source has doubts.
	unproved *unproved
	report   diff.TableReport
}

func (c *comparison) count(survey *buckets.Survey) {
	var totals [2]diff.Totals
	for side, s := range c.streams {
		if totals[side].Rows = s.rows + max(s.leftOut, c.streams[1-side].leftOut); s.complete && c.where == "" {
			totals[side].Digest = s.digest.Digest()
		}
		if c.sieve != nil && len(c.pairs) > 0 {
			totals[side].Fingerprint = c.sieve.Totals[side].Fingerprint()
		}
	}
	c.report.Source, c.report.Target = &totals[source], &totals[target]
	if c.report.Coverage.Mode == diff.ModeSample {
		rows := c.shared + max(survey.Totals[source].Rows, survey.Totals[target].Rows)
		draws := rows
		if len(c.keys) == 0 || !c.isUnique(source) && !c.isUnique(target) { // keys are drawn, and there are at least as many as buckets in use
			if draws = survey.Occupied; c.sieve != nil {
				draws = c.sieve.Occupied
			}
		}
		c.report.Coverage.Sample = &diff.Sampled{Seed: c.opts.Seed, Rows: rows, MissedShare: 1 - math.Pow(1-confidence, 1/float64(draws))}
	}
}

// takeBudget waits until no other table has the memory.
func (d *Differ) takeBudget(ctx context.Context) error {
	select {
	case d.budget <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *comparison) reconcile(ctx context.Context) error {
	if err := c.takeBudget(ctx); err != nil {
		return err
	}
	defer func() { <-c.budget }()
	differing, err := c.recoverRows(ctx, c.surveyed)
	if err != nil {
		return err
	}
	census, err := c.census(ctx)
	if err != nil {
		return err
	}
	f, unique := newFindings(c.plan, c.heat, c.observer, c.unproved), c.isUnique(source) || c.isUnique(target)
	if c.found = f; c.pending != nil {
		f.postpone = c.pending.postpone
	}
	repeats, err := differing.Reconcile(ctx, buckets.Options{Memory: c.opts.Memory, TempDir: c.opts.TempDir, Unique: unique}, func(g *buckets.Group) error { return f.visit(ctx, g) })
	if err == nil && f.total+f.postponed == 0 && c.unproved.isEmpty() && !slices.ContainsFunc(c.applied, func(a *appliedRule) bool { return a.settled > 0 }) {
		err = buckets.ErrUnsteady // the digests differ, so a hook must have changed its mind
	}
	if err != nil {
		return err
	}
	f.counts.AmbiguousKeys += repeats.Keys + census.RepeatedKeys
	f.counts.SourceNullKeyRows, f.counts.TargetNullKeyRows = c.streams[source].nullKeys+census.NullKeyRows, c.streams[target].nullKeys+census.NullKeyRows
	f.claimed += f.counts.SourceNullKeyRows + repeats.Rows + census.RepeatedRows
	return nil
}

func (c *comparison) reportFindings(f *findings) {
	f.counts.Unchanged = c.shared + c.surveyed.Totals[source].Rows - f.claimed
	r := &c.report
	r.Counts = new(f.counts) // a pointer into f would keep its last rows for as long as the report
	r.DifferenceCount, r.Differences, r.Columns = f.total, f.listing.finish(), c.compared()
	r.DuplicatedRows, r.MissingRange = f.duplicated, f.gaps.missing(f.counts.SourceOnly, c.opts.Redact)
	r.ByCause = f.byCause()
	if c.observer != nil && f.total > 0 {
		c.observer.End(r)
	}
	if c.heat != nil && f.total > 0 {
		r.Heatmap = &c.heat.Heatmap
	}
	run := f.adviceContext()
	for i, cells := range f.byColumn {
		if cells > 0 {
			r.ByColumn = append(r.ByColumn, diff.ColumnCount{Column: c.pairs[i].Name, Cells: cells, Causes: f.diagnoses[i].Counts(run)})
		}
	}
	slices.SortStableFunc(r.ByColumn, func(a, b diff.ColumnCount) int { return cmp.Compare(b.Cells, a.Cells) })
}
