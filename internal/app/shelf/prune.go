package shelf

import (
	"cmp"
	"io"
	"strconv"
	"time"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/app/report"
)

// Pruning is the result of prune.
type Pruning struct {
	FormatVersion int                 `json:"format_version"`
	DryRun        bool                `json:"dry_run"`
	TimeZone      string              `json:"time_zone"`
	Snapshots     []baseline.Decision `json:"snapshots"`

	zone *time.Location
}

// NewPruning wraps the decisions that were made under some options.
func NewPruning(decisions []baseline.Decision, opts baseline.PruneOptions) Pruning {
	zone := cmp.Or(opts.Policy.Zone, time.UTC)
	return Pruning{FormatVersion: formatVersion, DryRun: opts.DryRun, TimeZone: zone.String(), Snapshots: decisions, zone: zone}
}

// failed takes the place of an action that ended in an error.
const failed = "failed"

func resultOf(d baseline.Decision) string {
	if d.Error != "" {
		return failed
	}
	return string(d.Action)
}

// Counts gives the number of folders with each action, and of those whose action failed.
func (r Pruning) Counts() map[string]int {
	counts := map[string]int{string(baseline.ActionKeep): 0, string(baseline.ActionRemove): 0, string(baseline.ActionLeave): 0, failed: 0}
	for _, d := range r.Snapshots {
		counts[resultOf(d)]++
	}
	return counts
}

// Warnings names each folder that was left alone, or that stays though its snapshot went.
func (r Pruning) Warnings() (warnings []string) {
	for _, d := range r.Snapshots {
		if d.Action == baseline.ActionLeave {
			warnings = append(warnings, d.Path+" is left alone: "+d.Warning)
		} else if d.Warning != "" {
			warnings = append(warnings, d.Path+" is removed, but "+d.Warning)
		}
	}
	return warnings
}

// Print prints a line for each folder, and the totals.
func (r Pruning) Print(out io.Writer) error {
	lines := [][]string{{"ACTION", "SNAPSHOT", "DATA TIME (" + r.TimeZone + ")", "SERIES", "PROOF", "KEPT AS"}}
	var freed int64
	for _, d := range r.Snapshots {
		series := ""
		if d.Series > 0 {
			series = strconv.Itoa(d.Series)
		}
		if resultOf(d) == string(baseline.ActionRemove) {
			freed += d.Bytes
		}
		lines = append(lines, []string{resultOf(d), d.Name, clock(d.DataTime, r.zone), series, cmp.Or(string(d.Proof), string(d.State)), join(d.Keep)})
	}
	p := report.NewPrinter(out)
	printTable(p, lines, 3)
	p.Line("")

	counts := r.Counts()
	form := "removed %s (%s), kept %d, left %d alone"
	if r.DryRun {
		form = "would remove %s (%s), keep %d, and leave %d alone. Nothing was changed"
	}
	p.Line(form, report.Count(counts[string(baseline.ActionRemove)], "snapshot"), report.Size(freed), counts[string(baseline.ActionKeep)], counts[string(baseline.ActionLeave)])
	return p.Flush()
}
