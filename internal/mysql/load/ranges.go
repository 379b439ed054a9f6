package load

import (
	"context"
	"math/big"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Invariant: a table's ranges hold each row exactly once. The first and the last
// are open, each shares a bound with the next, and a primary key is never NULL.

// Range is some of a table's rows. The zero value is all of them.
type Range struct{ where string }

// Divide cuts a table into so many ranges of equal width, if its primary key starts with an integer. Otherwise it gives one.
func (s *Session) Divide(ctx context.Context, t *Table, count int) ([]Range, error) {
	whole := []Range{{}}
	key := t.leadingInteger()
	if key == "" || count < 2 {
		return whole, nil
	}
	ends, err := s.conn.Query(ctx, "SELECT MIN("+key+"), MAX("+key+") FROM "+t.sql())
	if err != nil || len(ends) != 1 {
		return whole, err
	}
	low, hasLow := new(big.Int).SetString(ends[0][0], 10)
	high, hasHigh := new(big.Int).SetString(ends[0][1], 10)
	if !hasLow || !hasHigh { // it is empty
		return whole, nil
	}
	step := new(big.Int).Sub(high, low)
	step.Div(step, big.NewInt(int64(count)))

	var ranges []Range
	where := " WHERE TRUE"
	for range count - 1 {
		bound := low.Add(low, step).String()
		ranges = append(ranges, Range{where + " AND " + key + " < " + bound})
		where = " WHERE " + key + " >= " + bound
	}
	return append(ranges, Range{where}), nil
}

// leadingInteger gives the SQL of the primary key's first column, or "" unless that is an integer by which the rows are stored.
func (t *Table) leadingInteger() string {
	keys := t.outline.Table.Keys
	primary := slices.IndexFunc(keys, func(k ddl.Key) bool { return k.Primary && len(k.Columns) > 0 })
	if primary < 0 || !strings.EqualFold(t.outline.Table.Engine, "InnoDB") {
		return ""
	}
	for _, c := range t.columns {
		if c.name == keys[primary].Columns[0] && c.typ.Kind == mysqltext.Int && strings.HasSuffix(c.typ.Name, "int") {
			return sqltext.Name(c.name)
		}
	}
	return ""
}
