package baseline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"

	"github.com/gofrs/flock"
)

const (
	// claimName marks a folder as an unfinished snapshot, and is locked while its writer lives.
	claimName     = ".rowproof-claim"
	manifestDraft = ".manifest.tmp"
)

var (
	// ErrExists reports an output folder that holds a snapshot or other files, or is being written.
	ErrExists = errors.New("the output folder is taken")

	ourFile = regexp.MustCompile(`^part-\d+(\.parquet|-\d+\.tmp)$`)
)

// folder is an output folder that this process has claimed.
type folder struct {
	dir     string
	lock    *flock.Flock
	created bool
}

// claim takes dir, which must be new, empty, or left by a run that died.
func claim(dir string) (*folder, error) {
	_, errStat := os.Stat(dir)
	f := &folder{dir: dir, created: errors.Is(errStat, fs.ErrNotExist)}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if err := f.checkFree(); err != nil {
		return nil, err
	}
	f.lock = flock.New(f.path(claimName), flock.SetPermissions(0o666))
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("claim %s: %w", dir, err)
	}
	// The last holder may have removed the file between our opening and locking it.
	held, errHeld := f.lock.Stat()
	named, errNamed := os.Stat(f.path(claimName))
	if !locked || errHeld != nil || errNamed != nil || !os.SameFile(held, named) {
		_ = f.lock.Close()
		return nil, fmt.Errorf("%w: another rowproof is writing to %s; wait for it, or choose another folder", ErrExists, dir)
	}
	if err := f.checkFree(); err != nil {
		f.release()
		return nil, err
	}
	if err := errors.Join(f.clear(), syncDir(dir)); err != nil {
		_ = f.lock.Close()
		return nil, err
	}
	return f, nil
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f *folder) checkFree() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	switch {
	case has(manifestName):
		return fmt.Errorf("%w: %s holds a snapshot, which rowproof never overwrites; choose another folder", ErrExists, f.dir)
	case !has(claimName) && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != "lost+found" }):
		return fmt.Errorf("%w: %s is not empty; choose a new or an empty folder", ErrExists, f.dir)
	}
	return nil
}

// clear removes what an unfinished run wrote, and nothing else.
func (f *folder) clear() error {
	root := os.DirFS(f.dir)
	files, err := fs.Glob(root, "*/*/part-*")
	if err != nil {
		return err
	}
	for _, name := range append(files, manifestDraft) {
		if name == manifestDraft || ourFile.MatchString(path.Base(name)) {
			if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for _, pattern := range []string{"*/*", "*"} {
		names, _ := fs.Glob(root, pattern) // the patterns are valid
		for _, name := range names {
			if info, err := os.Lstat(f.path(name)); err == nil && info.IsDir() && name != "lost+found" {
				_ = os.Remove(f.path(name)) // fails if it holds someone else's file
			}
		}
	}
	return nil
}

// commit makes the folder a snapshot. The tables' folders must have been synced.
func (f *folder) commit(manifest []byte) error {
	draft, err := os.Create(f.path(manifestDraft))
	if err != nil {
		return err
	}
	_, err = draft.Write(manifest)
	if err := errors.Join(err, draft.Sync(), draft.Close(), syncDir(f.dir)); err != nil {
		return err
	}
	if err := os.Rename(f.path(manifestDraft), f.path(manifestName)); err != nil {
		return err
	}
	if err := errors.Join(syncDir(f.dir), syncDir(filepath.Dir(filepath.Clean(f.dir)))); err != nil {
		return errors.Join(err, os.Remove(f.path(manifestName)))
	}
	f.release()
	return nil
}

// abandon removes a failed run's files. If it cannot, the claim stays, so that the next run does.
func (f *folder) abandon() {
	if _, err := os.Stat(f.path(manifestName)); err == nil || f.clear() != nil {
		_ = f.lock.Close()
		return
	}
	f.release()
	if f.created {
		_ = os.Remove(f.dir)
	}
}

func (f *folder) release() {
	if runtime.GOOS == "windows" { // it cannot remove an open file
		_ = f.lock.Close()
	}
	_ = os.Remove(f.path(claimName)) // one that stays is harmless
	_ = f.lock.Close()
}

// syncDir makes a folder's entries durable, where the system can and the user may.
func syncDir(dir string) error {
	d, err := os.Open(dir)
	if err == nil {
		err = errors.Join(d.Sync(), d.Close())
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
