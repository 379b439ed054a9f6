package store

// Finishing a file takes a round trip to a bucket, or a sync of a disk. So its writer may go on meanwhile.
//
// Invariant: the seal is written only if every such file was stored.

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/rowproof/rowproof/internal/base/work"
)

// backgroundBytes bounds the memory of the files that are on their way. Each counts as at least its share of [Requests].
const backgroundBytes = 16 << 20

// FinishSoon is like [Writer.Finish], but may return before the file is stored.
// If it then cannot be, a later FinishSoon fails, and so do the folder's Flush and Commit.
func FinishSoon(w Writer) error {
	if soon, can := w.(interface{ FinishSoon() error }); can {
		return soon.FinishSoon()
	}
	return w.Finish()
}

// Background runs a folder's writes that nobody waits for.
type Background struct {
	ctx    context.Context // they outlast their writers
	cancel context.CancelFunc
	room   *semaphore.Weighted

	mu  sync.Mutex
	err error
}

// NewBackground returns one with no writes. Stop it.
func NewBackground(ctx context.Context) *Background {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	return &Background{ctx: ctx, cancel: cancel, room: semaphore.NewWeighted(backgroundBytes)}
}

// Start waits for room. It fails if an earlier write has.
func (b *Background) Start(ctx context.Context, bytes int, write func(context.Context) error) error {
	weight := int64(max(bytes, backgroundBytes/Requests))
	if err := b.room.Acquire(ctx, weight); err != nil {
		return err
	}
	if err := b.failure(); err != nil {
		b.room.Release(weight)
		return err
	}
	go func() {
		defer b.room.Release(weight)
		err := work.Guard(func() error { return write(b.ctx) })
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.err == nil {
			b.err = err
		}
	}()
	return nil
}

func (b *Background) failure() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.err
}

// Wait returns once the writes so far have ended. It fails if any write has.
func (b *Background) Wait(ctx context.Context) error {
	if err := b.room.Acquire(ctx, backgroundBytes); err != nil {
		return err
	}
	b.room.Release(backgroundBytes)
	return b.failure()
}

// Stop breaks off the writes, and returns once they have ended.
func (b *Background) Stop() {
	b.cancel()
	_ = b.Wait(context.WithoutCancel(b.ctx))
}
