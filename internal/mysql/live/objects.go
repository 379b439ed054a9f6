package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Objects are read on the view's own sessions, a statement at a time: that takes no further
// connection, heeds the guard, and keeps no metadata lock. A read view does not cover
// their definitions, so they are as of the moment at which they are read.

// Databases names those that the user sees, but for the system's.
func (v *View) Databases(ctx context.Context) (names []string, err error) {
	listed, _, err := v.askCatalog(ctx, "SHOW DATABASES")
	for _, row := range listed {
		if name := row["Database"]; !mysqltext.IsSystemSchema(name) {
			names = append(names, name)
		}
	}
	return names, err
}

// Objects implements [rows.ObjectSource].
func (v *View) Objects(ctx context.Context, schemas []string) (rowproof.Objects, error) {
	r := &objectReader{view: v}
	if err := r.readGrants(ctx); err != nil {
		return rowproof.Objects{}, err
	}
	for _, schema := range schemas {
		for _, read := range []func(context.Context, string) error{r.readDatabase, r.readRoutines, r.readViews, r.readTriggers, r.readEvents} {
			if err := read(ctx, schema); err != nil {
				return rowproof.Objects{}, fmt.Errorf("%s: %w", sqltext.Name(schema), err)
			}
		}
	}
	return r.found, nil
}

// askCatalog tells the server's refusal, which costs one object, from a failure that ends the run.
func (v *View) askCatalog(ctx context.Context, query string) (records []map[string]string, refusal, err error) {
	err = v.pool.with(ctx, func(ctx context.Context, s *conn.Session) (err error) {
		records, err = s.Records(ctx, query)
		if isRefusal(err) {
			refusal = err
			return nil
		}
		return err
	})
	return records, refusal, err
}

type objectReader struct {
	view  *View
	found rowproof.Objects
	// grants are the lines of SHOW GRANTS. unrestricted is set if the server has no grant tables.
	grants       [][]string
	unrestricted bool
}

func (r *objectReader) readGrants(ctx context.Context) error {
	lines, refusal, err := r.view.askCatalog(ctx, "SHOW GRANTS")
	r.unrestricted = conn.Code(refusal) == codeOptionPrevents
	for _, line := range lines {
		for _, text := range line { // the one column is named for the user
			r.grants = append(r.grants, []string{text})
		}
	}
	return err
}

func (r *objectReader) lack(kind rowproof.ObjectKind, schema, name, reason string) {
	r.found.Lacking = append(r.found.Lacking, rowproof.LackingObject{Kind: kind, Schema: schema, Name: name, Reason: reason})
}

// list runs a query that names objects. If the server refuses, all of those kinds are lacking.
func (r *objectReader) list(ctx context.Context, schema, query string, kinds ...rowproof.ObjectKind) ([]map[string]string, error) {
	listed, refusal, err := r.view.askCatalog(ctx, query)
	if refusal != nil {
		for _, kind := range kinds {
			r.lack(kind, schema, "", explainRefusal(kind, schema, refusal))
		}
	}
	return listed, err
}

// define reads one object. column is the one of SHOW CREATE that has the statement.
func (r *objectReader) define(ctx context.Context, o rowproof.Object, column string) error {
	name := sqltext.Table(o.Schema, o.Name)
	if o.Kind == rowproof.ObjectDatabase {
		name = sqltext.Name(o.Schema)
	}
	shown, refusal, err := r.view.askCatalog(ctx, "SHOW CREATE "+strings.ToUpper(string(o.Kind))+" "+name)
	switch {
	case err != nil:
		return err
	case refusal != nil:
		r.lack(o.Kind, o.Schema, o.Name, explainRefusal(o.Kind, o.Schema, refusal))
	case len(shown) != 1 || shown[0][column] == "": // a routine's body is NULL to a user who may only call it
		r.lack(o.Kind, o.Schema, o.Name, missingGrant(o.Kind, o.Schema))
	default:
		record := shown[0]
		o.SetStatement(record[column])
		o.SQLMode = record["sql_mode"]
		o.ClientCharset = record["character_set_client"]
		o.Collation = record["collation_connection"]
		o.DatabaseCollation = record["Database Collation"]
		o.TimeZone = record["time_zone"]
		r.found.Defined = append(r.found.Defined, o)
	}
	return nil
}

func explainRefusal(kind rowproof.ObjectKind, schema string, refusal error) string {
	if conn.Denied(refusal) {
		return missingGrant(kind, schema)
	}
	return "the server would not show it: " + refusal.Error()
}

func missingGrant(kind rowproof.ObjectKind, schema string) string {
	on := " ON " + sqltext.Name(schema) + ".*"
	switch kind {
	case rowproof.ObjectView:
		return "the user lacks SHOW VIEW" + on
	case rowproof.ObjectTrigger:
		return "the user lacks TRIGGER" + on
	case rowproof.ObjectEvent:
		return "the user lacks EVENT" + on
	case rowproof.ObjectFunction, rowproof.ObjectProcedure:
		return "the user lacks SHOW_ROUTINE ON *.*, or on MariaDB and MySQL 5.7 SELECT ON mysql.proc"
	default:
		return "the user lacks SELECT" + on
	}
}

func (r *objectReader) readDatabase(ctx context.Context, schema string) error {
	return r.define(ctx, rowproof.Object{Kind: rowproof.ObjectDatabase, Schema: schema}, "Create Database")
}

// inSchema is a condition on information_schema, which may match a name in any case and so needs [sameSchema] too.
func inSchema(column, schema string) string {
	return " WHERE " + column + " = " + sqltext.String(schema)
}

