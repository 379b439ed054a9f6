package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/app/report"
)

const zoneHelp = "the `ZONE` of a dump made with --skip-tz-utc: America/New_York, or -05:00"

func registerScope(flags *pflag.FlagSet, scope *rowproof.Scope) {
	flags.SortFlags = false
	flags.StringArrayVar(&scope.Tables, "table", nil, "only the tables that match `NAME`: table or db.table, with * and ?; repeatable, or a list with commas")
	flags.StringArrayVar(&scope.Exclude, "exclude", nil, "leave out the tables that match `NAME`; repeatable, or a list with commas")
}

// common holds the flags of the commands that read rows.
type common struct {
	scope   rowproof.Scope
	threads threads
	lock    bool
	memory  byteSize
	tempDir string

	maxRate                            byteRate
	maxLoad                            load
	maxLag, maxViewAge, maxSnapshotAge duration
}

func (c *common) register(flags *pflag.FlagSet) {
	registerScope(flags, &c.scope)
	flags.Var(&c.threads, "threads", "use `N` threads and connections (default: the CPU count, at most 4 connections)")
	flags.BoolVar(&c.lock, "lock", false, "get a server's position under a brief LOCK TABLES ... READ")
	flags.Var(&c.memory, "memory", "spill to disk beyond `SIZE` (default 512MiB)")
	flags.StringVar(&c.tempDir, "temp-dir", "", "spill into `DIR` (default: the system's temporary folder)")
	flags.Var(&c.maxRate, "max-rate", "read at most `SIZE` a second from a server, rows and binary log together")
	flags.Var(&c.maxLoad, "max-load", "pause while a status `VARIABLE=N` is above that, such as Threads_running=25; repeatable")
	flags.Var(&c.maxLag, "max-lag", "pause while the server is a replica that is more than `DURATION` behind")
	flags.Var(&c.maxViewAge, "max-view-age", "take a new read view on a server after `DURATION`, where its binary log allows (default 5m)")
	flags.Var(&c.maxSnapshotAge, "max-snapshot-age", "give up if a read view on a server is still open after `DURATION`")
}

func (s *session) limits(c *common) rowproof.Limits {
	return rowproof.Limits{
		MaxRate: int64(c.maxRate.byteSize), MaxLoad: c.maxLoad, MaxLag: time.Duration(c.maxLag),
		MaxViewAge: time.Duration(c.maxViewAge), MaxSnapshotAge: time.Duration(c.maxSnapshotAge),
		Notify: func(message string) { s.log.say(levelInfo, message) },
	}
}

// rewindFlags are those of the commands that can turn a server's tables back.
type rewindFlags struct {
	at   position
	wait duration
}

func (r *rewindFlags) register(flags *pflag.FlagSet, atHelp string) {
	flags.Var(&r.at, "at", atHelp+": a GTID set, FILE:OFFSET, or a time")
	flags.Var(&r.wait, "wait", "wait up to `DURATION`, such as 90s or 10m, for a replica to reach the position")
}

// arguments requires exactly the named arguments.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == len(names) {
			return nil
		}
		return fmt.Errorf("%s takes %s, and got %s. For examples: --help", cmd.Name(), strings.Join(names, " and "), report.Count(len(args), "argument"))
	}
}
