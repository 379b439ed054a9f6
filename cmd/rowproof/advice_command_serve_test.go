//go:build unix

package main

import (
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

// commandServes starts a server with the advised flag, which must not give the advice again.
func (a *trial) commandServes(args ...string) {
	a.Helper()
	p, log := startLogging(a.T, args...)
	a.Cleanup(func() { _ = p.Wait() }) // the test's context has ended it
	logged(a.T, log, "listening")
	assert.NotContains(a, contentOf(a.T, log), a.says)
	a.cleared = true
}

func commandServeTrials() map[string]func(*trial) {
	const anyPort = "127.0.0.1:0"
	return map[string]func(*trial){
		"To choose another address": func(a *trial) {
			taken := strings.TrimPrefix(serve(a.T, "").url, "http://")
			a.finds(2, "serve", "--listen", taken, "--temp-dir", a.TempDir())
			a.commandServes(append(a.args, a.printed(`(--\S+) HOST:PORT`), anyPort)...)
		},
		"To use a token of your own": func(a *trial) {
			a.Setenv("TMPDIR", filepath.Join(a.TempDir(), "absent"))
			a.finds(2, "serve", "--listen", anyPort)
			token := fixture.Folder(a, map[string]string{"token": strings.Repeat("k", 32)}) + "/token"
			a.commandServes(append(a.args, a.printed(`your own: (--\S+) FILE`), token)...)
		},
		"no sides are named": func(a *trial) {
			a.output = contentOf(a.T, serve(a.T, "").log)
			require.Contains(a, a.output, a.says)
			config := fixture.Folder(a, map[string]string{"c": sidesOf("backups", a.TempDir())}) + "/c"
			a.commandServes("serve", "--listen", anyPort, "--temp-dir", a.TempDir(), a.printed(`folders: (--\S+) FILE`), config)
		},
	}
}
