package page_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/diff"
)

func TestTheSearchReadsWhatADBAWouldType(t *testing.T) {
	b, s := newTab(t), fleet.One(t)
	const table = `CREATE TABLE t (shop INT, id BIGINT UNSIGNED, status VARCHAR(20), total DECIMAL(6,2), placed DATETIME, PRIMARY KEY (shop, id));
		INSERT INTO t VALUES (7, 42, 'paid', 1, NULL), (7, 420, 'paid', 2, NULL), (17, 42, 'paid', 100, NULL),
			(8, 9007199254740992, 'paid', 3, NULL), (8, 9007199254740993, 'paid', 4, NULL);`
	from := s.Database(t, table+"INSERT INTO t VALUES (-1, 5, 'void', -2.5, '2026-01-31 23:59:59'), (9, 6, 'NULL', 0, '2026-02-01'), (9, 7, 'on hold', 0, NULL)")
	to := s.Database(t, table+"UPDATE t SET status = 'void' WHERE id = 420; UPDATE t SET status = NULL WHERE shop = 8; UPDATE t SET total = 9 WHERE id = 42")
	b.load(render(t, diffOf(t, s.URL(from), s.URL(to), forPage())))

	const big, bigger = "8 9007199254740992", "8 9007199254740993"
	for query, want := range map[string][]string{
		"status=void":                      {"-1 5", "7 420"},
		"Status = VOID":                    {"-1 5", "7 420"},
		"status='VOID'":                    {},
		"status=NULL":                      {big, bigger},
		`status="NULL"`:                    {"9 6"},
		"status on hold":                   {"9 7"},
		"status != void id<7":              {"9 6"},
		"id 42":                            {"7 42", "17 42"},
		"42":                               {"7 42", "7 420", "17 42"},
		"7, 42":                            {"7 42"},
		"(7,42)":                           {"7 42"},
		"7 42":                             {"7 42"},
		"shop 7 id 42":                     {"7 42"},
		"id=42, shop=17":                   {"17 42"},
		"`shop` = 7 AND `id` = 420":        {"7 420"},
		"id 6..42":                         {"7 42", "9 6", "9 7", "17 42"},
		"id 43-420":                        {"7 420"},
		"id between 5 and 6":               {"-1 5", "9 6"},
		"-5..7":                            {"-1 5", "7 42", "7 420"},
		"9 to 20":                          {"9 6", "9 7", "17 42"},
		"id=9007199254740993":              {bigger},
		"id > 9007199254740992":            {bigger},
		"id 421..9007199254740992":         {big},
		"total=100":                        {"17 42"},
		"total < -2.49":                    {"-1 5"},
		"placed 2026-01-01..2026-01-31":    {"-1 5"},
		"placed = 2026-02":                 {"9 6"},
		"placed>=2026-01-31 23:59:59 id=5": {"-1 5"},
		"(*[":                              {},
	} {
		t.Log(query)
		b.search("", query)
		b.lists("", want...)
	}
	b.search("", "status=void")
	b.shows(".status", `^2 of 8 listed differences\. Read as status = void\. 2 more rows could fit, but the report has only`)
	b.search("", "state=void")
	b.shows(".status", `^0 of 8 .* No compared column is named state\.$`)
}

func TestABoundIsComparedAsItsType(t *testing.T) {
	b, s := newTab(t), fleet.One(t)
	const table = "CREATE TABLE t (id INT PRIMARY KEY, f DOUBLE, t TIME, d DATE);"
	from := s.Database(t, table+`INSERT INTO t VALUES (2, 2, '100:00:00', '2025-12-31'), (500, 0.1, '09:00:00', '2026-01-01'),
		(1500, 1e30, '-20:00:00', '2027-12-31'), (2000, 1e-30, '10:00:00', '2028-01-01')`)
	b.load(render(t, diffOf(t, s.URL(from), s.URL(s.Database(t, table)), forPage())))
	for query, want := range map[string][]string{
		"id > 1,000":    {"1500", "2000"},
		"id = 1,500":    {"1500"},
		"id 100..1,000": {"500"},
		"id != 1..500":  {"1500", "2000"},
		"id != a..b":    {},
		"f > 1e5":       {"1500"},
		"f < 1e-3":      {"2000"},
		"f < .5":        {"500", "2000"},
		"t < 10:00:00":  {"500", "1500"},
		"t >= 9:30":     {"2", "2000"},
		"d >= 2026":     {"500", "1500", "2000"},
		"d 2026..2027":  {"500", "1500"},
		"d = 2026":      {"500"},
	} {
		t.Log(query)
		b.search("", query)
		b.lists("", want...)
	}
	b.search("", "id < abc")
	b.shows(".status", `^0 of 4 .* Values of id that cannot be compared with abc do not fit\.$`)
}

