package mysqldump

// This file says what the mysql client would make of a file whose rows can be read.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/rows"
)

// LoadFaults says why a load would not give a table the rows that have been read of it.
func (d *Dump) LoadFaults(name rowproof.TableName) (faults []rows.LoadFault) {
	t := d.tables[name]
	if t == nil || !d.opts.ChecksLoad {
		return nil
	}
	for _, stop := range d.clientStops() {
		faults = append(faults, rows.LoadFault{Detail: stop})
	}
	if t.loadedInto != "" {
		detail := fmt.Sprintf("the file lacks a USE before the table, so the mysql client will load it into %s. Dump each database again with --databases", t.loadedInto)
		faults = append(faults, rows.LoadFault{Detail: detail})
	}
	return append(faults, t.LoadFaults()...)
}

// LoadNotes says what is known of the whole file's load before any row is read.
func (d *Dump) LoadNotes() (notes []string) {
	var hasBinaryJSON, lacksUse bool
	for _, t := range d.tables {
		hasBinaryJSON = hasBinaryJSON || t.Loader.RefusesJSON
		lacksUse = lacksUse || t.loadedInto != ""
	}
	if hasBinaryJSON {
		notes = append(notes, "MySQL will not load any JSON value from the file, since it was dumped as binary. Dump again with "+utf8Flag)
	}
	if lacksUse {
		notes = append(notes, "the file joins dumps of several databases and lacks a USE, so the mysql client will load them into one. Dump each database again with --databases")
	}
	return append(notes, d.clientStops()...)
}

// clientStops names the faults that end a load, and that belong to no one table.
func (d *Dump) clientStops() (stops []string) {
	if d.repeatsTrigger {
		stops = append(stops, "the file creates a trigger twice, and the mysql client will stop at the second. Dump the schema again with --skip-triggers")
	}
	if d.hasWarnings {
		stops = append(stops, "the file has mysqldump's warnings among its SQL, and the mysql client will stop at them. Dump again without 2>&1")
	}
	return stops
}

// loaderOf describes the session in which a load would run a table's next INSERT.
func (x *indexer) loaderOf(t *table) dumptext.Loader {
	mode := x.variables["sql_mode"] // under --compact it is empty, and the server's own applies
	return dumptext.Loader{
		RefusesJSON:        x.variables.charset() == "binary" && t.Definition.HasJSON(),
		BinaryLabels:       x.variables.charset() == "binary",
		ZeroesInvalidDates: mode != "" && !slices.Contains(strings.Split(mode, ","), "ALLOW_INVALID_DATES"),
	}
}

// followClient notes where a statement about a table of a database would land. Only a USE moves the client.
func (x *indexer) followClient(t *table, schema string) {
	if x.clientDatabase == "" { // the user names the first on the command line
		x.clientDatabase = schema
	}
	if x.clientDatabase != schema {
		t.loadedInto = x.clientDatabase
	}
}
