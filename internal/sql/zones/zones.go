// Package zones reads time zones, and moves clock times between them.
package zones

import (
	"fmt"
	"strings"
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
		return nil, fmt.Errorf("%q is not a time zone. Write one like America/New_York or -05:00", name)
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

// Common returns zones that between them cover nearly every server, the likeliest first.
func Common() (all []*time.Location) {
	for name := range strings.FieldsSeq(`America/New_York America/Los_Angeles America/Chicago America/Denver Europe/Berlin Europe/London
		Asia/Shanghai Asia/Kolkata Asia/Tokyo Australia/Sydney America/Sao_Paulo Europe/Moscow Europe/Helsinki Asia/Singapore Asia/Seoul
		Asia/Jakarta Asia/Dubai Asia/Karachi Asia/Dhaka Asia/Tehran Asia/Jerusalem Asia/Kathmandu Europe/Istanbul Africa/Johannesburg
		Africa/Lagos Africa/Cairo America/Phoenix America/Bogota America/Mexico_City America/Halifax America/St_Johns America/Santiago
		America/Argentina/Buenos_Aires America/Anchorage Pacific/Honolulu Pacific/Auckland Australia/Adelaide Australia/Brisbane`) {
		if zone, err := time.LoadLocation(name); err == nil {
			all = append(all, zone)
		}
	}
	return all
}
