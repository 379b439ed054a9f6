package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Invariant: a table has an alibi only if the server itself shows that no DDL
// has reached the table since the view opened. Any failure gives none.
//
// The server counts ALTERs and RENAMEs without saying whose they are. The binary
// log does not explain one that is still running or has failed, and the user may
// not be able to read the log. An alibi keeps such DDL on other tables from
// costing a table its position. It needs no grant but SELECT.
//
// MySQL prepares a statement anew if its table's definition was closed, which all
// DDL does. So a statement that was prepared before the view opened, and runs
// as it is, is an alibi. MariaDB prepares anew only if the definition differs, and
// so misses an emptied or exchanged partition. But a MariaDB transaction keeps its
// table locks, so there the alibi is a lock that was taken at the start.

// mostAlibis bounds our share of the server's max_prepared_stmt_count, and the queries before a scan.
const mostAlibis = 256

// alibis is what a view keeps to clear its tables of suspicion.
type alibis struct {
	// suspects are the tables that DDL could reach unseen.
	suspects []rowproof.TableName

	// On MySQL, witness has a statement for each table in prepared.
	witness  *conn.Session
	prepared map[rowproof.TableName]string

	// On MariaDB, begun has each session's count of transactions from when it locked the suspects.
	begun map[*conn.Session]string
}

// prepareAlibis comes before the tables are defined and the snapshots open.
func (v *View) prepareAlibis(ctx context.Context, swappable map[rowproof.TableName]bool) error {
	v.alibis = alibis{prepared: make(map[rowproof.TableName]string)}
	if v.borrowed {
		return nil
	}
	a := &v.alibis
	a.suspects = slices.DeleteFunc(v.Tables(), func(name rowproof.TableName) bool { return !swappable[name] })
	// If not all can have one, they go to the tables that are costly to read again.
	if len(a.suspects) > mostAlibis {
		a.suspects = slices.DeleteFunc(a.suspects, func(name rowproof.TableName) bool { return v.tables[name].isSmall() })
		a.suspects = a.suspects[:min(len(a.suspects), mostAlibis)]
	}
	// The guard's session is in no transaction, and never waits long for a lock.
	if a.witness = v.past.opts.Address.Overseer(); a.witness == nil || v.sessions[0].MariaDB {
		return nil
	}
	statementOf := func(suspect int) string { return fmt.Sprint("rowproof_", suspect) }
	var preparations []string
	for i, name := range a.suspects {
		preparations = append(preparations, "PREPARE "+statementOf(i)+" FROM "+sqltext.String(probe(name)))
	}
	answers, _ := a.witness.QueriesUntilRefused(ctx, preparations...) // the rest have no alibi
	for i := range answers {
		a.prepared[a.suspects[i]] = statementOf(i)
	}
	return ctx.Err()
}

// probe opens a table, and reads no row.
func probe(name rowproof.TableName) string {
	return "SELECT 1 FROM " + sqltext.Table(name.Schema, name.Table) + " WHERE FALSE"
}

// lockSuspects has MariaDB's sessions take now the locks that their scans would take later.
// DDL on a suspect then ends the view, so this is only for a run that can start over.
func (v *View) lockSuspects(ctx context.Context) {
	a := &v.alibis
	if !v.sessions[0].MariaDB || len(a.suspects) == 0 {
		return
	}
	begun := make(map[*conn.Session]string)
	lock := func(ctx context.Context, s *conn.Session) (err error) {
		begun[s], err = v.lockSuspectsOn(ctx, s)
		return err
	}
	for _, s := range v.sessions {
		if v.pool.withPin(ctx, &pin{s}, lock) != nil {
			return
		}
	}
	// The locks say nothing of DDL that came before them.
	_ = v.pool.peek(ctx, func(ctx context.Context, s *conn.Session) error {
		swaps, err := countSwaps(ctx, s)
		if err == nil && swaps == v.swaps {
			a.begun = begun
		}
		return err
	})
}

// lockSuspectsOn returns the session's count of transactions.
func (v *View) lockSuspectsOn(ctx context.Context, s *conn.Session) (begun string, _ error) {
	var probes []string
	for _, name := range v.alibis.suspects {
		v.guard.Touch(s, sqltext.Table(name.Schema, name.Table))
		probes = append(probes, probe(name))
	}
	if _, err := s.QueriesUntilRefused(ctx, probes...); err != nil {
		return "", err
	}
	// No rollback to the pool's savepoint can then free them, in any version.
	if err := s.Exec(ctx, "SAVEPOINT "+savepoint); err != nil {
		return "", err
	}
	return sessionCount(ctx, s, "Com_begin")
}

// noteSuspectsLocks comes before the reclaimed sessions leave their read views. Call lockAgain
// in the next ones. The alibis last if no ALTER or RENAME has begun in between.
func (v *View) noteSuspectsLocks(ctx context.Context, sessions []*conn.Session) (lockAgain func()) {
	a := &v.alibis
	lostLocks := func(s *conn.Session) bool {
		begun, err := sessionCount(ctx, s, "Com_begin")
		return err != nil || begun != a.begun[s]
	}
	if a.begun == nil || slices.ContainsFunc(sessions, lostLocks) {
		return func() {}
	}
	before, errBefore := countSwaps(ctx, sessions[0])
	return func() {
		begun := make(map[*conn.Session]string)
		err := errBefore
		for i := 0; i < len(sessions) && err == nil; i++ {
			begun[sessions[i]], err = v.lockSuspectsOn(ctx, sessions[i])
		}
		if after, errAfter := countSwaps(ctx, sessions[0]); errors.Join(err, errAfter) == nil && after == before {
			maps.Copy(a.begun, begun)
		}
	}
}

// hasAlibi reports whether DDL cannot have reached a table. The caller holds the watcher's mutex.
func (v *View) hasAlibi(ctx context.Context, name rowproof.TableName) bool {
	a := &v.alibis
	if a.begun == nil {
		return a.runsAsPrepared(ctx, name)
	}
	kept := false
	err := v.pool.with(ctx, func(ctx context.Context, s *conn.Session) error {
		begun, err := sessionCount(ctx, s, "Com_begin")
		kept = begun == a.begun[s]
		return err
	})
	return err == nil && kept && slices.Contains(a.suspects, name)
}

func (a *alibis) runsAsPrepared(ctx context.Context, name rowproof.TableName) bool {
	statement := a.prepared[name]
	if statement == "" {
		return false
	}
	before, errBefore := sessionCount(ctx, a.witness, "Com_stmt_reprepare")
	_, errRun := a.witness.Query(ctx, "EXECUTE "+statement)
	after, errAfter := sessionCount(ctx, a.witness, "Com_stmt_reprepare")
	if errors.Join(errBefore, errRun, errAfter) != nil || before != after {
		delete(a.prepared, name) // it is prepared anew, and would run as it is the next time
		return false
	}
	return true
}

func sessionCount(ctx context.Context, s *conn.Session, variable string) (string, error) {
	rows, err := s.Query(ctx, "SHOW SESSION STATUS WHERE Variable_name = "+sqltext.String(variable))
	if err != nil {
		return "", err
	}
	if len(rows) != 1 {
		return "", fmt.Errorf("the server does not count %s", variable)
	}
	return rows[0][1], nil
}
