package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// farBucket has objects of one content. Each read takes a second on synctest's clock.
type farBucket struct {
	ObjectStore
	content []byte
	count   int
	// refusals is how many reads are yet to fail.
	refusals atomic.Int64

	mu                     sync.Mutex
	inFlight, mostInFlight int
	fetched                int
}

func newFarBucket(count, size int) *farBucket {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return &farBucket{content: content, count: count}
}

func (*farBucket) Address(key string) string { return key }

func (b *farBucket) Walk(_ context.Context, _ string, _ Listing, visit func(Entry) bool) error {
	for i := range b.count {
		visit(ObjectEntry(fmt.Sprint(i), int64(len(b.content)), time.Time{}, "tag"))
	}
	return nil
}

var errRefused = errors.New("refused")

func (b *farBucket) ReadRange(_ context.Context, _ Entry, offset int64, buffer []byte) error {
	b.mu.Lock()
	b.inFlight++
	b.mostInFlight = max(b.mostInFlight, b.inFlight)
	b.mu.Unlock()
	time.Sleep(time.Second)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inFlight--
	if b.refusals.Add(-1) >= 0 {
		return errRefused
	}
	b.fetched += copy(buffer, b.content[offset:])
	return nil
}

// inRun lists the bucket, and afterwards checks that the run holds no more than it may.
func inRun(t *testing.T, b *farBucket, test func(ctx context.Context, t *testing.T, files []Path, ahead *ReadAhead)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx := NewRun(t.Context())
		root := InObjectStore(b, ".")
		require.NoError(t, root.Preload(ctx))
		ahead := NewReadAhead(ctx)
		var files []Path
		for i := range b.count {
			files = append(files, root.Join(fmt.Sprint(i)))
			ahead.Expect(files[i])
		}
		test(ctx, t, files, ahead)
		ahead.Close()
		time.Sleep(time.Hour) // for the reads that nobody waits for

		var kept int64
		for _, extents := range PerRun[extentPool](ctx).byObject {
			for _, e := range extents {
				kept += e.size()
			}
		}
		assert.LessOrEqual(t, kept, int64(mostIdle))
		assert.LessOrEqual(t, b.mostInFlight, Requests)
	})
}

func TestWhateverIsHeldOrFetchedAheadAReadGivesTheObjectsBytes(t *testing.T) {
	b := newFarBucket(6, 9<<20)
	inRun(t, b, func(ctx context.Context, t *testing.T, files []Path, ahead *ReadAhead) {
		var readers sync.WaitGroup
		for seed := range uint64(12) {
			readers.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				place := files[random.IntN(len(files))]
				file, err := place.Open(ctx)
				if !assert.NoError(t, err) {
					return
				}
				defer func() { _ = file.Close() }()
				for range 60 {
					at, size := random.IntN(len(b.content)), 1+random.IntN(1<<random.IntN(23))
					switch random.IntN(6) {
					case 0:
						file.(Remote).Hold(int64(at), int64(at+size))
					case 1:
						file.(Remote).Prefetch(int64(at), int64(at+size))
					case 2:
						ahead.Reach(place, Portion(random.IntN(2)))
					default:
						got, err := io.ReadAll(io.NewSectionReader(file, int64(at), int64(size)))
						assert.NoError(t, err)
						assert.True(t, bytes.Equal(b.content[at:min(at+size, len(b.content))], got), "seed %d", seed)
					}
				}
			})
		}
		readers.Wait()
	})
}

func readEach(ctx context.Context, t *testing.T, b *farBucket, files []Path, ahead *ReadAhead) {
	t.Helper()
	for _, file := range files {
		ahead.Reach(file, Whole)
		got, err := file.ReadFile(ctx, mostFetch)
		require.NoError(t, err)
		require.True(t, bytes.Equal(b.content, got))
	}
}

func TestFilesThatAreReadInTurnShareTheirRoundTripsAndAreFetchedOnce(t *testing.T) {
	b := newFarBucket(20*Requests, 50<<10) // twice what can be kept
	inRun(t, b, func(ctx context.Context, t *testing.T, files []Path, ahead *ReadAhead) {
		began := time.Now()
		readEach(ctx, t, b, files, ahead)
		roundTrips := time.Since(began) / time.Second
		assert.LessOrEqual(t, int(roundTrips), 2*b.count/Requests)
	})
	assert.Equal(t, b.count*len(b.content), b.fetched)
}

func TestFilesInAnotherOrderAreFetchedAtMostTwice(t *testing.T) {
	b := newFarBucket(100, 1<<20)
	inRun(t, b, func(ctx context.Context, t *testing.T, files []Path, ahead *ReadAhead) {
		rand.New(rand.NewPCG(1, 0)).Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
		readEach(ctx, t, b, files, ahead)
	})
	assert.LessOrEqual(t, b.fetched, 2*b.count*len(b.content))
}

func TestOnlyAReadsOwnRequestFailsIt(t *testing.T) {
	b := newFarBucket(3, 100)
	inRun(t, b, func(ctx context.Context, t *testing.T, files []Path, ahead *ReadAhead) {
		b.refusals.Store(1)
		_, err := files[0].ReadFile(ctx, 100)
		require.ErrorIs(t, err, errRefused)

		b.refusals.Store(int64(len(files)))
		readEach(ctx, t, b, files, ahead)
	})
}
