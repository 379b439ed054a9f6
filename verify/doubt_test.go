package verify_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

// coolDown waits until the server's times of last change, which are in seconds, clearly lie in the past.
func coolDown() { time.Sleep(3 * time.Second) }

func TestAFilterNeverMakesAGoodSnapshotAMismatch(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		s = s.Another(t, "--binlog-ignore-db=db2")
		logged, ignored := s.Database(t, twoTables), s.Database(t, twoTables+"; CREATE TABLE altered LIKE t; INSERT INTO altered SELECT * FROM t")
		reader := s.User(t, ignored, "SELECT ON *.*")

		t.Run("DDL from a filtered database", func(t *testing.T) {
			dir := takeSnapshot(t, s.URL(logged))
			s.Exec(t, "USE "+ignored+"; TRUNCATE "+logged+".t")
			requireObstacle(t, against(t, dir, s.URL(logged), verify.Options{}), diff.ReasonBinlogFiltered, "without that filter", "t")
			s.Exec(t, "DELETE FROM "+logged+".other")
			requireObstacle(t, against(t, dir, s.URL(logged), verify.Options{}), diff.ReasonBinlogFiltered, "without that filter", "t")
		})
		t.Run("a user who cannot see it", func(t *testing.T) {
			coolDown()
			dir := takeSnapshot(t, reader)
			s.Exec(t, "USE "+ignored+"; DELETE FROM t WHERE id = 1; ALTER TABLE altered ADD w INT")
			requireObstacle(t, against(t, dir, reader, verify.Options{}), diff.ReasonBinlogDenied, "GRANT REPLICATION SLAVE, REPLICATION CLIENT", "t", "altered")
		})
		t.Run("writes that do not move the position", func(t *testing.T) {
			s.Exec(t, "USE "+ignored+"; "+testserver.Ledger)
			s.Write(t, ignored, 20*time.Millisecond)
			// A slow machine may starve the writers for as long as one run looks.
			require.Eventually(t, func() bool {
				result, err := consistency.Checksum(t.Context(), reader, consistency.Options{})
				require.NoError(t, err)
				return !result.Position.Exact && assert.Contains(t, result.Position.Reason, "no trace")
			}, 20*time.Second, time.Millisecond)
		})
	})
}

func TestAUserWithSelectAloneStillFindsABadSnapshot(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db, wrong := s.Database(t, twoTables), s.Database(t, twoTables+"; UPDATE t SET v = 9 WHERE id = 1")
		reader := s.User(t, db, "SELECT ON "+db+".*")
		coolDown()
		good, bad := takeSnapshot(t, reader), takeSnapshot(t, s.URL(wrong))
		at := manifestOf(t, good).Position
		require.True(t, at.Exact)
		assert.True(t, against(t, good, reader, verify.Options{}).Equal)
		setPosition(t, bad, at)
		assert.Equal(t, map[string]string{"t": "mismatch rows-differ"}, findings(against(t, bad, reader, verify.Options{})))
	})
}

func TestAPositionWhoseLastCommitIsNotVisibleYet(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, twoTables)
		// The rows as a replica holds them once it has applied the commit.
		dir := takeSnapshot(t, s.URL(s.Database(t, twoTables+"; UPDATE t SET v = 9")), "t")
		if !s.MariaDB() {
			s.WithoutGTIDs(t)
		}
		release := s.StallCommit(t, "UPDATE "+db+".t SET v = 9")
		at, err := rowproof.ParsePosition(s.LogEnd(t))
		require.NoError(t, err)
		setPosition(t, dir, at)
		assert.Equal(t, diff.Inconclusive, against(t, dir, s.URL(db), verify.Options{}).Tables[0].Verdict)
		_, err = consistency.Checksum(t.Context(), s.URL(db), consistency.Options{At: &at})
		require.ErrorContains(t, err, "cannot rewind to")

		release()
		assert.Equal(t, diff.Match, against(t, dir, s.URL(db), verify.Options{}).Tables[0].Verdict)
	})
}

func TestASlowCommitWithoutGTIDsIsNoMismatch(t *testing.T) {
	fleet.EachMySQL(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, twoTables)
		s.WithoutGTIDs(t)
		release := s.StallCommit(t, "UPDATE "+db+".t SET v = 9")
		dir := takeSnapshot(t, s.URL(db), "t")
		release()
		assert.Equal(t, "inconclusive position-unknown", findings(against(t, dir, s.URL(db), verify.Options{}))["t"])

		// With no commit under way, a difference is still found.
		dir = takeSnapshot(t, s.URL(db), "t")
		s.Exec(t, "SET sql_log_bin = 0; DELETE FROM "+db+".t")
		assert.Equal(t, "mismatch rows-differ", findings(against(t, dir, s.URL(db), verify.Options{}))["t"])
	})
}
