package baseline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

// bigTables are large enough for several key ranges. a and b are made in one second, as a rule.
const bigTables = `CREATE TABLE digits (n INT); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
	CREATE TABLE a (id INT PRIMARY KEY, v VARCHAR(7000) CHARSET latin1); CREATE TABLE b LIKE a;
	CREATE TABLE parted (id INT PRIMARY KEY, w VARCHAR(7000) CHARSET latin1)
		PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (2000), PARTITION p1 VALUES LESS THAN MAXVALUE);
	INSERT INTO a SELECT d1.n + 10 * d2.n + 100 * d3.n + 1000 * d4.n, REPEAT('a', 6000) FROM digits d1, digits d2, digits d3, digits d4 WHERE d4.n < 4;
	INSERT INTO b SELECT id, REPEAT('b', 6000) FROM a; INSERT INTO parted SELECT * FROM a; ANALYZE TABLE a, b, parted`

const waitingDDL = "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE = 'Waiting for table metadata lock' AND INFO NOT LIKE '%rowproof%'"

// betweenRanges returns a progress callback that starts DDL during the first key range of
// the first so many readings. The scan goes on only while the DDL is waiting for it, or is done.
func betweenRanges(t *testing.T, s *testserver.Server, db, ddl string, readings int) func(rowproof.Progress) {
	var rows int64
	var running atomic.Bool
	return func(p rowproof.Progress) {
		begins := rows == 0 || p.Rows < rows
		rows = p.Rows
		if begins && readings > 0 && !running.Swap(true) {
			readings--
			go func() {
				defer running.Store(false)
				_, err := s.DB.ExecContext(t.Context(), "USE "+db+"; "+ddl)
				assert.NoError(t, err)
			}()
		}
		awaitDDL(t, s, &running)
	}
}

// awaitDDL returns when a running statement is done, or is waiting for a table.
func awaitDDL(t *testing.T, s *testserver.Server, running *atomic.Bool) {
	for deadline := time.Now().Add(time.Minute); running.Load() && time.Now().Before(deadline); {
		// MariaDB keeps its locks between ranges, so there the DDL gets its turn when rowproof lets go.
		if s.Value(t, waitingDDL) != "0" && !s.MariaDB() {
			return
		}
	}
}

func digests(tables []rowproof.Summary) map[string]string {
	found := make(map[string]string)
	for _, table := range tables {
		found[table.Table.Table] = fmt.Sprint(table.Rows, " ", table.Digest)
	}
	return found
}

func digestsNow(t *testing.T, source string, scope rowproof.Scope) map[string]string {
	t.Helper()
	now, err := consistency.Checksum(t.Context(), source, consistency.Options{Scope: scope})
	require.NoError(t, err)
	return digests(now.Tables)
}

func summaries(m *baseline.Manifest) (tables []rowproof.Summary) {
	for _, table := range m.Tables {
		tables = append(tables, table.Summary)
	}
	return tables
}

const swap = "RENAME TABLE a TO c, b TO a, c TO b"

func TestATableThatDDLTearsIsReadAgain(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, bigTables)
		selectOnly := s.User(t, db, "SELECT ON "+db+".*")
		for _, c := range []struct {
			name, source, ddl string
			tables            []string
		}{
			{"a swap", s.URL(db), swap, []string{"a", "b", "digits"}},
			{"a swap with a table out of scope", s.URL(db), swap, []string{"a"}},
			{"a swap, without the log", selectOnly, swap, []string{"a", "digits"}},
			{"a swap that is not logged", s.URL(db), "SET sql_log_bin = 0; " + swap, []string{"a", "digits"}},
			{"a swap that is not logged, beside DDL that is", s.URL(db), "SET sql_log_bin = 0; " + swap + "; SET sql_log_bin = 1; CREATE TABLE other (id INT)", []string{"a"}},
			{"an emptied partition, without the log", selectOnly, "ALTER TABLE parted TRUNCATE PARTITION p0", []string{"parted"}},
			{"a dropped partition", s.URL(db), "ALTER TABLE parted DROP PARTITION p0", []string{"parted", "digits"}},
		} {
			t.Run(c.name, func(t *testing.T) {
				s.Exec(t, "USE "+db+"; INSERT IGNORE INTO parted SELECT * FROM a; ANALYZE TABLE parted")
				scope, out := rowproof.Scope{Tables: c.tables}, filepath.Join(t.TempDir(), "out")
				before := digestsNow(t, c.source, scope)
				m, err := baseline.Create(t.Context(), c.source, out, baseline.Options{
					Scope: scope, Threads: 1, PartSize: 1 << 10, Progress: betweenRanges(t, s, db, c.ddl, 1),
				})
				require.NoError(t, err)
				after := digestsNow(t, c.source, scope)
				require.NotEqual(t, before, after)
				assert.Equal(t, after, digests(summaries(m)))

				report, err := verify.Source(t.Context(), out, c.source, verify.Options{})
				require.NoError(t, err)
				assert.True(t, report.Equal, "no file of the torn reading is left: %+v", report.Tables)
			})
		}
	})
}

