package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

const (
	codeNoDefiner      = 1449
	codeEventExpired   = 1588
	codeNeedsSuper     = 1419
	codeUnsafeFunction = 1418
	codeInvalidString  = 1300
)

// existsNotes are what IF NOT EXISTS gives for a view, a routine, a trigger or an event that is someone else's.
var existsNotes = []int{1050, 1304, 1359, 1537, 4085, 4086}

// trickyCharsets have characters whose second byte is a backslash or a backtick, which our lexer would take for one.
var trickyCharsets = []string{"big5", "cp932", "gb18030", "gbk", "sjis"}

// Object is a view, a routine, a trigger or an event to be made. Its Schema and its statement are those for the server.
type Object struct {
	rowproof.Object
	// WasEnabled is set for an event that the snapshot has as enabled.
	WasEnabled bool
	// Expired is set for an event that has been created with ON COMPLETION PRESERVE, since its time has passed.
	Expired bool

	head ddl.Object
}

// NewObject prepares one for the database move.To. With ownedByCreator, the user who restores it becomes its definer.
func NewObject(stored rowproof.Object, move ddl.Move, ownedByCreator bool) (*Object, error) {
	o := &Object{Object: stored}
	o.Schema = move.To
	if err := o.rewrite(stored.Statement()); err != nil {
		return nil, err
	}
	// A name in another character set cannot be compared.
	isComparable := mysqltext.IsASCII([]byte(stored.Schema+stored.Name)) || o.isUTF8()
	isElsewhere := o.head.Schema != "" && !strings.EqualFold(o.head.Schema, stored.Schema)
	if o.head.Kind != string(o.Kind) || isComparable && (isElsewhere || !strings.EqualFold(o.head.Name, o.Name)) {
		return nil, errors.New("its statement creates something else")
	}
	if o.head.ANSIQuotes && !strings.Contains(o.SQLMode, "ANSI_QUOTES") {
		o.SQLMode = strings.TrimPrefix(o.SQLMode+",ANSI_QUOTES", ",")
	}
	if err := o.move(move); err != nil {
		return nil, fmt.Errorf("it cannot be moved to %s, since %w", sqltext.Name(move.To), err)
	}
	if ownedByCreator {
		if err := o.rewrite(o.head.OwnedByCreator()); err != nil {
			return nil, err
		}
	}
	if o.Kind == rowproof.ObjectEvent {
		o.WasEnabled = o.head.Enabled
		return o, o.rewrite(o.head.Disabled())
	}
	return o, nil
}

func (o *Object) rewrite(statement string) (err error) {
	o.SetStatement(statement)
	o.head, err = ddl.ReadObject(statement, o.SQLMode)
	return err
}

func (o *Object) isUTF8() bool {
	return o.ClientCharset == "" || o.ClientCharset == "binary" || strings.HasPrefix(o.ClientCharset, "utf8")
}

func (o *Object) move(move ddl.Move) error {
	if move.From == move.To {
		return nil
	}
	isASCII := mysqltext.IsASCII([]byte(o.Statement()))
	hidesName := slices.Contains(trickyCharsets, o.ClientCharset) || !o.isUTF8() && !mysqltext.IsASCII([]byte(move.From))
	if hidesName && !isASCII {
		return fmt.Errorf("its text is written in %s", o.ClientCharset)
	}
	moved, err := move.Apply(o.Statement(), o.SQLMode)
	if err != nil {
		return err
	}
	if moved != o.Statement() && !o.isUTF8() && !mysqltext.IsASCII([]byte(move.To)) {
		return fmt.Errorf("its text is written in %s", o.ClientCharset)
	}
	return o.rewrite(moved)
}

// Definer is the account as the statement spells it, or "".
func (o *Object) Definer() string { return o.head.Definer }

// settingsOf gives those under which an object was created. The server's defaults stand in for what was not recorded.
func (s *Session) settingsOf(o *Object) settings {
	modes := strings.Split(o.SQLMode, ",")
	if !s.hasAutoCreateUser {
		modes = slices.DeleteFunc(modes, func(mode string) bool { return mode == "NO_AUTO_CREATE_USER" })
	}
	with := settings{
		charset:   sqltext.String(cmp.Or(o.ClientCharset, "utf8mb4")),
		collation: sqltext.String(cmp.Or(o.Collation, "utf8mb4_general_ci")),
		sqlMode:   sqltext.String(strings.Join(modes, ",")),
		timeZone:  "@@global.time_zone",
	}
	if o.SQLModeUnknown {
		with.sqlMode = "CONCAT_WS(',', NULLIF(@@global.sql_mode, ''), NULLIF(" + with.sqlMode + ", ''))"
	}
	if o.TimeZone != "" {
		with.timeZone = sqltext.String(o.TimeZone)
	}
	return with
}

