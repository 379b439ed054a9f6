package page

import (
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

// tile is one figure of the summary. What was not measured is said in words, never as a zero.
type tile struct {
	Label, Value, Note text
	// Flagged marks a figure that weakens the verdict.
	Flagged bool
}

func tilesOf(r *diff.Report) []tile {
	if len(r.Tables) == 0 {
		return nil
	}
	source, target := sides(r)
	tiles := []tile{
		rowsTile(source, r.Tables, func(t *diff.TableReport) *diff.Totals { return t.Source }),
		rowsTile(target, r.Tables, func(t *diff.TableReport) *diff.Totals { return t.Target }),
		differencesTile(r.Tables), coverageTile(r.Tables), rulesTile(r.Tables),
	}
	return append(tiles, lagTiles(r)...)
}

// lagTiles are only for a copy that is behind, or has lost something.
func lagTiles(r *diff.Report) (tiles []tile) {
	lag := report.LagIn(r.Tables)
	if r.LagSeconds != nil && (*r.LagSeconds > 0 || r.Horizon != nil) {
		note := report.Count(lag.InFlightRows, "row") + " in flight"
		if lag.InFlightRows == 0 && *r.LagSeconds > 0 {
			note = "compared with the source as it was"
		}
		tiles = append(tiles, tile{Label: "Lag", Value: text(report.Behind(*r.LagSeconds)), Note: text(note)})
	} else if lag.InFlightRows > 0 {
		tiles = append(tiles, tile{"Lag", "Not known", text(report.Count(lag.InFlightRows, "row") + " in flight"), true})
	}
	if lag.MissedChanges > 0 {
		tiles = append(tiles, tile{Label: "Missed changes", Value: text(report.Number(lag.MissedChanges)), Note: text("in " + report.Count(len(r.Gaps), "gap"))})
	}
	return tiles
}

func some(part, all int) string {
	if part == all {
		return "in " + report.Count(all, "table")
	}
	return "in " + report.Number(int64(part)) + " of " + report.Count(all, "table")
}

func rowsTile(name text, tables []diff.TableReport, side func(*diff.TableReport) *diff.Totals) tile {
	var rows int64
	read := 0
	for i := range tables {
		if totals := side(&tables[i]); totals != nil {
			rows, read = rows+totals.Rows, read+1
		}
	}
	if read == 0 {
		return tile{Label: name, Value: "Not read", Flagged: true}
	}
	return tile{name, text(report.Number(rows)), text("rows " + some(read, len(tables))), read < len(tables)}
}

func differencesTile(tables []diff.TableReport) tile {
	var sum share
	counted, unexplained := 0, false
	for i := range tables {
		if s, known := shareOf(&tables[i]); known {
			sum, counted = share{sum.differing + s.differing, sum.compared + s.compared}, counted+1
		} else if tables[i].Verdict != diff.Match {
			unexplained = true
		}
	}
	const label = "Rows that differ"
	if counted == 0 || sum.differing == 0 && unexplained {
		return tile{label, "Not known", text("not counted " + some(len(tables)-counted, len(tables))), true}
	}
	note := report.Percent(sum.fraction()) + " of " + report.Number(sum.compared) + " compared"
	if counted < len(tables) {
		note += ", " + some(counted, len(tables))
	}
	return tile{label, text(report.Number(sum.differing)), text(note), counted < len(tables)}
}

// coverageTile leads with the weakest coverage of any table.
func coverageTile(tables []diff.TableReport) tile {
	var unread, counted, sampled, narrowed int
	least := 1.0
	for i := range tables {
		switch t := &tables[i]; {
		case t.Source == nil || t.Target == nil || isUnsettled(t):
			unread++
		case t.Coverage.Mode == diff.ModeCount:
			counted++
		case t.Coverage.Mode == diff.ModeSample:
			sampled, least = sampled+1, min(least, t.Coverage.Fraction)
		case t.Coverage.Narrowed || t.Coverage.Where != "" || len(t.Coverage.SkippedColumns) > 0:
			narrowed++
		}
	}
	unproved := report.UnprovedIn(tables)
	partial := len(unproved.Tables)
	value, note := "Full", "every row and column"
	switch all := len(tables); {
	case unread > 0:
		value, note = "Incomplete", "rows not proved "+some(unread, all)
	case counted > 0:
		value, note = "Counts only", "no value compared "+some(counted, all)
	case sampled > 0:
		value, note = "Sampled "+report.Percent(least), some(sampled, all)
	case partial > 0:
		value, note = "Partial", unproved.String()+" "+some(partial, all)
	case narrowed > 0:
		value, note = "Narrowed", "rows or columns left out "+some(narrowed, all)
	}
	return tile{"Coverage", text(value), text(note), unread+counted+sampled+partial+narrowed > 0}
}

func rulesTile(tables []diff.TableReport) tile {
	var names []string
	for i := range tables {
		for _, rule := range tables[i].Rules {
			if name := strings.TrimSuffix(rule.Name+"="+rule.Argument, "="); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		return tile{Label: "Rules", Value: "None", Note: "nothing was loosened"}
	}
	return tile{"Rules", text(report.Count(len(names), "rule")), text(strings.Join(names, ", ")), true}
}
