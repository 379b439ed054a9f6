package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof/diff"
)

// fewRows is the size below which a table may have its rows replaced without a question.
const fewRows = 10

// Refusal is a risk that a table's statements would run.
type Refusal struct {
	Risk diff.Risk
	Why  string
}

func (r Refusal) String() string {
	return fmt.Sprintf("%s. To write the statements all the same: --repair-allow %s", r.Why, r.Risk)
}

// Conditions are what the statements of a table would meet in the target.
type Conditions struct {
	// Refusals hold for any statement.
	Refusals []Refusal
	// Triggers would fire, each for the statements of its event.
	Triggers []Trigger
	// Later, if set, knows the rows that were written after the source was read.
	Later *LaterWrites
	// Unlogged keeps the statements out of MySQL's binary log.
	Unlogged bool
	// Unseen is set for a copy that was not opened, so that the script must look for triggers itself.
	Unseen bool
}

// inspect waits for the first difference, since it may have to read a long log.
// Inspect asks what the statements would meet. The first difference does, unless it has been done.
func (t *Table) Inspect(ctx context.Context) {
	if t.inspected || t.target.Inspect == nil {
		return
	}
	t.inspected = true
	t.conditions = t.target.Inspect(ctx)
	t.findIdentity()
}

func (t *Table) allows(risk diff.Risk) bool { return slices.Contains(t.target.Allowed, risk) }

// events names the kinds of statement that the table has.
func (t *Table) events() (events []string) {
	counts := t.finalCounts()
	if counts.Deletes > 0 {
		events = append(events, "DELETE")
	}
	if counts.Updates > 0 {
		events = append(events, "UPDATE")
	}
	if counts.Inserts > 0 {
		events = append(events, "INSERT")
	}
	return events
}

// refusals gives the risks that the statements run and that are not allowed.
// It comes after the last difference, and takes the rows that were compared on each side.
func (t *Table) refusals(sourceRows, targetRows int64) []Refusal {
	events := t.events()
	if events == nil {
		return nil
	}
	refusals := slices.Clone(t.conditions.Refusals)
	if t.deletesMost(sourceRows, targetRows) {
		why := fmt.Sprintf("the repair would delete most of the table's rows (%d of %d), as when the source is a dump made with --no-data", t.deletedRows, targetRows)
		refusals = append(refusals, Refusal{diff.RiskMassDelete, why})
	}
	for _, trigger := range t.conditions.Triggers {
		if slices.Contains(events, trigger.Event) {
			why := fmt.Sprintf("the repair would fire %s, which may change rows that are right", trigger.Name)
			refusals = append(refusals, Refusal{diff.RiskTriggers, why})
			break
		}
	}
	return slices.DeleteFunc(refusals, func(r Refusal) bool { return t.allows(r.Risk) })
}

func (t *Table) deletesMost(sourceRows, targetRows int64) bool {
	deleted, inserted := t.deletedRows, t.counts.Inserts
	if len(t.key) == 0 { // without a key, a delete and an insert are how a row is updated
		deleted, inserted = max(deleted-inserted, 0), 0
	}
	if t.keepsRows || deleted < fewRows && deleted <= inserted {
		return false
	}
	// Rows that were added later, and are left alone, must not hide that the others go.
	rowsThen := sourceRows + deleted - inserted
	return 2*deleted > min(targetRows, rowsThen)
}
