package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/verify"
)

func (s *session) verifyCommand() *cobra.Command {
	var flags compareFlags
	var source string
	var latest, all, record bool
	var maxAge duration
	cmd := &cobra.Command{
		Use:   "verify COPY",
		Short: "Check that a snapshot is intact, or that any copy is what its source held",
		Long: `Check each file of a snapshot, decode every row, and compare the count and the
digest with the manifest.

With --source, also compare the rows with a server, and list those that differ.
If the server has been written to since the snapshot, its tables are rewound from
the binary log, with no lock and no write. That needs REPLICATION SLAVE and
REPLICATION CLIENT. A table that cannot be rewound is compared as it is now, and
is inconclusive if it differs. Where the log cannot undo a part of a table, the
rest is judged, and a match says how much is unproved: see --min-proved.

COPY is a folder, or at s3://, gs:// or az://. It may also be another writer's Parquet:
a file, a pattern, a table's folder or a folder of tables. A table may be Delta or
Iceberg, also at iceberg+https://catalog/namespace, or a pipeline's change log.
Without --source those can be found damaged, but not proved. With --source, COPY
may be a dump, a MySQL replica or any other server, postgres://, trino:// or
sqlite:FILE.

A replica is compared at its own position, while it applies. A copy that has no
position is compared with the versions that the binary log shows. If the copy
always lags, say by how much, with --max-delay or --since. Each row may then be any
version since that time, and for an older row the report names the missed transaction.

` + rulesHelp + `

Exit codes: 0 match; 1 mismatch; 2 error; 3 inconclusive.`,
		Example: `  rowproof verify /backups/snapshot
  rowproof verify /backups/snapshot --source mysql://user:password@host/shop
  rowproof verify s3://backups/shop --latest --max-age 26h --quiet --metrics-file /var/lib/node_exporter/shop.prom
  rowproof verify /backups/shop --all --record
  rowproof verify /lake/orders --source mysql://user:password@host/shop --table orders
  rowproof verify s3://lake/shop --source mysql://user:password@host/shop --max-delay 15m
  rowproof verify mysql://user:password@replica/shop --source mysql://user:password@host/shop
  rowproof verify postgres://user:password@warehouse/shop --source mysql://user:password@host/shop --max-delay 10m`,
		Args: arguments("COPY"),
		RunE: s.runner(func(ctx context.Context, cmd *cobra.Command, args []string) error {
			if all {
				return s.verifyAll(ctx, s.address(args[0]), &flags, record)
			}
			// An empty --source, as from an unset variable, is an error and not an absent one.
			against := cmd.Flags().Changed("source")
			if err := s.needSource(flags.set); err != nil && !against {
				return err
			}
			return s.judge(ctx, "verify", &flags, func(opts verify.Options) (diff.Report, error) {
				opts.Latest = latest
				opts.MaxAge = time.Duration(maxAge)
				opts.Record = record
				if against {
					return verify.Source(ctx, s.address(args[0]), s.address(source), opts)
				}
				if s.origins["ignore-column"] < fromArgument {
					opts.Compare.IgnoreColumns = nil
				}
				return verify.Intact(ctx, s.address(args[0]), opts)
			})
		}),
	}
	cmd.Flags().StringVar(&source, "source", "", "also compare with `SOURCE`: a mysql:// URL, a DSN, a dump or a snapshot")
	cmd.Flags().BoolVar(&latest, "latest", false, "take the newest finished snapshot under the folder COPY")
	cmd.Flags().BoolVar(&all, "all", false, "check the files of every snapshot under the folder COPY, and exit as the worst does")
	cmd.Flags().BoolVar(&record, "record", false, "store the outcome beside the snapshot, for list and prune")
	cmd.Flags().Var(&maxAge, "max-age", "call it a mismatch if the copy's data is older than `DURATION`, or there is none")
	flags.register(cmd)
	flags.registerRewind(cmd.Flags())
	s.register(cmd.Flags())
	s.offerPage(cmd)
	return cmd
}

// needSource refuses a typed flag that would have no effect, and could make a user think that more was checked.
func (s *session) needSource(comparing *pflag.FlagSet) error {
	for _, name := range slices.Sorted(maps.Keys(s.origins)) {
		idle := slices.Contains([]string{"lock", "at", "wait", "min-proved", "since", "max-delay", "look-back"}, name) || comparing.Lookup(name) != nil && name != "ignore-column"
		if idle && s.origins[name] == fromArgument {
			return fmt.Errorf("--%s needs --source", name)
		}
	}
	return nil
}
