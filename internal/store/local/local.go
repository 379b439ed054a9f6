// Package local is the store of the machine's own file system.
package local

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/rowproof/rowproof/internal/store"
)

// Path gives the path of a local file or folder, which need not exist.
func Path(name string) store.Path {
	return store.InFileSystem(disk{}, filepath.ToSlash(filepath.Clean(name)))
}

// disk is a [store.FileSystem]. It follows links.
type disk struct{}

func (disk) Address(key string) string { return filepath.FromSlash(key) }

func (disk) Absolute(key string) (string, error) {
	absolute, err := filepath.Abs(filepath.FromSlash(key))
	return filepath.ToSlash(absolute), err
}

func (d disk) Resolve(key string) (string, error) {
	absolute, err := d.Absolute(key)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(filepath.FromSlash(absolute))
	return filepath.ToSlash(resolved), err
}

// Preload has nothing to spare, since a look at a disk is cheap.
func (disk) Preload(ctx context.Context, _ string) error { return ctx.Err() }

// missingIfBelowFile makes a path below a file as missing as any other.
func missingIfBelowFile(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, syscall.ENOTDIR) {
		return &fs.PathError{Op: failed.Op, Path: failed.Path, Err: fs.ErrNotExist}
	}
	return err
}

func (disk) Stat(ctx context.Context, key string) (store.Entry, error) {
	found, err := os.Stat(filepath.FromSlash(key))
	if err := cmp.Or(ctx.Err(), missingIfBelowFile(err)); err != nil {
		return store.Entry{}, err
	}
	info := store.Info{Name: path.Base(key), IsDir: found.IsDir(), Regular: found.Mode().IsRegular(), Size: found.Size(), Modified: found.ModTime()}
	return store.Entry{Info: info, Key: key, Version: store.Version{File: found}}, nil
}

func (d disk) List(ctx context.Context, folder string) ([]store.Entry, error) {
	children, err := os.ReadDir(filepath.FromSlash(folder))
	entries := make([]store.Entry, len(children))
	for i, child := range children {
		key := path.Join(folder, child.Name())
		entry, err := d.Stat(ctx, key)
		entry.Key = key
		entry.Name = child.Name()
		entry.Link = child.Type()&fs.ModeSymlink != 0
		entry.Err = err
		entries[i] = entry
	}
	return entries, cmp.Or(ctx.Err(), missingIfBelowFile(err))
}
