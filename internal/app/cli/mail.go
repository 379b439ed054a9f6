package cli

import (
	"io"
	"log/slog"
	"strings"

	"github.com/rowproof/rowproof/internal/app/report"
)

// Under --quiet, what a run prints is taken to be a mail from cron, and is kept to one screen.

const (
	// mostMailed is how many warnings, or lines of an error, are printed.
	mostMailed = 8
	// mostRecalled is how many of the last lines of mere information come before a failure.
	mostRecalled = 2
)

// isMail reports whether the log is for a person who has asked for little. JSON is for a program, and stays whole.
func (u *unattendedFlags) isMail() bool { return u.quiet && u.logFormat != formatJSON }

// isSummarized reports whether a comparison's result is to be printed as a [report.Mail].
func (s *session) isSummarized() bool {
	u := &s.unattended
	if u.output != "" {
		return u.isMail() && s.run.Exit != exitMatch
	}
	return u.quiet && u.format == formatText && s.run.Exit != exitMatch
}

// emitComparison is [session.emit] for a result that has a short form.
func (s *session) emitComparison(whole func(io.Writer) error, short func(report.Mail, io.Writer) error) error {
	if !s.isSummarized() {
		return s.emit(whole)
	}
	name := s.unattended.output
	if name == "" || !s.mayReplace("output", name, s.compared()) {
		s.emitted, s.printed = true, true
		if s.unattended.format != formatText {
			return whole(s.stdout)
		}
		return short(report.Mail{}, s.stdout)
	}
	s.emitted = true
	err := s.writeOutput(whole)
	if err != nil {
		name = ""
	}
	// The file may be stdout itself, so the summary goes with the log.
	var text strings.Builder
	_ = short(report.Mail{Output: name}, &text) // a Builder does not fail
	_, _ = io.WriteString(s.log.out, s.secrets.hide(text.String()))
	s.printed = true
	return err
}

// sayFew logs some lines, or in a mail the first of them.
func (s *session) sayFew(level slog.Level, lines []string) {
	// A restore cannot be run again to see the rest.
	isCut := s.unattended.isMail() && s.run.Check != "restore" && len(lines) > mostMailed+1
	if isCut {
		lines = append(lines[:mostMailed:mostMailed], report.AndMore(len(lines)-mostMailed))
	}
	for _, line := range lines {
		s.log.say(level, line)
	}
}

// lastFew cuts down the information that was kept back for a failure.
func lastFew(held []slog.Record) []slog.Record {
	left := len(held) - mostRecalled
	if left <= 1 {
		return held
	}
	count := report.Count(left, "earlier line")
	if len(held) == mostHeld {
		count = "over " + count
	}
	summary := slog.NewRecord(held[left].Time, levelInfo, count+" of information left out", 0)
	return append([]slog.Record{summary}, held[left:]...)
}
