// Package sqlite reads an SQLite file, in one read-only transaction.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/engine"
	"github.com/rowproof/rowproof/internal/sql/dialect"
)

const schema = "main"

type database struct {
	pool     *sql.DB
	dialect  *dialect.Dialect
	obstacle string
	bytes    int64
	unlocked *unlocked

	mu   sync.Mutex
	conn *sql.Conn
}

// connector has a driver of its own, so that the functions are not registered for the whole program.
type connector struct {
	driver driver.Driver
	name   string
}

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.name) }
func (c connector) Driver() driver.Driver                        { return c.driver }

// Same reports whether two addresses name one file.
func Same(a, b string) bool {
	first, errFirst := os.Stat(pathOf(a))
	second, errSecond := os.Stat(pathOf(b))
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// pathOf gives the file of sqlite:FILE.
func pathOf(address string) string { return strings.TrimPrefix(address[len("sqlite:"):], "//") }

// Open opens sqlite:FILE. It reads on one connection, however many are allowed.
func Open(ctx context.Context, address string, _ int) (_ engine.Database, err error) {
	path := pathOf(address)
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return nil, fmt.Errorf("there is no file %q. Write the address as sqlite:FILE", path)
	}
	own, errDriver := newDriver()
	absolute, errPath := filepath.Abs(path)
	if err := errors.Join(errDriver, errPath); err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: "mode=ro&_pragma=busy_timeout(30000)&_pragma=trusted_schema(0)"}
	db := &database{dialect: dialect.Lookup(dialect.SQLite)}
	reading, unlocking := connector{own, name.String()}, connector{own, name.String() + "&immutable=1"}
	if db.unlocked = leaveUnlocked(ctx, unlocking, path, info); db.unlocked != nil {
		reading = unlocking
	}
	db.pool = sql.OpenDB(reading)
	var encoding [][]string
	if db.conn, err = db.pool.Conn(ctx); err == nil { // the count proves that the file is SQLite's
		encoding, err = db.all(ctx, "SELECT encoding, (SELECT COUNT(*) FROM sqlite_schema) FROM pragma_encoding")
	}
	if err != nil {
		db.Close(ctx)
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	if db.bytes = info.Size(); encoding[0][0] != "UTF-8" {
		db.obstacle = "the file's encoding is not UTF-8"
	}
	return db, nil
}

// Hold begins the transaction. Its first read fixes what it sees.
func (db *database) Hold(ctx context.Context) error {
	if _, err := db.conn.ExecContext(ctx, "BEGIN"); err != nil {
		return err
	}
	_, err := db.all(ctx, "SELECT COUNT(*) FROM sqlite_schema")
	return err
}

func (db *database) query(ctx context.Context, statement string, emit func([][]byte) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	err := engine.Through(db.conn.QueryContext)(ctx, statement, emit)
	return cmp.Or(db.unlocked.check(), err)
}

func (db *database) all(ctx context.Context, statement string) ([][]string, error) {
	return engine.Querier(db.query).All(ctx, statement)
}

func (db *database) Dialect() *dialect.Dialect       { return db.dialect }
func (*database) Connections() int                   { return 1 }
func (*database) Pays(context.Context, int64) string { return "" }

func (db *database) Close(context.Context) {
	if db.conn != nil {
		_ = db.conn.Close()
	}
	_ = db.pool.Close()
}

func (db *database) List(ctx context.Context) (_ string, tables []rowproof.TableName, err error) {
	rows, err := db.all(ctx, `SELECT name FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', 'virtual') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`)
	for _, row := range rows {
		tables = append(tables, rowproof.TableName{Schema: schema, Table: row[0]})
	}
	return schema, tables, err
}

func (db *database) Describe(ctx context.Context, name rowproof.TableName) (*engine.Table, error) {
	t := &engine.Table{TableName: name, From: db.dialect.Quote(name.Table), Query: db.query, Obstacle: db.obstacle, Bytes: db.bytes}
	info := "FROM pragma_table_xinfo(" + db.dialect.String(name.Table) + ")"
	columns, err := db.all(ctx, "SELECT name, type, `notnull`, hidden "+info+" WHERE hidden <> 1 ORDER BY cid")
	if err != nil {
		return nil, err
	}
	for _, row := range columns {
		column := dialect.Column{Name: row[0], Type: db.declared(row[1]), NotNull: row[2] == "1"}
		if row[3] != "0" {
			t.Generated = append(t.Generated, column)
		} else {
			t.Columns = append(t.Columns, column)
		}
	}
	// It is not Unique: it may hold NULL, or both 1 and '1'.
	key, err := db.all(ctx, "SELECT name "+info+" WHERE pk > 0 ORDER BY pk")
	t.Key = slices.Concat(key...)
	return t, err
}

// declared reads a declared type as other engines would, and else by SQLite's rules of affinity.
func (db *database) declared(native string) dialect.Type {
	t := db.dialect.ParseType(native)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(t.Base, part) })
	}
	switch {
	case t.Kind == dialect.Int, t.Kind == dialect.Other && has("int"):
		t.Kind, t.Size = dialect.Int, 64
	case t.Kind == dialect.Float, t.Kind == dialect.Other && has("real", "float", "double"):
		t.Kind = dialect.Double
	case t.Kind == dialect.Other && has("blob"):
		t.Kind = dialect.Bytes
	case t.Kind == dialect.Nested:
		t.Kind = dialect.Other
	}
	return t
}
