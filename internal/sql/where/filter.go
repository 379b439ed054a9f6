package where

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Filter is an expression tied to the columns of one table. It may be used from many goroutines.
type Filter struct {
	or       bool
	children []*Filter

	column int
	name   string
	domain domain
	accept outcomes
	// values are the literals in the domain's form, sorted.
	values [][]byte
}

// Compile parses a filter and ties it to a table's columns, by name and ignoring case.
func Compile(text string, names []string, types []mysqltext.Type) (*Filter, error) {
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return bind(e.root, names, types)
}

func bind(n *node, names []string, types []mysqltext.Type) (*Filter, error) {
	f := &Filter{or: n.or, accept: n.accept}
	for _, child := range n.children {
		bound, err := bind(child, names, types)
		if err != nil {
			return nil, err
		}
		f.children = append(f.children, bound)
	}
	if f.children != nil {
		return f, nil
	}
	if f.column = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, n.column.Name) }); f.column < 0 {
		return nil, fmt.Errorf("the filter's column %s is generated, or is not on both sides. Filter on another column", n.column.Name)
	}
	f.name, f.domain = names[f.column], newDomain(types[f.column])
	for _, each := range n.literals {
		value, err := f.domain.literal(each)
		if err != nil {
			return nil, fmt.Errorf("the filter compares %s, a %s, with %q: %w", f.name, f.domain.Name, each.text, err)
		}
		f.values = append(f.values, value)
	}
	slices.SortFunc(f.values, f.domain.compare)
	return f, nil
}

// Match reports whether a row passes. A value is MySQL's text, or nil for NULL.
func (f *Filter) Match(row [][]byte) (bool, error) {
	if f.children != nil {
		for _, child := range f.children {
			if passes, err := child.Match(row); passes == f.or || err != nil {
				return passes, err
			}
		}
		return !f.or, nil
	}
	if row[f.column] == nil || f.values == nil {
		return f.accept == isNull && row[f.column] == nil || f.accept == notNull && row[f.column] != nil, nil
	}
	var scratch [64]byte
	value, ok := f.domain.value(scratch[:0], row[f.column])
	if !ok {
		return false, fmt.Errorf("the filter cannot read %.40q in column %s", row[f.column], f.name)
	}
	// Written out, since a search through a function value would move scratch to the heap.
	low, high := 0, len(f.values)
	for low < high {
		switch middle := (low + high) / 2; f.domain.compare(value, f.values[middle]) {
		case 0:
			return f.accept&equal != 0, nil
		case -1:
			high = middle
		default:
			low = middle + 1
		}
	}
	if low == 0 {
		return f.accept&less != 0, nil
	}
	return f.accept&greater != 0, nil
}

// Bounds describe the values of one column in some rows.
type Bounds struct {
	// Low and High are MySQL's text, or nil if they are not known.
	Low, High       []byte
	NoNull, AllNull bool
}

// MayMatch reports whether any row within the bounds could pass.
func (f *Filter) MayMatch(bounds func(column int) Bounds) bool {
	if f.children != nil {
		return f.or == slices.ContainsFunc(f.children, func(child *Filter) bool { return child.MayMatch(bounds) == f.or })
	}
	b := bounds(f.column)
	switch {
	case f.accept == isNull:
		return !b.NoNull
	case b.AllNull || f.accept == notNull || b.Low == nil:
		return !b.AllNull
	}
	low, okLow := f.domain.value(nil, b.Low)
	high, okHigh := f.domain.value(nil, b.High)
	return !okLow || !okHigh || slices.ContainsFunc(f.values, func(value []byte) bool {
		fromLow, fromHigh := f.domain.compare(low, value), f.domain.compare(high, value)
		return f.accept&less != 0 && fromLow < 0 || f.accept&greater != 0 && fromHigh > 0 || f.accept&equal != 0 && fromLow <= 0 && fromHigh >= 0
	})
}

// SameMeaning reports whether two bindings of one expression order their values alike.
func (f *Filter) SameMeaning(other *Filter) bool {
	sixDigits := func(f *Filter) bool { return f.domain.Kind == mysqltext.Float }
	uuidBytes := func(a, b *Filter) bool { return a.domain.Name == "uuid" && b.domain.Kind == mysqltext.Binary }
	alike := f.domain.family == other.domain.family && sixDigits(f) == sixDigits(other) && !uuidBytes(f, other) && !uuidBytes(other, f)
	return (f.values == nil || alike) && slices.EqualFunc(f.children, other.children, (*Filter).SameMeaning)
}

// Compares reports whether it compares a column with a literal.
func (f *Filter) Compares(column int) bool {
	return f.values != nil && f.column == column || slices.ContainsFunc(f.children, func(child *Filter) bool { return child.Compares(column) })
}
