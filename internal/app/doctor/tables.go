package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// trySelect finds a column that the user can see and not read.
func (e *examination) trySelect(ctx context.Context, t rowproof.Table) error {
	columns := []string{"1"}
	for _, c := range t.Columns {
		columns = append(columns, sqltext.Name(c.Name))
	}
	_, err := e.session.Query(ctx, "SELECT "+strings.Join(columns, ", ")+" FROM "+sqltext.Table(t.Schema, t.Table)+" WHERE FALSE")
	return err
}

// addKey gives the way to a key. The server refuses a new AUTO_INCREMENT one beside another, or without a partition's columns.
func (e *examination) addKey(t rowproof.Table) string {
	quoted, column := sqltext.Table(t.Schema, t.Table), "row_id"
	stated := ddl.Describe(t.CreateTable)
	switch {
	case stated.Partitioning != nil:
		return "-- give " + quoted + " a primary key that includes the columns by which it is partitioned"
	case slices.ContainsFunc(stated.Columns, func(c ddl.Column) bool { return c.AutoIncrement }):
		return "-- make the AUTO_INCREMENT column of " + quoted + " its primary key, if its values are distinct"
	}
	for strings.Contains(strings.ToLower(t.CreateTable), sqltext.Name(column)) {
		column += "_"
	}
	add := "ALTER TABLE " + quoted + " ADD COLUMN " + column + " BIGINT UNSIGNED AUTO_INCREMENT"
	if strings.HasPrefix(e.variables["version"], "5.") {
		return add + " PRIMARY KEY; -- this server has no invisible columns, so check first for SELECT * and for INSERT without a list of columns"
	}
	return add + " INVISIBLE PRIMARY KEY;"
}

func (e *examination) checkTables(ctx context.Context, view *live.View, scope rowproof.Scope) error {
	everything := "*.*"
	if e.database != "" {
		everything = sqltext.Name(e.database) + ".*"
	}
	if err := live.CheckVisible(ctx, e.session, scope); errors.Is(err, live.ErrHiddenTables) {
		e.gap(topicTables, err.Error(), e.grant("SELECT", everything))
	} else if err != nil {
		return err
	}
	var denied, keyless, unsteady, cascading Finding
	denied.Detail = "the user may not read every column of these tables, so they cannot be checked"
	keyless.Detail = "these tables have no unique NOT NULL key, so a changed row shows as one missing and one extra, and under steady writes they are read on one connection and may need --lock"
	unsteady.Detail = "these tables have no transactions, so under writes they have no exact position, and reading one blocks its writers"
	cascading.Detail = "this server does not log what foreign keys cascade into these tables, so a row stays unproved if its parent is deleted or re-keyed after the snapshot"
	add := func(f *Finding, name rowproof.TableName, fix string) {
		if f.Tables = append(f.Tables, name.String()); fix != "" {
			f.Fix = append(f.Fix, fix)
		}
	}
	for _, name := range view.Tables() {
		quoted := sqltext.Table(name.Schema, name.Table)
		table, err := view.Describe(name)
		if err == nil {
			err = e.trySelect(ctx, table)
		}
		if conn.Denied(err) {
			add(&denied, name, e.grant("SELECT", quoted))
			continue
		} else if err != nil {
			e.gap(topicTables, fmt.Sprintf("%s cannot be read: %v", name, err))
			continue
		}
		if len(table.Key) == 0 {
			add(&keyless, name, e.addKey(table))
		}
		if engine := ddl.Describe(table.CreateTable).Engine; engine != "" && !strings.EqualFold(engine, "InnoDB") && !strings.EqualFold(engine, "RocksDB") {
			add(&unsteady, name, "ALTER TABLE "+quoted+" ENGINE = InnoDB;")
		}
		if !e.logsCascades && rewind.HasCascades(table.CreateTable) {
			add(&cascading, name, "")
		}
	}
	if readable := len(view.Tables()) - len(denied.Tables); readable > 0 {
		e.ok(topicTables, "%s can be read", report.Count(readable, "table"))
	} else {
		e.gap(topicTables, "the user can read no table", e.grant("SELECT", everything))
	}
	cascading.Fix = []string{"-- MySQL logs cascades from 9.6, with innodb_native_foreign_keys=OFF"}
	for _, f := range []Finding{denied, keyless, unsteady, cascading} {
		if f.Topic = topicTables; f.Tables != nil {
			e.Findings = append(e.Findings, f)
		}
	}
	return ctx.Err()
}
