package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/report"
	"github.com/rowproof/rowproof/verify"
)

type verifyFlags struct {
	common
	source string
	// withSource tells an empty --source, as from an unset variable, from none.
	withSource bool
	strict     bool
}

func (s *session) verifyCommand() *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify SNAPSHOT",
		Short: "Check that a snapshot is intact, and is what the source held",
		Long: `Check each file of a snapshot, decode every row, and compare the count and the
digest with the manifest.

With --source, also compare the rows with a live server. A difference is a
mismatch if the server still stands at the snapshot's position, or is another
server, such as a restored copy. If it has been written to since, a table that
differs is inconclusive.

Exit codes: 0 match; 1 mismatch; 2 error; 3 inconclusive.`,
		Example: `  rowproof verify /backups/snapshot
  rowproof verify /backups/snapshot --source mysql://user:password@host/shop
  rowproof verify /backups/snapshot --table orders --format json`,
		Args: arguments("SNAPSHOT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.withSource = cmd.Flags().Changed("source"); !flags.withSource && (flags.lock || flags.strict) {
				return errors.New("--lock and --strict need --source")
			}
			return s.verify(cmd.Context(), args[0], flags)
		},
	}
	cmd.Flags().StringVar(&flags.source, "source", "", "also compare with the server at `ADDRESS`: a mysql:// URL or a DSN")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "compare FLOATs exactly, though a dump has only six digits of each")
	flags.register(cmd)
	return cmd
}

func (s *session) verify(ctx context.Context, dir string, flags verifyFlags) (err error) {
	bar := s.newBar("verify")
	opts := verify.Options{Scope: flags.scope, Threads: int(flags.threads), Lock: flags.lock, Strict: flags.strict, Progress: bar.update}
	var result diff.Report
	if flags.withSource {
		result, err = verify.Source(ctx, dir, flags.source, opts)
	} else {
		result, err = verify.Intact(ctx, dir, opts)
	}
	bar.close()
	s.exit, result.Error = exitCode(result.Verdict), s.secrets.Replace(result.Error)
	switch {
	case flags.format == formatJSON:
		return errors.Join(err, report.JSON(s.stdout, &result))
	case err != nil:
		return err
	}
	return report.Verdicts(s.stdout, &result)
}
