package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/restore"
)

type restoreFlags struct {
	scope         rowproof.Scope
	threads       threads
	tablesOnly    bool
	resetDefiners bool
	recompute     []string
}

func (s *session) restoreCommand() *cobra.Command {
	var flags restoreFlags
	cmd := &cobra.Command{
		Use:   "restore SNAPSHOT TARGET",
		Short: "Load a snapshot into a server, and prove it by reading it back",
		Long: `Load SNAPSHOT into the server TARGET, mysql://user:password@host:port/database:
its tables, indexes, foreign keys, views, routines, triggers and events. A database that
does not exist is created. If TARGET names none, each database keeps its own name.

Nothing is dropped or overwritten: a name that is taken is an error before anything
is written. The tables are loaded under staging names, read back, and compared with
the snapshot. Only when all are proved do they get their own names, at once.
After a failure or a kill, the same command can run again.

No trigger fires during the load, and events come back disabled.

Exit codes: 0 restored and proved, perhaps with warnings; 1 the snapshot is damaged,
or the server changed a value; 2 error.`,
		Example: `  rowproof restore /backups/snapshot mysql://user:password@host/shop
  rowproof restore /backups/snapshot mysql://user:password@host/shop_yesterday --table orders`,
		Args: arguments("SNAPSHOT", "TARGET"),
		RunE: s.runner(func(ctx context.Context, _ *cobra.Command, args []string) error {
			return s.restore(ctx, s.address(args[0]), s.address(args[1]), flags)
		}),
	}
	registerScope(cmd.Flags(), &flags.scope)
	cmd.Flags().Var(&flags.threads, "threads", "load on `N` connections (default: the CPU count, at most 4)")
	cmd.Flags().BoolVar(&flags.tablesOnly, "tables-only", false, "leave out the views, routines, triggers and events")
	cmd.Flags().BoolVar(&flags.resetDefiners, "reset-definers", false, "make TARGET's user the definer of each view, routine, trigger and event")
	cmd.Flags().StringArrayVar(&flags.recompute, "recompute", nil, "let the stored generated column `NAME`, or table.column, with * and ?, come back with other values; repeatable")
	s.register(cmd.Flags())
	return cmd
}

func (s *session) restore(ctx context.Context, snapshot, target string, flags restoreFlags) error {
	bar := s.newBar("restore")
	result, err := restore.Run(ctx, snapshot, target, restore.Options{
		Scope:         flags.scope,
		Threads:       int(flags.threads),
		TablesOnly:    flags.tablesOnly,
		ResetDefiners: flags.resetDefiners,
		Recompute:     flags.recompute,
		Progress:      bar.update,
		Notify:        func(message string) { s.log.say(levelInfo, message) },
	})
	bar.close()
	if errors.Is(err, restore.ErrDamaged) || errors.Is(err, restore.ErrChanged) {
		return s.reportUnproved(err)
	}
	if err != nil {
		return err
	}
	s.finished = "the restore is finished"
	s.run.DataTime = result.DataTime
	for _, t := range result.Tables {
		s.run.Rows += t.Rows
	}
	s.run.UnprovedColumns = new(countUnproved(result))
	defer s.warn(restoreWarnings(result))
	return s.emit(func(w io.Writer) error {
		if s.unattended.format == formatJSON {
			return report.JSON(w, result)
		}
		return printRestored(w, result)
	})
}

// reportUnproved prints a finding about the data, which is a result and not a failure to run.
func (s *session) reportUnproved(finding error) error {
	s.run.Exit = exitMismatch
	text := s.secrets.hide(finding.Error())
	return s.emit(func(w io.Writer) error {
		if s.unattended.format == formatJSON {
			return report.JSON(w, &report.Failure{Verdict: diff.Mismatch, Error: text})
		}
		p := report.NewPrinter(w)
		for line := range strings.SplitSeq(text, "\n") {
			p.Line("not restored: %s", line)
		}
		return p.Flush()
	})
}

func restoreWarnings(result *restore.Result) (warnings []string) {
	for _, lack := range result.Lacking {
		warnings = append(warnings, "the snapshot lacks "+lack.String())
	}
	return append(warnings, result.Caveats...)
}

func printRestored(w io.Writer, result *restore.Result) error {
	p := report.NewPrinter(w)
	var names, counts report.Column
	var rows int64
	for _, t := range result.Tables {
		names.Fit(t.TableName.String())
		counts.Fit(report.Number(t.Rows))
		rows += t.Rows
	}
	for _, t := range result.Tables {
		p.Line("%s  %s  %s", names.Left(t.TableName.String()), counts.Right(report.Number(t.Rows)), t.Digest)
	}
	p.Line("restored and proved: %s, %s", report.Count(len(result.Tables), "table"), report.Count(rows, "row"))
	if unproved := countUnproved(result); unproved > 0 {
		p.Line("unproved: %s", report.Count(unproved, "stored generated column"))
	}
	if made := countObjects(result.Objects); made != nil {
		p.Line("created: %s", strings.Join(made, ", "))
	}
	printReplayPosition(p, result.Position)
	return p.Flush()
}

func countUnproved(result *restore.Result) (columns int64) {
	for _, t := range result.Tables {
		columns += int64(len(t.UnprovedColumns))
	}
	return columns
}

func countObjects(objects []restore.Object) (counts []string) {
	byKind := make(map[rowproof.ObjectKind]int64)
	for _, o := range objects {
		byKind[o.Kind]++
	}
	for _, kind := range []rowproof.ObjectKind{rowproof.ObjectView, rowproof.ObjectFunction, rowproof.ObjectProcedure, rowproof.ObjectTrigger, rowproof.ObjectEvent} {
		if n := byKind[kind]; n > 0 {
			counts = append(counts, report.Count(n, string(kind)))
		}
	}
	return counts
}

func printReplayPosition(p *report.Printer, at rowproof.Position) {
	if !at.Exact {
		p.Line("the snapshot has no exact position, so the binary log cannot be replayed onto it")
		return
	}
	p.Line("replay the binary log, or start a replica, from:")
	if at.GTIDSet != "" || at.BinlogFile == "" {
		p.Line("  GTID set  %s", at)
	}
	if at.BinlogFile != "" {
		p.Line("  file      %s:%d", at.BinlogFile, at.BinlogOffset)
	}
}
