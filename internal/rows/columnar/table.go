package columnar

import "context"

// Stored is a [rows.Table] whose rows can also be read by column, for a faster comparison with other files.
type Stored interface {
	ByColumn() *Table
}

// Table is stored rows that can be read from any row on.
type Table struct {
	Files []File
	// Summed is set when the digest of its rows is wanted.
	Summed bool
}

// File is consecutive rows of a table.
type File struct {
	Rows int64
	// Grain, if known, is the rows of a page, which a reader decodes whole.
	Grain int64
	// Starts, if known, are rows at which every column begins a page.
	Starts []int64
	// Open reads some of the table's columns, from one row up to another. Call done afterwards.
	Open func(ctx context.Context, columns []int, from, to int64) (r *Reader, done func(), err error)
	// Blame, if set, explains an error of the file's reader, as a scan of its rows would.
	Blame func(context.Context, error) error
	// Check, if set, verifies what reading does not.
	Check func(context.Context) error
}

func (t *Table) rows() (rows int64) {
	for _, f := range t.Files {
		rows += f.Rows
	}
	return rows
}

// cursor reads a range of a table's rows, one file after another.
type cursor struct {
	*Reader
	files    []File
	columns  []int
	from, to int64 // counted from the start of files
	done     func()
	// blame is that of the file being read.
	blame func(context.Context, error) error
}

func (t *Table) open(columns []int, from, to int64) *cursor {
	return &cursor{Reader: NewReader(nil, 0), files: t.Files, columns: columns, from: from, to: to, done: func() {}}
}

func (c *cursor) fill(ctx context.Context) (rows int, err error) {
	for c.left == 0 && len(c.files) > 0 && c.from < c.to {
		f := c.files[0]
		if c.from < f.Rows {
			c.close()
			r, done, err := f.Open(ctx, c.columns, c.from, min(c.to, f.Rows))
			if err != nil {
				return 0, err
			}
			c.Reader, c.done, c.blame = r, done, f.Blame
		}
		c.files, c.from, c.to = c.files[1:], max(c.from-f.Rows, 0), c.to-f.Rows
	}
	rows, err = c.Reader.fill(ctx)
	if err != nil && c.blame != nil && ctx.Err() == nil {
		err = c.blame(ctx, err)
	}
	return rows, err
}

func (c *cursor) close() {
	c.done()
	c.done = func() {}
}
