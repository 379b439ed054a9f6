//go:build unix

package main

import (
	"strings"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

func commandPlanTrials() map[string]func(*trial) {
	ofFile := func(definitions string, flags ...string) func(*trial) {
		return func(a *trial) {
			file := fixture.Folder(a, map[string]string{"tables.sql": definitions}) + "/tables.sql"
			a.finds(2, append([]string{"plan", file, "out"}, flags...)...)
			a.follow(0)
		}
	}
	return map[string]func(*trial){
		"To plan one schema at a time": ofFile("CREATE TABLE crm.t (id INT); CREATE TABLE shop.t (id INT);"),
		"To leave it for another plan": ofFile(
			"CREATE TABLE "+strings.Repeat("a", 63)+" (id INT); CREATE TABLE "+strings.Repeat("A", 63)+" (id INT);", "--from", "mysql", "--to", "postgres"),
		"has the nested type":      ofFile("CREATE TABLE t (id INT, `the tags` ARRAY<STRING>);"),
		"do not both have Parquet": ofFile("CREATE TABLE t (id INT);", "--to", "mysql", "--extract-format", "parquet"),
		"To plan from this server": func(a *trial) {
			s := fleet.One(a.T)
			a.finds(2, "plan", s.URL(s.Database(a, oneTable)), "out", "--from", "postgres")
			a.follow(0)
		},
	}
}
