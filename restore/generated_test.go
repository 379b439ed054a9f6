package restore_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/restore"
)

// zoned has a stored column whose value in UTC would be the day before.
const zoned = `SET time_zone = '+09:00';
	CREATE TABLE t (id INT, paid TIMESTAMP NULL, paid_on DATE AS (DATE(paid)) VIRTUAL, g INT AS (DAY(paid_on)) STORED, next INT AS (id + 1) STORED);
	INSERT INTO t (id, paid) VALUES (1, '2020-01-02 03:00:00')`

func TestAStoredGeneratedColumnThatComesOutOtherwiseLeavesNoTable(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		for name, script := range map[string]string{
			"time zone": zoned,
			"locale": `SET lc_time_names = 'de_DE'; CREATE TABLE t (d DATE, g VARCHAR(20) AS (DATE_FORMAT(d, '%M')) STORED);
				INSERT INTO t (d) VALUES ('2020-03-01')`,
			"beyond a FLOAT's text": `CREATE TABLE t (f FLOAT, paid TIMESTAMP NULL, g FLOAT AS (MINUTE(paid) + 1e7) STORED);
				SET time_zone = '+00:20'; INSERT INTO t (f, paid) VALUES (1.5, '2020-01-01 01:20:00')`,
			"traded between rows": `CREATE TABLE t (paid TIMESTAMP NULL, g INT AS (HOUR(paid)) STORED);
				SET time_zone = '+01:00'; INSERT INTO t (paid) VALUES ('2020-01-01 02:00:00');
				SET time_zone = '-01:00'; INSERT INTO t (paid) VALUES ('2020-01-01 01:00:00')`,
		} {
			t.Run(name, func(t *testing.T) {
				if s.MariaDB() && name == "locale" {
					t.Skip("MariaDB refuses the expression")
				}
				_, dir := snapshotOfScript(t, s, script)
				err := checkFailsCleanly(t, s, dir)
				assert.ErrorIs(t, err, restore.ErrChanged)
				assert.ErrorContains(t, err, ": --recompute t.g")

				result := mustRestore(t, dir, s.URL(freeName(t, s)), restore.Options{Recompute: []string{"t.*"}})
				assert.Equal(t, []string{"g"}, result.Tables[0].UnprovedColumns)
			})
		}
	})
}

func TestOrdinaryGeneratedColumnsAreProved(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db, dir := snapshotOfScript(t, s, `SET time_zone = '+00:00';
			CREATE TABLE t (first INT AS (7) STORED, a FLOAT, third FLOAT AS (a / 3) STORED, b FLOAT, paid TIMESTAMP NULL, paid_on DATE AS (DATE(paid)) STORED,
				j JSON, inside JSON AS (JSON_EXTRACT(j, '$.k')) STORED, word VARCHAR(9) CHARSET latin1 AS (CONCAT(b, 'é')) STORED, unstored INT AS (1) VIRTUAL);
			INSERT INTO t (a, b, paid, j) VALUES (1.2345678, 2, '2020-01-02 03:00:00', '{"k": [1, "x"]}'), (NULL, NULL, NULL, NULL);
			CREATE TABLE unusual (raw BLOB, old TEXT CHARSET latin1, wide TEXT CHARSET utf16, j JSON, is_x INT AS (old = 'X') STORED);
			INSERT INTO unusual (raw, old, wide, j) VALUES (X'FF5C27', 'x', 'é', JSON_OBJECT('é', 1.50)), (X'C3', 'é', '', NULL);
			CREATE TABLE unfilled (id INT, next INT AS (id + 1) STORED)`)
		assert.NoError(t, fixture.Schema(t, "docs/schemas/manifest.schema.json")(read(t, filepath.Join(dir, "manifest.json"))))
		eachWayToLoad(t, s, func(t *testing.T) {
			restored := freeName(t, s)
			result := mustRestore(t, dir, s.URL(restored), restore.Options{})
			assert.Empty(t, result.Caveats)
			assert.Empty(t, result.Tables[0].UnprovedColumns)
			assert.Equal(t, describe(t, s, db), describe(t, s, restored))
		})
	})
}

func TestAGeneratedColumnWithNoDigestIsUnprovedOrRefused(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		_, dir := snapshotOfScript(t, s, zoned)
		editManifest(t, dir, `"generated_digests"`, `"unknown"`)
		err := checkFailsCleanly(t, s, dir)
		assert.ErrorContains(t, err, ": --recompute t.g")
		assert.NotErrorIs(t, err, restore.ErrChanged)

		_, err = restore.Run(t.Context(), dir, s.URL(freeName(t, s)), restore.Options{Recompute: []string{"g", "paid"}})
		require.ErrorContains(t, err, "paid matches no stored generated column")
		result := mustRestore(t, dir, s.URL(freeName(t, s)), restore.Options{Recompute: []string{"g"}})
		assert.Equal(t, []string{"g", "next"}, result.Tables[0].UnprovedColumns)
	})
}

func TestAColumnThatIsComputedFromAnIgnoredOneHasNoDigest(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE t (id INT PRIMARY KEY, pin FLOAT, plus FLOAT AS (pin + 1) VIRTUAL,
				derived FLOAT AS (plus + 1) STORED, named INT AS (id + 2) STORED, next FLOAT AS (id / 3) STORED);
			INSERT INTO t (id, pin) VALUES (1, 1234)`)
		dir := snapshotOf(t, s.URL(db), baseline.Options{IgnoreColumns: []string{"pin", "named"}})
		result := mustRestore(t, dir, s.URL(freeName(t, s)), restore.Options{})
		assert.Equal(t, []string{"derived", "named"}, result.Tables[0].UnprovedColumns)
	})
}
