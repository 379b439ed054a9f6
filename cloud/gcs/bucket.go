package gcs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strconv"

	"cloud.google.com/go/storage"
	"google.golang.org/api/iterator"

	"github.com/rowproof/rowproof/internal/store"
)

// bucket is a [store.ObjectStore]. An object's tag is its generation, since a write can have no condition on an ETag.
type bucket struct {
	name   string
	handle *storage.BucketHandle
}

func tagOf(generation int64) store.Tag { return store.Tag(strconv.FormatInt(generation, 10)) }

// onlyIf gives the condition that an object has a tag.
func onlyIf(tag store.Tag) storage.Conditions {
	if tag == store.Absent {
		return storage.Conditions{DoesNotExist: true}
	}
	generation, _ := strconv.ParseInt(string(tag), 10, 64)
	// store.WrongTag reads as 0, which would be no condition. A generation is a time in microseconds, so none is 1.
	return storage.Conditions{GenerationMatch: max(generation, 1)}
}

func entryOf(object *storage.ObjectAttrs) store.Entry {
	return store.ObjectEntry(cmp.Or(object.Prefix, object.Name), object.Size, object.Created, tagOf(object.Generation))
}

func (b *bucket) Address(key string) string { return scheme + "://" + path.Join(b.name, key) }

// object reads as it is stored. The service would unpack one that is marked as gzip, and ignore the range.
func (b *bucket) object(key string) *storage.ObjectHandle {
	return b.handle.Object(key).ReadCompressed(true)
}

// fault words a failed request, and passes nil on.
func (b *bucket) fault(op operation, key string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op.name, Path: b.Address(key), Err: explain(err, op.needs)}
}

// readFault is like fault, for a request to which 404 means that the key is missing.
func (b *bucket) readFault(key string, err error) error {
	if errors.Is(err, storage.ErrObjectNotExist) {
		return &fs.PathError{Op: "stat", Path: b.Address(key), Err: fs.ErrNotExist}
	}
	return b.fault(opRead, key, err)
}

func (b *bucket) Stat(ctx context.Context, key string) (store.Entry, error) {
	object, err := b.object(key).Attrs(ctx)
	if err != nil {
		return store.Entry{}, b.readFault(key, err)
	}
	return entryOf(object), nil
}

func (b *bucket) Walk(ctx context.Context, folder string, how store.Listing, visit func(store.Entry) bool) error {
	query := &storage.Query{Prefix: store.KeyPrefix(folder), Projection: storage.ProjectionNoACL}
	if !how.Recursive {
		query.Delimiter = "/"
	}
	if err := query.SetAttrSelection([]string{"Name", "Size", "Created", "Generation"}); err != nil {
		return err
	}
	objects := b.handle.Objects(ctx, query)
	objects.PageInfo().MaxSize = int(how.PageSize)
	for {
		object, err := objects.Next()
		if errors.Is(err, iterator.Done) {
			return nil
		}
		if err != nil {
			return b.fault(opList, folder, err)
		}
		if !visit(entryOf(object)) {
			return nil
		}
	}
}

func (b *bucket) ReadRange(ctx context.Context, file store.Entry, offset int64, buffer []byte) error {
	err := b.readRange(ctx, file, offset, buffer)
	if isAnotherVersion(err) {
		return store.Changed(b.Address(file.Key))
	}
	return b.fault(opRead, file.Key, err)
}

func (b *bucket) readRange(ctx context.Context, file store.Entry, offset int64, buffer []byte) error {
	size := int64(len(buffer))
	reader, err := b.object(file.Key).If(onlyIf(file.Version.Tag)).NewRangeReader(ctx, offset, size)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	if tagOf(reader.Attrs.Generation) != file.Version.Tag {
		return store.ErrChanged
	}
	if reader.Attrs.StartOffset != offset || reader.Attrs.Decompressed {
		return errors.New("the server sent another range than was asked for")
	}
	_, err = io.ReadFull(reader, buffer)
	return err
}

// isAnotherVersion reports whether a read failed because the object was replaced, removed or made shorter.
func isAnotherVersion(err error) bool {
	switch status(err) {
	case http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable:
		return true
	}
	return errors.Is(err, storage.ErrObjectNotExist) || errors.Is(err, store.ErrChanged)
}

func (b *bucket) Get(ctx context.Context, key string) ([]byte, store.Tag, error) {
	reader, err := b.object(key).NewReader(ctx)
	if err != nil {
		return nil, store.Absent, b.readFault(key, err)
	}
	defer func() { _ = reader.Close() }()
	content, err := io.ReadAll(reader)
	return content, tagOf(reader.Attrs.Generation), b.readFault(key, err)
}

func (b *bucket) Remove(ctx context.Context, key string) error {
	err := b.object(key).Delete(ctx)
	if errors.Is(err, storage.ErrObjectNotExist) {
		return nil
	}
	return b.fault(opRemove, key, err)
}

// RemoveFolder has nothing to do, since a folder goes with its last object.
func (*bucket) RemoveFolder(context.Context, string) {}