func TestASearchThatIsNotUnderstoodFindsNothingAndSaysWhy(t *testing.T) {
	b := open(t, reportOf(t, missing(t, 50)))
	for query, why := range map[string]string{
		"id != 42 and statsu=void":     "No compared column is named statsu",
		"id != '42' and statsu='void'": "No compared column is named statsu",
		"id != 42 and statsu void":     "42 and statsu void is not one value of id",
		"id != 1, 2":                   "1, 2 is not one value of id",
		"id != '4":                     "The value of id needs its closing quote",
		"id >":                         "id needs a value",
		"id=42 or id=43":               "OR is not supported",
	} {
		b.search("", query)
		b.shows(".status", `^0 of 50 listed differences\. Not understood: `+why)
	}
}

func TestCaseMattersInAQuotedKey(t *testing.T) {
	b := open(t, reportOf(t, listed(t, changed("abc", new("a"), nil), changed("ABC", new("a"), nil))))
	b.search("", `"ABC"`)
	b.lists("", `"ABC"`)
	b.search("", "ABC")
	b.lists("", `"abc"`, `"ABC"`)
}

func TestAUUIDIsFoundAndShownWhole(t *testing.T) {
	const (
		uuid    = "6ccd780c-baba-1026-9564-5b8c656024db"
		plain   = "0x6ccd780cbaba102695645b8c656024db"
		swapped = "0x1026baba6ccd780c95645b8c656024db" // as UUID_TO_BIN(uuid, 1) has it
		other   = "0x6ccd780cbaba102695645b8c656024dc"
	)
	b, s := newTab(t), fleet.One(t)
	tables := strings.NewReplacer("UUID", uuid, "PLAIN", plain, "SWAPPED", swapped, "OTHER", other).Replace(`
		CREATE TABLE a (id BINARY(16) PRIMARY KEY, v INT); INSERT INTO a VALUES (PLAIN, 0), (SWAPPED, 0), (OTHER, 0);
		CREATE TABLE b (tenant CHAR(36), id CHAR(36), v INT, PRIMARY KEY (tenant, id)); INSERT INTO b VALUES ('UUID', 'UUID', 0), ('x', 'y', 0);`)
	from, to := s.Database(t, tables), s.Database(t, tables+"UPDATE a SET v = 1; UPDATE b SET v = 1")
	b.load(render(t, diffOf(t, s.URL(from), s.URL(to), forPage())))
	for query, want := range map[string][]string{
		strings.ToUpper(uuid): {swapped, plain},
		"id='" + uuid + "'":   {swapped, plain},
		uuid[:13]:             {plain, other},
		plain + ", " + other:  {plain, other},
	} {
		t.Log(query)
		b.search("#table-0", query)
		b.lists("#table-0", want...)
	}

	b.click("#table-1 summary")
	b.lists("#table-1", `"`+uuid+`" "`+uuid+`"`, `"x" "y"`)
	for _, width := range []int64{1280, 900, 340} {
		b.do(chromedp.EmulateViewport(width, 900))
		for _, table := range []string{"#table-0", "#table-1"} {
			eval[chromedp.Void](b, `new Promise(painted => requestAnimationFrame(() => requestAnimationFrame(() => painted())))`)
			eval[chromedp.Void](b, `void document.querySelector(%q).scrollIntoView({block: 'center'})`, table+" .list")
			assert.True(t, b.isWhole(table+" .key .value"), "%s at %d pixels", table, width)
		}
	}
}

func TestTheFiltersOutliveAReload(t *testing.T) {
	table, worse := orders(t, diff.Options{MaxDifferences: 1000}), missing(t, 1)
	table.Table, worse.Table = "o&r=d#ers: 100%", "other"
	b := open(t, reportOf(t, worse, table, equalTable("fine")))
	b.click(".tally .mismatch")
	b.click("#find-table")
	b.press("o&r")
	b.click("#table-1 summary")
	b.click("#table-1 .bucket.missing")
	b.search("#table-1", "id > 9996")
	b.do(chromedp.Focus(chromedp.CSS("#table-1 [name=kind]")))
	b.press(kb.ArrowDown, kb.ArrowDown)
	b.lists("#table-1", "9997", "9998", "9999")

	b.reload()
	b.lists("#table-1", "9997", "9998", "9999")
	b.shows("#table-1 [name=range]", "^id 9500 to 20000")
	b.shows("#tables-shown", "hides 2 of 3")
	assert.Equal(t, 1, b.count(".tally .mismatch[aria-pressed=true]"))

	b.click("#table-1 [name=clear]")
	assert.Equal(t, "#tables=o%26r&verdict=mismatch", eval[string](b, `'#' + new URLSearchParams([...new URLSearchParams(location.hash.slice(1))].sort())`))
}

func TestAFilterThatTheReportLacksIsDropped(t *testing.T) {
	b := open(t, reportOf(t, orders(t, diff.Options{Redact: true, MaxDifferences: 1000}), equalTable("fine")))
	b.shows(".status", "^542 listed")
	eval[chromedp.Void](b, `history.replaceState(null, '', '#verdict=no&shop.orders:search=1&shop.orders:column=no&shop.orders:buckets=5-9999&shop.orders:kind=changed&%%')`)
	b.reload()
	b.shows(".status", `^41 of 542 listed differences\.$`)
	assert.Zero(t, b.count(".table[hidden]"))
}
