package baseline_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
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

// rangedRows is how many rows each of the two large tables of ranged has.
const rangedRows = 2000

// ranged has tables of about 30 key ranges under the options of an attempt. The bounds of one are found by walking.
var ranged = fmt.Sprintf(`CREATE TABLE dense (id INT PRIMARY KEY, n INT, f FLOAT, pad VARCHAR(300));
	CREATE TABLE named (id VARCHAR(20) COLLATE utf8mb4_general_ci PRIMARY KEY, n INT, f FLOAT, pad VARCHAR(300));
	CREATE TABLE keyless (n INT); INSERT INTO keyless VALUES (1), (1), (2); CREATE TABLE empty_one (id INT PRIMARY KEY);
	INSERT INTO dense SELECT n, n, RAND(n), REPEAT('x', 250) FROM %s;
	INSERT INTO named SELECT CONCAT(ELT(n %% 3 + 1, 'x', 'Y', 'z'), n), n, f, pad FROM dense; ANALYZE TABLE dense, named`, testserver.Numbers("n", rangedRows))

// changeRanged writes all over both large tables.
func changeRanged(t *testing.T, s *testserver.Server, db string, round int) {
	t.Helper()
	for _, table := range []string{"dense", "named"} {
		s.Exec(t, fmt.Sprintf(`USE %s; UPDATE %s SET f = f + 1 WHERE n %% 41 = %d; DELETE FROM %[2]s WHERE n %% 43 = %[3]d;
			UPDATE IGNORE %[2]s SET id = n + 100000 WHERE n %% 47 = %[3]d; INSERT INTO %[2]s (id) VALUES (-1 - %[3]d); INSERT INTO keyless VALUES (1)`, db, table, round))
	}
}

// attempt is one run with Resume.
type attempt struct {
	// stopAt is the number of rows at which it fails, or 0. midway is called after half as many.
	stopAt int64
	midway func()
	scope  rowproof.Scope

	read int64
	mu   sync.Mutex
	told string
}

func (a *attempt) run(t *testing.T, source, dir string) *baseline.Manifest {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	opts := baseline.Options{Resume: true, Threads: 2, Scope: a.scope}.EndingFilesWithEachPart()
	opts.Limits = rowproof.Limits{MaxViewAge: 20 * time.Millisecond, Notify: func(message string) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.told += message + "\n"
	}}
	opts.Progress = func(p rowproof.Progress) {
		a.read = p.Rows
		if a.midway != nil && p.Rows >= a.stopAt/2 {
			a.midway()
			a.midway = nil
			time.Sleep(100 * time.Millisecond) // for a new read view
		}
		if a.stopAt > 0 && p.Rows >= a.stopAt {
			stop()
		}
	}
	manifest, err := baseline.Create(ctx, source, dir, opts)
	if a.stopAt == 0 {
		require.NoError(t, err)
	} else {
		require.ErrorIs(t, err, context.Canceled)
		require.ErrorContains(t, err, "the finished files are kept")
	}
	return manifest
}

func requireProved(t *testing.T, dir, source string) {
	t.Helper()
	report, err := verify.Source(t.Context(), dir, source, verify.Options{})
	require.NoError(t, err)
	require.Equal(t, diff.Match, report.Verdict, "%+v", report)
	require.True(t, report.Equal)
}

func TestAResumedSnapshotIsTheOneThatWasBegun(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, ranged)
		_, whole := create(t, s.URL(db), baseline.Options{})
		dir := filepath.Join(t.TempDir(), "snapshot")
		for round := range 4 {
			a := attempt{stopAt: 700}
			if round > 0 { // until then, the table without a key is unread
				a.midway = func() { changeRanged(t, s, db, round+10) }
			}
			a.run(t, s.URL(db), dir)
			require.NotContains(t, a.told, "start")
			changeRanged(t, s, db, round)
		}
		s.Exec(t, "USE "+db+"; CREATE TABLE later (id INT)")

		var last attempt
		resumed := last.run(t, s.URL(db), dir)
		assert.Contains(t, last.told, "resuming the snapshot")
		assert.NotContains(t, last.told, "start")
		assert.Less(t, last.read, int64(rangedRows*3/2))
		assert.Equal(t, whole.Position, resumed.Position)
		assert.Equal(t, summaries(whole), summaries(resumed))
		decode(t, dir, nil)
		for _, name := range filesIn(t, dir) {
			assert.NotEqual(t, ".", name[:1])
		}
		requireProved(t, dir, s.URL(db))
	})
}

