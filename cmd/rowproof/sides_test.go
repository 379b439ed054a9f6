//go:build unix

package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

func TestASideTakesASubPath(t *testing.T) {
	dump, local := dumpOf(t, "a", 0), t.TempDir()
	for _, backups := range []string{local, fleet.S3(t).Prefix() + "/"} {
		config := fixture.Folder(t, map[string]string{"c": sidesOf("backups", backups, "dump", dump, "lite", "sqlite:x.db")}) + "/c"
		p := run(t, 0, "baseline", "dump/", "backups/mon", "--config", config)
		assert.NoDirExists(t, p.Dir+"/backups")
		run(t, 0, "verify", backups, "--latest")
		run(t, 0, "verify", "backups/mon/", "--source", "backups//mon", "--config", config)
		run(t, 0, "diff", "dump", "backups/mon", "--config", config)
		assert.DirExists(t, run(t, 0, "baseline", "dump", "./backups/mon", "--config", config).Dir+"/backups/mon")

		for out, want := range map[string]string{"backups/../mon": "cannot have ..", "lite/mon": "the side is a database", "backups/x@/y": "server's address"} {
			if backups == local || out != "backups/x@/y" {
				assert.Contains(t, run(t, 2, "baseline", "dump", out, "--config", config).stderr.String(), want)
			}
		}
	}
	dir := fixture.Folder(t, map[string]string{"c": sidesOf("plans", "out"), "t.sql": "CREATE TABLE t (id INT);"})
	run(t, 0, "plan", dir+"/t.sql", "plans/first", "--config", dir+"/c")
	assert.FileExists(t, dir+"/out/first/README.md")
}

func TestASubPathInARequestStaysInsideItsSide(t *testing.T) {
	dump, root := dumpOf(t, "a", 0), t.TempDir()
	run(t, 0, "baseline", dump, root+"/backups/mon")
	run(t, 0, "baseline", dump, root+"/backups-old")
	require.NoError(t, os.Symlink("mon", root+"/backups/current"))
	require.NoError(t, os.Symlink("../backups-old", root+"/backups/away"))
	sides := sidesOf("backups", root+"/backups", "dump", dump, "lake", fixture.Foreign(t, "pyarrow-exact"))

	s := serve(t, sides)
	assert.Equal(t, "intact match", s.verdict("/v1/verify", `{"snapshot": "backups/current"}`))
	assert.Equal(t, "diff match", s.verdict("/v1/diff", `{"source": "dump", "target": "backups/mon"}`))
	assert.Equal(t, "intact inconclusive", s.verdict("/v1/verify", `{"snapshot": "lake/ints.parquet"}`))
	for _, path := range []string{"backups/../backups-old", "backups-old", "backups/away", "backups/away/db", "backups/aw*", "backups/absent"} {
		assert.Equal(t, "invalid_input $.snapshot", s.refused(400, "/v1/verify", fmt.Sprintf(`{"snapshot": %q}`, path)), path)
	}
	assert.NotContains(t, s.stop(), "current")

	s = serve(t, sides, "--exclude", "ints", "--source", "backups/mon")
	assert.Equal(t, "source match", s.verdict("/v1/verify", `{"snapshot": "backups/current"}`))
	assert.Equal(t, "forbidden $.target", s.refused(403, "/v1/diff", `{"source": "dump", "target": "lake/ints.parquet"}`))
}
