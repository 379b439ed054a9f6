package baseline

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// A series is the snapshots that can stand in for each other. A policy applies to
// each series apart, so that one job's snapshots never push out another's.
// A series that is split needlessly only keeps more.

// seriesKey is equal for the snapshots of one job.
type seriesKey struct {
	folder string
	origin Origin
	server string
	scope  string
	// ignored names the columns that were left out, without their tables.
	ignored string
}

// seriesOf takes a snapshot's path from the folder of snapshots.
func seriesOf(name string, m *Manifest) seriesKey {
	var ignored []string
	for _, t := range m.Tables {
		ignored = append(ignored, t.IgnoredColumns...)
	}
	return seriesKey{folder: path.Dir(name), origin: m.Origin, server: m.Position.Server, scope: m.Scope.key(), ignored: setText(ignored)}
}

// lackingColumns has an item for every table, also one that lacks nothing.
func lackingColumns(m *Manifest) map[rowproof.TableName]string {
	lacking := make(map[rowproof.TableName]string)
	for _, t := range m.Tables {
		lacking[t.TableName] = setText(t.MissingColumns)
	}
	return lacking
}

// key is equal for scopes that have the same patterns. The shadow tables that a run left out by itself do not count.
func (s Scope) key() string {
	excluded := slices.DeleteFunc(slices.Clone(s.Exclude), namesShadow)
	return setText(s.Schemas) + setText(s.Tables) + setText(excluded)
}

func namesShadow(item string) bool {
	table := item[strings.LastIndexByte(item, '.')+1:]
	_, role := pattern.ShadowOf(strings.Trim(table, "`"))
	return role != pattern.NoShadow && !strings.ContainsAny(item, "*?")
}

func setText(items []string) string {
	return fmt.Sprintf("%q", slices.Compact(slices.Sorted(slices.Values(items))))
}

// splitSeries keeps the order of the snapshots within each series.
func splitSeries(snapshots []*surveyed) (all [][]*surveyed) {
	for _, s := range snapshots {
		at := slices.IndexFunc(all, func(series []*surveyed) bool { return s.continues(series[len(series)-1]) })
		if at < 0 {
			all = append(all, []*surveyed{s})
		} else {
			all[at] = append(all[at], s)
		}
	}
	return all
}

// continues reports whether two snapshots are of one series. A dump records no filter, so only its tables can show another job.
func (s *surveyed) continues(other *surveyed) bool {
	if s.series != other.series {
		return false
	}
	common := 0
	for table, columns := range s.lacking {
		others, isHeld := other.lacking[table]
		if !isHeld {
			continue
		}
		if others != columns {
			return false
		}
		common++
	}
	return s.series.origin == OriginLive || 2*common >= max(s.Tables, other.Tables)
}
