package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/spill"
	"github.com/rowproof/rowproof/internal/format/changes"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/caveat"
	"github.com/rowproof/rowproof/internal/store"
)

// SourceOptions adjust [Open].
type SourceOptions struct {
	Options
	// At, if set, is the position that the user gives the files.
	At *rowproof.Position
	// Named are the patterns by which the user names tables. They help to sort the files.
	Named []string
	// Threads is how many parts of a table are decoded at once.
	Threads int

	// Formats are those of the lake tables that a folder may have. Lake, Memory and TempDir are for reading one.
	Formats []lake.Format
	Lake    lake.Options
	Memory  int64
	TempDir string
}

// source is another writer's Parquet, and its own view.
type source struct {
	rows.Still
	opts   SourceOptions
	slots  rows.Slots
	pages  *pageBudget
	export *Export
	// tables are the files as List last sorted them. folders has the own name of each that it has renamed.
	tables  map[rowproof.TableName]*Table
	folders map[*Table]string
	// describing lets one table at a time have the memory.
	describing sync.Mutex
}

// Open finds the Parquet files and the lake tables at a place.
func Open(ctx context.Context, place store.Path, opts SourceOptions) (rows.Source, error) {
	export, err := Find(ctx, place, opts.Formats...)
	if err != nil {
		return nil, err
	}
	return newSource(ctx, export, opts)
}

// OpenTables takes lake tables that have been found in another way. one is set if the user named a single table.
func OpenTables(ctx context.Context, tables []lake.Table, one bool, opts SourceOptions) (rows.Source, error) {
	if len(tables) == 0 {
		return nil, errors.New("the namespace has no table that this user may see. Check the namespace's name")
	}
	export := &Export{whole: one, many: !one}
	if one {
		export.Name = tables[0].Name
	}
	for _, t := range tables {
		export.files = append(export.files, found{path: t.Name, named: true, lake: &lakeTable{Table: t}})
	}
	return newSource(ctx, export, opts)
}

func newSource(ctx context.Context, export *Export, opts SourceOptions) (_ rows.Source, err error) {
	s := &source{opts: opts, export: export}
	s.opts.Memory = cmp.Or(opts.Memory, spill.DefaultMemory)
	s.pages = newPageBudget(s.opts.Memory)
	if opts.At != nil {
		s.At = *opts.At
	}
	if s.opts.Lake.Codec, err = parquet.NewCodec(); err != nil {
		return nil, err
	}
	if err := export.CheckForeign(ctx, s.opts.Lake.Codec); err != nil {
		return nil, err
	}
	export.ahead = store.NewReadAhead(ctx)
	return s, nil
}

func (s *source) Close(context.Context) { s.export.ahead.Close() }

// About dates a lake table only once it has been described.
func (s *source) About() rows.About {
	return rows.About{FromMySQL: true, Bare: true, Position: s.At, Written: lastWritten(s.export.files)}
}

// List sorts the files into tables, by the names that the other side and the user give.
func (s *source) List(other rows.Catalog) (rows.Catalog, error) {
	others, err := newOtherNames(other, s.opts.Named)
	if err != nil {
		return rows.Catalog{}, err
	}
	sorted := s.export.Sort(others.known())
	s.folders = others.rename(sorted.Tables)
	c := rows.Catalog{One: sorted.One}
	s.tables = make(map[rowproof.TableName]*Table)
	names := make(map[*Table]rowproof.TableName)
	for _, t := range sorted.Tables {
		name := t.Name
		if name.Schema == "" {
			name.Schema = others.schemaFor(name.Table)
		}
		if s.tables[name] != nil || t.isClaimedTwice() {
			return rows.Catalog{}, fmt.Errorf("two places in the Parquet folder hold %s. Name one of them", name)
		}
		s.tables[name] = t
		names[t] = name
		c.Tables = append(c.Tables, name)
	}
	for _, skipped := range sorted.Skipped {
		c.Skipped = append(c.Skipped, rows.Skipped{Path: skipped.Path, Inside: names[skipped.Inside]})
	}
	return c, nil
}

// describe reads a table's metadata and its footers, once.
func (s *source) describe(ctx context.Context, t *Table) (*Schema, error) {
	s.describing.Lock()
	defer s.describing.Unlock()
	switch {
	case t.lakes != nil:
		return t.lakes[0].describe(ctx, t, &s.opts)
	case !s.opts.Lake.Version.IsCurrent():
		return nil, errors.New("the table is plain Parquet, which has no versions. Run again without --target-version")
	case t.schema == nil:
		schema, err := t.Describe(ctx, s.opts.Lake.Codec)
		if err != nil {
			return nil, err
		}
		t.schema = schema
	}
	return t.schema, nil
}

// StoredColumns also names those of an envelope's row.
func (s *source) StoredColumns(ctx context.Context, name rowproof.TableName) ([]string, error) {
	schema, err := s.describe(ctx, s.tables[name])
	if err != nil {
		return nil, ctx.Err()
	}
	names := rows.ColumnNames(schema.Natural().Columns)
	if after := schema.columns.find(changes.Path{"after"}); after != nil {
		for _, member := range after.members {
			names = append(names, member.name)
		}
	}
	return names, nil
}

func (s *source) Hold(_ context.Context, request rows.Request) (rows.View, error) {
	s.slots = request.Slots
	for _, name := range request.Tables {
		if t := s.tables[name]; t != nil {
			for _, f := range t.files {
				s.export.ahead.Expect(s.export.root.Join(f.path))
			}
		}
	}
	return s, nil
}

func (s *source) Notes() []string {
	ignored := s.export.Ignored
	if len(ignored) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d files are not Parquet%s. The first is %s", len(ignored), caveat.Unread, ignored[0])}
}

// Table reads the footer of each of a table's files.
func (s *source) Table(ctx context.Context, name rowproof.TableName) (rows.Table, error) {
	found := s.tables[name]
	d := rows.Description{
		Threads: s.opts.Threads, Narrows: true, Foreign: true, Float6: s.opts.Float6(), Written: lastWritten(found.files),
		Writer: s.opts.writer(), Evidence: rows.Evidence{Position: s.At},
	}
	if found.Obstacle != "" {
		d.Evidence.Fault = rows.Fault{Reason: diff.ReasonNotPlainParquet, Detail: found.Obstacle}
		return rows.Fixed{Description: d}, nil
	}
	schema, err := s.describe(ctx, found)
	if err != nil {
		return nil, err
	}
	d.Table = schema.tableNamed(name)
	d.Threads = s.pages.threads(schema, s.opts.Threads)
	d.Evidence.Damage = slices.Clone(schema.Damage)
	d.Evidence.Fault = schema.whyNotRows(nil)
	d.Evidence.Caveats = schema.caveats()
	for _, f := range schema.files {
		d.Size += f.size
	}
	if found.lakes != nil {
		d.ReadAs, d.Written = found.lakes[0].readAs, found.lakes[0].committed()
	}
	if folder := s.folders[found]; folder != "" {
		d.Notes = append(d.Notes, "the table was found under the name "+folder)
	}
	return &untypedTable{opts: s.opts.Options, slots: s.slots, pages: s.pages, schema: schema, description: d}, nil
}
