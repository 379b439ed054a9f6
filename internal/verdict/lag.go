package verdict

import (
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/figure"
	"github.com/rowproof/rowproof/internal/history"
)

// Lag is what the source's log showed of a copy that has no exact position.
type Lag struct {
	// HasHorizon is set if something says how late a change may be. IsFiles is unset for a live copy.
	HasHorizon, IsFiles bool

	// AtOneMoment is set if the source once equalled the copy, and does so no more.
	AtOneMoment bool
	// InFlight otherwise counts the rows that are older versions of the source's. They are not among the differences.
	InFlight int64
	// Age is that of the oldest change that the copy lacks. IsOverdue is set if that is from before the copy was written or read.
	Age       time.Duration
	IsOverdue bool
	// IsTorn is set for files that are of no one moment, though each row is a version from after they were written.
	IsTorn bool

	// Obstacle is why a difference may be an older version all the same.
	Obstacle *history.Obstacle
	// Unchanged is set if the table is known not to have changed since the copy's files were written.
	Unchanged bool
	// Made is set if the table was created after the horizon.
	Made bool
}

// weigh judges a copy whose rows in flight have been left out of what was found.
func (l *Lag) weigh(found Outcome, absence *Absence, w Wording) Outcome {
	switch {
	case absence != nil && absence.InSource && l.Made && found.Verdict == diff.Mismatch:
		return Outcome{Verdict: diff.Match, Detail: "the table is new on the server, and has yet to reach the " + w.target()}
	case found.Verdict == diff.Match:
		return l.weighMatch(found, w)
	case found.Verdict != diff.Mismatch:
		return found
	case l.Obstacle != nil && !l.Unchanged:
		return found.but(mayBeLater, l.Obstacle.Reason, l.Obstacle.Detail)
	case !l.HasHorizon:
		found.Reason = diff.ReasonDiffersNow
	}
	return found
}

func (l *Lag) weighMatch(found Outcome, w Wording) Outcome {
	switch {
	case !l.AtOneMoment && l.InFlight == 0 && found.Detail == "":
		found.Reason = diff.ReasonEqualNow
		return found
	case l.HasHorizon || !l.IsOverdue && !l.IsTorn:
		return found
	}
	why := "a late change looks the same as a lost one"
	if l.IsFiles {
		why = "late files look the same as lost ones"
	}
	behind := inconclusive(diff.ReasonCopyBehind, "the %s is %s, and %s", w.target(), l.howFarBehind(), why)
	if l.Age == 0 {
		return behind.then("Say how late a change may be with --max-delay")
	}
	return behind.then("To accept this delay: --max-delay %s", Span(roundUp(l.Age)))
}

// howFarBehind gives "3s behind the server", and the rows if the copy is of no one moment.
func (l *Lag) howFarBehind() string {
	text := "behind the server"
	if l.Age != 0 {
		text = Span(l.Age) + " " + text
	}
	switch {
	case l.AtOneMoment:
		return text
	case l.InFlight == 1:
		return text + " in 1 row"
	}
	return text + " in " + figure.WithCommas(l.InFlight) + " rows"
}

// roundUp gives a delay that leaves time to type it.
func roundUp(age time.Duration) time.Duration {
	unit := time.Minute
	if age > time.Hour {
		unit = time.Hour
	}
	return (age + time.Minute).Truncate(unit) + unit
}
