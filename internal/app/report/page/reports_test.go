package page_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report/page"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/verdict"
)

// hostile would end an element, open a comment, or fetch and run something, if it were taken for markup.
const hostile = `</script><!--<script></template></pre></title>"'><img src=x onerror=alert(1)>&amp;`

func render(t testing.TB, r *diff.Report) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, page.Write(&out, r))
	return out.String()
}

func parse(t testing.TB, text string) *diff.Report {
	t.Helper()
	var r diff.Report
	require.NoError(t, json.Unmarshal([]byte(text), &r))
	verdict.Conclude(&r)
	return &r
}

func reportOf(t testing.TB, tables ...diff.TableReport) *diff.Report {
	t.Helper()
	r := &diff.Report{Check: diff.CheckDiff, Tables: tables}
	verdict.Conclude(r)
	t.Cleanup(r.Close)
	return r
}

// side has the given rows, in which a nil is NULL. Its first column is its key.
func side(name string, columns []rowproof.Column, cells iter.Seq[[]*string]) rows.Fixed {
	scan := func(_ context.Context, emit func(rowproof.Row) error) error {
		for row := range cells {
			values := make([][]byte, len(row))
			for i, value := range row {
				if value != nil {
					values[i] = append([]byte{}, *value...)
				}
			}
			if err := emit(rowproof.NewRow(values)); err != nil {
				return err
			}
		}
		return nil
	}
	table := rowproof.Table{TableName: rowproof.TableName{Schema: "shop", Table: name}, Columns: columns, Key: []string{columns[0].Name}}
	return rows.Fixed{Description: rows.Description{Table: table}, Rows: []rowproof.Part{{Scan: scan}}}
}

func compareSides(t testing.TB, source, target rows.Table, opts diff.Options) diff.TableReport {
	t.Helper()
	opts.Heatmap, opts.TempDir = true, t.TempDir()
	result, err := compare.Tables(t.Context(), source, target, opts)
	require.NoError(t, err)
	verdict.Decide(verdict.Facts{Comparison: result.Facts}).Apply(&result.Report)
	return result.Report
}

// orders has the ids 0 to 9,999. The target lacks the last 500, has one of its
// own, has wrapped qty in 2,000 to 2,039, and has another note in 7,777.
func orders(t testing.TB, opts diff.Options) diff.TableReport {
	t.Helper()
	rows := func(damaged bool) iter.Seq[[]*string] {
		return func(yield func([]*string) bool) {
			for id := range 10_000 {
				key, qty, note := strconv.Itoa(id), "200", "paid"
				switch {
				case !damaged:
				case id == 9999:
					key = "20000"
				case id >= 9500:
					continue
				case id >= 2000 && id < 2040:
					qty = "-56"
				case id == 7777:
					note = "void"
				}
				if !yield([]*string{&key, &qty, &note}) {
					return
				}
			}
		}
	}
	columns := func(qty string) []rowproof.Column {
		return []rowproof.Column{{Name: "id", Type: "bigint"}, {Name: "qty", Type: qty}, {Name: "note", Type: "text", Charset: "utf8mb4"}}
	}
	return compareSides(t, side("orders", columns("tinyint unsigned"), rows(false)), side("orders", columns("tinyint"), rows(true)), opts)
}

// listed is a table whose differences are given, by the key id.
func listed(t testing.TB, differences ...diff.Difference) diff.TableReport {
	t.Helper()
	text, err := json.Marshal(differences)
	require.NoError(t, err)
	return listedJSON(t, text)
}

func listedJSON(t testing.TB, differences []byte) diff.TableReport {
	t.Helper()
	table := compare.NewTableReport(rowproof.TableName{Schema: "shop", Table: "orders"}, []string{"id"})
	require.NoError(t, table.Differences.UnmarshalJSON(differences))
	table.Verdict, table.Columns, table.DifferenceCount = diff.Mismatch, []string{"id", "v"}, table.Differences.Len()
	table.Counts = &diff.Counts{Changed: table.DifferenceCount}
	return table
}

func changed(key string, source, target *string) diff.Difference {
	return diff.Difference{Kind: diff.KindChanged, Key: []*string{&key}, Cells: []diff.Cell{{Column: "v", Source: source, Target: target}}}
}

// missing lacks the ids 1 to n in the target.
func missing(t testing.TB, n int) diff.TableReport {
	t.Helper()
	var text []byte
	for id := 1; id <= n; id++ {
		text = fmt.Appendf(text, `,{"kind":"source_only","key":["%d"]}`, id)
	}
	text[0] = '['
	return listedJSON(t, append(text, ']'))
}

