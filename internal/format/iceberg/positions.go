package iceberg

// Position deletes and deletion vectors both name rows by their number in a
// data file. They apply to a file of the same partition that is no newer than
// they are. A vector has taken in all earlier position deletes for its file.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// The field ids in a file of position deletes.
const (
	pathID     = 2147483546
	positionID = 2147483545
)

// positions gathers the deleted rows of a snapshot's data files.
type positions struct {
	codec  *parquet.Codec
	byPath map[string]*liveFile
	// hasVector is not changed once the reading starts.
	hasVector map[*liveFile]bool
	// mu guards each data file's Deleted.
	mu sync.Mutex
}

// applyPositions sets Deleted in the data files.
func (p *planner) applyPositions(ctx context.Context, data, deletes []*liveFile, oldest map[string]int64) error {
	if len(deletes) == 0 {
		return nil
	}
	all := &positions{codec: p.opts.Codec, byPath: make(map[string]*liveFile), hasVector: make(map[*liveFile]bool)}
	for _, file := range data {
		all.byPath[file.path] = file
	}
	var needed []*liveFile
	for _, file := range deletes {
		if !file.isVector {
			continue
		}
		target, err := all.target(file, file.referenced)
		if err != nil {
			return err
		}
		if target == nil {
			continue
		}
		if all.hasVector[target] {
			return fmt.Errorf("the Iceberg snapshot has two deletion vectors for %s, so the table's rows are undefined. Rewrite the table", target.Name)
		}
		all.hasVector[target] = true
		needed = append(needed, file)
	}
	for _, file := range deletes {
		if sequence, found := oldest[everyScope]; !file.isVector && found && sequence <= file.Sequence {
			needed = append(needed, file)
		}
	}
	return work.Each(ctx, lake.Requests, len(needed), func(ctx context.Context, i int) error {
		if needed[i].isVector {
			return all.readVector(ctx, needed[i])
		}
		return all.readFile(ctx, needed[i])
	})
}

// target gives the data file of a path, or nil if the deletes do not apply to it.
func (p *positions) target(deletes *liveFile, path string) (*liveFile, error) {
	data := p.byPath[path]
	switch {
	case data == nil || data.Sequence > deletes.Sequence:
		return nil, nil
	case data.Scope != deletes.Scope: // by the format they do not apply, and Java's reader goes by the path alone
		return nil, fmt.Errorf("%s deletes rows of %s, which is in another partition, and readers differ on whether those are gone. Rewrite the table", deletes.Name, data.Name)
	}
	return data, nil
}

func (p *positions) readVector(ctx context.Context, vector *liveFile) error {
	deleted, err := vector.ReadVector(ctx, vector.vectorOffset, vector.vectorSize, vector.Rows)
	if err != nil || deleted.IsEmpty() {
		return err
	}
	target := p.byPath[vector.referenced]
	if err := checkPosition(vector, target, int64(deleted.Maximum())); err != nil {
		return err
	}
	p.add(target, deleted)
	return nil
}

func (p *positions) readFile(ctx context.Context, deletes *liveFile) error {
	file, in, err := deletes.OpenParquet(ctx, p.codec)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	paths, err := openCursor(deletes, file, pathID, "file_path", mysqltext.TextValue, mysqltext.BytesValue)
	if err != nil {
		return err
	}
	numbers, err := openCursor(deletes, file, positionID, "pos", mysqltext.IntValue)
	if err != nil {
		return err
	}
	found := make(map[*liveFile]*roaring.Bitmap)
	// The rows are sorted by path, so the target seldom changes.
	var targetPath string
	var target *liveFile
	for range file.Rows() {
		if err := paths.advance(ctx); err != nil {
			return err
		}
		if err := numbers.advance(ctx); err != nil {
			return err
		}
		if string(paths.value.Bytes) != targetPath {
			targetPath = string(paths.value.Bytes)
			if target, err = p.target(deletes, targetPath); err != nil {
				return err
			}
		}
		if target == nil || p.hasVector[target] {
			continue
		}
		if err := checkPosition(deletes, target, numbers.value.Int); err != nil {
			return err
		}
		if found[target] == nil {
			found[target] = roaring.New()
		}
		found[target].Add(uint32(numbers.value.Int))
	}
	for target, deleted := range found {
		p.add(target, deleted)
	}
	return nil
}

func checkPosition(deletes, target *liveFile, position int64) error {
	if position < 0 || position >= target.Rows {
		return deletes.Damaged(diff.DamageUndecodable, "it deletes the row %d of %s, which has %d rows", position, target.Name, target.Rows)
	}
	if position > math.MaxUint32 {
		return limits.Exceeded(target.Name, math.MaxInt32, "rows")
	}
	return nil
}

func (p *positions) add(target *liveFile, deleted *roaring.Bitmap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if target.Deleted == nil {
		target.Deleted = deleted
		return
	}
	target.Deleted.Or(deleted)
}

// cursor steps through a column of position deletes, which has no NULL.
type cursor struct {
	file   *liveFile
	field  *parquet.Field
	column columnar.Column
	vector columnar.Vector
	row    int
	// value is valid until the next step.
	value mysqltext.Value
}

func openCursor(deletes *liveFile, file *parquet.Foreign, id int32, name string, kinds ...mysqltext.ValueKind) (*cursor, error) {
	at := slices.IndexFunc(file.Fields, func(f parquet.Field) bool { return f.ID == id || f.ID == 0 && f.Name == name })
	if at < 0 || file.Fields[at].IsNested() || !slices.Contains(kinds, file.Fields[at].Kind) {
		return nil, deletes.Damaged(diff.DamageUndecodable, "it does not have the column %s of position deletes", name)
	}
	column, err := file.Column(at, 0, file.Rows())
	if err != nil {
		return nil, deletes.Blame(err)
	}
	return &cursor{file: deletes, field: &file.Fields[at], column: column}, nil
}

func (c *cursor) advance(ctx context.Context) (err error) {
	if c.row == c.vector.Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		if c.vector, err = c.column(); err != nil {
			return c.file.Blame(err)
		}
		c.row = 0
	}
	if err := c.field.Load(&c.value, &c.vector, c.row); err != nil {
		return c.file.Blame(err)
	}
	if c.value.Kind == mysqltext.NullValue {
		return c.file.Damaged(diff.DamageUndecodable, "its column %s has a NULL", c.field.Name)
	}
	c.row++
	return nil
}
