package page_test

import (
	"bytes"
	"errors"
	"html"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/app/report/page"
	"github.com/rowproof/rowproof/internal/compare"
)

// words gives the text between two marks as a viewer with no script and no style shows it.
func words(document, from, to string) string {
	_, rest, _ := strings.Cut(document, from)
	part, _, _ := strings.Cut(from+rest, to)
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(part, " "))), " ")
}

func equalTable(name string) diff.TableReport {
	table := compare.NewTableReport(rowproof.TableName{Schema: "shop", Table: name}, []string{"id"})
	table.Verdict, table.Source, table.Target = diff.Match, &diff.Totals{Rows: 1000}, &diff.Totals{Rows: 1000}
	return table
}

func TestOnlyAWholeMatchLooksLikeOne(t *testing.T) {
	whole := render(t, reportOf(t, equalTable("a"), equalTable("b")))
	assert.Contains(t, whole, `<header class="match">`)
	assert.Equal(t, "✓ match 2 tables, 2,000 rows Source 2,000 rows in 2 tables Target 2,000 rows in 2 tables Rows that differ 0 0% of 2,000 compared "+
		"Coverage Full every row and column Rules None nothing was loosened", words(whole, `<div class="banner">`, "</header>"))

	for limit, test := range map[string]struct {
		weaken func(*diff.TableReport)
		tile   string
	}{
		"sampled 1%": {func(r *diff.TableReport) {
			r.Coverage = diff.Coverage{Mode: diff.ModeSample, Fraction: 0.01, Sample: &diff.Sampled{Rows: 10}}
		}, "0% of 1,010 compared Coverage Sampled 1% in 1 of 2 tables"},
		"proved in part": {func(r *diff.TableReport) {
			r.Coverage = diff.Coverage{Mode: diff.ModePartial, Fraction: 0.99, UnprovedRows: 10, UnprovedColumns: []string{"note"}}
		}, "0% of 1,990 compared Coverage Partial 10 rows and 1 column unproved in 1 of 2 tables"},
		"lagging": {func(r *diff.TableReport) {
			r.Coverage.Mode, r.Coverage.InFlightRows = diff.ModeLagging, 3
		}, "Coverage Full"},
		"counts only":              {func(r *diff.TableReport) { r.Coverage.Mode = diff.ModeCount }, "0% of 1,000 compared, in 1 of 2 tables Coverage Counts only"},
		"rows or columns left out": {func(r *diff.TableReport) { r.Coverage.Narrowed = true }, "Coverage Narrowed"},
		"columns skipped":          {func(r *diff.TableReport) { r.Coverage.SkippedColumns = []string{"v"} }, "Coverage Narrowed"},
		"loosened by rules":        {func(r *diff.TableReport) { r.Rules = []diff.Rule{{Name: "round", Argument: "2"}} }, "Rules 1 rule round=2"},
		"with caveats":             {func(r *diff.TableReport) { r.Caveats = []string{"a column is missing"} }, "with 1 caveat"},
		"equal only as it is now":  {func(r *diff.TableReport) { r.Reason = diff.ReasonEqualNow }, "Coverage Full"},
	} {
		t.Run(limit, func(t *testing.T) {
			weak := equalTable("weak")
			test.weaken(&weak)
			document := render(t, reportOf(t, equalTable("sound"), weak))
			assert.Contains(t, document, `<header class="limited">`)
			assert.Contains(t, words(document, "<title>", "</title>"), "with limits")
			assert.Equal(t, "match with limits", words(document, "<h1>", "</h1>"))
			assert.Contains(t, words(document, "<header", "</header>"), limit+": 1 table")
			assert.Contains(t, words(document, "<header", "</header>"), test.tile)
			assert.Regexp(t, "^≈ match shop.weak .*"+limit, words(document, "<summary>", "</summary>"))
		})
	}
}

