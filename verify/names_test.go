package verify_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/verify"
)

func mapping(items ...string) verify.Options {
	return verify.Options{Compare: diff.Options{Map: items}}
}

// storing is a table t of one row, whose columns are named as given and hold the values.
func storing(t *testing.T, columns, values string) string {
	t.Helper()
	return sqliteFile(t, "CREATE TABLE t ("+strings.ReplaceAll(columns, ",", " INT,")+" INT); INSERT INTO t VALUES ("+values+")")
}

// tablesOf has a table of one row for each name=value.
func tablesOf(t *testing.T, tables ...string) string {
	t.Helper()
	var script string
	for _, table := range tables {
		name, value, _ := strings.Cut(table, "=")
		script += `CREATE TABLE "` + name + `" (v INT); INSERT INTO "` + name + `" VALUES (` + value + ");"
	}
	return sqliteFile(t, script)
}

func TestHowColumnsPair(t *testing.T) {
	type side struct{ columns, values string }
	list := func(items ...string) []string { return items }
	for name, c := range map[string]struct {
		source, target side
		opts           diff.Options
		// want is the columns that differ, and then those that only the source and only the target has.
		want string
	}{
		"snake_case":            {side{"user_id,b", "1,2"}, side{"B,userId", "2,1"}, diff.Options{}, "||"},
		"a paired one differs":  {side{"id,user_id", "1,2"}, side{"id,userId", "1,3"}, diff.Options{Key: list("id")}, "user_id||"},
		"a tool's own":          {side{"id,b", "1,2"}, side{"_id,b", "1,2"}, diff.Options{}, "|id|_id"},
		"two candidates":        {side{"a_bc,n", "1,2"}, side{"abc,ab_c,n", "1,1,2"}, diff.Options{}, "|a_bc|abc,ab_c"},
		"the same name first":   {side{"a_b,ab", "1,2"}, side{"ab,a_b", "2,1"}, diff.Options{}, "||"},
		"a swap":                {side{"a,b", "1,2"}, side{"a,b", "2,1"}, diff.Options{Map: list("a=b,b=a")}, "||"},
		"a swap that is none":   {side{"id,a,b", "0,1,2"}, side{"id,a,b", "0,1,2"}, diff.Options{Map: list("a=b,b=a"), Key: list("id")}, "a,b||"},
		"a swap, less one":      {side{"id,a,b", "0,1,2"}, side{"id,a,b", "0,8,9"}, diff.Options{Map: list("a=b,b=a"), Key: list("id"), IgnoreColumns: list("a")}, "b||"},
		"a filter under a swap": {side{"a,b", "1,2"}, side{"a,b", "2,1"}, diff.Options{Map: list("a=b,b=a"), Where: "a = 1"}, "||"},
		"the source's namesake": {side{"a,b", "1,1"}, side{"b", "1"}, diff.Options{Map: list("a=b")}, "|b|"},
		"the target's namesake": {side{"a", "1"}, side{"a,b", "9,1"}, diff.Options{Map: list("a=b")}, "||a"},
		"which alone is ignored": {
			side{"id,a", "0,1"}, side{"id,a,b", "0,1,9"}, diff.Options{Map: list("a=b"), Key: list("id"), IgnoreColumns: list("a")}, "a||",
		},
		"the target's names": {
			side{"a,b,c,d", "1,2,3,4"}, side{"w,x,y,z", "1,3,9,9"},
			diff.Options{Map: list("a=w,t.b=x", "c=y,d=z"), Key: list("w"), Rules: list("tolerance=1:t.x"), IgnoreColumns: list("y"), Where: "w = 1 AND b > 0"}, "d||",
		},
		"quoted":                {side{`"a=b"`, "1"}, side{`"c d"`, "1"}, diff.Options{Map: list("`a=b`=`c d`"), Where: "`c d` = 1"}, "||"},
		"patterns":              {side{"id,made_at", "1,2"}, side{"id,made_at,_x,_y", "1,3,0,0"}, diff.Options{IgnoreColumns: list("_?,t.*_AT")}, "||"},
		"not a table's pattern": {side{"id,tax,v", "1,2,3"}, side{"id,tax,v", "1,0,0"}, diff.Options{Key: list("id"), IgnoreColumns: list("t*")}, "v||"},
		"an exact name wins":    {side{`id,"ok?",oks`, "1,2,3"}, side{`id,"ok?",oks`, "1,0,0"}, diff.Options{Key: list("id"), IgnoreColumns: list("ok?")}, "oks||"},
	} {
		t.Run(name, func(t *testing.T) {
			from, to := storing(t, c.source.columns, c.source.values), storing(t, c.target.columns, c.target.values)
			for _, c.opts.Pushdown = range []diff.Pushdown{diff.PushdownOff, diff.PushdownOn} {
				table := differ(t, from, to, verify.Options{Compare: c.opts}).Tables[0]
				var changed []string
				for _, column := range table.ByColumn {
					changed = append(changed, column.Column)
				}
				got := strings.Join(changed, ",") + "|" + strings.Join(table.SourceOnlyColumns, ",") + "|" + strings.Join(table.TargetOnlyColumns, ",")
				assert.Equal(t, c.want, got, table.Detail)
				assert.Equal(t, c.want == "||", table.Verdict == diff.Match, table.Detail)
				assert.EqualValues(t, 1, table.Target.Rows)
			}
		})
	}
}

