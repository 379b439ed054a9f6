//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

func contentOf(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

// dumpOf makes a dump of one row, from some time ago.
func dumpOf(t *testing.T, value string, age time.Duration) string {
	files := fixture.OneTable("`id` int NOT NULL, `v` text, PRIMARY KEY (`id`)", "INSERT INTO `t` VALUES(1,'"+value+"');")
	files["metadata"] = "Started dump at: " + time.Now().Add(-age).Format(time.DateTime) + "\n" + fixture.Finished
	return fixture.Folder(t, files)
}

// exactDumpOf is like dumpOf, with a position.
func exactDumpOf(t *testing.T, value string, age time.Duration) string {
	dump := dumpOf(t, value, age)
	metadata := strings.Replace(contentOf(t, dump+"/metadata"), "\n", "\nSHOW MASTER STATUS:\n\tLog: binlog.000001\n\tPos: 4\n\tGTID:0-1-1\n\n", 1)
	require.NoError(t, os.WriteFile(dump+"/metadata", []byte(metadata), 0o600))
	return dump
}

// metricsIn reads a file with Prometheus's own parser. A series is its name and its verdict, if it has one.
func metricsIn(t *testing.T, name string) map[string]float64 {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(contentOf(t, name)))
	require.NoError(t, err)
	series := make(map[string]float64)
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			key := strings.TrimPrefix(name, "rowproof_")
			for _, label := range metric.GetLabel() {
				if label.GetName() == "verdict" {
					key += " " + label.GetValue()
				}
			}
			series[key] = metric.GetGauge().GetValue()
		}
	}
	return series
}

func TestLatestAndMaxAge(t *testing.T) {
	for _, root := range []string{filepath.Join(t.TempDir(), "backups"), fleet.S3(t).Prefix()} {
		run(t, 2, "verify", root, "--latest")
		assert.Contains(t, run(t, 1, "verify", root, "--latest", "--max-age", "1d", "--format", "json").stdout.String(), `"reason": "stale"`)
		newest := dumpOf(t, "new", 3*time.Hour)
		run(t, 0, "baseline", newest, root+"/2026/a")
		run(t, 0, "baseline", dumpOf(t, "old", 50*time.Hour), root+"/z")
		p := run(t, 0, "verify", root, "--latest", "--max-age", "4h", "--source", newest)
		assert.Contains(t, p.stdout.String(), "2026/a")
		assert.Contains(t, run(t, 1, "verify", root, "--latest", "--max-age", "2h", "--quiet").stdout.String(), "stale: the snapshot's data is from")
		run(t, 1, "verify", root+"/z", "--max-age", "2d")
		run(t, 0, "verify", root+"/z", "--max-age", "2d3h")
	}
	root := fixture.Folder(t, map[string]string{"unfinished/.rowproof-claim": ""})
	run(t, 0, "baseline", dumpOf(t, "a", 0), root+"/good")
	run(t, 0, "verify", root, "--latest")
	require.NoError(t, os.WriteFile(root+"/unfinished/manifest.json", []byte("{"), 0o600))
	run(t, 2, "verify", root, "--latest")
	export, old := fixture.Foreign(t, "duckdb")+"/ints.parquet", time.Now().Add(-10*24*time.Hour)
	run(t, 3, "verify", export, "--max-age", "9d")
	require.NoError(t, os.Chtimes(export, old, old))
	run(t, 1, "verify", export, "--max-age", "9d")
}

func TestNeitherAWrongClockNorAnAbsentSourceHidesAStaleBackup(t *testing.T) {
	root := t.TempDir()
	run(t, 0, "baseline", dumpOf(t, "old", 50*time.Hour), root+"/old")
	p := run(t, 1, "verify", root, "--latest", "--max-age", "1d", "--source", root+"/absent", "--metrics-file", root+"/m")
	assert.Regexp(t, `(?s)stale: .*error: .*absent`, p.stdout.String())
	assert.EqualValues(t, 1, metricsIn(t, root+"/m")["stale"])

	run(t, 0, "baseline", dumpOf(t, "ahead", -9000*time.Hour), root+"/ahead")
	assert.Contains(t, run(t, 1, "verify", root, "--latest", "--max-age", "1ms").stdout.String(), "stale")
	manifest := root + "/ahead/manifest.json"
	require.NoError(t, os.WriteFile(manifest, []byte(strings.Replace(contentOf(t, manifest), `"created_at": "2`, `"created_at": "3`, 1)), 0o600))
	assert.Contains(t, run(t, 1, "verify", root, "--latest", "--max-age", "1d").stdout.String(), "in the future")
	require.NoError(t, os.Chtimes(manifest, time.Time{}, time.Now().Add(-99*time.Hour)))
	assert.Contains(t, run(t, 0, "verify", root, "--latest").stdout.String(), root+"/old")
}

