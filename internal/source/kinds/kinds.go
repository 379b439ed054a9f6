// Package kinds lists the kinds of source, and opens the one that an address names.
// A new format or engine is a package of its own, and a line in formats or in databases.
package kinds

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/format/export"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/store"
)

// Options are those of every kind. Each takes the ones that mean something to it.
type Options struct {
	// Called is the side's name in messages, such as "source".
	Called string
	// Threads is how many files are decoded, or how many connections read, at once.
	Threads int

	// Limits and Lock are for a server. Memory and TempDir are for its rewind, a lake table's deletes and a compressed dump's text.
	Limits  rowproof.Limits
	Lock    bool
	Memory  int64
	TempDir string

	// At, if set, is the position that the user gives stored rows.
	At *rowproof.Position
	// Named are the patterns by which the user names tables.
	Named        []string
	DumpTimeZone string
	Parquet      export.Options
	// Version and AllowLocations are for lake tables.
	Version        lake.Version
	AllowLocations []string

	// isCopy is set for what is checked as a backup. A dump must then also load.
	isCopy bool
}

// Open opens a server, or files of any format.
func Open(ctx context.Context, address locate.Address, opts Options) (rows.Source, error) {
	if address.Text() == "" {
		return nil, fmt.Errorf("the %s is empty. Name a server, a dump, a snapshot or Parquet files", opts.Called)
	}
	if address.IsStdin() {
		return openStdin(ctx, opts)
	}
	if address.IsCatalog() {
		return openCatalog(ctx, address, opts)
	}
	if address.IsDatabase() {
		source, err := OpenDatabase(ctx, address, opts)
		if err != nil {
			return nil, fmt.Errorf("the %s: %w", opts.Called, err)
		}
		return source, nil
	}
	place, err := address.Path()
	if err != nil {
		return nil, err
	}
	switch _, err := place.Stat(ctx); {
	case err == nil, isGlob(address, err):
		return openFiles(ctx, files{address, place}, opts, formats())
	case address.IsRemote():
		return nil, fmt.Errorf("the %s: %w", opts.Called, err)
	default:
		return nil, fmt.Errorf("the %s is no address such as mysql://user:password@host/database, and no path: %w", opts.Called, err)
	}
}

// OpenCopy opens what can be compared with its source, which is anything. A path that is not there is tried as a snapshot, whose error says what to do.
func OpenCopy(ctx context.Context, address locate.Address, opts Options) (rows.Source, error) {
	opts.isCopy = true
	if address.IsDatabase() || address.IsStdin() {
		return Open(ctx, address, opts)
	}
	return openStored(ctx, address, opts, formats())
}

// OpenStored opens what can be checked by itself: a snapshot, or another writer's Parquet.
// It tries anything else as a snapshot, whose error says what to do.
func OpenStored(ctx context.Context, address locate.Address, opts Options) (rows.Source, error) {
	if address.IsStdin() {
		return refuseDumpFile(ctx, files{address: address}, opts)
	}
	return openStored(ctx, address, opts, storedFormats())
}

func openStored(ctx context.Context, address locate.Address, opts Options, formats []format) (rows.Source, error) {
	if address.IsCatalog() {
		return openCatalog(ctx, address, opts)
	}
	place, err := address.Path()
	if err != nil {
		return nil, err
	}
	found := files{address, place}
	if address.Text() == "" || address.IsServer() {
		return openSnapshot(ctx, found, opts)
	}
	switch _, err := place.Stat(ctx); {
	case err == nil, isGlob(address, err):
		return openFiles(ctx, found, opts, formats)
	case errors.Is(err, fs.ErrNotExist):
		return openSnapshot(ctx, found, opts)
	default:
		return nil, err
	}
}

// isGlob takes the error of looking for a file by that very name.
func isGlob(address locate.Address, errStat error) bool {
	return errors.Is(errStat, fs.ErrNotExist) && store.IsGlob(address.Text())
}
