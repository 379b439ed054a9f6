package repair_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/verify"
)

// unrepaired gives what a script lists.
func unrepaired(script string) (lines []string) {
	for _, found := range regexp.MustCompile(`(?m)^-- not repaired: (.*)$`).FindAllStringSubmatch(script, -1) {
		lines = append(lines, found[1])
	}
	return lines
}

const people = "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9), n INT); INSERT INTO t VALUES "

func TestARowThatHasMovedOnIsLeftAlone(t *testing.T) {
	eachEngine(t, func(t *testing.T, e engine) {
		from := e.make(t, people+"(1, 'a', 1), (2, 'a', 1), (3, 'a', 1), (4, 'a', 1), (5, 'a', 1), (6, 'a', 1)")
		to := e.make(t, people+"(1, 'a', 0), (2, 'a', 0), (3, 'a', 0), (4, 'a', 0), (5, 'a', 0), (7, 'a', 0), (8, 'a', 0)")
		report, script := write(t, from.address, to.address, verify.Options{})
		assert.Equal(t, diff.RepairCounts{Inserts: 1, Updates: 5, Deletes: 2}, report.Repair.RepairCounts)

		to.exec(t, `UPDATE t SET name = 'A' WHERE id IN (1, 7); UPDATE t SET name = 'a ' WHERE id = 2; UPDATE t SET n = NULL WHERE id = 3;
			DELETE FROM t WHERE id = 4; INSERT INTO t VALUES (6, 'new', 9)`)
		to.apply(t, script)
		assert.Equal(t, []string{"1|A|0", "2|a |0", "3|a|∅", "5|a|1", "6|new|9", "7|A|0"}, to.rows(t, "SELECT * FROM t"))
	})
}

func TestNoDeleteCascadesToRowsThatAreRight(t *testing.T) {
	const family = `CREATE TABLE parent (id INT PRIMARY KEY);
		CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE);`
	eachEngine(t, func(t *testing.T, e engine) {
		from := e.make(t, family+"INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1, 1), (2, 1)")
		mend(t, from.address, e.make(t, family+"INSERT INTO parent VALUES (2); INSERT INTO child VALUES (1, 2)"), diff.Options{})
	})
}

func TestNamesAndValuesStayText(t *testing.T) {
	const name = "x\n'; DROP TABLE keep; -- `\"\\"
	eachEngine(t, func(t *testing.T, e engine) {
		d := dialect.Lookup(e.family)
		table := "CREATE TABLE keep (id INT); CREATE TABLE " + d.Quote(name) + " (" + d.Quote(name) + " VARCHAR(60), v INT); INSERT INTO " + d.Quote(name) + " VALUES "
		row := func(suffix, v string) string { return "(" + d.String(name+suffix) + ", " + v + ")" }
		from := e.make(t, table+row("", "1")+", "+row("", "2")+", "+row("\x1b\u202e", "1")+", "+row("\r", "1"))
		to := e.make(t, table+row("", "3")+", "+row("\r", "2")+", "+row("$$:a", "2"))
		_, script := write(t, from.address, to.address, verify.Options{Compare: diff.Options{Key: []string{"`" + strings.ReplaceAll(name, "`", "``") + "`"}}})
		assert.Len(t, unrepaired(script), 1)
		assert.False(t, strings.ContainsAny(script, "\x1b\u202e\r"))

		to.apply(t, script)
		assert.Equal(t, []string{name + "\r|1", name + "\x1b\u202e|1", name + "|3"}, to.rows(t, "SELECT * FROM "+d.Quote(name)))
		assert.Equal(t, []string{"0"}, to.rows(t, "SELECT COUNT(*) FROM keep"))
	})
}

