package kinds

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/engine"
	"github.com/rowproof/rowproof/internal/engine/postgres"
	"github.com/rowproof/rowproof/internal/engine/sqlite"
	"github.com/rowproof/rowproof/internal/engine/trino"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/sql/dialect"
)

// database is a kind of source that runs SQL, other than MySQL.
type database struct {
	// name is its dialect's.
	name    string
	schemes []string
	// open takes the most connections to read on, or 0 for the default.
	open func(ctx context.Context, address string, connections int) (engine.Database, error)
	// same reports whether two of its addresses would pair each table with itself.
	same func(a, b string) bool
}

// databases go by their schemes. The address of any other server is taken for MySQL's, whose error gives the right form.
func databases() []database {
	return []database{
		{dialect.PostgreSQL, []string{"postgres", "postgresql"}, postgres.Open, postgres.Same},
		{dialect.SQLite, []string{"sqlite"}, sqlite.Open, sqlite.Same},
		{dialect.Trino, []string{"trino"}, trino.Open, trino.Same},
	}
}

func databaseAt(address locate.Address) (_ database, found bool) {
	for _, d := range databases() {
		if slices.Contains(d.schemes, address.Scheme()) {
			return d, true
		}
	}
	return database{}, false
}

// Engine names the dialect of an address. It gives "" for MySQL and for files.
func Engine(address locate.Address) string {
	d, _ := databaseAt(address)
	return d.name
}

// OpenDatabase opens an address that [locate.Address.IsDatabase]. Its errors do not name the side.
func OpenDatabase(ctx context.Context, address locate.Address, opts Options) (rows.Source, error) {
	d, found := databaseAt(address)
	if !found {
		return live.OpenSource(ctx, address.Text(), opts.Called, live.Options{
			Connections: opts.Threads, Lock: opts.Lock, Limits: opts.Limits, Memory: opts.Memory, TempDir: opts.TempDir,
		})
	}
	db, err := d.open(ctx, address.Text(), opts.Threads)
	if err != nil {
		return nil, err
	}
	return engine.NewSource(ctx, db, engine.Options{Called: opts.Called, Limits: opts.Limits, Lock: opts.Lock})
}

// PositionAt gives a MySQL server's position after the last transaction that was committed by a time.
func PositionAt(ctx context.Context, address locate.Address, when time.Time, opts Options) (rowproof.Position, error) {
	if _, isOther := databaseAt(address); isOther || !address.IsDatabase() {
		return rowproof.Position{}, errors.New("only the binary log of a MySQL server can turn a time into a position. Give a GTID set instead")
	}
	return live.PositionAt(ctx, address.Text(), when, live.Options{Limits: opts.Limits})
}

// SameDatabase reports whether two addresses would pair each table of a database with itself.
func SameDatabase(a, b locate.Address) bool {
	if d, found := databaseAt(a); found {
		return d.name == Engine(b) && d.same(a.Text(), b.Text())
	}
	first, errFirst := conn.ParseAddress(a.Text())
	second, errSecond := conn.ParseAddress(b.Text())
	return errFirst == nil && errSecond == nil && first.Same(second)
}

// MySQLDatabase gives the database that a MySQL address names. For anything else it gives "".
func MySQLDatabase(address locate.Address) string {
	parsed, err := conn.ParseAddress(address.Text())
	if err != nil {
		return ""
	}
	return parsed.Database()
}
