// Package s3 is the store of Amazon S3, and of the servers that speak its protocol.
// No other package imports the AWS SDK.
package s3

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"sync"

	"github.com/rowproof/rowproof/internal/store"
)

// scheme starts an address in S3.
const scheme = "s3://"

// Bucket gives the bucket of a name. It makes no request.
func Bucket(name string) store.ObjectStore { return &bucket{name: name} }

// bucket is a [store.ObjectStore]. It turns the answers that its client gets into the errors that package store knows.
type bucket struct {
	name string

	mu sync.Mutex
	// client is zero until the first request.
	client client
}

// connect gives the bucket's client. key is the one that the caller is about to use.
func (b *bucket) connect(ctx context.Context, key string) (_ client, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.client == (client{}) {
		b.client, err = store.PerRun[account](ctx).connect(ctx, b.name, key)
	}
	return b.client, err
}

func (b *bucket) Address(key string) string { return scheme + path.Join(b.name, key) }

// fault words a failed request, and passes nil on.
func (b *bucket) fault(op operation, key string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op.name, Path: b.Address(key), Err: explain(err, op.needs)}
}

// readFault is like fault, for a request to which 404 means that the key is missing.
func (b *bucket) readFault(key string, err error) error {
	if status(err) == http.StatusNotFound {
		return &fs.PathError{Op: "stat", Path: b.Address(key), Err: fs.ErrNotExist}
	}
	return b.fault(opRead, key, err)
}

func (b *bucket) Stat(ctx context.Context, key string) (store.Entry, error) {
	c, err := b.connect(ctx, key)
	if err != nil {
		return store.Entry{}, b.fault(opRead, key, err)
	}
	object, err := c.head(ctx, key)
	if err != nil {
		return store.Entry{}, b.readFault(key, err)
	}
	return object.entry(), nil
}

func (b *bucket) Walk(ctx context.Context, folder string, how store.Listing, visit func(store.Entry) bool) error {
	c, err := b.connect(ctx, folder)
	if err != nil {
		return b.fault(opList, folder, err)
	}
	err = c.list(ctx, store.KeyPrefix(folder), how, func(object objectInfo) bool { return visit(object.entry()) })
	return b.fault(opList, folder, err)
}

func (b *bucket) ReadRange(ctx context.Context, file store.Entry, offset int64, buffer []byte) error {
	c, err := b.connect(ctx, file.Key)
	if err != nil {
		return b.fault(opRead, file.Key, err)
	}
	err = c.getRange(ctx, file.Key, file.Version.Tag, offset, buffer)
	if isAnotherVersion(err) {
		return store.Changed(b.Address(file.Key))
	}
	return b.fault(opRead, file.Key, err)
}

// isAnotherVersion reports whether a read failed because the object was replaced, removed or made shorter.
func isAnotherVersion(err error) bool {
	switch status(err) {
	case http.StatusPreconditionFailed, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable:
		return true
	}
	return errors.Is(err, store.ErrChanged)
}

func (b *bucket) Get(ctx context.Context, key string) ([]byte, store.Tag, error) {
	c, err := b.connect(ctx, key)
	if err != nil {
		return nil, store.Absent, b.fault(opRead, key, err)
	}
	content, tag, err := c.get(ctx, key)
	return content, tag, b.readFault(key, err)
}

func (b *bucket) Put(ctx context.Context, key string, content []byte, present store.Tag) (store.Tag, error) {
	c, err := b.connect(ctx, key)
	if err != nil {
		return store.Absent, b.fault(opWrite, key, err)
	}
	tag, err := c.putIf(ctx, key, content, present)
	code := status(err)
	err = b.fault(opWrite, key, err)
	switch {
	case code == http.StatusPreconditionFailed:
		err = store.Mark(err, store.ErrConditionFailed)
	case code == http.StatusConflict, code == http.StatusNotFound && present != store.Absent:
		err = store.Mark(err, store.ErrRaced)
	case code == http.StatusNotImplemented:
		err = store.Mark(err, store.ErrUnconditional)
	}
	return tag, err
}

func (b *bucket) Remove(ctx context.Context, key string) error {
	c, err := b.connect(ctx, key)
	if err != nil {
		return b.fault(opRemove, key, err)
	}
	return b.fault(opRemove, key, c.remove(ctx, key))
}

// RemoveFolder has nothing to do, since a folder goes with its last object.
func (*bucket) RemoveFolder(context.Context, string) {}
