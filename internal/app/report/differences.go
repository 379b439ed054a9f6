package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
)

// mostNames is how many columns or tables a line names before it counts the rest.
const mostNames = 8

// differences prints a table's counts, its changed columns, and its listed rows.
func (p *Printer) differences(t *diff.TableReport) error {
	if t.DifferenceCount == 0 {
		return nil
	}
	key, c := "no key", t.Counts
	if len(t.Key) > 0 {
		key = "by " + strings.Join(t.Key, ", ")
	}
	counts := Number(c.Unchanged) + " unchanged"
	if c.AmbiguousKeys > 0 {
		counts += ", " + Count(c.AmbiguousKeys, "ambiguous key")
	}
	if c.SourceNullKeyRows+c.TargetNullKeyRows > 0 {
		counts += fmt.Sprintf(", NULL in the key of %s in the source and %s in the target", Count(c.SourceNullKeyRows, "row"), Number(c.TargetNullKeyRows))
	}
	p.Line("")
	p.painted(p.paint(bold, Safe(NameOf(t))), Safe(fmt.Sprintf(", %s: %s, %s", key, Count(t.DifferenceCount, "difference"), counts)))
	var names, cells Column
	for _, each := range t.ByColumn {
		names.Fit(each.Column)
		cells.Fit(Number(each.Cells))
	}
	for _, each := range t.ByColumn {
		p.Line("  %s  %s changed", names.Left(each.Column), cells.Right(Number(each.Cells)))
		for _, c := range each.Causes {
			p.painted("  ", names.Left(""), "  ", cells.Right(Number(c.Cells)), " ", p.paint(bold, string(c.Cause)), ": ", Safe(c.Detail))
		}
	}
	for _, hint := range Hints(t) {
		p.Line("  %s", hint)
	}
	if t.Differences.Len() == 0 {
		return nil
	}
	p.Line("")
	if err := p.rows(t, t.Differences.Len()); err != nil {
		return err
	}
	if rest := t.DifferenceCount - t.Differences.Len(); rest > 0 {
		p.Line("  and %s more. To list them all: --max-differences 0", Number(rest))
	}
	return nil
}

// Excerpt prints the first few of a table's differences, as [Verdicts] does.
func Excerpt(out io.Writer, t *diff.TableReport, most int64) error {
	p := NewPrinter(out)
	if err := p.rows(t, most); err != nil {
		return err
	}
	return p.Flush()
}

func (p *Printer) rows(t *diff.TableReport, most int64) error {
	var names Column
	for _, each := range t.ByColumn {
		names.Fit(each.Column)
	}
	for d, err := range t.Differences.All() {
		if most--; err != nil || most < 0 {
			return err
		}
		p.difference(t, &d, names)
	}
	return nil
}

func (p *Printer) difference(t *diff.TableReport, d *diff.Difference, names Column) {
	keyNames := t.Key
	if len(keyNames) == 0 {
		keyNames = t.Columns
	}
	words := []string{assignments(keyNames, d.Key, nil, len(d.Key)), strings.Join(d.Columns, ", ")}
	if d.Count > 1 {
		words = append(words, "("+Count(d.Count, "time")+")")
	}
	if d.SourceRows != nil && d.TargetRows != nil {
		words = append(words, fmt.Sprintf("(%s in the source, %s in the target)", Count(*d.SourceRows, "row"), Number(*d.TargetRows)))
	}
	kind := fmt.Sprintf("%-11s", strings.ReplaceAll(string(d.Kind), "_", " "))
	p.painted("  ", p.paint(yellow, kind), "  ", Safe(strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), "  ")),
		"  ", p.paint(faint, Safe(assignments(t.Columns, d.Row, t.Key, mostNames))))
	if cause := RowCause(d); cause != "" {
		p.painted("      ", p.paint(bold, string(d.Cause)), ": ", Safe(cause))
	}
	for _, cell := range d.Cells {
		from, to := contrast(cell.Source, cell.Target)
		p.painted("      ", names.Left(cell.Column), "  source  ", from.same, p.paint(red, from.rest), from.length)
		p.painted("      ", names.Left(""), "  target  ", to.same, p.paint(green, to.rest), to.length, "  ", p.paint(faint, string(cell.Cause)))
	}
}

// assignments prints up to most values as name=value, leaving out the given names.
func assignments(names []string, values []*string, except []string, most int) string {
	var words []string
	for i, value := range values {
		if slices.Contains(except, names[i]) {
			continue
		}
		if len(words) == most {
			return strings.Join(words, " ") + " …"
		}
		words = append(words, names[i]+"="+alone(value))
	}
	return strings.Join(words, " ")
}
