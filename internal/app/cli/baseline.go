package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/source/locate"
)

type baselineFlags struct {
	common
	timeZone   string
	unlocked   bool
	acceptLoss bool
	resume     bool
	dated      bool
	ignored    []string
}

func (s *session) baselineCommand() *cobra.Command {
	var flags baselineFlags
	cmd := &cobra.Command{
		Use:   "baseline SOURCE OUT",
		Short: "Write a Parquet snapshot of a dump or a live server",
		Long: `Write a Parquet snapshot of SOURCE into OUT, a new or empty folder:

  OUT/<database>/<table>/part-00000.parquet
  OUT/manifest.json

SOURCE is a mydumper folder, a mysqldump file (- for one on stdin),
mysql://user:password@host:port/database, or a go-sql-driver DSN.
Files on either side may be at s3://, gs:// or az://. A snapshot is never
overwritten. A run that fails or is killed leaves no snapshot, and the same command
can run again. Only the owner and the group may read it, unless --shared is given.

With --dated, OUT is a folder of snapshots, and this one is named for the time in
UTC, as in OUT/2026-01-31T020000Z. See also list, prune and verify --latest.

With --resume, it keeps the files that a killed run had finished, and reads the rest
at that run's position. If the binary log cannot give that, it says why and starts over.

The shadow tables of pt-online-schema-change and gh-ost, such as _orders_new, are
left out with a warning, unless --table names them.

Exit codes: 0 done, perhaps with warnings; 2 error.`,
		Example: `  rowproof baseline /backups/dump /backups/snapshot
  rowproof baseline mysql://user:password@host/shop /backups/snapshot --exclude 'tmp_*'
  rowproof baseline mysql://user:password@host/shop s3://backups/shop --dated --ignore-column users.password_hash`,
		Args: arguments("SOURCE", "OUT"),
		RunE: s.runner(func(ctx context.Context, _ *cobra.Command, args []string) error {
			return s.baseline(ctx, s.address(args[0]), s.address(args[1]), flags)
		}),
	}
	flags.register(cmd.Flags())
	cmd.Flags().BoolVar(&flags.dated, "dated", false, "write into a new folder under OUT, named for the time in UTC")
	cmd.Flags().BoolVar(&flags.resume, "resume", false, "continue an unfinished snapshot of a server in OUT, and keep this run's files if it fails")
	cmd.Flags().StringArrayVar(&flags.ignored, "ignore-column", nil, "keep the column `NAME`, or table.column, with * and ?, out of the snapshot; repeatable; in the config file, under baseline: ignore-columns")
	cmd.Flags().StringVar(&flags.timeZone, "dump-time-zone", "", zoneHelp)
	cmd.Flags().BoolVar(&flags.unlocked, "unlocked-dump", false, "the dump was made with no lock, so its position is not exact")
	cmd.Flags().BoolVar(&flags.acceptLoss, "accept-loss", false, "convert a dump that is known to lack columns or values")
	s.register(cmd.Flags())
	return cmd
}

func (s *session) baseline(ctx context.Context, source, out string, flags baselineFlags) error {
	// A variable or a file serves many commands, so what does not fit this source is no mistake.
	if live := locate.Parse(source).IsServer(); !live && s.origins["lock"] < fromArgument {
		flags.lock = false
	} else if live && max(s.origins["dump-time-zone"], s.origins["unlocked-dump"]) < fromArgument {
		flags.timeZone, flags.unlocked = "", false
	}
	// A column that comparisons pass over must not drop out of the backups as well.
	if flags.ignored != nil && s.isShared("ignore-column") {
		s.log.say(levelInfo, "ignore-column in a variable or the config file is for comparisons, so the snapshot holds those columns. "+
			"To keep them out: --ignore-column "+shell.Word(strings.Join(flags.ignored, ",")))
		flags.ignored = nil
	}
	// The flag adds to the file's list, so that typing one column does not let a secret back in.
	flags.ignored = append(flags.ignored, s.file.KeptOut...)
	bar := s.newBar("baseline")
	opts := baseline.Options{
		Scope: flags.scope, IgnoreColumns: flags.ignored, Threads: int(flags.threads), Lock: flags.lock, Resume: flags.resume,
		Memory: int64(flags.memory), TempDir: flags.tempDir, Limits: s.limits(&flags.common),
		DumpTimeZone: flags.timeZone, UnlockedDump: flags.unlocked, AcceptLoss: flags.acceptLoss, Shared: s.unattended.shared, Progress: bar.update,
	}
	var manifest *baseline.Manifest
	var err error
	if flags.dated {
		out, manifest, err = baseline.CreateDated(ctx, source, out, opts)
	} else {
		manifest, err = baseline.Create(ctx, source, out, opts)
	}
	bar.close()
	if err != nil {
		return err
	}
	s.finished = "the snapshot in " + out + " is finished"
	written := summarize(out, manifest)
	defer s.warn(report.Warnings(manifest.Position, manifest.Caveats, written.Tables))
	for _, table := range manifest.Tables {
		if table.IgnoredColumns != nil {
			s.log.say(levelInfo, table.TableName.String()+": left out on purpose: "+strings.Join(table.IgnoredColumns, ", "))
		}
	}
	s.run.Rows = report.Rows(written.Tables)
	s.run.DataTime = manifest.DataTime
	return s.emit(func(w io.Writer) error {
		switch {
		case s.unattended.format != formatJSON:
			return report.Baseline(w, written)
		case flags.dated:
			return report.JSON(w, datedManifest{out, manifest})
		}
		return report.JSON(w, manifest)
	})
}

// datedManifest also tells a script which folder the run chose.
type datedManifest struct {
	Path string `json:"path"`
	*baseline.Manifest
}

func summarize(dir string, manifest *baseline.Manifest) report.Snapshot {
	written := report.Snapshot{Dir: dir, Position: manifest.Position}
	for _, table := range manifest.Tables {
		written.Tables = append(written.Tables, table.Summary)
		written.Files += len(table.Files)
		for _, file := range table.Files {
			written.Bytes += file.Bytes
		}
	}
	return written
}
