package conn

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Field is an expression to select, and its type.
type Field struct {
	SQL  string
	Type mysqltext.Type
}

// Stream selects fields, followed by the SQL in tail, and passes each row to
// emit in the digest's form. A row is valid only during the call.
//
// If emit fails or ctx ends, the session is lost: the protocol has no way to
// stop a result short of reading all of it.
func (s *Session) Stream(ctx context.Context, fields []Field, tail string, emit func(row []byte) error) error {
	query := s.tagged(s.selectSQL(fields, tail))
	return s.stream(ctx, query, func() error {
		if s.packets != nil {
			return s.packets.query(ctx, query, len(fields), emit)
		}
		return s.streamRows(ctx, query, fields, emit)
	})
}

// breaksSession reports whether an error can have left a reply half read.
func breaksSession(err error) bool {
	return err != nil && Code(err) == 0 && !errors.Is(err, errUnprepared)
}

// stream is [Session.use], for a statement whose rows are passed on as they come.
func (s *Session) stream(ctx context.Context, text string, read func() error) error {
	if s.socket != nil {
		defer s.socket.hurry.Store(false)
	}
	err := s.use(ctx, text, func() error {
		s.broken = true // stays set after a panic with the result half read
		err := read()
		s.broken = breaksSession(err)
		return err
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (s *Session) selectSQL(fields []Field, tail string) string {
	list := make([]string, len(fields))
	for i := range fields {
		list[i] = s.expression(&fields[i])
	}
	return "SELECT " + strings.Join(list, ", ") + " " + tail
}

// expression hides from the driver the types that it would rewrite. A cast
// costs the server time, so none is made where the driver is not in the way.
func (s *Session) expression(f *Field) string {
	switch {
	case s.packets != nil:
	case f.Type.Name == "tinyint", // read as a bool if one digit wide
		f.Type.Temporal() && s.own == nil: // the caller may have set parseTime
		return "CAST(" + f.SQL + " AS BINARY)"
	case f.Type.Pad > 0 && (f.Type.Kind == mysqltext.Float || f.Type.Kind == mysqltext.Double):
		// The driver cannot parse a padded -0, and a cast prints other digits than the wire.
		return f.SQL + "*1e0"
	}
	return f.SQL
}

// streamRows reads through database/sql and rebuilds each row's packet.
func (s *Session) streamRows(ctx context.Context, query string, fields []Field, emit func([]byte) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := s.conn.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer func() {
		cancel() // or Close would read the rest of the table
		_ = rows.Close()
	}()
	var row []byte
	targets := make([]any, len(fields))
	for i := range fields {
		targets[i] = &cellWriter{row: &row, typ: &fields[i].Type}
	}
	for rows.Next() {
		row = row[:0]
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := emit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// cellWriter appends a driver's value to a row. database/sql scans columns in order.
type cellWriter struct {
	row *[]byte
	typ *mysqltext.Type
}

// Scan prints numbers again, as the server did before the driver parsed them.
func (c *cellWriter) Scan(value any) error {
	if value == nil {
		*c.row = append(*c.row, mysqltext.Null)
		return nil
	}
	row, start := mysqltext.BeginCell(*c.row)
	switch v := value.(type) {
	case []byte:
		row = append(row, v...)
	case string:
		row = append(row, v...)
	case int64:
		row = c.typ.AppendInt(row, v)
	case uint64:
		row = c.typ.AppendInt(row, int64(v))
	case float32:
		row = c.typ.AppendFloat(row, float64(v))
	case float64:
		row = c.typ.AppendFloat(row, v)
	default:
		return fmt.Errorf("the driver returned a %s as %T. Use go-sql-driver/mysql", c.typ.Name, value)
	}
	*c.row = mysqltext.EndCell(row, start)
	return nil
}