func TestHowTablesPair(t *testing.T) {
	from := tablesOf(t, "order_items=1", "a=2", "b=3", "orders=4")
	to := tablesOf(t, "OrderItems=1", "a=3", "b=2", "orders=0", "ORDERS_V2=4")
	opts := mapping("a=b,b=a", "orders=ORDERS_V2")
	report := differ(t, from, to, opts)
	assert.Equal(t, diff.Match, report.Verdict)
	targets := make(map[string]string)
	for _, table := range report.Tables {
		targets[table.Table] = strings.TrimPrefix(table.TargetTable, table.Schema+".")
	}
	assert.Equal(t, map[string]string{"order_items": "OrderItems", "a": "b", "b": "a", "orders": "ORDERS_V2"}, targets)
	assert.Regexp(t, "orders is replaced by --map, and was not read", report.Notes)

	opts.Scope = rowproof.Scope{Tables: []string{"OrderItems, a,b"}, Exclude: []string{"a,nothing"}}
	report = differ(t, from, to, opts)
	require.Len(t, report.Tables, 2)
	assert.Equal(t, "b", report.Tables[0].Table, "a means the source's table")

	opts.Scope, opts.Compare.Where = rowproof.Scope{Tables: []string{"a,b"}}, "b.v = 3"
	report = differ(t, from, to, opts)
	assert.Equal(t, diff.Match, report.Verdict)
	assert.Empty(t, report.Tables[0].Coverage.Where, "b means the source's table")

	report = differ(t, tablesOf(t, "a=1", "b=1"), tablesOf(t, "b=1"), mapping("a=b"))
	assert.Equal(t, map[string]string{"b": "mismatch table-missing"}, findings(report))
	report = differ(t, tablesOf(t, "a_bc=1"), tablesOf(t, "abc=1", "ab_c=1"), verify.Options{})
	assert.Len(t, findings(report), 3)
}

