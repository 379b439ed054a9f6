package baseline_test

import (
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/verify"
)

// Between one prune's decision and its first removal, a check proves the snapshot that is to go, and a second prune runs.
func TestTwoPrunesBesideACheckKeepAProvedSnapshot(t *testing.T) {
	s3, s := fleet.S3(t), fleet.One(t)
	source := s.URL(s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)"))
	parent := s3.Prefix()
	prove := func(name string) {
		_, err := verify.Source(t.Context(), parent+"/shop/"+name, source, verify.Options{Record: true})
		assert.NoError(t, err)
	}
	var hasBegun atomic.Bool
	errSecond := make(chan error, 1)
	s3.Front(t, func(w http.ResponseWriter, r *http.Request, bucket http.Handler) {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/.rowproof-pruning.json") && !hasBegun.Swap(true) {
			prove("b")
			_, err := baseline.Prune(t.Context(), parent+"/shop", keepOne())
			errSecond <- err
		}
		bucket.ServeHTTP(w, r)
	})
	for _, name := range []string{"a", "b", "c"} {
		_, err := baseline.Create(t.Context(), source, parent+"/shop/"+name, baseline.Options{})
		require.NoError(t, err)
	}
	prove("a")

	_, err := baseline.Prune(t.Context(), parent, keepOne())
	require.NoError(t, err)
	require.True(t, hasBegun.Load())
	assert.ErrorContains(t, <-errSecond, "another prune")
	entries, err := baseline.List(t.Context(), parent)
	require.NoError(t, err)
	require.Len(t, entries, 2)
	assert.Equal(t, diff.OutcomeProved, entries[0].Proof)
}

func TestALockedFolderIsNotPrunedUntilItsHolderDies(t *testing.T) {
	n := nightsOfADump(t)
	n.addDays("east/a", "east/b", "west/a", "west/b")
	dir, err := locate.Parse(n.path("east/.rowproof-prune-lock")).Path()
	require.NoError(t, err)
	holder, err := dir.Claim(t.Context(), store.Rules{Seal: "none", Ours: regexp.MustCompile("^$")})
	require.NoError(t, err)

	_, err = baseline.Prune(t.Context(), n.parent, keepOne())
	require.ErrorContains(t, err, "another prune")
	assert.DirExists(t, n.path("east/a"))
	assert.NoDirExists(t, n.path("west/a"))

	holder.Drop()
	n.prune(keepOne())
	assert.Equal(t, n.tree("east/b"), n.tree("east")[1:])
}
