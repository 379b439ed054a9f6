package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/live"
)

func (e *examination) checkLog(ctx context.Context, tables []rowproof.TableName, skew time.Duration) error {
	if e.variables["log_bin"] != "ON" {
		e.gap(topicRewind, "the server keeps no binary log, so a table that has changed since a snapshot cannot be proved", e.enableLog())
		return nil
	}
	before := len(e.Findings)
	if format := e.variables["binlog_format"]; format != "ROW" && format != "" {
		e.gap(topicRewind, "binlog_format is "+format+", so changes are logged without their rows", e.set("binlog_format", "ROW"))
	}
	if image := e.variables["binlog_row_image"]; !strings.HasPrefix(image, "FULL") {
		e.gap(topicRewind, "binlog_row_image is "+image+", so only parts of rows are logged", e.set("binlog_row_image", "FULL"))
	}
	if err := e.checkReplica(ctx); err != nil {
		return err
	}
	oldest, err := e.checkAccess(ctx, tables)
	if err != nil {
		return err
	}
	if len(e.Findings) == before {
		e.ok(topicRewind, "a table that has changed since a snapshot can still be compared with that snapshot")
		e.checkHorizon(skew)
	}
	return e.checkRetention(ctx, oldest)
}

func (e *examination) checkReplica(ctx context.Context) error {
	setting := live.ReplicaLogSetting(e.variables)
	if e.variables[setting] == "ON" {
		return nil
	}
	sources, err := e.session.Sources(ctx)
	if err != nil && !conn.Denied(err) {
		return err
	}
	if len(sources) > 0 || e.variables["gtid_slave_pos"] != "" || live.IsGaleraNode(e.variables) {
		e.gap(topicRewind, "this replica does not log what it applies, so its tables cannot be rewound", e.restartWith(setting+"=ON"))
	}
	return nil
}

// checkAccess tries each thing that a rewind does, and returns the oldest log if it gets that far.
func (e *examination) checkAccess(ctx context.Context, tables []rowproof.TableName) (oldest oldestLog, err error) {
	denied := func() {
		e.gap(topicRewind, "the user may not read the binary log, so a table that has changed since a snapshot cannot be proved", e.grant("REPLICATION SLAVE, REPLICATION CLIENT", "*.*"))
	}
	status, err := e.session.Query(ctx, "SHOW MASTER STATUS")
	if conn.Code(err) == conn.CodeSyntax {
		status, err = e.session.Query(ctx, "SHOW BINARY LOG STATUS")
	}
	if conn.Denied(err) {
		denied()
		return oldest, nil
	}
	files, errFiles := e.session.Query(ctx, "SHOW BINARY LOGS")
	if err := cmp.Or(err, errFiles); err != nil || len(status) == 0 || len(files) == 0 {
		return oldest, err
	}
	if logged, ignored := status[0][2], status[0][3]; logged+ignored != "" {
		f := Finding{Topic: topicRewind, Detail: "the binary log has a filter that leaves some changes out, so no difference can be proved",
			Fix: []string{e.restartWith("no binlog_do_db or binlog_ignore_db")}}
		for _, name := range tables {
			if listed := slices.Contains(strings.Split(cmp.Or(logged, ignored), ","), name.Schema); listed != (logged != "") {
				f.Tables = append(f.Tables, name.String())
			}
		}
		e.Findings = append(e.Findings, f)
	}
	oldest.file = files[0][0]
	oldest.began, err = binlog.Began(ctx, e.address, oldest.file)
	switch {
	case conn.Denied(err), conn.Code(err) == conn.CodeAccessDenied:
		denied()
	case err != nil && !errors.Is(err, ctx.Err()):
		e.gap(topicRewind, fmt.Sprintf("the binary log cannot be read: %v. Connect to the server itself, and not to a proxy", err))
	}
	return oldest, ctx.Err()
}
