package page_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/verify"
)

const (
	chosen  = ".option[aria-selected=true]"
	lastRow = ".option:last-child"
)

func TestAHotBucketAndTheFiltersNarrowTheRows(t *testing.T) {
	b := open(t, reportOf(t, orders(t, diff.Options{MaxDifferences: 1000})))
	b.shows(".status", `^542 listed differences\.$`)
	b.shows(".detail", `changed id 2000 .* qty unsigned-wrap 200 -56`)

	b.click(".bucket.missing")
	b.click(".bucket.missing")
	b.shows(".readout", `^id 9500 to 9549: 50 source only \(50 rows in the source, 0 in the target\)$`)
	b.shows(".status", `^50 of 542 listed differences\.$`)
	b.shows(".detail", `source only id 9500 .* note "paid" no such row`)
	assert.Equal(t, 10, b.count(".bucket.missing"))

	b.click("[name=search]")
	b.press("951")
	b.shows(".status", `^10 of 542`)
	b.click("[name=range]")
	b.shows(".status", `^11 of 542`) // and 9951
	b.click("[name=clear]")
	b.shows(".status", `^542 listed`)

	b.click("[name=search]")
	b.press("2000")
	b.shows(".status", `^2 of 542`)
	b.press(kb.Home, "ID=")
	b.shows(".status", `^1 of 542`)
	b.press(kb.End, "0")
	b.shows(".detail", `target only id 20000 .* no such row "paid"`)
	b.press("0")
	b.shows(".detail", `^No listed difference fits`)
	assert.Zero(t, b.count(".option"))
	b.click("[name=clear]")
	b.click("[name=search]")
	b.press("id = '7777'")
	b.shows(".list", `^changed id 7777 `)

	b.click(".columns .cause")
	b.shows(".status", `^40 of 542`)
	b.click(".columns tr:last-child .column")
	b.shows(".list", `^changed id 7777 note "paid" → "void"$`)
	b.click("[name=clear]")
	b.do(chromedp.Focus(chromedp.CSS("[name=kind]")))
	b.press(kb.ArrowDown, kb.ArrowDown)
	b.shows(".status", `^500 of 542`)
	b.click(".option:nth-child(3)")
	b.shows(".detail", `^source only id 9502 `)
}

func TestRowsThatAreNotListedAreNotPassedOffAsEqual(t *testing.T) {
	b := open(t, reportOf(t, orders(t, diff.Options{MaxDifferences: 50})))
	b.shows(".listing .heading", `leaves out 492 of them\. To list them all: --max-differences 0`)
	b.click(".bucket.missing")
	b.shows(".status", `^9 of 50 .* leaves out 492 differences in these buckets`)
	b.click(".bucket.extra")
	b.shows(".status", `^0 of 50 .* leaves out 1 difference in these buckets`)
	b.click(".bucket.extra")
	b.click("[name=search]")
	b.press("9999")
	b.shows(".status", `^0 of 50 .* leaves out 492 differences in this table`)
}

func TestASearchOfASampleSaysSo(t *testing.T) {
	b := open(t, reportOf(t, orders(t, diff.Options{Sample: 0.1, MaxDifferences: 1000})))
	b.click(".bucket.level0")
	b.shows(".status", `^0 of .* outside the sample were not compared`)
}

func TestARedactedReportHasRowsWithoutValues(t *testing.T) {
	b := open(t, reportOf(t, orders(t, diff.Options{Redact: true, MaxDifferences: 1000})))
	b.click(".columns tr:last-child .column")
	b.shows(".detail", `redacted. The row differs in note\.$`)
	b.shows(".readout", `^bucket \d+: `)
	assert.Equal(t, 2, b.count("[name=search][hidden], [name=cause][hidden]"))
}

