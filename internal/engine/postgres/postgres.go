// Package postgres reads PostgreSQL 14 or later.
//
// One connection holds a REPEATABLE READ snapshot and watches the server. Each
// statement runs in a transaction of its own that imports the snapshot, so a
// table is locked only while it is being read.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/engine"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/dialect"
)

const (
	addressForm        = "postgres://user:password@host:port/database?schema=NAME"
	begin              = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	defaultConnections = 4
	leastVersion       = 14
	connectTime        = 30 * time.Second
	cleanupTime        = 5 * time.Second
	// transactionTimeoutVersion is the first that has that setting.
	transactionTimeoutVersion = 17
)

type database struct {
	config  *pgconn.Config
	dialect *dialect.Dialect
	schema  string
	// version is the server's major one.
	version  int
	patience patience
	badge    badge
	// prelude starts a transaction in the shared snapshot.
	prelude string
	// idle has a place for each connection, which is nil until it is needed.
	idle chan *reader

	holder *pgconn.PgConn
	// life ends, with its cause, if the holder is lost.
	life     context.Context
	end      context.CancelCauseFunc
	watching sync.WaitGroup
	mu       sync.Mutex
	running  map[*statement]bool
}

// parse lets libpq's variables and password file fill in what the address leaves open.
func parse(address string) (config *pgconn.Config, schema string, _ error) {
	u, err := engine.ParseURL(address, addressForm)
	if err != nil {
		return nil, "", err
	}
	if config, err = pgconn.ParseConfig(u.String()); err != nil {
		return nil, "", errors.New("an option of the address, or a PG* variable, is not valid or names a file that cannot be read. Write " + addressForm)
	}
	params := config.RuntimeParams
	schema, params["application_name"] = cmp.Or(params["schema"], params["search_path"]), cmp.Or(params["application_name"], "rowproof")
	delete(params, "schema")
	delete(params, "search_path")
	return config, schema, nil
}

// Same reports whether two addresses would pair each table with itself.
func Same(a, b string) bool { return locate(a).Overlaps(locate(b)) }

func locate(address string) engine.Location {
	c, schema, err := parse(address)
	if err != nil {
		return engine.Location{}
	}
	return engine.Location{User: c.User, Host: c.Host, Port: strconv.Itoa(int(c.Port)), Database: cmp.Or(c.Database, c.User), Schema: schema}
}

// Open connects to the server, and opens no snapshot yet.
func Open(ctx context.Context, address string, connections int) (engine.Database, error) {
	return open(ctx, address, connections, patience{silence: 30 * time.Second, frozen: time.Minute})
}

func open(ctx context.Context, address string, connections int, wait patience) (_ engine.Database, err error) {
	db := &database{dialect: dialect.Lookup(dialect.PostgreSQL), patience: wait, badge: newBadge(), running: make(map[*statement]bool)}
	if db.config, db.schema, err = parse(address); err != nil {
		return nil, err
	}
	db.config.ConnectTimeout = cmp.Or(db.config.ConnectTimeout, connectTime)
	if db.holder, err = db.dial(ctx, nil); err != nil {
		return nil, err
	}
	db.version = majorVersion(db.holder)
	if db.version > 0 && db.version < leastVersion {
		hangUp(ctx, db.holder)
		return nil, fmt.Errorf("the server is PostgreSQL %d, and rowproof needs %d or later", db.version, leastVersion)
	}
	db.idle = make(chan *reader, cmp.Or(connections, min(work.Threads(0), defaultConnections)))
	for range cap(db.idle) {
		db.idle <- nil
	}
	return db, nil
}

// Hold opens the snapshot.
func (db *database) Hold(ctx context.Context) error {
	// The holder may not be idle for long, so its transaction begins last.
	reaper, err := db.dial(ctx, nil)
	if err != nil {
		return err
	}
	if err := db.export(ctx); err != nil {
		hangUp(ctx, reaper)
		return err
	}
	db.life, db.end = context.WithCancelCause(context.WithoutCancel(ctx))
	db.watching.Go(db.watch)
	db.watching.Go(func() { db.keepReaper(reaper) })
	return nil
}

func (db *database) isHeld() bool { return db.life != nil }

// beginOnHolder runs the first statements of a transaction, before the snapshot is held.
func (db *database) beginOnHolder(ctx context.Context, then string) ([]*pgconn.Result, error) {
	whenFrozen := fmt.Sprintf("SET LOCAL idle_in_transaction_session_timeout = %d", db.patience.frozen.Milliseconds())
	sql := begin + "; " + db.settings() + "; " + whenFrozen + "; " + then
	results, err := db.exchange(ctx, db.holder, sql)
	if err == nil || !db.holder.IsClosed() || ctx.Err() != nil {
		return results, err
	}
	// idle_session_timeout or a firewall may have ended it while the other side was described.
	again, err := db.dial(ctx, nil)
	if err != nil {
		return nil, err
	}
	db.holder = again
	return db.exchange(ctx, db.holder, sql)
}

// briefly runs f in a transaction of its own, before the snapshot is held.
func (db *database) briefly(ctx context.Context, f func(context.Context, engine.Querier) error) error {
	if _, err := db.beginOnHolder(ctx, ""); err != nil {
		return err
	}
	limited, cancel := context.WithTimeoutCause(ctx, db.patience.silence, db.stalled())
	defer cancel()
	err := f(limited, querier(db.holder))
	if err != nil && limited.Err() != nil {
		return context.Cause(limited)
	}
	_, errEnd := db.exchange(ctx, db.holder, "ROLLBACK")
	return cmp.Or(err, errEnd)
}

