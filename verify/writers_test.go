package verify_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/verify"
)

type losses struct {
	Missing []string `json:"missing_columns"`
	Changed []struct{ Key, Column, Kind string }
}

// changedCells gives the cause of each changed cell, by "key column".
func changedCells(t *testing.T, table diff.TableReport) map[string]diff.Cause {
	cells := make(map[string]diff.Cause)
	for d, err := range table.Differences.All() {
		require.NoError(t, err)
		for _, cell := range d.Cells {
			cells[*d.Key[0]+" "+cell.Column] = cell.Cause
		}
	}
	return cells
}

func TestEveryWritersLossesAreFoundAndNoneInvented(t *testing.T) {
	s := fleet.One(t)
	s.Zoo(t)
	causes := make(map[string]diff.Cause)
	for _, writer := range strings.Fields(`pyarrow-exact duckdb duckdb-typed duckdb-v2 pandas polars
		spark-int96 spark-micros spark-legacy spark-jvm-new-york spark-hive`) {
		dir := fixture.Foreign(t, writer)
		text, err := os.ReadFile(filepath.Join(dir, "losses.json"))
		require.NoError(t, err)
		var lost map[string]losses
		require.NoError(t, json.Unmarshal(text, &lost))
		opts := verify.Options{Scope: rowproof.Scope{Tables: slices.Collect(maps.Keys(lost))}, Compare: diff.Options{MaxDifferences: diff.AllDifferences}}
		if writer == "polars" { // its 128-bit integers are bare bytes
			assert.Equal(t, "inconclusive ambiguous-type", findings(against(t, dir, s.URL("zoo"), opts))["ints"])
			opts.As = []string{"ints.u64=little-endian", "z20=little-endian"}
		}
		report := against(t, dir, s.URL("zoo"), opts)
		require.Len(t, report.Tables, len(lost), writer)
		for _, table := range report.Tables {
			name, got := writer+" "+table.Table, changedCells(t, table)
			var want []string
			for _, cell := range lost[table.Table].Changed {
				if cause := got[cell.Key+" "+cell.Column]; cell.Kind != "julian" {
					want, causes[name+" "+cell.Key+" "+cell.Column] = append(want, cell.Key+" "+cell.Column), cause
					if known := map[string]diff.Cause{"float6": diff.CauseFloat6, "zone": diff.CauseTimeZoneShift, "padded": diff.CausePadded}[cell.Kind]; known != "" {
						assert.Equal(t, known, cause, "%s %v", name, cell)
					}
				}
			}
			assert.Equal(t, lost[table.Table].Missing, append([]string{}, table.SourceOnlyColumns...), name)
			assert.Equal(t, want == nil && len(lost[table.Table].Missing) == 0, table.Verdict == diff.Match, "%s: %s", name, table.Detail)
			if table.Table == "no_key" && want != nil {
				assert.Equal(t, diff.Counts{Unchanged: 9, SourceOnly: 2, TargetOnly: 2}, *table.Counts, name)
			} else if assert.ElementsMatch(t, want, slices.Collect(maps.Keys(got)), name); table.Counts != nil {
				assert.Equal(t, table.Source.Rows, table.Counts.Changed+table.Counts.Unchanged, name)
			}
		}
	}
	for cell, cause := range causes {
		if !strings.Contains(cell, "no_key") {
			assert.NotEmpty(t, cause, cell)
		}
	}
	assert.Subset(t, causes, map[string]diff.Cause{
		"duckdb strings 2 c": diff.CauseEmptyNull, "duckdb enums 1 e2": diff.CauseBooleanCollapse, "duckdb ints 2 u64": diff.CauseRoundedThroughDouble,
		"pandas decimals 2 d65_30": diff.CauseRoundedThroughDouble, "pandas charsets 4 gbk": diff.CauseReplacementCharacter,
		"spark-int96 bits 2 b9": diff.CauseBitAsDigits, "spark-int96 ints 3 flag": diff.CauseBooleanCollapse, "spark-int96 dates 3 d": diff.CauseJulianCalendar,
		"spark-int96 times 2 t6": diff.CauseTimePrecision, "spark-int96 times 4 t": diff.CauseTimeSign,
		"spark-int96 zero_dates 1 d": diff.CauseZeroDate, "spark-int96 zero_dates 2 d": diff.CauseDateRollover, "spark-hive orders 5 region": diff.CauseEmptyNull,
	})
}

