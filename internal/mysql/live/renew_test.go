package live_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows"
)

const (
	// brief is the age of a view that is replaced as often as it can be.
	brief    = 20 * time.Millisecond
	patience = 30 * time.Second
)

// notices collects what a view tells the user.
type notices struct {
	mu   sync.Mutex
	text string
}

func (n *notices) add(message string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.text += message + "\n"
}

func (n *notices) await(t *testing.T, part string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		n.mu.Lock()
		defer n.mu.Unlock()
		assert.Contains(t, n.text, part)
	}, patience, 10*time.Millisecond)
}

// renewed is a view, also as a source holds it.
type renewed interface {
	OpenedAfter(context.Context, time.Time) bool
	BetweenRenewals(context.Context, func())
}

// awaitRenewal returns once the view has read views that opened after the call.
func awaitRenewal(t *testing.T, view renewed) {
	t.Helper()
	called := time.Now()
	require.Eventually(t, func() bool { return view.OpenedAfter(t.Context(), called) }, patience, 5*time.Millisecond)
}

// keyShape is a primary key, and the SQL that makes the nth value of its column k. lead is that of an earlier column.
type keyShape struct{ columns, key, lead, value string }

var keyShapes = map[string]keyShape{
	"dense":     {"k INT", "k", "", "n - 100"},
	"sparse":    {"k BIGINT UNSIGNED", "k", "", "18446744073709551615 - n * n * 1000"},
	"decimal":   {"k DECIMAL(30,4)", "k", "", "(n - 150) / 7"},
	"moment":    {"k TIMESTAMP(3)", "k", "", "'2020-03-01' + INTERVAL n * 77.7 SECOND"},
	"bytes":     {"k VARBINARY(20)", "k", "", "UNHEX(LEFT(SHA2(n, 256), 32))"},
	"padded":    {"k VARCHAR(20) COLLATE utf8mb4_unicode_ci", "k", "", "CONCAT(ELT(n % 7 + 1, 'a', 'B', 'é', 'ß', 'SS', 'Z', '_'), REPEAT('\\t', n % 2), n)"},
	"swedish":   {"k VARCHAR(20) CHARSET latin1", "k", "", "CONCAT(ELT(n % 6 + 1, 'a', 'B', 'å', 'Ä', 'z', 'ü'), n)"},
	"cased":     {"k VARCHAR(20) COLLATE utf8mb4_bin", "k", "", "CONCAT(ELT(n % 4 + 1, 'a', 'B', 'c', 'D'), n)"},
	"composite": {"j DATE, k VARCHAR(20) COLLATE utf8mb4_general_ci", "j, k", "'2020-01-01' + INTERVAL n % 3 DAY, ", "CONCAT(ELT(n % 4 + 1, 'a', 'B', 'c', 'D'), n)"},
}

func (k keyShape) insert(table string, from, to int) string {
	return fmt.Sprintf("INSERT INTO %s SELECT %s, n, RAND(n) FROM %s WHERE n >= %d;", table, k.lead+k.value, testserver.Numbers("n", to), from)
}

// Between any two ranges, rows on both sides are changed, deleted, added and given other keys, and the read view is replaced.
func TestEachRangeMayHaveAReadViewOfItsOwn(t *testing.T) {
	const count = 300
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		for name, shape := range keyShapes {
			t.Run(name, func(t *testing.T) {
				db := s.Database(t, fmt.Sprintf("CREATE TABLE t (%s, n INT, f FLOAT, PRIMARY KEY (%s)); %s ANALYZE TABLE t", shape.columns, shape.key, shape.insert("t", 1, count)))
				table := rowproof.TableName{Schema: db, Table: "t"}
				first := openView(t, s.URL(db), live.Options{ExactFloats: true})
				want, at := contents(t, first)["t"], first.Position()
				first.Close(t.Context())

				random, added := rand.New(rand.NewPCG(1, 2)), count
				change := func() {
					some := func() string { return fmt.Sprintf("n %% 53 = %d", random.IntN(53)) }
					added += 5
					s.Exec(t, fmt.Sprintf("USE %s; UPDATE t SET f = f + 1 WHERE %s; DELETE FROM t WHERE %s; %s", db, some(), some(), shape.insert("t", added-4, added)))
					s.Exec(t, fmt.Sprintf("DELETE FROM %s.t WHERE n <= %d ORDER BY k DESC LIMIT 1", db, count))
					s.Exec(t, fmt.Sprintf("UPDATE IGNORE %s.t SET n = n + 1000, k = %s WHERE n < 1000 AND %s", db, shape.value, some()))
				}
				opts := live.Options{ExactFloats: true, Connections: 2, Memory: 1 << 20, Limits: rowproof.Limits{MaxViewAge: brief}}
				if len(name)%2 == 0 { // then the drift lies on top of a rewind
					change()
					opts.Rewind = &rows.Rewind{Position: at}
				}
				view := openView(t, s.URL(db), opts)
				view.SplitFinely()
				if len(name)%3 != 0 { // then the ranges are planned in a later view
					change()
					awaitRenewal(t, view)
				}
				described, parts, err := view.Read(t.Context(), table)
				require.NoError(t, err)
				require.Greater(t, len(parts), 4)

				for pass := range 2 {
					var got []string
					for _, i := range random.Perm(len(parts)) {
						got = append(got, scanned(t, described, parts[i])...)
						if pass == 0 || i%3 == 0 {
							change()
							awaitRenewal(t, view)
						}
					}
					slices.Sort(got)
					require.Equal(t, want, got, "pass %d", pass)
				}
			})
		}
	})
}

