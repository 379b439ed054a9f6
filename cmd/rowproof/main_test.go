//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

const asCommand = "ROWPROOF_TEST_AS_COMMAND"

var fleet testserver.Fleet

// usersEnvironment is the environment before TestMain changes it.
var usersEnvironment = os.Environ()

// TestMain lets the test binary stand in for the command, so that tests see real signals and exit codes.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	home, err := os.MkdirTemp("", "rowproof-home") // so that no run reads the user's ~/.my.cnf
	if err != nil || os.Setenv("HOME", home) != nil {
		panic(err)
	}
	defer func() { _ = os.Remove(home) }()
	defer fleet.Stop()
	m.Run()
}

type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func startProgram(t *testing.T, program string, args ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), program, args...)}
	p.Env, p.Stdout, p.Stderr, p.Dir = append(os.Environ(), asCommand+"=1"), &p.stdout, &p.stderr, t.TempDir()
	require.NoError(t, p.Start())
	return p
}

func (p *process) expect(t *testing.T, exit int) *process {
	t.Helper()
	_ = p.Wait()
	require.Equal(t, exit, p.ProcessState.ExitCode(), "%q\n%s%s", p.Args[1:], &p.stdout, &p.stderr)
	return p
}

func self(t *testing.T) string {
	t.Helper()
	program, err := os.Executable()
	require.NoError(t, err)
	return program
}

func run(t *testing.T, exit int, args ...string) *process {
	t.Helper()
	return startProgram(t, self(t), args...).expect(t, exit)
}

func TestExitCodesAndOutput(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY, v TEXT, w TEXT); INSERT INTO t VALUES (1, NULL, '')")
	source, out := s.User(t, db, "SELECT ON "+db+".*"), filepath.Join(t.TempDir(), "out")
	seesFilters := s.User(t, db, "SELECT ON "+db+".*", "REPLICATION CLIENT ON *.*")
	const digest = "v3:7797d7bf629a79ba00cead1d7113725c"

	checksum := run(t, 0, "checksum", source)
	assert.Contains(t, checksum.stdout.String(), digest)
	assert.Empty(t, checksum.stderr.String(), "no progress unless on a terminal")
	assert.Contains(t, run(t, 0, "baseline", source, out).stdout.String(), digest)
	run(t, 2, "baseline", source, out)
	run(t, 0, "verify", out)
	run(t, 0, "verify", out, "--source", source, "--threads", "1")
	run(t, 2, "verify", out, "--source", "")

	s.Exec(t, "SET sql_log_bin = 0; DELETE FROM "+db+".t")
	assert.Contains(t, run(t, 3, "verify", out, "--source", source).stdout.String(), "REPLICATION CLIENT", "to this user, a filter could explain it")
	source = seesFilters
	var report struct {
		FormatVersion  int `json:"format_version"`
		Check, Verdict string
		Equal          *bool
		Tables         []json.RawMessage
	}
	require.NoError(t, json.Unmarshal(run(t, 1, "verify", out, "--source", source, "--format", "json").stdout.Bytes(), &report))
	assert.Equal(t, "1 source mismatch false", fmt.Sprint(report.FormatVersion, " ", report.Check, " ", report.Verdict, " ", *report.Equal))
	at := fmt.Sprintf(`{"gtid_set": %q, "server": %q, "exact": true, "method": "quiet"}`, s.Value(t, "SELECT @@gtid_executed"), s.Value(t, "SELECT @@server_uuid"))
	file, offset, _ := strings.Cut(s.LogEnd(t), ":")
	atInLog := fmt.Sprintf(`{"binlog_file": %q, "binlog_offset": %s, %s`, file, offset, at[1:])
	assert.JSONEq(t, fmt.Sprintf(`{"schema": %q, "table": "t", "verdict": "mismatch", "reason": "rows-differ",
		"detail": "1 only in the target",
		"source": {"rows": 0, "digest": "v3:00000000000000000000000000000000", "position": %s},
		"target": {"rows": 1, "digest": %q, "position": %s},
		"transfer": {"method": "stream", "rows": 0, "bytes": 0},
		"coverage": {"mode": "full", "fraction": 1, "skipped_columns": []}, "rules": [], "key": ["id"],
		"columns": ["id", "v", "w"], "difference_count": 1, "differences": [{"kind": "target_only", "key": ["1"], "row": ["1", null, ""]}],
		"counts": {"unchanged": 0, "changed": 0, "source_only": 0, "target_only": 1, "ambiguous_keys": 0, "source_null_key_rows": 0, "target_null_key_rows": 0}}`, db, atInLog, digest, at), string(report.Tables[0]))

	s.Exec(t, "INSERT INTO "+db+".t (id) VALUES (2)")
	assert.Contains(t, run(t, 3, "verify", out, "--source", source).stdout.String(), "binlog-denied")
	assert.Contains(t, run(t, 1, "verify", out, "--source", s.URL(db)).stdout.String(), "1 transaction undone")
}

