//go:build unix

package main

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

func TestAdviceOnVerifying(t *testing.T) {
	trials := make(verifyTrials)
	for _, topic := range []verifyTrials{
		verifyFindingTrials(), verifyOptionTrials(), verifyRepairTrials(),
		verifyGrantTrials(), verifyRewindTrials(), verifyPositionTrials(), verifyLagTrials(),
	} {
		maps.Copy(trials, topic)
	}
	adviceSuite{
		folders: []string{
			"verify", "consistency", "internal/verdict", "internal/history",
			"internal/mysql/live", "internal/mysql/rewind", "internal/mysql/binlog",
			"internal/mysql/cascade", "internal/mysql/lineage", "internal/mysql/guard",
		},
		trials: trials,
		elsewhere: map[string]string{
			"If it was read here, say so: --at": "TestAGoodSnapshotNeverMismatchesOnAnotherGaleraNode",
			"Raise --max-rate, if it is set":    "TestAReadViewStaysIfTheLogOutgrowsTheRate",
		},
		mentions: []string{
			"so it takes no --latest or --max-age",
			"since --lock has no effect on a Galera node",
			"is replaced by --map",
			"which --redact hides",
			"those of --as",
		},
	}.run(t)
}

// verifyTrials are the trials of one topic.
type verifyTrials = map[string]func(*trial)

const verifyRows = "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2)"

// verifyScene is a database and a snapshot of it.
type verifyScene struct {
	*trial
	server            *testserver.Server
	db, url, snapshot string
}

func newVerifyScene(a *trial, script string) *verifyScene {
	return newVerifySceneOn(a, fleet.One(a.T), script)
}

func newVerifySceneOn(a *trial, server *testserver.Server, script string) *verifyScene {
	s := &verifyScene{trial: a, server: server}
	s.db = s.server.Database(a.T, script)
	s.url = s.server.URL(s.db)
	s.takeBaseline()
	return s
}

func (s *verifyScene) takeBaseline() {
	s.snapshot = filepath.Join(s.TempDir(), "snapshot")
	run(s.T, 0, "baseline", s.url, s.snapshot)
}

func (s *verifyScene) exec(script string) { s.server.Exec(s.T, "USE "+s.db+"; "+script) }

// verify gives the command that checks the snapshot against its server.
func (s *verifyScene) verify(flags ...string) []string {
	return append([]string{"verify", s.snapshot, "--source", s.url}, flags...)
}

// verifyNeedsUnloggedCascades skips a trial on a server that logs what foreign keys do.
func verifyNeedsUnloggedCascades(a *trial) {
	if fleet.One(a.T).Name == "mysql96" {
		a.Skip("this server logs cascades")
	}
}

// verifyDatabase gives the address of a new database.
func verifyDatabase(a *trial, script string) string {
	s := fleet.One(a.T)
	return s.URL(s.Database(a.T, script))
}

// verifyExport gives another writer's Parquet of a table t.
func verifyExport[Row any](a *trial, rows ...Row) string {
	return fixture.Folder(a.T, map[string]string{"t/1.parquet": fileOf(a.T, rows...)})
}

// verifyRow is one of verifyRows.
type verifyRow struct {
	ID int32 `parquet:"id"`
	V  int32 `parquet:"v"`
}

func verifyGoodExport(a *trial) string { return verifyExport(a, verifyRow{1, 1}, verifyRow{2, 2}) }
