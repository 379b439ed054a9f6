package verdict

import (
	"cmp"
	"strings"

	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// Wording has the names that a table's messages use. It never bears on a verdict.
type Wording struct {
	// Sides are what each is called, such as "server" and "snapshot". They default to "source" and "target".
	Sides [2]string
	// Table is each side's name for the table, as a flag takes it.
	Table [2]string
	// IsShared, if set, reports whether another table of the run has a column of that name, which a flag must then leave alone.
	IsShared func(column string) bool
	// HasOwnIgnored is set if the table has its own list of columns to leave out, which overrides the flag.
	HasOwnIgnored bool
}

func (w Wording) source() string { return cmp.Or(w.Sides[source], "source") }
func (w Wording) target() string { return cmp.Or(w.Sides[target], "target") }

// original is what has the columns that the target should have.
func (w Wording) original() string {
	if w.source() == "server" {
		return "table"
	}
	return w.source()
}

// exclude gives the flag that leaves a side's table out.
func (w Wording) exclude(side int) string { return "--exclude " + shell.Word(w.Table[side]) }

// ignore ends a sentence with the way to leave out some columns of the source, and some of the target.
func (w Wording) ignore(columns [2][]string) string {
	if w.HasOwnIgnored {
		return ", by adding to this table's ignore-columns in the config file"
	}
	var items []string
	for side, names := range columns {
		for _, name := range names {
			item := pattern.Quote(name)
			if w.IsShared != nil && w.IsShared(name) {
				item = w.Table[side] + "." + item
			}
			items = append(items, item)
		}
	}
	flag := "--ignore-column " + shell.Word(strings.Join(items, ","))
	return ": " + flag
}

// theColumns gives "the column a" or "the columns a, b".
func theColumns(names []string) string {
	if len(names) == 1 {
		return "the column " + names[0]
	}
	return "the columns " + strings.Join(names, ", ")
}

// itOrThem stands for some names.
func itOrThem(names []string) string {
	if len(names) == 1 {
		return "it"
	}
	return "them"
}

// onlyOneHas says that one side has columns that the other lacks.
func onlyOneHas(holder string, names []string, other string) string {
	columns := "columns"
	if len(names) == 1 {
		columns = "a column"
	}
	return "the " + holder + " has " + columns + ", " + strings.Join(names, ", ") + ", that the " + other + " lacks"
}
