package export

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/changes"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/rows/latest"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// This file turns equality deletes into dropped rows, with one pass over the columns that they name.
//
// Invariant: values are compared as the table format's own, and never as MySQL's or under a rule.

const (
	// filterBits for each delete send about one other row in sixteen on to the set.
	filterBits = 16
	// filterShare is the divisor of the memory budget.
	filterShare = 16
)

// equalityGroup is the delete files that name the same columns and have the same scope.
type equalityGroup struct {
	columns []lake.Column
	// identity starts each of its keys.
	identity []byte
	// newest is the highest of their sequence numbers.
	newest int64
}

// equalities are a table's deletes, as they are gathered.
type equalities struct {
	*Schema
	set *latest.Set
	// filter has a bit set for each delete.
	filter  columnar.Mask
	byScope map[string][]*equalityGroup
}

func (s *Schema) applyEqualities(ctx context.Context, opts *SourceOptions) error {
	deletes := s.plan.Equalities
	if len(deletes) == 0 {
		return nil
	}
	numbers, err := numberRows(s.files)
	if err != nil {
		return err
	}
	e := &equalities{Schema: s, set: latest.New(opts.TempDir, opts.Memory, opts.Threads), byScope: make(map[string][]*equalityGroup)}
	defer e.set.Close()
	groups := e.group(opts.Memory)

	err = work.Each(ctx, opts.Threads, len(deletes), func(ctx context.Context, i int) error {
		return e.set.Write(func(w *latest.Writer) error { return e.addDeletes(ctx, w, &deletes[i], groups[i]) })
	})
	if err != nil {
		return err
	}
	shares := sharesOf(s.files)
	err = work.Each(ctx, opts.Threads, len(shares), func(ctx context.Context, i int) error {
		return e.set.Write(func(w *latest.Writer) error { return e.addRows(ctx, w, shares[i], numbers.firsts[shares[i].file]) })
	})
	if err != nil {
		return err
	}
	deleted := numbers.newMask()
	err = e.set.Overtaken(ctx, func(row uint64) { deleted.Set(int64(row)) })
	s.files = numbers.without(deleted)
	return err
}

// group gives each delete file's group, and makes the filter.
func (e *equalities) group(memory int64) []*equalityGroup {
	byIdentity := make(map[string]*equalityGroup)
	var groups []*equalityGroup
	var rows int64
	for _, file := range e.plan.Equalities {
		identity := fmt.Sprintf("%q", file.Scope)
		for i := range file.Columns {
			identity += fmt.Sprint(" ", innermost(&file.Columns[i]).ID)
		}
		g := byIdentity[identity]
		if g == nil {
			g = &equalityGroup{columns: file.Columns, identity: binary.AppendUvarint(nil, uint64(len(byIdentity))), newest: file.Sequence}
			byIdentity[identity] = g
			e.byScope[file.Scope] = append(e.byScope[file.Scope], g)
		}
		g.newest = max(g.newest, file.Sequence)
		groups = append(groups, g)
		rows += min(max(file.Rows, 1), math.MaxUint32)
	}
	e.filter = columnar.NewMask(min(rows*filterBits, 8*memory/filterShare) + 1)
	return groups
}

// innermost gives the member that an equality's column stands for.
func innermost(c *lake.Column) *lake.Column {
	for len(c.Members) > 0 {
		c = &c.Members[0]
	}
	return c
}

func (e *equalities) filterBit(key latest.Key) int64 {
	bit, _ := bits.Mul64(key.Lo, 64*uint64(len(e.filter)))
	return int64(bit)
}

