package rows

import (
	"time"

	"github.com/rowproof/rowproof/internal/sql/zones"
)

// Rereading says which options would change how a column is read. Advice names
// an option only if the column has it here. The zero value is a column that none changes.
type Rereading struct {
	// Zone is what --target-time-zone would do.
	Zone ZoneEffect
	// TakesUTC is set if the form utc would exempt the column from that, and change nothing else.
	TakesUTC bool
	// TakesUnsigned is set if the column holds signed integers, which the form unsigned reads anew.
	TakesUnsigned bool
}

// ZoneEffect is what naming a writer's time zone does to the times of a column.
type ZoneEffect int

const (
	// ZoneIgnored leaves them as they are.
	ZoneIgnored ZoneEffect = iota
	// ZoneToClock turns a time in UTC into the zone's clock time.
	ZoneToClock
	// ZoneToUTC turns the zone's clock time into UTC.
	ZoneToUTC
	// ZoneUnknown is for a column whose values may each be read another way, as text is.
	ZoneUnknown
)

// Apply gives a time as it would be read. Both are seconds since 1970.
func (e ZoneEffect) Apply(seconds int64, zone *time.Location) int64 {
	if e == ZoneToClock {
		_, offset := time.Unix(seconds, 0).In(zone).Zone()
		return seconds + int64(offset)
	}
	if e == ZoneToUTC {
		if instant, readings := zones.InstantOf(seconds*1e6, zone); readings > 0 {
			return instant / 1e6
		}
	}
	return seconds
}
