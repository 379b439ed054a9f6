package binlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"

	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// dispatch handles one event. inFile is unset for one that the server made up for the stream.
func (r *Reader) dispatch(kind replication.EventType, header, body []byte, inFile bool) (err error) {
	switch kind {
	case replication.GTID_EVENT, replication.ANONYMOUS_GTID_EVENT, replication.GTID_TAGGED_LOG_EVENT, replication.MARIADB_GTID_EVENT:
		b := Boundary{At: r.at, Transaction: true, Stamp: time.Unix(int64(binary.LittleEndian.Uint32(header)), 0)}
		if b.GTID, b.Time, err = r.identify(kind, header, body); err == nil {
			r.wanted, err = r.handler.Boundary(b)
		}
	case replication.FORMAT_DESCRIPTION_EVENT, replication.ROTATE_EVENT, replication.STOP_EVENT, replication.PREVIOUS_GTIDS_EVENT,
		replication.MARIADB_GTID_LIST_EVENT, replication.MARIADB_BINLOG_CHECKPOINT_EVENT, replication.MARIADB_START_ENCRYPTION_EVENT:
		if b := (Boundary{At: r.at}); inFile {
			if seconds := binary.LittleEndian.Uint32(header); seconds != 0 && kind == replication.FORMAT_DESCRIPTION_EVENT {
				b.Time = time.Unix(int64(seconds), 0)
			}
			r.wanted, err = r.handler.Boundary(b)
		}
	case replication.INCIDENT_EVENT:
		r.handler.Incident(r.at)
	default:
		if r.wanted {
			err = r.content(kind, header, body)
		}
	}
	return err
}

func (r *Reader) identify(kind replication.EventType, header, body []byte) (id gtid.ID, committed time.Time, err error) {
	if kind == replication.MARIADB_GTID_EVENT {
		var event replication.MariadbGTIDEvent
		err = event.Decode(body)
		source := [16]byte(binary.LittleEndian.AppendUint32(append(make([]byte, 8, 16), header[5:9]...), event.GTID.DomainID))
		if source != r.lastSource || r.lastID.Stream == "" {
			r.lastID.Stream = strconv.FormatUint(uint64(event.GTID.DomainID), 10)
			r.lastID.Server, r.lastSource = strconv.FormatUint(uint64(binary.LittleEndian.Uint32(header[5:])), 10), source
		}
		return gtid.ID{Stream: r.lastID.Stream, Server: r.lastID.Server, Number: event.GTID.SequenceNumber}, committed, err
	}
	var event replication.GtidTaggedLogEvent
	if kind == replication.GTID_TAGGED_LOG_EVENT {
		err = event.Decode(body)
	} else {
		err = event.GTIDEvent.Decode(body)
	}
	if event.ImmediateCommitTimestamp != 0 {
		committed = time.UnixMicro(int64(event.ImmediateCommitTimestamp))
	}
	if err != nil || kind == replication.ANONYMOUS_GTID_EVENT {
		return id, committed, err
	}
	if source := [16]byte(event.SID); source != r.lastSource || r.lastID.Stream == "" {
		r.lastID.Stream, r.lastSource = string((&mysqltext.Value{Kind: mysqltext.UUIDValue, Bytes: event.SID}).AppendNatural(nil)), source
	}
	if id = (gtid.ID{Stream: r.lastID.Stream, Number: uint64(event.GNO)}); event.Tag != "" {
		id.Stream += ":" + event.Tag
	}
	return id, committed, nil
}

