package live_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// eachLogging runs a test with each way in which a server logs a long row. set begins the writer's session.
func eachLogging(t *testing.T, test func(t *testing.T, s *testserver.Server, set string)) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		t.Run("plain", func(t *testing.T) { test(t, s, "") })
		if !s.MariaDB() && !s.MySQL57() {
			t.Run("compressed", func(t *testing.T) { test(t, s, "SET binlog_transaction_compression = ON; ") })
		}
	})
}

func TestRewindingLongRowsAmongAnotherTables(t *testing.T) {
	const table = "CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT); INSERT INTO t VALUES (1, REPEAT('ab', 600000)), (2, REPEAT('cde', 6000000)), (3, 'f')"
	eachLogging(t, func(t *testing.T, s *testserver.Server, set string) {
		db, other := s.Database(t, table), s.Database(t, table)
		requireRewinds(t, s.URL(db), 0, func() {
			s.Exec(t, set+"BEGIN; DELETE FROM "+other+".t; DELETE FROM "+db+".t; COMMIT")
		})
	})
}

func TestARewindDoesNotHoldAnotherTablesRow(t *testing.T) {
	const rowBytes = 60_000_000
	eachLogging(t, func(t *testing.T, s *testserver.Server, set string) {
		db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
		other := s.Database(t, "CREATE TABLE t (v LONGTEXT)")
		before := checksum(t, s.URL(db), consistency.Options{})
		s.Exec(t, set+"INSERT INTO "+other+".t VALUES (REPEAT('abcdefghij', 6000000)); DELETE FROM "+db+".t")

		var start, end runtime.MemStats
		runtime.ReadMemStats(&start)
		rewound := checksum(t, s.URL(db), consistency.Options{At: &before.Position})
		runtime.ReadMemStats(&end)
		require.Equal(t, before.Tables[0].Digest, rewound.Tables[0].Digest)
		assert.Less(t, end.TotalAlloc-start.TotalAlloc, uint64(rowBytes/2))
	})
}
