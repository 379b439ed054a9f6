package conn

import (
	"context"
	"encoding/binary"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/rowproof/rowproof/internal/base/work"
)

// A process that is frozen, or a machine that is cut off, closes no socket. Its
// read views and table locks would stay, and DDL and then the application would
// queue behind them. So the server is told to drop a session that is silent for
// a minute, and each session speaks several times a minute. A statement that
// is under way cannot be kept like that: see [Fuse].

const (
	// defaultPatience is how long the server waits to hear from us.
	defaultPatience = time.Minute
	// beatsPerPatience leaves a busy machine time to be late with a beat.
	beatsPerPatience = 6

	comStatementClose = 0x19
)

// ErrSuspended marks a connection that was lost while this process did not run.
var ErrSuspended = errors.New("rowproof was suspended, so the server ended its sessions. Run again")

// patienceOf lets the user's own wait_timeout shorten the patience, and never lengthen it.
func patienceOf(waitTimeout string) time.Duration {
	seconds, err := strconv.ParseUint(waitTimeout, 10, 32)
	if err != nil || seconds == 0 {
		return defaultPatience
	}
	return min(time.Duration(seconds)*time.Second, defaultPatience)
}

// Impatient returns the address for sessions that the server drops after less silence than the others.
func (a Address) Impatient(patience time.Duration) Address {
	a.patience = min(a.patience, patience)
	return a
}

// Patience returns how long the server waits to hear from the session.
func (s *Session) Patience() time.Duration { return s.address.patience }

func (a Address) patienceSeconds() string { return strconv.Itoa(int(a.patience.Seconds())) }

// everyBeat calls f until stop is called.
func (a Address) everyBeat(ctx context.Context, f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() {
		for work.Sleep(ctx, a.patience/beatsPerPatience) == nil {
			f(ctx)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func (s *Session) startKeepAlive(ctx context.Context) {
	var watch stallWatch
	var lastStatement int64
	lastBeat := time.Now()
	s.stopKeepAlive = s.address.everyBeat(ctx, func(ctx context.Context) {
		if time.Since(lastBeat) > s.address.patience*3/4 {
			s.suspended.Store(true)
		}
		defer func() { lastBeat = time.Now() }()
		statement := s.statements.Load()
		longRunning := statement == lastStatement
		lastStatement = statement
		switch {
		case s.tryTurn():
			s.ping(ctx)
			s.endTurn()
		case s.socket == nil:
		case watch.silent(s.socket):
			watch.judge(ctx, s)
		case longRunning:
			s.nudge()
		}
	})
}

// ping is a statement, since a proxy would answer the protocol's own ping itself.
func (s *Session) ping(ctx context.Context) {
	if s.broken {
		return
	}
	if s.socket != nil {
		s.socket.metered.Store(false)
		defer s.socket.metered.Store(true)
	}
	ctx, cancel := context.WithTimeout(ctx, s.address.patience)
	defer cancel()
	_, err := s.conn.ExecContext(ctx, "DO 0")
	s.broken = err != nil && Code(err) == 0
	if errors.Is(err, context.DeadlineExceeded) {
		s.stalled.Store(true)
	}
}

// nudge is for a session whose reply we are slow to read. The server may have
// put all of it into the sockets' buffers, and so count the session as idle.
// Closing a prepared statement that does not exist is the one request with no reply.
func (s *Session) nudge() {
	if s.wire != nil && s.sendAhead(comStatementClose, "\x00\x00\x00\x00") != nil {
		s.Sever() // or a throttled reader would spend hours on what the dead connection left
	}
}

// sendAhead sends a request that the server takes up when it has answered the earlier ones.
func (s *Session) sendAhead(command byte, argument string) error {
	packet := binary.LittleEndian.AppendUint32(nil, uint32(len(argument)+1))
	packet = append(append(packet, command), argument...)
	if s.compressed {
		// The three zeros say that this one is sent as it is.
		header := append(binary.LittleEndian.AppendUint32(nil, uint32(len(packet))), 0, 0, 0)
		packet = append(header, packet...)
	}
	// The driver leaves its last deadline on the socket.
	if err := s.socket.SetWriteDeadline(time.Time{}); err != nil {
		return err
	}
	_, err := s.wire.Write(packet)
	return err
}
