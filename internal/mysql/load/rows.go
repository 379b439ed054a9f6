package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

const (
	// batchBytes is about the size of one transaction. It bounds a session's memory, and a replica's lag.
	batchBytes = 4 << 20
	// deadlockTries is how often a batch is sent. The server undoes the whole of one that loses a deadlock.
	deadlockTries = 5
	// codeTruncated is the warning for an ENUM's index 0.
	codeTruncated = 1265
)

// Change reports a value that the server did not store as it was given.
type Change struct{ detail string }

func (c *Change) Error() string { return c.detail }

// batch is rows on their way to one table.
type batch struct {
	session *Session
	table   *Table
	// cells has the rows one after another, as [appendStorable] gives them.
	cells []byte
	// text is room for what is sent.
	text []byte
}

// Load writes the rows that scan gives, in their order.
func (s *Session) Load(ctx context.Context, t *Table, scan func(emit func(rowproof.Row) error) error) error {
	b := &batch{session: s, table: t}
	return s.under(ctx, rowSettings(t), func() error {
		err := scan(func(row rowproof.Row) (err error) {
			if b.cells, err = appendStorable(b.cells, t.columns, row); err != nil || len(b.cells) < batchBytes {
				return err
			}
			return b.flush(ctx)
		})
		if err != nil {
			return err
		}
		return b.flush(ctx)
	})
}

func (b *batch) flush(ctx context.Context) error {
	defer func() { b.cells = b.cells[:0] }()
	if len(b.cells) == 0 {
		return nil
	}
	err := b.commit(ctx)
	for try := 1; try < deadlockTries && conn.Code(err) == conn.CodeDeadlock; try++ {
		err = b.commit(ctx)
	}
	return err
}

// commit writes the batch as one transaction. After an error, the end of the session undoes it.
func (b *batch) commit(ctx context.Context) error {
	if b.session.localInfile && b.writeFields() {
		return b.loadData(ctx)
	}
	if err := b.session.conn.Exec(ctx, "START TRANSACTION"); err != nil {
		return err
	}
	if err := b.insert(ctx); err != nil {
		return err
	}
	return b.send(ctx, "COMMIT AND NO CHAIN NO RELEASE", 0)
}

// rows yields the values of each row. The slice is used again.
func (b *batch) rows(yield func([][]byte) bool) {
	values := make([][]byte, len(b.table.columns))
	for rest := b.cells; len(rest) > 0; {
		for i := range values {
			values[i], rest, _ = mysqltext.NextCell(rest) // we wrote them
		}
		if !yield(values) {
			return
		}
	}
}

// warningsOf counts the warnings that a row cannot be stored without.
func (b *batch) warningsOf(values [][]byte) (count int) {
	for i, value := range values {
		if len(value) == 0 && value != nil && b.table.columns[i].emptyWarns {
			count++
		}
	}
	return count
}

// fragileIn gives the numbers of a value that need SQL of their own. MariaDB keeps JSON as text.
func (b *batch) fragileIn(column int, value []byte) []fragileNumber {
	if b.table.columns[column].typ.Kind != mysqltext.JSON || b.session.conn.MariaDB {
		return nil
	}
	return fragileNumbers(value)
}

// send runs a statement that stores rows. It must raise just so many warnings.
func (b *batch) send(ctx context.Context, statement string, expected int) error {
	count, listed, err := b.session.run(ctx, statement)
	if err != nil {
		return err
	}
	isUnexpected := func(w Warning) bool { return expected == 0 || w.Code != codeTruncated }
	if i := slices.IndexFunc(listed, isUnexpected); i >= 0 {
		return &Change{listed[i].Error()}
	}
	if count > expected {
		return &Change{fmt.Sprintf("the load gave %d warnings, and empty ENUM values explain %d", count, expected)}
	}
	if count == 0 {
		return nil
	}
	// MariaDB keeps the warnings until a statement uses a table, so they would pass for those of a SET or a COMMIT.
	_, err = b.session.conn.Query(ctx, "SELECT 1 FROM "+b.table.sql()+" LIMIT 0")
	return err
}
