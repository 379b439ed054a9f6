package page_test

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/verify"
)

var fleet testserver.Fleet

func TestMain(m *testing.M) {
	defer fleet.Stop()
	m.Run()
}

// forPage are the options with which the command makes a page.
func forPage() verify.Options {
	return verify.Options{Compare: diff.Options{Heatmap: true, MaxDifferences: 100_000}, Repair: &verify.RepairOptions{}}
}

func diffOf(t *testing.T, source, target string, opts verify.Options) *diff.Report {
	t.Helper()
	r, err := verify.Diff(t.Context(), source, target, opts)
	require.NoError(t, err)
	t.Cleanup(r.Close)
	return &r
}

func verified(t *testing.T, copied, source string, opts verify.Options) *diff.Report {
	t.Helper()
	r, err := verify.Source(t.Context(), copied, source, opts)
	require.NoError(t, err)
	t.Cleanup(r.Close)
	return &r
}

// numbered makes a table with the ids 1 to n, and v = 0.
func numbered(name string, n int) string {
	values := make([]string, n)
	for i := range values {
		values[i] = fmt.Sprintf("(%d, 0)", i+1)
	}
	return fmt.Sprintf("CREATE TABLE %s (id INT PRIMARY KEY, v INT); INSERT INTO %[1]s VALUES %s;", name, strings.Join(values, ", "))
}

func snapshotOf(t *testing.T, source string) string {
	t.Helper()
	dir := t.TempDir() + "/snapshot"
	_, err := baseline.Create(t.Context(), source, dir, baseline.Options{})
	require.NoError(t, err)
	return dir
}

func TestTheFirstScreenNamesEachBadTableTheSidesAndTheTime(t *testing.T) {
	b, s := newTab(t), fleet.One(t)
	tables := numbered("most", 5000) + numbered("some", 100) + numbered("fine", 10)
	from := s.Database(t, tables)
	to := s.Database(t, tables+`UPDATE most SET v = 1 WHERE id > 2; DELETE FROM some WHERE id > 97; INSERT INTO some VALUES (0, 0);
		CREATE TABLE extra (id INT PRIMARY KEY)`)
	source := s.User(t, from, "SELECT ON "+from+".*")
	r := diffOf(t, source, s.URL(to), forPage())
	document := render(t, r)
	assert.NotContains(t, html.UnescapeString(document), testserver.Password)

	b.do(chromedp.EmulateViewport(1280, 800))
	b.load(document)
	b.shows(".compared", fmt.Sprintf(`^Source mysql://%s/%s Target mysql://%[1]s/%[3]s Checked %s UTC, in `, s.Addr, from, to, r.StartedAt.Format("2006-01-02 15:04:05")))
	b.shows(".overview ul", fmt.Sprintf(`^≠ %s\.extra .*only.* ≠ %s\.most 4,998 changed 99\.96%% of 5,000 rows differ `+
		`≠ %[2]s\.some 3 only in the source, 1 only in the target 3\.96%% of 101 rows differ$`, to, from))
	const firstScreen = "h1, .compared dd, .overview a, .gist"
	assert.True(t, b.isWhole(firstScreen))
	b.shows("#table-1:not([open]) summary", `4,998 changed 99\.96% differ 5,000 rows$`)

	b.becomePhone()
	assert.True(t, b.isWhole(firstScreen), "on a phone")
	b.tap(".overview li:last-child a")
	b.shows("#table-2 .status", "^4 listed")
	assert.True(t, b.isWhole("#table-2 > summary"))
}

func TestEqualDatabasesWithOtherNamesAreAPlainMatch(t *testing.T) {
	b, s := newTab(t), fleet.One(t)
	b.load(render(t, diffOf(t, s.URL(s.Database(t, numbered("t", 3))), s.URL(s.Database(t, numbered("t", 3))), forPage())))
	b.shows("header.match h1", "(?i)^match$")
	assert.Zero(t, b.count(".limit, .flagged, .overview ul"))
}

func TestOrdinaryWritesAreNoRowsThatDiffer(t *testing.T) {
	b, s := newTab(t), fleet.One(t)
	db := s.Database(t, numbered("busy", 100)+numbered("broken", 100))
	snapshot := snapshotOf(t, s.URL(db))
	s.Exec(t, "USE "+db+`; SET sql_log_bin = 0; UPDATE broken SET v = 1 WHERE id <= 2; SET sql_log_bin = 1; TRUNCATE busy`)
	opts := forPage()
	opts.Compare.ListUnproved = true
	r := verified(t, snapshot, s.URL(db), opts)
	require.Equal(t, diff.Inconclusive, r.Tables[1].Verdict)
	require.Positive(t, r.Tables[1].DifferenceCount)

	b.load(render(t, r))
	b.shows(".tiles", `Rows that differ 2 2% of 100 compared, in 1 of 2 tables`)
	b.shows("#table-1 summary", `^\? inconclusive \S+busy \S+ 100 unproved differences[^%]*$`)
	b.shows("#table-0 .detail", "^changed id 1 ")
	b.click("#table-1 summary")
	b.shows("#table-1 .status", "^100 listed")
	b.shows("#table-1 .kinds", "not proved, and may be ordinary later writes")
	b.shows("#table-1 .listing", "^Unproved differences")
	assert.Equal(t, 1, b.count("#table-1 [value=repair][hidden]"))
}

func TestAPartialProofSaysHowMuchAndWhy(t *testing.T) {
	b, s := newTab(t), fleet.One(t)
	db := s.Database(t, numbered("t", 5000))
	snapshot := snapshotOf(t, s.URL(db))
	s.Exec(t, "USE "+db+"; SET binlog_row_image = MINIMAL; UPDATE t SET v = 1 WHERE id <= 2; SET binlog_row_image = FULL")
	r := verified(t, snapshot, s.URL(db), forPage())
	require.Len(t, r.Tables[0].Obstacles, 1)

	b.load(render(t, r))
	b.shows("h1", "(?i)^match with limits$")
	b.shows(".gist", "2 of 5,000 rows")
	b.shows(".proof", `^99\.96% of the rows proved equal 2 rows unproved$`)
	b.shows(".body .facts", regexp.QuoteMeta(r.Tables[0].Obstacles[0].Detail))
}

func TestALostTransactionIsOnTheTimeline(t *testing.T) {
	b, s := newTab(t), fleet.One(t)
	from, to := s.Database(t, numbered("t", 100)), s.Database(t, numbered("t", 100))
	beforeLoss := s.LogEnd(t)
	s.Exec(t, "UPDATE "+from+".t SET v = 1 WHERE id <= 3")
	horizon, err := rowproof.ParsePosition(s.LogEnd(t))
	require.NoError(t, err)
	s.Exec(t, "UPDATE "+from+".t SET v = 2 WHERE id > 95")
	opts := forPage()
	opts.Since = &horizon

	b.load(render(t, verified(t, s.URL(to), s.URL(from), opts)))
	b.shows(".gist", "^3 changed, 5 rows in flight")
	b.shows(".tiles", "Lag .* 5 rows in flight Missed changes 3 in 1 gap")
	b.shows(".gaps", "3 rows missed 1 transaction .* replay from "+regexp.QuoteMeta(beforeLoss))
	assert.True(t, b.isWhole(".timeline rect.lost"))
	b.click(".gaps .copy")
	b.shows(".gaps .copy", "^Copied$")
	assert.Equal(t, beforeLoss, b.clipboard())
	b.shows("[name=cause]", "missed-change")
}
