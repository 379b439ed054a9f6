package live_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// contents lists each table's rows, sorted, with their exact FLOATs.
func contents(t *testing.T, view *live.View) map[string][]string {
	t.Helper()
	tables := make(map[string][]string)
	for _, name := range view.Tables() {
		table, parts, err := view.Read(t.Context(), name)
		require.NoError(t, err)
		rows := []string{}
		for _, part := range parts {
			rows = append(rows, scanned(t, table, part)...)
		}
		slices.Sort(rows)
		tables[name.Table] = rows
	}
	return tables
}

func scanned(t *testing.T, table rowproof.Table, part rowproof.Part) (rows []string) {
	t.Helper()
	cells := make([][]byte, len(table.Columns))
	require.NoError(t, part.Scan(t.Context(), func(row rowproof.Row) error {
		require.NoError(t, mysqltext.SplitRow(cells, row.Text))
		var text strings.Builder
		for _, cell := range cells {
			fmt.Fprintf(&text, "%q%t\n", cell, cell == nil)
		}
		for _, v := range row.Floats {
			fmt.Fprintln(&text, math.Float32bits(v))
		}
		rows = append(rows, text.String())
		return nil
	}))
	return rows
}

// requireRewinds has the server itself say what the tables held, runs change, and expects a rewind to say the same.
func requireRewinds(t *testing.T, source string, memory int64, change func()) rowproof.Position {
	t.Helper()
	before := openView(t, source, live.Options{ExactFloats: true, Lock: true})
	want, at := contents(t, before), before.Position()
	before.Close(t.Context())
	change()
	after := openView(t, source, live.Options{ExactFloats: true, Lock: true, Rewind: &rows.Rewind{Position: at}, Memory: memory})
	defer after.Close(t.Context())
	after.SplitFinely()
	for name, got := range contents(t, after) {
		relation, obstacle, err := after.Relate(t.Context(), at, rowproof.TableName{Schema: after.Tables()[0].Schema, Table: name}, nil)
		require.NoError(t, err)
		require.Equal(t, history.Same, relation, "%s: %v", name, obstacle)
		require.Len(t, got, len(want[name]), name)
		for i := range got {
			same := 0 // a row can be too long to print
			for same < min(len(got[i]), len(want[name][i])) && got[i][same] == want[name][i][same] {
				same++
			}
			around := func(row string) string { return row[max(same-80, 0):min(same+80, len(row))] }
			require.Equal(t, around(want[name][i]), around(got[i]), name)
		}
	}
	require.Equal(t, rowproof.MethodRewind, after.Position().Method)
	require.Positive(t, after.Position().Undone)
	return after.Position()
}

func TestRewindingGivesBackTheZoosDigests(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		zoo := fixture.Zoo(t, s.Name)
		for _, change := range []string{"DELETE FROM TABLE", "UPDATE IGNORE TABLE SET LAST = NULL"} {
			db := s.Database(t, "DO 1")
			s.Exec(t, strings.NewReplacer("EXISTS zoo", "EXISTS "+db, "DATABASE zoo", "DATABASE "+db, "USE zoo", "USE "+db).Replace(s.ZooScript(t)))
			before := checksum(t, s.URL(db), consistency.Options{})
			for _, table := range before.Tables {
				sql := strings.NewReplacer("TABLE", sqltext.Name(table.Table.Table), "LAST", sqltext.Name(table.Columns[len(table.Columns)-1].Name)).Replace(change)
				s.Exec(t, "USE "+db+"; SET sql_mode = 'ALLOW_INVALID_DATES'; "+sql)
			}
			now := checksum(t, s.URL(db), consistency.Options{})
			source := s.User(t, db, "SELECT ON "+db+".*", "REPLICATION SLAVE, REPLICATION CLIENT ON *.*")
			for _, transport := range transports(s) {
				rewound := checksum(t, source+transport, consistency.Options{At: &before.Position})
				require.Len(t, rewound.Tables, len(zoo))
				for i, got := range rewound.Tables {
					want := zoo[got.Table.Table]
					assert.Equal(t, want.Digest, got.Digest, "%s after %s", got.TableName, change)
					assert.True(t, len(want.Rows) == 0 || now.Tables[i].Digest != want.Digest, "%s did not change", got.TableName)
				}
			}
		}
	})
}

