package report_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/rows/caveat"
	"github.com/rowproof/rowproof/verify"
)

// These tests have baseline and verify word each note, and know it only by a
// name from their own input. So they fail if a note loses its mark from the package caveat.

// dumpWith gives a dump of db.t, which has one row, and of an empty table with the given schema file.
func dumpWith(t *testing.T, schemaFile, table string) string {
	files := fixture.OneTable("`id` int", "INSERT INTO `t` VALUES (1);\n")
	files[schemaFile] = "CREATE TABLE `" + table + "` (`id` int);"
	return fixture.Folder(t, files)
}

func only(tables ...string) rowproof.Scope { return rowproof.Scope{Tables: tables} }

// requireOneCaveat requires a match with one caveat, and returns that.
func requireOneCaveat(t *testing.T, r diff.Report, err error) string {
	t.Helper()
	require.NoError(t, err)
	defer r.Close()
	require.Equal(t, diff.Match, r.Verdict, "%+v", r)
	caveats := report.Caveats(&r)
	require.Len(t, caveats, 1, "the notes are %q", r.Notes)
	return caveats[0]
}

func TestAQuietRunDoesNotHideASnapshotThatWasPassedOver(t *testing.T) {
	dump, nights := dumpWith(t, "db.u-schema.sql", "u"), t.TempDir()
	_, err := baseline.Create(t.Context(), dump, filepath.Join(nights, "a-whole"), baseline.Options{})
	require.NoError(t, err)
	for _, newest := range []string{"b-narrow", "c-narrow"} { // the note grows with the second
		_, err = baseline.Create(t.Context(), dump, filepath.Join(nights, newest), baseline.Options{Scope: only("t")})
		require.NoError(t, err)
		r, err := verify.Intact(t.Context(), nights, verify.Options{Latest: true})
		text := requireOneCaveat(t, r, err)
		assert.Contains(t, text, newest)
		assert.False(t, caveat.IsRoutine(text))
	}
}

func TestAQuietRunDoesNotHideFilesThatWereNotRead(t *testing.T) {
	type row struct {
		ID int32 `parquet:"id"`
	}
	var part bytes.Buffer
	require.NoError(t, parquet.Write(&part, []row{{1}}))
	dump := dumpWith(t, "db.u-schema.sql", "u")
	for _, unread := range []struct{ name, path, content string }{
		{"more.csv", "t/more.csv", "2"},
		{"t_more", "t_more/part-0.parquet", part.String()},
	} {
		t.Run(unread.name, func(t *testing.T) {
			export := fixture.Folder(t, map[string]string{"t/part-0.parquet": part.String(), unread.path: unread.content})
			r, err := verify.Diff(t.Context(), dump, export, verify.Options{Scope: only("t")})
			text := requireOneCaveat(t, r, err)
			assert.Contains(t, text, unread.name)
			assert.False(t, caveat.IsRoutine(text))
		})
	}
}

func TestAWholeServersDumpRaisesNoWarningEachNight(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "snapshot")
	manifest, err := baseline.Create(t.Context(), dumpWith(t, "mysql.user-schema.sql", "user"), dir, baseline.Options{})
	require.NoError(t, err)
	require.Len(t, manifest.Caveats, 1)
	assert.True(t, caveat.IsRoutine(manifest.Caveats[0]))

	r, err := verify.Intact(t.Context(), dir, verify.Options{})
	repeated := requireOneCaveat(t, r, err)
	assert.Contains(t, repeated, manifest.Caveats[0])
	assert.True(t, caveat.IsRoutine(repeated))

	const stored = "the dump's system databases are left out; to keep one, name it with --table"
	assert.True(t, caveat.IsRoutine(stored), "users' manifests hold these words, whatever baseline says today")
}

func TestOnlyTheBaselineWarnsOfShadowTables(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "snapshot")
	manifest, err := baseline.Create(t.Context(), dumpWith(t, "db._t_old-schema.sql", "_t_old"), dir, baseline.Options{})
	require.NoError(t, err)
	require.Len(t, manifest.Caveats, 1)
	assert.False(t, caveat.IsRoutine(manifest.Caveats[0]))

	r, err := verify.Intact(t.Context(), dir, verify.Options{})
	assert.True(t, caveat.IsRoutine(requireOneCaveat(t, r, err)))
}

func TestWhatTheUsersOwnFlagsLeaveOutIsNoWarning(t *testing.T) {
	dump, dir := dumpWith(t, "db.u-schema.sql", "u"), filepath.Join(t.TempDir(), "snapshot")
	_, err := baseline.Create(t.Context(), dump, dir, baseline.Options{Scope: only("t")})
	require.NoError(t, err)
	r, err := verify.Source(t.Context(), dir, dump, verify.Options{})
	require.NoError(t, err)
	defer r.Close()
	require.NotEmpty(t, r.Notes)
	assert.Empty(t, report.Caveats(&r))
}

func TestATableThatAMapReplacesIsNoWarning(t *testing.T) {
	files := fixture.OneTable("`id` int", "INSERT INTO `t` VALUES (1);\n")
	files["db.u-schema.sql"] = "CREATE TABLE `u` (`id` int);"
	files["db.u.00000.sql"] = "INSERT INTO `u` VALUES (1);\n"
	source := fixture.Folder(t, fixture.OneTable("`id` int", "INSERT INTO `t` VALUES (1);\n"))
	r, err := verify.Diff(t.Context(), source, fixture.Folder(t, files), verify.Options{Compare: diff.Options{Map: []string{"t=u"}}})
	require.NoError(t, err)
	defer r.Close()
	require.Regexp(t, "replaced by --map", r.Notes)
	assert.Empty(t, report.Caveats(&r))
}
