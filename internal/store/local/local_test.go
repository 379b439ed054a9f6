package local_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/internal/store/local"
	"github.com/rowproof/rowproof/internal/store/storetest"
)

func TestSuite(t *testing.T) { storetest.Suite{NewPlace: onDisk}.Run(t) }

func onDisk(t *testing.T) storetest.Place {
	dir := filepath.Join(t.TempDir(), "folder")
	return storetest.Place{
		Path: func() store.Path { return local.Path(dir) },
		Put: func(name, content string) {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		},
		Remove: func(name string) { require.NoError(t, os.Remove(filepath.Join(dir, name))) },
		List:   func() []string { return filesBelow(dir) },
	}
}

// filesBelow gives nothing for a folder that is missing.
func filesBelow(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func TestAFileThatCouldNotBeFinishedKeepsTheSealOut(t *testing.T) {
	p := onDisk(t)
	folder := storetest.Claim(t, p)
	defer folder.Drop()
	p.Put("a/b/part/in the way", "x")
	w, err := folder.Create(t.Context(), "a/b/part")
	require.NoError(t, err)
	require.NoError(t, store.FinishSoon(w))
	require.Error(t, folder.Commit(t.Context(), []byte("sealed")))
	require.NotContains(t, p.List(), "seal")
	require.NotContains(t, p.List(), "a/b/part"+store.DraftSuffix)
}
