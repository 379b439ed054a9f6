package mysqldump_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

const utf8mb4 = "--default-character-set=utf8mb4"

// load feeds a dump to the client that lies beside the server's mysqldump. It reports whether that went through.
func load(t *testing.T, s *testserver.Server, text string, flags ...string) (db string, ok bool) {
	t.Helper()
	client := "mysql"
	if s.MariaDB() {
		client = "mariadb"
	}
	folder := filepath.Dir(os.Getenv("ROWPROOF_TEST_MYSQLDUMP_" + strings.ToUpper(s.Name)))
	host, port, _ := strings.Cut(s.Addr, ":")
	db = s.Database(t, "DO 0")
	args := append([]string{"--no-defaults", "--binary-mode", "-h", host, "-P", port, "-u", "root", db}, flags...)
	cmd := exec.CommandContext(t.Context(), filepath.Join(folder, client), args...)
	cmd.Stdin = strings.NewReader(text)
	output, err := cmd.CombinedOutput()
	if err != nil {
		require.Contains(t, string(output), "ERROR", err)
	}
	return db, err == nil
}

// loadable dumps without the GTID set, which the server that has it would refuse.
func loadable(t *testing.T, s *testserver.Server, args ...string) string {
	t.Helper()
	if !s.MariaDB() {
		args = append([]string{"--set-gtid-purged=OFF"}, args...)
	}
	return dumpOf(t, s, append([]string{utf8mb4}, args...)...)
}

func tableReports(t *testing.T, text, source string, opts verify.Options) map[string]diff.TableReport {
	t.Helper()
	report, err := verify.Source(t.Context(), save(t, "shop.sql", text), source, opts)
	require.NoError(t, err)
	t.Cleanup(func() { report.Close() })
	tables := make(map[string]diff.TableReport)
	for _, table := range report.Tables {
		tables[table.Table] = table
	}
	return tables
}

