//go:build unix

package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

// adviceSuite accounts for every message in some folders that names a flag. Each key is a piece of one string literal.
type adviceSuite struct {
	folders []string
	// trials bring a finding about, and then take its next step.
	trials map[string]func(*trial)
	// elsewhere names the test that takes the step, where the command alone cannot bring the finding about.
	elsewhere map[string]string
	// mentions name a flag and advise nothing.
	mentions []string
}

func (s adviceSuite) run(t *testing.T) {
	t.Helper()
	t.Run("each has a trial", s.checkIsComplete)
	for says, try := range s.trials {
		t.Run(says, func(t *testing.T) {
			a := &trial{T: t, says: says}
			try(a)
			assert.True(t, a.cleared, "the trial never took the step")
		})
	}
}

// trial is one finding, and its next step.
type trial struct {
	*testing.T
	says string
	// args gave the finding, and output is all that they printed.
	args    []string
	output  string
	cleared bool
}

// finds runs a command that must print the advice.
func (a *trial) finds(exit int, args ...string) {
	a.Helper()
	p := run(a.T, exit, args...)
	a.args = args
	a.output = p.stdout.String() + p.stderr.String()
	require.Contains(a.T, a.output, a.says)
}

// printed gives the first group of a pattern in the finding's output.
func (a *trial) printed(pattern string) string {
	a.Helper()
	found := matches(pattern, a.output)
	require.NotEmpty(a.T, found, "%s is not in\n%s", pattern, a.output)
	return found[0]
}

// follow pastes the end of the advice's line into a shell, after the finding's command.
func (a *trial) follow(exit int) *process {
	a.Helper()
	line := a.printed(`(?m)^(.*` + regexp.QuoteMeta(a.says) + `.*)$`)
	start := strings.LastIndex(line, ": --")
	require.GreaterOrEqual(a.T, start, 0, "the advice does not end in its flags: %s", line)
	args := append([]string{"-c", `exec "$@"` + line[start+1:], "sh", self(a.T)}, a.args...)
	return a.isClearedIn(startProgram(a.T, "sh", args...).expect(a.T, exit))
}

// clears runs a command after a step that is no flag to paste. With no arguments, it is the finding's command.
func (a *trial) clears(exit int, args ...string) *process {
	a.Helper()
	if len(args) == 0 {
		args = a.args
	}
	return a.isClearedIn(run(a.T, exit, args...))
}

func (a *trial) isClearedIn(p *process) *process {
	a.Helper()
	require.NotEmpty(a.T, a.output, "the trial has no finding")
	require.NotContains(a.T, p.stdout.String()+p.stderr.String(), a.says)
	a.cleared = true
	return p
}

func (s adviceSuite) checkIsComplete(t *testing.T) {
	known := slices.Clone(s.mentions)
	for says := range s.trials {
		known = append(known, says)
	}
	var tests string
	literals := map[string]string{}
	for _, folder := range s.folders {
		tests += readLiterals(t, fixture.Path(folder), literals)
	}
	for says, test := range s.elsewhere {
		known = append(known, says)
		assert.True(t, strings.Contains(tests, "func "+test+"("), "no test is named %s", test)
	}
	// A flag that opens a message is its subject.
	namesFlag := regexp.MustCompile(`.[ (]--[a-z]`)
	for place, text := range literals {
		isKnown := slices.ContainsFunc(known, func(says string) bool { return strings.Contains(text, says) })
		assert.True(t, isKnown || !namesFlag.MatchString(text), "%s: no trial follows %q", place, text)
	}
}

// readLiterals adds the string literals of a folder's code to literals, by their place. It returns the text of its tests.
func readLiterals(t *testing.T, folder string, literals map[string]string) string {
	t.Helper()
	var tests strings.Builder
	files := token.NewFileSet()
	require.NoError(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		code, err := os.ReadFile(path)
		if err != nil || strings.HasSuffix(path, "_test.go") {
			tests.Write(code)
			return err
		}
		file, err := parser.ParseFile(files, path, code, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				text, err := strconv.Unquote(literal.Value)
				require.NoError(t, err)
				literals[files.Position(literal.Pos()).String()] = text
			}
		}
		return nil
	}))
	return tests.String()
}
