// Package export finds the Parquet files that other programs wrote, and reads
// them as the rows of MySQL tables.
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// mostDepth bounds a walk, which follows links.
const mostDepth = 24

var (
	parquetName = regexp.MustCompile(`(?i)\.(parquet|parq|pq|parquet\.encrypted|parquet\.(gz|gzip|snappy|zstd))$`)
	// notData matches the files that writers leave beside their data.
	notData     = regexp.MustCompile(`(?i)\.(crc|json|txt|md|log|sql|ya?ml|sha256)$|_\$folder\$$`)
	changesName = regexp.MustCompile(`^\d{8}-\d{9}\.parquet$`)
	overlayName = regexp.MustCompile(`\.(posdel|upserts)(\.|$)`)
)

// Export is the files under a path, before they are sorted into tables.
type Export struct {
	// Name is what the path calls its data: orders for orders.parquet.
	Name string
	// Ignored are the files that might be data, and are not Parquet.
	Ignored []string

	root  string
	files []found
	// whole is set when the path itself says that the files are one table.
	whole bool
}

// found is a data file, or a sign that the files around it are not plain parts.
type found struct {
	// path is from the root, with forward slashes.
	path     string
	size     int64
	obstacle string
}

// IsGlob reports whether a path that does not exist is a pattern.
func IsGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

// Find lists one file, the matches of a pattern, or a folder.
func Find(ctx context.Context, path string) (*Export, error) {
	e, names := &Export{root: filepath.Clean(path)}, []string{"."}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && IsGlob(path):
		if names, err = e.expand(path); err != nil {
			return nil, err
		}
	case err != nil:
		return nil, err
	case !info.IsDir():
		e.root, names, e.whole = filepath.Dir(path), []string{filepath.Base(path)}, true
	}
	absolute, err := filepath.Abs(e.root)
	if err != nil {
		return nil, err
	}
	for ; strings.Contains(filepath.Base(absolute), "="); absolute = filepath.Dir(absolute) { // a partition in the path is a column too
		for i, name := range names {
			names[i] = strings.TrimSuffix(filepath.Base(absolute)+"/"+name, "/.")
		}
		e.root, e.whole = filepath.Dir(absolute), true
	}
	if e.Name = stemOf(filepath.Base(absolute)); e.whole && len(names) == 1 && !strings.Contains(names[0], "=") && !partName.MatchString(filepath.Base(names[0])) {
		e.Name = stemOf(filepath.Base(names[0]))
	}
	for _, name := range names {
		if err := e.visit(ctx, name, info != nil); err != nil {
			return nil, err
		}
	}
	if len(e.files) == 0 {
		return nil, fmt.Errorf("%s holds no Parquet file, no snapshot's manifest and no dump's metadata", path)
	}
	e.lookAround(absolute)
	return e, nil
}

// expand roots the export at the part of a pattern that has no wildcard.
func (e *Export) expand(pattern string) (names []string, err error) {
	if strings.Contains(pattern, "**") {
		return nil, fmt.Errorf("%s: a pattern cannot have **; name the folder, which is read to any depth", pattern)
	}
	matches, err := filepath.Glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	for e.whole = true; IsGlob(e.root); {
		e.root = filepath.Dir(e.root)
	}
	for _, match := range matches {
		name, err := filepath.Rel(e.root, match)
		if err != nil {
			return nil, err
		}
		if name = filepath.ToSlash(name); !slices.ContainsFunc(strings.Split(name, "/"), func(level string) bool { return hidden(level) || private(level) }) {
			names = append(names, name)
		}
	}
	return names, nil
}

func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || name == "lost+found"
}

// private reports whether a name is a writer's own, such as _SUCCESS, unless a table has it.
func private(name string) bool { return strings.HasPrefix(name, "_") && !strings.Contains(name, "=") }

func (e *Export) path(name string) string { return filepath.Join(e.root, filepath.FromSlash(name)) }

