//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
)

// lostChange gives a copy that lacks one update of its source's.
func lostChange(t *testing.T) (copied, source string) {
	const table = "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2)"
	s := fleet.One(t)
	copied, source = s.URL(s.Database(t, table)), s.URL(s.Database(t, table+"; UPDATE t SET v = 9 WHERE id = 2"))
	time.Sleep(10 * time.Millisecond)
	return copied, source
}

func TestTheFlagsOfAHorizon(t *testing.T) {
	copied, source := lostChange(t)
	check := func(exit int, flags ...string) string {
		p := run(t, exit, append([]string{"verify", copied, "--source", source}, flags...)...)
		return p.stdout.String() + p.stderr.String()
	}
	assert.Regexp(t, `(?s)copy-behind.*To accept this delay: --max-delay \d+m`, check(3))
	assert.Regexp(t, `^match: 1 table, 2 rows, equal to the source as it was\n`, check(0, "--max-delay", "10m"))
	assert.Regexp(t, `(?s)\ngap: 1 row missed \S+ \(binlog\.\d+:\d+, \S+\)\. Replay from binlog.*changed +id=2\n +missed-change: the copy lacks `, check(1, "--max-delay", "1ms"))
	assert.NotContains(t, check(1, "--max-delay", "1ms", "--look-back", "0"), "missed-change")
	check(1, "--since", time.Now().Format(time.RFC3339Nano))

	assert.Contains(t, check(2, "--max-delay", "0"), "cannot be 0")
	assert.Contains(t, check(2, "--max-delay", "1m", "--since", "0-1-1"), "Give one of them")
	assert.Contains(t, check(2, "--since", "2026-01-31"), "Add a time")
	assert.Contains(t, run(t, 2, "verify", "snapshot", "--max-delay", "1m").stderr.String(), "--max-delay needs --source")

	t.Setenv("ROWPROOF_MAX_DELAY", "10m")
	check(0)
	check(1, "--since", time.Now().Format(time.RFC3339Nano))
}

func TestTheServerAuditsACopyThatLags(t *testing.T) {
	copied, source := lostChange(t)
	s := serve(t, fmt.Sprintf("sides:\n  copy: %s\n  source: %s\n", copied, source), "--source", "source", "--max-delay", "1h", "--look-back", "2h")
	var report diff.Report
	require.NoError(t, json.Unmarshal([]byte(s.post(200, "/v1/verify", `{"snapshot": "copy"}`)), &report))
	assert.True(t, report.Equal)
	assert.Positive(t, *report.LagSeconds)

	time.Sleep(time.Second)
	require.NoError(t, json.Unmarshal([]byte(s.post(200, "/v1/verify", `{"snapshot": "copy", "max_delay_seconds": 1}`)), &report))
	assert.Equal(t, diff.Mismatch, report.Verdict)
	assert.Len(t, report.Gaps, 1)

	s.post(403, "/v1/verify", `{"snapshot": "copy", "max_delay_seconds": 3601}`)
	s.post(403, "/v1/verify", `{"snapshot": "copy", "look_back_seconds": 7201}`)
	s.post(400, "/v1/verify", `{"snapshot": "copy", "since": "0-1-1"}`)
	assert.Equal(t, "diff mismatch", s.verdict("/v1/diff", `{"source": "source", "target": "copy"}`), "the operator's horizon is no part of a diff")
}
