package local

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/rowproof/rowproof/internal/store"
)

// smallBytes take less time to read than the system calls for a footer and a few pages.
const smallBytes = 32 << 10

func (disk) Open(_ context.Context, entry store.Entry) (store.File, error) {
	opened, err := os.Open(filepath.FromSlash(entry.Key))
	if err != nil {
		return nil, err
	}
	if entry.Regular && entry.Size > 0 && entry.Size <= smallBytes {
		return &smallFile{file: file{opened, entry.Version}, size: entry.Size}, nil
	}
	return file{opened, entry.Version}, nil
}

// file is one version of a file.
type file struct {
	*os.File
	version store.Version
}

// ReadAt checks the version after it reads, so that a write during the read is noticed too.
func (f file) ReadAt(p []byte, offset int64) (int, error) {
	n, errRead := f.File.ReadAt(p, offset)
	now, err := f.Stat()
	if err != nil {
		return 0, err
	}
	if !f.version.Equal(store.Version{File: now}) {
		return 0, store.Changed(f.Name())
	}
	return n, errRead
}

// smallFile is read whole when it is first read.
type smallFile struct {
	file
	size int64

	once    sync.Once
	content []byte
	err     error
}

func (f *smallFile) ReadAt(p []byte, offset int64) (int, error) {
	f.once.Do(func() {
		f.content = make([]byte, f.size)
		_, f.err = io.ReadFull(io.NewSectionReader(f.file, 0, f.size), f.content)
	})
	if f.err != nil {
		return f.file.ReadAt(p, offset) // which says what is wrong, if it still is
	}
	return bytes.NewReader(f.content).ReadAt(p, offset)
}
