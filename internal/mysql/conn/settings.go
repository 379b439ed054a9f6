package conn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// LockWaitSeconds is how long a session waits behind another's table lock. MySQL would wait for a year.
const LockWaitSeconds = "120"

// setting is a session variable and the SQL of the value that a scan needs.
type setting struct{ name, value string }

// longestTimeout is the longest timeout, in seconds, that every platform accepts.
const longestTimeout = "2147483"

func scanSettings(version string) []setting {
	settings := []setting{
		// These decide the bytes of a value.
		{"time_zone", "'+00:00'"},
		{"sql_mode", "''"},
		{"character_set_results", "'binary'"},
		// These decide how the server reads our statements.
		{"character_set_client", "'utf8mb4'"},
		{"collation_connection", "'utf8mb4_general_ci'"},
		{"autocommit", "1"},
		// These would cut a scan short; the first does so without an error.
		{"sql_select_limit", "18446744073709551615"},
		{"max_join_size", "18446744073709551615"},
		{"sql_big_selects", "1"},
		{"lock_wait_timeout", LockWaitSeconds},
	}
	const repeatableRead = "'REPEATABLE-READ'"
	if strings.Contains(version, "MariaDB") {
		return append(settings,
			setting{"tx_isolation", repeatableRead},
			setting{"max_statement_time", "0"},
			setting{"idle_transaction_timeout", "0"},
			setting{"idle_readonly_transaction_timeout", "0"})
	}
	settings = append(settings, setting{"max_execution_time", "0"})
	if strings.HasPrefix(version, "5.") {
		// Aurora 2, and MySQL before 5.7.20, have no transaction_isolation.
		return append(settings, setting{"tx_isolation", repeatableRead})
	}
	settings = append(settings,
		setting{"transaction_isolation", repeatableRead},
		// Cached table sizes can be a day old, and refreshing the cache is a write.
		setting{"information_schema_stats_expiry", "0"})
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err == nil && slices.Compare([]int{major, minor, patch}, []int{8, 0, 30}) >= 0 {
		// Off, it hides a generated invisible primary key, which holds data like any column.
		settings = append(settings, setting{"show_gipk_in_create_table_and_information_schema", "1"})
	}
	return settings
}

// configure applies the scan's settings and, on a borrowed connection, notes how to undo them.
func (s *Session) configure(ctx context.Context) error {
	version, err := s.Values(ctx, "CAST(VERSION() AS BINARY)")
	if err != nil {
		return err
	}
	if err := checkVersion(version[0]); err != nil {
		return err
	}
	s.MariaDB = strings.Contains(version[0], "MariaDB")
	settings := scanSettings(version[0])
	if s.own == nil {
		found, err := s.current(ctx, append(s.timeouts(), settings...))
		if err != nil {
			return err
		}
		s.restore = setStatement(found)
		s.address.patience = patienceOf(found[0].value)
	}
	return s.Exec(ctx, setStatement(append(settings, s.timeouts()...)))
}

// timeouts have the server drop the session if we freeze. The first is wait_timeout.
func (s *Session) timeouts() []setting {
	patience := s.address.patienceSeconds()
	return []setting{{"wait_timeout", patience}, {"net_write_timeout", patience}}
}

// current reads the session's values of the given settings, as SQL.
func (s *Session) current(ctx context.Context, settings []setting) ([]setting, error) {
	variables := make([]string, len(settings))
	for i, each := range settings {
		// Without COALESCE, MySQL 5.7 casts the largest unsigned number to -1.
		variables[i] = "CAST(COALESCE(@@session." + each.name + ") AS BINARY)"
	}
	values, err := s.Values(ctx, variables...)
	if err != nil {
		return nil, err
	}
	found := make([]setting, len(settings))
	for i, each := range settings {
		found[i] = setting{each.name, sqltext.String(values[i])}
		switch {
		case each.name == "character_set_results" && values[i] == "":
			found[i].value = "NULL"
		case values[i] != "" && strings.Trim(values[i], "0123456789.") == "":
			found[i].value = values[i]
		}
	}
	return found, nil
}

func setStatement(settings []setting) string {
	assignments := make([]string, len(settings))
	for i, each := range settings {
		assignments[i] = "@@session." + each.name + " = " + each.value
	}
	return "SET " + strings.Join(assignments, ", ")
}
