package rewind

import (
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// Unrelated says that the position is from another server's log. No report has it as a reason.
const Unrelated diff.Reason = "unrelated"

// blockedError ends the reading of the log at an obstacle.
type blockedError struct{ *history.Obstacle }

func (e blockedError) Error() string { return e.Detail }

func halt(reason diff.Reason, format string, args ...any) error {
	return blockedError{history.Blocked(reason, format, args...)}
}

// keep holds on to the first obstacle that is found.
func keep(first **history.Obstacle, reason diff.Reason, format string, args ...any) {
	if *first == nil {
		*first = history.Blocked(reason, format, args...)
	}
}

// Denied is the obstacle for a user who may not read the log.
func Denied(user conn.Grantee) *history.Obstacle {
	return history.Blocked(diff.ReasonBinlogDenied, "the user may not read the binary log. %s", user.Needs(Privileges))
}

// Privileges let a user read the log.
const Privileges = "REPLICATION SLAVE, REPLICATION CLIENT ON *.*"

// RemoveFilter is the remedy for binlog_do_db and binlog_ignore_db.
const RemoveFilter = "Restart the server without that filter" + thenNewBaseline

const (
	newBaseline     = history.NewBaseline
	thenNewBaseline = history.ThenNewBaseline

	keepLogLonger = "Raise binlog_expire_logs_seconds" + thenNewBaseline
	// versioned has no remedy that keeps the table as it is.
	versioned = "the table is system-versioned, and rowproof cannot read its changes. Check it before it is next written to"
)
