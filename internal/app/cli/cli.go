// Package cli is the rowproof command: flags, wiring and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/metrics"
	"github.com/rowproof/rowproof/internal/base/work"
)

// The exit codes.
const (
	exitMatch        = 0
	exitMismatch     = 1
	exitError        = 2
	exitInconclusive = 3
)

// session is one run of the command.
type session struct {
	stdout  io.Writer
	log     *log
	secrets secrets
	settings
	// run is filled in as the command goes. Its Exit is the code if no error comes.
	run metrics.Run
	// emitted is set once the result has been dealt with, and printed if it went to stdout.
	emitted, printed bool
	// finished names work that is done for good. The exit code then says so, whatever
	// fails later: an error would have the caller run it again, or throw it away.
	finished string
}

// Run runs the command with the arguments after its name, and returns its exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	s := &session{stdout: stdout, run: metrics.Run{Began: time.Now()}}
	s.log = &log{out: stderr, flags: &s.unattended, secrets: &s.secrets}
	s.secrets.add(args...)
	root := s.rootCommand()
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := work.Guard(func() error {
		cmd, err := root.ExecuteContextC(ctx)
		if err != nil && !s.loaded && cmd != root {
			s.salvage(cmd, args)
		}
		if err != nil && cmd == root && !root.Flags().Parsed() {
			return explainUnknownCommand(root, args[0], err)
		}
		return err
	})
	if ctx.Err() != nil && err != nil {
		err = errors.New("interrupted")
	}
	s.warnOfReport()
	s.fail(err)
	s.fail(s.writeFailure(err))
	s.fail(s.stampRepairScript())
	s.writeMetrics()
	s.log.close(s.run.Exit != exitMatch)
	return s.run.Exit
}

func (s *session) fail(err error) {
	if err == nil {
		return
	}
	if s.finished != "" {
		s.log.say(levelWarning, s.secrets.hide(s.finished+", but its summary could not be written: "+err.Error()))
		return
	}
	s.run.Exit, s.run.Failed = exitError, true
	var lines []string
	for line := range strings.Lines(s.secrets.hide(err.Error())) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, s.secrets.hide(s.keepShared(line)))
		}
	}
	s.sayFew(levelError, lines)
}

// runner gives a command's RunE: it applies the settings and the timeout around f.
func (s *session) runner(f func(ctx context.Context, cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := s.load(cmd); err != nil {
			return err
		}
		if err := errors.Join(s.checkSides(args), s.spareRepairScript()); err != nil {
			return err
		}
		ctx := cmd.Context()
		if s.unattended.timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, time.Duration(s.unattended.timeout))
			defer cancel()
		}
		err := f(ctx, cmd, args)
		return s.explainEnd(ctx, err)
	}
}

// explainEnd says why a run was cut short, in place of whatever that broke.
func (s *session) explainEnd(ctx context.Context, err error) error {
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("timed out after %s. To run with no time limit: --timeout 0", &s.unattended.timeout)
	}
	return errors.New("interrupted")
}

func exitCode(v diff.Verdict) int {
	switch v {
	case diff.Match:
		return exitMatch
	case diff.Mismatch:
		return exitMismatch
	case diff.Error:
		return exitError
	default:
		return exitInconclusive
	}
}

// Commands gives the tree of commands, to be described and not run.
func Commands() *cobra.Command {
	root := new(session).rootCommand()
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	return root
}

func (s *session) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "rowproof",
		Short: "Prove that a Parquet snapshot holds what a MySQL table held",
		Long: `rowproof proves that a Parquet snapshot, or any other copy, holds exactly what a
MySQL table held, and otherwise shows the rows and cells that differ. It never
writes to a source, and takes no lock on one unless asked.

  Prove a backup        rowproof baseline SERVER SNAPSHOT
                        rowproof verify SNAPSHOT --source SERVER
  Restore one           rowproof restore SNAPSHOT SERVER
  Audit a CDC pipeline  rowproof verify LAKE --source SERVER --max-delay 15m
  Check a replica       rowproof verify REPLICA --source SERVER
  Compare a migration   rowproof diff OLD NEW
  Call it from Go       import "github.com/rowproof/rowproof/verify"

A server is mysql://user:password@host:port/database. Start with rowproof doctor
SERVER, which prints the grants and settings that are missing.

Any flag can also be a variable, such as ROWPROOF_MAX_RATE, or a line in --config.

Exit codes:
  0  match, or done
  1  mismatch: proven different, damaged or stale
  2  error: could not run
  3  inconclusive: ran, but cannot tell`,
		Example: `  rowproof doctor mysql://user:password@host/shop
  rowproof baseline mysql://user:password@host/shop /backups/snapshot
  rowproof verify /backups/snapshot --source mysql://user:password@host/shop
  rowproof verify s3://backups/shop --latest --max-age 26h --source mysql://user@host/shop
  rowproof diff mysql://user:password@old/shop postgres://user:password@new/shop`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// explainUnknownCommand makes the suggestion, on one line.
		DisableSuggestions:         true,
		SuggestionsMinimumDistance: mostEdits,
		// A cron line that has lost its arguments must not pass for a match.
		RunE: func(cmd *cobra.Command, _ []string) error {
			s.run.Exit = exitError
			cmd.SetOut(s.log.out)
			return cmd.Help()
		},
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(s.checksumCommand(), s.baselineCommand(), s.verifyCommand(), s.diffCommand(), s.doctorCommand(), s.planCommand(), s.claimCommand(), s.serveCommand(), completionCommand())
	root.AddCommand(s.listCommand(), s.pruneCommand(), s.restoreCommand())
	for _, cmd := range root.Commands() {
		offerCompletions(cmd)
	}
	return root
}
