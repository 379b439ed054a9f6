// Package verify checks that a snapshot is intact, and that it is what a server held.
package verify

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/work"
)

// Options adjust a check. The zero value checks every table and takes no lock.
type Options struct {
	// Scope narrows the check, by the snapshot's names for the tables.
	Scope consistency.Scope
	// Threads is how many files are decoded, and how many connections read, at
	// once. The default is the CPU count, but at most 4 connections.
	Threads int
	// Lock gets the source's position under a brief LOCK TABLES ... READ.
	Lock bool
	// Strict compares FLOATs exactly even with a snapshot of a dump, which has six digits of each.
	Strict bool
	// Progress, if set, is called as rows are read.
	Progress func(consistency.Progress)
}

// Intact checks each file of the snapshot in dir, decodes every row, and
// compares the count and the digest with the manifest.
//
// Damage is a verdict. An error means that no table was checked, and the
// report then has the verdict [diff.Error].
func Intact(ctx context.Context, dir string, opts Options) (diff.Report, error) {
	return check(ctx, diff.CheckIntact, dir, opts, func(r *run) error {
		names, err := opts.Scope.Select(r.storedNames())
		for _, name := range names {
			r.tables = append(r.tables, r.newTable(name))
		}
		if err != nil {
			return err
		}
		return r.each(ctx, func(ctx context.Context, t *table) { t.checkAlone(ctx) })
	})
}

// Source checks the snapshot as [Intact] does, and compares it with the server
// at source, a mysql:// URL or a go-sql-driver DSN. A difference is a mismatch
// only if it cannot be the work of writes since the snapshot.
func Source(ctx context.Context, dir, source string, opts Options) (diff.Report, error) {
	return check(ctx, diff.CheckSource, dir, opts, func(r *run) error {
		c := &comparison{run: r}
		view, err := consistency.OpenView(ctx, source, consistency.ViewOptions{
			Choose: c.choose, Connections: opts.Threads, Lock: opts.Lock, ExactFloats: !r.float6(),
		})
		if err != nil {
			return err
		}
		defer view.Close(ctx)
		c.plan(ctx, view)
		return r.each(ctx, c.check)
	})
}

// run is one check of a snapshot.
type run struct {
	opts     Options
	snapshot *baseline.Snapshot
	stored   map[consistency.TableName]*baseline.Table
	// decoders limits how many parts of the snapshot, of all tables, are read at once.
	decoders chan struct{}
	tables   []*table
	notes    []string
}

func check(ctx context.Context, kind diff.Check, dir string, opts Options, checkTables func(*run) error) (diff.Report, error) {
	report := diff.Report{Check: kind}
	r := &run{opts: opts, decoders: make(chan struct{}, work.Threads(opts.Threads))}
	extra, err := r.open(ctx, dir)
	if err == nil {
		err = checkTables(r)
	}
	if err != nil {
		report.Error = err.Error()
	} else {
		report.Files, report.Notes = r.placeExtra(extra), r.notes
		for _, t := range r.tables {
			report.Tables = append(report.Tables, t.conclude())
		}
	}
	report.Conclude()
	return report, err
}

func (r *run) open(ctx context.Context, dir string) (extra []string, err error) {
	if r.snapshot, err = baseline.Open(ctx, dir); err != nil {
		return nil, err
	}
	r.stored = make(map[consistency.TableName]*baseline.Table)
	for i, t := range r.snapshot.Manifest.Tables {
		r.stored[t.TableName] = &r.snapshot.Manifest.Tables[i]
	}
	return r.snapshot.Extra(ctx)
}

func (r *run) storedNames() []consistency.TableName {
	var names []consistency.TableName
	for _, t := range r.snapshot.Manifest.Tables {
		names = append(names, t.TableName)
	}
	return names
}

func (r *run) float6() bool {
	return r.snapshot.Manifest.Origin == baseline.OriginDump && !r.opts.Strict
}

// each checks the tables, several at once so that small ones fill the threads too.
func (r *run) each(ctx context.Context, check func(context.Context, *table)) error {
	var parts [][]consistency.Part
	for _, t := range r.tables {
		parts = append(parts, t.target.Parts, t.source.Parts)
	}
	consistency.Track(r.opts.Progress, parts...)
	return work.Each(ctx, r.opts.Threads, len(r.tables), func(ctx context.Context, i int) error {
		check(ctx, r.tables[i])
		return nil
	})
}

// placeExtra gives each checked table the extra files in its folder, and
// returns those outside every table's, unless the check was narrowed.
func (r *run) placeExtra(extra []string) (stray []diff.FileReport) {
	whole := len(r.opts.Scope.Tables)+len(r.opts.Scope.Exclude) == 0
	for _, name := range extra {
		found := &baseline.DamageError{Path: name, Damage: baseline.Extra, Detail: "the manifest does not list it"}
		owner := slices.IndexFunc(r.tables, func(t *table) bool {
			return t.stored != nil && strings.HasPrefix(name, path.Dir(t.stored.Files[0].Path)+"/")
		})
		if owner >= 0 {
			r.tables[owner].record(found)
		} else if whole {
			stray = append(stray, fileReport(found))
		}
	}
	return stray
}
