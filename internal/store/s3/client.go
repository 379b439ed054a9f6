package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/rowproof/rowproof/internal/store"
)

// client makes every request that goes to a bucket. The policy in docs/reference/s3.md must allow each.
type client struct {
	api    *s3.Client
	bucket string
}

// objectInfo describes one version of an object.
type objectInfo struct {
	key      string
	etag     store.Tag // without quotes, which some stores leave out of a listing
	size     int64
	modified time.Time
	// mark is that of the upload that made the object. Only head gives it.
	mark string
}

func (o objectInfo) entry() store.Entry { return store.ObjectEntry(o.key, o.size, o.modified, o.etag) }

func unquoted(etag *string) store.Tag { return store.Tag(strings.Trim(aws.ToString(etag), `"`)) }

func quoted(etag store.Tag) *string { return new(`"` + string(etag) + `"`) }

// checksum is the Content-MD5 by which the server checks what it received.
func checksum(content []byte) *string {
	sum := md5.Sum(content)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

// unsignedBody spares a second hash of what Content-MD5, which is signed, covers already.
func unsignedBody(o *s3.Options) {
	o.APIOptions = append(o.APIOptions, signer.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
}

// list goes over as many pages as it takes, until visit returns false.
func (c client) list(ctx context.Context, prefix string, how store.Listing, visit func(objectInfo) bool) error {
	request := &s3.ListObjectsV2Input{Bucket: &c.bucket, Prefix: &prefix, EncodingType: types.EncodingTypeUrl}
	if !how.Recursive {
		request.Delimiter = new("/")
	}
	if how.PageSize > 0 {
		request.MaxKeys = &how.PageSize
	}
	for {
		page, err := c.api.ListObjectsV2(ctx, request)
		if err != nil {
			return err
		}
		objects, err := objectsOf(page)
		if err != nil {
			return err
		}
		for _, object := range objects {
			if !visit(object) {
				return nil
			}
		}
		if !aws.ToBool(page.IsTruncated) {
			return nil
		}
		// The SDK's paginator would end here without a word, and the other keys would read as missing.
		if next := aws.ToString(page.NextContinuationToken); next == "" || next == aws.ToString(request.ContinuationToken) {
			return errors.New("the server cut the listing short, and gave no way to go on. Use a store that supports ListObjectsV2")
		}
		request.ContinuationToken = page.NextContinuationToken
	}
}

func objectsOf(page *s3.ListObjectsV2Output) (objects []objectInfo, err error) {
	if page.Name == nil && page.IsTruncated == nil { // the SDK takes any page for an empty listing
		return nil, errors.New("the answer is not a listing of a bucket. Check AWS_ENDPOINT_URL")
	}
	for _, o := range page.Contents {
		objects = append(objects, objectInfo{key: aws.ToString(o.Key), etag: unquoted(o.ETag), size: aws.ToInt64(o.Size), modified: aws.ToTime(o.LastModified)})
	}
	for _, folder := range page.CommonPrefixes {
		objects = append(objects, objectInfo{key: aws.ToString(folder.Prefix)})
	}
	if page.EncodingType == types.EncodingTypeUrl {
		for i := range objects {
			if objects[i].key, err = url.QueryUnescape(objects[i].key); err != nil {
				return nil, err
			}
		}
	}
	return objects, nil
}

func (c client) head(ctx context.Context, key string) (objectInfo, error) {
	o, err := c.api.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &c.bucket, Key: &key})
	if err != nil {
		return objectInfo{}, err
	}
	return objectInfo{key: key, etag: unquoted(o.ETag), size: aws.ToInt64(o.ContentLength), modified: aws.ToTime(o.LastModified), mark: o.Metadata[store.UploadMark]}, nil
}

