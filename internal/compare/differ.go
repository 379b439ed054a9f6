// Package compare compares two sets of rows, and finds the rows and cells that
// differ and why. It knows no driver and no format.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/spill"
	"github.com/rowproof/rowproof/internal/compare/rule"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/sql/where"
)

const (
	// DefaultDifferences is how many of a table's are listed unless the options say.
	DefaultDifferences = 100
	mostBuckets        = 1 << 20
)

// Differ compares any number of tables under one set of options and one
// budget of memory. It may be used from many goroutines.
type Differ struct {
	opts                   diff.Options
	key, columns, filtered pattern.Columns
	ignoring               pattern.ColumnPatterns
	mappings               []pattern.Mapping
	// pairing and ignored are set only once it is aligned with one table.
	pairing *rows.ColumnPairs
	ignored pattern.Columns
	// bareKey is the part of key that names no table.
	bareKey pattern.Columns
	rules   []rule.Request
	// budget is held by the one table that is in tier 2.
	budget chan struct{}
	*usage
}

// usage is the rules that have applied to some column.
type usage struct {
	mu   sync.Mutex
	used []string
	// hasTableRules is set if some table has other rules than the run.
	hasTableRules atomic.Bool
}

// With returns a Differ with other options, which shares this one's budget of memory.
func (d *Differ) With(opts diff.Options) (*Differ, error) {
	other, err := New(opts)
	if err != nil {
		return nil, err
	}
	other.budget, other.usage = d.budget, d.usage
	if len(opts.Rules) > 0 && !slices.Equal(opts.Rules, d.opts.Rules) {
		d.hasTableRules.Store(true)
	}
	return other, nil
}

// New checks the options.
func New(opts diff.Options) (*Differ, error) {
	switch {
	case !(opts.Sample >= 0 && opts.Sample <= 1):
		return nil, errors.New("the sample must be a share between 0 and 1, such as 0.01")
	case opts.CountOnly && (opts.Sample > 0 || len(opts.Key)+len(opts.Rules) > 0):
		return nil, errors.New("--count-only compares no value, so it takes no --sample, --key or --rule")
	case opts.Buckets < 0 || opts.Buckets > mostBuckets:
		return nil, fmt.Errorf("the number of buckets must be from 1 to %d", mostBuckets)
	case !slices.Contains([]diff.Pushdown{"", diff.PushdownAuto, diff.PushdownOn, diff.PushdownOff}, opts.Pushdown):
		return nil, errors.New("--pushdown must be auto, on or off")
	case opts.MinProved != nil && !(*opts.MinProved >= 0 && *opts.MinProved <= 1):
		return nil, errors.New("--min-proved must be a share between 0% and 100%")
	case opts.Memory < 0:
		return nil, errors.New("the memory budget is negative")
	}
	opts.Sample, opts.Memory, opts.MaxDifferences = cmp.Or(opts.Sample, 1), cmp.Or(opts.Memory, spill.DefaultMemory), cmp.Or(opts.MaxDifferences, DefaultDifferences)
	d := &Differ{opts: opts, budget: make(chan struct{}, 1), usage: new(usage)}
	var errs [4]error
	d.key, errs[0] = pattern.ParseColumns(opts.Key...)
	d.columns, errs[1] = pattern.ParseColumns(opts.Columns...)
	d.ignoring, errs[2] = pattern.ParseColumnPatterns(opts.IgnoreColumns...)
	d.mappings, errs[3] = pattern.ParseMappings(opts.Map...)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	d.bareKey = d.key
	for _, text := range opts.Rules {
		request, err := rule.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("rule %q: %w", text, err)
		}
		d.rules = append(d.rules, request)
	}
	if opts.Where != "" {
		filter, err := where.Parse(opts.Where)
		if err != nil {
			return nil, err
		}
		for _, c := range filter.Columns() {
			d.filtered = append(d.filtered, referenceTo(c))
		}
	}
	if err := checkChangeOptions(opts); err != nil {
		return nil, err
	}
	if opts.TempDir != "" { // better now than hours into a run
		probe, err := spill.Create(opts.TempDir)
		if err != nil {
			return nil, err
		}
		probe.Close()
	}
	return d, nil
}

func (d *Differ) noteRules(applied []*appliedRule) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range applied {
		if !slices.Contains(d.used, r.Name) {
			d.used = append(d.used, r.Name)
		}
	}
}

// Notes names the rules that have found no column in the tables compared so far.
func (d *Differ) Notes() (notes []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.rules {
		switch {
		case slices.Contains(d.used, r.Name):
		case r.Columns != nil:
			notes = append(notes, fmt.Sprintf("the rule %s applied to no column, since the columns that it names were not compared", r.Name))
		default:
			notes = append(notes, fmt.Sprintf("the rule %s applied to no column, since none has a type that the rule is for. Name a column after the rule and a colon", r.Name))
		}
	}
	return notes
}

// Expect names all the tables of both sides, before any is compared. It fails
// if the options name a column that none has, or a key or a filter whose
// columns no one table has.
func (d *Differ) Expect(tables ...rowproof.Table) error {
	d.bareKey = unqualified(d.key, tables)
	all := slices.Concat(d.key, d.columns, d.filtered)
	for _, r := range d.rules {
		all = append(all, r.Columns...)
	}
	has := func(t rowproof.Table, r pattern.Column) bool {
		return slices.ContainsFunc(everyColumn(t), func(column string) bool { return r.Names(column, t.TableName) })
	}
	for _, r := range all {
		if !slices.ContainsFunc(tables, func(t rowproof.Table) bool { return has(t, r) }) {
			return noSuchColumn(string(r), tables)
		}
	}
	for _, p := range d.ignoring {
		if !slices.ContainsFunc(tables, func(t rowproof.Table) bool { return p.Select(everyColumn(t), t.TableName) != nil }) {
			return noSuchColumn(p.String(), tables)
		}
	}
	for what, together := range map[string]pattern.Columns{"key": d.bareKey, "filter": d.filtered} {
		if len(together) > 0 && !slices.ContainsFunc(tables, func(t rowproof.Table) bool {
			return !slices.ContainsFunc(together, func(r pattern.Column) bool { return !has(t, r) })
		}) {
			return fmt.Errorf("no one table has all the columns of the %s (%s). Use only columns that one table has together", what, listColumns(together))
		}
	}
	return nil
}

func listColumns(columns pattern.Columns) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = string(column)
	}
	return strings.Join(names, ", ")
}

func noSuchColumn(name string, tables []rowproof.Table) error {
	var known []string
	for _, t := range tables {
		for _, column := range everyColumn(t) {
			known = append(known, column, t.Table+"."+column)
		}
	}
	return fmt.Errorf("no table has a column %s%s", name, pattern.Suggest(name, known))
}

// Naming is how the options pair the columns of a table that goes by the given names.
func (d *Differ) Naming(tables ...rowproof.TableName) rows.Naming {
	return rows.Naming{Tables: tables, Map: d.mappings, Masked: rule.Masked(d.rules)}
}