func TestAMapThatIsUnclearIsRefused(t *testing.T) {
	from := sqliteFile(t, "CREATE TABLE a (a INT, c INT, d INT); CREATE TABLE u (n INT)")
	to := sqliteFile(t, "CREATE TABLE b (b INT, x INT, y INT); CREATE TABLE u (m INT)")
	for items, want := range map[string]string{
		"a":                    "write SOURCE=TARGET",
		"a=b=c":                "write SOURCE=TARGET",
		"=b":                   "write SOURCE=TARGET",
		"`a=b":                 "backtick",
		"nn=m":                 "the source has no table or column nn (the nearest is n)",
		"n=mm":                 "the target has no table or column mm",
		"m=n":                  "the source has no table or column m",
		"u=m":                  "no table has a column u",
		"a=b":                  "names two tables, and also two columns",
		"main.a=b,u=b":         "the target's table main.b twice",
		"main.a=b,c=x,d=x":     "the column x twice",
		"main.a=b,c=x,a.c=y":   "the column c twice",
		"main.a=b,a.nothing=x": "the source has no",
	} {
		_, err := verify.Diff(t.Context(), from, to, mapping(items))
		assert.ErrorContains(t, err, want, items)
	}

	opts := mapping("main.a=b,a.a=b", "c=x")
	opts.PerTable = []diff.TableOptions{{Name: "a", Map: []string{"d=y"}}, {Name: "u", Map: []string{"n=m"}}}
	assert.Equal(t, diff.Match, differ(t, from, to, opts).Verdict, "a table's own items add to the run's")
	opts.PerTable[1].Map = []string{"d=y"}
	_, err := verify.Diff(t.Context(), from, to, opts)
	assert.ErrorContains(t, err, "the settings for u: --map d=y")

	opts = mapping("main.a=b,a.c=x", "n=m")
	opts.Scope.Tables = []string{"u"}
	assert.Equal(t, diff.Match, differ(t, from, to, opts).Verdict, "items for other tables are passed over")
}

const renamedSource = `CREATE TABLE orders (order_id INT PRIMARY KEY, placed DATETIME(3), n INT, twice INT AS (n * 2) VIRTUAL);
	INSERT INTO orders (order_id, placed, n) VALUES (1, '2024-01-01 00:00:00.5', 10), (2, '2024-01-01 00:00:01', 20)`

func renamedExport(t *testing.T, doubled int32) map[string]string {
	type row struct {
		Doubled int32 `parquet:"doubled"`
		Stamp   int64 `parquet:"stamp"`
		ID      int32 `parquet:"orderId"`
		N       int32 `parquet:"N"`
	}
	return map[string]string{
		"ORDERS_V2/1.parquet": written(t, []row{{20, 1704067200500, 1, 10}, {doubled, 1704067201000, 2, 20}}),
	}
}

func TestRenamedParquetIsTypedRewoundAndAudited(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, renamedSource)
	opts := mapping("orders=ORDERS_V2", "placed=stamp,twice=doubled")
	good := writtenNow(t, s, renamedExport(t, 40))
	for _, name := range []string{"placed", "stamp", "orders.stamp", "ORDERS_V2.placed"} {
		opts.As = []string{name + "=millis"}
		report := differ(t, s.URL(db), good, opts)
		require.Equal(t, diff.Match, report.Verdict, "%s: %s", name, report.Tables[0].Detail)
		assert.Equal(t, []diff.PairedColumn{
			{Source: "order_id", Target: "orderId"}, {Source: "placed", Target: "stamp", Mapped: true},
			{Source: "n", Target: "N"}, {Source: "twice", Target: "doubled", Mapped: true},
		}, report.Tables[0].PairedColumns)
	}
	opts.As = []string{"placed=millis"}
	bad := fixture.Folder(t, renamedExport(t, 41))
	assert.Equal(t, "twice", differ(t, s.URL(db), bad, opts).Tables[0].ByColumn[0].Column)

	then, err := consistency.Checksum(t.Context(), s.URL(db), consistency.Options{})
	require.NoError(t, err)
	s.Exec(t, "UPDATE "+db+".orders SET n = 11 WHERE order_id = 1")
	opts.Compare.Where = "orderId > 0"
	assert.Equal(t, diff.Match, against(t, good, s.URL(db), opts).Verdict, "by the log")
	opts.At = &then.Position
	assert.Equal(t, diff.Match, against(t, good, s.URL(db), opts).Verdict, "rewound")
	assert.Equal(t, diff.Mismatch, against(t, bad, s.URL(db), opts).Verdict)
}

