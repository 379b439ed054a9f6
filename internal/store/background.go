package store

// Writing many small objects one after another would take a round trip for
// each. So their writers may go on while they are sent.
//
// Invariant: the seal is written only if every such file was stored. A file
// that is finished in the usual way, such as a checkpoint, is sent after them.

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/rowproof/rowproof/internal/base/work"
)

// backgroundBytes bounds the files that are on their way. Each counts as at least its share of [Requests].
const backgroundBytes = 16 << 20

// FinishSoon is like [Writer.Finish], but may return before the file is stored.
// If it then cannot be, a later FinishSoon fails, and so does the folder's Commit.
func FinishSoon(w Writer) error {
	if object, isObject := w.(*objectWriter); isObject && object.upload == nil {
		return object.finishInBackground()
	}
	return w.Finish()
}

// background runs a folder's writes that nobody waits for.
type background struct {
	ctx    context.Context // they outlast their writers
	cancel context.CancelFunc
	room   *semaphore.Weighted

	mu  sync.Mutex
	err error
}

func newBackground(ctx context.Context) *background {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	return &background{ctx: ctx, cancel: cancel, room: semaphore.NewWeighted(backgroundBytes)}
}

// start waits for room. It fails if an earlier write has.
func (b *background) start(ctx context.Context, bytes int, write func(context.Context) error) error {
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

func (b *background) failure() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.err
}

// wait returns once the writes so far have ended, well or not.
func (b *background) wait(ctx context.Context) error {
	if err := b.room.Acquire(ctx, backgroundBytes); err != nil {
		return err
	}
	b.room.Release(backgroundBytes)
	return nil
}

// stop breaks off the writes, and returns once they have ended.
func (b *background) stop() {
	b.cancel()
	_ = b.wait(context.WithoutCancel(b.ctx))
}
