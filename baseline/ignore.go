package baseline

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// Invariant: an ignored column's cell is cut out of a row before the row reaches
// a digest or a file. A checkpoint lists a table that has such a column only once
// the table is whole, since continuing a table needs its rows with every column.

// projection cuts the ignored columns out of a table.
type projection struct {
	// ignored names them. hidden has the generated columns too that are named, or are computed from those:
	// a digest of such a column would be one of the secret.
	ignored, hidden []string
	// keepsCell has an item for each column that is read, and keepsFloat for each FLOAT among those.
	keepsCell, keepsFloat []bool
}

// ignoreColumns gives a projection to each of the writers that needs one, and puts it before the writer's parts.
func (w *snapshotWriter) ignoreColumns(writers []*tableWriter, parts [][]rowproof.Part) error {
	patterns, err := pattern.ParseColumnPatterns(w.opts.IgnoreColumns...)
	if err != nil {
		return err
	}
	if err := w.checkAllMatch(patterns); err != nil {
		return err
	}
	for i, writer := range writers {
		if writer.projection, err = newProjection(writer.table, writer.generated, patterns); err != nil {
			return fmt.Errorf("%s: %w", writer.table.TableName, err)
		}
		writer.generated = slices.DeleteFunc(writer.generated, writer.projection.hides)
		parts[i] = writer.projection.parts(parts[i])
	}
	return nil
}

// checkAllMatch fails for a pattern that matches no column. A misspelt name must not let a secret through.
func (w *snapshotWriter) checkAllMatch(patterns pattern.ColumnPatterns) error {
	for _, p := range patterns {
		var known []string
		matched := false
		for name, writer := range w.writers {
			names := everyColumn(writer.table)
			known = append(known, names...)
			// DDL reached a table that has no columns yet. This check runs again when that table is read.
			matched = matched || len(names) == 0 || p.Select(names, name) != nil
		}
		if !matched {
			slices.Sort(known)
			return fmt.Errorf("--ignore-column %s matches no column of the chosen tables%s", p.Text, pattern.Suggest(p.String(), known))
		}
	}
	return nil
}

func everyColumn(t rowproof.Table) []string {
	return slices.Concat(rows.ColumnNames(t.Columns), t.MissingColumns, t.GeneratedColumns)
}

// newProjection gives nil for a table that keeps every column. Its rows end with the generated ones.
func newProjection(table rowproof.Table, generated []rowproof.Column, patterns pattern.ColumnPatterns) (*projection, error) {
	chosen := patterns.Select(everyColumn(table), table.TableName)
	for _, name := range table.Key {
		if slices.Contains(chosen, name) {
			return nil, fmt.Errorf("--ignore-column matches %s, which is in the table's key. To leave out the whole table: --exclude %s", name, shell.Word(table.TableName.String()))
		}
	}
	p := new(projection)
	for _, name := range slices.Concat(rows.ColumnNames(table.Columns), table.MissingColumns) {
		if slices.Contains(chosen, name) {
			p.ignored = append(p.ignored, name)
		}
	}
	if chosen == nil {
		return nil, nil
	}
	p.hidden = slices.Concat(chosen, computedFrom(table, chosen))
	if p.ignored == nil && !slices.ContainsFunc(generated, p.hides) {
		return nil, nil
	}
	for _, column := range slices.Concat(table.Columns, generated) {
		columnType, err := mysqltext.ParseType(column.Type, column.Charset)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", column.Name, err)
		}
		keeps := !p.hides(column)
		p.keepsCell = append(p.keepsCell, keeps)
		if columnType.Kind == mysqltext.Float {
			p.keepsFloat = append(p.keepsFloat, keeps)
		}
	}
	if !slices.Contains(p.keepsCell[:len(table.Columns)], true) {
		return nil, fmt.Errorf("--ignore-column matches every column. To leave out the whole table: --exclude %s", shell.Word(table.TableName.String()))
	}
	return p, nil
}

// computedFrom names the generated columns that may read any of some columns.
func computedFrom(table rowproof.Table, columns []string) []string {
	outline, err := ddl.ReadOutline(table.CreateTable)
	if err != nil {
		return table.GeneratedColumns
	}
	return outline.ComputedFrom(columns)
}

func (p *projection) hides(c rowproof.Column) bool {
	return p != nil && slices.Contains(p.hidden, c.Name)
}

// describe gives a table as it is stored.
func (p *projection) describe(table rowproof.Table) rowproof.Table {
	if p == nil {
		return table
	}
	isIgnored := func(c rowproof.Column) bool { return slices.Contains(p.ignored, c.Name) }
	table.Columns = slices.DeleteFunc(slices.Clone(table.Columns), isIgnored)
	table.MissingColumns = slices.Clone(table.MissingColumns)
	for _, name := range p.ignored {
		if !slices.Contains(table.MissingColumns, name) {
			table.MissingColumns = append(table.MissingColumns, name)
		}
	}
	table.IgnoredColumns = p.ignored
	return table
}

// parts gives the same rows without the ignored cells.
func (p *projection) parts(whole []rowproof.Part) []rowproof.Part {
	if p == nil {
		return whole
	}
	narrow := slices.Clone(whole)
	for i, part := range whole {
		narrow[i].Scan = func(ctx context.Context, emit func(rowproof.Row) error) error {
			var kept rowproof.Row
			return part.Scan(ctx, func(row rowproof.Row) error {
				if err := p.cut(&kept, row); err != nil {
					return err
				}
				return emit(kept)
			})
		}
	}
	return narrow
}

// cut fills kept from row, and reuses the memory that kept has.
func (p *projection) cut(kept *rowproof.Row, row rowproof.Row) error {
	kept.Text = kept.Text[:0]
	text := row.Text
	for _, keeps := range p.keepsCell {
		_, rest, ok := mysqltext.NextCell(text)
		if !ok {
			return mysqltext.ErrRow
		}
		if keeps {
			kept.Text = append(kept.Text, text[:len(text)-len(rest)]...)
		}
		text = rest
	}
	if len(text) > 0 {
		return mysqltext.ErrRow
	}
	if row.Floats == nil {
		kept.Floats = nil
		return nil
	}
	kept.Floats = kept.Floats[:0]
	for i, keeps := range p.keepsFloat {
		if keeps {
			kept.Floats = append(kept.Floats, row.Floats[i])
		}
	}
	return nil
}

// quotedText is how a reader repeats input that it cannot parse.
var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// hideValues takes quoted input out of an error, if any column is ignored. A syntax error cannot say which column it is in.
func (o Options) hideValues(err error) error {
	if len(o.IgnoreColumns) == 0 {
		return err
	}
	given := slices.Concat(o.IgnoreColumns, o.Scope.Tables, o.Scope.Exclude, []string{o.DumpTimeZone})
	text := quotedText.ReplaceAllStringFunc(err.Error(), func(quoted string) string {
		if name, err := strconv.Unquote(quoted); err == nil && slices.Contains(given, name) {
			return quoted
		}
		return "(a value)"
	})
	if text == err.Error() {
		return err
	}
	return errors.New(text) // the cause has the value, so it is not wrapped
}