func TestRewindingRandomValuesOfEveryType(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		for seed := range uint64(4) {
			db := s.Database(t, fixture.RandomTable("t", seed, 300, s.MariaDB()))
			s.Exec(t, "USE "+db+`; SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE keyless LIKE t; ALTER TABLE keyless DROP PRIMARY KEY;
				INSERT INTO keyless SELECT * FROM t; INSERT INTO keyless SELECT * FROM t LIMIT 99`)
			requireRewinds(t, s.URL(db), 1<<(12+4*seed), func() {
				s.Exec(t, "USE "+db+`; SET sql_mode = 'ALLOW_INVALID_DATES,PAD_CHAR_TO_FULL_LENGTH'; INSERT INTO keyless SELECT * FROM t WHERE id % 3 = 0;
					UPDATE t SET id = -id WHERE id % 5 = 0; UPDATE t SET c0 = NULL; DELETE FROM t WHERE id % 7 > 0;
					DELETE FROM keyless WHERE id % 2 = 0 LIMIT 150; UPDATE keyless SET id = id + 1 WHERE id % 5 = 0`)
			})
		}
	})
}

func TestRewindingJSON(t *testing.T) {
	values := []string{
		"CAST('null' AS JSON)", "TRUE", "-32768", "-32769", "65535", "2147483648", "-2147483649", "18446744073709551615", "CAST(7 AS UNSIGNED)",
		"CAST(70000 AS UNSIGNED)", "1e0", "-0e0", "1e15", "1e14", "1e-15", "1.5e-16", "1234567890123456.8e0", "1.7976931348623157e308", "5e-324",
		"0.0", "-1.50", "0.001", "123456789012345678901234567890.123456789", "CAST(5 AS DECIMAL(9))", "1/3", "CAST(0 AS DECIMAL(5,5))", "-0.1*0",
		"DATE '0001-02-03'", "TIME '-838:59:59'", "TIME '-00:00:00.000001'", "TIMESTAMP '9999-12-31 23:59:59.5'", "CAST('0000-00-00' AS DATETIME)",
		"X''", "X'00FF'", "b'101'", "CAST(REPEAT('x', 57) AS BINARY)", "CAST(REPEAT('x', 200) AS BINARY)", "POINT(1, 2)", "JSON_ARRAY()", "JSON_OBJECT()",
		"CONVERT(X'00011F7F222F5C080C0A0D09F09F9880E280A8' USING utf8mb4)", "REPEAT('é', 40000)", `JSON_OBJECT('', 1, 'b"', 2, 'aa', JSON_ARRAY(NULL))`,
		"CAST(CONCAT(REPEAT('[', 90), REPEAT(']', 90)) AS JSON)",
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		values = append(values, fmt.Sprintf("%e", random.NormFloat64()*math.Pow10(random.IntN(44)-22)), fmt.Sprintf("%.17e", random.NormFloat64()*math.Pow10(random.IntN(44)-22)))
	}
	script := "SET sql_mode = ''; CREATE TABLE t (id SERIAL, j JSON NOT NULL); INSERT INTO t (j) VALUES (NULL), (NULL)"
	for _, v := range values {
		script += fmt.Sprintf(",(JSON_EXTRACT(JSON_ARRAY(%s), '$[0]')), (JSON_OBJECT('k', %[1]s))", v)
	}
	script += fmt.Sprintf(",(JSON_ARRAY(%s))", strings.Join(values, ","))
	script += "; CREATE TABLE typed (ts TIMESTAMP(3), y YEAR, b BLOB, f FLOAT); INSERT INTO typed VALUES ('2020-01-02 03:04:05.6', 2020, 'a', 0.1);" +
		"INSERT INTO t (j) SELECT JSON_ARRAY(ts, y, b, f) FROM typed"
	fleet.EachMySQL(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, script)
		requireRewinds(t, s.URL(db), 0, func() {
			// An update in place leaves gaps in the stored form. MySQL 5.7 has no such update.
			s.Exec(t, "USE "+db+`; SET @unused = 1 /*!80003 , binlog_row_value_options = 'PARTIAL_JSON' */;
				UPDATE t SET j = JSON_REMOVE(j, '$[1]', '$.k') WHERE id % 3 = 1`)
		})
		requireRewinds(t, s.URL(db), 0, func() { s.Exec(t, "DELETE FROM "+db+".t") })
	})
}

