//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/restore"
)

func TestRestoresExitCodesAndOutput(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT * FROM t")
	snapshot := filepath.Join(t.TempDir(), "out")
	reader := s.User(t, db, "SELECT ON "+db+".*", "REPLICATION CLIENT ON *.*")
	position := s.GTIDs(t)
	assert.Contains(t, run(t, 0, "baseline", reader, snapshot).stderr.String(), "the snapshot lacks")
	newTarget := func() string {
		empty := s.Database(t, "DO 0")
		return s.User(t, empty, "CREATE, ALTER, DROP, INSERT, SELECT, INDEX, REFERENCES ON "+empty+".*")
	}

	target := newTarget()
	restored := run(t, 0, "restore", snapshot, target)
	assert.Contains(t, restored.stdout.String(), "restored and proved: 1 table, 1 row")
	assert.Contains(t, restored.stdout.String(), position)
	assert.Contains(t, restored.stderr.String(), "the snapshot lacks the view "+db+".v (the user lacks SHOW VIEW")
	again := run(t, 2, "restore", snapshot, target)
	assert.Contains(t, again.stderr.String(), "never overwrites")
	swapped := run(t, 2, "restore", target, snapshot)

	var result restore.Result
	require.NoError(t, json.Unmarshal(run(t, 0, "restore", snapshot, newTarget(), "--format", "json").stdout.Bytes(), &result))
	assert.EqualValues(t, 1, result.Tables[0].Rows)

	require.NoError(t, os.Truncate(filepath.Join(snapshot, db, "t", "part-00000.parquet"), 10))
	damaged := run(t, 1, "restore", snapshot, newTarget())
	assert.Contains(t, damaged.stdout.String(), "part-00000.parquet is truncated")
	for _, p := range []*process{restored, again, swapped, damaged} {
		assert.NotContains(t, p.stdout.String()+p.stderr.String(), testserver.Password)
	}
}

func TestAGeneratedColumnThatDiffersFailsUnlessItIsNamed(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, `SET time_zone = '+09:00'; CREATE TABLE t (paid TIMESTAMP NULL, paid_on DATE AS (DATE(paid)) STORED);
		INSERT INTO t (paid) VALUES ('2020-01-02 03:00:00')`)
	snapshot := filepath.Join(t.TempDir(), "out")
	run(t, 0, "baseline", s.URL(db), snapshot)
	target := s.URL(s.Database(t, "DO 0"))
	assert.Contains(t, run(t, 1, "restore", snapshot, target).stdout.String(), ": --recompute t.paid_on\n")

	metrics := filepath.Join(t.TempDir(), "restore.prom")
	restored := run(t, 0, "restore", snapshot, target, "--recompute", "t.paid_on", "--metrics-file", metrics)
	assert.Contains(t, restored.stdout.String(), "unproved: 1 stored generated column")
	written, err := os.ReadFile(metrics)
	require.NoError(t, err)
	assert.Regexp(t, `rowproof_unproved_columns\{.*\} 1\n`, string(written))
}
