package doctor

import (
	"fmt"
	"strings"
)

// onRDS reports whether the server is Amazon's, where no user may set a global variable.
func (e *examination) onRDS() bool {
	return strings.Contains(e.variables["basedir"], "/rdsdbbin/") || e.variables["aurora_version"] != ""
}

func (e *examination) has(variable string) bool {
	_, found := e.variables[variable]
	return found
}

func (e *examination) grant(privileges, on string) string {
	return fmt.Sprintf("GRANT %s ON %s TO %s;", privileges, on, e.User)
}

// set gives the way to change a variable for good.
func (e *examination) set(name, value string) string {
	switch {
	case e.onRDS():
		return fmt.Sprintf("-- in the parameter group: %s = %s", name, value)
	case e.has("persisted_globals_load"):
		return fmt.Sprintf("SET PERSIST %s = %s;", name, value)
	}
	return fmt.Sprintf("SET GLOBAL %s = %s; -- and in the option file, under [mysqld]", name, value)
}

func (e *examination) restartWith(setting string) string {
	if e.onRDS() {
		return "-- in the parameter group, then reboot: " + setting
	}
	return "-- in the option file, under [mysqld], then restart: " + setting
}

func (e *examination) enableLog() string {
	switch {
	case e.has("aurora_version"):
		return e.restartWith("binlog_format = ROW")
	case e.onRDS():
		return "-- turn on automated backups, since RDS keeps a binary log only with them"
	}
	return e.restartWith("log_bin")
}

func (e *examination) enableGTIDs() []string {
	if e.onRDS() {
		return []string{e.restartWith("enforce_gtid_consistency = ON and gtid-mode = ON")}
	}
	return []string{
		"-- on every server of the topology, one step at a time, as the manual's \"Enabling GTID Transactions Online\" says:",
		e.set("enforce_gtid_consistency", "ON"), "SET GLOBAL gtid_mode = OFF_PERMISSIVE;", "SET GLOBAL gtid_mode = ON_PERMISSIVE;", e.set("gtid_mode", "ON"),
	}
}

// keepLogForAWeek gives the way to a retention of seven days.
func (e *examination) keepLogForAWeek() string {
	switch {
	case e.onRDS():
		return "CALL mysql.rds_set_configuration('binlog retention hours', 168);"
	case e.has("binlog_expire_logs_seconds"):
		return e.set("binlog_expire_logs_seconds", "604800")
	}
	return e.set("expire_logs_days", "7")
}
