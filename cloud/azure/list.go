package azure

import (
	"context"
	"errors"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/rowproof/rowproof/internal/store"
)

// errNoListing is for a page that the SDK has read as an empty listing.
var errNoListing = errors.New("the answer is not a listing of a container. Check the account's endpoint")

func (b *bucket) Walk(ctx context.Context, folder string, how store.Listing, visit func(store.Entry) bool) error {
	// The metadata tells a folder from an empty file.
	request := container.ListBlobsFlatOptions{Prefix: new(store.KeyPrefix(folder)), Include: container.ListBlobsInclude{Metadata: true}}
	if how.PageSize > 0 {
		request.MaxResults = &how.PageSize
	}
	page := b.levelPage
	if how.Recursive {
		page = b.flatPage
	}
	for {
		entries, next, err := page(ctx, request)
		if err != nil {
			return b.fault(opList, folder, err)
		}
		for _, entry := range entries {
			if !visit(entry) {
				return nil
			}
		}
		if next == "" {
			return nil
		}
		request.Marker = &next
	}
}

// flatPage gives some of the keys below a prefix, and the marker of the next page.
func (b *bucket) flatPage(ctx context.Context, request container.ListBlobsFlatOptions) (entries []store.Entry, next string, err error) {
	page, err := b.container.NewListBlobsFlatPager(&request).NextPage(ctx)
	if err != nil {
		return nil, "", err
	}
	if page.Segment == nil {
		return nil, "", errNoListing
	}
	return entriesOf(page.Segment.BlobItems), valueOf(page.NextMarker), nil
}

// levelPage is like flatPage, but gives a folder in place of what is in it.
func (b *bucket) levelPage(ctx context.Context, request container.ListBlobsFlatOptions) (entries []store.Entry, next string, err error) {
	options := container.ListBlobsHierarchyOptions{Prefix: request.Prefix, Include: request.Include, MaxResults: request.MaxResults, Marker: request.Marker}
	page, err := b.container.NewListBlobsHierarchyPager("/", &options).NextPage(ctx)
	if err != nil {
		return nil, "", err
	}
	if page.Segment == nil {
		return nil, "", errNoListing
	}
	entries = entriesOf(page.Segment.BlobItems)
	for _, folder := range page.Segment.BlobPrefixes {
		entries = append(entries, store.FolderEntry(valueOf(folder.Name)))
	}
	return entries, valueOf(page.NextMarker), nil
}

func entriesOf(blobs []*container.BlobItem) []store.Entry {
	entries := make([]store.Entry, len(blobs))
	for i, item := range blobs {
		key := valueOf(item.Name)
		if isDirectory(item.Metadata) {
			entries[i] = store.FolderEntry(key)
			continue
		}
		found := valueOf(item.Properties)
		entries[i] = store.ObjectEntry(key, valueOf(found.ContentLength), valueOf(found.LastModified), tagOf(found.ETag))
	}
	return entries
}
