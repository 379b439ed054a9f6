package mysqldump

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// spansPerPiece makes the places at which a table may be split close enough for even parts.
const spansPerPiece = 8

// readInserts passes over an INSERT and all that follow it with the same start, and gives their place to their table.
func (x *indexer) readInserts(ctx context.Context) error {
	from := x.script.Offset()
	head, err := x.script.takeHead(ctx, x.variables.lexer(""))
	if err != nil {
		return err
	}
	l := x.variables.lexer(head)
	t, err := x.takeInsertTable(&l)
	if err != nil {
		return explainUnknown(err, x.variables.lexer(head))
	}
	t.fail(x.fault(from, x.readLayout(t, &l)))
	t.isMarked, x.run.hasRows = true, true
	for prefix := []byte(head); ; x.script.Consume(len(prefix)) {
		if err := x.script.skipValues(ctx); err != nil {
			return err
		}
		t.addSpan(dumptext.Span{From: from, To: x.script.Offset()}, x.leastPiece/spansPerPiece)
		from = x.script.Offset()
		next, err := x.script.peek(ctx, len(prefix))
		if err != nil || !bytes.Equal(next, prefix) {
			return cmp.Or(err, x.keep(""))
		}
	}
}

// takeInsertTable reads an INSERT or a REPLACE up to the end of its table's name.
func (x *indexer) takeInsertTable(l *sqltext.Lexer) (*table, error) {
	l.Next()
	l.Take("DELAYED")
	l.Take("IGNORE")
	if !l.Take("INTO") {
		return nil, errUnknown
	}
	return x.takeTable(l)
}

// readLayout reads the rest of an INSERT's head. Its error is the table's alone.
func (x *indexer) readLayout(t *table, l *sqltext.Lexer) (err error) {
	if t.Definition == nil {
		return errors.New("the dump has no CREATE TABLE before these rows, so their columns are unknown. Dump again without --no-create-info")
	}
	session, err := x.sessionOfRows()
	switch {
	case err != nil:
		return err
	case t.insertTriggers > 0:
		return errTriggerFirst
	case t.Definition.Versioned && x.variables["system_versioning_insert_history"] == "1":
		return errors.New("the rows include the table's history. Dump again without --dump-history")
	case t.layout == nil:
		t.run, t.session = x.run, session
		t.Loader = x.loaderOf(t)
		t.layout, err = t.Definition.ParseInsert(l, 0)
		return err
	case t.run != x.run:
		return errTwice
	case string(t.layout.Head) != l.Text || t.session != session:
		return errors.New("this INSERT has other columns or settings than the table's first. Name a file as mysqldump wrote it")
	}
	return nil
}

// sessionOfRows says how the values of the next INSERT are spelled.
func (x *indexer) sessionOfRows() (dumptext.Session, error) {
	// The programs read rows under an empty sql_mode, whatever mode they write for the load.
	session := dumptext.Session{Charset: x.variables.charset(), Zone: x.variables["time_zone"], ModeKnown: true}
	if session.Charset == "" {
		session.Charset, x.lacksCharset = "utf8mb4", true
	}
	// In sjis, gbk and their like, a character's second byte may be a backslash that escapes nothing.
	if session.Charset != "binary" && session.Charset != "latin1" && !mysqltext.IsUTF8(session.Charset) {
		return session, fmt.Errorf("the dump's text was converted to %s. Dump again with %s", session.Charset, utf8Flag)
	}
	if strings.Contains(x.variables["sql_mode"], "NO_BACKSLASH_ESCAPES") {
		return session, dumptext.ErrNoEscapes
	}
	return session, nil
}

// markRows notes a sign that the dump has a table's rows, however few.
func (x *indexer) markRows(name string) {
	if t := x.tables[x.tableName(name)]; t != nil && t.layout == nil {
		t.isMarked, t.run = true, x.run
	}
}
