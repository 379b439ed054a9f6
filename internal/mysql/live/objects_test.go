package live_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/mysql/live"
)

func TestReadingObjectsKeepsTheReadViewAndHoldsNoLock(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE u (id INT); INSERT INTO t VALUES (1);
			CREATE FUNCTION f() RETURNS INT DETERMINISTIC RETURN 1; CREATE VIEW v AS SELECT f() FROM u;
			CREATE TRIGGER g BEFORE INSERT ON u FOR EACH ROW DO 1; CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1`)
		view, err := live.Open(t.Context(), s.URL(db), live.Options{Connections: 1})
		require.NoError(t, err)
		defer view.Close(t.Context())
		s.Exec(t, "INSERT INTO "+db+".t VALUES (2)")

		objects, err := view.Objects(t.Context(), []string{db})
		require.NoError(t, err)
		assert.Len(t, objects.Defined, 5)
		assert.Empty(t, objects.Lacking)
		s.Exec(t, "USE "+db+"; SET lock_wait_timeout = 5; DROP VIEW v; DROP FUNCTION f; DROP EVENT e; DROP TRIGGER g; DROP TABLE u; ALTER DATABASE "+db+" CHARACTER SET latin1")

		_, parts, err := view.Read(t.Context(), rowproof.TableName{Schema: db, Table: "t"})
		require.NoError(t, err)
		rows := 0
		for _, part := range parts {
			require.NoError(t, part.Scan(t.Context(), func(rowproof.Row) error {
				rows++
				return nil
			}))
		}
		assert.Equal(t, 1, rows)
	})
}

// The statement that reads a view is swapped for one that makes the server fail.
func TestOnlyARefusalMakesAnObjectLacking(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		name := strings.Repeat("v", 60)
		db := s.Database(t, "CREATE TABLE t (id INT); CREATE VIEW "+name+" AS SELECT 1")
		relay := s.Relay(t, "127.0.0.1:0")
		objectsWith := func(failing string) (rowproof.Objects, error) {
			relay.Rewrite.Store(new(func(request []byte) {
				if at := bytes.Index(request, []byte("SHOW CREATE VIEW")); at >= 0 {
					copy(request[at:], failing+strings.Repeat(" ", len(request)))
				}
			}))
			view, err := live.Open(t.Context(), "mysql://root@"+relay.Addr+"/"+db+"?ssl-mode=DISABLED", live.Options{Connections: 1})
			require.NoError(t, err)
			defer view.Close(t.Context())
			return view.Objects(t.Context(), []string{db})
		}
		signal := func(code int) string { return fmt.Sprint("SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = ", code) }

		const shutdown, lockTimeout, interrupted, statementTimeout, denied = 1053, 1205, 1317, 3024, 1142
		for _, code := range []int{shutdown, lockTimeout, interrupted, statementTimeout} {
			_, err := objectsWith(signal(code))
			assert.ErrorContains(t, err, fmt.Sprint(code))
		}
		objects, err := objectsWith(signal(denied))
		require.NoError(t, err)
		require.Len(t, objects.Lacking, 1)
		assert.Equal(t, name, objects.Lacking[0].Name)
	})
}
