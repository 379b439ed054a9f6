//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/lakefeed"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

const (
	ordinaryWrite = "UPDATE shop.orders SET total = total + 1 WHERE id = 1"
	unloggedWrite = "SET sql_log_bin = 0; UPDATE shop.orders SET total = 52.98 WHERE id = 42"
)

// exampleShop gives the script of the example dump's tables and rows.
func exampleShop(t *testing.T) (script string) {
	t.Helper()
	for _, name := range []string{"customers-schema", "orders-schema", "customers", "orders"} {
		script += contentOf(t, fixture.Path("examples/shop-dump/shop."+name+".sql"))
	}
	return script
}

// hasServer gives the newcomer a server, with an administrator, that the page calls db. Whatever the page makes there is dropped.
func (n *newcomer) hasServer(s *testserver.Server) *testserver.Server {
	n.Helper()
	n.calls(s, "db")
	n.Cleanup(func() { s.Exec(n.T, "DROP DATABASE IF EXISTS shop; DROP USER IF EXISTS rowproof, admin") })
	s.Exec(n.T, makeAdmin)
	return s
}

const makeAdmin = "CREATE USER admin IDENTIFIED BY '" + ownPassword + "'; GRANT ALL ON *.* TO admin"

func (n *newcomer) hasShop(s *testserver.Server) *testserver.Server {
	n.Helper()
	n.hasServer(s).Exec(n.T, "CREATE DATABASE shop; USE shop; "+exampleShop(n.T))
	return s
}

// hasClients gives the newcomer MySQL's client programs, and the administrator's login for them.
func (n *newcomer) hasClients() {
	n.Helper()
	client := os.Getenv("ROWPROOF_TEST_MYSQL_CLIENT")
	require.NotEmpty(n.T, client, "run `make test`, which installs MySQL's client")
	n.hasPrograms(filepath.Dir(client))
	require.NoError(n.T, os.WriteFile(filepath.Join(n.home, ".my.cnf"), []byte("[client]\nuser = admin\npassword = "+ownPassword), 0o600))
}

func TestTheJobOfProvingABackup(t *testing.T) {
	n := openPage(t, "docs/backup.md")
	s := n.hasShop(fleet.One(t))
	s.Exec(t, n.next("sql"))
	s.Exec(t, n.next("sql"))
	n.pastes(0)
	assert.NotRegexp(t, `(?m)^gap`, n.output)
	n.pastes(0)
	n.sees()

	n.pastes(0)
	s.Exec(t, ordinaryWrite)
	n.awaitsCron(0)
	assert.Empty(t, n.output)
	assert.Len(t, listed(t, filepath.Join(n.home, "rowproof-backup", "snapshots")), 2)

	s.Exec(t, ordinaryWrite+"; "+unloggedWrite)
	n.pastes(1)
	n.sees()

	n.hasClients()
	n.pastes(0)
	assert.Contains(t, n.output, "240 rows")
}

func TestTheJobOfRestoringABackup(t *testing.T) {
	n := openPage(t, "docs/restore.md")
	s := n.hasShop(testserver.Start(t)) // a replica would stop at another test's writes
	spare := s.Another(t, "--server-id=2", "--relay-log=relay")
	spare.Exec(t, makeAdmin)
	n.calls(spare, "spare")
	snapshots := filepath.Join(n.home, "rowproof-backup", "snapshots")
	run(t, 0, "baseline", s.URL("shop"), snapshots, "--dated")
	run(t, 0, "verify", snapshots, "--latest", "--source", s.URL("shop"), "--record")
	s.Exec(t, "DELETE FROM shop.orders WHERE id = 42")

	n.saves("ini", ".my.cnf")
	n.pastes(0)
	n.sees()
	n.putIn("2027-01-01T023000Z", matches(`(\d{4}-\d\d-\d\dT\d{6}Z)`, n.output)[0])
	n.pastes(0)
	n.pastes(0)
	n.sees()
	assert.Equal(t, "200", spare.Value(t, "SELECT COUNT(*) FROM shop.orders"))

	n.putIn("3e11fa47-71ca-11e1-9e33-c80aa9429562:1-77", matches(`GTID set +(\S+)`, n.output)[0])
	spare.Exec(t, n.next("sql"))
	spare.CatchUp(t, s)
	assert.Equal(t, "199", spare.Value(t, "SELECT COUNT(*) FROM shop.orders"))

	n.pastes(1)
	n.sees()
}

