package export

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/rowproof/rowproof/internal/format/changes"
	"github.com/rowproof/rowproof/internal/rows/latest"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/where"
)

// change reads the row of a change log that a scan has come to. It is for one goroutine and one file.
type change struct {
	*folding
	file *openFile
	// inPage is the row, and cells are all that the scan must read.
	inPage int
	cells  []*cell

	marks []*cell
	terms []term
	// tested are the columns of the user's filter, and texts their values.
	tested []printedCell
	texts  [][]byte
	// key is in the row, and oldKey in the row as it was, if the log has that.
	key, oldKey []printedCell
	// compared are read only of rows that tie.
	compared []printedCell
	// counts has the rows so far, by their action.
	counts [changes.Notice + 1]int64

	value           mysqltext.Value
	buffer, scratch []byte
	// order and lane are the row's. fileLane is that of all the file's rows that have a place.
	order          []byte
	lane, fileLane uint32
}

// printedCell is one that is read as a type of MySQL's.
type printedCell struct {
	*cell
	reading
}

// term is a step of the order in one file.
type term struct {
	changes.Term
	// cell is nil for a place.
	cell  *cell
	place changes.FilePlace
	// Text is slow to order, and mostly repeats.
	lastText, lastOrder []byte
}

func (f *folding) newChange(ctx context.Context, file *openFile, name string) (c *change, err error) {
	c = &change{folding: f, file: file, texts: make([][]byte, len(f.log.filtered))}
	for _, mark := range f.log.Marks {
		c.marks = append(c.marks, c.newCell(mark.Column))
	}
	for i, column := range f.log.filtered {
		c.tested = append(c.tested, c.newPrinted(column.path, f.filterReadings[i]))
	}
	if !f.folds {
		return c, nil
	}
	for _, step := range f.log.Order {
		if step.Place != nil {
			place := step.Place(path.Base(name))
			c.terms = append(c.terms, term{Term: step, place: place})
			if step.Decides && place.Lane != "" {
				c.fileLane = file.laneOf(place.Lane)
			}
		} else {
			c.terms = append(c.terms, term{Term: step, cell: c.newCell(step.Column)})
		}
	}
	if c.key, err = c.newColumns(ctx, f.request.Key, ""); err != nil || f.log.Before == "" {
		return c, err
	}
	c.oldKey, err = c.newColumns(ctx, f.request.Key, f.log.Before)
	return c, err
}

// unplacedLane is that of the changes which lack their place. A file's own lane is even.
const unplacedLane = 1

// laneOf parts a lane by the folders that a column of the rows chooses. A sink fills those side by side, so their files' rows interleave.
func (f *openFile) laneOf(name string) uint32 {
	identity := []byte(name)
	for _, slot := range f.slots {
		if slot.inFolder && slot.isStored {
			identity = mysqltext.AppendCell(identity, slot.folder)
		}
	}
	return uint32(latest.KeyOf(identity).Lo) << 1
}

func (c *change) newCell(path changes.Path) *cell {
	added := &cell{slot: c.file.slots.find(path)}
	added.constant = added.slot.constant
	if added.slot.folder != nil {
		added.constant = mysqltext.Value{Kind: mysqltext.TextValue, Bytes: added.slot.folder}
	}
	c.cells = append(c.cells, added)
	return added
}

func (c *change) newPrinted(path changes.Path, read reading) printedCell {
	added := printedCell{c.newCell(path), read}
	added.constant = read.constantOf(added.slot)
	return added
}

// newColumns takes indexes of the table's columns. inStruct, if set, names another struct to find them in.
func (c *change) newColumns(ctx context.Context, indexes []int, inStruct string) (cells []printedCell, _ error) {
	for _, i := range indexes {
		column, read := c.reader.columns[i], c.reader.readings[i]
		if err := read.settleEncoding(ctx, c.reader.schema, column); err != nil {
			return nil, err
		}
		path := column.path
		if inStruct != "" {
			path = changes.Path{inStruct, column.name}
		}
		cells = append(cells, c.newPrinted(path, read))
	}
	return cells, nil
}

