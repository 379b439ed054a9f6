package verify_test

import (
	"compress/gzip"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

// snapshotOfNoise has one file of several row groups, which is more than a run keeps.
func snapshotOfNoise(t *testing.T) (dir string, file baseline.File) {
	const header, rows = "/*!40101 SET NAMES binary*/;\n/*!40103 SET TIME_ZONE='+00:00' */;\n", 400
	var data strings.Builder
	noise, value := rand.NewChaCha8([32]byte{}), make([]byte, 64<<10)
	data.WriteString(header)
	for id := range rows {
		fmt.Fprintf(&data, "INSERT INTO `t` VALUES\n(%d", id)
		for range 2 {
			_, _ = noise.Read(value)
			data.WriteString(",0x" + hex.EncodeToString(value))
		}
		data.WriteString(");\n")
	}
	// A plain dump would be converted in pieces, and each would be a file.
	var packed strings.Builder
	packer, err := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	require.NoError(t, err)
	_, err = packer.Write([]byte(data.String()))
	require.NoError(t, errors.Join(err, packer.Close()))
	dump := t.TempDir()
	for name, text := range map[string]string{
		"metadata":       "Started dump at: 2026-01-01 00:00:00\nFinished dump at: 2026-01-01 00:00:00\n",
		"d.t-schema.sql": header + "CREATE TABLE `t` (\n  `id` int NOT NULL,\n  `a` longblob,\n  `b` longblob,\n  PRIMARY KEY (`id`)\n) ENGINE=InnoDB;\n",
		"d.t.sql.gz":     packed.String(),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dump, name), []byte(text), 0o600))
	}
	dir = filepath.Join(t.TempDir(), "snapshot")
	manifest, err := baseline.Create(t.Context(), dump, dir, baseline.Options{Threads: 1})
	require.NoError(t, err)
	file = manifest.Tables[0].Files[0]
	return dir, file
}

func TestASnapshotInABucketIsFetchedOnceAndHashedWhole(t *testing.T) {
	dir, file := snapshotOfNoise(t)
	require.Greater(t, file.Bytes, int64(48<<20))
	s := fleet.S3(t)
	address := upload(t, s, dir)
	var fetched atomic.Int64
	s.Proxy(t, func(r *http.Request) testserver.Fault {
		var first, last int64
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil && strings.HasSuffix(r.URL.Path, file.Path) {
			fetched.Add(last + 1 - first)
		}
		return testserver.Pass
	})
	for _, threads := range []int{1, 2} {
		fetched.Store(0)
		report, err := verify.Intact(t.Context(), address, verify.Options{Threads: threads})
		require.NoError(t, err)
		assert.Equal(t, diff.Match, report.Verdict)
		// Its ends are read before its rows are, and need not last until then.
		assert.InDelta(t, file.Bytes, fetched.Load(), 256<<10, "%d threads", threads)
	}

	// Only the SHA-256 covers the name of the writer. A page has its CRC too.
	sound, err := os.ReadFile(filepath.Join(dir, file.Path))
	require.NoError(t, err)
	for _, at := range []int{100, len(sound) / 2, strings.LastIndex(string(sound), "rowproof")} {
		sound[at] ^= 1
		s.Put(t, address+"/"+file.Path, string(sound))
		sound[at] ^= 1

		whole, err := verify.Intact(t.Context(), address, verify.Options{Threads: 4})
		require.NoError(t, err)
		reports := []diff.Report{whole}
		for _, compare := range []diff.Options{{}, {Where: "id < 0"}, {IgnoreColumns: []string{"a", "b"}}} {
			report, err := verify.Diff(t.Context(), dir, address, verify.Options{Compare: compare})
			require.NoError(t, err)
			reports = append(reports, report)
		}
		for i, report := range reports {
			require.Len(t, report.Tables[0].Files, 1, "byte %d, check %d", at, i)
			assert.Equal(t, diff.DamageAltered, report.Tables[0].Files[0].Damage, "byte %d, check %d", at, i)
		}
	}
}
