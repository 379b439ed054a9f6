package mysqldump_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/plan"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/format/mysqldump"
	"github.com/rowproof/rowproof/verify"
)

func eachWithClient(t *testing.T, test func(*testing.T, *testserver.Server)) {
	t.Helper()
	skipWithoutClients(t)
	fleet.Each(t, test)
}

func sourceData(s *testserver.Server) string {
	if s.MariaDB() || s.MySQL57() {
		return "--master-data=2"
	}
	return "--source-data=2"
}

func verdicts(t *testing.T, dump, source string, opts verify.Options) map[string]diff.Verdict {
	t.Helper()
	report, err := verify.Source(t.Context(), dump, source, opts)
	require.NoError(t, err)
	defer report.Close()
	found := make(map[string]diff.Verdict)
	for _, table := range report.Tables {
		found[table.Table] = table.Verdict
	}
	return found
}

func TestARealDumpOfRandomRowsHasTheServersDigest(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		for seed, flags := range [][]string{{binary}, {binary, "--hex-blob", "--complete-insert"}} {
			db := s.Database(t, fixture.RandomTable("t", uint64(seed), 300, s.MariaDB()))
			live, err := consistency.Checksum(t.Context(), s.URL(db), consistency.Options{})
			require.NoError(t, err)
			live.Tables[0].ExactDigest = "" // a dump has no FLOAT's exact value
			dump := open(t, dumpOf(t, s, append(flags, db)...), mysqldump.Options{})
			assert.Equal(t, live.Tables[0], summaries(t, dump, db)["t"], "seed %d", seed)
		}
	})
}

func TestADumpIsProvedAtItsPositionOnAServerThatHasMovedOn(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9)); INSERT INTO t VALUES (1,'right'),(2,'b');
			CREATE TABLE loose (id INT PRIMARY KEY) ENGINE=MyISAM; INSERT INTO loose VALUES (1)`)
		text := dumpOf(t, s, "--single-transaction", sourceData(s), db)
		position := open(t, text, mysqldump.Options{}).Position()
		assert.True(t, position.Exact)
		assert.Equal(t, s.GTIDs(t), position.GTIDSet)
		assert.Equal(t, s.LogEnd(t), rowproof.Position{BinlogFile: position.BinlogFile, BinlogOffset: position.BinlogOffset}.String())
		unlocked := save(t, "unlocked.sql", dumpOf(t, s, db))
		unnamed := save(t, "nightly.sql", dumpOf(t, s, "--skip-comments", "--single-transaction", sourceData(s), db))

		s.Exec(t, "USE "+db+"; UPDATE t SET v = 'later' WHERE id = 2; INSERT INTO t VALUES (3,'c')")
		all := map[string]diff.Verdict{"t": diff.Match, "loose": diff.Match}
		assert.Equal(t, all, verdicts(t, save(t, "shop.sql.gz", gzipped(t, text)), s.URL(db), verify.Options{}))
		assert.Equal(t, all, verdicts(t, unnamed, s.URL(db), verify.Options{}))
		assert.NotEqual(t, diff.Mismatch, verdicts(t, unlocked, s.URL(db), verify.Options{})["t"])
		wrong := save(t, "wrong.sql", strings.Replace(text, "right", "wrong", 1))
		assert.Equal(t, diff.Mismatch, verdicts(t, wrong, s.URL(db), verify.Options{})["t"])

		// This is what a write during the dump leaves: a row that is later than the position.
		s.Exec(t, "INSERT INTO "+db+".loose VALUES (2)")
		before, after, found := strings.Cut(text, "INSERT INTO `loose` VALUES")
		require.True(t, found)
		late := save(t, "late.sql", before+"INSERT INTO `loose` VALUES (2),"+after)
		assert.NotEqual(t, diff.Mismatch, verdicts(t, late, s.URL(db), verify.Options{})["loose"])
	})
}

func TestAReplicasDumpDoesNotPassItsSourcesOffsetOffAsItsOwn(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		replica := s.Replica(t)
		db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY)")
		replica.CatchUp(t, s)
		flag := "--dump-replica=2"
		if s.MariaDB() || s.MySQL57() {
			flag = "--dump-slave=2"
		}
		position := open(t, dumpOf(t, replica, flag, db), mysqldump.Options{}).Position()
		assert.False(t, position.Exact)
		assert.Empty(t, position.BinlogFile)
		assert.Contains(t, position.Reason, "without "+strings.TrimSuffix(flag, "=2"))
	})
}

func TestADumpThatIsNotTheWholeTableIsRefused(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9) CHARACTER SET utf8mb4, l VARCHAR(9) CHARACTER SET latin1, at TIMESTAMP NULL);
			INSERT INTO t VALUES (1, _utf8mb4 'é', _utf8mb4 'é', NOW()), (2, _utf8mb4 '中', '?', NULL)`)
		for flags, advice := range map[string]string{
			"--where=id=1":                   "--where",
			"--no-data":                      "--no-data",
			"--no-data --skip-comments":      "--no-data",
			"--no-create-info":               "--no-create-info",
			"--skip-tz-utc":                  "--dump-time-zone",
			"--skip-quote-names":             "--skip-quote-names",
			"--skip-set-charset":             "--skip-set-charset",
			"--compact":                      "--compact",
			"--default-character-set=latin1": "lost character. Dump again with --default-character-set=utf8mb4",
			"--default-character-set=gbk":    "converted to gbk",
		} {
			text := dumpOf(t, s, append(strings.Fields(flags), db)...)
			assert.ErrorContains(t, firstError(t, text, mysqldump.Options{}), advice, flags)
		}
		filtered := save(t, "some.sql", dumpOf(t, s, "--where=id=1", sourceData(s), db))
		assert.Equal(t, diff.Mismatch, verdicts(t, filtered, s.URL(db), verify.Options{})["t"])

		// These are whole after all.
		s.Exec(t, "UPDATE "+db+".t SET v = 'b' WHERE id = 2")
		want := summaries(t, open(t, dumpOf(t, s, binary, db), mysqldump.Options{}), db)
		for name, text := range map[string]string{
			"latin1":               dumpOf(t, s, "--default-character-set=latin1", db),
			"schema and then rows": dumpOf(t, s, "--no-data", db) + dumpOf(t, s, "--no-create-info", db),
		} {
			assert.Equal(t, want, summaries(t, open(t, text, mysqldump.Options{}), db), name)
		}
	})
}

