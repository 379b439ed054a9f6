package consistency

import (
	"context"
	"errors"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows"
)

// Options adjust [Checksum]. The zero value reads every table and takes no lock.
type Options struct {
	Scope rowproof.Scope
	// Threads is how many connections read. The default is the CPU count, up to 4.
	Threads int
	// Lock gets the position under a brief LOCK TABLES ... READ.
	Lock bool
	// At, if set, is the position to rewind to, which may be a time. A table that cannot be rewound fails.
	At *rowproof.Position
	// Wait is how long to wait for a replica to reach At.
	Wait time.Duration
	// Memory is the budget in bytes for a rewind, by default 512 MiB. TempDir takes what exceeds it.
	Memory  int64
	TempDir string
	Limits  rowproof.Limits
	// Progress, if set, is called as rows are read.
	Progress func(rowproof.Progress)
}

// Checksum fingerprints the tables of source, a mysql:// URL or a
// go-sql-driver DSN, at one position.
//
// A table that cannot be read does not stop the others. Then the error names
// it, and the result is returned as well, with the table in Failed.
func Checksum(ctx context.Context, source string, opts Options) (rowproof.Checksums, error) {
	viewOpts := live.Options{Connections: opts.Threads, Lock: opts.Lock, Memory: opts.Memory, TempDir: opts.TempDir, Limits: opts.Limits}
	if opts.At != nil {
		if !opts.At.Exact {
			return rowproof.Checksums{}, errors.New("cannot rewind to a position that is not exact. Give one whose Exact is set")
		}
		at := *opts.At
		if at.IsTime() {
			var err error
			if at, err = live.PositionAt(ctx, source, at.Time, viewOpts); err != nil {
				return rowproof.Checksums{}, err
			}
		}
		viewOpts.Rewind = &rows.Rewind{Position: at, Wait: opts.Wait}
	}
	return live.Checksum(ctx, source, opts.Scope, viewOpts, opts.Progress)
}
