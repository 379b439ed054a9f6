package live_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows"
)

const manyTables = 24

// likeTables makes t00, t01 and so on, each with one row that has its number.
func likeTables(count int) string {
	var script strings.Builder
	for i := range count {
		fmt.Fprintf(&script, "CREATE TABLE t%02d (id INT PRIMARY KEY, v INT); INSERT INTO t%02[1]d VALUES (1, %[1]d);", i)
	}
	return script.String()
}

// randomTables makes small tables of random columns and keys. Each has the column n, which counts its rows.
func randomTables(random *rand.Rand) string {
	columns := [][2]string{
		{"FLOAT", "n / 7e0"}, {"FLOAT", "NULLIF(n % 3, 0) * 1e-3"}, {"DOUBLE", "n / 3e0"}, {"TEXT", "REPEAT('é;', n * 9)"},
		{"VARBINARY(9)", "IF(n % 2, '', NULL)"}, {"DECIMAL(9,2)", "n / 8"}, {"DATETIME(3)", "'2020-01-01' + INTERVAL n HOUR"}, {"TINYINT(1)", "n % 5"},
	}
	script := numbers
	for table := range manyTables {
		definition := "n INT NOT NULL" + []string{"", " PRIMARY KEY", " UNIQUE"}[random.IntN(3)]
		values := "n"
		for i := range random.IntN(6) {
			column := columns[random.IntN(len(columns))]
			definition += fmt.Sprintf(", c%d %s", i, column[0])
			values += ", " + column[1]
		}
		script += fmt.Sprintf("CREATE TABLE t%d (%s); INSERT INTO t%[1]d SELECT %[3]s FROM seq WHERE n <= %[4]d;", table, definition, values, random.IntN(40))
	}
	return script + "DROP TABLE seq"
}

// randomColumns reads some columns of each table, which the seed chooses.
func randomColumns(t *testing.T, view *live.View, seed uint64) map[string][]string {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	tables := make(map[string][]string)
	for _, name := range view.Tables() {
		table, err := view.Describe(name)
		require.NoError(t, err)
		chosen := random.Perm(len(table.Columns))[:1+random.IntN(len(table.Columns))]
		slices.Sort(chosen)
		parts, err := view.Select(t.Context(), name, rows.Selection{Columns: chosen})
		require.NoError(t, err)
		for _, part := range parts {
			tables[name.Table] = append(tables[name.Table], scanned(t, rowproof.Table{Columns: table.Columns[:len(chosen)]}, part)...)
		}
		slices.Sort(tables[name.Table])
	}
	return tables
}

func TestReadingAheadGivesWhatScansGive(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		for seed := range uint64(3) {
			random := rand.New(rand.NewPCG(seed, 0))
			db := s.Database(t, randomTables(random))
			opts := live.Options{ExactFloats: true, Connections: 1 + int(seed)}
			plain := openView(t, s.URL(db), opts)
			plain.ScanAlone()
			whole, narrow := contents(t, plain), randomColumns(t, plain, seed)
			require.Zero(t, plain.CountReadAhead())
			plain.Close(t.Context())
			requireSame := func() {
				view := openView(t, s.URL(db), opts)
				defer view.Close(t.Context())
				require.Equal(t, narrow, randomColumns(t, view, seed), "seed %d", seed)
				require.Equal(t, whole, contents(t, view), "seed %d", seed)
				require.Equal(t, manyTables, view.CountReadAhead())
			}
			requireSame()

			changes := "USE " + db
			for table := range manyTables {
				change := []string{"DELETE FROM t%d WHERE n %% 3 = 0", "UPDATE t%d SET n = n + 100 WHERE n < 9", "INSERT INTO t%d (n) VALUES (-1)", "DO %d"}
				changes += "; " + fmt.Sprintf(change[random.IntN(len(change))], table)
			}
			s.Exec(t, changes)
			opts.Rewind = &rows.Rewind{Position: plain.Position()}
			requireSame()
		}
	})
}

func TestEveryTransportGivesTheSameChecksumsOfManyTables(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, likeTables(manyTables)+"CREATE TABLE `t05;DO 1` (`a;b` INT); INSERT INTO `t05;DO 1` VALUES (7)")
		want := map[string]string{"t05;DO 1": digestOf(row("7"))}
		for i := range manyTables {
			want[fmt.Sprintf("t%02d", i)] = digestOf(row("1", fmt.Sprint(i)))
		}
		for _, transport := range transports(s) {
			got := make(map[string]string)
			for _, table := range checksum(t, s.URL(db)+transport, consistency.Options{}).Tables {
				got[table.Table.Table] = table.Digest
				assert.Contains(t, table.CreateTable, "CREATE TABLE `"+table.Table.Table+"`")
				assert.Nil(t, table.Position)
			}
			assert.Equal(t, want, got, transport)
		}
	})
}

