package mydumper

import (
	"context"
	"crypto/sha256"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/store"
)

// A file that may hold rows is read once or refused. This file finds those
// that people and their tools leave beside mydumper's own.

const strayAdvice = "If the file is a stray copy, move it out of the folder"

var (
	// renamed matches a name that once was a dump file's: t.sql.bak, t.sql~, t.sql (1).gz, .t.sql.icloud.
	renamed = regexp.MustCompile(`(?i)\.(sql|dat)($|[^a-z0-9])`)
	// sidecar matches a file's checksum or signature, and what mydumper 0.11 to 0.13 writes for each table.
	sidecar = regexp.MustCompile(`(?i)(\.(md5|sha1|sha256|sha512)(sum)?|\.(asc|sig|crc)|-metadata|-checksum)$`)
	// chunkNumbers is all that may follow a table's stem in a data file's.
	// The second counts a chunk's files, so a longer one is someone's date.
	chunkNumbers = regexp.MustCompile(`^(\.\d{5,}(\.\d{5,7})?)?$`)
)

// checkBystander fails if a file that is not named as a dump's may hold rows.
func (d *Dump) checkBystander(ctx context.Context, entry store.Info) error {
	if entry.IsDir {
		return nil
	}
	if renamed.MatchString(entry.Name) || entry.Regular && d.startsWithRows(ctx, entry) {
		return fault(entry.Name, -1, "mydumper gives no file such a name, and this one may hold rows. %s", strayAdvice)
	}
	return ctx.Err()
}

// startsWithRows is false for a file that cannot be read, such as another user's log.
func (d *Dump) startsWithRows(ctx context.Context, entry store.Info) bool {
	f := &file{name: entry.Name, size: entry.Size}
	if extension := path.Ext(entry.Name); extension == ".gz" || extension == ".zst" {
		f.compression = extension
	}
	l, err := d.lex(ctx, f, firstBytes)
	if err != nil {
		return false
	}
	_ = f.classify(l) // only the kind matters
	return f.kind == kindInsert || f.kind == kindLoad
}

// checkNames fails unless a table's data files are named as one run of mydumper names them.
func (t *table) checkNames() error {
	for _, f := range t.data {
		if rest, found := strings.CutPrefix(f.stem, t.stem); !found || !chunkNumbers.MatchString(rest) {
			return fault(f.name, -1, "the file holds rows of the table, and mydumper gives no file such a name. %s", strayAdvice)
		}
	}
	whole := slices.IndexFunc(t.data, func(f *file) bool { return f.stem == t.stem })
	chunk := slices.IndexFunc(t.data, func(f *file) bool { return f.stem != t.stem })
	if whole >= 0 && chunk >= 0 {
		return fault(t.data[whole].name, -1, "the file holds the whole table, and %s holds a chunk of it, so the folder mixes two dumps. Dump into an empty folder", t.data[chunk].name)
	}
	return nil
}

// fingerprint is of the start of a data file, decompressed.
type fingerprint [sha256.Size]byte

// checkCopies fails if one chunk is a copy of another, under a name that mydumper could have given it.
func (t *table) checkCopies(statements []*statement, keyed bool) error {
	if !keyed && t.counted() {
		return nil // two chunks of equal rows may be right, and the count will tell
	}
	seen := make(map[fingerprint][]*file)
	for _, s := range statements {
		for _, other := range seen[s.fingerprint] {
			if other.size == s.file.size || other.compression != s.file.compression {
				return fault(s.file.name, -1, "the file has the first rows of %s. Move the copy out of the folder", other.name)
			}
		}
		seen[s.fingerprint] = append(seen[s.fingerprint], s.file)
	}
	return nil
}
