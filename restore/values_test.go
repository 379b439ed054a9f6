package restore_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/restore"
)

// checkComesBack restores a database under another name, in both ways, and has the server describe the two.
func checkComesBack(t *testing.T, s *testserver.Server, db string, opts baseline.Options) {
	dir := snapshotOf(t, s.URL(db), opts)
	original := describe(t, s, db)
	eachWayToLoad(t, s, func(t *testing.T) {
		restored := freeName(t, s)
		result := mustRestore(t, dir, s.URL(restored), restore.Options{})
		assert.Empty(t, result.Lacking)
		assert.Equal(t, original, describe(t, s, restored))
	})
}

func TestTheZooComesBackExactly(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		s.Zoo(t)
		checkComesBack(t, s, "zoo", baseline.Options{})
	})
}

func TestRandomTablesComeBackExactly(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		var script []string
		for seed := range 14 {
			script = append(script, strings.TrimRight(fixture.RandomTable(fmt.Sprint("t", seed), uint64(seed), 200, s.MariaDB()), ";\n"))
		}
		checkComesBack(t, s, s.Database(t, strings.Join(script, ";\n")), baseline.Options{})
	})
}

func TestJSONKeepsTheNumbersThatItsParserWouldChange(t *testing.T) {
	fleet.EachMySQL(t, func(t *testing.T, s *testserver.Server) {
		random := rand.New(rand.NewPCG(1, 2))
		var doubles []string
		for range 300 {
			doubles = append(doubles, strconv.FormatFloat(random.Float64()*math.Pow10(random.IntN(60)-30), 'e', random.IntN(17), 64))
		}
		key := ""
		if s.MySQL57() { // its paths cannot name the empty key
			key = "k"
		}
		db := s.Database(t, `CREATE TABLE t (id INT PRIMARY KEY, j JSON);
			INSERT INTO t VALUES (1, JSON_ARRAY(`+strings.Join(doubles, ",")+`)), (2, CAST(1.50 AS JSON)),
			(3, JSON_OBJECT('a"b\\ 1.50', JSON_ARRAY('2.50', JSON_OBJECT('`+key+`', 0.10, 'é.*', -3.00), 12345678901234567890123.5), 'z', 99999999999999999999999))`)
		checkComesBack(t, s, db, baseline.Options{})
	})
}

func TestLateIndexesComeBackInTheirOrder(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		numbers := testserver.Numbers("n", 1500)
		db := s.Database(t, `
			CREATE TABLE keyed (id INT AUTO_INCREMENT PRIMARY KEY, a INT NOT NULL, b VARCHAR(20), c TEXT, p POINT NOT NULL, twice INT AS (a * 2),
				KEY z (b(5), a) COMMENT 'a, b)', UNIQUE KEY u (a), FULLTEXT KEY f1 (b), FULLTEXT KEY f2 (c), SPATIAL KEY s (p), KEY y (twice),
				KEY hidden (b) /*!80000 INVISIBLE */) AUTO_INCREMENT = 9000;
			INSERT INTO keyed (id, a, b, c, p) SELECT n, n, n, n, POINT(n, n) FROM `+numbers+`;
			CREATE TABLE counted (a INT NOT NULL, id INT AUTO_INCREMENT, b INT, UNIQUE KEY (a), KEY (b), KEY (id), KEY (b, a));
			INSERT INTO counted SELECT n, n, n FROM `+numbers+`;
			CREATE TABLE lines_alone (v VARCHAR(5));
			INSERT INTO lines_alone VALUES (''), (NULL), ('\n'), ('')`)
		checkComesBack(t, s, db, baseline.Options{PartSize: 8 << 10})
	})
}

func TestATableOfSeveralBatchesComesBack(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `SET sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, e ENUM('a'), v MEDIUMTEXT, j JSON);
			INSERT INTO t SELECT n, IF(n % 2, 'a', 'none'), REPEAT(n, 40000), JSON_ARRAY(IF(n = 60, 1.50, NULL)) FROM `+testserver.Numbers("n", 120))
		checkComesBack(t, s, db, baseline.Options{})
	})
}

