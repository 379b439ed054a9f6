package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/store"
)

// footerCheck is the outcome of [Snapshot.contradiction].
type footerCheck struct {
	contradiction string
	err           error
}

// checkFooters looks at several tables at once, where describing them would take one after another.
func (s *Snapshot) checkFooters(ctx context.Context, names []rowproof.TableName) (map[rowproof.TableName]footerCheck, error) {
	// Only first files are wanted now, so they have an order of their own.
	ahead := store.NewReadAhead(ctx)
	defer ahead.Close()
	for _, name := range names {
		ahead.Expect(s.dir.Join(s.listed[name].Files[0].Path))
	}
	checks := make([]footerCheck, len(names))
	err := work.Each(ctx, s.opts.Threads, len(names), func(ctx context.Context, i int) error {
		t := s.listed[names[i]]
		ahead.Reach(s.dir.Join(t.Files[0].Path), store.Ends)
		checks[i].contradiction, checks[i].err = s.contradiction(ctx, t)
		return nil
	})
	byName := make(map[rowproof.TableName]footerCheck)
	for i, name := range names {
		byName[name] = checks[i]
	}
	return byName, err
}

// contradiction says how the manifest's name or position for a table differs
// from the footer of its first file, or gives "". It fails if the file cannot be read;
// what is wrong with its bytes is left for a scan to report.
func (s *Snapshot) contradiction(ctx context.Context, t *baseline.Table) (string, error) {
	f := &storedFile{File: t.Files[0], snapshot: s}
	var file *parquet.File
	in, err := f.open(ctx)
	if err == nil {
		defer func() { _ = in.Close() }()
		file, err = parquet.Open(in, f.Bytes, t.Columns, s.codec)
	}
	if isReadError(err) {
		return "", err
	} else if err != nil {
		return "", ctx.Err()
	}
	var said layout.Footer
	if text, _ := file.Entry(layout.FooterKey); json.Unmarshal([]byte(text), &said) != nil || said.TableName == t.TableName && said.Position == s.manifest.Position {
		return "", nil
	}
	if err := f.checkSHA(ctx, in); err != nil {
		if _, damaged := errors.AsType[*rows.Damage](err); damaged { // the footer is what changed
			return "", nil
		}
		return "", err
	}
	return fmt.Sprintf("the files say that they hold %s at %s", said.TableName, said.Position), nil
}
