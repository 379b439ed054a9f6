package baseline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

// dumpedNights is a folder of snapshots, each of a real dump of a database with three tables.
type dumpedNights struct {
	nights
	server *testserver.Server
	db     string
}

func newDumpedNights(t *testing.T) dumpedNights {
	t.Helper()
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b LIKE a; CREATE TABLE c LIKE a; INSERT INTO c VALUES (1), (2)")
	return dumpedNights{nights: nights{t: t, parent: t.TempDir()}, server: s, db: db}
}

// dump adds a snapshot of the database as it is now, under the name of a day.
func (n dumpedNights) dump(day string, flags ...string) {
	n.t.Helper()
	mysqldump := fixture.Tool(n.t, "ROWPROOF_TEST_MYSQLDUMP_"+strings.ToUpper(n.server.Name))
	host, port, _ := strings.Cut(n.server.Addr, ":")
	file := filepath.Join(n.t.TempDir(), "dump.sql")
	text := mysqldump(append([]string{"--no-defaults", "-h", host, "-P", port, "-u", "root", n.db}, flags...)...)
	require.NoError(n.t, os.WriteFile(file, text, 0o600))
	n.model = n.t.TempDir()
	_, err := baseline.Create(n.t.Context(), file, n.model, baseline.Options{AcceptLoss: true})
	require.NoError(n.t, err)
	n.add(day, day+"T02:00:00Z")
}

func TestPartialDumpsDoNotPushOutFullOnes(t *testing.T) {
	for name, partial := range map[string][]string{"two tables of three": {"a", "b"}, "some rows": {"--where=id=1"}} {
		t.Run(name, func(t *testing.T) {
			n := newDumpedNights(t)
			for month := 1; month <= 3; month++ {
				n.dump(fmt.Sprintf("2021-%02d-01", month))
				n.dump(fmt.Sprintf("2021-%02d-20", month), partial...)
				n.dump(fmt.Sprintf("2021-%02d-21", month), partial...)
			}
			assert.Equal(t, []string{"2021-03-01", "2021-03-21"}, n.kept(baseline.Policy{Daily: 1}))
			assert.Equal(t, []string{"2021-02-01", "2021-02-21", "2021-03-01", "2021-03-21"}, n.kept(baseline.Policy{Monthly: 2}))
		})
	}
}

func TestAnEmptyDumpDoesNotPushOutOneWithALesserLoss(t *testing.T) {
	n := newDumpedNights(t)
	n.server.Exec(t, "USE "+n.db+"; DROP TABLE a, b; ALTER TABLE c ADD v TEXT CHARSET cp1251; UPDATE c SET v = 'why?'")
	n.dump("2021-01-01")
	manifest, err := baseline.ReadManifest(t.Context(), n.path("2021-01-01"))
	require.NoError(t, err)
	require.NotEmpty(t, manifest.Tables[0].Caveats)
	n.dump("2021-01-02", "--where=id=1")
	n.dump("2021-01-03", "--no-data")
	n.dump("2021-01-04", "--no-data")
	assert.Equal(t, []string{"2021-01-01", "2021-01-02", "2021-01-04"}, n.kept(baseline.Policy{Daily: 1}))
}

func TestADroppedOrAddedTableKeepsNoSnapshotForEver(t *testing.T) {
	one := baseline.Policy{Daily: 1}
	afterADrop := func() dumpedNights {
		n := newDumpedNights(t)
		n.dump("2021-01-01")
		n.server.Exec(t, "DROP TABLE "+n.db+".c")
		n.dump("2021-01-02")
		require.Equal(t, []string{"2021-01-01", "2021-01-02"}, n.kept(one))
		return n
	}

	n := afterADrop()
	_, err := verify.Source(t.Context(), n.path("2021-01-02"), n.server.URL(n.db), verify.Options{Record: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"2021-01-02"}, n.kept(one), "the proof shows that the server lacks the table too")

	n = afterADrop()
	n.prune(keepOne())
	n.dump("2021-06-01")
	n.prune(keepOne())
	assert.Equal(t, []string{"2021-01-01", "2021-06-01"}, n.kept(one), "one dump after a pause shows nothing")
	n.dump("2021-06-02")
	assert.Equal(t, []string{"2021-06-02"}, n.kept(one))

	n.server.Exec(t, "USE "+n.db+"; CREATE TABLE d LIKE a; CREATE TABLE e LIKE a")
	n.dump("2021-06-03")
	n.dump("2021-06-04")
	assert.Equal(t, []string{"2021-06-04"}, n.kept(one))
	assert.Equal(t, []string{"2021-01-01", "2021-06-04"}, n.kept(baseline.Policy{Monthly: 12}))
}