func (e *equalities) addDeletes(ctx context.Context, w *latest.Writer, deletes *lake.EqualityDeletes, g *equalityGroup) (err error) {
	file := new(openFile)
	if file.Foreign, file.in, err = deletes.OpenParquet(ctx, e.codec); err != nil {
		return err
	}
	defer file.close()
	cells, err := g.cellsIn(file, nil)
	if err != nil {
		return deletes.Blame(err)
	}
	for _, c := range cells {
		if !c.slot.isStored {
			return deletes.Blame(fmt.Errorf("the file deletes by the column %s, and does not have that column. Compact the table", c.slot.Name))
		}
	}
	record := latest.Record{Kind: latest.Delete, Order: changes.AppendNumber(nil, deletes.Sequence)}
	err = g.scanKeys(ctx, file, cells, 0, file.Rows(), func(_ int64, key latest.Key) error {
		e.filter.Set(e.filterBit(key))
		record.Key = key
		return w.Add(&record)
	})
	if err != nil {
		return deletes.Blame(err)
	}
	return nil
}

// addRows asks of each row whether a later delete has its values. first is the number of its file's first row.
func (e *equalities) addRows(ctx context.Context, w *latest.Writer, part share, first int64) error {
	f := e.files[part.file]
	groups := e.groupsFor(f.planned)
	if groups == nil {
		return nil
	}
	file, err := e.open(ctx, f)
	if err != nil {
		return err
	}
	defer file.close()
	from, to := part.bounds(file, f.grain)
	record := latest.Record{Kind: latest.Probe, Order: changes.AppendNumber(nil, f.planned.Sequence)}
	probe := func(row int64, key latest.Key) error {
		if !e.filter.Has(e.filterBit(key)) {
			return nil
		}
		record.Key, record.Row = key, uint64(first+row)
		return w.Add(&record)
	}
	for _, g := range groups {
		cells, err := g.cellsIn(file, f.planned.Partition)
		if err == nil {
			err = g.scanKeys(ctx, file, cells, from, to, probe)
		}
		if err != nil {
			return blame(f.path, err)
		}
	}
	return nil
}

// groupsFor gives those that have a delete which is later than a file.
func (e *equalities) groupsFor(file *lake.File) (groups []*equalityGroup) {
	scopes := []string{""}
	if file.Scope != "" {
		scopes = append(scopes, file.Scope)
	}
	for _, scope := range scopes {
		for _, g := range e.byScope[scope] {
			if g.newest > file.Sequence {
				groups = append(groups, g)
			}
		}
	}
	return groups
}

func (g *equalityGroup) cellsIn(file *openFile, partition map[lake.ColumnKey]mysqltext.Value) (cells []*cell, _ error) {
	if len(g.columns) == 0 {
		return nil, errors.New("an equality delete names no column")
	}
	found := findDeclared(g.columns, file.Fields, partition)
	for i := range found {
		slot := &found[i]
		for len(slot.members) > 0 {
			slot = &slot.members[0]
		}
		cells = append(cells, &cell{slot: slot, constant: slot.constant})
	}
	return cells, nil
}

func (g *equalityGroup) scanKeys(ctx context.Context, file *openFile, cells []*cell, from, to int64, visit func(row int64, key latest.Key) error) error {
	var identity []byte
	var v mysqltext.Value
	return file.scanCells(ctx, cells, from, to, func(row int64, inPage int) error {
		identity = append(identity[:0], g.identity...)
		for _, c := range cells {
			if err := c.load(&v, inPage); err != nil {
				return err
			}
			identity = appendIdentity(identity, &v)
		}
		return visit(row, latest.KeyOf(identity))
	})
}

// appendIdentity appends bytes that are equal for equal values of one column, also if its type has been widened.
func appendIdentity(dst []byte, v *mysqltext.Value) []byte {
	if v.Kind == mysqltext.NullValue {
		return append(dst, mysqltext.Null)
	}
	dst, start := mysqltext.BeginCell(dst)
	switch v.Kind {
	case mysqltext.IntValue, mysqltext.UintValue:
		dst = binary.LittleEndian.AppendUint64(dst, uint64(v.Int))
	case mysqltext.DateValue, mysqltext.WallValue, mysqltext.InstantValue:
		dst = binary.LittleEndian.AppendUint64(dst, uint64(v.Int))
		dst = binary.LittleEndian.AppendUint32(dst, uint32(v.Nanos))
	default:
		dst = v.AppendNatural(dst)
	}
	return mysqltext.EndCell(dst, start)
}