// get reads all of a small object.
func (c client) get(ctx context.Context, key string) (content []byte, etag store.Tag, err error) {
	o, err := c.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &c.bucket, Key: &key})
	if err != nil {
		return nil, "", err
	}
	content, err = store.ReadBody(o.Body, aws.ToInt64(o.ContentLength))
	return content, unquoted(o.ETag), err
}

// getRange fills a buffer from one version of an object. It fails with ErrChanged if the store sends another version.
func (c client) getRange(ctx context.Context, key string, etag store.Tag, from int64, buffer []byte) error {
	size := int64(len(buffer))
	o, err := c.api.GetObject(ctx, &s3.GetObjectInput{
		Bucket: &c.bucket, Key: &key, IfMatch: quoted(etag), Range: new(fmt.Sprintf("bytes=%d-%d", from, from+size-1)),
	})
	if err != nil {
		return err
	}
	defer func() { _ = o.Body.Close() }()
	if unquoted(o.ETag) != etag {
		return store.ErrChanged
	}
	if _, err := io.ReadFull(o.Body, buffer); err != nil || o.ContentLength != nil && *o.ContentLength != size {
		return errors.New("the server sent another range than was asked for")
	}
	return nil
}

// putIf writes an object if it has the given ETag, or for store.Absent if there is none. It returns the new ETag.
func (c client) putIf(ctx context.Context, key string, content []byte, etag store.Tag) (store.Tag, error) {
	request := &s3.PutObjectInput{Bucket: &c.bucket, Key: &key, Body: bytes.NewReader(content), ContentMD5: checksum(content)}
	if etag == store.Absent {
		request.IfNoneMatch = new("*")
	} else {
		request.IfMatch = quoted(etag)
	}
	stored, err := c.api.PutObject(ctx, request, unsignedBody)
	if err != nil {
		return "", err
	}
	return unquoted(stored.ETag), nil
}

func (c client) remove(ctx context.Context, key string) error {
	_, err := c.api.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &c.bucket, Key: &key})
	return err
}

// uploadID names an unfinished upload in parts.
type uploadID struct{ key, id string }

func (c client) startUpload(ctx context.Context, key, mark string) (uploadID, error) {
	started, err := c.api.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &c.bucket, Key: &key, Metadata: map[string]string{store.UploadMark: mark}})
	if err != nil {
		return uploadID{}, err
	}
	return uploadID{key, aws.ToString(started.UploadId)}, nil
}

// putPart sends a part, whose numbers begin at 1, and returns its ETag.
func (c client) putPart(ctx context.Context, u uploadID, number int, content []byte) (store.Tag, error) {
	part, err := c.api.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: &c.bucket, Key: &u.key, UploadId: &u.id, PartNumber: new(int32(number)), Body: bytes.NewReader(content), ContentMD5: checksum(content),
	}, unsignedBody)
	if err != nil {
		return "", err
	}
	return unquoted(part.ETag), nil
}

// completeUpload makes the object from the parts with these ETags, if there is none of its key.
func (c client) completeUpload(ctx context.Context, u uploadID, etags []store.Tag) error {
	var all types.CompletedMultipartUpload
	for i, etag := range etags {
		all.Parts = append(all.Parts, types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: quoted(etag)})
	}
	_, err := c.api.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &c.bucket, Key: &u.key, UploadId: &u.id, MultipartUpload: &all, IfNoneMatch: new("*"),
	})
	return err
}

func (c client) abortUpload(ctx context.Context, u uploadID) error {
	_, err := c.api.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &c.bucket, Key: &u.key, UploadId: &u.id})
	return err
}

// uploads lists the first thousand unfinished uploads under a prefix. A run leaves about one for each thread.
func (c client) uploads(ctx context.Context, prefix string) (found []uploadID, err error) {
	page, err := c.api.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: &c.bucket, Prefix: &prefix})
	if err != nil {
		return nil, err
	}
	for _, u := range page.Uploads {
		found = append(found, uploadID{aws.ToString(u.Key), aws.ToString(u.UploadId)})
	}
	return found, nil
}
