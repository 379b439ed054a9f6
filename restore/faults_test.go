package restore_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/restore"
)

func read(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return content
}

func editManifest(t *testing.T, dir, from, to string) {
	t.Helper()
	name := filepath.Join(dir, "manifest.json")
	text := read(t, name)
	require.Contains(t, string(text), from)
	require.NoError(t, os.WriteFile(name, bytes.ReplaceAll(text, []byte(from), []byte(to)), 0o600))
}

// checkFailsCleanly restores beside a table that is in use, which must be all that is left.
func checkFailsCleanly(t *testing.T, s *testserver.Server, dir string) error {
	t.Helper()
	target := s.Database(t, "CREATE TABLE bystander (id INT); INSERT INTO bystander VALUES (1)")
	before := describe(t, s, target)
	_, err := restore.Run(t.Context(), dir, s.URL(target), restore.Options{})
	require.Error(t, err)
	assert.Equal(t, before, describe(t, s, target))
	return err
}

func TestANameThatIsTakenIsAnErrorBeforeAnyWrite(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		_, dir := snapshotOfScript(t, s, shop)
		for _, script := range []string{
			"CREATE TABLE audit (id INT)",
			"CREATE VIEW bill AS SELECT 1",
			"CREATE TABLE a_outer (id INT)",
			"CREATE PROCEDURE CLEAR() DO 1",
			"CREATE TABLE t (id INT); CREATE TRIGGER second BEFORE INSERT ON t FOR EACH ROW DO 1",
			"CREATE TABLE t (id INT PRIMARY KEY, up INT, CONSTRAINT bill_ibfk_1 FOREIGN KEY (up) REFERENCES t (id))",
		} {
			target := s.Database(t, script)
			before := s.LogEnd(t)
			_, err := restore.Run(t.Context(), dir, s.URL(target), restore.Options{})
			assert.ErrorIs(t, err, restore.ErrExists, script)
			assert.Equal(t, before, s.LogEnd(t), script)
		}
	})
}

func TestADamagedSnapshotLeavesNoTable(t *testing.T) {
	s := fleet.One(t)
	for name, damage := range map[string]func(t *testing.T, dir, part string){
		"a flipped bit": func(t *testing.T, _, part string) {
			content := read(t, part)
			content[30] ^= 1
			require.NoError(t, os.WriteFile(part, content, 0o600))
		},
		"a lost part": func(t *testing.T, _, part string) { require.NoError(t, os.Remove(part)) },
		"another digest": func(t *testing.T, dir, _ string) {
			editManifest(t, dir, "v3:"+strings.Repeat("0", 32), "v3:"+strings.Repeat("1", 32))
		},
	} {
		t.Run(name, func(t *testing.T) {
			db, dir := snapshotOfScript(t, s, shop)
			damage(t, dir, filepath.Join(dir, db, "customer", "part-00000.parquet"))
			assert.ErrorIs(t, checkFailsCleanly(t, s, dir), restore.ErrDamaged)
		})
	}
}

// The definition is edited, to stand for a server that reads it otherwise.
func TestAValueThatTheServerChangesLeavesNoTable(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		eachWayToLoad(t, s, func(t *testing.T) {
			for _, c := range []struct{ from, to, says string }{
				{"`v` varchar(9)", "`v` varchar(2)", "arning"},
				{"`e` enum('a','b')", "`e` enum('a','c')", "warnings"}, // one more than the index 0 explains
				{"`v` varchar(9)", "`v` char(9)", "in `v`"},            // with no warning
				{"`f` float", "`f` float(9,5)", "in `f`"},              // beyond the sixth digit
			} {
				_, dir := snapshotOfScript(t, s, `SET sql_mode = ''; CREATE TABLE fine (id INT); CREATE TABLE t (v VARCHAR(9), e ENUM('a','b'), f FLOAT);
					INSERT INTO t VALUES ('long ', 'none', 1.234567), (NULL, 'b', NULL)`)
				editManifest(t, dir, c.from, c.to)
				err := checkFailsCleanly(t, s, dir)
				assert.ErrorIs(t, err, restore.ErrChanged, c.to)
				assert.ErrorContains(t, err, c.says, c.to)
			}
		})
	})
}

func TestAFullServerLeavesNoTable(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		_, dir := snapshotOfScript(t, s, `CREATE TABLE fine (id INT); CREATE TABLE t (v CHAR(200)) ENGINE=MEMORY;
			INSERT INTO t SELECT n FROM `+testserver.Numbers("n", 2000))
		s.Global(t, "max_heap_table_size", "16384")
		eachWayToLoad(t, s, func(t *testing.T) {
			err := checkFailsCleanly(t, s, dir)
			assert.ErrorContains(t, err, "is full")
			assert.NotErrorIs(t, err, restore.ErrChanged)
		})
	})
}

func TestATableWhoseRowsAreInOthersIsRefused(t *testing.T) {
	s := fleet.One(t)
	_, dir := snapshotOfScript(t, s, "CREATE TABLE part (id INT) ENGINE=MyISAM; CREATE TABLE whole (id INT) ENGINE=MERGE UNION=(part) INSERT_METHOD=LAST")
	assert.ErrorContains(t, checkFailsCleanly(t, s, dir), "MRG_MyISAM")
}

