package page

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

// levelCount is how many shades a bucket with differences can have. The style sheet has one for each.
const levelCount = 5

// heat is a table's heatmap, shaded.
type heat struct {
	Caption text
	// First and Last are the ends of the key's range, if the buckets are ranges.
	First, Last text
	// Levels has each bucket's: 0 for no difference, and else up to levelCount.
	Levels []int
	Shades []shade
}

// shade is one level: its line in the legend, and its bars in the strip, as an SVG path.
type shade struct {
	Level  int
	Legend text
	Path   string
}

func differing(b diff.Bucket) int64 { return b.Changed + b.SourceOnly + b.TargetOnly + b.Ambiguous }

// density is the share of a bucket's keys that differ, or their number if its rows were not counted.
func density(b diff.Bucket, counted bool) float64 {
	if !counted {
		return float64(differing(b))
	}
	return float64(differing(b)) / float64(max(b.SourceRows+b.TargetOnly, differing(b), 1))
}

// newHeat scales the shades to the densest bucket: on a fixed scale, a large table's would all be the palest.
func newHeat(t *diff.TableReport) *heat {
	m := t.Heatmap
	if m == nil {
		return nil
	}
	var most float64
	h := &heat{Caption: caption(t), Levels: make([]int, len(m.Buckets))}
	for _, b := range m.Buckets {
		if most = max(most, density(b, m.Counted)); b.Last != "" {
			h.First, h.Last = text(m.Buckets[0].First), text(b.Last)
		}
	}
	if most == 0 {
		return nil
	}
	ceilings := [levelCount + 1]float64{0, most / 100, most / 20, most / 5, most / 2, most}
	for i, b := range m.Buckets {
		h.Levels[i], _ = slices.BinarySearch(ceilings[:], density(b, m.Counted))
	}
	for level := 1; level <= levelCount; level++ {
		legend := "up to " + report.Percent(ceilings[level])
		if !m.Counted {
			legend = "up to " + report.Number(int64(math.Floor(ceilings[level])))
		}
		if path := bars(h.Levels, level); path != "" {
			h.Shades = append(h.Shades, shade{level, text(legend), path})
		}
	}
	return h
}

func caption(t *diff.TableReport) text {
	words := "By the hash of the key, so neighbours are not related."
	if t.Heatmap.Column != "" {
		words = "By ranges of " + t.Heatmap.Column + ", in order."
	}
	switch {
	case !t.Heatmap.Counted:
		words += " The shade is the number of rows that differ."
	case t.Coverage.Mode == diff.ModeSample:
		words += " The shade is the share of the sampled rows that differ."
	default:
		words += " The shade is the share of rows that differ."
	}
	return text(words)
}

// bars draws each run of buckets at one level as a bar that high.
func bars(levels []int, level int) string {
	var path strings.Builder
	for start, end := 0, 0; start < len(levels); start = end {
		for end < len(levels) && levels[end] == levels[start] {
			end++
		}
		if levels[start] == level {
			fmt.Fprintf(&path, "M%d %dH%dV%dH%dz", start, levelCount-level, end, levelCount, start)
		}
	}
	return path.String()
}
