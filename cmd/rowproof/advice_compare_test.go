//go:build unix

package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

func TestAdviceOnComparing(t *testing.T) {
	trials := map[string]func(*trial){
		"To list them all: --max-differences 0": func(a *trial) {
			from, to := comparedPair(a.T, "v INT", "(1, 1), (2, 2), (3, 3)", "(1, 0), (2, 0), (3, 0)")
			a.finds(1, "diff", from, to, "--max-differences", "1")
			assert.Contains(a, a.follow(1).stdout.String(), "id=3")
		},
		"To list them: --list-unproved": func(a *trial) {
			s := fleet.One(a.T)
			db := s.Database(a.T, "CREATE TABLE a (id INT PRIMARY KEY); INSERT INTO a VALUES (7); CREATE TABLE b LIKE a; INSERT INTO b VALUES (8)")
			source, out := s.User(a.T, db, "SELECT ON "+db+".*", "REPLICATION CLIENT ON *.*"), filepath.Join(a.TempDir(), "out")
			run(a.T, 0, "baseline", source, out)
			s.Exec(a.T, "USE "+db+"; DELETE FROM a; DELETE FROM b")
			a.finds(3, "verify", out, "--source", source)
			assert.Contains(a, a.follow(3).stdout.String(), "id=8")
		},
		"put this in the file of --config": func(a *trial) {
			from, to := comparedPair(a.T, "v TEXT", "(1, 'a ')", "(1, 'a')")
			a.finds(1, "diff", from, to)
			file, _ := pasted(a.T, run(a.T, 1, a.args...))
			a.clears(0, "diff", from, to, "--config", file)
		},
		"To let the copy lag by 15 minutes": func(a *trial) {
			copied, source := lostChange(a.T)
			a.finds(3, "verify", copied, "--source", source, "--look-back", "0")
			a.follow(0)

			s := fleet.One(a.T)
			const table = "CREATE TABLE t (id INT PRIMARY KEY)"
			copied, source = s.URL(s.Database(a.T, table)), s.URL(s.Database(a.T, table+"; CREATE TABLE fresh (id INT PRIMARY KEY)"))
			a.finds(3, "verify", copied, "--source", source)
			a.follow(0)
		},
		"To read the rows instead: --pushdown off": func(a *trial) {
			s, pg := fleet.One(a.T), fleet.Postgres(a.T)
			const table = "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)"
			schema := pg.Schema(a.T, table)
			pg.Exec(a.T, fmt.Sprintf(`CREATE ROLE %[1]s LOGIN; GRANT USAGE ON SCHEMA %[1]s TO %[1]s; GRANT SELECT ON %[1]s.t TO %[1]s;
				REVOKE EXECUTE ON FUNCTION sha256(bytea) FROM PUBLIC`, schema))
			a.Cleanup(func() { pg.Exec(a.T, "GRANT EXECUTE ON FUNCTION sha256(bytea) TO PUBLIC") })
			copied := strings.Replace(pg.URL(schema), "//postgres", "//"+schema, 1)
			a.finds(2, "diff", s.URL(s.Database(a.T, table)), copied, "--pushdown", "on")
			a.follow(0)
		},
		"To compare the other columns: --ignore-column": func(a *trial) {
			type row struct {
				ID   int32   `parquet:"id"`
				Tags []int32 `parquet:"my tags,list"`
			}
			export := comparedExport(a.T, row{1, []int32{1}})
			for _, column := range []string{"`my tags` INT", "v INT AS (1)"} { // both sides have it, or only the export
				a.finds(2, "diff", comparedTable(a.T, column, "(1, DEFAULT)"), export)
				a.follow(0)
			}
		},
		"To pair that column with the source's": func(a *trial) {
			from, to := comparedTable(a.T, "email TEXT", "(1, 'a')"), comparedTable(a.T, "hashed TEXT", "(1, MD5('a'))")
			a.finds(2, "diff", from, to, "--rule", "md5:hashed")
			a.follow(0)
		},
		"Say with --map which": func(a *trial) {
			from, to := comparedTable(a.T, "email TEXT, v INT", "(1, 'a', 1)"), comparedTable(a.T, "hashed TEXT, w INT", "(1, MD5('a'), 1)")
			a.finds(2, "diff", from, to, "--rule", "md5:hashed")
			a.clears(0, append(a.args, "--map", "email=hashed,v=w")...)
		},
		"Give --key only columns": func(a *trial) {
			from, to := comparedPair(a.T, "v INT, g INT AS (v)", "(1, 1, DEFAULT)", "(1, 1, DEFAULT)")
			a.finds(2, "diff", from, to, "--key", "v,g")
			a.clears(0, "diff", from, to, "--key", "v")
		},
		"Take it out of --columns": func(a *trial) {
			from, to := comparedPair(a.T, "v INT, g INT AS (v)", "(1, 1, DEFAULT)", "(1, 1, DEFAULT)")
			a.finds(2, "diff", from, to, "--columns", "v,g")
			a.clears(0, "diff", from, to, "--columns", "v")
		},
		"Take one out of --ignore-column": func(a *trial) {
			from, to := comparedPair(a.T, "v INT", "(1, 1)", "(1, 2)")
			a.finds(2, "diff", from, to, "--ignore-column", "id,v")
			a.clears(0, "diff", from, to, "--ignore-column", "v")
		},
		"Give --latest-by the columns": func(a *trial) {
			type change struct {
				ID  int32 `parquet:"id"`
				V   int32 `parquet:"v"`
				Day int32 `parquet:"day"`
				Seq int32 `parquet:"seq"`
			}
			from, log := comparedTable(a.T, "v INT", "(1, 2)"), comparedExport(a.T, change{1, 1, 1, 1}, change{1, 2, 1, 2})
			a.finds(3, "diff", from, log, "--latest-by", "day", "--ignore-column", "seq")
			a.clears(0, "diff", from, log, "--latest-by", "day,seq")
		},
		"dump without --where":   func(a *trial) { comparedDumpTrial(a, "--where=id=1") },
		"dump without --no-data": func(a *trial) { comparedDumpTrial(a, "--no-data") },
	}
	maps.Copy(trials, comparedCauseTrials())
	maps.Copy(trials, mailTrials())
	adviceSuite{
		folders: []string{"internal/compare", "internal/rows", "internal/app/metrics", "diff", "internal/app/report"},
		trials:  trials,
		mentions: []string{
			"so it takes no --sample", "older than --max-age", "each verdict of verify --all", "lacks a column of --key",
		},
	}.run(t)
}

