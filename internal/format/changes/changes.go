// Package changes knows what pipelines add to the rows that they copy: which
// columns are their own, what marks a delete, and which of two changes is the later. It does no I/O.
package changes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Path names a column, or a member of a struct, level by level.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// Table is what can be seen of one without reading it all.
type Table struct {
	// Columns are in their order. Extra are those that the other side lacks, and Structs those that have members.
	Columns, Extra, Structs []string
	// Has reports whether it has a column or a member.
	Has func(Path) bool
	// Sample gives one of a column's texts that is not empty, or "".
	Sample func(column string) string
	// Files are the names of its files, without their folders. It has none for a lake table.
	Files []string
}

// Log is how to read a pipeline's record.
type Log struct {
	// Tool is empty if no known one wrote it.
	Tool diff.Tool
	// Own are the columns that are not the source's.
	Own []string
	// After names the struct that holds the row, and Before the one that holds it as it was. Both are "" if its columns lie flat.
	After, Before string
	// Marks say what each row stands for. A row that none of them marks is a version of its key.
	Marks []Mark
	// Order has what sorts one key's changes, the weightiest first.
	Order []Term
	// Folds is set if a key may have many rows. Otherwise the table holds a current state.
	Folds bool
}

// Action is what a row stands for. A higher one outweighs a lower.
type Action int

// The actions.
const (
	// Put is a version of its key's row, of no stated kind.
	Put Action = iota
	// Insert is a key's first version, and Update a later one.
	Insert
	Update
	Delete
	// Truncate deletes all the rows that come before it.
	Truncate
	// Notice is a row that tells of no change, such as a tombstone.
	Notice
)

// Mark is a column that says what its row stands for.
type Mark struct {
	Column Path
	// Read fails for a value that the tool is not known to write.
	Read func(*mysqltext.Value) (Action, error)
}

// Term is one step of an order: a column, or else the place of the row in its file.
type Term struct {
	Column Path
	// OnlyPresence is set if all that counts of the column is that NULL comes first.
	OnlyPresence bool
	// Decides is set for the term that says where a change lies in the source's history. Others only break ties, or part one load from the next.
	Decides bool
	// Name is the report's for a place.
	Name string
	// Place gives the order of a file's rows.
	Place func(file string) FilePlace
}

func (t Term) String() string {
	if t.Place != nil {
		return t.Name
	}
	return t.Column.String()
}

// FilePlace orders the rows of one file: by Prefix, and then by First and Step times the row's number.
type FilePlace struct {
	Prefix      []byte
	First, Step int64
	// Lane, if set, names the files whose places can be compared with each other.
	Lane string
}

// LoadsHaveNoPlace reports whether a row that lacks the deciding term is one of the first load, which precedes every change.
// Debezium's has the position of its snapshot.
func (l *Log) LoadsHaveNoPlace() bool { return l.Tool != diff.ToolDebezium }

// decideBy makes the term at an index the deciding one, if there is one.
func (l *Log) decideBy(index int) {
	if index < len(l.Order) {
		l.Order[index].Decides = true
	}
}

// Recognize gives the log of the first tool whose columns the table has. It gives the zero Log if there is none.
func Recognize(t Table) Log {
	for _, recognize := range []func(Table) (Log, bool){envelope, connectSink, airbyte, fivetran, olake, flattened, dms} {
		if log, found := recognize(t); found {
			if !slices.ContainsFunc(log.Order, func(term Term) bool { return term.Decides }) {
				log.decideBy(0)
			}
			return log
		}
	}
	return Log{}
}

func (t Table) hasExtra(name string) bool { return slices.Contains(t.Extra, name) }

// extraWith gives the extra columns that start in one of some ways, in any case.
func (t Table) extraWith(prefixes ...string) (names []string) {
	for _, name := range t.Extra {
		startsWith := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(name), prefix) }
		if slices.ContainsFunc(prefixes, startsWith) {
			names = append(names, name)
		}
	}
	return names
}

// owns reports whether a column is among the pipeline's, in any case.
func (l *Log) owns(name string) bool {
	return slices.ContainsFunc(l.Own, func(own string) bool { return strings.EqualFold(own, name) })
}

// mark adds one, if its column is the pipeline's.
func (l *Log) mark(column string, read func(*mysqltext.Value) (Action, error)) {
	if l.owns(column) {
		l.Marks = append(l.Marks, Mark{Path{column}, read})
	}
}

// orderBy adds some columns to the order, if all are the pipeline's. It reports whether they are.
func (l *Log) orderBy(columns ...string) bool {
	if slices.ContainsFunc(columns, func(name string) bool { return !l.owns(name) }) {
		return false
	}
	for _, name := range columns {
		l.Order = append(l.Order, Term{Column: Path{name}})
	}
	return true
}

// orderByFirst adds the first of some columns that is the pipeline's.
func (l *Log) orderByFirst(columns ...string) {
	if at := slices.IndexFunc(columns, l.owns); at >= 0 {
		l.orderBy(columns[at])
	}
}

// codes reads an operation of one letter. actions go with letters.
func codes(null Action, letters string, actions ...Action) func(*mysqltext.Value) (Action, error) {
	return func(v *mysqltext.Value) (Action, error) {
		if v.Kind == mysqltext.NullValue {
			return null, nil
		}
		if len(v.Bytes) == 1 {
			if at := strings.IndexByte(letters, v.Bytes[0]); at >= 0 {
				return actions[at], nil
			}
		}
		return Put, &UnknownOperation{Value: v.AppendNatural(nil), Delete: letters[slices.Index(actions, Delete)]}
	}
}

// UnknownOperation is a value in a tool's column of operations that the tool is not known to write.
type UnknownOperation struct {
	Value []byte
	// Delete is the tool's letter for a delete.
	Delete byte
}

func (e *UnknownOperation) Error() string {
	return fmt.Sprintf("%.20q is no operation that rowproof knows", e.Value)
}

// flag reads a boolean, which may be a number or a word.
func flag(whenTrue, whenFalse Action) func(*mysqltext.Value) (Action, error) {
	return func(v *mysqltext.Value) (Action, error) {
		if v.Kind == mysqltext.NullValue {
			return Put, nil
		}
		var room [8]byte
		switch text := v.AppendNatural(room[:0]); string(text) {
		case "true", "True", "TRUE", "1":
			return whenTrue, nil
		case "false", "False", "FALSE", "0":
			return whenFalse, nil
		}
		return Put, fmt.Errorf("%.20q is neither true nor false. Say which rows are deletes with --deleted-when", v.AppendNatural(nil))
	}
}
