package baseline

// Invariant: a prune changes a folder of snapshots only under that folder's lock,
// and by decisions that it made under the lock. Two prunes that saw different
// records could otherwise each remove the proved snapshot that the other keeps.
//
// The lock is in the folder that has the series, so it also holds between prunes
// of a folder and of the one above it.

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"

	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/store"
)

// noFile matches no name: a lock's folder holds only its claim.
var noFile = regexp.MustCompile(`^$`)

// pruneLocks are those of one prune, by the folder's path from root.
type pruneLocks struct {
	root   store.Path
	held   map[string]store.Folder
	failed map[string]error
}

// lockFolders locks each folder in which the decisions change something. Release the result.
func lockFolders(ctx context.Context, root store.Path, all []*surveyed, decisions []Decision) *pruneLocks {
	locks := &pruneLocks{root: root, held: make(map[string]store.Folder), failed: make(map[string]error)}
	for i, s := range all {
		if s.isChangedBy(decisions[i].Action) && !s.isRoot() {
			locks.lock(ctx, path.Dir(s.Name))
		}
	}
	return locks
}

// isRoot reports whether it is the very folder that was named. It then has no series, and no folder to lock.
func (s *surveyed) isRoot() bool { return s.Name == "." }

func (l *pruneLocks) lock(ctx context.Context, folder string) {
	if l.held[folder] != nil || l.failed[folder] != nil {
		return
	}
	dir := l.root.Fresh().Join(folder)
	claimed, err := dir.Join(layout.PruneLockName).Claim(ctx, store.Rules{Seal: layout.ManifestName, Ours: noFile})
	switch {
	case errors.Is(err, store.ErrTaken):
		l.failed[folder] = fmt.Errorf("another prune is at work in %s. If none is running, delete %s there", dir, layout.PruneLockName)
	case err != nil:
		l.failed[folder] = fmt.Errorf("lock %s: %w", dir, err)
	default:
		l.held[folder] = claimed
	}
}

// check fails unless a snapshot's folder is locked.
func (l *pruneLocks) check(s *surveyed) error {
	folder := path.Dir(s.Name)
	switch {
	case s.isRoot(), l.held[folder] != nil:
		return nil
	case l.failed[folder] != nil:
		return l.failed[folder]
	}
	return errors.New("its folder changed while the prune began. Run again")
}

func (l *pruneLocks) release(ctx context.Context) {
	for folder, claimed := range l.held {
		claimed.Abandon(ctx)
		l.root.RemoveIfEmpty(ctx, path.Join(folder, layout.PruneLockName)) // a killed prune may have made it
	}
}
