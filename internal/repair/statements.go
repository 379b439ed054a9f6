package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// unsafe is why a change gets no statement.
type unsafe string

// mostCopies is how many copies of a row are inserted at most. Each takes a statement that counts the others.
const mostCopies = 10_000

// rows is a Change with its cells.
type rows struct {
	*compare.Change
	cells [2][]cell
}

func (c *rows) phase() (byte, unsafe) {
	switch several := max(c.Rows[source], c.Rows[target]) > 1; {
	case several && c.Keyed:
		return phaseUnrepaired, "the key is on several rows"
	case c.Rows[source] > c.Rows[target]:
		return phaseInsert, ""
	case c.Rows[source] < c.Rows[target]:
		return phaseDelete, ""
	}
	return phaseUpdate, ""
}

func (t *Table) statements(phase byte, c *rows) ([]string, unsafe) {
	if phase == phaseInsert {
		return t.insert(c)
	}
	write := t.update
	if phase == phaseDelete {
		write = t.delete
	}
	statement, why := write(c)
	return []string{statement}, why
}

// match gives the condition that a row has the given cells, in the key or in all the columns.
func (t *Table) match(cells []cell, whole bool) (string, unsafe) {
	order := slices.Clone(t.key)
	for i, c := range t.columns {
		if whole && !c.inKey && !c.computed {
			order = append(order, i)
		}
	}
	conditions := make([]string, len(order))
	for n, i := range order {
		var ok bool
		if conditions[n], ok = t.engine.guard(t.columns[i], cells[i]); !ok {
			return "", unsafe("no condition can find the value in " + t.columns[i].Name)
		}
	}
	return strings.Join(conditions, " AND "), ""
}

// identify refuses a one-sided row that may be on the other side after all, or that its cells do not single out.
func (t *Table) identify(c *rows, side int) unsafe {
	if t.partial && (c.Keyed || side == target) {
		return "the other side may have the row outside the filter, which is not on the key"
	}
	for i, column := range t.columns {
		switch {
		case column.compared.Doubtful && (column.inKey || !c.Keyed) && !mysqltext.IsASCII(c.cells[side][i].text):
			return column.doubt()
		case column.compared.Loose && (c.Rows[target] > 1 || c.Rows[target] > 0 && side == source):
			return "the row has several copies, which are equal only under a rule"
		}
	}
	return ""
}

func (t *Table) count(condition string) string {
	return "SELECT COUNT(*) AS n FROM " + t.from + " WHERE " + condition
}

func (t *Table) delete(c *rows) (string, unsafe) {
	if why := t.identify(c, target); why != "" {
		return "", why
	}
	if len(t.unread) > 0 && c.Rows[source] > 0 {
		return "", unsafe("the row's duplicates may differ in " + strings.Join(t.unread, ", "))
	}
	condition, why := t.match(c.cells[target], true)
	if c.Keyed {
		return "DELETE FROM " + t.from + " WHERE " + condition + ";", why
	}
	// MySQL reads the table that it changes only through a derived one.
	unmoved := fmt.Sprintf("(SELECT n FROM (%s) AS copies) = %d", t.count(condition), c.Rows[target])
	if c.Rows[source] == 0 {
		return "DELETE FROM " + t.from + " WHERE " + condition + " AND " + unmoved + ";", why
	}
	return "DELETE FROM " + t.from + " WHERE " + unmoved + " AND " + t.engine.some(t.from, condition, c.Rows[target]-c.Rows[source]) + ";", why
}

func (t *Table) update(c *rows) (string, unsafe) {
	var set []string
	stamped, lenient := slices.Clone(t.stamped), false
	for _, i := range c.Changed {
		column := t.columns[i]
		if column.computed {
			continue
		}
		stored, literal, why := column.convert(t.engine, c.cells[source][i], c.Wanted[i])
		if why != "" {
			return "", why
		}
		column.updated = true
		set, lenient = append(set, column.quoted+" = "+literal), lenient || column.isEnumError(stored.text)
		stamped = slices.DeleteFunc(stamped, func(name string) bool { return name == column.Name })
	}
	if set == nil {
		return "", unsafe("only " + t.columns[c.Changed[0]].Name + " differs, which the target generates")
	}
	for _, name := range stamped {
		set = append(set, fmt.Sprintf("%s = %[1]s", t.target.Dialect.Quote(name)))
	}
	condition, why := t.match(c.cells[target], true)
	return relax(lenient, "UPDATE"+t.engine.onConflict()+" "+t.from+" SET "+strings.Join(set, ", ")+" WHERE "+condition+";"), why
}

func (t *Table) insert(c *rows) (statements []string, _ unsafe) {
	switch why := t.identify(c, source); {
	case why != "":
		return nil, why
	case len(t.unread) > 0:
		return nil, unsafe("an insert would lack " + strings.Join(t.unread, ", "))
	case c.Rows[source]-c.Rows[target] > mostCopies:
		return nil, unsafe(fmt.Sprintf("the target lacks more than %d copies of the row", mostCopies))
	}
	literals, stored := make([]string, len(t.columns)), make([]cell, len(t.columns))
	lenient := false
	for i, column := range t.columns {
		if column.computed && !column.inKey {
			continue
		}
		var why unsafe
		if stored[i], literals[i], why = column.convert(t.engine, c.cells[source][i], c.Wanted[i]); why != "" {
			return nil, why
		}
		lenient = lenient || column.isEnumError(stored[i].text)
	}
	if c.Rows[target] > 0 && t.target.SQLite[target] != nil { // so that the copies are spelled alike, and can be counted
		for i, held := range c.cells[target] {
			if stored[i] = held; held.text != nil {
				literals[i] = sqliteLiteral(held.raw)
			}
		}
	}
	var names, values []string
	for i, column := range t.columns {
		if !column.computed {
			names = append(names, column.quoted)
			values = append(values, literals[i])
		}
	}
	condition, why := t.match(stored, !c.Keyed)
	head := "INSERT" + t.engine.onConflict() + " INTO " + t.name + " (" + strings.Join(names, ", ") + ") " + t.engine.row(strings.Join(values, ", "))
	if c.Keyed {
		return []string{relax(lenient, head+" WHERE NOT EXISTS (SELECT 1 FROM "+t.from+" WHERE "+condition+");")}, why
	}
	for had := c.Rows[target]; had < c.Rows[source]; had++ {
		statements = append(statements, relax(lenient, fmt.Sprintf("%s WHERE (%s) = %d;", head, t.count(condition), had)))
	}
	return statements, why
}
