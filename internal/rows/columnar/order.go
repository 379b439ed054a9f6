package columnar

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// ErrUnordered reports a key that does not ascend, or cannot be compared as it is stored.
var ErrUnordered = fmt.Errorf("%w: the rows are not in the order of the key", ErrUnsuited)

// sameForm reports whether equal stored values of two vectors are equal text.
func sameForm(a, b *Vector) bool {
	if a.Type == nil || b.Type == nil {
		return a.Type == b.Type
	}
	return a.Type.Kind == b.Type.Kind && a.Type.Scale == b.Type.Scale && a.Type.Unsigned == b.Type.Unsigned
}

// orderable reports whether two rows' keys can be ordered. Two NaNs can differ in their bits only.
func orderable(a, b []Vector) bool {
	for i := range a {
		if !sameForm(&a[i], &b[i]) || a[i].Type != nil && a[i].Type.Kind == mysqltext.Double {
			return false
		}
	}
	return true
}

func compareKeys(a []Vector, i int, b []Vector, j int) (order int) {
	for k := 0; k < len(a) && order == 0; k++ {
		switch x, y := &a[k], &b[k]; {
		case x.Type == nil:
			order = bytes.Compare(x.Bytes(i), y.Bytes(j))
		case x.Type.Unsigned:
			order = cmp.Compare(uint64(x.Numbers[i]), uint64(y.Numbers[j]))
		default:
			order = cmp.Compare(x.Numbers[i], y.Numbers[j])
		}
	}
	return order
}

// cloneKey copies one row's key into vectors of its own.
func cloneKey(key []Vector, row int) []Vector {
	clone := make([]Vector, len(key))
	for k := range key {
		if v := &key[k]; v.Type != nil {
			clone[k] = Vector{Rows: 1, Type: v.Type, Numbers: []int64{v.Numbers[row]}}
		} else {
			clone[k] = Vector{Rows: 1, Spans: []Span{{0, uint32(len(v.Bytes(row)))}}, Data: bytes.Clone(v.Bytes(row))}
		}
	}
	return clone
}

// keyAt reads one row's key.
func (s Side) keyAt(ctx context.Context, key []int, row int64) ([]Vector, error) {
	c := s.open(s.Narrow(key).Columns, row, row+1)
	defer c.close()
	if _, err := c.fill(ctx); err != nil {
		return nil, err
	}
	return cloneKey(c.vectors, 0), nil
}

// locate gives, for each of some keys, the first row that is not below it. It fails unless the side's keys ascend.
func (s Side) locate(ctx context.Context, key []int, wanted [][]Vector) (found []int64, err error) {
	err = s.ascend(ctx, s.Narrow(key).Columns, func(keys []Vector, first int64, rows int) error {
		for _, next := range wanted[len(found):] {
			if !orderable(next, keys) {
				return ErrUnordered
			}
			at := sort.Search(rows, func(i int) bool { return compareKeys(keys, i, next, 0) >= 0 })
			if at == rows {
				break
			}
			found = append(found, first+int64(at))
		}
		return nil
	})
	for len(found) < len(wanted) {
		found = append(found, s.rows())
	}
	return found, err
}

// Ascends reports whether each row's key, which indexes Paired, is above the last and has no NULL.
func (s Side) Ascends(ctx context.Context, key []int) (bool, error) {
	_, err := s.locate(ctx, key, nil)
	if errors.Is(err, ErrUnordered) {
		return false, nil
	}
	return err == nil, err
}

// ascend passes a table's keys to visit, some rows at a time, and fails unless each is above the last.
func (t *Table) ascend(ctx context.Context, columns []int, visit func(key []Vector, first int64, rows int) error) error {
	c := t.open(columns, 0, t.rows())
	defer c.close()
	var last []Vector
	for first := int64(0); ; {
		rows, err := c.fill(ctx)
		if rows == 0 || err != nil {
			return err
		}
		key := c.vectors
		if slices.ContainsFunc(key, func(v Vector) bool { return v.Valid != nil && bytes.IndexByte(v.Valid[:rows], 0) >= 0 }) ||
			!orderable(key, key) || last != nil && (!orderable(last, key) || compareKeys(last, 0, key, 0) >= 0) || !ascends(key, rows) {
			return ErrUnordered
		}
		if err := visit(key, first, rows); err != nil {
			return err
		}
		last, first = cloneKey(key, rows-1), first+int64(rows)
		c.advance(rows)
	}
}

func ascends(key []Vector, rows int) bool {
	leading := key[0].Numbers
	for i := 1; i < rows; i++ {
		if plainly := leading != nil && leading[i-1] >= 0 && leading[i-1] < leading[i]; !plainly && compareKeys(key, i-1, key, i) >= 0 {
			return false
		}
	}
	return true
}
