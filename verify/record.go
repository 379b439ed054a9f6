package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/record"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/internal/verdict"
)

// Invariant: a record is of the manifest that was checked, since the manifest
// has one hash before the check and after it. The snapshot's age has no part in
// the record: when backups stop, the last proved one must stay proved.

// recorder stores the result of one check of a snapshot.
type recorder struct {
	dir      store.Path
	folder   record.Folder
	manifest *baseline.Manifest
	hash     string
}

func newRecorder(ctx context.Context, snapshot string) (*recorder, error) {
	address := locate.Parse(snapshot)
	if address.IsDatabase() || address.IsCatalog() {
		return nil, errors.New("--record is for a snapshot, and the copy is not one. Leave it out")
	}
	dir, err := address.Path()
	if err != nil {
		return nil, err
	}
	hash, errHash := record.ManifestHash(ctx, dir)
	manifest, err := baseline.ReadManifest(ctx, snapshot) // its error says more
	if err := cmp.Or(err, errHash); err != nil {
		return nil, fmt.Errorf("--record needs a snapshot: %w", err)
	}
	folder, err := record.Beside(dir)
	if err != nil {
		return nil, err
	}
	if err := folder.CheckWritable(); err != nil {
		return nil, err
	}
	return &recorder{dir: dir, folder: folder, manifest: manifest, hash: hash}, nil
}

// finish gives the run's report, once that is recorded if the options ask. err is the one that ended the run, if any.
func (r *run) finish(ctx context.Context, err error) (diff.Report, error) {
	report, err := r.report(ctx, err)
	if r.recorder == nil || ctx.Err() != nil && err != nil {
		return report, err
	}
	made := r.newRecord(&report)
	errRecord := r.recorder.write(ctx, made, r.began)
	if errRecord == nil || err != nil {
		return report, err
	}
	errRecord = fmt.Errorf("the outcome, %s, could not be recorded: %w", made.Outcome, errRecord)
	if report.Verdict == diff.Mismatch { // a mismatch outranks an error, which stays in the report
		report.Error = errRecord.Error()
		return report, nil
	}
	report.Close()
	failed := verdict.Failed(r.check, errRecord.Error())
	failed.Snapshot = report.Snapshot
	return failed, errRecord
}

func (c *recorder) write(ctx context.Context, made diff.Record, began time.Time) error {
	hash, err := record.ManifestHash(ctx, c.dir.Fresh())
	if err != nil {
		return err
	}
	if hash != c.hash {
		return store.Changed(c.dir.String())
	}
	made.ManifestSHA256 = hash
	return c.folder.Write(ctx, made, began)
}

func (r *run) newRecord(report *diff.Report) diff.Record {
	made := diff.Record{CheckedAt: time.Now().UTC(), Check: r.check}
	ofTables := diff.Report{Tables: report.Tables}
	verdict.Conclude(&ofTables)
	for _, t := range report.Tables {
		if t.Verdict != diff.Match {
			made.Reasons = append(made.Reasons, t.Reason)
		}
	}
	made.Reasons = slices.Compact(slices.Sorted(slices.Values(made.Reasons)))
	if ofTables.Verdict == diff.Match {
		made.Limits = r.limitsOfMatch()
	}

	switch isWhole := len(made.Limits) == 0; {
	case r.foundDamage(report):
		made.Outcome = diff.OutcomeDamaged
		made.Limits = nil
	case ofTables.Verdict == diff.Mismatch:
		made.Outcome = diff.OutcomeMismatch
	case ofTables.Verdict == diff.Error:
		made.Outcome = diff.OutcomeError
	case ofTables.Verdict != diff.Match:
		made.Outcome = diff.OutcomeInconclusive
	case r.check == diff.CheckIntact && isWhole:
		made.Outcome = diff.OutcomeIntact
	case r.check == diff.CheckIntact:
		made.Outcome = diff.OutcomePartlyIntact
	case isWhole:
		made.Outcome = diff.OutcomeProved
	default:
		made.Outcome = diff.OutcomePartial
	}
	return made
}