func TestATableThatOutgrewItsEstimateIsReadWhole(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, numbers+likeTables(manyTables)+"CREATE TABLE t02wide (v LONGBLOB); INSERT INTO t02wide SELECT REPEAT('x', 1000000) FROM seq WHERE n <= 10")
		view := openView(t, s.URL(db), live.Options{Connections: 1})
		view.Underestimate()
		got := contents(t, view)
		assert.Len(t, got["seq"], 1000)
		assert.Len(t, got["t02wide"], 10)
		assert.Equal(t, manyTables, view.CountReadAhead(), "only the like tables")
	})
}

func TestAHiddenColumnFailsATableThatIsReadAhead(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, likeTables(manyTables))
		grants := []string{"SELECT (id) ON " + db + ".t03"}
		scope := rowproof.Scope{Tables: []string{db + ".t03"}}
		for i := range manyTables {
			if name := fmt.Sprintf("%s.t%02d", db, i); i != 3 {
				grants = append(grants, "SELECT ON "+name)
				scope.Tables = append(scope.Tables, name)
			}
		}
		result, err := consistency.Checksum(t.Context(), s.User(t, db, grants...), consistency.Options{Scope: scope})
		require.ErrorContains(t, err, "so some columns may be hidden")
		require.Len(t, result.Failed, 1)
		assert.Equal(t, "t03", result.Failed[0].Table)
		assert.Len(t, result.Tables, manyTables-1)
	})
}

func TestDDLBeforeABatchTearsOnlyItsTables(t *testing.T) {
	cases := map[string][]string{
		"RENAME TABLE t03 TO x, t04 TO t03, x TO t04": {"t03", "t04"},
		"DROP TABLE t03":                {"t03"},
		"TRUNCATE t00; TRUNCATE t23":    {"t00", "t23"},
		"ALTER TABLE t12 DROP COLUMN v": {"t12"},
		"UPDATE t05 SET v = -1":         nil,
	}
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		for ddl, want := range cases {
			db := s.Database(t, likeTables(manyTables))
			view := openView(t, s.URL(db), live.Options{Connections: 2}.DefiningLate())
			s.Exec(t, "USE "+db+"; "+ddl)
			result, _ := view.Checksum(t.Context())
			var torn []string
			for _, failure := range result.Failed {
				torn = append(torn, failure.Table)
				assert.Contains(t, failure.Error, "DDL")
			}
			assert.Equal(t, want, torn, ddl)
			for _, table := range result.Tables {
				var number int
				_, err := fmt.Sscanf(table.Table.Table, "t%d", &number)
				require.NoError(t, err)
				assert.Equal(t, digestOf(row("1", fmt.Sprint(number))), table.Digest, ddl)
				assert.Nil(t, table.Position, ddl)
			}
			assert.GreaterOrEqual(t, view.CountReadAhead(), manyTables-len(want), ddl)
			view.Close(t.Context())
		}
	})
}

// MariaDB keeps a batch's locks, so there no DDL can follow it.
func TestAScanAfterABatchHasItsOwnSearchForDDL(t *testing.T) {
	fleet.EachMySQL(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, likeTables(manyTables))
		view := openView(t, s.URL(db), live.Options{Connections: 1})
		name := func(table string) rowproof.TableName { return rowproof.TableName{Schema: db, Table: table} }
		contents(t, view)
		s.Exec(t, "USE "+db+"; SET lock_wait_timeout = 20; RENAME TABLE t03 TO x, t04 TO t03, x TO t04")
		parts, err := view.Select(t.Context(), name("t03"), rows.Selection{Columns: []int{0, 1}, Where: "id = 1"})
		require.NoError(t, err)
		require.Equal(t, 1, countRows(t, parts...))

		torn, err := finish(t.Context(), view, name("t03"), name("t04"))
		require.NoError(t, err)
		assert.Contains(t, torn, name("t03"))
		assert.NotContains(t, torn, name("t04"), "its rows were all read before")
	})
}

func TestABatchInALaterReadViewLeavesTheChangedTables(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, likeTables(manyTables))
		want := checksum(t, s.URL(db), consistency.Options{})
		view := openView(t, s.URL(db), live.Options{ExactFloats: true, Limits: rowproof.Limits{MaxViewAge: brief}})
		s.Exec(t, "USE "+db+"; UPDATE t03 SET v = -1; DELETE FROM t20")
		awaitRenewal(t, view)
		got, err := view.Checksum(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want.Tables, got.Tables)
		assert.Equal(t, manyTables-2, view.CountReadAhead())
	})
}

