package page_test

import (
	"encoding/csv"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/verify"
)

const (
	saveRows   = "[value=rows]"
	saveKeys   = "[value=keys]"
	saveRepair = "[value=repair]"
)

func recordsOf(t *testing.T, file string) [][]string {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(file, "\ufeff"))).ReadAll()
	require.NoError(t, err)
	return records
}

func TestTheFilteredRowsAndKeysAreSaved(t *testing.T) {
	b := open(t, reportOf(t, orders(t, diff.Options{MaxDifferences: 1000})))
	b.search("", "2039, 7777, 9500, 20000")
	assert.Equal(t, [][]string{
		{"difference", "id", "changed columns", "qty in source", "qty in target", "note in source", "note in target", "known causes"},
		{"changed", "2039", "qty", "200", "-56", "", "", "unsigned-wrap"},
		{"changed", "7777", "note", "", "", "paid", "void", ""},
		{"source_only", "9500", "", "200", "", "paid", "", ""},
		{"target_only", "20000", "", "", "200", "", "paid", ""},
	}, recordsOf(t, b.saved(saveRows, "shop.orders-rows.csv")))
	assert.Equal(t, "id\r\n2039\r\n7777\r\n9500\r\n20000\r\n", b.saved(saveKeys, "shop.orders-keys.csv"))
	b.shows(".saved", `^Saved 4 rows as shop\.orders-keys\.csv\.$`)

	b.search("", "id=1")
	assert.Equal(t, 3, b.count(".save button:disabled"))
}

func TestEveryBlockOfRowsIsSaved(t *testing.T) {
	b := open(t, reportOf(t, missing(t, 2500)))
	keys := recordsOf(t, b.saved(saveKeys, "shop.orders-keys.csv"))
	require.Len(t, keys, 2501)
	assert.Equal(t, []string{"2500"}, keys[2500])
}

func TestNoValueBecomesAFormula(t *testing.T) {
	cases := []struct {
		value *string
		want  string
	}{
		{new("=1+1"), "'=1+1"}, {new("+1"), "'+1"}, {new("-1+1"), "'-1+1"}, {new("@SUM(A1)"), "'@SUM(A1)"},
		{new("\t=1"), "'\t'=1"}, {new("\r=1"), "'\r'=1"}, {new(" =1"), "' =1"}, {new("＝1"), "'＝1"}, {new("-1\n=1"), "'-1\n'=1"},
		{new("-01:02:03"), "'-01:02:03"}, {new("'a"), "''a"},
		{new("-56"), "-56"}, {new("-0.50"), "-0.50"}, {new("-1.5e-07"), "-1.5e-07"}, {new("9007199254740993"), "9007199254740993"},
		{new("a\",=1\n=2"), "a\",=1\n'=2"}, {new("é😀"), "é😀"},
		{new("a;=1+1;b"), "a;'=1+1;b"}, {new("a\n=2+2\nb"), "a\n'=2+2\nb"}, {new(`a; "@b`), `a;' "@b`}, {new("a;'b"), "a;''b"},
		{new("0x00ff"), "0x00ff"},
		{nil, "NULL"}, {new("NULL"), "'NULL"}, {new(""), "'"},
	}
	var differences []diff.Difference
	for i, c := range cases {
		d := changed(strconv.Itoa(i), c.value, c.value)
		d.Key[0] = c.value
		differences = append(differences, d)
	}
	table := listed(t, differences...)
	table.Key, table.Columns = []string{"=id"}, []string{"=id", "v"}
	b := open(t, reportOf(t, table))
	rows := recordsOf(t, b.saved(saveRows, "shop.orders-rows.csv"))
	keys := recordsOf(t, b.saved(saveKeys, "shop.orders-keys.csv"))
	assert.Equal(t, []string{"difference", "'=id", "changed columns", "v in source", "v in target"}, rows[0])
	for i, c := range cases {
		assert.Equal(t, []string{"changed", c.want, "v", c.want, c.want}, rows[i+1])
		assert.Equal(t, []string{c.want}, keys[i+1])
	}
}

func TestTheSavedRepairMendsTheFilteredRowsAndNoOthers(t *testing.T) {
	b, s := newTab(t), fleet.One(t)
	const table = "SET NAMES utf8mb4; CREATE TABLE t (id INT PRIMARY KEY, code INT UNIQUE, note TEXT CHARACTER SET utf8mb4, at TIMESTAMP NULL);"
	from := s.Database(t, table+`INSERT INTO t VALUES (1, 30, 'é😀\n\n\\''', '2026-01-01'), (2, 20, 'a\r\nb', '2026-01-02'), (9, 90, 'a', NULL)`)
	// The row 1 can take its code only after the row 3 has gone.
	to := s.Database(t, table+`INSERT INTO t VALUES (2, 20, 'b', NULL), (3, 30, '', NULL), (9, 90, 'b', NULL)`)
	b.load(render(t, diffOf(t, s.URL(from), s.URL(to), forPage())))
	b.search("", "1..3")
	script := b.saved(saveRepair, from+".t-repair.sql")
	assert.Contains(t, script, "-- Repaired: 3. Not repaired: 0.\n-- Filters: search 1..3.\n")

	_, err := s.Conn(t).ExecContext(t.Context(), "SET NAMES latin1, time_zone = '+05:00';\n"+script+"SET NAMES utf8mb4, time_zone = DEFAULT")
	require.NoError(t, err)
	left := diffOf(t, s.URL(from), s.URL(to), verify.Options{}).Tables[0]
	assert.Equal(t, &diff.Counts{Unchanged: 2, Changed: 1}, left.Counts)
	assert.Equal(t, "b", s.Value(t, "SELECT note FROM "+to+".t WHERE id = 9"))
}

