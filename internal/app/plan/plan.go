// Package plan writes the SQL and the runbook for moving tables between two
// engines and proving the result. It runs none of it.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/store"
)

const runbookName = "README.md"

// Options adjust a plan. The zero value moves every table from Hive, or the live source's engine, to Snowflake.
type Options struct {
	From, To string
	Scope    rowproof.Scope
	// Key and IgnoreColumns name columns as column or table.column. An item may be a list with commas.
	Key, IgnoreColumns []string
	// Format is parquet, csv or tsv. The default is the first that the source can write and the target read.
	Format string
	// Location is where the source writes its files, and TargetLocation where the target reads them.
	Location, TargetLocation string
	// StagingSchema is a schema of a Hive catalog, through which Trino reaches files.
	StagingSchema string
	// Shared lets the machine's other users read the folder.
	Shared bool
}

// Result says what was written.
type Result struct {
	From   string   `json:"from"`
	To     string   `json:"to"`
	Format string   `json:"format"`
	Tables []string `json:"tables"`
	Files  []string `json:"files"`
	// Warnings name each lossy type, and each engine on which the SQL has never been run.
	Warnings []string `json:"warnings"`
}

// table is a table of the source.
type table struct {
	// path is its name, after any catalog and schema.
	path    []string
	columns []dialect.Column
	key     []string
	// omitted are the generated and the ignored columns.
	omitted []string
	heirs   heirs
}

func (t *table) name() rowproof.TableName {
	last := len(t.path) - 1
	return rowproof.TableName{Schema: strings.Join(t.path[max(last-1, 0):last], ""), Table: t.path[last]}
}

