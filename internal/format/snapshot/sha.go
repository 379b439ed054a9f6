package snapshot

// A file on a disk is hashed in one go, which holds up no reader of its other
// shares. A file in a bucket is hashed from the stretches that its readers
// fetch to decode, so that it is fetched once.
//
// Invariant: the hash takes each byte once, and in order, whichever shares are
// read and when. A reader that is ahead of the hash first reads what lies between.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"strings"
	"sync"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/store"
)

// hashBytes stay in the processor's cache from their read to their hash.
const hashBytes = 256 << 10

// runningSHA is that of the start of a file. The zero value has no bytes.
type runningSHA struct {
	mu     sync.Mutex
	sum    hash.Hash
	hashed int64
}

// extend hashes up to end, unless it has come so far. It returns the sum of all that it has hashed.
func (s *runningSHA) extend(ctx context.Context, in store.File, end int64) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sum == nil {
		s.sum = sha256.New()
	}
	buffer := make([]byte, min(max(end-s.hashed, 0), hashBytes))
	for s.hashed < end {
		next := buffer[:min(end-s.hashed, hashBytes)]
		if n, err := in.ReadAt(next, s.hashed); n < len(next) || ctx.Err() != nil {
			return nil, cmp.Or(ctx.Err(), err, io.ErrUnexpectedEOF)
		}
		s.sum.Write(next)
		s.hashed += int64(len(next))
	}
	return s.sum.Sum(nil), nil
}

func (s *runningSHA) reached() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hashed
}

// checkSHA hashes what is left of the file.
func (f *storedFile) checkSHA(ctx context.Context, in store.File) error {
	sum, err := f.sha.extend(ctx, in, f.Bytes)
	if err == nil && !strings.EqualFold(hex.EncodeToString(sum), f.SHA256) {
		return f.damaged(diff.DamageAltered, "its SHA-256 is not the manifest's")
	}
	return err
}

// hashWhileReading fetches some rows a stretch at a time, and hashes each before it is decoded.
// The file's last stretch is decoded only if the sum is right.
func (f *storedFile) hashWhileReading(ctx context.Context, in store.Remote, file *parquet.File, from, to int64) {
	file.Sweep(from, to, func(start, end int64) error {
		in.Hold(start, end)
		// The reader of the stretch before this one may not have begun, and will then find it fetched.
		in.Prefetch(f.sha.reached(), start)
		if end < file.DataEnd() {
			_, err := f.sha.extend(ctx, in, end)
			return err
		}
		err := f.checkSHA(ctx, in)
		f.passed.Store(err == nil)
		return err
	})
}
