package live

import (
	"context"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// With Options.StoredGenerated, a table's stored generated columns are scanned and rewound like any
// other, so their values are those of the position. The caller sees the table without
// them, and gets their cells at the end of each row. This file converts between the two.

// isStoredGenerated takes a row of [catalog.columns].
func isStoredGenerated(column []string) bool {
	// MariaDB lists the period of a system-versioned table so too. Those are times of writing, which no expression gives.
	isPeriod := column[3] == "ROW START" || column[3] == "ROW END"
	return column[4] == "1" && !isPeriod
}

// Trailing gives the generated columns whose cells end each row that Read and ReadRest give.
func (v *View) Trailing(name rowproof.TableName) []rowproof.Column {
	t := v.tables[name]
	isOrdinary := func(c rowproof.Column) bool { return !t.isTrailing(c) }
	return slices.DeleteFunc(slices.Clone(t.Columns), isOrdinary)
}

func (t *liveTable) isTrailing(c rowproof.Column) bool { return slices.Contains(t.trailing, c.Name) }

// described gives the table as the caller sees it.
func (t *liveTable) described() rowproof.Table {
	table := t.Table
	table.CreateTable = t.createTable()
	if t.trailing != nil {
		table.Columns = slices.DeleteFunc(slices.Clone(t.Columns), t.isTrailing)
	}
	return table
}

// moveTrailing gives the same rows, with the trailing cells last.
func (t *liveTable) moveTrailing(parts []rowproof.Part) []rowproof.Part {
	if t.trailing == nil {
		return parts
	}
	moved := slices.Clone(parts)
	for i, part := range parts {
		moved[i].Scan = func(ctx context.Context, emit func(rowproof.Row) error) error {
			m := t.newMover()
			return part.Scan(ctx, func(row rowproof.Row) error {
				if err := m.move(row); err != nil {
					return err
				}
				return emit(m.moved)
			})
		}
	}
	return moved
}

// mover puts a row's trailing cells last. It reuses its memory.
type mover struct {
	types       []mysqltext.Type
	isTrailing  []bool
	moved, tail rowproof.Row
}

func (t *liveTable) newMover() *mover {
	m := &mover{types: t.types}
	for _, c := range t.Columns {
		m.isTrailing = append(m.isTrailing, t.isTrailing(c))
	}
	return m
}

func (m *mover) move(row rowproof.Row) error {
	m.moved = rowproof.Row{Text: m.moved.Text[:0], Floats: m.moved.Floats[:0]}
	m.tail = rowproof.Row{Text: m.tail.Text[:0], Floats: m.tail.Floats[:0]}
	for i, isTrailing := range m.isTrailing {
		to := &m.moved
		if isTrailing {
			to = &m.tail
		}
		_, rest, ok := mysqltext.NextCell(row.Text)
		if !ok {
			return mysqltext.ErrRow
		}
		to.Text = append(to.Text, row.Text[:len(row.Text)-len(rest)]...)
		row.Text = rest
		if m.types[i].Kind == mysqltext.Float && len(row.Floats) > 0 {
			to.Floats = append(to.Floats, row.Floats[0])
			row.Floats = row.Floats[1:]
		}
	}
	m.moved.Text = append(m.moved.Text, m.tail.Text...)
	m.moved.Floats = append(m.moved.Floats, m.tail.Floats...)
	return nil
}

// padTrailing takes a visitor of rows as they are scanned, and gives one for rows that lack the trailing
// cells. It puts NULL for those, so it serves only a visitor that looks at the key.
func (t *liveTable) padTrailing(visit func(text []byte) error) func(text []byte) error {
	if t.trailing == nil {
		return visit
	}
	var padded []byte
	return func(text []byte) error {
		padded = padded[:0]
		for _, c := range t.Columns {
			if t.isTrailing(c) {
				padded = append(padded, mysqltext.Null)
				continue
			}
			value, rest, ok := mysqltext.NextCell(text)
			if !ok {
				return mysqltext.ErrRow
			}
			padded = mysqltext.AppendCell(padded, value)
			text = rest
		}
		return visit(padded)
	}
}
