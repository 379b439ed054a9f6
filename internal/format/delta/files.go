package delta

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/store"
)

// mostVectorBytes bounds all of a table's deletion vectors, which the plan holds.
const mostVectorBytes = 1 << 30

// planFiles places the live files, and gives each its partition values and its deleted rows.
func planFiles(ctx context.Context, root store.Path, live map[fileKey]*dataFile, s *schema, opts lake.Options) ([]lake.File, error) {
	location, err := lake.NewLocation(root, "", opts)
	if err != nil {
		return nil, err
	}
	adds := slices.SortedFunc(maps.Values(live), func(a, b *dataFile) int { return cmp.Compare(a.Path, b.Path) })
	files := make([]lake.File, len(adds))
	partitions := partitioner{columns: s.partitions, known: make(map[string]partition)}
	placed := make(map[string]bool, len(adds))
	for i, add := range adds {
		file := &files[i]
		if file.Stored, err = placeFile(add, location); err != nil {
			return nil, err
		}
		address := file.Place.String()
		if placed[address] {
			return nil, fmt.Errorf("the Delta log has %s twice among the table's files, so the table's rows are undefined. Write the table again", file.Name)
		}
		placed[address] = true
		if file.Partition, err = partitions.partitionOf(add); err != nil {
			return nil, err
		}
	}
	return files, loadVectors(ctx, files, adds, location)
}

func placeFile(add *dataFile, location *lake.Location) (lake.Stored, error) {
	if add.contested {
		return lake.Stored{}, fmt.Errorf("%s both adds and removes %s, so the table's rows are undefined. Write the table again", add.origin.Name, add.Path)
	}
	stored, err := location.Find(add.Path)
	stored.Size = *add.Size
	if add.Stats.known {
		stored.Rows = add.Stats.rows
	}
	return stored, err
}

func loadVectors(ctx context.Context, files []lake.File, adds []*dataFile, location *lake.Location) error {
	var withVector []int
	var bytes int64
	for i, add := range adds {
		if add.Vector == nil {
			continue
		}
		if add.Vector.Size > mostVectorBytes-bytes {
			return limits.Exceeded("the table", mostVectorBytes, "bytes of deletion vectors")
		}
		bytes += max(add.Vector.Size, 0)
		withVector = append(withVector, i)
	}
	return work.Each(ctx, lake.Requests, len(withVector), func(ctx context.Context, n int) (err error) {
		i := withVector[n]
		files[i].Deleted, err = readVector(ctx, adds[i], location)
		return err
	})
}