func TestTheJobOfAuditingAPipeline(t *testing.T) {
	n := openPage(t, "docs/cdc.md")
	s, lake := n.hasServer(fleet.One(t)), t.TempDir()
	n.putIn("/lake/shop", lake)
	pipeline, err := lakefeed.New(t.Context(), s, filepath.Join(lake, "orders"))
	require.NoError(t, err)
	s.Exec(t, lakefeed.Orders)
	require.NoError(t, pipeline.Batch(t.Context(), 0))
	s.Exec(t, n.next("sql"))
	n.pastes(0)
	assert.NotRegexp(t, `(?m)^gap`, n.output)
	s.Exec(t, "UPDATE shop.orders SET status = 'paid' WHERE id <= 3")
	n.pastes(0)
	n.sees()

	require.NoError(t, pipeline.LoseNext(t.Context()))
	s.Exec(t, "UPDATE shop.orders SET status = 'paid' WHERE id = 42")
	lost := s.Value(t, "SELECT CONCAT(@@server_uuid, ':', SUBSTRING_INDEX(@@gtid_executed, '-', -1))")
	s.Exec(t, "UPDATE shop.orders SET status = 'paid' WHERE id = 43")
	require.NoError(t, pipeline.Batch(t.Context(), 0))
	time.Sleep(10 * time.Millisecond)
	n.putIn("--max-delay 10m", "--max-delay 1ms") // in place of ten minutes' wait
	n.pastes(1)
	n.sees()
	assert.Contains(t, n.output, lost)

	file, offset, _ := strings.Cut(matches(`(?i)replay.*? from (binlog\.\d+:\d+)`, n.output)[0], ":")
	from, err := strconv.ParseUint(offset, 10, 32)
	require.NoError(t, err)
	pipeline.ReplayFrom(file, uint32(from))
	require.NoError(t, pipeline.Batch(t.Context(), 0))
	n.pastes(0)
	n.awaitsCron(0)
	assert.Empty(t, n.output)
	assert.Contains(t, contentOf(t, filepath.Join(n.home, "rowproof-cdc", "copy.prom")), "rowproof_lag_seconds")

	t.Run("delta-rs reads the pipeline's table", func(t *testing.T) {
		const count = "import deltalake, os, sys; print(deltalake.DeltaTable(sys.argv[1]).to_pyarrow_table().num_rows, flush=True); os._exit(0)"
		changes := fixture.Tool(t, "ROWPROOF_TEST_DELTALAKE")("-c", count, filepath.Join(lake, "orders"))
		assert.Equal(t, "206\n", string(changes), "200 inserts, 4 updates, and the 2 that were replayed")
	})
}

func TestTheJobOfCheckingAReplica(t *testing.T) {
	n := openPage(t, "docs/replica.md")
	replica := fleet.One(t).Replica(t)
	n.calls(replica, "replica")
	s := n.hasShop(fleet.One(t))
	s.Exec(t, n.next("sql"))
	replica.CatchUp(t, s)
	n.pastes(0)
	assert.NotRegexp(t, `(?m)^gap`, n.output)

	replica.Exec(t, "STOP REPLICA; CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3600; START REPLICA")
	s.Exec(t, ordinaryWrite)
	n.pastes(0)
	n.sees()

	replica.Exec(t, unloggedWrite)
	n.pastes(1)
	n.sees()

	n.hasClients()
	before := replica.GTIDs(t)
	n.pastes(1)
	n.pastes(0)
	assert.Equal(t, "25.98", replica.Value(t, "SELECT total FROM shop.orders WHERE id = 42"))
	assert.Equal(t, before, replica.GTIDs(t))

	n.pastes(0)
	n.awaitsCron(0)
	assert.Empty(t, n.output)
}

func TestTheJobOfComparingAMigration(t *testing.T) {
	n := openPage(t, "docs/migration.md")
	s, pg := n.hasShop(fleet.One(t)), fleet.Postgres(t)
	n.calls(&pg.Server, "pg")
	n.hasPrograms(pg.Bin)
	n.export("PGUSER", "postgres")
	n.export("PGCLIENTENCODING", "UTF8")
	pg.Exec(t, "CREATE DATABASE shop")
	t.Cleanup(func() {
		pg.Exec(t, "DROP DATABASE shop WITH (FORCE)")
		pg.Exec(t, "DROP USER IF EXISTS rowproof")
	})
	inShop := func(script string) {
		n.run(0, "psql -v ON_ERROR_STOP=1 postgres://"+pg.Addr+"/shop <<'EOF'\n"+script+"\nEOF")
	}
	rowsOf := func(table string) string {
		_, rows, _ := strings.Cut(contentOf(t, fixture.Path("examples/shop-dump/shop."+table+".sql")), "VALUES")
		return "INSERT INTO " + table + " VALUES " + strings.NewReplacer(`\"`, `"`, `"`, "'").Replace(rows)
	}
	inShop(`CREATE TABLE customers (id int PRIMARY KEY, email text, city text, joined date);
		CREATE TABLE orders (id bigint PRIMARY KEY, customer_id int, status text, total numeric, placed_at timestamp, note text);` +
		rowsOf("customers") + rowsOf("orders") + "UPDATE customers SET city = 'ZÃ¼rich' WHERE id = 7; DELETE FROM orders WHERE id = 42")

	s.Exec(t, n.next("sql"))
	inShop(n.next("sql"))
	n.pastes(0)
	n.pastes(1)
	n.sees()
	n.pastes(1)
	assert.Contains(t, contentOf(t, filepath.Join(n.home, "rowproof-migration", "report.html")), "mojibake")
	n.pastes(0)
	n.sees()
}

func TestTheJobOfCallingItFromGo(t *testing.T) {
	n := openPage(t, "docs/library.md")
	s := n.hasShop(fleet.One(t))
	// The build takes all that it needs from this machine's caches.
	settings := []string{"GOROOT", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED"}
	goEnv := exec.CommandContext(t.Context(), "go", append([]string{"env"}, settings...)...)
	goEnv.Env = usersEnvironment
	output, err := goEnv.Output()
	require.NoError(t, err)
	values := strings.Split(string(output), "\n")
	for i, name := range settings {
		n.export(name, values[i])
	}
	n.hasPrograms(filepath.Join(values[0], "bin"))
	n.run(0, "export GOPROXY=off GOSUMDB=off GOTOOLCHAIN=local; go telemetry off")

	s.Exec(t, n.next("sql"))
	n.pastes(0)
	n.saves("go", "prove/main.go")
	n.putIn("go get .", "go mod edit -replace github.com/rowproof/rowproof="+strconv.Quote(fixture.Path("."))+"\ngo get .")
	n.pastes(0)
	n.sees()
	s.Exec(t, ordinaryWrite+"; "+unloggedWrite)
	n.pastes(1)
	n.sees()
}