func TestARowNamesTheTransactionThatItLacks(t *testing.T) {
	row := changed("7", new("2"), new("1"))
	row.Cause = diff.CauseMissedChange
	row.Transaction = &diff.Transaction{GTID: "0-1-77", BinlogFile: "binlog.000006", BinlogOffset: 611, Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	b := open(t, reportOf(t, listed(t, row)))
	b.shows(".detail", `missed-change The row lacks the transaction 0-1-77 \(binlog\.000006:611, 2026-01-02T03:04:05Z\)\.`)
}

func TestKeylessAndAmbiguousRows(t *testing.T) {
	columns := []rowproof.Column{{Name: "id", Type: "int"}, {Name: "v", Type: "text", Charset: "utf8mb4"}}
	table := func(n int) rows.Fixed {
		return side("log", columns, slices.Values(slices.Repeat([][]*string{{new("1"), nil}}, n)))
	}
	source, target := table(4), table(1)
	keyed := compareSides(t, source, target, diff.Options{})
	source.Table.Key, target.Table.Key = nil, nil
	b := open(t, reportOf(t, keyed, compareSides(t, source, target, diff.Options{})))
	b.shows("#table-0 .detail", `^ambiguous id 1 The key is on 4 rows in the source, 1 in the target\.$`)
	b.click("#table-1 summary")
	b.click("#table-1 .bucket.level5")
	b.shows("#table-1 .status", `^1 of 1 listed difference\.$`)
	b.shows("#table-1 .detail", `3 more rows like this.* id 1 no such row v NULL no such row$`)
}

func TestTheKeyboardReachesEverything(t *testing.T) {
	b := open(t, reportOf(t, orders(t, diff.Options{MaxDifferences: 1000})))
	b.shows(".status", `^542`)
	b.press(kb.Tab, kb.Enter)
	b.shows(".table:focus", "shop.orders")
	b.press(kb.Tab, kb.Enter)
	assert.Zero(t, b.count(".table[open]"))
	b.press(kb.Enter)
	for i := 0; i < 6 && b.count(".columns tr:last-child .column:focus") == 0; i++ {
		b.press(kb.Tab)
	}
	b.shows(":focus", "^note$")
	b.press(kb.Tab, kb.Home, kb.ArrowRight, kb.ArrowDown)
	b.shows(".readout", `^id 3250 to 3299: no difference`)
	b.press(kb.PageDown, kb.Enter)
	b.shows(".list", `^changed id 7777 `)
	b.press(kb.PageUp, " ")
	b.shows(".status", `^40 of 542`)
	for i := 0; i < 12 && b.count(".list:focus") == 0; i++ {
		b.press(kb.Tab)
	}
	for _, step := range []struct{ key, id string }{
		{kb.ArrowDown, "2001"}, {kb.PageDown, "2013"}, {kb.End, "2039"}, {kb.ArrowDown, "2039"}, {kb.ArrowUp, "2038"}, {kb.PageUp, "2026"}, {kb.Home, "2000"},
	} {
		b.press(step.key)
		b.shows(".detail", "^changed id "+step.id+" ")
		assert.True(t, b.inView(chosen))
		assert.Equal(t, eval[string](b, `document.querySelector(%q).id`, chosen), eval[string](b, `document.activeElement.getAttribute('aria-activedescendant')`))
	}
	b.press(kb.Tab)
	assert.Equal(t, 1, b.count(".detail:focus"))
	b.press(kb.Tab)
	b.shows(":focus", "^Rows as CSV$")
}

func TestTheListReachesItsLastRow(t *testing.T) {
	// At their full height, 2,000,000 rows would be taller than Chromium allows.
	for _, n := range []int{100_000, 2_000_000} {
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			b := newTab(t)
			b.load(render(t, reportOf(t, missing(t, n))))
			b.shows(chosen, ` id 1$`)
			eval[chromedp.Void](b, `document.querySelector('.list').scrollTop = 1e9`)
			b.shows(lastRow, fmt.Sprintf(` id %d$`, n))
			assert.True(t, b.inView(lastRow))
			assert.Less(t, b.count(".option"), 20)

			at := eval[[]float64](b, `(box => [box.x + 50, box.y + 50])(document.querySelector('.list').getBoundingClientRect())`)
			call(b, input.DispatchMouseEvent, input.DispatchMouseEventParams{
				Type: input.DispatchMouseEventTypeMouseWheel, X: at[0], Y: at[1], DeltaY: -100,
				DeltaX: 1, // Chromium wants one, and a zero is not sent
			})
			b.shows(lastRow, fmt.Sprintf(` id %d$`, n-3))

			b.click(".option:nth-child(5)")
			b.press(kb.End, kb.PageUp, kb.PageUp, kb.ArrowUp)
			b.shows(chosen, fmt.Sprintf(` id %d$`, n-25))
			assert.True(t, b.inView(chosen))

			b.click("[name=search]")
			b.press(fmt.Sprintf("id=%d", n-1))
			b.shows(".list", fmt.Sprintf(`^source only id %d$`, n-1))
		})
	}
}

