// Package binlog reads a server's binary log as transactions, statements and
// row images, and prints the images in the row form of a scan.
//
// go-mysql supplies the login, the names of the events and their rarer
// formats. Row events are decoded here: they are the hot path, and go-mysql's
// values for them are boxed and, for JSON, lossy.
package binlog

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"

	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

const (
	headerSize   = replication.EventHeaderSize
	checksumSize = replication.BinlogChecksumLength
	pauseStep    = 1 << 20
	// A server reports its log's end before it has synced it and will send it.
	syncWait, syncPause = 30 * time.Second, 20 * time.Millisecond
)

// Boundary is a place between transactions.
type Boundary struct {
	At gtid.Coordinate
	// Time is that of the event that follows, by the server's clock. It is
	// zero if that may be another server's clock, or one that a session set.
	Time time.Time
	// Stamp is the event's own time, in whole seconds. A session can set it, and it is when the last statement began.
	Stamp time.Time
	// Transaction is set if one begins here. GTID is its own, if it has one.
	Transaction bool
	GTID        gtid.ID
}

// When gives the best time that the log has for the transaction that begins.
func (b *Boundary) When() time.Time {
	if b.Time.IsZero() {
		return b.Stamp
	}
	return b.Time
}

// Handler takes what the log holds, in order. Its arguments are valid only during the call.
type Handler interface {
	// Boundary says whether the transaction that begins, if any, is wanted.
	Boundary(Boundary) (wanted bool, err error)
	// Columns describes a table whose rows are wanted, and is nil for any other.
	Columns(schema, table string) []Column
	Rows(*Rows) error
	Statement(*Statement)
	// Incident and Unknown say that the log may lack changes to any table.
	Incident(at gtid.Coordinate)
	Unknown(at gtid.Coordinate, eventType byte)
}

// Dump passes a log's events to emit as a server sends them to a replica, from
// a file and an offset to the log's end or emit's first error.
type Dump func(ctx context.Context, file string, offset uint32, emit func(conn.LogEvent) error) error

// FromServer returns the [Dump] of a server's log. Each call of it makes a connection.
func FromServer(address conn.Address) Dump {
	return func(ctx context.Context, file string, offset uint32, emit func(conn.LogEvent) error) error {
		return conn.DumpLog(ctx, address, file, offset, emit)
	}
}

// Reader reads a log forward, in as many steps as its caller likes.
type Reader struct {
	// Pause, if set, is called after each pauseStep bytes, and may wait.
	Pause func(context.Context) error

	dump    Dump
	mariaDB bool
	handler Handler
	// at is the end of the last event. During an event, it is still that event's start.
	at     gtid.Coordinate
	wanted bool

	checksummed bool
	tables      map[uint64]*tableMap
	rows        Rows
	zstd        *zstd.Decoder
	// long and inner hold an event that is not in the connection's buffer, and one of a compressed transaction.
	long, inner []byte
	// lastID spares the text of each GTID, which seldom changes.
	lastID     gtid.ID
	lastSource [16]byte
}

// NewReader returns a reader that stands at from, a boundary. Close it.
func NewReader(dump Dump, mariaDB bool, from gtid.Coordinate, handler Handler) *Reader {
	return &Reader{dump: dump, mariaDB: mariaDB, at: from, handler: handler, tables: make(map[uint64]*tableMap)}
}

// At returns the end of the last event that was read.
func (r *Reader) At() gtid.Coordinate { return r.at }

// Close frees the reader's buffers.
func (r *Reader) Close() {
	if r.zstd != nil {
		r.zstd.Close()
	}
}

var (
	errArrived   = errors.New("the end is reached")
	errMalformed = errors.New("an event is malformed")
)