func TestOutputFilesSurviveTheirSurroundings(t *testing.T) {
	dir := fixture.Folder(t, map[string]string{"log": "old\n", "typo.yaml": "options: {max-agee: 1h, metrics-file: m}", "twice.yaml": "options: {max-age: 1h, max_age: 9d}"})
	snapshot, shell := dir+"/snapshot", func(script string, args ...string) *process {
		return startProgram(t, "sh", append([]string{"-c", script, "sh", self(t)}, args...)...)
	}
	run(t, 0, "baseline", dumpOf(t, "a", 0), snapshot, "--metrics-file", dir+"/m")
	require.NoError(t, os.Chmod(dir+"/m", 0o644))
	shell(`umask 077; exec "$@"`, "verify", snapshot, "--config", dir+"/typo.yaml").expect(t, 2)
	assert.EqualValues(t, 1, metricsIn(t, dir+"/m")["verdict error"])
	info, err := os.Stat(dir + "/m")
	require.NoError(t, err)
	assert.EqualValues(t, 0o644, info.Mode().Perm())

	shell(`exec "$@" >>`+dir+"/log", "verify", snapshot, "--output", "/dev/stdout").expect(t, 0)
	assert.Contains(t, contentOf(t, dir+"/log"), "old\nmatch")
	run(t, 2, "verify", snapshot, "--config", dir+"/twice.yaml")
	run(t, 2, "verify", snapshot, "--output", "x", "--metrics-file", "./x")
}

func TestQuietOutputAndMetrics(t *testing.T) {
	dir, same, other := t.TempDir(), exactDumpOf(t, "a", time.Hour), exactDumpOf(t, "b", time.Hour)
	snapshot, report, metrics := dir+"/snapshot", dir+"/report.json", dir+"/shop.prom"
	cron := func(exit int, args ...string) *process {
		p := run(t, exit, append(args, "--quiet", "--output", report, "--format", "json", "--metrics-file", metrics, "--log-format", "json")...)
		assert.Empty(t, p.stdout.String())
		assert.Equal(t, exit == 0, p.stderr.Len() == 0, p.stderr.String())
		for line := range bytes.Lines(p.stderr.Bytes()) {
			assert.True(t, json.Valid(line), "%s", line)
		}
		assert.EqualValues(t, exit, metricsIn(t, metrics)["exit_code"])
		return p
	}
	cron(0, "baseline", same, snapshot)
	cron(0, "verify", snapshot, "--source", same)
	series := metricsIn(t, metrics)
	assert.Subset(t, series, map[string]float64{"verdict match": 1, "verdict error": 0, "rows": 1, "differences": 0, "coverage_ratio": 1, "stale": 0})
	assert.InDelta(t, 3600, series["snapshot_age_seconds"], 120)
	assert.Contains(t, contentOf(t, metrics), `check="source",name="shop"`)

	cron(1, "verify", snapshot, "--source", other)
	assert.Subset(t, metricsIn(t, metrics), map[string]float64{"verdict mismatch": 1, "differences": 1, "table_differences mismatch": 1})
	assert.Contains(t, contentOf(t, report), `"verdict": "mismatch"`)

	for _, args := range [][]string{{"verify", dir + "/absent"}, {"verify"}, {"baseline", same, snapshot}} {
		cron(0, "verify", snapshot)
		cron(2, args...)
		assert.Subset(t, metricsIn(t, metrics), map[string]float64{"verdict match": 0, "verdict error": 1}, args)
		assert.Regexp(t, `"verdict": ?"error"`, contentOf(t, report), "the last run's match must not stay")
	}
	cron(0, "verify", snapshot)
	run(t, 2, "verify", snapshot, "--no-such-flag", "--metrics-file", metrics)
	assert.EqualValues(t, 1, metricsIn(t, metrics)["verdict error"])
}

