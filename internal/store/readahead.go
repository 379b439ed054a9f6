package store

// Reading many small objects one after another would take a round trip for each.
// A ReadAhead knows their order, and fetches the next ones while one is read.
//
// Invariant: it asks for a file once, and not again until the file has been
// read. So files that are read in another order are fetched at most twice.

import (
	"context"
	"sync"
)

const (
	// These bound what is asked for beyond the file that is being read. Both sides of a check fit mostIdle.
	filesAhead = 2 * Requests
	bytesAhead = 12 << 20
	// headBytes and tailBytes hold the start and the footer of most Parquet files.
	headBytes = 8
	tailBytes = 16 << 10
)

// Portion is how much of a file a reader needs.
type Portion int

// The portions.
const (
	// Ends is a file's first few bytes, and its footer.
	Ends Portion = iota
	// Whole is all of it. Of a file that takes more than one request, only the ends are fetched ahead.
	Whole
)

// ReadAhead only saves time, and leaves any error to the reads. It does nothing for files
// on a disk, or if it is nil. Its methods may be called from many goroutines.
type ReadAhead struct {
	ctx  context.Context // its requests outlast the call that starts them
	stop context.CancelFunc
	pool *extentPool

	mu     sync.Mutex
	files  []expectedFile
	places map[Path]int
}

type expectedFile struct {
	*object
	asked [Whole + 1]bool
}

// NewReadAhead returns one that expects no file yet. Close it.
func NewReadAhead(ctx context.Context) *ReadAhead {
	ctx, stop := context.WithCancel(ctx)
	return &ReadAhead{ctx: ctx, stop: stop, pool: PerRun[extentPool](ctx), places: make(map[Path]int)}
}

// Close ends its requests.
func (r *ReadAhead) Close() {
	if r != nil {
		r.stop()
	}
}

// Expect says that a file will be read after those so far. It passes over one whose folder has not been listed.
func (r *ReadAhead) Expect(file Path) {
	objects, isObjects := file.files.(*objectFS)
	if r == nil || !isObjects {
		return
	}
	entry, _ := objects.lookUp(file.key)
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.places[file]; entry.Regular && !known {
		r.places[file] = len(r.files)
		r.files = append(r.files, expectedFile{object: newObject(objects.objects, entry)})
	}
}

// Reach says that a portion of a file is about to be read, and then the same of the files after it.
func (r *ReadAhead) Reach(file Path, portion Portion) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	place, known := r.places[file]
	if !known {
		return
	}
	var bytes int64
	for i := place; i < min(len(r.files), place+filesAhead) && bytes < bytesAhead; i++ {
		next := &r.files[i]
		head, tail := next.ends(portion)
		if !next.asked[portion] {
			r.pool.prefetch(r.ctx, next.object, 0, head)
			r.pool.prefetch(r.ctx, next.object, tail, next.entry.Size)
		}
		next.asked[portion] = i > place
		// A large file counts in full, since what lies beyond it would not last until its turn.
		bytes += next.entry.Size
		if portion == Ends {
			bytes -= tail - head
		}
	}
}

// ends gives where the bytes that are not fetched ahead begin and end.
func (o *object) ends(portion Portion) (head, tail int64) {
	size := o.entry.Size
	if size <= 2*tailBytes || portion == Whole && size <= mostFetch {
		return size, size
	}
	return headBytes, size - tailBytes
}
