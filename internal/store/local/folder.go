package local

// Invariant: a folder with a seal is whole, even after a power cut. Each file
// is synced before it gets its name, and each folder before the seal gets its
// own. Until then the folder has a claim file, by which the next writer knows
// that it may clear our files. A lock on that file keeps out a second writer,
// and dies with the process.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/rowproof/rowproof/internal/store"
)

// folder is a [store.Folder] on a disk.
type folder struct {
	store.Rules
	dir        string
	lock       *flock.Flock
	created    bool
	background *store.Background
	// folders are those that hold a new file.
	folders sync.Map
}

func (disk) Claim(ctx context.Context, key string, rules store.Rules) (store.Folder, error) {
	dir := filepath.FromSlash(key)
	_, errStat := os.Stat(dir)
	f := &folder{Rules: rules, dir: dir, created: errors.Is(errStat, fs.ErrNotExist), background: store.NewBackground(ctx)}
	if err := os.MkdirAll(dir, rules.Access.FolderMode()); err != nil {
		return nil, err
	}
	if err := f.checkEntries(); err != nil {
		return nil, err
	}
	f.lock = flock.New(f.path(store.ClaimName), flock.SetPermissions(rules.Access.FileMode()))
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("claim %s: %w", dir, err)
	}
	// The last holder may have removed the file between our opening and locking it.
	held, errHeld := f.lock.Stat()
	named, errNamed := os.Stat(f.path(store.ClaimName))
	if !locked || errHeld != nil || errNamed != nil || !os.SameFile(held, named) {
		f.Drop()
		return nil, store.Busy(dir)
	}
	if err := f.checkEntries(); err != nil {
		f.release()
		return nil, err
	}
	kept, err := rules.Kept(ctx)
	if err == nil {
		err = errors.Join(f.clear(kept), store.SyncDir(dir))
	}
	if err != nil {
		f.Drop()
		return nil, err
	}
	for name := range kept { // the dead writer had not synced their folders
		f.noteNewFile(name)
	}
	return f, nil
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f *folder) checkEntries() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return f.CheckFree(f.dir, names)
}

// clear removes what an unfinished run wrote, but for kept, and nothing else.
func (f *folder) clear(kept map[string]bool) error {
	root := os.DirFS(f.dir)
	top, _ := fs.Glob(root, "*") // the patterns are valid
	deep, _ := fs.Glob(root, "*/*/*")
	for _, name := range append(top, deep...) {
		isOurs := name == f.Seal+store.DraftSuffix || f.Ours.MatchString(strings.TrimSuffix(name, store.DraftSuffix))
		if isOurs && !kept[name] {
			if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for _, pattern := range []string{"*/*", "*"} {
		names, _ := fs.Glob(root, pattern)
		for _, name := range names {
			if info, err := os.Lstat(f.path(name)); err == nil && info.IsDir() && name != "lost+found" {
				_ = os.Remove(f.path(name)) // fails if it holds someone else's file
			}
		}
	}
	return nil
}

func (f *folder) Create(ctx context.Context, name string) (store.Writer, error) {
	dir := filepath.Dir(f.path(name))
	if err := errors.Join(ctx.Err(), os.MkdirAll(dir, f.Access.FolderMode())); err != nil {
		return nil, err
	}
	f.noteNewFile(name)
	draft, err := store.CreateDraft(f.path(name)+store.DraftSuffix, f.path(name), f.Access.FileMode())
	if err != nil {
		return nil, err
	}
	return &writer{Draft: draft, ctx: ctx, background: f.background}, nil
}

// writer is a file of a folder.
type writer struct {
	*store.Draft
	ctx        context.Context // FinishSoon has no place for it
	background *store.Background
	// handedOn is set once the background has the draft.
	handedOn bool
}

func (w *writer) FinishSoon() error {
	err := w.background.Start(w.ctx, 0, func(context.Context) error {
		err := w.Finish()
		if err != nil {
			w.Draft.Discard()
		}
		return err
	})
	w.handedOn = err == nil
	return err
}

func (w *writer) Discard() {
	if !w.handedOn {
		w.Draft.Discard()
	}
}

// noteNewFile has Commit sync the folders that lead to a file.
func (f *folder) noteNewFile(name string) {
	dir := filepath.Dir(f.path(name))
	f.folders.Store(dir, true)
	f.folders.Store(filepath.Dir(dir), true)
}

func (f *folder) Flush(ctx context.Context) error { return f.background.Wait(ctx) }

func (f *folder) Remove(ctx context.Context, name string) error {
	if err := f.background.Wait(ctx); err != nil {
		return err
	}
	return os.Remove(f.path(name))
}

// makeDurable waits for the files, and then syncs their folders side by side.
func (f *folder) makeDurable(ctx context.Context) error {
	if err := f.background.Wait(ctx); err != nil {
		return err
	}
	f.folders.Store(f.dir, true)
	for dir := range f.folders.Range {
		if err := f.background.Start(ctx, 0, func(context.Context) error { return store.SyncDir(dir.(string)) }); err != nil {
			return err
		}
	}
	return f.background.Wait(ctx)
}

func (f *folder) Commit(ctx context.Context, seal []byte) (err error) {
	if err := f.makeDurable(ctx); err != nil {
		return err
	}
	w, err := f.Create(ctx, f.Seal)
	if err != nil {
		return err
	}
	defer w.Discard()
	if _, err := w.Write(seal); err != nil {
		return err
	}
	if err := w.Finish(); err != nil {
		return err
	}
	if err := errors.Join(store.SyncDir(f.dir), store.SyncDir(filepath.Dir(f.dir))); err != nil {
		return errors.Join(err, os.Remove(f.path(f.Seal)))
	}
	f.release()
	return nil
}

func (f *folder) Abandon(context.Context) {
	f.background.Stop()
	if _, err := os.Stat(f.path(f.Seal)); err == nil || f.clear(nil) != nil {
		f.Drop()
		return
	}
	f.release()
	if f.created {
		_ = os.Remove(f.dir)
	}
}

func (f *folder) Drop() {
	f.background.Stop()
	_ = f.lock.Close()
}

// release removes the claim, and then its lock.
func (f *folder) release() {
	if runtime.GOOS == "windows" { // it cannot remove an open file
		f.Drop()
	}
	_ = os.Remove(f.path(store.ClaimName)) // one that stays is harmless
	f.Drop()
}
