package conn

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Printing a DOUBLE costs the server about as much as reading the rest of its row
// from InnoDB. A prepared statement sends the bits instead, and we print them.

const (
	comStatementPrepare = 0x16
	comStatementExecute = 0x17
	// once follows a statement's id: no cursor, and one iteration.
	once = "\x00\x01\x00\x00\x00"
)

// errUnprepared says that a prepared statement will not do, and that it has given no row.
var errUnprepared = errors.New("the scan needs the text protocol")

// ScanLong gives what [Session.Scan] does. It may spend round trips to spare the server work on each row.
func (s *Session) ScanLong(ctx context.Context, fields []Field, tail string, exactFloats bool, emit func(rowproof.Row) error) error {
	selected := Select(fields, exactFloats)
	types := make([]mysqltext.Type, len(selected.sent))
	for i, field := range selected.sent {
		types[i] = field.Type
	}
	err := errUnprepared
	if s.packets != nil && paysToPrepare(types) {
		query := s.tagged(selected.SQL(s, tail))
		err = s.stream(ctx, query, func() error { return s.packets.queryPrepared(ctx, query, types, selected.Receive(emit)) })
	}
	if errors.Is(err, errUnprepared) {
		return s.Scan(ctx, fields, tail, exactFloats, emit)
	}
	return err
}

func paysToPrepare(types []mysqltext.Type) bool {
	isFloat := func(t mysqltext.Type) bool { return t.Kind == mysqltext.Float || t.Kind == mysqltext.Double }
	needsText := func(t mysqltext.Type) bool { return !t.PrintsFromBinary() }
	return slices.ContainsFunc(types, isFloat) && !slices.ContainsFunc(types, needsText)
}

// queryPrepared is like query, for columns of the given types.
func (p *packetReader) queryPrepared(ctx context.Context, query string, types []mysqltext.Type, emit func([]byte) error) error {
	if !p.hasSeenRows { // only a result shows which way the server ends a list of columns
		if err := p.query(ctx, selectValues("1"), 1, func([]byte) error { return nil }); err != nil {
			return err
		}
	}
	var id string
	var fits bool
	err := p.exchange(ctx, comStatementPrepare, query, func() (err error) {
		id, fits, err = p.readPrepared(types)
		return err
	})
	if err != nil {
		return orUnprepared(err)
	}
	err = errUnprepared
	if fits {
		err = p.execute(ctx, id, types, emit)
	}
	if breaksSession(err) {
		return err
	}
	if errClose := p.send(comStatementClose, id); errClose != nil {
		return errClose
	}
	return err
}

// orUnprepared lets the text protocol try again after a refusal, as at max_prepared_stmt_count, but not after a wait or a KILL.
func orUnprepared(err error) error {
	if code := Code(err); code == 0 || code == CodeLockTimeout || code == codeInterrupted {
		return err
	}
	return errUnprepared
}

// readPrepared gives the statement's id, and whether its columns are of the expected types.
func (p *packetReader) readPrepared(types []mysqltext.Type) (id string, fits bool, _ error) {
	const idEnd, columnsEnd, parametersEnd = 5, 7, 9
	payload, err := p.next()
	switch {
	case err != nil:
		return "", false, err
	case payload[0] == markError:
		return "", false, serverError(payload)
	case len(payload) < parametersEnd, int(binary.LittleEndian.Uint16(payload[idEnd:])) != len(types), binary.LittleEndian.Uint16(payload[columnsEnd:]) != 0:
		return "", false, errProtocol
	}
	id = string(payload[1:idEnd])
	fits, err = p.checkColumns(types)
	if err == nil && p.endsColumnsWithEOF {
		_, err = p.next()
	}
	return id, fits, err
}

func (p *packetReader) checkColumns(types []mysqltext.Type) (fits bool, _ error) {
	fits = true
	for i := range types {
		definition, err := p.next()
		if err != nil {
			return false, err
		}
		if definition[0] == markError {
			return false, serverError(definition)
		}
		fits = fits && isSentAs(definition, &types[i])
	}
	return fits, nil
}

func (p *packetReader) execute(ctx context.Context, id string, types []mysqltext.Type, emit func([]byte) error) error {
	var row []byte
	return p.exchange(ctx, comStatementExecute, id+once, func() error {
		counted, err := p.next()
		switch {
		case err != nil:
			return err
		case counted[0] == markError:
			return orUnprepared(serverError(counted))
		case columnCount(counted) != len(types):
			return errProtocol
		}
		if err := p.recheckColumns(counted, types); err != nil {
			return err
		}
		_, err = p.readRows(func(packet []byte) (err error) {
			if row, err = mysqltext.AppendBinaryRow(row[:0], packet, types); err != nil {
				return errProtocol
			}
			return emit(row)
		})
		return err
	})
}

// recheckColumns follows the column count. MariaDB adds a zero to that, and sends no definitions, if they are as prepared.
func (p *packetReader) recheckColumns(counted []byte, types []mysqltext.Type) error {
	if rest := counted[len(mysqltext.AppendLength(nil, len(types))):]; string(rest) == "\x00" {
		return nil
	}
	fits, err := p.checkColumns(types)
	if err == nil && !fits {
		return errors.New("DDL changed a column's type during the scan. Run again")
	}
	return err
}

// The protocol's types whose values are not sent as strings.
const (
	sentTiny, sentShort, sentLong, sentFloat, sentDouble = 1, 2, 3, 4, 5
	sentTimestamp, sentLongLong, sentInt24               = 7, 8, 9
	sentDate, sentTime, sentDateTime, sentYear           = 10, 11, 12, 13
	sentNewDate                                          = 14
)

// isSentAs reports whether a column's definition has its values sent as those of a type are.
func isSentAs(definition []byte, t *mysqltext.Type) bool {
	// It ends with the type, two bytes of flags, the decimals, and two that are not used.
	const tail, unsigned, zerofill, freeDecimals = 6, 0x20, 0x40, 31
	if len(definition) < tail {
		return false
	}
	end := definition[len(definition)-tail:]
	sent, flags, decimals := end[0], end[1], int(end[3])
	isInteger := func(width int) bool {
		return t.Kind == mysqltext.Int && t.BinaryWidth() == width && t.Unsigned == (flags&unsigned != 0) && (t.Pad > 0) == (flags&zerofill != 0)
	}
	isPlainFloat := decimals >= freeDecimals && flags&zerofill == 0
	switch sent {
	case sentTiny:
		return isInteger(1)
	case sentShort:
		return isInteger(2)
	case sentLong, sentInt24:
		return isInteger(4)
	case sentLongLong:
		return isInteger(8)
	case sentYear:
		return t.Kind == mysqltext.Year
	case sentFloat:
		return t.Kind == mysqltext.Float && isPlainFloat
	case sentDouble:
		return t.Kind == mysqltext.Double && isPlainFloat
	case sentDate, sentNewDate:
		return t.Kind == mysqltext.Date
	case sentTime:
		return t.Kind == mysqltext.Time && t.Scale == decimals
	case sentTimestamp, sentDateTime:
		return (t.Kind == mysqltext.Timestamp || t.Kind == mysqltext.DateTime) && t.Scale == decimals
	}
	return t.BinaryWidth() == 0 && !t.Temporal() && t.Kind != mysqltext.Time
}
