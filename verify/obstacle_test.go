package verify_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

const twoTables = `CREATE TABLE t (id INT PRIMARY KEY, v INT, b BLOB); INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b');
	CREATE TABLE other LIKE t; INSERT INTO other SELECT * FROM t`

// requireObstacle expects exactly these tables to be inconclusive, with advice, and the others to match.
func requireObstacle(t *testing.T, report diff.Report, reason diff.Reason, advice string, tables ...string) {
	t.Helper()
	want := make(map[string]string)
	for _, table := range tables {
		want[table] = "inconclusive " + string(reason)
	}
	require.Equal(t, want, findings(report), "%+v", report.Tables)
	for _, table := range report.Tables {
		if table.Verdict != diff.Match {
			require.Contains(t, table.Detail, advice)
		}
	}
}

func TestWhatASessionCanDoToDefeatARewind(t *testing.T) {
	const newBaseline, image, format = "a new baseline", "binlog_row_image = FULL", "binlog_format = ROW"
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		for name, c := range map[string]struct {
			script string
			reason diff.Reason
			advice string
			tables string
		}{
			"minimal images":   {"SET binlog_row_image = MINIMAL; UPDATE t SET v = 9", diff.ReasonPartialRowImage, image, "t"},
			"no blobs":         {"SET binlog_row_image = NOBLOB; DELETE FROM t", diff.ReasonPartialRowImage, image, "t"},
			"a minimal insert": {script: "SET binlog_row_image = MINIMAL; INSERT INTO t (id) VALUES (3)"},
			"a statement":      {"SET binlog_format = STATEMENT; UPDATE t SET v = 9", diff.ReasonStatementLogged, format, "t other"},
			"a function": {`CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END;
				SET binlog_format = STATEMENT; DO f()`, diff.ReasonStatementLogged, format, "t other"},
			"a trigger elsewhere": {`CREATE TABLE AWAY.x (a INT); CREATE TRIGGER AWAY.g AFTER INSERT ON AWAY.x FOR EACH ROW DELETE FROM HERE.t;
				USE AWAY; SET binlog_format = STATEMENT; INSERT INTO x VALUES (1)`, diff.ReasonStatementLogged, format, "t other"},
			"truncation":         {"USE AWAY; /* t */ truncate HERE . `t`", diff.ReasonSchemaChanged, newBaseline, "t"},
			"a dropped key":      {"ALTER TABLE t DROP PRIMARY KEY; UPDATE t SET id = 8", diff.ReasonSchemaChanged, newBaseline, "t"},
			"another engine":     {"UPDATE t SET v = 9; ALTER TABLE t ENGINE=MyISAM", diff.ReasonSchemaChanged, newBaseline, "t"},
			"ANSI quotes":        {`SET sql_mode = 'ANSI_QUOTES'; TRUNCATE "t"`, diff.ReasonSchemaChanged, newBaseline, "t"},
			"a swap":             {"CREATE TABLE n LIKE t; RENAME TABLE t TO AWAY.old, n TO t", diff.ReasonSchemaChanged, newBaseline, "t"},
			"a rename":           {"CREATE TABLE AWAY.n LIKE t; DROP TABLE IF EXISTS absent, t; ALTER TABLE AWAY.n RENAME AS HERE.t", diff.ReasonSchemaChanged, newBaseline, "t"},
			"tables come and go": {"DROP TABLE t; CREATE TABLE IF NOT EXISTS added (a INT)", diff.ReasonSchemaChanged, newBaseline, "t"},
			"an exchange": {`CREATE TABLE AWAY.p LIKE t; ALTER TABLE AWAY.p PARTITION BY HASH (id) PARTITIONS 1;
				ALTER TABLE AWAY.p EXCHANGE PARTITION p0 WITH TABLE t`, diff.ReasonSchemaChanged, newBaseline, "t"},
			"a new database": {"DROP DATABASE HERE; CREATE DATABASE HERE; USE HERE; CREATE TABLE t (id INT PRIMARY KEY, v INT, b BLOB); CREATE TABLE other LIKE t",
				diff.ReasonSchemaChanged, newBaseline, "t other"},
			"unlogged DDL": {"UPDATE t SET v = 9; SET sql_log_bin = 0; ALTER TABLE t MODIFY v BIGINT", diff.ReasonSchemaChanged, "other columns", "t"},
			"a like name":  {script: "CREATE TABLE AWAY.t (a INT); USE AWAY; TRUNCATE t; DROP TABLE t"},
		} {
			t.Run(name, func(t *testing.T) {
				db, away := s.Database(t, twoTables), s.Database(t, "DO 1")
				dir := takeSnapshot(t, s.URL(db))
				s.Exec(t, "USE "+db+"; UPDATE other SET v = 7; "+strings.NewReplacer("HERE", db, "AWAY", away).Replace(c.script))
				requireObstacle(t, against(t, dir, s.URL(db), verify.Options{}), c.reason, c.advice, strings.Fields(c.tables)...)
			})
		}
	})
}

