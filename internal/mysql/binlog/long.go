package binlog

// A row of 60 MB in another database must not cost a rewind 60 MB. So a long
// event is held only if its body is needed, and is otherwise checked as it passes.

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// eventSizeAt is where a header has the length of its event.
const eventSizeAt = 9

var errChecksum = errors.New("an event fails its checksum")

// needsBody reports whether more than the start of an event's body will be looked at.
func (r *Reader) needsBody(kind replication.EventType, start []byte) bool {
	if _, hasRows := changeOf(kind); hasRows {
		in := cursor{rest: start}
		m := r.tables[in.fixed(tableIDSize)]
		return r.wanted && m != nil && m.fields != nil
	}
	switch kind {
	case replication.ROWS_QUERY_EVENT, replication.MARIADB_ANNOTATE_ROWS_EVENT, replication.BEGIN_LOAD_QUERY_EVENT, replication.APPEND_BLOCK_EVENT:
		return false
	case replication.QUERY_EVENT, replication.MARIADB_QUERY_COMPRESSED_EVENT, replication.TRANSACTION_PAYLOAD_EVENT:
		return r.wanted
	}
	return true
}

// bodyOf checks an event, and returns its body, or only the start of a long one that is not needed.
func (r *Reader) bodyOf(kind replication.EventType, event conn.LogEvent) ([]byte, error) {
	if event.Rest == nil {
		return r.unwrap(kind, event.Start)
	}
	left := int64(binary.LittleEndian.Uint32(event.Start[eventSizeAt:])) - int64(len(event.Start))
	if left < checksumSize {
		return nil, errMalformed
	}
	if !r.needsBody(kind, event.Start[headerSize:]) {
		return event.Start[headerSize:], r.checkInPassing(event, left)
	}
	r.long = slices.Grow(r.long[:0], len(event.Start)+int(left))
	r.long = append(r.long, event.Start...)
	r.long = r.long[:len(event.Start)+int(left)]
	if _, err := io.ReadFull(event.Rest, r.long[len(event.Start):]); err != nil {
		return nil, err
	}
	return r.unwrap(kind, r.long)
}

// checkInPassing reads the left bytes of an event. Damage to its start could make a wanted table's rows look like another's.
func (r *Reader) checkInPassing(event conn.LogEvent, left int64) error {
	sum := crc32.NewIEEE()
	_, _ = sum.Write(event.Start)
	if _, err := io.CopyN(sum, event.Rest, left-checksumSize); err != nil {
		return err
	}
	var stored [checksumSize]byte
	if _, err := io.ReadFull(event.Rest, stored[:]); err != nil {
		return err
	}
	if r.checksummed && sum.Sum32() != binary.LittleEndian.Uint32(stored[:]) {
		return errChecksum
	}
	return nil
}

// innerStartBytes is how much of an event in a compressed transaction is read before it is known to be needed.
const innerStartBytes = 64 << 10

// readInner reads the body of an event in a compressed transaction, or only the start of a long one that is not needed.
func (r *Reader) readInner(events io.Reader, kind replication.EventType, size int) ([]byte, error) {
	start := min(size, innerStartBytes)
	r.inner = slices.Grow(r.inner[:0], start)[:start]
	if _, err := io.ReadFull(events, r.inner); err != nil || size == start {
		return r.inner, err
	}
	if !r.needsBody(kind, r.inner) {
		_, err := io.CopyN(io.Discard, events, int64(size-start))
		return r.inner, err
	}
	r.inner = slices.Grow(r.inner, size-start)[:size]
	_, err := io.ReadFull(events, r.inner[start:])
	return r.inner, err
}
