// Package record keeps the results of checks beside a snapshot.
//
// Invariant: each outcome has a file of its own, which only a check with that
// outcome writes. So a lesser check never replaces a proof, and two checks at
// once lose nothing. A failure counts for as long as its file is there, whatever
// the clocks say, and only a later check that disproves it removes that file.
package record

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/store"
)

const (
	formatVersion = 1
	// mostBytes is far more than any record has.
	mostBytes = 64 << 10
)

// precedence orders the outcomes. A snapshot stands at the first of which it has a record.
func precedence() []diff.Outcome {
	return []diff.Outcome{
		diff.OutcomeDamaged, diff.OutcomeMismatch, diff.OutcomeProved, diff.OutcomePartial,
		diff.OutcomeIntact, diff.OutcomePartlyIntact, diff.OutcomeInconclusive, diff.OutcomeError,
	}
}

// disproved gives the failures that an outcome shows to be over. Sound files say nothing about the source.
func disproved(by diff.Outcome) []diff.Outcome {
	switch by {
	case diff.OutcomeProved:
		return []diff.Outcome{diff.OutcomeDamaged, diff.OutcomeMismatch}
	case diff.OutcomeIntact:
		return []diff.Outcome{diff.OutcomeDamaged}
	}
	return nil
}

// Standing gives the outcome that counts among a snapshot's records.
func Standing(records []diff.Record) diff.Outcome {
	for _, outcome := range precedence() {
		if slices.ContainsFunc(records, func(r diff.Record) bool { return r.Outcome == outcome }) {
			return outcome
		}
	}
	return diff.OutcomeUnchecked
}

// ManifestHash gives the SHA-256 of a snapshot's manifest.
func ManifestHash(ctx context.Context, snapshot store.Path) (string, error) {
	text, err := snapshot.Join(layout.ManifestName).ReadFile(ctx, limits.Manifest)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]), nil
}

// Folder is where one snapshot's records lie.
type Folder struct{ snapshot store.Path }

// Beside finds the records of a snapshot. One that is named through a link has them beside its real folder.
func Beside(snapshot store.Path) (Folder, error) {
	resolved, err := snapshot.Resolve()
	return Folder{resolved}, err
}

// CheckWritable fails for a snapshot that has no place for records.
func (f Folder) CheckWritable() error {
	if f.snapshot.Parent() == f.snapshot {
		return fmt.Errorf("a record lies beside its snapshot, and %s has no folder above it. Move the snapshot into a folder", f.snapshot)
	}
	return nil
}

// name is the folder's, from the snapshot's parent.
func (f Folder) name() string { return path.Join(layout.RecordsName, f.snapshot.Base()) }

func fileName(outcome diff.Outcome) string { return string(outcome) + ".json" }

func (f Folder) fileOf(outcome diff.Outcome) string { return path.Join(f.name(), fileName(outcome)) }

// Write stores the record of a check that began at a time, and removes the earlier failures that it disproves.
func (f Folder) Write(ctx context.Context, r diff.Record, began time.Time) error {
	r.FormatVersion = formatVersion
	r.Snapshot = f.snapshot.Base()
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	parent := f.snapshot.Parent().Fresh()
	if err := parent.Put(ctx, f.fileOf(r.Outcome), append(text, '\n'), f.snapshot.Join(layout.ManifestName)); err != nil {
		return err
	}
	for _, failure := range disproved(r.Outcome) {
		earlier, err := f.read(ctx, parent, failure)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if !earlier.CheckedAt.Before(began) { // another check found it while this one ran
			continue
		}
		if err := parent.Remove(ctx, f.fileOf(failure)); err != nil {
			return err
		}
	}
	return nil
}

// Read gives the records of the manifest with a hash, the oldest first. With an error, it still gives those that it could read.
func (f Folder) Read(ctx context.Context, manifestHash string) ([]diff.Record, error) {
	parent := f.snapshot.Parent().Fresh()
	entries, err := parent.Join(f.name()).List(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var records []diff.Record
	for _, outcome := range precedence() {
		if !slices.ContainsFunc(entries, func(e store.Info) bool { return e.Name == fileName(outcome) }) {
			continue
		}
		r, errRecord := f.read(ctx, parent, outcome)
		if errRecord != nil {
			err = errRecord
		} else if r.ManifestSHA256 == manifestHash && r.Snapshot == f.snapshot.Base() {
			records = append(records, r)
		}
	}
	slices.SortStableFunc(records, func(a, b diff.Record) int { return a.CheckedAt.Compare(b.CheckedAt) })
	return records, err
}

func (f Folder) read(ctx context.Context, parent store.Path, outcome diff.Outcome) (r diff.Record, _ error) {
	file := parent.Join(f.fileOf(outcome))
	text, err := file.ReadFile(ctx, mostBytes)
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(text, &r)
	switch {
	case r.FormatVersion > formatVersion:
		return r, fmt.Errorf("a later rowproof wrote the record %s. Upgrade rowproof", file)
	case err != nil || r.FormatVersion < 1 || r.Outcome != outcome || r.ManifestSHA256 == "":
		return r, fmt.Errorf("the record %s is damaged. Delete it, and verify the snapshot again", file)
	}
	return r, nil
}

// Remove removes all the records.
func (f Folder) Remove(ctx context.Context) error {
	var names []string
	for _, outcome := range precedence() {
		names = append(names, f.fileOf(outcome))
	}
	parent := f.snapshot.Parent()
	if err := parent.Remove(ctx, names...); err != nil {
		return err
	}
	parent.RemoveIfEmpty(ctx, f.name())
	return nil
}
