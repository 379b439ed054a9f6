package page_test

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
)

func TestTheOverviewFitsAScreenAndCountsTheRest(t *testing.T) {
	r := purged(t, 7)
	for i := range 17 {
		table := missing(t, 1)
		table.Table = fmt.Sprintf("bad%02d", i)
		r.Tables = append(r.Tables, table)
	}
	r = reportOf(t, r.Tables...)
	r.StartedAt, r.Source, r.Target = time.Unix(1e9, 0), &diff.Side{Address: "a"}, &diff.Side{}
	b := newTab(t)
	b.do(chromedp.EmulateViewport(1280, 800))
	b.load(render(t, r))
	b.shows(".compared", "^Source a Target rows that a program supplied Checked 2001-09-09 01:46:40 UTC")
	b.shows(".more", "^and 9 more tables, in the list below$")
	assert.True(t, b.isWhole(".overview"))
}

func TestTheOverviewNamesTablesThatShareACause(t *testing.T) {
	assert.Contains(t, words(render(t, purged(t, 7)), "<header", "</header>"),
		"? shop.t00, shop.t01, shop.t02, shop.t03, shop.t04 and 2 more the binary log begins after the position")
}

func TestTheTimelinePlacesEachGapByItsTime(t *testing.T) {
	start := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	at := func(minute int) diff.Transaction {
		return diff.Transaction{BinlogFile: "binlog.000006", BinlogOffset: uint64(minute), Time: start.Add(time.Duration(minute) * time.Minute)}
	}
	r := reportOf(t, missing(t, 1))
	r.Check, r.StartedAt, r.LagSeconds, r.Horizon = diff.CheckSource, at(94).Time, new(240.0), &rowproof.Position{Time: at(80).Time}
	r.Gaps = []diff.Gap{
		{First: at(0), Last: at(10), Transactions: 2, Rows: 3, ReplayFrom: rowproof.Position{GTIDSet: "0-1-60", BinlogFile: "binlog.000006", BinlogOffset: 4}},
		{First: at(50), Last: at(50), Transactions: 1, Rows: 1},
		{First: at(52), Last: at(52), Transactions: 1, Rows: 1},
	}
	document := render(t, r)
	// The 94 minutes take 94% of the width, after a margin of 3%.
	assert.Equal(t, []string{
		`"in-flight" x="93.00%" width="4.00%"`, `"due" x1="83.00%"`,
		`"lost" x="3.00%" width="10.00%"`, `"lost" x="53.00%" width="0.05%"`, `"lost" x="55.00%" width="0.05%"`,
	}, regexp.MustCompile(`"(?:in-flight|lost|due)" x1?="\S+"(?: width="\S+")?`).FindAllString(document, -1))
	assert.Contains(t, words(document, "<h2>Missed", "</section>"), "first gap's position. 1 2–3 2026-01-02 00:00:00 UTC 2026-01-02 01:34:00 UTC")
	assert.Contains(t, words(document, `<ol class="gaps">`, "</li>"), "3 rows missed 2 transactions first lost binlog.000006:0, 2026-01-02T00:00:00Z "+
		"last lost binlog.000006:10, 2026-01-02T00:10:00Z replay from binlog.000006:4 replay after 0-1-60")
}

func TestUnprovedColumnsAreNamed(t *testing.T) {
	assert.Contains(t, words(render(t, parse(t, everything)), `<div class="proof">`, "</ul>"), "58 rows unproved the column memo unproved")
}

func TestAPositionIsTheRunsOnlyIfEveryTableHasIt(t *testing.T) {
	found, unplaced := equalTable("a"), equalTable("b")
	found.Target.Position = &rowproof.Position{GTIDSet: "3e11fa47:1-90", Exact: true, Method: rowproof.MethodFound}
	assert.Contains(t, words(render(t, reportOf(t, found, unplaced)), "<header", "</header>"), "target at several positions")
}

func TestAdviceIsCopiedAsItIsPrinted(t *testing.T) {
	const flags = `--rule 'round=2:a  <b>'`
	table := listed(t, changed("1", new("1.505"), new("1.51")))
	table.ByColumn = []diff.ColumnCount{{Column: "v", Cells: 1, Causes: []diff.CauseCount{{Cause: diff.CauseRounded, Cells: 1, Detail: "it was rounded. To accept that: " + flags}}}}
	b := open(t, reportOf(t, table))
	b.shows(".detail", "^changed id 1 ")
	b.shows(".causes", "^rounded in 1: it was rounded. To accept that: --rule")
	b.click(".causes .paste")
	assert.Equal(t, flags, eval[string](b, `getSelection().toString()`))
	b.click(".causes .copy")
	b.shows(".causes .copy", "^Copied$")
	assert.Equal(t, flags, b.clipboard())
}

func TestTheProvedShareLeavesOutUnprovedColumns(t *testing.T) {
	table := equalTable("t")
	table.Coverage = diff.Coverage{Mode: diff.ModePartial, Fraction: 0.9996, UnprovedRows: 2, UnprovedColumns: []string{"memo"}}
	open(t, reportOf(t, table)).shows(".proof", `^99\.96% of the rows proved equal in the other columns `)
}
