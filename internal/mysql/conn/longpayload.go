package conn

import (
	"encoding/binary"
	"io"
	"slices"
)

// headBytes is how much of a long payload comes at once.
const headBytes = 4 << 10

// nextStart is like next, but of a payload that the buffer cannot hold it gives only the start.
// The caller must then read rest to its end before it asks for another.
func (p *packetReader) nextStart() (start []byte, rest io.Reader, err error) {
	if len(p.unread) < headerSize {
		if err := p.fill(headerSize); err != nil {
			return nil, nil, err
		}
	}
	if length := int(binary.LittleEndian.Uint32(p.unread) & fullPacket); headerSize+length <= socketBytes {
		start, err = p.next()
		return start, nil, err
	}
	rest = &longPayload{packets: p, continues: true}
	p.joined = slices.Grow(p.joined[:0], headBytes)[:headBytes]
	_, err = io.ReadFull(rest, p.joined)
	return p.joined, rest, err
}

// longPayload reads one payload, across its packets, through the reader's own buffer.
type longPayload struct {
	packets *packetReader
	// left is how much of the current packet is unread. continues is set if another follows it.
	left      int
	continues bool
}

func (l *longPayload) Read(into []byte) (int, error) {
	p := l.packets
	for l.left == 0 {
		if !l.continues {
			return 0, io.EOF
		}
		if err := l.startPacket(); err != nil {
			return 0, err
		}
	}
	if len(p.unread) == 0 {
		if err := p.fill(1); err != nil {
			return 0, err
		}
	}
	n := copy(into, p.unread[:min(l.left, len(p.unread))])
	p.unread = p.unread[n:]
	l.left -= n
	return n, nil
}

func (l *longPayload) startPacket() error {
	p := l.packets
	if len(p.unread) < headerSize {
		if err := p.fill(headerSize); err != nil {
			return err
		}
	}
	header := binary.LittleEndian.Uint32(p.unread)
	if byte(header>>24) != p.sequence {
		return errProtocol
	}
	p.sequence++
	p.unread = p.unread[headerSize:]
	l.left = int(header & fullPacket)
	l.continues = l.left == fullPacket
	return nil
}
