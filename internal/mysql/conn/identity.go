package conn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// ErrOtherServer marks a connection that did not reach the server that the address's first one did.
var ErrOtherServer = errors.New("the server is not the one that the run began on")

// identity tells one running server from any other. No one setting does:
// MariaDB servers can share a server_id, and clones of a MySQL a server_uuid.
type identity struct {
	// settings begin with the host's name and the port.
	settings []string
	// The server started between these two seconds, by its own clock.
	earliest, latest int64
}

// querier runs a query on one connection, and returns its rows.
type querier func(ctx context.Context, query string) ([][]string, error)

func identify(ctx context.Context, query querier) (*identity, error) {
	asked := time.Now()
	// MariaDB passes over a comment for MySQL 5.7.
	// The path is in hex, since the connections' character sets differ.
	before, err := oneRow(ctx, query, "SELECT UNIX_TIMESTAMP(), @@hostname, @@port, HEX(@@datadir), @@server_id /*!50700 , @@server_uuid */ LIMIT 1")
	if err != nil {
		return nil, err
	}
	uptime, err := oneRow(ctx, query, "SHOW GLOBAL STATUS LIKE 'Uptime'")
	if err != nil {
		return nil, err
	}
	first, errFirst := strconv.ParseInt(before[0], 10, 64)
	last := first + int64(time.Since(asked)/time.Second) + 1
	seconds, errSeconds := strconv.ParseInt(uptime[len(uptime)-1], 10, 64)
	if len(before) < 3 || errors.Join(errFirst, errSeconds) != nil {
		return nil, errProtocol
	}
	return &identity{settings: before[1:], earliest: first - seconds, latest: last - seconds}, nil
}

func oneRow(ctx context.Context, query querier, statement string) ([]string, error) {
	rows, err := query(ctx, statement)
	if err == nil && (len(rows) != 1 || len(rows[0]) == 0) {
		err = errProtocol
	}
	if err != nil {
		return nil, fmt.Errorf("ask which server it is: %w", err)
	}
	return rows[0], nil
}

func (id *identity) String() string { return id.settings[0] + ":" + id.settings[1] }

// checkServer fails unless a connection is to the run's server. The first connection decides which that is.
func (r *run) checkServer(ctx context.Context, query querier) error {
	found, err := identify(ctx, query)
	if err != nil {
		return err
	}
	r.server.CompareAndSwap(nil, found)
	first := r.server.Load()
	switch {
	case !slices.Equal(found.settings, first.settings):
		return fmt.Errorf("%w: the address led to %s, and then to %s. Name one server, not a balancer", ErrOtherServer, first, found)
	case found.latest < first.earliest || found.earliest > first.latest:
		return fmt.Errorf("%w: %s was restarted, or replaced by a copy. Run again", ErrOtherServer, first)
	}
	return nil
}

// CheckServer fails unless the session is still on its address's server. A
// proxy may choose a server for each transaction, so ask inside the one that matters.
func (s *Session) CheckServer(ctx context.Context) error {
	return s.address.run.checkServer(ctx, s.Query)
}

// OnServerOf returns the address, held to the very server that other has reached.
func (a Address) OnServerOf(other Address) Address {
	a.run = newRun()
	a.run.server.Store(other.run.server.Load())
	return a
}
