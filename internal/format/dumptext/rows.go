package dumptext

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

const (
	// LeastPiece is the size in bytes below which rows are not split among the threads.
	LeastPiece      = 8 << 20
	mostPiece       = 512 << 20
	piecesPerThread = 4
	// CompressionRatio turns a compressed size into a measure of work.
	CompressionRatio = 4
)

// PieceSize gives the size of the parts into which so many bytes of rows are split.
func PieceSize(size, least int64, threads int) int64 {
	return min(max(size/int64(threads*piecesPerThread), least), mostPiece)
}

// ErrNoEscapes is for a dump whose strings cannot be read.
var ErrNoEscapes = errors.New("the dump was made under NO_BACKSLASH_ESCAPES, which leaves its strings ambiguous. Dump again without that sql_mode")

// Session is what a dump's SET statements say about its values.
type Session struct {
	Charset string
	// Zone is empty if the dump names none.
	Zone string
	// Mode is the sql_mode of the dump, which mydumper 0.10 does not record.
	Mode      string
	ModeKnown bool
}

// Rows is rows of one table that stand in one file, in one layout.
type Rows struct {
	Table   *Table
	File    File
	Layout  *Layout
	Session Session
	Room    RowRoom
	// Ahead parses on a goroutine of its own. It is for a file that cannot be split among the threads.
	Ahead bool
}

// Span is a stretch of a stored file that holds only whole statements, or whole lines.
type Span struct{ From, To int64 }

// Check fails if no row could be read, as when their time zone is unknown.
func (r *Rows) Check() error {
	_, err := r.newArranger()
	return err
}

// Part gives the rows of some spans. r must not change afterwards.
func (r *Rows) Part(spans ...Span) rowproof.Part {
	var size int64
	for _, span := range spans {
		size += span.To - span.From
	}
	part := rowproof.Part{Size: size}
	if r.File.Compression != "" {
		part.Size *= CompressionRatio
	}
	var p progress
	part.Fraction = func(int64) float64 { return float64(p.bytes()) / float64(size+1) }
	part.Scan = func(ctx context.Context, emit func(rowproof.Row) error) error {
		a, err := r.newArranger()
		if err != nil {
			return err
		}
		load, err := r.newLoadCheck()
		if err != nil {
			return err
		}
		pass := func(cells []byte, offset int64) error {
			text, err := a.arrange(cells)
			if err == nil && load != nil {
				err = load.inspect(text)
			}
			if err != nil {
				return &Fault{r.File.Name, offset, err}
			}
			if err = emit(rowproof.Row{Text: text}); err != nil && errors.Is(err, mysqltext.ErrSpelling) {
				return &Fault{r.File.Name, offset, err}
			}
			return err
		}
		p.finished.Store(0)
		for _, span := range spans {
			if err := r.scan(ctx, span, &p, pass); err != nil {
				return err
			}
			p.finished.Add(span.To - span.From)
		}
		return nil
	}
	return part
}

// progress is how much of a part's stored bytes have been read.
type progress struct {
	finished atomic.Int64
	reading  atomic.Pointer[Input]
}

func (p *progress) bytes() int64 {
	bytes := p.finished.Load()
	if in := p.reading.Load(); in != nil {
		bytes += in.stored.bytes.Load()
	}
	return bytes
}

func (r *Rows) scan(ctx context.Context, span Span, p *progress, pass passing) error {
	in, err := r.File.Read(ctx, span.From, span.To)
	if err != nil {
		return err
	}
	defer in.Close()
	in.ruler = &ruler{format: r.Layout.Format, room: r.Room, open: func(ctx context.Context, offset int64) (*Input, error) {
		if r.File.Compression != "" {
			offset = 0
		}
		return r.File.Read(ctx, offset, span.To)
	}}
	defer in.ruler.release()
	defer in.ruler.close()
	p.reading.Store(in)
	defer p.reading.Store(nil)

	scan := func(ctx context.Context, pass passing) error {
		if r.Layout.Format != nil {
			return scanDelimited(ctx, in, r.Layout, pass)
		}
		return scanInserts(ctx, in, r.Layout, !r.Session.ModeKnown, pass)
	}
	if r.Ahead {
		return parseAhead(ctx, scan, pass)
	}
	return scan(ctx, pass)
}
