package gcs

import (
	"context"
	"crypto/rand"
	"errors"
	"hash/crc32"
	"net/http"

	"cloud.google.com/go/storage"

	"github.com/rowproof/rowproof/internal/store"
)

// addToChecksum goes on with a CRC32C, which the service keeps of each object.
func addToChecksum(sum uint32, content []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), content)
}

// newWriter begins an object, which is stored only if its present tag is the given one.
// The writer holds chunkBytes, so that it can repeat a request.
func (b *bucket) newWriter(ctx context.Context, key string, present store.Tag, chunkBytes int) *storage.Writer {
	writer := b.object(key).If(onlyIf(present)).NewWriter(ctx)
	writer.ContentType = "application/octet-stream"
	writer.ChunkSize = chunkBytes
	writer.ChunkRetryDeadline = attempts * store.AttemptTime
	return writer
}

func (b *bucket) Put(ctx context.Context, key string, content []byte, present store.Tag) (store.Tag, error) {
	writer := b.newWriter(ctx, key, present, len(content)+1) // what is less than a chunk takes one request
	writer.CRC32C = addToChecksum(0, content)
	writer.SendCRC32C = true
	_, _ = writer.Write(content) // Close gives its error
	err := writer.Close()
	switch {
	case err == nil:
		return tagOf(writer.Attrs().Generation), nil
	case status(err) == http.StatusPreconditionFailed:
		return store.Absent, store.Mark(b.fault(opWrite, key, err), store.ErrConditionFailed)
	}
	return store.Absent, b.fault(opWrite, key, err)
}

// upload is a resumable upload.
type upload struct {
	bucket *bucket
	key    string
	writer *storage.Writer
	cancel context.CancelFunc
	// mark tells the object that this upload made from another writer's.
	mark string
	// sent is the checksum of the parts so far.
	sent uint32
}

func (b *bucket) StartUpload(ctx context.Context, key string) (store.Upload, error) {
	ctx, cancel := context.WithCancel(ctx)
	u := &upload{bucket: b, key: key, cancel: cancel, mark: rand.Text()}
	u.writer = b.newWriter(ctx, key, store.Absent, store.PartBytes)
	u.writer.Metadata = map[string]string{store.UploadMark: u.mark}
	return u, nil
}

func (u *upload) Send(_ context.Context, part []byte) error {
	u.sent = addToChecksum(u.sent, part)
	_, err := u.writer.Write(part)
	if status(err) == http.StatusPreconditionFailed { // the service may refuse as soon as the upload starts
		err = store.ErrConditionFailed
	}
	return u.bucket.fault(opWrite, u.key, err)
}

func (u *upload) Complete(ctx context.Context) error {
	defer u.cancel()
	err := u.writer.Close()
	if err == nil && u.writer.Attrs().CRC32C != u.sent {
		err = errors.New("the server stored other bytes than were sent. Run again")
	}
	switch status(err) {
	case http.StatusPreconditionFailed, http.StatusNotFound, http.StatusGone:
		// An earlier attempt may have made the object.
		stored, errStat := u.bucket.object(u.key).Attrs(ctx)
		if errStat != nil {
			break
		}
		if stored.Metadata[store.UploadMark] == u.mark {
			return nil
		}
		err = store.ErrConditionFailed
	}
	return u.bucket.fault(opWrite, u.key, err)
}

// Abort leaves the session to the service, which drops it after a week.
func (u *upload) Abort(context.Context) error {
	u.cancel()
	return nil
}

// AbortUploads has nothing to do, since the service lists no sessions.
func (*bucket) AbortUploads(context.Context, string, func(string) bool) {}
