package lake

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/store"
)

// Invariant: a path in a table's metadata leads into the table's own folder, or
// into a place that the user has allowed. Any other is an error, and is never opened.

var (
	hasScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+:/`)
	// Hadoop has schemes of its own for S3, and writes file:/ with one slash.
	hadoopS3 = regexp.MustCompile(`^(?i)s3[an]?://`)
	// Hadoop's schemes for Azure put the container before the account. Both endpoints serve the same files.
	hadoopAzure = regexp.MustCompile(`^(?i:abfss?|wasbs?)://([^@/]+)@([a-z0-9]+)\.(?:dfs|blob)\.core\.windows\.net`)
	// ownLevels ends a path with the file's name, and the folders of its partition or of its hash.
	ownLevels = regexp.MustCompile(`(/[01]{4,8}|/[^/=]+=[^/]*)*/[^/]*$`)
	localFile = regexp.MustCompile(`^(?i)file:(//(localhost)?)?/`)
)

// Location turns the paths in one table's metadata into places.
type Location struct {
	root store.Path
	// own are the addresses that stand for root.
	own []string
	// allowed are the addresses of the other folders that may be read.
	allowed []string
	opts    Options
}

// NewLocation takes the table's folder, and where its metadata says that it was written, which may be "".
func NewLocation(root store.Path, written string, opts Options) (*Location, error) {
	absolute, err := root.Absolute()
	if err != nil {
		return nil, err
	}
	l := &Location{root: root, opts: opts}
	if written != "" {
		l.own = append(l.own, PlainAddress(written))
	}
	l.own = append(l.own, filepath.ToSlash(absolute.String()))
	for _, text := range opts.Outside {
		folder, err := opts.Path(PlainAddress(text))
		if err == nil {
			folder, err = folder.Absolute()
		}
		if err != nil {
			return nil, fmt.Errorf("--allow-location: %w", err)
		}
		l.allowed = append(l.allowed, filepath.ToSlash(folder.String()))
	}
	return l, nil
}

// PlainAddress spells a URI in a table's metadata as rowproof's own addresses are.
func PlainAddress(uri string) string {
	address := hadoopS3.ReplaceAllLiteralString(uri, "s3://")
	address = hadoopAzure.ReplaceAllString(address, "az://$2.blob.core.windows.net/$1")
	return localFile.ReplaceAllLiteralString(address, "/")
}

// Find takes a path from the table's folder, or a whole address, with no escapes left in it. The result's Size and Rows are unknown.
func (l *Location) Find(uri string) (Stored, error) {
	address := PlainAddress(uri)
	if slices.Contains(strings.FieldsFunc(address, isSeparator), "..") {
		return Stored{}, fmt.Errorf("the table's metadata names %s, and rowproof follows no .. in such a path. Rewrite the table with plain paths", uri)
	}
	for _, own := range l.own {
		if relative, inside := below(address, own); inside {
			return l.inRoot(relative), nil
		}
	}
	if !hasScheme.MatchString(address) && !path.IsAbs(address) && !filepath.IsAbs(address) {
		return l.inRoot(path.Clean(address)), nil
	}
	for _, allowed := range l.allowed {
		if _, inside := below(address, allowed); inside {
			place, err := l.opts.Path(address)
			return Stored{Place: place, Name: address, Size: -1, Rows: -1}, err
		}
	}
	folder := ownLevels.ReplaceAllString(address, "")
	return Stored{}, fmt.Errorf("the table's metadata names %s, which is outside the table's folder. To read there: --allow-location %s", address, shell.Word(folder))
}

func (l *Location) inRoot(relative string) Stored {
	return Stored{Place: l.root.Join(relative), Name: relative, Size: -1, Rows: -1}
}

func isSeparator(r rune) bool { return r == '/' || r == '\\' }

// below gives the path from a folder to an address.
func below(address, folder string) (relative string, inside bool) {
	relative, inside = strings.CutPrefix(strings.TrimPrefix(address, "./"), strings.TrimRight(strings.TrimPrefix(folder, "./"), "/")+"/")
	return strings.TrimLeft(relative, "/"), inside
}
