//go:build unix

package main

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

func listed(t *testing.T, args ...string) []baseline.Entry {
	t.Helper()
	var listing struct{ Snapshots []baseline.Entry }
	require.NoError(t, json.Unmarshal(run(t, 0, slices.Concat([]string{"list", "--format", "json"}, args)...).stdout.Bytes(), &listing))
	return listing.Snapshots
}

// exampleScripts gives the night and the weekly check as shell scripts, from the crontab or from the units.
// The AWS profile is left out, since the tests have keys.
func exampleScripts(t *testing.T, fromCron bool) (night, week string) {
	example := func(name string) string { return contentOf(t, fixture.Path("examples/unattended/"+name)) }
	exports := func(settings []string) string {
		settings = slices.DeleteFunc(settings, func(setting string) bool { return strings.HasPrefix(setting, "AWS_PROFILE=") })
		return "export " + strings.Join(settings, " ") + "; "
	}
	if fromCron {
		settings := exports(matches(`(?m)^([A-Z_]+=.*)`, example("crontab")))
		jobs := matches(`(?m)^(?:[\d*]+ ){5}rowproof (.*)`, example("crontab"))
		require.Len(t, jobs, 2)
		return settings + jobs[0], settings + jobs[1]
	}
	script := func(unit string) string {
		return exports(matches(`(?m)^Environment=(.*)`, unit)) + strings.Join(matches(`(?m)^ExecStart=(.*)`, unit), " && ")
	}
	return script(example("rowproof.service")), script(example("rowproof-all.service"))
}

func TestTheExampleNight(t *testing.T) {
	for name, fromCron := range map[string]bool{"cron on a disk": true, "systemd on S3": false} {
		t.Run(name, func(t *testing.T) {
			s, machine, backups := fleet.One(t), t.TempDir(), t.TempDir()
			if !fromCron {
				backups = fleet.S3(t).Prefix()
			}
			db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'private'); CREATE TABLE tmp_a (id INT)")
			user := userOf(s.User(t, db, "SELECT ON "+db+".*", "REPLICATION SLAVE, REPLICATION CLIENT ON *.*"))
			local := strings.NewReplacer(
				"/usr/local/bin", machine, "/etc/rowproof", machine, "/var/lib/node_exporter", machine,
				"s3://example-backups/shop", backups, "mysql://rowproof@db.example.com/shop", "mysql://"+user+"@"+s.Addr+"/"+db, "VERIFY_IDENTITY", "PREFERRED",
			)
			config := filepath.Join(machine, "rowproof.yaml")
			settings := local.Replace(contentOf(t, fixture.Path("examples/unattended/rowproof.yaml")))
			require.NotRegexp(t, `example[.-]`, settings, "every address must be the test's own")
			require.NoError(t, os.WriteFile(config, []byte(settings), 0o600))
			require.NoError(t, os.WriteFile(filepath.Join(machine, "password"), []byte(testserver.Password), 0o600))
			require.NoError(t, os.Symlink(self(t), filepath.Join(machine, "rowproof")))
			night, week := exampleScripts(t, fromCron)
			shell := func(exit int, script string) *process {
				return startProgram(t, "/bin/sh", "-c", local.Replace(script)).expect(t, exit)
			}

			// Of three runs in one day, the policy keeps the oldest and the newest. Near midnight it may keep all.
			for range 3 {
				assert.Empty(t, shell(0, night).said())
			}
			assert.Empty(t, shell(0, week).said())
			snapshots := listed(t, "backups", "--config", config)
			if snapshots[0].DataTime.Day() == snapshots[len(snapshots)-1].DataTime.Day() {
				require.Len(t, snapshots, 2)
			}
			for _, snapshot := range snapshots {
				assert.Equal(t, diff.OutcomeProved, snapshot.Proof)
				assert.Len(t, snapshot.Records, 2)
			}
			for file, check := range map[string]string{"": "source", "-baseline": "baseline", "-prune": "prune", "-all": "intact"} {
				assert.Contains(t, contentOf(t, filepath.Join(machine, "rowproof-shop"+file+".prom")), `rowproof_exit_code{check="`+check+`",name="rowproof-shop`+file+`"} 0`)
			}

			s.Exec(t, "SET sql_log_bin = 0; UPDATE "+db+".t SET v = 'private too'; SET sql_log_bin = 1")
			said := run(t, 1, "verify", "backups", "--record", "--config", config).said()
			assert.Contains(t, said, "rows-differ")
			assert.NotContains(t, said, "private")
			assert.Contains(t, run(t, 0, "list", "backups", "--config", config).stdout.String(), "mismatch 20")
		})
	}
}

