package verify_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/verify"
)

func TestAServicesOwnStatementsStopNoRewind(t *testing.T) {
	const heartbeat = "/*M! SET STATEMENT max_statement_time = 60 FOR */ INSERT INTO mysql.rds_heartbeat2(id, value) values (1,17) ON DUPLICATE KEY UPDATE value = 17"
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		s.Exec(t, "CREATE TABLE mysql.rds_heartbeat2 (id INT PRIMARY KEY, value BIGINT); CREATE TABLE mysql.beat LIKE mysql.rds_heartbeat2")
		t.Cleanup(func() {
			s.Exec(t, "DROP TABLE mysql.rds_heartbeat2, mysql.beat; DROP VIEW IF EXISTS mysql.through, mysql.rds_view")
		})
		for name, c := range map[string]struct {
			before, script string
			root, reaches  bool
		}{
			"the heartbeat":      {script: heartbeat + "; USE mysql; UPDATE rds_heartbeat2 SET value = 5 WHERE id IN (1, 2); DELETE FROM rds_heartbeat2 WHERE id = 1"},
			"a table it can see": {script: "REPLACE INTO mysql.beat VALUES (1, 2)", root: true},
			"a function": {before: "CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END",
				script: "REPLACE INTO mysql.rds_heartbeat2 VALUES (1, f())", reaches: true},
			"a function in a view": {before: "CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END; CREATE VIEW v AS SELECT f() x",
				script: "REPLACE INTO mysql.rds_heartbeat2 SELECT 1, x FROM v", reaches: true},
			"a join":        {before: heartbeat, script: "UPDATE mysql.rds_heartbeat2, t SET value = 1, v = 9", reaches: true},
			"a hidden view": {before: "CREATE VIEW mysql.through AS SELECT * FROM t", script: "DELETE FROM mysql.through", reaches: true},
			"a view":        {before: "CREATE OR REPLACE VIEW mysql.rds_view AS SELECT * FROM t", script: "DELETE FROM mysql.rds_view", root: true, reaches: true},
			"a view that is gone": {before: "CREATE OR REPLACE VIEW mysql.rds_view AS SELECT * FROM t",
				script: "DELETE FROM mysql.rds_view; DROP VIEW mysql.rds_view", reaches: true},
		} {
			t.Run(name, func(t *testing.T) {
				db := s.Database(t, strings.TrimSuffix(twoTables+"; "+c.before, "; "))
				source := s.URL(db)
				if !c.root {
					source = s.User(t, db, "SELECT ON "+db+".*", mayRewind)
				}
				dir := takeSnapshot(t, source, "t")
				s.Exec(t, "USE "+db+"; UPDATE t SET v = 7; SET binlog_format = STATEMENT; "+c.script)
				var affected []string
				if c.reaches {
					affected = []string{"t"}
				}
				requireObstacle(t, against(t, dir, source, verify.Options{}), diff.ReasonStatementLogged, "binlog_format = ROW", affected...)
			})
		}
	})
}

func TestNoServerAllowsATriggerInTheDatabaseMysql(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		s.Exec(t, "CREATE TABLE mysql.rds_triggered (id INT)")
		defer s.Exec(t, "DROP TABLE mysql.rds_triggered")
		const noTriggersOnSystemSchema = 1465
		_, err := s.DB.ExecContext(t.Context(), "CREATE TRIGGER mysql.g AFTER INSERT ON mysql.rds_triggered FOR EACH ROW DO 1")
		assert.EqualValues(t, noTriggersOnSystemSchema, conn.Code(err))

		db := s.Database(t, "CREATE TABLE t (id INT); CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW DO 1")
		_, err = s.DB.ExecContext(t.Context(), "RENAME TABLE "+db+".t TO mysql.rds_moved")
		assert.Error(t, err, "nor can a table bring one along")
	})
}
