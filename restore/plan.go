package restore

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/mysql/load"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// plan is all that a restore is to make. It is worked out, and can be refused, before the server is reached.
type plan struct {
	manifest  *baseline.Manifest
	databases []*database
	tables    []*table
	// byName has the tables under the snapshot's names.
	byName map[rowproof.TableName]*table
	// triggers are made before the tables have their names, and objects afterwards.
	triggers []trigger
	objects  []*load.Object
	lacking  []rowproof.LackingObject
	caveats  []string
}

// database is one of the snapshot's, and where it goes.
type database struct {
	move ddl.Move
	// create makes it, if the server lacks it.
	create     string
	ansiQuotes bool

	// found is what the server had when the run began.
	found *load.Database
	claim *load.Claim
}

type trigger struct {
	*load.Object
	on *table
}

// newPlan takes the database that the target's address names, or "".
func newPlan(manifest *baseline.Manifest, into string, opts Options) (*plan, error) {
	p := &plan{manifest: manifest, byName: make(map[rowproof.TableName]*table)}
	tables, objects, err := choose(manifest, opts)
	if err != nil {
		return nil, err
	}
	if err := p.addDatabases(tables, objects.Defined, into); err != nil {
		return nil, err
	}
	if len(opts.Scope.Tables) == 0 {
		p.noteEmptyDatabases(objects.Defined)
	}
	for i := range manifest.Tables {
		if stored := &manifest.Tables[i]; slices.Contains(tables, stored.TableName) {
			if err := p.addTable(stored); err != nil {
				return nil, fmt.Errorf("%s: %w. %s", stored.TableName, err, adviceToExclude(stored.TableName))
			}
		}
	}
	if err := p.planGenerated(opts.Recompute); err != nil {
		return nil, err
	}
	if opts.TablesOnly {
		return p, nil
	}
	if manifest.Objects == nil {
		p.caveat("the snapshot records only tables, so no view, routine, trigger or event is restored")
	}
	p.lacking = objects.Lacking
	for _, stored := range objects.Defined {
		if err := p.addObject(stored, opts.ResetDefiners); err != nil {
			name := rowproof.TableName{Schema: stored.Schema, Table: stored.Name}
			return nil, fmt.Errorf("the %s: %w. %s", stored, err, adviceToSkip(stored.Kind, name))
		}
	}
	return p, nil
}

// choose applies the scope. A pattern may match a view, a routine or an event alone.
func choose(manifest *baseline.Manifest, opts Options) ([]rowproof.TableName, rowproof.Objects, error) {
	var all rowproof.Objects
	if manifest.Objects != nil {
		all = *manifest.Objects
	}
	var tables []rowproof.TableName
	for _, t := range manifest.Tables {
		tables = append(tables, t.TableName)
	}
	names := slices.Clone(tables)
	for _, o := range all.Defined {
		if o.Kind != rowproof.ObjectDatabase && o.Kind != rowproof.ObjectTrigger && !opts.TablesOnly {
			names = append(names, rowproof.TableName{Schema: o.Schema, Table: o.Name})
		}
	}
	scope := pattern.Resolve(opts.Scope, names)
	chosen, err := pattern.Select(scope, names)
	if err != nil {
		return nil, all, err
	}
	tables = slices.DeleteFunc(tables, func(name rowproof.TableName) bool { return !slices.Contains(chosen, name) })
	choice, err := rows.NewObjectChoice(scope, tables)
	if err != nil {
		return nil, all, err
	}
	objects := choice.Of(all)
	if opts.TablesOnly {
		objects.Defined = slices.DeleteFunc(objects.Defined, func(o rowproof.Object) bool { return o.Kind != rowproof.ObjectDatabase })
	}
	return tables, objects, nil
}

// addDatabases adds those that get a table or an object.
func (p *plan) addDatabases(tables []rowproof.TableName, objects []rowproof.Object, into string) error {
	used := rows.Catalog{Tables: tables}
	for _, o := range objects {
		if o.Kind != rowproof.ObjectDatabase {
			used.Schemas = append(used.Schemas, o.Schema)
		}
	}
	schemas := used.Databases()
	if into != "" && len(schemas) > 1 {
		return fmt.Errorf("the snapshot has %d databases, and the address names one. To restore one at a time: --table %s",
			len(schemas), shell.Word(pattern.Quote(schemas[0])+".*"))
	}
	for _, schema := range schemas {
		d := &database{move: p.newMove(schema, into)}
		d.create = "CREATE DATABASE " + sqltext.Name(d.move.To)
		for _, o := range objects {
			if o.Kind != rowproof.ObjectDatabase || o.Schema != schema {
				continue
			}
			head, err := ddl.ReadObject(o.Statement(), "")
			if err != nil || head.Kind != string(o.Kind) {
				return fmt.Errorf("the %s: %w", o, ddl.ErrNoObject)
			}
			d.create = head.Named(sqltext.Name(d.move.To))
			d.ansiQuotes = head.ANSIQuotes
		}
		p.databases = append(p.databases, d)
	}
	return nil
}

