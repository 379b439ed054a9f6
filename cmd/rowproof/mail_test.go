//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// mailOf requires that all that a run printed fits one screen.
func mailOf(t *testing.T, p *process) string {
	t.Helper()
	mail := p.stdout.String() + p.stderr.String()
	t.Log("\n" + mail)
	assert.LessOrEqual(t, strings.Count(mail, "\n"), 24)
	for line := range strings.Lines(mail) {
		hasTextToPaste := strings.Contains(line, ": --") || strings.Contains(line, "GRANT ") || strings.Contains(line, "The whole report is in")
		if !hasTextToPaste && !strings.HasPrefix(line, "rowproof: ") {
			assert.LessOrEqual(t, utf8.RuneCountInString(strings.TrimSuffix(line, "\n")), 100, line)
		}
	}
	return mail
}

// mailedTables counts the tables that a mail has a line for, or says that it leaves out.
func mailedTables(t *testing.T, mail string) (count int) {
	t.Helper()
	for _, name := range matches(`(?m)^(?:mismatch|error|inconclusive)  +(\d+ tables|\S+)`, mail) {
		several, err := strconv.Atoi(strings.TrimSuffix(name, " tables"))
		if err != nil {
			several = 1
		}
		count += several
	}
	for _, text := range matches(`Not shown: (\d+) more table`, mail) {
		left, err := strconv.Atoi(text)
		require.NoError(t, err)
		count += left
	}
	return count
}

func mailTrials() map[string]func(*trial) {
	return map[string]func(*trial){
		"To print the whole report, run again with": func(a *trial) {
			from, to := comparedPair(a.T, "v TEXT", "(1, 'was')", "(1, 'is')")
			a.Setenv("ROWPROOF_QUIET", "true")
			a.finds(1, "diff", from, to)
			assert.Contains(a, a.output, "first rows: id=1")
			assert.Contains(a, a.follow(1).stdout.String(), `"was"`)
		},
		"To print them all, run again with": func(a *trial) {
			files := make(map[string]string)
			for i := range 30 {
				files[fmt.Sprint(i, "/.rowproof-claim")] = ""
			}
			parent := fixture.Folder(a.T, files)
			run(a.T, 0, "baseline", dumpOf(a.T, "a", 0), parent+"/good")
			a.finds(0, "prune", parent, "--keep-daily", "1", "--quiet")
			assert.Equal(a, 8, strings.Count(a.output, "left alone"))
			assert.Contains(a, a.output, "and 22 more")
			assert.Equal(a, 30, strings.Count(a.follow(0).stderr.String(), "left alone"))
		},
	}
}

// mailNight runs the example's crontab against a server, as a user with the documented grants.
func mailNight(t *testing.T, s *testserver.Server, db string) (night, week func(exit int) *process) {
	machine := t.TempDir()
	user := userOf(s.User(t, db, "SELECT ON "+db+".*", "REPLICATION SLAVE, REPLICATION CLIENT ON *.*"))
	local := strings.NewReplacer(
		"/usr/local/bin", machine, "/etc/rowproof", machine, "/var/lib/node_exporter", machine, "VERIFY_IDENTITY", "PREFERRED",
		"s3://example-backups/shop", t.TempDir(), "mysql://rowproof@db.example.com/shop", "mysql://"+user+"@"+s.Addr+"/"+db,
	)
	settings := local.Replace(contentOf(t, fixture.Path("examples/unattended/rowproof.yaml")))
	require.NotRegexp(t, `example[.-]`, settings, "every address must be the test's own")
	require.NoError(t, os.WriteFile(filepath.Join(machine, "rowproof.yaml"), []byte(settings), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(machine, "password"), []byte(testserver.Password), 0o600))
	require.NoError(t, os.Symlink(self(t), filepath.Join(machine, "rowproof")))
	job := func(script string) func(int) *process {
		return func(exit int) *process {
			return startProgram(t, "/bin/sh", "-c", local.Replace(script)).expect(t, exit)
		}
	}
	nightly, weekly := exampleScripts(t, true)
	return job(nightly), job(weekly)
}