// content handles an event inside a transaction.
func (r *Reader) content(kind replication.EventType, header, body []byte) error {
	if change, hasRows := changeOf(kind); hasRows {
		return r.readRows(kind, change, body)
	}
	switch kind {
	case replication.TABLE_MAP_EVENT:
		return r.mapTable(body)
	case replication.QUERY_EVENT, replication.MARIADB_QUERY_COMPRESSED_EVENT:
		return r.readQuery(header, body, kind == replication.MARIADB_QUERY_COMPRESSED_EVENT)
	case replication.XID_EVENT:
		r.handler.Statement(&Statement{At: r.at, Effect: Commit})
	case replication.XA_PREPARE_LOG_EVENT:
		if onePhase := len(body) > 0 && body[0] != 0; onePhase {
			r.handler.Statement(&Statement{At: r.at, Effect: Commit})
		} else {
			r.handler.Statement(&Statement{At: r.at, Effect: PrepareXA})
		}
	case replication.EXECUTE_LOAD_QUERY_EVENT:
		r.handler.Statement(&Statement{At: r.at, Effect: ChangeRows, Verb: "LOAD DATA"})
	case replication.TRANSACTION_PAYLOAD_EVENT:
		return r.readPayload(body)
	case replication.INTVAR_EVENT, replication.RAND_EVENT, replication.USER_VAR_EVENT, replication.BEGIN_LOAD_QUERY_EVENT,
		replication.APPEND_BLOCK_EVENT, replication.DELETE_FILE_EVENT, // these serve a statement that follows
		replication.ROWS_QUERY_EVENT, replication.MARIADB_ANNOTATE_ROWS_EVENT, replication.HEARTBEAT_EVENT,
		replication.HEARTBEAT_LOG_EVENT_V2, replication.TRANSACTION_CONTEXT_EVENT, replication.VIEW_CHANGE_EVENT:
	default:
		if binary.LittleEndian.Uint16(header[17:])&replication.LOG_EVENT_IGNORABLE_F == 0 {
			r.handler.Unknown(r.at, byte(kind))
		}
	}
	return nil
}

// readPayload handles a compressed transaction, one inner event at a time.
func (r *Reader) readPayload(body []byte) (err error) {
	in, method := cursor{rest: body}, uint64(replication.NONE)
	for field := in.number(); field != replication.OTW_PAYLOAD_HEADER_END_MARK && !in.short; field = in.number() {
		value := cursor{rest: in.take(in.number())}
		if field == replication.OTW_PAYLOAD_COMPRESSION_TYPE_FIELD {
			method = value.number()
		}
	}
	var events io.Reader = bytes.NewReader(in.rest)
	switch {
	case in.short:
		return errMalformed
	case method == replication.ZSTD:
		if r.zstd == nil {
			r.zstd, err = zstd.NewReader(events, zstd.WithDecoderConcurrency(1))
		} else {
			err = r.zstd.Reset(events)
		}
		events = r.zstd
	case method != replication.NONE:
		return fmt.Errorf("a transaction is compressed by the unknown method %d", method)
	}
	var header [headerSize]byte
	for err == nil {
		if _, err := io.ReadFull(events, header[:]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		kind, size := replication.EventType(header[4]), int(binary.LittleEndian.Uint32(header[eventSizeAt:]))-headerSize
		if size < 0 || kind == replication.TRANSACTION_PAYLOAD_EVENT {
			return errMalformed
		}
		var inner []byte
		if inner, err = r.readInner(events, kind, size); err == nil {
			err = r.content(kind, header[:], inner)
		}
	}
	return err
}

// cursor reads an event's fields. Past the end it gives nothing, and sets short.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) take(n uint64) (field []byte) {
	if n > uint64(len(c.rest)) {
		c.rest, c.short = nil, true
		return nil
	}
	field, c.rest = c.rest[:n:n], c.rest[n:]
	return field
}

func (c *cursor) fixed(size uint64) uint64 { return mysqltext.LittleEndian(c.take(size)) }

// number reads a length-encoded integer.
func (c *cursor) number() uint64 {
	switch first := c.fixed(1); first {
	case 0xFC:
		return c.fixed(2)
	case 0xFD:
		return c.fixed(3)
	case 0xFE:
		return c.fixed(8)
	default:
		return first
	}
}

func (c *cursor) terminated() []byte {
	field, rest, found := bytes.Cut(c.rest, []byte{0})
	c.rest, c.short = rest, c.short || !found
	return field
}
