package testserver

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Fleet is the servers that one package's tests share, each started on first
// use. Its tests must not run in parallel: one's writes move another's position.
type Fleet struct {
	running  map[string]*Server
	s3       *S3
	gcs      *Emulator
	azure    *Emulator
	postgres *Postgres
	trino    *Trino
	errTrino error
}

func programs() []string {
	if listed := filepath.SplitList(os.Getenv("ROWPROOF_TEST_SERVERS")); len(listed) > 0 {
		return listed
	}
	return []string{""}
}

// start runs one server. With no program it takes Docker's, or the one on PATH.
func start(ctx context.Context, program string, flags ...string) (*Server, error) {
	if program == "" {
		if dockerAnswers(ctx) {
			return startContainer(ctx, flags)
		}
		var err error
		if program, err = exec.LookPath("mysqld"); err != nil {
			return nil, errors.New("no Docker engine answers and there is no mysqld; run `make test`, which installs one")
		}
	}
	return startLocal(ctx, program, flags)
}

// Launch runs a server program for code that is not a test. Stop it.
func Launch(ctx context.Context, program string, flags ...string) (*Server, error) {
	return startLocal(ctx, program, flags)
}

// First returns the first server, for code that cannot have a testing.T.
func (f *Fleet) First(ctx context.Context) (*Server, error) { return f.get(ctx, programs()[0]) }

func (f *Fleet) get(ctx context.Context, program string) (*Server, error) {
	if s := f.running[program]; s != nil {
		return s, nil
	}
	s, err := start(context.WithoutCancel(ctx), program)
	if err != nil {
		return nil, err
	}
	if f.running == nil {
		f.running = make(map[string]*Server)
	}
	f.running[program] = s
	return s, nil
}

// One returns the first server, for a test that does not depend on its version.
func (f *Fleet) One(t testing.TB) *Server {
	t.Helper()
	s, err := f.First(t.Context())
	require.NoError(t, err)
	return s
}

// Each runs test against every server.
func (f *Fleet) Each(t *testing.T, test func(*testing.T, *Server)) {
	t.Helper()
	for _, s := range f.All(t) {
		t.Run(s.Name, func(t *testing.T) { test(t, s) })
	}
}

// All returns every server.
func (f *Fleet) All(t testing.TB) (all []*Server) {
	t.Helper()
	for _, program := range programs() {
		s, err := f.get(t.Context(), program)
		require.NoError(t, err)
		all = append(all, s)
	}
	return all
}

// EachMySQL runs test against every server but MariaDB.
func (f *Fleet) EachMySQL(t *testing.T, test func(*testing.T, *Server)) {
	t.Helper()
	for _, s := range f.All(t) {
		if !s.MariaDB() {
			t.Run(s.Name, func(t *testing.T) { test(t, s) })
		}
	}
}

// Stop ends the servers. Call it from TestMain.
func (f *Fleet) Stop() {
	for _, s := range f.running {
		s.Stop()
	}
	if f.s3 != nil {
		f.s3.process.Stop()
	}
	for _, emulator := range []*Emulator{f.gcs, f.azure} {
		if emulator != nil {
			emulator.process.Stop()
		}
	}
	if f.postgres != nil {
		f.postgres.Stop()
	}
	if f.trino != nil {
		f.trino.Stop()
	}
}

// Start runs a server of the first kind for one test, with flags of its own.
func Start(t testing.TB, flags ...string) *Server {
	t.Helper()
	return (&Server{program: programs()[0]}).Another(t, flags...)
}

// Another runs a second server of the same kind for one test, with flags of its own.
func (s *Server) Another(t testing.TB, flags ...string) *Server {
	t.Helper()
	s, err := start(t.Context(), s.program, flags...)
	require.NoError(t, err)
	t.Cleanup(s.Stop)
	return s
}

// commonFlags trade durability for speed, and allow a row that spans packets.
func commonFlags(mariaDB bool) []string {
	flags := []string{
		"--log-bin=binlog", "--binlog-format=ROW", "--server-id=1", "--sync-binlog=0", "--skip-name-resolve",
		"--innodb-flush-log-at-trx-commit=0", "--skip-innodb-doublewrite", "--max-allowed-packet=128M",
	}
	if mariaDB {
		return flags
	}
	return append(flags, "--loose-mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--innodb-flush-method=nosync", smallLog)
}
