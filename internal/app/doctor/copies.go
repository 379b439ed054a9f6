package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/live"
)

// leastSkew is the least difference between two clocks that is worth a word.
const leastSkew = 2 * time.Second

// checkHorizon follows a log in which no gap was found. skew is how far the server's clock is ahead.
func (e *examination) checkHorizon(skew time.Duration) {
	detail := "a copy that lags can be audited against the binary log, which dates each commit to the microsecond"
	if isSince80 := e.has("persisted_globals_load"); !isSince80 {
		detail = "a copy that lags can be audited against the binary log, which dates each commit only by the second in which its last statement began, " +
			"so a long statement counts towards --max-delay"
	}
	if skew.Abs() >= leastSkew {
		detail += fmt.Sprintf(". The server's clock is %s from this machine's, and a time in --since or --at is by the server's", skew.Abs().Round(time.Second))
	}
	e.ok(topicHorizon, "%s", detail)
}

// checkAsCopy says how a replica would be placed in its source's history. It says nothing of any other server.
func (e *examination) checkAsCopy(ctx context.Context, source string) error {
	noTables := func(string, []rowproof.TableName) ([]rowproof.TableName, error) { return nil, nil }
	view, err := live.Open(ctx, source, live.Options{Connections: 1, Choose: noTables, AsFollower: true})
	if err != nil {
		return err
	}
	defer view.Close(ctx)
	e.describeCopy(view.Applied())
	return nil
}

func (e *examination) describeCopy(applied history.Applied) {
	const searched = "verify needs a second pass to find each table's position in the primary's binary log"
	monitor := "REPLICATION CLIENT"
	if applied.MariaDB {
		monitor = "SLAVE MONITOR"
	}
	switch {
	case applied.Hidden && len(applied.Sources) == 0:
		e.gap(topicReplica, "the server looks like a replica, but the user may not see its replication status, so verify may not recognise it as one", e.grant(monitor, "*.*"))
	case applied.Exact:
		e.ok(topicReplica, "verify can compare this replica with its primary at an exact position, without stopping replication")
	case applied.MariaDB:
		e.gap(topicReplica, "the user cannot get this replica's exact position, so "+searched, e.grant("SELECT", "mysql.gtid_slave_pos"))
	case applied.GTIDSet == "":
		e.gap(topicReplica, "without GTIDs this replica has no exact position, so "+searched, e.enableGTIDs()...)
	default:
		e.gap(topicReplica, "this replica is busy, and the user cannot read its binary log, so "+searched, e.grant("REPLICATION SLAVE, REPLICATION CLIENT", "*.*"))
	}
}
