package testserver

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/trinodb/trino-go-client/trino"
)

// Trino is a coordinator and one separate worker, with the catalogs hive, iceberg and memory.
// Of a Server's methods, Exec, for one statement, Value and Relay work.
type Trino struct{ Server }

// Trino returns the fleet's cluster. `make test-all` names it; without that the test is skipped.
func (f *Fleet) Trino(t testing.TB) *Trino {
	t.Helper()
	if !HasTrino() {
		t.Skip("ROWPROOF_TEST_TRINO is not set; `make test-all` runs this test")
	}
	if f.trino == nil && f.errTrino == nil { // a start is too slow to try again
		f.trino, f.errTrino = startTrino(context.WithoutCancel(t.Context()), os.Getenv("ROWPROOF_TEST_TRINO"))
	}
	require.NoError(t, f.errTrino)
	return f.trino
}

// HasTrino reports whether the tests are to run it.
func HasTrino() bool { return os.Getenv("ROWPROOF_TEST_TRINO") != "" }

// URL gives the address of catalog.schema.
func (c *Trino) URL(schema string) string {
	return "trino://test@" + c.Addr + "/" + strings.Replace(schema, ".", "/", 1)
}

// Schema makes a schema, runs statements in which $ stands for it, and returns it as catalog.schema.
func (c *Trino) Schema(t testing.TB, catalog string, statements ...string) string {
	t.Helper()
	name := fmt.Sprintf("%s.s%d", catalog, c.names.Add(1))
	c.Exec(t, "CREATE SCHEMA "+name)
	for _, statement := range statements {
		c.Exec(t, strings.ReplaceAll(statement, "$.", name+"."))
	}
	return name
}

// startTrino runs the server of a conda prefix.
func startTrino(ctx context.Context, prefix string) (_ *Trino, err error) {
	dir, err := os.MkdirTemp("", "rowproof-trino")
	if err != nil {
		return nil, err
	}
	c := &Trino{Server{Name: "trino", stop: func() { _ = os.RemoveAll(dir) }}}
	defer func() {
		if err != nil {
			c.Stop()
		}
	}()
	home := filepath.Join(prefix, "opt", "trino-server")
	if err := layOutTrino(dir, home); err != nil {
		return nil, err
	}
	var exited <-chan struct{}
	for _, role := range []string{"coordinator", "worker"} {
		address, err := freeAddress(ctx)
		if err != nil {
			return nil, err
		}
		config := "coordinator=false\n"
		if role == "coordinator" {
			c.Addr, config = address, "coordinator=true\nnode-scheduler.include-coordinator=false\nweb-ui.enabled=false\n"
		}
		config += fmt.Sprintf("node.environment=test\nnode.id=%s\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\nhttp-server.http.port=%s\n"+
			"http-server.log.enabled=false\ndiscovery.uri=http://%s\nlog.path=./%[1]s.log\n", role, address[strings.IndexByte(address, ':')+1:], c.Addr)
		if err := os.WriteFile(filepath.Join(dir, role), []byte(config), 0o600); err != nil {
			return nil, err
		}
		// Its zone is not UTC, so that a statement that relies on that shows.
		exited = c.launch(filepath.Join(prefix, "bin", "java"), []string{
			"-Xmx2G", "-XX:TieredStopAtLevel=1", "-XX:+UseG1GC", "-XX:ReservedCodeCacheSize=256M", "-Djdk.attach.allowAttachSelf=true", "-Duser.timezone=Asia/Kathmandu",
			"-Dfile.encoding=UTF-8", // or it would refuse to start under the C locale
			"-Djava.io.tmpdir=" + dir, "-Dconfig=" + role, "-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer",
		}, func(cmd *exec.Cmd) { cmd.Dir = dir })
	}
	connector, err := trino.NewConnector(&trino.Config{ServerURI: "http://test@" + c.Addr, TimeZone: "UTC", RequestRetryTimeout: new(time.Second)})
	if err != nil {
		return nil, err
	}
	c.DB = sql.OpenDB(connector)
	if err := awaitAnswer(ctx, c.DB, "SELECT 1 FROM system.runtime.nodes WHERE NOT coordinator AND state = 'active'", 5*time.Minute, exited); err != nil {
		log, _ := os.ReadFile(filepath.Join(dir, "worker.log"))
		return nil, fmt.Errorf("%w\n%s", err, log[max(len(log)-3000, 0):])
	}
	return c, nil
}

func layOutTrino(dir, home string) error {
	for _, folder := range []string{"plugin", "etc/catalog"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return err
		}
	}
	for name, settings := range map[string]string{
		"hive":    "hive.metastore=file\nhive.metastore.catalog.dir=file://" + dir + "/hive\nhive.security=allow-all\nhive.non-managed-table-writes-enabled=true\nhive.parquet.time-zone=UTC",
		"iceberg": "iceberg.catalog.type=TESTING_FILE_METASTORE\nhive.metastore.catalog.dir=file://" + dir + "/iceberg",
		"memory":  "",
	} {
		if err := os.Symlink(filepath.Join(home, "plugin", name), filepath.Join(dir, "plugin", name)); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, "etc/catalog", name+".properties"), []byte("connector.name="+name+"\n"+settings), 0o600); err != nil {
			return err
		}
	}
	return nil
}