func TestAGoodNightPrintsNothing(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		schema := `CREATE TABLE parent (id INT PRIMARY KEY, f FLOAT, j JSON, g INT AS (id + 1)); INSERT INTO parent (id, f) VALUES (1, 1.2345678), (2, 2);
			CREATE TABLE child (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE); INSERT INTO child VALUES (1, 1), (2, 2);
			CREATE TABLE keyless (v INT); CREATE TABLE unused (id INT PRIMARY KEY); CREATE TABLE tmp_a (id INT);
			CREATE TABLE days (id INT PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10));
			CREATE VIEW v AS SELECT id FROM parent; CREATE PROCEDURE p() SELECT 1;
			CREATE TRIGGER g BEFORE INSERT ON keyless FOR EACH ROW SET NEW.v = NEW.v + 1;`
		if s.MariaDB() {
			schema += "CREATE TABLE versioned (id INT PRIMARY KEY) WITH SYSTEM VERSIONING; INSERT INTO versioned VALUES (1); CREATE SEQUENCE numbers;"
		}
		db := s.Database(t, schema+testserver.Ledger)
		night, week := mailNight(t, s, db)
		defer s.Write(t, db, 20*time.Millisecond)()
		assert.Empty(t, night(0).said())
		s.Exec(t, "USE "+db+`; ALTER TABLE parent ADD note TEXT, ADD INDEX (f); CREATE TABLE fresh (id INT PRIMARY KEY);
			DROP TABLE unused; RENAME TABLE keyless TO renamed; ALTER TABLE days ADD PARTITION (PARTITION p1 VALUES LESS THAN (20));
			DELETE FROM parent WHERE id = 2; TRUNCATE days`)
		assert.Empty(t, night(0).said())
		assert.Empty(t, week(0).said())
	})
}

func TestDDLBeforeTheCheckPrintsNothing(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, "CREATE TABLE a (id INT PRIMARY KEY, v INT, w INT); INSERT INTO a VALUES (1, 1, 1); CREATE TABLE b LIKE a; INSERT INTO b VALUES (1, 1, 1)")
		source, out := s.User(t, db, "SELECT ON "+db+".*", "REPLICATION SLAVE, REPLICATION CLIENT ON *.*"), filepath.Join(t.TempDir(), "out")
		assert.Empty(t, run(t, 0, "baseline", source, out, "--quiet").said())
		s.Exec(t, "USE "+db+`; ALTER TABLE a ADD x INT, ADD INDEX (v); UPDATE a SET v = 2; ALTER TABLE a DROP w;
			RENAME TABLE b TO c; CREATE TABLE fresh (id INT PRIMARY KEY); CREATE TABLE _a_gho LIKE a`)
		assert.Empty(t, run(t, 0, "verify", out, "--source", source, "--quiet").said())
	})
}

func TestABadNightFitsOneScreen(t *testing.T) {
	const tables = 200
	s := fleet.One(t)
	var create, damage strings.Builder
	name := func(i int) string { return fmt.Sprintf("t%03d_%s", i, strings.Repeat("long_", 10)) }
	for i := range tables {
		fmt.Fprintf(&create, "CREATE TABLE %s (id INT PRIMARY KEY, v TEXT); INSERT INTO %[1]s VALUES (1, 'a'), (2, 'b');", name(i))
		statement := []string{"UPDATE %s SET v = 'x'", "DELETE FROM %s", "ALTER TABLE %s ADD w INT", "DROP TABLE %s"}[i%4]
		fmt.Fprintf(&damage, statement+";", name(i))
	}
	db := s.Database(t, create.String()+"CREATE TABLE worst (id INT PRIMARY KEY, v TEXT); INSERT INTO worst SELECT n, REPEAT('private', 200) FROM "+testserver.Numbers("n", 2999))
	dir := t.TempDir()
	run(t, 0, "baseline", s.URL(db), dir+"/out")
	s.Exec(t, "USE "+db+"; SET sql_log_bin = 0; "+damage.String()+"UPDATE worst SET v = CONCAT(v, '  '); SET sql_log_bin = 1")
	require.NoError(t, os.Remove(filepath.Join(dir, "out", db, name(0), "part-00000.parquet")))
	command := []string{"verify", dir + "/out", "--source", s.URL(db), "--quiet"}

	mail := mailOf(t, run(t, 1, command...))
	assert.Regexp(t, `^mismatch: 201 tables checked: .*\nsnapshot: .*/out, with data from .*\ncompared with: .*`+db+`\n`, mail)
	assert.Regexp(t, `worst +[\d,]{5} differences +rows-differ\n`, mail)
	assert.Contains(t, mail, "part-00000.parquet is missing")
	assert.Equal(t, tables+1, mailedTables(t, mail))
	assert.True(t, strings.HasSuffix(mail, ": --quiet=false\n"))

	filed := run(t, 1, append(command, "--output", dir+"/report")...)
	assert.Empty(t, filed.stdout.String())
	assert.Contains(t, mailOf(t, filed), "The whole report is in "+dir+"/report\n")
	for i := range tables {
		require.Contains(t, contentOf(t, dir+"/report"), name(i))
	}
	var whole diff.Report
	require.NoError(t, json.Unmarshal(run(t, 1, append(command, "--format", "json")...).stdout.Bytes(), &whole))
	assert.Len(t, whole.Tables, tables+1)
}

