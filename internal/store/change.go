package store

// This file has the changes that are made outside a claimed folder: keeping a
// small file beside others, and taking a finished folder apart.
//
// Invariant: a change reaches only below its Path, and follows no link on the way there.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/rowproof/rowproof/internal/base/work"
)

// ErrLink reports a name that is a link, or that is reached through one.
var ErrLink = errors.New("the path is a link, which rowproof does not follow to change a file")

// Changer is the part of a [FileSystem] that changes single files. Each name is
// a valid path below a folder. [Path] describes the methods.
type Changer interface {
	Put(ctx context.Context, folder, name string, content []byte, like string) error
	Rename(ctx context.Context, folder, from, to string) error
	Remove(ctx context.Context, folder string, names []string) error
	RemoveIfEmpty(ctx context.Context, folder, name string)
}

// checkBelow refuses a name that is not a path below the folder.
func (p Path) checkBelow(names ...string) error {
	for _, name := range names {
		if !fs.ValidPath(name) || name == "." {
			return fmt.Errorf("the path %q is not below %s", name, p)
		}
	}
	return nil
}

// Put writes a small file below p, whole or not at all, in place of any earlier one.
// On a disk it gets the permissions of the file like, and a new folder those of like's folder.
func (p Path) Put(ctx context.Context, name string, content []byte, like Path) error {
	if err := p.checkBelow(name); err != nil {
		return err
	}
	return p.files.Put(ctx, p.key, name, content, like.key)
}

// Rename gives a small file below p another name, durably. If it is cut short, both names may be there.
func (p Path) Rename(ctx context.Context, from, to string) error {
	if err := p.checkBelow(from, to); err != nil {
		return err
	}
	return p.files.Rename(ctx, p.key, from, to)
}

// Remove removes files below p, durably. One that is missing is no error.
func (p Path) Remove(ctx context.Context, names ...string) error {
	if err := p.checkBelow(names...); err != nil {
		return err
	}
	return p.files.Remove(ctx, p.key, names)
}

// RemoveIfEmpty removes a folder below p, if it is empty and the user may.
func (p Path) RemoveIfEmpty(ctx context.Context, name string) {
	if p.checkBelow(name) == nil {
		p.files.RemoveIfEmpty(ctx, p.key, name)
	}
}

// putAttempts is how often a small object is written while other writers keep replacing it.
const putAttempts = 5

func (o *objectFS) Put(ctx context.Context, folder, name string, content []byte, _ string) (err error) {
	key := path.Join(folder, name)
	for range putAttempts {
		var present Entry
		present, err = o.objects.Stat(ctx, key)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_, err = o.objects.Put(ctx, key, content, present.Version.Tag)
		if !errors.Is(err, ErrConditionFailed) && !errors.Is(err, ErrRaced) {
			return err
		}
	}
	return err
}

func (o *objectFS) Rename(ctx context.Context, folder, from, to string) error {
	content, _, err := o.objects.Get(ctx, path.Join(folder, from))
	if err != nil {
		return err
	}
	if err := o.Put(ctx, folder, to, content, ""); err != nil {
		return err
	}
	return o.Remove(ctx, folder, []string{from})
}

// removers is how many objects are removed at once.
const removers = 8

func (o *objectFS) Remove(ctx context.Context, folder string, names []string) error {
	return work.Each(ctx, removers, len(names), func(ctx context.Context, i int) error {
		err := o.objects.Remove(ctx, path.Join(folder, names[i]))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (o *objectFS) RemoveIfEmpty(ctx context.Context, folder, name string) {
	o.objects.RemoveFolder(ctx, path.Join(folder, name))
}
