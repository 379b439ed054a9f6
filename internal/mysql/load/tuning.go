package load

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/rowproof/rowproof/internal/mysql/conn"
)

const (
	// leastStatement is the length of an INSERT that costs least for each row. A shorter one takes more round trips,
	// and the parse of a longer one leaves the server's CPU cache. mostStatement costs the server a fifth more.
	leastStatement = 128 << 10
	mostStatement  = 1 << 20
	// bytesPerMillisecond of a round trip keeps the two trips of each INSERT to a tenth of its time, at 15 MB/s.
	bytesPerMillisecond = 300 << 10

	// sortBuffer is MySQL's memory for building one table's indexes. Its default of 1 MiB takes a fifth more CPU.
	sortBuffer         = 32 << 20
	sortBufferVariable = "innodb_ddl_buffer_size"
)

// sizeStatements chooses the length of an INSERT by how far away the server is.
func (s *Session) sizeStatements(ctx context.Context) error {
	const tries = 3
	shortest := time.Hour
	for range tries {
		began := time.Now()
		if err := s.conn.Exec(ctx, "DO 0"); err != nil {
			return err
		}
		shortest = min(shortest, time.Since(began))
	}
	milliseconds := float64(shortest) / float64(time.Millisecond)
	s.statementBytes = int(min(max(milliseconds*bytesPerMillisecond, leastStatement), mostStatement))
	return nil
}

// raiseSortBuffer takes the session's value. A server that refuses is only slower.
func (s *Session) raiseSortBuffer(ctx context.Context, value string) error {
	if size, _ := strconv.ParseUint(value, 10, 64); size >= sortBuffer {
		return nil
	}
	err := s.conn.Exec(ctx, fmt.Sprintf("SET SESSION %s = %d", sortBufferVariable, sortBuffer))
	if conn.Code(err) != 0 {
		return nil
	}
	return err
}