// dial has the connection's reads noted in waiting, unless that is nil.
func (db *database) dial(ctx context.Context, waiting *waiting) (*pgconn.PgConn, error) {
	config := db.config.Copy()
	if waiting != nil {
		config.DialFunc = timeReads(config.DialFunc, waiting)
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	return conn, nil
}

// settings last for one transaction, so that they also hold, and do not stay, behind a pooler.
func (db *database) settings() string {
	all := append([]string{
		"SET search_path = pg_catalog", "SET statement_timeout = 0", "SET idle_in_transaction_session_timeout = 0", "SET lock_timeout = '120s'",
		"SET max_parallel_workers_per_gather = 0", "SET jit = off", // --threads says how much of the server to use
	}, db.dialect.Session...)
	if db.version >= transactionTimeoutVersion {
		all = append(all, "SET transaction_timeout = 0")
	}
	return strings.ReplaceAll(strings.Join(all, "; "), "SET ", "SET LOCAL ")
}

// majorVersion reads 18 from "18.6 (Debian)" and from "18beta1". It gives 0 if the server does not say.
func majorVersion(conn *pgconn.PgConn) (major int) {
	_, _ = fmt.Sscanf(conn.ParameterStatus("server_version"), "%d", &major)
	return major
}

func (db *database) export(ctx context.Context) error {
	results, err := db.beginOnHolder(ctx, "SELECT pg_export_snapshot(), "+db.badge.ofHolder())
	if err != nil {
		return fmt.Errorf("begin the read-only transaction: %w", err)
	}
	snapshot := string(results[len(results)-1].Rows[0][0])
	db.prelude = begin + "; SET TRANSACTION SNAPSHOT " + db.dialect.String(snapshot) + "; " + db.settings() + "; SELECT pg_backend_pid(), " + db.badge.ofReader()
	return nil
}

func (db *database) Dialect() *dialect.Dialect { return db.dialect }
func (db *database) Connections() int          { return cap(db.idle) }

func (db *database) Pays(ctx context.Context, bytes int64) string {
	host := db.config.Host
	loopback := host == "localhost" || strings.HasPrefix(host, "/") || net.ParseIP(host).IsLoopback()
	return rows.Distance(ctx, bytes, loopback, func(ctx context.Context) (took time.Duration, err error) {
		err = db.within(ctx, errors.New("the ping was cut off"), func(ctx context.Context, query engine.Querier) error {
			began := time.Now()
			_, err := query.All(ctx, "SELECT 1")
			took = time.Since(began)
			return err
		})
		return took, err
	})
}

// within runs f in the snapshot. If DDL comes to wait behind it, it ends with the error yielded.
func (db *database) within(ctx context.Context, yielded error, f func(context.Context, engine.Querier) error) (err error) {
	if !db.isHeld() {
		return db.briefly(ctx, f)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(db.life, func() { cancel(context.Cause(db.life)) })()
	var conn *reader
	select {
	case conn = <-db.idle:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() {
		if err != nil && conn != nil { // closing it is the one sure way to end its statement and free its locks
			hangUp(ctx, conn.PgConn)
			conn = nil
		}
		if db.idle <- conn; err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	conn, pid, err := db.join(ctx, conn)
	if err != nil {
		return err
	}
	done := db.track(&statement{pid: pid, waiting: conn.waiting, end: cancel, yielded: yielded})
	err = f(ctx, querier(conn.PgConn))
	done()
	if err == nil {
		_, err = db.exchange(ctx, conn.PgConn, "ROLLBACK")
	}
	return err
}

// join begins a transaction in the snapshot, on an idle connection or else on a new one.
func (db *database) join(ctx context.Context, idle *reader) (conn *reader, pid string, err error) {
	if conn = idle; conn == nil {
		conn = &reader{waiting: new(waiting)}
		if conn.PgConn, err = db.dial(ctx, conn.waiting); err != nil {
			return nil, "", err
		}
	}
	results, err := db.exchange(ctx, conn.PgConn, db.prelude)
	if err == nil {
		return conn, string(results[len(results)-1].Rows[0][0]), nil
	}
	hangUp(ctx, conn.PgConn)
	if idle != nil && ctx.Err() == nil { // idle_session_timeout or a firewall may have ended it
		return db.join(ctx, nil)
	}
	return nil, "", fmt.Errorf("join the read-only transaction: %w", err)
}

func querier(conn *pgconn.PgConn) engine.Querier {
	return func(ctx context.Context, sql string, emit func([][]byte) error) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		result := conn.ExecParams(ctx, sql, nil, nil, nil, nil)
		for result.NextRow() {
			if err := cmp.Or(emit(result.Values()), ctx.Err()); err != nil {
				cancel() // or Close would read all the rest
				_, _ = result.Close()
				return err
			}
		}
		_, err := result.Close()
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Routine == "check_enable_rls" {
			return fmt.Errorf("%w. Connect as a role with BYPASSRLS", err)
		}
		return err
	}
}

// hangUp closes a connection, and waits until the server has been asked to cancel what it was running.
func hangUp(ctx context.Context, conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
	defer cancel()
	if conn.IsClosed() { // its cleanup would otherwise read the rest of the rows
		_ = conn.Conn().Close()
	}
	_ = conn.Close(ctx)
	select {
	case <-conn.CleanupDone():
	case <-ctx.Done():
	}
}

func (db *database) Close(ctx context.Context) {
	if db.isHeld() {
		db.end(errors.New("the read-only transaction has ended"))
	}
	db.watching.Wait()
	for range cap(db.idle) {
		if conn := <-db.idle; conn != nil {
			hangUp(ctx, conn.PgConn)
		}
		db.idle <- nil
	}
	hangUp(ctx, db.holder)
}
