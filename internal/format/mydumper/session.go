package mydumper

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// session is what a file's SET statements say about its values.
type session struct {
	// stated is false for a file with no SET statement.
	stated bool
	dumptext.Session
}

// readSession reads the SET statements at the start of a file.
func readSession(l *sqltext.Lexer) (s session, err error) {
	s.Charset = "binary"
	for l.Take("SET") {
		s.stated = true
		words, end := l.Until(";")
		switch {
		case end.AtEnd() || len(words) < 2:
			return s, errors.New("a SET statement is cut short. Dump the table again")
		case words[0].Is("NAMES"):
			if s.Charset = mysqltext.CharsetName(words[1].Text); s.Charset != "binary" && !mysqltext.IsUTF8(s.Charset) {
				err = fmt.Errorf("the dump's text was converted to %s. Dump again with --set-names binary", s.Charset)
			}
		case words[0].Is("TIME_ZONE"):
			s.Zone = words[len(words)-1].Text
		case words[0].Is("SQL_MODE"):
			if s.Mode, s.ModeKnown = words[len(words)-1].Text, true; strings.Contains(s.Mode, "NO_BACKSLASH_ESCAPES") {
				err = dumptext.ErrNoEscapes
			}
		}
	}
	return s, err
}

// shareSession gives all of a table's data files the one session that they were dumped in.
//
// mydumper 0.19.3 to 0.21.3 writes the SET statements only into a thread's
// first chunk of a table. The schema file cannot stand in for that chunk,
// because --set-names may give it another character set.
func (t *table) shareSession() error {
	var stating *file
	for _, f := range t.data {
		switch {
		case !f.session.stated:
		case stating == nil:
			stating = f
		case f.session != stating.session:
			return fault(f.name, -1, "the file's SET statements are not those of %s, so the folder mixes two dumps. Dump into an empty folder", stating.name)
		}
	}
	if stating == nil {
		if len(t.data) > 0 && t.schema.session.stated {
			return fault(t.data[0].name, -1, "no data file of the table has the SET statements that give its character set and time zone. Dump the table again")
		}
		return nil
	}
	for _, f := range t.data {
		f.session = stating.session
	}
	return nil
}