func TestRewindingMariaDBsOwnTypes(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		if !s.MariaDB() {
			t.Skip("the types are MariaDB's")
		}
		random, rows := rand.New(rand.NewPCG(1, 0)), make([]string, 600)
		for i := range rows {
			var bytes [16]byte
			for at := range bytes {
				bytes[at] = []byte{0, 0xFF, ' ', byte(random.Uint32())}[i>>(at/2)&1*random.IntN(4)]
			}
			rows[i] = fmt.Sprintf("(X'%x', X'%[1]x', X'%x', REPEAT('ab', %d), REPEAT('é', %[3]d), '%[3]d')", bytes, bytes[12:], i)
		}
		db := s.Database(t, `CREATE TABLE t (u UUID, a INET6, b INET4, z TEXT COMPRESSED, v VARCHAR(900) COMPRESSED, long_key BLOB, id SERIAL, UNIQUE (long_key));
			INSERT IGNORE INTO t (u, a, b, z, v, long_key) VALUES `+strings.Join(rows, ",")+`;
			SET column_compression_zlib_wrap = ON; INSERT INTO t (u, a, z) VALUES (UUID(), '::ffff:1.2.3.4', REPEAT('z', 999));
			SET GLOBAL mysql56_temporal_format = OFF; CREATE TABLE old (t TIME, d DATETIME, s TIMESTAMP NULL, y YEAR(2)); SET GLOBAL mysql56_temporal_format = ON;
			INSERT INTO old VALUES ('-838:59:58', '9999-12-31 23:58:57', '2020-01-02 03:04:05', 5), ('01:02:03', 0, 0, 0)`)
		s.Global(t, "log_bin_compress", "1")
		s.Global(t, "log_bin_compress_min_len", "10")
		requireRewinds(t, s.URL(db), 0, func() {
			s.Exec(t, "USE "+db+"; UPDATE t SET z = 'x' WHERE id % 2; DELETE FROM t; DELETE FROM old; INSERT INTO t (z) VALUES (REPEAT('n', 50)); CREATE VIEW compressed AS SELECT 1")
		})
	})
}

func TestRewindingLabelsThatTheCatalogCannotSpell(t *testing.T) {
	const table = `CREATE TABLE t (id INT PRIMARY KEY, e ENUM('😀', '?', 'a\nb\\', '😁'), s SET('😀', 'x', '?'), w SET('a', 'é') CHARSET utf16, g ENUM('中', 'b') CHARSET gbk);
		INSERT INTO t VALUES (1, 1, 7, 3, 1), (2, 2, 0, 0, 2), (3, 3, 5, 2, 1), (4, 1, 7, 3, 1), (5, 2, 2, 1, 1), (6, 4, 1, 1, 1)`
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		table := table
		if s.MariaDB() || s.MySQL57() { // they store these labels as question marks
			table = strings.NewReplacer("😀", "a?", "😁", "b?").Replace(table)
		}
		db := s.Database(t, table)
		at := requireRewinds(t, s.URL(db), 0, func() { s.Exec(t, "DELETE FROM "+db+".t WHERE id <= 3") })
		s.Exec(t, "DELETE FROM "+db+".t")
		_, err := consistency.Checksum(t.Context(), s.URL(db), consistency.Options{At: &at})
		require.ErrorContains(t, err, "binlog_row_metadata = FULL", "no row has the labels now")

		s.SkipOn57(t, "binlog_row_metadata")
		s.Global(t, "binlog_row_metadata", "'FULL'")
		db = s.Database(t, table)
		requireRewinds(t, s.URL(db), 0, func() { s.Exec(t, "DELETE FROM "+db+".t") })
	})
}

const threeKinds = `CREATE TABLE t (id INT PRIMARY KEY, v INT, twice INT AS (v * 2), f FLOAT); CREATE TABLE bag (v INT); CREATE TABLE plain (id INT PRIMARY KEY) ENGINE=MyISAM;
	CREATE TABLE by_float (f FLOAT PRIMARY KEY, v INT); INSERT INTO by_float VALUES (16777216, 1), (16777218, 2), (16777220, 3);
	INSERT INTO t (id, v, f) VALUES (1, 1, 0.1), (2, 2, 0.2), (3, 3, NULL); INSERT INTO bag VALUES (1), (1), (2), (NULL); INSERT INTO plain VALUES (1)`

