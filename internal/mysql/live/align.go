package live

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Invariant: a position is marked exact only if no transaction can have
// committed between it and the opening of any session's read view.
//
// A server cannot open several read views at one stated position, so the
// aligner brackets them. Either the position is the same before and after they
// open (quiet), or LOCK TABLES keeps writers out meanwhile (lock). Failing
// both, the position is inexact, and says why. A rewind may yet make it exact.
//
// A quiet position needs two things: its transactions were visible before the
// views opened, and no other was visible after.
//
//   - With GTIDs, gtid_executed gives the first. The second holds if it is
//     unchanged after, and no GTID is owned.
//   - Without them, the log's end gives the first if no commit is then in
//     flight. The second holds if the end is unchanged after, since a
//     transaction is logged before it is visible.
//
// Neither depends on the order of commits, or on how long one takes.

const (
	// quietWait bounds the search for a pause between commits.
	quietWait = 3 * time.Second
	// hurriedWait is for a check whose other side is held meanwhile.
	hurriedWait = 100 * time.Millisecond
	// quietPause is the longest rest between two tries. It is random so that
	// the tries cannot fall into step with a periodic writer.
	quietPause = 4 * time.Millisecond
	// lockWait bounds how long LOCK TABLES may keep writers waiting. The
	// server's own timeout is for each table, so the client keeps one too.
	lockWait = time.Second
)

// alignment is the outcome of opening a snapshot on every session.
type alignment struct {
	position rowproof.Position
	// shared is set when all the sessions see the same rows.
	shared bool
	// placed is set if the position is inexact, and one read view has a known place in the log.
	placed *placement
}

// aligner opens the sessions' read views and ties them to a position.
type aligner struct {
	log      *serverLog
	sessions []*conn.Session
	// address is for reading the log. It is nil if the one session is a caller's.
	address *conn.Address
}

