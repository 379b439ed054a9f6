package report_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/verdict"
)

func sample(t *testing.T) *diff.Report {
	t.Helper()
	long := strings.Repeat("é", 100)
	var r diff.Report
	require.NoError(t, json.Unmarshal([]byte(`{"check": "diff", "tables": [
		{"schema": "db", "table": "fine", "verdict": "match", "coverage": {"mode": "full"}, "target": {"rows": 1}},
		{"schema": "db", "table": "t", "verdict": "mismatch", "reason": "rows-differ", "detail": "1 changed", "coverage": {"mode": "full"},
		 "source": {"rows": 1200}, "target": {"rows": 1199}, "key": ["id"], "columns": ["id", "v"],
		 "counts": {"unchanged": 1190, "ambiguous_keys": 1}, "by_column": [{"column": "v", "cells": 7}], "difference_count": 9,
		 "differences": [
		  {"kind": "changed", "key": ["1"], "cells": [
		    {"column": "v", "source": null, "target": "NULL"},
		    {"column": "v", "source": "", "target": " "},
		    {"column": "v", "source": "1", "target": "1 "},
		    {"column": "v", "source": "a\u001b[2J\n", "target": "a\u00a0"},
		    {"column": "v", "source": "\u00e9", "target": "e\u0301"},
		    {"column": "v", "source": "`+long+`a`+long+`", "target": "`+long+`b"}]},
		  {"kind": "source_only", "key": ["2"], "row": ["2", "x"]},
		  {"kind": "ambiguous", "key": ["3"], "source_rows": 2, "target_rows": 0}]}]}`), &r))
	verdict.Conclude(&r)
	return &r
}

func TestTextShowsEveryDifferenceVisibly(t *testing.T) {
	var plain, coloured bytes.Buffer
	require.NoError(t, report.Verdicts(&plain, sample(t), false))
	lead := strings.Repeat("é", 24)
	assert.Equal(t, `mismatch: 2 tables checked: 1 mismatch, 1 match

mismatch  db.t     1,200 → 1,199 rows  rows-differ
            1 changed
match     db.fine              1 row

db.t, by id: 9 differences, 1,190 unchanged, 1 ambiguous key
  v  7 changed

  changed      id=1
      v  source  NULL
         target  "NULL"
      v  source  ""
         target  " "
      v  source  1
         target  "1 "
      v  source  "a\x1b[2J\n"
         target  "a\u00a0"
      v  source  "\u00e9"
         target  "e\u0301"
      v  source  …"`+lead+`a`+strings.Repeat("é", 47)+`"…  (201 characters)
         target  …"`+lead+`b"  (101 characters)
  source only  id=2  v="x"
  ambiguous    id=3  (2 rows in the source, 0 in the target)
  and 6 more. To list them all: --max-differences 0
`, plain.String())

	require.NoError(t, report.Verdicts(&coloured, sample(t), true))
	assert.Contains(t, coloured.String(), "\x1b[31m")
	assert.NotContains(t, coloured.String(), "\x1b[2J")
}

func TestAPartialMatchSaysSoFirst(t *testing.T) {
	for want, coverage := range map[string]diff.Coverage{
		"match (sampled 1%):": {Mode: diff.ModeSample, Fraction: 0.01}, "match (counts only):": {Mode: diff.ModeCount}, "match:": {Mode: diff.ModeFull},
	} {
		r := diff.Report{Tables: []diff.TableReport{{Verdict: diff.Match, Coverage: coverage}}}
		verdict.Conclude(&r)
		var out bytes.Buffer
		require.NoError(t, report.Verdicts(&out, &r, false))
		assert.True(t, strings.HasPrefix(out.String(), want), out.String())
	}
}

func TestStreamedJSONIsTheReport(t *testing.T) {
	failed := &diff.Report{Error: "no manifest"}
	verdict.Conclude(failed)
	for _, r := range []*diff.Report{sample(t), failed} {
		var streamed bytes.Buffer
		require.NoError(t, report.VerdictsJSON(&streamed, r))
		whole, err := json.Marshal(r)
		require.NoError(t, err)
		assert.JSONEq(t, string(whole), streamed.String())
	}
}
