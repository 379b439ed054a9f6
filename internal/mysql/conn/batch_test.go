package conn_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

func dialThrough(t *testing.T, addr string) *conn.Session {
	t.Helper()
	address, err := conn.ParseAddress("mysql://root@" + addr + "/?ssl-mode=DISABLED")
	require.NoError(t, err)
	session, err := conn.Dial(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(func() { session.Close(t.Context()) })
	return session
}

func TestBatches(t *testing.T) {
	s := testserver.Start(t)

	t.Run("give the answers that the driver gives one by one", func(t *testing.T) {
		session := dialThrough(t, s.Addr)
		kinds := []string{
			"SELECT %d, NULL, ''", "SELECT REPEAT('x', %d)", "SELECT %d FROM DUAL WHERE FALSE", "SELECT 1 UNION ALL SELECT %d",
			"DO %d", "SELECT no_column_%d", "SELECT 'a;%d'",
		}
		random := rand.New(rand.NewPCG(1, 0))
		for range 50 {
			var queries []string
			var want []conn.Answer
			for range random.IntN(12) {
				query := fmt.Sprintf(kinds[random.IntN(len(kinds))], random.IntN(70_000))
				rows, err := session.Query(t.Context(), query)
				queries = append(queries, query)
				want = append(want, conn.Answer{Rows: rows, Err: err})
			}
			got, err := session.Queries(t.Context(), queries...)
			require.NoError(t, err)
			require.Equal(t, want, got, queries)
		}
	})

	t.Run("take one round trip", func(t *testing.T) {
		far, err := testserver.Away(t.Context(), s.Addr, 0)
		require.NoError(t, err)
		t.Cleanup(far.Close)
		session := dialThrough(t, far.Addr)
		before := far.Turns.Load()
		_, err = session.Queries(t.Context(), "DO 1", "DO 2", "DO 3", "DO 4", "DO 5")
		require.NoError(t, err)
		assert.EqualValues(t, 2, far.Turns.Load()-before, "and the first takes one to allow them")
	})

	t.Run("let no later statement bring a second", func(t *testing.T) {
		session := dialThrough(t, s.Addr)
		const two = "DO 1; DO 2"
		for _, run := range []func() error{
			func() error { return session.Exec(t.Context(), two) },
			func() error {
				return session.Stream(t.Context(), []conn.Field{{SQL: "1"}}, "; DO 2", func([]byte) error { return nil })
			},
			func() error {
				_, err := session.QueriesUntilRefused(t.Context(), "DO 1", "DO 2", "DO 3", two, "DO 4")
				return err
			},
		} {
			require.NoError(t, session.Batch(t.Context(), []string{"DO 1", "DO 2"}, func(conn.NextReply) {}))
			assert.EqualValues(t, conn.CodeSyntax, conn.Code(run()))
		}
		assert.ErrorIs(t, session.Batch(t.Context(), []string{"DO 1", two}, func(conn.NextReply) {}), conn.ErrNoBatch)
	})

	t.Run("are given up if a proxy refuses them", func(t *testing.T) {
		const setOption, unknownCommand = 0x1B, 0x7F
		relay := s.Relay(t, "127.0.0.1:0")
		relay.Rewrite.Store(new(func(request []byte) {
			if len(request) == 7 && request[4] == setOption {
				request[4] = unknownCommand
			}
		}))
		session := dialThrough(t, relay.Addr)
		values, err := session.ValuesInTurn(t.Context(), "1", "2", "3")
		require.NoError(t, err)
		assert.Equal(t, []string{"1", "2", "3"}, values)
		assert.False(t, session.CanBatch())
	})
}
