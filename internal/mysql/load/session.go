// Package load writes tables and their objects to a MySQL or MariaDB server. Nothing else in rowproof writes to one.
//
// Invariant: it changes and drops only what a [Claim] shows to be its own, and sets no global variable.
package load

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// loadMode lets in all that a table can hold: an id of 0, zero and impossible dates, and an ENUM's index 0.
// It is not strict, so every statement's warnings are read.
const loadMode = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"

// neutral are the values of session variables under which a printed definition means what it says.
// Not every server has each, and some take a privilege, so one is set only where it differs.
var neutral = map[string]string{
	"explicit_defaults_for_timestamp":    "ON",
	"sql_generate_invisible_primary_key": "OFF",
	"restrict_fk_on_non_standard_key":    "OFF",
	"system_versioning_alter_history":    "KEEP",
}

// Session is one connection that may write. One goroutine at a time may use it.
type Session struct {
	conn *conn.Session
	// Caveats name the settings that it could not make.
	Caveats []string

	// statementBytes is about the length of one INSERT.
	statementBytes int
	maxPacket      int
	localInfile    bool
	// foldsNames is set if the server takes table names in any case.
	foldsNames bool
	// hasAutoCreateUser is set if the server knows the sql_mode NO_AUTO_CREATE_USER, which MySQL 8 does not.
	hasAutoCreateUser bool
}

// Dial opens a session. All those of an address are on one server.
func Dial(ctx context.Context, address conn.Address) (*Session, error) {
	c, err := conn.DialBare(ctx, address)
	if err != nil {
		return nil, err
	}
	s := &Session{conn: c}
	if err := s.setUp(ctx); err != nil {
		s.Close(ctx)
		return nil, fmt.Errorf("set up the session on %s: %w", address, err)
	}
	return s, nil
}

func (s *Session) setUp(ctx context.Context) error {
	for _, statement := range []string{"SET SESSION TRANSACTION READ WRITE", "SET SESSION foreign_key_checks = 0, unique_checks = 1, sql_notes = 1"} {
		if err := s.conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	values, err := s.conn.Values(ctx, "@@max_allowed_packet", "@@local_infile", "@@lower_case_table_names", "VERSION()")
	if err != nil {
		return err
	}
	if s.maxPacket, err = strconv.Atoi(values[0]); err != nil {
		return err
	}
	s.localInfile = values[1] == "1"
	s.foldsNames = values[2] != "0"
	s.hasAutoCreateUser = s.conn.MariaDB || strings.HasPrefix(values[3], "5.")

	variables, err := s.conn.Query(ctx, "SHOW SESSION VARIABLES")
	if err != nil {
		return err
	}
	for _, variable := range variables {
		name, value := variable[0], variable[1]
		if name == sortBufferVariable {
			if err := s.raiseSortBuffer(ctx, value); err != nil {
				return err
			}
		}
		if wanted, matters := neutral[name]; matters && value != wanted {
			err := s.conn.Exec(ctx, "SET SESSION "+name+" = "+wanted)
			if conn.Code(err) != 0 {
				s.Caveats = append(s.Caveats, fmt.Sprintf("the server keeps %s at %s, so it may have changed a table's definition: %v", name, value, err))
			} else if err != nil {
				return err
			}
		}
	}
	if err := s.sizeStatements(ctx); err != nil {
		return err
	}
	return s.use(ctx, tableSettings(false))
}

// Close also ends a statement that the session has stopped waiting for.
func (s *Session) Close(ctx context.Context) { s.conn.Close(ctx) }

// settings decide how the server reads a statement. Each is SQL.
type settings struct{ charset, collation, sqlMode, timeZone string }

// tableSettings are for our own statements, and for a table's definition.
func tableSettings(ansiQuotes bool) settings {
	mode := loadMode
	if ansiQuotes {
		mode += ",ANSI_QUOTES"
	}
	return settings{charset: "utf8mb4", collation: "utf8mb4_general_ci", sqlMode: sqltext.String(mode), timeZone: "'+00:00'"}
}

// rowSettings have the server store the bytes of a string as they are.
func rowSettings(t *Table) settings {
	s := tableSettings(false)
	s.charset = "'binary'"
	if !t.marksBinary {
		s.collation = "'binary'"
	}
	return s
}

func (s *Session) use(ctx context.Context, with settings) error {
	return s.conn.Exec(ctx, fmt.Sprintf("SET SESSION character_set_client = %s, collation_connection = %s, sql_mode = %s, time_zone = %s",
		with.charset, with.collation, with.sqlMode, with.timeZone))
}

// under runs f with other settings, and goes back to the usual ones.
func (s *Session) under(ctx context.Context, with settings, f func() error) error {
	if err := s.use(ctx, with); err != nil {
		return err
	}
	err := f()
	if errBack := s.use(ctx, tableSettings(false)); err == nil {
		err = errBack
	}
	return err
}

// Warning is the server's word that a statement did something else than it said.
type Warning struct {
	Code    int
	Message string
}

func (w *Warning) Error() string { return fmt.Sprintf("Warning %d: %s", w.Code, w.Message) }

// run executes a statement, and counts its warnings. The server may list fewer.
func (s *Session) run(ctx context.Context, statement string) (count int, listed []Warning, err error) {
	if err := s.conn.Exec(ctx, statement); err != nil {
		return 0, nil, err
	}
	counted, err := s.conn.Query(ctx, "SHOW COUNT(*) WARNINGS")
	if err != nil {
		return 0, nil, err
	}
	if len(counted) != 1 {
		return 0, nil, fmt.Errorf("the server answered SHOW COUNT(*) WARNINGS with %d rows", len(counted))
	}
	if count, err = strconv.Atoi(counted[0][0]); err != nil || count == 0 {
		return 0, nil, err
	}
	shown, err := s.conn.Query(ctx, "SHOW WARNINGS")
	for _, row := range shown {
		code, _ := strconv.Atoi(row[1]) // 0 is no harmless code
		listed = append(listed, Warning{Code: code, Message: row[2]})
	}
	return count, listed, err
}

// remarks are the warnings that only comment on a definition, which the server took as it stands.
var remarks = []int{
	124,  // InnoDB rebuilds the table for its first FULLTEXT index
	1287, // the syntax is deprecated
	1544, // an event's time has passed, so it is disabled
	1585, // a function has the name of a built-in one
	1681, // a feature is deprecated
	1831, // an index repeats another
	3674, // the optimizer will not use a spatial index
	3719, // utf8 means utf8mb3
	3720, // NATIONAL means utf8mb3
	3778, // a collation is one of utf8mb3
}

func (w *Warning) isRemark() bool {
	// Each release deprecates more, under new codes. MariaDB's word on its scheduler has only the code for any error.
	return slices.Contains(remarks, w.Code) || strings.Contains(w.Message, " deprecated") || strings.HasPrefix(w.Message, "Event scheduler is switched off")
}

// define runs DDL. Any warning is its error, but for a remark and those with the expected codes.
func (s *Session) define(ctx context.Context, statement string, expected ...int) error {
	count, listed, err := s.run(ctx, statement)
	if err != nil {
		return err
	}
	for _, warning := range listed {
		if !warning.isRemark() && !slices.Contains(expected, warning.Code) {
			return &warning
		}
	}
	if count > len(listed) {
		return &Warning{Message: fmt.Sprintf("the server lists %d of its %d warnings. Raise its max_error_count", len(listed), count)}
	}
	return nil
}
