package live

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
)

// serverLog knows what a server's binary log can tell this user, and reads positions from it.
type serverLog struct {
	server string
	// gtids is set when every logged transaction gets a GTID.
	gtids bool
	// ordersCommits is MySQL's binlog_order_commits, and syncsCommits its sync_binlog=1.
	ordersCommits, syncsCommits bool
	// logsWholeRows is set if a new session's changes can be undone.
	logsWholeRows bool
	// anonymousFile is the log's file if gtid_mode is OFF. A change of that mode begins another.
	anonymousFile string
	// awaitedXACommits is the count of XA COMMITs that had begun when they were last awaited.
	awaitedXACommits string
	// grantee is the user's account, for the advice to grant it more.
	grantee conn.Grantee
	// statusQuery reads the log's end. It is empty if the user may not.
	statusQuery string
	// blind is why an unchanged position would prove nothing.
	blind *history.Obstacle
	// unlogged is set on a replica that keeps what it applies out of its own log.
	unlogged *history.Obstacle
	// logged and ignored are the databases of binlog_do_db and binlog_ignore_db.
	logged, ignored []string
	// filterHidden is set if the user may not see those. ignored then has the databases that were seen to go unlogged.
	filterHidden bool
	// lastWrites is read only then.
	lastWrites map[rowproof.TableName]lastWrite
	foldsNames bool
	cluster    cluster
	// seen is a GTID set that names every server whose transactions this one has seen.
	seen string
}

func inspectLog(ctx context.Context, s *conn.Session, schemas []string) (*serverLog, error) {
	rows, err := s.Query(ctx, `SHOW GLOBAL VARIABLES WHERE Variable_name IN
		('log_bin', 'gtid_mode', 'server_uuid', 'server_id', 'log_slave_updates', 'log_replica_updates', 'lower_case_table_names',
		'wsrep_on', 'wsrep_provider', 'wsrep_gtid_mode', 'wsrep_node_name', 'port', 'binlog_order_commits', 'sync_binlog',
		'binlog_format', 'binlog_row_image')`)
	if err != nil {
		return nil, err
	}
	variables := make(map[string]string)
	for _, row := range rows {
		variables[row[0]] = row[1]
	}
	l := &serverLog{server: variables["server_uuid"], gtids: variables["gtid_mode"] == "ON", foldsNames: variables["lower_case_table_names"] != "0"}
	l.ordersCommits = variables["binlog_order_commits"] == "ON"
	l.logsWholeRows = variables["binlog_format"] == "ROW" && variables["binlog_row_image"] == "FULL"
	l.syncsCommits = variables["sync_binlog"] == "1"
	if s.MariaDB {
		l.server, l.gtids = variables["server_id"], true
	}
	l.inspectCluster(variables, s.MariaDB)
	if variables["log_bin"] != "ON" {
		l.blind = history.Blocked(diff.ReasonBinlogOff, "the server keeps no binary log. Restart it with log_bin%s", history.ThenNewBaseline)
		return l, nil
	}
	if err := l.inspectHistory(ctx, s, variables); err != nil {
		return nil, err
	}
	if err := l.inspectStatus(ctx, s, schemas); err != nil {
		return nil, err
	}
	if variables["gtid_mode"] == "OFF" {
		if l.anonymousFile, _, err = l.readEnd(ctx, s); err != nil {
			return nil, err
		}
	}
	if !l.gtids && l.statusQuery == "" {
		l.blind = history.Blocked(diff.ReasonBinlogDenied,
			"gtid_mode is not ON and the user may not read the binary log's position. %s", l.grantee.Needs(rewind.Privileges))
	}
	return l, nil
}

func (l *serverLog) inspectHistory(ctx context.Context, s *conn.Session, variables map[string]string) error {
	if !s.MariaDB {
		executed, err := s.Values(ctx, "@@global.gtid_executed", "CURRENT_USER()")
		if err != nil {
			return err
		}
		l.grantee = conn.ParseGrantee(executed[1])
		l.seen = executed[0] + "," + l.server + ":1"
		if variables["log_slave_updates"] == "ON" || variables["log_replica_updates"] == "ON" {
			return nil
		}
		// A user who may not ask cannot read the log either.
		sources, err := s.Sources(ctx)
		if err != nil && !conn.Denied(err) {
			return err
		}
		if len(sources) > 0 {
			l.unlogged = unlogged(ReplicaLogSetting(variables))
		}
		if !l.gtids { // with them, the position moves all the same
			l.blind = l.unlogged
		}
		return nil
	}
	state, err := s.Values(ctx, "@@global.gtid_binlog_state", "@@global.gtid_slave_pos", "CURRENT_USER()")
	if err != nil {
		return err
	}
	l.grantee = conn.ParseGrantee(state[2])
	l.seen = state[0] + "," + state[1]
	if applies := state[1] != "" || variables["wsrep_on"] == "ON"; applies && variables["log_slave_updates"] != "ON" {
		l.blind = unlogged("log_slave_updates")
	}
	return nil
}

// ReplicaLogSetting names the variable that has a server log what it applies, as that server spells it.
func ReplicaLogSetting(variables map[string]string) string {
	if variables["log_replica_updates"] != "" {
		return "log_replica_updates"
	}
	return "log_slave_updates"
}

func unlogged(setting string) *history.Obstacle {
	return history.Blocked(diff.ReasonBinlogIncomplete, "the server applies changes from another without logging them. Restart it with %s=ON%s", setting, history.ThenNewBaseline)
}