func TestABusyServerGivesTheSameRowsInEveryReadView(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, testserver.Market+"; INSERT INTO stock (id, qty) SELECT n, n FROM "+testserver.Numbers("n", 300)+" WHERE n > 7; ANALYZE TABLE stock")
		stop := s.Churn(t, db, 20*time.Millisecond)
		defer stop()
		view, err := live.OpenBusyView(t.Context(), s.URL(db), live.Options{ExactFloats: true, Limits: rowproof.Limits{MaxViewAge: brief}})
		require.NoError(t, err)
		defer view.Close(t.Context())
		require.True(t, view.Position().Exact)
		view.SplitFinely()

		var passes []map[string][]string
		for range 4 {
			awaitRenewal(t, view)
			passes = append(passes, contents(t, view))
		}
		stop()
		rewound := openView(t, s.URL(db), live.Options{ExactFloats: true, Rewind: &rows.Rewind{Position: view.Position()}})
		want := contents(t, rewound)
		for _, got := range passes {
			require.Equal(t, want, got)
		}
	})
}

const family = `CREATE TABLE cart (id INT PRIMARY KEY); INSERT INTO cart VALUES (1), (2);
	CREATE TABLE item (id INT PRIMARY KEY, cart INT, FOREIGN KEY (cart) REFERENCES cart (id) ON DELETE CASCADE); INSERT INTO item VALUES (1, 1), (2, 2);
	CREATE TABLE log (v INT); INSERT INTO log VALUES (1), (1);
	CREATE TABLE kind (k ENUM('', 'a', 'b') PRIMARY KEY); INSERT INTO kind VALUES (''), ('a')`

func TestAReadViewStaysForATableWhoseChangeCannotBeUndone(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		for table, change := range map[string]string{
			"item": "DELETE FROM cart WHERE id = 1",
			"log":  "INSERT INTO log VALUES (1)",
			"kind": "DELETE FROM kind WHERE k = 'a'",
			"cart": "SET binlog_format = STATEMENT; INSERT INTO cart VALUES (3)",
		} {
			if table == "item" && s.Name == "mysql96" { // it logs cascades
				continue
			}
			t.Run(table, func(t *testing.T) {
				db := s.Database(t, family)
				name := rowproof.TableName{Schema: db, Table: table}
				var told notices
				view := openView(t, s.URL(db), live.Options{
					Choose: choosing(name),
					Limits: rowproof.Limits{MaxViewAge: brief, Notify: told.add},
				})
				want := contents(t, view)
				awaitRenewal(t, view) // while nothing changes, any view will do
				view.BetweenRenewals(t.Context(), func() { s.Exec(t, "USE "+db+"; "+change) })

				told.await(t, "the read view stays open until "+name.String()+" has been read")
				assert.Equal(t, want, contents(t, view))
				sums, err := view.Checksum(t.Context())
				require.NoError(t, err)
				assert.Nil(t, sums.Tables[0].Position)
				awaitRenewal(t, view)
			})
		}
	})
}

func TestTheServerHashesOnlyATableThatIsAsTheFirstReadViewHadIt(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE early (id INT PRIMARY KEY); CREATE TABLE late LIKE early")
	early, late := rowproof.TableName{Schema: db, Table: "early"}, rowproof.TableName{Schema: db, Table: "late"}
	var told notices
	source, err := live.OpenSource(t.Context(), s.URL(db), "source", live.Options{Limits: rowproof.Limits{MaxViewAge: brief, Notify: told.add}})
	require.NoError(t, err)
	defer source.Close(t.Context())
	view, err := source.Hold(t.Context(), rows.Request{Tables: []rowproof.TableName{early, late}})
	require.NoError(t, err)
	reserve := func(name rowproof.TableName) error {
		table, err := view.Table(t.Context(), name)
		require.NoError(t, err)
		return rows.RemoteOf(table).Reserve(t.Context())
	}

	require.NoError(t, reserve(early))
	s.Exec(t, "INSERT INTO "+db+".late VALUES (1)")
	awaitRenewal(t, view.(renewed))
	require.ErrorContains(t, reserve(late), "rewound")
	view.(renewed).BetweenRenewals(t.Context(), func() { s.Exec(t, "INSERT INTO "+db+".early VALUES (1)") })
	told.await(t, "the server hashes it")
}