func TestManyGapsFitOneScreen(t *testing.T) {
	const table, gaps = "CREATE TABLE t (id INT PRIMARY KEY, v INT);", 6
	s := fleet.One(t)
	rows := "INSERT INTO t VALUES (0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (5, 0);"
	var writes strings.Builder
	for id := range gaps {
		fmt.Fprintf(&writes, "UPDATE t SET v = 1 WHERE id = %d;%s", id, strings.Repeat("INSERT INTO t VALUES (9, 0); DELETE FROM t WHERE id = 9;", 30))
	}
	copied, source := s.URL(s.Database(t, table+rows)), s.URL(s.Database(t, table+rows+writes.String()))
	time.Sleep(1100 * time.Millisecond) // MariaDB logs whole seconds
	mail := mailOf(t, run(t, 1, "verify", copied, "--source", source, "--max-delay", "1ms", "--quiet"))
	assert.Regexp(t, `(?s)\ngap: 1 row missed .*Replay from .*missed-change, 6 rows: .*Not shown: 5 more gaps`, mail)
}

func TestManyErrorsFitOneScreen(t *testing.T) {
	const tables = 40
	type row struct {
		ID   int32   `parquet:"id"`
		Tags []int32 `parquet:"tags,list"`
	}
	files := make(map[string]string)
	for i := range tables {
		files[fmt.Sprintf("t%d/part-0.parquet", i)] = fileOf(t, row{1, []int32{1}})
	}
	mail := mailOf(t, run(t, 2, "diff", fixture.Folder(t, files), fixture.Folder(t, files), "--quiet"))
	assert.Equal(t, tables, mailedTables(t, mail))
	assert.Regexp(t, `(?m): --ignore-column t\d+\.tags$`, mail)
}

func TestManyBadSnapshotsFitOneScreen(t *testing.T) {
	const snapshots = 12
	parent := t.TempDir()
	for i := range snapshots {
		out := fmt.Sprintf("%s/night-%02d", parent, i)
		run(t, 0, "baseline", exactDumpOf(t, "a", time.Duration(snapshots-i)*time.Hour), out)
		require.NoError(t, os.Truncate(out+"/db/t/part-00000.parquet", 9))
		require.NoError(t, os.MkdirAll(out+"-unfinished", 0o700))
		require.NoError(t, os.WriteFile(out+"-unfinished/.rowproof-claim", nil, 0o600))
	}
	mail := mailOf(t, run(t, 1, "verify", parent, "--all", "--quiet"))
	assert.Regexp(t, `(?s)^mismatch: 12 snapshots checked: .*night-11\n.*is truncated.*Not shown: 8 more bad snapshots, 11 more warnings`, mail)
	assert.Equal(t, snapshots, strings.Count(run(t, 1, "verify", parent, "--all").stdout.String(), "is truncated"))
}
