package cli

import (
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/rowproof/rowproof/internal/app/report"
)

const (
	levelInfo    = slog.LevelInfo
	levelWarning = slog.LevelWarn
	levelError   = slog.LevelError
	// mostHeld bounds the lines that --quiet keeps back.
	mostHeld = 1000
)

var bareValue = regexp.MustCompile(`^[\w.,:/\[\]-]+$`)

// log is stderr. Under --quiet it keeps mere information back, and prints that only if something is wrong.
type log struct {
	out     io.Writer
	flags   *unattendedFlags
	secrets *secrets

	mu   sync.Mutex
	held []slog.Record
}

func (l *log) say(level slog.Level, line string, attrs ...slog.Attr) {
	l.mu.Lock()
	defer l.mu.Unlock()
	record := slog.NewRecord(time.Now(), level, l.secrets.hide(line), 0)
	for _, attr := range attrs {
		if attr.Value.Kind() == slog.KindString {
			attr.Value = slog.StringValue(l.secrets.hide(attr.Value.String()))
		}
		record.AddAttrs(attr)
	}
	if l.flags.quiet && level < levelWarning {
		l.held = append(l.held, record)
		l.held = l.held[max(len(l.held)-mostHeld, 0):]
		return
	}
	if level >= levelError { // what led up to it comes first
		l.release()
	}
	l.print(record)
}

func (l *log) close(failed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if failed {
		l.release()
	}
}

func (l *log) release() {
	if l.flags.isMail() {
		l.held = lastFew(l.held)
	}
	for _, record := range l.held {
		l.print(record)
	}
	l.held = nil
}

// print has nowhere to report a failure.
func (l *log) print(record slog.Record) {
	if l.flags.logFormat == formatJSON {
		_ = slog.NewJSONHandler(l.out, nil).Handle(nil, record) //nolint:staticcheck // the handler uses no context
		return
	}
	label := map[slog.Level]string{levelWarning: "warning: "}[record.Level]
	line := "rowproof: " + label + record.Message
	for attr := range record.Attrs {
		value := attr.Value.String()
		if !bareValue.MatchString(value) { // so that no name can pass for another attribute
			value = strconv.Quote(value)
		}
		line += " " + attr.Key + "=" + value
	}
	_, _ = fmt.Fprintln(l.out, report.Safe(line))
}
