package verify_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/verify"
)

// No pipeline is run here. The files are laid out as each tool's documentation says, and the right rows are the server's.

// record is a row of a Parquet file. A nil pointer is NULL, and a record is a struct.
type record map[string]any

// recordFile takes its columns from the first record.
func recordFile(t *testing.T, records ...record) string {
	var out bytes.Buffer
	w := parquet.NewWriter(&out, parquet.NewSchema("t", groupOf(records[0])), parquet.PageBufferSize(256))
	for _, r := range records {
		_, err := w.WriteRows([]parquet.Row{appendLeaves(nil, r, 0, false)})
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.String()
}

// absent is a struct that is NULL.
type absent struct{ like record }

func groupOf(r record) parquet.Group {
	group := parquet.Group{}
	for name, value := range r {
		switch value := value.(type) {
		case record:
			group[name] = parquet.Optional(groupOf(value))
		case absent:
			group[name] = parquet.Optional(groupOf(value.like))
		case string, *string:
			group[name] = parquet.Optional(parquet.String())
		case int64, *int64:
			group[name] = parquet.Optional(parquet.Int(64))
		case float64:
			group[name] = parquet.Optional(parquet.Leaf(parquet.DoubleType))
		case bool:
			group[name] = parquet.Optional(parquet.Leaf(parquet.BooleanType))
		}
	}
	return group
}

// appendLeaves goes through the names in their order, as a schema does. level counts the structs around r that are not NULL.
func appendLeaves(row parquet.Row, r record, level int, isNull bool) parquet.Row {
	for _, name := range slices.Sorted(maps.Keys(r)) {
		switch value := r[name].(type) {
		case absent:
			row = appendLeaves(row, value.like, level, true)
		case record:
			row = appendLeaves(row, value, level+1, isNull)
		default:
			if plain := reflect.Indirect(reflect.ValueOf(value)); plain.IsValid() && !isNull {
				row = append(row, parquet.ValueOf(plain.Interface()).Level(0, level+1, len(row)))
			} else {
				row = append(row, parquet.NullValue().Level(0, level, len(row)))
			}
		}
	}
	return row
}

func (r record) with(more record) record {
	all := maps.Clone(r)
	maps.Copy(all, more)
	return all
}

var noText *string

// logged is a change to the table `items`. op is r for a row of the first load, or c, u or d.
type logged struct {
	op            string
	before, after record
	serial        int64
}

func (c logged) row() record {
	if c.op == "d" {
		return c.before
	}
	return c.after
}

// The log's file numbers pass from six digits to seven, and its offsets through several lengths.
func (c logged) file() string { return fmt.Sprintf("binlog.%06d", 999_998+c.serial/100) }
func (c logged) pos() int64   { return 4 + c.serial%100*137 }

func (c logged) time() time.Time {
	return time.Date(2026, 1, 31, 23, 59, 58, 0, time.UTC).Add(time.Duration(c.serial) * 10 * time.Millisecond)
}

const items = "CREATE TABLE items (shop VARCHAR(9), id INT, source VARCHAR(20), n BIGINT, PRIMARY KEY (shop, id))"

// randomChanges gives a first load and then changes, with the statements that make them.
func randomChanges(seed uint64, count int) (changes []logged, script string) {
	random := rand.New(rand.NewPCG(seed, 18))
	current := make(map[string]record)
	statements := []string{items, "BEGIN"}
	for serial := range int64(count) {
		row := record{"shop": []string{"a", "b"}[random.IntN(2)], "id": int64(random.IntN(40)), "source": noText, "n": serial}
		text := "NULL"
		if random.IntN(3) > 0 {
			row["source"], text = fmt.Sprint("v", serial), fmt.Sprintf("'v%d'", serial)
		}
		key := fmt.Sprintf("shop = '%s' AND id = %d", row["shop"], row["id"])
		c := logged{op: "c", before: current[key], after: row, serial: serial}
		switch isLoading := serial < 30; {
		case isLoading && c.before != nil:
			continue
		case isLoading:
			c.op, c.serial = "r", 0
		case c.before != nil && random.IntN(3) == 0:
			c.op, c.after = "d", nil
		case c.before != nil:
			c.op = "u"
		}
		changes, current[key] = append(changes, c), c.after
		statements = append(statements, "DELETE FROM items WHERE "+key)
		if c.after != nil {
			statements = append(statements, fmt.Sprintf("INSERT INTO items VALUES ('%s', %d, %s, %d)", row["shop"], row["id"], text, serial))
		}
	}
	return changes, strings.Join(append(statements, "COMMIT"), ";\n")
}

// pipelineLayout writes changes as a tool does.
type pipelineLayout struct {
	tool diff.Tool
	// name gives the file that starts with the change at an index.
	name   func(db string, first int, c logged) string
	encode func(logged) record
	// ordered is set if the files' names and rows are the order. Otherwise they are shuffled.
	ordered bool
	opts    diff.Options
}

func pipelineLayouts() map[string]pipelineLayout {
	part := func(_ string, first int, _ logged) string {
		return fmt.Sprintf("items/%x-part.parquet", first*7919%1009)
	}
	topic := func(db string, first int, _ logged) string {
		return fmt.Sprintf("topics/prod.%s.items/partition=0/prod.%[1]s.items+0+%010d.snappy.parquet", db, first)
	}
	dmsName := func(db string, first int, c logged) string {
		if c.op == "r" {
			return fmt.Sprintf("%s/items/LOAD%08X.parquet", db, first+1)
		}
		// Day, month and year: the folders do not sort as the times do.
		return fmt.Sprintf("%s/items/%s/%s%03d.parquet", db, c.time().Format("02/01/2006"), c.time().Format("20060102-150405"), c.time().Nanosecond()/1e6)
	}
	dms := func(c logged) record {
		if c.op == "r" { // it is dated by its transfer, which may be after any change
			return c.row().with(record{"Stamp": "2027-01-01 00:00:00.000000"})
		}
		return c.row().with(record{"Op": strings.NewReplacer("c", "I", "u", "U", "d", "D").Replace(c.op), "Stamp": c.time().Format("2006-01-02 15:04:05.000000")})
	}
	deletedAt := func(c logged) *string {
		if c.op == "d" {
			return new(c.time().Format(time.RFC3339))
		}
		return nil
	}
	return map[string]pipelineLayout{
		"DMS": {tool: diff.ToolDMS, name: dmsName, encode: dms, ordered: true},
		"DMS with a sequence": {tool: diff.ToolDMS, name: dmsName, ordered: true, encode: func(c logged) record {
			if c.op == "r" {
				return dms(c).with(record{"seq": ""})
			}
			return dms(c).with(record{"seq": fmt.Sprintf("2026013100000000%019d", c.serial)})
		}},
		"an envelope": {tool: diff.ToolDebezium, name: part, encode: func(c logged) record {
			event := record{"op": c.op, "ts_ms": -c.serial, "source": record{"file": c.file(), "pos": c.pos(), "row": int64(0)}, "before": absent{c.row()}, "after": absent{c.row()}}
			if c.before != nil {
				event["before"] = c.before
			}
			if c.after != nil {
				event["after"] = c.after
			}
			return event
		}},
		"flattened, with positions": {tool: diff.ToolDebezium, name: part, encode: func(c logged) record {
			return c.row().with(record{"__op": c.op, "__source_file": c.file(), "__source_pos": c.pos(), "__table": "items"})
		}},
		"flattened, in a topic's files": {tool: diff.ToolDebezium, name: topic, ordered: true, encode: func(c logged) record {
			return c.row().with(record{"__deleted": fmt.Sprint(c.op == "d")})
		}},
		"Debezium Server": {
			tool: diff.ToolDebezium,
			name: func(db string, first int, _ logged) string {
				return fmt.Sprintf("debeziumcdc_prod_%s_items/%d.parquet", db, first)
			},
			encode: func(c logged) record {
				return c.row().with(record{"__op": c.op, "__source_ts_ns": c.time().UnixNano(), "__deleted": c.op == "d", "__db": "shop"})
			},
		},
		"Kafka Connect's Iceberg sink": {tool: diff.ToolDebezium, name: part, encode: func(c logged) record {
			return c.row().with(record{"_cdc": record{"op": strings.NewReplacer("r", "I", "c", "I", "u", "U", "d", "D").Replace(c.op), "offset": c.serial}})
		}},
		"Airbyte": {tool: diff.ToolAirbyte, name: part, encode: func(c logged) record {
			return c.row().with(record{
				"_ab_cdc_log_file": c.file(), "_ab_cdc_log_pos": float64(c.pos()), "_ab_cdc_deleted_at": deletedAt(c),
				"_airbyte_raw_id": fmt.Sprint(rand.Int()), "_airbyte_meta": record{"sync_id": int64(1)},
			})
		}},
		"OLake": {tool: diff.ToolOLake, name: part, encode: func(c logged) record {
			return c.row().with(record{"_olake_id": "x", "_op_type": c.op, "_cdc_binlog_file_name": c.file(), "_cdc_binlog_file_pos": c.pos()})
		}},
		"any other": {
			name: func(_ string, first int, c logged) string {
				return fmt.Sprintf("dt=%s/Items/%d.parquet", c.time().Format(time.DateOnly), first)
			},
			opts: diff.Options{LatestBy: []string{"at"}, DeletedWhen: "kind IN ('d', 'gone')"},
			encode: func(c logged) record {
				return c.row().with(record{"kind": c.op, "at": c.time().Format(time.RFC3339Nano)})
			},
		},
	}
}

// write delivers the last few changes of each file again in the next.
func (p pipelineLayout) write(t *testing.T, db string, changes []logged) string {
	const perFile, repeated = 45, 5
	loaded := slices.IndexFunc(changes, func(c logged) bool { return c.op != "r" })
	files := make(map[string]string)
	add := func(first int, batch []logged) {
		var records []record
		for _, c := range batch {
			records = append(records, p.encode(c))
		}
		if !p.ordered {
			slices.Reverse(records)
		}
		files[p.name(db, first, batch[0])] = recordFile(t, records...)
	}
	add(0, changes[:loaded])
	for first := loaded; first < len(changes); first += perFile - repeated {
		add(first, changes[first:min(first+perFile, len(changes))])
	}
	return fixture.Folder(t, files)
}

func TestEachToolsLogFoldsToTheTable(t *testing.T) {
	s := fleet.One(t)
	for seed := range uint64(fixture.Rounds(5)) {
		changes, script := randomChanges(seed, 400)
		db := s.Database(t, script)
		last := len(changes) - 1
		for name, layout := range pipelineLayouts() {
			opts := verify.Options{Compare: layout.opts}
			opts.Compare.Memory = []int64{1 << 10, 0}[seed%2]
			dir := layout.write(t, db, changes)
			report := differ(t, s.URL(db), dir, opts)
			require.True(t, report.Equal, "seed %d, %s: %+v", seed, name, report)
			found := report.Tables[0].TargetReadAs.Changes
			assert.Equal(t, layout.tool, found.Tool, name)
			assert.True(t, found.Folded, name)
			assert.NotEmpty(t, found.OwnColumns, name)
			assert.Positive(t, found.Deletes, name)
			assert.Greater(t, found.Rows, int64(len(changes)), name)

			lacking := differ(t, s.URL(db), layout.write(t, db, changes[:last]), opts).Tables[0]
			require.Equal(t, diff.Mismatch, lacking.Verdict, "seed %d, %s", seed, name)
			differences := differencesOf(t, lacking)
			require.Len(t, differences, 1, name)
			lost := changes[last].row()
			assert.Equal(t, fmt.Sprint(lost["shop"], " ", lost["id"]), *differences[0].Key[0]+" "+*differences[0].Key[1], name)
		}
	}
}

func TestAChangeLogThatIsBehindIsAuditedWithNoFlag(t *testing.T) {
	s := fleet.One(t)
	changes, script := randomChanges(7, 200)
	db := s.Database(t, script)
	layout := pipelineLayouts()["an envelope"]
	dir := layout.write(t, db, changes)
	horizon := positionOf(t, s.LogEnd(t))
	s.Exec(t, "USE "+db+"; UPDATE items SET n = -1 WHERE id < 10; DELETE FROM items WHERE id > 35")

	report := against(t, dir, s.URL(db), verify.Options{Since: horizon})
	assert.True(t, report.Equal, "%+v", report)
	overdue := against(t, dir, s.URL(db), verify.Options{Since: positionOf(t, s.LogEnd(t))})
	assert.Equal(t, diff.Mismatch, overdue.Verdict)
	assert.Len(t, overdue.Gaps, 1)
}

// flat is a row of the table t, with a pipeline's columns.
func flat(id, v int64, more record) record { return record{"id": id, "v": v}.with(more) }

func TestWhatAChangeLogProves(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, `CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4);
		CREATE TABLE keyless AS SELECT id + 0 AS id, v FROM t; CREATE TABLE own (id INT PRIMARY KEY, v INT, __op CHAR(1)); INSERT INTO own VALUES (1, 1, 'd')`)
	change := func(op string, id, v, pos int64) record {
		return flat(id, v, record{"__op": op, "__source_file": "binlog.000001", "__source_pos": pos})
	}
	base := []record{change("r", 1, 1, 4), change("r", 2, 2, 4), change("r", 3, 3, 4), change("r", 4, 4, 4)}
	log := func(more ...record) []record { return slices.Concat(base, more) }
	state := func(flags record, more ...record) []record {
		return append([]record{flat(1, 1, flags), flat(2, 2, flags), flat(3, 3, flags), flat(4, 4, flags)}, more...)
	}
	event := func(op string, pos int64, before, after any) record {
		return record{"op": op, "source": record{"file": "b.1", "pos": pos}, "before": before, "after": after}
	}
	none := absent{flat(0, 0, nil)}
	events := func(more ...record) []record {
		return append([]record{event("c", 50, none, flat(1, 1, nil)), event("c", 51, none, flat(2, 2, nil)), event("c", 52, none, flat(3, 3, nil)), event("c", 53, none, flat(4, 4, nil))}, more...)
	}
	live, gone := record{"_fivetran_deleted": false}, record{"_fivetran_deleted": true}
	active, ended := record{"_fivetran_active": true}, record{"_fivetran_active": false}
	var noID *int64

	for name, c := range map[string]struct {
		rows  []record
		table string
		opts  diff.Options
		want  string
	}{
		"the same change twice":             {rows: log(change("u", 1, 1, 9), change("u", 1, 1, 9)), want: "match"},
		"an old change, delivered late":     {rows: log(change("u", 1, 7, 5), change("u", 1, 1, 9), change("u", 1, 7, 5)), want: "match"},
		"a tie, with the right row first":   {rows: log(change("u", 1, 1, 9), change("u", 1, 7, 9)), want: "match 1 unproved"},
		"a tie, with the right row last":    {rows: log(change("u", 1, 7, 9), change("u", 1, 1, 9)), want: "match 1 unproved"},
		"a tie with a delete":               {rows: log(change("c", 9, 9, 9), change("d", 9, 9, 9)), want: "match 1 unproved"},
		"a tie that a later change ends":    {rows: log(change("u", 1, 7, 8), change("u", 1, 8, 8), change("u", 1, 1, 9)), want: "match"},
		"a tie in a column that is ignored": {rows: log(change("u", 1, 7, 9), change("u", 1, 1, 9)), opts: diff.Options{IgnoreColumns: []string{"v"}}, want: "match"},
		"a tie beside a wrong row":          {rows: log(change("u", 1, 7, 9), change("u", 1, 1, 9), change("u", 2, 0, 10)), want: "mismatch rows-differ 1 unproved"},
		"a tie that the filter parts":       {rows: log(change("u", 1, 70, 9), change("u", 1, 80, 9)), opts: diff.Options{Where: "v < 9"}, want: "match 1 unproved"},
		"a tie under --strict":              {rows: log(change("u", 1, 7, 9), change("u", 1, 1, 9)), opts: diff.Options{Strict: true}, want: "inconclusive tied-changes 1 unproved"},
		"a tie under pushdown":              {rows: log(change("u", 1, 7, 9), change("u", 1, 1, 9)), opts: diff.Options{Pushdown: diff.PushdownOn}, want: "match 1 unproved"},
		"too many ties":                     {rows: log(change("u", 1, 0, 4), change("u", 2, 0, 4), change("u", 3, 0, 4)), want: "inconclusive tied-changes 3 unproved"},
		"counts alone":                      {rows: log(change("c", 9, 9, 8), change("d", 9, 9, 9)), opts: diff.Options{CountOnly: true}, want: "match"},
		"counts, and a tie with a delete":   {rows: log(change("c", 9, 9, 9), change("d", 9, 9, 9)), opts: diff.Options{CountOnly: true}, want: "inconclusive tied-changes"},
		"pushdown":                          {rows: log(change("c", 9, 9, 8), change("d", 9, 9, 9)), opts: diff.Options{Pushdown: diff.PushdownOn}, want: "match"},
		"an operation that is not known":    {rows: log(change("x", 1, 1, 9)), want: "error unreadable"},
		"a delete with no key":              {rows: log(change("d", 0, 0, 9).with(record{"id": noID})), want: "error unreadable"},
		"a row with no key":                 {rows: log(change("c", 0, 0, 9).with(record{"id": noID})), want: "mismatch rows-differ"},
		"an own column that is ignored too": {rows: log(), opts: diff.Options{IgnoreColumns: []string{"__op"}}, want: "match"},

		"a delete with no place":       {rows: log(change("d", 1, 1, 0).with(record{"__source_file": noText})), want: "match 1 unproved"},
		"a snapshot with no place":     {rows: log(change("r", 1, 7, 0).with(record{"__source_file": ""})), want: "match 1 unproved"},
		"the same, with the same row":  {rows: log(change("r", 1, 1, 0).with(record{"__source_file": ""})), want: "match"},
		"no order at all":              {rows: state(record{"__op": "c"}, flat(1, 7, record{"__op": "u"})), want: "inconclusive tied-changes"},
		"the user's flag and a tool's": {rows: append(state(live)[1:], flat(1, 1, gone)), opts: diff.Options{DeletedWhen: "v = 0"}, want: "mismatch rows-differ"},
		"the user's test of a tool's":  {rows: log(change("x", 9, 9, 9)), opts: diff.Options{DeletedWhen: "__op = 'x'"}, want: "match"},

		"a soft delete":              {rows: state(live, flat(5, 5, gone)), want: "match"},
		"a live row marked deleted":  {rows: append(state(live)[1:], flat(1, 1, gone)), want: "mismatch rows-differ"},
		"a current state's repeat":   {rows: state(live, flat(1, 1, live)), want: "mismatch rows-differ"},
		"history mode":               {rows: state(active, flat(1, 0, ended), flat(5, 5, ended)), want: "match"},
		"a full refresh's repeat":    {rows: state(record{"_airbyte_raw_id": "x"}, flat(1, 1, record{"_airbyte_raw_id": "y"})), want: "mismatch rows-differ"},
		"the user's flag":            {rows: state(record{"gone": false}, flat(5, 5, record{"gone": true})), opts: diff.Options{DeletedWhen: "gone = TRUE"}, want: "match"},
		"the user's flag, a repeat":  {rows: state(record{"gone": false}, flat(1, 1, record{"gone": false})), opts: diff.Options{DeletedWhen: "gone = TRUE"}, want: "mismatch rows-differ"},
		"the source's own column":    {rows: state(nil, flat(1, 0, nil)), opts: diff.Options{LatestBy: []string{"v"}}, want: "match"},
		"a tool's name in the table": {rows: []record{flat(1, 1, record{"__op": "d"})}, table: "own", want: "match"},

		"a truncate":            {rows: events(event("c", 5, none, flat(9, 9, nil)), event("t", 6, none, none)), want: "match"},
		"a truncate at the end": {rows: events(event("t", 60, none, none)), want: "mismatch rows-differ"},
		"a tombstone":           {rows: events(event("", 60, none, none).with(record{"op": noText})), want: "match"},
		"an update of the key":  {rows: events(event("c", 5, none, flat(9, 1, nil)), event("u", 60, flat(9, 1, nil), flat(1, 1, nil))), want: "match"},

		"no key, and inserts":      {rows: log(), table: "keyless", want: "match"},
		"no key, and a repeat":     {rows: log(change("r", 1, 1, 4)), table: "keyless", want: "inconclusive no-key"},
		"no key, and a wrong row":  {rows: log(change("c", 1, 7, 9)), table: "keyless", want: "mismatch rows-differ"},
		"no key, and a lost row":   {rows: base[1:], table: "keyless", want: "mismatch rows-differ"},
		"no key, and an order":     {rows: log(), table: "keyless", opts: diff.Options{LatestBy: []string{"__source_pos"}}, want: "inconclusive no-key"},
		"no key, and no kinds":     {rows: state(record{"_ab_cdc_cursor": int64(2)}, flat(1, 0, record{"_ab_cdc_cursor": int64(1)})), table: "keyless", want: "inconclusive no-key"},
		"no key, and a delete":     {rows: log(change("d", 1, 1, 9)), table: "keyless", want: "inconclusive no-key"},
		"the user's key, a delete": {rows: log(change("c", 9, 9, 8), change("d", 9, 9, 9)), table: "keyless", opts: diff.Options{Key: []string{"id"}}, want: "match"},
	} {
		opts := only("t")
		if c.table != "" {
			opts = only(c.table)
		}
		opts.Compare = c.opts
		report := differ(t, s.URL(db), fixture.Folder(t, map[string]string{"part-0.parquet": recordFile(t, c.rows...)}), opts)
		table := report.Tables[0]
		got := strings.TrimSpace(fmt.Sprint(table.Verdict, " ", table.Reason))
		if unproved := table.Coverage.UnprovedRows; unproved > 0 {
			got += fmt.Sprintf(" %d unproved", unproved)
		}
		assert.Equal(t, c.want, got, "%s: %s", name, table.Detail)
		assert.Equal(t, c.want == "match" && !c.opts.CountOnly, report.Equal, name)
	}
}

