package cause_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare/cause"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

func diagnose(t *testing.T, declared string) *cause.Diagnosis {
	t.Helper()
	parsed, err := mysqltext.ParseType(declared, "utf8mb4")
	require.NoError(t, err)
	return cause.New(cause.Column{Name: "c", Reference: "t.c", Source: &parsed, Target: &parsed, Declared: declared})
}

func TestACauseIsNamedOnlyIfItGivesTheVeryValue(t *testing.T) {
	for _, c := range []struct {
		declared, from, to, nearMiss string
		want                         diff.Cause
	}{
		{"bigint", "9007199254740993", "9007199254740992", "9007199254740994", diff.CauseRoundedThroughDouble},
		{"int unsigned", "4294967295", "-1", "-2", diff.CauseUnsignedWrap},
		{"decimal(9,4)", "1.2351", "1.2400", "1.2500", diff.CauseRounded},
		{"tinyint(1)", "5", "1", "2", diff.CauseBooleanCollapse},
		{"datetime(6)", "2026-01-01 00:00:00.123456", "2026-01-01 00:00:00.123000", "2026-01-01 00:00:00.122000", diff.CauseTimePrecision},
		{"datetime", "2026-01-01 12:00:00", "2026-01-01 17:30:00", "2026-01-01 17:31:00", diff.CauseTimeZoneShift},
		{"date", "2026-02-30", "2026-03-02", "2026-03-01", diff.CauseDateRollover},
		{"time", "25:00:00", "01:00:00", "01:00:01", diff.CauseTimeWrap},
		{"enum('a','b')", "b", "2", "1", diff.CauseEnumIndex},
		{"text", "é", "Ã©", "Ã¨", diff.CauseMojibake},
		{"text", "a😀", "a?", "b?", diff.CauseReplacementCharacter},
		{"blob", "abc", "YWJj", "YWJk", diff.CauseBase64},
	} {
		d := diagnose(t, c.declared)
		assert.Equal(t, c.want, d.Add([]byte(c.from), []byte(c.to)), c.from)
		assert.Empty(t, d.Add([]byte(c.from), []byte(c.nearMiss)), c.from)

		counts := d.Counts(cause.Run{})
		require.Len(t, counts, 1, c.from)
		assert.EqualValues(t, 1, counts[0].Cells)
		assert.NotEmpty(t, counts[0].Detail, "%s has no advice", c.want)
	}
}

func TestAZoneIsNamedOnlyIfItExplainsEveryShift(t *testing.T) {
	d := diagnose(t, "datetime")
	d.Add([]byte("2026-01-15 12:00:00"), []byte("2026-01-15 07:00:00"))
	d.Add([]byte("2026-07-15 12:00:00"), []byte("2026-07-15 08:00:00"))
	assert.Contains(t, d.Counts(cause.Run{})[0].Detail, "America/New_York")

	d.Add([]byte("2026-07-16 12:00:00"), []byte("2026-07-16 21:00:00"))
	assert.NotContains(t, d.Counts(cause.Run{})[0].Detail, "America/New_York")
}

func TestARuleIsNamedOnlyIfItAcceptsEveryCell(t *testing.T) {
	const noon = "2026-01-01 12:00:00"
	for name, c := range map[string]struct {
		declared string
		cells    [][2]string
		want     string
	}{
		"rounded to cents":    {"decimal(9,4)", [][2]string{{"1.5004", "1.5000"}, {"1.2351", "1.2400"}}, "round=2"},
		"rounded unalike":     {"decimal(9,4)", [][2]string{{"1.2351", "1.2400"}, {"1.2351", "1.0000"}}, ""},
		"a time cut":          {"datetime(6)", [][2]string{{noon + ".123456", noon + ".123000"}}, "time-precision=3"},
		"a time rounded up":   {"datetime(6)", [][2]string{{noon + ".123456", noon + ".123000"}, {noon + ".123756", noon + ".124000"}}, ""},
		"spaces dropped":      {"text", [][2]string{{"a ", "a"}}, "trim"},
		"a tab dropped":       {"text", [][2]string{{"a\t", "a"}}, ""},
		"a zero date as 1970": {"date", [][2]string{{"0000-00-00", "1970-01-01"}}, ""},
		"a boolean":           {"tinyint(1)", [][2]string{{"5", "1"}}, "bool"},
	} {
		d := diagnose(t, c.declared)
		for _, cell := range c.cells {
			d.Add([]byte(cell[0]), []byte(cell[1]))
		}
		counts := d.Counts(cause.Run{})
		require.Len(t, counts, 1, name)
		assert.Equal(t, c.want, counts[0].Rule, name)
		if c.want == "" {
			assert.NotContains(t, counts[0].Detail, "--rule", name)
		} else {
			assert.Contains(t, counts[0].Detail, "--rule "+c.want+":t.c", name)
		}
	}
}
