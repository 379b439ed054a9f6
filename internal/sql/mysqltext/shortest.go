package mysqltext

import "math/bits"

const fractionDigits = 16

// shortDecimal is the shortest decimal that reads back as some DOUBLE.
type shortDecimal struct {
	// fraction has fractionDigits.
	fraction uint64
	whole    uint32
	negative bool
}

// powersOfTen is never changed.
var powersOfTen = [fractionDigits + 1]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16}

// findShortest fills decimals from the bits of DOUBLEs, in a fraction of strconv's time, and says how
// far it came. It stops at a size outside 0.5 to 2^26, and at one that lies halfway between two decimals.
//
// A size is mantissa / 2^shift, and all that lies within half a step of it reads back as it. Counted
// in units of the right decimal place, that stretch is from 1 to 10 long. So it holds at most
// one multiple of ten, which is then the shortest decimal. Otherwise the nearest unit is.
// The products fit 128 bits, so nothing is rounded, and neither end of the stretch is a whole unit.
func findShortest(decimals []shortDecimal, values []int64) (found int) {
	const leadingOne, wholeExponent = 1 << 52, 1023 + 52
	for i, float := range values[:len(decimals)] {
		mantissa := uint64(float)&(leadingOne-1) | leadingOne
		shift := wholeExponent - uint64(float)<<1>>53
		if shift < 27 || shift > 53 {
			return i
		}
		places := shift*1233>>12 + 1 // 1233/4096 is log10(2)
		unit := powersOfTen[places]

		// The high word of a product counts units, and the low word is a part of one.
		exact := mantissa << (64 - shift)
		halfStep := uint64(1) << (63 - shift)
		below, remainder := bits.Mul64(exact, unit)
		if remainder == 1<<63 {
			return i
		}
		low, _ := bits.Mul64(exact-halfStep, unit)
		high, _ := bits.Mul64(exact+halfStep, unit)
		fraction := below + remainder>>63
		// A power of two has a shorter step below it, which does no harm: each is whole, or 0.5.
		if tens := high / 10 * 10; tens > low || exact == 0 {
			fraction = tens
		}
		decimals[i] = shortDecimal{fraction: fraction * powersOfTen[fractionDigits-places], whole: uint32(mantissa >> shift), negative: float < 0}
	}
	return len(decimals)
}