func TestARunsOwnLimitsShowAtTheTop(t *testing.T) {
	intact, noted := reportOf(t, equalTable("a")), reportOf(t, equalTable("a"))
	intact.Check, noted.Notes = diff.CheckIntact, []string{"a table was left out"}
	assert.Regexp(t, "match with limits .* not compared with a source", words(render(t, intact), "<h1>", "</ul>"))
	assert.Regexp(t, "match with limits .* 1 note below", words(render(t, noted), "<h1>", "</ul>"))
}

func TestWhatWasNotComparedIsNeverAZero(t *testing.T) {
	for _, verdict := range []diff.Verdict{diff.Error, diff.Inconclusive, diff.Mismatch} {
		unread := compare.NewTableReport(rowproof.TableName{Schema: "shop", Table: "unread"}, nil)
		unread.Verdict = verdict
		document := render(t, reportOf(t, equalTable("a"), unread))
		assert.Contains(t, document, `<header class="`+verdict.String()+`">`)
		assert.Contains(t, words(document, "<header", "</header>"),
			"Target 1,000 rows in 1 of 2 tables Rows that differ Not known not counted in 1 of 2 tables Coverage Incomplete")
	}
	failed := render(t, parse(t, `{"error": "no manifest"}`))
	assert.Equal(t, "error no table was checked error no manifest", words(failed, "<h1>", "</main>"))
}

func TestThePageSaysAllThatTheTextDoesWithoutScript(t *testing.T) {
	r := parse(t, everything)
	var text bytes.Buffer
	withoutGaps := *r // the timeline has words of its own, and a test
	withoutGaps.Gaps = nil
	require.NoError(t, report.Verdicts(&text, &withoutGaps, false))
	shown := words(render(t, r), "<body>", "</main>")
	word := regexp.MustCompile(`[\pL\d](?:[^\s]*[\pL\d])?`)
	onPage := word.FindAllString(shown, -1)
	for _, each := range word.FindAllString(strings.Replace(text.String(), "and 30 more;", "30", 1), -1) {
		assert.Contains(t, onPage, each)
	}
	for _, more := range []string{
		"Checked 2026-01-02 03:04:05 UTC, in 1 min 23 s", "not exact the dump took no lock", "v3:7797d7bf", "fingerprint c380a065", "no known cause in 1",
		"repair 1 insert, 2 updates and 3 deletes. No safe statement for 4 differences", "leaves out 30 of them",
	} {
		assert.Contains(t, shown, more)
	}
}

func TestTheWorstTableComesFirst(t *testing.T) {
	r := parse(t, everything)
	var names []string
	for _, found := range regexp.MustCompile(`class="name">shop\.(\w+)`).FindAllStringSubmatch(render(t, r), -1) {
		names = append(names, found[1])
	}
	assert.Equal(t, []string{"broken", "orders", "locked", "moved", "sampled", "fine"}, names)
	assert.Equal(t, []string{`"mismatch" open>`, `"error" open>`, `"inconclusive" open>`}, regexp.MustCompile(`"\w+" open>`).FindAllString(render(t, r), -1),
		"a short failure needs no click")
	assert.Equal(t, "fine", r.Tables[0].Table, "the report keeps its order")
}

func TestOneCauseIsGivenOnceAndEveryTableIsNamed(t *testing.T) {
	shown := words(render(t, purged(t, 20)), "<main>", "</main>")
	assert.Equal(t, 1, strings.Count(shown, "verify sooner"))
	assert.Contains(t, shown, "? 20 inconclusive")
	assert.Contains(t, shown, "? inconclusive 20 tables binlog-purged 20,000 rows")
	assert.Equal(t, 20, strings.Count(shown, "shop.t"))
}

func TestADiffGivesItsTablesPositions(t *testing.T) {
	a, b := equalTable("a"), equalTable("b")
	at := rowproof.Position{GTIDSet: "3e11fa47:1-90", Exact: true, Method: "quiet"}
	a.Source.Position, b.Source.Position = &at, new(at)
	a.Target.Position, b.Target.Position = &at, &rowproof.Position{Reason: "writes went on"}
	document := render(t, reportOf(t, a, b))
	assert.Contains(t, words(document, "<header", "</header>"), "source at 3e11fa47:1-90 (exact, quiet) target at several positions")
	assert.Contains(t, words(document, "<main>", "</main>"), "at unknown (not exact): writes went on")
}

