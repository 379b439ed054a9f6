package verify_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

func TestAGoodSnapshotNeverMismatchesOnAnotherGaleraNode(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		here, there := s.Galera(t)
		db := here.Database(t, twoTables)
		// A statement that stays on one node puts its numbers ahead of the other's.
		there.Exec(t, "SET wsrep_on = OFF; CREATE DATABASE own; DROP DATABASE own; CREATE DATABASE own")
		here.Exec(t, "UPDATE "+db+".t SET v = v + 1")
		dir := takeSnapshot(t, here.URL(db), "t")
		require.True(t, manifestOf(t, dir).Position.Exact)
		there.Sync(t)
		assert.Equal(t, map[string]string{"t": "match equal-now"}, findings(against(t, dir, there.URL(db), verify.Options{})))

		there.Exec(t, "UPDATE "+db+".t SET v = v + 1")
		here.Sync(t)
		requireObstacle(t, against(t, dir, there.URL(db), verify.Options{}), diff.ReasonPositionUnknown, "Verify against that node", "t")
		assert.Empty(t, findings(against(t, dir, here.URL(db), verify.Options{})))

		// A dump names no node.
		dumped := takeSnapshot(t, here.URL(db), "t")
		at := rowproof.Position{GTIDSet: manifestOf(t, dumped).Position.GTIDSet, Exact: true, Method: rowproof.MethodDump}
		setPosition(t, dumped, at)
		here.Exec(t, "UPDATE "+db+".t SET v = v + 1")
		there.Sync(t)
		requireObstacle(t, against(t, dumped, there.URL(db), verify.Options{}), diff.ReasonPositionUnknown, "--at "+at.GTIDSet, "t")
		assert.Empty(t, findings(against(t, dumped, here.URL(db), verify.Options{})))
		here.Exec(t, "SET wsrep_on = OFF, sql_log_bin = 0; INSERT INTO "+db+".t VALUES (8, 8, '')")
		requireObstacle(t, against(t, dumped, here.URL(db), verify.Options{}), diff.ReasonPositionUnknown, "say so: --at "+at.GTIDSet, "t")
		given, err := rowproof.ParsePosition(at.GTIDSet)
		require.NoError(t, err)
		assert.Equal(t, "mismatch rows-differ", findings(against(t, dumped, here.URL(db), verify.Options{At: &given}))["t"])
		here.Exec(t, "SET wsrep_on = OFF, sql_log_bin = 0; DELETE FROM "+db+".t WHERE id = 8")

		// A real difference is still found on the snapshot's own node.
		here.Exec(t, "SET wsrep_on = OFF, sql_log_bin = 0; INSERT INTO "+db+".t VALUES (9, 9, '')")
		assert.Equal(t, "mismatch rows-differ", findings(against(t, dir, here.URL(db), verify.Options{}))["t"])
		vouched, err := rowproof.ParsePosition(at.GTIDSet)
		require.NoError(t, err)
		assert.Equal(t, "mismatch rows-differ", findings(against(t, dumped, here.URL(db), verify.Options{At: &vouched}))["t"])
	})
}

// Even with wsrep_gtid_mode, a node that has just joined can count otherwise.
func TestABusyGaleraClusterMatchesOnItsNodeAndRaisesNoAlarmOnAnother(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		here, there := s.Galera(t, "--wsrep-gtid-mode=ON", "--wsrep-gtid-domain-id=0")
		db := there.Database(t, testserver.Market)
		here.Sync(t)
		there.Churn(t, db, 10*time.Millisecond)
		for _, lock := range []bool{false, true} {
			dir := t.TempDir() + "/snapshot"
			made, err := baseline.Create(t.Context(), here.URL(db), dir, baseline.Options{Lock: lock})
			require.NoError(t, err)
			assert.NotEqual(t, rowproof.MethodLock, made.Position.Method, "a lock does not hold the other node's writes")
			assert.Empty(t, findings(against(t, dir, here.URL(db), verify.Options{})))
			for _, table := range against(t, dir, there.URL(db), verify.Options{Wait: 5 * time.Second}).Tables {
				assert.Contains(t, []diff.Verdict{diff.Match, diff.Inconclusive}, table.Verdict, table.Detail)
			}
		}
	})
}
