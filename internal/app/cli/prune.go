package cli

import (
	"context"
	"errors"
	"io"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/app/shelf"
	"github.com/rowproof/rowproof/internal/sql/zones"
)

// keepCount is a number of days, weeks or months.
type keepCount int

func (k *keepCount) String() string { return strconv.Itoa(int(*k)) }
func (k *keepCount) Type() string   { return "count" }

func (k *keepCount) Set(text string) error {
	if text == "unlimited" {
		*k = math.MaxInt
		return nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return errors.New("give a whole number, or unlimited")
	}
	*k = keepCount(n)
	return nil
}

func (s *session) pruneCommand() *cobra.Command {
	var opts baseline.PruneOptions
	var zone string
	cmd := &cobra.Command{
		Use:   "prune FOLDER",
		Short: "Remove the snapshots under a folder that a policy does not keep",
		Long: `Remove old snapshots under FOLDER, which may be at s3://, gs:// or az://.

--keep-daily 7 keeps the newest snapshot of each of the last 7 days that have one,
and the others do so for weeks, from Monday, and for months. One flag is enough to
keep a snapshot. While a number is not used up, the oldest snapshot is kept too.

The policy applies to each series apart: the snapshots in one folder that are of one
server and one scope. The newest of a series is never removed, and nor is the newest
that verify --record has proved.

Only the files that a manifest lists are removed, after the manifest itself. If the
run is killed, the next one removes the rest. A folder that is unfinished, unreadable,
dated in the future or behind a link is left alone, with a warning. A folder in which
another prune is at work is an error.

Exit codes: 0 done, perhaps with warnings; 2 error.`,
		Example: `  rowproof prune /backups/shop --keep-daily 7 --keep-weekly 4 --keep-monthly 12 --dry-run
  rowproof prune s3://backups/shop --keep-daily 30 --time-zone Europe/Berlin`,
		Args: arguments("FOLDER"),
		RunE: s.runner(func(ctx context.Context, _ *cobra.Command, args []string) (err error) {
			if opts.DryRun {
				s.answerHere()
			}
			if opts.Policy.Zone, err = zones.Parse(zone); err != nil {
				return err
			}
			return s.prune(ctx, s.address(args[0]), opts)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var((*keepCount)(&opts.Policy.Daily), "keep-daily", "keep the newest snapshot of each of the last `N` days that have one; N may be unlimited")
	flags.Var((*keepCount)(&opts.Policy.Weekly), "keep-weekly", "keep the newest snapshot of each of the last `N` weeks that have one")
	flags.Var((*keepCount)(&opts.Policy.Monthly), "keep-monthly", "keep the newest snapshot of each of the last `N` months that have one")
	flags.StringVar(&zone, "time-zone", "UTC", "the `ZONE` in which the days begin and end: America/New_York, or -05:00")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "show what would be removed, and change nothing")
	s.register(flags)
	return cmd
}

func (s *session) prune(ctx context.Context, under string, opts baseline.PruneOptions) error {
	decisions, err := baseline.Prune(ctx, under, opts)
	if decisions == nil {
		return err
	}
	if err != nil {
		s.run.Exit = exitError // so that --quiet prints what was done
	}
	result := shelf.NewPruning(decisions, opts)
	s.run.Snapshots = result.Counts()
	s.sayFew(levelWarning, result.Warnings())
	return errors.Join(err, s.emit(func(w io.Writer) error {
		if s.unattended.format == formatJSON {
			return report.JSON(w, result)
		}
		return result.Print(w)
	}))
}