func TestAnInexactPositionIsAWarning(t *testing.T) {
	s := fleet.One(t)
	s.WithoutGTIDs(t)
	db := s.Database(t, "CREATE TABLE t (id INT)")
	p := run(t, 0, "checksum", s.User(t, db, "SELECT ON "+db+".*"), "--format", "json")
	assert.Contains(t, p.stdout.String(), `"exact": false`)
	assert.Contains(t, p.stderr.String(), "not exact")
}

func TestUsage(t *testing.T) {
	assert.Contains(t, run(t, 0, "--version").stdout.String(), "rowproof version ")
	for _, command := range []string{"checksum", "baseline", "verify", "diff", "doctor"} {
		assert.Contains(t, run(t, 0, command, "--help").stdout.String(), "Examples:")
	}
	dump := fixture.Path("examples/shop-dump")
	for _, args := range [][]string{
		{}, {"verfy"}, {"verify"}, {"verify", ""}, {"verify", dump}, {"verify", "a", "b"}, {"verify", "a", "--strict"},
		{"checksum", dump}, {"checksum", ""}, {"baseline", dump}, {"baseline", "", "out"}, {"baseline", "absent", "out"}, {"baseline", dump, ""},
		{"baseline", dump, "out", "--threads", "0"}, {"baseline", dump, "out", "--format", "xml"}, {"baseline", dump, "out", "--lock"},
		{"baseline", dump, "out", "--table", "absent"}, {"baseline", dump, "out", "--table", ""}, {"baseline", dump, "out", "--dump-time-zone", "Nowhere"},
	} {
		p := run(t, 2, args...)
		assert.Empty(t, p.stdout.String(), args)
		assert.NotEmpty(t, p.stderr.String(), args)
		assert.NoDirExists(t, filepath.Join(p.Dir, "out"))
	}
}

func TestNoOutputHoldsAPassword(t *testing.T) {
	s, dump := fleet.One(t), fixture.Path("examples/shop-dump")
	for _, password := range []string{"hunter2", `hunter2@/:"%zz//x`} {
		for _, address := range []string{
			"mysql://nobody:" + password + "@" + s.Addr + "/db", "nobody:" + password + "@tcp(" + s.Addr + ")/db",
			"mysq://nobody:" + password + "@" + s.Addr, "mysql://nobody:" + password, "mysql:/nobody:" + password + "@" + s.Addr,
			"Server=" + s.Addr + ";Uid=nobody;Pwd=" + password, "jdbc:mysql://" + s.Addr + "/db?user=nobody&password=" + password,
		} {
			for _, args := range [][]string{
				{"checksum", address}, {"baseline", address, "out"}, {"baseline", dump, address}, {address},
				{"verify", address, "--format", "json"}, {"diff", dump, address, "--format", "json"}, {"verify", "x", "--threads", address}, {"verify", "x", "--format=" + address},
				{"baseline", dump, "out", "--table", address}, {"checksum", "-p" + password},
				{"plan", dump + "/shop.orders-schema.sql", address, "--from", "mysql"},
			} {
				p := run(t, 2, args...)
				assert.NotContains(t, p.stdout.String()+p.stderr.String(), "hunter2")
			}
		}
	}
}

func TestNamesCannotDriveATerminal(t *testing.T) {
	dump := fixture.Folder(t, map[string]string{
		"metadata":        fixture.Started + fixture.Finished,
		"db.t-schema.sql": "CREATE TABLE `a\x1b[2J\nmatch\u202e` (`id` int, `b\x1b` int);",
		"db.t.sql":        "INSERT INTO `a\x1b[2J\nmatch\u202e` (`id`) VALUES (1);",
	})
	out := filepath.Join(t.TempDir(), "out")
	for _, p := range []*process{run(t, 0, "baseline", dump, out, "--accept-loss"), run(t, 0, "verify", out), run(t, 2, "verify", out, "--table", "x")} {
		output := p.stdout.String() + p.stderr.String()
		assert.Contains(t, output, `a\x1b[2J`)
		assert.False(t, strings.ContainsAny(output, "\x1b\u202e"), output)
	}
	metrics := filepath.Join(t.TempDir(), "m\x1b.prom")
	run(t, 1, "diff", out, dumpOf(t, "a", 0), "--metrics-file", metrics)
	assert.Contains(t, contentOf(t, metrics), `a\\x1b[2J`)
	assert.False(t, strings.ContainsAny(contentOf(t, metrics), "\x1b\u202e"))
}

