// Package restore loads a snapshot into a MySQL or MariaDB server, and proves each table by reading it back.
//
// Invariant: no table has its own name until every table is proved, and nothing that was there before is changed or dropped.
package restore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/format/snapshot"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/store"
)

// The errors that a caller may want to tell apart, with [errors.Is].
var (
	// ErrExists reports a name that is taken on the server. Nothing was written, unless the run was finishing an earlier one.
	ErrExists = errors.New("restore never overwrites")
	// ErrDamaged reports a snapshot that is not as it was written.
	ErrDamaged = errors.New("the snapshot is damaged")
	// ErrChanged reports a value that the server did not keep as the snapshot has it.
	ErrChanged = errors.New("the server changed a value")
)

// Options adjust [Run]. The zero value restores all that the snapshot holds.
type Options struct {
	// Scope chooses tables, with their triggers. It chooses views, routines and events by their own names.
	Scope rowproof.Scope
	// Threads is how many connections load rows. The default is the CPU count, up to 4.
	Threads int
	// TablesOnly leaves out the views, routines, triggers and events.
	TablesOnly bool
	// ResetDefiners makes the restoring user the definer of each object, which then runs with that user's privileges.
	ResetDefiners bool
	// Recompute names stored generated columns that may come out otherwise than in the original. Each is
	// "column" or "table.column", with * and ?, or a list with commas. Those that do are listed as unproved.
	Recompute []string
	// Progress, if set, is called as rows are loaded and proved. Its Rows counts those loaded.
	Progress func(rowproof.Progress)
	// Notify, if set, is told of each stage that follows the rows, and of what an earlier run left.
	Notify func(message string)
}

// Result is what a restore made. Its names are those on the server.
type Result struct {
	// DataTime and Position are the snapshot's. If the position is exact, the binary log can be replayed from it.
	DataTime time.Time         `json:"data_time"`
	Position rowproof.Position `json:"position"`
	Tables   []Table           `json:"tables"`
	Objects  []Object          `json:"objects"`
	// Lacking is what the snapshot does not hold, under the snapshot's names.
	Lacking []rowproof.LackingObject `json:"lacking"`
	// Caveats name each other way in which the result may differ from the original.
	Caveats []string `json:"caveats"`
}

// Table is one that was read back from the server, and found equal to the snapshot's.
type Table struct {
	rowproof.TableName
	Rows   int64  `json:"rows"`
	Digest string `json:"digest"`
	// DefaultedColumns are not in the snapshot. Every row has their defaults.
	DefaultedColumns []string `json:"defaulted_columns,omitempty"`
	// UnprovedColumns are stored generated ones that the snapshot has no digest of, or that differ as Recompute allows.
	UnprovedColumns []string `json:"unproved_columns,omitempty"`
	// Position is set if the table was read at another one than the snapshot's.
	Position *rowproof.Position `json:"position,omitempty"`
}

// Object is a view, a routine, a trigger or an event that was created.
type Object struct {
	Kind   rowproof.ObjectKind `json:"kind"`
	Schema string              `json:"schema"`
	Name   string              `json:"name"`
}

// Run restores the snapshot in dir, a folder or a store's address, to target, a mysql:// URL or a go-sql-driver DSN.
// If target names a database, the tables go there. Otherwise each goes to a database of its own name.
// A database that does not exist is created. Events come back disabled.
//
// After an error, or after the process was killed, it can be called again with the same arguments.
func Run(ctx context.Context, dir, target string, opts Options) (*Result, error) {
	ctx = store.NewRun(ctx)
	manifest, err := baseline.ReadManifest(ctx, dir)
	if err != nil {
		return nil, err
	}
	address, err := conn.ParseAddress(target)
	if err != nil {
		return nil, fmt.Errorf("the target: %w", err)
	}
	folder, err := locate.Parse(dir).Path()
	if err != nil {
		return nil, err
	}
	stored, err := snapshot.Open(ctx, folder, manifest, snapshot.Options{})
	if err != nil {
		return nil, err
	}
	p, err := newPlan(manifest, address.Database(), opts)
	if err != nil {
		return nil, err
	}
	if err := p.openTables(ctx, stored); err != nil {
		return nil, err
	}
	r := &run{plan: p, address: address, opts: opts}
	if err := r.restore(ctx); err != nil {
		return nil, err
	}
	return p.result(), nil
}