// foundDamage reports whether the snapshot's own files are at fault. A source that is files can be damaged too.
func (r *run) foundDamage(report *diff.Report) bool {
	hasStrayFiles := len(report.Files) > 0 && len(r.sides[target].about.Stray) > 0
	return hasStrayFiles || slices.ContainsFunc(r.tables, func(t *table) bool { return t.evidence[target].ProvesDamage() })
}

// limitsOfMatch says what a match leaves unproved of all that the snapshot holds, or should hold.
// A column or a table that its manifest leaves out on purpose is no part of that.
//
// Invariant: a match has no limit only if a run without options would have checked no more.
// Only such a match clears a failure.
func (r *run) limitsOfMatch() (limits []diff.Limit) {
	checked := make(map[rowproof.TableName]*table)
	for _, t := range r.tables {
		if t.has[target] {
			checked[t.names[target]] = t
		}
	}
	for _, stored := range r.recorder.manifest.Tables {
		t := checked[stored.TableName]
		if t == nil {
			limits = append(limits, diff.LimitSomeTables)
		} else if r.check == diff.CheckSource {
			limits = append(limits, t.limitsOfMatch(r.recorder.manifest.Origin)...)
		}
	}
	hasUnjudgedFiles := len(r.sides[target].about.Stray) > 0 // --table and --exclude pass over them
	if r.leavesOutTables || r.leavesOutDatabases() || hasUnjudgedFiles {
		limits = append(limits, diff.LimitSomeTables)
	}
	if r.check == diff.CheckSource && !r.sides[source].about.IsMySQL() {
		limits = append(limits, diff.LimitNoServer)
	}
	return slices.Compact(slices.Sorted(slices.Values(limits)))
}

// leavesOutDatabases reports whether the source's address names one database, and the snapshot is of more.
func (r *run) leavesOutDatabases() bool {
	if r.check != diff.CheckSource || !r.sides[source].about.IsLive() {
		return false
	}
	namesOne := len(r.sides[source].catalog.Schemas) == 1
	return namesOne && len(r.recorder.manifest.Scope.Schemas) != 1
}

func (t *table) limitsOfMatch(origin baseline.Origin) (limits []diff.Limit) {
	coverage := t.report.Coverage
	switch coverage.Mode {
	case diff.ModeFull:
	case diff.ModeSample:
		limits = append(limits, diff.LimitSampled)
	case diff.ModeCount:
		limits = append(limits, diff.LimitCountsOnly)
	case diff.ModeLagging:
		limits = append(limits, diff.LimitLagging)
	default:
		limits = append(limits, diff.LimitUnproved)
	}
	if coverage.UnprovedRows > 0 || len(coverage.UnprovedColumns) > 0 {
		limits = append(limits, diff.LimitUnproved)
	}
	if coverage.Where != "" {
		limits = append(limits, diff.LimitSomeRows)
	}
	if t.skippedStoredColumn() || t.skippedLackingColumn() {
		limits = append(limits, diff.LimitSomeColumns)
	}
	for _, rule := range t.report.Rules {
		losesNothing := rule.Name == "float6" && origin != baseline.OriginLive // a dump has no more digits
		if !losesNothing {
			limits = append(limits, diff.LimitRules)
		}
	}
	return limits
}

// skippedStoredColumn reports whether a column that the target stores was left out of the comparison.
func (t *table) skippedStoredColumn() bool {
	if !t.hasBothSides() {
		return true
	}
	skipped := t.report.Coverage.SkippedColumns
	return slices.ContainsFunc(rows.ColumnNames(t.described[target].Table.Columns), func(name string) bool {
		sourceName := t.columns.Of(target, name).Names[source] // the report goes by that
		return sourceName == "" || slices.Contains(skipped, sourceName)
	})
}

// skippedLackingColumn reports whether the comparison left out a column that the target should store, and does not.
func (t *table) skippedLackingColumn() bool {
	stored := t.described[target].Table
	if len(stored.MissingColumns) > len(stored.IgnoredColumns) {
		return true
	}
	accounted := slices.Concat(rows.ColumnNames(stored.Columns), stored.IgnoredColumns, stored.GeneratedColumns)
	return slices.ContainsFunc(rows.ColumnNames(t.described[source].Table.Columns), func(name string) bool {
		return !slices.Contains(accounted, t.columns.Of(source, name).Names[target])
	})
}