// ReadTo passes the handler all that lies before end.
func (r *Reader) ReadTo(ctx context.Context, end gtid.Coordinate) error {
	for deadline := time.Now().Add(syncWait); r.at.Compare(end) < 0; time.Sleep(syncPause) {
		from := r.at
		// go-mysql's decoders trust their input.
		switch err := work.Guard(func() error { return r.readDump(ctx, end) }); {
		case errors.Is(err, errArrived):
			return nil
		case err != nil:
			return fmt.Errorf("at %s: %w", r.at, err)
		case r.at != from:
			deadline = time.Now().Add(syncWait)
		case time.Now().After(deadline):
			return fmt.Errorf("the server sends its log only up to %s, and says that it ends at %s", r.at, end)
		}
	}
	return nil
}

// ReadSent is like ReadTo, but stops at what the server will send just now, and returns where.
func (r *Reader) ReadSent(ctx context.Context, end gtid.Coordinate) (gtid.Coordinate, error) {
	if r.at.Compare(end) >= 0 {
		return r.at, nil
	}
	err := work.Guard(func() error { return r.readDump(ctx, end) })
	if err != nil && !errors.Is(err, errArrived) {
		return r.at, fmt.Errorf("at %s: %w", r.at, err)
	}
	return r.at, nil
}

func (r *Reader) readDump(ctx context.Context, end gtid.Coordinate) error {
	resume, unpaused := r.at, 0
	if r.checksummed = false; r.at.Offset > math.MaxUint32 { // more than the request can hold
		r.at.Offset = gtid.FirstOffset
	}
	return r.dump(ctx, r.at.File, uint32(r.at.Offset), func(sent conn.LogEvent) error {
		event := sent.Start
		if len(event) < headerSize {
			return errMalformed
		}
		unpaused += int(binary.LittleEndian.Uint32(event[eventSizeAt:]))
		if unpaused >= pauseStep && r.Pause != nil {
			if unpaused = 0; r.Pause(ctx) != nil {
				return context.Canceled
			}
		}
		kind, next := replication.EventType(event[4]), r.at
		body, err := r.bodyOf(kind, sent)
		switch low := uint64(binary.LittleEndian.Uint32(event[13:])); {
		case err != nil:
			return err
		case kind == replication.ROTATE_EVENT && len(body) > 8:
			next = gtid.Coordinate{File: string(body[8:]), Offset: binary.LittleEndian.Uint64(body)}
		case low == 0: // the server made it up for this stream, or did not know its place
		default:
			// A header has only the low half of an offset.
			step := uint32(low - r.at.Offset)
			if next.Offset += uint64(step); step > math.MaxInt32 {
				return errors.New("an event is out of place")
			}
		}
		if r.at.Offset >= resume.Offset || r.at.File != resume.File {
			if err := r.dispatch(kind, event[:headerSize], body, next != r.at); err != nil {
				return err
			}
		}
		if r.at = next; r.at.Offset >= end.Offset && r.at.File == end.File {
			return errArrived
		}
		return nil
	})
}

// unwrap checks an event's checksum, and returns what lies between it and the header.
func (r *Reader) unwrap(kind replication.EventType, event []byte) ([]byte, error) {
	end := len(event) - checksumSize
	switch {
	case kind == replication.FORMAT_DESCRIPTION_EVENT && end > headerSize:
		// Its own checksum does not cover the flag that marks a file as open.
		r.checksummed = event[end-1] == replication.BINLOG_CHECKSUM_ALG_CRC32
		clear(r.tables)
	case !r.checksummed:
		end = len(event)
	case end < headerSize || crc32.ChecksumIEEE(event[:end]) != binary.LittleEndian.Uint32(event[end:]):
		return nil, errChecksum
	}
	return event[headerSize:end], nil
}

// Began returns when the server began a file of its log.
func Began(ctx context.Context, address conn.Address, file string) (began time.Time, err error) {
	err = conn.DumpLog(ctx, address, file, gtid.FirstOffset, func(sent conn.LogEvent) error {
		event := sent.Start
		if len(event) < headerSize || replication.EventType(event[4]) != replication.FORMAT_DESCRIPTION_EVENT {
			return nil
		}
		began = time.Unix(int64(binary.LittleEndian.Uint32(event)), 0)
		return errArrived
	})
	if errors.Is(err, errArrived) {
		err = nil
	}
	return began, err
}
