package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/repair"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/dialect"
)

// chooseDialect fails for a target that no script can mend.
func (r *run) chooseDialect() error {
	plan := r.repair
	from, to := r.sides[source].about, r.sides[target].about
	if to.IsLive() {
		plan.dialect = to.Dialect
		if !repair.Writes(to.Dialect) {
			return fmt.Errorf("a repair is for MySQL, MariaDB, PostgreSQL or SQLite, and the target is %s. Load its rows again", to.Dialect.Title)
		}
		return nil
	}
	plan.dialect = dialect.Lookup(dialect.MySQL)
	switch {
	case to.Bare && from.IsLive() && !from.IsMySQL():
		return errors.New("the target is Parquet of no MySQL table, so no SQL can repair it. Load it into a database, and diff against that")
	case plan.name != nil:
		return nil
	case r.verifiesSnapshot():
		return errors.New(serverMayBeWrong + ". To repair the server instead, run rowproof diff with the backup first, the server second, and --repair-sql")
	}
	return errors.New("the target is a file, which no SQL can change. Restore it, and name the copy with --repair-table")
}

// addTargets gives each table that will be compared its place in the script.
func (r *run) addTargets() error {
	taken := make(map[repair.Name]*table)
	for _, t := range r.tables {
		if !t.hasBothSides() {
			continue
		}
		if remote := rows.RemoteOf(t.sides[target]); isSQLite(remote) && remote.Obstacle != "" {
			continue // its literals are bytes in UTF-8
		}
		described, err := r.describeTarget(t)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		name := repair.Name{Schema: described.Schema, Table: described.Table}
		if other := taken[name]; other != nil {
			return fmt.Errorf("--repair-table would give %s and %s one name. Repair one database at a time", other.name, t.name)
		}
		taken[name] = t
		described.Allowed = r.repair.Allow
		described.Lags = r.lags(t) || r.audits(t) && r.sides[target].about.IsLive()
		described.Inspect = func(ctx context.Context) repair.Conditions { return r.inspectTarget(ctx, t, described) }
		t.repair = r.repair.script.Table(described)
	}
	return nil
}

func isSQLite(remote *rows.Remote) bool {
	return remote != nil && remote.Dialect.Name == dialect.SQLite
}

func (r *run) describeTarget(t *table) (_ repair.Target, err error) {
	to := t.described[target]
	described := repair.Target{
		Dialect: r.repair.dialect, Schema: t.names[target].Schema, Table: t.names[target].Table,
		Key: to.Table.Key, Missing: to.Table.MissingColumns, Computed: to.Computed, CreateTable: to.Table.CreateTable,
	}
	remote := rows.RemoteOf(t.sides[target])
	if remote != nil {
		described.Dialect, described.Columns = remote.Dialect, remote.Columns
		described.Schema, described.Table = remote.Name.Schema, remote.Name.Table
		described.Only = strings.HasPrefix(remote.From, "ONLY ")
	} else if described.Columns, err = dialect.MySQLColumns(to.Table.Columns); err != nil {
		return described, err
	}
	if r.sides[target].about.Bare {
		if t.mappedBy == "" && !t.folded {
			described.Table = t.name.Table
		}
		defineAs(&described, t.described[source], t.columns)
	}
	for side, s := range t.sides {
		if own := rows.RemoteOf(s); isSQLite(remote) && isSQLite(own) && own.Obstacle == "" {
			described.SQLite[side] = &repair.SQLiteRows{From: own.From, Columns: own.Columns, Query: own.Query}
		}
	}
	if name := r.repair.name; name != nil {
		described.Schema, described.Table = name.Schema, cmp.Or(name.Table, described.Table)
	}
	return described, nil
}

// defineAs takes the restored copy of bare Parquet to be defined as the source is, under the Parquet's names.
func defineAs(restored *repair.Target, from rows.Description, pairs *rows.ColumnPairs) {
	restored.CreateTable = from.Table.CreateTable
	restored.Computed = nil
	for _, name := range from.Computed {
		restored.Computed = append(restored.Computed, pairs.Of(source, name).Names[target])
	}
	model := pairs.UnderNamesOf(target, from.Table)
	for i, c := range restored.Columns {
		isJSON := func(own rowproof.Column) bool { return own.Name == c.Name && own.Type == "json" }
		if slices.ContainsFunc(model.Columns, isJSON) {
			restored.Columns[i].Type = restored.Dialect.ParseType("json")
		}
	}
}
