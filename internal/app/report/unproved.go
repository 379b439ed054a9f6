package report

import (
	"strings"

	"github.com/rowproof/rowproof/diff"
)

// HasUnproved reports whether an obstacle left some of a table unproved. The mode
// alone does not tell, since a sample with unproved rows is still a sample.
func HasUnproved(t *diff.TableReport) bool {
	c := t.Coverage
	return c.Mode == diff.ModePartial || c.UnprovedRows > 0 || len(c.UnprovedColumns) > 0
}

// Unproved adds up what obstacles left unproved in a run.
type Unproved struct {
	Tables        []*diff.TableReport
	Rows, Columns int64
}

// UnprovedIn finds the tables of which something is unproved.
func UnprovedIn(tables []diff.TableReport) (u Unproved) {
	for i := range tables {
		if t := &tables[i]; HasUnproved(t) {
			u.Tables = append(u.Tables, t)
			u.Rows += t.Coverage.UnprovedRows
			u.Columns += int64(len(t.Coverage.UnprovedColumns))
		}
	}
	return u
}

// String gives counts and no percentage, which would round a few rows of a big table away.
func (u Unproved) String() string {
	switch {
	case u.Columns == 0:
		return Count(u.Rows, "row") + " unproved"
	case u.Rows == 0:
		return Count(u.Columns, "column") + " unproved"
	}
	return Count(u.Rows, "row") + " and " + Count(u.Columns, "column") + " unproved"
}

// summary is for the first line of a match. It has room for the cause if there is only one table.
func (u Unproved) summary() string {
	if len(u.Tables) == 1 && u.Tables[0].Detail != "" {
		fact, _, _ := strings.Cut(u.Tables[0].Detail, ". ") // a next step must end its line, and the table's own line has it
		return fact
	}
	return u.String()
}

// subject names the tables, with a verb.
func (u Unproved) subject() string {
	if len(u.Tables) == 1 {
		return NameOf(u.Tables[0]) + " is"
	}
	return Count(len(u.Tables), "table") + " are"
}

// addObstacles gives a line to each obstacle that the table's detail does not spell out.
func (f *facts) addObstacles(t *diff.TableReport) {
	for _, o := range t.Obstacles {
		if strings.Contains(t.Detail, o.Detail) {
			continue
		}
		label := string(o.Reason)
		if o.Rows > 0 {
			label += ", " + Count(o.Rows, "row")
		}
		f.add(label, o.Detail)
	}
	if t.Verdict != diff.Mismatch { // any other verdict's detail says what is unproved
		return
	}
	if rows := t.Coverage.UnprovedRows; rows > 0 {
		f.add("unproved", Count(rows, "row")+", in which more may differ")
	}
	f.add("unproved columns", someNames(t.Coverage.UnprovedColumns))
}
