package lake_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/internal/store/local"
)

func TestAPathLeadsOnlyWhereItMay(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	onDisk := func(address string) (store.Path, error) { return local.Path(address), nil }
	location, err := lake.NewLocation(local.Path("/lake/t"), "s3a://old/t", lake.Options{Outside: []string{"file:///other/", "near"}, Path: onDisk})
	require.NoError(t, err)

	near := filepath.Join(here, "near", "a")
	for path, want := range map[string]string{
		"data/a": "/lake/t/data/a", "s3://old/t/data/a": "/lake/t/data/a", "file:/lake/t/a": "/lake/t/a", "/other/a": "/other/a", near: near,
	} {
		found, err := location.Find(path)
		require.NoError(t, err, path)
		assert.Equal(t, want, found.Place.String())
	}
	for path, advice := range map[string]string{
		"../u/a": "no ..", "s3://old/t/../u/a": "no ..", `x\..\..\a`: "no ..", "/other/../etc/a": "no ..",
		"/lake/t2/a": "--allow-location /lake/t2", "s3://old/t2/a": "--allow-location s3://old/t2", "/others/a": "--allow-location /others",
		"s3://w/data/0110/1101/1001/10100000/day=1/a": "--allow-location s3://w/data",
		"abfss://lake@acme.dfs.core.windows.net/t/a":  "--allow-location az://acme.blob.core.windows.net/lake/t",
		"wasbs://lake@acme.blob.core.windows.net/t/a": "--allow-location az://acme.blob.core.windows.net/lake/t",
	} {
		_, err := location.Find(path)
		assert.ErrorContains(t, err, advice, path)
		assert.NotContains(t, err.Error(), advice+"/", path)
	}
}
