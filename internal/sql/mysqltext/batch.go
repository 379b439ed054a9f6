package mysqltext

// Printing numbers is much of the work of checking a snapshot. Each type has a
// loop for a run of its usual values, which stores whole words. Those loops call
// nothing, so that the compiler keeps their variables in registers.
//
// Invariant: each cell is the one that the type's own Append method gives. A
// value that ends a run goes to that method.

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// NumberRoom is what a [Batch] may write for one number, including bytes past the end of its cell.
const NumberRoom = 48

// Batch is some rows that are printed a column at a time. Each of its methods
// appends one cell to every row, for a type without ZEROFILL.
type Batch struct {
	Text []byte
	// Ends are where the rows end so far. Text has [NumberRoom] after each.
	Ends []int
}

// cell is the room for a number: its length, and then its text.
type cell [NumberRoom]byte

func cellAt(text []byte, at int) *cell { return (*cell)(text[at : at+NumberRoom : at+NumberRoom]) }

// put stores eight bytes of text, after so many. The mask spares a bounds check.
func (c *cell) put(after int, word uint64) { binary.LittleEndian.PutUint64(c[1+after&31:], word) }

// putDigits stores what eightDigits gives, less the zeros at its start, and returns the length.
func (c *cell) putDigits(digits uint64) int {
	zeroBits := bits.TrailingZeros64(digits|1<<56) & 56
	c.put(0, (digits|asciiZeros)>>zeroBits)
	return 8 - zeroBits>>3
}

// close sets the text's length, and returns the cell's.
func (c *cell) close(length int) int {
	c[0] = byte(length)
	return length + 1
}

// print has printRun print as many values as it can, and printOne each that it stops at.
func (b Batch) print(values []int64, printRun func(ends []int, values []int64) int, printOne func([]byte, int64) []byte) {
	for i := printRun(b.Ends, values); i < len(b.Ends); i += printRun(b.Ends[i:], values[i:]) {
		at := b.Ends[i]
		b.Ends[i] += cellAt(b.Text, at).close(len(printOne(b.Text[at+1:at+1], values[i])))
		i++
	}
}

func noRun([]int, []int64) int { return 0 }

// AppendInts prints integers.
func (b Batch) AppendInts(t *Type, values []int64) {
	b.print(values, func(ends []int, values []int64) int { return printInts(b.Text, ends, values) }, t.AppendInt)
}

func printInts(text []byte, ends []int, values []int64) (printed int) {
	values = values[:len(ends)]
	for i, at := range ends {
		c := cellAt(text, at)
		switch u := uint64(values[i]); {
		case u < 1e8:
			ends[i] = at + c.close(c.putDigits(eightDigits(uint32(u))))
		case u < 1e16:
			length := c.putDigits(eightDigits(uint32(u / 1e8)))
			c.put(length, eightDigits(uint32(u%1e8))|asciiZeros)
			ends[i] = at + c.close(length+8)
		default:
			return i
		}
	}
	return len(ends)
}

// AppendDecimals prints DECIMALs from their unscaled values.
func (b Batch) AppendDecimals(t *Type, values []int64) {
	printRun := func(ends []int, values []int64) int { return printDecimals(b.Text, ends, values, t.Scale) }
	if t.Scale < 1 || t.Scale > 7 {
		printRun = noRun
	}
	b.print(values, printRun, func(dst []byte, n int64) []byte { return AppendUnscaled(dst, n, t.Scale) })
}

func printDecimals(text []byte, ends []int, values []int64, scale int) (printed int) {
	// whole covers the digits before the point. The last of them is printed even if it is 0.
	whole := uint64(math.MaxUint64) >> (8 * scale)
	point := (whole + 1) * '.'
	values = values[:len(ends)]
	for i, at := range ends {
		if uint64(values[i]) >= 1e8 {
			return i
		}
		digits := eightDigits(uint32(values[i]))
		zeroBits := bits.TrailingZeros64(digits|(whole>>8+1)) & 56
		digits |= asciiZeros
		// With the point there are nine bytes, so the last digit is stored apart.
		length := 9 - zeroBits>>3
		c := cellAt(text, at)
		c.put(0, (digits&whole|point|digits&^whole<<8)>>zeroBits)
		c[length] = byte(digits >> 56)
		ends[i] = at + c.close(length)
	}
	return len(ends)
}

