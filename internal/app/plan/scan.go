package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

var (
	newDelimiter = regexp.MustCompile(`^(?i:DELIMITER)[ \t]+(\S+)`)
	// harmlessCommand is one of psql's that runs no SQL, or the mark that starts MariaDB's dumps.
	harmlessCommand = regexp.MustCompile(`^\\(-|(restrict|unrestrict|connect|c|encoding|set|unset|echo|timing)\b)`)
)

// scanner cuts a file into statements, as the engine's client would.
type scanner struct {
	*dialect.Dialect
	sqltext.Lexer
	// delimiter ends a statement. mysqldump changes it around the body of a routine.
	delimiter string
	done      []sqltext.Tokens
	current   sqltext.Tokens
}

// scan gives no empty statement.
func scan(text string, d *dialect.Dialect) ([]sqltext.Tokens, error) {
	s := &scanner{Dialect: d, Lexer: lexerFor(text, d), delimiter: ";"}
	for s.At < len(text) {
		if err := s.step(); err != nil {
			return nil, err
		}
	}
	s.end()
	return s.done, nil
}

func lexerFor(text string, d *dialect.Dialect) sqltext.Lexer {
	return sqltext.Lexer{
		Text:                text,
		NoEscapes:           d.String(`\`) == `'\'`,
		DoubleQuotedStrings: d.Quote("a") == "`a`" && !d.IsMySQL(),
		Standard:            !d.IsMySQL(),
		NestedComments:      slices.Contains([]string{dialect.PostgreSQL, dialect.Redshift, dialect.DuckDB, dialect.Spark}, d.Name),
		SlashComments:       d.Name == dialect.Snowflake,
		EscapeStrings:       d.Name == dialect.PostgreSQL || d.Name == dialect.DuckDB,
		Oracle:              d.Name == dialect.Oracle,
	}
}

func (s *scanner) end() {
	if s.current != nil {
		s.done, s.current = append(s.done, s.current), nil
	}
}

func (s *scanner) step() error {
	if open := s.SkipBlank(); open >= 0 {
		return faultAt(s.Text, open, "a comment is never closed")
	}
	switch start, rest := s.At, s.Text[s.At:]; {
	case rest == "":
	case rest[0] == 0:
		s.At++
	case s.isClientComment(rest), harmlessCommand.MatchString(rest):
		s.SkipPast("\n")
	case rest[0] == '\\':
		command, _, _ := strings.Cut(rest, "\n")
		return faultAt(s.Text, start, "rowproof cannot follow the client's command %.60q. %s", command, remedy)
	case s.IsMySQL() && s.current == nil && newDelimiter.MatchString(rest):
		s.delimiter = newDelimiter.FindStringSubmatch(rest)[1]
		s.SkipPast("\n")
	case strings.HasPrefix(rest, s.delimiter):
		s.At += len(s.delimiter)
		if s.current.Starts("COPY") && s.current.Has("FROM STDIN") && !s.SkipPast("\n\\.") {
			return faultAt(s.Text, start, `the rows of COPY never end with \.`)
		}
		s.end()
	case rest[0] == ';' && !s.inRoutine():
		s.At++
		s.end()
	default:
		t := s.token()
		if t.AtEnd() {
			return faultAt(s.Text, start, "a quote is never closed")
		}
		if s.opens(t) {
			s.end()
		}
		s.current = append(s.current, t)
	}
	return nil
}

// inRoutine reports whether this is the body of one, whose statements do not run when it is made.
func (s *scanner) inRoutine() bool {
	if s.delimiter == ";" || !s.current.Starts("CREATE") {
		return false
	}
	_, ofTable := aboutTable(s.current)
	return !ofTable && s.current.Has("PROCEDURE,FUNCTION,TRIGGER,EVENT,PACKAGE")
}

// opens reports whether a token starts a statement though no semicolon came before it, as after SHOW CREATE TABLE.
func (s *scanner) opens(t sqltext.Token) bool {
	if !t.IsAny("CREATE", "ALTER", "RENAME", "DROP") || s.inRoutine() || s.current.StartsAny("GRANT,REVOKE,SHOW,ALTER PUBLICATION,ALTER EXTENSION") {
		return false
	}
	return s.Peek().Is("TABLE") || t.Is("CREATE") && strings.HasSuffix(strings.TrimRight(s.Text[:t.Start], " \t"), "\n")
}

// isClientComment is for the mysql client, which needs no space after -- between statements or at the end.
func (s *scanner) isClientComment(rest string) bool {
	return rest == "--" || s.current == nil && strings.HasPrefix(rest, "--")
}

// token ends a word at the delimiter, as in END$$.
func (s *scanner) token() sqltext.Token {
	t := s.Next()
	if cut := strings.Index(t.Text, s.delimiter); t.IsWord() && cut > 0 {
		t.Text = t.Text[:cut]
		t.End = t.Start + cut
		s.At = t.End
	}
	return t
}
