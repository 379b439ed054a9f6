package rewind

import (
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Invariant: a statement is passed over only if it is known to change no row of
// a rewound table. DDL is followed where it can be. Any other statement blocks the
// least that is sure to cover it: the tables that it names, else their
// databases, else all tables. The first obstacle is the one that is kept.

// obstacles are those that do not belong to one watched table.
type obstacles struct {
	all     *history.Obstacle
	schemas map[string]*history.Obstacle
	// named has the tables that DDL named. unnamed stands for those beyond mostNamed.
	named   map[binlog.Name]*history.Obstacle
	unnamed *history.Obstacle
	// preexisting are those of named that the first such DDL did not create.
	preexisting []binlog.Name
	// systemWrites has the tables of the database mysql that were written to by statement.
	systemWrites map[binlog.Name]*history.Obstacle
}

const useRows = "Have every session log rows (SET GLOBAL binlog_format = ROW)" + thenNewBaseline

// Statement implements [binlog.Handler].
func (r *recorder) Statement(s *binlog.Statement) {
	switch s.Effect {
	case binlog.Harmless:
		r.noteDroppedViews(s.DroppedViews)
	case binlog.Commit:
		r.uncommitted = r.store.Next()
	case binlog.Savepoint:
		r.setSavepoint(s.Name)
	case binlog.RollbackTo:
		r.rollBackToSavepoint(s)
	case binlog.EndXA:
		r.xid = s.Name
	case binlog.PrepareXA:
		r.prepared[r.xid] = span{r.uncommitted, r.store.Next()}
		r.uncommitted = r.store.Next()
	case binlog.CommitXA, binlog.RollbackXA:
		r.endXA(s)
	case binlog.Define, binlog.Ensure:
		r.noteDDL(s)
	case binlog.ChangeRows:
		r.noteWriteWithoutRows(s)
	default:
		keep(&r.all, diff.ReasonStatementLogged, "rowproof cannot tell which tables the %s statement at %s changed. %s", s.Verb, s.At, useRows)
	}
}

func (r *recorder) setSavepoint(name string) {
	if r.savepoints == nil {
		r.savepoints = make(map[string]uint64)
	}
	r.savepoints[strings.ToLower(name)] = r.store.Next()
	if !mysqltext.IsASCII(name) {
		r.accented = true
	}
}

func (r *recorder) rollBackToSavepoint(s *binlog.Statement) {
	if r.accented || !mysqltext.IsASCII(s.Name) {
		keep(&r.all, diff.ReasonBinlogUnreadable, "rowproof cannot tell which savepoint the ROLLBACK at %s means. Name savepoints in ASCII%s", s.At, thenNewBaseline)
	}
	from, known := r.savepoints[strings.ToLower(s.Name)]
	if !known { // it was set before the transaction logged anything
		from = r.uncommitted
	}
	r.cancelFrom(from)
}

func (r *recorder) endXA(s *binlog.Statement) {
	records, known := r.prepared[s.Name]
	delete(r.prepared, s.Name)
	switch {
	case s.Effect == binlog.RollbackXA:
		r.rollbacks.unapplied.add(records)
	case !known && !r.late:
		keep(&r.all, diff.ReasonXATransaction, "the binary log lacks the XA PREPARE, and so the rows, of the transaction that commits at %s. %s", s.At, newBaseline)
	}
}

// noteWriteWithoutRows blocks the databases that a statement opened, or all tables if the log does not list them.
func (r *recorder) noteWriteWithoutRows(s *binlog.Statement) {
	obstacle := loggedAsStatement(s)
	r.blockSchemas(s.Schemas, obstacle)
	if s.Schemas == nil && r.all == nil && !r.noteSystemWrite(s, obstacle) {
		r.all = obstacle
	}
	r.mayCascade = true
}

func loggedAsStatement(s *binlog.Statement) *history.Obstacle {
	return history.Blocked(diff.ReasonStatementLogged, "the %s at %s was logged as a statement, without its rows. %s", s.Verb, s.At, useRows)
}

func (r *recorder) blockSchemas(schemas []string, obstacle *history.Obstacle) {
	for _, schema := range schemas {
		schema = r.fold(binlog.Name{Schema: schema}).Schema
		if r.schemas[schema] == nil {
			r.schemas[schema] = obstacle
		}
	}
}

// readings gives the tables that a name may mean. A client that sends UTF-8 and declares latin1 names another.
func readings(name binlog.Name) []binlog.Name {
	if mysqltext.IsASCII(name.Schema + name.Table) {
		return []binlog.Name{name}
	}
	misread := func(text string) string {
		converted, _ := mysqltext.LookupCharset("latin1").ToUTF8(nil, []byte(text))
		return string(converted)
	}
	return []binlog.Name{name, {Schema: name.Schema, Table: misread(name.Table)}, {Schema: misread(name.Schema), Table: misread(name.Table)}}
}

// Incident implements [binlog.Handler].
func (r *recorder) Incident(at gtid.Coordinate) {
	if r.divider.passed() {
		keep(&r.all, diff.ReasonBinlogIncomplete, "at %s the server noted that it failed to log some changes. See why in its error log%s", at, thenNewBaseline)
	}
}

// Unknown implements [binlog.Handler].
func (r *recorder) Unknown(at gtid.Coordinate, eventType byte) {
	keep(&r.all, diff.ReasonUnknownEvent, "the event at %s has the type %d, which this rowproof does not know. Upgrade rowproof", at, eventType)
}
