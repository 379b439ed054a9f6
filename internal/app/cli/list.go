package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/app/shelf"
)

func (s *session) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list FOLDER",
		Short: "Show the snapshots under a folder, and what is proved of each",
		Long: `Show each snapshot under FOLDER, which may be at s3://, gs:// or az://: its time, its
size, its position, and what the records of verify --record say of it.

A snapshot is proved if every cell in it matched a server, and no check has found
a mismatch or damage since. No Parquet file is read: verify --all does that.

Exit codes: 0 done; 2 error, or there is nothing to show.`,
		Example: `  rowproof list /backups/shop
  rowproof list s3://backups/shop --format json`,
		Args: arguments("FOLDER"),
		RunE: s.runner(func(ctx context.Context, _ *cobra.Command, args []string) error {
			s.answerHere()
			entries, err := baseline.List(ctx, s.address(args[0]))
			if err != nil {
				return err
			}
			return s.emit(func(w io.Writer) error {
				if s.unattended.format == formatJSON {
					return report.JSON(w, shelf.NewListing(entries))
				}
				return shelf.PrintList(w, entries)
			})
		}),
	}
	cmd.Flags().SortFlags = false
	s.register(cmd.Flags())
	return cmd
}

// answerHere is for a run that only answers a question. It drops the settings that
// a variable or the config file has for the nightly runs, which would hide the answer or replace their results.
func (s *session) answerHere() {
	if s.isShared("quiet") {
		s.unattended.quiet = false
	}
	if s.isShared("output") {
		s.unattended.output = ""
	}
	if s.isShared("metrics-file") {
		s.unattended.metricsFile = ""
	}
}
