package rewind

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Invariant: reading starts at or before the first transaction that the target
// does not include, and each transaction from there on is put on the right side
// of the target. A log that cannot show this halts the rewind: one that was
// purged or reset, or that is another server's.
//
// A target with GTIDs is a set, which need not be a prefix of the log, so each
// transaction is asked about. A target without them is an offset, and is
// believed only if a transaction begins or ends exactly there.

// clockSlack allows for two machines' clocks, and for a dump's wait for its lock.
const clockSlack = 15 * time.Minute

// longestDump is how long before a dump's time its position may be. mysqldump records only when it ended.
const longestDump = 24 * time.Hour

// Trust is how sure it is that a file and offset are this server's.
type Trust int

// The degrees.
const (
	// Bare names no server, as in a dump. The log must fit it.
	Bare Trust = iota
	// Given is the user's word.
	Given
	// Recorded was read from this server earlier. Its log may have been reset since.
	Recorded
	// Fresh was read from this server just now.
	Fresh
)

// Target is the position to rewind to.
type Target struct {
	// GTIDs decide if ByGTID is set. At is then only a hint of where to read from.
	ByGTID bool
	GTIDs  gtid.Set
	At     gtid.Coordinate
	Trust  Trust
	// Time is when the position was the server's, if that is known.
	Time time.Time

	// Since, if it is a time, is the target in place of all that. Now is then the server's clock.
	Since history.Horizon
	Now   time.Time
}

// divider tells which of the log's transactions the target includes.
type divider struct {
	Target
	mariaDB bool
	// from is where reading begins, and earlier the transactions before it.
	from    gtid.Coordinate
	earlier gtid.Set

	// pending has the target's last transaction of each stream, until the log reaches it.
	pending map[string]gtid.ID
	// strangers is set once a transaction from a stream that the target lacks has counted as before it.
	strangers bool
	// inside is set while the transaction that is being read is one of the target's.
	inside bool
	// reached is set at the target's offset. latest is the last time that the log showed.
	reached bool
	latest  time.Time
	// began is when the log did, if a target that is a time may be before that.
	began time.Time
}

// includes is called at each boundary, in order. It is asked about the transaction that begins there.
func (d *divider) includes(b binlog.Boundary) (included bool, err error) {
	if d.isTimed() {
		return d.precedesTime(b), nil
	}
	if !d.ByGTID {
		return d.precedesOffset(b)
	}
	included = true
	if b.Transaction {
		d.inside, err = d.hasGTID(b.GTID)
		included = d.inside
	}
	return included, cmp.Or(err, d.checkHistory(b, included))
}

func (d *divider) hasGTID(id gtid.ID) (bool, error) {
	head, pending := d.pending[id.Stream]
	switch {
	case id == head:
		delete(d.pending, head.Stream)
		return pending, nil
	case !d.GTIDs.Knows(id.Stream):
		// A replica's own write, or another source's, is before the target if part of the target follows it.
		before := len(d.pending) > 0
		d.strangers = d.strangers || before
		return before, nil
	case !d.mariaDB:
		return d.GTIDs.Has(id), nil
	case !pending || id.Server != head.Server || id.Number < head.Number:
		return pending, nil // a domain's numbers need not ascend, so only meeting its last transaction decides
	}
	// The log has gone past the target's last transaction without holding it.
	delete(d.pending, head.Stream)
	if id.Number > head.Number+1 {
		return false, logPurged()
	}
	return false, nil
}

// checkHistory looks for signs that the server's log was reset, and has given the target's GTIDs to other transactions.
func (d *divider) checkHistory(b binlog.Boundary, included bool) error {
	if d.Trust != Recorded {
		return nil
	}
	if !b.Time.IsZero() {
		d.latest = b.Time
	}
	if !d.reached && d.At.File != "" && b.At.Compare(d.At) >= 0 {
		d.reached = true
		if steppedOver := b.At != d.At && d.from.Compare(d.At) <= 0; steppedOver {
			return logWasReset()
		}
	}
	loggedAfterTarget := !d.Time.IsZero() && d.latest.After(d.Time.Add(clockSlack))
	if b.Transaction && included && loggedAfterTarget {
		return logWasReset()
	}
	return nil
}