func (a aligner) openSnapshots(ctx context.Context) error {
	return work.Each(ctx, len(a.sessions), len(a.sessions), func(ctx context.Context, i int) error {
		return a.sessions[i].Exec(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
	})
}

const adviseLock = "To read an exact position under a brief lock: --lock"

// quiet looks for a pause between commits for up to wait, and gives an
// inexact position if it finds none. It tries once even for 0, and not at all for less.
func (a aligner) quiet(ctx context.Context, wait time.Duration) (alignment, error) {
	switch {
	case a.log.blind != nil:
		return a.unaligned(ctx, a.log.blind.Detail)
	case a.log.needsGTIDs():
		return a.unaligned(ctx, "gtid_mode is not ON, which a Galera node needs. Set gtid_mode=ON on every node")
	}
	deadline := time.Now().Add(wait)
	for more := wait >= 0; more; more = time.Now().Before(deadline) {
		p, exact, err := a.tryQuiet(ctx)
		if err != nil {
			return alignment{}, err
		}
		if exact {
			p.Exact, p.Method = true, rowproof.MethodQuiet
			return alignment{position: p, shared: true}, nil
		}
		time.Sleep(rand.N(quietPause))
	}
	return a.unaligned(ctx, "the server did not pause between commits. "+adviseLock)
}

// unaligned opens the snapshots at no exact position.
func (a aligner) unaligned(ctx context.Context, reason string) (alignment, error) {
	p, err := a.readCommitted(ctx)
	if err != nil {
		return alignment{}, err
	}
	if !a.log.gtids && a.log.blind == nil {
		settled, err := a.settle(ctx, p)
		if err != nil {
			return alignment{}, err
		}
		if !settled { // the log's end holds a commit that the snapshots may not see
			p.BinlogFile, p.BinlogOffset = "", 0
			reason = a.log.whyUnsettled() + ", and " + reason
		}
	}
	if err := a.awaitXA(ctx); err != nil {
		return alignment{}, err
	}
	return alignment{position: inexactly(p, reason)}, a.openSnapshots(ctx)
}

func (a aligner) tryQuiet(ctx context.Context) (p rowproof.Position, exact bool, err error) {
	s := a.sessions[0]
	if s.MariaDB {
		return a.tryQuietMariaDB(ctx)
	}
	if !a.log.gtids {
		return a.tryQuietByCount(ctx)
	}
	if p, err = a.log.read(ctx, s); err != nil {
		return p, false, err
	}
	if err := a.openSnapshots(ctx); err != nil {
		return p, false, err
	}
	exact, err = a.log.stillAt(ctx, s, p)
	return p, exact, err
}

// tryQuietByCount is for MySQL without GTIDs.
func (a aligner) tryQuietByCount(ctx context.Context) (p rowproof.Position, exact bool, err error) {
	s := a.sessions[0]
	flight, err := a.log.readInFlight(ctx, s)
	if err != nil || flight.count > 0 {
		return p, false, err
	}
	if err := a.openSnapshots(ctx); err != nil {
		return p, false, err
	}
	p = rowproof.Position{Server: a.log.server, BinlogFile: flight.end.File, BinlogOffset: flight.end.Offset}
	exact, err = a.log.stillAt(ctx, s, p)
	return p, exact, err
}

// tryQuietMariaDB brackets the snapshots between the last commit before them
// and the log's end after them.
func (a aligner) tryQuietMariaDB(ctx context.Context) (p rowproof.Position, exact bool, err error) {
	s := a.sessions[0]
	logged, err := a.log.readGTIDs(ctx, s)
	if err != nil {
		return p, false, err
	}
	if p, err = a.lastCommitMariaDB(ctx); err != nil {
		return p, false, err
	}
	if err := a.awaitXA(ctx); err != nil {
		return p, false, err
	}
	if err := a.openSnapshots(ctx); err != nil {
		return p, false, err
	}
	end, err := a.log.read(ctx, s)
	if err != nil || end.GTIDSet != logged {
		return p, false, err
	}
	if end.BinlogFile != "" {
		return end, end.BinlogFile == p.BinlogFile && end.BinlogOffset == p.BinlogOffset, nil
	}
	// This user may read the log's end only as GTIDs.
	if p.GTIDSet, err = a.gtidsAt(ctx, p); err != nil {
		return p, false, err
	}
	return p, gtid.Equal(p.GTIDSet, end.GTIDSet), nil
}

// readCommitted returns a position to record beside snapshots that open next:
// where the server allows, one whose every transaction they will see.
func (a aligner) readCommitted(ctx context.Context) (rowproof.Position, error) {
	if !a.sessions[0].MariaDB || a.log.blind != nil {
		return a.log.read(ctx, a.sessions[0])
	}
	// Another session's SHOW STATUS can put the place of its old read view there, so the latest of several readings counts.
	var latest rowproof.Position
	for i := range placeReadings {
		p, err := a.lastCommitMariaDB(ctx)
		if err != nil {
			return p, err
		}
		if i == 0 || coordinateOf(p).Compare(coordinateOf(latest)) > 0 {
			latest = p
		}
	}
	var err error
	latest.GTIDSet, err = a.gtidsAt(ctx, latest)
	return latest, err
}

func (a aligner) lastCommitMariaDB(ctx context.Context) (rowproof.Position, error) {
	s := a.sessions[0]
	p := rowproof.Position{Server: a.log.server, Method: rowproof.MethodNone}
	// Inside a transaction these values race with other connections' SHOW STATUS.
	if err := s.Rollback(ctx); err != nil {
		return p, err
	}
	status, err := readLogStatus(ctx, s)
	p.BinlogFile, p.BinlogOffset = status.place.File, status.place.Offset
	return p, err
}

// logStatus is what MariaDB's SHOW STATUS says of its log.
type logStatus struct {
	// place is that of the session's read view, or else the end of the last commit.
	place   gtid.Coordinate
	commits uint64
}

func readLogStatus(ctx context.Context, s *conn.Session) (status logStatus, _ error) {
	rows, err := s.Query(ctx, "SHOW STATUS LIKE 'binlog_%'")
	for _, row := range rows {
		switch strings.ToLower(row[0]) {
		case "binlog_commits":
			status.commits, err = strconv.ParseUint(row[1], 10, 64)
		case "binlog_snapshot_file":
			status.place.File = row[1]
		case "binlog_snapshot_position":
			status.place.Offset, err = strconv.ParseUint(row[1], 10, 64)
		}
		if err != nil {
			break
		}
	}
	return status, err
}

// gtidsAt makes MariaDB read one log file up to p, so it is the last resort.
// It gives "" if the server will not say.
func (a aligner) gtidsAt(ctx context.Context, p rowproof.Position) (string, error) {
	set, err := a.sessions[0].Values(ctx, fmt.Sprintf("BINLOG_GTID_POS(%s, %d)", sqltext.String(p.BinlogFile), p.BinlogOffset))
	if conn.Denied(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return set[0], nil
}

// lock opens the snapshots while locker holds the tables still. If writers
// keep the lock from it, it falls back to quiet. The caller closes locker.
func (a aligner) lock(ctx context.Context, locker *conn.Session, tables []rowproof.TableName, wait time.Duration) (alignment, error) {
	if a.log.cluster.member { // other nodes' writes pass through the lock, where it is allowed at all
		result, err := a.quiet(ctx, wait)
		if !result.position.Exact {
			result.position.Reason = strings.Replace(result.position.Reason, adviseLock, "Run at a quieter time, since --lock has no effect on a Galera node", 1)
		}
		return result, err
	}
	locks := make([]string, len(tables))
	for i, name := range tables {
		locks[i] = sqltext.Table(name.Schema, name.Table) + " READ"
	}
	if err := locker.Exec(ctx, fmt.Sprintf("SET SESSION lock_wait_timeout = %.0f", lockWait.Seconds())); err != nil {
		return alignment{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	err := locker.Exec(waiting, "LOCK TABLES "+strings.Join(locks, ", "))
	if err != nil {
		locker.Abandon(ctx) // or it would go on waiting, and keep the locks that it has
	}
	switch code := conn.Code(err); {
	case conn.Denied(err):
		return alignment{}, fmt.Errorf("the user may not take the lock for --lock: %w. %s", err, a.sessions[0].Grantee(ctx).Needs("LOCK TABLES ON "+scopeOfGrant(tables)))
	case code == conn.CodeLockTimeout, code == conn.CodeDeadlock,
		errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		result, err := a.quiet(ctx, wait)
		if !result.position.Exact {
			result.position.Reason = fmt.Sprintf("writers kept LOCK TABLES waiting for more than %s. Run at a quieter time", lockWait)
		}
		return result, err
	case err != nil:
		return alignment{}, err
	}

	p, err := a.log.read(ctx, locker)
	if err == nil {
		err = a.openSnapshots(ctx)
	}
	if err == nil {
		// Its success also shows that the lock was held throughout.
		err = locker.Exec(ctx, "UNLOCK TABLES")
	}
	p.Exact, p.Method = true, rowproof.MethodLock
	if a.log.blind != nil {
		p = inexactly(p, a.log.blind.Detail)
	}
	return alignment{position: p, shared: true}, err
}
