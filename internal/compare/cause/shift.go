package cause

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/zones"
)

// mostShifts is how many amounts a message lists. No one zone has more in recent years.
const mostShifts = 3

// shifts sums up the time-zone-shifts of one column.
type shifts struct {
	// amounts are in seconds, and suspects are the zones that explain them all.
	amounts  map[int64]bool
	suspects []suspect
	// undoing are the zones under which every shifted cell would be read as the source's.
	undoing []*time.Location
	// unshifted is set once a cell has been equal, and not NULL.
	unshifted bool
}

// suspect is a zone, and the direction in which its offset was applied.
type suspect struct {
	zone *time.Location
	sign int64
}

// add rules out the zones that do not explain a cell.
func (s *shifts) add(from, to []byte, effect rows.ZoneEffect) {
	if s.amounts == nil {
		s.amounts = make(map[int64]bool)
		s.undoing = zones.Common()
		for _, zone := range s.undoing {
			s.suspects = append(s.suspects, suspect{zone, 1}, suspect{zone, -1})
		}
	}
	before, _ := readTime(from) // causeOf has read both
	after, _ := readTime(to)
	shift := after.Int - before.Int
	s.amounts[shift] = true
	s.suspects = slices.DeleteFunc(s.suspects, func(each suspect) bool { return !each.explains(before.Int, shift) })
	s.undoing = slices.DeleteFunc(s.undoing, func(zone *time.Location) bool { return effect.Apply(after.Int, zone) != before.Int })
}

// explains looks a day to each side, since near a change of offset, writers differ on which one applies.
func (s suspect) explains(moment, shift int64) bool {
	for _, near := range []int64{0, -mysqltext.SecondsPerDay, mysqltext.SecondsPerDay} {
		if _, offset := time.Unix(moment+near, 0).In(s.zone).Zone(); s.sign*int64(offset) == shift {
			return true
		}
	}
	return false
}

// fact gives the amounts, and the zone that explains them. zone may be nil.
func (s *shifts) fact(zone *time.Location) string {
	if len(s.amounts) > mostShifts {
		return fmt.Sprintf("times were shifted by %d different amounts", len(s.amounts))
	}
	var amounts []string
	for _, shift := range slices.Sorted(maps.Keys(s.amounts)) {
		amounts = append(amounts, fmt.Sprintf("%+g h", float64(shift)/3600))
	}
	text := "times were shifted by " + strings.Join(amounts, " or ")
	if zone == nil && len(s.suspects) > 0 {
		zone = s.suspects[0].zone
	}
	if zone == nil {
		return text
	}
	return text + ", as by a writer in " + zone.String()
}

// AddEqual notes a cell that is equal, in a row that differs elsewhere.
func (d *Diagnosis) AddEqual(value []byte) {
	if value != nil {
		d.shifts.unshifted = true
	}
}

// ZoneFix is a way to read a table's times by which no shift is left.
type ZoneFix struct {
	Zone *time.Location
	// exempt are the columns that are right as they are, and that the zone would shift.
	exempt []string
}

// FindZoneFix gives nil if no option would undo every shift in a table, and cause no new one.
// The diagnoses must have seen each row that both sides have: a zone would shift the equal ones too.
func FindZoneFix(columns []*Diagnosis) *ZoneFix {
	var fix ZoneFix
	var candidates []*time.Location
	for _, d := range columns {
		isShifted := d.shifts.amounts != nil
		switch {
		case isShifted && (d.shifts.unshifted || len(d.shifts.undoing) == 0):
			return nil
		case isShifted && candidates == nil:
			candidates = slices.Clone(d.shifts.undoing)
		case isShifted:
			candidates = slices.DeleteFunc(candidates, func(zone *time.Location) bool { return !d.shifts.isUndoneBy(zone) })
		case d.Rereading.Zone == rows.ZoneIgnored, !d.shifts.unshifted: // the second has no time that is right
		case d.Rereading.TakesUTC:
			fix.exempt = append(fix.exempt, d.Reference)
		default:
			return nil
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	fix.Zone = candidates[0]
	return &fix
}

func (s *shifts) isUndoneBy(zone *time.Location) bool {
	return slices.ContainsFunc(s.undoing, func(own *time.Location) bool { return own.String() == zone.String() })
}