func TestOffsetsOrderOnlyOnePartitionsRows(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)")
	file := func(id, v int64) string { return recordFile(t, flat(id, v, nil)) }
	for name, c := range map[string]struct {
		files    map[string]string
		unproved int64
	}{
		"keys that stay":     {map[string]string{"t+0+0000000100.parquet": file(1, 1), "t+0+0000000007.parquet": file(1, 7)}, 0},
		"a key that moved":   {map[string]string{"t+0+0000000100.parquet": file(1, 1), "t+1+0000000000.parquet": file(1, 7)}, 1},
		"folders by a field": {map[string]string{"v=1/t+0+0000000000.parquet": file(1, 1), "v=7/t+0+0000000005.parquet": file(1, 7)}, 1},
		"folders by time":    {map[string]string{"hour=9/t+0+0000000000.parquet": file(1, 7), "hour=10/t+0+0000000005.parquet": file(1, 1)}, 0},
	} {
		c.files["t+2+0000000000.parquet"], c.files["t+3+0000000000.parquet"] = file(2, 2), file(3, 3)
		table := differ(t, s.URL(db), fixture.Folder(t, c.files), only("t")).Tables[0]
		assert.Equal(t, diff.Match, table.Verdict, name)
		assert.Equal(t, c.unproved, table.Coverage.UnprovedRows, name)
	}
}

