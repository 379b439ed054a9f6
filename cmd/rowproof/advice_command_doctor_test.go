//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/app/doctor"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// commandClosesGap runs each line that doctor prints under the finding, as it is printed.
func (a *trial) commandClosesGap(s *testserver.Server, source string) {
	a.Helper()
	a.finds(0, "doctor", source)
	var found doctor.Report
	require.NoError(a, json.Unmarshal(run(a.T, 0, "doctor", source, "--format", "json").stdout.Bytes(), &found))
	i := slices.IndexFunc(found.Findings, func(f doctor.Finding) bool { return strings.Contains(f.Detail, a.says) })
	require.GreaterOrEqual(a, i, 0)
	for _, line := range found.Findings[i].Fix {
		assert.Contains(a, a.output, " "+line+"\n")
		if strings.HasPrefix(line, "SET PERSIST") {
			a.Cleanup(func() { s.Exec(a, "RESET PERSIST") })
		}
		if !strings.HasPrefix(line, "--") {
			// Some servers take a comment after the semicolon for a second, empty statement. The mysql client drops it.
			statement, _, _ := strings.Cut(line, "; --")
			s.Exec(a, statement)
		}
	}
	a.clears(0)
}

func commandDoctorTrials() map[string]func(*trial) {
	// In a grant, $ stands for the database.
	ofUser := func(script string, grants ...string) func(*trial) {
		return func(a *trial) {
			s := fleet.One(a.T)
			db := s.Database(a, script)
			var own []string
			for _, grant := range grants {
				own = append(own, strings.ReplaceAll(grant, "$", db))
			}
			a.commandClosesGap(s, s.User(a, db, own...))
		}
	}
	ofSetting := func(name, value string) func(*trial) {
		return func(a *trial) {
			s := fleet.One(a.T)
			db := s.Database(a, oneTable)
			s.Global(a, name, value)
			a.commandClosesGap(s, s.URL(db))
		}
	}
	return map[string]func(*trial){
		"the user may not read the binary log": ofUser(oneTable, "SELECT ON $.*"),
		"is not allowed, and most runs":        ofUser(oneTable, "SELECT ON $.*"),
		"the user cannot see every table":      ofUser(oneTable+"; CREATE TABLE hidden LIKE t", "SELECT ON $.t"),
		"may not read every column":            ofUser(oneTable, "SELECT (id), INSERT ON $.t"),
		"the user can read no table":           ofUser(oneTable, "INSERT ON $.*"),
		"have no unique NOT NULL key":          ofUser("CREATE TABLE bag (v INT)", "SELECT ON $.*"),
		"have no transactions":                 ofUser("CREATE TABLE t (id INT PRIMARY KEY) ENGINE = MyISAM", "SELECT ON $.*"),
		"changes are logged without their":     ofSetting("binlog_format", "'STATEMENT'"),
		"only parts of rows are logged":        ofSetting("binlog_row_image", "'MINIMAL'"),
		"kept for 24 hours": func(a *trial) {
			if fleet.One(a.T).MySQL57() {
				ofSetting("expire_logs_days", "1")(a)
				return
			}
			ofSetting("binlog_expire_logs_seconds", "86400")(a)
		},
		"gets no exact position": func(a *trial) {
			commandMySQL(a)
			s := testserver.Start(a, "--gtid-mode=OFF", "--enforce-gtid-consistency=OFF")
			db := s.Database(a, oneTable)
			a.commandClosesGap(s, s.User(a, db, "SELECT ON "+db+".*"))
		},
		"more. To list all": func(a *trial) {
			s := fleet.One(a.T)
			var script strings.Builder
			for i := range 11 {
				fmt.Fprintf(&script, "CREATE TABLE bag%02d (v INT);", i)
			}
			a.finds(0, "doctor", s.URL(s.Database(a, script.String())))
			assert.NotContains(a, a.output, "bag10")
			assert.Contains(a, a.follow(0).stdout.String(), "bag10")
		},
	}
}
