package export

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/store"
)

// Invariant: a lake table is planned once in a run, before any server is held. So a
// commit during the run changes nothing, and the source has all that the table has.

// lakeTable is one that has been found, and may have been described.
type lakeTable struct {
	lake.Table
	// schema is nil, and so is err, until it has been.
	schema *Schema
	readAs *diff.ReadAs
	err    error
}

// lakeTableIn takes the formats whose metadata a folder has. After a move from one to another, nothing says which is stale.
func lakeTableIn(folder store.Path, formats []lake.Format) *lakeTable {
	plan := func(ctx context.Context, opts lake.Options) (*lake.Plan, error) {
		plan, err := formats[0].Plan(ctx, folder, opts)
		if err != nil {
			return nil, err
		}
		for _, other := range formats[1:] {
			if !slices.Contains(plan.Mirrors, other.Name) {
				return nil, fmt.Errorf("the folder has the metadata of both %s and %s, and either may be stale. Name the current one: the _delta_log folder, or the Iceberg metadata file", plan.Format, other.Name)
			}
		}
		return plan, nil
	}
	return &lakeTable{Table: lake.Table{Plan: plan}}
}

// describe plans the table, unless that has been done.
func (l *lakeTable) describe(ctx context.Context, t *Table, opts *SourceOptions) (*Schema, error) {
	if l.schema == nil && l.err == nil {
		l.schema, l.err = l.read(ctx, t, opts)
	}
	return l.schema, l.err
}

func (l *lakeTable) read(ctx context.Context, t *Table, opts *SourceOptions) (*Schema, error) {
	s := &Schema{table: t, codec: opts.Lake.Codec}
	err := l.readInto(ctx, s, opts)
	if damage, damaged := errors.AsType[*rows.Damage](err); damaged {
		s.Damage, s.files, err = append(s.Damage, damage.FileReport), nil, nil
	}
	for _, damage := range s.Damage {
		if damage.Damage == diff.DamageMissing && !opts.Lake.Version.IsCurrent() {
			return nil, fmt.Errorf("%s is gone, as after a vacuum, so this version cannot be read. Run again without --target-version", damage.Path)
		}
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (l *lakeTable) readInto(ctx context.Context, s *Schema, opts *SourceOptions) (err error) {
	if s.plan, err = l.Plan(ctx, opts.Lake); err != nil {
		return err
	}
	plan := s.plan
	l.readAs = &diff.ReadAs{Format: plan.Format, Version: plan.Version, Committed: plan.Committed.UTC(), Files: len(plan.Files)}
	s.columns.add(declaredSlots(plan.Columns), nil, "the table's schema")
	if len(plan.Files) == 0 {
		return nil
	}
	if err := plan.Root.Preload(ctx); err != nil {
		return err
	}

	files := make([]describedFile, len(plan.Files))
	for i := range plan.Files {
		planned := &plan.Files[i]
		files[i] = describedFile{found: found{path: planned.Name}, planned: planned, dropped: planned.Deleted}
		s.table.export.ahead.Expect(planned.Place)
	}
	if err := s.addFiles(ctx, files); err != nil || s.Damage != nil {
		return err
	}
	if err := s.applyEqualities(ctx, opts); err != nil {
		return err
	}
	for _, f := range files {
		l.readAs.DeletedRows += f.rows
	}
	l.readAs.DeletedRows -= s.liveRows()
	return nil
}

// caveats name what other engines may stumble on, though the rows can be read.
func (s *Schema) caveats() []string {
	resized := slices.DeleteFunc(slices.Clone(s.files), func(f describedFile) bool { return f.planned == nil || f.planned.Size < 0 || f.planned.Size == f.size })
	if len(resized) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the table's metadata has the wrong size for %d of its files, such as %s, so other engines may fail to read them. Compact the table", len(resized), resized[0].path)}
}

func (s *Schema) liveRows() (rows int64) {
	for i := range s.files {
		rows += s.files[i].liveRows()
	}
	return rows
}
