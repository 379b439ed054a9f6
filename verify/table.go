package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/work"
)

// table is the check of one table.
type table struct {
	// stored is nil if the snapshot lacks the table.
	stored *baseline.Table
	// position is the snapshot's, or the table's own.
	position       consistency.Position
	source, target diff.Side
	// errSource is why the server's table cannot be read.
	errSource error
	report    diff.TableReport

	mu     sync.Mutex
	damage []diff.FileReport
}

func (r *run) newTable(name consistency.TableName) *table {
	t := &table{stored: r.stored[name], position: r.snapshot.Manifest.Position, report: diff.NewTableReport(name, nil)}
	if t.stored == nil {
		return t
	}
	if t.stored.Position != nil {
		t.position = *t.stored.Position
	}
	t.report = diff.NewTableReport(name, t.stored.Key)
	t.target = diff.Side{Table: t.stored.Table, Parts: r.snapshot.Parts(t.stored), Threads: r.opts.Threads}
	for i, part := range t.target.Parts {
		// Damage is noted and the scan goes on, so that every damaged file is named.
		t.target.Parts[i].Scan = func(ctx context.Context, emit func(consistency.Row) error) error {
			r.decoders <- struct{}{}
			defer func() { <-r.decoders }()
			err := part.Scan(ctx, emit)
			if damage, ok := errors.AsType[*baseline.DamageError](err); ok {
				t.record(damage)
				return nil
			}
			return err
		}
	}
	return t
}

func fileReport(e *baseline.DamageError) diff.FileReport {
	return diff.FileReport{Path: e.Path, Damage: string(e.Damage), Detail: e.Detail}
}

func (t *table) record(damage *baseline.DamageError) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.ContainsFunc(t.damage, func(f diff.FileReport) bool { return f.Path == damage.Path }) {
		t.damage = append(t.damage, fileReport(damage))
	}
}

func (t *table) damaged() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.damage) > 0
}

func (t *table) decide(verdict diff.Verdict, reason diff.Reason, detail string) {
	t.report.Verdict, t.report.Reason, t.report.Detail = verdict, reason, detail
}

func (t *table) fail(err error) { t.decide(diff.Error, diff.Unreadable, err.Error()) }

// checkAlone compares the table's files with the manifest.
func (t *table) checkAlone(ctx context.Context) {
	t.report.Source = &diff.Totals{Rows: t.stored.Rows, Digest: t.stored.Digest, Position: &t.position}
	sums, errs := make([]consistency.Hasher, len(t.target.Parts)), make([]error, len(t.target.Parts))
	err := work.Each(ctx, t.target.Threads, len(sums), func(ctx context.Context, i int) error {
		var sum consistency.Hasher // its own, since neighbours in a slice share a cache line
		errs[i] = t.target.Parts[i].Scan(ctx, func(row consistency.Row) error { sum.AddRow(row.Text); return nil })
		sums[i] = sum
		return nil
	})
	if err := cmp.Or(err, cmp.Or(errs...)); err != nil {
		t.fail(err)
		return
	}
	var sum consistency.Hasher
	for i := range sums {
		sum.Merge(&sums[i])
	}
	if t.intact(&sum) {
		t.decide(diff.Match, "", "")
	}
}

// intact reports whether the decoded rows are the manifest's. If not, it gives the verdict.
func (t *table) intact(decoded *consistency.Hasher) bool {
	if t.damaged() {
		t.report.Source, t.report.Target = nil, nil
		return false
	}
	t.report.Target = &diff.Totals{Rows: decoded.Count(), Digest: decoded.Digest(), Position: &t.position}
	switch tag := consistency.DigestVersionOf(t.stored.Digest); {
	case tag != consistency.DigestVersion:
		t.decide(diff.Inconclusive, diff.DigestVersion, fmt.Sprintf("the manifest's digest is %s, and this rowproof knows %s; upgrade rowproof, or take a new baseline",
			strings.TrimSuffix(tag, ":"), strings.TrimSuffix(consistency.DigestVersion, ":")))
	case decoded.Count() != t.stored.Rows || decoded.Digest() != t.stored.Digest:
		t.decide(diff.Mismatch, diff.DigestDiffers, fmt.Sprintf("the files decode to %s, and the manifest says %s; restore the snapshot from a copy, or take a new one",
			decoded.Digest(), t.stored.Digest))
	default:
		return true
	}
	return false
}

// conclude returns the report. Damage outweighs every other finding.
func (t *table) conclude() diff.TableReport {
	if t.stored != nil {
		t.report.Caveats = t.stored.Caveats
		for _, name := range t.stored.MissingColumns {
			if skipped := &t.report.Coverage.SkippedColumns; !slices.Contains(*skipped, name) {
				*skipped = append(*skipped, name)
			}
		}
	}
	if len(t.damage) > 0 {
		t.report.Files = slices.SortedFunc(slices.Values(t.damage), func(a, b diff.FileReport) int { return strings.Compare(a.Path, b.Path) })
		t.decide(diff.Mismatch, diff.FilesDamaged, "the files are not those that were written; restore them from a copy, or take a new snapshot")
	}
	return t.report
}
