package rewind

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/lineage"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Invariant: whatever DDL has done to a table, a logged row is printed with the
// columns that the table had at the target, in their order and types of then.
// So images from both sides of a change have one form, and so have their keys.

// gone is the index in an image of a column that is spoiled.
const gone = -1

// layout is how a table's rows lie in the log at this point of it.
type layout struct {
	// columns are those of an image.
	columns []binlog.Column
	// stored has a place for each of the undo's columns. identity are those that tell the rows apart.
	stored, identity places
	// linked are the columns of its foreign keys, if the reach of cascades needs them.
	linked []place
}

// place is where an image has a column of the target's.
type place struct {
	origin, index int
	// revert is nil unless the column's type now prints its values otherwise.
	revert lineage.Revert
	// isFloat is set if it was a FLOAT at the target. double is its type now, if that is a DOUBLE.
	isFloat bool
	double  *mysqltext.Type
	// unread is set if its values are not printed.
	unread bool
}

// places has, for the common case, the same columns as plain lists.
type places struct {
	all []place
	// plain is set if each column prints as it did. indexes and floats index an image.
	plain           bool
	indexes, floats []int
}

func newPlaces(all []place) places {
	p := places{all: all, plain: true}
	for _, c := range all {
		p.plain = p.plain && !c.unread && c.revert == nil
		if c.unread {
			continue
		}
		p.indexes = append(p.indexes, c.index)
		if c.isFloat {
			p.floats = append(p.floats, c.index)
		}
	}
	return p
}

// bind lays a table out by its latest definition.
func (r *recorder) bind(t *watched) {
	now := &t.lineage.Now
	t.layout = layout{}
	for _, c := range now.Columns {
		t.columns = append(t.columns, binlog.Column{Name: c.Name, Type: c.Parsed(), Generated: true, JSON: r.jsonStyle})
	}
	for _, origin := range t.family.Linked() {
		linked := r.place(t, origin, r.opts.Stored != nil)
		t.linked = append(t.linked, linked)
		t.family.Unread = t.family.Unread || t.isSpoiled(origin) || t.isRecollated(origin)
	}
	if t.undo == nil {
		return
	}
	var stored, identity []place
	for _, origin := range t.undo.origins {
		stored = append(stored, r.place(t, origin, true))
	}
	for _, i := range t.undo.identity {
		identity = append(identity, stored[i])
	}
	t.stored, t.identity = newPlaces(stored), newPlaces(identity)
	t.bindIdentity()
}

// place finds a column of the target's. With printed, its values are checked and read.
func (r *recorder) place(t *watched, origin int, printed bool) place {
	was := t.lineage.First.Columns[origin]
	p := place{origin: origin, index: t.lineage.Now.IndexOfOrigin(origin), isFloat: was.Parsed().Kind == mysqltext.Float}
	if p.unread = !printed || was.Generated || t.isSpoiled(origin) || p.index == gone; p.unread {
		return p
	}
	column := &t.columns[p.index]
	column.Generated = false
	if column.Type.Name == "enum" || column.Type.Name == "set" {
		column.Label = r.newLabels(t, t.lineage.Now.Columns[p.index])
	}
	p.revert = lineage.Reverter(was.Parsed(), column.Type)
	if p.isFloat && column.Type.Kind == mysqltext.Double {
		p.double = &column.Type
	}
	return p
}

func (t *watched) isSpoiled(origin int) bool {
	_, spoiled := t.lineage.Spoiled[origin]
	return spoiled
}

// isRecollated reports whether a column is gone, or may no longer compare its values as it did.
func (t *watched) isRecollated(origin int) bool {
	at := t.lineage.Now.IndexOfOrigin(origin)
	if at == gone {
		return true
	}
	was, now := t.lineage.First.Columns[origin], t.lineage.Now.Columns[at]
	return was.Charset != now.Charset || was.Collation != now.Collation
}

