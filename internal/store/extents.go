package store

// An extent is a range of an object that has been fetched, or is on its way. A
// run's open files share them, so bytes that one reader has asked for are not
// fetched for another.
//
// Invariant: an object's extents are of one version, and do not overlap. Those
// that no file holds take at most mostIdle bytes, and at most Requests are being fetched.

import (
	"container/list"
	"context"
	"io/fs"
	"slices"
	"sort"
	"sync"

	"github.com/rowproof/rowproof/internal/base/work"
)

const (
	// Requests is how many are worth making at once. At 20 ms each, so many keep two processors busy.
	Requests = 64
	// mostFetch is the most that one request asks for.
	mostFetch = 4 << 20
	mostIdle  = 32 << 20
	// extentOverhead is about what an extent takes beside its data.
	extentOverhead = 512
)

// object is one version of an object.
type object struct {
	objects ObjectStore
	entry   Entry
	name    objectName
}

type objectName struct {
	address string
	tag     Tag
	size    int64
}

func newObject(objects ObjectStore, entry Entry) *object {
	return &object{objects, entry, objectName{objects.Address(entry.Key), entry.Version.Tag, entry.Size}}
}

type extent struct {
	// of is the very value with which the fetch was asked for.
	of          *object
	offset, end int64

	// data and err may be read once fetched is closed.
	fetched chan struct{}
	data    []byte
	err     error

	// The pool's lock guards the rest. lasts is set if the extent is to stay when no file holds it.
	holders int
	lasts   bool
	idle    *list.Element
}

func (e *extent) size() int64 { return e.end - e.offset }

func (e *extent) has(offset int64) bool { return e.offset <= offset && offset < e.end }

func (e *extent) wait(ctx context.Context) error {
	select {
	case <-e.fetched:
		return e.err
	case <-ctx.Done():
		return &fs.PathError{Op: "read", Path: e.of.name.address, Err: ctx.Err()}
	}
}

// extentPool has the extents of a run. The zero value is empty.
type extentPool struct {
	mu sync.Mutex
	// byObject has each object's in the order of their offsets.
	byObject map[objectName][]*extent
	// idle has the oldest first.
	idle      list.List
	idleBytes int64
	requests  chan struct{}
}

// holdFirst gives the extent that has an offset. A new one reaches up to end, or to the next.
func (p *extentPool) holdFirst(ctx context.Context, o *object, offset, end int64) *extent {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.find(ctx, o, offset, end)
	e.holders++
	p.leaveIdle(e)
	return e
}

// holdAll gives the extents of a range, which is about to be read for the last time.
func (p *extentPool) holdAll(ctx context.Context, o *object, from, to int64) (held []*extent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for from < to {
		e := p.find(ctx, o, from, to)
		e.holders++
		p.leaveIdle(e)
		// The rest of a longer extent is another reader's.
		e.lasts = isSmall(e) || e.offset < from || e.end > to
		held = append(held, e)
		from = e.end
	}
	return held
}

// prefetch starts to fetch a range that will be read soon.
func (p *extentPool) prefetch(ctx context.Context, o *object, from, to int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for from < to {
		e := p.find(ctx, o, from, to)
		e.lasts = true
		if e.holders == 0 {
			p.leaveIdle(e)
			p.enterIdle(e)
		}
		from = e.end
	}
}

func (p *extentPool) release(extents ...*extent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range extents {
		e.holders--
		switch {
		case e.holders > 0:
		case e.lasts:
			p.enterIdle(e)
		default:
			p.forget(e)
		}
	}
}

// isSmall reports whether an extent is worth keeping in any case: a footer, or part of a small file.
func isSmall(e *extent) bool { return e.size() <= leastFetch || e.of.entry.Size <= mostFetch }

// find starts a fetch unless an extent has the offset. The caller holds mu, as for all below but fetch.
func (p *extentPool) find(ctx context.Context, o *object, offset, end int64) *extent {
	if p.byObject == nil {
		p.byObject = make(map[objectName][]*extent)
		p.requests = make(chan struct{}, Requests)
	}
	known := p.byObject[o.name]
	next := sort.Search(len(known), func(i int) bool { return known[i].end > offset })
	if next < len(known) && known[next].has(offset) {
		return known[next]
	}
	if next < len(known) {
		end = min(end, known[next].offset)
	}
	e := &extent{of: o, offset: offset, end: min(end, offset+mostFetch), fetched: make(chan struct{})}
	e.lasts = isSmall(e)
	p.byObject[o.name] = slices.Insert(known, next, e)
	go p.fetch(ctx, e)
	return e
}

// fetch leaves no failed extent to be found, so the next reader tries again.
func (p *extentPool) fetch(ctx context.Context, e *extent) {
	defer close(e.fetched)
	e.err = work.Guard(func() error {
		select {
		case p.requests <- struct{}{}:
			defer func() { <-p.requests }()
		case <-ctx.Done():
			return e.wait(ctx)
		}
		e.data = make([]byte, e.size())
		return e.of.objects.ReadRange(ctx, e.of.entry, e.offset, e.data)
	})
	if e.err != nil {
		e.data = nil
		p.mu.Lock()
		defer p.mu.Unlock()
		p.forget(e)
	}
}

func (p *extentPool) enterIdle(e *extent) {
	e.idle = p.idle.PushBack(e)
	p.idleBytes += e.size() + extentOverhead
	for p.idleBytes > mostIdle {
		p.forget(p.idle.Front().Value.(*extent))
	}
}

func (p *extentPool) leaveIdle(e *extent) {
	if e.idle != nil {
		p.idle.Remove(e.idle)
		e.idle = nil
		p.idleBytes -= e.size() + extentOverhead
	}
}

func (p *extentPool) forget(e *extent) {
	p.leaveIdle(e)
	e.lasts = false
	rest := slices.DeleteFunc(p.byObject[e.of.name], func(other *extent) bool { return other == e })
	if len(rest) == 0 {
		delete(p.byObject, e.of.name)
	} else {
		p.byObject[e.of.name] = rest
	}
}
