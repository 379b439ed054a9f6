package binlog

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/rowproof/rowproof/internal/history/gtid"
)

// Change is what happened to a row.
type Change int

// The changes.
const (
	Insert Change = iota
	Update
	Delete
)

// changeOf gives what a kind of event does to its rows, if it has any.
func changeOf(kind replication.EventType) (change Change, hasRows bool) {
	switch kind {
	case replication.WRITE_ROWS_EVENTv1, replication.WRITE_ROWS_EVENTv2, replication.MARIADB_WRITE_ROWS_COMPRESSED_EVENT_V1:
		return Insert, true
	case replication.UPDATE_ROWS_EVENTv1, replication.UPDATE_ROWS_EVENTv2, replication.MARIADB_UPDATE_ROWS_COMPRESSED_EVENT_V1,
		replication.PARTIAL_UPDATE_ROWS_EVENT:
		return Update, true
	case replication.DELETE_ROWS_EVENTv1, replication.DELETE_ROWS_EVENTv2, replication.MARIADB_DELETE_ROWS_COMPRESSED_EVENT_V1:
		return Delete, true
	}
	return 0, false
}

// The flags of a row event.
const (
	flagStatementEnd  = 1 << 0
	flagNoForeignKeys = 1 << 1
	// flagLoggedCascades is set from MySQL 9.6, unless InnoDB handles foreign keys itself.
	flagLoggedCascades = 1 << 4
)

// Rows is one event's changes to one table.
type Rows struct {
	Name
	At     gtid.Coordinate
	Change Change
	// HidesCascades is set when foreign keys may have changed other rows, which the log leaves out.
	HidesCascades bool
	// Before and After are the current row's images. An insert has no Before, and a delete no After.
	Before, After Image

	in      cursor
	partial bool
	err     error
}

// Image is a row as the log holds it.
type Image struct {
	fields  []field
	mariaDB bool
	// present has a bit for each column that the image holds, and count is how many.
	present []byte
	count   uint64
	// values are the stored bytes, or nil for NULL.
	values [][]byte
	// patches has a bit for each JSON column that is logged as a difference.
	patches []byte
}

func (r *Reader) readRows(kind replication.EventType, change Change, body []byte) (err error) {
	in := cursor{rest: body}
	m, flags := r.tables[in.fixed(tableIDSize)], in.fixed(2)
	if flags&flagStatementEnd != 0 && len(r.tables) > mostMaps {
		clear(r.tables)
	}
	if kind >= replication.WRITE_ROWS_EVENTv2 && kind <= replication.PARTIAL_UPDATE_ROWS_EVENT {
		in.take(in.fixed(2) - 2)
	}
	columns := in.number()
	if columns == 0 && !in.short { // it only ends the statement
		return nil
	}
	if m == nil {
		return errors.New("a row event names no table")
	}
	rows := &r.rows
	rows.Name, rows.At, rows.Change, rows.err = m.Name, r.at, change, m.err
	rows.HidesCascades = change != Insert && flags&flagNoForeignKeys == 0 && (r.mariaDB || flags&flagLoggedCascades == 0)
	rows.partial, rows.in = kind == replication.PARTIAL_UPDATE_ROWS_EVENT, cursor{}
	if m.fields != nil && m.err == nil {
		if change != Insert {
			rows.Before.start(m.fields, r.mariaDB, in.take((columns+7)/8))
		}
		if change != Delete {
			rows.After.start(m.fields, r.mariaDB, in.take((columns+7)/8))
		}
		if in.short || columns != uint64(len(m.fields)) {
			return errMalformed
		}
		if kind >= replication.MARIADB_WRITE_ROWS_COMPRESSED_EVENT_V1 {
			if in.rest, err = mysql.DecompressMariadbData(in.rest); err != nil {
				return err
			}
		}
		rows.in = in
	}
	return r.handler.Rows(rows)
}

// Next moves to the next row, if there is one and the table's rows are wanted. Check Err afterwards.
func (r *Rows) Next() bool {
	left := len(r.in.rest)
	if left == 0 || r.err != nil {
		return false
	}
	if r.Change != Insert {
		r.Before.read(&r.in)
	}
	if r.After.patches = nil; r.partial && r.in.number() != 0 {
		r.After.patches = r.in.take((r.After.countJSON(len(r.After.fields)) + 7) / 8)
	}
	if r.Change != Delete {
		r.After.read(&r.in)
	}
	if r.in.short || len(r.in.rest) == left {
		r.err = errMalformed
	}
	return r.err == nil
}

// Err says why the rows cannot be read.
func (r *Rows) Err() error { return r.err }

// Changed reports whether an update may have changed a column.
func (r *Rows) Changed(column int) bool {
	before, after := r.Before.values[column], r.After.values[column]
	return bit(r.After.present, column) && (!bit(r.Before.present, column) || (before == nil) != (after == nil) || !bytes.Equal(before, after))
}

func bit(bits []byte, i int) bool { return i>>3 < len(bits) && bits[i>>3]>>(i&7)&1 != 0 }

func (i *Image) start(fields []field, mariaDB bool, present []byte) {
	i.fields, i.mariaDB, i.present, i.count = fields, mariaDB, present, 0
	i.values = slices.Grow(i.values[:0], len(fields))[:len(fields)]
	for column := range fields {
		if i.values[column] = nil; bit(present, column) {
			i.count++
		}
	}
}

func (i *Image) read(in *cursor) {
	nulls, n := in.take((i.count+7)/8), 0
	all := i.count == uint64(len(i.fields))
	for column := range i.fields {
		if !all && !bit(i.present, column) {
			continue
		}
		switch f := &i.fields[column]; {
		case bit(nulls, n):
			i.values[column] = nil
		case f.prefix == 0:
			i.values[column] = in.take(f.size)
		default:
			i.values[column] = in.take(in.fixed(f.prefix))
		}
		n++
	}
}

func (i *Image) countJSON(before int) (count uint64) {
	for column := range before {
		if i.fields[column].logged == mysql.MYSQL_TYPE_JSON {
			count++
		}
	}
	return count
}

// Has reports whether the image holds the whole value of each of the columns.
func (i *Image) Has(columns []int) bool {
	if i.count == uint64(len(i.fields)) && i.patches == nil {
		return true
	}
	return !slices.ContainsFunc(columns, func(column int) bool { return !i.Holds(column) })
}

// Holds is Has for one column.
func (i *Image) Holds(column int) bool {
	isPatch := i.patches != nil && i.fields[column].logged == mysql.MYSQL_TYPE_JSON && bit(i.patches, int(i.countJSON(column)))
	return bit(i.present, column) && !isPatch
}

// AfterUpdate gives the image that has a column's value after an update. A MINIMAL one leaves out what was not assigned.
func (r *Rows) AfterUpdate(column int) *Image {
	if bit(r.After.present, column) {
		return &r.After
	}
	return &r.Before
}

// HasPartialJSON reports whether the event was logged under binlog_row_value_options=PARTIAL_JSON.
func (r *Rows) HasPartialJSON() bool { return r.partial }
