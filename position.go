package rowproof

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/history/gtid"
)

// Method is how a position was tied to the rows. Later versions may add methods.
type Method string

// The methods.
const (
	// MethodQuiet opens the snapshots in a pause between commits.
	MethodQuiet Method = "quiet"
	// MethodLock opens them while another connection holds LOCK TABLES ... READ.
	MethodLock Method = "lock"
	// MethodRewind undoes, from the binary log, what came after the position.
	MethodRewind Method = "rewind"
	// MethodGiven is the user's word.
	MethodGiven Method = "given"
	// MethodDump takes the position from mydumper's metadata, or from a mysqldump file.
	MethodDump Method = "dump"
	// MethodReplica is what a replica had applied when its read view opened.
	MethodReplica Method = "replica"
	// MethodFound is where the binary log shows the source to have equalled a copy that has no position.
	MethodFound Method = "found"
	// MethodNone reads the position just before the snapshots open, which is not exact.
	MethodNone Method = "none"
)

// Position is a point in a server's history: a GTID set, a binlog file and
// offset, both, or neither when the server would not say.
type Position struct {
	GTIDSet      string `json:"gtid_set,omitempty"`
	BinlogFile   string `json:"binlog_file,omitempty"`
	BinlogOffset uint64 `json:"binlog_offset,omitempty"`
	// Time is set if the user named the position by a time. Until a server has placed that, the position has nothing else.
	Time time.Time `json:"time,omitzero"`
	// Server is MySQL's server_uuid or MariaDB's server_id, which on
	// a Galera node is followed by @node:port. A dump records none.
	Server string `json:"server,omitempty"`
	// Exact means that the rows are precisely those after these transactions.
	Exact  bool   `json:"exact"`
	Method Method `json:"method"`
	// Reason says why the position is not exact, and what would make it so.
	Reason string `json:"reason,omitempty"`
	// RewoundFrom is where the server stood, and Undone how many transactions
	// that changed the tables were undone, if the method is rewind.
	RewoundFrom string `json:"rewound_from,omitempty"`
	Undone      int64  `json:"undone_transactions,omitempty"`
}

// ParsePosition reads a GTID set, FILE:OFFSET or a time, and takes it as exact.
// A time is written as 2026-01-31 02:00:00 or in RFC 3339. Without a zone, it is in this machine's.
func ParsePosition(text string) (Position, error) {
	p := Position{Exact: true, Method: MethodGiven}
	// A client prints the line breaks of a long set as \n.
	text = strings.TrimSpace(strings.ReplaceAll(text, `\n`, ""))
	if when, ok := parseTime(text); ok {
		p.Time = when.UTC()
	} else if _, err := time.Parse(time.DateOnly, text); err == nil { // it would pass for a MariaDB GTID
		return Position{}, fmt.Errorf("%s is a date alone. Add a time, as in %[1]sT00:00:00Z", text)
	} else if set, err := gtid.Parse(text); err == nil && !set.IsEmpty() {
		p.GTIDSet = strings.Join(strings.Fields(text), "")
	} else if at, ok := gtid.ParseCoordinate(text); ok {
		p.BinlogFile, p.BinlogOffset = at.File, at.Offset
	} else {
		return Position{}, errors.New("a position is a GTID set, such as 3e11fa47-71ca-11e1-9e33-c80aa9429562:1-77 or 0-1-77, or " +
			"FILE:OFFSET, such as binlog.000007:157, or a time, such as 2026-01-31T02:00:00Z")
	}
	return p, nil
}

func parseTime(text string) (time.Time, bool) {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04"} {
		if when, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return when, true
		}
	}
	return time.Time{}, false
}

// IsTime reports whether the position is a time that no server has placed yet.
func (p Position) IsTime() bool { return !p.Time.IsZero() && p.GTIDSet == "" && p.BinlogFile == "" }

// String gives the GTID set, else FILE:OFFSET, else the time, else "unknown".
func (p Position) String() string {
	switch {
	case p.GTIDSet != "":
		return p.GTIDSet
	case p.BinlogFile != "":
		return fmt.Sprintf("%s:%d", p.BinlogFile, p.BinlogOffset)
	case p.IsTime():
		return p.Time.Format(time.RFC3339Nano)
	case p.Exact:
		return "the empty GTID set"
	}
	return "unknown"
}