func TestASnapshotKeepsItsSourcesNames(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, `CREATE TABLE order_items (id INT PRIMARY KEY, unit_price INT); INSERT INTO order_items VALUES (1, 5)`)
	dir := takeSnapshot(t, s.URL(db))

	// A copy with other names is rewound under a map, and needs one.
	s.Exec(t, "USE "+db+`; SET sql_log_bin = 0; ALTER TABLE order_items CHANGE unit_price unitPrice INT; SET sql_log_bin = 1;
		UPDATE order_items SET unitPrice = 6`)
	assert.NotEqual(t, diff.Match, against(t, dir, s.URL(db), verify.Options{}).Verdict)
	report := against(t, dir, s.URL(db), mapping("unitPrice=unit_price"))
	assert.Equal(t, diff.Match, report.Verdict, report.Tables[0].Detail)

	dir = takeSnapshot(t, s.URL(db))
	s.Exec(t, "USE "+db+`; RENAME TABLE order_items TO gone; CREATE TABLE OrderItems (id INT PRIMARY KEY, unitPrice INT)`)
	report = against(t, dir, s.URL(db), verify.Options{})
	assert.Equal(t, diff.Match, report.Verdict, "%+v", report)
	assert.Empty(t, report.Tables[0].TargetTable)
}

func TestAReplicaThatLacksARenameKeepsItsNames(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a replica")
	}
	s := fleet.One(t)
	replica := s.Replica(t)
	db := s.Database(t, `CREATE TABLE order_items (id INT PRIMARY KEY); INSERT INTO order_items VALUES (1)`)
	replica.CatchUp(t, s)
	replica.Replication(t, "STOP REPLICA")
	s.Exec(t, "USE "+db+`; RENAME TABLE order_items TO OrderItems; INSERT INTO OrderItems VALUES (2)`)
	report := against(t, replica.URL(db), s.URL(db), verify.Options{})
	require.Equal(t, diff.Match, report.Verdict, "%+v", report)
	assert.Equal(t, "order_items", report.Tables[0].Table)
	assert.Empty(t, report.Tables[0].TargetTable)
}

func TestARepairUsesTheTargetsNames(t *testing.T) {
	s := fleet.One(t)
	from := s.URL(s.Database(t, "CREATE TABLE t (row_id INT PRIMARY KEY, a INT, b INT); INSERT INTO t VALUES (1, 1, 2), (2, 3, 4), (3, 5, 6)"))
	const copied = "CREATE TABLE u (b INT, a INT, rowId INT PRIMARY KEY); INSERT INTO u VALUES (1, 2, 1), (0, 4, 2), (7, 7, 4)"
	db, file := s.Database(t, copied), sqliteFile(t, copied)
	lite, err := sql.Open("sqlite", strings.TrimPrefix(file, "sqlite:"))
	require.NoError(t, err)
	defer func() { require.NoError(t, lite.Close()) }()
	for to, run := range map[string]func(script string){
		s.URL(db): func(script string) { s.Exec(t, script) },
		file: func(script string) {
			_, err := lite.ExecContext(t.Context(), script)
			require.NoError(t, err)
		},
	} {
		opts := mapping("t=u,a=b,b=a")
		opts.Compare.Where, opts.Compare.Pushdown = "row_id < 9", diff.PushdownOn
		opts.Repair = &verify.RepairOptions{Path: filepath.Join(t.TempDir(), "repair.sql"), Allow: []diff.Risk{diff.RiskMassDelete}}
		report := differ(t, from, to, opts)
		require.Equal(t, diff.RepairCounts{Inserts: 1, Updates: 1, Deletes: 1}, report.Repair.RepairCounts, report.Repair.Detail)
		assert.Equal(t, diff.TransferPushedDown, report.Tables[0].Transfer.Method)
		script, err := os.ReadFile(opts.Repair.Path)
		require.NoError(t, err)
		run(string(script))
		assert.Equal(t, diff.Match, differ(t, from, to, opts).Verdict)
	}
	assert.Equal(t, "1 3 5", s.Value(t, "SELECT GROUP_CONCAT(b ORDER BY rowId SEPARATOR ' ') FROM "+db+".u"))
}