func TestAStatementInAnotherDatabaseStopsOnlyMariaDB(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db, away := s.Database(t, twoTables), s.Database(t, twoTables)
		dir := takeSnapshot(t, s.URL(db), "t")
		s.Exec(t, "DELETE FROM "+db+".t; SET binlog_format = STATEMENT; DELETE FROM "+away+".t WHERE id = 1")
		var affected []string
		if s.MariaDB() { // MySQL lists the databases that a statement opened
			affected = []string{"t"}
		}
		requireObstacle(t, against(t, dir, s.URL(db), verify.Options{}), diff.ReasonStatementLogged, "binlog_format = ROW", affected...)
	})
}

func TestACascadeAffectsOnlyTheTablesThatItCanReach(t *testing.T) {
	const ancestors = `CREATE TABLE top (id INT PRIMARY KEY, v INT, code INT UNIQUE); INSERT INTO top VALUES (1, 1, 1), (2, 2, 2);
		CREATE TABLE middle (id INT PRIMARY KEY, top INT, FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE); INSERT INTO middle VALUES (1, 1), (2, 2)`
	const children = `CREATE TABLE deep (id INT PRIMARY KEY, p INT, v INT, FOREIGN KEY (p) REFERENCES AWAY.middle (id) ON DELETE SET NULL);
		CREATE TABLE follows (id INT PRIMARY KEY, p INT, v INT COMMENT 'FOREIGN KEY', FOREIGN KEY (p) REFERENCES AWAY.top (code) ON UPDATE CASCADE);
		CREATE TABLE tree (id INT PRIMARY KEY, p INT, v INT, FOREIGN KEY (p) REFERENCES tree (id) ON DELETE CASCADE);
		CREATE TABLE below (id INT PRIMARY KEY, p INT, v INT, FOREIGN KEY (p) REFERENCES deep (id) ON DELETE CASCADE ON UPDATE CASCADE);
		INSERT INTO deep VALUES (1, 1, 0); INSERT INTO follows VALUES (1, 2, 0); INSERT INTO tree VALUES (1, NULL, 0), (2, 1, 0); INSERT INTO below VALUES (1, 1, 0)`
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		for script, affected := range map[string]string{
			"UPDATE AWAY.top SET v = 9; INSERT INTO AWAY.top VALUES (3, 3, 3); ALTER TABLE AWAY.middle ADD w INT": "",
			"SET foreign_key_checks = 0; DELETE FROM AWAY.top":                                                    "",
			"DELETE FROM AWAY.top WHERE id = 1":                                                                   "deep",
			"UPDATE AWAY.top SET code = 9 WHERE id = 2":                                                           "follows",
			"SET binlog_row_image = MINIMAL; UPDATE AWAY.top SET code = 9 WHERE id = 2":                           "follows",
			"UPDATE AWAY.top SET code = 9 WHERE id = 2; ALTER TABLE AWAY.top MODIFY code INT FIRST":               "follows",
			"DELETE FROM AWAY.middle; RENAME TABLE AWAY.middle TO AWAY.moved":                                     "deep",
			"DELETE FROM tree WHERE id = 1":                                                                       "tree",
		} {
			t.Run(script, func(t *testing.T) {
				away := s.Database(t, ancestors)
				db := s.Database(t, strings.ReplaceAll(children, "AWAY", away))
				dir := takeSnapshot(t, s.URL(db))
				s.Exec(t, "USE "+db+"; "+strings.ReplaceAll(script, "AWAY", away)+
					"; SET binlog_row_image = FULL; UPDATE deep SET v = 1; UPDATE follows SET v = 1; UPDATE tree SET v = 1; UPDATE below SET v = 1")
				reason, advice := diff.ReasonUnloggedCascade, "foreign keys"
				if logsThem := s.Name == "mysql96"; logsThem && strings.Contains(script, "MINIMAL") {
					reason, advice = diff.ReasonPartialRowImage, "FULL"
				} else if logsThem {
					affected = ""
				}
				strict := verify.Options{Compare: diff.Options{Strict: true}}
				requireObstacle(t, against(t, dir, s.URL(db), strict), reason, advice, strings.Fields(affected)...)
			})
		}
		if s.Name != "mysql96" {
			away := s.Database(t, ancestors)
			db := s.Database(t, strings.ReplaceAll(children, "AWAY", away))
			dir, source := takeSnapshot(t, s.URL(db), "deep"), s.User(t, db, "SELECT ON "+db+".*", mayRewind)
			s.Exec(t, "DELETE FROM "+away+".top WHERE id = 1")
			requireObstacle(t, against(t, dir, source, verify.Options{}), diff.ReasonUnloggedCascade, "GRANT SELECT ON `"+away+"`.`middle`", "deep")
		}
	})
}

