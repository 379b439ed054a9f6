package compare

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// mostLabel is the most characters in a [Change]'s Label.
const mostLabel = 200

// Observer receives every difference of one table, even those that the report
// has no room to list. All its calls come from one goroutine.
type Observer interface {
	// Begin is called before the first difference.
	Begin(Layout)
	// Observe may add to the difference, which is then listed. The change is valid only during the call.
	Observe(context.Context, *Change, *diff.Difference) error
	// End may add to the report. It is called only if there was a difference, and no error.
	End(*diff.TableReport)
}

// Layout says how a table's columns are compared.
type Layout struct {
	Columns []Column
	// Key indexes Columns.
	Key []int
	// Partial is set if the filter may have hidden one side's row with some key, and not the other's.
	Partial bool
}

// Column is a column that is compared.
type Column struct {
	// Index is its place among each side's columns.
	Index [2]int
	// Types are those in which each side's values are spelled.
	Types [2]mysqltext.Type
	// Loose is set if a rule applies.
	Loose bool
	// Masked is set if the target holds a hash. The source's cells are then hashes too, in hex.
	Masked bool
	// Doubtful is set if equal text beyond ASCII may seem to differ.
	Doubtful bool
	// Equal reports whether the comparison would call a value in the target equal to a [Change]'s Wanted one.
	Equal func(wanted, stored []byte) bool
}

// Change is the rows that have one key, or without a key one value, where the sides differ.
type Change struct {
	Keyed bool
	// Rows counts the rows on each side.
	Rows [2]int64
	// Cells has each side's first row, by column of the [Layout].
	Cells [2][][]byte
	// Wanted is the source's row as it is compared.
	Wanted [][]byte
	// Changed are the columns in which the target's row differs.
	Changed []int
	// Unproved is set if some of the source's cells are not known to be as they were.
	Unproved bool
	// InFlight is set if changes to the row are on their way to the target, or may be.
	InFlight bool
	// Hidden, if set, is a masked column in which the target may hold a plain value. That cell must not be repeated.
	Hidden string
	// Label names the row for a reader.
	Label string
}

func (p *plan) layout() Layout {
	columns := make([]Column, len(p.pairs))
	for i, c := range p.pairs {
		columns[i] = Column{Index: c.index, Types: c.types, Loose: c.lossy, Masked: c.mask != nil, Doubtful: c.doubtful, Equal: c.newEqual()}
	}
	return Layout{Columns: columns, Key: p.keys, Partial: p.filterMaySplitPairs()}
}

// newEqual returns the pair's [Column.Equal].
func (c *pair) newEqual() func(wanted, stored []byte) bool {
	canon := newCanonicalizer([]*pair{c}, target)
	row := make([][]byte, 1)
	return func(wanted, stored []byte) bool {
		row[0] = stored
		got := canon.apply(row)[0]
		return sameValue(wanted, got) || c.tolerance != nil && c.tolerance.Within(wanted, got)
	}
}

// filterMaySplitPairs reports whether the filter may pass only one of two rows that would be paired.
// The filter sees values before any rule, and may read columns outside the key.
func (p *plan) filterMaySplitPairs() bool {
	return p.where != "" && slices.ContainsFunc(p.resolve(p.filtered), func(name string) bool {
		i := indexOf(p.compared(), name)
		return i < 0 || p.pairs[i].lossy || len(p.keys) > 0 && !slices.Contains(p.keys, i)
	})
}

// change describes the current group, and labels it with the values of the given side.
func (f *findings) change(side int) *Change {
	change := &Change{Keyed: f.group.Keyed, Rows: f.group.Rows, Cells: f.shown, Changed: f.changed, Label: f.label(side)}
	change.Unproved = f.hasUnprovedCell || change.Rows[source] > 0 && slices.ContainsFunc(f.shown[source], isUnknown)
	change.Hidden = f.hiddenColumn()
	change.InFlight = f.standing.isMoving
	if change.Rows[source] > 0 {
		change.Wanted = f.canon[source].apply(f.shown[source])
	}
	return change
}

func (f *findings) label(side int) string {
	var cells []string
	for i, c := range f.pairs {
		if !f.group.Keyed || slices.Contains(f.keys, i) {
			text := "NULL"
			if shown := f.show(side, i); shown.bytes != nil {
				text = strconv.Quote(shown.head(utf8.UTFMax * mostLabel).String()) // the rest would be cut below
			}
			cells = append(cells, c.Name+" = "+text)
		}
	}
	text := []rune(strings.Join(cells, ", "))
	if len(text) > mostLabel {
		text = append(text[:mostLabel], '…')
	}
	return string(text)
}