func TestRewindingEachFormOfTransaction(t *testing.T) {
	const writes = `UPDATE t SET v = v + 1; DELETE FROM t WHERE id = 2; INSERT INTO t (id) VALUES (9); UPDATE t SET id = 2 WHERE id = 3;
		INSERT INTO bag VALUES (1), (7); DELETE FROM bag WHERE v = 2; UPDATE by_float SET v = 0 WHERE v = 2`
	both := map[string]string{
		"rotation":           "INSERT INTO bag VALUES (5); FLUSH BINARY LOGS; FLUSH BINARY LOGS; " + writes + "; FLUSH BINARY LOGS",
		"savepoints":         "BEGIN; INSERT INTO bag VALUES (3); SAVEPOINT `a b`; " + writes + "; SAVEPOINT c; INSERT INTO plain VALUES (2); ROLLBACK TO `A B`; DELETE FROM t WHERE id = 1; COMMIT",
		"an early savepoint": "BEGIN; SAVEPOINT a; " + writes + "; INSERT INTO plain VALUES (2); ROLLBACK TO a; INSERT INTO bag VALUES (3); COMMIT",
		"a rollback":         "BEGIN; " + writes + "; INSERT INTO plain VALUES (2); CREATE TEMPORARY TABLE x (a INT); ROLLBACK; " + writes,
		"XA":                 "XA START 'a'; " + writes + "; XA END 'a'; XA PREPARE 'a'; XA COMMIT 'a'",
		"XA in one phase":    "XA START 'a'; " + writes + "; XA END 'a'; XA COMMIT 'a' ONE PHASE",
		"XA rolled back":     "XA START 'a', 'b', 3; " + writes + "; XA END 'a', 'b', 3; XA PREPARE 'a', 'b', 3; XA ROLLBACK 'a', 'b', 3; " + writes,
		"harmless statements": writes + `; CREATE TABLE IF NOT EXISTS t (a INT); CREATE VIEW v AS SELECT * FROM t; ANALYZE TABLE t; OPTIMIZE TABLE t;
			CREATE TABLE other LIKE t; ALTER TABLE other COMMENT 'RENAME t'; DROP TABLE other; CREATE TABLE other AS SELECT * FROM bag; DROP TABLE other;
			CREATE PROCEDURE p() DELETE FROM t; CREATE TRIGGER g AFTER DELETE ON bag FOR EACH ROW DELETE FROM t; DELETE FROM bag;
			CREATE USER harmless; GRANT SELECT ON t TO harmless; DROP USER harmless; FLUSH PRIVILEGES`,
		"an idle end": writes + "; SET sql_log_bin = 0; FLUSH BINARY LOGS",
	}
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		cases := make(map[string]string)
		switch s.Name {
		case "mariadb":
			cases["another domain"] = "SET gtid_domain_id = 5; " + writes + "; SET gtid_domain_id = 0; DELETE FROM t"
		case "mysql57": // it has neither compression nor tags
		default:
			cases["compression"] = "SET binlog_transaction_compression = ON; BEGIN; " + writes + "; COMMIT; DELETE FROM bag"
			if s.Name != "mysql80" {
				cases["tags"] = "SET gtid_next = 'AUTOMATIC:night_7'; " + writes + "; FLUSH BINARY LOGS"
			}
		}
		for name, script := range both {
			cases[name] = script
		}
		for name, script := range cases {
			t.Run(name, func(t *testing.T) {
				if strings.Contains(script, "plain VALUES") && !s.MariaDB() || strings.Contains(script, "other AS SELECT") && s.MySQL57() {
					s.WithoutGTIDs(t) // they forbid MyISAM in a transaction, and on 5.7 CREATE TABLE ... SELECT
					s.Global(t, "enforce_gtid_consistency", "'OFF'")
				}
				db := s.Database(t, threeKinds)
				at := requireRewinds(t, s.URL(db), 0, func() { s.Exec(t, "USE "+db+"; "+script) })
				// And again without the offset, which spares the search for the GTIDs.
				given, err := rowproof.ParsePosition(at.String())
				require.NoError(t, err)
				assert.Equal(t, checksum(t, s.URL(db), consistency.Options{At: &at, Lock: true}).Tables, checksum(t, s.URL(db), consistency.Options{At: &given, Lock: true}).Tables)
			})
		}
	})
}

func TestAPreparedTransactionIsNotInTheTable(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, threeKinds)
		before := checksum(t, s.URL(db), consistency.Options{})
		conn := s.Conn(t)
		_, err := conn.ExecContext(t.Context(), "USE "+db+"; XA START 'p'; DELETE FROM t; UPDATE bag SET v = 2; XA END 'p'; XA PREPARE 'p'")
		require.NoError(t, err)
		assert.Equal(t, before.Tables, checksum(t, s.URL(db), consistency.Options{At: &before.Position}).Tables)
		_, err = conn.ExecContext(t.Context(), "XA ROLLBACK 'p'")
		require.NoError(t, err)
	})
}

