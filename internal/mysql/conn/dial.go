package conn

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/rowproof/rowproof/internal/base/work"
)

const (
	// connectTimeout covers the handshake too, which the driver's own timeout does not.
	connectTimeout = 20 * time.Second
	// mostStrays is how often a connection may reach another server before we give up.
	// A balancer that picks one of three at random misses so often once in 17,000 times.
	mostStrays = 24
	// The server counts a connection for a moment after we have closed it.
	roomWait, roomPause = 3 * time.Second, 50 * time.Millisecond
)

// Dial opens a read-only session of our own. All the sessions of an address are on one server.
func Dial(ctx context.Context, address Address) (*Session, error) {
	return dialKept(ctx, address, roomWait)
}

// DialOptional is like [Dial], for a session that the caller can do without: it does not wait for room.
func DialOptional(ctx context.Context, address Address) (*Session, error) {
	return dialKept(ctx, address, 0)
}

func dialKept(ctx context.Context, address Address, wait time.Duration) (*Session, error) {
	s, err := redial(ctx, wait, func() (*Session, error) { return dial(ctx, address, false) })
	if err != nil {
		return nil, err
	}
	s.followsFuse = true
	s.startKeepAlive(ctx)
	return s, nil
}

// redial connects until it reaches the run's server, and for up to wait while that has no room.
func redial[Conn *Session | *logConn](ctx context.Context, wait time.Duration, connect func() (Conn, error)) (Conn, error) {
	deadline := time.Now().Add(wait)
	for strays := 0; ; {
		conn, err := connect()
		switch {
		case errors.Is(err, ErrOtherServer) && strays < mostStrays:
			strays++
		case Full(err) && time.Now().Before(deadline):
			if err := work.Sleep(ctx, roomPause); err != nil {
				return nil, err
			}
		default:
			return conn, err
		}
	}
}

// dial makes one try. Only a session for a fuse may send several statements at once, outside a batch.
func dial(ctx context.Context, address Address, forFuse bool) (*Session, error) {
	s := newSession(address)
	s.tag = address.run.tag + randomTag()
	config := address.config.Clone()
	config.ParseTime, config.AllowAllFiles = false, false
	config.MultiStatements = forFuse
	config.Logger = &mysql.NopLogger{}
	config.DialFunc = func(ctx context.Context, network, addr string) (_ net.Conn, err error) {
		if s.socket, err = dialSocket(ctx, network, addr, address.limiter); err != nil {
			return nil, err
		}
		return s.socket, nil
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", address, err)
	}
	s.own = sql.OpenDB(connector)

	connecting, cancel := context.WithTimeout(ctx, max(connectTimeout, config.Timeout))
	defer cancel()
	if s.conn, err = s.own.Conn(connecting); err != nil {
		_ = s.own.Close()
		return nil, fmt.Errorf("connect to %s: %w%s", address, err, connectAdvice(address, err))
	}
	if err := s.setUp(connecting); err != nil {
		s.Drop()
		return nil, fmt.Errorf("set up the session on %s: %w", address, err)
	}
	s.socket.metered.Store(true)
	return s, nil
}

func (s *Session) setUp(ctx context.Context) error {
	if secured := encrypted(s.conn); secured != nil {
		s.wire = secured
	} else if !s.socket.sawTLS {
		s.wire = s.socket
	}
	if s.wire != nil && !s.address.compressed() {
		s.packets = &packetReader{socket: s.socket, conn: s.wire}
		s.socket.silence = s.address.ReadTimeout()
	}
	if err := s.configure(ctx); err != nil {
		return err
	}
	if err := s.CheckServer(ctx); err != nil {
		return err
	}
	if s.address.compressed() { // the server may have declined
		rows, err := s.Query(ctx, "SHOW SESSION STATUS LIKE 'Compression'")
		if err != nil {
			return err
		}
		s.compressed = len(rows) == 1 && rows[0][1] == "ON"
	}
	return s.Exec(ctx, "SET SESSION TRANSACTION READ ONLY")
}
