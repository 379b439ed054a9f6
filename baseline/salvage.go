package baseline

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/store"
)

// leftovers are what an unfinished run left in a folder.
type leftovers struct {
	dir  store.Path
	opts Options
	// earlier is its newest checkpoint, less the tables whose files are damaged. It is nil if there is none to use.
	earlier *checkpoint
	number  int
}

// salvage implements [store.Rules.Salvage]. It fails only if the folder cannot be read, which must cost no file.
func (l *leftovers) salvage(ctx context.Context) (map[string]bool, error) {
	number, err := l.findNewest(ctx)
	if number == 0 || err != nil {
		return nil, err
	}
	name := layout.CheckpointName(number)
	text, err := l.dir.Join(name).ReadFile(ctx, limits.Manifest)
	if err != nil {
		return nil, fmt.Errorf("%w. To start the snapshot over: --resume=false", err)
	}
	earlier, err := parseCheckpoint(text)
	if err != nil {
		l.opts.notify("starting over, since %s cannot be used: %v", name, err)
		return nil, nil
	}
	if err := l.dropDamaged(ctx, earlier); err != nil {
		return nil, err
	}

	l.earlier, l.number = earlier, number
	kept := map[string]bool{name: true}
	for _, file := range earlier.files() {
		kept[file.Path] = true
	}
	return kept, nil
}

func (l *leftovers) findNewest(ctx context.Context) (newest int, _ error) {
	entries, err := l.dir.List(ctx)
	for _, entry := range entries {
		if match := layout.CheckpointPath.FindStringSubmatch(entry.Name); match != nil {
			number, _ := strconv.Atoi(match[1]) // it is nine digits
			newest = max(newest, number)
		}
	}
	return newest, err
}

func parseCheckpoint(text []byte) (*checkpoint, error) {
	if err := limits.CheckJSON(text); err != nil {
		return nil, err
	}
	var c checkpoint
	if err := json.Unmarshal(text, &c); err != nil {
		return nil, err
	}
	switch {
	case c.Version != checkpointVersion:
		return nil, errors.New("another version of rowproof wrote it")
	case !c.Header.Position.Exact || len(c.Tables) == 0:
		return nil, errors.New("it lacks an exact position or its tables")
	}
	folders := layout.Folders(c.names())
	for _, t := range c.Tables {
		if _, err := rowsum.Parse(t.Result.Digest, t.Result.Rows); err != nil {
			return nil, err
		}
		for _, file := range t.Result.Files {
			if !layout.PartPath.MatchString(file.Path) || path.Dir(file.Path) != folders[t.Result.TableName] {
				return nil, fmt.Errorf("the path %q is not in its table's folder", file.Path)
			}
		}
	}
	return &c, nil
}

func (c *checkpoint) names() (names []rowproof.TableName) {
	for _, t := range c.Tables {
		names = append(names, t.Result.TableName)
	}
	return names
}

func (c *checkpoint) files() (files []File) {
	for _, t := range c.Tables {
		files = append(files, t.Result.Files...)
	}
	return files
}

// dropDamaged has each table that lacks a file as it was written read from its start.
func (l *leftovers) dropDamaged(ctx context.Context, c *checkpoint) error {
	files := c.files()
	intact := make([]bool, len(files))
	err := work.Each(ctx, l.opts.Threads, len(files), func(ctx context.Context, i int) (err error) {
		intact[i], err = l.isIntact(ctx, files[i])
		return err
	})
	if err != nil {
		return err
	}
	for i, t := range c.Tables {
		for n, file := range t.Result.Files {
			if !intact[n] {
				l.opts.notify("reading %s from its start, since %s is missing or damaged", t.Result.TableName, file.Path)
				c.Tables[i] = unstarted(t.Result.Table)
				break
			}
		}
		intact = intact[len(t.Result.Files):]
	}
	return nil
}

func (l *leftovers) isIntact(ctx context.Context, file File) (bool, error) {
	name := l.dir.Join(file.Path)
	info, err := name.Stat(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil || !info.Regular || info.Size != file.Bytes {
		return false, err
	}
	in, err := name.Open(ctx)
	if err != nil {
		return false, err
	}
	defer func() { _ = in.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, io.NewSectionReader(in, 0, file.Bytes))
	return hex.EncodeToString(sum.Sum(nil)) == file.SHA256, err
}

// scan passes the text of each row in a table's kept files.
func (l *leftovers) scan(ctx context.Context, kept Table, visit func(text []byte) error) error {
	codec, err := parquet.NewCodec()
	if err != nil {
		return err
	}
	for _, file := range kept.Files {
		if err := l.scanFile(ctx, file, kept.Columns, codec, visit); err != nil {
			return fmt.Errorf("read %s back: %w", file.Path, err)
		}
	}
	return nil
}

func (l *leftovers) scanFile(ctx context.Context, file File, columns []rowproof.Column, codec *parquet.Codec, visit func(text []byte) error) error {
	in, err := l.dir.Join(file.Path).Open(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	opened, err := parquet.Open(in, file.Bytes, columns, codec)
	if err != nil {
		return err
	}
	reader, err := opened.Read(0, opened.Rows(), nil)
	if err != nil {
		return err
	}
	return reader.Scan(ctx, func(row rowproof.Row) error { return visit(row.Text) })
}
