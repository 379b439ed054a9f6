package azure

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/rowproof/rowproof/internal/store"
)

// bucket is a container, as a [store.ObjectStore].
type bucket struct {
	// name is as the address has it, so it may start with the account's host.
	name      string
	container *container.Client
}

// valueOf gives the zero value for a field that the answer lacks.
func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

// tagOf drops the quotes, which a header has and a listing lacks.
func tagOf(etag *azcore.ETag) store.Tag { return store.Tag(strings.Trim(string(valueOf(etag)), `"`)) }

// onlyIf gives the condition that a blob has a tag.
func onlyIf(tag store.Tag) *blob.AccessConditions {
	var conditions blob.ModifiedAccessConditions
	switch tag {
	case store.Absent:
		conditions.IfNoneMatch = new(azcore.ETagAny)
	case store.WrongTag: // an ETag is a time, in hexadecimal
		conditions.IfMatch = new(azcore.ETag(`"0x800000000000001"`))
	default:
		conditions.IfMatch = new(azcore.ETag(`"` + tag + `"`))
	}
	return &blob.AccessConditions{ModifiedAccessConditions: &conditions}
}

// metadataOf ignores the case of names, which a header does not keep.
func metadataOf(metadata map[string]*string, name string) string {
	for found, value := range metadata {
		if strings.EqualFold(found, name) {
			return valueOf(value)
		}
	}
	return ""
}

// isDirectory recognises the empty blob that stands for a folder in a Data Lake account, and in what Hadoop writes.
func isDirectory(metadata map[string]*string) bool {
	return strings.EqualFold(metadataOf(metadata, "hdi_isfolder"), "true")
}

func (b *bucket) Address(key string) string { return scheme + "://" + path.Join(b.name, key) }

// fault words a failed request, and passes nil on.
func (b *bucket) fault(op operation, key string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op.name, Path: b.Address(key), Err: explain(err, op.needs)}
}

func (b *bucket) missing(key string) error {
	return &fs.PathError{Op: "stat", Path: b.Address(key), Err: fs.ErrNotExist}
}

// readFault is like fault, for a request about a key that may be missing.
func (b *bucket) readFault(key string, err error) error {
	if bloberror.HasCode(err, bloberror.BlobNotFound) {
		return b.missing(key)
	}
	return b.fault(opRead, key, err)
}

func (b *bucket) Stat(ctx context.Context, key string) (store.Entry, error) {
	found, err := b.container.NewBlobClient(key).GetProperties(ctx, nil)
	if err != nil {
		return store.Entry{}, b.readFault(key, err)
	}
	if isDirectory(found.Metadata) {
		return store.Entry{}, b.missing(key)
	}
	return store.ObjectEntry(key, valueOf(found.ContentLength), valueOf(found.LastModified), tagOf(found.ETag)), nil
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
	answer, err := b.container.NewBlobClient(file.Key).DownloadStream(ctx, &blob.DownloadStreamOptions{
		Range: blob.HTTPRange{Offset: offset, Count: size}, AccessConditions: onlyIf(file.Version.Tag),
	})
	if err != nil {
		return err
	}
	defer func() { _ = answer.Body.Close() }()
	if tagOf(answer.ETag) != file.Version.Tag {
		return store.ErrChanged
	}
	if valueOf(answer.ContentLength) != size {
		return errors.New("the server sent another range than was asked for")
	}
	_, err = io.ReadFull(answer.Body, buffer)
	return err
}

// isAnotherVersion reports whether a read failed because the blob was replaced, removed or made shorter.
func isAnotherVersion(err error) bool {
	return bloberror.HasCode(err, bloberror.ConditionNotMet, bloberror.BlobNotFound, bloberror.InvalidRange) || errors.Is(err, store.ErrChanged)
}

func (b *bucket) Get(ctx context.Context, key string) ([]byte, store.Tag, error) {
	answer, err := b.container.NewBlobClient(key).DownloadStream(ctx, nil)
	if err != nil {
		return nil, store.Absent, b.readFault(key, err)
	}
	content, err := store.ReadBody(answer.Body, valueOf(answer.ContentLength))
	return content, tagOf(answer.ETag), b.readFault(key, err)
}

func (b *bucket) Remove(ctx context.Context, key string) error {
	_, err := b.container.NewBlobClient(key).Delete(ctx, nil)
	if bloberror.HasCode(err, bloberror.BlobNotFound) {
		return nil
	}
	return b.fault(opRemove, key, err)
}

// RemoveFolder is for a Data Lake account, in which a folder outlives its files, and would cost each later listing a request.
func (b *bucket) RemoveFolder(ctx context.Context, folder string) {
	marker := b.container.NewBlobClient(folder)
	found, err := marker.GetProperties(ctx, nil)
	if err != nil || !isDirectory(found.Metadata) {
		return
	}
	isEmpty := true
	err = b.Walk(ctx, folder, store.Listing{Recursive: true, PageSize: 1}, func(store.Entry) bool {
		isEmpty = false
		return false
	})
	if err == nil && isEmpty {
		_, _ = marker.Delete(ctx, &blob.DeleteOptions{AccessConditions: onlyIf(tagOf(found.ETag))})
	}
}