// visit adds a file or a folder. A file that the user named is data whatever it is called.
func (e *Export) visit(ctx context.Context, name string, named bool) error {
	info, err := os.Stat(e.path(name))
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	if base := filepath.Base(name); !info.IsDir() {
		switch obstacle := obstacleOf(base); {
		case obstacle != "":
			e.files = append(e.files, found{path: name, obstacle: obstacle})
		case !info.Mode().IsRegular():
			e.Ignored = append(e.Ignored, name)
		case named || parquetName.MatchString(base) || !notData.MatchString(base) && e.startsAsParquet(name):
			e.files = append(e.files, found{path: name, size: info.Size()})
		case !notData.MatchString(base) && !slices.ContainsFunc(strings.Split(name, "/"), private):
			e.Ignored = append(e.Ignored, name)
		}
		return nil
	}
	if obstacle := tableFormatOf(e.path(name)); obstacle != "" {
		e.files = append(e.files, found{path: strings.TrimPrefix(name+"/part", "./"), obstacle: obstacle})
		return nil
	}
	entries, err := os.ReadDir(e.path(name))
	if strings.Count(name, "/") > mostDepth {
		return fmt.Errorf("%s is nested too deeply; is a link in a loop?", e.path(name))
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		if child := entries[i].Name(); !hidden(child) {
			err = e.visit(ctx, strings.TrimPrefix(name+"/"+child, "./"), false)
		}
	}
	return err
}

// startsAsParquet finds Hive's files, which have no extension. One that cannot be opened is data, and fails later.
func (e *Export) startsAsParquet(name string) bool {
	file, err := os.Open(e.path(name))
	if err != nil {
		return true
	}
	defer func() { _ = file.Close() }()
	var start [3]byte
	_, _ = io.ReadFull(file, start[:]) // a shorter file is not Parquet
	return string(start[:]) == "PAR"
}

func obstacleOf(name string) string {
	switch {
	case changesName.MatchString(name):
		return name + " is a file of DMS changes, which alter the loaded rows; name the LOAD files with a pattern to compare only those"
	case overlayName.MatchString(name):
		return name + " holds dbtrail's later deletes or upserts, which alter the rows; compact the table first"
	}
	return ""
}

func tableFormatOf(dir string) string {
	const advice = " table, whose log says which files and rows are current; export it as plain Parquet first"
	for marker, format := range map[string]string{"_delta_log": "a Delta", ".hoodie": "a Hudi"} {
		if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
			return "it is " + format + advice
		}
	}
	entries, _ := os.ReadDir(filepath.Join(dir, "metadata")) // most folders have none
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.Contains(e.Name(), "metadata.json") }) {
		return "it is an Iceberg" + advice
	}
	return ""
}

// lookAround finds what stands outside the path and still alters its rows: a
// table's log above it, or dbtrail's files beside a single one.
func (e *Export) lookAround(dir string) {
	if e.whole {
		siblings, _ := os.ReadDir(dir) // a folder that cannot be listed shows nothing
		for _, sibling := range siblings {
			if name := sibling.Name(); overlayName.MatchString(name) && slices.ContainsFunc(e.files, func(f found) bool { return stemOf(f.path) == overlaid(name) }) {
				e.files = append(e.files, found{path: name, obstacle: obstacleOf(name)})
			}
		}
	}
	starts := []string{dir}
	for i := 0; e.whole && i < len(e.files); i++ {
		starts = append(starts, filepath.Dir(filepath.Join(dir, e.files[i].path)))
	}
	seen := make(map[string]bool)
	for _, above := range starts {
		for ; !seen[above]; above = filepath.Dir(above) {
			seen[above] = true
			if obstacle := tableFormatOf(above); obstacle != "" {
				e.files, e.whole = append(e.files, found{path: "part", obstacle: obstacle}), true
			}
		}
	}
}

func stemOf(name string) string { return parquetName.ReplaceAllString(name, "") }

// overlaid gives the table that a file of dbtrail's alters.
func overlaid(name string) string {
	table, _, _ := strings.Cut(name, ".")
	return table
}
