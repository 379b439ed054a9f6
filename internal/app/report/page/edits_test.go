package page_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
)

func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, `[...document.querySelectorAll(%q)].map(node => node.innerText.replace(/\s+/g, ' ').trim())`, selector)
}

// order is a JSON document of 400 items.
func order() string {
	items := make([]string, 400)
	for i := range items {
		items[i] = fmt.Sprintf(`{"qty": 1, "sku": "S%d", "state": "open"}`, i)
	}
	return `{"id": 9007199254740993, "items": [` + strings.Join(items, ", ") + `], "note": "end"}`
}

func TestEditsInTheMiddleOfLongJSONAreInView(t *testing.T) {
	source := order()
	edited := strings.NewReplacer(
		`1, "sku": "S100"`, `25, "sku": "S100"`,
		`"S200", "state": "open"`, `"S200", "state": "lost"`,
		`"S300", "state": "open"`, `"S300"`,
	).Replace(source)
	respelled := strings.NewReplacer(": ", ":", ", ", ",", "993", "992", `{"qty": 1, "sku": "S7", "state": "open"}, `, "").Replace(source)
	all := strings.ReplaceAll(source, "open", "shut")
	b := open(t, reportOf(t, listed(t, changed("1", &source, &edited), changed("2", &source, &respelled), changed("3", &source, &all))))

	b.shows(chosen, `id 1 v\.items\[100\]\.qty 1 → 25 and 2 more edits$`)
	b.shows(".detail", "^changed id 1 ")
	assert.Equal(t, []string{`v $.items[100].qty 1 25`, `v $.items[200].state "open" "lost"`, `v $.items[300].state "open" absent`}, b.texts(".edit"))
	assert.True(t, b.isWhole(".edit mark"))
	assert.Equal(t, []string{"25", "lost", ""}, b.texts(".cells tr:not(.edit) .target mark"))

	b.click(chosen)
	b.press(kb.ArrowDown)
	b.shows(".detail", "^changed id 2 ")
	assert.Equal(t, []string{`v $.id 9007199254740993 9007199254740992`, `v $.items[7] {"qty": 1, "sku": "S7", "state": "open"} absent`}, b.texts(".edit"),
		"spacing is no edit, and a lost element does not shift the rest")

	b.press(kb.ArrowDown)
	b.shows(".detail", "388 more paths .* with 388 more edits")
	b.click("td.about button")
	assert.Equal(t, 400, b.count(".edit"))
}

func TestEditsInTheMiddleOfOtherLongValuesAreInView(t *testing.T) {
	prose, zeros := strings.Repeat("and so on ", 500), strings.Repeat("00", 2000)
	b := open(t, reportOf(t, listed(t,
		changed("1", new("{"+prose+"one "+prose+"😀 "+prose), new("{"+prose+"two "+prose+"😁 "+prose)),
		changed("2", new("0x"+zeros+"1a"+zeros+"2b"+zeros), new("0x"+zeros+"1c"+zeros+"3b"+zeros)),
	)))
	b.shows(".detail", "^changed id 1 ")
	assert.Equal(t, []string{"one", "😀", "two", "😁"}, b.texts(".cells mark"))
	assert.True(t, b.isWhole(".cells mark"))
	b.click(lastRow)
	b.shows(".detail", "^changed id 2 ")
	assert.Equal(t, []string{"1a", "2b", "1c", "3b"}, b.texts(".cells mark"))
}

// What the edits leave unmarked must be the same on both sides, or the page would show a difference as equal text.
func TestNoDifferenceIsLeftUnmarked(t *testing.T) {
	b := open(t, reportOf(t, missing(t, 1)))
	assert.Empty(t, eval[string](b, `(() => {
		let seed = 1;
		const random = n => (seed = seed * 48271 %% 2147483647) %% n;
		const words = n => Array.from({length: n}, () => ['a', 'bb', ' ', ' ', ',', '😀', '😁', '\n'][random(8)]);
		const unmarked = (text, spans) => [[0, 0], ...spans].map(([, end], i) => text.slice(end, spans[i]?.[0]));
		for (let round = 0; round < 500; round++) {
			const before = words(random(300));
			const after = [...before];
			for (let n = random(8); n >= 0; n--) after.splice(random(after.length + 1), random(6), ...words(random(6)));
			const texts = [before.join(''), after.join('')];
			const edits = textEdits(...texts);
			const [a, b] = texts.map((text, side) => unmarked(text, edits.map(edit => edit[side])));
			if (JSON.stringify(a) !== JSON.stringify(b) || !a.every(part => part.isWellFormed())) return JSON.stringify(texts);
		}
		return '';
	})()`))
}

// If it took several matches, each would have scanned to the end of the value.
func TestAJSONStringThatWasCutOffIsScannedOnce(t *testing.T) {
	b := open(t, reportOf(t, missing(t, 1)))
	cut := `"` + strings.Repeat(`\"id\": 1, `, 100)
	assert.Equal(t, []string{cut}, eval[[]string](b, `%q.match(JSON_SCALAR)`, `{`+cut))
}
