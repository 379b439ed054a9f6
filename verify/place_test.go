package verify_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/verify"
)

func shopSnapshot(t *testing.T, edit func(*baseline.Manifest)) string {
	t.Helper()
	dir := takeSnapshot(t, fixture.Path("examples/shop-dump"), "orders")
	editManifest(t, dir, edit)
	return dir
}

// oneRowAt is a snapshot of one row, at a position.
func oneRowAt(t *testing.T, value string, at rowproof.Position) string {
	t.Helper()
	dir := takeSnapshot(t, fixture.Folder(t, fixture.OneTable("`v` int", "INSERT INTO `t` VALUES("+value+");")))
	editManifest(t, dir, func(m *baseline.Manifest) { m.Position = at })
	return dir
}

func TestFilesAtOnePositionAreJudgedHoweverItIsSpelled(t *testing.T) {
	const first, second = "3e11fa47-71ca-11e1-9e33-c80aa9429562", "4e11fa47-71ca-11e1-9e33-c80aa9429562"
	exact := func(set string) rowproof.Position {
		return rowproof.Position{GTIDSet: set, Exact: true, Method: rowproof.MethodQuiet}
	}
	for _, c := range []struct {
		a, b string
		want diff.Verdict
	}{
		{first + ":1-5," + second + ":1", second + ":1," + first + ":1-5", diff.Mismatch},
		{first + ":1-5", strings.ToUpper(first) + ":1-3:4-5", diff.Mismatch},
		{"0-1-5,1-2-7", "1-2-7,0-1-5", diff.Mismatch},
		{first + ":1-5", first + ":1-6", diff.Inconclusive},
	} {
		assert.Equal(t, c.want, against(t, oneRowAt(t, "1", exact(c.a)), oneRowAt(t, "2", exact(c.b)), verify.Options{}).Verdict, c)
	}

	later := oneRowAt(t, "2", exact(first+":1-5"))
	editManifest(t, later, func(m *baseline.Manifest) { m.Tables[0].Position = new(exact(first + ":1-6")) })
	assert.Equal(t, diff.Inconclusive, against(t, oneRowAt(t, "1", exact(first+":1-5")), later, verify.Options{}).Verdict, "the source's table has its own position")

	at, err := rowproof.ParsePosition(second + ":1," + first + ":1-5")
	require.NoError(t, err)
	stored := oneRowAt(t, "1", exact(first+":1-5,"+second+":1"))
	assert.Equal(t, diff.Match, against(t, stored, stored, verify.Options{At: &at}).Verdict, "--at repeats the snapshot's own position")
}

func TestAnUnlockedDumpIsAtItsOwnSnapshotsPosition(t *testing.T) {
	dump, out := fixture.Path("examples/shop-dump"), filepath.Join(t.TempDir(), "out")
	m, err := baseline.Create(t.Context(), dump, out, baseline.Options{UnlockedDump: true})
	require.NoError(t, err)
	require.False(t, m.Position.Exact)
	assert.Empty(t, findings(against(t, out, dump, verify.Options{})))
}

func TestAColumnThatADumpLacksProvesNothingOfLaterWrites(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2)")
	dir := takeSnapshot(t, s.URL(db))
	editManifest(t, dir, func(m *baseline.Manifest) { m.Tables[0].MissingColumns = []string{"lost"} })
	s.Exec(t, "USE "+db+"; ALTER TABLE t ADD lost INT, ADD later INT; UPDATE t SET v = 5")

	table := against(t, dir, s.URL(db), verify.Options{}).Tables[0]
	assert.Equal(t, diff.Mismatch, table.Verdict)
	assert.Equal(t, []string{"lost"}, table.SourceOnlyColumns)
	assert.Zero(t, table.DifferenceCount)
	assert.Zero(t, table.Differences.Len())
}

func TestOneSidesFaultDoesNotHideTheOthers(t *testing.T) {
	wrongDigest := shopSnapshot(t, func(m *baseline.Manifest) { m.Tables[0].Digest = "v3:" + strings.Repeat("0", 32) })
	unknownTag := shopSnapshot(t, func(m *baseline.Manifest) { m.Tables[0].Digest = "v9:" + strings.Repeat("0", 32) })
	for _, table := range bothWays(t, wrongDigest, unknownTag, verify.Options{}) {
		assert.Equal(t, diff.Mismatch, table.Verdict)
		assert.Equal(t, diff.ReasonDigestDiffers, table.Reason)
	}

	inDelta := filepath.Join(fixture.Folder(t, map[string]string{"part-0.parquet": ids(t, 1, 1), "_delta_log/0.json": "{}"}), "part-0.parquet")
	hudi := fixture.Folder(t, map[string]string{"part-0.parquet": ids(t, 1, 1), ".hoodie/hoodie.properties": ""})
	both := differ(t, inDelta, hudi, verify.Options{}).Tables[0]
	assert.Regexp(t, "source.*delta", both.Detail)
	assert.Regexp(t, "target.*hudi", both.Notes)
}
