package verify_test

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/source/kinds"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/verify"
)

const mayRewind = "REPLICATION SLAVE, REPLICATION CLIENT ON *.*"

func manifestOf(t *testing.T, dir string) baseline.Manifest {
	t.Helper()
	manifest, err := baseline.ReadManifest(t.Context(), dir)
	require.NoError(t, err)
	return *manifest
}

// roundsOr lets a long run ask for more than the usual number.
func roundsOr(t *testing.T, usual int) int {
	t.Helper()
	rounds, err := strconv.Atoi(cmp.Or(os.Getenv("ROWPROOF_TEST_ROUNDS"), strconv.Itoa(usual)))
	require.NoError(t, err)
	return rounds
}

func TestABusyTableAlwaysMatches(t *testing.T) {
	rounds := roundsOr(t, 6)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, testserver.Market)
		source := s.User(t, db, "SELECT ON "+db+".*", mayRewind)
		s.Global(t, "max_binlog_size", "1048576")
		s.Churn(t, db, 0)
		undone, methods := int64(0), make(map[rowproof.Method]int)
		for round := range rounds {
			report := against(t, takeSnapshot(t, source), source, verify.Options{Compare: diff.Options{Memory: 4 << (10 + round%3*8)}})
			require.Empty(t, findings(report), "%+v", report)
			require.True(t, report.Equal)
			undone += report.SourcePosition.Undone
			methods[report.TargetPosition.Method]++
		}
		t.Logf("%d rounds, %d transactions undone, baselines by method: %v", rounds, undone, methods)
		require.Greater(t, undone, int64(rounds), "too little was undone for the test to mean much")
	})
}

// forge makes a sound snapshot that has dir's position and its stock, but for what change does.
func forge(t *testing.T, s *testserver.Server, dir, change string) string {
	t.Helper()
	parts := storedParts(t, dir, manifestOf(t, dir).Tables[0].TableName, rows.Selection{})
	var rows []string
	cells := make([][]byte, 5)
	for _, part := range parts {
		require.NoError(t, part.Scan(t.Context(), func(row rowproof.Row) error {
			require.NoError(t, mysqltext.SplitRow(cells, row.Text))
			values := []string{"NULL", "NULL", "NULL", "NULL", "NULL"}
			for i, cell := range cells {
				if i == 2 && cell != nil {
					cell = strconv.AppendFloat(nil, float64(row.Floats[0]), 'e', -1, 64)
				}
				if cell != nil {
					values[i] = "_utf8mb4 X'" + hex.EncodeToString(cell) + "'"
				}
				// From JSON text, MySQL does not always read the nearest double.
				if by := strings.TrimSuffix(strings.TrimPrefix(string(cell), `{"by": `), "}"); i == 3 && strings.ContainsAny(by, ".e") && !s.MariaDB() {
					values[i] = "JSON_OBJECT('by', '" + by + "' + 0e0)"
				}
			}
			rows = append(rows, "("+strings.Join(values, ",")+")")
			return nil
		}))
	}
	copied := s.Database(t, testserver.Market+"; DELETE FROM stock; INSERT INTO stock VALUES "+strings.Join(rows, ",")+"; "+change)
	forged := takeSnapshot(t, s.URL(copied), "stock")
	editManifest(t, forged, func(m *baseline.Manifest) { m.Position = manifestOf(t, dir).Position })
	return forged
}

func TestOneWrongCellInABusyTableIsFound(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, testserver.Market)
		s.Churn(t, db, 5*time.Millisecond)
		require.Eventually(t, func() bool { return s.Value(t, "SELECT COUNT(*) > 8 FROM "+db+".stock WHERE note LIKE '%.%'") == "1" }, time.Minute, 10*time.Millisecond)
		dir := takeSnapshot(t, s.URL(db), "stock")
		for _, id := range []string{"-1", "3"} { // the writers leave the first alone
			forged := forge(t, s, dir, "UPDATE stock SET seen = '2001-01-01' WHERE id = "+id)
			s.Exec(t, "UPDATE "+db+".stock SET qty = qty + 1 WHERE id = 3")
			table := against(t, forged, s.URL(db), verify.Options{}).Tables[0]
			require.Equal(t, diff.Mismatch, table.Verdict, table.Detail)
			assert.Contains(t, table.Detail, "with the binlog off")
			assert.Positive(t, table.Source.Undone)
			assert.EqualValues(t, 1, table.DifferenceCount)
			for found, err := range table.Differences.All() {
				require.NoError(t, err)
				assert.Equal(t, id, *found.Key[0])
				require.Len(t, found.Cells, 1)
				assert.Equal(t, "seen", found.Cells[0].Column)
			}
		}
	})
}

