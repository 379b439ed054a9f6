//go:build unix

package main

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

// verifyOptionTrials are about flags that do not fit the sides, or each other.
func verifyOptionTrials() verifyTrials {
	// leavesOut is for flags that two equal dumps have no use for.
	leavesOut := func(flags ...string) func(*trial) {
		return func(a *trial) {
			command := []string{"diff", dumpOf(a.T, "a", 0), dumpOf(a.T, "a", 0)}
			a.finds(2, append(command, flags...)...)
			a.clears(0, command...)
		}
	}
	corrects := func(flag, wrong, right string) func(*trial) {
		return func(a *trial) {
			type change struct {
				ID  int32 `parquet:"id"`
				V   int32 `parquet:"v"`
				Seq int32 `parquet:"seq"`
			}
			log := verifyExport(a, change{1, 1, 1}, change{2, 2, 2})
			command := []string{"diff", verifyDatabase(a, verifyRows), log, "--ignore-column", "seq", flag}
			a.finds(2, append(command, wrong)...)
			a.clears(0, append(command, right)...)
		}
	}
	return verifyTrials{
		"are for another writer's Parquet, and neither side is that. Leave them out": leavesOut("--profile", "rds"),
		"is for Delta and Iceberg tables, and the target is neither. Leave it out":   leavesOut("--target-version", "1"),
		"are for a target that is Parquet or a lake table. Leave them out":           leavesOut("--latest-by", "id"),
		"every table is excluded. Narrow the patterns of --exclude":                  leavesOut("--exclude", "*"),
		"has all the columns of --latest-by":                                         corrects("--latest-by", "sqe", "seq"),
		"has all the columns of --deleted-when":                                      corrects("--deleted-when", "sqe < 0", "seq < 0"),
		"Leave out --ignore-column": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			a.finds(2, "verify", s.snapshot, "--ignore-column", "v")
			a.clears(0, "verify", s.snapshot)
		},
		"Leave out --at": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			a.finds(2, s.verify("--at", "other.000001:4")...)
			a.clears(0, s.verify()...)
		},
		"both say how late the copy may be. Give one of them": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			a.finds(2, s.verify("--max-delay", "1h", "--since", "0-1-1")...)
			a.clears(0, s.verify("--max-delay", "1h")...)
		},
		"Name just one, as in": func(a *trial) {
			source := verifyDatabase(a, verifyRows+"; CREATE TABLE u (id INT)")
			export := fixture.Folder(a.T, map[string]string{"x.parquet": fileOf(a.T, verifyRow{1, 1}, verifyRow{2, 2})})
			a.finds(2, "diff", source, filepath.Join(export, "x.parquet"))
			a.clears(0, append(a.args, "--table", a.printed(`as in --table (\S+)`))...)
		},
	}
}

// verifyRepairTrials are about a repair that cannot be written as it was asked for.
func verifyRepairTrials() verifyTrials {
	const changed = verifyRows + "; UPDATE t SET v = 9 WHERE id = 1"
	script := func(a *trial) string { return filepath.Join(a.TempDir(), "repair.sql") }
	servers := func(a *trial, flags ...string) []string {
		return append([]string{"diff", verifyDatabase(a, verifyRows), verifyDatabase(a, changed)}, flags...)
	}
	return verifyTrials{
		"Give --repair-sql another name": func(a *trial) {
			notes, other := script(a), script(a)
			require.NoError(a.T, os.WriteFile(notes, []byte("notes"), 0o600))
			a.finds(2, servers(a, "--repair-sql", notes)...)
			a.clears(1, append(a.args[:4], other)...)
			assert.FileExists(a.T, other)
		},
		"Run without --sample and --count-only": func(a *trial) {
			path := script(a)
			a.finds(1, servers(a, "--repair-sql", path, "--sample", "0.9999", "--seed", "1")...)
			a.clears(1, a.args[:5]...)
			assert.FileExists(a.T, path)
		},
		"Write them to a file with --repair-sql": func(a *trial) {
			path := script(a)
			a.finds(1, servers(a, "--redact", "--format", "html")...)
			a.clears(1, append(a.args, "--repair-sql", path)...)
			assert.FileExists(a.T, path)
		},
		"name the copy with --repair-table": func(a *trial) {
			s, path := newVerifyScene(a, changed), script(a)
			a.finds(2, "diff", verifyDatabase(a, verifyRows), s.snapshot, "--repair-sql", path)
			a.clears(1, append(a.args, "--repair-table", s.db+".t")...)
			s.exec(contentOf(a.T, path))
			run(a.T, 0, "diff", a.args[1], s.url)
		},
		"Give it the restored database instead": func(a *trial) {
			const second = "; CREATE TABLE u (id INT)"
			s, path := newVerifyScene(a, changed+second), script(a)
			args := []string{"diff", verifyDatabase(a, verifyRows+second), s.snapshot, "--repair-sql", path, "--repair-table"}
			a.finds(2, append(args, "t")...)
			a.clears(1, append(args, s.db+".*")...)
			s.exec(contentOf(a.T, path))
			run(a.T, 0, "diff", a.args[1], s.url)
		},
		"To repair them all: --repair-table": func(a *trial) {
			const second = "; CREATE TABLE u (id INT)"
			s, path := newVerifyScene(a, changed+second), script(a)
			a.finds(2, "diff", verifyDatabase(a, verifyRows+second), s.snapshot, "--repair-sql", path, "--repair-table", s.db+".t")
			a.follow(1)
			s.exec(contentOf(a.T, path))
			run(a.T, 0, "diff", a.args[1], s.url)
		},
		"with the backup first, the server second, and --repair-sql": func(a *trial) {
			s, path := newVerifyScene(a, verifyRows), script(a)
			s.exec("SET sql_log_bin = 0; UPDATE t SET v = 9 WHERE id = 1")
			a.finds(2, s.verify("--repair-sql", path)...)
			run(a.T, 1, "diff", s.snapshot, s.url, "--repair-sql", path)
			s.exec(contentOf(a.T, path))
			a.clears(0, s.verify()...)
		},
		"To undo those writes too: --repair-allow": func(a *trial) {
			s, path := newVerifyScene(a, verifyRows), script(a)
			s.exec("UPDATE t SET v = 9 WHERE id = 1")
			a.finds(1, "diff", s.snapshot, s.url, "--repair-sql", path)
			a.follow(1)
			s.exec(contentOf(a.T, path))
			run(a.T, 0, "diff", s.snapshot, s.url)
		},
	}
}
