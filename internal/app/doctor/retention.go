package doctor

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/mysql/conn"
)

const (
	// leastRetention lets a nightly snapshot be verified a day late.
	leastRetention = 48 * time.Hour
	// startSlack is how long a new server may take to begin its log.
	startSlack = time.Minute
)

// oldestLog is the first file of the binary log. began is zero if the user may not read it.
type oldestLog struct {
	file  string
	began time.Time
}

// policy is what the server's settings say about purging.
type policy struct {
	detail string
	// short is set if it purges sooner than leastRetention, and hidden if the user may not see when.
	short, hidden bool
}

// checkRetention judges both the settings and how far back the log really
// reaches: a script, a size limit or a managed service may purge it sooner.
func (e *examination) checkRetention(ctx context.Context, oldest oldestLog) error {
	kept, err := e.readPolicy(ctx)
	if err != nil {
		return err
	}
	whole, err := e.isNeverPurged(ctx, oldest)
	if err != nil {
		return err
	}
	detail, reach := kept.detail, time.Duration(0)
	if !oldest.began.IsZero() {
		reach = time.Since(oldest.began)
		detail += fmt.Sprintf(", and now reaches back %s, to %s", span(reach), oldest.began.UTC().Format(time.RFC3339))
	}
	const tooShort = ". An older snapshot cannot be proved once its tables have changed"
	switch {
	case kept.short:
		e.gap(topicRetention, detail+tooShort, e.keepLogForAWeek())
	case reach >= leastRetention:
		e.ok(topicRetention, "%s", detail)
	case kept.hidden:
		e.gap(topicRetention, detail+". By default RDS purges the log within minutes", e.keepLogForAWeek())
	case oldest.began.IsZero():
		e.gap(topicRetention, detail+", but the user may not see how far back it reaches")
	case whole:
		e.ok(topicRetention, "%s, when the server began it", detail)
	default:
		e.gap(topicRetention, detail+tooShort,
			"-- unless the setting is less than two days old, find what purges the log: PURGE BINARY LOGS, a reset or a limit on its size")
	}
	return nil
}

func (e *examination) readPolicy(ctx context.Context) (policy, error) {
	if e.onRDS() {
		return e.readRDSPolicy(ctx)
	}
	seconds, _ := strconv.ParseFloat(e.variables["binlog_expire_logs_seconds"], 64) // 0 if it is unset
	if days, _ := strconv.ParseFloat(e.variables["expire_logs_days"], 64); seconds == 0 {
		seconds = days * 86_400
	}
	if seconds == 0 || e.variables["binlog_expire_logs_auto_purge"] == "OFF" {
		return policy{detail: "the binary log is not purged by age"}, nil
	}
	return keptFor(time.Duration(seconds) * time.Second), nil
}

// readRDSPolicy reads RDS's own setting. The server's variables have no say there.
func (e *examination) readRDSPolicy(ctx context.Context) (policy, error) {
	rows, err := e.session.Query(ctx, "SELECT value FROM mysql.rds_configuration WHERE name = 'binlog retention hours'")
	if conn.Denied(err) || conn.Missing(err) || err == nil && len(rows) != 1 {
		return policy{detail: "the binary log is kept by a setting of RDS that the user may not read", hidden: true}, nil
	}
	if err != nil {
		return policy{}, err
	}
	hours, _ := strconv.Atoi(rows[0][0]) // 0 for NULL, which is the default
	if hours == 0 {
		return policy{detail: "the binary log is purged as soon as RDS can", short: true}, nil
	}
	return keptFor(time.Duration(hours) * time.Hour), nil
}

func keptFor(d time.Duration) policy {
	return policy{detail: "the binary log is kept for " + span(d), short: d < leastRetention}
}

// isNeverPurged reports whether the log still has its first file, and was not reset since the server started.
func (e *examination) isNeverPurged(ctx context.Context, oldest oldestLog) (bool, error) {
	if !strings.HasSuffix(oldest.file, ".000001") {
		return false, nil
	}
	rows, err := e.session.Query(ctx, "SHOW GLOBAL STATUS LIKE 'Uptime'")
	if err != nil || len(rows) != 1 {
		return false, err
	}
	seconds, err := strconv.Atoi(rows[0][1])
	return time.Since(oldest.began)+startSlack > time.Duration(seconds)*time.Second, err
}

func span(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%.0f hours", d.Hours())
	}
	return d.Round(time.Second).String()
}
