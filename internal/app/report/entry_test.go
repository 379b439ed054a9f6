package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/diff"
)

// blocked is a table of ten rows, two of which differ, that an obstacle kept from being rewound.
func blocked(name, reason, detail string) string {
	return fmt.Sprintf(`{"schema": "db", "table": %[1]q, "verdict": "inconclusive", "reason": %[2]q, "detail": "2 changed in %[1]s; but %[3]s",
		"target": {"rows": 10}, "coverage": {"mode": "partial", "unproved_rows": 10}, "obstacles": [{"reason": %[2]q, "detail": %[3]q, "rows": 10}],
		"key": ["id"], "counts": {"changed": 2, "unchanged": 8}, "difference_count": 2}`, name, reason, detail)
}

func TestTablesWithOneCauseAreOneEntry(t *testing.T) {
	tables := []string{wholeTable}
	for i := range 10 {
		tables = append(tables, blocked(fmt.Sprint("t", i), "binlog-purged", "the log is gone; keep it longer"))
	}
	tables = append(tables, blocked("emptied", "schema-changed", "it was truncated"))
	r := checkOf(t, tables...)
	r.Tables[10].Caveats = []string{"the dump lost characters"}
	assert.Equal(t, `inconclusive: 12 tables checked: 11 inconclusive, 1 match

inconclusive  10 tables   100 rows  binlog-purged
                the log is gone; keep it longer
                tables: db.t0, db.t1, db.t2, db.t3, db.t4, db.t5, db.t6, db.t7 and 2 more
                not proved: 20 differences, which may be ordinary later writes. To list them: --list-unproved
                caveat: db.t9: the dump lost characters
inconclusive  db.emptied   10 rows  schema-changed
                2 changed in emptied; but it was truncated
match         db.carts    400 rows

db.emptied, by id: 2 differences, 8 unchanged
`, textOf(t, r))
}

func TestTablesWithSomethingOfTheirOwnStayApart(t *testing.T) {
	for name, distinguish := range map[string]func(*diff.TableReport){
		"another cause for the same reason": func(r *diff.TableReport) { r.Obstacles[0].Detail = "another statement" },
		"a mismatch":                        func(r *diff.TableReport) { r.Verdict = diff.Mismatch },
		"a part that was proved":            func(r *diff.TableReport) { r.Coverage.Fraction = 0.4 },
		"listed rows": func(r *diff.TableReport) {
			assert.NoError(t, r.Differences.UnmarshalJSON([]byte(`[{"kind": "changed", "key": ["1"]}]`)))
		},
	} {
		r := checkOf(t, blocked("a", "schema-changed", "DDL"), blocked("b", "schema-changed", "DDL"))
		distinguish(&r.Tables[1])
		assert.Contains(t, textOf(t, r), "2 changed in b", name)
	}
}

func TestAnObstacleToPartsOfSeveralTablesIsDescribedOnce(t *testing.T) {
	r := checkOf(t, cascadedInto, strings.Replace(cascadedInto, "items", "options", 1))
	text := textOf(t, r)
	assert.Equal(t, 1, strings.Count(text, "use MySQL 9.6"))
	assert.Contains(t, text, "unlogged-cascade, 10 rows: as for db.items")
	assert.Contains(t, r.Tables[1].Obstacles[0].Detail, "use MySQL 9.6", "the report is as it was")
}