func TestAPositionThatIsOneTransactionOffIsAMismatch(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, testserver.Ledger)
		s.Write(t, db, 2*time.Millisecond)
		require.Eventually(t, func() bool { return s.Value(t, "SELECT COUNT(*) FROM "+db+".entry") != "0" }, time.Minute, time.Millisecond)
		dir := takeSnapshot(t, s.URL(db), "counter")
		at := manifestOf(t, dir).Position
		last := regexp.MustCompile(`^(.*?` + at.Server + `:1-|0-1-)(\d+)`)
		for _, step := range []int{-1, 0, 1} {
			editManifest(t, dir, func(m *baseline.Manifest) {
				parts := last.FindStringSubmatch(at.GTIDSet)
				number, err := strconv.Atoi(parts[2])
				require.NoError(t, err)
				m.Position.GTIDSet = parts[1] + strconv.Itoa(number+step) + at.GTIDSet[len(parts[0]):]
			})
			table := against(t, dir, s.URL(db), verify.Options{Wait: time.Minute}).Tables[0]
			assert.Equal(t, map[bool]diff.Verdict{true: diff.Match, false: diff.Mismatch}[step == 0], table.Verdict, table.Detail)
			assert.EqualValues(t, step*step, table.DifferenceCount)
		}
	})
}

func TestFiltersRulesAndColumnsApplyToARewoundTable(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, `CREATE TABLE t (v INT, f FLOAT, id INT PRIMARY KEY, g FLOAT, s TEXT); CREATE TABLE bag AS SELECT * FROM t;
		INSERT INTO t VALUES (1, 0.1, 1, 1.1, 'a'), (2, 0.2, 2, 2.2, 'b'), (3, 0.3, 3, 3.3, 'c'); INSERT INTO bag SELECT * FROM t; INSERT INTO bag SELECT * FROM t`)
	dir := takeSnapshot(t, s.URL(db))
	s.Exec(t, "USE "+db+"; UPDATE t SET v = 4 - v, g = 0 WHERE id <> 2; INSERT INTO t (v, id) VALUES (1, 9); UPDATE bag SET v = 4 - v LIMIT 3; INSERT INTO bag SELECT * FROM t")
	for _, compare := range []diff.Options{
		{Where: "v = 1"}, {Where: "v > 1", Columns: []string{"g"}}, {Key: []string{"s"}, Columns: []string{"g"}}, {IgnoreColumns: []string{"f"}},
		{CountOnly: true}, {Rules: []string{"trim", "round=1"}}, {Sample: 0.99},
	} {
		assert.Empty(t, findings(against(t, dir, s.URL(db), verify.Options{Compare: compare})), "%+v", compare)
	}
}

func TestAtGivesParquetAPosition(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, "CREATE TABLE filled_later (id INT PRIMARY KEY); CREATE TABLE emptied LIKE filled_later; INSERT INTO emptied VALUES (1)")
		file, err := os.ReadFile(filepath.Join(fixture.Foreign(t, "pyarrow-exact"), "ints.parquet"))
		require.NoError(t, err)
		s.Zoo(t)
		s.Exec(t, "USE "+db+"; SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'; CREATE TABLE ints LIKE zoo.ints; INSERT INTO ints SELECT * FROM zoo.ints")
		export := fixture.Folder(t, map[string][]byte{db + "/ints/0.parquet": file})
		at, err := rowproof.ParsePosition(s.GTIDs(t))
		require.NoError(t, err)
		time.Sleep(1100 * time.Millisecond) // some servers log whole seconds
		s.Exec(t, "USE "+db+"; DELETE FROM ints; INSERT INTO filled_later VALUES (1), (2); DELETE FROM emptied")

		found := against(t, export, s.URL(db), verify.Options{})
		assert.Equal(t, map[string]string{"emptied": "match equal-now"}, findings(found), "each table has been as its files are")
		assert.False(t, found.Equal, "but not all at one moment")
		assert.Equal(t, map[string]string{"emptied": "mismatch table-missing"}, findings(against(t, export, s.URL(db), verify.Options{At: &at})))

		_, err = verify.Source(t.Context(), takeSnapshot(t, s.URL(db)), s.URL(db), verify.Options{At: &at})
		assert.ErrorContains(t, err, "records its own position")
	})
}

