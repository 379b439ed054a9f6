//go:build unix

package main

import (
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

func TestAdviceOnFormats(t *testing.T) {
	trials := map[string]func(*trial){
		"Name its server with --source":              formatTryDumpAlone,
		"Name a folder with more room by --temp-dir": formatTryTempDir,
		"name it with --defaults-file instead":       formatTryOptionFile,
		"Decompress the file first":                  formatTryLongWindow,
		"Connect as a role with BYPASSRLS":           formatTryRowSecurity,
	}
	for _, more := range []map[string]func(*trial){formatMysqldumpTrials(), formatMydumperTrials(), formatExportTrials(), formatLakeTrials()} {
		maps.Copy(trials, more)
	}
	adviceSuite{
		folders: []string{"internal/format", "internal/store", "cloud", "internal/engine", "internal/source", "internal/sql", "internal/base"},
		trials:  trials,
		mentions: []string{
			"are for MySQL, and had no effect",
			"a later run of mydumper --merge wrote over",
		},
	}.run(t)
}

// formatWith gives the finding's command with more arguments.
func formatWith(a *trial, more ...string) []string { return slices.Concat(a.args, more) }

func formatFile(t *testing.T, name, content string) string {
	t.Helper()
	return filepath.Join(fixture.Folder(t, map[string]string{name: content}), name)
}

// formatScript is a dump of db.t as mysqldump writes one.
func formatScript(rows string) string {
	return "-- MySQL dump 10.13\n/*!40101 SET NAMES utf8mb4 */;\nUSE `db`;\n" +
		"CREATE TABLE `t` (`id` int NOT NULL, PRIMARY KEY (`id`));\nINSERT INTO `t` VALUES " + rows + ";\n-- Dump completed\n"
}

func formatTryDumpAlone(a *trial) {
	s := fleet.One(a)
	db := s.Database(a, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
	a.finds(2, "verify", formatFile(a.T, "db.sql", formatScript("(1)")))
	a.clears(0, formatWith(a, "--source", s.URL(db))...)
}

func formatTryTempDir(a *trial) {
	text := formatScript("(1)") + strings.Repeat("-- a comment, to outgrow the memory\n", 100_000)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte(text))
	require.NoError(a, err)
	require.NoError(a, packer.Close())
	dump, roomy := formatFile(a.T, "db.sql.gz", packed.String()), a.TempDir()

	a.Setenv("TMPDIR", filepath.Join(roomy, "absent"))
	a.finds(2, "baseline", dump, "out", "--memory", "1KiB")
	a.clears(0, formatWith(a, "--temp-dir", roomy)...)
}

func formatTryOptionFile(a *trial) {
	s := fleet.One(a)
	db := s.Database(a, "CREATE TABLE t (id INT PRIMARY KEY)")
	options := formatFile(a.T, "my.cnf", "[client]\nuser=root\n")
	a.finds(2, "checksum", s.URL(db), "--password-file", options)
	a.clears(0, "checksum", s.URL(db), "--defaults-file", options)
}

func formatTryLongWindow(a *trial) {
	if _, err := exec.LookPath("zstd"); err != nil {
		a.Skip("there is no zstd program")
	}
	plain := formatFile(a.T, "db.sql", formatScript("(1)"))
	// From a pipe, zstd cannot shrink the window to the text.
	startProgram(a.T, "sh", "-c", `cat "$1" | zstd --long=28 > "$1.zst"`, "sh", plain).expect(a.T, 0)
	require.NoError(a, os.Remove(plain))

	a.finds(2, "baseline", plain+".zst", "out")
	startProgram(a.T, "sh", "-c", a.printed(`(?m)first: (.*)$`)+` "$1.zst"`, "sh", plain).expect(a.T, 0)
	a.clears(0, "baseline", plain, "out")
}

func formatTryRowSecurity(a *trial) {
	p := fleet.Postgres(a)
	schema := p.Schema(a, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1); ALTER TABLE t ENABLE ROW LEVEL SECURITY")
	role := "reader_of_" + schema
	p.Exec(a, "CREATE ROLE "+role+" LOGIN; GRANT USAGE ON SCHEMA "+schema+" TO "+role+"; GRANT SELECT ON "+schema+".t TO "+role)

	a.finds(2, "diff", formatFile(a.T, "db.sql", formatScript("(1)")), strings.Replace(p.URL(schema), "postgres@", role+"@", 1))
	p.Exec(a, "ALTER ROLE "+role+" BYPASSRLS")
	a.clears(0)
}