func TestAResumedSnapshotHasTheGeneratedValuesOfItsPosition(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, ranged+`; ALTER TABLE dense ADD third FLOAT AS (f / 3) STORED FIRST; ALTER TABLE named ADD twice INT AS (n * 2) STORED AFTER id;
			CREATE TABLE hashed (n INT, next INT AS (n + 1) STORED UNIQUE); INSERT INTO hashed (n) VALUES (1); ANALYZE TABLE dense, named`)
		_, whole := create(t, s.URL(db), baseline.Options{})
		dir := filepath.Join(t.TempDir(), "snapshot")
		for round := range 4 {
			a := attempt{stopAt: 700}
			if round > 0 {
				a.midway = func() { changeRanged(t, s, db, round+10) }
			}
			a.run(t, s.URL(db), dir)
			require.NotContains(t, a.told, "start")
			changeRanged(t, s, db, round)
		}
		var last attempt
		resumed := last.run(t, s.URL(db), dir)
		assert.Less(t, last.read, int64(rangedRows*3/2))
		assert.Equal(t, summaries(whole), summaries(resumed))
		for i, table := range whole.Tables {
			assert.Len(t, table.GeneratedDigests, len(table.GeneratedColumns))
			assert.Equal(t, table.GeneratedDigests, resumed.Tables[i].GeneratedDigests)
		}
		requireProved(t, dir, s.URL(db))
	})
}

func TestASnapshotOfABusyServerIsResumed(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		if !s.MariaDB() {
			s.WithoutGTIDs(t)
		}
		db := s.Database(t, testserver.Market+"; INSERT INTO stock (id, qty, note) SELECT n, n, JSON_ARRAY(REPEAT('x', 250)) FROM "+
			testserver.Numbers("n", rangedRows)+" WHERE n > 7; ANALYZE TABLE stock")
		defer s.Churn(t, db, 5*time.Millisecond)()
		dir := filepath.Join(t.TempDir(), "snapshot")
		for range 2 {
			(&attempt{stopAt: 500}).run(t, s.URL(db), dir)
		}
		var last attempt
		last.run(t, s.URL(db), dir)
		assert.Contains(t, last.told, "resuming the snapshot")
		requireProved(t, dir, s.URL(db))
	})
}

func TestABegunTableThatDDLHasNamedIsReadAgainAtThePosition(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, ranged)
	_, whole := create(t, s.URL(db), baseline.Options{})
	dir := filepath.Join(t.TempDir(), "snapshot")
	(&attempt{stopAt: 700}).run(t, s.URL(db), dir)
	s.Exec(t, "USE "+db+"; ALTER TABLE named ADD KEY (n); ALTER TABLE dense ADD KEY (n)")

	var last attempt
	resumed := last.run(t, s.URL(db), dir)
	assert.GreaterOrEqual(t, last.read, int64(2*rangedRows))
	assert.Equal(t, whole.Position, resumed.Position)
	assert.Equal(t, summaries(whole), summaries(resumed), "the definitions are those at the position")
	requireProved(t, dir, s.URL(db))
}

func firstFile(t *testing.T, dir, pattern string) string {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join(dir, pattern))
	require.NotEmpty(t, names)
	return names[0]
}

func TestATableWithADamagedFileIsReadAgainAtThePosition(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, ranged)
	_, whole := create(t, s.URL(db), baseline.Options{})
	dir := filepath.Join(t.TempDir(), "snapshot")
	(&attempt{stopAt: 3000}).run(t, s.URL(db), dir)
	changeRanged(t, s, db, 0)
	require.NoError(t, os.Remove(firstFile(t, dir, "*/named/*")))
	altered := firstFile(t, dir, "*/dense/*")
	content, err := os.ReadFile(altered)
	require.NoError(t, err)
	content[len(content)/2] ^= 1
	require.NoError(t, os.WriteFile(altered, content, 0o600))

	var last attempt
	resumed := last.run(t, s.URL(db), dir)
	assert.Equal(t, 2, strings.Count(last.told, "is missing or damaged"), last.told)
	assert.Equal(t, summaries(whole), summaries(resumed))
	requireProved(t, dir, s.URL(db))
}

