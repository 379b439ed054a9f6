package conn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/rowproof/rowproof/internal/base/work"
)

const (
	comQuit = 0x01
	// fusePause is the rest between two looks at whether a script has begun.
	fusePause = 2 * time.Millisecond
)

// Fuse has the server end a frozen run's statements, and spare a slow one's.
//
// net_write_timeout cannot tell the two apart. The server's write goes on only
// when megabytes have left the sockets' buffers, and a run that is paused,
// throttled or waiting for an upload may not read as much for hours.
//
// So one more connection runs a script that sleeps for a minute, and then kills
// the run's statements. At each beat we queue a new script behind it, and then
// interrupt the old: in that order, one is always counting. While the fuse is
// lit, the sessions lift their net_write_timeout. Otherwise it is a minute.
type Fuse struct {
	address Address
	// victims is the most statements that a script kills.
	victims int
	lit     atomic.Bool

	mu      sync.Mutex
	stop    func()
	session *Session
	// drained is closed when the server has closed the session's connection.
	drained chan struct{}
	scripts int
	// logReader is the id of the connection that reads the binary log, which has no tag.
	logReader uint64
}

// NewFuse returns a fuse, not yet lit, for a run with up to so many sessions. Close it.
func NewFuse(address Address, sessions int) *Fuse {
	address = address.Limited(0)
	address.config = address.config.Clone()
	_ = address.config.Apply(mysql.EnableCompression(false)) // it cannot fail
	f := &Fuse{address: address, victims: sessions}
	address.run.fuse.Store(f)
	return f
}

// Fused reports whether a fuse is lit for the address. The server counts it as a running thread.
func (a Address) Fused() bool {
	f := a.run.fuse.Load()
	return f != nil && f.lit.Load()
}

// Light starts the fuse, unless it has been started. If there is no room for it, call again later.
func (f *Fuse) Light(ctx context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stop != nil || Full(f.renew(ctx)) {
		return
	}
	f.stop = f.address.everyBeat(ctx, func(ctx context.Context) {
		f.mu.Lock()
		defer f.mu.Unlock()
		_ = f.renew(ctx) // the next beat tries again
	})
}

// coverLogReader reports whether the fuse will kill that connection too. f may be nil.
func (f *Fuse) coverLogReader(ctx context.Context, id uint64) bool {
	if f == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.logReader = id
	return f.lit.Load() && f.renew(ctx) == nil
}

// renew starts the count anew. If it fails, the fuse is out.
func (f *Fuse) renew(ctx context.Context) error {
	err := f.tryRenew(ctx)
	if err != nil && f.lit.Load() {
		err = f.tryRenew(ctx) // on a new connection
	}
	f.lit.Store(err == nil)
	return err
}

func (f *Fuse) tryRenew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	err := f.address.oversee(ctx, func(overseer *Session) error { return f.replaceScript(ctx, overseer) })
	if err != nil {
		f.hangUp()
	}
	return err
}

func (f *Fuse) replaceScript(ctx context.Context, overseer *Session) error {
	earlier, err := overseer.runningWithTag(ctx, f.tag())
	if err != nil {
		return err
	}
	if len(earlier) == 0 { // as after a KILL
		f.hangUp()
	}
	if f.session == nil {
		if err := f.connect(ctx); err != nil {
			return err
		}
	}
	f.scripts++
	tag := fmt.Sprintf("%s%d.", f.tag(), f.scripts)
	if err := f.session.sendAhead(comQuery, f.script(tag)); err != nil {
		return err
	}
	if err := interruptAll(ctx, overseer, earlier); err != nil {
		return err
	}
	return f.awaitScript(ctx, overseer, tag)
}

func (f *Fuse) awaitScript(ctx context.Context, overseer *Session, tag string) error {
	deadline := time.Now().Add(cleanupTimeout)
	for pause := fusePause; time.Now().Before(deadline); pause *= 2 {
		if begun, err := overseer.runningWithTag(ctx, tag); err != nil || len(begun) > 0 {
			return err
		}
		if err := work.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return errors.New("the server did not start the statements that put a time limit on the lock")
}

func interruptAll(ctx context.Context, overseer *Session, running []Activity) error {
	for _, activity := range running {
		if err := overseer.Interrupt(ctx, activity); err != nil && Code(err) != codeNoSuchThread {
			return err
		}
	}
	return nil
}

func (f *Fuse) tag() string { return f.address.run.tag + "-fuse" }

// script finds its victims on the server itself, and only when its time has come.
func (f *Fuse) script(tag string) string {
	seconds := f.address.patienceSeconds()
	statements := []string{
		"SET @lit = NOW(6), @victim = 0",
		withTag(tag, "DO SLEEP("+seconds+")"),
		// A sleep also ends if it is interrupted, or its connection closes. The value 2 is refused, which ends the script.
		"SET sql_big_selects = IF(TIMESTAMPDIFF(MICROSECOND, @lit, NOW(6)) > " + seconds + " * 990000, 1, 2)",
	}
	next := fmt.Sprintf("SET @victim = (SELECT MIN(ID) FROM information_schema.PROCESSLIST WHERE ID > @victim AND "+
		"(INFO LIKE '%s%%' OR ID = %d AND COMMAND LIKE 'Binlog Dump%%'))", tagStart+f.address.run.tag, f.logReader)
	for range f.victims {
		statements = append(statements, next, "KILL COALESCE(@victim, CONNECTION_ID())")
	}
	return strings.Join(statements, "; ")
}

func (f *Fuse) connect(ctx context.Context) error {
	s, err := redial(ctx, 0, func() (*Session, error) { return dial(ctx, f.address, true) })
	if err != nil {
		return err
	}
	// Only to keep the sleeps out of the slow query log, so it may be refused.
	_ = s.Exec(ctx, "SET SESSION long_query_time = 3600")
	if s.wire == nil || s.socket.SetDeadline(time.Time{}) != nil {
		s.Drop()
		return errLost
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.Discard, s.wire)
	}()
	f.session, f.drained = s, drained
	return nil
}

func (f *Fuse) hangUp() {
	if f.session != nil {
		f.session.Sever()
		<-f.drained
		f.session.Drop()
		f.session = nil
	}
}

// Close puts the fuse out, even if ctx has ended. f may be nil.
func (f *Fuse) Close(ctx context.Context) {
	if f == nil {
		return
	}
	if f.stop != nil {
		f.stop()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lit.Store(false)
	defer f.hangUp()
	// A script whose connection is closed ends by itself within five seconds.
	if f.session == nil || f.session.sendAhead(comQuit, "") != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	err := f.address.oversee(ctx, func(overseer *Session) error {
		running, err := overseer.runningWithTag(ctx, f.tag())
		if err != nil {
			return err
		}
		return interruptAll(ctx, overseer, running)
	})
	if err == nil {
		select { // or the server would log an aborted connection
		case <-f.drained:
		case <-ctx.Done():
		}
	}
}

// followFuse gives the session the net_write_timeout that suits the fuse as it is now.
func (s *Session) followFuse(ctx context.Context) error {
	fused := s.address.Fused()
	if !s.followsFuse || fused == s.fused || s.address.run.overseer.Load() == s {
		return nil
	}
	_, err := s.conn.ExecContext(ctx, "SET SESSION net_write_timeout = "+s.address.writeTimeout(fused))
	if err == nil {
		s.fused = fused
	}
	return err
}

func (a Address) writeTimeout(fused bool) string {
	if fused {
		return longestTimeout
	}
	return a.patienceSeconds()
}
