package mysqldump

import (
	"context"
	"io"
	"os"

	"github.com/rowproof/rowproof/internal/store"
)

// redirected is a stream that is a plain file after all, as with "< dump.sql". It needs no spool.
type redirected struct {
	name    string
	file    *os.File
	version store.Version
}

// asRedirected gives nil unless the stream is a regular file, is not compressed, and has not been read from.
func asRedirected(name string, stream io.Reader) *redirected {
	file, ok := stream.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if offset, err := file.Seek(0, io.SeekCurrent); err != nil || offset != 0 {
		return nil
	}
	start := make([]byte, min(info.Size(), startBytes))
	if _, err := file.ReadAt(start, 0); err != nil || len(start) == 0 || CompressionOf(string(start)) != "" {
		return nil
	}
	return &redirected{name: name, file: file, version: store.Version{File: info}}
}

func (r *redirected) open(context.Context) (store.File, error) { return r, nil }

// ReadAt checks the version after it reads, so that a write during the read is noticed too.
func (r *redirected) ReadAt(p []byte, offset int64) (int, error) {
	n, errRead := r.file.ReadAt(p, offset)
	now, err := r.file.Stat()
	if err != nil {
		return 0, err
	}
	if !r.version.Equal(store.Version{File: now}) {
		return 0, store.Changed(r.name)
	}
	return n, errRead
}

// Close leaves the stream open for the other readers.
func (*redirected) Close() error { return nil }