// pause gives limits under which a view waits from begin until resume.
func pause(t *testing.T, s *testserver.Server, told *notices) (limits rowproof.Limits, begin func() (resume func())) {
	t.Helper()
	const most = 600 // above what rowproof itself prepares
	limits = rowproof.Limits{MaxLoad: map[string]int64{"Prepared_stmt_count": most}, Notify: told.add}
	return limits, func() func() {
		session := s.Conn(t)
		each := func(format string) {
			var script strings.Builder
			for i := range most + 1 {
				fmt.Fprintf(&script, format, i)
			}
			_, err := session.ExecContext(context.WithoutCancel(t.Context()), script.String())
			require.NoError(t, err)
		}
		each("PREPARE load%d FROM 'DO 0';")
		told.await(t, "paused")
		resume := sync.OnceFunc(func() { each("DEALLOCATE PREPARE load%d;") })
		t.Cleanup(resume)
		return resume
	}
}

// openTransactions counts those on the server. It refreshes the list only after a rest of 0.1 s.
func openTransactions(t *testing.T, s *testserver.Server) string {
	t.Helper()
	time.Sleep(120 * time.Millisecond)
	return s.Value(t, "SELECT COUNT(*) FROM information_schema.INNODB_TRX")
}

func TestAPauseHoldsNoReadView(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE a (id INT PRIMARY KEY, v INT); INSERT INTO a VALUES (1, 1), (2, 2);
			CREATE TABLE b LIKE a; INSERT INTO b VALUES (1, 1)`)
		var told notices
		limits, begin := pause(t, s, &told)
		opts := live.Options{Connections: 2, Limits: limits}
		readings := 0
		sums := make(map[string]rowproof.Summary)
		torn, err := live.ReadWhole(t.Context(), s.URL(db), opts, func(ctx context.Context, view *live.View) (live.Torn, error) {
			if readings++; readings == 1 {
				require.Equal(t, "2", openTransactions(t, s))
				resume := begin()
				require.Eventually(t, func() bool { return openTransactions(t, s) == "0" }, patience, time.Millisecond)
				s.Exec(t, "USE "+db+"; UPDATE a SET v = 9; DELETE FROM a WHERE id = 2; SET binlog_row_image = MINIMAL; UPDATE b SET v = 5")
				resume()
			}
			result, err := view.Checksum(ctx)
			for _, summary := range result.Tables {
				sums[summary.Table.Table] = summary
			}
			if err == nil {
				return nil, nil
			}
			require.True(t, live.IsTorn(err), err)
			require.ErrorContains(t, err, "between two read views")
			return live.Torn{result.Failed[0].TableName: err}, nil
		})
		require.NoError(t, err)
		require.Empty(t, torn)

		assert.Equal(t, digestOf(row("1", "1"), row("2", "2")), sums["a"].Digest)
		assert.Nil(t, sums["a"].Position)
		assert.Equal(t, digestOf(row("1", "5")), sums["b"].Digest, "it was lost in the pause, and read again")
		assert.NotNil(t, sums["b"].Position)
	})
}

func TestAYoungReadViewOutlastsAPauseIfCascadesCanReachATable(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, family)
	var told notices
	limits, begin := pause(t, s, &told)
	view := openView(t, s.URL(db), live.Options{Connections: 1, Limits: limits})
	want := contents(t, view)
	resume := begin()
	time.Sleep(1500 * time.Millisecond)
	s.Exec(t, "DELETE FROM "+db+".cart")
	resume()
	assert.Equal(t, want, contents(t, view))
}

func TestWithoutTheLogOneReadViewServes(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, family)
	var told notices
	view := openView(t, s.User(t, db, "SELECT ON "+db+".*"), live.Options{Limits: rowproof.Limits{MaxViewAge: brief, Notify: told.add}})
	want := contents(t, view)
	told.await(t, "one read view serves the whole scan: the user may not read the binary log")
	s.Exec(t, "DELETE FROM "+db+".cart")
	assert.Equal(t, want, contents(t, view))
}

func TestAReadViewStaysIfTheLogOutgrowsTheRate(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, family)
	other := s.Database(t, "CREATE TABLE bulk (v LONGTEXT)")
	var told notices
	view := openView(t, s.URL(db), live.Options{Limits: rowproof.Limits{MaxViewAge: brief, MaxRate: 200 << 10, Notify: told.add}})
	want := contents(t, view)
	view.BetweenRenewals(t.Context(), func() {
		s.Exec(t, "INSERT INTO "+other+".bulk VALUES (REPEAT('x', 3000000)); DELETE FROM "+db+".item")
	})
	told.await(t, "the binary log grows too fast")
	told.await(t, "Raise --max-rate")
	assert.Equal(t, want, contents(t, view))

	faster := openView(t, s.URL(db), live.Options{Limits: rowproof.Limits{MaxViewAge: brief, MaxRate: 1 << 30}})
	faster.BetweenRenewals(t.Context(), func() { s.Exec(t, "INSERT INTO "+other+".bulk VALUES (REPEAT('x', 3000000))") })
	awaitRenewal(t, faster)
}