func TestValuesThatDifferLookDifferent(t *testing.T) {
	long := strings.Repeat("😀", 500_000)
	cases := []struct {
		source, target *string
		// want is each cell's text, with [] around the mark, {} around what is spelled out, and · for a dotted space.
		want [2]string
	}{
		{nil, new("NULL"), [2]string{`[{NULL}]`, `"[NULL]"`}},
		{new(""), nil, [2]string{`"[]"`, `[{NULL}]`}},
		{new("a b"), new("a b  "), [2]string{`"a b[]"`, `"a b[··]"`}},
		{new("a\tb"), new(`a\tb`), [2]string{`"a[{\t}]b"`, `"a[\t]b"`}},
		{new("a\r\n"), new("a\n\x00"), [2]string{`"a[{\r \n}]"`, `"a[{\n \0}]"`}},
		{new("a b"), new("a\u00a0\u200b\u202e\u3164b"), [2]string{`"a[·]b"U+0020`, `"a[{U+00A0 U+200B U+202E U+3164}]b"U+00A0 U+200B U+202E U+3164`}},
		{new("a"), new("\u0430"), [2]string{`"[a]"U+0061`, "\"[\u0430]\"U+0430"}},
		{new("e"), new("e\u0301"), [2]string{`"e[]"`, `"e[{U+0301}]"U+0301`}},
		{new("😀"), new("😁"), [2]string{`"[😀]"U+1F600`, `"[😁]"U+1F601`}},
		{new("😀"), new("🈀"), [2]string{`"[😀]"U+1F600`, `"[🈀]"U+1F200`}}, // their second halves are the same
		{new("9007199254740993"), new("9007199254740992"), [2]string{`900719925474099[3]`, `900719925474099[2]`}},
		{new("0x61ab00"), new("0x61ac00"), [2]string{`0x61[ab]00`, `0x61[ac]00`}},
		{new(long + "-a-" + long), new(long + "-b-" + long), [2]string{
			`"{…}` + long[:4*79] + `-[a]-` + long[:4*79] + `{…}"1,000,003 characters Show more Copy value`,
			`"{…}` + long[:4*79] + `-[b]-` + long[:4*79] + `{…}"1,000,003 characters Show more Copy value`,
		}},
	}
	var differences []diff.Difference
	for i, c := range cases {
		differences = append(differences, changed(fmt.Sprintf("1844674407370955%04d", i), c.source, c.target))
	}
	b := open(t, reportOf(t, listed(t, differences...)))
	b.click(chosen)
	for i, c := range cases {
		b.shows(".detail h4", fmt.Sprintf("id 1844674407370955%04d$", i))
		assert.Equal(t, c.want, eval[[2]string](b, `[...document.querySelectorAll('.cells td')].map(function spell(node) {
			if (node.nodeType === Node.TEXT_NODE) return node.data;
			const text = [...node.childNodes].map(spell).join('');
			if (node.matches('.spaces')) return text.replaceAll(' ', '·');
			return node.matches('mark') ? '[' + text + ']' : node.matches('.null, .unseen, .gap') ? '{' + text + '}' : text;
		})`))
		b.press(kb.ArrowDown)
	}
	b.click(".about button")
	b.shows(".cells td", `😀{1000}-a-😀{1000}`)
	b.click(".target .about button")
	b.shows(".target .about button", "^Copied$")
	assert.True(t, *cases[len(cases)-1].target == b.clipboard(), "the copy is the whole value")
}

func TestARepairIsCopiedExactly(t *testing.T) {
	const setup = "SET time_zone = '+00:00';"
	const update = setup + "\n\nUPDATE t SET v = 'a\u200b  \t</script>' WHERE id = 1;\n\nSET time_zone = DEFAULT;\n"
	safe, unsafe := changed("1", new("a"), nil), changed("2", new("a"), nil)
	safe.Repair, unsafe.Unrepaired = update, "the key is ambiguous"
	r := reportOf(t, listed(t, safe, unsafe, changed("3", new("a"), nil)))
	r.Repair, r.Tables[0].Repair = &diff.RepairScript{Setup: setup, Detail: "pass --repair-table"}, &diff.RepairCounts{Updates: 1, Unrepaired: 1}
	b := open(t, r)
	b.click(".copy-all")
	b.shows(".copy-all", "^Copied$")
	assert.Equal(t, update, b.clipboard())
	assert.Equal(t, 1, b.count(".repair button"), "the statement is not offered without its settings")

	eval[chromedp.Void](b, `navigator.clipboard.writeText('')`)
	eval[chromedp.Void](b, `getSelection().selectAllChildren(document.querySelector('.repair > pre')); void document.execCommand('copy')`)
	assert.Equal(t, update, b.clipboard(), "a copy of the selected statement")

	eval[chromedp.Void](b, `navigator.clipboard.writeText('')`)
	eval[chromedp.Void](b, `navigator.clipboard.writeText = () => Promise.reject(new Error('not for a file'))`)
	b.shows(".copy-all", "^Copy$")
	b.click(".copy-all")
	b.shows(".copy-all", "^Copied$")
	assert.Equal(t, update, b.clipboard())

	b.click(lastRow)
	b.shows(".repair", "^No repair statement: pass --repair-table$")
	b.do(chromedp.Focus(chromedp.CSS("[name=kind]")))
	b.press(kb.End)
	b.shows(".detail", "id 2 .* No safe repair: the key is ambiguous$")
}

