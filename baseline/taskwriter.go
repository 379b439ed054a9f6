package baseline

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/store"
)

// taskWriter writes one task's rows into as many files as they need.
type taskWriter struct {
	table *tableWriter
	task  int
	open  *partFile
	count int // of the files that it has begun

	// These are since the last cut.
	cutAt     time.Time
	parts     []int
	files     []File
	sum       rowsum.Sum
	generated *rowsum.Generated
}

func (w *taskWriter) write(ctx context.Context, row rowproof.Row) (err error) {
	if len(w.generated.Sums) > 0 {
		if row, err = w.generated.Take(row); err != nil {
			return err
		}
	}
	if w.open == nil {
		if w.open, err = w.table.createFile(ctx, w.task, w.count); err != nil {
			return err
		}
		w.count++
	}
	w.open.sum.AddRow(row.Text)
	if err := w.open.parquet.Write(row); err != nil || !w.open.parquet.Full(w.table.partSize) {
		return err
	}
	return w.endFile()
}

func (w *taskWriter) endFile() error {
	ended := w.open
	if ended == nil {
		return nil
	}
	w.open = nil
	file, err := w.table.closeFile(ended, w.task)
	if err != nil {
		return err
	}
	w.files = append(w.files, file)
	w.sum.Merge(&ended.sum)
	return nil
}

// cut ends the file between two parts, and counts all so far as the table's.
func (w *taskWriter) cut() error {
	if err := w.endFile(); err != nil {
		return err
	}
	t := w.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.listed = append(t.listed, w.files...)
	t.scanned = append(t.scanned, w.parts...)
	t.sum.Merge(&w.sum)
	t.generatedSums.merge(t.generated, w.generated.Sums)
	t.signal()

	clear(w.generated.Sums)
	w.cutAt = time.Now()
	w.parts, w.files, w.sum = nil, nil, rowsum.Sum{}
	return nil
}

func (w *taskWriter) discard() {
	if w.open != nil {
		w.open.file.Discard()
	}
}

// partFile is a file being written.
type partFile struct {
	path    string
	file    store.Writer
	parquet *parquet.Writer
	sum     rowsum.Sum
	sha     hash.Hash
	bytes   int64
}

func (p *partFile) Write(data []byte) (int, error) {
	p.sha.Write(data)
	p.bytes += int64(len(data))
	return p.file.Write(data)
}

func (w *tableWriter) createFile(ctx context.Context, task, n int) (_ *partFile, err error) {
	p := &partFile{path: w.path + "/" + layout.PartName(w.firstTask+task, n), sha: sha256.New()}
	if p.parquet, err = parquet.NewWriter(p, w.projection.describe(w.table).Columns, w.codec); err != nil {
		return nil, err
	}
	if p.file, err = w.dir.Create(ctx, p.path); err != nil {
		return nil, err
	}
	return p, nil
}

func (w *tableWriter) closeFile(p *partFile, task int) (File, error) {
	text, err := json.Marshal(layout.Footer{FormatVersion: FormatVersion, TableName: w.table.TableName, Rows: p.sum.Count(), Digest: p.sum.Digest(), Position: w.source.Position})
	if err == nil {
		err = p.parquet.Close(layout.FooterKey, string(text))
	}
	if err == nil {
		err = store.FinishSoon(p.file)
	}
	if err != nil {
		p.file.Discard()
		return File{}, err
	}
	file := File{p.path, p.bytes, p.sum.Count(), hex.EncodeToString(p.sha.Sum(nil))}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.written[task] = append(w.written[task], file)
	return file, nil
}