func TestABareOffsetMustFitTheLog(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, "FLUSH BINARY LOGS; CREATE TABLE t (id INT PRIMARY KEY)")
		dir := takeSnapshot(t, s.URL(db))
		at := manifestOf(t, dir).Position
		s.Exec(t, "INSERT INTO "+db+".t VALUES (1)")
		check := func(shift uint64, age time.Duration, opts verify.Options) string {
			editManifest(t, dir, func(m *baseline.Manifest) {
				m.Position = rowproof.Position{BinlogFile: at.BinlogFile, BinlogOffset: at.BinlogOffset + shift, Exact: true, Method: rowproof.MethodDump}
				m.DataTime = time.Now().Add(-age)
			})
			return findings(against(t, dir, s.URL(db), opts))["t"]
		}
		assert.Empty(t, check(0, 0, verify.Options{}))
		assert.Equal(t, "mismatch differs-now", check(1, 0, verify.Options{}))
		assert.Equal(t, "inconclusive position-unknown", check(0, time.Hour, verify.Options{}), "the log is younger than the dump")
		vouched, err := rowproof.ParsePosition(fmt.Sprintf("%s:%d", at.BinlogFile, at.BinlogOffset))
		require.NoError(t, err)
		assert.Empty(t, check(0, time.Hour, verify.Options{At: &vouched}))
	})
}

func TestAReplicaAsTheSource(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		replica := s.Replica(t, "--log-slave-updates")
		db := s.Database(t, testserver.Market)
		replica.CatchUp(t, s)
		replica.Replication(t, "STOP REPLICA SQL_THREAD")
		s.Exec(t, "INSERT INTO "+db+".name VALUES ('ahead', 1)")
		stop := s.Churn(t, db, 10*time.Millisecond)
		dir := takeSnapshot(t, s.URL(db))
		assert.Equal(t, "inconclusive source-behind", findings(against(t, dir, replica.URL(db), verify.Options{Wait: time.Millisecond}))["name"])

		if !s.MariaDB() { // as a DBA's CREATE USER would, long ago
			replica.Exec(t, "CREATE USER local; FLUSH BINARY LOGS")
		}
		time.AfterFunc(300*time.Millisecond, func() { replica.Replication(t, "START REPLICA SQL_THREAD") })
		assert.Empty(t, findings(against(t, dir, replica.URL(db), verify.Options{Wait: time.Minute})))

		streams := "SELECT GROUP_CONCAT(ID) FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog Dump%' AND USER = 'root'"
		source, before := s.User(t, db, "SELECT ON *.*", mayRewind), s.Value(t, streams)
		for range 3 {
			assert.Empty(t, findings(against(t, takeSnapshot(t, s.URL(db)), replica.URL(db), verify.Options{Wait: time.Minute})))
			assert.Empty(t, findings(against(t, takeSnapshot(t, replica.URL(db)), replica.URL(db), verify.Options{})))
			assert.Empty(t, findings(against(t, dir, source, verify.Options{})))
		}
		assert.Equal(t, before, s.Value(t, streams), "the replica kept its connection")
		stop()

		// Its own writes from before the position stay, in whichever file they lie, and are no fault of the snapshot.
		for _, c := range [][2]string{{"INSERT INTO stock (id, qty) VALUES (-9, 0)", "inconclusive source-diverged"}, {"FLUSH BINARY LOGS; DELETE FROM stock WHERE id = -9", ""}} {
			replica.CatchUp(t, s)
			replica.Exec(t, "USE "+db+"; SET @unused = 1 /*M! , gtid_domain_id = 9 */; "+c[0])
			s.Exec(t, "UPDATE "+db+".stock SET qty = qty + 1")
			dir := takeSnapshot(t, s.URL(db), "stock")
			s.Exec(t, "UPDATE "+db+".stock SET qty = qty + 1")
			replica.CatchUp(t, s)
			assert.Equal(t, c[1], findings(against(t, dir, replica.URL(db), verify.Options{}))["stock"])
		}
	})
}

func setPosition(t *testing.T, dir string, at rowproof.Position) {
	t.Helper()
	editManifest(t, dir, func(m *baseline.Manifest) { m.Position = at })
}

// storedParts gives the rows of one of a snapshot's tables.
func storedParts(t *testing.T, dir string, name rowproof.TableName, selection rows.Selection) []rowproof.Part {
	t.Helper()
	source, err := kinds.OpenStored(t.Context(), locate.Parse(dir), kinds.Options{})
	require.NoError(t, err)
	view, err := source.Hold(t.Context(), rows.Request{})
	require.NoError(t, err)
	table, err := view.Table(t.Context(), name)
	require.NoError(t, err)
	parts, err := table.Parts(t.Context(), selection)
	require.NoError(t, err)
	return parts
}
