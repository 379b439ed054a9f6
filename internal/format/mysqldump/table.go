package mysqldump

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

var errTwice = errors.New("the file has the table twice, so it joins two dumps of the table. Keep one dump in the file")

// table is what the dump holds of one table. It does not change once the dump is open.
type table struct {
	dumptext.Table
	// run is the one that has its rows.
	run *run
	// isMarked is set if the dump shows that it read the rows.
	isMarked bool
	// insertTriggers counts those that the file has created so far.
	insertTriggers int
	// loadedInto is the database in which a load would put it, if that is not its own.
	loadedInto string

	// layout is nil if there are no rows.
	layout  *dumptext.Layout
	session dumptext.Session
	spans   []dumptext.Span
	err     error
}

func (t *table) fail(err error) { t.err = cmp.Or(t.err, err) }

// addSpan joins a statement to the span before it, until that has the least size.
func (t *table) addSpan(span dumptext.Span, least int64) {
	if len(t.spans) > 0 {
		last := &t.spans[len(t.spans)-1]
		if last.To == span.From && last.To-last.From < least {
			last.To = span.To
			return
		}
	}
	t.spans = append(t.spans, span)
}

// isTransactional reports whether --single-transaction holds the table still.
func (t *table) isTransactional() bool {
	return t.Definition == nil || slices.Contains([]string{"innodb", "rocksdb"}, strings.ToLower(t.Definition.Engine))
}

func (d *Dump) table(name rowproof.TableName) (*table, error) {
	t := d.tables[name]
	if t == nil {
		return nil, errors.New("the table is not in the dump")
	}
	return t, t.err
}

// Read describes a table and divides its rows into parts. An empty table has none.
func (d *Dump) Read(_ context.Context, name rowproof.TableName) (rowproof.Table, []rowproof.Part, error) {
	t, err := d.table(name)
	if err != nil {
		return rowproof.Table{TableName: name}, nil, err
	}
	described := t.Definition.Describe(name, t.layout)
	if err := t.checkWhole(described); err != nil || t.layout == nil {
		return described, nil, err
	}
	dumped := &dumptext.Rows{Table: &t.Table, File: d.file, Layout: t.layout, Session: t.session, Room: d.rowRoom}
	if err := dumped.Check(); err != nil {
		return described, nil, err
	}
	var parts []rowproof.Part
	for _, spans := range d.divide(t.spans) {
		parts = append(parts, dumped.Part(spans...))
	}
	return described, parts, nil
}

// checkWhole looks for the losses that show before any row is read.
func (t *table) checkWhole(described rowproof.Table) error {
	t.NoteHistory()
	// Without comments or locks, an empty table has no mark either. Then the rows of another table vouch for it.
	isUnread := !t.isMarked && (t.run.marksRows || !t.run.hasRows)
	switch {
	case isUnread:
		return t.Lose(rows.CaveatUnread)
	case t.run.isFiltered:
		return t.Lose(rows.CaveatFiltered)
	case len(described.MissingColumns) > 0:
		return t.Lose("the dump leaves out these columns: %s. Dump again with the server's own version of mysqldump", strings.Join(described.MissingColumns, ", "))
	}
	return nil
}

// divide groups a table's spans into parts, and joins those that touch.
func (d *Dump) divide(spans []dumptext.Span) (parts [][]dumptext.Span) {
	var total int64
	for _, span := range spans {
		total += span.To - span.From
	}
	// Whole parts of one size keep the threads equally busy.
	count := max(total/dumptext.PieceSize(total, d.leastPiece, d.threads), 1)
	var done int64
	for _, span := range spans {
		if done >= int64(len(parts))*(total/count+1) {
			parts = append(parts, nil)
		}
		part := &parts[len(parts)-1]
		if last := len(*part) - 1; last >= 0 && (*part)[last].To == span.From {
			(*part)[last].To = span.To
		} else {
			*part = append(*part, span)
		}
		done += span.To - span.From
	}
	return parts
}

// Summarize describes a table whose parts have all been scanned into sum.
func (d *Dump) Summarize(_ context.Context, name rowproof.TableName, sum *rowsum.Sum) (rowproof.Summary, error) {
	t, err := d.table(name)
	if err != nil {
		return rowproof.Summary{}, err
	}
	summary := rowproof.Summary{Table: t.Definition.Describe(name, t.layout), Rows: sum.Count(), Digest: sum.Digest(), Caveats: t.Caveats()}
	if own := d.PositionOf(name); own != d.Position() {
		summary.Position = &own
	}
	return summary, nil
}

// Caveats gives what is known so far to be lost of a table.
func (d *Dump) Caveats(name rowproof.TableName) []string {
	t := d.tables[name]
	if t == nil {
		return nil
	}
	return t.Caveats()
}