func TestObjectsAreAsTheServerPrintsThemAndHideNoTable(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1); CREATE TABLE `z;\n-- z` (id INT); INSERT INTO `z;\n-- z` VALUES (1);"+`
			SET sql_mode = 'NO_ENGINE_SUBSTITUTION', time_zone = '+02:00';
			CREATE VIEW v AS SELECT id, ';;' AS s FROM t;
			CREATE PROCEDURE p() BEGIN -- it's
CREATE TABLE `+"`hidden`"+` (a INT); /* ;; */
INSERT INTO `+"`t`"+` VALUES (2);
SELECT '\';;
DELIMITER ;
'; END;
			CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW BEGIN /* first */ SET NEW.id = 1; END;
			CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW SET NEW.id = 2;
			CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM t WHERE 0;
			SET sql_mode = 'NO_BACKSLASH_ESCAPES';
			CREATE FUNCTION f() RETURNS TEXT DETERMINISTIC RETURN 'ends in \'`)
		dump := open(t, dumpOf(t, s, "--routines", "--events", "--databases", db), mysqldump.Options{})
		tables := summaries(t, dump, db)
		require.Len(t, tables, 2)
		assert.EqualValues(t, 1, tables["t"].Rows)
		assert.EqualValues(t, 1, tables["z;\n-- z"].Rows)

		objects, err := dump.Objects(t.Context(), []string{db})
		require.NoError(t, err)
		assert.Empty(t, objects.Lacking)
		var names []string
		for _, o := range objects.Defined {
			names = append(names, o.Name+o.Table)
			if o.Kind == rowproof.ObjectDatabase {
				continue
			}
			shown := showCreate(t, s, db, string(o.Kind)+" "+o.Name)
			assert.Equal(t, shown["Create "+string(o.Kind)]+shown["SQL Original Statement"], o.Statement())
			assert.Equal(t, []string{shown["sql_mode"], shown["character_set_client"], shown["collation_connection"], shown["time_zone"]},
				[]string{o.SQLMode, o.ClientCharset, o.Collation, o.TimeZone}, o.Name)
		}
		assert.Equal(t, []string{"", "bt", "at", "e", "f", "p", "v"}, names)

		objects, err = open(t, dumpOf(t, s, "--skip-triggers", db), mysqldump.Options{}).Objects(t.Context(), []string{db})
		require.NoError(t, err)
		var lacking []rowproof.ObjectKind
		for _, o := range objects.Lacking {
			lacking = append(lacking, o.Kind)
		}
		assert.ElementsMatch(t, []rowproof.ObjectKind{"database", "function", "procedure", "trigger", "event"}, lacking)
	})
}

