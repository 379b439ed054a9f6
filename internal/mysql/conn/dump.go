package conn

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/client"
	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"
)

const (
	comBinlogDump = 0x12
	// dumpNonBlocking makes the server end the stream at the log's end.
	dumpNonBlocking = 1
	// dumpServerID is that of no replica. A server ends any other stream that
	// has the id of a new one, unless the id is 0.
	dumpServerID = 0
	// dumpSettings accept checksums, and ask MariaDB for its GTID events.
	dumpSettings = "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = 4"
)

// LogEvent is an event of the binary log. It is valid only during the call that gets it.
type LogEvent struct {
	// Start is all of it, unless it is longer than a megabyte. Rest is then set, and need not be read.
	Start []byte
	Rest  io.Reader
}

// DumpLog passes each event of the binary log to emit, from a file and an
// offset to the log's end or emit's first error.
func DumpLog(ctx context.Context, address Address, file string, offset uint32, emit func(LogEvent) error) error {
	stream, err := DialLog(ctx, address)
	if err != nil {
		return err
	}
	defer stream.Close()
	return stream.Dump(ctx, file, offset, emit)
}

// LogStream is a connection that is ready to ask for the binary log, once.
type LogStream struct{ conn *logConn }

// DialLog does the part of [DumpLog] that comes before its request. Close the stream.
func DialLog(ctx context.Context, address Address) (*LogStream, error) {
	conn, err := redial(ctx, roomWait, func() (*logConn, error) { return dialLog(ctx, address) })
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("connect to %s: %w", address, err))
	}
	conn.socket.metered.Store(true)
	// The server has no reason to keep this stream waiting.
	conn.socket.silence = max(address.patience, address.ReadTimeout())
	return &LogStream{conn}, nil
}

// Close ends the connection.
func (s *LogStream) Close() { s.conn.close() }

// Dump does the rest of [DumpLog].
func (s *LogStream) Dump(ctx context.Context, file string, offset uint32, emit func(LogEvent) error) (err error) {
	conn := s.conn
	defer context.AfterFunc(ctx, conn.close)()

	request := binary.LittleEndian.AppendUint32(nil, offset)
	request = binary.LittleEndian.AppendUint16(request, dumpNonBlocking)
	request = binary.LittleEndian.AppendUint32(request, dumpServerID)
	packets := &packetReader{socket: conn.socket, conn: conn.client.Conn.Conn}
	for err = packets.send(comBinlogDump, string(request)+file); err == nil; {
		var payload []byte
		var rest io.Reader
		switch payload, rest, err = packets.nextStart(); {
		case err != nil:
		case payload[0] == markError:
			err = serverError(payload)
		case payload[0] == markEnd:
			return nil
		default:
			err = emit(LogEvent{Start: payload[1:], Rest: rest})
		}
		if err == nil && rest != nil {
			_, err = io.Copy(io.Discard, rest)
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = ErrStalled
	}
	return cmp.Or(ctx.Err(), err)
}

// logConn is a connection through go-mysql, which unlike the driver gives it up after the login.
type logConn struct {
	socket *socket
	client *client.Conn
}

func (c *logConn) close() { _ = c.socket.Close() }

func dialLog(ctx context.Context, address Address) (*logConn, error) {
	config := address.config
	ctx, cancel := context.WithTimeout(ctx, max(connectTimeout, config.Timeout))
	defer cancel()
	socket, err := dialSocket(ctx, config.Net, config.Addr, address.limiter)
	if err != nil {
		return nil, err
	}
	c := &logConn{socket: socket}
	defer context.AfterFunc(ctx, c.close)()
	dial := func(context.Context, string, string) (net.Conn, error) { return socket, nil }
	c.client, err = client.ConnectWithDialer(ctx, config.Net, config.Addr, config.User, config.Passwd, "", dial, func(c *client.Conn) error {
		c.SetTLSConfig(config.TLS)
		c.SetAttributes(map[string]string{"program_name": programName})
		return nil
	})
	mayLackTLS := err != nil && config.TLS != nil && config.AllowFallbackToPlaintext && !socket.sawTLS
	if err == nil {
		err = c.setUp(ctx, address)
	}
	if err == nil {
		return c, nil
	}
	c.close()
	if refusal, is := errors.AsType[*gomysql.MyError](err); is {
		return nil, &mysql.MySQLError{Number: refusal.Code, Message: refusal.Message}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, ErrStalled
	}
	if !mayLackTLS {
		return nil, err
	}
	address.config = config.Clone()
	address.config.TLS = nil
	return dialLog(ctx, address)
}

func (c *logConn) setUp(ctx context.Context, address Address) error {
	if _, err := c.query(ctx, dumpSettings+", @@session.wait_timeout = "+address.patienceSeconds()); err != nil {
		return err
	}
	if err := address.run.checkServer(ctx, c.query); err != nil {
		return err
	}
	row, err := oneRow(ctx, c.query, "SELECT CONNECTION_ID() AS id")
	if err != nil {
		return err
	}
	id, err := strconv.ParseUint(row[0], 10, 64)
	if err != nil {
		return errProtocol
	}
	fused := address.run.fuse.Load().coverLogReader(ctx, id)
	_, err = c.query(ctx, "SET SESSION net_write_timeout = "+address.writeTimeout(fused))
	return err
}

// query is a querier. The end of dialLog's context closes the socket.
func (c *logConn) query(_ context.Context, statement string) ([][]string, error) {
	result, err := c.client.Execute(statement)
	if err != nil || result.Resultset == nil {
		return nil, err
	}
	rows := make([][]string, result.RowNumber())
	for i := range rows {
		for column := range result.ColumnNumber() {
			value, err := result.GetString(i, column)
			if err != nil {
				return nil, err
			}
			rows[i] = append(rows[i], strings.Clone(value))
		}
	}
	return rows, nil
}
