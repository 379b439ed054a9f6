package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/diff"
)

// comparison is a run that also reads a server.
type comparison struct {
	*run
	view *consistency.View
	// names are the tables to check, as the snapshot names them.
	names []consistency.TableName
	// live has the server's name for each that it holds.
	live map[consistency.TableName]consistency.TableName
	// database, unless empty, is the server's name for the snapshot's one database.
	database string
}

func (c *comparison) schemas() []string {
	schemas := slices.Clone(c.snapshot.Manifest.Scope.Schemas)
	for name := range c.stored {
		schemas = append(schemas, name.Schema)
	}
	slices.Sort(schemas)
	return slices.Compact(schemas)
}

// choose settles the scope: the snapshot's tables, and those of the server that it was meant to hold.
func (c *comparison) choose(database string, tables []consistency.TableName) ([]consistency.TableName, error) {
	scope, schemas, names := c.snapshot.Manifest.Scope, c.schemas(), c.storedNames()
	meant, err := scope.Matcher()
	if err != nil {
		return nil, err
	}
	switch c.database = database; {
	case database == "":
	case len(schemas) == 1:
		if database != schemas[0] {
			c.notes = append(c.notes, fmt.Sprintf("the snapshot's database %s was compared with the source's %s", schemas[0], database))
		}
	case !slices.Contains(schemas, database):
		return nil, fmt.Errorf("the snapshot holds the databases %s, and not %s; name one of them in the source, or none", strings.Join(schemas, ", "), database)
	default:
		c.notes = append(c.notes, fmt.Sprintf("only the database %s was checked, of %s; name none in the source to check them all", database, strings.Join(schemas, ", ")))
		names = slices.DeleteFunc(names, func(n consistency.TableName) bool { return n.Schema != database })
	}
	c.live = make(map[consistency.TableName]consistency.TableName)
	for _, live := range tables {
		name := live
		if database != "" && len(schemas) == 1 {
			name.Schema = schemas[0]
		}
		c.live[name] = live
		if c.stored[name] == nil && meant(name) && (len(scope.Schemas) == 0 || slices.Contains(scope.Schemas, name.Schema)) {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, consistency.TableName.Compare)
	if c.names, err = c.opts.Scope.Select(names); err != nil {
		return nil, err
	}
	var chosen []consistency.TableName
	for _, name := range c.names {
		if live, found := c.live[name]; found && c.stored[name] != nil {
			chosen = append(chosen, live)
		}
	}
	return chosen, nil
}

// plan divides each table of the server into parts, so that progress knows the whole.
func (c *comparison) plan(ctx context.Context, view *consistency.View) {
	c.view = view
	for _, name := range c.names {
		t := c.newTable(name)
		c.tables = append(c.tables, t)
		live, found := c.live[name]
		if !found || t.stored == nil {
			continue
		}
		t.source.Threads = view.Connections()
		t.source.Table, t.source.Parts, t.errSource = view.Read(ctx, live)
		for i, part := range t.source.Parts {
			t.source.Parts[i].Scan = func(ctx context.Context, emit func(consistency.Row) error) error {
				if t.damaged() { // the verdict is settled, so spare the server
					return nil
				}
				return part.Scan(ctx, emit)
			}
		}
	}
}

func (c *comparison) check(ctx context.Context, t *table) {
	live, found := c.live[t.report.TableName]
	switch {
	case t.stored == nil:
		t.decide(diff.Mismatch, diff.TableMissing, "the source has this table, and the snapshot does not; if it was left out on purpose, use --exclude")
		c.weigh(ctx, t, consistency.Summary{})
	case found && t.errSource == nil:
		c.compare(ctx, t, live)
	default:
		c.checkWithoutSource(ctx, t)
	}
}

func (c *comparison) compare(ctx context.Context, t *table, live consistency.TableName) {
	result, err := diff.Compare(ctx, t.source, t.target, diff.Options{Float6: c.float6()})
	if err != nil {
		t.errSource = err // if it was the snapshot's, it will come again
		c.checkWithoutSource(ctx, t)
		return
	}
	if t.report = result.Report; !t.intact(&result.Target) {
		return
	}
	summary, err := c.view.Summarize(ctx, live, &result.Source)
	if err != nil {
		t.fail(err)
		return
	}
	position := c.view.Position()
	if t.report.Source.Position = &position; summary.Position != nil {
		position = *summary.Position
	}
	c.weigh(ctx, t, summary)
}

// checkWithoutSource still looks for damage, which outweighs a table that is absent or unreadable.
func (c *comparison) checkWithoutSource(ctx context.Context, t *table) {
	t.checkAlone(ctx)
	if t.report.Source = nil; t.report.Verdict != diff.Match {
		return
	}
	if t.errSource == nil {
		name := t.report.TableName
		if c.database != "" {
			name.Schema = c.database
		}
		lacks, err := c.view.Lacks(ctx, name)
		if lacks {
			t.decide(diff.Mismatch, diff.TableMissing, "the snapshot has this table, and the source does not")
			c.weigh(ctx, t, consistency.Summary{})
			return
		}
		if t.errSource = err; err == nil {
			t.errSource = fmt.Errorf("the source has %s, but did not list it among its tables; name its database in the source, or run again", name)
		}
	}
	t.fail(t.errSource)
}
