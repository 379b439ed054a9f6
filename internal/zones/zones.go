// Package zones reads time zones, and moves clock times between them.
package zones

import (
	"fmt"
	"time"
	_ "time/tzdata" // a container may have no zone files
)

// Parse reads a zone's name, or an offset such as -05:00.
func Parse(name string) (*time.Location, error) {
	if clock, err := time.Parse("-07:00", name); err == nil {
		if _, offset := clock.Zone(); offset != 0 {
			return time.FixedZone(name, offset), nil
		}
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone; write one like America/New_York or -05:00", name)
	}
	return zone, nil
}

// InstantOf finds the earliest instant at which the zone's clocks showed
// local, and how many times they did. Both are microseconds since 1970.
func InstantOf(local int64, zone *time.Location) (instant int64, readings int) {
	offsetAt := func(micros int64) int64 {
		_, seconds := time.UnixMicro(micros).In(zone).Zone()
		return int64(seconds) * 1e6
	}
	day := (24 * time.Hour).Microseconds()
	before, after := offsetAt(local-day), offsetAt(local+day)
	if before == after {
		return local - before, 1
	}
	for _, offset := range []int64{min(before, after), max(before, after)} {
		if offsetAt(local-offset) == offset {
			instant, readings = local-offset, readings+1
		}
	}
	return instant, readings
}