func TestAServerThatNeverPausesGetsOneExactPosition(t *testing.T) {
	rounds := fixture.Rounds(25)
	run := func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, testserver.Ledger)
		start := checksum(t, s.URL(db), consistency.Options{}).Position
		stop := s.Write(t, db, 0)
		undone, seenAt := int64(0), make(map[uint64]int)
		for range rounds {
			view, err := live.OpenBusyView(t.Context(), s.URL(db), live.Options{Connections: 3})
			require.NoError(t, err)
			view.SplitFinely()
			p, tables := view.Position(), contents(t, view)
			view.Close(t.Context())
			require.True(t, p.Exact, p.Reason)
			require.Equal(t, rowproof.MethodRewind, p.Method)
			raised := 0
			for _, row := range tables["counter"] {
				var id, n int
				_, err := fmt.Sscanf(row, "\"%d\"false\n\"%d\"", &id, &n)
				require.NoError(t, err)
				raised += n
			}
			require.Equal(t, transactionsIn(t, p.GTIDSet)-transactionsIn(t, start.GTIDSet), raised, "at %s", p)
			require.Len(t, tables["entry"], raised)
			if undone += p.Undone; p.BinlogFile != "" {
				seenAt[p.BinlogOffset] = raised
			}
		}
		stop()
		commits := commitsAfter(t, s, start)
		for offset, seen := range seenAt {
			before, _ := slices.BinarySearch(commits, offset+1)
			require.Equal(t, before, seen, "at offset %d", offset)
		}
		require.Greater(t, undone, int64(rounds), "too little was undone for the test to mean much")
	}
	fleet.Each(t, run)
	fleet.EachMySQL(t, func(t *testing.T, s *testserver.Server) {
		s.Global(t, "binlog_order_commits", "0")
		run(t, s)
	})
}

func TestOnABusyServerOnlyATableThatCannotBeRewoundIsInexact(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, keylessLedger+"; CREATE TABLE untouched (v INT)")
		s.StallCommit(t, "INSERT INTO "+db+".entry VALUES (1)")
		view, err := live.OpenBusyView(t.Context(), s.URL(db), live.Options{})
		require.NoError(t, err)
		defer view.Close(t.Context())
		result, err := view.Checksum(t.Context())
		require.NoError(t, err)
		require.True(t, result.Position.Exact)
		assert.Nil(t, result.Tables[0].Position)
		assert.Nil(t, result.Tables[2].Position)
		own := result.Tables[1].Position
		require.NotNil(t, own)
		assert.False(t, own.Exact)
		assert.Contains(t, own.Reason, "no unique NOT NULL key")
	})
}

func TestChecksumAtAPositionNeverGivesTheTableNow(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, oneRow+"; CREATE TABLE emptied LIKE t; CREATE TABLE gone LIKE t")
		at := checksum(t, s.URL(db), consistency.Options{}).Position
		s.Exec(t, "USE "+db+"; DELETE FROM t; TRUNCATE emptied; DROP TABLE gone; CREATE VIEW seen AS SELECT 1;"+
			"CREATE TABLE passing (id INT); RENAME TABLE passing TO passed; DROP TABLE passed")
		offset, err := rowproof.ParsePosition(fmt.Sprintf("%s:%d", at.BinlogFile, at.BinlogOffset))
		require.NoError(t, err)
		result, err := consistency.Checksum(t.Context(), s.URL(db), consistency.Options{At: &offset})
		require.ErrorContains(t, err, "TRUNCATE")
		require.Len(t, result.Tables, 1)
		assert.Len(t, result.Failed, 2)
		assert.Equal(t, digestOf(row("1")), result.Tables[0].Digest)
		assert.ErrorContains(t, err, db+".gone: cannot rewind it")

		for _, text := range []string{fmt.Sprintf("%s:%d", at.BinlogFile, at.BinlogOffset+1), "binlog.999999:4", "other.000001:4", s.GTIDs(t) + "00", "0-77-1"} {
			wrong, err := rowproof.ParsePosition(text)
			require.NoError(t, err)
			result, err := consistency.Checksum(t.Context(), s.URL(db), consistency.Options{At: &wrong})
			assert.ErrorContains(t, err, "cannot rewind to", text)
			assert.Empty(t, result.Tables)
		}
	})
	for _, text := range []string{"", ",", "binlog:4", "binlog.000001", "binlog.000001:3", "binlog.000001:x", "1-2"} {
		_, err := rowproof.ParsePosition(text)
		assert.Error(t, err, text)
	}
}
