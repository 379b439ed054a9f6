package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
)

var descriptor = regexp.MustCompile(`^/dev/(stdout|stderr|fd/\d+)$|^/proc/self/fd/\d+$`)

func appendTo(name string, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// Replace has write fill a local file, which takes the name only if all of it was written.
// An earlier file passes on as much of its mode as access allows.
func Replace(name string, access Access, write func(io.Writer) error) error {
	if descriptor.MatchString(name) { // whatever file is behind it is the shell's
		return appendTo(name, write)
	}
	mode, existed := access.FileMode(), false
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	switch info, err := os.Stat(name); {
	case err != nil:
	case info.IsDir():
		return fmt.Errorf("%s is a folder. Name a file", name)
	case !info.Mode().IsRegular(): // such as /dev/null, which must not be replaced
		return appendTo(name, write)
	default:
		mode, existed = access.limit(info.Mode().Perm()), true
	}
	draftName := filepath.Join(filepath.Dir(name), ".rowproof-"+rand.Text()+DraftSuffix)
	d, err := CreateDraft(draftName, name, mode)
	if err != nil {
		return fmt.Errorf("write %s: %w", name, errors.Unwrap(err))
	}
	defer d.Discard()
	if existed {
		_ = d.Chmod(mode) // undoes the umask, where the file system has modes
	}
	if err = write(d); err == nil {
		err = d.Finish()
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return SyncDir(filepath.Dir(name))
}
