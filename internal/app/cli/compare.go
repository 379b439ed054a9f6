package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/app/report/page"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/verify"
)

const rulesHelp = `Rules loosen the comparison, for the named columns or all that fit. The last two mask a column:
  zero-date-null  empty-null  float6  tolerance=X  round=N  time-precision=N
  trim  case-fold  nfc  bool  uuid  json  sha256:COLUMNS  md5:COLUMNS`

// pageDifferences is how many of a table's a page lists by default.
const pageDifferences = 100_000

// compareFlags are those of the commands that compare two sides.
type compareFlags struct {
	common
	rewindFlags
	horizon              horizonFlags
	set                  *pflag.FlagSet
	compare              diff.Options
	targetTable          string
	timeZone             string
	as                   []string
	profile, parquetZone string
	targetVersion        string
	allowLocations       []string
	repair               verify.RepairOptions
	repairAllow          []string
	minProved            leastShare
}

func (c *compareFlags) register(cmd *cobra.Command) {
	c.common.register(cmd.Flags())
	c.set = pflag.NewFlagSet("", pflag.ContinueOnError)
	flags, o := c.set, &c.compare
	flags.SortFlags = false
	flags.StringVar(&c.targetTable, "target-table", "", "the target's `NAME` for the one chosen table")
	flags.StringArrayVar(&o.Map, "map", nil, "pair a column or a table that the sides call `SOURCE=TARGET`; repeatable")
	flags.StringArrayVar(&o.Key, "key", nil, "pair rows by these `COLUMNS` (default: the primary key, else a unique NOT NULL key, else the whole row)")
	flags.StringArrayVar(&o.Columns, "columns", nil, "compare only these `COLUMNS` and the key")
	flags.StringArrayVar(&o.IgnoreColumns, "ignore-column", nil, "leave out the column `NAME`, or table.column, with * and ?; repeatable")
	flags.StringVar(&o.Where, "where", "", "compare only the rows that pass `SQL`: comparisons, BETWEEN, IN, IS NULL, AND, OR, NOT")
	flags.StringArrayVar(&o.Rules, "rule", nil, "apply the rule `NAME[=ARG][:COLUMNS]`; repeatable")
	flags.BoolVar(&o.Strict, "strict", false, "compare FLOATs exactly, though a dump has only six digits of each; and require every row and column to be proved")
	flags.StringArrayVar(&c.as, "as", nil, "read a Parquet `COLUMN=FORM`: days, seconds, millis, micros, nanos, utc, big-endian, little-endian, text, stored, unsigned")
	flags.StringVar(&c.profile, "profile", "", "read Parquet as `WRITER` documents it: rds, dms, debezium or dbtrail")
	flags.StringVar(&c.parquetZone, "target-time-zone", "", "the `ZONE` in which the Parquet's writer handled times")
	flags.StringVar(&c.targetVersion, "target-version", "", "read the target's lake tables at `VERSION`: a Delta version, an Iceberg snapshot's id, or a time")
	flags.StringArrayVar(&c.allowLocations, "allow-location", nil, "let a lake table's metadata lead to `FOLDER`, outside the table's own; repeatable")
	flags.StringArrayVar(&o.LatestBy, "latest-by", nil, "the target is a change log: of each key, take the last row by these `COLUMNS`")
	flags.StringVar(&o.DeletedWhen, "deleted-when", "", "the target's rows that pass `SQL` stand for deletes, as in \"op = 'D'\"")
	flags.BoolVar(&o.CountOnly, "count-only", false, "compare only the numbers of rows")
	flags.Var((*fraction)(&o.Sample), "sample", "compare only this `FRACTION` of the keys: 0.01 or 1%")
	flags.Uint64Var(&o.Seed, "seed", 0, "choose the sample by `N` (default: random, and reported)")
	flags.IntVar(&o.MaxDifferences, "max-differences", compare.DefaultDifferences, "list at most `N` differences for each table, or 0 for all; a page lists 100000")
	flags.BoolVar(&o.ListUnproved, "list-unproved", false, "also list the rows of an inconclusive table, which may be ordinary later writes")
	flags.BoolVar(&o.Redact, "redact", false, "leave keys and values out of the report")
	flags.StringVar(&c.repair.Path, "repair-sql", "", "write the SQL that would make the target equal the source to `FILE`; it is never run")
	flags.StringVar(&c.repair.Table, "repair-table", "", "the restored copy that the SQL is for, if the target is a file: `NAME` is table, db.table or db.*")
	flags.StringArrayVar(&c.repairAllow, "repair-allow", nil, "write the repair in spite of this `RISK`: later-writes, mass-delete, triggers, replica or trust-source; repeatable")
	flags.StringVar((*string)(&o.Pushdown), "pushdown", "auto", "have live engines hash their own rows: `auto|on|off`; auto does for Trino and for far servers")
	flags.IntVar(&o.Buckets, "buckets", 0, "keep `N` digests in the first pass (default: by the table's size)")
	flags.StringVar(&c.timeZone, "dump-time-zone", "", zoneHelp)
	cmd.Flags().AddFlagSet(flags)
}

