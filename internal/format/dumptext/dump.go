// Package dumptext reads what all logical dumps have in common: CREATE TABLE,
// rows as INSERTs or delimited text, and the losses of turning values into text.
// The packages mydumper and mysqldump find where those stand in their files.
package dumptext

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Options adjust the opening of a dump.
type Options struct {
	// TimeZone is the zone of TIMESTAMPs in files that name none: America/New_York or -05:00.
	TimeZone string
	// Unlocked says that the dump took no lock, so that its position is not exact.
	Unlocked bool
	// AcceptLoss makes a known loss, such as a column left out, a caveat and not an error.
	AcceptLoss bool
	// ChecksLoad has each scan look for the values that a load would not store as they are.
	ChecksLoad bool
	// Threads is how many parts will be read at once. The default is the CPU count.
	Threads int
	// Memory is the run's budget in bytes, and TempDir takes what exceeds it.
	Memory  int64
	TempDir string
}

// Dump is an open dump. Its methods may be called from many goroutines.
type Dump interface {
	rows.ObjectSource
	// Schemas names the dumped databases, and Tables their base tables, damaged ones too.
	Schemas() []string
	Tables() []rowproof.TableName
	// Narrow says which tables will be read, which may bear on the position and the notes. Call it before any Read.
	Narrow([]rowproof.TableName)
	// Read describes a table and divides its rows into parts. An empty table has none.
	Read(context.Context, rowproof.TableName) (rowproof.Table, []rowproof.Part, error)
	// Summarize describes a table whose parts have all been scanned into the sum.
	Summarize(context.Context, rowproof.TableName, *rowsum.Sum) (rowproof.Summary, error)
	// Caveats are those of a table's Summary, as far as it has been read.
	Caveats(rowproof.TableName) []string
	// Position is the dump's. A table may have another.
	Position() rowproof.Position
	PositionOf(rowproof.TableName) rowproof.Position
	// Time is when the dump says that it was made, and Written when its last file was stored.
	Time() time.Time
	Written() time.Time
	// Notes say what a reader should know of the dump as a whole.
	Notes() []string
	// LoadNotes say why the dump would not load, though its rows can be read. A snapshot of it does not have those faults.
	LoadNotes() []string
	// LoadFaults say why a load would not give a table the rows that have been read of it. It needs Options.ChecksLoad.
	LoadFaults(rowproof.TableName) []rows.LoadFault
	Close()
}

// OwnSchemas returns a dump's databases but the system's, if it has both
// kinds, as that of a whole server does. Otherwise it returns nil.
func OwnSchemas(d Dump) []string {
	all := d.Schemas()
	own := slices.DeleteFunc(slices.Clone(all), mysqltext.IsSystemSchema)
	if len(own) == 0 || len(own) == len(all) {
		return nil
	}
	return own
}

// Fault is damage in a dump, or something in it that we cannot read.
type Fault struct {
	File string
	// Offset counts the file's bytes after decompression. It is -1 for the file as a whole.
	Offset int64
	Err    error
}

func (f *Fault) Error() string {
	if f.Offset < 0 {
		return fmt.Sprintf("%s: %v", f.File, f.Err)
	}
	return fmt.Sprintf("%s: byte %d: %v", f.File, f.Offset, f.Err)
}

func (f *Fault) Unwrap() error { return f.Err }

// Faultf makes a [Fault] as [fmt.Errorf] makes an error.
func Faultf(file string, offset int64, format string, args ...any) error {
	return &Fault{file, offset, fmt.Errorf(format, args...)}
}
