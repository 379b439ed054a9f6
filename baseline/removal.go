package baseline

// Invariant: a folder never has a manifest and lacks a file because of a prune.
// So the manifest goes first, by being renamed to the pruning note. The note says
// that the snapshot was condemned, and which files were its own, and it goes last.
// Until then the folder is not empty, so no new snapshot can be begun in it.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/format/record"
	"github.com/rowproof/rowproof/internal/store"
)

// removal changes one folder. Every change starts from root, so that none follows a link below root.
type removal struct {
	root     store.Path
	snapshot *surveyed
}

// path gives a name in the snapshot as a path from root.
func (r removal) path(name string) string { return path.Join(r.snapshot.Name, name) }

// isChangedBy reports whether an action has anything to carry out.
func (s *surveyed) isChangedBy(action Action) bool {
	return action == ActionRemove || action == ActionKeep && s.place.hasPruningNote
}

// carryOut takes a decision that changes the folder.
func (r removal) carryOut(ctx context.Context, d *Decision) error {
	if d.Action == ActionKeep { // a prune was killed before the manifest went
		return r.root.Remove(ctx, r.path(layout.PruningName))
	}
	if r.snapshot.State == StateFinished {
		if err := r.condemn(ctx); err != nil {
			return err
		}
	}
	if err := r.removeCondemned(ctx); err != nil {
		return err
	}
	left, err := firstFile(ctx, r.snapshot.place.dir.Fresh(), ".")
	if left != "" {
		d.Warning = "its folder stays, since it has files that the manifest did not list, such as " + left
	}
	return err
}

// firstFile gives the path of a file below a folder of dir, or "". Some object stores go on listing an emptied folder.
func firstFile(ctx context.Context, dir store.Path, folder string) (string, error) {
	entries, err := dir.Join(folder).List(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name)
		if !entry.IsDir || entry.Link {
			return name, nil
		}
		if found, err := firstFile(ctx, dir, name); found != "" || err != nil {
			return found, err
		}
	}
	return "", err
}

// condemn renames the manifest, if it is still the one that was judged.
func (r removal) condemn(ctx context.Context) error {
	hash, err := record.ManifestHash(ctx, r.snapshot.place.dir.Fresh())
	if err != nil {
		return err
	}
	if hash != r.snapshot.manifestHash {
		return store.Changed(r.snapshot.place.dir.Join(layout.ManifestName).String())
	}
	return r.root.Rename(ctx, r.path(layout.ManifestName), r.path(layout.PruningName))
}

func (r removal) removeCondemned(ctx context.Context) error {
	files, err := readPruningNote(ctx, r.snapshot.place.dir.Fresh())
	if err != nil {
		return err
	}
	var names []string
	folders := make(map[string]bool)
	for _, file := range files {
		names = append(names, r.path(file.Path))
		table := path.Dir(file.Path)
		folders[table] = true
		folders[path.Dir(table)] = true
	}
	if err := r.root.Remove(ctx, names...); err != nil {
		return err
	}
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(folders))) { // a table's before its database's
		r.root.RemoveIfEmpty(ctx, r.path(folder))
	}

	records, err := record.Beside(r.snapshot.place.dir)
	if err != nil {
		return err
	}
	if err := records.Remove(ctx); err != nil {
		return err
	}
	if err := r.root.Remove(ctx, r.path(layout.PruningName)); err != nil {
		return err
	}
	r.root.RemoveIfEmpty(ctx, r.snapshot.Name)
	return nil
}

// readPruningNote gives the files of a condemned snapshot. The note is held to all that a manifest is.
func readPruningNote(ctx context.Context, dir store.Path) ([]File, error) {
	name := dir.Join(layout.PruningName)
	text, err := name.ReadFile(ctx, limits.Manifest)
	if err != nil {
		return nil, err
	}
	var m Manifest
	err = limits.CheckJSON(text)
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &m)
	}
	if err == nil {
		err = m.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w. Delete the folder by hand", name, err)
	}
	return m.files(), nil
}
