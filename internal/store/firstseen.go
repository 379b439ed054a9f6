package store

// Invariant: through one Path and those derived from it, a file always reads as
// it did when it was first seen, or else the read fails with ErrChanged. Every
// look at a file passes through firstSeen, and a file is only ever opened at
// the version that firstSeen holds. A file that was seen and is now gone has
// changed too: to call it missing would make a good snapshot look damaged.

import (
	"errors"
	"io/fs"
	"sync"
)

// ErrChanged reports a file that was replaced, altered or removed during a run.
var ErrChanged = errors.New("the file changed while rowproof was reading. Run again when nothing writes to it")

// Changed gives [ErrChanged] for the file at an address.
func Changed(address string) error {
	return &fs.PathError{Op: "read", Path: address, Err: ErrChanged}
}

// firstSeen has each regular file of a bucket as it was at the first look.
type firstSeen struct {
	bucket Bucket

	mu    sync.Mutex
	files map[string]Entry
}

func newFirstSeen(bucket Bucket) *firstSeen {
	return &firstSeen{bucket: bucket, files: make(map[string]Entry)}
}

// pin records a look at a file, unless there was an earlier one. It returns the first.
func (s *firstSeen) pin(now Entry) Entry {
	if !now.Regular {
		return now
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if first, seen := s.files[now.Key]; seen {
		return first
	}
	s.files[now.Key] = now
	return now
}

func (s *firstSeen) has(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, seen := s.files[key]
	return seen
}

// check takes the outcome of a look at a key, and gives the error that the caller is to get.
func (s *firstSeen) check(key string, now Entry, errLook error) error {
	if errors.Is(errLook, fs.ErrNotExist) && s.has(key) {
		return Changed(s.bucket.Address(key))
	}
	if errLook != nil {
		return errLook
	}
	if first := s.pin(now); !first.Version.Equal(now.Version) {
		return Changed(s.bucket.Address(key))
	}
	return nil
}