func TestAPruneOnS3ThatFailsAtAnyRequestIsFinishedByTheNext(t *testing.T) {
	s := fleet.S3(t)
	var allowed atomic.Int64
	allowed.Store(1 << 30)
	s.Front(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		changes := r.Method == http.MethodPut || r.Method == http.MethodDelete
		isLock := strings.Contains(r.URL.Path, "/.rowproof-prune-lock/") // one that is left behind costs the next prune a whole lease
		if changes && !isLock && allowed.Add(-1) < 0 {
			testserver.Refuse(w, http.StatusForbidden, "AccessDenied")
			return
		}
		store.ServeHTTP(w, r)
	})
	policy := baseline.PruneOptions{Policy: baseline.Policy{Daily: 1}}
	parent := s.Prefix()
	run(t, 0, "baseline", dumpOf(t, "a", 0), parent+"/new")
	want := s.Keys(t, parent)

	const mostRequests = 20
	for requests := range int64(mostRequests) {
		_, err := baseline.Create(t.Context(), dumpOf(t, "a", 72*time.Hour), parent+"/old", baseline.Options{})
		require.NoError(t, err)
		_, err = verify.Intact(t.Context(), parent+"/old", verify.Options{Record: true})
		require.NoError(t, err)

		allowed.Store(requests)
		_, errCut := baseline.Prune(t.Context(), parent, policy)
		allowed.Store(1 << 30)
		all, err := verify.All(t.Context(), parent, verify.Options{})
		require.NoError(t, err)
		require.Equal(t, diff.Match, all.Verdict, "whatever has a manifest is whole")
		_, err = baseline.Prune(t.Context(), parent, policy)
		require.NoError(t, err)
		require.Equal(t, want, s.Keys(t, parent))
		if errCut == nil {
			require.Greater(t, requests, int64(3))
			return
		}
	}
	t.Fatalf("a prune of one file makes over %d changes", mostRequests)
}

func TestTheFlagsOfAFolderOfSnapshots(t *testing.T) {
	parent, config := t.TempDir(), filepath.Join(t.TempDir(), "rowproof.yaml")
	for _, command := range [][]string{{"list", parent}, {"verify", parent, "--all"}, {"prune", parent, "--keep-daily", "1"}} {
		assert.Contains(t, run(t, 2, command...).stderr.String(), "no finished snapshot")
	}
	require.NoError(t, os.WriteFile(config, []byte("options: {ignore-column: v, quiet: true, metrics-file: m.prom}"), 0o600))
	run(t, 0, "baseline", dumpOf(t, "a", 72*time.Hour), filepath.Join(parent, "old\x1b"))
	var written struct {
		Path   string
		Tables []baseline.Table
	}
	p := run(t, 0, "baseline", dumpOf(t, "a", 0), parent, "--dated", "--format", "json", "--config", config, "--quiet=false", "--metrics-file=")
	require.NoError(t, json.Unmarshal(p.stdout.Bytes(), &written))
	assert.DirExists(t, written.Path)
	assert.Len(t, written.Tables[0].Columns, 2, "the file's ignore-column is for comparisons")

	for _, command := range [][]string{
		{"prune", parent}, {"prune", parent, "--keep-daily", "0"}, {"prune", parent, "--keep-daily", "-1"}, {"prune", parent, "--keep-daily", "1", "--time-zone", "Nowhere"},
		{"verify", parent, "--all", "--latest"}, {"verify", parent, "--all", "--source", parent}, {"verify", parent, "--all", "--max-age", "1h"},
		{"verify", parent, "--all", "--sample", "1%"}, {"verify", parent, "--all", "--format", "html"},
	} {
		run(t, 2, command...)
	}
	assert.Contains(t, run(t, 0, "prune", parent, "--keep-monthly", "unlimited").stdout.String(), "removed 0 snapshots")
	assert.Contains(t, run(t, 0, "prune", parent, "--keep-daily", "1", "--dry-run", "--config", config).stdout.String(), "would remove 1 snapshot")
	assert.NoFileExists(t, filepath.Join(filepath.Dir(config), "m.prom"))
	for _, command := range [][]string{{"list", parent}, {"verify", parent, "--all"}, {"prune", parent, "--keep-daily", "1"}} {
		assert.Contains(t, run(t, 0, command...).stdout.String(), `old\x1b`)
	}
	assert.Len(t, listed(t, parent), 1)
}

func TestTheConfigFileKeepsAColumnOutOnlyUnderBaseline(t *testing.T) {
	s := fleet.One(t)
	source := s.URL(s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY, seen INT, pin INT, token INT); INSERT INTO t VALUES (1, 2, 3, 4)"))
	config := filepath.Join(t.TempDir(), "rowproof.yaml")
	require.NoError(t, os.WriteFile(config, []byte("{options: {ignore-column: seen}, baseline: {ignore-columns: [t.pin]}}"), 0o600))
	ignored := func(flags ...string) []string {
		dir := t.TempDir()
		run(t, 0, append([]string{"baseline", source, dir, "--config", config}, flags...)...)
		manifest, err := baseline.ReadManifest(t.Context(), dir)
		require.NoError(t, err)
		return manifest.Tables[0].IgnoredColumns
	}
	assert.Equal(t, []string{"pin"}, ignored())
	assert.Equal(t, []string{"pin", "token"}, ignored("--ignore-column", "token"))
}
