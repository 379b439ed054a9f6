package conn

import (
	"context"
	"errors"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Invariant: the server takes several statements in one request only while
// every semicolon that we send is one that joins a batch. So no name or value
// can begin a statement of its own, even if it were quoted wrongly.
//
// A batch is one request, and not several that are sent ahead: proxies drop a
// client that speaks out of turn.

const (
	comSetOption          = 0x1B
	severalOn, severalOff = "\x00\x00", "\x01\x00"
	// MostBatchBytes keeps a batch far below any max_allowed_packet that is in use.
	MostBatchBytes = 256 << 10
	// mostQueries bounds the server's memory, which it frees only when a request ends.
	mostQueries = 1000
	// leastWorthSwitching is how many statements repay the round trip that allows batches.
	leastWorthSwitching = 3
	// longBatch is how many replies are better gathered by the kernel than awaited one by one.
	longBatch = 32

	// AnyColumns stands for the width of a reply that is not known.
	AnyColumns = -1
)

// ErrNoBatch says that statements must be sent one at a time. None of them has run.
var ErrNoBatch = errors.New("the statements cannot be sent together")

// NextReply reads the reply to a batch's next statement, which must have so many columns.
// A row is valid only during the call. The first error ends the batch.
type NextReply func(columns int, emit func(row []byte) error) error

// CanBatch reports whether [Session.Batch] is worth trying.
func (s *Session) CanBatch() bool { return s.packets != nil && !s.refusesBatches.Load() }

// FitsBatch reports whether a statement may be one of a batch.
func FitsBatch(statement string) bool { return !strings.Contains(statement, ";") }

// Batch sends statements in one round trip, and has read take their replies.
// The server stops at the first that fails, and Batch returns that error.
func (s *Session) Batch(ctx context.Context, statements []string, read func(NextReply)) error {
	tagged := make([]string, len(statements))
	for i, statement := range statements {
		if !FitsBatch(statement) {
			return ErrNoBatch
		}
		tagged[i] = s.tagged(statement)
	}
	if !s.CanBatch() {
		return ErrNoBatch
	}
	err := s.stream(ctx, "", func() error {
		if err := s.allowSeveral(ctx); err != nil {
			return err
		}
		return s.packets.batch(ctx, tagged, read)
	})
	if s.refusesBatches.Load() {
		return ErrNoBatch
	}
	return err
}

func (s *Session) allowSeveral(ctx context.Context) error {
	if s.takesSeveral {
		return nil
	}
	err := s.packets.setOption(ctx, severalOn)
	s.takesSeveral = err == nil
	s.refusesBatches.Store(Code(err) != 0)
	s.hasBatched.Store(err == nil)
	return err
}

// confine makes sure that the server takes text as one statement.
func (s *Session) confine(ctx context.Context, text string) error {
	if !s.takesSeveral || FitsBatch(text) {
		return nil
	}
	err := s.packets.setOption(ctx, severalOff)
	s.takesSeveral = err != nil
	s.broken = err != nil
	return err
}

// Answer is the small result of one of several queries. A NULL reads as "".
type Answer struct {
	Rows [][]string
	// Err is the server's refusal of that query.
	Err error
}

// QueriesUntilRefused runs queries in order, in as few round trips as it can.
// It gives the answers that came before any error.
func (s *Session) QueriesUntilRefused(ctx context.Context, queries ...string) (answers []Answer, _ error) {
	for len(answers) < len(queries) {
		rest := queries[len(answers):]
		some, err := s.queryTogether(ctx, rest[:s.nextBatch(rest)])
		if errors.Is(err, ErrNoBatch) {
			some, err = s.queryAlone(ctx, rest[0])
		}
		answers = append(answers, some...)
		if err != nil {
			return answers, err
		}
	}
	return answers, nil
}

// Queries is like [Session.QueriesUntilRefused], but goes on after a refusal, which is that query's answer.
func (s *Session) Queries(ctx context.Context, queries ...string) (answers []Answer, _ error) {
	for len(answers) < len(queries) {
		some, err := s.QueriesUntilRefused(ctx, queries[len(answers):]...)
		if err != nil && Code(err) == 0 {
			return nil, err
		}
		answers = append(answers, some...)
		if err != nil {
			answers = append(answers, Answer{Err: err})
		}
	}
	return answers, nil
}

// nextBatch counts the leading queries that go together.
func (s *Session) nextBatch(queries []string) int {
	size := 0
	for i, query := range queries {
		size += len(s.tagged(query))
		if size > MostBatchBytes || i == mostQueries || !FitsBatch(query) {
			return i
		}
	}
	return len(queries)
}

func (s *Session) queryAlone(ctx context.Context, query string) ([]Answer, error) {
	rows, err := s.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	return []Answer{{Rows: rows}}, nil
}

// queryTogether gives the answers that came before any error.
func (s *Session) queryTogether(ctx context.Context, queries []string) (answers []Answer, _ error) {
	if len(queries) < 2 || len(queries) < leastWorthSwitching && !s.hasBatched.Load() {
		return nil, ErrNoBatch
	}
	err := s.Batch(ctx, queries, func(next NextReply) {
		for range queries {
			rows, err := next.Strings()
			if err != nil {
				return
			}
			answers = append(answers, Answer{Rows: rows})
		}
	})
	return answers, err
}

// Strings reads the next reply whole, as [Session.Query] would.
func (next NextReply) Strings() (rows [][]string, _ error) {
	err := next(AnyColumns, func(text []byte) error {
		var row []string
		for len(text) > 0 {
			cell, rest, ok := mysqltext.NextCell(text)
			if !ok {
				return errProtocol
			}
			row = append(row, string(cell))
			text = rest
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// batch reads whatever replies read leaves, so that the connection can be used again.
func (p *packetReader) batch(ctx context.Context, statements []string, read func(NextReply)) error {
	return p.exchange(ctx, comQuery, strings.Join(statements, ";"), func() (failure error) {
		if len(statements) >= longBatch {
			p.socket.expectLongReply()
		}
		left := len(statements)
		next := func(columns int, emit func([]byte) error) error {
			if failure != nil {
				return failure
			}
			if left == 0 {
				return errProtocol
			}
			left--
			var more bool
			more, failure = p.readReply(columns, emit)
			if failure == nil && more != (left > 0) {
				failure = errProtocol
			}
			return failure
		}
		read(next)
		for left > 0 && failure == nil {
			_ = next(AnyColumns, func([]byte) error { return nil }) // it sets failure
		}
		return failure
	})
}

func (p *packetReader) setOption(ctx context.Context, option string) error {
	return p.exchange(ctx, comSetOption, option, func() error {
		payload, err := p.next()
		if err == nil && payload[0] == markError {
			return serverError(payload)
		}
		return err
	})
}
