package page_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/diff"
)

// shaded has 128 buckets of 100 ids, in each of which so many have changed.
func shaded(t *testing.T, changes func(bucket int) int) *diff.Report {
	t.Helper()
	heatmap := &diff.Heatmap{Column: "id", Counted: true}
	var differences []diff.Difference
	for i := range 128 {
		heatmap.Buckets = append(heatmap.Buckets, diff.Bucket{
			First: strconv.Itoa(100 * i), Last: strconv.Itoa(100*i + 99), SourceRows: 100, TargetRows: 100, Changed: int64(changes(i)),
		})
		for j := range changes(i) {
			d := changed(strconv.Itoa(100*i+j), new("a"), new("b"))
			d.Bucket = new(i)
			differences = append(differences, d)
		}
	}
	table := listed(t, differences...)
	table.Heatmap = heatmap
	return reportOf(t, table)
}

func bucketAt(index int) string { return fmt.Sprintf(`.bucket[aria-label^="id %d to"]`, 100*index) }

// twoRanges has one that spans two lines and a clean bucket, and a short one.
func twoRanges(bucket int) int {
	return map[int]int{61: 5, 62: 100, 63: 100, 65: 40, 66: 1, 100: 10, 101: 10}[bucket]
}

func TestAClickTakesTheWholeHotRange(t *testing.T) {
	b := open(t, shaded(t, twoRanges))
	b.click(bucketAt(62))
	b.shows(".status", "^246 of 266")
	b.shows(".readout", `^id 6100 to 6699: 246 changed \(600 rows in the source, 600 in the target\)$`)
	assert.Equal(t, 6, b.count(".bucket[aria-pressed=true]"))

	b.click(bucketAt(65))
	b.shows(".status", "^40 of 266")
	b.click(bucketAt(65))
	b.shows(".status", "^266 listed")

	b.click(".shortcuts button:last-child")
	b.shows("[name=range]", "^id 10000 to 10199")
	at := eval[[2]float64](b, `(box => [box.x + 3, box.y + 3])(document.querySelector(%q).getBoundingClientRect())`, bucketAt(66))
	b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ButtonModifiers(chromedp.ModifierShift)))
	b.shows(".status", "^21 of 266")
}

func TestARangeStandsOutFromScatteredDifferences(t *testing.T) {
	b := open(t, shaded(t, func(bucket int) int { return map[int]int{20: 99, 21: 99, 22: 50}[bucket] + 1 }))
	b.click(bucketAt(21))
	b.shows("[name=range]", "^id 2000 to 2299")
}

func TestATapNearAHotRangeTakesIt(t *testing.T) {
	b := newTab(t)
	b.becomePhone()
	b.load(render(t, shaded(t, twoRanges)))
	b.tap(bucketAt(102))
	b.shows(".status", "^20 of 266")
	b.tap(bucketAt(63))
	b.shows(".status", "^246 of 266")
	b.shows(".readout", "^id 6100 to 6699")
	b.tap(bucketAt(15))
	b.shows(".status", "^0 of 266")
}

func TestARangeIsDroppedIfItsBucketsNowHoldOtherKeys(t *testing.T) {
	r := shaded(t, twoRanges)
	b := open(t, r)
	b.click(bucketAt(62))
	b.shows(".status", "^246 of 266")
	fragment := eval[string](b, `location.hash`)

	r.Tables[0].Heatmap.Buckets[61].First = "6150"
	b.load(render(t, r))
	eval[chromedp.Void](b, `history.replaceState(null, '', %q)`, fragment)
	b.reload()
	b.shows(".status", "^266 listed")
}
