//go:build unix

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

// verifyRewindTrials are about what keeps a table from being rewound.
func verifyRewindTrials() verifyTrials {
	// setting has a write fail under a server's setting, and the same write pass after the printed SET GLOBAL and a new baseline.
	setting := func(name, value, table, write string) func(*trial) {
		return func(a *trial) {
			s := newVerifyScene(a, table)
			if name == "binlog_row_value_options" && (s.server.MariaDB() || s.server.MySQL57()) {
				a.Skip("this server logs no partial JSON")
			}
			s.server.Global(a.T, name, value)
			s.exec(write)
			a.finds(3, s.verify()...)
			s.exec(a.printed(`\((SET GLOBAL .*?)\), then take a new baseline`))
			s.takeBaseline()
			s.exec(write)
			assert.Contains(a.T, a.clears(0, s.verify()...).stdout.String(), "1 transaction undone")
		}
	}
	// rebase has a change spoil a snapshot, and not the next one.
	rebase := func(table, change string, flags ...string) func(*trial) {
		return func(a *trial) {
			s := newVerifyScene(a, table)
			s.exec(change)
			a.finds(3, s.verify(flags...)...)
			require.Contains(a.T, a.output, "Take a new baseline")
			s.takeBaseline()
			s.exec("INSERT INTO t (id) VALUES (7)")
			a.clears(0, s.verify(flags...)...)
		}
	}
	const (
		update     = "UPDATE t SET v = v + 1"
		documents  = "CREATE TABLE t (j JSON); INSERT INTO t VALUES (JSON_OBJECT('n', 1, 'text', REPEAT('x', 200)))"
		partitions = "CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (4), PARTITION b VALUES LESS THAN (9));" +
			"INSERT INTO t VALUES (1), (2), (3), (5)"
	)
	return verifyTrials{
		"Have every session log rows":         setting("binlog_format", "'STATEMENT'", verifyRows, update),
		"SET GLOBAL binlog_row_image":         setting("binlog_row_image", "'MINIMAL'", verifyRows, update),
		"SET GLOBAL binlog_row_value_options": setting("binlog_row_value_options", "'PARTIAL_JSON'", documents, "UPDATE t SET j = JSON_SET(j, '$.n', JSON_EXTRACT(j, '$.n') + 1)"),
		"the table was named by the TRUNCATE": rebase(verifyRows, "TRUNCATE t"),
		"unproved, which --strict does not":   rebase(verifyRows, "ALTER TABLE t DROP v", "--strict"),
		"unproved, more than --min-proved":    rebase(partitions, "ALTER TABLE t DROP PARTITION a"),
		"since --where or the key needs":      rebase(verifyRows, "SET sql_mode = ''; ALTER TABLE t MODIFY v TINYINT", "--where", "v > 0"),
		"and only MySQL 9.6 and later log what foreign keys then do": func(a *trial) {
			verifyNeedsUnloggedCascades(a)
			const family = verifyRows + "; CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO child VALUES (1)"
			rebase(family, "DELETE FROM t WHERE id = 1")(a)
		},
		"Convert it to InnoDB": func(a *trial) {
			s := newVerifyScene(a, verifyRows+"; ALTER TABLE t ENGINE=MEMORY")
			s.exec(update)
			a.finds(3, s.verify()...)
			s.exec("ALTER TABLE t ENGINE=InnoDB")
			s.takeBaseline()
			s.exec(update)
			a.clears(0, s.verify()...)
		},
		"Raise binlog_expire_logs_seconds": func(a *trial) {
			s := newVerifySceneOn(a, fleet.One(a.T).Another(a.T), verifyRows) // other tests need the shared server's log
			first, _, _ := strings.Cut(s.server.LogEnd(a.T), ":")
			s.exec(update + "; FLUSH BINARY LOGS")
			newest, _, _ := strings.Cut(s.server.LogEnd(a.T), ":")
			// A server keeps a file for a moment after its last use.
			require.Eventually(a.T, func() bool {
				s.exec("PURGE BINARY LOGS TO '" + newest + "'")
				_, err := s.server.DB.ExecContext(a.Context(), "SHOW BINLOG EVENTS IN '"+first+"' LIMIT 1")
				return err != nil
			}, time.Minute, 20*time.Millisecond)
			a.finds(3, s.verify()...)
			s.takeBaseline()
			s.exec(update + "; FLUSH BINARY LOGS")
			a.clears(0, s.verify()...)
		},
		"To list them: --list-unproved": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			s.exec("TRUNCATE t")
			a.finds(3, s.verify()...)
			assert.Contains(a.T, a.follow(3).stdout.String(), "id=2")
		},
		"To leave it out: --exclude": func(a *trial) {
			s := newVerifyScene(a, verifyRows+"; CREATE TABLE gone (id INT)")
			at := s.server.GTIDs(a.T)
			s.exec("DROP TABLE gone")
			a.finds(2, "checksum", s.url, "--at", at)
			a.follow(0)
		},
		"To allow longer: --max-snapshot-age": func(a *trial) {
			// At this rate the rows take over a second.
			s := newVerifyScene(a, "CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT); INSERT INTO t VALUES (1, REPEAT('x', 150000)), (2, REPEAT('y', 150000))")
			a.finds(2, "checksum", s.url, "--max-rate", "100KiB", "--max-snapshot-age", "100ms")
			a.follow(0)
		},
	}
}

