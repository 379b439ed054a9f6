package rowsum_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// The digests are those of the C library libxxhash, by the definition in docs/reference/digest.md.
func TestAGeneratedColumnsDigestKeepsItsBytes(t *testing.T) {
	g := rowsum.NewGenerated(1, []rowproof.Column{{Name: "a", Type: "varbinary(3)"}, {Name: "f", Type: "float"}})
	for _, row := range []rowproof.Row{
		{Text: []byte("\x011\x01a\x031.5"), Floats: []float32{1.5}},
		{Text: []byte("\x012\xfb\xfb"), Floats: []float32{0}},
	} {
		narrow, err := g.Take(row)
		require.NoError(t, err)
		assert.Equal(t, rowproof.Row{Text: row.Text[:2]}, narrow)
	}
	assert.Equal(t, "g1:721a46ddec6c758726c813912ba1a5b9", g.Sums[0].GeneratedDigest())
	assert.Equal(t, "g1:3b669b4a9a9c3f8946f21ef371cede1d", g.Sums[1].GeneratedDigest())
}
