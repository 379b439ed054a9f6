package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/rows/caveat"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/verdict"
)

// AllReport is the result of [All].
type AllReport struct {
	FormatVersion int        `json:"format_version"`
	Check         diff.Check `json:"check"`
	// Verdict is the worst that any snapshot has: a mismatch, then an error, then inconclusive.
	Verdict diff.Verdict `json:"verdict"`
	// Notes name the folders that hold no finished snapshot, and so were not checked.
	Notes []string `json:"notes,omitempty"`
	// Snapshots has a report for each, in the order of [baseline.List]. None needs closing.
	Snapshots []diff.Report `json:"snapshots"`
}

// All runs [Intact] on every snapshot under a folder or a prefix. It goes on past
// one that is damaged or cannot be read. It fails with [baseline.ErrNoSnapshot] if there is none.
//
// Options.Progress starts anew with each snapshot. Latest and MaxAge, which are about one snapshot, are refused.
func All(ctx context.Context, under string, opts Options) (AllReport, error) {
	failed := AllReport{FormatVersion: diff.FormatVersion, Check: diff.CheckIntact, Verdict: diff.Error}
	if opts.Latest || opts.MaxAge > 0 {
		return failed, errors.New("--all checks every snapshot, so it takes no --latest or --max-age")
	}
	entries, err := baseline.List(ctx, under)
	if err != nil {
		return failed, err
	}
	all := failed
	all.Verdict = diff.Match
	for _, entry := range entries {
		if entry.State == baseline.StateUnfinished || entry.State == baseline.StatePruning {
			all.Notes = append(all.Notes, entry.Path+" was not checked: "+entry.Problem)
			continue
		}
		report, _ := Intact(ctx, entry.Path, opts) // the report has the error
		if entry.State == baseline.StateUnreadable && report.Verdict != diff.Mismatch {
			report = verdict.Failed(diff.CheckIntact, entry.Problem)
		}
		if err := ctx.Err(); err != nil {
			return failed, err
		}
		if report.Verdict != diff.Match && entry.State == baseline.StateFinished && isPruned(ctx, entry.Path) {
			all.Notes = append(all.Notes, entry.Path+" was not checked: "+string(caveat.Pruned))
			continue
		}
		if report.Snapshot == nil {
			report.Snapshot = &diff.Snapshot{Path: entry.Path, DataTime: entry.DataTime}
		}
		all.Snapshots = append(all.Snapshots, report)
		if verdict.Compare(report.Verdict, all.Verdict) < 0 {
			all.Verdict = report.Verdict
		}
	}
	if len(all.Snapshots) == 0 {
		return failed, fmt.Errorf("%w under %s", baseline.ErrNoSnapshot, under)
	}
	return all, nil
}

// isPruned reports whether a snapshot's manifest has gone, which is the first thing that a prune does.
func isPruned(ctx context.Context, snapshot string) bool {
	dir, err := locate.Parse(snapshot).Path()
	if err == nil {
		_, err = dir.Join(layout.ManifestName).Stat(ctx)
	}
	return errors.Is(err, fs.ErrNotExist)
}
