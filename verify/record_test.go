package verify_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

const recordedTables = `CREATE TABLE a (id INT PRIMARY KEY, v TEXT, w INT); CREATE TABLE b (id INT PRIMARY KEY);
	INSERT INTO a VALUES (1, 'hunter2', 1), (2, 'x', 2), (3, 'y', 3), (4, 'z', 4), (5, 'z', 5); INSERT INTO b SELECT id FROM a`

func entryOf(t *testing.T, dir string) baseline.Entry {
	t.Helper()
	entries, err := baseline.List(t.Context(), dir)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	return entries[0]
}

func copyOf(t *testing.T, snapshot, dir string) string {
	t.Helper()
	require.NoError(t, os.CopyFS(dir, os.DirFS(snapshot)))
	return dir
}

// flipAByte damages a file and keeps its size. A second call mends it.
func flipAByte(t *testing.T, snapshot string) {
	t.Helper()
	manifest, err := baseline.ReadManifest(t.Context(), snapshot)
	require.NoError(t, err)
	editFile(t, filepath.Join(snapshot, manifest.Tables[0].Files[0].Path), func(content []byte) []byte {
		content[20] ^= 1
		return content
	})
}

func TestOnlyAWholeMatchIsRecordedAsAProof(t *testing.T) {
	s := fleet.One(t)
	source := s.URL(s.Database(t, recordedTables))
	model := takeSnapshot(t, source)
	for name, c := range map[string]struct {
		opts   verify.Options
		source string
		limit  diff.Limit
	}{
		"whole":                {},
		"stale":                {opts: verify.Options{MaxAge: time.Nanosecond}},
		"a needless exclusion": {opts: verify.Options{Scope: rowproof.Scope{Exclude: []string{"tmp_*"}}}},
		"one table":            {opts: verify.Options{Scope: rowproof.Scope{Tables: []string{"a"}}}, limit: diff.LimitSomeTables},
		"a sample":             {opts: verify.Options{Compare: diff.Options{Sample: 0.99}}, limit: diff.LimitSampled},
		"counts":               {opts: verify.Options{Compare: diff.Options{CountOnly: true}}, limit: diff.LimitCountsOnly},
		"an ignored column":    {opts: verify.Options{Compare: diff.Options{IgnoreColumns: []string{"V"}}}, limit: diff.LimitSomeColumns},
		"chosen columns":       {opts: verify.Options{Compare: diff.Options{Columns: []string{"w"}}}, limit: diff.LimitSomeColumns},
		"a table's own filter": {opts: verify.Options{PerTable: []diff.TableOptions{{Name: "a", Where: "v = 'hunter2'"}}}, limit: diff.LimitSomeRows},
		"a rule":               {opts: verify.Options{Compare: diff.Options{Rules: []string{"trim"}}}, limit: diff.LimitRules},
		"against its own twin": {source: model, limit: diff.LimitNoServer},
	} {
		t.Run(name, func(t *testing.T) {
			parent := t.TempDir()
			dir := copyOf(t, model, filepath.Join(parent, "night"))
			c.opts.Record = true
			_, err := verify.Source(t.Context(), dir, cmp.Or(c.source, source), c.opts)
			require.NoError(t, err)
			entry := entryOf(t, parent)
			require.Len(t, entry.Records, 1)
			if c.limit == "" {
				assert.Equal(t, diff.OutcomeProved, entry.Proof)
			} else {
				assert.Equal(t, diff.OutcomePartial, entry.Proof)
				assert.Equal(t, []diff.Limit{c.limit}, entry.Records[0].Limits)
			}
			text, err := os.ReadFile(filepath.Join(parent, ".rowproof-records/night", string(entry.Proof)+".json"))
			require.NoError(t, err)
			assert.NotContains(t, string(text), "hunter2")
		})
	}

	dir := filepath.Join(t.TempDir(), "night")
	_, err := baseline.Create(t.Context(), source, dir, baseline.Options{IgnoreColumns: []string{"v"}})
	require.NoError(t, err)
	_, err = verify.Source(t.Context(), dir, source, verify.Options{Record: true})
	require.NoError(t, err)
	assert.Equal(t, diff.OutcomeProved, entryOf(t, dir).Proof, "all that this snapshot holds was compared")
}