// CreateObject makes a view, a routine or an event. After an error, it is not there.
func (s *Session) CreateObject(ctx context.Context, o *Object) error {
	err := s.create(ctx, o, o.Statement())
	if warningCode(err) == codeEventExpired {
		o.Expired = true
		return s.create(ctx, o, o.head.Preserved())
	}
	return err
}

// CreateTrigger makes one on a staging table, so that the table never has its own name without it.
func (s *Session) CreateTrigger(ctx context.Context, o *Object, t *Table) error {
	return s.create(ctx, o, o.head.OnTable(sqltext.Name(t.Staging)))
}

// TryTrigger finds out, before any row is loaded, whether the server takes a trigger.
func (s *Session) TryTrigger(ctx context.Context, o *Object, t *Table) error {
	if err := s.CreateTrigger(ctx, o, t); err != nil {
		return err
	}
	return s.drop(ctx, o)
}

func (s *Session) create(ctx context.Context, o *Object, statement string) error {
	if err := s.enter(ctx, o.Schema); err != nil {
		return err
	}
	err := s.under(ctx, s.settingsOf(o), func() error { return s.define(ctx, statement, o.ownRemarks()...) })
	if _, warned := errors.AsType[*Warning](err); warned && !slices.Contains(existsNotes, warningCode(err)) {
		// The server has made it all the same, and a second run would take it for finished.
		return errors.Join(err, s.drop(ctx, o))
	}
	if NeedsTrust(err) {
		return fmt.Errorf("%w. Allow it: SET GLOBAL log_bin_trust_function_creators = ON", err)
	}
	return err
}

// ownRemarks gives the warnings that the object drew when it was first created.
// Beside the text that it runs, a server keeps a copy to list, in utf8mb3, which has no room for an emoji.
func (o *Object) ownRemarks() []int {
	const lastOfUTF8MB3 = 0xFFFF
	if strings.ContainsFunc(o.Statement(), func(r rune) bool { return r > lastOfUTF8MB3 }) {
		return []int{codeInvalidString}
	}
	return nil
}

func (s *Session) drop(ctx context.Context, o *Object) error {
	return s.conn.Exec(ctx, "DROP "+strings.ToUpper(o.head.Kind)+" IF EXISTS "+sqltext.Table(o.Schema, o.Name))
}

func warningCode(err error) int {
	if warning, warned := errors.AsType[*Warning](err); warned {
		return warning.Code
	}
	return 0
}

// TryDefiner finds out whether an object's definer exists, and whether the user may name it. It makes and drops a view.
func (s *Session) TryDefiner(ctx context.Context, c *Claim, o *Object) error {
	user, err := s.conn.Values(ctx, "CURRENT_USER()")
	if err != nil {
		return err
	}
	if definer := strings.NewReplacer("`", "", `"`, "").Replace(o.Definer()); slices.Contains([]string{"", "CURRENT_USER", user[0]}, definer) {
		return nil
	}
	probe := sqltext.Table(c.Schema, c.probeName())
	err = s.under(ctx, tableSettings(strings.HasPrefix(o.Definer(), `"`)), func() error {
		return s.define(ctx, "CREATE DEFINER="+o.Definer()+" VIEW "+probe+" AS SELECT 1")
	})
	switch {
	case warningCode(err) == codeNoDefiner, conn.Code(err) == codeNoDefiner:
		return fmt.Errorf("its definer, %s, is no account on the server. %s", o.Definer(), adviceToResetDefiners)
	case conn.Denied(err):
		return fmt.Errorf("the user may not name its definer, %s: %w. %s", o.Definer(), err, adviceToResetDefiners)
	case err != nil:
		return err
	}
	return s.conn.Exec(ctx, "DROP VIEW "+probe)
}

const adviceToResetDefiners = "To make the user who restores the definer of every object: --reset-definers"

// NeedsTrust reports whether the server refused a function or a trigger for the sake of its binary log.
func NeedsTrust(err error) bool {
	return conn.Code(err) == codeNeedsSuper || conn.Code(err) == codeUnsafeFunction
}

// LacksDependency reports whether a view failed for want of a table or another view.
func LacksDependency(err error) bool { return conn.Missing(err) }
