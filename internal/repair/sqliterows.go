package repair

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// SQLiteRows reads a side that is an SQLite table. A comparison sees neither a
// value's storage class nor its spelling, and a statement must have both.
type SQLiteRows struct {
	From    string
	Columns []dialect.Column
	// Query runs a statement in the transaction that the comparison reads in.
	Query func(ctx context.Context, sql string, emit func(cells [][]byte) error) error
}

// canFill reports whether a side is SQLite's, and its row can be found by its cells. A hash finds no row of the source's.
func (t *Table) canFill(side int) bool {
	hasMask := slices.ContainsFunc(t.columns, func(c *column) bool { return c.compared.Masked })
	return t.target.SQLite[side] != nil && (side == target || !hasMask)
}

// fill gives the cells of a side's row their raw values.
func (t *Table) fill(ctx context.Context, side int, cells []cell) (unsafe, error) {
	rows, d := t.target.SQLite[side], t.target.Dialect
	var selected, rough, exact []string
	for i, c := range t.columns {
		own := rows.Columns[c.compared.Index[side]]
		name := d.Quote(own.Name)
		selected = append(selected, fmt.Sprintf("typeof(%s), iif(typeof(%[1]s) = 'real', %s(%[1]s, 'double', 0), CAST(%[1]s AS BLOB))", name, dialect.SQLiteText))
		if cells[i].text == nil {
			exact = append(exact, name+" IS NULL")
			continue
		}
		if exact = append(exact, fmt.Sprintf("%s = X'%X'", d.Select(own), cells[i].text)); c.inKey {
			rough = append(rough, usualSpellings(name, &c.compared.Types[side], cells[i].text))
		}
	}
	// The usual spellings of the key let an index find it. Any other takes a scan.
	for _, conditions := range [][]string{slices.Concat(rough, exact), exact} {
		found := 0
		err := rows.Query(ctx, "SELECT DISTINCT "+strings.Join(selected, ", ")+" FROM "+rows.From+" WHERE "+strings.Join(conditions, " AND ")+" LIMIT 2", func(row [][]byte) error {
			for i := range cells {
				cells[i].raw = rawValue(string(row[2*i]), row[2*i+1])
			}
			found++
			return nil
		})
		if found > 1 {
			return "the row's duplicates are stored in different ways", err
		} else if found == 1 || err != nil {
			return "", err
		}
	}
	return "the row cannot be found again", nil
}

func rawValue(class string, text []byte) mysqltext.Value {
	switch class {
	case "integer":
		n, _ := strconv.ParseInt(string(text), 10, 64) // SQLite printed it
		return mysqltext.Value{Kind: mysqltext.IntValue, Int: n}
	case "real":
		v, _ := strconv.ParseFloat(string(text), 64)
		return mysqltext.Value{Kind: mysqltext.DoubleValue, Float: v}
	case "text":
		return mysqltext.Value{Kind: mysqltext.TextValue, Bytes: bytes.Clone(text)}
	case "blob":
		return mysqltext.Value{Kind: mysqltext.BytesValue, Bytes: bytes.Clone(text)}
	}
	return mysqltext.Value{}
}

func usualSpellings(column string, t *mysqltext.Type, text []byte) string {
	if moment := momentShape.FindSubmatch(text); moment != nil && t.Temporal() {
		return fmt.Sprintf("%s BETWEEN '%s' AND '%[2]sU'", column, moment[1])
	}
	all := fmt.Sprintf("%s, X'%X'", sqliteLiteral(mysqltext.Value{Kind: mysqltext.TextValue, Bytes: text}), text)
	if plain, ok := mysqltext.AppendPlain(nil, text); ok {
		all += fmt.Sprintf(", %s, '%[1]s'", plain)
	}
	return column + " IN (" + all + ")"
}
