package conn

import (
	"context"
	"crypto/tls"
	"database/sql"
	"net"
	"reflect"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// The server sends 16 KiB at a time, and waking for each costs more than
	// hashing it. So once a reply proves long, a short read is followed by a
	// pause in which the kernel gathers more.
	longReply  = 256 << 10
	shortRead  = 192 << 10
	gatherTime = time.Millisecond
)

// socket reads a long reply in few, large pieces. It lies below TLS, which asks for one record at a time.
type socket struct {
	net.Conn
	buffer, unread []byte
	// received counts from the last request.
	received atomic.Int64
	pause    bool
	// sawTLS is set once a TLS handshake has been sent.
	sawTLS bool
	writes atomic.Int64

	// waiting counts the reads and writes that are under way, and transfers those that have ended.
	waiting, transfers atomic.Int64
	// silence, if set, is how long one read may wait.
	silence time.Duration

	// limiter, if set, paces the reads. hurry lifts it, so that a statement that was killed can end.
	limiter *rate.Limiter
	hurry   atomic.Bool
	// metered is not set during a login or a ping, which a tiny rate would time out.
	metered atomic.Bool
}

func dialSocket(ctx context.Context, network, addr string, limiter *rate.Limiter) (*socket, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &socket{Conn: conn, limiter: limiter}, nil
}

func (s *socket) Write(p []byte) (int, error) {
	const tlsHandshake, tlsMajor = 22, 3
	if s.writes.Add(1) == 2 { // the first asks for TLS, or else is the login
		s.sawTLS = len(p) > 5 && p[0] == tlsHandshake && p[1] == tlsMajor
	}
	s.received.Store(0)
	s.waiting.Add(1)
	defer s.endTransfer()
	return s.Conn.Write(p)
}

// expectLongReply follows a request whose reply comes in many small pieces.
func (s *socket) expectLongReply() { s.received.Add(longReply) }

func (s *socket) endTransfer() {
	s.transfers.Add(1)
	s.waiting.Add(-1)
}

func (s *socket) Read(p []byte) (n int, err error) {
	if len(s.unread) == 0 {
		if len(p) >= shortRead || s.received.Load() <= longReply {
			return s.receive(p)
		}
		if s.buffer == nil {
			s.buffer = make([]byte, longReply)
		}
		if n, err = s.receive(s.buffer); n == 0 {
			return 0, err
		}
		s.unread = s.buffer[:n]
	}
	n = copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *socket) receive(p []byte) (int, error) {
	if s.pause && s.received.Load() > longReply {
		// Or the runtime's poller would still wake for each piece.
		setLowWater(s.Conn, socketBytes)
		time.Sleep(gatherTime)
		setLowWater(s.Conn, 1)
	}
	limited := s.limiter != nil && s.metered.Load() && !s.hurry.Load()
	if limited {
		p = p[:min(len(p), s.limiter.Burst())]
	}
	if s.silence > 0 {
		_ = s.SetReadDeadline(time.Now().Add(s.silence)) // a dead socket fails the read below
	}
	s.waiting.Add(1)
	n, err := s.Conn.Read(p)
	s.endTransfer()
	if limited {
		time.Sleep(s.limiter.ReserveN(time.Now(), n).Delay())
	}
	s.received.Add(int64(n))
	// Other systems' Unix sockets hold too little for a pause to gather more.
	_, tcp := s.Conn.(*net.TCPConn)
	s.pause = (tcp || runtime.GOOS == "linux") && n < min(shortRead, len(p))
	return n, err
}

// encrypted returns the TLS connection inside the driver's, or nil. The driver
// does not offer it, and without it every row would go through database/sql.
func encrypted(conn *sql.Conn) (found *tls.Conn) {
	_ = conn.Raw(func(driverConn any) error {
		if v := reflect.Indirect(reflect.ValueOf(driverConn)); v.Kind() == reflect.Struct {
			if field := v.FieldByName("netConn"); field.Kind() == reflect.Interface && !field.IsNil() && field.Elem().Type() == reflect.TypeOf(found) {
				found = (*tls.Conn)(field.Elem().UnsafePointer())
			}
		}
		return nil
	})
	return found
}