// verifyPositionTrials are about a position that the server cannot give, or has not reached.
func verifyPositionTrials() verifyTrials {
	// waits has the command name the position after the server's next transaction, which comes as the advice is followed.
	waits := func(exit int, command func(s *verifyScene, next string) []string) func(*trial) {
		return func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			a.finds(exit, command(s, verifyNextPosition(s))...)
			done := make(chan error, 1)
			time.AfterFunc(500*time.Millisecond, func() {
				_, err := s.server.DB.ExecContext(a.Context(), "UPDATE "+s.db+".t SET v = 9")
				done <- err
			})
			a.follow(0)
			require.NoError(a.T, <-done)
		}
	}
	return verifyTrials{
		"To wait for it: --wait": waits(2, func(s *verifyScene, next string) []string {
			return []string{"checksum", s.url, "--at", next}
		}),
		"To wait for them: --wait": waits(3, func(s *verifyScene, next string) []string {
			return []string{"verify", verifyExport(s.trial, verifyRow{1, 9}, verifyRow{2, 9}), "--source", s.url, "--at", next}
		}),
		"under a brief lock: --lock": func(a *trial) {
			s := newVerifyScene(a, "CREATE TABLE t (v INT)")
			if s.server.MariaDB() {
				a.Skip("gtid_next is MySQL's")
			}
			s.exec("INSERT INTO t VALUES (1)")
			// A session that holds a GTID looks like a commit that never ends.
			session := s.server.Conn(a.T)
			_, err := session.ExecContext(a.Context(), "SET gtid_next = 'aaaaaaaa-0000-0000-0000-000000000000:1'")
			require.NoError(a.T, err)
			defer func() { _, _ = session.ExecContext(a.Context(), "ROLLBACK; SET gtid_next = AUTOMATIC") }()
			a.finds(3, s.verify()...)
			a.follow(0)
		},
		"If the dump is this server's, say so: --at": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			file, offset, _ := strings.Cut(s.server.LogEnd(a.T), ":")
			files := fixture.OneTable("`id` int NOT NULL, `v` int, PRIMARY KEY (`id`)", "INSERT INTO `t` VALUES(1,1),(2,2);")
			files["metadata"] = fmt.Sprintf("Started dump at: 2020-01-02 03:04:05\nSHOW MASTER STATUS:\n\tLog: %s\n\tPos: %s\n\n%s", file, offset, fixture.Finished)
			s.exec("UPDATE t SET v = 9")
			a.finds(3, "verify", fixture.Folder(a.T, files), "--source", s.url)
			a.follow(0)
		},
	}
}

// verifyNextPosition gives the GTID set that the server has after one more transaction.
func verifyNextPosition(s *verifyScene) string {
	now := s.server.GTIDs(s.T)
	if s.server.MariaDB() {
		last := strings.LastIndexByte(now, '-')
		return now[:last+1] + s.server.Value(s.T, "SELECT "+now[last+1:]+" + 1")
	}
	id := s.server.Value(s.T, "SELECT @@server_uuid")
	unused := s.server.Value(s.T, "SELECT GTID_SUBTRACT('"+id+":1-999999999999', @@gtid_executed)")
	next, _, _ := strings.Cut(strings.TrimPrefix(unused, id), "-")
	return now + "," + id + next
}

// verifyLagTrials are about a copy that is behind.
func verifyLagTrials() verifyTrials {
	return verifyTrials{
		"To accept this delay: --max-delay": func(a *trial) {
			copied, source := lostChange(a.T)
			a.finds(3, "verify", copied, "--source", source)
			a.follow(0)
		},
		"Say how late a change may be with --max-delay": func(a *trial) {
			copied := verifyDatabase(a, verifyRows)
			a.finds(3, "verify", copied, "--source", verifyDatabase(a, verifyRows+"; INSERT INTO t VALUES (3, 3)"), "--count-only")
			a.clears(0, append(a.args, "--max-delay", "10m")...)
		},
		"Give that server as --source": func(a *trial) {
			copied, source := lostChange(a.T)
			a.finds(3, "verify", copied, "--source", verifyExport(a, verifyRow{1, 1}, verifyRow{2, 9}), "--max-delay", "10m")
			a.clears(0, "verify", copied, "--source", source, "--max-delay", "10m")
		},
		"give an earlier one to --since instead": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			time.Sleep(1100 * time.Millisecond) // some logs have only whole seconds
			about := time.Now()
			time.Sleep(1100 * time.Millisecond)
			s.exec("UPDATE t SET v = 9")
			command := []string{"verify", verifyExport(a, verifyRow{1, 9}, verifyRow{2, 9}), "--source", s.url}
			a.finds(1, append(command, "--at", about.Format(time.RFC3339Nano))...)
			a.clears(0, append(command, "--since", about.Add(-time.Millisecond).Format(time.RFC3339Nano))...)
		},
	}
}
