// Package export finds the Parquet files that other programs wrote, and reads
// them as the rows of MySQL tables.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/store"
)

// mostDepth bounds a walk, which follows links.
const mostDepth = 24

var (
	parquetName = regexp.MustCompile(`(?i)\.(parquet|parq|pq|parquet\.encrypted|parquet\.(gz|gzip|snappy|zstd))$`)
	// notData matches the files that writers leave beside their data.
	notData     = regexp.MustCompile(`(?i)\.(crc|json|txt|md|log|sql|ya?ml|sha256)$|_\$folder\$$`)
	vectorName  = regexp.MustCompile(`^deletion_vector_[[:xdigit:]-]{36}\.bin$`)
	overlayName = regexp.MustCompile(`\.(posdel|upserts)(\.|$)`)
)

// Export is the files under a path, before they are sorted into tables.
type Export struct {
	// Name is what the path calls its data: orders for orders.parquet.
	Name string
	// Ignored are the files that might be data, and are not Parquet.
	Ignored []string

	root    store.Path
	formats []lake.Format
	files   []found
	// whole is set when the path itself says that the files are one table, and many when it says that they are not.
	whole, many bool
	// ahead has the files in the order in which they are looked at, and later in which they are read.
	ahead *store.ReadAhead
}

// found is a data file, a lake table, or a sign that the files around it are not plain parts.
type found struct {
	// path is from the root, with forward slashes.
	path     string
	size     int64
	written  time.Time
	obstacle string
	// named is set if the user's path is this very file.
	named bool
	// lake is set for a lake table, whose path is then that of its folder.
	lake *lakeTable
}

// Find lists one file, the matches of a pattern, or a folder. It does not look into the tables of some formats.
func Find(ctx context.Context, place store.Path, formats ...lake.Format) (_ *Export, err error) {
	e, names := &Export{root: place, formats: formats}, []string{"."}
	e.ahead = store.NewReadAhead(ctx)
	defer e.ahead.Close()
	info, errStat := place.Stat(ctx)
	switch {
	case errors.Is(errStat, fs.ErrNotExist) && store.IsGlob(place.String()):
		names, err = e.expand(ctx)
	case errStat != nil:
		err = errStat
	case !info.IsDir:
		e.root, names, e.whole = place.Parent(), []string{place.Base()}, true
	default:
		err = place.Preload(ctx)
	}
	absolute, errAbsolute := e.root.Absolute()
	if err := cmp.Or(err, errAbsolute); err != nil {
		return nil, err
	}
	for ; strings.Contains(absolute.Base(), "="); absolute = absolute.Parent() { // a partition in the path is a column too
		for i, name := range names {
			names[i] = path.Join(absolute.Base(), name)
		}
		e.root = absolute.Parent()
	}
	if e.Name = stemOf(path.Base(filepath.ToSlash(absolute.String()))); e.whole && len(names) == 1 && !strings.Contains(names[0], "=") && !partName.MatchString(path.Base(names[0])) {
		e.Name = stemOf(path.Base(names[0]))
	}
	for _, name := range names {
		if err := e.visit(ctx, name, errStat == nil); err != nil {
			return nil, err
		}
	}
	if len(e.files) == 0 {
		return nil, fmt.Errorf("%s holds no Parquet file, no snapshot's manifest and no dump's metadata. Check the path", place)
	}
	if err := e.lookAround(ctx, absolute); err != nil {
		return nil, err
	}
	return e, nil
}

// expand roots the export at the part of its pattern that has no wildcard.
func (e *Export) expand(ctx context.Context) (names []string, err error) {
	if strings.Contains(e.root.String(), "**") {
		return nil, fmt.Errorf("%s: a pattern cannot have **. Name the folder, which is read to any depth", e.root)
	}
	e.whole = true
	e.root, names, err = e.root.Glob(ctx)
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(strings.Split(name, "/"), neverData)
	}), err
}