// column gives the index of the one with the name, or else of one that has it in another case, or -1.
func (t *table) column(name string) int {
	if i := slices.IndexFunc(t.columns, func(c dialect.Column) bool { return c.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.columns, func(c dialect.Column) bool { return strings.EqualFold(c.Name, name) })
}

// move is a table on its way, or its manifest.
type move struct {
	// Index 0 is the source. names are quoted.
	names   [2]string
	columns [2][]dialect.Column
	key     []int
	// prefixes say, by column, how much of it the target's key has, where that is not all.
	prefixes map[int]int
	// rows is what the source selects from.
	rows string
	// slug names its folder and its helper tables.
	slug string
	// losses has each column's warnings, and warnings those of the whole table.
	losses   [][]string
	warnings []string
	source   *table
}

// The sides, as indexes.
const (
	source = 0
	target = 1
)

type planner struct {
	opts      Options
	sides     [2]*platform
	locations [2]string
	format    string
	moves     []*move
}

type file struct{ name, text string }

// Create reads the tables' definitions from a live source or a file of CREATE TABLE statements, and writes a plan into a new folder.
func Create(ctx context.Context, definitions, out string, opts Options) (Result, error) {
	p := &planner{opts: opts}
	var err error
	if p.sides[target], err = lookup("--to", cmp.Or(opts.To, dialect.Snowflake)); err != nil {
		return Result{}, err
	}
	var tables []*table
	if p.sides[source], tables, err = read(ctx, definitions, opts); err != nil {
		return Result{}, err
	}
	if err := cmp.Or(narrow(tables, opts), p.chooseTransport()); err != nil {
		return Result{}, err
	}
	for _, t := range tables {
		if err := p.add(t); err != nil {
			return Result{}, fmt.Errorf("%s: %w", t.name(), err)
		}
	}
	files, err := p.scripts()
	if err != nil {
		return Result{}, err
	}
	files = append(files, file{"types.md", p.typeTable()})
	return p.result(files), write(ctx, out, store.SharedIf(opts.Shared), files, p.runbook())
}

// narrow applies --key and --ignore-column.
func narrow(tables []*table, opts Options) error {
	asked, errKey := pattern.ParseColumns(opts.Key...)
	ignored, errIgnored := pattern.ParseColumnPatterns(opts.IgnoreColumns...)
	if err := cmp.Or(errKey, errIgnored); err != nil {
		return err
	}
	find := func(t *table, reference pattern.Column) int {
		names := func(c dialect.Column) bool { return reference.Names(c.Name, t.name()) }
		// Two columns may differ only in case.
		if i := slices.IndexFunc(t.columns, func(c dialect.Column) bool { return names(c) && strings.HasSuffix(string(reference), c.Name) }); i >= 0 {
			return i
		}
		return slices.IndexFunc(t.columns, names)
	}
	matching := func(t *table, p pattern.ColumnPattern) []string {
		if i := find(t, pattern.Column(p.String())); i >= 0 {
			return []string{t.columns[i].Name}
		}
		var names []string
		for _, c := range t.columns {
			names = append(names, c.Name)
		}
		return p.Select(names, t.name())
	}
	for _, p := range ignored {
		if !slices.ContainsFunc(tables, func(t *table) bool { return matching(t, p) != nil }) {
			return fmt.Errorf("no table has a column %s", p)
		}
	}
	for _, reference := range asked {
		if !slices.ContainsFunc(tables, func(t *table) bool { return find(t, reference) >= 0 }) {
			return fmt.Errorf("no table has a column %s", reference)
		}
	}
	for _, t := range tables {
		for _, p := range ignored {
			names := matching(t, p)
			t.omitted = append(t.omitted, names...)
			t.columns = slices.DeleteFunc(t.columns, func(c dialect.Column) bool { return slices.Contains(names, c.Name) })
		}
		var key []string
		whole := true // columns that name no table apply only to one that has them all
		for _, reference := range asked {
			if i := find(t, reference); i >= 0 {
				key = append(key, t.columns[i].Name)
			} else if !strings.Contains(string(reference), ".") {
				whole = false
			}
		}
		if whole && key != nil {
			t.key = key
		}
	}
	return nil
}

func (p *planner) add(t *table) error {
	from, to := p.sides[source], p.sides[target]
	name, cut := to.shorten(to.spell(t.name().Table))
	m := &move{names: [2]string{from.Quote(t.path...), to.Quote(name)}, rows: from.ownRows(t), slug: slugOf(t.name().Table), source: t}
	if cut != "" {
		m.warnings = append(m.warnings, cut)
	}
	if err := p.checkNames(m); err != nil {
		return err
	}
	if len(t.columns) == 0 {
		return errors.New("the table has no column to move")
	}
	for _, name := range t.key {
		m.key = append(m.key, t.column(name))
	}
	if slices.Contains(m.key, -1) || slices.ContainsFunc(t.key, func(name string) bool { return slices.Contains(t.omitted, name) }) {
		m.key = nil
	}
	for i, c := range t.columns {
		if c.Kind == dialect.Nested {
			column := pattern.Quote(t.name().Table) + "." + pattern.Quote(c.Name)
			return fmt.Errorf("column %s has the nested type %s, which each engine prints in its own way. To leave it out: --ignore-column %s", c.Name, c.Native, shell.Word(column))
		}
		mapped, losses := mapColumn(c, slices.Contains(m.key, i), from, to)
		m.columns[source], m.columns[target], m.losses = append(m.columns[source], c), append(m.columns[target], mapped), append(m.losses, losses)
	}
	if err := m.nameColumns(to); err != nil {
		return err
	}
	if to.IsMySQL() {
		m.fitRow(to)
		m.fitKey()
	}
	p.moves = append(p.moves, m)
	return nil
}

func (p *planner) result(files []file) Result {
	r := Result{From: p.sides[source].name, To: p.sides[target].name, Format: p.format, Files: []string{runbookName}, Warnings: p.untested()}
	for _, f := range files {
		r.Files = append(r.Files, f.name)
	}
	for _, m := range p.moves {
		r.Tables = append(r.Tables, m.source.name().String())
		for _, warning := range m.warnings {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: %s", m.source.name(), warning))
		}
		for i, losses := range m.losses {
			if from, loss := m.columns[source][i], strings.Join(losses, "; "); loss != "" {
				r.Warnings = append(r.Warnings, fmt.Sprintf("%s.%s, %s to %s: %s", m.source.name(), from.Name, from.Native, m.columns[target][i].Native, loss))
			}
		}
		if m.source.omitted != nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: these generated or ignored columns are not moved: %s", m.source.name(), strings.Join(m.source.omitted, ", ")))
		}
	}
	return r
}

func (p *planner) untested() []string {
	warnings := []string{}
	for _, side := range p.sides {
		if warning := "the SQL for " + side.title + " follows its documentation, and has not been run"; !side.tested && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

var fileName = regexp.MustCompile(`^(\d\d-[a-z-]+\.(sql|sh)|types\.md)$`)

// write puts the runbook last, so that a folder that has one is whole.
func write(ctx context.Context, out string, access store.Access, files []file, runbook string) error {
	place, err := locate.Parse(out).Path()
	if err != nil {
		return err
	}
	folder, err := place.Claim(ctx, store.Rules{Seal: runbookName, Holds: "a " + runbookName, Ours: fileName, Access: access})
	if err != nil {
		return err
	}
	for i := 0; i < len(files) && err == nil; i++ {
		var w store.Writer
		if w, err = folder.Create(ctx, files[i].name); err == nil {
			if _, err = w.Write([]byte(files[i].text)); err == nil {
				err = w.Finish()
			}
			w.Discard()
		}
	}
	if err == nil {
		err = folder.Commit(ctx, []byte(runbook))
	}
	if err != nil {
		folder.Abandon(ctx)
	}
	return err
}
