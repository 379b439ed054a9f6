package store

// A Parquet reader makes many small reads, in several columns side by side, and
// each read of an object is a request. So an open object keeps the extents that
// it fetched, and fetches more at a time for a reader that goes straight on.
//
// Invariant: all extents are of one version, and a file holds no more of them
// than mostHeld bytes and the one that it has just fetched.

import (
	"context"
	"io"
	"slices"
	"sync"
)

const (
	// A read fetches at least leastFetch. One that goes on from the last fetches twice as much as that did, up to mostFetch.
	leastFetch = 128 << 10
	mostFetch  = 4 << 20
	// mostHeld is shared by the columns that are read side by side.
	mostHeld = 24 << 20
)

type cachedFile struct {
	ctx     context.Context // ReadAt has no place for it
	objects ObjectStore
	entry   Entry

	mu sync.Mutex
	// held has the least recently used first.
	held []extent
}

type extent struct {
	offset int64
	data   []byte
}

func (e extent) end() int64 { return e.offset + int64(len(e.data)) }

func (*cachedFile) Close() error { return nil }

func (f *cachedFile) ReadAt(p []byte, offset int64) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.entry.Size {
			return n, io.EOF
		}
		e, found := f.take(func(e extent) bool { return e.offset <= at && at < e.end() })
		if !found {
			if e, err = f.fetch(at, len(p)-n); err != nil {
				return n, err
			}
		}
		n += copy(p[n:], e.data[at-e.offset:])
		f.held = append(f.held, e)
	}
	return n, nil
}

// take removes the first extent that matches from those held.
func (f *cachedFile) take(matches func(extent) bool) (e extent, found bool) {
	i := slices.IndexFunc(f.held, matches)
	if i < 0 {
		return extent{}, false
	}
	e = f.held[i]
	f.held = slices.Delete(f.held, i, i+1)
	return e, true
}

// fetch reads a new extent from an offset. It replaces the extent that ends there, which its reader has finished.
func (f *cachedFile) fetch(at int64, wanted int) (extent, error) {
	size := max(wanted, leastFetch)
	if finished, found := f.take(func(e extent) bool { return e.end() == at }); found {
		size = max(size, 2*len(finished.data))
	}
	size = min(size, mostFetch)
	end := min(at+int64(size), f.entry.Size)

	total := 0
	for i, held := range slices.Backward(f.held) {
		if held.offset > at { // the next column has been fetched already
			end = min(end, held.offset)
		}
		total += len(held.data)
		if total > mostHeld {
			f.held = slices.Delete(f.held, 0, i+1)
			break
		}
	}

	e := extent{at, make([]byte, end-at)}
	return e, f.objects.ReadRange(f.ctx, f.entry, at, e.data)
}