func TestADumpMatchesOnlyIfItsOwnColumnsHoldItsRows(t *testing.T) {
	// Each column is dumped as the first type, and the file is edited to say the second, if there is one.
	columns := []struct{ stored, edited, value string }{
		{"varchar(9)", "varchar(3)", "'abcd'"},
		{"varchar(9)", "varchar(3)", "'äöü'"},
		{"varchar(9)", "char(9)", "'a '"},
		{"varchar(9)", "varchar(9) NOT NULL", "NULL"},
		{"varchar(9)", "varchar(9) CHARACTER SET utf8", "'😀'"},
		{"varchar(9)", "varchar(9) CHARACTER SET latin1", "'中'"},
		{"varchar(9) CHARACTER SET utf16", "varchar(2) CHARACTER SET utf16", "'ab'"},
		{"varchar(9) CHARACTER SET utf16", "varchar(2) CHARACTER SET utf16", "'abc'"},
		{"text", "tinytext", "REPEAT('ä', 128)"},
		{"text", "tinytext", "REPEAT('a', 255)"},
		{"mediumblob", "blob", "REPEAT('a', 65536)"},
		{"varbinary(9)", "varbinary(2)", "'abc'"},
		{"varbinary(9)", "binary(4)", "'abc'"},
		{"enum('a','b')", "enum('a')", "'b'"},
		{`enum('a','it''s','\\','x\ny','ä')`, `enum('it''s','\\','x\ny','ä')`, `'x\ny'`},
		{"set('a','b','c')", "set('a','b')", "'a,c'"},
		{"set('a','b','c')", "set('a','b')", "'a,b'"},
		{"int", "tinyint", "128"},
		{"int", "tinyint", "-128"},
		{"int", "int unsigned", "-1"},
		{"int", "year", "1800"},
		{"bit(8)", "bit(3)", "8"},
		{"bit(8)", "bit(3)", "7"},
		{"decimal(9,4)", "decimal(9,2)", "1.234"},
		{"decimal(9,4)", "decimal(5,4)", "12"},
		{"decimal(9,4)", "decimal(6,4)", "-12"},
		{"double", "float", "1.23456789"},
		{"double", "float", "0.1"},
		{"double", "double(9,2)", "1.234"},
		{"double(9,2)", "double(4,2)", "123"},
		{"float(10,2)", "", "99999999.99"},
		{"datetime(6)", "datetime(3)", "'2020-01-02 03:04:05.1234'"},
		{"datetime", "date", "'2020-01-02 03:04:05'"},
		{"datetime", "timestamp NULL", "'1960-01-02 03:04:05'"},
		{"time(6)", "time", "'-00:00:00.5'"},
		{"time(1)", "", "'-00:00:00.5'"},
		{"date", "", "'2023-02-31'"},
		{"date", "", "'2023-00-31'"},
		{"timestamp NULL", "", "0"},
		{"date", "", "'0000-02-29'"},
		{"enum('a','😀')", "", "'😀'"},
		{"enum('a','ä') CHARACTER SET latin1", "", "'ä'"},
		{"enum('a','表') CHARACTER SET sjis", "", "'表'"},
		{"enum('a','b') CHARACTER SET binary", "", "'b'"},
		{`enum('a\0b','c\rd','e\Zf\tg','"%_\b')`, "", "1"},
		{`set('a\0b','c\rd','e\Zf\tg','"%_\b')`, "", "15"},
		{"enum('a')", "", "'none'"},
		{"set('ä','b') CHARACTER SET utf16", "", "3"},
		{"int(5) zerofill", "", "12"},
		{"decimal(6,2) zerofill", "", "1.5"},
		{"double zerofill", "", "1e30"},
		{"float", "", "3.402823e38"},
		{"char(3)", "", "'a '"},
	}
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		script := "SET NAMES utf8mb4; SET sql_mode = 'ALLOW_INVALID_DATES';"
		for i, c := range columns {
			script += fmt.Sprintf("CREATE TABLE t%d (v%[1]d %s, id INT) CHARSET utf8mb4; INSERT INTO t%[1]d VALUES (%[3]s, 1), (%[3]s, 2);", i, c.stored, c.value)
		}
		db := s.Database(t, script)
		text := loadable(t, s, db)
		for i, c := range columns {
			if c.edited == "" {
				continue
			}
			before, after, _ := strings.Cut(text, fmt.Sprintf("  `v%d` ", i))
			_, after, _ = strings.Cut(after, ",\n")
			text = fmt.Sprintf("%s  `v%d` %s,\n%s", before, i, c.edited, after)
		}
		loaded, _ := load(t, s, text, "--force")

		tables := tableReports(t, text, s.URL(db), verify.Options{})
		for i, c := range columns {
			query := fmt.Sprintf("SELECT COUNT(*) FROM %s.t%d a JOIN %s.t%[2]d b USING (id) WHERE HEX(CONCAT(a.v%[2]d)) <=> HEX(CONCAT(b.v%[2]d))", db, i, loaded)
			table := tables[fmt.Sprint("t", i)]
			want := diff.Mismatch
			if s.Value(t, query) == "2" {
				want = diff.Match
			}
			if want == diff.Match && c.edited == "float" { // it prints as the DOUBLE that it has rounded
				want = diff.Inconclusive
			}
			assert.Equal(t, want, table.Verdict, "%v: %s", c, table.Detail)
		}
		assert.Equal(t, diff.ReasonWillNotLoad, tables["t0"].Reason)
		assert.NotContains(t, tables["t0"].Detail, "abcd")
		ignoring := verify.Options{Compare: diff.Options{IgnoreColumns: []string{"v0"}}}
		assert.Equal(t, diff.Match, tableReports(t, text, s.URL(db), ignoring)["t0"].Verdict)
	})
}

func TestABinaryDumpMatchesOnlyIfALoadGivesItsValues(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		var columns [][2]string
		for _, charset := range []string{"utf8mb4", "utf8", "latin1", "sjis", "gbk", "dec8", "swe7", "ucs2", "utf16", "utf16le", "utf32", "binary"} {
			foreign := cmp.Or(map[string]string{"sjis": "表", "gbk": "表"}[charset], "é")
			for _, kind := range []string{"enum", "set"} {
				for _, value := range []string{"1", "2", "3"} {
					columns = append(columns, [2]string{fmt.Sprintf("%s('a','bc','%s') CHARACTER SET %s", kind, foreign, charset), value})
				}
			}
		}
		if s.MariaDB() {
			columns = append(columns, [][2]string{{"uuid", "UUID()"}, {"inet4", "'1.2.3.4'"}, {"inet6", "'::1'"}, {"uuid", "NULL"}}...)
		}
		script := "SET NAMES utf8mb4;"
		for i, c := range columns {
			script += fmt.Sprintf("CREATE TABLE t%d (v %s); INSERT INTO t%[1]d VALUES (%[3]s);", i, c[0], c[1])
		}
		db := s.Database(t, script)
		text := loadable(t, s, binary, db)
		loaded, _ := load(t, s, text, "--force")

		tables := tableReports(t, text, s.URL(db), verify.Options{})
		for i, c := range columns {
			query := fmt.Sprintf("SELECT COUNT(*) FROM %s.t%d a JOIN %s.t%[2]d b WHERE HEX(a.v) <=> HEX(b.v)", db, i, loaded)
			want := diff.Mismatch
			if s.Value(t, query) == "1" {
				want = diff.Match
			}
			table := tables[fmt.Sprint("t", i)]
			assert.Equal(t, want, table.Verdict, "%v: %s", c, table.Detail)
		}
	})
}