// sameSchema drops the rows of a database whose name differs by case, if the server has the exact name too.
func sameSchema(listed []map[string]string, schema string) []map[string]string {
	isOther := func(row map[string]string) bool { return row["db"] != schema }
	if !slices.ContainsFunc(listed, func(row map[string]string) bool { return !isOther(row) }) {
		return listed
	}
	return slices.DeleteFunc(listed, isOther)
}

func (r *objectReader) readViews(ctx context.Context, schema string) error {
	query := "SELECT TABLE_SCHEMA AS db, TABLE_NAME AS name, TABLE_TYPE AS type FROM information_schema.TABLES" +
		inSchema("TABLE_SCHEMA", schema) + " AND TABLE_TYPE IN ('VIEW', 'SEQUENCE') ORDER BY 2"
	listed, err := r.list(ctx, schema, query, rowproof.ObjectView)
	if err != nil {
		return err
	}
	for _, row := range sameSchema(listed, schema) {
		if row["type"] == "SEQUENCE" {
			r.lack(rowproof.ObjectSequence, schema, row["name"], "a snapshot holds no sequences")
		} else if err := r.define(ctx, rowproof.Object{Kind: rowproof.ObjectView, Schema: schema, Name: row["name"]}, "Create View"); err != nil {
			return err
		}
	}
	return nil
}

func (r *objectReader) readRoutines(ctx context.Context, schema string) error {
	kinds := []rowproof.ObjectKind{rowproof.ObjectFunction, rowproof.ObjectProcedure}
	query := "SELECT ROUTINE_SCHEMA AS db, ROUTINE_NAME AS name, ROUTINE_TYPE AS type FROM information_schema.ROUTINES" +
		inSchema("ROUTINE_SCHEMA", schema) + " ORDER BY 3, 2"
	listed, err := r.list(ctx, schema, query, kinds...)
	if err != nil {
		return err
	}
	if !r.unrestricted && !seesEveryRoutine(r.grants, schema, r.view.sessions[0].MariaDB) {
		for _, kind := range kinds {
			r.lack(kind, schema, "", missingGrant(kind, schema))
		}
	}
	for _, row := range sameSchema(listed, schema) {
		switch name := row["name"]; row["type"] {
		case "FUNCTION":
			err = r.define(ctx, rowproof.Object{Kind: rowproof.ObjectFunction, Schema: schema, Name: name}, "Create Function")
		case "PROCEDURE":
			err = r.define(ctx, rowproof.Object{Kind: rowproof.ObjectProcedure, Schema: schema, Name: name}, "Create Procedure")
		case "PACKAGE":
			r.lack(rowproof.ObjectPackage, schema, name, "a snapshot holds no packages")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *objectReader) readTriggers(ctx context.Context, schema string) error {
	query := "SELECT TRIGGER_SCHEMA AS db, TRIGGER_NAME AS name, EVENT_OBJECT_TABLE AS owner FROM information_schema.TRIGGERS" +
		inSchema("EVENT_OBJECT_SCHEMA", schema) + " ORDER BY EVENT_OBJECT_TABLE, EVENT_MANIPULATION, ACTION_TIMING, ACTION_ORDER"
	listed, err := r.list(ctx, schema, query, rowproof.ObjectTrigger)
	if err != nil {
		return err
	}
	mayHide := func(table rowproof.TableName) bool { return table.Schema == schema && !grantsTrigger(r.grants, table) }
	if !r.unrestricted && slices.ContainsFunc(r.view.names, mayHide) {
		r.lack(rowproof.ObjectTrigger, schema, "", missingGrant(rowproof.ObjectTrigger, schema))
	}
	for _, row := range sameSchema(listed, schema) {
		trigger := rowproof.Object{Kind: rowproof.ObjectTrigger, Schema: schema, Name: row["name"], Table: row["owner"]}
		if err := r.define(ctx, trigger, "SQL Original Statement"); err != nil {
			return err
		}
	}
	return nil
}

// readEvents uses SHOW, which refuses a user to whom information_schema would show nothing.
func (r *objectReader) readEvents(ctx context.Context, schema string) error {
	listed, err := r.list(ctx, schema, "SHOW EVENTS FROM "+sqltext.Name(schema), rowproof.ObjectEvent)
	if err != nil {
		return err
	}
	for _, row := range listed {
		if err := r.define(ctx, rowproof.Object{Kind: rowproof.ObjectEvent, Schema: schema, Name: row["Name"]}, "Create Event"); err != nil {
			return err
		}
	}
	return nil
}

// seesEveryRoutine reports whether information_schema lists all of a database's routines to the user.
func seesEveryRoutine(grants [][]string, schema string, mariaDB bool) bool {
	sees := false
	for _, line := range grants {
		g, ok := parseGrant(line[0])
		if !ok {
			continue
		}
		l := sqltext.Lexer{Text: line[0]}
		privileges, _ := l.Until("ON")
		onServer := g.schema.Is("*")
		onDatabase := g.table.Is("*") && (g.schema.Text == schema || matchesGrant(g.schema.Text, schema))
		// MySQL 8 has no such table, so only a grant that names it counts there.
		onProc := g.schema.Text == "mysql" && (g.table.Text == "proc" || mariaDB && g.table.Is("*"))
		switch {
		case g.revokes && onDatabase:
			return false
		case g.revokes:
		case (onServer || onProc) && privileges.Has("ALL,SELECT,SHOW_ROUTINE"):
			sees = true
		case (onServer || onDatabase) && privileges.Has("ALL,EXECUTE,ALTER ROUTINE,CREATE ROUTINE"):
			sees = true
		}
	}
	return sees
}
