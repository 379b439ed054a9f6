//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/store"
)

func commandSnapshotOf(a *trial, source string, flags ...string) string {
	a.Helper()
	out := filepath.Join(a.TempDir(), "out")
	run(a.T, 0, append([]string{"baseline", source, out}, flags...)...)
	return out
}

// commandDump gives a dump of one-row tables, each named as database.table.
func commandDump(a *trial, tables ...string) string {
	files := map[string]string{"metadata": fixture.Started + fixture.Finished}
	for _, name := range tables {
		_, table, _ := strings.Cut(name, ".")
		files[name+"-schema.sql"] = "CREATE TABLE `" + table + "` (`id` int NOT NULL, `v` text, PRIMARY KEY (`id`)) DEFAULT CHARSET=utf8mb4;"
		files[name+".sql"] = "INSERT INTO `" + table + "` VALUES(1,'a');"
	}
	return fixture.Folder(a, files)
}

// commandKilledBaseline gives the arguments of a baseline that was killed, and its folder.
func commandKilledBaseline(a *trial) (args []string, out string) {
	s := fleet.One(a.T)
	db := s.Database(a, "CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT); INSERT INTO t VALUES (1, REPEAT('a', 1000000))")
	out = filepath.Join(a.TempDir(), "out")
	args = []string{"baseline", s.URL(db), out}
	// At this rate the run would take a quarter of an hour.
	p := startProgram(a.T, self(a.T), append(slices.Clone(args), "--max-rate", "1KiB")...)
	require.Eventually(a, func() bool {
		_, err := os.Stat(filepath.Join(out, store.ClaimName))
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	require.NoError(a, p.Process.Kill())
	p.expect(a.T, -1)
	return args, out
}

// commandFollowsAnew follows the advice of a baseline that succeeded, once its snapshot is out of the way.
func (a *trial) commandFollowsAnew(source string) string {
	a.Helper()
	out := filepath.Join(a.TempDir(), "out")
	a.finds(0, "baseline", source, out)
	require.NoError(a, os.RemoveAll(out))
	return a.follow(0).stdout.String()
}

func commandBaselineTrials() map[string]func(*trial) {
	return map[string]func(*trial){
		"To check the newer snapshot": func(a *trial) {
			for _, count := range []int{1, 9} {
				tables := []string{"db.kept"}
				for i := range count {
					tables = append(tables, fmt.Sprint("db.log", i))
				}
				dump, shelf := commandDump(a, tables...), a.TempDir()
				run(a.T, 0, "baseline", dump, shelf+"/older")
				run(a.T, 0, "baseline", dump, shelf+"/recent", "--exclude", "log*")
				a.finds(0, "verify", shelf, "--latest")
				assert.Contains(a, a.follow(0).stdout.String(), "recent")
			}
		},
		"is in the table's key": func(a *trial) {
			s := fleet.One(a.T)
			a.finds(2, "baseline", s.URL(s.Database(a, oneTable+"; CREATE TABLE `it's keyed` (v INT PRIMARY KEY)")), "out", "--ignore-column", "v")
			a.follow(0)
		},
		"matches every column": func(a *trial) {
			s := fleet.One(a.T)
			a.finds(2, "baseline", s.URL(s.Database(a, oneTable+"; CREATE TABLE bag (v INT)")), "out", "--ignore-column", "v")
			a.follow(0)
		},
		"so the snapshot holds those columns": func(a *trial) {
			a.Setenv("ROWPROOF_IGNORE_COLUMN", "v")
			a.finds(0, "baseline", commandDump(a, "db.t"), "out")
			assert.Contains(a, a.follow(0).stderr.String(), "left out on purpose: v")
		},
		"To keep them out": func(a *trial) {
			config := fixture.Folder(a, map[string]string{"c": "options:\n  ignore-column: [t.v, 'u.v*']\n"}) + "/c"
			a.finds(0, "baseline", commandDump(a, "db.t", "db.u"), "out", "--config", config)
			assert.Equal(a, 2, strings.Count(a.follow(0).stderr.String(), "left out on purpose: v"))
		},
		"To keep one, give baseline": func(a *trial) {
			written := a.commandFollowsAnew(commandDump(a, "db.orders", "db._orders_new"))
			assert.Contains(a, written, "db.orders")
			assert.Contains(a, written, "db._orders_new")
		},
		"To keep them, give baseline": func(a *trial) {
			written := a.commandFollowsAnew(commandDump(a, "db.orders", "mysql.user"))
			assert.Contains(a, written, "db.orders")
			assert.Contains(a, written, "mysql.user")
		},
		"To finish a killed run": func(a *trial) {
			args, out := commandKilledBaseline(a)
			a.finds(0, "list", filepath.Dir(out))
			a.finds(2, "verify", out)
			run(a.T, 0, append(args, a.printed(`with: (.*)`))...)
			a.clears(0)
		},
		"To start the snapshot over": func(a *trial) {
			args, out := commandKilledBaseline(a)
			tooLarge := filepath.Join(out, layout.CheckpointName(9))
			require.NoError(a, os.WriteFile(tooLarge, nil, 0o600))
			require.NoError(a, os.Truncate(tooLarge, limits.Manifest+1))
			a.finds(2, append(args, "--resume")...)
			a.follow(0)
		},
		"is a dump, not a snapshot": func(a *trial) {
			s := fleet.One(a.T)
			target, out := s.URL(s.Database(a, "DO 0")), filepath.Join(a.TempDir(), "out")
			a.finds(2, "restore", commandDump(a, "db.t"), target)
			startProgram(a.T, "sh", "-c", `exec "$0" `+a.printed(`: rowproof (.*) NEW_FOLDER`)+` "$1"`, self(a.T), out).expect(a.T, 0)
			a.clears(0, "restore", out, target)
		},
		"there is no policy": func(a *trial) {
			a.finds(2, "prune", filepath.Dir(commandSnapshotOf(a, commandDump(a, "db.t"))))
			assert.Contains(a, a.follow(0).stdout.String(), "Nothing was changed")
		},
		"To write the statements all the same": func(a *trial) {
			s, source, target := commandTriggeredCopy(a)
			script := filepath.Join(a.TempDir(), "repair.sql")
			a.finds(1, "diff", s.URL(source), s.URL(target), "--repair-sql", script)
			a.follow(1)
			s.Exec(a, contentOf(a.T, script))
			a.clears(0)
		},
		// The script itself gives this advice, as the server's error.
		"would fire triggers. To allow that": func(a *trial) {
			s, source, target := commandTriggeredCopy(a)
			script := filepath.Join(a.TempDir(), "repair.sql")
			a.args = []string{"diff", commandSnapshotOf(a, s.URL(source)), commandSnapshotOf(a, s.URL(target)), "--repair-sql", script, "--repair-table", target + ".t"}
			run(a.T, 1, a.args...)
			_, err := s.DB.ExecContext(a.Context(), contentOf(a.T, script))
			require.ErrorContains(a, err, a.says)
			a.output = strings.TrimSuffix(err.Error(), "'")
			a.follow(1)
			s.Exec(a, contentOf(a.T, script))
			run(a.T, 0, "diff", s.URL(source), s.URL(target))
		},
	}
}

// commandTriggeredCopy gives two databases. The second has a wrong cell, and a trigger that its repair would fire.
func commandTriggeredCopy(a *trial) (s *testserver.Server, source, target string) {
	s = fleet.One(a.T)
	return s, s.Database(a, oneTable), s.Database(a, oneTable+"; UPDATE t SET v = 'b'; CREATE TRIGGER touch AFTER UPDATE ON t FOR EACH ROW SET @touched = 1")
}