func TestAChangeLogAsTheSourceOrBesideOtherParquet(t *testing.T) {
	const count = 60_000 // enough for the merge
	var log, current []record
	for id := range int64(count) {
		text := fmt.Sprintf("%020d", id*id)
		for pos := range 1 + id%3 {
			log = append(log, record{"id": id, "text": text + "!"[:min(id%3-pos, 1)], "_op_type": "u", "_olake_id": "", "_cdc_timestamp": pos})
		}
		if id%5 == 0 {
			log = append(log, record{"id": id, "text": "", "_op_type": "d", "_olake_id": "", "_cdc_timestamp": int64(9)})
		} else {
			current = append(current, record{"id": id, "text": text})
		}
	}
	folder := func(records []record) string {
		return fixture.Folder(t, map[string]string{"part-0.parquet": recordFile(t, records...)})
	}
	changes, opts := folder(log), verify.Options{Compare: diff.Options{Key: []string{"id"}}}
	plain := folder(current)
	assert.True(t, differ(t, plain, changes, opts).Equal)
	assert.True(t, differ(t, changes, plain, opts).Equal)
	current[40_000]["text"] = "wrong"
	assert.Equal(t, []string{fmt.Sprint(current[40_000]["id"])}, keysOf(t, differ(t, folder(current), changes, opts).Tables[0]))
}

