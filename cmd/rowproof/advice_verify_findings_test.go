//go:build unix

package main

import (
	"os"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

// verifyFindingTrials are about a table's columns, rows and files.
func verifyFindingTrials() verifyTrials {
	type dated struct {
		ID int32  `parquet:"id"`
		V  int32  `parquet:"v"`
		DT string `parquet:"dt"`
	}
	datedExport := func(a *trial) string { return verifyExport(a, dated{1, 1, "x"}, dated{2, 2, "x"}) }
	return verifyTrials{
		"the export has a column, dt, that the table lacks. To leave it out: --ignore-column dt": func(a *trial) {
			a.finds(1, "verify", datedExport(a), "--source", verifyDatabase(a, verifyRows))
			a.follow(0)
		},
		"If that is meant, leave them out": func(a *trial) {
			source := verifyDatabase(a, verifyRows+"; ALTER TABLE t ADD `it's, *` INT")
			a.finds(1, "diff", source, verifyDatabase(a, verifyRows+"; ALTER TABLE t ADD `$x y` INT"))
			a.follow(0)
		},
		"the target has a column, w, that the source lacks": func(a *trial) {
			const other = "; CREATE TABLE u (id INT PRIMARY KEY, w INT); INSERT INTO u VALUES "
			source := verifyDatabase(a, verifyRows+other+"(1, 1)")
			a.finds(1, "diff", source, verifyDatabase(a, verifyRows+"; ALTER TABLE t ADD w INT"+other+"(1, 2)"))
			assert.Contains(a.T, a.follow(1).stdout.String(), "1 mismatch, 1 match", "the flag leaves u.w in")
		},
		"If that is meant, leave it out": func(a *trial) {
			a.finds(1, "diff", verifyDatabase(a, verifyRows+"; CREATE TABLE `o'dd*` (id INT)"), verifyDatabase(a, verifyRows))
			a.follow(0)
		},
		"leave it out: --ignore-column '": func(a *trial) {
			a.finds(1, "diff", verifyDatabase(a, verifyRows+"; ALTER TABLE t ADD `my v` INT"), verifyDatabase(a, verifyRows), "--redact")
			a.follow(0)
		},
		"by adding to this table's ignore-columns": func(a *trial) {
			source := verifyDatabase(a, verifyRows)
			copied := verifyDatabase(a, verifyRows+"; ALTER TABLE t ADD w INT")
			a.finds(1, "diff", source, copied, "--config", configFile(a.T, "tables: {t: {ignore-columns: [v]}}"))
			a.clears(0, "diff", source, copied, "--config", configFile(a.T, "tables: {t: {ignore-columns: [v, w]}}"))
		},
		"To compare the other columns": func(a *trial) {
			s := newVerifyScene(a, "CREATE TABLE t (id INT PRIMARY KEY, v INT AS (id) VIRTUAL); INSERT INTO t (id) VALUES (1), (2)")
			a.finds(3, "diff", s.snapshot, verifyDatabase(a, verifyRows))
			a.follow(0)
		},
		"Dump again with --complete-insert": func(a *trial) {
			compare := func(name string) []string {
				dump := fixture.Dump(a.T, name)
				return []string{"diff", dump, dump, "--table", "invisible_cols"}
			}
			a.finds(3, compare("v016-mysql80-default")...)
			a.clears(0, compare("v10-mysql80-hexblob-complete")...)
		},
		"and the server in a wider type. Dump again": func(a *trial) {
			source := verifyDatabase(a, "CREATE TABLE t (id INT PRIMARY KEY, v DOUBLE); INSERT INTO t VALUES (1, 0.1)")
			dumpAs := func(columnType string) string {
				return fixture.Folder(a.T, fixture.OneTable("`id` int NOT NULL, `v` "+columnType+", PRIMARY KEY (`id`)", "INSERT INTO `t` VALUES(1,0.1);"))
			}
			a.finds(3, "verify", dumpAs("float"), "--source", source)
			a.clears(0, "verify", dumpAs("double"), "--source", source)
		},
		"without a key that pairs the rows. Name the key's columns with --key": func(a *trial) {
			const keyless = "CREATE TABLE t (id INT, v DOUBLE); INSERT INTO t VALUES "
			a.finds(3, "diff", verifyDatabase(a, keyless+"(1, 1.25)"), verifyDatabase(a, keyless+"(1, 1.26)"), "--rule", "tolerance=0.1:v")
			a.clears(0, append(a.args, "--key", "id")...)
		},
		"delivered twice. Name the key's columns with --key": func(a *trial) {
			type change struct {
				ID      int32  `parquet:"id"`
				V       int32  `parquet:"v"`
				Deleted string `parquet:"__deleted"`
				Time    int64  `parquet:"__source_ts_ms"`
			}
			log := verifyExport(a, change{1, 0, "false", 1}, change{1, 1, "false", 2})
			a.finds(3, "diff", verifyDatabase(a, "CREATE TABLE t (id INT, v INT); INSERT INTO t VALUES (1, 1)"), log)
			a.clears(0, append(a.args, "--key", "id")...)
		},
		"Correct the condition in --where": func(a *trial) {
			a.finds(3, "diff", dumpOf(a.T, "a", 0), dumpOf(a.T, "a", 0), "--where", "id < 0")
			a.clears(0, append(a.args[:4], "id > 0")...)
		},
		"To compare every row: --sample 1": func(a *trial) {
			a.finds(3, "diff", dumpOf(a.T, "a", 0), dumpOf(a.T, "a", 0), "--sample", "0.0001", "--seed", "1")
			a.follow(0)
		},
		"Name their server with --source": func(a *trial) {
			a.finds(3, "verify", verifyGoodExport(a))
			a.clears(0, append(a.args, "--source", verifyDatabase(a, verifyRows))...)
		},
		"Move it out of the export": func(a *trial) {
			export := verifyGoodExport(a)
			stray := filepath.Join(export, "t", "_old")
			require.NoError(a.T, os.CopyFS(stray, os.DirFS(filepath.Join(verifyGoodExport(a), "t"))))
			a.finds(1, "diff", verifyDatabase(a, verifyRows), export)
			require.NoError(a.T, os.Rename(stray, filepath.Join(a.TempDir(), "old")))
			a.clears(0)
		},
		"Replace them from a good copy": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			part := filepath.Join(s.snapshot, s.db, "t", "part-00000.parquet")
			good := contentOf(a.T, part)
			require.NoError(a.T, os.Remove(part))
			a.finds(1, "verify", s.snapshot)
			require.NoError(a.T, os.WriteFile(part, []byte(good), 0o600))
			a.clears(0)
		},
		". To leave it out: --ignore-column": func(a *trial) {
			type nested struct {
				ID     int32            `parquet:"id"`
				Counts map[string]int32 `parquet:"by day"`
			}
			type flat struct {
				ID     int32 `parquet:"id"`
				Counts int32 `parquet:"by day"`
			}
			a.finds(2, "verify", fixture.Folder(a.T, map[string]string{
				"t/1.parquet": fileOf(a.T, flat{1, 1}),
				"t/2.parquet": fileOf(a.T, nested{2, map[string]int32{"a": 1}}),
			}))
			a.follow(3)
		},
		"and --max-age is": func(a *trial) {
			root := a.TempDir()
			run(a.T, 0, "baseline", dumpOf(a.T, "a", 72*time.Hour), filepath.Join(root, "old"))
			a.finds(1, "verify", root, "--latest", "--max-age", "1d")
			run(a.T, 0, "baseline", dumpOf(a.T, "a", 0), filepath.Join(root, "new"))
			a.clears(0)
		},
	}
}
