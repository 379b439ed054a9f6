package store

// An object store has keys and no folders, and each request to it is slow. This
// file makes a FileSystem of one, and lists each folder only once.
//
// Invariant: a listing is kept only if it is whole, so a name that a kept
// listing lacks is missing, and no request need ask.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// objectFS is an object store, and the listings that have been read from it.
type objectFS struct {
	objects ObjectStore
	// seen gets each object as soon as it is listed, which may be long before a caller asks for it.
	seen *firstSeen

	mu   sync.Mutex
	kept listings
}

// listings has the entries of some folders, by the folder's key and then by name.
type listings map[string]map[string]Entry

// add enters a file or a folder, and the folders between it and root.
func (l listings) add(root string, entry Entry) {
	if !fs.ValidPath(entry.Key) {
		return
	}
	for entry.Key != root && entry.Key != "." {
		parent := path.Dir(entry.Key)
		if l[parent] == nil {
			l[parent] = make(map[string]Entry)
		}
		// A folder hides the empty object of its name that some tools make.
		if !l[parent][entry.Name].IsDir {
			l[parent][entry.Name] = entry
		}
		entry = FolderEntry(parent)
	}
}

func (o *objectFS) Address(key string) string { return o.objects.Address(key) }

func (*objectFS) Absolute(key string) (string, error) { return key, nil }

func (*objectFS) Resolve(key string) (string, error) { return key, nil }

func (o *objectFS) missing(key string) error {
	return &fs.PathError{Op: "stat", Path: o.Address(key), Err: fs.ErrNotExist}
}

func (o *objectFS) keep(found listings) {
	o.mu.Lock()
	defer o.mu.Unlock()
	maps.Copy(o.kept, found)
}

// listing gives a folder's entries, or nil if it has not been listed. The map is never changed.
func (o *objectFS) listing(folder string) map[string]Entry {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.kept[folder]
}

// lookUp answers from the kept listings, if they can. The entry of a missing key is zero.
func (o *objectFS) lookUp(key string) (entry Entry, answered bool) {
	for level := key; level != "."; level = path.Dir(level) {
		siblings := o.listing(path.Dir(level))
		if siblings == nil {
			continue
		}
		entry := siblings[path.Base(level)]
		if level == key {
			return entry, true
		}
		// Only a folder can have the key below it, and that folder has not been listed.
		return Entry{}, !entry.IsDir
	}
	return Entry{}, false
}

func (o *objectFS) Stat(ctx context.Context, key string) (Entry, error) {
	if entry, answered := o.lookUp(key); answered {
		if !entry.IsDir && !entry.Regular {
			return Entry{}, o.missing(key)
		}
		return entry, nil
	}
	isFolder, err := o.isFolder(ctx, key)
	if err != nil {
		return Entry{}, err
	}
	if isFolder || key == "." {
		return FolderEntry(key), nil
	}
	entry, err := o.objects.Stat(ctx, key)
	if err != nil {
		return Entry{}, err
	}
	return o.seen.pin(entry), nil
}

// isFolder asks whether any key is below a folder.
func (o *objectFS) isFolder(ctx context.Context, folder string) (found bool, err error) {
	err = o.objects.Walk(ctx, folder, Listing{Recursive: true, PageSize: 1}, func(Entry) bool {
		found = true
		return false
	})
	return found, err
}

func (o *objectFS) List(ctx context.Context, folder string) ([]Entry, error) {
	if o.listing(folder) == nil {
		if entry, answered := o.lookUp(folder); answered && !entry.IsDir {
			return nil, o.missing(folder)
		}
		if err := o.load(ctx, folder); err != nil {
			return nil, err
		}
	}
	entries := slices.Collect(maps.Values(o.listing(folder)))
	if len(entries) == 0 && folder != "." {
		return nil, o.missing(folder)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// load lists one folder, and keeps the listing.
func (o *objectFS) load(ctx context.Context, folder string) error {
	found := listings{folder: {}}
	err := o.objects.Walk(ctx, folder, Listing{}, func(entry Entry) bool {
		found.add(folder, o.seen.pin(entry))
		return true
	})
	if err != nil {
		return err
	}
	o.keep(found)
	return nil
}

func (o *objectFS) Preload(ctx context.Context, folder string) error {
	found := listings{folder: {}}
	var errKey error
	err := o.objects.Walk(ctx, folder, Listing{Recursive: true}, func(entry Entry) bool {
		if entry.Regular && !fs.ValidPath(entry.Key) {
			errKey = fmt.Errorf("%s: the key %q has a level that is empty, . or .. and cannot be a path. Move that object away", o.Address(folder), entry.Key)
			return false
		}
		found.add(folder, o.seen.pin(entry))
		return true
	})
	if err := cmp.Or(err, errKey); err != nil {
		return err
	}
	o.keep(found)
	return nil
}

func (o *objectFS) Open(ctx context.Context, file Entry) (File, error) {
	if !file.Regular {
		return nil, &fs.PathError{Op: "read", Path: o.Address(file.Key), Err: errors.New("it is a folder")}
	}
	return &cachedFile{ctx: ctx, pool: PerRun[extentPool](ctx), object: newObject(o.objects, file)}, nil
}