// slowDump is big enough for a signal to arrive while its snapshot is being written.
func slowDump(t *testing.T) string {
	t.Helper()
	var rows strings.Builder
	for id := range 100_000 {
		fmt.Fprintf(&rows, "INSERT INTO `t` VALUES(%d,'%x');\n", id, id*id)
	}
	files := fixture.OneTable("`id` int, `v` text", rows.String())
	// The count vouches for chunks that would otherwise be refused as copies.
	files["metadata"] = fixture.Started + "[`db`.`t`]\nrows = 4000000\n" + fixture.Finished
	dir := fixture.Folder(t, files)
	for chunk := 1; chunk < 40; chunk++ {
		require.NoError(t, os.Link(filepath.Join(dir, "db.t.00000.sql"), filepath.Join(dir, fmt.Sprintf("db.t.%05d.sql", chunk))))
	}
	return dir
}

func TestAfterAKillOrAFullDiskNothingVerifiesAndTheCommandRunsAgain(t *testing.T) {
	dump := slowDump(t)
	signal := func(signal os.Signal, exit int) func(out string) {
		return func(out string) {
			p := startProgram(t, self(t), "baseline", dump, out, "--threads", "1")
			require.Eventually(t, func() bool {
				parts, _ := filepath.Glob(filepath.Join(out, "*/*/part-*"))
				return len(parts) > 0
			}, time.Minute, time.Millisecond)
			require.NoError(t, p.Process.Signal(signal))
			p.expect(t, exit)
		}
	}
	for name, interrupt := range map[string]func(out string){
		"killed": signal(syscall.SIGKILL, -1), "Ctrl-C": signal(syscall.SIGINT, 2), "terminated": signal(syscall.SIGTERM, 2),
		"a write fails": func(out string) {
			startProgram(t, "sh", "-c", `ulimit -f 100; exec "$@"`, "sh", self(t), "baseline", dump, out).expect(t, 2)
		},
	} {
		out := filepath.Join(t.TempDir(), "out")
		if interrupt(out); name != "killed" {
			assert.NoDirExists(t, out, name)
		}
		run(t, 2, "verify", out)
		run(t, 0, "baseline", dump, out)
		assert.Contains(t, run(t, 0, "verify", out).stdout.String(), "4,000,000 rows", name)
	}
}

func TestDiffFlags(t *testing.T) {
	dump := func(value func(id int) string) string {
		var rows strings.Builder
		for id := range 300 {
			fmt.Fprintf(&rows, "INSERT INTO `t` VALUES(%d,'%s');\n", id, value(id))
		}
		return fixture.Folder(t, fixture.OneTable("`id` int NOT NULL, `v` text, PRIMARY KEY (`id`)", rows.String()))
	}
	a := dump(func(int) string { return "secret" })
	b := dump(func(id int) string { return []string{"secret", "Secret "}[id%2] })
	output := func(exit int, flags ...string) string {
		return run(t, exit, append([]string{"diff", a, b}, flags...)...).stdout.String()
	}
	const row = "\n  changed "
	assert.Equal(t, 100, strings.Count(output(1), row))
	assert.Equal(t, 3, strings.Count(output(1, "--max-differences", "3"), row))
	assert.Equal(t, output(1, "--max-differences", "0"), output(1, "--max-differences=150", "--memory", "1KiB", "--buckets", "2", "--temp-dir", t.TempDir()))
	assert.NotContains(t, output(1), "\x1b", "no colour in a pipe")
	assert.NotContains(t, strings.ToLower(output(1, "--redact")+output(1, "--redact", "--format", "json")), "secret")
	assert.Contains(t, output(0, "--rule", "trim", "--rule", "case-fold:v"), "rule trim: v (150 cells needed it)")
	assert.Contains(t, output(0, "--ignore-column", "v"), "skipped: v")
	assert.Contains(t, output(0, "--where", "id IN (0, 2)"), "where: id IN (0, 2)")
	assert.Contains(t, output(0, "--columns", "id", "--sample", "50%", "--seed", "7"), "seed 7; up to ")
	assert.Contains(t, output(1, "--key", "v"), "ambiguous")
	output(0, "--count-only")
	output(3, "--where", "id < 0")
	for _, flags := range [][]string{
		{"--where", ""}, {"--where", "id LIKE 1"}, {"--rule", "trm"}, {"--columns", "w"}, {"--sample", "0"}, {"--seed", "1"}, {"--memory", "lots"},
		{"--max-differences", "-1"}, {"--buckets", "-1"}, {"--target-table", "u"}, {"--count-only", "--sample", "0.5"}, {"--temp-dir", "absent"},
	} {
		assert.Empty(t, output(2, flags...), flags)
	}
}
