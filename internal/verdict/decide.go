// Package verdict turns facts into verdicts. No other package sets one, and this one does no I/O.
//
// Invariant: a table is a match only if its facts say that rows were decoded and
// compared, or that there are none, and nothing of higher precedence applies. A
// difference is a mismatch only if later writes cannot explain it.
package verdict

import (
	"fmt"
	"strings"

	"github.com/rowproof/rowproof/diff"
)

// Outcome is a table's verdict. The zero value is inconclusive.
type Outcome struct {
	Verdict diff.Verdict
	Reason  diff.Reason
	Detail  string
	// Doubt is the end of Detail, if that says why a difference proves nothing.
	Doubt string
	// OnlyColumns is set when the mismatch is in the Placement's DumpLacks, and the rows' differences prove nothing.
	OnlyColumns bool
}

// Apply puts the outcome into a report.
func (o Outcome) Apply(report *diff.TableReport) {
	report.Verdict = o.Verdict
	report.Reason = o.Reason
	report.Detail = o.Detail
}

func match() Outcome { return Outcome{Verdict: diff.Match} }

func mismatch(reason diff.Reason, format string, args ...any) Outcome {
	return Outcome{Verdict: diff.Mismatch, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

func inconclusive(reason diff.Reason, format string, args ...any) Outcome {
	return Outcome{Verdict: diff.Inconclusive, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// but makes a difference inconclusive, and keeps what it was.
func (o Outcome) but(reason diff.Reason, format string, args ...any) Outcome {
	doubt := fmt.Sprintf(format, args...)
	return Outcome{Verdict: diff.Inconclusive, Reason: reason, Detail: o.Detail + "; but " + doubt, Doubt: doubt}
}

// Decide gives a table's verdict. A dump that would not load is a mismatch whatever its rows are, since no later write can explain that.
func Decide(f Facts) Outcome {
	found := byRowsAndFiles(f)
	if found.Verdict == diff.Match && len(f.LoadFaults) == 0 && len(f.Rounded) > 0 {
		return inconclusive(diff.ReasonTypesDiffer,
			"no row differs, but the dump has FLOAT for %s and the source a wider type, so a load would round the values unless the table was widened since; dump again",
			strings.Join(f.Rounded, ", "))
	}
	if len(f.LoadFaults) == 0 {
		return found
	}
	faults := strings.Join(f.LoadFaults, "; ")
	switch found.Verdict {
	case diff.Mismatch:
		found.Detail += "; besides, " + faults
		return found
	case diff.Match:
		return mismatch(diff.ReasonWillNotLoad, "no row differs, but %s", faults)
	default:
		return mismatch(diff.ReasonWillNotLoad, "%s; besides, the rows are not proved: %s", faults, found.Detail)
	}
}

// byRowsAndFiles has the table of precedence as its cases: the first that applies decides.
func byRowsAndFiles(f Facts) Outcome {
	switch {
	case f.Damaged:
		return mismatch(diff.ReasonFilesDamaged, "the files are not as they were written; restore them from a copy, or write them again")
	case f.Files != [2]FileFault{}:
		return byFiles(f.Files)
	case f.Released != nil:
		return inconclusive(f.Released.Reason, "%s", f.Released.Detail)
	case f.Unreadable != "":
		return Outcome{Verdict: diff.Error, Reason: diff.ReasonUnreadable, Detail: f.Unreadable}
	case f.Skipped:
		return mismatch(diff.ReasonTableMissing,
			"this Parquet was not read, since its name starts with _ or a dot, and only some readers pass over such names; move it away, or name it with --exclude")
	case f.Alone != nil && f.Alone.Vouched:
		return match()
	case f.Alone != nil:
		return inconclusive(diff.ReasonNoSource, "every page decodes, but there is no manifest to prove the rows against; add --source")
	case f.Absence != nil:
		return f.weigh(f.Absence.outcome())
	case f.Comparison != nil:
		return f.weigh(f.Comparison.outcome())
	}
	return Outcome{}
}

// byFiles takes the worse of the sides' faults, and names both.
func byFiles(faults [2]FileFault) Outcome {
	from, to := faults[source], faults[target]
	var details []string
	switch {
	case from.Reason == "":
		details = []string{to.Detail}
	case to.Reason == "":
		details = []string{"in the source, " + from.Detail}
	default:
		details = []string{"in the source, " + from.Detail, "in the target, " + to.Detail}
	}
	detail := strings.Join(details, "; ")
	switch {
	case from.Reason == diff.ReasonDigestDiffers || to.Reason == diff.ReasonDigestDiffers:
		return mismatch(diff.ReasonDigestDiffers, "%s", detail)
	case from.Reason != "":
		return inconclusive(from.Reason, "%s", detail)
	}
	return inconclusive(to.Reason, "%s", detail)
}

func (a *Absence) outcome() Outcome {
	if a.Empty {
		return match()
	}
	holder := "target"
	if a.InSource {
		holder = "source"
	}
	return mismatch(diff.ReasonTableMissing, "only the %s has this table; if that is meant, use --exclude", holder)
}

// weigh asks whether what the two sides showed can be trusted for the moment that the check is about.
func (f *Facts) weigh(found Outcome) Outcome {
	switch {
	case found.Verdict == diff.Mismatch && f.Unsteady != "":
		return found.but(diff.ReasonUnsteady, "%s", f.Unsteady)
	case f.Lag != nil:
		return f.Lag.weigh(found, f.Absence)
	case f.Placement != nil:
		return f.Placement.weigh(found)
	}
	return found
}
