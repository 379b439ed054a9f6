package main

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

func eachCloud(t *testing.T, test func(*testing.T, *testserver.Emulator)) {
	t.Run("gs", func(t *testing.T) { test(t, fleet.GCS(t)) })
	t.Run("az", func(t *testing.T) { test(t, fleet.Azure(t)) })
}

func TestABackupInACloudIsProvedAndComesBack(t *testing.T) {
	eachCloud(t, func(t *testing.T, cloud *testserver.Emulator) {
		s, nights := fleet.One(t), cloud.Prefix()
		db := s.Database(t, "CREATE TABLE `é t.` (id INT PRIMARY KEY, v TEXT); INSERT INTO `é t.` VALUES (1, 'a'), (2, NULL)")
		run(t, 0, "baseline", s.URL(db), nights+"/monday")
		run(t, 2, "baseline", s.URL(db), nights+"/monday")
		run(t, 0, "verify", nights, "--latest", "--source", s.URL(db), "--record")
		assert.Contains(t, run(t, 0, "list", nights).stdout.String(), "proved")

		restored := s.Database(t, "DO 1")
		run(t, 0, "restore", nights+"/monday", s.URL(restored))
		run(t, 0, "diff", s.URL(db), s.URL(restored))

		for _, key := range cloud.Keys(t, nights) {
			if strings.HasSuffix(key, ".parquet") {
				cloud.Remove(t, nights+"/"+key)
			}
		}
		assert.Contains(t, run(t, 1, "verify", nights, "--all").stdout.String(), "is missing")
	})
}

func TestOldSnapshotsInACloudArePruned(t *testing.T) {
	eachCloud(t, func(t *testing.T, cloud *testserver.Emulator) {
		nights := cloud.Prefix()
		run(t, 0, "baseline", dumpOf(t, "a", 0), nights, "--dated")
		want := cloud.Keys(t, nights)
		run(t, 0, "baseline", dumpOf(t, "a", 72*time.Hour), nights, "--dated")
		require.Greater(t, len(cloud.Keys(t, nights)), len(want))
		run(t, 0, "prune", nights, "--keep-daily", "1")
		assert.Equal(t, want, cloud.Keys(t, nights))
	})
}

func TestEveryKindOfSideInACloud(t *testing.T) {
	eachCloud(t, func(t *testing.T, cloud *testserver.Emulator) {
		delta := filepath.Join(fixture.Delta(t, "flat"), "orders")
		for _, local := range []string{fixture.Path("examples/shop-dump"), fixture.Foreign(t, "spark-hive"), delta} {
			run(t, 0, "diff", local, upload(t, cloud, local))
		}
	})
}

func TestAPlanIsReadFromACloudAndWrittenToIt(t *testing.T) {
	eachCloud(t, func(t *testing.T, cloud *testserver.Emulator) {
		folder := cloud.Prefix()
		cloud.Put(t, folder+"/tables.sql", "CREATE TABLE orders (id INT PRIMARY KEY);")
		run(t, 0, "plan", folder+"/tables.sql", folder+"/plan", "--from", "mysql", "--to", "postgres")
		assert.NotEmpty(t, cloud.Keys(t, folder+"/plan"))
	})
}

func TestFaultsOfACloudAreNeverAVerdict(t *testing.T) {
	eachCloud(t, func(t *testing.T, cloud *testserver.Emulator) {
		snapshot := cloud.Prefix()
		run(t, 0, "baseline", fixture.Path("examples/shop-dump"), snapshot)
		cloud.Front(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if strings.HasSuffix(r.URL.Path, ".parquet") {
				w.WriteHeader(http.StatusForbidden)
				_, _ = io.WriteString(w, "<Error><Code>Refused</Code></Error>")
				return
			}
			store.ServeHTTP(w, r)
		})
		assert.Contains(t, run(t, 2, "verify", snapshot).said(), "the server answered 403")
	})
}

func TestATokenInAnAddressIsNotRepeated(t *testing.T) {
	fleet.Azure(t)
	const address = "az://bucket/shop?sv=2024-11-04&sig=hunter2"
	for _, command := range [][]string{
		{"verify", address}, {"verify", address, "--format", "json"}, {"list", address}, {"diff", address, address},
		{"baseline", fixture.Path("examples/shop-dump"), address},
	} {
		assert.NotContains(t, run(t, 2, command...).said(), "hunter2", command)
	}
}
