package compare_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
)

func TestAPipelinesDamageNamesItsSetting(t *testing.T) {
	kilobyte := strings.Repeat("x", 1024)
	split := kilobyte[1:] + "é, and more"
	for name, c := range map[string]struct {
		column, from, to string
		writer           diff.Tool
		want             diff.Cause
		advice           string
	}{
		"a default":            {"varchar(9) DEFAULT 'new'", null, "new", diff.ToolDebezium, diff.CauseNullAsDefault, "replace.null.with.default=false"},
		"not the default":      {"varchar(9) DEFAULT 'new'", null, "New", diff.ToolDebezium, "", ""},
		"an empty default":     {"varchar(9) DEFAULT ''", null, "", diff.ToolDebezium, diff.CauseNullAsDefault, "replace.null"},
		"the same through CSV": {"varchar(9) DEFAULT ''", null, "", "", diff.CauseEmptyNull, "--rule empty-null:db.t.v"},
		"a number":             {"decimal(6,2) DEFAULT -1.5", null, "-1.50", "", diff.CauseNullAsDefault, "keep NULL"},
		"a float":              {"float DEFAULT '1.1'", null, "1.1", "", diff.CauseNullAsDefault, "keep NULL"},
		"bits":                 {"bit(10) DEFAULT b'101'", null, "\x00\x05", "", diff.CauseNullAsDefault, "keep NULL"},
		"a time":               {"datetime(3) DEFAULT '2020-01-02 03:04:05.000'", null, "2020-01-02 03:04:05.000", "", diff.CauseNullAsDefault, "keep NULL"},
		"Debezium's double":    {"decimal(20,2)", "90071992547409931.00", "90071992547409940.00", diff.ToolDebezium, diff.CauseRoundedThroughDouble, "decimal.handling.mode=precise"},
		"Airbyte's Number":     {"decimal(20,2)", "90071992547409931.00", "90071992547409940.00", diff.ToolAirbyte, diff.CauseRoundedThroughDouble, "Number"},
		"a signed long":        {"bigint unsigned", "18446744073709551615", "-1", diff.ToolDebezium, diff.CauseUnsignedWrap, "bigint.unsigned.handling.mode=precise"},
		"a cut BLOB":           {"blob", kilobyte + "y", kilobyte, diff.ToolDMS, diff.CauseLOBCut, "LobMaxSize"},
		"half a character":     {"text", split, split[:1024], diff.ToolDMS, diff.CauseLOBCut, "LobMaxSize"},
		"a character dropped":  {"text", split, split[:1023], "", diff.CauseLOBCut, "limit for a LOB"},
		"a character replaced": {"text", split, split[:1023] + "\uFFFD", "", diff.CauseLOBCut, "limit for a LOB"},
		"cut short of a limit": {"text", kilobyte + "y", kilobyte[1:], diff.ToolDMS, diff.CauseTruncated, "Widen"},
		"a VARCHAR is no LOB":  {"varchar(2000)", kilobyte + "y", kilobyte, diff.ToolDMS, diff.CauseTruncated, "Widen"},
	} {
		declared, _, _ := strings.Cut(c.column, " DEFAULT")
		from, to := side("id int; v "+declared, "1|"+c.from), side("id int; v "+declared, "1|"+c.to)
		from.Table.CreateTable = "CREATE TABLE `t` (`id` int, `v` " + c.column + ")"
		to.Writer = c.writer
		report := compareSides(t, from, to, diff.Options{})
		require.Equal(t, diff.Mismatch, report.Verdict, name)
		causes := report.ByColumn[0].Causes
		if c.want == "" {
			assert.Empty(t, causes, name)
			continue
		}
		require.Len(t, causes, 1, name)
		assert.Equal(t, c.want, causes[0].Cause, name)
		assert.Contains(t, causes[0].Detail, c.advice, name)
	}
}

func TestOnlyAChangeLogWithNoDeleteImpliesLostDeletes(t *testing.T) {
	order := []string{"seq"}
	for name, c := range map[string]struct {
		changes *diff.Changes
		where   string
		isLost  bool
	}{
		"no delete":              {&diff.Changes{LatestBy: order, Rows: 5}, "", true},
		"one delete":             {&diff.Changes{LatestBy: order, Rows: 5, Deletes: 1}, "", false},
		"current state":          {&diff.Changes{Rows: 2}, "", false},
		"no change log":          {nil, "", false},
		"outside of the filter?": {&diff.Changes{LatestBy: order, Rows: 5}, "v < 9", false},
	} {
		from, to := side("id int; v int", "1|1"), side("id int; v int", "1|1", "2|2")
		to.Writer, to.ReadAs = diff.ToolDMS, &diff.ReadAs{Changes: c.changes}
		report := compareSides(t, from, to, diff.Options{Where: c.where})
		require.Equal(t, diff.Mismatch, report.Verdict, name)
		assert.Zero(t, report.MissedChanges(), "no log has shown one")
		if !c.isLost {
			assert.Empty(t, report.ByCause, name)
			continue
		}
		require.Len(t, report.ByCause, 1, name)
		assert.Equal(t, diff.CauseLostDelete, report.ByCause[0].Cause)
		assert.Contains(t, report.ByCause[0].Detail, "CdcInsertsOnly")
	}
}