func TestATableThatIsDefinedLateIsReadInTheFirstView(t *testing.T) {
	fleet.EachMySQL(t, func(t *testing.T, s *testserver.Server) {
		// An ALTER renews the table's time of creation, which would give it away, unless both fall in one second.
		const inOneSecond = "SET timestamp = 1700000000; "
		db := s.Database(t, likeTables(manyTables)+inOneSecond+`CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
			CREATE TABLE child (id INT PRIMARY KEY, p INT, CONSTRAINT fk FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
			INSERT INTO child VALUES (1, 1), (2, 2); SET timestamp = DEFAULT`)
		const age = 500 * time.Millisecond
		view := openView(t, s.URL(db), live.Options{Connections: 1, Limits: rowproof.Limits{MaxViewAge: age}}.DefiningLate())
		opened := time.Now()
		s.Exec(t, "USE "+db+"; DELETE FROM parent WHERE id = 1; "+inOneSecond+
			"SET sql_log_bin = 0; ALTER TABLE child DROP FOREIGN KEY fk; SET sql_log_bin = 1, timestamp = DEFAULT")
		time.Sleep(2 * age)
		assert.False(t, view.OpenedAfter(t.Context(), opened))
		got, err := view.Checksum(t.Context())
		require.NoError(t, err)
		require.Equal(t, "child", got.Tables[0].Table.Table)
		assert.EqualValues(t, 2, got.Tables[0].Rows)
	})
}

// checksumWhileLocked runs meanwhile once the checksum waits for one of the tables, and then unlocks them.
func checksumWhileLocked(t *testing.T, s *testserver.Server, view *live.View, tables string, meanwhile func(waiter string)) (got rowproof.Checksums, err error) {
	t.Helper()
	locker := s.Conn(t)
	_, err = locker.ExecContext(t.Context(), "LOCK TABLES "+tables)
	require.NoError(t, err)
	var running sync.WaitGroup
	running.Go(func() { got, err = view.Checksum(t.Context()) })
	var waiter string
	require.Eventually(t, func() bool {
		waiter = s.Value(t, `SELECT COALESCE(MAX(ID), 0) FROM information_schema.PROCESSLIST
			WHERE STATE LIKE 'Waiting for table%' AND INFO LIKE '/* rowproof%' AND INFO NOT LIKE '%WHERE FALSE%'`)
		return waiter != "0"
	}, time.Minute, 10*time.Millisecond)
	meanwhile(waiter)
	_, errUnlock := locker.ExecContext(t.Context(), "UNLOCK TABLES")
	running.Wait()
	require.NoError(t, errUnlock)
	return got, err
}

func TestALockedTableHoldsUpNoOtherOfItsBatch(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, likeTables(manyTables))
		want := checksum(t, s.URL(db), consistency.Options{})
		view := openView(t, s.URL(db), live.Options{ExactFloats: true, Connections: 4})
		got, err := checksumWhileLocked(t, s, view, db+".t01 WRITE, "+db+".t03 WRITE", func(string) {
			assert.Eventually(t, func() bool { return view.CountEnded() == manyTables-2 }, time.Minute, 10*time.Millisecond)
		})
		require.NoError(t, err)
		assert.Equal(t, want.Tables, got.Tables)
	})
}

func TestALostConnectionCostsItsBatchAtMostOneTable(t *testing.T) {
	fleet.EachMySQL(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, likeTables(manyTables))
		view, err := live.OpenBusyView(t.Context(), s.User(t, db, "SELECT ON "+db+".*"), live.Options{Connections: 2})
		require.NoError(t, err)
		defer view.Close(t.Context())
		got, _ := checksumWhileLocked(t, s, view, db+".t00 WRITE", func(waiter string) { s.Exec(t, "KILL "+waiter) })
		assert.GreaterOrEqual(t, len(got.Tables), manyTables-1, got.Failed)
	})
}

func TestRoundTripsDoNotGrowWithTheTables(t *testing.T) {
	const tables = 400
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, likeTables(tables)+testserver.Ledger)
		far, err := testserver.Away(t.Context(), s.Addr, 0)
		require.NoError(t, err)
		defer far.Close()
		count := func(opts live.Options, change string) int64 {
			view := openView(t, "mysql://root@"+far.Addr+"/"+db, opts)
			defer view.Close(t.Context())
			s.Exec(t, "USE "+db+"; "+change)
			result, err := view.Checksum(t.Context())
			require.NoError(t, err)
			require.Len(t, result.Tables, tables+2)
			return far.Turns.Swap(0)
		}
		// One round trip for each table would be more than all that connecting and watching take.
		quiet := count(live.Options{Connections: 2}.DefiningLate(), "DO 0")
		assert.Less(t, quiet, int64(tables))
		busy := count(live.Options{Connections: 2}, "UPDATE counter SET n = n + 1")
		assert.Less(t, busy, int64(tables))
	})
}
