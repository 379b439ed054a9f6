package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof/internal/app/plan"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/source/locate"
)

func (s *session) planCommand() *cobra.Command {
	var opts plan.Options
	cmd := &cobra.Command{
		Use:   "plan SOURCE OUT",
		Short: "Write the SQL and the runbook for a migration between engines",
		Long: `Write a plan into OUT, a new or empty folder: the type mapping with its warnings,
the target's DDL, SQL to extract and load the rows, SQL to prove that they arrived,
and a runbook, README.md. It runs none of the SQL.

SOURCE is a file of CREATE TABLE statements, or the address of a live MySQL,
MariaDB, PostgreSQL or Trino.

Engines: ` + strings.Join(plan.Engines()[:7], ", ") + `,
  ` + strings.Join(plan.Engines()[7:], ", ") + `

Exit codes: 0 done, perhaps with warnings; 2 error.`,
		Example: `  rowproof plan tables.sql plan --from hive --to snowflake --key orders.id
  rowproof plan mysql://user@host/shop plan --to postgres --table orders`,
		Args: arguments("SOURCE", "OUT"),
		RunE: s.runner(func(ctx context.Context, _ *cobra.Command, args []string) error {
			folder := s.address(args[1])
			if locate.Parse(folder).IsServer() {
				return errors.New("OUT must be a folder, and is a server's address. Check the order of the arguments")
			}
			opts.Shared = s.unattended.shared
			result, err := plan.Create(ctx, s.address(args[0]), folder, opts)
			if err != nil {
				return err
			}
			s.warn(result.Warnings)
			return s.emit(func(out io.Writer) error {
				if s.unattended.format == formatJSON {
					return report.JSON(out, &result)
				}
				return result.Print(out, folder)
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.From, "from", "", "the source's `ENGINE` (default: that of a live source, else hive)")
	flags.StringVar(&opts.To, "to", "snowflake", "the target's `ENGINE`")
	registerScope(flags, &opts.Scope)
	flags.StringArrayVar(&opts.Key, "key", nil, "take these `COLUMNS`, or table.column, for the key (default: the primary key)")
	flags.StringArrayVar(&opts.IgnoreColumns, "ignore-column", nil, "leave out the column `NAME`, or table.column; repeatable")
	flags.StringVar(&opts.Format, "extract-format", "", "move the rows as `parquet|csv|tsv` (default: parquet if both engines have it, else csv)")
	flags.StringVar(&opts.Location, "location", "", "the `FOLDER`, URL or stage to which the source writes files")
	flags.StringVar(&opts.TargetLocation, "target-location", "", "the `FOLDER`, URL or stage from which the target reads them (default: --location)")
	flags.StringVar(&opts.StagingSchema, "staging-schema", "hive.default", "the `CATALOG.SCHEMA` of Hive through which Trino reaches files")
	s.register(flags)
	return cmd
}
