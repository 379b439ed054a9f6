package verify_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/verify"
)

func TestAPipelineIsBlamedOnlyIfItLosesNothingButDeletes(t *testing.T) {
	const (
		tables = "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); CREATE TABLE u LIKE t; INSERT INTO u VALUES (1, 1)"
		remove = "DELETE FROM t WHERE id = 1; "
		write  = "UPDATE t SET v = 20 WHERE id = 2; "
		rekey  = "UPDATE t SET id = 9 WHERE id = 3; "
	)
	s := fleet.One(t)
	purgeLogs(t, s)
	for name, c := range map[string]struct {
		profile, changes string
		copied           []pairRow
		want, advice     string
	}{
		"a lost delete":              {"debezium", remove + write, []pairRow{{1, 1}, {2, 20}, {3, 3}}, "1 lost-delete", "delete.tombstone.handling.mode=rewrite"},
		"an old key":                 {"dms", rekey, []pairRow{{1, 1}, {2, 2}, {3, 3}, {9, 3}}, "3 old-key", "add-before-image-columns"},
		"no known writer":            {"", remove + write, []pairRow{{1, 1}, {2, 20}, {3, 3}}, "1 missed-change", "lack a change"},
		"a lost stretch":             {"debezium", remove + write, []pairRow{{1, 1}, {2, 2}, {3, 3}}, "1 missed-change 2 missed-change", "lack a change"},
		"all of a key's update lost": {"dms", rekey, []pairRow{{1, 1}, {2, 2}, {3, 3}}, "3 missed-change 9 missed-change", "lack a change"},
		"a stall among deletes":      {"debezium", write + remove, []pairRow{{1, 1}, {2, 20}, {3, 3}}, "1 missed-change", "lack a change"},
		"another table's loss":       {"debezium", remove + "UPDATE u SET v = 0; " + write, []pairRow{{1, 1}, {2, 20}, {3, 3}}, "1 missed-change", "lack a change"},
	} {
		db := s.Database(t, tables+"; "+c.changes+"DO 0")
		files := writtenNow(t, s, map[string]string{"t.parquet": written(t, c.copied), "u.parquet": written(t, []pairRow{{1, 1}})})
		report := against(t, files, s.URL(db), verify.Options{Since: positionOf(t, s.LogEnd(t)), Profile: c.profile})
		if !assert.Equal(t, "mismatch rows-differ "+c.want, describeAudit(t, report), name) {
			continue
		}
		table := report.Tables[0]
		assert.Contains(t, table.ByCause[0].Detail, c.advice, name)
		assert.Equal(t, table.DifferenceCount, table.MissedChanges(), name)
		assert.Equal(t, table.DifferenceCount+report.Tables[1].DifferenceCount, report.Gaps[0].Rows, name)
		assert.NotNil(t, differencesOf(t, table)[0].Transaction, name)
	}
}

func TestAChangeLogWithNoDeleteHasLostThem(t *testing.T) {
	type dmsRow struct {
		Op string `parquet:"Op"`
		ID int32  `parquet:"id"`
		V  int32  `parquet:"v"`
	}
	s := fleet.One(t)
	purgeLogs(t, s)
	db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2); UPDATE t SET v = 20 WHERE id = 2; DELETE FROM t WHERE id = 1")
	files := writtenNow(t, s, map[string]string{
		"t/LOAD00000001.parquet":       written(t, []pairRow{{1, 1}, {2, 2}}),
		"t/20260101-000000000.parquet": written(t, []dmsRow{{"U", 2, 20}}),
	})
	opts := verify.Options{Since: positionOf(t, s.LogEnd(t))}
	traced := against(t, files, s.URL(db), opts)
	assert.Equal(t, "mismatch rows-differ 1 lost-delete", describeAudit(t, traced))
	assert.EqualValues(t, 1, traced.Tables[0].MissedChanges())
	assert.Len(t, traced.Gaps, 1)

	opts.LookBack = verify.NoLookBack
	implied := against(t, files, s.URL(db), opts)
	assert.Equal(t, "mismatch rows-differ 1 lost-delete", describeAudit(t, implied))
	assert.Zero(t, implied.Tables[0].MissedChanges())
	assert.Empty(t, implied.Gaps)
}