func TestEnginesWhoseChangesTheLogDoesNotName(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE member (id INT) ENGINE=MyISAM; CREATE TABLE alone LIKE member; CREATE TABLE heap (id INT) ENGINE=MEMORY;
			CREATE TABLE whole (id INT) ENGINE=MERGE UNION=(member) INSERT_METHOD=LAST; INSERT INTO heap VALUES (1)`)
		dir := takeSnapshot(t, s.URL(db))
		s.Exec(t, "SET sql_log_bin = 0; DELETE FROM "+db+".heap") // as a restart does
		requireObstacle(t, against(t, dir, s.URL(db), verify.Options{}), diff.ReasonNonTransactional, "InnoDB", "heap")
		s.Exec(t, "USE "+db+"; INSERT INTO whole VALUES (1); INSERT INTO member VALUES (2); INSERT INTO alone VALUES (3)")
		requireObstacle(t, against(t, dir, s.URL(db), verify.Options{}), diff.ReasonNonTransactional, "InnoDB", "heap", "member", "whole")
		if !s.MariaDB() {
			return
		}
		db = s.Database(t, `CREATE TABLE p (id INT PRIMARY KEY) WITH SYSTEM VERSIONING; INSERT INTO p VALUES (1);
			CREATE TABLE c (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES p (id) ON DELETE CASCADE); INSERT INTO c VALUES (1)`)
		child, parent := takeSnapshot(t, s.URL(db), "c"), takeSnapshot(t, s.URL(db), "p")
		s.Exec(t, "DELETE FROM "+db+".p")
		requireObstacle(t, against(t, child, s.URL(db), verify.Options{}), diff.ReasonUnloggedCascade, "foreign keys", "c")
		requireObstacle(t, against(t, parent, s.URL(db), verify.Options{}), diff.ReasonBinlogUnreadable, "system-versioned", "p")
	})
}

func TestALogThatWasResetIsAnotherHistory(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		if s.Name == "mysql80" || s.Name == "mysql96" {
			t.Skip("one MySQL is enough, and each takes a server of its own")
		}
		s = s.Another(t)
		db := s.Database(t, twoTables)
		dir := takeSnapshot(t, s.URL(db), "t")
		reset := "RESET BINARY LOGS AND GTIDS"
		if s.MariaDB() || s.MySQL57() {
			reset = "RESET MASTER"
		}
		s.Exec(t, reset+"; USE "+db+strings.Repeat("; UPDATE t SET v = v + 1", 30))
		requireObstacle(t, against(t, dir, s.URL(db), verify.Options{}), diff.ReasonSourceDiverged, "reset", "t")
	})
}

func TestMissingPrivilegesAndPurgedLogs(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, twoTables)
		sources := []string{s.User(t, db, "SELECT ON *.*"), s.User(t, db, "SELECT, REPLICATION CLIENT ON *.*"), s.User(t, db, "SELECT, REPLICATION SLAVE ON *.*")}
		dir := takeSnapshot(t, s.URL(db), "t")
		s.Exec(t, "DELETE FROM "+db+".t")
		for _, source := range sources {
			requireObstacle(t, against(t, dir, source, verify.Options{}), diff.ReasonBinlogDenied, "GRANT REPLICATION SLAVE, REPLICATION CLIENT", "t")
		}
		s.Exec(t, "FLUSH BINARY LOGS")
		first := manifestOf(t, dir).Position.BinlogFile
		current := manifestOf(t, takeSnapshot(t, s.URL(db))).Position.BinlogFile
		require.Eventually(t, func() bool { // MariaDB keeps a file until its engines have synced
			s.Exec(t, "PURGE BINARY LOGS TO '"+current+"'")
			_, err := s.DB.ExecContext(t.Context(), "SHOW BINLOG EVENTS IN '"+first+"' LIMIT 1")
			return err != nil
		}, time.Minute, 50*time.Millisecond)
		requireObstacle(t, against(t, dir, s.URL(db), verify.Options{}), diff.ReasonBinlogPurged, "binlog_expire_logs_seconds", "t")
	})
}

func TestAServerWhoseLogMissesWrites(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		replica := s.Replica(t, "--log-slave-updates=OFF")
		db := s.Database(t, twoTables)
		dir := takeSnapshot(t, s.URL(db), "t")
		s.Exec(t, "DELETE FROM "+db+".t")
		replica.CatchUp(t, s)
		requireObstacle(t, against(t, dir, replica.URL(db), verify.Options{}), diff.ReasonBinlogIncomplete, "_updates=ON", "t")
	})
	s := testserver.Start(t, "--binlog-ignore-db=db2")
	logged, ignored := s.Database(t, twoTables), s.Database(t, "CREATE TABLE hidden (id INT PRIMARY KEY)")
	dir := takeSnapshot(t, s.URL(""))
	assert.True(t, manifestOf(t, dir).Position.Exact)
	s.Exec(t, "DELETE FROM "+logged+".t; INSERT INTO "+ignored+".hidden VALUES (1)")
	requireObstacle(t, against(t, dir, s.URL(""), verify.Options{}), diff.ReasonBinlogFiltered, "binlog_ignore_db", "hidden")

	off := testserver.Start(t, "--skip-log-bin")
	db := off.Database(t, twoTables)
	dir = takeSnapshot(t, off.URL(db), "t")
	off.Exec(t, "DELETE FROM "+db+".t")
	requireObstacle(t, against(t, dir, off.URL(db), verify.Options{}), diff.ReasonBinlogOff, "log_bin", "t")
}

// No server writes these on request, so the test alters an event in the server's own file.
func TestEventsThatCannotBeTrusted(t *testing.T) {
	const tableMap, incident, unknown = 19, 26, 99
	cases := map[byte]diff.Reason{incident: diff.ReasonBinlogIncomplete, unknown: diff.ReasonUnknownEvent, tableMap: diff.ReasonBinlogUnreadable}
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		s = s.Another(t) // other tests look back through the log
		for _, kind := range slices.Sorted(maps.Keys(cases)) {
			db := s.Database(t, twoTables)
			dir := takeSnapshot(t, s.URL(db), "t")
			s.Exec(t, "DELETE FROM "+db+".t; FLUSH BINARY LOGS")
			at := manifestOf(t, dir).Position
			name := filepath.Join(s.Value(t, "SELECT @@datadir"), at.BinlogFile)
			if _, err := os.Stat(name); err != nil {
				t.Skip("the server's files are in a container")
			}
			editFile(t, name, func(log []byte) []byte {
				event := log[at.BinlogOffset:]
				for event[4] != tableMap {
					event = event[binary.LittleEndian.Uint32(event[9:]):]
				}
				end := binary.LittleEndian.Uint32(event[9:]) - 4
				if event[4] = kind; kind == tableMap {
					event[end-1]++
				} else {
					binary.LittleEndian.PutUint32(event[end:], crc32.ChecksumIEEE(event[:end]))
				}
				return log
			})
			requireObstacle(t, against(t, dir, s.URL(db), verify.Options{}), cases[kind], at.BinlogFile, "t")
		}
	})
}

func TestAPositionThatIsNoPrefixOfTheLog(t *testing.T) {
	fleet.EachMySQL(t, func(t *testing.T, s *testserver.Server) {
		for i, first := range []string{"UPDATE t SET v = 7 WHERE id = 2", "UPDATE t SET b = 'z' WHERE id = 1"} {
			// A parallel applier has logged the source's second transaction before its first.
			db, uuid := s.Database(t, twoTables), fmt.Sprintf("0000000%d-0000-0000-0000-00000000000a", i)
			at := rowproof.Position{GTIDSet: s.GTIDs(t) + "," + uuid + ":1", Exact: true, Method: rowproof.MethodDump}
			dir := takeSnapshot(t, s.URL(s.Database(t, twoTables+"; UPDATE t SET v = 9 WHERE id = 1")), "t")
			s.Exec(t, fmt.Sprintf("USE %s; SET gtid_next = '%s:2'; %s; SET gtid_next = '%[2]s:1'; UPDATE t SET v = 9 WHERE id = 1", db, uuid, first))
			setPosition(t, dir, at)
			requireObstacle(t, against(t, dir, s.URL(db), verify.Options{}), diff.ReasonBinlogOrder, "binlog_order_commits", []string{"t"}[:i]...)
		}
	})
}

func TestTablesThatNeedAStillServer(t *testing.T) {
	s := fleet.One(t)
	if s.MariaDB() {
		t.Skip("gtid_next is MySQL's")
	}
	db := s.Database(t, "CREATE TABLE bag (v INT); CREATE TABLE plain (id INT PRIMARY KEY) ENGINE=MyISAM; CREATE TABLE t (id INT PRIMARY KEY)")
	dir := takeSnapshot(t, s.URL(db))
	s.Exec(t, "USE "+db+"; INSERT INTO bag VALUES (1); INSERT INTO plain VALUES (1); INSERT INTO t VALUES (1)")
	assert.Empty(t, findings(against(t, dir, s.URL(db), verify.Options{})))

	writing, id := only("plain"), 1
	writing.Progress = func(rowproof.Progress) { id++; s.Exec(t, fmt.Sprintf("INSERT INTO %s.plain VALUES (%d)", db, id)) }
	s.Exec(t, "SET sql_log_bin = 0; INSERT INTO "+db+".plain VALUES (0)")
	requireObstacle(t, against(t, dir, s.URL(db), writing), diff.ReasonNonTransactional, "InnoDB", "plain")

	// A session that holds a GTID looks like a commit that never ends.
	_, err := s.Conn(t).ExecContext(t.Context(), "SET gtid_next = 'aaaaaaaa-0000-0000-0000-000000000000:1'")
	require.NoError(t, err)
	requireObstacle(t, against(t, dir, s.URL(db), only("bag", "t")), diff.ReasonKeylessTable, "--lock", "bag")
	locked := only("bag", "t")
	locked.Lock = true
	assert.Empty(t, findings(against(t, dir, s.URL(db), locked)))
}
