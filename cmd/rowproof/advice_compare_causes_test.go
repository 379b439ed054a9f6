//go:build unix

package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

// comparedInstants has two times that Parquet marks as UTC, and comparedClocks has one with no zone.
type comparedInstants struct {
	ID    int32     `parquet:"id"`
	At    time.Time `parquet:"at,timestamp(microsecond)"`
	Other time.Time `parquet:"other,timestamp(microsecond)"`
}

type comparedClocks struct {
	ID int32     `parquet:"id"`
	At time.Time `parquet:"at,timestamp(microsecond:local)"`
}

type comparedSigned struct {
	ID int32 `parquet:"id"`
	V  int32 `parquet:"v"`
}

func comparedHour(month time.Month, hour int) time.Time {
	return time.Date(2026, month, 15, hour, 0, 0, 0, time.UTC)
}

const (
	comparedNoons     = "(1, '2026-01-15 12:00:00'), (2, '2026-07-15 12:00:00')"
	comparedNoonPairs = "(1, '2026-01-15 12:00:00', '2026-01-15 12:00:00'), (2, '2026-07-15 12:00:00', '2026-07-15 12:00:00')"
)

func comparedCauseTrials() map[string]func(*trial) {
	return map[string]func(*trial){
		"To accept that: --rule": comparedRuleTrial,
		" --rule ": func(a *trial) { // a typed rule replaces the file's, which must not come back as a finding
			from, to := comparedPair(a.T, "v TEXT, w TEXT", "(1, 'a ', 'x')", "(1, 'a', 'X')")
			config := fixture.Folder(a.T, map[string]string{"c.yaml": "options: {rule: ['case-fold:w']}"}) + "/c.yaml"
			a.finds(1, "diff", from, to, "--config", config)
			a.follow(0)
		},
		"to this table's rules in the config file": func(a *trial) {
			from, to := comparedPair(a.T, "v TEXT, w TEXT", "(1, 'a ', 'x')", "(1, 'a', 'X')")
			config := fixture.Folder(a.T, map[string]string{"c.yaml": "tables: {t: {rules: ['case-fold:w']}}"}) + "/c.yaml"
			a.finds(1, "diff", from, to, "--config", config)
			added := a.printed(`add (\S+) to this table`)
			require.NoError(a, os.WriteFile(config, []byte("tables: {t: {rules: ['case-fold:w', '"+added+"']}}"), 0o600))
			a.clears(0)
		},
		"as unsigned: --as": func(a *trial) {
			a.finds(1, "diff", comparedTable(a.T, "v INT UNSIGNED", "(1, 4294967295), (2, 7)"), comparedExport(a.T, comparedSigned{1, -1}, comparedSigned{2, 7}))
			a.follow(0)
		},
		"in that zone: --target-time-zone": func(a *trial) {
			spark := comparedExport(a.T, comparedInstants{1, comparedHour(1, 17), comparedHour(1, 17)}, comparedInstants{2, comparedHour(7, 16), comparedHour(7, 16)})
			a.finds(1, "diff", comparedTable(a.T, "at DATETIME, other DATETIME", comparedNoonPairs), spark)
			a.follow(0)

			connection := comparedExport(a.T, comparedClocks{1, comparedHour(1, 13)}, comparedClocks{2, comparedHour(7, 14)})
			a.finds(1, "diff", comparedTable(a.T, "at TIMESTAMP NULL", comparedNoons), connection)
			assert.Contains(a, a.output, "Europe/Berlin")
			a.follow(0)
		},
		" --as ": func(a *trial) { // the zone must not shift a column that is right
			half := comparedExport(a.T, comparedInstants{1, comparedHour(1, 17), comparedHour(1, 12)}, comparedInstants{2, comparedHour(7, 16), comparedHour(7, 12)})
			a.finds(1, "diff", comparedTable(a.T, "at DATETIME, other TIMESTAMP NULL", comparedNoonPairs), half)
			a.says = "in that zone" // a note repeats --as
			a.follow(0)
		},
	}
}

