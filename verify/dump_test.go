package verify_test

import (
	"fmt"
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

func TestAColumnThatNeitherSideHoldsIsNoMatch(t *testing.T) {
	dump := fixture.Dump(t, "v016-mysql80-default")
	_, err := baseline.Create(t.Context(), dump, filepath.Join(t.TempDir(), "refused"), baseline.Options{})
	require.ErrorContains(t, err, "--accept-loss")

	dir := takeSnapshot(t, dump, "invisible_cols")
	checks := func(compare diff.Options) []diff.Report {
		opts := only("invisible_cols")
		opts.Compare = compare
		return []diff.Report{against(t, dir, dump, opts), differ(t, dump, dir, opts), differ(t, dump, dump, opts), differ(t, dir, dir, opts)}
	}
	for _, report := range checks(diff.Options{}) {
		assert.Equal(t, map[string]string{"invisible_cols": "inconclusive column-not-dumped"}, findings(report))
	}
	for _, named := range []diff.Options{{IgnoreColumns: []string{"hidden"}}, {Columns: []string{"id"}}, {CountOnly: true}} {
		for _, report := range checks(named) {
			assert.Equal(t, diff.Match, report.Verdict, findings(report))
		}
	}
}

// The metadata is laid out as mydumper --merge appends it, with the server's real positions.
func TestAMergedDumpIsJudgedAtEachTablesOwnPosition(t *testing.T) {
	fleet.EachMySQL(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, "CREATE TABLE early (id INT PRIMARY KEY); CREATE TABLE late LIKE early; INSERT INTO early VALUES (1)")
		files := make(map[string]string)
		dumpTable := func(table string) {
			gtids := strings.ReplaceAll(s.Value(t, "SELECT @@global.gtid_executed"), "\n", "")
			files["metadata"] += fmt.Sprintf("%s[source]\n# executed_gtid_set = %q\n[`%s`.`%s`]\nrows = 1\n%s", fixture.Started, gtids, db, table, fixture.Finished)
			files[db+"."+table+"-schema.sql"] = fmt.Sprintf("CREATE TABLE `%s` (`id` int NOT NULL, PRIMARY KEY (`id`));", table)
			files[db+"."+table+".00000.sql"] = fmt.Sprintf("INSERT INTO `%s` VALUES(%s);", table, s.Value(t, "SELECT id FROM "+db+"."+table))
		}
		dumpTable("early")
		s.Exec(t, "UPDATE "+db+".early SET id = 2; INSERT INTO "+db+".late VALUES (3)")
		dumpTable("late")
		dump := fixture.Folder(t, files)
		both, late := takeSnapshot(t, dump), takeSnapshot(t, dump, "late")
		assert.Len(t, manifestOf(t, both).Caveats, 1)
		assert.Empty(t, manifestOf(t, late).Caveats)
		assert.Empty(t, findings(against(t, both, s.URL(db), verify.Options{})))
		assert.Empty(t, findings(against(t, both, dump, verify.Options{})))

		s.Exec(t, "UPDATE "+db+".late SET id = 4")
		assert.Empty(t, findings(against(t, both, s.URL(db), verify.Options{})))
		assert.Empty(t, findings(against(t, late, s.URL(db), verify.Options{})))
	})
}

func TestAFolderWhoseColumnIsNarrowerThanItsRowsIsAMismatch(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE t (v VARCHAR(9)); INSERT INTO t VALUES ('abcd')")
	for length, want := range map[int]string{4: "match equal-now", 3: "mismatch will-not-load"} {
		dump := fixture.Folder(t, map[string]string{
			"metadata":           fixture.Started + fixture.Finished,
			db + ".t-schema.sql": fmt.Sprintf("CREATE TABLE `t` (`v` varchar(%d)) DEFAULT CHARSET=utf8mb4;", length),
			db + ".t.00000.sql":  "/*!40101 SET NAMES binary*/;\nINSERT INTO `t` VALUES('abcd');",
		})
		assert.Equal(t, want, findings(against(t, dump, s.URL(db), verify.Options{}))["t"])
	}
}

func TestNoRealFolderIsTakenForOneThatWouldNotLoad(t *testing.T) {
	for _, c := range fixture.CompleteDumps() {
		dump := fixture.Dump(t, c.Name)
		// Most of them really lose this latin1 ENUM in a load.
		opts := verify.Options{DumpTimeZone: c.TimeZone, Compare: diff.Options{IgnoreColumns: []string{"l1e"}}}
		for _, table := range against(t, dump, dump, opts).Tables {
			assert.NotEqual(t, diff.Mismatch, table.Verdict, "%s: %s: %s", c.Name, table.Table, table.Detail)
		}
	}
}

func TestAFolderIsAMismatchIfALoadLosesALabel(t *testing.T) {
	s := fleet.One(t)
	const create = "CREATE TABLE `t` (`v` enum('é')) DEFAULT CHARSET=latin1;"
	db := s.Database(t, "SET NAMES utf8mb4; "+create+"INSERT INTO t VALUES (1)")
	for names, want := range map[string]string{"utf8mb4": "match equal-now", "binary": "mismatch will-not-load"} {
		schema := "/*!40101 SET NAMES " + names + "*/;\n" + create
		const data = "/*!40101 SET NAMES binary*/;\nINSERT INTO `t` VALUES('\xE9');"
		loaded := s.Database(t, "SET sql_mode = '';"+schema+data+"SET NAMES utf8mb4")
		require.Equal(t, names == "utf8mb4", s.Value(t, "SELECT HEX(v) FROM "+loaded+".t") == "E9")

		dump := fixture.Folder(t, map[string]string{"metadata": fixture.Started + fixture.Finished, db + ".t-schema.sql": schema, db + ".t.00000.sql": data})
		assert.Equal(t, want, findings(against(t, dump, s.URL(db), verify.Options{}))["t"])
	}
}