func TestWhatCannotBeRepairedIsListedAndCounted(t *testing.T) {
	const loose = "CREATE TABLE t (id INT, name VARCHAR(9), n INT); INSERT INTO t VALUES "
	const outside = "the other side may have the row outside the filter, which is not on the key"
	for name, c := range map[string]struct {
		from, to string
		opts     diff.Options
		listed   []string
		after    []string
	}{
		"an ambiguous key": {
			loose + "(1, 'a', 1), (1, 'b', 1), (2, 'a', 1)", loose + "(1, 'a', 1), (2, 'a', 2)", diff.Options{Key: []string{"id"}},
			[]string{`id = "1": the key is on several rows`}, []string{"1|a|1", "2|a|1"},
		},
		"a skipped column": {
			people + "(1, 'a', 1), (2, 'a', 1)", people + "(2, 'b', 2), (3, 'a', 1)", diff.Options{IgnoreColumns: []string{"name"}},
			[]string{`id = "1": an insert would lack name`, `id = "3": this may be the only copy of a row that cannot be inserted`}, []string{"2|b|1", "3|a|1"},
		},
		"copies that differ in a skipped column": {
			people + "(2, 'a', 1)", people + "(2, 'a', 1), (7, 'a', 2)", diff.Options{IgnoreColumns: []string{"id", "n"}},
			[]string{`name = "a": the row's duplicates may differ in id, n`}, []string{"2|a|1", "7|a|2"},
		},
		"a skipped column and no key": {
			loose + "(1, 'a', 1)", loose + "(1, 'a', 2)", diff.Options{IgnoreColumns: []string{"name"}},
			[]string{`id = "1", n = "1": an insert would lack name`, `id = "1", n = "2": this may be the only copy of a row that cannot be inserted`}, []string{"1|a|2"},
		},
		"a filter that is not on the key": {
			people + "(1, 'a', 1), (2, 'a', 9)", people + "(1, 'a', 9)", diff.Options{Where: "n > 5"},
			[]string{`id = "1": ` + outside, `id = "2": ` + outside}, []string{"1|a|9"},
		},
		"a column on one side": {
			people + "(1, 'a', 1)", "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 2)", diff.Options{},
			[]string{"$.t: only one side has name"}, []string{"1|1"},
		},
		"a table on one side": {
			people + "(1, 'a', 1); CREATE TABLE u (id INT)", people + "(1, 'a', 2)", diff.Options{},
			[]string{"$.u: mismatch (table-missing): only the source has this table. If that is meant, leave it out: --exclude $.u"}, []string{"1|a|1"},
		},
		"a table that is inconclusive": {
			"CREATE TABLE t (x DOUBLE PRECISION); INSERT INTO t VALUES (1.5); CREATE TABLE u (id INT); INSERT INTO u VALUES (1)",
			"CREATE TABLE t (x DOUBLE PRECISION); INSERT INTO t VALUES (1.25); CREATE TABLE u (id INT)", diff.Options{Rules: []string{"tolerance=1"}},
			[]string{"$.t: inconclusive (no-key): 1 only in the source, 1 only in the target, but a tolerance cannot be applied without a key that pairs the rows. Name the key's columns with --key"}, []string{"1.25"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachEngine(t, func(t *testing.T, e engine) {
				from, to := e.make(t, c.from), e.make(t, c.to)
				report, script := write(t, from.address, to.address, verify.Options{Compare: c.opts})
				assert.Equal(t, c.listed, unrepaired(strings.ReplaceAll(script, " "+from.name+".", " $.")))
				assert.EqualValues(t, len(c.listed), report.Repair.Unrepaired)

				// The report offers no statement that the script lacks.
				for _, text := range offered(t, report) {
					assert.Contains(t, script, strings.Split(text, "\n\n")[1])
				}
				to.apply(t, script)
				assert.Equal(t, c.after, to.rows(t, "SELECT * FROM t"))
			})
		})
	}
}