// comparedRuleTrial takes the rule of each cause that has one.
func comparedRuleTrial(a *trial) {
	const noon = "'2026-01-01 12:00:00"
	for _, c := range []struct{ cause, fromType, toType, from, to string }{
		{"rounded", "DECIMAL(9,4)", "DECIMAL(9,2)", "1.2351", "1.24"},
		{"float6", "FLOAT", "DOUBLE", "1.2345678", "1.23457"},
		{"boolean-collapse", "TINYINT(1)", "TINYINT(1)", "5", "1"},
		{"zero-date", "DATE", "DATE", "'0000-00-00'", "NULL"},
		{"empty-null", "TEXT", "TEXT", "''", "NULL"},
		{"time-precision", "DATETIME(6)", "DATETIME(3)", noon + ".123456'", noon + ".123'"},
		{"padded", "TEXT", "TEXT", "'a'", "'a  '"},
		{"trimmed", "TEXT", "TEXT", "' a '", "'a'"},
	} {
		const name = "`it's $a, b*` "
		a.finds(1, "diff", comparedTable(a.T, name+c.fromType, "(1, "+c.from+")"), comparedTable(a.T, name+c.toType, "(1, "+c.to+")"))
		assert.Contains(a, a.output, "1 "+c.cause+": ")
		a.follow(0)
	}
}

func TestACausesRuleLoosensNoOtherTable(t *testing.T) {
	s := fleet.One(t)
	database := func(value string) string {
		return s.URL(s.Database(t, "CREATE TABLE a (id INT PRIMARY KEY, v TEXT); INSERT INTO a VALUES (1, '"+value+"'); CREATE TABLE b LIKE a; INSERT INTO b SELECT * FROM a"))
	}
	from, to := database("x "), database("x")
	rules := matches(`(?m): --rule (\S+)$`, run(t, 1, "diff", from, to).stdout.String())
	require.Len(t, rules, 2)
	assert.Contains(t, run(t, 1, "diff", from, to, "--rule", rules[0]).stdout.String(), "1 mismatch, 1 match")
	run(t, 0, "diff", from, to, "--rule", rules[0], "--rule", rules[1])
}

func TestACauseNamesNoFlagThatWouldNotClearIt(t *testing.T) {
	const shifted = "(1, '2026-01-15 17:00:00'), (2, '2026-07-15 16:00:00')"
	winter, summer := comparedInstants{1, comparedHour(1, 17), comparedHour(1, 17)}, comparedInstants{2, comparedHour(7, 16), comparedHour(7, 16)}
	right := comparedInstants{2, comparedHour(7, 12), comparedHour(7, 12)}
	noons := comparedTable(t, "at DATETIME, other DATETIME", comparedNoonPairs)
	for name, c := range map[string]struct {
		cause, from, to string
		flags           []string
	}{
		"two servers": {"time-zone-shift", comparedTable(t, "at TIMESTAMP NULL", comparedNoons), comparedTable(t, "at TIMESTAMP NULL", shifted), nil},
		"a DATETIME with no zone": {
			"time-zone-shift", comparedTable(t, "at DATETIME", comparedNoons),
			comparedExport(t, comparedClocks{1, comparedHour(1, 17)}, comparedClocks{2, comparedHour(7, 16)}), nil,
		},
		"only some rows are shifted":  {"time-zone-shift", noons, comparedExport(t, winter, right), nil},
		"only some cells are shifted": {"time-zone-shift", noons, comparedExport(t, winter, comparedInstants{2, summer.At, right.Other}), nil},
		"a zone is given already":     {"time-zone-shift", noons, comparedExport(t, winter, summer), []string{"--target-time-zone", "Asia/Tokyo"}},
		"the export is the source":    {"time-zone-shift", comparedExport(t, winter, summer), noons, nil},
		"a server's signed column":    {"unsigned-wrap", comparedTable(t, "v INT UNSIGNED", "(1, 4294967295)"), comparedTable(t, "v INT", "(1, -1)"), nil},
		"a wrap in fewer bits":        {"unsigned-wrap", comparedTable(t, "v INT UNSIGNED", "(1, 200)"), comparedExport(t, comparedSigned{1, -56}), nil},
		"a time that was rounded up": {
			"time-precision", comparedTable(t, "v TIME(6)", "(1, '12:00:00.123756')"), comparedTable(t, "v TIME(3)", "(1, '12:00:00.124')"), nil,
		},
		"a name that cannot be pasted": {"trimmed", comparedTable(t, "`a\tb` TEXT", "(1, 'a ')"), comparedTable(t, "`a\tb` TEXT", "(1, 'a')"), nil},
	} {
		lines := matches(`(?m)\d `+c.cause+`: (.*)$`, run(t, 1, append([]string{"diff", c.from, c.to}, c.flags...)...).stdout.String())
		require.NotEmpty(t, lines, name)
		for _, line := range lines {
			assert.NotContains(t, line, "--", name)
			assert.Equal(t, 1, strings.Count(line, ". "), "%s: one fact, and the writer's fix: %s", name, line)
		}
	}
}