func TestFlagsWinOverVariablesAndThoseOverTheFile(t *testing.T) {
	s := fleet.One(t)
	const tables = "CREATE TABLE a (id INT PRIMARY KEY, v TEXT, seen INT); CREATE TABLE b (code INT, v TEXT);"
	from := s.Database(t, tables+"INSERT INTO a VALUES (1, 'x', 1), (9, 'x', 1); INSERT INTO b VALUES (1, 'x')")
	to := s.Database(t, tables+"INSERT INTO a VALUES (1, 'X', 2); INSERT INTO b VALUES (1, 'X')")
	user := strings.Replace(s.User(t, to, "SELECT ON *.*"), ":"+testserver.Password, "", 1)
	file := filepath.Join(fixture.Folder(t, map[string]string{"password": testserver.Password, "rowproof.yaml": fmt.Sprintf(`
sides:
  primary: %s
  copy: {address: '%s', password-file: password}
options:
  format: json
  table: a
tables:
  a: {rules: [case-fold], ignore-columns: [seen], where: id < 5}
  b: {key: code}
`, s.URL(from), user)}), "rowproof.yaml")
	compare := func(exit int, flags ...string) string {
		return run(t, exit, append([]string{"diff", "primary", "copy", "--config", file}, flags...)...).stdout.String()
	}
	assert.True(t, json.Valid([]byte(compare(0))))
	compare(1, "--where", "id < 10")
	t.Setenv("ROWPROOF_FORMAT", "text")
	assert.Contains(t, compare(1, "--table", "b"), "changed      code=1", "b has its own key, and none of a's rules")
	assert.True(t, json.Valid([]byte(compare(0, "--format", "json"))))
	t.Setenv("ROWPROOF_RULE", "trim")
	compare(1)
	t.Setenv("ROWPROOF_SOURCE", "")
	snapshot := filepath.Join(t.TempDir(), "out")
	run(t, 0, "baseline", "primary", snapshot, "--config", file)
	run(t, 2, "verify", snapshot)
}

func TestTheExamplesAreValid(t *testing.T) {
	p := run(t, 1, "verify", "absent", "--config", fixture.Path("examples/unattended/rowproof.yaml"), "--source", "absent", "--metrics-file", "m")
	assert.Contains(t, p.stdout.String(), "no finished snapshot", "the file gives --latest and --max-age")
	dump, metrics := dumpOf(t, "a", 0), filepath.Join(t.TempDir(), "m.prom")
	run(t, 0, "baseline", dump, metrics+".snapshot")
	run(t, 0, "verify", metrics+".snapshot", "--metrics-file", metrics)
	written := contentOf(t, metrics)
	copied, source := lostChange(t)
	run(t, 1, "verify", copied, "--source", source, "--max-delay", "1ms", "--metrics-file", metrics)
	for _, word := range strings.FieldsFunc(contentOf(t, fixture.Path("examples/unattended/alerts.yaml")), func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') }) {
		if strings.HasPrefix(word, "rowproof_") {
			assert.Contains(t, written+contentOf(t, metrics), word+"{")
		}
	}
}

// anyBucket is a test's own way into a store.
type anyBucket interface {
	Prefix() string
	Put(t testing.TB, address, content string)
}

func upload(t *testing.T, s anyBucket, dir string) (prefix string) {
	prefix = s.Prefix()
	require.NoError(t, filepath.WalkDir(dir, func(name string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.Put(t, prefix+strings.TrimPrefix(name, dir), contentOf(t, name))
		}
		return err
	}))
	return prefix
}