func TestCopiesOfAKeylessRowAllCount(t *testing.T) {
	table := listed(t, diff.Difference{Kind: diff.KindSourceOnly, Key: []*string{new("1"), new("a")}, Count: 900})
	table.Key, table.Counts = nil, &diff.Counts{SourceOnly: 900, Unchanged: 100}
	assert.Contains(t, words(render(t, reportOf(t, table)), "<header", "</header>"), "Rows that differ 900 90% of 1,000 compared")
}

func TestTheStripShadesByDensity(t *testing.T) {
	table := listed(t, changed("1", nil, new("")))
	table.Heatmap = &diff.Heatmap{Column: "id", Counted: true, Buckets: []diff.Bucket{
		{First: "1", Last: "2", SourceRows: 1e9, Changed: 1},
		{First: "3", Last: "4", SourceRows: 10},
		{First: "5", Last: "6", SourceRows: 1000, Changed: 100},
		{First: "7", Last: "8", SourceRows: 2, SourceOnly: 2},
		{TargetRows: 1, TargetOnly: 1},
	}}
	counted := render(t, reportOf(t, table))
	assert.Contains(t, counted, `<path class="level1" d="M0 4H1V5H0z"/><path class="level3" d="M2 2H3V5H2z"/><path class="level5" d="M3 0H5V5H3z"/>`)
	assert.Equal(t, "1 to 8 none up to 1% up to 20% up to 100%", words(counted, `<p class="axis">`, "</section>"))

	table.Heatmap.Counted = false
	assert.Equal(t, "1 to 8 none up to 1 up to 5 up to 100", words(render(t, reportOf(t, table)), `<p class="axis">`, "</section>"))
}

func TestNamesCannotReorderOrHideThemselves(t *testing.T) {
	assert.Contains(t, words(render(t, reportOf(t, equalTable("a\u202eb\x00\xff"))), "<summary>", "</summary>"), `a\u202eb\x00\xff`)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAFailedWriteIsAnError(t *testing.T) {
	r, full := reportOf(t, missing(t, 5000)), errors.New("the disk is full")
	size := len(render(t, r))
	for room := size - 1; room > 0; room -= 3000 {
		left := room
		err := page.Write(writerFunc(func(p []byte) (int, error) {
			if left -= len(p); left < 0 {
				return 0, full
			}
			return len(p), nil
		}), r)
		require.ErrorIs(t, err, full, "with room for %d bytes", room)
	}
}

// wide differs in n rows, whose listing lies in a file.
func wide(t *testing.T, n int) diff.TableReport {
	t.Helper()
	columns := []rowproof.Column{{Name: "id", Type: "text", Charset: "utf8mb4"}, {Name: "v", Type: "text", Charset: "utf8mb4"}}
	return compareSides(t, side("wide", columns, func(yield func([]*string) bool) {
		for id := 0; id < n && yield([]*string{new(report.Number(int64(id))), new(strings.Repeat("x", 2000))}); id++ {
		}
	}), side("wide", columns, func(func([]*string) bool) {}), diff.Options{MaxDifferences: n})
}

func TestAnUnreadableListingIsAnError(t *testing.T) {
	r := reportOf(t, wide(t, 1000))
	r.Close()
	assert.Error(t, page.Write(new(bytes.Buffer), r))
}

func TestMemoryDoesNotGrowWithTheListing(t *testing.T) {
	r := reportOf(t, wide(t, 20_000)) // 40 MB
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, most, writes := heap(), int64(0), 0
	require.NoError(t, page.Write(writerFunc(func(p []byte) (int, error) {
		most, writes = max(most, heap()), writes+1
		return len(p), nil
	}), r))
	assert.Greater(t, writes, 20)
	assert.Less(t, most-before, int64(8<<20))
}
