// Package snapshot reads rowproof's own snapshots, and checks their files against the manifest.
package snapshot

import (
	"context"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/caveat"
	"github.com/rowproof/rowproof/internal/store"
)

// Options adjust [Open].
type Options struct {
	// At, if set, is the position that the user gives a snapshot which has no exact one.
	At *rowproof.Position
	// Threads is how many parts of a table are decoded at once.
	Threads int
}

// Snapshot is a [rows.Source], and its own view. No file has been checked when it opens.
type Snapshot struct {
	rows.Still
	opts     Options
	slots    rows.Slots
	dir      store.Path
	codec    *parquet.Codec
	manifest *baseline.Manifest
	listed   map[rowproof.TableName]*baseline.Table
	// extra are the unlisted files, by the table's folder that they are in, or by ".".
	extra map[string][]diff.FileReport
	// These are of the tables that are held, and nil until some are.
	footers map[rowproof.TableName]footerCheck
	ahead   *store.ReadAhead
}

// Open opens the snapshot in dir, whose manifest has been read.
func Open(ctx context.Context, dir store.Path, manifest *baseline.Manifest, opts Options) (_ *Snapshot, err error) {
	s := &Snapshot{opts: opts, dir: dir, manifest: manifest, listed: make(map[rowproof.TableName]*baseline.Table)}
	if s.At, err = history.Choose(manifest.Position, opts.At, "snapshot"); err != nil {
		return nil, err
	}
	for i, t := range manifest.Tables {
		s.listed[t.TableName] = &manifest.Tables[i]
	}
	if s.codec, err = parquet.NewCodec(); err != nil {
		return nil, err
	}
	if err := dir.Preload(ctx); err != nil {
		return nil, err
	}
	if s.extra, err = s.findExtra(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// positionOf gives a table's own position, unless --at stands in for the whole snapshot's.
func (s *Snapshot) positionOf(t *baseline.Table) rowproof.Position {
	if t.Position == nil || s.At.Method == rowproof.MethodGiven && !s.manifest.Position.Exact {
		return s.At
	}
	return *t.Position
}

// About implements [rows.Source].
func (s *Snapshot) About() rows.About {
	about := rows.About{
		FromMySQL: true, Vouched: true, Defined: true,
		Position: s.At, Time: s.manifest.DataTime, Written: s.manifest.CreatedAt,
		Stray: s.extra["."],
	}
	for _, t := range s.manifest.Tables {
		if s.positionOf(&t) != s.At {
			about.Adrift = append(about.Adrift, t.TableName)
		}
	}
	return about
}

// List implements [rows.Source].
func (s *Snapshot) List(rows.Catalog) (rows.Catalog, error) {
	c := rows.Catalog{Schemas: s.manifest.Scope.Schemas, Scope: s.manifest.Scope.Scope}
	for _, t := range s.manifest.Tables {
		c.Tables = append(c.Tables, t.TableName)
	}
	return c, nil
}

// StoredColumns implements [rows.Source].
func (s *Snapshot) StoredColumns(_ context.Context, name rowproof.TableName) ([]string, error) {
	return rows.ColumnNames(s.listed[name].Columns), nil
}

// Hold implements [rows.Source].
func (s *Snapshot) Hold(ctx context.Context, request rows.Request) (_ rows.View, err error) {
	s.slots = request.Slots
	names := slices.DeleteFunc(slices.Clone(request.Tables), func(name rowproof.TableName) bool { return s.listed[name] == nil })
	if s.footers, err = s.checkFooters(ctx, names); err != nil {
		return nil, err
	}
	s.ahead.Close()
	s.ahead = store.NewReadAhead(ctx)
	for _, name := range names {
		for _, f := range s.listed[name].Files {
			s.ahead.Expect(s.dir.Join(f.Path))
		}
	}
	return s, nil
}

// Close implements [rows.Source].
func (s *Snapshot) Close(context.Context) { s.ahead.Close() }

// Notes implements [rows.View].
func (s *Snapshot) Notes() (notes []string) {
	for _, text := range s.manifest.Caveats {
		notes = append(notes, string(caveat.Inherited)+text)
	}
	return notes
}