// showCreate gives the server's row by column, with "Create View" as "Create view".
func showCreate(t *testing.T, s *testserver.Server, db, object string) map[string]string {
	t.Helper()
	conn := s.Conn(t)
	_, err := conn.ExecContext(t.Context(), "USE "+db)
	require.NoError(t, err)
	rows, err := conn.QueryContext(t.Context(), "SHOW CREATE "+object)
	require.NoError(t, err)
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	require.NoError(t, err)
	values, cells := make([]string, len(columns)), make([]any, len(columns))
	for i := range cells {
		cells[i] = &values[i]
	}
	require.True(t, rows.Next(), rows.Err())
	require.NoError(t, rows.Scan(cells...))
	shown := make(map[string]string)
	for i, column := range columns {
		if kind, found := strings.CutPrefix(column, "Create "); found {
			column = "Create " + strings.ToLower(kind)
		}
		shown[column] = values[i]
	}
	return shown
}

func TestMariaDBsOwnKindsOfTable(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		if !s.MariaDB() {
			return
		}
		db := s.Database(t, `CREATE SEQUENCE numbers; CREATE TABLE past (id INT) WITH SYSTEM VERSIONING;
			INSERT INTO past VALUES (1); UPDATE past SET id = 2`)
		dump := open(t, dumpOf(t, s, "--system=stats,plugins", db), mysqldump.Options{})
		tables := summaries(t, dump, db)
		require.Len(t, tables, 1)
		assert.EqualValues(t, 1, tables["past"].Rows)
		assert.Len(t, tables["past"].Caveats, 1)
		objects, err := dump.Objects(t.Context(), []string{db})
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(objects.Lacking, func(o rowproof.LackingObject) bool { return o.Name == "numbers" }))
		assert.ErrorContains(t, firstError(t, dumpOf(t, s, "--dump-history", db), lenient), "--dump-history")
	})
}

// pipeIn makes text the standard input for the test.
func pipeIn(t *testing.T, text string) {
	t.Helper()
	file, err := os.Open(save(t, "piped", text))
	require.NoError(t, err)
	stdin := os.Stdin
	os.Stdin = file
	t.Cleanup(func() {
		os.Stdin = stdin
		_ = file.Close()
	})
}

func TestAFileOrStdinWorksWhereverAFolderDoes(t *testing.T) {
	text := recorded(t, "mysql84", "binary")
	file, snapshot := save(t, "zoo.sql.zst", zstded(t, text)), filepath.Join(t.TempDir(), "snapshot")
	pipeIn(t, gzipped(t, text))
	manifest, err := baseline.Create(t.Context(), "-", snapshot, baseline.Options{})
	require.NoError(t, err)
	assert.True(t, manifest.Position.Exact)
	var objects []string
	for _, o := range manifest.Objects.Defined {
		objects = append(objects, o.String())
	}
	assert.ElementsMatch(t, []string{"database zoo", "trigger zoo.myisam_bi", "view zoo.paid_orders"}, objects)
	zoo := fixture.Zoo(t, "mysql84")
	require.Len(t, manifest.Tables, len(zoo))
	for _, table := range manifest.Tables {
		assert.Equal(t, zoo[table.Summary.Table.Table].Digest, table.Digest)
	}

	unloadable := []string{"charsets", "json_docs", "orders", "zero_dates"}
	for _, sides := range [][2]string{{snapshot, file}, {file, snapshot}, {"-", snapshot}, {snapshot, "-"}} {
		pipeIn(t, text)
		report, err := verify.Source(t.Context(), sides[0], sides[1], verify.Options{})
		require.NoError(t, err)
		require.Len(t, report.Tables, len(zoo))
		for _, table := range report.Tables {
			// MySQL would not load these from the file, which has JSON and a latin1 label as binary, and the 31st of February.
			if sides[0] != snapshot && slices.Contains(unloadable, table.Table) {
				assert.Equal(t, diff.ReasonWillNotLoad, table.Reason, table.Table)
			} else {
				assert.Equal(t, diff.Match, table.Verdict, "%v: %s: %s", sides, table.Table, table.Detail)
			}
		}
	}
	changed := save(t, "changed.sql", strings.Replace(text, "not a chunk", "now a chunk", 1))
	report, err := verify.Diff(t.Context(), file, changed, verify.Options{})
	require.NoError(t, err)
	defer report.Close()
	for _, table := range report.Tables {
		assert.Equal(t, table.Table == "many.00001", table.Verdict == diff.Mismatch, table.Table)
	}
	for _, alone := range []string{file, "-"} {
		_, err = verify.Intact(t.Context(), alone, verify.Options{})
		assert.ErrorContains(t, err, "--source")
	}
}

