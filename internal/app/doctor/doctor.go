// Package doctor says which of rowproof's guarantees a server and a user allow, and what would close each gap.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Report is what was found.
type Report struct {
	Server   string    `json:"server"`
	User     string    `json:"user"`
	Findings []Finding `json:"findings"`
}

// Finding is one guarantee, or one gap in it.
type Finding struct {
	Topic  string `json:"topic"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	// Tables are those that a gap is about.
	Tables []string `json:"tables,omitempty"`
	// Fix is the statements or settings that would close it.
	Fix []string `json:"fix,omitempty"`
}

// The topics.
const (
	topicConnection = "connection"
	topicTables     = "tables"
	topicPosition   = "position"
	topicRewind     = "rewind"
	topicHorizon    = "horizon"
	topicRetention  = "retention"
	topicReplica    = "replica"
	topicLock       = "lock"
)

type examination struct {
	Report
	address   conn.Address
	session   *conn.Session
	variables map[string]string
	database  string
	// logsCascades is set on a server that logs what foreign keys do.
	logsCascades bool
}

// Examine looks at source. It writes nothing, takes no lock and reads no row.
func Examine(ctx context.Context, source string, scope rowproof.Scope) (*Report, error) {
	address, err := conn.ParseAddress(source)
	if err != nil {
		return nil, err
	}
	e := &examination{address: address, variables: make(map[string]string)}
	if e.session, err = conn.Dial(ctx, address); err != nil {
		return nil, err
	}
	defer e.session.Close(ctx)
	if err := e.checkConnection(ctx); err != nil {
		return nil, err
	}
	view, err := live.Open(ctx, source, live.Options{
		Connections: 1,
		Choose: func(_ string, tables []rowproof.TableName) ([]rowproof.TableName, error) {
			if len(tables) == 0 { // a finding, and no error
				return nil, nil
			}
			return pattern.Select(scope, tables)
		},
	})
	if err != nil {
		return nil, err
	}
	err = e.checkTables(ctx, view, scope)
	e.checkPosition(view.Position())
	names := view.Tables()
	skew, errSkew := view.Skew(ctx)
	role, errRole := view.Role(ctx)
	view.Close(ctx)
	if err := cmp.Or(err, errSkew, errRole, e.checkLog(ctx, names, skew), e.checkLock(ctx, names)); err != nil {
		return nil, err
	}
	if role.Replica || role.MayBeReplica {
		if err := e.checkAsCopy(ctx, source); err != nil {
			return nil, err
		}
	}
	return &e.Report, nil
}

func (e *examination) ok(topic, format string, args ...any) {
	e.Findings = append(e.Findings, Finding{Topic: topic, OK: true, Detail: fmt.Sprintf(format, args...)})
}

func (e *examination) gap(topic, detail string, fix ...string) {
	e.Findings = append(e.Findings, Finding{Topic: topic, Detail: detail, Fix: fix})
}

func (e *examination) checkConnection(ctx context.Context) error {
	rows, err := e.session.Query(ctx, "SHOW GLOBAL VARIABLES")
	if err != nil {
		return err
	}
	for _, row := range rows {
		e.variables[row[0]] = row[1]
	}
	values, err := e.session.Values(ctx, "CURRENT_USER()", "DATABASE()")
	if err != nil {
		return err
	}
	at := max(strings.LastIndexByte(values[0], '@'), 0)
	e.User, e.database = sqltext.Name(values[0][:at])+"@"+sqltext.Name(strings.TrimPrefix(values[0][at:], "@")), values[1]
	if e.Server = e.variables["version"]; !e.session.MariaDB {
		e.Server = "MySQL " + e.Server
	}
	e.logsCascades = e.variables["innodb_native_foreign_keys"] == "OFF"
	protocol, err := e.session.Query(ctx, "SHOW SESSION STATUS LIKE 'Ssl_version'")
	if len(protocol) == 1 {
		e.checkEncryption(protocol[0][1])
	} else {
		e.checkEncryption("")
	}
	return err
}

// checkEncryption takes the connection's version of TLS, or "" if it has none.
func (e *examination) checkEncryption(protocol string) {
	const verify = "verify the server's certificate: --ssl-mode VERIFY_IDENTITY --ssl-ca FILE"
	switch {
	case protocol != "" && e.address.VerifiesServer():
		e.ok(topicConnection, "the connection is encrypted with %s, and the server's certificate is verified", protocol)
	case e.address.IsLocal():
		e.ok(topicConnection, "the connection stays on this machine")
	case protocol != "":
		e.gap(topicConnection, "the connection is encrypted with "+protocol+", but the server's certificate is not verified, so another machine could pose as the server", "-- "+verify)
	case e.onRDS():
		e.gap(topicConnection, "the connection is not encrypted", "-- "+verify)
	default:
		e.gap(topicConnection, "the connection is not encrypted", e.restartWith("ssl_cert and ssl_key"), "-- then "+verify)
	}
}

func (e *examination) checkPosition(p rowproof.Position) {
	switch {
	case p.Exact:
		e.ok(topicPosition, "a snapshot of this server gets an exact position (method: %s)", p.Method)
	case e.variables["log_bin"] == "ON" && !e.session.MariaDB && e.variables["gtid_mode"] != "ON":
		e.gap(topicPosition, "a snapshot of this server gets no exact position: "+p.Reason, e.enableGTIDs()...)
	default:
		e.gap(topicPosition, "a snapshot of this server gets no exact position: "+p.Reason)
	}
}

// checkLock asks to lock a table that does not exist, which shows the privilege and locks nothing.
func (e *examination) checkLock(ctx context.Context, tables []rowproof.TableName) error {
	if live.IsGaleraNode(e.variables) {
		e.ok(topicLock, "--lock has no effect on a Galera node")
		return nil
	}
	var fix []string
	for i, name := range tables {
		if i > 0 && name.Schema == tables[i-1].Schema {
			continue
		}
		err := e.session.Exec(ctx, "LOCK TABLES "+sqltext.Table(name.Schema, "rowproof absent")+" READ")
		switch {
		case conn.Denied(err):
			fix = append(fix, e.grant("SELECT, LOCK TABLES", sqltext.Name(name.Schema)+".*"))
		case conn.Missing(err):
		case conn.Code(err) != 0:
			e.ok(topicLock, "--lock cannot be used, since the server refuses LOCK TABLES: %v", err)
			return nil
		default:
			return cmp.Or(err, e.session.Exec(ctx, "UNLOCK TABLES"))
		}
	}
	switch {
	case fix != nil:
		e.Findings = append(e.Findings, Finding{Topic: topicLock, OK: true, Detail: "--lock is not allowed, and most runs do not need it. To allow it:", Fix: fix})
	case len(tables) > 0:
		e.ok(topicLock, "--lock is allowed")
	}
	return nil
}
