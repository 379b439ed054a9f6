package azure

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"

	"github.com/rowproof/rowproof/internal/store"
)

func bodyOf(content []byte) io.ReadSeekCloser { return streaming.NopCloser(bytes.NewReader(content)) }

// checksum is the Content-MD5 by which the server checks what it received.
func checksum(content []byte) blob.TransferValidationType {
	sum := md5.Sum(content)
	return blob.TransferValidationTypeMD5(sum[:])
}

func (b *bucket) Put(ctx context.Context, key string, content []byte, present store.Tag) (store.Tag, error) {
	options := blockblob.UploadOptions{AccessConditions: onlyIf(present), TransactionalValidation: checksum(content)}
	stored, err := b.container.NewBlockBlobClient(key).Upload(ctx, bodyOf(content), &options)
	if bloberror.HasCode(err, bloberror.ConditionNotMet, bloberror.BlobAlreadyExists, bloberror.BlobNotFound) {
		return store.Absent, store.Mark(b.fault(opWrite, key, err), store.ErrConditionFailed)
	}
	return tagOf(stored.ETag), b.fault(opWrite, key, err)
}

// upload is a blob's staged blocks.
type upload struct {
	bucket *bucket
	key    string
	blob   *blockblob.Client
	// mark tells this upload's blocks, and the blob that it made, from another writer's.
	mark   string
	blocks []string
}

func (b *bucket) StartUpload(_ context.Context, key string) (store.Upload, error) {
	return &upload{bucket: b, key: key, blob: b.container.NewBlockBlobClient(key), mark: rand.Text()}, nil
}

func (u *upload) Send(ctx context.Context, part []byte) error {
	// All the IDs of a blob must have one length.
	id := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s-%06d", u.mark, len(u.blocks)))
	u.blocks = append(u.blocks, id) // even if it fails, so that the blob cannot be made without it
	_, err := u.blob.StageBlock(ctx, id, bodyOf(part), &blockblob.StageBlockOptions{TransactionalValidation: checksum(part)})
	return u.bucket.fault(opWrite, u.key, err)
}

func (u *upload) Complete(ctx context.Context) error {
	options := blockblob.CommitBlockListOptions{AccessConditions: onlyIf(store.Absent), Metadata: map[string]*string{store.UploadMark: &u.mark}}
	_, err := u.blob.CommitBlockList(ctx, u.blocks, &options)
	// Another writer's blob discards our blocks. Or an earlier attempt may have made the blob.
	if !bloberror.HasCode(err, bloberror.ConditionNotMet, bloberror.BlobAlreadyExists, bloberror.InvalidBlockList) {
		return u.bucket.fault(opWrite, u.key, err)
	}
	stored, errStat := u.blob.GetProperties(ctx, nil)
	switch {
	case errStat != nil:
		return u.bucket.fault(opWrite, u.key, err)
	case metadataOf(stored.Metadata, store.UploadMark) != u.mark:
		return u.bucket.fault(opWrite, u.key, store.ErrConditionFailed)
	}
	return nil
}

// Abort leaves the blocks to the service, which drops them after a week. To remove them sooner would risk another writer's blob.
func (*upload) Abort(context.Context) error { return nil }

// AbortUploads leaves the blocks too.
func (*bucket) AbortUploads(context.Context, string, func(string) bool) {}
