// Package baseline writes a Parquet snapshot of a dump or a live
// server, and reads its manifest.
//
// Invariant: a folder is a snapshot if and only if it has a manifest, and every
// file that a manifest lists was on disk before the manifest was.
package baseline

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// FormatVersion is the version of the snapshots that this package writes.
const FormatVersion = 1

// Origin is what a snapshot was made from.
type Origin string

// The origins.
const (
	// OriginDump snapshots hold FLOATs to the six digits that a dump has.
	OriginDump Origin = "dump"
	OriginLive Origin = "live"
)

// Manifest describes a snapshot.
type Manifest struct {
	FormatVersion int       `json:"format_version"`
	CreatedAt     time.Time `json:"created_at"`
	// DataTime is when the dump or the scan began.
	DataTime time.Time         `json:"data_time"`
	Origin   Origin            `json:"origin"`
	Scope    Scope             `json:"scope"`
	Position rowproof.Position `json:"position"`
	// Caveats name what may be missing from the snapshot as a whole.
	Caveats []string `json:"caveats,omitempty"`
	Tables  []Table  `json:"tables"`
	// Objects are the databases, views, routines, triggers and events. It is nil if the snapshot does not record them.
	Objects *rowproof.Objects `json:"objects,omitempty"`
}

// Scope is the tables that a snapshot was meant to hold.
type Scope struct {
	rowproof.Scope
	// Schemas are the databases in which the patterns applied. None means all but the system's.
	Schemas []string `json:"schemas"`
}

// Table is one table of a snapshot. Its digest is of the source's rows, before encoding.
// Its name is TableName.Schema and TableName.Table.
type Table struct {
	rowproof.Summary
	// GeneratedDigests are of its stored generated columns. A snapshot of a dump has none.
	GeneratedDigests []GeneratedDigest `json:"generated_digests,omitempty"`
	Files            []File            `json:"files"`
}

// File is one Parquet file of a table.
type File struct {
	// Path is relative to the snapshot, with forward slashes.
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	Rows   int64  `json:"rows"`
	SHA256 string `json:"sha256"`
}

// validate reports the first way in which the manifest is incomplete or contradicts itself.
func (m *Manifest) validate() error {
	switch {
	case m.FormatVersion > FormatVersion:
		return fmt.Errorf("its format_version is %d, and this rowproof reads up to %d. Upgrade rowproof", m.FormatVersion, FormatVersion)
	case m.FormatVersion < 1:
		return errors.New("it has no format_version, so rowproof did not write it")
	case m.Origin != OriginDump && m.Origin != OriginLive:
		return fmt.Errorf("its origin is %q, which is neither a dump nor a live server", m.Origin)
	case len(m.Tables) == 0:
		return errors.New("it lists no table")
	}
	if _, err := pattern.Matcher(m.Scope.Scope); err != nil {
		return err
	}
	names, paths := make(map[rowproof.TableName]bool), make(map[string]bool)
	for _, t := range m.Tables {
		if names[t.TableName] {
			return fmt.Errorf("it lists %s twice", t.TableName)
		}
		names[t.TableName] = true
		if err := t.validate(paths); err != nil {
			return fmt.Errorf("%s: %w", t.TableName, err)
		}
	}
	return nil
}

func (t *Table) validate(paths map[string]bool) error {
	switch {
	case t.Schema == "" || t.Table.Table == "":
		return errors.New("a table has no name")
	case len(t.Columns) == 0 || len(t.Files) == 0:
		return errors.New("it has no columns or no files")
	case len(t.Columns) > limits.Columns:
		return limits.Exceeded("it", limits.Columns, "columns")
	case rowsum.TagOf(t.Digest) == "":
		return fmt.Errorf("%q is not a digest", t.Digest)
	}
	for _, c := range t.Columns {
		if len(c.Type) > limits.Schema {
			return limits.Exceeded("a column's type", limits.Schema, "bytes")
		}
		if _, err := mysqltext.ParseType(c.Type, c.Charset); err != nil {
			return err
		}
	}
	for _, name := range t.IgnoredColumns {
		isStored := slices.ContainsFunc(t.Columns, func(c rowproof.Column) bool { return strings.EqualFold(c.Name, name) })
		if isStored || !slices.Contains(t.MissingColumns, name) {
			return fmt.Errorf("the column %s is listed as ignored, but is not listed as missing", name)
		}
	}
	for _, g := range t.GeneratedDigests {
		if err := g.validate(t); err != nil {
			return err
		}
	}
	rows := t.Rows
	for _, f := range t.Files {
		if !fs.ValidPath(f.Path) || strings.ContainsAny(f.Path, `\:`) || strings.Count(f.Path, "/") != 2 || paths[f.Path] {
			return fmt.Errorf("the path %q is not in a table's folder, or is listed twice", f.Path)
		}
		if sum, err := hex.DecodeString(f.SHA256); err != nil || len(sum) != 32 || f.Bytes < 0 || f.Rows < 0 {
			return fmt.Errorf("%s has no proper size, row count or SHA-256", f.Path)
		}
		paths[f.Path], rows = true, rows-f.Rows
	}
	if rows != 0 {
		return fmt.Errorf("its files do not add up to its %d rows", t.Rows)
	}
	return nil
}
