package live

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// Invariant: a transaction is taken to be visible only on the evidence below,
// and never because some time has passed.
//
// MySQL without GTIDs does not say which transactions are committed. It counts
// those in flight: each from before it is logged until after it is visible.
// Other things are counted too, such as a replica's applier, so the count is
// never too low and may be too high. Read the log's end, and then the count, n:
//
//   - If n is 0, everything before that end is visible.
//   - With binlog_order_commits=ON, transactions become visible and leave the
//     count in the order of the log. While one is unseen, it and all that follow
//     it are counted. So one that n or more follow, before that end, is visible.
//   - With binlog_order_commits=OFF, any one may be the slow one, and a count
//     above 0 shows nothing.

// commitsInFlight is a MySQL server's count of them, and the log's end just before it was read.
type commitsInFlight struct {
	end   gtid.Coordinate
	count int
	// ordered is set if they end in the order of the log.
	ordered bool
}

func (l *serverLog) readInFlight(ctx context.Context, s *conn.Session) (f commitsInFlight, err error) {
	f.ordered = l.ordersCommits
	if f.end.File, f.end.Offset, err = l.readEnd(ctx, s); err != nil {
		return f, err
	}
	rows, err := s.Query(ctx, "SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'")
	if err != nil {
		return f, err
	}
	if len(rows) != 1 {
		return f, errors.New("the server does not count the commits that are under way. Set gtid_mode=ON")
	}
	if f.count, err = strconv.Atoi(rows[0][1]); err != nil {
		return f, fmt.Errorf("read %s: %w", rows[0][0], err)
	}
	if f.end.File == l.anonymousFile { // each further query makes a pause harder to catch
		return f, nil
	}
	// Between OFF and ON, gtid_mode lets some have GTIDs. Each is listed with its connection, as in 7#12.
	owned, err := s.Values(ctx, "@@global.gtid_owned")
	if err != nil {
		return f, err
	}
	f.count += strings.Count(owned[0], "#")
	return f, nil
}

// dropVisible drops from a tail the transactions that were visible when the
// count was read. It reports whether all that precedes the tail was too.
func (f commitsInFlight) dropVisible(ctx context.Context, tail *logTail) (bool, error) {
	if f.count > 0 && !f.ordered {
		return false, nil
	}
	if err := tail.reader.ReadTo(ctx, f.end); err != nil {
		return false, tailError{err}
	}
	return tail.dropAllBut(f.count, f.end), nil
}