// registerRewind adds the flags of the commands that compare with a server as it was.
func (c *compareFlags) registerRewind(flags *pflag.FlagSet) {
	c.rewindFlags.register(flags, "the `POSITION` of a copy that records none")
	c.horizon.register(flags)
	flags.Var(&c.minProved, "min-proved", "call a table a match only if at least this `FRACTION` of its rows is proved: 0.5 or 50% (default 50%)")
}

// offerPage lets a command's --format be html.
func (s *session) offerPage(cmd *cobra.Command) {
	flag := cmd.Flags().Lookup("format")
	flag.Value, flag.Usage = reportFormat{&s.unattended.format}, "print the report as `text|json|html`"
}

func (s *session) options(c *compareFlags) (verify.Options, error) {
	o := c.compare
	o.Memory, o.TempDir = int64(c.memory), c.tempDir
	o.MinProved = c.minProved.share
	switch {
	case o.MaxDifferences < 0:
		return verify.Options{}, errors.New("--max-differences cannot be negative. To list all: --max-differences 0")
	case s.origins["seed"] == fromArgument && !c.set.Changed("sample"):
		return verify.Options{}, errors.New("--seed needs --sample")
	case s.origins["min-proved"] == fromArgument && o.Strict && *o.MinProved < 1:
		return verify.Options{}, errors.New("--strict requires every row to be proved, so it cannot go with a lower --min-proved")
	case c.set.Changed("where") && o.Where == "", c.set.Changed("target-table") && c.targetTable == "":
		return verify.Options{}, errors.New("--where and --target-table cannot be empty")
	case o.MaxDifferences == 0:
		o.MaxDifferences = diff.AllDifferences
	}
	if o.Heatmap = s.unattended.format == formatHTML; o.Heatmap && !c.set.Changed("max-differences") {
		o.MaxDifferences = pageDifferences
	}
	repair, err := s.repair(c)
	if err != nil {
		return verify.Options{}, err
	}
	if !c.set.Changed("seed") { // so that each night's sample covers other rows
		o.Seed = uint64(rand.Uint32())
	}
	opts := verify.Options{
		Scope: c.scope, TargetTable: c.targetTable, Compare: o, Threads: int(c.threads), Lock: c.lock, At: c.at.Position, Wait: time.Duration(c.wait),
		PerTable: s.file.PerTable(s.general()), Limits: s.limits(&c.common), DumpTimeZone: c.timeZone, As: c.as, Profile: c.profile, TargetTimeZone: c.parquetZone, Repair: repair,
		TargetVersion: c.targetVersion, AllowLocations: c.allowLocations,
	}
	return opts, s.applyHorizon(&c.horizon, &opts)
}

func (s *session) repair(c *compareFlags) (*verify.RepairOptions, error) {
	for _, risk := range c.repairAllow {
		c.repair.Allow = append(c.repair.Allow, diff.Risk(risk))
	}
	switch {
	case c.set.Changed("repair-sql") && c.repair.Path == "", c.set.Changed("repair-table") && c.repair.Table == "":
		return nil, errors.New("--repair-sql and --repair-table cannot be empty")
	case c.repair.Path != "":
		return &c.repair, s.unattended.check(localFile{"--repair-sql", c.repair.Path})
	case s.unattended.format == formatHTML:
		return &c.repair, nil
	case s.origins["repair-table"] == fromArgument:
		return nil, errors.New("--repair-table needs --repair-sql or --format html")
	case s.origins["repair-allow"] == fromArgument:
		return nil, errors.New("--repair-allow needs --repair-sql or --format html")
	}
	return nil, nil
}

// judge runs a check under a progress bar, prints its report, and sets the exit code.
func (s *session) judge(ctx context.Context, label string, flags *compareFlags, check func(verify.Options) (diff.Report, error)) error {
	opts, err := s.options(flags)
	if err != nil {
		return err
	}
	bar := s.newBar(label)
	opts.Progress = bar.update
	result, err := check(opts)
	bar.close()
	defer result.Close()
	if err = s.explainEnd(ctx, err); err != nil {
		result.Error = err.Error()
	}
	result.Error = s.secrets.hide(result.Error)
	s.run.Exit, s.run.Report = exitCode(result.Verdict), &result
	switch u := &s.unattended; {
	case err != nil && u.format == formatText:
		return err
	case err == nil && (u.output != "" && s.run.Exit != exitMatch && !s.isSummarized() || u.logFormat == formatJSON): // or nobody would hear of it
		s.log.say(map[bool]slog.Level{true: levelInfo, false: levelError}[s.run.Exit == exitMatch], report.Headline(&result))
	}
	if repair := result.Repair; err == nil && s.unattended.output != "" && flags.repair.Path != "" && repair != nil && repair.Path == "" {
		s.log.say(levelWarning, "no repair script was written: "+repair.Detail)
	}
	whole := func(out io.Writer) error { return s.writeReport(out, &result) }
	if err != nil {
		return errors.Join(err, s.emit(whole))
	}
	return s.emitComparison(whole, func(mail report.Mail, out io.Writer) error { return mail.Write(out, &result) })
}

func (s *session) writeReport(out io.Writer, r *diff.Report) error {
	switch s.unattended.format {
	case formatJSON:
		return report.VerdictsJSON(out, r)
	case formatHTML:
		return page.Write(out, r)
	}
	return report.Verdicts(out, r, isTerminal(out) && os.Getenv("NO_COLOR") == "")
}