func TestADumpAgainstAnEditedCopy(t *testing.T) {
	const dump = "../../../../examples/shop-dump"
	b, edited := newTab(t), t.TempDir()
	require.NoError(t, os.CopyFS(edited, os.DirFS(dump)))
	rows, err := os.ReadFile(filepath.Join(edited, "shop.orders.sql"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(edited, "shop.orders.sql"), bytes.Replace(rows, []byte(",25.98,"), []byte(",52.98,"), 1), 0o600))
	r, err := verify.Diff(t.Context(), dump, edited, verify.Options{Compare: diff.Options{Heatmap: true}, Repair: &verify.RepairOptions{Table: "restored.*"}})
	require.NoError(t, err)
	defer r.Close()

	b.load(render(t, &r))
	b.shows("header", `Mismatch 2 tables checked: 1 mismatch, 1 match .* Coverage Full .* repair 0 inserts, 1 update and 0 deletes$`)
	b.click(".bucket.level5")
	b.shows(".readout", "^id 42: 1 changed")
	b.shows(".detail", "^changed id 42 .* total 25.98 52.98")
	b.click(".copy-all")
	b.shows(".copy-all", "^Copied$")
	assert.Regexp(t, "(?s)^SET .*time_zone.*foreign_key_checks = 0;.*\nUPDATE `restored`.`orders` SET `total` = 25.98 WHERE .*52.98.*;\\s*$", b.clipboard())
}

func TestAWithdrawnRepairIsNotOffered(t *testing.T) {
	d := changed("1", new("a"), nil)
	d.Repair = "DELETE FROM t WHERE id = 1;"
	r := reportOf(t, listed(t, d))
	r.Repair = &diff.RepairScript{Detail: "the run is inconclusive"}
	open(t, r).shows(".repair", "^No repair statement: the run is inconclusive$")
}

func TestMarkupIsShownAsText(t *testing.T) {
	columns := []rowproof.Column{{Name: "k" + hostile, Type: "text", Charset: "utf8mb4"}, {Name: hostile, Type: "text", Charset: "utf8mb4"}}
	holding := func(value string) rows.Fixed {
		return side(hostile, columns, slices.Values([][]*string{{new(hostile), &value}}))
	}
	table := compareSides(t, holding(hostile), holding("x"), diff.Options{})
	table.Detail, table.Coverage.Where, table.Rules = hostile, hostile, []diff.Rule{{Name: hostile}}
	repaired := listed(t, diff.Difference{Kind: diff.KindSourceOnly, Key: []*string{new("1")}, Bucket: new(0), Repair: hostile})
	repaired.Heatmap = &diff.Heatmap{Column: hostile, Buckets: []diff.Bucket{{First: hostile, Last: hostile, SourceOnly: 1}}}
	r := reportOf(t, table, repaired)
	r.Error, r.Notes, r.Reason = hostile, []string{hostile}, hostile
	r.Source = &diff.Side{Address: hostile}
	r.Gaps = []diff.Gap{{First: diff.Transaction{GTID: hostile}, ReplayFrom: rowproof.Position{GTIDSet: hostile}}}
	b := open(t, r)
	b.shows("#table-0 .detail", "^changed ")
	b.click("#table-1 summary")
	for _, selector := range []string{
		".conclusion", "header > .facts", ".gaps dd", ".gaps .paste", ".compared dd", ".overview a", ".tiles", ".name", ".body .facts", ".column", "[name=column]",
		".detail h4 .label", ".detail h4 .value", ".cells tbody th", ".cells .source", "#table-1 .start", "#table-1 .readout", "#table-1 .repair pre",
	} {
		b.shows(selector, regexp.QuoteMeta(hostile[:len(`</script><!--<script></template></pre></title>"'><img src=x`)]))
	}
	assert.Contains(t, eval[string](b, `document.title`), hostile)
	assert.Zero(t, b.count("img"))
}

