package repair

import (
	"fmt"
	"strings"

	"github.com/rowproof/rowproof/diff"
)

// asReplica turns triggers and foreign keys off, where the user may. That would also turn off the check
// of a deferrable unique constraint. With them on, it stops a script that would cascade to other rows or fire a trigger.
const asReplica = `DECLARE
  changes CURSOR FOR SELECT * FROM (VALUES %s) c (changed, deletes, columns, events);
  replica boolean := true;
BEGIN
  FOR c IN changes LOOP
    replica := replica AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.changed AND condeferrable AND contype IN ('p', 'u', 'x'));
  END LOOP;
  IF replica THEN
    BEGIN
      SET LOCAL session_replication_role = replica;
      RETURN;
    EXCEPTION WHEN insufficient_privilege THEN NULL;
    END;
  END IF;
  FOR c IN changes LOOP
    IF EXISTS (SELECT FROM pg_constraint WHERE confrelid = c.changed AND (c.deletes AND confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd')
        AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY (confkey) AND attname = ANY (c.columns)))) THEN
      RAISE EXCEPTION 'repairing %% would cascade to other rows, and foreign keys cannot be turned off', c.changed
        USING HINT = 'That needs the right to set session_replication_role, and no deferrable unique constraint on the repaired tables.';
    END IF;
    IF EXISTS (SELECT FROM (%s) triggers WHERE enabled = 'O' AND event = ANY (c.events)) THEN
      RAISE EXCEPTION 'repairing %% would fire triggers, and they cannot be turned off', c.changed
        USING HINT = 'Run this script as a user who may set session_replication_role.';
    END IF;
  END LOOP;
  RAISE WARNING 'triggers and foreign keys stay on';
END`

// frame sets everything for the transaction alone. After an error in it, PostgreSQL runs no further statement.
func (p postgres) frame(tables []*Table) frame {
	var f frame
	for _, statement := range p.session() {
		f.inside = append(f.inside, strings.Replace(statement, "SET ", "SET LOCAL ", 1))
	}
	var changes []string
	for _, t := range tables {
		changes = append(changes, postgresChange(t))
	}
	if changes == nil {
		return f
	}
	body := fmt.Sprintf(asReplica, strings.Join(changes, ", "), postgresTriggers("c.changed"))
	quote := "$$"
	for strings.Contains(body, quote) { // a name may hold it
		quote = "$_" + quote[1:]
	}
	f.inside = append(f.inside, "SET CONSTRAINTS ALL DEFERRED;", "DO "+quote+"\n"+body+" "+quote+";")
	return f
}

// postgresChange gives a table's row in the cursor of asReplica.
func postgresChange(t *Table) string {
	var columns []string
	for _, c := range t.columns {
		if c.updated {
			columns = append(columns, postgresText([]byte(c.Name)))
		}
	}
	var events []string
	if !t.allows(diff.RiskTriggers) {
		events = t.events()
	}
	return fmt.Sprintf("(%s::regclass, %t, ARRAY[%s]::name[], '{%s}'::text[])",
		postgresText([]byte(t.name)), t.finalCounts().Deletes > 0, strings.Join(columns, ", "), strings.Join(events, ","))
}
