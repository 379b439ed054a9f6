package locate_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/source/locate"
)

func TestTheSchemeChoosesTheStore(t *testing.T) {
	for text, want := range map[string]struct {
		path   string
		remote bool
	}{
		"s3://bucket":                               {"s3://bucket", true},
		"s3://bucket/a b/c/":                        {"s3://bucket/a b/c", true},
		"S3://bucket/Nightly":                       {"s3://bucket/Nightly", true},
		"gs://my.bucket/a":                          {"gs://my.bucket/a", true},
		"az://backups/a/":                           {"az://backups/a", true},
		"az://acme.blob.core.windows.net/backups/a": {"az://acme.blob.core.windows.net/backups/a", true},
		"s3":                  {"s3", false},
		"s3/bucket/":          {filepath.FromSlash("s3/bucket"), false},
		"./nightly/../monday": {"monday", false},
	} {
		t.Run(text, func(t *testing.T) {
			address := locate.Parse(text)
			path, err := address.Path()
			require.NoError(t, err)
			assert.Equal(t, want.path, path.String())
			assert.Equal(t, want.remote, address.IsRemote())
			assert.False(t, address.IsServer())
		})
	}
}

func TestABadAddressInAStoreIsNotTakenForALocalPath(t *testing.T) {
	for _, text := range []string{
		"s3://", "s3://key:hunter2@bucket/x", "s3://bucket/a/../b", "s3://bucket/a//b", "gs://key:hunter2@bucket/x",
		"gs:/bucket/x", "S3:/bucket", "az://backups/x?sv=1&sig=hunter2", "az://acme.example.com/backups/x", "az://acme.blob.core.windows.net",
	} {
		address := locate.Parse(text)
		_, err := address.Path()
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.True(t, address.IsRemote(), text)
	}
}

func TestACloudThatIsNotEnabledSaysHowTo(t *testing.T) {
	for text, want := range map[string]string{"gs://bucket/x": "rowproof/cloud/gcs", "az://bucket/x": "rowproof/cloud/azure"} {
		path, err := locate.Parse(text).Path()
		require.NoError(t, err)
		_, err = path.Exists(t.Context())
		assert.ErrorContains(t, err, want)
	}
}
