package kinds

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/format/export"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/format/mydumper"
	"github.com/rowproof/rowproof/internal/format/mysqldump"
	"github.com/rowproof/rowproof/internal/format/snapshot"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/store"
)

// files is an address that names a file, a folder or a glob.
type files struct {
	address locate.Address
	place   store.Path
}

// format is a kind of source that is files.
type format struct {
	// holds reports whether the files at a place are in this format.
	holds func(context.Context, store.Path) (bool, error)
	open  func(context.Context, files, Options) (rows.Source, error)
}

// formats are tried in this order. Files that none holds are taken for another writer's Parquet.
func formats() []format {
	return []format{
		{isMetadataFile, openMetadataFile},
		{isDeltaLog, openDeltaLog},
		{mydumper.IsDump, openDump},
		{mysqldump.IsDump, openDumpFile},
		{layout.IsSnapshot, openSnapshot},
	}
}

// storedFormats are those that verify takes without a source. A dump must first be made a snapshot, as the error of opening it as one says.
func storedFormats() []format {
	return append([]format{{mydumper.IsDump, openSnapshot}, {mysqldump.IsDump, refuseDumpFile}}, formats()...)
}

func openFiles(ctx context.Context, found files, opts Options, formats []format) (rows.Source, error) {
	for _, f := range formats {
		holds, err := f.holds(ctx, found.place)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if holds {
			return f.open(ctx, found, opts)
		}
	}
	return export.Open(ctx, found.place, opts.forExport())
}

func openDump(ctx context.Context, found files, opts Options) (rows.Source, error) {
	dump, err := mydumper.Open(ctx, found.place, opts.forDump())
	if err != nil {
		return nil, err
	}
	return dumptext.NewSource(dump, opts.Threads, opts.At)
}

func openDumpFile(ctx context.Context, found files, opts Options) (rows.Source, error) {
	dump, err := mysqldump.Open(ctx, found.place, opts.forDump())
	if err != nil {
		return nil, err
	}
	return dumptext.NewSource(dump, opts.Threads, opts.At)
}

func openStdin(ctx context.Context, opts Options) (rows.Source, error) {
	dump, err := mysqldump.OpenStdin(ctx, opts.forDump())
	if err != nil {
		return nil, err
	}
	return dumptext.NewSource(dump, opts.Threads, opts.At)
}

func refuseDumpFile(_ context.Context, found files, _ Options) (rows.Source, error) {
	return nil, fmt.Errorf("%s is a dump, which has no digests to check by itself. Name its server with --source", found.address)
}

// forDump accepts losses, since a comparison shows what a dump has lost.
func (o Options) forDump() dumptext.Options {
	return dumptext.Options{TimeZone: o.DumpTimeZone, AcceptLoss: true, ChecksLoad: o.isCopy, Threads: o.Threads, Memory: o.Memory, TempDir: o.TempDir}
}

func openSnapshot(ctx context.Context, found files, opts Options) (rows.Source, error) {
	manifest, err := baseline.ReadManifest(ctx, found.address.Text())
	if err != nil {
		return nil, err
	}
	opened, err := snapshot.Open(ctx, found.place, manifest, snapshot.Options{At: opts.At, Threads: opts.Threads})
	if err != nil {
		return nil, err
	}
	return opened, nil
}