func TestADamagedChangeLogIsNoMatch(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1)")
	whole := recordFile(t, flat(1, 1, record{"__op": "c", "__ts_ms": int64(1)}))
	later := recordFile(t, flat(1, 1, record{"__op": "d", "__ts_ms": int64(2)}))
	for _, damaged := range []string{later[:len(later)-9], later[:4] + strings.Repeat("\xff", 20) + later[24:]} {
		table := differ(t, s.URL(db), fixture.Folder(t, map[string]string{"t/0.parquet": whole, "t/1.parquet": damaged}), verify.Options{}).Tables[0]
		assert.Equal(t, diff.ReasonFilesDamaged, table.Reason)
	}
}

func TestOptionsForChangesThatApplyToNothingAreRefused(t *testing.T) {
	s := fleet.One(t)
	db, other := s.Database(t, pairs), s.Database(t, pairs)
	dir := fixture.Folder(t, map[string]string{"t.parquet": recordFile(t, flat(1, 1, nil))})
	for want, c := range map[string]struct {
		target string
		opts   verify.Options
	}{
		"all the columns of --latest-by":    {dir, verify.Options{Compare: diff.Options{LatestBy: []string{"v,seq"}}}},
		"all the columns of --deleted-when": {dir, verify.Options{Compare: diff.Options{DeletedWhen: "op = 'D'"}}},
		"the settings for t":                {dir, verify.Options{PerTable: []diff.TableOptions{{Name: "t", LatestBy: []string{"seq"}}}}},
		"--deleted-when: the filter":        {dir, verify.Options{Compare: diff.Options{DeletedWhen: "v = "}}},
		"Parquet or a lake table":           {s.URL(other), verify.Options{Compare: diff.Options{DeletedWhen: "v = 1"}}},
		"the target is neither":             {s.URL(other), verify.Options{TargetVersion: "3"}},
		"Give a Delta version":              {dir, verify.Options{TargetVersion: "yesterday"}},
	} {
		_, err := verify.Diff(t.Context(), s.URL(db), c.target, c.opts)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, diff.Error, differ(t, s.URL(db), dir, verify.Options{TargetVersion: "3"}).Verdict)
}