func TestAFailureCountsUntilItIsDisproved(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, recordedTables)
	dir := takeSnapshot(t, s.URL(db))
	after := func(source string, tables ...string) diff.Outcome {
		opts := verify.Options{Record: true, Scope: rowproof.Scope{Tables: tables}}
		if source == "" {
			_, _ = verify.Intact(t.Context(), dir, opts)
		} else {
			_, _ = verify.Source(t.Context(), dir, source, opts)
		}
		return entryOf(t, dir).Proof
	}
	setUnlogged := func(value string) {
		s.Exec(t, "SET sql_log_bin = 0; UPDATE "+db+".a SET w = "+value+"; SET sql_log_bin = 1")
	}
	require.Equal(t, diff.OutcomeUnchecked, entryOf(t, dir).Proof)
	require.Equal(t, diff.OutcomePartlyIntact, after("", "b"))
	require.Equal(t, diff.OutcomeIntact, after(""))
	require.Equal(t, diff.OutcomeProved, after(s.URL(db)))
	require.Equal(t, diff.OutcomeProved, after(s.URL("absent")), "an error says nothing of the snapshot")
	require.Equal(t, diff.OutcomeProved, after(s.URL(db), "b"))

	flipAByte(t, dir)
	require.Equal(t, diff.OutcomeDamaged, after(""))
	require.Equal(t, diff.OutcomeDamaged, after("", "b"))
	flipAByte(t, dir)
	require.Equal(t, diff.OutcomeProved, after(""), "the files are again those that were proved")

	setUnlogged("0")
	require.Equal(t, diff.OutcomeMismatch, after(s.URL(db)))
	require.Equal(t, diff.OutcomeMismatch, after(""))
	require.Equal(t, diff.OutcomeMismatch, after(s.URL(db), "b"))
	setUnlogged("id")
	require.Equal(t, diff.OutcomeProved, after(s.URL(db)))
}

func TestARecordCountsOnlyForItsOwnSnapshot(t *testing.T) {
	dir := takeSnapshot(t, fixture.Path("examples/shop-dump"))
	parent := filepath.Dir(dir)
	_, err := verify.Intact(t.Context(), parent, verify.Options{Record: true, Latest: true})
	require.NoError(t, err)
	require.Equal(t, diff.OutcomeIntact, entryOf(t, dir).Proof)
	latest, err := baseline.Latest(t.Context(), parent)
	require.NoError(t, err)
	require.Equal(t, dir, latest)

	twin := copyOf(t, dir, filepath.Join(parent, "twin"))
	copyOf(t, filepath.Join(parent, ".rowproof-records/snapshot"), filepath.Join(parent, ".rowproof-records/twin"))
	assert.Equal(t, diff.OutcomeUnchecked, entryOf(t, twin).Proof)
	editManifest(t, dir, func(m *baseline.Manifest) { m.CreatedAt = m.CreatedAt.Add(time.Second) })
	assert.Equal(t, diff.OutcomeUnchecked, entryOf(t, dir).Proof)
}

func TestARecordThatCannotBeMadeIsAnError(t *testing.T) {
	dump := fixture.Path("examples/shop-dump")
	dir := takeSnapshot(t, dump)
	_, err := verify.Source(t.Context(), dump, dir, verify.Options{Record: true})
	require.ErrorContains(t, err, "--record needs a snapshot")

	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(dir), ".rowproof-records"), nil, 0o600))
	report, err := verify.Intact(t.Context(), dir, verify.Options{Record: true})
	require.ErrorContains(t, err, "could not be recorded")
	assert.Equal(t, diff.Error, report.Verdict)

	flipAByte(t, dir)
	report, err = verify.Intact(t.Context(), dir, verify.Options{Record: true})
	require.NoError(t, err)
	assert.Equal(t, diff.Mismatch, report.Verdict)
	assert.Contains(t, report.Error, "could not be recorded")
}

func TestAllGoesOnPastABadSnapshot(t *testing.T) {
	model, parent := takeSnapshot(t, fixture.Path("examples/shop-dump")), t.TempDir()
	verdicts := func(want diff.Verdict) (each []diff.Verdict) {
		all, err := verify.All(t.Context(), parent, verify.Options{Record: true})
		require.NoError(t, err)
		assert.Equal(t, want, all.Verdict)
		assert.Len(t, all.Notes, 1)
		for _, report := range all.Snapshots {
			each = append(each, report.Verdict)
		}
		return each
	}
	unfinished := copyOf(t, model, filepath.Join(parent, "unfinished"))
	require.NoError(t, os.Rename(filepath.Join(unfinished, "manifest.json"), filepath.Join(unfinished, ".rowproof-claim")))
	all, err := verify.All(t.Context(), parent, verify.Options{})
	require.ErrorIs(t, err, baseline.ErrNoSnapshot)
	assert.Equal(t, diff.Error, all.Verdict)

	a, b := copyOf(t, model, filepath.Join(parent, "a")), copyOf(t, model, filepath.Join(parent, "b"))
	assert.Equal(t, []diff.Verdict{diff.Match, diff.Match}, verdicts(diff.Match))
	require.NoError(t, os.WriteFile(filepath.Join(copyOf(t, model, filepath.Join(parent, "c")), "manifest.json"), []byte("{"), 0o600))
	assert.Equal(t, []diff.Verdict{diff.Match, diff.Match, diff.Error}, verdicts(diff.Error))
	flipAByte(t, a)
	assert.Equal(t, []diff.Verdict{diff.Mismatch, diff.Match, diff.Error}, verdicts(diff.Mismatch))
	assert.Equal(t, diff.OutcomeDamaged, entryOf(t, a).Proof)
	assert.Equal(t, diff.OutcomeIntact, entryOf(t, b).Proof)
}