func TestThePolicyStopsWhatIsNotThePagesOwn(t *testing.T) {
	b := newTab(t)
	foreign := `<script>document.title = 'ran'</script><style>h1 { display: none }</style></body>`
	// Mail may also change the ends of lines, which must not break the page's own hashes.
	b.load(strings.ReplaceAll(strings.Replace(render(t, reportOf(t, missing(t, 1))), "</body>", foreign, 1), "\n", "\r\n"))
	b.shows(".status", `^1 listed`)
	b.shows("h1", `(?i)^mismatch$`)
	assert.NotEqual(t, "ran", eval[string](b, `document.title`))
	assert.Equal(t, "TypeError", eval[string](b, `try { document.body.innerHTML = '' } catch (e) { e.name }`))
	assert.Contains(t, eval[string](b, `document.querySelector('[http-equiv]').content`), "default-src 'none'")
	for _, message := range b.console(3) {
		assert.Regexp(t, "Content Security Policy|TrustedHTML", message)
	}
}

func TestADamagedFileSaysSo(t *testing.T) {
	b := newTab(t)
	b.load(strings.Replace(render(t, reportOf(t, missing(t, 2))), `data-lines="2">H4`, `data-lines="2">XX`, 1))
	b.shows(".failure", "could not be read")
	b.shows(".still pre", "source only id=1 source only id=2")
	assert.Contains(t, b.console(1)[0], "TypeError")
}

func TestThePageReadsWithoutScript(t *testing.T) {
	b := newTab(t)
	call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.load(render(t, reportOf(t, orders(t, diff.Options{}))))
	b.shows(".axis", `^0 to 20000$`)
	b.shows(".listing", `changed id=2009 qty source 200 target -56 unsigned-wrap Open this file in a browser.* 90 more`)
	assert.Zero(t, b.count("button, input:not([hidden])"))
}

func TestThousandsOfTablesCanBeSearched(t *testing.T) {
	tables := make([]diff.TableReport, 2000)
	for i := range tables {
		if tables[i] = equalTable(""); i%2 == 0 {
			tables[i] = missing(t, 3)
		}
		tables[i].Table = fmt.Sprintf("t%04d", i)
	}
	b := open(t, reportOf(t, tables...))
	b.click(".tally .mismatch")
	b.shows("#tables-shown", "hides 1,000 of 2,000 tables")
	b.click("#find-table")
	b.press("T199")
	b.shows("#tables-shown", "hides 1,995 of")
	b.click("#table-999 summary")
	b.shows("#table-999", `^≠ mismatch shop.t1998 .* 3 listed differences`)
	assert.Equal(t, 2, b.count(".explorer"), "only a table that was opened costs anything")
}

func TestATableIsFoundAmongThoseThatShareACause(t *testing.T) {
	b := open(t, purged(t, 20))
	b.click("#find-table")
	b.press("t1")
	b.shows("#tables-shown", "hides 11 of 21 tables")
	assert.Equal(t, 10, b.count(".table:not([hidden]) .members > li:not([hidden])"))
}

func TestANarrowDarkScreen(t *testing.T) {
	r := parse(t, everything)
	r.Tables = append(r.Tables, orders(t, diff.Options{}), equalTable(strings.Repeat("long", 16)))
	t.Cleanup(r.Close)
	b := open(t, r)
	const colours = `(style => [style.backgroundColor, style.color].map(colour => Number(colour.match(/\d+/))))(getComputedStyle(document.body))`
	light := eval[[2]int](b, colours)
	call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}})
	dark := eval[[2]int](b, colours)
	assert.Greater(t, light[0], light[1])
	assert.Less(t, dark[0], dark[1])

	b.do(chromedp.EmulateViewport(340, 700))
	eval[chromedp.Void](b, `document.querySelectorAll('.table').forEach(table => { table.open = true })`)
	b.click(".bucket.missing")
	b.shows("#table-1 .detail", "source only id 9500")
	b.shows("#table-2 .detail", "changed id 1")
	assert.True(t, eval[bool](b, `document.documentElement.scrollWidth <= document.documentElement.clientWidth`), "nothing sticks out sideways")
}
