package mydumper

import (
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows/caveat"
)

// run is one run of mydumper. With --merge, several write into one folder, and
// each appends its own position and tables to the metadata.
type run struct {
	started  time.Time
	position rowproof.Position
}

// runOf gives the last run that wrote a table. A dump that lists no tables has only one run.
func (d *Dump) runOf(name rowproof.TableName) *run {
	if t := d.tables[name]; t != nil && t.count != nil {
		return t.count.run
	}
	return d.metadata.runs[0]
}

// Narrow says which tables will be read. The dump's position and time become
// those of the first run that wrote one of them. Call it before any Read.
func (d *Dump) Narrow(tables []rowproof.TableName) {
	wanted := make(map[*run]bool)
	for _, name := range tables {
		wanted[d.runOf(name)] = true
	}
	for _, r := range d.metadata.runs {
		if wanted[r] {
			d.first = r
			break
		}
	}
	d.merged = slices.ContainsFunc(tables, func(name rowproof.TableName) bool { return d.PositionOf(name) != d.Position() })
}

// Position returns the position that mydumper recorded. A table from a later run has another.
func (d *Dump) Position() rowproof.Position { return d.first.position }

// PositionOf returns the position of a table's rows.
func (d *Dump) PositionOf(name rowproof.TableName) rowproof.Position {
	if t := d.tables[name]; t == nil {
		return d.Position()
	}
	return d.runOf(name).position
}

// Time returns when the dump began. mydumper names no zone, so this machine's is assumed.
func (d *Dump) Time() time.Time { return d.first.started }

// Written returns when the dump's last file was.
func (d *Dump) Written() time.Time { return d.written }

// Notes says what a reader of the chosen tables should know of the dump as a whole.
func (d *Dump) Notes() []string {
	var notes []string
	if d.merged {
		notes = append(notes, "the dump was merged from several runs, so its tables are not all of one position. Dump all the tables in one run")
	}
	if d.filledViews > 0 {
		notes = append(notes, fmt.Sprintf("%d of the dump's views were dumped as tables%s. Dump again without --views-as-tables", d.filledViews, caveat.Unread))
	}
	return notes
}

// LoadNotes gives none.
func (*Dump) LoadNotes() []string { return nil }
