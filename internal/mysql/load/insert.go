package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// packetRoom is kept free in a packet, for its command and the session's tag.
const packetRoom = 256

// insert sends the batch as INSERT statements that fit the server's max_allowed_packet.
func (b *batch) insert(ctx context.Context) error {
	var names []string
	for _, c := range b.table.columns {
		names = append(names, sqltext.Name(c.name))
	}
	head := "INSERT INTO " + b.table.sql() + " (" + strings.Join(names, ", ") + ") VALUES "
	limit := b.session.maxPacket - packetRoom - len(head)

	var tuple []byte
	expected := 0
	b.text = b.text[:0]
	sendPending := func() error {
		if len(b.text) == 0 {
			return nil
		}
		err := b.send(ctx, head+string(b.text[1:]), expected)
		b.text = b.text[:0]
		expected = 0
		return err
	}
	for values := range b.rows {
		tuple = b.appendTuple(tuple[:0], values, b.appendValue)
		if len(b.text)+len(tuple) > min(limit, b.session.statementBytes) {
			if err := sendPending(); err != nil {
				return err
			}
		}
		if len(tuple) > limit {
			if err := b.insertLong(ctx, head, values); err != nil {
				return err
			}
			continue
		}
		b.text = append(append(b.text, ','), tuple...)
		expected += b.warningsOf(values)
	}
	return sendPending()
}

// appendTuple appends one row. appendValue writes the SQL that stands for a value which is not NULL.
func (b *batch) appendTuple(dst []byte, values [][]byte, appendValue func(dst []byte, column int, value []byte) []byte) []byte {
	dst = append(dst, '(')
	for i, value := range values {
		switch fragile := b.fragileIn(i, value); {
		case value == nil:
			dst = append(dst, "NULL"...)
		case fragile != nil:
			dst = append(dst, "JSON_REPLACE("...)
			dst = appendValue(dst, i, value)
			dst = appendReplacements(dst, fragile)
		default:
			dst = appendValue(dst, i, value)
		}
		dst = append(dst, ',')
	}
	dst[len(dst)-1] = ')'
	return dst
}

func (b *batch) appendValue(dst []byte, column int, value []byte) []byte {
	if b.table.columns[column].needsText {
		dst = append(dst, "_utf8mb4"...)
	} else if b.table.marksBinary {
		dst = append(dst, "_binary"...)
	}
	return appendLiteral(dst, value)
}

func (b *batch) appendVariable(dst []byte, column int, _ []byte) []byte {
	if b.table.columns[column].needsText {
		return append(dst, asText(variable(column))...)
	}
	return append(dst, variable(column)...)
}

// largestPacket is the most that max_allowed_packet can be. A later value may be longer than the first that fails.
const largestPacket = 1 << 30

// insertLong sends a row that no packet holds. Each value goes into a variable first, in pieces.
func (b *batch) insertLong(ctx context.Context, head string, values [][]byte) error {
	maxPacket := b.session.maxPacket
	pieceBytes := (maxPacket - packetRoom) / 2 // each byte may need a backslash
	for i, value := range values {
		if len(value) > maxPacket {
			return fmt.Errorf("a value of %s has %d bytes, and the server's max_allowed_packet is %d. Raise it: SET GLOBAL max_allowed_packet = %d",
				sqltext.Name(b.table.columns[i].name), len(value), maxPacket, largestPacket)
		}
		if err := b.send(ctx, "SET "+variable(i)+" = _binary''", 0); err != nil {
			return err
		}
		for piece := range slices.Chunk(value, pieceBytes) {
			statement := fmt.Sprintf("SET %s = CONCAT(%[1]s, _binary%s)", variable(i), appendLiteral(nil, piece))
			if err := b.send(ctx, statement, 0); err != nil {
				return err
			}
		}
	}
	return b.send(ctx, head+string(b.appendTuple(nil, values, b.appendVariable)), b.warningsOf(values))
}