func TestEveryKindOfSideInS3(t *testing.T) {
	s, db := fleet.S3(t), fleet.One(t)
	db.Zoo(t)
	dump, snapshot := upload(t, s, fixture.Path("examples/shop-dump")), s.Prefix()
	run(t, 0, "baseline", dump, snapshot)
	run(t, 2, "baseline", dump, snapshot)
	run(t, 0, "diff", fixture.Path("examples/shop-dump"), snapshot)
	run(t, 0, "verify", snapshot, "--source", dump)

	for _, writer := range []string{"pyarrow-exact", "spark-hive"} {
		local := fixture.Foreign(t, writer)
		run(t, 0, "diff", local, upload(t, s, local))
	}
	lake := upload(t, s, fixture.Foreign(t, "pyarrow-exact"))
	run(t, 0, "verify", lake+"/ints.parquet", "--source", db.URL("zoo"), "--table", "ints")
	run(t, 0, "verify", lake+"/int?.parquet", "--source", db.URL("zoo"), "--table", "ints")

	s.Put(t, snapshot+"/shop/orders/extra.parquet", "x")
	s.Remove(t, snapshot+"/shop/customers/part-00000.parquet")
	assert.Regexp(t, "(?s)part-00000.parquet is missing.*extra.parquet is extra", run(t, 1, "verify", snapshot).stdout.String())
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
	assert.Contains(t, run(t, 2, "verify", snapshot).stderr.String(), "AWS_SECRET_ACCESS_KEY")
}

func TestFaultsOfS3AreNeverAVerdict(t *testing.T) {
	s, dump := fleet.S3(t), fixture.Path("examples/shop-dump")
	var requests atomic.Int64
	var choose atomic.Pointer[func(*http.Request) testserver.Fault]
	s.Proxy(t, func(r *http.Request) testserver.Fault { return (*choose.Load())(r) })
	choose.Store(new(func(*http.Request) testserver.Fault {
		return []testserver.Fault{500, testserver.Pass, 503, testserver.CutShort, testserver.Pass}[requests.Add(1)%5]
	}))
	snapshot, unwritten := s.Prefix(), s.Prefix()
	run(t, 0, "baseline", dump, snapshot)
	run(t, 0, "verify", snapshot, "--source", dump)

	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	// For good, on the data only, so that each run gets as far as it can.
	choose.Store(new(func(r *http.Request) testserver.Fault {
		if !strings.HasSuffix(r.URL.Path, "orders/part-00000.parquet") {
			return testserver.Pass
		}
		return map[string]testserver.Fault{http.MethodGet: testserver.CutShort, http.MethodPut: 503}[r.Method]
	}))
	reading, writing := startProgram(t, self(t), "verify", snapshot), startProgram(t, self(t), "baseline", dump, unwritten)
	assert.Contains(t, reading.expect(t, 2).stdout.String(), "attempts")
	writing.expect(t, 2)
	assert.Empty(t, s.Keys(t, unwritten))

	var replaced atomic.Bool
	choose.Store(new(func(r *http.Request) testserver.Fault {
		if strings.HasSuffix(r.URL.Path, "orders/part-00000.parquet") && !replaced.Swap(true) {
			s.Put(t, snapshot+"/shop/orders/part-00000.parquet", "another")
		}
		return testserver.Pass
	}))
	assert.Contains(t, run(t, 2, "verify", snapshot).stdout.String(), "changed while")
}

func TestTheShareToProveIsCheckedBeforeTheRun(t *testing.T) {
	dump, out := exactDumpOf(t, "a", time.Hour), filepath.Join(t.TempDir(), "out")
	run(t, 0, "baseline", dump, out)
	for _, share := range []string{"0", "0.5", "100%"} {
		run(t, 0, "verify", out, "--source", dump, "--min-proved", share)
	}
	for _, share := range []string{"50", "-1%", "half", ""} {
		assert.Contains(t, run(t, 2, "verify", out, "--source", dump, "--min-proved", share).stderr.String(), "such as 0.5 or 50%")
	}
	assert.Contains(t, run(t, 2, "verify", out, "--min-proved", "1").stderr.String(), "needs --source")
	assert.Contains(t, run(t, 2, "verify", out, "--source", dump, "--min-proved", "0.5", "--strict").stderr.String(), "every row")

	config := fixture.Folder(t, map[string]string{"c.yaml": "options: {min-proved: 90%}\ntables: {t: {min-proved: 10%}}"}) + "/c.yaml"
	run(t, 0, "verify", out, "--source", dump, "--config", config)
	run(t, 0, "verify", out, "--config", config)
	run(t, 0, "diff", out, dump, "--config", config)
}
