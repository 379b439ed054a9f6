package live

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// ErrHiddenTables reports grants under which a run could lack tables, and not know it.
var ErrHiddenTables = errors.New("the user cannot see every table")

// CheckVisible fails with [ErrHiddenTables] if the user's grants may hide tables of a scope.
func CheckVisible(ctx context.Context, s *conn.Session, scope rowproof.Scope) error {
	database, listed, err := listTables(ctx, s)
	if err != nil {
		return err
	}
	return checkVisible(ctx, s, database, listed, func(schema string) bool { return pattern.Reaches(scope, schema) })
}

// checkVisible fails if the run reaches into a database that the user may read
// only in part: information_schema leaves out the rest without a word.
// database is the address's, and listed are the tables that the user sees.
func checkVisible(ctx context.Context, s *conn.Session, database string, listed []rowproof.TableName, reaches func(schema string) bool) error {
	schemas := []string{database}
	if database == "" {
		everything, err := maySelectAll(ctx, s, "rowproof absent")
		if err != nil {
			return err
		}
		if !everything && reaches(pattern.Unseen) {
			return fmt.Errorf("%w, since it lacks SELECT ON *.*. Name the database in the address", ErrHiddenTables)
		}
		schemas = schemasOf(listed)
		if everything {
			if schemas, err = revokedSchemas(ctx, s); err != nil {
				return err
			}
		}
	}
	for _, schema := range schemas {
		if mysqltext.IsSystemSchema(schema) && database == "" || !reaches(schema) {
			continue
		}
		whole, err := maySelectAll(ctx, s, schema)
		if err != nil {
			return err
		}
		if !whole {
			privilege := "SELECT ON " + sqltext.Name(schema) + ".*"
			return fmt.Errorf("%w, since it lacks %s. %s", ErrHiddenTables, privilege, s.Grantee(ctx).Needs(privilege))
		}
	}
	return nil
}

// maySelectAll reports whether the user may read a whole database. Only such a user is told that a table does not exist.
func maySelectAll(ctx context.Context, s *conn.Session, schema string) (bool, error) {
	_, err := s.Query(ctx, "SELECT 1 FROM "+sqltext.Table(schema, "rowproof absent")+" LIMIT 0")
	switch {
	case conn.Denied(err):
		return false, nil
	case err == nil, conn.Missing(err):
		return true, nil
	}
	return false, fmt.Errorf("check the user's grants: %w", err)
}

var partialRevoke = regexp.MustCompile("^REVOKE .* ON (`(?:[^`]|``)*`)\\.\\* FROM ")

// revokedSchemas names the databases that MySQL's partial_revokes has taken out of a grant on *.*.
func revokedSchemas(ctx context.Context, s *conn.Session) (schemas []string, err error) {
	grants, err := s.Query(ctx, "SHOW GRANTS")
	if conn.Code(err) != 0 { // as under skip-grant-tables, where nothing is hidden
		return nil, nil
	}
	for _, grant := range grants {
		if found := partialRevoke.FindStringSubmatch(grant[0]); found != nil {
			schemas = append(schemas, sqltext.Unquote(found[1]))
		}
	}
	return schemas, err
}

// schemasOf gives the databases of tables that are in order.
func schemasOf(tables []rowproof.TableName) []string {
	var schemas []string
	for _, name := range tables {
		schemas = append(schemas, name.Schema)
	}
	return slices.Compact(schemas)
}

// scopeOfGrant names the database of some tables, or all databases if they have several.
func scopeOfGrant(tables []rowproof.TableName) string {
	if schemas := schemasOf(tables); len(schemas) == 1 {
		return sqltext.Name(schemas[0]) + ".*"
	}
	return "*.*"
}
