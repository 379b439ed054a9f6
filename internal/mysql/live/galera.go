package live

import (
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/history"
)

// The nodes of a Galera cluster hold the same rows, and each writes a binary
// log of its own. On MariaDB they often share one server_id, and yet each
// numbers its GTIDs by itself, so one GTID means another moment on each node.

// nodeMark stands between the server_id and the node in a position's Server.
const nodeMark = "@"

// cluster is a server's place in a Galera cluster. The zero value is that of any other server.
type cluster struct {
	member bool
	// ownGTIDs is set on MariaDB, whose nodes' GTIDs can drift apart under any setting.
	ownGTIDs bool
	// aligned is set by wsrep_gtid_mode, under which they seldom do.
	aligned bool
}

// IsGaleraNode reports whether a server's global variables are those of a cluster's node.
func IsGaleraNode(variables map[string]string) bool {
	provider := variables["wsrep_provider"]
	return variables["wsrep_on"] != "OFF" && provider != "" && provider != "none"
}

func (l *serverLog) inspectCluster(variables map[string]string, mariaDB bool) {
	if !IsGaleraNode(variables) {
		return
	}
	l.cluster = cluster{member: true, ownGTIDs: mariaDB, aligned: variables["wsrep_gtid_mode"] == "ON"}
	if mariaDB {
		l.server += nodeMark + variables["wsrep_node_name"] + ":" + variables["port"]
	}
}

// isForeignToNode reports whether a position is known to be another node's, in numbers that mean nothing here.
func (l *serverLog) isForeignToNode(recorded rowproof.Position) bool {
	return l.cluster.ownGTIDs && !l.cluster.aligned && isFromNode(recorded) && recorded.Server != l.server
}

func isFromNode(p rowproof.Position) bool { return strings.Contains(p.Server, nodeMark) }

// nodeDoubt says why a position may not mean on this server what it meant where it was read.
func (l *serverLog) nodeDoubt(recorded rowproof.Position) *history.Obstacle {
	switch {
	case recorded.Server == l.server, recorded.Method == rowproof.MethodGiven:
		return nil
	case isFromNode(recorded):
		return history.Blocked(diff.ReasonPositionUnknown,
			"the position is that of the Galera node %s, and each node numbers its own binary log. Verify against that node", recorded.Server)
	case l.cluster.ownGTIDs, l.cluster.member && !l.byGTID(recorded):
		return history.Blocked(diff.ReasonPositionUnknown,
			"each Galera node numbers its own binary log, and the position does not name this node. If it was read here, say so: --at %s",
			shell.Word(recorded.String()))
	}
	return nil
}
