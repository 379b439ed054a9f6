package live

import (
	"context"
	"errors"
	"slices"

	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// logTail follows the end of a MySQL server's binary log, and keeps the
// transactions that are not yet known to be visible. It decodes no rows.
type logTail struct {
	address conn.Address
	reader  *binlog.Reader
	// ready is a connection that has logged in and waits for its request.
	ready   *conn.LogStream
	pending []loggedCommit
}

// loggedCommit is one transaction of a [logTail].
type loggedCommit struct {
	at gtid.Coordinate
	id gtid.ID
	// counted is set if it is sure to count by itself among the commits in flight. One
	// commit can log two transactions, and then the first is that of its MyISAM tables.
	counted bool
	// tables are those whose rows it changed. With anyTable, it may have changed others.
	tables   []binlog.Name
	anyTable bool
}

// newLogTail starts at from, which is a boundary. Close the tail.
func newLogTail(address conn.Address, from gtid.Coordinate) *logTail {
	t := &logTail{address: address}
	t.reader = binlog.NewReader(t.dump, false, from, t)
	return t
}

func (t *logTail) close() {
	t.reader.Close()
	if t.ready != nil {
		t.ready.Close()
	}
}

// connect logs in ahead of the next reading, which then begins at once.
func (t *logTail) connect(ctx context.Context) (err error) {
	if t.ready == nil {
		t.ready, err = conn.DialLog(ctx, t.address)
	}
	return err
}

func (t *logTail) dump(ctx context.Context, file string, offset uint32, emit func(conn.LogEvent) error) error {
	if err := t.connect(ctx); err != nil {
		return err
	}
	stream := t.ready
	t.ready = nil
	defer stream.Close()
	return stream.Dump(ctx, file, offset, emit)
}

// dropAllBut drops the transactions before end, but for the last inFlight of
// them. It reports false, and drops none, if it does not hold that many.
func (t *logTail) dropAllBut(inFlight int, end gtid.Coordinate) bool {
	first := len(t.before(end))
	for inFlight > 0 {
		if first == 0 {
			return false
		}
		first--
		if t.pending[first].counted {
			inFlight--
		}
	}
	t.pending = slices.Delete(t.pending, 0, first)
	return true
}

func (t *logTail) dropExecuted(executed gtid.Set) {
	t.pending = slices.DeleteFunc(t.pending, func(c loggedCommit) bool { return executed.Has(c.id) })
}

// before returns the pending transactions that were logged before end.
func (t *logTail) before(end gtid.Coordinate) []loggedCommit {
	count, _ := slices.BinarySearchFunc(t.pending, end, func(c loggedCommit, at gtid.Coordinate) int { return c.at.Compare(at) })
	return t.pending[:count]
}

// current is the transaction that is being read.
func (t *logTail) current() *loggedCommit { return &t.pending[len(t.pending)-1] }

// Boundary implements [binlog.Handler].
func (t *logTail) Boundary(b binlog.Boundary) (wanted bool, err error) {
	if b.Transaction {
		t.pending = append(t.pending, loggedCommit{at: b.At, id: b.GTID})
	}
	return b.Transaction, nil
}

// Columns implements [binlog.Handler].
func (*logTail) Columns(_, _ string) []binlog.Column { return nil }

// Rows implements [binlog.Handler].
func (t *logTail) Rows(rows *binlog.Rows) error {
	if c := t.current(); !slices.Contains(c.tables, rows.Name) {
		c.tables = append(c.tables, rows.Name)
	}
	return nil
}

// Statement implements [binlog.Handler].
func (t *logTail) Statement(s *binlog.Statement) {
	c := t.current()
	switch s.Effect {
	case binlog.Commit:
		c.counted = s.Verb == "" // an engine's commit is an event of its own, and MyISAM's is a statement
	case binlog.PrepareXA, binlog.RollbackXA:
		c.counted = true
	case binlog.CommitXA: // its rows were logged with its prepare
		c.counted = true
		c.anyTable = true
	case binlog.Harmless, binlog.Savepoint, binlog.RollbackTo, binlog.EndXA:
	default:
		c.anyTable = true
	}
}

// Incident implements [binlog.Handler]. The rewind reads the same event, and halts at it.
func (*logTail) Incident(gtid.Coordinate) {}

// Unknown implements [binlog.Handler].
func (t *logTail) Unknown(gtid.Coordinate, byte) { t.current().anyTable = true }

// tailError is a failure to read a [logTail], as without the replication grants.
type tailError struct{ error }

func (e tailError) Unwrap() error { return e.error }

// costsOnlyTheTail reports whether a run can go on after an error, without what the tail would have shown.
func costsOnlyTheTail(ctx context.Context, err error) bool {
	_, ofTail := errors.AsType[tailError](err)
	return ofTail && ctx.Err() == nil && !errors.Is(err, conn.ErrOtherServer)
}