func TestASwapThatWasWaitingWhenTheRunBeganIsSeen(t *testing.T) {
	s := fleet.One(t)
	db, scope := s.Database(t, bigTables), rowproof.Scope{Tables: []string{"a"}}
	// MySQL takes a statement's locks in the order of their names, so this one holds none of ours while it waits.
	s.Exec(t, "CREATE DATABASE ahead; CREATE TABLE ahead.t (id INT)")
	defer s.Exec(t, "DROP DATABASE ahead")
	holder := s.Conn(t)
	_, err := holder.ExecContext(t.Context(), "BEGIN; SELECT * FROM ahead.t")
	require.NoError(t, err)
	renamed := make(chan error, 1)
	var running atomic.Bool
	running.Store(true)
	go func() {
		defer running.Store(false)
		_, err := s.DB.ExecContext(t.Context(), "USE "+db+"; "+swap+", ahead.t TO ahead.u")
		renamed <- err
	}()
	require.Eventually(t, func() bool { return s.Value(t, waitingDDL) == "1" }, time.Minute, time.Millisecond)

	release := sync.OnceFunc(func() {
		_, err := holder.ExecContext(t.Context(), "COMMIT")
		assert.NoError(t, err)
	})
	m, err := baseline.Create(t.Context(), s.URL(db), filepath.Join(t.TempDir(), "out"), baseline.Options{
		Scope: scope, Threads: 1, Progress: func(rowproof.Progress) { release(); awaitDDL(t, s, &running) },
	})
	require.NoError(t, err)
	require.NoError(t, <-renamed)
	assert.Equal(t, digestsNow(t, s.URL(db), scope), digests(summaries(m)))
}

func TestAChecksumReadsATornTableAgain(t *testing.T) {
	s := fleet.One(t)
	db, scope := s.Database(t, bigTables), rowproof.Scope{Tables: []string{"a", "b", "digits"}}
	result, err := consistency.Checksum(t.Context(), s.URL(db), consistency.Options{Scope: scope, Threads: 1, Progress: betweenRanges(t, s, db, swap, 1)})
	require.NoError(t, err)
	assert.Equal(t, digestsNow(t, s.URL(db), scope), digests(result.Tables))
}

func TestDDLOnAnotherTableCostsNoSecondReading(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, bigTables)
		m, err := baseline.Create(t.Context(), s.URL(db), filepath.Join(t.TempDir(), "out"), baseline.Options{
			Scope: rowproof.Scope{Exclude: []string{"digits"}}, Threads: 1, Progress: betweenRanges(t, s, db, "ALTER TABLE digits COMMENT 'altered'", 1),
		})
		require.NoError(t, err)
		for _, table := range m.Tables {
			assert.Nil(t, table.Position, table.TableName)
		}
		assert.NotEqual(t, m.Position.GTIDSet, positionNow(t, s.URL(db)), "the snapshot is from before the DDL")
	})
}

func positionNow(t *testing.T, source string) string {
	t.Helper()
	now, err := consistency.Checksum(t.Context(), source, consistency.Options{Scope: rowproof.Scope{Tables: []string{"digits"}}})
	require.NoError(t, err)
	return now.Position.GTIDSet
}

func TestATableThatIsTornEachTimeFailsTheSnapshot(t *testing.T) {
	s := fleet.One(t)
	db, out := s.Database(t, bigTables), filepath.Join(t.TempDir(), "out")
	var readings int
	_, err := baseline.Create(t.Context(), s.URL(db), out, baseline.Options{
		Scope: rowproof.Scope{Tables: []string{"a"}}, Threads: 1, Progress: betweenRanges(t, s, db, swap, 100),
		Limits: rowproof.Limits{Notify: func(message string) { readings += strings.Count(message, " again: ") }},
	})
	require.ErrorContains(t, err, db+".a: the table was read 5 times")
	assert.Equal(t, 4, readings)
	_, err = os.Stat(out)
	assert.ErrorIs(t, err, os.ErrNotExist)
}
