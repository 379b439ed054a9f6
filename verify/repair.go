package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/repair"
	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/store"
)

// scriptMemory is how much of a script stays in memory.
const scriptMemory = 16 << 20

// RepairOptions ask for the statements that would make the target equal the source. They are never run.
type RepairOptions struct {
	// Path is the local file that gets all of them. Without it, only the report's listed differences get theirs.
	// An earlier script there is replaced, or removed if this run gives none. Any other file is an error.
	Path string
	// Table is the restored copy of a target that is a file: table, database.table or database.*.
	Table string
	// Allow names the risks to accept. Statements that run any other are refused: the
	// report keeps its verdict, its Repair.Detail says why, and no script is written.
	Allow []diff.Risk
}

// repairPlan is what a run knows of its repair.
type repairPlan struct {
	RepairOptions
	name    *repair.Name
	script  *repair.Script
	dialect *dialect.Dialect
	// refusal is why there are no statements.
	refusal string
	server  serverFacts
}

// prepareRepair runs before any row is read, so that a script that cannot be written costs no time.
func (r *run) prepareRepair() error {
	if r.opts.Repair == nil {
		return nil
	}
	plan := &repairPlan{RepairOptions: *r.opts.Repair, script: new(repair.Script)}
	r.repair = plan
	if err := checkRisks(plan.Allow); err != nil {
		return err
	}
	if info, err := os.Stat(plan.Path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !repair.IsScript(plan.Path) {
		return fmt.Errorf("%s exists and is no repair script. Give --repair-sql another name", plan.Path)
	}
	if plan.Table != "" {
		name, err := repair.ParseName(plan.Table)
		if plan.name = &name; err != nil {
			return fmt.Errorf("--repair-table: %w", err)
		}
		switch {
		case name.Table == "" || len(r.tables) <= 1:
		case name.Schema == "": // the source's database is no guess to make, as the script would then fit production
			return fmt.Errorf("--repair-table names one table, and %d are compared. Give it the restored database instead, as DATABASE.*", len(r.tables))
		default:
			return fmt.Errorf("--repair-table names one table, and %d are compared. To repair them all: --repair-table %s",
				len(r.tables), shell.Word(pattern.Quote(name.Schema)+".*"))
		}
	}
	switch o, err := r.opts.Compare, r.chooseDialect(); {
	case err != nil && (plan.Path != "" || plan.name != nil):
		return err
	case err != nil:
		plan.refusal = err.Error()
	case o.CountOnly || o.Sample > 0 && o.Sample < 1:
		plan.refusal = "only some of the rows were compared. Run without --sample and --count-only"
	case o.Redact && plan.Path == "":
		plan.refusal = "statements would show the values that --redact leaves out. Write them to a file with --repair-sql"
	case plan.Path != "":
		plan.script = repair.NewScript(o.TempDir, scriptMemory)
	}
	if plan.refusal != "" {
		return nil
	}
	return r.addTargets()
}

// concludeRepair writes the script of a report that is concluded, or else removes an earlier run's.
func (r *run) concludeRepair(ctx context.Context, report *diff.Report) error {
	if r.repair != nil {
		defer r.repair.server.close(ctx)
	}
	// Without a script, only rows that differ have anything to say of a repair.
	if r.opts.Repair == nil || r.opts.Repair.Path == "" && !slices.ContainsFunc(report.Tables, func(t diff.TableReport) bool { return t.DifferenceCount > 0 }) {
		return nil
	}
	plan := cmp.Or(r.repair, &repairPlan{RepairOptions: *r.opts.Repair, script: new(repair.Script)})
	defer plan.script.Close()
	summary := &diff.RepairScript{Detail: plan.refusal}
	switch report.Repair = summary; {
	case report.Verdict == diff.Inconclusive:
		summary.Detail = "the run is inconclusive"
	case report.Verdict == diff.Error || plan.dialect == nil || len(report.Tables) == 0:
		summary.Detail = "the run failed"
	}
	if summary.Detail != "" {
		return repair.RemoveScript(plan.Path)
	}
	summary.Setup = repair.Setup(plan.dialect)
	summary.Detail = r.offerRepairs(report)
	remarks := r.tallyRepairs(report)
	if summary.Detail != "" {
		return repair.RemoveScript(plan.Path)
	}
	later := r.noteLaterWrites(report)
	report.Notes = append(report.Notes, later...)
	if plan.Path == "" {
		return nil
	}
	head := []string{
		"It makes the target equal the source as they were read, at " + r.began.UTC().Format(time.RFC3339) + ". It leaves alone a row that has changed since.",
		fmt.Sprintf("Inserts: %d. Updates: %d. Deletes: %d. Not repaired: %d.", summary.Inserts, summary.Updates, summary.Deletes, summary.Unrepaired),
	}
	if at := report.SourcePosition; at != nil && at.Method == rowproof.MethodRewind {
		head = append(head, "The source was rewound to "+at.String()+".")
	}
	err := store.Replace(plan.Path, store.Private, func(out io.Writer) error {
		return plan.script.Write(ctx, out, plan.dialect, slices.Concat(head, later, remarks))
	})
	if err != nil {
		summary.Detail = "the file could not be written"
		return errors.Join(err, repair.RemoveScript(plan.Path))
	}
	summary.Path = plan.Path
	return nil
}

// tallyRepairs sums the tables' counts, and names what no statement covers.
func (r *run) tallyRepairs(report *diff.Report) (remarks []string) {
	total := &report.Repair.RepairCounts
	for i, found := range report.Tables {
		leave := func(why string) {
			remarks, total.Unrepaired = append(remarks, fmt.Sprintf("not repaired: %s: %s", found.TableName, why)), total.Unrepaired+1
		}
		if own := found.Repair; own != nil {
			*total = diff.RepairCounts{Inserts: total.Inserts + own.Inserts, Updates: total.Updates + own.Updates, Deletes: total.Deletes + own.Deletes, Unrepaired: total.Unrepaired + own.Unrepaired}
			for _, caveat := range found.Caveats {
				remarks = append(remarks, fmt.Sprintf("caveat: %s: %s", found.TableName, caveat))
			}
		}
		statements := r.tables[i].repair
		if statements != nil && found.Repair == nil {
			statements.Withhold()
		}
		switch {
		case found.Verdict == diff.Match:
		case found.Verdict == diff.Mismatch && found.DifferenceCount > 0 && statements == nil:
			leave("the file's encoding is not UTF-8")
		case found.Repair == nil:
			leave(fmt.Sprintf("%s (%s): %s", found.Verdict, found.Reason, found.Detail))
		case len(found.SourceOnlyColumns)+len(found.TargetOnlyColumns) > 0:
			leave("only one side has " + strings.Join(append(found.SourceOnlyColumns, found.TargetOnlyColumns...), ", "))
		}
	}
	return remarks
}
