package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// A server prints a definition in its own words, which may not be the snapshot's. So an object that is
// there already is compared with a probe: the snapshot's object, made for a moment under the claim's name.

// codeWrongObject says that a name is a table's, and not a view's.
const codeWrongObject = 1347

// statementColumns has, for each kind, the column of SHOW CREATE that has the statement.
var statementColumns = map[rowproof.ObjectKind]string{
	rowproof.ObjectView:      "Create View",
	rowproof.ObjectFunction:  "Create Function",
	rowproof.ObjectProcedure: "Create Procedure",
	rowproof.ObjectTrigger:   "SQL Original Statement",
	rowproof.ObjectEvent:     "Create Event",
}

// printed is what a server shows of an object, apart from its name.
type printed struct {
	statement string
	settings  map[string]string
}

// HasSame reports whether the object that has o's name is defined as o would be.
// on is the table of a trigger, and else nil.
func (s *Session) HasSame(ctx context.Context, c *Claim, o *Object, on *Table) (bool, error) {
	if err := s.enter(ctx, o.Schema); err != nil { // a view is printed without the names of the current database
		return false, err
	}
	existing, err := s.show(ctx, o)
	if conn.Code(err) == codeWrongObject {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	wanted, err := s.showProbe(ctx, c, o, on)
	if err := errors.Join(err, s.DropProbes(ctx, c)); err != nil {
		return false, err
	}
	return existing.statement == wanted.statement && maps.Equal(existing.settings, wanted.settings), nil
}

func (s *Session) showProbe(ctx context.Context, c *Claim, o *Object, on *Table) (printed, error) {
	probe := *o
	probe.Name = c.probeName()
	if err := probe.rewrite(o.head.Named(sqltext.Name(probe.Name))); err != nil {
		return printed{}, err
	}
	if on != nil {
		if err := s.conn.Exec(ctx, "CREATE TABLE "+sqltext.Table(c.Schema, probe.Name)+" LIKE "+on.sql()); err != nil {
			return printed{}, err
		}
		if err := probe.rewrite(probe.head.OnTable(sqltext.Name(probe.Name))); err != nil {
			return printed{}, err
		}
	}
	if err := s.CreateObject(ctx, &probe); err != nil {
		return printed{}, err
	}
	o.Expired = probe.Expired
	return s.show(ctx, &probe)
}

func (s *Session) show(ctx context.Context, o *Object) (printed, error) {
	shown, err := s.conn.Records(ctx, "SHOW CREATE "+strings.ToUpper(string(o.Kind))+" "+sqltext.Table(o.Schema, o.Name))
	if err != nil {
		return printed{}, err
	}
	column := statementColumns[o.Kind]
	if len(shown) != 1 || shown[0][column] == "" {
		return printed{}, errors.New("the server hides its definition from the user, who needs SHOW_ROUTINE, or SELECT ON mysql.proc")
	}
	record := shown[0]
	head, err := ddl.ReadObject(record[column], record["sql_mode"])
	if err != nil {
		return printed{}, err
	}
	p := printed{statement: head.Nameless(), settings: make(map[string]string)}
	for _, name := range []string{"sql_mode", "time_zone", "character_set_client", "collation_connection", "Database Collation"} {
		p.settings[name] = record[name]
	}
	return p, nil
}

// Triggers names a table's triggers by their timing and event, each list in the order in which they fire.
func (s *Session) Triggers(ctx context.Context, t *Table) (map[string][]string, error) {
	name := t.NameNow()
	listed, err := s.conn.Query(ctx, fmt.Sprintf(`SELECT CONCAT(ACTION_TIMING, ' ', EVENT_MANIPULATION), TRIGGER_NAME FROM information_schema.TRIGGERS
		WHERE EVENT_OBJECT_SCHEMA = %s AND EVENT_OBJECT_TABLE = %s ORDER BY ACTION_ORDER`, sqltext.String(name.Schema), sqltext.String(name.Table)))
	lists := make(map[string][]string)
	for _, row := range listed {
		lists[row[0]] = append(lists[row[0]], row[1])
	}
	return lists, err
}

// DropProbes drops whatever has the name of a claim's probes. A trigger goes with its table.
func (s *Session) DropProbes(ctx context.Context, c *Claim) error {
	for _, list := range []struct{ view, schemaColumn, columns string }{
		{"TABLES", "TABLE_SCHEMA", "IF(TABLE_TYPE = 'VIEW', 'VIEW', 'TABLE'), TABLE_NAME"},
		{"ROUTINES", "ROUTINE_SCHEMA", "ROUTINE_TYPE, ROUTINE_NAME"},
		{"EVENTS", "EVENT_SCHEMA", "'EVENT', EVENT_NAME"},
	} {
		listed, err := s.listIn(ctx, c.Schema, list.view, list.schemaColumn, list.columns)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(listed, func(row []string) bool { return row[1] == c.probeName() })
		if i < 0 {
			continue
		}
		if err := s.conn.Exec(ctx, "DROP "+listed[i][0]+" "+sqltext.Table(c.Schema, c.probeName())); err != nil {
			return err
		}
	}
	return nil
}