func TestATableIsProvedInRangesWhateverItsKeys(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE signed_ends (id BIGINT PRIMARY KEY, f FLOAT, half FLOAT AS (f / 2) STORED);
			INSERT INTO signed_ends (id, f) SELECT a * 200 + b, RAND(1) FROM `+testserver.Numbers("a", 200)+` JOIN (SELECT b FROM `+testserver.Numbers("b", 200)+`) AS second;
			CREATE TABLE dense (id INT(8) ZEROFILL PRIMARY KEY) SELECT id FROM signed_ends;
			CREATE TABLE one_value (a TINYINT, id INT, PRIMARY KEY (a, id)) SELECT -3 AS a, id FROM signed_ends;
			CREATE TABLE unsigned_top (id BIGINT UNSIGNED PRIMARY KEY) SELECT 18446744073709551615 - id AS id FROM signed_ends;
			INSERT INTO signed_ends (id) VALUES (-9223372036854775808), (9223372036854775807)`)
		result := mustRestore(t, snapshotOf(t, s.URL(db), baseline.Options{}), s.URL(freeName(t, s)), restore.Options{Threads: 3})
		for _, table := range result.Tables {
			assert.GreaterOrEqual(t, table.Rows, int64(40_000))
		}
	})
}

func TestMariaDBsOwnTypesComeBack(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		if !s.MariaDB() {
			t.Skip("MySQL lacks them")
		}
		db := s.Database(t, `
			CREATE TABLE t (id UUID PRIMARY KEY, a INET6, b INET4, c TEXT COMPRESSED, d TEXT, UNIQUE (d));
			INSERT INTO t VALUES ('123e4567-e89b-12d3-a456-426655440000', '2001:db8::ff00:4', '1.2.3.4', 'c', 'd');
			CREATE TABLE versioned (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES versioned (id)) WITH SYSTEM VERSIONING;
			INSERT INTO versioned VALUES (1, 1)`)
		checkComesBack(t, s, db, baseline.Options{})
	})
}

func TestARowMayBeLongerThanAPacket(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db, dir := snapshotOfScript(t, s, `CREATE TABLE t (id INT PRIMARY KEY, a LONGBLOB, b LONGTEXT, j JSON);
			INSERT INTO t VALUES (1, '', '', NULL), (2, REPEAT(X'5C27FF', 20000), REPEAT('é', 30000), JSON_ARRAY(REPEAT('x', 9000), 1.50)), (3, NULL, 'b', '1');
			SET sql_mode = ''; CREATE TABLE warned (e ENUM('a'), a LONGBLOB); INSERT INTO warned VALUES ('none', ''), ('a', REPEAT(X'5C', 40000))`)
		const sums = "SELECT id, SHA2(a, 256), SHA2(b, 256), SHA2(CAST(j AS CHAR), 256) FROM %s.t ORDER BY id"
		original := query(t, s, sums, db)
		s.Global(t, "local_infile", "0")

		s.Global(t, "max_allowed_packet", "65536")
		restored := freeName(t, s)
		mustRestore(t, dir, s.URL(restored), restore.Options{})
		assert.Equal(t, original, query(t, s, sums, restored))

		s.Global(t, "max_allowed_packet", "32768")
		refused := freeName(t, s)
		_, err := restore.Run(t.Context(), dir, s.URL(refused), restore.Options{})
		assert.ErrorContains(t, err, "max_allowed_packet")
		assert.Empty(t, tablesIn(t, s, refused))
	})
}

func TestAnIgnoredColumnTakesItsDefaultOrIsRefused(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, `CREATE TABLE t (id INT PRIMARY KEY, hint VARCHAR(9) NOT NULL DEFAULT 'none', secret VARCHAR(9) NOT NULL COMMENT 'DEFAULT');
		INSERT INTO t VALUES (1, 'hint', 'secret')`)
	restored := freeName(t, s)

	_, err := restore.Run(t.Context(), snapshotOf(t, s.URL(db), baseline.Options{IgnoreColumns: []string{"secret"}}), s.URL(restored), restore.Options{})
	require.ErrorContains(t, err, "`secret`, which has no default")

	eachWayToLoad(t, s, func(t *testing.T) {
		restored := freeName(t, s)
		result := mustRestore(t, snapshotOf(t, s.URL(db), baseline.Options{IgnoreColumns: []string{"hint"}}), s.URL(restored), restore.Options{})
		assert.Equal(t, []string{"hint"}, result.Tables[0].DefaultedColumns)
		assert.Contains(t, strings.Join(result.Caveats, "\n"), "--ignore-column left out the column `hint`")
		assert.Equal(t, []string{"1|none|secret"}, query(t, s, "SELECT * FROM %s.t", restored))
	})
}

func TestProgressEndsWithEveryRow(t *testing.T) {
	s := fleet.One(t)
	_, dir := snapshotOfScript(t, s, shop)
	var last rowproof.Progress
	mustRestore(t, dir, s.URL(freeName(t, s)), restore.Options{Progress: func(p rowproof.Progress) { last = p }})
	assert.EqualValues(t, 4, last.Rows)
	assert.InDelta(t, 1, last.Fraction, 1e-6)
}

func TestADefaultWithAnEmojiIsKeptOrNamed(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		_, dir := snapshotOfScript(t, s, `SET NAMES utf8mb4;
			CREATE TABLE t (face VARCHAR(3) DEFAULT '😀', asked VARCHAR(3) CHARSET latin1 DEFAULT '?', n INT DEFAULT 1 COMMENT '?') CHARSET utf8mb4`)
		restored := freeName(t, s)
		result := mustRestore(t, dir, s.URL(restored), restore.Options{})
		s.Exec(t, "INSERT INTO "+restored+".t VALUES ()")
		if s.Value(t, "SELECT HEX(face) FROM "+restored+".t") == "F09F9880" {
			assert.Empty(t, result.Caveats)
			return
		}
		require.Len(t, result.Caveats, 1)
		assert.Contains(t, result.Caveats[0], "the default of `face`")
	})
}

func TestADefaultThatIsNotUTF8ComesBack(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		columns := "a BINARY(3) DEFAULT X'FF00FE', b VARBINARY(9) DEFAULT X'275C0A80C3', c VARBINARY(9) DEFAULT X'F09F9880', d VARCHAR(3) CHARSET latin1 DEFAULT X'E9'"
		if s.MariaDB() {
			columns += ", e BLOB DEFAULT X'FF27', f BLOB DEFAULT '\xff\xfe'"
		}
		db, dir := snapshotOfScript(t, s, "SET NAMES binary; CREATE TABLE t ("+columns+"); SET NAMES utf8mb4")
		restored := freeName(t, s)
		result := mustRestore(t, dir, s.URL(restored), restore.Options{})
		assert.Empty(t, result.Caveats)
		s.Exec(t, "INSERT INTO "+db+".t VALUES (); INSERT INTO "+restored+".t VALUES ()")
		assert.Equal(t, query(t, s, "SELECT * FROM %s.t", db), query(t, s, "SELECT * FROM %s.t", restored))
	})
}
