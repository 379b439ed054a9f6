package live_test

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows"
)

func choosing(name rowproof.TableName) func(string, []rowproof.TableName) ([]rowproof.TableName, error) {
	return func(string, []rowproof.TableName) ([]rowproof.TableName, error) {
		return []rowproof.TableName{name}, nil
	}
}

// logReader makes a user with the documented grants. account names it in SQL.
func logReader(t *testing.T, s *testserver.Server, db string) (address, account string) {
	t.Helper()
	address = s.User(t, db, "SELECT ON "+db+".*", "REPLICATION SLAVE, REPLICATION CLIENT ON *.*")
	return address, s.Value(t, "SELECT CONCAT(QUOTE(user), '@', QUOTE(host)) FROM mysql.db WHERE db = '"+db+"'")
}

func TestAForeignKeyThatAnAncestorGetsDuringTheScanCounts(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, family+"; CREATE TABLE shop LIKE cart; INSERT INTO shop VALUES (1), (2)")
		item := rowproof.TableName{Schema: db, Table: "item"}
		var told notices
		view := openView(t, s.URL(db), live.Options{Choose: choosing(item), Limits: rowproof.Limits{MaxViewAge: brief, Notify: told.add}})
		want := contents(t, view)
		awaitRenewal(t, view)
		s.Exec(t, "USE "+db+"; ALTER TABLE cart ADD FOREIGN KEY (id) REFERENCES shop (id) ON DELETE CASCADE")
		awaitRenewal(t, view)
		view.BetweenRenewals(t.Context(), func() { s.Exec(t, "DELETE FROM "+db+".shop WHERE id = 1") })
		if s.Name == "mysql96" { // it logs cascades
			awaitRenewal(t, view)
		} else {
			told.await(t, "a new foreign key cascades into the table")
		}
		assert.Equal(t, want, contents(t, view))
	})
}

func TestAReadViewStaysIfTheChangesCannotBeSpilled(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT, pad VARCHAR(1000)); INSERT INTO t SELECT n, n, REPEAT('x', 1000) FROM "+testserver.Numbers("n", 600))
	var told notices
	// The changes fit the sort, and not the store of images.
	view := openView(t, s.URL(db), live.Options{Memory: 50 << 20, TempDir: filepath.Join(t.TempDir(), "absent"), Limits: rowproof.Limits{MaxViewAge: brief, Notify: told.add}})
	want := contents(t, view)
	s.Exec(t, "DELETE FROM "+db+".t WHERE id < 9")
	awaitRenewal(t, view)
	view.BetweenRenewals(t.Context(), func() { s.Exec(t, "UPDATE "+db+".t SET n = 0") })
	told.await(t, "the read view stays open until the scan ends: sort")
	assert.Equal(t, want, contents(t, view))
}

func TestAWriteWhileTheLogIsReadCostsNoTable(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, family)
	other := s.Database(t, "CREATE TABLE bulk (v LONGTEXT)")
	keyless := rowproof.TableName{Schema: db, Table: "log"}
	view := openView(t, s.URL(db), live.Options{Choose: choosing(keyless), Limits: rowproof.Limits{MaxViewAge: brief, MaxRate: 200 << 10}})
	want := contents(t, view)
	view.BetweenRenewals(t.Context(), func() { s.Exec(t, "INSERT INTO "+other+".bulk VALUES (REPEAT('x', 700000))") })
	time.Sleep(500 * time.Millisecond)
	s.Exec(t, "INSERT INTO "+db+".log VALUES (5)")
	assert.Equal(t, want, contents(t, view))
}

