//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/baseline"
)

func configFile(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "rowproof.yaml")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func TestAdviceOnAFolderOfSnapshots(t *testing.T) {
	parent := t.TempDir()
	run(t, 0, "baseline", dumpOf(t, "a", 0), parent, "--dated")
	adviceSuite{trials: map[string]func(*trial){
		"To see the snapshots below it": func(a *trial) {
			target := fleet.One(a).URL(fleet.One(a).Database(a, "DO 0"))
			a.finds(2, "restore", parent, target)
			a.clears(0, "restore", listed(a.T, a.printed(`rowproof list (\S+)`))[0].Path, target)
		},
		"as rowproof list shows them": func(a *trial) {
			a.finds(2, "verify", parent)
			a.clears(0, "verify", listed(a.T, parent)[0].Path)
		},
	}}.run(t)
}

// A typed flag replaces the config's list, so advice has to repeat that list.
func TestAdviceKeepsWhatTheConfigLeavesOut(t *testing.T) {
	s := fleet.One(t)
	const table = "CREATE TABLE t (id INT PRIMARY KEY); "
	adviceSuite{trials: map[string]func(*trial){
		"leave it out: --exclude": func(a *trial) {
			source := s.URL(s.Database(a, table+"CREATE TABLE tmp_a (id INT); CREATE TABLE u (id INT)"))
			a.finds(1, "diff", source, s.URL(s.Database(a, table)), "--redact", "--config", configFile(a.T, "options: {exclude: ['tmp_*']}"))
			a.follow(0)
		},
		"leave it out: --ignore-column": func(a *trial) {
			source := s.URL(s.Database(a, table+"ALTER TABLE t ADD v INT, ADD w INT"))
			a.finds(1, "diff", source, s.URL(s.Database(a, table)), "--config", configFile(a.T, "options: {ignore-column: [v]}"))
			a.follow(0)
		},
		"To leave out the whole table: --exclude": func(a *trial) {
			source := s.URL(s.Database(a, table+"CREATE TABLE secrets (pin INT); CREATE TABLE u (v INT, id INT)"))
			snapshot := a.TempDir()
			a.finds(2, "baseline", source, snapshot, "--ignore-column", "id", "--config", configFile(a.T, "options: {exclude: [secrets]}"))
			a.follow(0)
			manifest, err := baseline.ReadManifest(a.Context(), snapshot)
			require.NoError(a, err)
			assert.Len(a, manifest.Tables, 1)
		},
	}}.run(t)
}
