//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

const formatOneRow = "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)"

// formatDump is a database, and the place where a real program dumps it.
type formatDump struct {
	*trial
	server   *testserver.Server
	db, path string
	// write replaces the dump with one that is made with some flags.
	write func(flags ...string)
}

func formatLogin(s *testserver.Server) []string {
	host, port, _ := strings.Cut(s.Addr, ":")
	return []string{"-h", host, "-P", port, "-u", "root"}
}

// formatMysqldump dumps with the server's own version of mysqldump.
func formatMysqldump(a *trial, s *testserver.Server, db string) *formatDump {
	d := &formatDump{trial: a, server: s, db: db, path: filepath.Join(a.TempDir(), "dump.sql")}
	d.write = func(flags ...string) { d.store(d.mysqldump(append(flags, db)...)) }
	return d
}

func formatMysqldumpOf(a *trial, script string) *formatDump {
	s := fleet.One(a)
	return formatMysqldump(a, s, s.Database(a, script))
}

func (d *formatDump) mysqldump(args ...string) string {
	program := fixture.Tool(d, "ROWPROOF_TEST_MYSQLDUMP_"+strings.ToUpper(d.server.Name))
	return string(program(slices.Concat([]string{"--no-defaults"}, formatLogin(d.server), args)...))
}

func (d *formatDump) store(text string) {
	require.NoError(d, os.WriteFile(d.path, []byte(text), 0o600))
}

func formatMydumperOf(a *trial, script string) *formatDump {
	program := fixture.Tool(a, "ROWPROOF_TEST_MYDUMPER")
	s := formatMariaDB(a) // Debian's mydumper 0.10 is right only there
	d := &formatDump{trial: a, server: s, db: s.Database(a, script), path: filepath.Join(a.TempDir(), "dump")}
	d.write = func(flags ...string) {
		require.NoError(a, os.RemoveAll(d.path))
		program(slices.Concat([]string{"--defaults-file", os.DevNull}, formatLogin(s), []string{"-B", d.db, "-o", d.path}, flags)...)
	}
	return d
}

func formatMariaDB(a *trial) *testserver.Server {
	servers := fleet.All(a)
	at := slices.IndexFunc(servers, (*testserver.Server).MariaDB)
	if at < 0 {
		a.Skip("no test server is MariaDB; `make test-all` runs this test")
	}
	return servers[at]
}

// snapshot is the command that converts the dump. Its JSON has the manifest, which says what objects the dump lacks.
func (d *formatDump) snapshot() []string {
	return []string{"baseline", d.path, "out", "--format", "json"}
}

// verify is the command that takes the dump as a backup, and so asks whether it would load.
func (d *formatDump) verify() []string {
	return []string{"verify", d.path, "--source", d.server.URL(d.db)}
}

func (d *formatDump) diff() []string { return []string{"diff", d.server.URL(d.db), d.path} }

// advised changes the dump program's flags as the finding's line says to.
func (d *formatDump) advised(flags ...string) []string {
	line := d.printed(`(?m)^(.*` + regexp.QuoteMeta(d.says) + `.*)$`)
	step := matches(`\b[Dd]ump [a-z ,]*?\b(with(?:out)? --.*)`, line)
	require.NotEmpty(d, step, "the advice names no flag to dump with: %s", line)

	flags = slices.Clone(flags)
	adds := false
	for _, word := range matches(`(\bwith(?:out)?\b|--[\w=-]+)`, step[0]) {
		switch {
		case !strings.HasPrefix(word, "--"):
			adds = word == "with"
		case adds:
			flags = append(flags, word)
		default:
			flags = slices.DeleteFunc(flags, func(flag string) bool { return flag == word || strings.HasPrefix(flag, word+"=") })
		}
	}
	return flags
}

// redump brings a finding about with some flags, and dumps again as advised.
func (d *formatDump) redump(exit int, command []string, flags ...string) *process {
	d.write(flags...)
	d.finds(exit, command...)
	d.write(d.advised(flags...)...)
	return d.clears(0)
}

// formatRedump is the trial of a finding that a snapshot of a dump has. It tries each of some flags that bring it about.
func formatRedump(dump func(*trial, string) *formatDump, script string, exit int, causes ...string) func(*trial) {
	return func(a *trial) {
		d := dump(a, script)
		for _, flags := range causes {
			d.redump(exit, d.snapshot(), strings.Fields(flags)...)
		}
	}
}