func TestASnapshotThatCannotBeContinuedStartsOver(t *testing.T) {
	s := testserver.Start(t)
	exec := func(script string) func(*testing.T, string, string, *attempt) string {
		return func(t *testing.T, db, _ string, _ *attempt) string {
			t.Helper()
			s.Exec(t, "USE "+db+"; "+script)
			return s.URL(db)
		}
	}
	for why, change := range map[string]func(t *testing.T, db, dir string, next *attempt) (source string){
		"cannot be rewound":  exec("TRUNCATE dense; TRUNCATE named"),
		"ALTER":              exec("ALTER TABLE dense DROP pad; ALTER TABLE named DROP pad"),
		"is no longer there": exec("DROP TABLE dense, named"),
		"does not go back": func(t *testing.T, db, _ string, _ *attempt) string {
			changeRanged(t, s, db, 0)
			s.Exec(t, "FLUSH BINARY LOGS")
			file, _, _ := strings.Cut(s.LogEnd(t), ":")
			require.Eventually(t, func() bool { // MariaDB keeps a file until its checkpoint
				s.Exec(t, "PURGE BINARY LOGS TO '"+file+"'")
				var oldest, size, encrypted string
				row := []any{&oldest, &size, &encrypted}
				if s.MariaDB() || s.MySQL57() {
					row = row[:2]
				}
				return s.DB.QueryRowContext(t.Context(), "SHOW BINARY LOGS").Scan(row...) == nil && oldest == file
			}, time.Minute, 50*time.Millisecond)
			return s.URL(db)
		},
		"another database": func(t *testing.T, _, _ string, _ *attempt) string { return s.URL(s.Database(t, ranged)) },
		"another server": func(t *testing.T, db, _ string, _ *attempt) string {
			other := s.Another(t, "--server-id=77")
			other.Exec(t, "CREATE DATABASE "+db+"; USE "+db+"; "+ranged)
			return other.URL(db)
		},
		"another --table": func(_ *testing.T, db, _ string, next *attempt) string {
			next.scope.Exclude = []string{"dense"}
			return s.URL(db)
		},
		"cannot be used": func(t *testing.T, db, dir string, _ *attempt) string {
			require.NoError(t, os.Truncate(firstFile(t, dir, ".rowproof-progress-*"), 100))
			return s.URL(db)
		},
	} {
		t.Run(why, func(t *testing.T) {
			db := s.Database(t, ranged)
			dir := filepath.Join(t.TempDir(), "snapshot")
			(&attempt{stopAt: 700}).run(t, s.URL(db), dir)
			var next attempt
			source := change(t, db, dir, &next)
			manifest := next.run(t, source, dir)
			assert.Contains(t, next.told, "starting over")
			assert.Contains(t, next.told, why)
			assert.Equal(t, digestsNow(t, source, next.scope), digests(summaries(manifest)))
			requireProved(t, dir, source)
		})
	}
}

func TestOnlyResumeKeepsAnUnfinishedSnapshot(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, ranged)
	dir := filepath.Join(t.TempDir(), "snapshot")
	(&attempt{stopAt: 700}).run(t, s.URL(db), dir)
	before := filesIn(t, dir)
	_, err := baseline.Create(t.Context(), s.URL("absent"), dir, baseline.Options{Resume: true})
	require.Error(t, err)
	assert.Equal(t, before, filesIn(t, dir), "a server that cannot be reached costs no file")

	changeRanged(t, s, db, 0)
	manifest, err := baseline.Create(t.Context(), s.URL(db), dir, baseline.Options{})
	require.NoError(t, err)
	assert.Equal(t, digestsNow(t, s.URL(db), rowproof.Scope{}), digests(summaries(manifest)))
	assert.Len(t, filesIn(t, dir), len(manifest.Tables)+1)
}

func TestASnapshotInABucketIsResumed(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out the first run's lease; make test-all runs it")
	}
	s := fleet.One(t)
	db := s.Database(t, ranged)
	_, whole := create(t, s.URL(db), baseline.Options{})
	bucket := fleet.S3(t)
	dir := bucket.Prefix()
	(&attempt{stopAt: 1500}).run(t, s.URL(db), dir)
	changeRanged(t, s, db, 0)
	var last attempt
	resumed := last.run(t, s.URL(db), dir)
	assert.Contains(t, last.told, "resuming the snapshot")
	assert.Equal(t, summaries(whole), summaries(resumed))
	assert.NotContains(t, strings.Join(bucket.Keys(t, dir), " "), ".rowproof")
	requireProved(t, dir, s.URL(db))
}

func TestALogThatCannotBeReadJustNowCostsNoFile(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, ranged)
	dir := filepath.Join(t.TempDir(), "snapshot")
	(&attempt{stopAt: 1500}).run(t, s.URL(db), dir)
	changeRanged(t, s, db, 0)
	_, err := baseline.Create(t.Context(), s.User(t, db, "SELECT ON "+db+".*"), dir, baseline.Options{Resume: true})
	require.ErrorContains(t, err, "GRANT REPLICATION")
	var last attempt
	last.run(t, s.URL(db), dir)
	assert.Contains(t, last.told, "resuming the snapshot")
	assert.NotContains(t, last.told, "start")
}

func TestDDLDuringAResumedRunCostsOnlyItsTable(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, ranged)
		_, whole := create(t, s.URL(db), baseline.Options{})
		dir := filepath.Join(t.TempDir(), "snapshot")
		(&attempt{stopAt: 100}).run(t, s.URL(db), dir)
		changeRanged(t, s, db, 0)
		var migration sync.WaitGroup
		last := attempt{midway: func() {
			migration.Go(func() { s.Exec(t, "ALTER TABLE "+db+".named ADD note INT, FORCE") })
			time.Sleep(time.Second)
		}}
		resumed := last.run(t, s.URL(db), dir)
		migration.Wait()
		assert.Equal(t, whole.Position, resumed.Position, last.told)
		assert.Equal(t, digests(summaries(whole))["keyless"], digests(summaries(resumed))["keyless"])
		assert.Equal(t, digestsNow(t, s.URL(db), rowproof.Scope{})["named"], digests(summaries(resumed))["named"])
		report, err := verify.Source(t.Context(), dir, s.URL(db), verify.Options{})
		require.NoError(t, err)
		assert.Equal(t, diff.Match, report.Verdict, "%+v", report)
	})
}