// bindIdentity blocks a table whose rows can no longer be told apart as they were.
func (t *watched) bindIdentity() {
	u := t.undo
	u.tiebreakers = nil
	for _, c := range t.identity.all {
		was := t.lineage.First.Columns[c.origin]
		parsed := was.Parsed()
		byStoredBits := !u.keyless && !c.isFloat && parsed.MayPrintAlike(was.Type)
		if c.unread || byStoredBits && !lineage.ReadsAlike(was, t.lineage.Now.Columns[c.index]) {
			keep(&t.obstacle, diff.ReasonSchemaChanged, "DDL changed column %s, which is needed to tell the table's rows apart. %s", was.Name, newBaseline)
			return
		}
		if byStoredBits {
			u.tiebreakers = append(u.tiebreakers, newTiebreaker(c.index, t.columns[c.index]))
		}
	}
}

// version is a row before or after a change. An update's after-image may leave a column to the before-image.
type version struct {
	image *binlog.Image
	// update is nil unless the image is such an after-image.
	update *binlog.Rows
}

func before(rows *binlog.Rows) version { return version{image: &rows.Before} }

func after(rows *binlog.Rows) version {
	if rows.Change == binlog.Update {
		return version{image: &rows.After, update: rows}
	}
	return version{image: &rows.After}
}

// imageOf gives the image that has the version's value of a column, if any does.
func (v version) imageOf(index int) *binlog.Image {
	if v.update != nil {
		return v.update.AfterUpdate(index)
	}
	return v.image
}

func (v version) lacks(c place) bool { return !c.unread && !v.imageOf(c.index).Holds(c.index) }

// has reports whether the log holds each of the version's values in some places.
func (v version) has(p *places) bool {
	return v.image.Has(p.indexes) || !slices.ContainsFunc(p.all, v.lacks)
}

// appendText prints a version in the row form of a scan.
func (p *places) appendText(dst []byte, v version) ([]byte, error) {
	if p.plain && v.image.Has(p.indexes) {
		return v.image.AppendRow(dst, p.indexes)
	}
	return appendCells(dst, v, p.all)
}

// appendCells is the way for any layout. A value that is not read, or that the log lacks, is [rows.Unknown].
func appendCells(dst []byte, v version, all []place) (_ []byte, err error) {
	for _, c := range all {
		if c.unread || v.lacks(c) {
			dst = mysqltext.AppendCell(dst, []byte(rows.Unknown))
			continue
		}
		start := len(dst)
		if dst, err = v.imageOf(c.index).AppendRow(dst, []int{c.index}); err != nil {
			return dst, err
		}
		if value, _, _ := mysqltext.NextCell(dst[start:]); c.revert != nil && value != nil {
			dst = mysqltext.AppendCell(dst[:start], c.revert([]byte{}, value))
		}
	}
	return dst, nil
}

// appendFloats gives the bits of each column that was a FLOAT. One that is not known is NaN, which makes its text count.
func (p *places) appendFloats(dst []byte, v version) []byte {
	if p.plain && (len(p.floats) == 0 || v.image.Has(p.floats)) {
		for _, index := range p.floats {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(v.image.Float(index)))
		}
		return dst
	}
	for _, c := range p.all {
		if c.isFloat {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(v.float(c)))
		}
	}
	return dst
}

func (v version) float(c place) float32 {
	if c.unread || v.lacks(c) {
		return float32(math.NaN())
	}
	image := v.imageOf(c.index)
	if c.double == nil {
		return image.Float(c.index)
	}
	cell, _ := image.AppendRow(nil, []int{c.index}) // a DOUBLE always prints
	value, _, _ := mysqltext.NextCell(cell)
	return widenedFloat(c.double, value)
}

// widenedFloat is 0 for NULL, as in a scan.
func widenedFloat(double *mysqltext.Type, value []byte) float32 {
	if value == nil {
		return 0
	}
	return lineage.FloatOf(double, value)
}