// noteEmptyDatabases names those of which the snapshot has only the name.
func (p *plan) noteEmptyDatabases(objects []rowproof.Object) {
	var empty []string
	for _, o := range objects {
		if o.Kind == rowproof.ObjectDatabase && !p.hasContent(o.Schema) {
			empty = append(empty, sqltext.Name(o.Schema))
		}
	}
	if empty != nil {
		p.caveat("the snapshot has nothing in these databases, so they were not created: %s", listSome(empty))
	}
}

func (p *plan) hasContent(schema string) bool {
	isTable := func(t baseline.Table) bool { return t.Schema == schema }
	isObject := func(o rowproof.Object) bool { return o.Schema == schema && o.Kind != rowproof.ObjectDatabase }
	return slices.ContainsFunc(p.manifest.Tables, isTable) || slices.ContainsFunc(p.manifest.Objects.Defined, isObject)
}

// newMove knows all of the snapshot's names, chosen or not.
func (p *plan) newMove(schema, into string) ddl.Move {
	move := ddl.Move{From: schema, To: schema, Members: make(map[string]bool), Columns: make(map[string]bool)}
	if into != "" {
		move.To = into
	}
	for _, t := range p.manifest.Tables {
		if t.Schema != schema {
			continue
		}
		move.Members[strings.ToLower(t.Table.Table)] = true
		for _, name := range slices.Concat(rows.ColumnNames(t.Columns), t.GeneratedColumns, t.MissingColumns) {
			move.Columns[strings.ToLower(name)] = true
		}
	}
	if p.manifest.Objects != nil {
		for _, o := range p.manifest.Objects.Defined {
			if o.Schema == schema {
				move.Members[strings.ToLower(o.Name)] = true
			}
		}
	}
	return move
}

// databaseFrom finds one by its name in the snapshot. It gives nil for one that is not restored.
func (p *plan) databaseFrom(schema string) *database {
	if i := slices.IndexFunc(p.databases, func(d *database) bool { return d.move.From == schema }); i >= 0 {
		return p.databases[i]
	}
	return nil
}

// databaseOf finds the one that an object goes to.
func (p *plan) databaseOf(o *load.Object) *database {
	return p.databases[slices.IndexFunc(p.databases, func(d *database) bool { return d.move.To == o.Schema })]
}

func (p *plan) addTable(stored *baseline.Table) error {
	d := p.databaseFrom(stored.Schema)
	name := rowproof.TableName{Schema: d.move.To, Table: stored.Table.Table}
	made, err := load.NewTable(name, stored.Table, stored.Rows, d.move)
	if err != nil {
		return err
	}
	t := &table{Table: made, stored: stored, database: d}
	p.tables = append(p.tables, t)
	p.byName[stored.TableName] = t
	return nil
}

func (p *plan) addObject(stored rowproof.Object, resetDefiner bool) error {
	if stored.Kind == rowproof.ObjectDatabase {
		return nil
	}
	o, err := load.NewObject(stored, p.databaseFrom(stored.Schema).move, resetDefiner)
	if err != nil {
		return err
	}
	if o.Kind == rowproof.ObjectTrigger {
		p.triggers = append(p.triggers, trigger{o, p.byName[rowproof.TableName{Schema: stored.Schema, Table: stored.Table}]})
	} else {
		p.objects = append(p.objects, o)
	}
	return nil
}

// allObjects has the triggers too.
func (p *plan) allObjects() []*load.Object {
	all := slices.Clone(p.objects)
	for _, t := range p.triggers {
		all = append(all, t.Object)
	}
	return all
}

// parentOf gives the name that the parent of a table's foreign key has on the server, and whether this run restores it.
func (p *plan) parentOf(t *table, key ddl.ForeignKey) (name rowproof.TableName, restored bool) {
	name.Schema = t.stored.Schema
	for i, part := range key.Parent {
		if i == len(key.Parent)-1 {
			name.Table = part
		} else {
			name.Schema = part
		}
	}
	if parent := p.byName[name]; parent != nil {
		return parent.NameNow(), true
	}
	if d := p.databaseFrom(name.Schema); d != nil {
		name.Schema = d.move.To
	}
	return name, false
}

// work identifies what the one RENAME brings, so that a later run can tell whether it is to finish the same restore.
func (p *plan) work() string {
	sum := sha256.New()
	for _, t := range p.tables {
		_, _ = fmt.Fprintf(sum, "%s %s %q\n", t.Name, t.stored.Digest, t.stored.CreateTable)
	}
	for _, t := range p.triggers {
		_, _ = fmt.Fprintln(sum, t.Object.String())
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