func (c *change) action() (action changes.Action, err error) {
	if c.filter != nil {
		if action, err = c.actionByFilter(c.filter); err != nil {
			return action, err
		}
	}
	for i, mark := range c.marks {
		if err := mark.load(&c.value, c.inPage); err != nil {
			return action, err
		}
		marked, err := c.log.Marks[i].Read(&c.value)
		if err != nil {
			return action, markError(c.log.Marks[i].Column, err)
		}
		action = max(action, marked)
	}
	return action, nil
}

func (c *change) actionByFilter(filter *where.Filter) (changes.Action, error) {
	if _, err := c.print(c.tested); err != nil {
		return changes.Put, err
	}
	if err := mysqltext.SplitRow(c.texts, c.buffer); err != nil {
		return changes.Put, err
	}
	isDelete, err := filter.Match(c.texts)
	if err != nil {
		return changes.Put, fmt.Errorf("--deleted-when: %w", err)
	}
	if isDelete {
		return changes.Delete, nil
	}
	return changes.Put, nil
}

// print puts some cells into the buffer, as a row. It reports whether any is NULL.
func (c *change) print(cells []printedCell) (hasNull bool, _ error) {
	c.buffer = c.buffer[:0]
	for i := range cells {
		cell, v := &cells[i], &c.value
		if err := cell.load(v, c.inPage); err != nil {
			return false, err
		}
		if v.Kind == mysqltext.NullValue {
			c.buffer, hasNull = append(c.buffer, mysqltext.Null), true
			continue
		}
		row, start := mysqltext.BeginCell(c.buffer)
		switch t := &cell.printed; {
		case v.Kind == mysqltext.IntValue && v.Int >= 0 && t.Kind == mysqltext.Int && cell.typ.Kind == mysqltext.Int: // as most keys are
			row = t.AppendInt(row, v.Int)
		case t.Kind == mysqltext.Float && !math.IsNaN(float64(mysqltext.Narrow(v))): // its text has only six digits
			row = mysqltext.AppendDouble(row, float64(mysqltext.Narrow(v)))
		default:
			row = cell.append(row, v, &c.scratch)
		}
		c.buffer = mysqltext.EndCell(row, start)
	}
	return hasNull, nil
}

// hash gives that of some cells. isWhole is false if any is NULL.
func (c *change) hash(cells []printedCell) (_ latest.Key, isWhole bool, _ error) {
	hasNull, err := c.print(cells)
	return latest.KeyOf(c.buffer), !hasNull, err
}

// findOrder sets the order and the lane of a row, which has a number in its file.
func (c *change) findOrder(row int64, action changes.Action) (err error) {
	c.order, c.lane = c.order[:0], c.fileLane
	for i := range c.terms {
		t := &c.terms[i]
		if t.cell == nil {
			c.order = changes.AppendNumber(append(c.order, t.place.Prefix...), t.place.First+row*t.place.Step)
			continue
		}
		if err := t.cell.load(&c.value, c.inPage); err != nil {
			return err
		}
		isEmpty := c.value.Kind == mysqltext.NullValue || c.value.Kind == mysqltext.TextValue && len(c.value.Bytes) == 0
		if t.Decides && isEmpty && (action >= changes.Update || !c.log.LoadsHaveNoPlace()) {
			c.lane = unplacedLane
		}
		if c.order, err = t.append(c.order, &c.value); err != nil {
			return fmt.Errorf("column %s: %w", t.Column, err)
		}
	}
	return nil
}

func (t *term) append(dst []byte, v *mysqltext.Value) (_ []byte, err error) {
	switch {
	case v.Kind == mysqltext.NullValue:
	case t.OnlyPresence:
		return changes.AppendNumber(dst, 1), nil
	case v.Kind == mysqltext.TextValue:
		if t.lastOrder == nil || !bytes.Equal(v.Bytes, t.lastText) {
			t.lastText = append(t.lastText[:0], v.Bytes...)
			t.lastOrder, err = changes.AppendOrder(t.lastOrder[:0], v)
		}
		return append(dst, t.lastOrder...), err
	}
	return changes.AppendOrder(dst, v)
}

// asOrder gives bytes that are equal for equal hashes, and come after none at all.
func asOrder(dst []byte, hash latest.Key) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(slices.Grow(dst[:0], 16), hash.Hi), hash.Lo)
}
