package mysqltext

import "encoding/binary"

// From 1901 to 2099 every fourth year is a leap year, so the days of four years serve for all.
const (
	// usualStart is 1901-01-01 in days since 1970, and usualDays reach to the end of 2099.
	usualStart, usualYear = -25_202, 1901
	usualDays             = 72_684
	cycleDays             = 4*365 + 1
)

// calendar has the text of the usual dates and of the minutes of a day. The lengths let a mask spare each bounds check.
type calendar struct {
	years [256]uint32
	// days has a byte for the year within the cycle, and then "-01-02 ".
	days [2048]uint64
	// minutes has "15:04" in the last five bytes.
	minutes [2048]uint64
}

// usual is never changed.
var usual = newCalendar()

func newCalendar() (c calendar) {
	for year := range c.years {
		c.years[year] = uint32((eightDigits(uint32(usualYear+year)) | asciiZeros) >> 32)
	}
	var room [24]byte
	for day := range int64(cycleDays) {
		text := append(AppendDate(room[:0], usualStart+day), ' ')
		text[3] -= '1' // the last digit of the year
		c.days[day] = binary.LittleEndian.Uint64(text[3:])
	}
	for minute := range uint32(24 * 60) {
		c.minutes[minute] = (twoDigits(minute/60) | twoDigits(minute%60)<<24 | 0x3030_3A_3030) << 24 // "00:00"
	}
	return c
}

// date takes a day that is counted from usualStart, and gives the bytes of "2006-01-" and of "02 ".
func (c *calendar) date(day uint32) (month, rest uint64) {
	cycle := day / cycleDays
	entry := c.days[(day-cycle*cycleDays)&2047]
	return uint64(c.years[uint8(4*cycle)+uint8(entry)]) | entry>>8<<32, entry >> 40
}

// InCalendar reports whether a count of units since 1970 lies in the years 1 to 9999.
func InCalendar(count, perDay int64) bool {
	return count >= firstDay*perDay && count < (lastDay+1)*perDay
}
