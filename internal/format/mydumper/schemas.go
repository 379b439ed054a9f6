package mydumper

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

const (
	// usualSchema is the size in bytes that few schema files pass. Larger ones are parsed one at a time.
	usualSchema = 64 << 10
	// wordCost is roughly the memory that each word of a definition keeps.
	wordCost = 64
	// mostExpansion is how many times its stored size a schema file may keep in
	// memory, beyond limits.Schemas for them all. Real ones keep about half of that.
	mostExpansion = 128
)

var errSchemasExpand = errors.New("the schema files expand to far more than real ones do, so they are damaged. Dump again")

// schemaBudget bounds the memory that a dump's schema files take.
type schemaBudget struct {
	large sync.Mutex
	// excess is the memory kept beyond what the files' stored sizes explain.
	excess atomic.Int64
}

func (b *schemaBudget) check() error {
	if b.excess.Load() > limits.Schemas {
		return errSchemasExpand
	}
	return nil
}

// readDefinition parses a schema file. l has the start of it.
func (d *Dump) readDefinition(ctx context.Context, f *file, l *sqltext.Lexer) (err error) {
	if len(l.Text) == firstBytes {
		if l, err = d.lex(ctx, f, usualSchema); err != nil {
			return err
		}
	}
	if len(l.Text) == usualSchema {
		d.schemaBudget.large.Lock()
		defer d.schemaBudget.large.Unlock()
		if l, err = d.lex(ctx, f, limits.Schema+1); err != nil {
			return err
		}
	}
	if len(l.Text) > limits.Schema {
		return fault(f.name, -1, "%w", limits.Exceeded("it", limits.Schema, "bytes"))
	}
	l.At = 0
	_, _ = readSession(l) // it was read when the file was classified
	start := l.Peek().Start
	readVerb(l)
	// The words are counted first, since parsing keeps each of them.
	words := 0
	for ahead := *l; !ahead.Next().AtEnd(); words++ {
		if words == limits.List {
			return fault(f.name, -1, "%w", limits.Exceeded("it", limits.List, "words"))
		}
	}
	d.schemaBudget.excess.Add(max(0, int64(len(l.Text)+words*wordCost)-f.size*mostExpansion))
	if f.definition, err = dumptext.ParseDefinition(l, start); err != nil {
		return fault(f.name, int64(l.At), "%w", err)
	}
	return nil
}
