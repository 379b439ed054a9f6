package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/metrics"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/internal/verdict"
)

// unattendedFlags say where a run's results go, and how long it may take.
type unattendedFlags struct {
	format, logFormat   format
	quiet, shared       bool
	output, metricsFile string
	timeout             duration
}

func (u *unattendedFlags) register(flags *pflag.FlagSet) {
	u.format, u.logFormat = formatText, formatText
	flags.Var(&u.format, "format", "print the result as `text|json`")
	flags.StringVar(&u.output, "output", "", "write the result to `FILE`, whole or not at all")
	flags.BoolVar(&u.shared, "shared", false, "let the machine's other users read what the run writes, as far as the umask allows")
	flags.BoolVarP(&u.quiet, "quiet", "q", false, "print only warnings if the exit code is 0, and otherwise a summary that fits one screen")
	flags.StringVar(&u.metricsFile, "metrics-file", "", "write Prometheus metrics to `FILE`, also if the run fails")
	flags.Var(&u.logFormat, "log-format", "print warnings and errors as `text|json`")
	flags.Var(&u.timeout, "timeout", "give up after `DURATION`, such as 90s, 2h or 1d")
}

// localFile is one that a flag has a run write.
type localFile struct{ flag, name string }

// check finds a file that cannot be written now, and not hours into a run.
func (u *unattendedFlags) check(more ...localFile) error {
	files := append([]localFile{{"--output", u.output}, {"--metrics-file", u.metricsFile}}, more...)
	for i, file := range files {
		for _, other := range files[:i] {
			if file.name != "" && filepath.Clean(file.name) == filepath.Clean(other.name) {
				return fmt.Errorf("%s and %s name the same file", other.flag, file.flag)
			}
		}
		if info, err := os.Stat(file.name); file.name == "-" || err == nil && info.IsDir() {
			return fmt.Errorf("%s takes the name of a file, and %s is none", file.flag, file.name)
		}
		if info, err := os.Stat(filepath.Dir(file.name)); err != nil || !info.IsDir() {
			return fmt.Errorf("%s: there is no folder for %s; it takes a local file", file.flag, file.name)
		}
	}
	return nil
}

// emit prints a command's result, once its exit code is known.
func (s *session) emit(write func(io.Writer) error) error {
	s.emitted = true
	if name := s.unattended.output; name != "" && s.mayReplace("output", name, s.compared()) {
		return s.writeOutput(write)
	}
	if s.unattended.quiet && s.run.Exit == exitMatch {
		return nil
	}
	s.printed = true
	return write(s.stdout)
}

func (s *session) writeOutput(write func(io.Writer) error) error {
	err := store.Replace(s.unattended.output, store.SharedIf(s.unattended.shared), func(out io.Writer) error {
		if err := write(out); err != nil {
			return err
		}
		return s.stampOutput(out)
	})
	return withdrawAfter(err, s.unattended.output)
}

// withdrawAfter keeps an earlier run's result from passing for one that could not be written.
func withdrawAfter(errWrite error, name string) error {
	if errWrite == nil {
		return nil
	}
	if err := store.Withdraw(name); err != nil {
		return errors.Join(errWrite, fmt.Errorf("%s still has an earlier run's result: %w", name, err))
	}
	return errWrite
}

// writeFailure keeps the last run's result from passing for this one's.
func (s *session) writeFailure(err error) error {
	name := s.unattended.output
	if err == nil || s.emitted || name == "" {
		return nil
	}
	writable := (&unattendedFlags{output: name}).check() == nil
	if !writable || !s.mayReplace("output", name, s.compared()) {
		return nil
	}
	text := s.secrets.hide(err.Error())
	return s.writeOutput(func(out io.Writer) error {
		switch {
		case s.unattended.format != formatJSON && s.unattended.format != formatHTML:
			_, err := fmt.Fprintln(out, "error:", report.Safe(text))
			return err
		case s.isComparison():
			return s.writeReport(out, new(verdict.Failed(diff.Check(s.run.Check), text)))
		}
		return report.JSON(out, &report.Failure{Verdict: diff.Error, Error: text})
	})
}

// writeMetrics reports its own failure, so that a second try can count that.
func (s *session) writeMetrics() {
	name := s.unattended.metricsFile
	if name == "" || !s.mayReplace("metrics-file", name, s.compared()) {
		return
	}
	s.run.Name = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	s.run.Ended = time.Now()
	write := func() error {
		// It holds no row, and the exporter that reads it is another user.
		return store.Replace(name, store.Shared, func(out io.Writer) error { return metrics.Write(out, s.run) })
	}
	if err := write(); err != nil {
		s.fail(withdrawAfter(err, name))
		_ = write() // on a full disk, the earlier file's space may be enough
	}
}