func TestFoldersThatGoByOtherNames(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE `order items` (id INT); INSERT INTO `order items` VALUES (1), (2); CREATE TABLE OrderNotes (id INT); INSERT INTO OrderNotes VALUES (1)")
	both, first, second := ids(t, 1, 2), ids(t, 1, 1), ids(t, 2, 2)
	for name, c := range map[string]struct {
		files      map[string]string
		path, want string
	}{
		"RDS":                      {map[string]string{db + "/" + db + ".order_items/1/part-0.parquet": both, db + "/" + db + ".OrderNotes/1/part-0.parquet": first}, "", "match match"},
		"RDS's database":           {map[string]string{"x/" + db + ".order_items/1/part-0.parquet": both, "x/" + db + ".OrderNotes/1/part-0.parquet": first}, "x", "match match"},
		"snake case":               {map[string]string{"order items/part-0.parquet": both, "order_notes/a/part-0.parquet": first}, "", "match match"},
		"one date":                 {map[string]string{"dt=2026-01-31/order items/part-0.parquet": both, "dt=2026-01-31/OrderNotes.parquet": first}, "", "match match"},
		"a date's folder":          {map[string]string{"dt=1/order items/part-0.parquet": both, "dt=1/OrderNotes/part-0.parquet": first, "dt=0/OrderNotes/part-0.parquet": first}, "dt=1", "match match"},
		"each day's rows":          {map[string]string{"dt=1/order items/part-0.parquet": first, "dt=2/order items/part-0.parquet": second, "dt=2/OrderNotes/0.parquet": first}, "", "match match"},
		"two whole copies":         {map[string]string{"dt=1/order items/part-0.parquet": both, "dt=2/order items/part-0.parquet": both, "dt=2/OrderNotes/0.parquet": first}, "", "match mismatch"},
		"a date's extra":           {map[string]string{"dt=1/order items/0.parquet": both, "dt=1/OrderNotes/0.parquet": first, "dt=1/zebra/0.parquet": first}, "", "match match mismatch"},
		"an old copy":              {map[string]string{"order items/0.parquet": both, "zold_" + db + "_OrderNotes/0.parquet": first}, "", "mismatch match mismatch"},
		"another database's topic": {map[string]string{"order items/0.parquet": both, "z.old_" + db + ".OrderNotes/0.parquet": first}, "", "mismatch match mismatch"},
		"that beside its own": {
			map[string]string{"order items/0.parquet": both, "z.old_" + db + ".OrderNotes/0.parquet": first, "z." + db + ".OrderNotes/0.parquet": first}, "", "match match mismatch",
		},
	} {
		var got []string
		for _, table := range differ(t, s.URL(db), fixture.Folder(t, c.files)+"/"+c.path, verify.Options{}).Tables {
			got = append(got, table.Verdict.String())
		}
		assert.Equal(t, c.want, strings.Join(got, " "), name)
	}
}
