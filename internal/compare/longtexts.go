package compare

import (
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

// take moves a difference's long texts to the file, and leaves them empty.
func (l *longTexts) take(d *diff.Difference) (refs []textRef, err error) {
	for place, text := range textsOf(d) {
		if text == nil || len(*text) < longBytes {
			continue
		}
		if l.file == nil {
			if l.file, err = spill.Create(l.dir); err != nil {
				return nil, err
			}
		}
		if _, err := l.file.WriteString(*text); err != nil {
			return nil, spill.Advise(err)
		}
		size := int64(len(*text))
		refs = append(refs, textRef{Place: place, Offset: l.size, Size: size})
		l.size += size
		*text = ""
	}
	return refs, nil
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
