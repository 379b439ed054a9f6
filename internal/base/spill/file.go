// Package spill keeps what does not fit in memory in temporary files.
package spill

import (
	"fmt"
	"os"
)

// File is a temporary file that only its owner can read. Where the system
// allows, it has no name from the start, so that even a kill leaves nothing.
type File struct {
	*os.File
	named bool
}

// Create makes a file in dir, or in the system's temporary folder if dir is empty.
func Create(dir string) (*File, error) {
	f, err := os.CreateTemp(dir, "rowproof-")
	if err != nil {
		return nil, Advise(err)
	}
	return &File{f, os.Remove(f.Name()) != nil}, nil
}

// Close frees the file's space.
func (f *File) Close() {
	if _ = f.File.Close(); f.named {
		_ = os.Remove(f.Name())
	}
}

// Advise says what to do about an error of a temporary file.
func Advise(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w. Name a folder with more room by --temp-dir", err)
}