func TestAnAlibiOutlastsTheReadView(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2; INSERT INTO t VALUES (1), (2)")
		other := s.Database(t, "CREATE TABLE o (id INT)")
		opts := live.Options{Limits: rowproof.Limits{MaxViewAge: 300 * time.Millisecond}}
		_, err := live.ReadWhole(t.Context(), s.URL(db), opts, func(ctx context.Context, view *live.View) (live.Torn, error) {
			awaitRenewal(t, view)
			view.BetweenRenewals(ctx, func() {
				_, err := s.DB.ExecContext(ctx, "ALTER TABLE "+other+".o DROP COLUMN absent")
				require.Error(t, err)
				s.Exec(t, "INSERT INTO "+other+".o VALUES (1)")
			})
			awaitRenewal(t, view)
			torn, err := finish(ctx, view, view.Tables()...)
			assert.Empty(t, torn)
			return nil, err
		})
		require.NoError(t, err)
	})
}

func TestFiveConnectionsSufficeForNewReadViews(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b LIKE a")
	address, account := logReader(t, s, db)
	s.Exec(t, fmt.Sprintf("ALTER USER %s WITH MAX_USER_CONNECTIONS 5", account))
	view := openView(t, address, live.Options{Connections: 4, Limits: rowproof.Limits{MaxViewAge: brief}})
	want := contents(t, view)["b"]
	s.Exec(t, "INSERT INTO "+db+".b VALUES (1)")
	_, err := finish(t.Context(), view, rowproof.TableName{Schema: db, Table: "a"}) // the watcher connects
	require.NoError(t, err)
	s.Exec(t, "INSERT INTO "+db+".b VALUES (2)")
	awaitRenewal(t, view)
	sum, err := view.Checksum(t.Context())
	require.ErrorContains(t, err, "reading has ended")
	require.Len(t, sum.Tables, 1)
	assert.EqualValues(t, len(want), sum.Tables[0].Rows)
}

func TestARefusedConnectionAfterAPauseCostsNoTable(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
	address, account := logReader(t, s, db)
	var told notices
	limits, begin := pause(t, s, &told)
	view := openView(t, address, live.Options{Connections: 2, Limits: limits})
	want := contents(t, view)
	resume := begin()
	require.Eventually(t, func() bool { return openTransactions(t, s) == "0" }, patience, time.Millisecond)
	s.Exec(t, "DELETE FROM "+db+".t; ALTER USER "+account+" ACCOUNT LOCK")
	resume()
	time.Sleep(time.Second)
	s.Exec(t, "ALTER USER "+account+" ACCOUNT UNLOCK")
	assert.Equal(t, want, contents(t, view))
}

func TestATableThatWillNotBeReadKeepsNoReadView(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, family)
	first := openView(t, s.URL(db), live.Options{})
	first.Close(t.Context())
	const statement = "SET binlog_row_image = MINIMAL; DELETE FROM %s.item WHERE id = %d"
	s.Exec(t, fmt.Sprintf(statement, db, 1))

	view := openView(t, s.URL(db), live.Options{Rewind: &rows.Rewind{Position: first.Position()}, Limits: rowproof.Limits{MaxViewAge: brief}})
	_, err := view.Checksum(t.Context())
	require.ErrorContains(t, err, "cannot rewind it")
	view.BetweenRenewals(t.Context(), func() { s.Exec(t, fmt.Sprintf(statement, db, 2)) })
	awaitRenewal(t, view)
}

func TestWhatIsLoggedDuringALongRewindIsReadBeforeAnyReadViewOpens(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	other := s.Database(t, "CREATE TABLE bulk (v LONGTEXT)")
	s.Exec(t, "FLUSH BINARY LOGS")
	first := openView(t, s.URL(db), live.Options{})
	first.Close(t.Context())
	const bulk = "INSERT INTO %s.bulk VALUES (REPEAT('x', %d))"
	s.Exec(t, fmt.Sprintf(bulk, other, 1_500_000))
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		time.Sleep(time.Second)
		s.Exec(t, fmt.Sprintf(bulk, other, 700_000))
	})

	// The second write takes longer to read than a read view may last.
	limits := rowproof.Limits{MaxRate: 300 << 10, MaxSnapshotAge: 1500 * time.Millisecond}
	view := openView(t, s.URL(db), live.Options{Rewind: &rows.Rewind{Position: first.Position()}, Limits: limits})
	_, err := view.Checksum(t.Context())
	require.NoError(t, err)
}
