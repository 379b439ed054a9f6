// Package metrics writes Prometheus's text format: how a run went, for node_exporter's textfile collector, and what a server has done.
package metrics

import (
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

const namespace = "rowproof"

func verdicts() []diff.Verdict {
	return []diff.Verdict{diff.Match, diff.Mismatch, diff.Error, diff.Inconclusive}
}

// Run is one run of a command, which may have failed.
type Run struct {
	// Name tells its series from those of the machine's other runs.
	Name string
	// Check is intact, source or diff, or else the command.
	Check        string
	Began, Ended time.Time
	Exit         int
	Failed       bool
	// Report is a comparison's. Rows and DataTime are those of any other command.
	Report   *diff.Report
	Rows     int64
	DataTime time.Time
	// UnprovedColumns is set by a restore.
	UnprovedColumns *int64
	// Snapshots counts those of a run over a whole folder, by what became of them.
	Snapshots map[string]int
}

// unprovedColumnsHelp is shared, since a collector refuses two texts for one metric.
const unprovedColumnsHelp = "The columns that were left unproved, in all the tables."

type gauges struct {
	registry *prometheus.Registry
	shared   prometheus.Labels
	byName   map[string]*prometheus.GaugeVec
}

// set takes labels as names and values in turn.
func (g *gauges) set(name, help string, value float64, labels ...string) {
	var names, values []string
	for i := 0; i < len(labels); i += 2 {
		names = append(names, labels[i])
		values = append(values, report.Safe(labels[i+1]))
	}
	if g.byName[name] == nil {
		g.byName[name] = prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help, ConstLabels: g.shared}, names)
		g.registry.MustRegister(g.byName[name])
	}
	g.byName[name].WithLabelValues(values...).Set(value)
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// Write prints the run's metrics.
func Write(out io.Writer, run Run) error {
	g := &gauges{prometheus.NewRegistry(), prometheus.Labels{"name": report.Safe(run.Name), "check": run.Check}, map[string]*prometheus.GaugeVec{}}
	r := run.Report
	// A mismatch stays proved, whatever failed after it.
	failed := run.Failed && (r == nil || r.Verdict != diff.Mismatch)
	for _, v := range verdicts() {
		is := failed && v == diff.Error || !failed && r != nil && r.Verdict == v
		g.set("verdict", "1 for the run's verdict. A checksum or a baseline that succeeds has none.", flag(is), "verdict", v.String())
	}
	if r != nil && !failed {
		run.Rows = g.compared(r)
		if r.Snapshot != nil {
			run.DataTime = r.Snapshot.DataTime
		}
	}
	g.set("exit_code", "The command's exit code.", float64(run.Exit))
	g.set("last_run_timestamp_seconds", "When the run ended.", float64(run.Ended.Unix()))
	g.set("duration_seconds", "How long the run took.", run.Ended.Sub(run.Began).Seconds())
	g.set("rows", "The rows that were read, on the target's side of a comparison.", float64(run.Rows))
	if !run.DataTime.IsZero() {
		g.set("snapshot_age_seconds", "The age of the snapshot's data when the run ended.", run.Ended.Sub(run.DataTime).Seconds())
		g.set("snapshot_timestamp_seconds", "When the snapshot's data is from.", float64(run.DataTime.Unix()))
	}
	if run.UnprovedColumns != nil {
		g.set("unproved_columns", unprovedColumnsHelp, float64(*run.UnprovedColumns))
	}
	for result, count := range run.Snapshots {
		g.set("snapshots", "The snapshots with each verdict of verify --all, or each action of prune.", float64(count), "result", result)
	}
	return writeAll(out, g.registry)
}

func writeAll(out io.Writer, registry *prometheus.Registry) error {
	families, err := registry.Gather()
	for i := 0; i < len(families) && err == nil; i++ {
		_, err = expfmt.MetricFamilyToText(out, families[i])
	}
	return err
}

func (g *gauges) compared(r *diff.Report) (rows int64) {
	tables, differences, coverage, narrowed := make(map[diff.Verdict]int), int64(0), flag(len(r.Tables) > 0), false
	for _, t := range r.Tables {
		tables[t.Verdict]++
		differences, coverage, narrowed = differences+t.DifferenceCount, min(coverage, t.Coverage.Fraction), narrowed || t.Coverage.Narrowed
		if t.Target != nil {
			rows += t.Target.Rows
		}
		if t.Verdict != diff.Match {
			g.set("table_differences", "The differing rows of each table that is not a match.", float64(t.DifferenceCount),
				"table", t.TableName.String(), "verdict", t.Verdict.String(), "reason", string(t.Reason))
		}
	}
	for _, v := range verdicts() {
		g.set("tables", "The tables with each verdict.", float64(tables[v]), "verdict", v.String())
	}
	g.set("differences", "The differing rows of all the tables.", float64(differences))
	g.unproved(report.UnprovedIn(r.Tables))
	g.lag(r)
	g.set("coverage_ratio", "The least share of a table's keys that was compared, and not left unproved. It is 0 for counts only.", coverage)
	g.set("narrowed", "1 if options left out rows or columns.", flag(narrowed))
	g.set("stale", "1 if the copy is older than --max-age or its horizon allows, or there is none.", flag(r.Reason == diff.ReasonStale))
	return rows
}

// lag gives series of its own only to a table that has missed changes, since lag comes and goes in all of them.
func (g *gauges) lag(r *diff.Report) {
	if r.Check != diff.CheckSource {
		return
	}
	if r.LagSeconds != nil {
		g.set("lag_seconds", "The age of the oldest change that had yet to reach the copy.", *r.LagSeconds)
	}
	lag := report.LagIn(r.Tables)
	g.set("in_flight_rows", "The rows of the copy that are older versions of the source's, and no difference.", float64(lag.InFlightRows))
	g.set("missed_changes", "The rows that lack a change which should have arrived, in all the tables.", float64(lag.MissedChanges))
	g.set("errant_transactions", "1 if the copy is a replica that has transactions of its own.", flag(r.ErrantTransactions != ""))
	for i := range r.Tables {
		if t := &r.Tables[i]; t.MissedChanges() > 0 {
			g.set("table_missed_changes", "The same, for each table that has any.", float64(t.MissedChanges()), "table", t.TableName.String())
		}
	}
}

// unproved gives no series to a table that is wholly proved, since those would have no bound.
func (g *gauges) unproved(u report.Unproved) {
	g.set("unproved_rows", "The rows that obstacles left unproved, in all the tables.", float64(u.Rows))
	g.set("unproved_columns", unprovedColumnsHelp, float64(u.Columns))
	for _, t := range u.Tables {
		c, name := t.Coverage, t.TableName.String()
		g.set("table_unproved_rows", "The unproved rows of each table that has something unproved.", float64(c.UnprovedRows), "table", name)
		g.set("table_unproved_columns", "The unproved columns of each such table.", float64(len(c.UnprovedColumns)), "table", name)
		g.set("table_proved_ratio", "The share of each such table's rows that was proved.", c.Fraction, "table", name)
	}
}
