package store

// A cloud's SDK weighs tens of megabytes, so a program links only those that it
// asks for. It asks by putting the cloud's Connector in its context. An address
// is parsed without one, and finds it at the first request.

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"sync"
)

// Cloud is a kind of object store that a program has to enable.
type Cloud struct {
	// Scheme starts its addresses.
	Scheme string
	// Package is the one whose Enable a program calls.
	Package string
}

// Connector gives a cloud's bucket of a name. Its error says why the cloud's settings cannot be used.
type Connector func(ctx context.Context, bucket string) (ObjectStore, error)

type connectorKey struct{ scheme string }

// WithConnector returns a context under which addresses of a scheme can be used.
func WithConnector(ctx context.Context, scheme string, connect Connector) context.Context {
	return context.WithValue(ctx, connectorKey{scheme}, connect)
}

// Bucket gives the bucket of a name. It makes no request.
func (c Cloud) Bucket(name string) ObjectStore { return &cloudBucket{cloud: c, name: name} }

// cloudBucket passes each call on to the bucket that the context's [Connector] gives.
type cloudBucket struct {
	cloud Cloud
	name  string

	mu sync.Mutex
	// connected is nil until the first request.
	connected ObjectStore
}

func (b *cloudBucket) Address(key string) string {
	return b.cloud.Scheme + "://" + path.Join(b.name, key)
}

// connect gives the real bucket. key is the one that the caller is about to use.
func (b *cloudBucket) connect(ctx context.Context, key string) (ObjectStore, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.connected != nil {
		return b.connected, nil
	}
	connect, enabled := ctx.Value(connectorKey{b.cloud.Scheme}).(Connector)
	if !enabled {
		return nil, fmt.Errorf("%s: this program has not enabled %s://. Pass a context from Enable in %s", b.Address(key), b.cloud.Scheme, b.cloud.Package)
	}
	connected, err := connect(ctx, b.name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: b.Address(key), Err: err}
	}
	b.connected = connected
	return connected, nil
}

func (b *cloudBucket) Stat(ctx context.Context, key string) (Entry, error) {
	objects, err := b.connect(ctx, key)
	if err != nil {
		return Entry{}, err
	}
	return objects.Stat(ctx, key)
}

func (b *cloudBucket) Walk(ctx context.Context, folder string, how Listing, visit func(Entry) bool) error {
	objects, err := b.connect(ctx, folder)
	if err != nil {
		return err
	}
	return objects.Walk(ctx, folder, how, visit)
}

func (b *cloudBucket) ReadRange(ctx context.Context, file Entry, offset int64, buffer []byte) error {
	objects, err := b.connect(ctx, file.Key)
	if err != nil {
		return err
	}
	return objects.ReadRange(ctx, file, offset, buffer)
}

func (b *cloudBucket) Get(ctx context.Context, key string) ([]byte, Tag, error) {
	objects, err := b.connect(ctx, key)
	if err != nil {
		return nil, Absent, err
	}
	return objects.Get(ctx, key)
}

func (b *cloudBucket) Put(ctx context.Context, key string, content []byte, present Tag) (Tag, error) {
	objects, err := b.connect(ctx, key)
	if err != nil {
		return Absent, err
	}
	return objects.Put(ctx, key, content, present)
}

func (b *cloudBucket) Remove(ctx context.Context, key string) error {
	objects, err := b.connect(ctx, key)
	if err != nil {
		return err
	}
	return objects.Remove(ctx, key)
}

func (b *cloudBucket) RemoveFolder(ctx context.Context, folder string) {
	if objects, err := b.connect(ctx, folder); err == nil {
		objects.RemoveFolder(ctx, folder)
	}
}

func (b *cloudBucket) StartUpload(ctx context.Context, key string) (Upload, error) {
	objects, err := b.connect(ctx, key)
	if err != nil {
		return nil, err
	}
	return objects.StartUpload(ctx, key)
}

func (b *cloudBucket) AbortUploads(ctx context.Context, folder string, chosen func(key string) bool) {
	if objects, err := b.connect(ctx, folder); err == nil {
		objects.AbortUploads(ctx, folder, chosen)
	}
}