func TestDeclaredLossesLeaveOnlyTheRealOnes(t *testing.T) {
	s := fleet.One(t)
	s.Zoo(t)
	dir := filepath.Join(fixture.Foreign(t, "spark-jvm-new-york"), "orders")
	plain := against(t, dir, s.URL("zoo"), verify.Options{}).Tables[0]
	// Every time here moved by five hours. New York would not undo the one in its gap, so the advice is a zone that has none.
	assert.Contains(t, plain.ByColumn[0].Causes[0].Detail, "--target-time-zone America/Bogota")
	advised := verify.Options{TargetTimeZone: "America/Bogota", Compare: diff.Options{Columns: []string{"placed_at"}}}
	assert.Equal(t, diff.Match, against(t, dir, s.URL("zoo"), advised).Verdict)

	opts := verify.Options{TargetTimeZone: "America/New_York", Compare: diff.Options{Rules: []string{"trim:status", "float6", "bool"}}}
	assert.Equal(t, map[string]diff.Cause{"2 placed_at": diff.CauseTimeZoneShift}, changedCells(t, against(t, dir, s.URL("zoo"), opts).Tables[0]), "a time in the gap has moved for good")
}

func TestTwoExportsCompareByValue(t *testing.T) {
	exact := fixture.Foreign(t, "pyarrow-exact")
	for _, writer := range []string{"duckdb-typed", "duckdb-v2"} {
		other := fixture.Foreign(t, writer)
		for _, sides := range [][2]string{{exact, other}, {other, exact}} {
			report := differ(t, sides[0], sides[1], only("ints", "orders", "stamps"))
			assert.True(t, report.Equal, "%s: %v", writer, findings(report))
			assert.Len(t, report.Tables, 3)
		}
	}
	// DuckDB took the ZEROFILL columns for text, and nothing in either file says that their zeros are padding.
	sides := []string{filepath.Join(exact, "ints.parquet"), filepath.Join(fixture.Foreign(t, "duckdb"), "ints.parquet")}
	assert.Contains(t, changedCells(t, differ(t, sides[0], sides[1], verify.Options{Compare: diff.Options{Key: []string{"id"}}}).Tables[0]), "1 z5")
	report := differ(t, sides[0], sides[1], verify.Options{Compare: diff.Options{Key: []string{"id"}, IgnoreColumns: []string{"z5", "z20"}}})
	assert.Equal(t, map[string]diff.Cause{"2 u64": diff.CauseRoundedThroughDouble}, changedCells(t, report.Tables[0]))
}

func TestAnExportAgainstADumpOrASnapshotOnEitherSide(t *testing.T) {
	exact, dump := fixture.Foreign(t, "pyarrow-exact"), fixture.Dump(t, "v10-mysql84-zstd-rows")
	opts := only("orders", "times", "bits", "decimals", "empty_table")
	for _, typed := range []string{dump, takeSnapshot(t, dump)} {
		for _, report := range []diff.Report{differ(t, exact, typed, opts), differ(t, typed, exact, opts), against(t, exact, typed, opts)} {
			assert.True(t, report.Equal, findings(report))
		}
	}
}

func TestBareParquetIsNeverProved(t *testing.T) {
	dir := fixture.Foreign(t, "spark-micros")
	for _, path := range []string{dir, filepath.Join(dir, "orders"), filepath.Join(dir, "orders", "*.parquet")} {
		assert.Equal(t, diff.Inconclusive, intact(t, path).Verdict)
		assert.Equal(t, "inconclusive no-source", findings(intact(t, path))["orders"])
	}
	for table, damage := range map[string]func([]byte) []byte{"orders": func(b []byte) []byte { return b[:len(b)/2] }, "dates": func(b []byte) []byte { b[40]++; return b }} {
		names, err := filepath.Glob(filepath.Join(dir, table, "*.parquet"))
		require.NoError(t, err)
		editFile(t, names[0], damage)
		assert.Equal(t, "mismatch files-damaged", findings(intact(t, dir))[table])
		assert.Equal(t, fmt.Sprint(map[string]string{table: "mismatch files-damaged"}), fmt.Sprint(findings(against(t, dir, fixture.Dump(t, "v10-mysql84-csv"), only(table)))))
	}
}