// filtered is the obstacle for a database that the log leaves out.
func (l *serverLog) filtered(schema string) *history.Obstacle {
	if l.filterHidden {
		return history.Blocked(diff.ReasonBinlogFiltered, "%s is written to with no trace in the binary log, under a filter or sql_log_bin=0. Have the server log those writes%s",
			schema, history.ThenNewBaseline)
	}
	return history.Blocked(diff.ReasonBinlogFiltered, "binlog_do_db or binlog_ignore_db keeps %s out of the binary log. %s", schema, rewind.RemoveFilter)
}

// whyFilterHidden is for a user who cannot list the log's filters.
// REPLICATION CLIENT shows them, but the GRANT itself moves the server on, and the next check must then read the log.
func (l *serverLog) whyFilterHidden() string {
	return "the user may not see whether the binary log leaves out this table's database. " + l.grantee.Needs(rewind.Privileges)
}

// needsGTIDs reports whether the server gives no exact position for want of them.
// How a Galera node counts the commits that it applies has not been tested.
func (l *serverLog) needsGTIDs() bool { return !l.gtids && l.cluster.member }

// whyUnsettled is for a server without GTIDs whose log's end is not known to be visible.
func (l *serverLog) whyUnsettled() string {
	if !l.ordersCommits {
		return "binlog_order_commits=OFF hides which commits have ended. Set gtid_mode=ON"
	}
	return "a commit was logged and was not seen to end. Run again"
}

func (l *serverLog) hasFilter() bool { return len(l.logged)+len(l.ignored) > 0 }

// filters reports whether the log leaves out a database.
func (l *serverLog) filters(schema string) bool {
	named := func(name string) bool { return name == schema || l.foldsNames && strings.EqualFold(name, schema) }
	if l.logged != nil {
		return !slices.ContainsFunc(l.logged, named)
	}
	return slices.ContainsFunc(l.ignored, named)
}

// obstacle says why no table of this server can be rewound, as far as its settings show.
func (l *serverLog) obstacle() *history.Obstacle {
	if l.blind == nil && l.statusQuery == "" {
		return rewind.Denied(l.grantee)
	}
	return cmp.Or(l.blind, l.unlogged)
}

// inspectStatus finds the statement that reads the log's end, and looks for filters.
func (l *serverLog) inspectStatus(ctx context.Context, s *conn.Session, schemas []string) error {
	query := "SHOW MASTER STATUS"
	rows, err := s.Query(ctx, query)
	if conn.Code(err) == conn.CodeSyntax {
		query = "SHOW BINARY LOG STATUS"
		rows, err = s.Query(ctx, query)
	}
	if conn.Denied(err) {
		l.filterHidden = true
		return nil
	}
	if err != nil || len(rows) == 0 || len(rows[0]) < 4 {
		return err
	}
	l.statusQuery = query
	if rows[0][2] != "" {
		l.logged = strings.Split(rows[0][2], ",")
	}
	if rows[0][3] != "" {
		l.ignored = strings.Split(rows[0][3], ",")
	}
	if len(schemas) > 0 && !slices.ContainsFunc(schemas, func(schema string) bool { return !l.filters(schema) }) {
		l.blind = l.filtered(schemas[0])
	}
	return nil
}

// read returns the server's position. Its GTIDs on MySQL are all committed;
// the rest of it may include a transaction that is logged and not yet visible.
func (l *serverLog) read(ctx context.Context, s *conn.Session) (rowproof.Position, error) {
	p := rowproof.Position{Server: l.server, Method: rowproof.MethodNone}
	if l.blind != nil {
		return p, nil
	}
	var err error
	if p.GTIDSet, err = l.readGTIDs(ctx, s); err != nil {
		return p, err
	}
	p.BinlogFile, p.BinlogOffset, err = l.readEnd(ctx, s)
	return p, err
}

func (l *serverLog) readGTIDs(ctx context.Context, s *conn.Session) (string, error) {
	if !l.gtids {
		return "", nil // gtid_executed keeps a stale value
	}
	variable := "@@global.gtid_executed"
	if s.MariaDB {
		variable = "@@global.gtid_binlog_pos"
	}
	set, err := s.Values(ctx, variable)
	if err != nil {
		return "", err
	}
	return strings.ReplaceAll(set[0], "\n", ""), nil
}

func (l *serverLog) readEnd(ctx context.Context, s *conn.Session) (file string, offset uint64, err error) {
	if l.statusQuery == "" {
		return "", 0, nil
	}
	rows, err := s.Query(ctx, l.statusQuery)
	if err != nil || len(rows) == 0 {
		return "", 0, err
	}
	offset, err = strconv.ParseUint(rows[0][1], 10, 64)
	return rows[0][0], offset, err
}

// stillAt reports whether no transaction after p has been committed or has begun to commit.
func (l *serverLog) stillAt(ctx context.Context, s *conn.Session, p rowproof.Position) (bool, error) {
	if !l.gtids {
		file, offset, err := l.readEnd(ctx, s)
		return l.blind == nil && file == p.BinlogFile && offset == p.BinlogOffset, err
	}
	if s.MariaDB {
		set, err := l.readGTIDs(ctx, s)
		return l.blind == nil && set == p.GTIDSet, err
	}
	// A transaction is visible before its GTID leaves gtid_owned for
	// gtid_executed, so the two must be read in this order.
	sets, err := s.ValuesInTurn(ctx, "@@global.gtid_owned", "@@global.gtid_executed")
	if err != nil {
		return false, err
	}
	owned, executed := sets[0], strings.ReplaceAll(sets[1], "\n", "")
	return l.blind == nil && owned == "" && executed == p.GTIDSet, nil
}
