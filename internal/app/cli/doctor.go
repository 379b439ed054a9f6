package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/app/doctor"
	"github.com/rowproof/rowproof/internal/app/report"
)

func (s *session) doctorCommand() *cobra.Command {
	var scope rowproof.Scope
	cmd := &cobra.Command{
		Use:   "doctor SOURCE",
		Short: "Say which guarantees a server and a user allow",
		Long: `Say which of rowproof's guarantees SOURCE and its user allow: an exact position,
a rewind, an audit of a copy that lags, and how far back. For a replica, it says
whether verify can check it while replication runs. It names the tables that lack a key
or transactions, and gives the GRANT or the setting that would close each gap.

It writes nothing, takes no lock and reads no row.

Exit codes: 0 done, perhaps with gaps; 2 error.`,
		Example: `  rowproof doctor mysql://user:password@host/shop
  rowproof doctor mysql://host/shop --defaults-file /etc/rowproof/client.cnf --format json`,
		Args: arguments("SOURCE"),
		RunE: s.runner(func(ctx context.Context, _ *cobra.Command, args []string) error {
			found, err := doctor.Examine(ctx, s.address(args[0]), scope)
			if err != nil {
				return err
			}
			defer s.warnOfGaps(found)
			return s.emit(func(out io.Writer) error {
				if s.unattended.format == formatJSON {
					return report.JSON(out, found)
				}
				return found.Print(out)
			})
		}),
	}
	registerScope(cmd.Flags(), &scope)
	s.register(cmd.Flags())
	return cmd
}
