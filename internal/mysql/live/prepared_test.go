package live_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// randomValues gives, for each column type, what makes the SQL of a value. The server cuts those that are out of range.
func randomValues(random *rand.Rand) map[string]func() string {
	integer := func() string { return strconv.FormatInt(int64(random.Uint64())>>random.IntN(64), 10) }
	unsigned := func() string { return strconv.FormatUint(random.Uint64()>>random.IntN(64), 10) }
	float := func() string {
		v := []float64{
			math.Float64frombits(random.Uint64() &^ (1 << 52)), float64(math.Float32frombits(random.Uint32() &^ (1 << 23))),
			float64(random.IntN(2000)-1000) / 8, float64(random.IntN(100)) * math.Pow10(random.IntN(44)-22),
			random.NormFloat64() * math.Pow10(random.IntN(44)-22), math.Copysign(0, -1),
		}[random.IntN(6)]
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	orZero := func(limit int) int { return random.IntN(limit) * random.IntN(2) }
	clock := func(hours int) string {
		return fmt.Sprintf("%d:%d:%d.%06d", orZero(hours), orZero(60), orZero(60), orZero(1_000_000))
	}
	moment := func(firstYear, years int) func() string {
		return func() string {
			return fmt.Sprintf("'%04d-%d-%d %s'", firstYear+orZero(years), orZero(13), orZero(32), clock(24))
		}
	}
	span := func() string { return "'" + []string{"", "-"}[random.IntN(2)] + clock(839) + "'" }
	text := func() string { return fmt.Sprintf("REPEAT('é', %d)", orZero(200)) }
	return map[string]func() string{
		"tinyint": integer, "tinyint(1)": integer, "smallint": integer, "mediumint": integer, "int": integer, "bigint": integer,
		"tinyint unsigned": unsigned, "smallint unsigned": unsigned, "mediumint unsigned": unsigned, "int unsigned": unsigned, "bigint unsigned": unsigned,
		"int(7) unsigned zerofill": unsigned, "bit(11)": unsigned, "decimal(30,9)": float, "float": float, "double": float, "double unsigned": float,
		"year": func() string { return strconv.Itoa(1900 + random.IntN(256)) }, "date": moment(0, 10_000),
		"datetime": moment(0, 10_000), "datetime(1)": moment(0, 10_000), "datetime(6)": moment(0, 10_000),
		"timestamp": moment(1970, 68), "timestamp(4)": moment(1970, 68), "time": span, "time(2)": span, "time(6)": span,
		"json": func() string { return "JSON_ARRAY(" + float() + ", " + text() + ")" }, "geometry": func() string { return "POINT(" + integer() + ", 1)" },
		"char(3)": text, "text": text, "varbinary(300)": text, "enum('a','b')": unsigned, "set('a','b')": unsigned,
	}
}

func dialAsRoot(t *testing.T, s *testserver.Server, db string) *conn.Session {
	t.Helper()
	address, err := conn.ParseAddress(s.URL(db))
	require.NoError(t, err)
	session, err := conn.Dial(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(func() { session.Close(t.Context()) })
	return session
}

func statusOf(t *testing.T, session *conn.Session, name string) string {
	t.Helper()
	rows, err := session.Query(t.Context(), "SHOW SESSION STATUS LIKE '"+name+"'")
	require.NoError(t, err)
	return rows[0][1]
}

func TestAPreparedScanGivesTheServersOwnText(t *testing.T) {
	const count = 3000
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		random := rand.New(rand.NewPCG(1, 0))
		values := randomValues(random)
		types := slices.Sorted(maps.Keys(values))
		var fields []conn.Field
		var columns, tuples []string
		for i, name := range types {
			typ, err := mysqltext.ParseType(name, "utf8mb4")
			require.NoError(t, err)
			fields = append(fields, conn.Field{SQL: fmt.Sprint("c", i), Type: typ})
			columns = append(columns, fmt.Sprintf("c%d %s NULL", i, name))
		}
		for range count {
			var cells []string
			for _, name := range types {
				cells = append(cells, []string{"NULL", values[name]()}[min(random.IntN(9), 1)])
			}
			tuples = append(tuples, "("+strings.Join(cells, ",")+")")
		}
		db := s.Database(t, "SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t ("+strings.Join(columns, ",")+"); INSERT INTO t VALUES "+strings.Join(tuples, ","))

		session := dialAsRoot(t, s, db)
		collect := func(into *[]string) func(rowproof.Row) error {
			return func(row rowproof.Row) error {
				*into = append(*into, fmt.Sprintf("%q %b", row.Text, row.Floats))
				return nil
			}
		}
		var want, got []string
		require.NoError(t, session.ScanLong(t.Context(), fields, "FROM t", true, collect(&got)))
		require.NoError(t, session.Scan(t.Context(), fields, "FROM t", true, collect(&want)))
		require.Equal(t, "1", statusOf(t, session, "Com_stmt_execute"))
		require.Equal(t, "1", statusOf(t, session, "Com_stmt_close"))
		require.Len(t, got, count)
		for i := range want {
			require.Equal(t, want[i], got[i])
		}
	})
}

