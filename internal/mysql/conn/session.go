package conn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
)

// cleanupTimeout bounds the statements that must run after a cancellation.
const cleanupTimeout = 3 * time.Second

// Session is one connection, set up to print values in the digest's form.
// Its statements take turns.
type Session struct {
	// MariaDB is set when the server is not MySQL.
	MariaDB bool

	address Address // of a borrowed connection, it has no config
	conn    *sql.Conn
	own     *sql.DB       // nil for a borrowed connection
	packets *packetReader // nil when row packets cannot be reached
	restore string        // undoes our settings on a borrowed connection

	stopKeepAlive func()
	statements    atomic.Int64
	// These say why the connection was lost, if it is.
	stalled, suspended atomic.Bool

	// hasBatched is set once the server has agreed to batches, and refusesBatches if it has not.
	hasBatched, refusesBatches atomic.Bool

	// turn is full during a statement, and guards the next four.
	turn   chan struct{}
	broken bool
	// abandoned is set when a statement may still be running.
	abandoned bool
	// fused is set while net_write_timeout is lifted.
	fused bool
	// takesSeveral is set while the server would run several statements of one request.
	takesSeveral bool

	// The rest is for a connection of our own.
	socket *socket
	// wire is socket, or TLS on top of it. It is nil if that cannot be reached.
	wire               net.Conn
	tag                string
	compressed, closed bool
	// followsFuse is set after the set-up, which would undo what followFuse did.
	followsFuse bool
}

func newSession(address Address) *Session {
	return &Session{address: address, turn: make(chan struct{}, 1), stopKeepAlive: func() {}}
}

// Borrow takes a connection from the caller's pool. Close hands it back as it was.
func Borrow(ctx context.Context, db *sql.DB) (*Session, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("connect: %w", err)
	}
	s := newSession(Address{run: newRun(), patience: defaultPatience})
	s.conn = conn
	if err := s.configure(ctx); err != nil {
		s.broken = true
		s.Close(ctx)
		return nil, fmt.Errorf("set up the session: %w", err)
	}
	s.startKeepAlive(ctx)
	return s, nil
}

// Close ends the session's transaction and releases its connection, even if ctx has ended.
func (s *Session) Close(ctx context.Context) {
	if s.own != nil {
		s.Abandon(ctx)
		return
	}
	s.stopKeepAlive()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if s.broken || s.Rollback(ctx) != nil || s.Exec(ctx, s.restore) != nil {
		// A connection that we could not restore must not serve the caller again.
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = s.conn.Close()
}

// Abandon closes a session of our own, and ends any statement of its on the server. A borrowed one waits for Close.
func (s *Session) Abandon(ctx context.Context) {
	if s.own == nil {
		return
	}
	if s.Drop(); s.abandoned && !s.closed {
		s.endAbandoned(ctx)
	}
	s.closed = true
}

// Drop closes a session of our own, and leaves any statement of its to end by itself.
func (s *Session) Drop() {
	s.address.run.overseer.CompareAndSwap(s, nil)
	s.stopKeepAlive()
	if !s.tryTurn() { // an overseer may be in use
		s.Sever()
		s.turn <- struct{}{}
	}
	defer s.endTurn()
	_ = s.conn.Close()
	_ = s.own.Close()
}

func (s *Session) tryTurn() bool {
	select {
	case s.turn <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s *Session) endTurn() { <-s.turn }

// use runs one statement in its turn, and notes how it did. text is its SQL.
func (s *Session) use(ctx context.Context, text string, statement func() error) error {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer s.endTurn()
	s.statements.Add(1)
	if s.broken {
		return s.explain(errLost)
	}
	err := s.followFuse(ctx)
	if err == nil {
		err = s.confine(ctx, text)
	}
	if err == nil {
		err = statement()
	}
	if !breaksSession(err) {
		return err
	}
	s.abandoned = true
	return s.explain(err)
}

// explain puts a failure of the connection into our words.
func (s *Session) explain(err error) error {
	severed := errors.Is(err, errLost) && errors.Is(err, net.ErrClosed)
	if severed || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) {
		err = errLost
	}
	switch {
	case s.suspended.Load() && errors.Is(err, errLost):
		return ErrSuspended
	case s.stalled.Load():
		return ErrStalled
	}
	return err
}

// Rollback ends the session's transaction, whatever completion_type says.
func (s *Session) Rollback(ctx context.Context) error {
	return s.Exec(ctx, "ROLLBACK AND NO CHAIN NO RELEASE")
}

// Exec runs a statement that returns no rows.
func (s *Session) Exec(ctx context.Context, statement string) error {
	return s.use(ctx, statement, func() error {
		_, err := s.conn.ExecContext(ctx, s.tagged(statement))
		return err
	})
}

// Query returns a small result whole. A NULL reads as "".
func (s *Session) Query(ctx context.Context, query string) ([][]string, error) {
	_, rows, err := s.query(ctx, query)
	return rows, err
}

// Records is like Query, but gives each row by the names of its columns.
func (s *Session) Records(ctx context.Context, query string) (records []map[string]string, err error) {
	names, rows, err := s.query(ctx, query)
	for _, row := range rows {
		record := make(map[string]string)
		for i, name := range names {
			record[name] = row[i]
		}
		records = append(records, record)
	}
	return records, err
}

func (s *Session) query(ctx context.Context, query string) (names []string, result [][]string, err error) {
	err = s.use(ctx, query, func() error {
		names, result, err = s.readAll(ctx, query)
		return err
	})
	return names, result, err
}

func (s *Session) readAll(ctx context.Context, query string) (names []string, result [][]string, err error) {
	rows, err := s.conn.QueryContext(ctx, s.tagged(query))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = rows.Close() }()
	if names, err = rows.Columns(); err != nil {
		return nil, nil, err
	}
	cells := make([]sql.NullString, len(names))
	targets := make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
		}
		result = append(result, row)
	}
	return names, result, rows.Err()
}

var errNoRow = errors.New("the server answered a SELECT of variables with no row")

// selectValues has a LIMIT, which overrides the caller's sql_select_limit.
func selectValues(expressions ...string) string {
	return "SELECT " + strings.Join(expressions, ", ") + " LIMIT 1"
}

// Values selects expressions that need no table.
func (s *Session) Values(ctx context.Context, expressions ...string) ([]string, error) {
	rows, err := s.Query(ctx, selectValues(expressions...))
	if err != nil {
		return nil, err
	}
	if len(rows) != 1 {
		return nil, errNoRow
	}
	return rows[0], nil
}

// ValuesInTurn is like Values, but the server takes each only when it has given the one before.
func (s *Session) ValuesInTurn(ctx context.Context, expressions ...string) (values []string, _ error) {
	var queries []string
	for _, expression := range expressions {
		queries = append(queries, selectValues(expression))
	}
	answers, err := s.QueriesUntilRefused(ctx, queries...)
	if err != nil {
		return nil, err
	}
	for _, answer := range answers {
		if len(answer.Rows) != 1 {
			return nil, errNoRow
		}
		values = append(values, answer.Rows[0][0])
	}
	return values, nil
}
