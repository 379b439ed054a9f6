package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
)

// The statements may be pasted into a session that goes on, so its settings are put back.
const (
	saveSettings = "SET @rowproof_client = @@character_set_client, @rowproof_results = @@character_set_results, @rowproof_collation = @@collation_connection,\n" +
		"  @rowproof_zone = @@time_zone, @rowproof_mode = @@sql_mode, @rowproof_keys = @@foreign_key_checks, @rowproof_log = @@sql_log_bin;"
	restoreSettings = "SET character_set_client = @rowproof_client, character_set_results = @rowproof_results, collation_connection = @rowproof_collation,\n" +
		"  time_zone = @rowproof_zone, sql_mode = @rowproof_mode, foreign_key_checks = @rowproof_keys;"
)

// A client goes on after an error in pasted text. So a check that fails also makes the session read-only, until the end.
const (
	runGuard   = "PREPARE rowproof FROM @rowproof_guard; EXECUTE rowproof; DEALLOCATE PREPARE rowproof;"
	readOnlyIf = "SET @rowproof_guard = IF(%s, 'SET SESSION TRANSACTION READ ONLY', 'DO 0'); " + runGuard
	liftGuard  = "SET @rowproof_guard = REPLACE(@rowproof_guard, 'ONLY', 'WRITE'); " + runGuard
)

func (mysql) session() []string {
	return []string{"SET NAMES utf8mb4;", "SET time_zone = '+00:00', sql_mode = '" + strictMode + "';"}
}

func (m mysql) frame(tables []*Table) frame {
	f := frame{before: append([]string{saveSettings}, m.session()...), after: []string{restoreSettings}}
	// Without foreign keys, the tables' order is free, and no delete cascades to rows that are right.
	f.before = append(f.before, "SET foreign_key_checks = 0;")
	if slices.ContainsFunc(tables, func(t *Table) bool { return t.conditions.Unlogged }) {
		f.before = append(f.before,
			"-- The other servers do not share these differences, and the logged changes could stop their replication.",
			"SET sql_log_bin = 0; "+fmt.Sprintf(readOnlyIf, "@@sql_log_bin"))
		f.after = append(f.after, "SET sql_log_bin = @rowproof_log; "+liftGuard)
	}
	if triggered := unseenTriggers(tables); triggered != "" {
		f.before = append(f.before,
			"SET @rowproof_triggers = EXISTS (SELECT 1 FROM information_schema.TRIGGERS WHERE "+triggered+");",
			"SET sql_mode = IF(@rowproof_triggers, 'rowproof: the repair would fire triggers. To allow that: --repair-allow triggers', @@sql_mode);",
			fmt.Sprintf(readOnlyIf, "@rowproof_triggers"))
		f.after = append(f.after, liftGuard)
	}
	return f
}

// unseenTriggers gives the condition for the triggers that would fire in a copy that was not opened.
func unseenTriggers(tables []*Table) string {
	var conditions []string
	for _, t := range tables {
		if !t.conditions.Unseen || t.allows(diff.RiskTriggers) {
			continue
		}
		schema := "DATABASE()"
		if t.target.Schema != "" {
			schema = mysqlText([]byte(t.target.Schema))
		}
		conditions = append(conditions, fmt.Sprintf("EVENT_OBJECT_SCHEMA = %s AND EVENT_OBJECT_TABLE = %s AND EVENT_MANIPULATION IN ('%s')",
			schema, mysqlText([]byte(t.target.Table)), strings.Join(t.events(), "', '")))
	}
	return strings.Join(conditions, "\n  OR ")
}
