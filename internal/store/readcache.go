package store

// A Parquet reader makes many small reads, in several columns side by side, and
// each read of an object is a request. So an open object holds the extents that
// it has read from, and fetches more at a time for a reader that goes straight on.
//
// Invariant: a file holds no more extents than one stretch, mostHeld bytes, and the one that it has just fetched.

import (
	"context"
	"io"
	"slices"
	"sync"
)

const (
	// A read fetches at least leastFetch. One that goes on from the last fetches twice as much as that did, up to its share of mostHeld.
	leastFetch = 128 << 10
	// mostHeld is shared by the columns that are read side by side.
	mostHeld = 24 << 20
	// mostStretch has room for two of a snapshot's row groups.
	mostStretch = 40 << 20
)

// Remote is a [File] whose reads are requests. Its methods only save time, and leave any error to the reads.
type Remote interface {
	File
	// Hold fetches a stretch of which nearly all is about to be read, in any
	// order. The file keeps it until the next. One that is too long is passed over.
	Hold(from, to int64)
	// Prefetch starts to fetch a range, and keeps it for a while for any reader of the run.
	Prefetch(from, to int64)
}

type cachedFile struct {
	ctx    context.Context // ReadAt has no place for it
	pool   *extentPool
	object *object

	mu sync.Mutex
	// held has the least recently used first.
	held    []*extent
	stretch []*extent
}

func (f *cachedFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.releaseAll()
	return nil
}

func (f *cachedFile) releaseAll() {
	f.pool.release(slices.Concat(f.held, f.stretch)...)
	f.held, f.stretch = nil, nil
}

func (f *cachedFile) Hold(from, to int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var stretch []*extent
	if from >= 0 && to-from <= mostStretch {
		stretch = f.pool.holdAll(f.ctx, f.object, from, min(to, f.object.entry.Size))
	}
	f.releaseAll()
	f.stretch = stretch
}

func (f *cachedFile) Prefetch(from, to int64) {
	from = max(from, 0)
	f.pool.prefetch(f.ctx, f.object, from, min(to, from+mostHeld, f.object.entry.Size))
}

func (f *cachedFile) ReadAt(p []byte, offset int64) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.object.entry.Size {
			return n, io.EOF
		}
		e := f.extentAt(at, len(p)-n)
		if err := e.wait(f.ctx); err != nil {
			f.releaseAll()
			if e.of == f.object || f.ctx.Err() != nil {
				return n, err
			}
			continue // another reader asked for it, whose context may have ended
		}
		n += copy(p[n:], e.data[at-e.offset:])
	}
	return n, nil
}

// extentAt gives one that the file holds. A new one replaces the extent that ends there, which its reader has finished.
func (f *cachedFile) extentAt(at int64, wanted int) *extent {
	hasIt := func(e *extent) bool { return e.has(at) }
	if i := slices.IndexFunc(f.stretch, hasIt); i >= 0 {
		return f.stretch[i]
	}
	if e := f.take(hasIt); e != nil {
		f.held = append(f.held, e)
		return e
	}
	size := int64(max(wanted, leastFetch))
	if finished := f.take(func(e *extent) bool { return e.end == at }); finished != nil {
		size = max(size, min(2*finished.size(), mostHeld/int64(len(f.held)+1)))
		f.pool.release(finished)
	}
	f.makeRoom()
	e := f.pool.holdFirst(f.ctx, f.object, at, min(at+size, f.object.entry.Size))
	f.held = append(f.held, e)
	return e
}

// take removes the first extent that matches from held, or gives nil.
func (f *cachedFile) take(matches func(*extent) bool) *extent {
	i := slices.IndexFunc(f.held, matches)
	if i < 0 {
		return nil
	}
	e := f.held[i]
	f.held = slices.Delete(f.held, i, i+1)
	return e
}

func (f *cachedFile) makeRoom() {
	var total int64
	for i, e := range slices.Backward(f.held) {
		total += e.size()
		if total > mostHeld {
			f.pool.release(f.held[:i+1]...)
			f.held = slices.Delete(f.held, 0, i+1)
			return
		}
	}
}
