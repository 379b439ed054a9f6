package guard

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// probeTables is how many tables one look asks about, well below the 61 of a join.
const probeTables = 50

// locks is which tables our sessions hold a metadata lock on. DDL waits for
// such a lock, and every later query on the table waits for the DDL.
type locks struct {
	// scanning keeps a scan from ending, and its session from starting another, while it is being killed.
	scanning sync.Mutex
	scans    map[*conn.Session]*Scan
	// kept are the tables that MariaDB sessions have read. It holds those locks until the snapshot ends.
	kept []string
	turn int
	// yielded are the tables that have been given up.
	yielded map[string]*history.Released
	// others counts our statements that are not scans.
	others int
}

func newLocks() locks {
	return locks{scans: make(map[*conn.Session]*Scan), yielded: make(map[string]*history.Released)}
}

// Scan is a session's reading of one table.
type Scan struct {
	guard *Guard
	// interrupted is closed when it is killed.
	interrupted chan struct{}
	table       string
	killed      bool
}

// Check reports whether the scan has been killed. Its remaining rows must then
// be dropped, and it will fail. With mayPause, it first waits out any pause.
func (s *Scan) Check(ctx context.Context, mayPause bool) (killed bool, err error) {
	if mayPause {
		err = s.guard.wait(ctx, s.interrupted)
	}
	select {
	case <-s.interrupted:
		return true, err
	default:
		return false, err
	}
}

// Scan runs f, which reads a table through s. table is its quoted name.
func (g *Guard) Scan(s *conn.Session, table string, f func(*Scan) error) error {
	return g.follow(s, table, func(scan *Scan) error {
		g.Touch(s, table)
		return f(scan)
	})
}

// ScanBriefly is like Scan, for a short read that soon gives up on another session's lock. It has then held none.
func (g *Guard) ScanBriefly(s *conn.Session, table string, f func() error) error {
	return g.follow(s, table, func(*Scan) error {
		err := f()
		if conn.Code(err) != conn.CodeLockTimeout {
			g.Touch(s, table)
		}
		return err
	})
}

func (g *Guard) follow(s *conn.Session, table string, f func(*Scan) error) error {
	scan := &Scan{guard: g, interrupted: make(chan struct{}), table: table}
	if g == nil {
		return f(scan)
	}
	g.scanning.Lock()
	if released := g.yielded[table]; released != nil {
		g.scanning.Unlock()
		return released
	}
	g.scans[s] = scan
	g.scanning.Unlock()

	err := f(scan)

	g.scanning.Lock()
	defer g.scanning.Unlock()
	if delete(g.scans, s); scan.killed {
		return g.yielded[table]
	}
	return err
}

// Touch says that a session reads a table inside its snapshot.
func (g *Guard) Touch(s *conn.Session, table string) {
	if g == nil || !s.MariaDB {
		return
	}
	g.scanning.Lock()
	defer g.scanning.Unlock()
	if !slices.Contains(g.kept, table) {
		g.kept = append(g.kept, table)
	}
}

// Busy says that one more statement of ours runs, until done is called.
func (g *Guard) Busy() (done func()) {
	count := func(n int) {
		if g != nil {
			g.scanning.Lock()
			defer g.scanning.Unlock()
			g.others += n
		}
	}
	count(1)
	return func() { count(-1) }
}

func (g *Guard) running() int {
	g.scanning.Lock()
	defer g.scanning.Unlock()
	count := len(g.scans) + g.others
	if g.address.Fused() {
		count++
	}
	return count
}

// suspects gives the tables that are being read, and in turn some of those that were.
func (g *Guard) suspects() (tables []string) {
	g.scanning.Lock()
	defer g.scanning.Unlock()
	for _, scan := range g.scans {
		tables = append(tables, scan.table)
	}
	for range min(len(g.kept), probeTables) {
		g.turn = (g.turn + 1) % len(g.kept)
		tables = append(tables, g.kept[g.turn])
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}

// blocked reports whether a new reader of any of the tables would have to wait.
// That takes no privilege, unlike a look at other users' threads.
func (g *Guard) blocked(ctx context.Context, tables ...string) (bool, error) {
	probes := []string{"SELECT 1"}
	for _, table := range tables {
		probes = append(probes, "SELECT 1 FROM "+table+" WHERE FALSE")
	}
	_, err := g.session.Query(ctx, strings.Join(probes, " UNION ALL "))
	if code := conn.Code(err); code != 0 { // a table that is gone fails its own scan
		return code == conn.CodeLockTimeout, nil
	}
	return false, err
}

func (g *Guard) yieldToDDL(ctx context.Context) error {
	tables := g.suspects()
	if some, err := g.blocked(ctx, tables...); !some || err != nil {
		return err
	}
	for _, table := range tables {
		if len(tables) > 1 {
			if blocked, err := g.blocked(ctx, table); err != nil {
				return err
			} else if !blocked {
				continue
			}
		}
		if err := g.yield(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

// yield ends the scans that hold a table which someone is waiting for.
func (g *Guard) yield(ctx context.Context, table string) error {
	g.scanning.Lock()
	defer g.scanning.Unlock()
	running, err := g.session.Watch(ctx, slices.Collect(maps.Keys(g.scans))...)
	if err != nil {
		return err
	}
	released := history.Yielded(table)
	held := slices.Contains(g.kept, table)
	for s, scan := range g.scans {
		switch activity, runs := running[s]; {
		case scan.table != table:
		case activity.Waiting: // it is behind that lock too, and in nobody's way
			held = false
		case s.MariaDB:
		case scan.killed: // it has not ended, as when its rows go to a store that has stalled
			s.Sever()
		default:
			scan.killed, g.yielded[table] = true, released
			close(scan.interrupted)
			// Even if the server has sent it all, the lock lasts until we have read it.
			if s.Hurry(); runs {
				err = g.session.Interrupt(ctx, activity)
			}
		}
	}
	if held {
		g.release(released)
	}
	return err
}