func TestAFileInABucketIsRead(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts an S3 server")
	}
	s3 := fleet.S3(t)
	text, prefix := recorded(t, "mariadb", "binary"), s3.Prefix()
	want := summaries(t, open(t, text, mysqldump.Options{}), "zoo")
	for name, content := range map[string]string{"/zoo.sql": text, "/zoo.sql.gz": gzipped(t, text)} {
		s3.Put(t, prefix+name, content)
		assert.True(t, isDump(t, prefix+name))
		dump, err := openFile(t, prefix+name, mysqldump.Options{})
		require.NoError(t, err)
		assert.Equal(t, want, summaries(t, dump, "zoo"))
	}
}

func TestAPlanIsMadeOfACompressedDumpOfAnySize(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT);
			INSERT INTO t VALUES (1, REPEAT('a', 2 << 20)), (2, REPEAT('b', 2 << 20)), (3, REPEAT('c', 2 << 20))`)
		targetDDL := func(content string) string {
			dir := filepath.Join(t.TempDir(), "plan")
			_, err := plan.Create(t.Context(), save(t, "dump", content), dir, plan.Options{From: "mysql", To: "postgres"})
			require.NoError(t, err)
			text, err := os.ReadFile(filepath.Join(dir, "01-create-target.sql"))
			require.NoError(t, err)
			return string(text)
		}
		schema, whole := dumpOf(t, s, "--no-data", db), dumpOf(t, s, db)
		want := targetDDL(schema)
		require.Contains(t, want, "CREATE TABLE")
		for _, content := range []string{gzipped(t, schema), zstded(t, schema), whole, gzipped(t, whole)} {
			assert.Equal(t, want, targetDDL(content))
		}
		cut := gzipped(t, schema)
		_, err := plan.Create(t.Context(), save(t, "cut", cut[:len(cut)-4]), t.TempDir(), plan.Options{From: "mysql"})
		assert.Error(t, err)
	})
}

func TestALongDumpWithoutGTIDsIsProvedAtItsOffset(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
		text := loadable(t, s, "--single-transaction", sourceData(s), db)
		text = regexp.MustCompile(`(?m)^.*gtid_slave_pos.*$`).ReplaceAllString(text, "")
		require.Empty(t, open(t, text, mysqldump.Options{}).Position().GTIDSet)
		s.Exec(t, "INSERT INTO "+db+".t VALUES (2)")

		rows, _, _ := strings.Cut(text, "-- Dump completed")
		after := func(took time.Duration) diff.Verdict {
			ended := "-- Dump completed on " + time.Now().Add(took).Format(time.DateTime) + "\n"
			return tableReports(t, rows+ended, s.URL(db), verify.Options{})["t"].Verdict
		}
		assert.Equal(t, diff.Match, after(3*time.Hour))
		if !s.MariaDB() && !s.MySQL57() { // their logs have no time of a commit
			assert.Equal(t, diff.Inconclusive, after(30*time.Hour))
		}
	})
}

func TestARowThatWhereLeftOutIsNoMissedChange(t *testing.T) {
	eachWithClient(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (2, 2)")
		file := save(t, "some.sql", dumpOf(t, s, "--where=id=2", "--single-transaction", sourceData(s), db))
		snapshot := filepath.Join(t.TempDir(), "snapshot")
		_, err := baseline.Create(t.Context(), file, snapshot, baseline.Options{AcceptLoss: true})
		require.NoError(t, err)
		s.Exec(t, "INSERT INTO "+db+".t VALUES (3, 3)")

		for _, copied := range []string{file, snapshot} {
			for _, compare := range []diff.Options{{}, {IgnoreColumns: []string{"v"}}} {
				report, err := verify.Source(t.Context(), copied, s.URL(db), verify.Options{Compare: compare})
				require.NoError(t, err)
				table := report.Tables[0]
				assert.Equal(t, diff.ReasonRowsDiffer, table.Reason)
				assert.Zero(t, table.MissedChanges())
				assert.Empty(t, report.Gaps)
				assert.NotContains(t, table.Detail, "binlog off")
				assert.Contains(t, strings.Join(table.Caveats, ""), "--where")
				report.Close()
			}
		}
	})
}
