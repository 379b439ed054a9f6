package export

import (
	"context"
	"fmt"
	"math"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// This file serves the passes that choose a table's rows, before any is printed: they read a few columns as values, and mark rows by number.

// cell is a column's place in the row that a scan has come to.
type cell struct {
	slot *slot
	// constant is the value of a slot that is not stored.
	constant mysqltext.Value

	next columnar.Column
	page columnar.Vector
}

// load gives the value of a row of the current page.
func (c *cell) load(v *mysqltext.Value, row int) error {
	if !c.slot.isStored {
		*v = c.constant
		return nil
	}
	if err := c.slot.Load(v, &c.page, row); err != nil {
		return fmt.Errorf("column %s: %w", c.slot.Name, err)
	}
	return nil
}

// scanCells visits each row of a stretch that is not dropped, with its number in the file and in the cells' pages.
func (f *openFile) scanCells(ctx context.Context, cells []*cell, from, to int64, visit func(row int64, inPage int) error) (err error) {
	var stored []*cell
	for _, c := range cells {
		if c.slot.isStored {
			if c.next, err = f.Read(&c.slot.Field, from, to); err != nil {
				return err
			}
			stored = append(stored, c)
		}
	}
	for from < to && ctx.Err() == nil {
		rows := int(min(to-from, math.MaxInt32))
		for _, c := range stored {
			if c.page.Rows == 0 {
				if c.page, err = c.next(); err != nil {
					return err
				}
			}
			rows = min(rows, c.page.Rows)
		}
		for i := range rows {
			if row := from + int64(i); !f.dropped.Has(row) {
				if err := visit(row, i); err != nil {
					return err
				}
			}
		}
		for _, c := range stored {
			c.page.Take(rows)
		}
		from += int64(rows)
	}
	return ctx.Err()
}

// numbering gives each row of some files one number. A file's first is a multiple of 64, so that it has whole words of a mask.
type numbering struct {
	files []describedFile
	// firsts has one more, for the end.
	firsts []int64
}

func numberRows(files []describedFile) (numbering, error) {
	n := numbering{files: files, firsts: make([]int64, len(files)+1)}
	for i, f := range files {
		if f.rows > math.MaxUint32 {
			return n, fmt.Errorf("%s has more than 4,294,967,295 rows, which is the most that rowproof deletes from. Write smaller files", f.path)
		}
		n.firsts[i+1] = n.firsts[i] + (f.rows+63)/64*64
	}
	return n, nil
}

func (n numbering) newMask() columnar.Mask { return columnar.NewMask(n.firsts[len(n.files)]) }

// chosenIn gives one file's share of a mask.
func (n numbering) chosenIn(mask columnar.Mask, file int) *roaring.Bitmap {
	return roaring.FromDense(mask[n.firsts[file]/64:n.firsts[file+1]/64], true)
}

// only gives the files with just the chosen rows left.
func (n numbering) only(mask columnar.Mask) []describedFile {
	return n.redrop(func(file int) *roaring.Bitmap {
		return roaring.Flip(n.chosenIn(mask, file), 0, uint64(n.files[file].rows))
	})
}

// without gives the files with the chosen rows dropped too.
func (n numbering) without(mask columnar.Mask) []describedFile {
	return n.redrop(func(file int) *roaring.Bitmap {
		dropped := n.chosenIn(mask, file)
		if earlier := n.files[file].dropped; earlier != nil {
			dropped.Or(earlier)
		}
		return dropped
	})
}

// redrop leaves out the files that have no row left.
func (n numbering) redrop(dropped func(file int) *roaring.Bitmap) (files []describedFile) {
	for i, f := range n.files {
		f.dropped = dropped(i)
		f.dropped.RunOptimize()
		if f.liveRows() > 0 {
			files = append(files, f)
		}
	}
	return files
}
