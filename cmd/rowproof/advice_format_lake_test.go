//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

func formatLakeTrials() map[string]func(*trial) {
	return map[string]func(*trial){
		"To read the newest":                      formatTryDeltaVersion("99", 0),
		"To read the next version that is left":   formatTryDeltaVersion("1", 1),
		"To read the oldest version that is left": formatTryDeltaVersion("2001-01-01T00:00:00Z", 1),
		"To read the oldest that is left":         formatTryIcebergVersion,
		"Run again without --target-version":      formatTryCurrentVersion,
		"To read there":                           formatTryOutsideLocation,
	}
}

// formatTryDeltaVersion compares a table with a version of itself. Only the newest matches.
func formatTryDeltaVersion(version string, exit int) func(*trial) {
	return func(a *trial) {
		table := filepath.Join(fixture.Delta(a, "cleaned"), "orders")
		a.finds(2, "diff", table, table, "--target-version", version)
		a.follow(exit)

		// The first commit that is left now has no checkpoint to start from.
		require.NoError(a, os.Remove(filepath.Join(table, "_delta_log", "00000000000000000002.checkpoint.parquet")))
		a.finds(2, a.args...)
		a.follow(exit)
	}
}

func formatTryIcebergVersion(a *trial) {
	table := fixture.IcebergMetadata(a, fixture.Iceberg(a, "moved"))
	for _, version := range []string{"5", "2001-01-01T00:00:00Z"} {
		a.finds(2, "diff", table, table, "--target-version", version)
		a.follow(1) // the table has changed since
	}
}

type formatID struct {
	ID int32 `parquet:"id"`
}

// formatDelta writes a log of the table t, with one action in each commit.
func formatDelta(a *trial, actions ...string) string {
	const creation = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"t","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{},` +
		`"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}}]}"}}
`
	files := make(map[string]string)
	actions[0] = creation + actions[0]
	for version, action := range actions {
		files[fmt.Sprintf("t/_delta_log/%020d.json", version)] = action + "\n"
	}
	return filepath.Join(fixture.Folder(a, files), "t")
}

func formatAdd(path string, size int) string {
	return fmt.Sprintf(`{"add":{"path":%q,"size":%d,"partitionValues":{},"dataChange":true}}`, path, size)
}

func formatTryCurrentVersion(a *trial) {
	plain := formatExport(a, "a.parquet", formatID{1})
	content := contentOf(a.T, filepath.Join(plain, "a.parquet"))
	vacuumed := formatDelta(a, formatAdd("gone.parquet", 100), `{"remove":{"path":"gone.parquet","dataChange":true}}`, formatAdd("a.parquet", len(content)))
	require.NoError(a, os.WriteFile(filepath.Join(vacuumed, "a.parquet"), []byte(content), 0o600))
	empty := fixture.IcebergMetadata(a, fixture.Iceberg(a, "empty"))

	for _, table := range []string{plain, vacuumed, empty} {
		a.finds(2, "diff", table, table, "--target-version", "0")
		a.clears(0, "diff", table, table)
	}
}

func formatTryOutsideLocation(a *trial) {
	content := contentOf(a.T, filepath.Join(formatExport(a, "a.parquet", formatID{1}), "a.parquet"))
	outside := fixture.Folder(a, map[string]string{"Ann's files/a.parquet": content})
	table := formatDelta(a, formatAdd("file://"+outside+"/Ann's%20files/a.parquet", len(content)))
	a.finds(2, "diff", formatKeyedSource(a), table)
	a.follow(0)
}
