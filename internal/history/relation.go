// Package history says how two positions relate. It does no I/O.
//
// Invariant: Same is given only where both positions name the very same
// transactions. Whatever cannot be read or trusted is Unknown, which can make a
// difference inconclusive and never makes it a mismatch.
package history

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/history/gtid"
)

// Relation is where a recorded position stands in a server's history.
type Relation int

// The relations. The zero value claims nothing.
const (
	// Unknown means that one of the two positions cannot be read or trusted.
	Unknown Relation = iota
	// Same means that the server has committed nothing since.
	Same
	// Past means that the server has moved on, or may have.
	Past
	// Ahead means that the server has yet to apply some of the transactions.
	Ahead
	// Diverged means that each has transactions that the other lacks.
	Diverged
	// Unrelated means that the position is from another server's history.
	Unrelated
	// Absent means that no position was recorded.
	Absent
)

// String gives the relation's name.
func (r Relation) String() string {
	return [...]string{"unknown", "same", "past", "ahead", "diverged", "unrelated", "absent"}[r]
}

// LongerWait is the value of --wait to advise for a position that is still [Ahead] after a wait.
func LongerWait(waited time.Duration) string {
	return fmt.Sprintf("%.0fm", max(2*waited, 10*time.Minute).Minutes())
}

// Server is what a server's settings say of its history.
type Server struct {
	// ID is as in [rowproof.Position.Server].
	ID string
	// HasGTIDs is set when every logged transaction gets a GTID.
	HasGTIDs bool
	// HasOffsets is set when the end of its log can be read, and moves with all that it applies.
	HasOffsets bool
	// Seen is a GTID set that names every server whose transactions this one has applied.
	Seen string
	// Opaque is set when its position proves nothing of the recorded one, as without a binary log.
	Opaque bool
}

// Relate places recorded in the history of the server, which stands at now.
func (s Server) Relate(recorded, now rowproof.Position) Relation {
	switch {
	case recorded.GTIDSet == "" && recorded.BinlogFile == "" && recorded.Server == "":
		return Absent
	case s.Opaque:
		return Unknown
	case recorded.GTIDSet == "" && !s.JudgesByGTID(recorded):
		return relateOffsets(recorded, now)
	}
	then, errThen := gtid.Parse(recorded.GTIDSet)
	current, errNow := gtid.Parse(now.GTIDSet)
	seen, errSeen := gtid.Parse(s.Seen + "," + now.GTIDSet)
	if errThen != nil || errNow != nil || errSeen != nil {
		return Unknown
	}
	related := seen.Related(then)
	sameServer := recorded.Server != "" && recorded.Server == now.Server
	switch {
	case !related && recorded.Method == rowproof.MethodGiven:
		return Unknown // most likely a slip, and no reason for an alarm
	case !related && !sameServer:
		return Unrelated
	case !s.HasGTIDs:
		return relateOffsets(recorded, now)
	}
	return relateSets(then, current)
}

// JudgesByGTID reports whether a position is judged by its GTIDs, which may be none yet, and not by its offset.
func (s Server) JudgesByGTID(recorded rowproof.Position) bool {
	// An empty set may also be from before gtid_mode was turned on, so an offset is better.
	hasOffset := s.HasOffsets && recorded.BinlogFile != ""
	beforeAnyGTID := recorded.Server == s.ID && recorded.Method == rowproof.MethodQuiet && !hasOffset
	return s.HasGTIDs && (recorded.GTIDSet != "" || beforeAnyGTID)
}

func relateSets(then, now gtid.Set) Relation {
	applied := now.Contains(then)
	nothingNewer := then.Contains(now)
	switch {
	case applied && nothingNewer:
		return Same
	case applied:
		return Past
	case nothingNewer:
		return Ahead
	}
	if own := now.Without(then); !own.IsEmpty() && !own.Overlaps(then) {
		return Ahead // a lagging replica that has had writes of its own
	}
	return Diverged
}

func relateOffsets(then, now rowproof.Position) Relation {
	thenLog, thenIndex, okThen := splitLogName(then.BinlogFile)
	nowLog, nowIndex, okNow := splitLogName(now.BinlogFile)
	if !okThen || !okNow {
		return Unknown
	}
	order := cmp.Or(cmp.Compare(thenIndex, nowIndex), cmp.Compare(then.BinlogOffset, now.BinlogOffset))
	inThisLog := thenLog == nowLog && order <= 0
	switch {
	case then.Method == rowproof.MethodGiven && !inThisLog:
		return Unknown // most likely a slip, and no reason for an alarm
	case then.Server != "" && then.Server != now.Server, then.Server == "" && !inThisLog:
		return Unrelated
	case !inThisLog:
		return Diverged // the server's log was reset
	case order == 0:
		return Same
	}
	return Past
}

func splitLogName(file string) (base string, index uint64, ok bool) {
	dot := strings.LastIndexByte(file, '.')
	index, err := strconv.ParseUint(file[dot+1:], 10, 64)
	return file[:dot+1], index, err == nil
}

// Choose gives the position of stored rows. The user may repeat an exact one: for a bare offset, that vouches that it is this server's.
func Choose(own rowproof.Position, given *rowproof.Position, called string) (rowproof.Position, error) {
	switch {
	case given == nil:
		return own, nil
	case own.Exact && !SameMoment(*given, own):
		return own, fmt.Errorf("the %s records its own position, %s. Leave out --at", called, own)
	}
	return *given, nil
}

// SameMoment reports whether the positions of two sets of files say that they hold the same rows.
func SameMoment(a, b rowproof.Position) bool {
	if a == b {
		return a != rowproof.Position{}
	}
	// --unlocked-dump makes a dump's position inexact in its snapshot, and it is still that dump's.
	ofOneDump := a.Method == rowproof.MethodDump && b.Method == rowproof.MethodDump
	switch {
	case !ofOneDump && (!a.Exact || !b.Exact):
		return false
	case a.GTIDSet != "" && b.GTIDSet != "":
		return gtid.Equal(a.GTIDSet, b.GTIDSet)
	case a.Server != "" && b.Server != "" && a.Server != b.Server:
		return false
	}
	return a.BinlogFile != "" && a.BinlogFile == b.BinlogFile && a.BinlogOffset == b.BinlogOffset
}
