package conn

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	comQuery    = 0x03
	markOK      = 0x00
	markEnd     = 0xFE
	markError   = 0xFF
	headerSize  = 4
	fullPacket  = 1<<24 - 1 // a payload this long continues in the next packet
	classicEOF  = 5         // the length of the packet that older servers put before the rows
	socketBytes = 1 << 20
)

var errProtocol = errors.New("the server's reply does not follow the MySQL protocol")

// packetReader runs a query directly on the socket of an idle driver
// connection. Every command restarts the packet sequence, so the driver can
// go on afterwards as long as we read the whole reply.
type packetReader struct {
	socket *socket
	// conn is socket, or TLS on top of it.
	conn net.Conn

	buffer   []byte
	unread   []byte // the part of buffer that is received and not consumed
	joined   []byte // a payload that spans packets
	sequence byte

	// endsColumnsWithEOF is known once hasSeenRows is set.
	hasSeenRows, endsColumnsWithEOF bool
}

func (p *packetReader) query(ctx context.Context, query string, columns int, emit func([]byte) error) error {
	return p.exchange(ctx, comQuery, query, func() error {
		_, err := p.readReply(columns, emit)
		return err
	})
}

// exchange sends a request, and has read take all that the server answers.
func (p *packetReader) exchange(ctx context.Context, command byte, argument string, read func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { _ = p.socket.Close() })
	defer stop()
	defer func() { p.joined = nil }() // an idle session must not hold its longest row
	if err := p.send(command, argument); err != nil {
		return err
	}
	return read()
}

// readReply reads one statement's reply, and reports whether another follows.
func (p *packetReader) readReply(columns int, emit func([]byte) error) (more bool, _ error) {
	payload, err := p.next()
	switch {
	case err != nil:
		return false, err
	case payload[0] == markError:
		return false, serverError(payload)
	case payload[0] == markOK && columns <= 0:
		return hasMore(payload), nil
	}
	if err := p.skipColumns(payload, columns); err != nil {
		return false, err
	}
	return p.readRows(emit)
}

// readRows follows the column definitions.
func (p *packetReader) readRows(emit func([]byte) error) (more bool, _ error) {
	for first := true; ; first = false {
		payload, err := p.next()
		switch {
		case err != nil:
			return false, err
		case payload[0] == markError:
			return false, serverError(payload)
		case payload[0] != markEnd || len(payload) >= fullPacket:
			if err := emit(payload); err != nil {
				return false, err
			}
		case first && len(payload) == classicEOF:
			p.endsColumnsWithEOF = true
		default:
			p.hasSeenRows = true
			return hasMore(payload), nil
		}
	}
}

// hasMore takes a reply's last packet. Either kind has its status after two bytes: a
// count of warnings, or the changed rows and the new id, of which we have none.
func hasMore(last []byte) bool {
	const status, moreResults = 3, 0x08
	return len(last) > status && last[status]&moreResults != 0
}

func (p *packetReader) send(command byte, argument string) error {
	if len(argument)+1 >= fullPacket {
		return errors.New("the query is too long")
	}
	if p.buffer == nil {
		p.buffer = make([]byte, socketBytes)
	}
	p.unread, p.sequence = p.buffer[:0], 1
	packet := binary.LittleEndian.AppendUint32(nil, uint32(len(argument)+1))
	// The driver leaves its last deadline on the socket.
	if err := p.socket.SetDeadline(time.Time{}); err != nil {
		return fmt.Errorf("%w: %w", errLost, err)
	}
	if _, err := p.conn.Write(append(append(packet, command), argument...)); err != nil {
		return fmt.Errorf("%w: %w", errLost, err)
	}
	return nil
}

// skipColumns checks the column count, and reads the column definitions.
func (p *packetReader) skipColumns(counted []byte, columns int) error {
	count := columnCount(counted)
	if count != columns && columns != AnyColumns {
		return errProtocol
	}
	for range count {
		payload, err := p.next()
		if err != nil {
			return err
		}
		if payload[0] == markError {
			return serverError(payload)
		}
	}
	return nil
}

func columnCount(counted []byte) int {
	if counted[0] == 0xFC && len(counted) >= 3 {
		return int(binary.LittleEndian.Uint16(counted[1:]))
	}
	return int(counted[0])
}

// next returns the next payload, which is never empty and is valid until the next call.
func (p *packetReader) next() ([]byte, error) {
	payload, err := p.packet()
	if err == nil && len(payload) == fullPacket {
		if p.joined == nil { // the system backs only what is filled, and each step of growth leaves a copy behind
			p.joined = make([]byte, 0, 4*fullPacket)
		}
		p.joined = append(p.joined[:0], payload...)
		for err == nil && len(payload) == fullPacket {
			payload, err = p.packet()
			if len(payload) > cap(p.joined)-len(p.joined) { // append would grow it by a quarter, and copy it for each packet
				p.joined = append(make([]byte, 0, 2*len(p.joined)), p.joined...)
			}
			p.joined = append(p.joined, payload...)
		}
		payload = p.joined
		if len(p.unread) <= socketBytes { // or an idle session would hold a full packet's room
			p.buffer = make([]byte, socketBytes)
			p.unread = append(p.buffer[:0], p.unread...)
		}
	}
	if err == nil && len(payload) == 0 {
		err = errProtocol
	}
	return payload, err
}

func (p *packetReader) packet() ([]byte, error) {
	if len(p.unread) < headerSize {
		if err := p.fill(headerSize); err != nil {
			return nil, err
		}
	}
	header := binary.LittleEndian.Uint32(p.unread)
	end := headerSize + int(header&fullPacket)
	if len(p.unread) < end {
		if err := p.fill(end); err != nil {
			return nil, err
		}
	}
	payload := p.unread[headerSize:end:end]
	if byte(header>>24) != p.sequence {
		// A server that ends the connection says why out of sequence.
		if end > headerSize && payload[0] == markError {
			return nil, fmt.Errorf("%w: %s", errLost, serverError(payload).Error())
		}
		return nil, errProtocol
	}
	p.unread = p.unread[end:]
	p.sequence++
	return payload, nil
}

// fill reads until need bytes are unread.
func (p *packetReader) fill(need int) error {
	if need > len(p.buffer) {
		p.buffer = make([]byte, max(need, min(2*len(p.buffer), fullPacket+headerSize)))
	}
	have := copy(p.buffer, p.unread)
	for have < need {
		n, err := p.conn.Read(p.buffer[have:])
		have += n
		if err != nil && have < need {
			return fmt.Errorf("%w: %w", errLost, err)
		}
	}
	p.unread = p.buffer[:have]
	return nil
}

func serverError(payload []byte) error {
	if len(payload) < 3 {
		return errProtocol
	}
	err := &mysql.MySQLError{Number: binary.LittleEndian.Uint16(payload[1:])}
	message := payload[3:]
	if len(message) > len(err.SQLState) && message[0] == '#' {
		message = message[1+copy(err.SQLState[:], message[1:]):]
	}
	err.Message = string(message)
	return err
}
