package export

import (
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// rereadings says, by name, which further options would change how each column is read.
func (r *Reader) rereadings(opts Options) map[string]rows.Rereading {
	all := make(map[string]rows.Rereading)
	for i, c := range r.columns {
		read := &r.readings[i]
		rereading := rows.Rereading{
			TakesUTC:      read.form == "",
			TakesUnsigned: !read.asked && c.holdsOnly(mysqltext.IntValue),
		}
		if opts.zone == nil { // a second zone would replace the first, and not add to it
			rereading.Zone = read.zoneEffect(c)
		}
		all[c.name] = rereading
	}
	return all
}

// zoneEffect foretells what [reading.readTime] does with a zone.
func (r *reading) zoneEffect(c *column) rows.ZoneEffect {
	isTimestamp := r.typ.Kind == mysqltext.Timestamp
	isCount := c.holdsOnly(mysqltext.IntValue, mysqltext.UintValue, mysqltext.DoubleValue)
	switch {
	case !r.typ.Temporal(), r.form == formUTC, r.form == formDays, c.holdsOnly(mysqltext.DateValue):
		return rows.ZoneIgnored
	case c.holdsOnly(mysqltext.InstantValue), isCount && isTimestamp:
		return rows.ZoneToClock
	case c.holdsOnly(mysqltext.WallValue) && isTimestamp:
		return rows.ZoneToUTC
	case c.holdsOnly(mysqltext.WallValue), isCount:
		return rows.ZoneIgnored
	}
	return rows.ZoneUnknown
}