// everything sets each field that a view prints.
const everything = `{"check": "source", "reason": "stale", "detail": "its data is 50 hours old", "error": "the run was cut short", "elapsed_seconds": 83.2,
 "started_at": "2026-01-02T03:04:05Z", "source": {"address": "mysql://db:3306/shop", "database": "shop"}, "target": {"address": "snapshots/monday", "database": "old"},
 "snapshot": {"path": "snapshots/monday", "data_time": "2026-01-02T03:04:05Z"},
 "source_position": {"gtid_set": "3e11fa47:1-90", "exact": true, "method": "rewind", "rewound_from": "3e11fa47:1-97", "undone_transactions": 7},
 "target_position": {"binlog_file": "binlog.000007", "binlog_offset": 157, "method": "dump", "reason": "the dump took no lock"},
 "horizon": {"time": "2026-01-02T02:54:05Z"}, "lag_seconds": 47, "errant_transactions": "4e11fa47:1-2",
 "gaps": [{"first": {"gtid": "3e11fa47:61", "binlog_file": "binlog.000006", "binlog_offset": 611, "time": "2026-01-02T01:00:00Z"},
   "last": {"gtid": "3e11fa47:63", "binlog_file": "binlog.000006", "binlog_offset": 633, "time": "2026-01-02T01:00:01Z"}, "transactions": 2, "rows": 3,
   "replay_from": {"gtid_set": "3e11fa47:1-60", "binlog_file": "binlog.000006", "binlog_offset": 611}}],
 "files": [{"path": "stray.parquet", "damage": "extra", "detail": "no table lists it"}], "notes": ["2 views were left out"],
 "repair": {"path": "fix.sql", "inserts": 41, "updates": 42, "deletes": 43, "unrepaired": 44},
 "tables": [
  {"schema": "shop", "table": "fine", "verdict": "match", "coverage": {"mode": "full"}, "source": {"rows": 1}, "target": {"rows": 1}},
  {"schema": "shop", "table": "sampled", "verdict": "match", "reason": "equal-now", "source": {"rows": 90000}, "target": {"rows": 90000},
   "coverage": {"mode": "sample", "fraction": 0.01, "sample": {"seed": 18446744073709551615, "rows": 900, "missed_share": 0.0033}}},
  {"schema": "shop", "table": "moved", "verdict": "inconclusive", "reason": "binlog-purged", "detail": "keep the logs for longer", "coverage": {"mode": "full"}},
  {"schema": "shop", "table": "locked", "verdict": "error", "reason": "unreadable", "detail": "SELECT was denied", "coverage": {"mode": "full"}},
  {"schema": "shop", "table": "orders", "target_table": "lake.sales", "verdict": "mismatch", "reason": "rows-differ", "detail": "5 changed",
   "source": {"rows": 1200, "digest": "v3:7797d7bf", "undone_transactions": 3}, "target": {"rows": 1199, "fingerprint": "c380a065"},
   "coverage": {"mode": "full", "narrowed": true, "where": "id < 5000", "skipped_columns": ["blob"], "in_flight_rows": 29, "unproved_rows": 58, "unproved_columns": ["memo"]},
   "obstacles": [{"reason": "partial-row-image", "detail": "log whole images", "rows": 58}],
   "transfer": {"method": "pushdown", "reason": "the server is far", "rows": 77, "bytes": 123456},
   "rules": [{"name": "round", "argument": "2", "columns": ["total"], "cells": 19}], "caveats": ["FLOAT has six digits"], "notes": ["--key did not apply"],
   "key": ["id"], "columns": ["id", "qty"], "repair": {"inserts": 1, "updates": 2, "deletes": 3, "unrepaired": 4},
   "lag_seconds": 47, "by_cause": [{"cause": "missed-change", "rows": 3, "detail": "replay the pipeline"}],
   "duplicated_rows": 13, "missing_range": {"first": "301", "last": "317", "rows": 17},
   "counts": {"unchanged": 1190, "changed": 5, "source_only": 17, "ambiguous_keys": 11, "source_null_key_rows": 21, "target_null_key_rows": 22},
   "by_column": [{"column": "qty", "cells": 5, "causes": [{"cause": "unsigned-wrap", "cells": 4, "detail": "export it in a wider type"}]}],
   "difference_count": 33, "differences": [
    {"kind": "changed", "key": ["1"], "cells": [{"column": "qty", "source": "200", "target": "-56", "cause": "unsigned-wrap"}]},
    {"kind": "source_only", "key": [null], "row": [null, "8"], "count": 6},
    {"kind": "ambiguous", "key": ["3"], "source_rows": 2, "target_rows": 0}]},
  {"schema": "shop", "table": "broken", "verdict": "mismatch", "reason": "files-damaged", "coverage": {"mode": "full"},
   "files": [{"path": "part-00000.parquet", "damage": "altered", "detail": "its SHA-256 is another"}]}]}`

// purged has n tables that one obstacle kept from being rewound, and one that is equal.
func purged(t testing.TB, n int) *diff.Report {
	t.Helper()
	const cause = "the binary log begins after the position; verify sooner"
	tables := []diff.TableReport{equalTable("still")}
	for i := range n {
		table := equalTable(fmt.Sprintf("t%02d", i))
		table.Verdict, table.Reason, table.Detail = diff.Inconclusive, diff.ReasonBinlogPurged, fmt.Sprintf("%d changed; but %s", i+1, cause)
		table.Coverage = diff.Coverage{Mode: diff.ModePartial, UnprovedRows: 1000}
		table.Obstacles = []diff.Obstacle{{Reason: diff.ReasonBinlogPurged, Detail: cause, Rows: 1000}}
		tables = append(tables, table)
	}
	return reportOf(t, tables...)
}
