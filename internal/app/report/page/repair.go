package page

import (
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

// withdrawn reports whether a run refused to repair. It can do so as it ends, after some rows got a statement.
func withdrawn(s *diff.RepairScript) bool { return s != nil && s.Detail != "" && s.Setup == "" }

// repairs counts the statements in words, if there is anything to count.
func repairs(r *diff.RepairCounts) string {
	switch {
	case r == nil || *r == diff.RepairCounts{}:
		return ""
	case r.Unrepaired > 0:
		return report.Statements(*r) + ". No safe statement for " + report.Count(r.Unrepaired, "difference")
	}
	return report.Statements(*r)
}

// frame is the session's settings, which all the repairs of a table share. A page holds them once.
type frame struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// frameOf takes the first and the last paragraph of a table's first repair.
func frameOf(t *diff.TableReport) (frame, error) {
	const gap = "\n\n"
	if t.Repair == nil {
		return frame{}, nil
	}
	for d, err := range t.Differences.All() {
		if err != nil {
			return frame{}, err
		}
		if first, last := strings.Index(d.Repair, gap), strings.LastIndex(d.Repair, gap); first < last {
			return frame{Before: d.Repair[:first+len(gap)], After: d.Repair[last:]}, nil
		}
	}
	return frame{}, nil
}

// strip leaves a repair's own statements.
func (f frame) strip(sql string) string {
	return strings.TrimSuffix(strings.TrimPrefix(sql, f.Before), f.After)
}