// comparedTable makes a database with a table t, of an id and more columns, and gives its address.
func comparedTable(t *testing.T, columns, rows string) string {
	t.Helper()
	s := fleet.One(t)
	return s.URL(s.Database(t, "SET time_zone = '+00:00', sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, "+columns+"); INSERT INTO t VALUES "+rows))
}

func comparedPair(t *testing.T, columns, source, target string) (from, to string) {
	t.Helper()
	return comparedTable(t, columns, source), comparedTable(t, columns, target)
}

// comparedExport is another writer's Parquet of the table t.
func comparedExport[Row any](t *testing.T, rows ...Row) string {
	t.Helper()
	return fixture.Folder(t, map[string]string{"t/part-0.parquet": fileOf(t, rows...)})
}

// comparedDumpTrial dumps with a flag that leaves rows out, and then without it.
func comparedDumpTrial(a *trial, flag string) {
	s := fleet.One(a.T)
	mysqldump := fixture.Tool(a.T, "ROWPROOF_TEST_MYSQLDUMP_"+strings.ToUpper(s.Name))
	db := s.Database(a.T, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	host, port, found := strings.Cut(s.Addr, ":")
	require.True(a, found)
	file := filepath.Join(a.TempDir(), "dump.sql")
	args := []string{"--no-defaults", "-uroot", "-h" + host, "-P" + port, "--result-file=" + file, "--databases", db}
	mysqldump(append(args, flag)...)
	a.finds(2, "baseline", file, filepath.Join(a.TempDir(), "out"))
	mysqldump(args...)
	a.clears(0)
}