func TestTheSavedRepairRunsOnPostgres(t *testing.T) {
	b, s, postgres := newTab(t), fleet.One(t), fleet.Postgres(t)
	from := s.Database(t, numbered("t", 3))
	to := postgres.Schema(t, numbered("t", 2)+"UPDATE t SET v = 1 WHERE id = 1")
	b.load(render(t, diffOf(t, s.URL(from), postgres.URL(to), forPage())))
	script := b.saved(saveRepair, from+".t-repair.sql")
	assert.Equal(t, 1, strings.Count(script, "\nBEGIN;\n"))
	postgres.Schema(t, script)
	assert.True(t, diffOf(t, s.URL(from), postgres.URL(to), verify.Options{}).Equal)
}

func TestASavedRepairNamesWhatItLeaves(t *testing.T) {
	safe, unsafe := changed("1", new("a"), nil), changed("2\nDROP TABLE t;", new("a"), nil)
	safe.Repair, unsafe.Unrepaired = "SET a;\n\nUPDATE t;\n\nSET b;\n", "too long\rDROP TABLE t;"
	r := reportOf(t, listed(t, safe, unsafe))
	r.Repair, r.Tables[0].Repair = &diff.RepairScript{Setup: "SET a;"}, &diff.RepairCounts{Updates: 8, Unrepaired: 1}
	r.Tables[0].DifferenceCount = 9
	b := open(t, r)

	script := b.saved(saveRepair, "shop.orders-repair-incomplete.sql")
	assert.Contains(t, script, `-- Repaired: 1. Not repaired: 1.
-- Filters: none.
-- The report leaves out 7 differences in this table. To list them all: --max-differences 0
-- not repaired: id="2\nDROP TABLE t;": too long‹U+000D›DROP TABLE t;

SET a;

BEGIN;
UPDATE t;
COMMIT;

SET b;
`)
	b.shows(".saved", `No safe statement for 1 row, .* leaves out 7 differences in this table\. To list them all: --max-differences 0$`)
	assert.Len(t, recordsOf(t, b.saved(saveRows, "shop.orders-rows-incomplete.csv")), 3)
}

func TestASearchAndASavedRepairSayWhatIsUnproved(t *testing.T) {
	d := changed("1", new("a"), nil)
	d.Repair = "SET a;\n\nUPDATE t;\n\nSET b;\n"
	table := listed(t, d)
	table.Coverage = diff.Coverage{Mode: diff.ModePartial, UnprovedRows: 58, UnprovedColumns: []string{"memo"}}
	table.SourceOnlyColumns, table.Caveats = []string{"a\nb"}, []string{"FLOAT has six digits"}
	r := reportOf(t, table)
	r.Repair, r.Tables[0].Repair = &diff.RepairScript{Setup: "SET a;"}, &diff.RepairCounts{Updates: 1}
	b := open(t, r)

	script := b.saved(saveRepair, "shop.orders-repair-incomplete.sql")
	assert.Contains(t, script, `-- More may differ in 58 unproved rows.
-- More may differ in 1 unproved column: memo.
-- Not compared and not repaired: only one side has a‹U+000A›b.
-- Caveat: FLOAT has six digits
`)
	assert.Contains(t, script, "such as MyISAM, the statements before an error stay applied")
	b.search("", "id=2")
	b.shows(".status", `^0 of 1 .* More may differ in 58 unproved rows\.`)
}

func TestUnprovedDifferencesAreSavedAsSuch(t *testing.T) {
	table := missing(t, 1)
	table.Verdict, table.Reason = diff.Inconclusive, diff.ReasonBinlogPurged
	b := open(t, reportOf(t, table))
	assert.Equal(t, "id\r\n1\r\n", b.saved(saveKeys, "shop.orders-keys-unproved-incomplete.csv"))
	b.shows(".saved", "These differences are not proved")
}

func TestARedactedReportSavesNoKeyOrValue(t *testing.T) {
	b, s := newTab(t), fleet.One(t)
	const table = "CREATE TABLE t (id INT PRIMARY KEY, v TEXT);"
	from := s.Database(t, table+"INSERT INTO t VALUES (76543210, 'x7654321'), (76543211, 'y7654321')")
	to := s.Database(t, table+"INSERT INTO t VALUES (76543210, 'other')")
	opts := forPage()
	opts.Compare.Redact = true
	opts.Repair.Path = t.TempDir() + "/repair.sql" // with a script, the statements are made
	b.load(render(t, diffOf(t, s.URL(from), s.URL(to), opts)))

	assert.ElementsMatch(t, [][]string{{"difference", "changed columns"}, {"changed", "v"}, {"source_only", ""}}, recordsOf(t, b.saved(saveRows, from+".t-rows.csv")))
	assert.Equal(t, 2, b.count(saveKeys+"[hidden], "+saveRepair+"[hidden]"))
	stored := eval[string](b, `Promise.all([...document.querySelectorAll('script[data-table]')].map(unpack)).then(JSON.stringify)`)
	assert.Contains(t, stored, "source_only")
	assert.NotContains(t, stored, "7654321")
}
