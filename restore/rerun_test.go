package restore_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/restore"
)

// unfinishable has a view that cannot be created while the table u is left out.
const unfinishable = shop + `; CREATE TABLE u (id INT); CREATE VIEW needy AS SELECT * FROM u;
	CREATE TRIGGER spaced BEFORE DELETE ON audit   FOR EACH ROW DO 1;
	SET timestamp = 1000000000; CREATE EVENT once ON SCHEDULE AT '2002-01-01 00:00:00' DISABLE DO DO 1; SET timestamp = DEFAULT`

var withoutU = restore.Options{Scope: rowproof.Scope{Exclude: []string{"u"}}}

// leaveUnfinished gives a database in which a restore has failed after the rename, and can now be finished.
func leaveUnfinished(t *testing.T, s *testserver.Server, dir string) string {
	t.Helper()
	target := freeName(t, s)
	_, err := restore.Run(t.Context(), dir, s.URL(target), withoutU)
	require.ErrorContains(t, err, "the tables are proved and in place")
	s.Exec(t, "CREATE TABLE "+target+".u (id INT)")
	return target
}

func TestARerunDoesNotTakeAnotherObjectForTheSnapshots(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		_, dir := snapshotOfScript(t, s, unfinishable)
		const second = "DROP TRIGGER second; CREATE TRIGGER second AFTER INSERT ON bill FOR EACH ROW "
		for name, change := range map[string]string{
			"a view":             "CREATE VIEW needy AS SELECT 1 AS id",
			"a table for a view": "CREATE TABLE needy (id INT)",
			"a function":         "DROP FUNCTION twice; CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN n * 3",
			"a security":         "ALTER PROCEDURE clear SQL SECURITY INVOKER",
			"a mode":             "DROP PROCEDURE clear; SET sql_mode = 'PIPES_AS_CONCAT'; CREATE PROCEDURE clear() BEGIN DELETE FROM audit; END; SET sql_mode = DEFAULT",
			"an event":           "ALTER EVENT nightly DO DO 1",
			"a trigger":          second + "DO 1",
			"a trigger's turn":   second + "PRECEDES z_first INSERT INTO audit VALUES ('second')",
			"a lost trigger":     "DROP TRIGGER second",
		} {
			t.Run(name, func(t *testing.T) {
				target := leaveUnfinished(t, s, dir)
				s.Exec(t, "USE "+target+"; "+change)
				before := describe(t, s, target)
				_, err := restore.Run(t.Context(), dir, s.URL(target), withoutU)
				assert.ErrorIs(t, err, restore.ErrExists)
				assert.Subset(t, describe(t, s, target), before)
			})
		}
	})
}

func TestARerunThatIsKilledLeavesNoProbeInTheEnd(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		_, dir := snapshotOfScript(t, s, unfinishable)
		whole := leaveUnfinished(t, s, dir)
		wanted := mustRestore(t, dir, s.URL(whole), withoutU)
		assert.Len(t, wanted.Caveats, 2, "one event was enabled, and the other has expired")

		// Each run gets one write further than the one before. The last write removes the claim.
		target := leaveUnfinished(t, s, dir)
		claims := "SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_NAME LIKE '%published' AND TABLE_SCHEMA = '" + target + "'"
		for count := 1; s.Value(t, claims) != "0"; count++ {
			require.Less(t, count, 100)
			addr, finish := killAfter(t, s, count)
			_, err := restore.Run(t.Context(), dir, "mysql://root@"+addr+"/"+target+"?ssl-mode=DISABLED", withoutU)
			finish()
			require.NotErrorIs(t, err, restore.ErrExists)
		}
		assert.Equal(t, describe(t, s, whole), describe(t, s, target))
	})
}

func TestARerunKnowsTheObjectsOfADumpAgain(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		mysqldump := fixture.Tool(t, "ROWPROOF_TEST_MYSQLDUMP_"+strings.ToUpper(s.Name))
		dump := filepath.Join(t.TempDir(), "dump.sql")
		host, port, _ := strings.Cut(s.Addr, ":")
		db := s.Database(t, shop+"; CREATE TABLE u (id INT); CREATE VIEW needy AS SELECT * FROM u")
		mysqldump("--no-defaults", "-uroot", "-h"+host, "-P"+port, "--routines", "--events", "--result-file="+dump, "--databases", db)
		dir := snapshotOf(t, dump, baseline.Options{})
		assert.Len(t, mustRestore(t, dir, s.URL(leaveUnfinished(t, s, dir)), withoutU).Objects, 8)
	})
}
