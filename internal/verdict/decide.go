// Package verdict turns facts into verdicts. No other package sets one, and this one does no I/O.
//
// Invariant: a table is a match only if its facts say that rows were decoded and
// compared, or that there are none, and nothing of higher precedence applies. A
// difference is a mismatch only if later writes cannot explain it.
package verdict

import (
	"fmt"

	"github.com/rowproof/rowproof/diff"
)

// Outcome is a table's verdict. The zero value is inconclusive.
type Outcome struct {
	Verdict diff.Verdict
	Reason  diff.Reason
	// Detail has one finding and its next step. Notes have any further findings.
	Detail string
	Notes  []string
	// Doubt is the end of Detail, if that says why a difference proves nothing.
	Doubt string
	// OnlyColumns is set when the mismatch is in the Placement's DumpLacks, and the rows' differences prove nothing.
	OnlyColumns bool

	// step is kept out of Detail until the end, since a doubt brings a step of its own.
	step string
}

// Apply puts the outcome into a report.
func (o Outcome) Apply(report *diff.TableReport) {
	report.Verdict = o.Verdict
	report.Reason = o.Reason
	report.Detail = o.Detail
	report.Notes = append(report.Notes, o.Notes...)
}

func match() Outcome { return Outcome{Verdict: diff.Match} }

func mismatch(reason diff.Reason, format string, args ...any) Outcome {
	return Outcome{Verdict: diff.Mismatch, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

func inconclusive(reason diff.Reason, format string, args ...any) Outcome {
	return Outcome{Verdict: diff.Inconclusive, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// then sets the next step.
func (o Outcome) then(format string, args ...any) Outcome {
	o.step = fmt.Sprintf(format, args...)
	return o
}

// message is the finding with its step.
func (o Outcome) message() string {
	if o.step == "" {
		return o.Detail
	}
	return o.Detail + ". " + o.step
}

// The ways in which a difference can fall short of a proof.
const (
	mayBeLater    = "later writes may explain that"
	provesNothing = "that proves nothing"
)

// but makes a difference inconclusive, and keeps what it was. doubt says why, and what to do.
func (o Outcome) but(how string, reason diff.Reason, doubt string) Outcome {
	return Outcome{Verdict: diff.Inconclusive, Reason: reason, Detail: o.Detail + ", but " + how + ": " + doubt, Doubt: doubt}
}

// Decide gives a table's verdict.
func Decide(f Facts) Outcome {
	found := f.weighLoad(byRowsAndFiles(f))
	found.Detail = found.message()
	found.step = ""
	return found
}

// weighLoad makes a dump that would not load a mismatch whatever its rows are, since no later write can explain that.
func (f *Facts) weighLoad(found Outcome) Outcome {
	if found.Verdict == diff.Match && len(f.LoadFaults) == 0 && len(f.Rounded) > 0 {
		return inconclusive(diff.ReasonTypesDiffer,
			"no row differs, but a load may round %s, which the dump has as FLOAT and the %s in a wider type. Dump again", theColumns(f.Rounded), f.Wording.source())
	}
	if len(f.LoadFaults) == 0 {
		return found
	}
	fault := f.LoadFaults[0]
	switch found.Verdict {
	case diff.Mismatch:
		found.Detail += ", and " + fault
		found.step = ""
	case diff.Match:
		found = mismatch(diff.ReasonWillNotLoad, "no row differs, but %s", fault)
	default:
		unproved := "the rows are not proved either: " + found.message()
		found = mismatch(diff.ReasonWillNotLoad, "%s", fault)
		found.Notes = []string{unproved}
	}
	found.Notes = append(found.Notes, f.LoadFaults[1:]...)
	return found
}

// byRowsAndFiles has the table of precedence as its cases: the first that applies decides.
func byRowsAndFiles(f Facts) Outcome {
	switch {
	case f.Damaged:
		return mismatch(diff.ReasonFilesDamaged, "the files are not as they were written").then("Replace them from a good copy")
	case f.Files != [2]FileFault{}:
		return byFiles(f.Files, f.Wording)
	case f.Released != nil:
		return inconclusive(f.Released.Reason, "%s", f.Released.Detail)
	case f.Unreadable != "":
		return Outcome{Verdict: diff.Error, Reason: diff.ReasonUnreadable, Detail: f.Unreadable}
	case f.Skipped:
		return mismatch(diff.ReasonTableMissing,
			"this Parquet was not read, since its name starts with _ or a dot, but some readers would take its rows. Move it out of the export")
	case f.Alone != nil && f.Alone.Vouched:
		return match()
	case f.Alone != nil:
		return inconclusive(diff.ReasonNoSource, "every page decodes, but there is no manifest to prove the rows against. Name their server with --source")
	case f.Absence != nil:
		return f.weigh(f.Absence.outcome(f.Wording))
	case f.Comparison != nil:
		return f.weigh(f.Comparison.outcome(f.Wording))
	}
	return Outcome{}
}

// byFiles takes the worse of the sides' faults, and notes the other.
func byFiles(faults [2]FileFault, w Wording) Outcome {
	from, to := faults[source], faults[target]
	if from.Reason == "" {
		return to.outcome()
	}
	from.Detail = "in the " + w.source() + ", " + from.Detail
	if to.Reason == "" {
		return from.outcome()
	}
	to.Detail = "in the " + w.target() + ", " + to.Detail
	worse, other := from, to
	if to.Reason == diff.ReasonDigestDiffers && from.Reason != diff.ReasonDigestDiffers {
		worse, other = to, from
	}
	found := worse.outcome()
	found.Notes = []string{other.Detail}
	return found
}

func (f FileFault) outcome() Outcome {
	if f.Reason == diff.ReasonDigestDiffers {
		return mismatch(f.Reason, "%s", f.Detail)
	}
	return inconclusive(f.Reason, "%s", f.Detail)
}

func (a *Absence) outcome(w Wording) Outcome {
	if a.Empty {
		return match()
	}
	side, holder := target, w.target()
	if a.InSource {
		side, holder = source, w.source()
	}
	return mismatch(diff.ReasonTableMissing, "only the %s has this table", holder).then("If that is meant, leave it out: %s", w.exclude(side))
}

// weigh asks whether what the two sides showed can be trusted for the moment that the check is about.
func (f *Facts) weigh(found Outcome) Outcome {
	switch {
	case found.Verdict == diff.Mismatch && f.Unsteady != "":
		return found.but(provesNothing, diff.ReasonUnsteady, f.Unsteady)
	case f.Lag != nil:
		return f.Lag.weigh(found, f.Absence, f.Wording)
	case f.Placement != nil:
		return f.Placement.weigh(found, f.Wording)
	}
	return found
}
