package restore_test

import (
	"path/filepath"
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

func TestObjectsComeBackAndWorkOnTheNewDatabaseAlone(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, shop)
		s.Exec(t, strings.ReplaceAll(`USE DB;
			CREATE TRIGGER DB.qualified BEFORE UPDATE ON DB.customer FOR EACH ROW INSERT INTO DB.audit VALUES (DB.twice(2));
			CREATE TABLE DB (name INT);
			CREATE PROCEDURE namesake() SELECT DB.name FROM DB JOIN DB.audit;
			SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES';
			CREATE PROCEDURE moded() INSERT INTO "audit" VALUES ('\');
			SET sql_mode = '', time_zone = '+05:30', NAMES latin1;
			CREATE EVENT zoned ON SCHEDULE AT '2037-01-01 00:00:00' DISABLE DO DO 1`, "DB", db))
		s.Exec(t, "USE "+db+"; SET NAMES latin1; CREATE VIEW legacy AS SELECT 'caf\xe9' AS v; CREATE FUNCTION old() RETURNS TEXT DETERMINISTIC RETURN 'caf\xe9';"+
			"CREATE TRIGGER ancient BEFORE INSERT ON customer FOR EACH ROW SET NEW.name = 'caf\xe9'")
		original := describe(t, s, db)
		dir := snapshotOf(t, s.URL(db), baseline.Options{})
		s.Exec(t, "DROP DATABASE "+db) // whatever still points there now fails

		restored := freeName(t, s)
		result := mustRestore(t, dir, s.URL(restored), restore.Options{})
		assert.Len(t, result.Objects, 14)
		assert.Equal(t, []string{"the events that were enabled are restored disabled. Start them when the server is ready: ALTER EVENT `" + restored + "`.`nightly` ENABLE"}, result.Caveats)
		assert.Equal(t, []string{"DISABLED"}, query(t, s, "SELECT DISTINCT STATUS FROM information_schema.EVENTS WHERE EVENT_SCHEMA = '%s'", restored))
		described := describe(t, s, restored)
		for i := range described { // the table that has the old database's name
			described[i] = strings.NewReplacer("`"+db+"`.", "", db+".", "").Replace(described[i])
		}
		assert.Equal(t, original, described)

		s.Exec(t, "USE "+restored+`; INSERT INTO bill (customer, total) VALUES (2, 5); UPDATE customer SET name = 'Al' WHERE id = 1;
			CALL moded(); CALL namesake(); INSERT INTO customer (name) VALUES ('')`)
		assert.Equal(t, []string{"first", "second", "4", `\`}, query(t, s, "SELECT * FROM %s.audit", restored))
		assert.Equal(t, []string{"70|500"}, query(t, s, "SELECT total, (SELECT MAX(id) FROM %s.bill) FROM %[1]s.a_outer", restored))
		assert.Equal(t, []string{"café|café|café"}, query(t, s, "SELECT v, %s.old(), name FROM %[1]s.legacy, %[1]s.customer WHERE id = 3", restored))
		s.Exec(t, "DELETE FROM "+restored+".customer WHERE id = 2")
		assert.Equal(t, []string{"1"}, query(t, s, "SELECT id FROM %s.bill", restored), "the foreign key cascades")
	})
}

func TestSQLInStringsIsNotMovedToAnotherDatabase(t *testing.T) {
	s := fleet.One(t)
	db := s.Database(t, "CREATE TABLE t (id INT)")
	s.Exec(t, "CREATE PROCEDURE "+db+".wipe() BEGIN PREPARE p FROM 'DELETE FROM "+db+".t'; EXECUTE p; END")
	dir := snapshotOf(t, s.URL(db), baseline.Options{})
	restored := freeName(t, s)

	_, err := restore.Run(t.Context(), dir, s.URL(restored), restore.Options{})
	require.ErrorContains(t, err, "runs SQL from strings")
	result := mustRestore(t, dir, s.URL(restored), restore.Options{Scope: rowproof.Scope{Exclude: []string{"wipe"}}})
	assert.Empty(t, result.Objects)
}

func TestADefinerThatDoesNotExistIsRefusedUnlessReset(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		_, dir := snapshotOfScript(t, s, "CREATE TABLE t (id INT); CREATE DEFINER = gone@nowhere PROCEDURE p() DO 1")
		restored := freeName(t, s)
		_, err := restore.Run(t.Context(), dir, s.URL(restored), restore.Options{})
		require.ErrorContains(t, err, "is no account on the server")
		assert.Empty(t, tablesIn(t, s, restored))

		owner := s.User(t, restored, "ALL ON "+restored+".*")
		_, err = restore.Run(t.Context(), dir, owner, restore.Options{})
		require.ErrorContains(t, err, "--reset-definers")
		assert.NotContains(t, err.Error(), testserver.Password)

		mustRestore(t, dir, owner, restore.Options{ResetDefiners: true})
		assert.Regexp(t, `^user\d+@%$`, s.Value(t, "SELECT DEFINER FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = '"+restored+"'"))
	})
}

func TestAnEventWhoseTimeHasPassedIsKept(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		_, dir := snapshotOfScript(t, s, "CREATE TABLE t (id INT); SET timestamp = 1000000000; CREATE EVENT once ON SCHEDULE AT '2002-01-01 00:00:00' DISABLE DO DO 1")
		restored := freeName(t, s)
		result := mustRestore(t, dir, s.URL(restored), restore.Options{})
		assert.Equal(t, []string{"once|DISABLED"}, query(t, s, "SELECT EVENT_NAME, STATUS FROM information_schema.EVENTS WHERE EVENT_SCHEMA = '%s'", restored))
		assert.Len(t, result.Caveats, 1)
	})
}

func TestWhatTheUserCouldNotReadIsSaidToBeLacking(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, shop)
		lackingFor := func(grants ...string) (kinds []string) {
			dir := snapshotOf(t, s.User(t, db, grants...), baseline.Options{})
			assert.NoError(t, fixture.Schema(t, "docs/schemas/manifest.schema.json")(read(t, filepath.Join(dir, "manifest.json"))))
			for _, lack := range mustRestore(t, dir, s.URL(freeName(t, s)), restore.Options{}).Lacking {
				kinds = append(kinds, strings.TrimSpace(string(lack.Kind)+" "+lack.Name))
			}
			return kinds
		}
		on := " ON " + db + ".*"
		assert.Equal(t, []string{"function", "procedure", "view a_outer", "view z_inner", "trigger", "event"}, lackingFor("SELECT"+on))
		assert.Equal(t, []string{"function twice", "procedure clear", "view a_outer", "view z_inner"}, lackingFor("SELECT, TRIGGER, EVENT, EXECUTE"+on))
		routines := "SHOW_ROUTINE ON *.*"
		if s.MariaDB() || s.MySQL57() {
			routines = "SELECT ON mysql.proc"
		}
		assert.Empty(t, lackingFor("SELECT, SHOW VIEW, TRIGGER, EVENT"+on, routines))
	})
}

func TestSomeTablesComeBackWithTheirTriggers(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db, dir := snapshotOfScript(t, s, shop)
		original := describe(t, s, db)
		s.Exec(t, "DROP TABLE "+db+".bill")
		result := mustRestore(t, dir, s.URL(db), restore.Options{Scope: rowproof.Scope{Tables: []string{"bill"}}})
		assert.Len(t, result.Objects, 2)
		assert.Contains(t, result.Caveats[0], "has a foreign key to "+db+".customer")
		assert.Equal(t, original, describe(t, s, db))

		s.Exec(t, "SET foreign_key_checks = 0; DROP TABLE "+db+".customer; DROP VIEW "+db+".a_outer")
		mustRestore(t, dir, s.URL(db), restore.Options{Scope: rowproof.Scope{Tables: []string{"customer"}}})
		mustRestore(t, dir, s.URL(db), restore.Options{Scope: rowproof.Scope{Tables: []string{"a_outer"}}})
		assert.Equal(t, original, describe(t, s, db))

		bare := freeName(t, s)
		assert.Empty(t, mustRestore(t, dir, s.URL(bare), restore.Options{TablesOnly: true}).Objects)
		assert.Equal(t, []string{"audit", "bill", "customer"}, tablesIn(t, s, bare))
	})
}

func TestEachDatabaseOfAServerKeepsItsName(t *testing.T) {
	s := fleet.One(t)
	first := s.Database(t, "CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1)")
	second := s.Database(t, "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES "+first+".parent (id)); INSERT INTO child VALUES (1)")
	third := s.Database(t, "CREATE VIEW v AS SELECT * FROM "+first+".parent")
	empty := s.Database(t, "DO 0")
	describeAll := func() [][]string {
		return [][]string{describe(t, s, first), describe(t, s, second), describe(t, s, third)}
	}
	original := describeAll()
	dir := snapshotOf(t, s.URL(""), baseline.Options{Scope: rowproof.Scope{Exclude: []string{"zoo.*"}}})
	s.Exec(t, "DROP DATABASE "+third+"; DROP DATABASE "+second+"; DROP DATABASE "+first)

	_, err := restore.Run(t.Context(), dir, s.URL(first), restore.Options{})
	require.ErrorContains(t, err, "3 databases")
	result := mustRestore(t, dir, s.URL(""), restore.Options{})
	assert.Equal(t, original, describeAll())
	assert.Contains(t, result.Caveats, "the snapshot has nothing in these databases, so they were not created: `"+empty+"`")
}

func TestABrokenViewFailsTheRunAndCanBeLeftOut(t *testing.T) {
	s := fleet.One(t)
	_, dir := snapshotOfScript(t, s, "CREATE TABLE t (id INT); CREATE TABLE u (id INT); CREATE VIEW broken AS SELECT * FROM u; CREATE VIEW good AS SELECT * FROM t; DROP TABLE u")
	restored := freeName(t, s)
	_, err := restore.Run(t.Context(), dir, s.URL(restored), restore.Options{})
	require.ErrorContains(t, err, "view "+restored+".broken")

	mustRestore(t, dir, s.URL(restored), restore.Options{Scope: rowproof.Scope{Exclude: []string{"broken"}}})
	assert.Equal(t, []string{"good", "t"}, tablesIn(t, s, restored))
}

func TestObjectsWithAnEmojiComeBack(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		_, dir := snapshotOfScript(t, s, `SET NAMES utf8mb4; CREATE TABLE t (note VARCHAR(9)) CHARSET utf8mb4;
			CREATE VIEW v AS SELECT 'a😀' AS face;
			CREATE PROCEDURE p() INSERT INTO t VALUES ('b😀');
			CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.note = CONCAT(NEW.note, 'c😀');
			CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DO 'd😀'`)
		restored := freeName(t, s)
		mustRestore(t, dir, s.URL(restored), restore.Options{})
		s.Exec(t, "CALL "+restored+".p()")
		assert.Equal(t, []string{"61F09F9880|62F09F988063F09F9880"}, query(t, s, "SELECT HEX(face), HEX(note) FROM %s.v, %[1]s.t", restored))
	})
}

func TestACopyThatBindsATableOfAnotherDatabaseSaysHowToFreeIt(t *testing.T) {
	s := fleet.One(t)
	other := s.Database(t, "CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1)")
	db, dir := snapshotOfScript(t, s, "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES "+other+".parent (id)); INSERT INTO child VALUES (1)")
	s.Exec(t, "DELETE FROM "+db+".child")
	result := mustRestore(t, dir, s.URL(freeName(t, s)), restore.Options{})
	_, err := s.DB.ExecContext(t.Context(), "DELETE FROM "+other+".parent")
	require.ErrorContains(t, err, "foreign key constraint fails")

	_, remedy, found := strings.Cut(result.Caveats[len(result.Caveats)-1], "Drop the foreign key: ")
	require.True(t, found, result.Caveats)
	s.Exec(t, remedy+"; DELETE FROM "+other+".parent")
}