func logWasReset() error {
	return halt(diff.ReasonSourceDiverged, "the server's binary log has been reset or restored since the position was read. %s", newBaseline)
}

func (d *divider) precedesOffset(b binlog.Boundary) (bool, error) {
	timed := d.Trust == Bare && !d.Time.IsZero()
	if !d.reached {
		if b.At.Compare(d.At) < 0 {
			if !b.Time.IsZero() {
				d.latest = b.Time
			}
			return true, nil
		}
		d.reached = true
		if b.At != d.At {
			return false, d.notABoundary()
		}
		loggedAfterTarget := !d.Time.IsZero() && d.latest.After(d.Time.Add(clockSlack))
		if loggedAfterTarget && d.Trust == Recorded {
			return false, logWasReset()
		}
		if loggedAfterTarget && timed {
			return false, d.wrongTime(d.latest)
		}
	}
	if timed && b.Transaction && !b.Time.IsZero() && b.Time.Before(d.Time.Add(-longestDump)) {
		return false, d.wrongTime(b.Time)
	}
	return false, nil
}

// passed reports whether the event that is being read may lie after the target.
func (d *divider) passed() bool {
	switch {
	case !d.ByGTID:
		return d.reached
	case d.mariaDB: // its incidents stand outside any transaction
		return len(d.pending) == 0
	}
	return !d.inside
}

// checkEnd is called at the log's end, by which the target must have been met.
func (d *divider) checkEnd(end gtid.Coordinate) error {
	for _, head := range d.pending {
		return halt(diff.ReasonSourceDiverged, "the server's binary log does not hold the position's transaction %d of %s. Use the server that wrote it", head.Number, head.Stream)
	}
	if d.isTimed() {
		return nil
	}
	if !d.ByGTID {
		_, err := d.precedesOffset(binlog.Boundary{At: end})
		return err
	}
	if d.Trust != Recorded || d.At.File == "" {
		return nil
	}
	if err := d.checkHistory(binlog.Boundary{At: end}, false); err != nil {
		return err
	}
	if !d.reached {
		return logWasReset()
	}
	return nil
}

func (d *divider) notABoundary() error {
	var reason diff.Reason
	switch d.Trust {
	case Bare:
		reason = Unrelated
	case Given:
		reason = diff.ReasonPositionUnknown
	case Recorded:
		reason = diff.ReasonSourceDiverged
	case Fresh:
		reason = diff.ReasonBinlogUnreadable
	}
	return halt(reason, "no transaction begins or ends at %s in this server's binary log. Use the server that the offset was read from", d.At)
}

func (d *divider) wrongTime(logged time.Time) error {
	return halt(diff.ReasonPositionUnknown, "this server's binary log passed %s at about %s, and the dump is from %s. If the dump is this server's, say so: --at %s",
		d.At, logged.UTC().Format(time.RFC3339), d.Time.UTC().Format(time.RFC3339), shell.Word(d.At.String()))
}

func logPurged() error {
	return halt(diff.ReasonBinlogPurged, "the binary log does not go back to the position. %s", keepLogLonger)
}

// divide finds where to read from. With hinted, it relies on the target's
// offset where the server cannot confirm it; the caller must then check that no GTID was missed.
func divide(ctx context.Context, address conn.Address, s *conn.Session, target Target, hinted bool) (*divider, error) {
	d := &divider{Target: target, mariaDB: s.MariaDB, from: target.At}
	if target.Trust == Fresh && !target.ByGTID {
		return d, nil
	}
	files, err := listFiles(ctx, s)
	if err != nil {
		return nil, err
	}
	switch listed := slices.Contains(files, target.At.File); {
	case target.isTimed():
		return d, d.searchTime(ctx, address, files)
	case !target.ByGTID && !listed:
		return nil, logPurged()
	case !target.ByGTID:
		// Only by reading up to an offset can we know that it is a boundary.
		d.from.Offset = gtid.FirstOffset
		return d, nil
	case hinted && listed && !s.MariaDB:
		return d, nil
	case hinted && listed:
		if at, err := mariaDBPosition(ctx, s, target.At); err == nil && at.Contains(target.GTIDs) && target.GTIDs.Contains(at) {
			return d, nil
		}
	}
	return d, d.search(ctx, s, files)
}