func TestADumpOfATableThatWasWidenedSinceMatches(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(3), e ENUM('a'), f FLOAT); INSERT INTO t VALUES (1, 'abc', 'a', 0.1)`)
		text := dumpOf(t, s, utf8mb4, "--single-transaction", sourceData(s), db)
		s.Exec(t, "USE "+db+"; ALTER TABLE t MODIFY id BIGINT, MODIFY v VARCHAR(9), MODIFY e ENUM('a','b'), MODIFY f DOUBLE")
		s.Exec(t, "INSERT INTO "+db+".t VALUES (1 << 40, 'abcdef', 'b', 0.1)")
		table := tableReports(t, text, s.URL(db), verify.Options{})["t"]
		assert.Equal(t, diff.Match, table.Verdict, table.Detail)
	})
}

func TestAFileThatTheClientCannotLoadIsAMismatchAndCanBeRescued(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE t (id INT PRIMARY KEY, j JSON); INSERT INTO t VALUES (1, '[1]');
			CREATE TABLE nulls LIKE t; INSERT INTO nulls VALUES (1, NULL);
			CREATE TRIGGER x BEFORE UPDATE ON t FOR EACH ROW SET @a = 1`)
		var refused int
		for name, text := range map[string]string{
			"sound":           loadable(t, s, db),
			"a warning":       passwordWarning + loadable(t, s, db),
			"binary JSON":     loadable(t, s, binary, db),
			"a trigger twice": loadable(t, s, "--no-data", db) + loadable(t, s, "--no-create-info", db),
		} {
			tables := tableReports(t, text, s.URL(db), verify.Options{})
			if _, loads := load(t, s, text); loads {
				assert.Equal(t, diff.Match, tables["t"].Verdict, name)
				continue
			}
			refused++
			assert.Equal(t, diff.Mismatch, tables["t"].Verdict, name)
			assert.Equal(t, diff.ReasonWillNotLoad, tables["t"].Reason, name)
			assert.Equal(t, name == "binary JSON", tables["nulls"].Verdict == diff.Match, name)

			file := save(t, "shop.sql", text)
			snapshot := filepath.Join(t.TempDir(), "rescued")
			_, err := baseline.Create(t.Context(), file, snapshot, baseline.Options{})
			require.NoError(t, err, name)
			for _, source := range []string{s.URL(db), file} {
				assert.Equal(t, diff.Match, verdicts(t, snapshot, source, verify.Options{})["t"], name)
			}
		}
		assert.GreaterOrEqual(t, refused, 2)
	})
}

func TestATableThatWouldLoadIntoAnotherDatabaseIsAMismatch(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		first := s.Database(t, "CREATE TABLE a (id INT)")
		second := s.Database(t, "CREATE TABLE b (id INT)")
		joined := loadable(t, s, first) + loadable(t, s, second)
		loaded, _ := load(t, s, joined)
		require.Equal(t, "0", s.Value(t, "SELECT COUNT(*) FROM "+loaded+".b"))
		tables := tableReports(t, joined, s.URL(""), verify.Options{})
		assert.Equal(t, diff.Match, tables["a"].Verdict)
		assert.Equal(t, diff.ReasonWillNotLoad, tables["b"].Reason)

		tables = tableReports(t, loadable(t, s, first)+loadable(t, s, "--databases", second), s.URL(""), verify.Options{})
		assert.Equal(t, diff.Match, tables["b"].Verdict)
	})
}

// A server's own values all fit its columns, so the only faults are those that a load really has.
func TestNoValueThatAServerDumpedIsTakenForAMisfit(t *testing.T) {
	check := func(t *testing.T, text string) {
		opts := lenient
		opts.ChecksLoad = true
		dump := open(t, text, opts)
		for _, name := range dump.Tables() {
			_, err := read(t, dump, name)
			require.NoError(t, err)
			for _, fault := range dump.LoadFaults(name) {
				assert.Regexp(t, "dumped as binary|past the end of its month|l1e has a label that is not stored as UTF-8", fault.Detail, name)
			}
		}
	}
	for _, server := range []string{"mysql57", "mysql80", "mysql84", "mysql96", "mariadb"} {
		check(t, recorded(t, server, "binary"))
		check(t, recorded(t, server, "default"))
	}
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		for seed := range uint64(4) {
			db := s.Database(t, fixture.RandomTable("t", seed, 300, s.MariaDB()))
			check(t, dumpOf(t, s, binary, db))
			check(t, dumpOf(t, s, utf8mb4, db))
		}
	})
}
