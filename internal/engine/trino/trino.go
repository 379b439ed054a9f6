// Package trino reads a catalog of Trino. An Iceberg table is pinned to one
// snapshot. Any other is read as it is at each statement.
package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/engine"
	"github.com/rowproof/rowproof/internal/sql/dialect"
)

const (
	addressForm = "trino://user@host:port/catalog/schema"
	// longestQuery leaves the limit to --timeout.
	longestQuery = 365 * 24 * time.Hour
	retryTime    = 15 * time.Second
)

type database struct {
	pool                       *sql.DB
	client                     *http.Client
	query                      engine.Querier
	dialect                    *dialect.Dialect
	catalog, schema, connector string
}

func parse(address string) (*url.URL, *trino.Config, error) {
	u, err := engine.ParseURL(address, addressForm)
	if err != nil {
		return nil, nil, err
	}
	options := u.Query()
	_, secret := u.User.Password()
	if u.Scheme = "http"; secret || options.Has("accessToken") || u.Port() == "443" || strings.EqualFold(options.Get("ssl")+options.Get("SSL"), "true") {
		u.Scheme = "https"
	}
	config, err := trino.ParseDSN(u.String())
	if err != nil || config.Catalog == "" || u.User.Username() == "" || u.Hostname() == "" {
		return nil, nil, errors.New("the address lacks a user, a host or a catalog, or an option is not valid. Write " + addressForm)
	}
	return u, config, nil
}

// Same reports whether two addresses would pair each table with itself.
func Same(a, b string) bool { return locate(a).Overlaps(locate(b)) }

func locate(address string) engine.Location {
	u, config, err := parse(address)
	if err != nil {
		return engine.Location{}
	}
	return engine.Location{User: u.User.Username(), Host: u.Hostname(), Port: u.Port(), Database: strings.ToLower(config.Catalog), Schema: strings.ToLower(config.Schema)}
}

// Open connects. It uses HTTPS with a password, a token, port 443 or ssl=true. The other options are the Go client's.
func Open(ctx context.Context, address string, _ int) (engine.Database, error) {
	return open(ctx, address, mostSilence)
}

func open(ctx context.Context, address string, silence time.Duration) (engine.Database, error) {
	u, config, err := parse(address)
	if err != nil {
		return nil, err
	}
	config.Source, config.TimeZone, config.QueryTimeout = "rowproof", "UTC", new(longestQuery)
	config.RequestRetryTimeout = cmp.Or(config.RequestRetryTimeout, new(retryTime))
	db := &database{dialect: dialect.Lookup(dialect.Trino), catalog: strings.ToLower(config.Catalog), schema: strings.ToLower(config.Schema)}
	if err := db.connect(config, silence); err != nil {
		return nil, err
	}
	found, err := db.query.All(ctx, "SELECT connector_name FROM system.metadata.catalogs WHERE catalog_name = "+db.dialect.String(db.catalog))
	if err != nil || len(found) != 1 {
		db.Close(ctx)
		if err == nil {
			err = fmt.Errorf("there is no catalog %s", db.catalog)
		}
		return nil, fmt.Errorf("connect to %s: %w", u.Host, err)
	}
	if db.connector = found[0][0]; db.connector == "hive" { // by default it would round times to milliseconds
		db.Close(ctx)
		own := config.SessionProperties
		config.SessionProperties = map[string]string{db.catalog + ".timestamp_precision": "NANOSECONDS"}
		maps.Copy(config.SessionProperties, own)
		if err := db.connect(config, silence); err != nil {
			return nil, err
		}
	}
	return db, nil
}

func (db *database) connect(config *trino.Config, silence time.Duration) error {
	connector, err := trino.NewConnector(config) // which checks the options as they were given
	if err == nil {
		config, err = withTimeouts(*config, silence)
	}
	if err == nil {
		connector, err = trino.NewConnector(config)
	}
	if err != nil {
		return errors.New("an option of the address is not valid, or names a file that cannot be read")
	}
	db.client, db.pool = config.HTTPClient, sql.OpenDB(connector)
	db.query = engine.Through(db.pool.QueryContext)
	return nil
}

func (db *database) Dialect() *dialect.Dialect       { return db.dialect }
func (*database) Connections() int                   { return 1 }
func (*database) Pays(context.Context, int64) string { return "Trino is a cluster" }

// Hold does nothing: Trino has no snapshot of several tables. Describe pins each Iceberg table.
func (*database) Hold(context.Context) error { return nil }

func (db *database) Close(context.Context) {
	_ = db.pool.Close()
	db.client.CloseIdleConnections()
}

func (db *database) List(ctx context.Context) (_ string, tables []rowproof.TableName, err error) {
	condition := "table_schema <> 'information_schema'"
	if db.schema != "" {
		condition = "table_schema = " + db.dialect.String(db.schema)
	}
	rows, err := db.query.All(ctx, "SELECT table_schema, table_name FROM "+db.dialect.Quote(db.catalog)+".information_schema.tables WHERE table_type = 'BASE TABLE' AND "+condition)
	for _, row := range rows {
		tables = append(tables, rowproof.TableName{Schema: row[0], Table: row[1]})
	}
	if len(rows) == 0 && err == nil && db.schema != "" { // this fails if there is no such schema
		_, err = db.query.All(ctx, "SHOW TABLES FROM "+db.dialect.Quote(db.catalog, db.schema))
	}
	slices.SortFunc(tables, rowproof.TableName.Compare)
	return db.schema, tables, err
}

func (db *database) Describe(ctx context.Context, name rowproof.TableName) (*engine.Table, error) {
	t := &engine.Table{TableName: name, Catalog: db.catalog, From: db.dialect.Quote(db.catalog, name.Schema, name.Table), Query: db.query}
	columns, err := db.query.All(ctx, "SHOW COLUMNS FROM "+t.From)
	if err != nil {
		return nil, err
	}
	for _, row := range columns {
		t.Columns = append(t.Columns, dialect.Column{Name: row[0], Type: db.dialect.ParseType(row[1])})
	}
	if db.connector == "iceberg" {
		err = db.pin(ctx, t)
	}
	return t, err
}
