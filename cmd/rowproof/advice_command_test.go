//go:build unix

package main

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

func TestAdviceOnCommands(t *testing.T) {
	trials := commandUsageTrials()
	for _, more := range []map[string]func(*trial){
		commandConnectTrials(), commandDoctorTrials(), commandBaselineTrials(), commandRestoreTrials(), commandPlanTrials(), commandServeTrials(),
	} {
		maps.Copy(trials, more)
	}
	adviceSuite{
		folders: []string{
			"baseline", "restore", "internal/repair", "internal/mysql/conn", "internal/mysql/load", "internal/mysql/optionfile",
			"internal/app/cli", "internal/app/config", "internal/app/doctor", "internal/app/server", "internal/app/plan", "internal/app/claim", "internal/app/shelf",
		},
		trials: trials,
		elsewhere: map[string]string{
			// The tests' servers are all on this machine, where doctor asks for no certificate.
			"verify the server's certificate": "TestAnUnverifiedCertificateIsAGap",
		},
		mentions: slices.Concat(commandHelpTexts(), commandFlagConflicts(), []string{
			"as --recompute allows", "was begun with another --", "a dump made with --no-data",
			"counts towards --max-delay", "a time in --since or --at", "may need --lock",
			"cross the network in the clear", "there is both a --token-file",
			"mysql --local-infile", "--server URL --catalog",
		}),
	}.run(t)
}

// commandHelpTexts are pieces of the descriptions of commands and flags, and of the examples.
func commandHelpTexts() []string {
	return []string{
		"Exit codes", "  rowproof ", "With --source, also compare", "a dump made with --skip-tz-utc", "(default: --location)",
	}
}

// commandFlagConflicts say which flags go together.
func commandFlagConflicts() []string {
	return []string{
		" needs --", "cannot be empty", "cannot go with a lower --min-proved", "so it takes no --", "so --all takes --format",
		"--dump-time-zone and --unlocked-dump are for a dump", "--max-jobs and --timeout must be", "--tls-cert and --tls-key",
	}
}

// commandWithFile is like follow, for advice that ends in a flag and FILE, which only the user can name.
func (a *trial) commandWithFile(exit int, file string) *process {
	a.Helper()
	flag := a.printed(regexp.QuoteMeta(a.says) + `.*?(--[a-z-]+) FILE\n`)
	return a.clears(exit, append(slices.Clone(a.args), flag, file)...)
}

func commandUsageTrials() map[string]func(*trial) {
	dump := fixture.Path("examples/shop-dump")
	return map[string]func(*trial){
		"Did you mean --": func(a *trial) {
			a.finds(2, "diff", dump, dump, "--tabel", "orders")
			a.clears(0, "diff", dump, dump, a.printed(`Did you mean (\S+)\?`), "orders")
		},
		". Did you mean ": func(a *trial) {
			a.finds(2, "dif", dump, dump)
			assert.Equal(a, 1, strings.Count(a.output, "\n"))
			a.clears(0, a.printed(`Did you mean (\S+)\?`), dump, dump)
		},
		"See the commands": func(a *trial) {
			a.finds(2, "backup")
			help := a.clears(0, strings.Fields(a.printed(`: rowproof (.*)`))...).stdout.String()
			assert.Regexp(a, "(?s)Prove a backup.*Restore one.*Audit a CDC pipeline.*Check a replica.*Compare a migration.*Call it from Go.*Usage:", help)
		},
		"See the flags": func(a *trial) {
			a.finds(2, "verify", "x", "--hostname", "db")
			assert.Contains(a, a.clears(0, strings.Fields(a.printed(`: rowproof (.*)`))...).stdout.String(), "--source SOURCE")
		},
		"For examples": func(a *trial) {
			for _, args := range [][]string{{"diff", dump}, {"serve", dump}} {
				a.finds(2, args...)
				assert.Contains(a, a.follow(0).stdout.String(), "Examples:")
			}
		},
		"To run with no time limit": func(a *trial) {
			a.finds(2, "diff", dump, dump, "--timeout", "1ns")
			a.follow(0)
		},
		"cannot be negative. To list all": func(a *trial) {
			a.finds(2, "diff", dump, dump, "--max-differences", "-1")
			a.follow(0)
		},
		"To allow the least delay": func(a *trial) {
			s := fleet.One(a.T)
			a.finds(2, "verify", s.URL(s.Database(a, oneTable)), "--source", s.URL(s.Database(a, oneTable)), "--max-delay", "0")
			a.follow(0)
		},
		"under options, which takes the names of flags": func(a *trial) {
			config := func(field string) string {
				return fixture.Folder(a, map[string]string{"c": "options:\n  " + field + ": 1\n"}) + "/c"
			}
			a.finds(2, "diff", dump, dump, "--config", config("treads"))
			a.clears(0, "diff", dump, dump, "--config", config(a.printed(`(\w+)\W*\n$`)))
		},
		"give this run its own --": func(a *trial) {
			snapshot := commandSnapshotOf(a, dump)
			a.Setenv("ROWPROOF_OUTPUT", filepath.Join(a.TempDir(), "result"))
			run(a.T, 0, "verify", snapshot)
			a.finds(0, "diff", dump, dump)
			own := filepath.Join(a.TempDir(), "own")
			a.clears(0, "diff", dump, dump, a.printed(`its own (--\S+)`), own)
			assert.FileExists(a, own)
		},
	}
}
