package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/repair"
	"github.com/rowproof/rowproof/internal/rows"
)

// serverMayBeWrong is why verify does not mend a restored snapshot unasked.
const serverMayBeWrong = "the server may be the side that is wrong, as after a write with the binlog off, and the repair would copy that into a good backup"

func checkRisks(allowed []diff.Risk) error {
	known := []diff.Risk{diff.RiskLaterWrites, diff.RiskMassDelete, diff.RiskTriggers, diff.RiskReplica, diff.RiskTrustSource}
	for _, risk := range allowed {
		if !slices.Contains(known, risk) {
			return fmt.Errorf("--repair-allow does not know %q. Give one of %s, and repeat the flag for more", risk, known)
		}
	}
	return nil
}

// verifiesSnapshot reports whether a difference may be the fault of either a snapshot, or a dump, or its server.
func (r *run) verifiesSnapshot() bool {
	return r.check == diff.CheckSource && r.sides[source].about.IsMySQL() && r.sides[target].about.Defined
}

// inspectTarget finds what a table's statements would meet. What cannot be found
// out is a refusal and not an error, which would cost the table its verdict.
func (r *run) inspectTarget(ctx context.Context, t *table, described repair.Target) repair.Conditions {
	var c repair.Conditions
	journal, hasJournal := r.sides[target].view.(rows.Journal)
	remote := rows.RemoteOf(t.sides[target])
	switch {
	case hasJournal:
		inspectTriggers(ctx, &c, journal, t.names[target])
		r.inspectRole(ctx, &c, journal)
		// An audit finds the later writes in the source's log.
		if t.pending == nil && !slices.Contains(r.repair.Allow, diff.RiskLaterWrites) {
			r.inspectWrites(ctx, &c, journal, t)
		}
	case remote != nil:
		var err error
		if c.Triggers, err = repair.FindTriggers(ctx, described, remote.Query); err != nil {
			c.Refusals = append(c.Refusals, cannotSeeTriggers(err))
		}
	default:
		c.Unseen = true
		if r.verifiesSnapshot() {
			c.Refusals = append(c.Refusals, repair.Refusal{Risk: diff.RiskTrustSource, Why: serverMayBeWrong})
		}
	}
	return c
}

func cannotSeeTriggers(err error) repair.Refusal {
	return repair.Refusal{Risk: diff.RiskTriggers, Why: "the repair would fire any triggers that the table has, and they cannot be listed: " + err.Error()}
}

func inspectTriggers(ctx context.Context, c *repair.Conditions, journal rows.Journal, name rowproof.TableName) {
	triggers, err := journal.Triggers(ctx, name)
	if err != nil {
		c.Refusals = append(c.Refusals, cannotSeeTriggers(err))
	}
	for _, trigger := range triggers {
		c.Triggers = append(c.Triggers, repair.Trigger{Name: "the trigger " + trigger.Name, Event: trigger.Event})
	}
}

// serverFacts are what is asked of a target that is a MySQL server, once for all its tables.
type serverFacts struct {
	roleOnce sync.Once
	role     rows.Role
	errRole  error

	writesOnce sync.Once
	// writes is nil if the server does not hold the source's history.
	writes    rows.Writes
	errWrites error
}

func (f *serverFacts) close(ctx context.Context) {
	if f.writes != nil {
		f.writes.Close(ctx)
	}
}

func (r *run) inspectRole(ctx context.Context, c *repair.Conditions, journal rows.Journal) {
	f := &r.repair.server
	f.roleOnce.Do(func() { f.role, f.errRole = journal.Role(ctx) })
	var why string
	switch {
	case f.errRole != nil:
		why = "the target may be a replica: " + f.errRole.Error()
	case !f.role.Logs:
		return
	case f.role.Replica:
		why = "the target is a replica, so the repair would run with sql_log_bin=0 to give it no transactions that its primary lacks"
		c.Unlogged = true
	case f.role.MayBeReplica:
		why = "the target looks like a replica, which would get transactions that its primary lacks, and only a user with REPLICATION CLIENT (on MariaDB, SLAVE MONITOR) can tell"
	default:
		return
	}
	c.Refusals = append(c.Refusals, repair.Refusal{Risk: diff.RiskReplica, Why: why})
}

// inspectWrites spares the rows that have moved on, where the target is the very table that the source was read from.
func (r *run) inspectWrites(ctx context.Context, c *repair.Conditions, journal rows.Journal, t *table) {
	refuse := func(why string) { c.Refusals = append(c.Refusals, repair.CannotTellLater(why)) }
	origin, ok := r.originOfSource()
	if !ok || !t.unnamed[source] && !t.keepsName() {
		return
	}
	if at := origin.Position; at.GTIDSet == "" && at.BinlogFile == "" && at.Server == "" {
		refuse("the source records no position")
		return
	}
	f := &r.repair.server
	f.writesOnce.Do(func() { f.writes, f.errWrites = journal.WritesSince(ctx, origin) })
	switch {
	case f.errWrites != nil:
		refuse(f.errWrites.Error())
		return
	case f.writes == nil:
		return
	case origin.Server == nil && t.evidence[source].Position != origin.Position:
		refuse("the table was not read at the position of the source's other tables")
		return
	}
	columns, written, err := f.writes.Table(t.names[target])
	if err != nil {
		refuse(err.Error())
		return
	}
	// What is left came about outside the log, so the server's replicas do not have it.
	c.Unlogged = true
	if written != nil {
		c.Later = &repair.LaterWrites{Columns: columns, Has: written}
	}
}

// originOfSource is not ok for rows that cannot have come from a MySQL server.
func (r *run) originOfSource() (origin rows.Origin, ok bool) {
	from := r.sides[source]
	origin = rows.Origin{Position: from.view.Position(), Time: from.about.Time}
	origin.Server, _ = from.view.(rows.Journal)
	return origin, from.about.FromMySQL
}

// offerRepairs decides on each table's listed statements. It returns why there can be no script, if a table's are refused.
func (r *run) offerRepairs(report *diff.Report) (refused string) {
	var risks []diff.Risk
	var reasons []string
	for i := range report.Tables {
		found := &report.Tables[i]
		if found.Repair == nil {
			continue
		}
		for _, refusal := range r.tables[i].repair.Offer(found) {
			// One table stands for each risk, so that one run names all the flags.
			if !slices.Contains(risks, refusal.Risk) {
				risks = append(risks, refusal.Risk)
				reasons = append(reasons, fmt.Sprintf("%s: %s", found.TableName, refusal))
			}
		}
	}
	return strings.Join(reasons, ". ")
}

// noteLaterWrites says how many differences are the work of later writes.
func (r *run) noteLaterWrites(report *diff.Report) (notes []string) {
	var later int64
	for i, found := range report.Tables {
		if found.Repair != nil {
			later += r.tables[i].repair.Later()
		}
	}
	if later == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the repair leaves the rows that were written after the source's position (%d of the differences). To undo those writes too: --repair-allow %s",
		later, diff.RiskLaterWrites)}
}
