// Package store reads and writes files on a local disk or in a cloud, alike.
//
// Callers use a [Path]. A store is a [Bucket] of one of two kinds: a
// [FileSystem], which has folders and locks of its own, or an [ObjectStore], to
// which this package adds folders, a read cache and a lease. Every store passes
// the suite in storetest.
package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
)

// Bucket is what every store can do. Its methods may be called from many goroutines.
//
// A key has forward slashes. An error names the address that it is about. It
// matches [fs.ErrNotExist] only if the store said that the key is missing, and
// [fs.ErrPermission] only if the user has no right to the key. A store repeats
// a request that meets a passing fault, since its client knows which those are.
type Bucket interface {
	// Address gives a key as the user would write it.
	Address(key string) string
	Stat(ctx context.Context, key string) (Entry, error)
}

// FileSystem is a bucket with real folders, and its own way to keep other
// writers out of one. It lists by name. [Path] describes the methods.
type FileSystem interface {
	Bucket
	Changer
	// List describes what is directly in a folder.
	List(ctx context.Context, folder string) ([]Entry, error)
	// Open opens one version of a file. A read that would get another fails with [Changed].
	Open(ctx context.Context, file Entry) (File, error)
	Absolute(key string) (string, error)
	Resolve(key string) (string, error)
	Preload(ctx context.Context, folder string) error
	Claim(ctx context.Context, folder string, rules Rules) (Folder, error)
}

// ObjectStore is a bucket of objects, in which a folder is only the start of
// some keys, and "." is the whole bucket. Its Stat finds only objects.
type ObjectStore interface {
	Bucket
	// Walk visits the keys below a folder, until visit returns false.
	Walk(ctx context.Context, folder string, how Listing, visit func(Entry) bool) error
	// ReadRange fills a buffer from one version of an object. If that version is gone, it fails with [Changed].
	ReadRange(ctx context.Context, file Entry, offset int64, buffer []byte) error

	// Get reads all of a small object.
	Get(ctx context.Context, key string) (content []byte, tag Tag, err error)
	// Put writes a small object if its present tag is the given one, and returns the new tag.
	// A refusal matches [ErrConditionFailed], [ErrRaced] or [ErrUnconditional].
	Put(ctx context.Context, key string, content []byte, present Tag) (Tag, error)
	Remove(ctx context.Context, key string) error
	// RemoveFolder removes what stands for a folder that is empty, as far as it may. In most stores nothing does.
	RemoveFolder(ctx context.Context, folder string)

	// StartUpload begins an object that is sent in parts.
	StartUpload(ctx context.Context, key string) (Upload, error)
	// AbortUploads ends the chosen unfinished uploads below a folder, as far as it may.
	AbortUploads(ctx context.Context, folder string, chosen func(key string) bool)
}

// Listing says how an [ObjectStore] walks a folder.
type Listing struct {
	// Unless it is recursive, a listing gives each folder, and not what is in it.
	Recursive bool
	// PageSize is how many keys a request asks for. 0 leaves it to the store.
	PageSize int32
}

// Upload is an object that no reader sees until it is complete.
type Upload interface {
	// Send adds the next part, and does not keep the slice. If it fails, so does Complete.
	// A store may find here already what Complete would.
	Send(ctx context.Context, part []byte) error
	// Complete fails with [ErrConditionFailed] if another writer has made the object.
	Complete(ctx context.Context) error
	Abort(ctx context.Context) error
}

// UploadMark names the metadata in which an upload leaves a random text. If the
// answer to Complete is lost, that text tells its object from another writer's.
// Azure takes no hyphen in a name, and nginx drops a header that has an underscore.
const UploadMark = "rowproofupload"

// The ways in which an [ObjectStore] refuses a conditional write.
var (
	// ErrConditionFailed says that the object has another tag.
	ErrConditionFailed = errors.New("the object is not the version that the write expected")
	// ErrRaced says that another request wrote or removed the object meanwhile. The condition may still hold.
	ErrRaced = errors.New("the write met another request for its key")
	// ErrUnconditional says that the store has no conditional writes.
	ErrUnconditional = errors.New("the store does not honour If-None-Match and If-Match on a write, so two writers could mix their files. " +
		"Write to a local folder, and copy that to the store")
)

// Entry is a file or a folder as a store saw it at one moment.
type Entry struct {
	Info
	Key     string
	Version Version
}

// ObjectEntry describes a key of an [ObjectStore]. A key that ends in a slash stands for a folder.
func ObjectEntry(key string, size int64, modified time.Time, tag Tag) Entry {
	if strings.HasSuffix(key, "/") {
		return FolderEntry(key)
	}
	info := Info{Name: path.Base(key), Regular: true, Size: size, Modified: modified}
	return Entry{Info: info, Key: key, Version: Version{Tag: tag}}
}

// FolderEntry describes a folder of an [ObjectStore]. Its key may end in a slash.
func FolderEntry(key string) Entry {
	key = strings.TrimSuffix(key, "/")
	return Entry{Info: Info{Name: path.Base(key), IsDir: true}, Key: key}
}

// KeyPrefix gives the start of all the keys below a folder of an [ObjectStore].
func KeyPrefix(folder string) string {
	if folder == "." {
		return ""
	}
	return folder + "/"
}

// Tag is an object store's name for one version of an object, such as an ETag.
type Tag string

const (
	// Absent is the tag of an object that does not exist.
	Absent Tag = ""
	// WrongTag is one that no object has. A store whose tags have another form sends its own.
	WrongTag Tag = "00000000000000000000000000000000"
)

// Version tells a file's content from whatever else has had its key.
type Version struct {
	Tag Tag
	// File stands in for a tag on a disk, which has none.
	File fs.FileInfo
}

// Equal reports whether two looks at a key saw the same content.
func (v Version) Equal(other Version) bool {
	if v.File == nil || other.File == nil {
		return v == other
	}
	return os.SameFile(v.File, other.File) && v.File.Size() == other.File.Size() && v.File.ModTime().Equal(other.File.ModTime())
}