// visit adds a file or a folder. A file that the user named is data whatever it is called.
func (e *Export) visit(ctx context.Context, name string, named bool) error {
	place := e.root.Join(name)
	info, err := place.Stat(ctx)
	if err != nil {
		return err
	}
	if base := path.Base(name); !info.IsDir {
		// A writer hides a file, or ends its name otherwise, until the file is whole.
		mayBeData := !notData.MatchString(base) && !concealed(base)
		switch obstacle := obstacleOf(base); {
		case obstacle != "":
			e.files = append(e.files, found{path: name, obstacle: obstacle, named: named})
		case !info.Regular:
			e.Ignored = append(e.Ignored, name)
		case named || parquetName.MatchString(base) || mayBeData && e.startsAsParquet(ctx, place):
			e.files = append(e.files, found{path: name, size: info.Size, written: info.Modified, named: named})
		case mayBeData && !slices.ContainsFunc(strings.Split(name, "/"), concealed):
			e.Ignored = append(e.Ignored, name)
		}
		return nil
	}
	switch formats, err := e.formatsOf(ctx, place); {
	case err != nil:
		return err
	case formats != nil && formats[0].Plan == nil:
		e.files = append(e.files, found{path: strings.TrimPrefix(name+"/part", "./"), obstacle: unreadFormat(formats[0])})
		return nil
	case formats != nil:
		e.files = append(e.files, found{path: name, named: named, lake: lakeTableIn(place, formats)})
		return nil
	}
	entries, err := place.List(ctx)
	if errors.Is(err, fs.ErrNotExist) { // an empty one, in S3
		return nil
	}
	if strings.Count(name, "/") > mostDepth {
		return fmt.Errorf("%s is nested too deeply. Look for a link that leads back to its own folder", place)
	}
	for _, entry := range entries {
		if path.Ext(entry.Name) == "" && !concealed(entry.Name) && !neverData(entry.Name) {
			e.ahead.Expect(place.Join(entry.Name))
		}
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		if child := entries[i].Name; !neverData(child) {
			err = e.visit(ctx, strings.TrimPrefix(name+"/"+child, "./"), false)
		}
	}
	return err
}

// startsAsParquet finds Hive's files, which have no extension. One that cannot be opened is data, and fails later.
func (e *Export) startsAsParquet(ctx context.Context, place store.Path) bool {
	e.ahead.Reach(place, store.Ends)
	file, err := place.Open(ctx)
	if err != nil {
		return true
	}
	defer func() { _ = file.Close() }()
	var start [3]byte
	_, err = file.ReadAt(start[:], 0)
	return string(start[:]) == "PAR" || err != nil && !errors.Is(err, io.EOF)
}

func obstacleOf(name string) string {
	if vectorName.MatchString(name) {
		return name + " deletes rows of a Delta table, whose _delta_log is missing. Restore the log"
	}
	if overlayName.MatchString(name) {
		return name + " holds dbtrail's later deletes or upserts, which alter the rows. Compact the table first"
	}
	return ""
}

// unseen drops the error of a look at what is not there, or is none of the user's to see.
// Any other failure may hide what alters the rows.
func unseen(err error) error {
	if errors.Is(err, fs.ErrNotExist) || store.Forbidden(err) {
		return nil
	}
	return err
}

// formatsOf gives those whose metadata a folder has. A format that is not read has no Plan.
func (e *Export) formatsOf(ctx context.Context, folder store.Path) (found []lake.Format, _ error) {
	hudi := lake.Format{Name: "hudi", Holds: func(ctx context.Context, folder store.Path) (bool, error) {
		return folder.Join(".hoodie").Exists(ctx)
	}}
	for _, format := range append(slices.Clip(e.formats), hudi) {
		holds, err := format.Holds(ctx, folder)
		if unseen(err) != nil {
			return nil, err
		}
		if holds {
			found = append(found, format)
		}
	}
	return found, nil
}

func unreadFormat(format lake.Format) string {
	return "the table is in the format " + format.Name + ", whose log says which files and rows are current. Export it as plain Parquet first"
}

func partOfTable(format lake.Format, folder store.Path) string {
	if format.Plan == nil {
		return unreadFormat(format)
	}
	return fmt.Sprintf("these files are in a table of the format %s, whose log says which of their rows are current. Name the table's folder: %s", format.Name, folder)
}

// lookAround finds what stands outside the path and still alters its rows: a
// table's log above it, or dbtrail's files beside a single one.
func (e *Export) lookAround(ctx context.Context, dir store.Path) error {
	if e.whole {
		siblings, err := dir.List(ctx)
		if unseen(err) != nil {
			return err
		}
		for _, sibling := range siblings {
			if name := sibling.Name; overlayName.MatchString(name) && slices.ContainsFunc(e.files, func(f found) bool { return stemOf(f.path) == overlaid(name) }) {
				e.files = append(e.files, found{path: name, obstacle: obstacleOf(name)})
			}
		}
	}
	var starts []store.Path
	for _, f := range e.files {
		if f.lake == nil {
			starts = append(starts, dir.Join(f.path).Parent())
		}
	}
	if !e.whole && starts != nil { // the walk has looked at each folder below
		starts = []store.Path{dir}
	}
	seen := make(map[store.Path]bool)
	for _, above := range starts {
		for ; !seen[above]; above = above.Parent() {
			seen[above] = true
			formats, err := e.formatsOf(ctx, above)
			if err != nil {
				return err
			}
			if formats != nil {
				e.files, e.whole = append(e.files, found{path: "part", obstacle: partOfTable(formats[0], above)}), true
			}
		}
	}
	return nil
}

func stemOf(name string) string { return parquetName.ReplaceAllString(name, "") }

// overlaid gives the table that a file of dbtrail's alters.
func overlaid(name string) string {
	table, _, _ := strings.Cut(name, ".")
	return table
}