func TestASnapshotThatLostItsManifestIsNotPassedOver(t *testing.T) {
	model := takeSnapshot(t, fixture.Path("examples/shop-dump"))
	for name, recorded := range map[string]bool{"2021-03-01T020000Z": false, "monday": true} {
		parent := t.TempDir()
		sound := copyOf(t, model, filepath.Join(parent, "sound"))
		lost := copyOf(t, model, filepath.Join(parent, name))
		_, err := verify.All(t.Context(), parent, verify.Options{Record: recorded})
		require.NoError(t, err)
		require.NoError(t, os.Remove(filepath.Join(lost, "manifest.json")))

		all, err := verify.All(t.Context(), parent, verify.Options{})
		require.NoError(t, err)
		assert.Equal(t, diff.Error, all.Verdict, name)
		require.Len(t, all.Snapshots, 2, name)
		assert.Contains(t, all.Snapshots[1].Error, "no manifest.json", name)

		latest, err := baseline.Latest(t.Context(), parent)
		require.NoError(t, err)
		assert.Equal(t, sound, latest)

		require.NoError(t, os.RemoveAll(filepath.Join(lost, "shop")))
		all, err = verify.All(t.Context(), parent, verify.Options{})
		require.NoError(t, err)
		assert.Equal(t, diff.Match, all.Verdict, "an emptied folder is no snapshot")
	}
}

func TestANarrowerRunClearsNoFailure(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		unlogged := func(db, change string) { s.Exec(t, "USE "+db+"; SET sql_log_bin = 0; "+change+"; SET sql_log_bin = 1") }
		const addTable, addColumn = "CREATE TABLE x (id INT)", "ALTER TABLE a ADD x INT"
		for name, c := range map[string]struct {
			change string
			opts   verify.Options
			limit  diff.Limit
		}{
			"an excluded table": {addTable, verify.Options{Scope: rowproof.Scope{Exclude: []string{"x"}}}, diff.LimitSomeTables},
			"chosen tables":     {addTable, only("a", "b"), diff.LimitSomeTables},
			"an ignored column": {addColumn, verify.Options{Compare: diff.Options{IgnoreColumns: []string{"x"}}}, diff.LimitSomeColumns},
			"chosen columns":    {addColumn, verify.Options{Compare: diff.Options{Columns: []string{"id", "v", "w"}}}, diff.LimitSomeColumns},
		} {
			db := s.Database(t, recordedTables)
			dir := takeSnapshot(t, s.URL(db))
			unlogged(db, c.change)
			require.Equal(t, diff.Mismatch, against(t, dir, s.URL(db), verify.Options{Record: true}).Verdict, name)
			c.opts.Record = true
			require.Equal(t, diff.Match, against(t, dir, s.URL(db), c.opts).Verdict, name)
			entry := entryOf(t, dir)
			assert.Equal(t, diff.OutcomeMismatch, entry.Proof, name)
			assert.Equal(t, []diff.Limit{c.limit}, entry.Records[len(entry.Records)-1].Limits, name)
		}
	})
}

func TestAnAddressOfOneDatabaseDoesNotProveASnapshotOfTwo(t *testing.T) {
	s := fleet.One(t)
	db, other := s.Database(t, recordedTables), s.Database(t, "DO 0")
	dir := takeSnapshot(t, s.URL(db))
	editManifest(t, dir, func(m *baseline.Manifest) { m.Scope.Schemas = []string{db, other} })
	s.Exec(t, "SET sql_log_bin = 0; CREATE TABLE "+other+".x (id INT); SET sql_log_bin = 1")
	require.Equal(t, diff.Mismatch, against(t, dir, s.URL(""), verify.Options{Record: true}).Verdict)
	require.Equal(t, diff.Match, against(t, dir, s.URL(db), verify.Options{Record: true}).Verdict)
	assert.Equal(t, diff.OutcomeMismatch, entryOf(t, dir).Proof)
}

func TestARunThatPassesOverAStrayFileClearsNoDamage(t *testing.T) {
	dir := takeSnapshot(t, fixture.Path("examples/shop-dump"))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "stray.parquet"), []byte("PAR1"), 0o600))
	for _, scope := range []rowproof.Scope{{}, {Exclude: []string{"tmp_*"}}} {
		_, err := verify.Intact(t.Context(), dir, verify.Options{Record: true, Scope: scope})
		require.NoError(t, err)
		assert.Equal(t, diff.OutcomeDamaged, entryOf(t, dir).Proof, scope)
	}
}
