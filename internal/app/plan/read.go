package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/source/kinds"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// read gives the source's engine and its tables in scope.
func read(ctx context.Context, definitions string, opts Options) (from *platform, tables []*table, err error) {
	address := locate.Parse(definitions)
	if kinds.Engine(address) == dialect.SQLite {
		return nil, nil, errors.New("there are no plans from SQLite, whose columns have no fixed types")
	}
	var live string
	if address.IsDatabase() {
		if live, tables, err = readServer(ctx, address, opts.Scope); err != nil {
			return nil, nil, err
		}
	}
	if from, err = lookup("--from", cmp.Or(opts.From, live, dialect.Hive)); err != nil {
		return nil, nil, err
	}
	if live == "" {
		tables, err = readFile(ctx, definitions, from, opts.Scope)
	} else if actual := dialect.Lookup(live); from.Name != live && (!from.IsMySQL() || !actual.IsMySQL()) {
		err = fmt.Errorf("the source is %s, and --from says %s. To plan from this server: --from %s", actual.Title, from.title, live)
	}
	return from, tables, err
}

func readFile(ctx context.Context, name string, from *platform, scope rowproof.Scope) ([]*table, error) {
	text, err := readStatements(ctx, name, from)
	if err != nil {
		return nil, fmt.Errorf("the source is neither a server's address nor a file of CREATE TABLE statements: %w", err)
	}
	tables, err := parseDefinitions(text, from)
	if err != nil {
		return nil, fmt.Errorf("%s, read as %s: %w", name, from.title, err)
	}
	var names []rowproof.TableName
	for _, t := range tables {
		names = append(names, t.name())
	}
	chosen, err := pattern.Select(scope, names)
	return slices.DeleteFunc(tables, func(t *table) bool { return !slices.Contains(chosen, t.name()) }), err
}

// readServer also gives the name of the server's dialect.
func readServer(ctx context.Context, address locate.Address, scope rowproof.Scope) (engine string, tables []*table, _ error) {
	source, err := kinds.OpenDatabase(ctx, address, kinds.Options{Called: "source", Threads: 1})
	if err != nil {
		return "", nil, err
	}
	defer source.Close(ctx)
	catalog, err := source.List(rows.Catalog{})
	if err != nil {
		return "", nil, err
	}
	names, err := pattern.Select(scope, catalog.Tables)
	if err != nil {
		return "", nil, err
	}
	view, err := source.Hold(ctx, rows.Request{Tables: names, Reaches: func(schema string) bool { return pattern.Reaches(scope, schema) }})
	if err != nil {
		return "", nil, err
	}
	for _, name := range names {
		found, err := view.Table(ctx, name)
		if err != nil {
			return "", nil, fmt.Errorf("%s: %w", name, err)
		}
		remote := rows.RemoteOf(found)
		engine = remote.Dialect.Name
		tables = append(tables, tableOf(found.Describe().Table, remote))
	}
	return engine, tables, nil
}

func tableOf(described rowproof.Table, remote *rows.Remote) *table {
	t := &table{columns: remote.Columns, key: described.Key, omitted: described.GeneratedColumns}
	if remote.Dialect.IsMySQL() {
		t.path = []string{remote.Name.Schema, remote.Name.Table}
		markNotNull(t.columns, described.CreateTable, remote.Dialect)
		return t
	}
	t.path = []string{remote.Catalog, remote.Name.Schema, remote.Name.Table}
	// The rest of From is of no use here: it pins an Iceberg snapshot, which is stale by the time the scripts run.
	t.heirs = partitions
	if strings.HasPrefix(remote.From, "ONLY ") {
		t.heirs = children
	}
	return t
}

// markNotNull reads MySQL's statement, since only that says which columns are NOT NULL.
func markNotNull(columns []dialect.Column, createTable string, d *dialect.Dialect) {
	stated, err := parseDefinitions(createTable, &platform{Dialect: d})
	if err != nil {
		return
	}
	for i, c := range columns {
		columns[i].NotNull = slices.ContainsFunc(stated[0].columns, func(s dialect.Column) bool { return s.Name == c.Name && s.NotNull })
	}
}
