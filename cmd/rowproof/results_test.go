//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

func TestQuietHidesOnlySuccess(t *testing.T) {
	// warnings gives what a baseline of a dump, and each kind of verify, prints.
	warnings := func(dump string) (printed []string) {
		snapshot := t.TempDir() + "/snapshot"
		for _, args := range [][]string{{"baseline", dump, snapshot}, {"verify", snapshot}, {"verify", snapshot, "--source", dump, "--output", "report"}} {
			p := run(t, 0, append(args, "--quiet")...)
			assert.Empty(t, p.stdout.String())
			printed = append(printed, p.stderr.String())
		}
		return printed
	}
	add := func(dump, name, text string) string {
		require.NoError(t, os.WriteFile(dump+"/"+name, []byte(text), 0o600))
		return dump
	}
	withSystemTable := add(exactDumpOf(t, "a", 0), "mysql.user-schema.sql", "CREATE TABLE `user` (`id` int);")
	assert.Equal(t, []string{"", "", ""}, warnings(withSystemTable))

	for _, printed := range warnings(dumpOf(t, "a", 0)) {
		assert.Regexp(t, "^rowproof: warning: .*the dump records no position\n$", printed)
	}
	versioned := add(exactDumpOf(t, "a", 0), "db.t-schema.sql", "CREATE TABLE `t` (`id` int, `v` text) DEFAULT CHARSET=utf8mb4 WITH SYSTEM VERSIONING;")
	assert.Equal(t, []string{"", "", ""}, warnings(versioned), "no step would clear it")
	assert.Regexp(t, "db.t: .*without their history\n$", run(t, 0, "baseline", versioned, t.TempDir()).stderr.String())

	snapshot := t.TempDir() + "/snapshot"
	run(t, 0, "baseline", exactDumpOf(t, "a", 0), snapshot)
	add(snapshot, "manifest.json", strings.Replace(contentOf(t, snapshot+"/manifest.json"), "{", `{"caveats": ["tables may be missing"],`, 1))
	assert.Regexp(t, "warning: .*tables may be missing", run(t, 0, "verify", snapshot, "--quiet").stderr.String())
	add(snapshot, "manifest.json", strings.Replace(contentOf(t, snapshot+"/manifest.json"), `"caveats": []`, `"caveats": ["characters were lost"]`, 1))
	assert.Contains(t, run(t, 0, "verify", snapshot, "--quiet").stderr.String(), "warning: db.t: characters were lost\n")
}

func TestOnlyAnEqualCheckReplacesASharedResult(t *testing.T) {
	db := fleet.One(t)
	name := db.Database(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
	other := db.Database(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (5)")
	good, bad := t.TempDir()+"/good", t.TempDir()+"/bad"
	run(t, 0, "baseline", db.URL(name), bad)
	db.Exec(t, "SET sql_log_bin = 0; DELETE FROM "+name+".t")
	run(t, 0, "baseline", db.URL(name), good)

	for _, format := range []string{"text", "json", "html"} {
		t.Run(format, func(t *testing.T) {
			options := "options: {metrics-file: m.prom, repair-sql: repair.sql, repair-table: 'copy.*', repair-allow: [trust-source, mass-delete], format: " + format + "}"
			dir := fixture.Folder(t, map[string]string{"c": sidesOf("production", db.URL(name)) + options})
			t.Setenv("ROWPROOF_CONFIG", dir+"/c")
			t.Setenv("ROWPROOF_OUTPUT", dir+"/report")
			results := func() []string {
				return []string{contentOf(t, dir+"/m.prom"), contentOf(t, dir+"/report"), contentOf(t, dir+"/repair.sql")}
			}
			run(t, 0, "baseline", "production", dir+"/first")
			assert.Contains(t, contentOf(t, dir+"/m.prom"), `check="baseline"`, "no greater check has the file")

			run(t, 1, "verify", bad, "--source", "production")
			alarm := results()
			for _, args := range [][]string{{"baseline", "production", "out"}, {"doctor", "production"}, {"checksum", "production"}, {"verify", bad}} {
				p := run(t, 0, args...)
				assert.NotEmpty(t, p.stdout.String(), args)
				assert.Contains(t, p.stderr.String(), "m.prom is left alone", args)
			}
			run(t, 1, "diff", "production", db.URL(other))
			for _, args := range [][]string{{"doctor"}, {"verify"}, {"verify", bad, "--typo", "--source", "production"}, {"verify", bad, "--source", "production", "--seed", "1"}} {
				run(t, 2, args...)
			}
			assert.Equal(t, alarm, results())
			for _, typo := range [][]string{{"--table", "typo"}, {"--source", "prodution"}, {"--rule", "nope"}} {
				run(t, 2, append([]string{"verify", bad, "--source", "production", "--repair-sql", dir + "/own.sql"}, typo...)...)
			}
			assert.Equal(t, alarm, results())

			run(t, 0, "verify", good, "--source", "production")
			assert.EqualValues(t, 1, metricsIn(t, dir+"/m.prom")["verdict match"])
			run(t, 1, "verify", good, "--max-age", "1ns")
			assert.EqualValues(t, 1, metricsIn(t, dir+"/m.prom")["verdict mismatch"], "a lesser check's mismatch leaves no match")
			run(t, 0, "verify", good, "--source", "production")
			run(t, 2, "verify", good, "--sorce", "production")
			assert.EqualValues(t, 1, metricsIn(t, dir+"/m.prom")["verdict error"], "a broken cron line leaves no match")
			assert.Contains(t, contentOf(t, dir+"/report"), "--sorce")
		})
	}
}

func TestNoMatchSurvivesARunThatCannotWrite(t *testing.T) {
	dir, snapshot := t.TempDir(), t.TempDir()+"/snapshot"
	run(t, 0, "baseline", exactDumpOf(t, "a", 0), snapshot)
	args := []string{"verify", snapshot, "--output", dir + "/report", "--metrics-file", dir + "/m.prom"}
	run(t, 0, args...)
	startProgram(t, "sh", append([]string{"-c", `ulimit -f 0; exec "$@"`, "sh", self(t)}, args...)...).expect(t, 2)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, entries)

	run(t, 0, args...)
	run(t, 2, "verify", snapshot, "--output", dir+"/report", "--metrics-file", dir+"/absent/m.prom")
	assert.Regexp(t, "^error: --metrics-file", contentOf(t, dir+"/report"))

	// A link stays a link.
	require.NoError(t, os.Symlink("report", dir+"/link"))
	run(t, 0, args...)
	startProgram(t, "sh", "-c", `ulimit -f 0; exec "$@"`, "sh", self(t), "verify", snapshot, "--output", dir+"/link").expect(t, 2)
	assert.Empty(t, contentOf(t, dir+"/link"))
}

func TestAMismatchReachesTheMetricsThoughItsReportIsLost(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	metrics := t.TempDir() + "/m.prom"
	run(t, 2, "diff", dumpOf(t, "a", 0), dumpOf(t, "b", 0), "--output", "/dev/full", "--metrics-file", metrics)
	assert.Subset(t, metricsIn(t, metrics), map[string]float64{"verdict mismatch": 1, "verdict error": 0, "exit_code": 2})
}
