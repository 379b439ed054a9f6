package page

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

// These are percentages of the timeline's width.
const (
	// timelineMargin keeps a label at either end inside it.
	timelineMargin = 3
	// leastBar is the width of a gap that took no time. A bar of no width is not drawn.
	leastBar = 0.05
	// labelRoom is how close two gaps may be and each have a label, on a phone too.
	labelRoom = 9
)

// timeline lays the gaps out between the first of them and the check.
type timeline struct {
	Lead, From, To text
	Gaps           []gapLine
	Labels         []gapLabel
	// Horizon is the place of the time by which changes were due, and InFlight the lag's stretch. Either may be unknown.
	Horizon  string
	InFlight *bar
}

// bar is a stretch of time, in SVG's units.
type bar struct{ X, Width string }

type gapLine struct {
	Bar                                    bar
	When, Size, First, Last, Offset, GTIDs text
}

// gapLabel numbers one gap, or several that lie close together.
type gapLabel struct{ X, Numbers string }

// timeAxis turns times into percentages of the width.
type timeAxis struct{ start, end time.Time }

func (a timeAxis) place(at time.Time) float64 {
	length := max(a.end.Sub(a.start), time.Millisecond)
	return timelineMargin + (100-2*timelineMargin)*float64(at.Sub(a.start))/float64(length)
}

func (a timeAxis) bar(from, to time.Time) bar {
	return bar{X: percentage(a.place(from)), Width: percentage(max(a.place(to)-a.place(from), leastBar))}
}

func percentage(place float64) string { return fmt.Sprintf("%.2f%%", place) }

// newTimeline is nil if no change was missed.
func newTimeline(r *diff.Report) *timeline {
	if len(r.Gaps) == 0 {
		return nil
	}
	var horizon, behind time.Time
	if r.Horizon != nil {
		horizon = r.Horizon.Time
	}
	if r.LagSeconds != nil && *r.LagSeconds > 0 && !r.StartedAt.IsZero() {
		behind = r.StartedAt.Add(-time.Duration(*r.LagSeconds * float64(time.Second)))
	}
	// The server's clock may be ahead of the check's, so any of these can be the last.
	times := []time.Time{r.StartedAt, horizon, behind}
	for _, gap := range r.Gaps {
		times = append(times, gap.First.Time, gap.Last.Time)
	}
	if times = slices.DeleteFunc(times, time.Time.IsZero); len(times) == 0 {
		times = []time.Time{{}}
	}
	axis := timeAxis{slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)}

	line := &timeline{Lead: replayAdvice(r), From: moment(axis.start), To: moment(axis.end), Labels: labelGaps(r.Gaps, axis)}
	for _, gap := range r.Gaps {
		line.Gaps = append(line.Gaps, newGapLine(gap, axis))
	}
	if !horizon.IsZero() {
		line.Horizon = percentage(axis.place(horizon))
	}
	if !behind.IsZero() {
		line.InFlight = new(axis.bar(behind, r.StartedAt))
	}
	return line
}

func replayAdvice(r *diff.Report) text {
	fact := "The " + targetWord(r) + " lacks changes that the source's binlog has. "
	if len(r.Gaps) == 1 {
		return fact + "Replay the binlog from the position below."
	}
	return fact + "Replay the binlog from the first gap's position."
}

func newGapLine(gap diff.Gap, axis timeAxis) gapLine {
	line := gapLine{
		Bar:   axis.bar(gap.First.Time, gap.Last.Time),
		When:  moment(gap.First.Time),
		Size:  text(report.Count(gap.Rows, "row") + " missed " + report.Count(gap.Transactions, "transaction")),
		First: text(gap.First.String()),
		GTIDs: text(gap.ReplayFrom.GTIDSet),
	}
	if gap.Transactions > 1 {
		line.Last = text(gap.Last.String())
	}
	if from := gap.ReplayFrom; from.BinlogFile != "" {
		line.Offset = text(fmt.Sprintf("%s:%d", from.BinlogFile, from.BinlogOffset))
	}
	return line
}

func labelGaps(gaps []diff.Gap, axis timeAxis) (labels []gapLabel) {
	for first, next := 0, 0; first < len(gaps); first = next {
		place := axis.place(gaps[first].First.Time)
		for next < len(gaps) && axis.place(gaps[next].First.Time)-place < labelRoom {
			next++
		}
		numbers := strconv.Itoa(first + 1)
		if next > first+1 {
			numbers += "–" + strconv.Itoa(next)
		}
		labels = append(labels, gapLabel{X: percentage(place), Numbers: numbers})
	}
	return labels
}
