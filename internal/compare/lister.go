package compare

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/spill"
)

// listingBytes is how much of a listing stays in memory.
const listingBytes = 256 << 10

// lister gathers a table's differences as JSON values: the first size bytes in file, and the rest in tail.
type lister struct {
	dir    string
	length int64
	file   *spill.File
	size   int64
	tail   []byte
	long   longTexts
}

// listEntry is a difference whose long texts lie elsewhere.
type listEntry struct {
	diff.Difference
	Long []textRef `json:"long,omitempty"`
}

func newLister(dir string) *lister { return &lister{dir: dir, long: longTexts{dir: dir}} }

// text gives a value for the next difference that is added. A long one is not copied, and must not change until then.
func (l *lister) text(v shownValue) *string {
	switch {
	case v.bytes == nil:
		return nil
	case v.size() >= longBytes:
		return l.long.reserve(v)
	}
	return new(v.String())
}

// add empties the long values that d points to.
func (l *lister) add(d diff.Difference) (err error) {
	entry := listEntry{Difference: d}
	if entry.Long, err = l.long.take(&entry.Difference); err != nil {
		return err
	}
	text, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	if l.tail, l.length = append(l.tail, text...), l.length+1; len(l.tail) < listingBytes {
		return nil
	}
	if l.file == nil {
		if l.file, err = spill.Create(l.dir); err != nil {
			return err
		}
	}
	_, err = l.file.Write(l.tail)
	l.size, l.tail = l.size+int64(len(l.tail)), nil
	return spill.Advise(err)
}

func (l *lister) finish() diff.Listing { return diff.NewListing(l.length, l.each, l.close) }

func (l *lister) each(yield func(diff.Difference, error) bool) {
	in := io.Reader(bytes.NewReader(l.tail))
	if l.file != nil {
		in = io.MultiReader(io.NewSectionReader(l.file, 0, l.size), in)
	}
	decoder := json.NewDecoder(in)
	for range l.length {
		var entry listEntry
		err := decoder.Decode(&entry)
		if err == nil {
			err = l.long.putBack(&entry.Difference, entry.Long)
		}
		if !yield(entry.Difference, err) || err != nil {
			return
		}
	}
}

func (l *lister) close() {
	l.long.close()
	if l.file != nil {
		l.file.Close()
	}
}
