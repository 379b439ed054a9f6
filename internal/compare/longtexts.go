package compare

import (
	"bufio"
	"io"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/spill"
)

// A text of longBytes or more is listed as it is, in a file. As JSON, it would be held several times over.
const longBytes = 64 << 10

// longTexts keeps the long texts of a listing, one after another.
type longTexts struct {
	dir string
	// file is nil until there is one.
	file *spill.File
	size int64
	// reserved has the values for which some empty texts of the next difference stand.
	reserved map[*string]shownValue
}

// textRef says where a long text belongs, by its place in [textsOf], and where it lies in the file.
type textRef struct {
	Place        int
	Offset, Size int64
}

// textsOf lists the texts of a difference that can be long. A NULL is nil.
func textsOf(d *diff.Difference) []*string {
	texts := append([]*string{&d.Repair}, d.Key...)
	texts = append(texts, d.Row...)
	for _, cell := range d.Cells {
		texts = append(texts, cell.Source, cell.Target)
	}
	return texts
}

// reserve gives an empty text, for which take writes the value.
func (l *longTexts) reserve(v shownValue) *string {
	if l.reserved == nil {
		l.reserved = make(map[*string]shownValue)
	}
	text := new(string)
	l.reserved[text] = v
	return text
}

// take moves a difference's long texts to the file, and leaves them empty.
func (l *longTexts) take(d *diff.Difference) (refs []textRef, err error) {
	defer clear(l.reserved)
	for place, text := range textsOf(d) {
		value, isReserved := l.reserved[text]
		if text == nil || !isReserved && len(*text) < longBytes {
			continue
		}
		if err := l.write(*text, value); err != nil {
			return nil, err
		}
		size := int64(len(*text) + value.size())
		refs = append(refs, textRef{Place: place, Offset: l.size, Size: size})
		l.size += size
		*text = ""
	}
	return refs, nil
}

// write appends a text and a value, of which one is empty.
func (l *longTexts) write(text string, value shownValue) (err error) {
	if l.file == nil {
		if l.file, err = spill.Create(l.dir); err != nil {
			return err
		}
	}
	// A bufio.Writer keeps its first error, so Flush reports it.
	out := bufio.NewWriterSize(l.file, longBytes)
	_, _ = out.WriteString(text)
	_ = value.writeTo(out)
	return spill.Advise(out.Flush())
}

// putBack undoes take.
func (l *longTexts) putBack(d *diff.Difference, refs []textRef) error {
	for _, ref := range refs {
		var text strings.Builder
		text.Grow(int(ref.Size))
		if _, err := io.CopyN(&text, io.NewSectionReader(l.file, ref.Offset, ref.Size), ref.Size); err != nil {
			return err
		}
		*textsOf(d)[ref.Place] = text.String()
	}
	return nil
}

func (l *longTexts) close() {
	if l.file != nil {
		l.file.Close()
	}
}
