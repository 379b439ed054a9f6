package mysqldump

// Invariant: a position is exact only if the file shows that a lock tied it to
// the rows. Only --source-data takes that lock whatever the other flags are,
// and its CHANGE statement is the one sign of it. GTID_PURGED is no sign: a
// dump that reads each table at another moment has the same line.

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// run is the output of one run of mysqldump. A file may join several, as cat and >> do.
type run struct {
	// hasHeader is set if it starts with comments, and hasSettings if it saves the session's settings.
	// Each has its counterpart at the end. --skip-comments leaves out the first, and --compact both.
	hasHeader, hasSettings bool
	isCompleted            bool
	// isRestored is set by the last of the statements that put the settings back.
	isRestored bool
	// completed is zero under --skip-dump-date.
	completed time.Time

	// hasTables is set from its first table on.
	hasTables bool
	// marksRows is set if it shows where a table's rows would be, even when there are none.
	marksRows bool
	hasRows   bool
	// isFiltered is set by --where.
	isFiltered bool
	// hasNewFlagNames is set if the header shows a program that has --source-data. Every version takes the old names.
	hasNewFlagNames bool

	position rowproof.Position
	// isOfReplica is set by --dump-replica, whose CHANGE statement is about another server.
	isOfReplica bool
	gtidPurged  string
	// slavePos is MariaDB's GTID set, which belongs to the CHANGE statement.
	slavePos string
}

func (r *run) hasEndMarker() bool { return r.hasHeader || r.hasSettings }

// hasContent reports whether it has a table or a position, neither of which a later run may take over.
func (r *run) hasContent() bool {
	return r.hasTables || r.position.BinlogFile != "" || r.gtidPurged != ""
}

func (r *run) hasEnded() bool { return r.isCompleted || r.isRestored && !r.hasHeader }

// finish fails if the run is cut short.
func (r *run) finish(unlocked bool) error {
	switch {
	case r.hasHeader && !r.isCompleted:
		return errors.New(`the dump ends without "-- Dump completed", so it is cut short. Dump again`)
	case r.hasSettings && !r.hasEnded():
		return errors.New("the dump ends without the SET statements that close one, so it is cut short. Dump again")
	}
	r.judgePosition(unlocked)
	if len(r.position.GTIDSet) > limits.GTIDSet {
		return limits.Exceeded("the dump's GTID set", limits.GTIDSet, "bytes")
	}
	if _, err := gtid.Parse(r.position.GTIDSet); err != nil {
		return fmt.Errorf("the dump's GTID set: %w", err)
	}
	return nil
}

func (r *run) judgePosition(unlocked bool) {
	ownPosition, sourcesPosition := "--master-data=2", "--dump-slave"
	if r.hasNewFlagNames {
		ownPosition, sourcesPosition = "--source-data=2", "--dump-replica"
	}
	advice := ". Dump again with --single-transaction " + ownPosition
	p := &r.position
	p.Method, p.GTIDSet = rowproof.MethodDump, r.gtidPurged
	switch {
	case r.isOfReplica:
		p.BinlogFile, p.BinlogOffset = "", 0
		p.Reason = "the dump records another server's position" + advice + ", and without " + sourcesPosition
	case p.BinlogFile == "" && p.GTIDSet != "":
		p.Reason = "the dump has a GTID set, and does not show that its rows are of that moment" + advice
	case p.BinlogFile == "":
		p.Reason = "the dump records no position" + advice
	case !r.hasEndMarker():
		p.Reason = "the dump does not show where it ends, so some tables may be from another run. Dump again without --compact"
	case unlocked:
		p.Reason = "the dump was made without a lock"
	default:
		p.Exact = true
	}
	if p.BinlogFile != "" && r.slavePos != "" {
		p.GTIDSet = r.slavePos
	}
}

// readChange takes the file and the offset from CHANGE MASTER or CHANGE REPLICATION SOURCE.
func (r *run) readChange(tokens sqltext.Tokens) (err error) {
	options, _ := tokens.After("TO")
	for _, option := range options.Split() {
		value := option[len(option)-1].Text
		switch {
		case option[0].IsAny("MASTER_LOG_FILE", "SOURCE_LOG_FILE"):
			r.position.BinlogFile = value
		case option[0].IsAny("MASTER_LOG_POS", "SOURCE_LOG_POS"):
			if r.position.BinlogOffset, err = strconv.ParseUint(value, 10, 64); err != nil {
				return fmt.Errorf("the binlog offset is %q, not a number", value)
			}
		case option[0].IsAny("MASTER_HOST", "SOURCE_HOST"):
			r.isOfReplica = true
		}
	}
	if r.position.BinlogFile != "" && r.position.BinlogOffset == 0 {
		return errors.New("the CHANGE statement has a binlog file and no offset")
	}
	return nil
}

// noteVariable follows the SET statements that give a position or mark the dump's end.
func (r *run) noteVariable(name, value string) {
	switch name {
	case "global.gtid_purged":
		// Some releases of 5.7 read the set after the rows, when it has transactions that they lack.
		if !r.hasTables {
			r.gtidPurged = strings.TrimPrefix(strings.Join(strings.Fields(value), ""), "+")
		}
	case "global.gtid_slave_pos":
		r.slavePos = value
	case "sql_notes", "note_verbosity":
		r.isRestored = r.hasSettings && value != "0"
	}
}