func TestASampledOrInconclusiveRunLeavesNoScript(t *testing.T) {
	const table = "CREATE TABLE t (x DOUBLE); INSERT INTO t VALUES "
	from, to := onSQLite(t, table+"(1.5), (2.5)"), onSQLite(t, table+"(1.25), (2.25)")
	path := filepath.Join(t.TempDir(), "repair.sql")
	run := func(target string, opts diff.Options) diff.Report {
		report, _ := verify.Diff(t.Context(), from.address, target, verify.Options{Compare: opts, Repair: &verify.RepairOptions{Path: path}})
		t.Cleanup(report.Close)
		return report
	}
	for name, c := range map[string]struct {
		target string
		opts   diff.Options
	}{
		"sampled": {to.address, diff.Options{Sample: 0.999}}, "counted": {to.address, diff.Options{CountOnly: true}},
		"inconclusive": {to.address, diff.Options{Rules: []string{"tolerance=1"}}}, "failed": {"sqlite:nowhere", diff.Options{}},
	} {
		require.Equal(t, path, run(to.address, diff.Options{}).Repair.Path)
		report := run(c.target, c.opts)
		assert.NoFileExists(t, path, name)
		assert.NotEmpty(t, report.Repair.Detail, name)
		for _, table := range report.Tables {
			listed, _ := table.Differences.MarshalJSON()
			assert.NotContains(t, string(listed), "repair", name)
		}
	}
	require.NoError(t, os.WriteFile(path, []byte("-- mine\n"), 0o600))
	run(to.address, diff.Options{Sample: 0.5})
	assert.Contains(t, run(to.address, diff.Options{}).Error, "is no repair script")
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "-- mine\n", string(kept))
}

func TestARedactedReportHasNoStatement(t *testing.T) {
	from, to := onSQLite(t, people+"(1, 'secret', 1)"), onSQLite(t, people+"(1, 'b', 1)")
	report, script := write(t, from.address, to.address, verify.Options{Compare: diff.Options{Redact: true}})
	listed, err := report.Tables[0].Differences.MarshalJSON()
	require.NoError(t, err)
	assert.NotContains(t, string(listed), "secret")
	assert.Contains(t, script, "secret")
}

func TestAFileIsRepairedOnlyInACopyThatIsNamed(t *testing.T) {
	e := onMySQL(fleet.One(t))
	const old = people + "(1, 'a', 0), (3, 'c', 0); ALTER TABLE t ADD j JSON; UPDATE t SET j = JSON_OBJECT('a', 1); CREATE TABLE u (id INT)"
	live, restored, dir := e.make(t, old), e.make(t, old), filepath.Join(t.TempDir(), "snapshot")
	_, err := baseline.Create(t.Context(), live.address, dir, baseline.Options{})
	require.NoError(t, err)
	live.exec(t, "UPDATE t SET n = 1; UPDATE t SET id = 2 WHERE id = 3; INSERT INTO u VALUES (1)")

	for name, table := range map[string]string{"no name": "", "one name for two tables": "copy", "no database": "*", "three parts": "a.b.c"} {
		_, err = verify.Diff(t.Context(), live.address, dir, verify.Options{Repair: &verify.RepairOptions{Path: filepath.Join(t.TempDir(), "x.sql"), Table: table}})
		assert.ErrorContains(t, err, "--repair-table", name)
	}
	type person struct {
		ID   int32  `parquet:"id"`
		Name string `parquet:"name"`
		N    int32  `parquet:"n"`
		J    string `parquet:"j"`
	}
	exported := filepath.Join(t.TempDir(), "export.parquet")
	require.NoError(t, parquet.WriteFile(exported, []person{{1, "a", 0, `{"a":1}`}, {3, "c", 0, `{"a":1}`}}))
	_, script := write(t, live.address, exported, verify.Options{Scope: rowproof.Scope{Tables: []string{"t"}}, Repair: &verify.RepairOptions{Table: "`a.b`"}})
	loaded := e.make(t, old+"; RENAME TABLE t TO `a.b`")
	loaded.apply(t, script)
	assert.Equal(t, live.rows(t, "SELECT * FROM t"), loaded.rows(t, "SELECT * FROM `a.b`"))

	_, script = write(t, live.address, dir, verify.Options{Repair: &verify.RepairOptions{Table: restored.name + ".*"}})
	assert.NotContains(t, script, "`"+live.name+"`")
	restored.apply(t, script)
	requireMatch(t, live.address, restored.address, diff.Options{}, "the restored copy")
}