func TestARepairSparesLaterWritesToARespelledTable(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE order_items (id INT PRIMARY KEY, n INT); INSERT INTO order_items VALUES (1, 1)")
	dir := takeSnapshot(t, s.URL(db))
	s.Exec(t, "USE "+db+"; UPDATE order_items SET n = 2; RENAME TABLE order_items TO OrderItems")
	report := differ(t, dir, s.URL(db), verify.Options{Repair: &verify.RepairOptions{Path: filepath.Join(t.TempDir(), "repair.sql")}})
	assert.Equal(t, diff.Mismatch, report.Verdict)
	assert.Contains(t, report.Repair.Detail, diff.RiskLaterWrites)
	assert.Empty(t, report.Repair.Path)
}

func TestACascadeIsTiedToRenamedRows(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, `CREATE TABLE cart (cart_id INT PRIMARY KEY); INSERT INTO cart VALUES (1), (2);
		CREATE TABLE item (item_id INT PRIMARY KEY, cart_id INT, FOREIGN KEY (cart_id) REFERENCES cart (cart_id) ON DELETE CASCADE);
		CREATE TABLE note (note_id INT PRIMARY KEY, item_id INT, FOREIGN KEY (item_id) REFERENCES item (item_id) ON DELETE CASCADE);
		INSERT INTO item VALUES (1, 1), (2, 2), (3, 2); INSERT INTO note VALUES (1, 1), (2, 2), (3, 3)`)
	type cart struct{ CartID int32 }
	type item struct{ Basket, ItemID int32 }
	type note struct{ ItemID, NoteID int32 }
	dir := writtenNow(t, s, map[string]string{
		"cart/1.parquet":  written(t, []cart{{1}, {2}}),
		"ITEMS/1.parquet": written(t, []item{{1, 1}, {2, 2}, {2, 3}}),
		"note/1.parquet":  written(t, []note{{1, 1}, {2, 2}, {3, 3}}),
	})
	s.Exec(t, "DELETE FROM "+db+".cart WHERE cart_id = 1")
	opts := mapping("item=ITEMS,item.cart_id=Basket")
	for _, opts.Scope.Tables = range [][]string{nil, {"note"}} {
		report := against(t, dir, s.URL(db), opts)
		require.Equal(t, diff.Match, report.Verdict, "%+v", report)
		assert.EqualValues(t, 1, report.Tables[len(report.Tables)-1].Coverage.UnprovedRows)
	}
}

func TestAManifestRecordsAListsItems(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE a (v INT); CREATE TABLE b (v INT); CREATE TABLE c (v INT); CREATE TABLE `a,b` (v INT)")
	for list, want := range map[string][]string{"a,b": {"a,b"}, "a,c": {"a", "c"}, "`a`,`a,b`": {"`a`", "`a,b`"}} {
		dir := takeSnapshot(t, s.URL(db), list)
		manifest := manifestOf(t, dir)
		assert.Equal(t, want, manifest.Scope.Tables)
		assert.Len(t, manifest.Tables, len(want))
		assert.Len(t, intact(t, dir, list).Tables, len(want))
		for _, opts := range []verify.Options{{}, only(list)} {
			report := against(t, dir, s.URL(db), opts)
			assert.Equal(t, diff.Match, report.Verdict, list)
			assert.Len(t, report.Tables, len(want))
		}
	}
}

func TestAPipelinesOwnColumnsCanStillBeIgnored(t *testing.T) {
	type row struct {
		UserID    int32  `parquet:"userId"`
		RawID     string `parquet:"_airbyte_raw_id"`
		Extracted int64  `parquet:"_airbyte_extracted_at,timestamp(millisecond)"`
		Meta      string `parquet:"_airbyte_meta"`
	}
	dir := fixture.Folder(t, map[string]string{"t/1.parquet": written(t, []row{{1, "a", 1704067200000, "{}"}})})
	for _, ignored := range [][]string{nil, {"_airbyte_*"}, {"t._airbyte_raw_id"}} {
		report := differ(t, storing(t, "user_id", "1"), dir, verify.Options{Compare: diff.Options{IgnoreColumns: ignored}})
		assert.Equal(t, diff.Match, report.Verdict, "%s: %s", ignored, report.Tables[0].Detail)
	}
}
