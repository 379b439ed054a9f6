package repair

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/sql/dialect"
)

// The sides, as indexes.
const (
	source = 0
	target = 1
)

// whyKept is why a table has no deletes, if it keeps its rows.
const whyKept = "this may be the only copy of a row that cannot be inserted"

// Target is the table that statements are written for.
type Target struct {
	Dialect       *dialect.Dialect
	Schema, Table string
	// Only is set if tables may inherit from it, whose rows are not its own.
	Only    bool
	Columns []dialect.Column
	// Key is its own, which holds no NULL.
	Key []string
	// Missing are its columns that were not read, and CreateTable is MySQL's account of it.
	Missing     []string
	CreateTable string
	// Computed are those of its Columns that it generates, and that no statement may set.
	Computed []string
	// SQLite has the sides that are its tables, if the target is one.
	SQLite [2]*SQLiteRows
	// Inspect, if set, is called at the table's first difference.
	Inspect func(context.Context) Conditions
	// Lags is set if changes may be on their way to it. A row that has some is left alone.
	Lags bool
	// Allowed are the risks that the user accepts.
	Allowed []diff.Risk
}

// Table writes one table's statements, for one goroutine.
type Table struct {
	script *Script
	index  uint32
	target Target
	engine engine
	// name is quoted, and from is how to name it without the tables that inherit from it.
	name, from string

	columns []*column
	key     []int
	// unread are the target's columns that no insert can fill, and stamped those that an update would set by itself.
	unread, stamped []string
	partial         bool

	inspected  bool
	conditions Conditions
	// identity indexes the columns that conditions.Later takes.
	identity []int

	counts diff.RepairCounts
	// deletedRows may exceed the deletes, which take all the surplus copies of a row.
	deletedRows int64
	later       int64
	kept        uint64
	// keepsRows turns the table's deletes off. A row that cannot be inserted may
	// be in the target in some other form, such as with its time cut short.
	keepsRows bool
	withheld  bool
}

// Table adds a table, whose engine the package [Writes] for. Tables are written in the order in which they are added.
func (s *Script) Table(to Target) *Table {
	t := &Table{script: s, index: uint32(len(s.tables)), target: to, engine: engineOf(to.Dialect), name: to.Dialect.Quote(to.Schema, to.Table)}
	if t.from, s.tables = t.name, append(s.tables, t); to.Only {
		t.from = "ONLY " + t.name
	}
	return t
}

// Begin implements [compare.Observer].
func (t *Table) Begin(layout compare.Layout) {
	t.key = layout.Key
	t.partial = layout.Partial
	t.unread = slices.Clone(t.target.Missing)
	attributes, untransacted := readDefinition(t.target.CreateTable)
	if untransacted {
		t.index |= afterCommit
	}
	for i, p := range layout.Columns {
		c := newColumn(t.target.Dialect, t.target.Columns[p.Index[target]], p)
		c.inKey, c.unique = slices.Contains(t.key, i), slices.Contains(t.target.Key, c.Name)
		c.NotNull = c.NotNull || c.unique || attributes[c.Name].notNull
		c.computed = slices.ContainsFunc(t.target.Computed, func(name string) bool { return strings.EqualFold(name, c.Name) })
		t.columns = append(t.columns, c)
	}
	for i, c := range t.target.Columns {
		paired := slices.ContainsFunc(layout.Columns, func(p compare.Column) bool { return p.Index[target] == i })
		if !paired && !slices.Contains(t.target.Computed, c.Name) {
			t.unread = append(t.unread, c.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if attributes[name].onUpdate {
			t.stamped = append(t.stamped, name)
		}
	}
}

// Withhold leaves the table out of the script.
func (t *Table) Withhold() { t.withheld = true }

// finalCounts are complete after the last difference.
func (t *Table) finalCounts() diff.RepairCounts {
	c := t.counts
	if t.keepsRows {
		c.Unrepaired, c.Deletes = c.Unrepaired+c.Deletes, 0
	}
	return c
}

// Observe implements [compare.Observer]. It gives the difference its statements, or else why there are none.
func (t *Table) Observe(ctx context.Context, change *compare.Change, d *diff.Difference) (err error) {
	d.Repair, d.Unrepaired, err = t.add(ctx, change)
	return err
}

// add keeps the statements for a change and returns them, or else why there are none.
func (t *Table) add(ctx context.Context, change *compare.Change) (sql, why string, err error) {
	t.Inspect(ctx)
	if later, err := t.isLater(change); err != nil {
		return "", "", err
	} else if later { // these are not listed, since a day's writes would bury the statements
		t.later++
		t.counts.Unrepaired++
		return "", whyLater, nil
	}
	c := &rows{Change: change}
	phase, refusal := c.phase()
	if change.Unproved {
		refusal = "some of the row's cells are unproved"
	}
	if change.Hidden != "" {
		refusal = unsafe("the target's " + change.Hidden + " may hold a plain value, which a statement would have to repeat")
	}
	if change.InFlight && t.target.Lags {
		refusal = "changes to the row may be on their way. Check again when they have arrived"
	}
	for side := 0; side < len(c.cells) && refusal == ""; side++ {
		for _, text := range change.Cells[side] {
			c.cells[side] = append(c.cells[side], cell{text: text})
		}
		if c.Rows[side] > 0 && t.canFill(side) {
			if refusal, err = t.fill(ctx, side, c.cells[side]); err != nil {
				return "", "", err
			}
		}
	}
	var statements []string
	if refusal == "" {
		statements, refusal = t.statements(phase, c)
	}
	if refusal != "" {
		t.counts.Unrepaired++
		t.keepsRows = t.keepsRows || phase == phaseInsert
		return "", string(refusal), t.script.keep(t, phaseUnrepaired, c.Label, string(refusal))
	}
	*[]*int64{phaseDelete: &t.counts.Deletes, phaseUpdate: &t.counts.Updates, phaseInsert: &t.counts.Inserts}[phase] += int64(len(statements))
	if phase == phaseDelete {
		t.deletedRows += c.Rows[target] - c.Rows[source]
	}
	sql = strings.Join(statements, "\n")
	return sql, "", t.script.keep(t, phase, c.Label, sql)
}