// listFiles names the log's files, oldest first.
func listFiles(ctx context.Context, s *conn.Session) ([]string, error) {
	rows, err := s.Query(ctx, "SHOW BINARY LOGS")
	files := make([]string, len(rows))
	for i, row := range rows {
		files[i] = row[0]
	}
	return files, err
}

// search finds the newest file before which the log holds nothing that came after the target.
func (d *divider) search(ctx context.Context, s *conn.Session, files []string) (err error) {
	tooNew := sort.Search(len(files), func(i int) bool {
		earlier, errFile := transactionsBefore(ctx, s, files[i])
		if errFile != nil {
			err = errFile
			return true
		}
		others := earlier.Without(d.GTIDs)
		// Transactions of streams that the target lacks are before it, if part of the target is still to come.
		onlyStrangers := !others.IsEmpty() && !others.Overlaps(d.GTIDs) && !earlier.Contains(d.GTIDs)
		fits := d.GTIDs.Contains(earlier) || onlyStrangers
		if fits {
			d.from = gtid.Coordinate{File: files[i], Offset: gtid.FirstOffset}
			d.earlier = earlier
		}
		return !fits
	})
	switch {
	case err != nil:
		return err
	case tooNew == 0:
		return logPurged()
	}
	d.strangers = !d.earlier.Without(d.GTIDs).IsEmpty()
	return d.findPending(ctx, s)
}

// findPending lists the target's last transactions that the reading has yet to meet.
func (d *divider) findPending(ctx context.Context, s *conn.Session) error {
	var gone gtid.Set
	if !s.MariaDB {
		purged, err := s.Values(ctx, "@@global.gtid_purged")
		if err != nil {
			return err
		}
		gone, _ = gtid.Parse(purged[0]) // the server's own
	}
	earlierHeads := d.earlier.Heads()
	d.pending = d.GTIDs.Heads()
	maps.DeleteFunc(d.pending, func(stream string, head gtid.ID) bool {
		return earlierHeads[stream] == head || !s.MariaDB && (d.earlier.Has(head) || gone.Has(head))
	})
	return nil
}

func transactionsBefore(ctx context.Context, s *conn.Session, file string) (gtid.Set, error) {
	if s.MariaDB {
		return mariaDBPosition(ctx, s, gtid.Coordinate{File: file, Offset: gtid.FirstOffset})
	}
	rows, err := s.Query(ctx, "SHOW BINLOG EVENTS IN "+sqltext.String(file)+" LIMIT 2")
	if err != nil {
		return gtid.Set{}, err
	}
	if len(rows) < 2 || len(rows[1]) < 6 || !strings.EqualFold(rows[1][2], "Previous_gtids") {
		return gtid.Set{}, fmt.Errorf("%s does not list the transactions before it", file)
	}
	return gtid.Parse(rows[1][5])
}

func mariaDBPosition(ctx context.Context, s *conn.Session, at gtid.Coordinate) (gtid.Set, error) {
	position, err := s.Values(ctx, fmt.Sprintf("IFNULL(BINLOG_GTID_POS(%s, %d), '?')", sqltext.String(at.File), at.Offset))
	if err != nil {
		return gtid.Set{}, err
	}
	if position[0] == "?" {
		return gtid.Set{}, fmt.Errorf("the server cannot read %s", at)
	}
	return gtid.Parse(position[0])
}