func TestATableThatOnlyLooksLikeOursIsLeft(t *testing.T) {
	s := fleet.One(t)
	_, dir := snapshotOfScript(t, s, "CREATE TABLE t (id INT)")
	stem := "_rowproof_" + strings.Repeat("a", 26)
	target := s.Database(t, "CREATE TABLE "+stem+" (id INT); CREATE TABLE "+stem+"_1 (id INT)")
	mustRestore(t, dir, s.URL(target), restore.Options{})
	assert.Equal(t, []string{stem, stem + "_1", "t"}, tablesIn(t, s, target))
}

func TestAnInterruptedRunRemovesItsStagingTables(t *testing.T) {
	s := fleet.One(t)
	_, dir := snapshotOfScript(t, s, shop)
	target := freeName(t, s)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := restore.Run(ctx, dir, s.URL(target), restore.Options{Progress: func(rowproof.Progress) { cancel() }})
	require.Error(t, err)
	assert.Empty(t, tablesIn(t, s, target))
}

func TestASecondRunLeavesARunningOneAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the lock")
	}
	s := fleet.One(t)
	_, dir := snapshotOfScript(t, s, shop)
	target := s.URL(freeName(t, s))
	var errSecond error
	mustRestore(t, dir, target, restore.Options{Notify: func(string) {
		_, errSecond = restore.Run(t.Context(), dir, target, restore.Options{})
	}})
	assert.ErrorContains(t, errSecond, "another restore")
}

var writes = regexp.MustCompile(`\*/ (CREATE|ALTER|DROP|RENAME|INSERT|LOAD) `)

// killAfter gives an address of the server. Once so many writes have gone to it, every connection
// ends and no new one is taken, which is all that a server sees of a process that is killed.
//
// finish waits for the server to end those connections, and gives the number of writes. Until then the
// server may still be running the last one, and MySQL 5.7 lists the tables as a RENAME has them midway.
func killAfter(t *testing.T, s *testserver.Server, count int) (addr string, finish func() (sent int)) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	alive, kill := context.WithCancel(t.Context())
	context.AfterFunc(alive, func() { _ = listener.Close() })
	var relays sync.WaitGroup
	var sent atomic.Int64
	finish = func() int {
		kill()
		relays.Wait()
		return int(sent.Load())
	}
	t.Cleanup(func() { finish() })
	relay := func(client net.Conn) {
		defer func() { _ = client.Close() }()
		server, err := new(net.Dialer).DialContext(alive, "tcp", s.Addr)
		if err != nil {
			return
		}
		defer func() { _ = server.(*net.TCPConn).CloseWrite() }()
		_ = server.SetDeadline(time.Now().Add(time.Minute))
		context.AfterFunc(alive, func() { _ = client.Close() })
		relays.Go(func() {
			_, _ = io.Copy(client, server)
			_, _ = io.Copy(io.Discard, server)
			_ = server.Close()
		})
		request := make([]byte, 1<<16)
		for alive.Err() == nil {
			n, err := client.Read(request)
			if err != nil {
				return
			}
			if writes.Match(request[:n]) && sent.Add(1) == int64(count) {
				kill()
				_ = client.Close()
			}
			_, _ = server.Write(request[:n])
		}
	}
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { relay(client) })
		}
	})
	return listener.Addr().String(), finish
}

func TestAKillAtAnyMomentLeavesNoTableThatLooksFinished(t *testing.T) {
	skipIfShort(t)
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db, dir := snapshotOfScript(t, s, shop)
		original := describe(t, s, db)
		restoreUntil := func(target string, count int) (sent int, err error) {
			addr, finish := killAfter(t, s, count)
			_, err = restore.Run(t.Context(), dir, "mysql://root@"+addr+"/"+target+"?ssl-mode=DISABLED", restore.Options{Threads: 1})
			return finish(), err
		}
		all, err := restoreUntil(freeName(t, s), -1)
		require.NoError(t, err)
		require.Greater(t, all, 20)

		// The last write removes the claim, after which the restore is finished.
		for before := range all - 1 {
			target := freeName(t, s)
			_, err := restoreUntil(target, all-1-before)
			require.Error(t, err)
			named := slices.DeleteFunc(tablesIn(t, s, target), func(name string) bool { return strings.HasPrefix(name, "_rowproof_") })
			if len(named) > 0 {
				assert.Subset(t, named, []string{"audit", "bill", "customer"})
				assert.Equal(t, []string{"2|2"}, query(t, s, `SELECT COUNT(*), (SELECT COUNT(*) FROM %s.bill)
					FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = '%[1]s' AND EVENT_OBJECT_TABLE = 'bill'`, target))
			}
			mustRestore(t, dir, s.URL(target), restore.Options{})
			assert.Equal(t, original, describe(t, s, target), "killed %d writes before the end", before+1)
		}
	})
}

func TestARerunDoesNotVouchForTablesThatWereWrittenSince(t *testing.T) {
	s := fleet.One(t)
	_, dir := snapshotOfScript(t, s, "CREATE TABLE t (id INT); CREATE TABLE u (id INT); CREATE VIEW v AS SELECT * FROM u")
	target := freeName(t, s)
	opts := restore.Options{Scope: rowproof.Scope{Exclude: []string{"u"}}}
	_, err := restore.Run(t.Context(), dir, s.URL(target), opts)
	require.Error(t, err, "the view lacks its table")

	s.Exec(t, "USE "+target+"; CREATE TABLE u (id INT); INSERT INTO t VALUES (1)")
	_, err = restore.Run(t.Context(), dir, s.URL(target), opts)
	assert.ErrorIs(t, err, restore.ErrExists)
	assert.Equal(t, []string{"1"}, query(t, s, "SELECT * FROM %s.t", target))
}
