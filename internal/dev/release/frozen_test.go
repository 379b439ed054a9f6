package release_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

var fleet testserver.Fleet

func TestMain(m *testing.M) {
	defer fleet.Stop()
	m.Run()
}

func requireIntact(t *testing.T, dir string) diff.Report {
	t.Helper()
	found, err := verify.Intact(t.Context(), dir, verify.Options{})
	require.NoError(t, err)
	require.Equal(t, diff.Match, found.Verdict)
	return found
}

func TestFormat1StillVerifies(t *testing.T) {
	archive, err := os.ReadFile(fixture.Path("testdata/released/format-1.tar.gz"))
	require.NoError(t, err)
	fixture.Released(t, "snapshots.txt", []string{fmt.Sprintf("format-1.tar.gz %x", sha256.Sum256(archive))})

	for name, server := range map[string]string{"mysql": "mysql96", "mariadb": "mariadb", "dump": "mysql84"} {
		zoo := fixture.Zoo(t, server)
		for _, table := range requireIntact(t, fixture.Frozen(t, name)).Tables {
			if want, known := zoo[table.Table]; known && table.Schema == "zoo" && name != "dump" {
				assert.Equal(t, want.Digest, table.Target.Digest, "%s %s", name, table.TableName)
			}
			delete(zoo, table.Table)
		}
		assert.Empty(t, zoo, name)
	}
}

// A digest has only six digits of a FLOAT, and a comparison reads all its bits.
func TestFormat1StillEqualsItsSource(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		s.SkipOn57(t, "the values of the frozen zoo: it stores some JSON and geometry otherwise")
		s.Zoo(t)
		dir := fixture.Frozen(t, map[bool]string{false: "mysql", true: "mariadb"}[s.MariaDB()])
		found, err := verify.Diff(t.Context(), s.URL("zoo"), dir, verify.Options{Scope: rowproof.Scope{Tables: []string{"zoo.*"}}, Compare: diff.Options{Strict: true}})
		require.NoError(t, err)
		defer found.Close()
		assert.Equal(t, "match 35", fmt.Sprint(found.Verdict, " ", len(found.Tables)))
	})
}

func rewriteManifest(t *testing.T, dir, pattern, replacement string) {
	name := filepath.Join(dir, "manifest.json")
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	require.Regexp(t, pattern, string(text))
	require.NoError(t, os.WriteFile(name, regexp.MustCompile(pattern).ReplaceAll(text, []byte(replacement)), 0o600))
}

func TestUnknownFieldsAreIgnored(t *testing.T) {
	dir := fixture.Frozen(t, "mysql")
	rewriteManifest(t, dir, `(?m)\{$`, `{"added_later": {"a": [1]},`)
	requireIntact(t, dir)
}

func TestANewerFormatIsRefusedWhateverItsShape(t *testing.T) {
	dir := fixture.Frozen(t, "mysql")
	rewriteManifest(t, dir, `"format_version": 1`, `"format_version": 2`)
	for _, change := range []string{`"rows": 0$1`, `"rows": "many"$1`} {
		rewriteManifest(t, dir, `"rows": \d+(,)`, change)
		found, err := verify.Intact(t.Context(), dir, verify.Options{})
		assert.ErrorContains(t, err, "its format_version is 2, and this rowproof reads up to 1. Upgrade rowproof")
		assert.Equal(t, diff.Error, found.Verdict)
	}
}

func TestManifestsAndReportsFitTheirSchemas(t *testing.T) {
	fitsManifest, fitsReport := fixture.Schema(t, "docs/schemas/manifest.schema.json"), fixture.Schema(t, "docs/schemas/report.schema.json")
	s, fresh := fleet.One(t), t.TempDir()
	s.Zoo(t)
	_, err := baseline.Create(t.Context(), s.URL("zoo"), fresh, baseline.Options{})
	require.NoError(t, err)
	for _, dir := range []string{fresh, fixture.Frozen(t, "mariadb"), fixture.Frozen(t, "dump")} {
		text, err := os.ReadFile(filepath.Join(dir, "manifest.json"))
		require.NoError(t, err)
		assert.NoError(t, fitsManifest(text))
		assert.Error(t, fitsManifest(bytes.ReplaceAll(text, []byte(`"sha256"`), []byte(`"sha"`))))
	}

	damaged, lossy := fixture.Frozen(t, "mysql"), fixture.Foreign(t, "spark-jvm-new-york")
	require.NoError(t, os.Truncate(filepath.Join(damaged, "zoo", "ints", "part-00000.parquet"), 9))
	check := func(found diff.Report, _ error) {
		defer found.Close()
		var out bytes.Buffer
		require.NoError(t, report.VerdictsJSON(&out, &found))
		assert.NoError(t, fitsReport(out.Bytes()))
		assert.Error(t, fitsReport(bytes.Replace(out.Bytes(), []byte(`"verdict": "`), []byte(`"verdict": "no `), 1)))
		assert.NoError(t, json.Unmarshal(out.Bytes(), new(diff.Report)))
	}
	check(verify.Intact(t.Context(), damaged, verify.Options{}))
	check(verify.Intact(t.Context(), "absent", verify.Options{MaxAge: 1}))
	check(verify.Source(t.Context(), fresh, s.URL("zoo"), verify.Options{MaxAge: 1}))
	for _, opts := range []diff.Options{{Heatmap: true}, {Redact: true, Rules: []string{"trim"}}, {Sample: 0.5}, {CountOnly: true}, {Pushdown: diff.PushdownOn}} {
		check(verify.Diff(t.Context(), s.URL("zoo"), lossy, verify.Options{Compare: opts, Repair: &verify.RepairOptions{Table: "copy.*"}}))
	}
}
