package mysqldump

// One run of the programs creates a trigger once, and after its table's rows.
// A file that joins a schema and its rows may not, and then loads other rows than it holds.

import (
	"errors"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

var errTriggerFirst = errors.New("the file creates an INSERT trigger on the table before these rows, " +
	"so a load would fire it for each of them. Dump the schema again with --skip-triggers")

// createTrigger reads from a trigger's name. replaces is set for CREATE OR REPLACE.
func (x *indexer) createTrigger(l sqltext.Lexer, replaces bool) {
	name := x.triggerName(&l)
	if _, exists := x.triggers[name]; exists && !replaces {
		x.repeatsTrigger = true
	}
	x.dropTrigger(name)

	var filled *table
	events, _ := l.Until("ON")
	if slices.ContainsFunc(events, func(event sqltext.Token) bool { return event.Is("INSERT") }) {
		filled = x.tables[x.tableName(x.toUTF8(takeLastName(&l)))]
	}
	if filled != nil {
		filled.insertTriggers++
	}
	x.triggers[name] = filled
}

func (x *indexer) dropTrigger(name objectName) {
	if t := x.triggers[name]; t != nil {
		t.insertTriggers--
	}
	delete(x.triggers, name)
}

// triggerName consumes one.
func (x *indexer) triggerName(l *sqltext.Lexer) objectName {
	return objectName{rowproof.ObjectTrigger, x.schema(), takeLastName(l)}
}

// readDropTrigger takes a DROP TRIGGER statement.
func (x *indexer) readDropTrigger(text string) {
	l := x.variables.lexer(text)
	l.Take("DROP", "TRIGGER")
	l.Take("IF", "EXISTS")
	x.dropTrigger(x.triggerName(&l))
}
