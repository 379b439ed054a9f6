package baseline

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/internal/store/local"
)

func TestAFileThatWasNotStoredLeavesTheCheckpointBeforeIt(t *testing.T) {
	dir := t.TempDir()
	folder, err := local.Path(dir).Claim(t.Context(), store.Rules{Seal: layout.ManifestName, Ours: layout.Written})
	require.NoError(t, err)
	defer folder.Drop()
	c := &checkpointer{dir: folder}
	require.NoError(t, c.save(t.Context(), new(checkpoint)))

	require.NoError(t, os.MkdirAll(filepath.Join(dir, "a/b/part/in the way"), 0o700))
	file, err := folder.Create(t.Context(), "a/b/part")
	require.NoError(t, err)
	require.NoError(t, store.FinishSoon(file))
	for range 2 {
		require.Error(t, c.save(t.Context(), new(checkpoint)))
	}
	require.FileExists(t, filepath.Join(dir, layout.CheckpointName(1)))
	require.NoFileExists(t, filepath.Join(dir, layout.CheckpointName(2)))
}
