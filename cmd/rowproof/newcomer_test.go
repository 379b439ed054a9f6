//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// ownPassword stands for PASSWORD on a page.
const ownPassword = "s3cr@t"

// newcomer follows a page of the manual from top to bottom, in a home folder of its own.
type newcomer struct {
	*testing.T
	blocks []block
	home   string
	// ownWords has pairs: a word of the page, and what the newcomer puts in for it. The first pair that fits wins.
	ownWords []string
	// session is a script that gives a new shell the variables and the folder that the last one ended with.
	session string
	output  string
}

// block is a page's fenced code.
type block struct{ language, text string }

// openPage fails the test unless it goes on to use each of the page's blocks.
func openPage(t *testing.T, page string) *newcomer {
	t.Helper()
	n := &newcomer{T: t, home: t.TempDir(), session: filepath.Join(t.TempDir(), "session")}
	for _, fenced := range matches("(?s)```(.*?)```", contentOf(t, fixture.Path(page))) {
		language, text, _ := strings.Cut(fenced, "\n")
		n.blocks = append(n.blocks, block{language, text})
	}
	t.Cleanup(func() {
		if !t.Failed() {
			assert.Empty(t, n.blocks, "no step runs these")
		}
	})
	n.putIn("'PASSWORD'", "'"+ownPassword+"'")
	n.putIn("= PASSWORD", "= "+ownPassword)

	// scripts/dist-check.sh names the program of an unpacked release.
	bin := t.TempDir()
	require.NoError(t, os.Symlink(cmp.Or(os.Getenv("ROWPROOF_TEST_INSTALLED"), self(t)), filepath.Join(bin, "rowproof")))
	require.NoError(t, os.WriteFile(n.session, nil, 0o600))
	n.export("PATH", os.Getenv("PATH"))
	n.hasPrograms(bin)
	return n
}

func (n *newcomer) export(name, value string) {
	n.Helper()
	n.run(0, fmt.Sprintf("export %s=%q", name, value))
}

func (n *newcomer) hasPrograms(folder string) {
	n.Helper()
	n.run(0, fmt.Sprintf("PATH=%q:$PATH", folder))
}

func (n *newcomer) putIn(word, own string) {
	n.ownWords = slices.Insert(n.ownWords, 0, word, own)
}

// calls gives a server the name that the page has for it.
func (n *newcomer) calls(s *testserver.Server, name string) {
	host, port, _ := strings.Cut(s.Addr, ":")
	n.putIn("@"+name+"/", "@"+s.Addr+"/")
	n.putIn("://"+name+"/", "://"+s.Addr+"/")
	n.putIn("--host "+name, "--host "+host+" --port "+port)
	n.putIn("SOURCE_HOST = '"+name+"', SOURCE_PORT = 3306", "SOURCE_HOST = '"+host+"', SOURCE_PORT = "+port)
}

// next gives the next block, with the newcomer's own words put in.
func (n *newcomer) next(language string) string {
	n.Helper()
	require.NotEmpty(n.T, n.blocks, "the page has no more blocks")
	first := n.blocks[0]
	require.Equal(n.T, language, first.language, first.text)
	n.blocks = n.blocks[1:]
	text := strings.NewReplacer(n.ownWords...).Replace(first.text)
	if language != "text" {
		for _, host := range matches(`(?:://(?:\w+@)?|--host |SOURCE_HOST = ')([\w.]+)`, text) {
			require.Equal(n.T, "127.0.0.1", host, "every server must be the test's own:\n%s", text)
		}
	}
	return text
}

// saves writes the next block to a file in the home folder.
func (n *newcomer) saves(language, name string) {
	n.Helper()
	require.NoError(n.T, os.WriteFile(filepath.Join(n.home, name), []byte(n.next(language)), 0o600))
}

// pastes runs the next block in the newcomer's shell, up to the first command that fails.
func (n *newcomer) pastes(exit int) {
	n.Helper()
	n.run(exit, n.next("sh"))
}

func (n *newcomer) run(exit int, commands string) {
	n.Helper()
	const keepSession = `set -ae; . "$0"; trap '{ export -p; echo "cd \"$PWD\""; } > "$0"' EXIT` + "\n"
	n.start(exit, keepSession+commands, n.session)
}

// awaitsCron runs the command of the next block as cron would, with none of the shell's variables. The output is the mail.
func (n *newcomer) awaitsCron(exit int) {
	n.Helper()
	command := matches(`^(?:[\d*]+ ){5}(.*)\n$`, n.next("crontab"))
	require.Len(n.T, command, 1)
	n.start(exit, command[0])
}

func (n *newcomer) start(exit int, script ...string) {
	n.Helper()
	var output bytes.Buffer
	shell := exec.CommandContext(n.Context(), "/bin/sh", append([]string{"-c"}, script...)...)
	shell.Dir = n.home
	shell.Env = []string{"HOME=" + n.home, "PATH=/usr/bin:/bin", asCommand + "=1"}
	shell.Stdout = &output
	shell.Stderr = &output
	_ = shell.Run() // the exit code is checked below
	n.output = output.String()
	require.Equal(n.T, exit, shell.ProcessState.ExitCode(), "%.1000s\n%s", script[0], n.output)
}

// sees requires that the last output holds the next block, in which … stands for any text.
func (n *newcomer) sees() {
	n.Helper()
	shown := n.next("text")
	pattern := strings.ReplaceAll(regexp.QuoteMeta(steady(shown)), "…", ".*")
	if !regexp.MustCompile("(?s)" + pattern).MatchString(steady(n.output)) {
		n.Errorf("the page shows\n%s\nand the output is\n%s", shown, n.output)
	}
}

// steady hides what differs from run to run: times, durations, sizes, positions and padding.
func steady(text string) string {
	varying := []string{
		`\d{4}-\d\d-\d\d[T ][\d:.]+Z?`, `\b[\d.]+ ?(?:ms|s|B|kB|MB)\b`, `[\da-f]{8}-[\da-f-]{27}:[\d-]+`, `binlog\.\d+:\d+`,
	}
	text = regexp.MustCompile(strings.Join(varying, "|")).ReplaceAllString(text, "#")
	return strings.Join(strings.Fields(text), " ")
}