func TestALongScanFallsBackToText(t *testing.T) {
	double, integer := mysqltext.Type{Kind: mysqltext.Double, Scale: mysqltext.Free}, mysqltext.Type{Kind: mysqltext.Int, Length: 32}
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, "CREATE TABLE t (d DOUBLE, scaled DOUBLE(5,2), wide BIGINT); INSERT INTO t VALUES (1.5, 1.5, -7)")
		session := dialAsRoot(t, s, db)
		scan := func(fields ...conn.Field) (text string) {
			require.NoError(t, session.ScanLong(t.Context(), fields, "FROM t", false, func(row rowproof.Row) error {
				text = string(row.Text)
				return nil
			}))
			return text
		}
		// As after DDL, the columns are not of the types that we expect.
		assert.Equal(t, "\x041.50", scan(conn.Field{SQL: "scaled", Type: double}))
		assert.Equal(t, "\x031.5\x02-7", scan(conn.Field{SQL: "d", Type: double}, conn.Field{SQL: "wide", Type: integer}))
		s.Global(t, "max_prepared_stmt_count", "0")
		assert.Equal(t, "\x031.5", scan(conn.Field{SQL: "d", Type: double}))
		assert.Equal(t, "0", statusOf(t, session, "Com_stmt_execute"))
	})
}

// The guard and the fuse find a scan by its text in the process list.
func TestAPreparedScanCanBeFoundAndEnded(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, numbers)
		scanner, overseer := dialAsRoot(t, s, db), dialAsRoot(t, s, db)
		ended := make(chan error, 1)
		go func() {
			field := conn.Field{SQL: "a.n / 7e0", Type: mysqltext.Type{Kind: mysqltext.Double, Scale: mysqltext.Free}}
			ended <- scanner.ScanLong(t.Context(), []conn.Field{field}, "FROM seq a, seq b, seq c", false, func(rowproof.Row) error { return nil })
		}()
		const executing = "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE COMMAND = 'Execute' AND INFO LIKE '/* rowproof %seq c'"
		require.Eventually(t, func() bool { return s.Value(t, executing) == "1" }, patience, 10*time.Millisecond)
		running, err := overseer.Watch(t.Context(), scanner)
		require.NoError(t, err)
		require.Contains(t, running, scanner)
		require.NoError(t, overseer.Interrupt(t.Context(), running[scanner]))
		require.ErrorContains(t, <-ended, "interrupted")
		assert.Equal(t, "1", statusOf(t, scanner, "Com_stmt_close"), "and its session goes on")
	})
}

func TestPreparedScansGiveTheZoosDigests(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		s.Zoo(t)
		plain := openView(t, s.URL("zoo"), live.Options{ExactFloats: true})
		want := contents(t, plain)
		prepared := openView(t, s.URL("zoo"), live.Options{ExactFloats: true})
		prepared.SplitFinely()
		assert.Equal(t, want, contents(t, prepared))
	})
}
