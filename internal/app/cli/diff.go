package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/verify"
)

func (s *session) diffCommand() *cobra.Command {
	var flags compareFlags
	cmd := &cobra.Command{
		Use:   "diff SOURCE TARGET",
		Short: "Show the rows and cells in which two sides differ",
		Long: `Compare two sides as they are now, and list the rows and cells that differ.

A side is a mydumper folder, a mysqldump file, a snapshot, any writer's Parquet (a
file, a pattern or a folder), Delta or Iceberg tables, or one of these:
  mysql://user:password@host:port/database, or a go-sql-driver DSN
  postgres://user:password@host:port/database?schema=NAME
  trino://user@host:port/catalog/schema
  sqlite:FILE
  iceberg+https://catalog/namespace
Files may be at s3://, gs:// or az://. A server's address can have its own connection
options, as in mysql://user@host/shop?password-file=FILE&ssl-mode=REQUIRED.
Tables and columns pair by name. Where each side holds one database, the
databases' names may differ.

` + rulesHelp + `

Exit codes: 0 match; 1 mismatch; 2 error; 3 inconclusive.`,
		Example: `  rowproof diff mysql://user:password@primary/shop mysql://user:password@replica/shop
  rowproof diff mysql://user@host/shop trino://user@coordinator:8080/iceberg/shop --table orders
  rowproof diff /backups/monday /backups/tuesday --table orders --ignore-column updated_at
  rowproof diff /backups/dump mysql://user:password@host/shop --rule round=2:total --where 'id < 5000'
  rowproof diff mysql://user@primary/shop mysql://user@copy/shop --format html --output report.html --repair-sql repair.sql`,
		Args: arguments("SOURCE", "TARGET"),
		RunE: s.runner(func(ctx context.Context, _ *cobra.Command, args []string) error {
			return s.judge(ctx, "diff", &flags, func(opts verify.Options) (diff.Report, error) {
				return verify.Diff(ctx, s.address(args[0]), s.address(args[1]), opts)
			})
		}),
	}
	flags.register(cmd)
	s.register(cmd.Flags())
	s.offerPage(cmd)
	return cmd
}