// AppendDoubles prints plain DOUBLEs from their bits.
func (b Batch) AppendDoubles(values []int64) {
	var decimals [64]shortDecimal
	printRun := func(ends []int, values []int64) int {
		found := findShortest(decimals[:min(len(ends), len(decimals))], values)
		printShortest(b.Text, ends[:found], decimals[:found])
		return found
	}
	b.print(values, printRun, func(dst []byte, n int64) []byte { return AppendDouble(dst, math.Float64frombits(uint64(n))) })
}

func printShortest(text []byte, ends []int, decimals []shortDecimal) {
	decimals = decimals[:len(ends)]
	for i, at := range ends {
		c, d := cellAt(text, at), &decimals[i]
		length := c.putDigits(eightDigits(d.whole))
		if d.negative {
			c.put(1, binary.LittleEndian.Uint64(c[1:]))
			c[1] = '-'
			length++
		}
		if d.fraction != 0 {
			c[1+length&15] = '.'
			length++
			digits := eightDigits(uint32(d.fraction / 1e8))
			if rest := d.fraction % 1e8; rest != 0 {
				c.put(length, digits|asciiZeros)
				length += 8
				digits = eightDigits(uint32(rest))
			}
			c.put(length, digits|asciiZeros)
			length += (bits.Len64(digits) + 7) >> 3 // up to the last that is not 0
		}
		ends[i] = at + c.close(length)
	}
}

// AppendDates prints DATEs.
func (b Batch) AppendDates(values []int64) {
	b.print(values, func(ends []int, values []int64) int { return printDates(b.Text, ends, values) }, AppendDate)
}

func printDates(text []byte, ends []int, values []int64) (printed int) {
	values = values[:len(ends)]
	for i, at := range ends {
		day := uint64(values[i] - usualStart)
		if day >= usualDays {
			return i
		}
		month, rest := usual.date(uint32(day))
		c := cellAt(text, at)
		c.put(0, month)
		c.put(8, rest)
		ends[i] = at + c.close(dateLength)
	}
	return len(ends)
}

// AppendDateTimes prints DATETIMEs or TIMESTAMPs.
func (b Batch) AppendDateTimes(t *Type, values []int64) {
	b.print(values, func(ends []int, values []int64) int { return printDateTimes(b.Text, ends, values, t.Scale) }, t.AppendDateTime)
}

func printDateTimes(text []byte, ends []int, values []int64, scale int) (printed int) {
	const microsPerMinute = 60 * microsPerSecond
	length := len("2006-01-02 15:04:05") + scale + min(scale, 1)
	beyondScale := uint64(math.MaxUint64) << (8 * scale)
	values = values[:len(ends)]
	for i, at := range ends {
		micros := uint64(values[i] - usualStart*microsPerDay)
		if micros >= usualDays*microsPerDay {
			return i
		}
		c := cellAt(text, at)
		day, minutes, seconds := micros/microsPerDay, micros/microsPerMinute, micros/microsPerSecond
		month, rest := usual.date(uint32(day))
		c.put(0, month)
		c.put(8, rest|usual.minutes[(minutes-day*24*60)&2047])

		var fraction uint64
		if part := micros - seconds*microsPerSecond; part != 0 {
			fraction = sixDigits(uint32(part))
		}
		if fraction&beyondScale != 0 {
			return i
		}
		c.put(16, twoDigits(uint32(seconds-60*minutes))<<8|fraction<<32|0x30303030_2E_3030_3A) // ":00.0000"
		c.put(24, fraction>>32|0x3030)
		ends[i] = at + c.close(length)
	}
	return len(ends)
}

// AppendTimes prints TIMEs.
func (b Batch) AppendTimes(t *Type, values []int64) { b.print(values, noRun, t.AppendTime) }
