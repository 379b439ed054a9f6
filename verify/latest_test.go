package verify_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/verify"
)

func TestLatestPassesOverANarrowerSnapshot(t *testing.T) {
	s := fleet.One(t)
	shop := s.Database(t, "CREATE TABLE a (id INT); CREATE TABLE b (id INT); CREATE TABLE c (id INT)")
	crm := s.Database(t, "CREATE TABLE a (id INT)")
	kinds := map[rune]string{
		'F': takeSnapshot(t, s.URL(shop)),
		'a': takeSnapshot(t, s.URL(shop), "a"),
		'O': takeSnapshot(t, s.URL(crm)),
		'd': takeSnapshot(t, s.URL(shop), "a"),
	}
	// mydumper records no filter, so its dump of one table claims the whole database.
	editManifest(t, kinds['d'], func(m *baseline.Manifest) { m.Origin, m.Scope.Tables = baseline.OriginDump, nil })
	s.Exec(t, "DROP TABLE "+shop+".b, "+shop+".c")
	kinds['D'] = takeSnapshot(t, s.URL(shop))

	const unclear = -1
	for _, c := range []struct {
		name string
		// nights are the kinds of snapshot, the oldest first.
		nights string
		scope  rowproof.Scope
		source string
		want   int
	}{
		{name: "one table", nights: "Fa", want: 0},
		{name: "one table, and another database", nights: "FFaO", want: 1},
		{name: "one table, night after night", nights: "Faa", want: unclear},
		{name: "a dump of one table", nights: "Fd", want: 0},
		{name: "a run that is narrowed as far", nights: "Fa", scope: rowproof.Scope{Tables: []string{"a"}}, want: 1},
		{name: "a run that excludes the rest", nights: "Fa", scope: rowproof.Scope{Exclude: []string{"b", "c"}}, want: 1},
		{name: "a run that is narrowed less", nights: "Fa", scope: rowproof.Scope{Tables: []string{"a", "b"}}, want: 0},
		{name: "a wider one", nights: "aF", want: 1},
		{name: "tables that were dropped", nights: "FD", want: 1},
		{name: "another database", nights: "FO", want: 0},
		{name: "another database between two nights", nights: "FOF", want: 2},
		{name: "another database before the nights", nights: "OFF", want: 2},
		{name: "the database of --table", nights: "FFO", scope: rowproof.Scope{Tables: []string{crm + ".*"}}, want: 2},
		{name: "the database of the source", nights: "FFO", source: s.URL(crm), want: 2},
		{name: "newer ones than the source's database has", nights: "OFF", source: s.URL(crm), want: 0},
		{name: "newer ones than --table's database has", nights: "OFFF", scope: rowproof.Scope{Tables: []string{crm + ".*"}}, want: 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			parent := t.TempDir()
			var dirs []string
			for i, kind := range c.nights {
				dir := filepath.Join(parent, string(rune('z'-i)))
				require.NoError(t, os.CopyFS(dir, os.DirFS(kinds[kind])))
				editManifest(t, dir, func(m *baseline.Manifest) { m.DataTime = time.Date(2026, 1, 1+i, 0, 0, 0, 0, time.UTC) })
				dirs = append(dirs, dir)
			}
			opts := verify.Options{Latest: true, Scope: c.scope}
			var report diff.Report
			var err error
			if c.source == "" {
				report, err = verify.Intact(t.Context(), parent, opts)
			} else {
				report, err = verify.Source(t.Context(), parent, c.source, opts)
			}
			if c.want == unclear {
				require.ErrorContains(t, err, "To check the newer snapshot: --exclude ")
				return
			}
			require.NoError(t, err)
			assert.Equal(t, dirs[c.want], report.Snapshot.Path)
			if newest := dirs[len(dirs)-1]; newest == dirs[c.want] {
				assert.Empty(t, report.Notes)
			} else {
				require.Len(t, report.Notes, 1)
				assert.Contains(t, report.Notes[0], newest)
			}
		})
	}
}

func TestNoSnapshotIsStaleWithASourceToo(t *testing.T) {
	report, err := verify.Source(t.Context(), t.TempDir(), "sqlite:unopened", verify.Options{Latest: true, MaxAge: time.Hour})
	require.NoError(t, err)
	assert.Equal(t, diff.ReasonStale, report.Reason)
}
