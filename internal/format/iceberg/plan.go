package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/store"
)

const (
	// mostKeptBytes bounds the paths and partitions of one snapshot, which a small compressed file could make huge.
	mostKeptBytes = 1 << 30
	// A bucket takes two requests to describe a file. For so many manifests, listing their folder takes fewer.
	manyManifests = 4 * lake.Requests
)

// planner reads one snapshot.
type planner struct {
	table *metadata
	opts  lake.Options
	root  store.Path
	// written is where the metadata says that root is, or "".
	written  string
	location *lake.Location
	fields   map[int32]*lineage
	specs    map[int32]*partitioning

	keptFiles, keptBytes atomic.Int64
}

func planTable(ctx context.Context, table *metadata, root store.Path, written string, opts lake.Options) (*lake.Plan, error) {
	chosen, schema, err := table.choose(opts.Version)
	if err != nil {
		return nil, err
	}
	if err := table.checkSchema(schema); err != nil {
		return nil, err
	}
	p, err := newPlanner(table, schema, root, written, opts)
	if err != nil {
		return nil, err
	}
	plan := &lake.Plan{
		Format:    formatName,
		Committed: time.UnixMilli(table.Updated).UTC(),
		Root:      p.root,
		Columns:   table.columns(schema.Fields),
		Key:       schema.key(),
		Merged:    table.hadEqualityDeletes(),
	}
	if chosen == nil {
		return plan, nil
	}
	plan.Version = strconv.FormatInt(chosen.ID, 10)
	plan.Committed = table.commitTime(chosen, opts.Version)
	if err := p.addFiles(ctx, plan, chosen); err != nil {
		return nil, err
	}
	return plan, nil
}

func newPlanner(table *metadata, read *schema, root store.Path, written string, opts lake.Options) (p *planner, err error) {
	p = &planner{
		table:   table,
		opts:    opts,
		root:    root.Fresh(), // the caller's listings may be older than the metadata
		written: written,
		fields:  table.allFields(read),
		specs:   make(map[int32]*partitioning),
	}
	for _, spec := range table.Specs {
		p.specs[spec.ID] = newPartitioning(spec, p.fields)
	}
	p.location, err = lake.NewLocation(p.root, written, opts)
	return p, err
}

// keep counts a file that the snapshot names, and the bytes that it takes to describe.
func (p *planner) keep(bytes int) error {
	if p.keptFiles.Add(1) > limits.List {
		return limits.Exceeded("its snapshot", limits.List, "files")
	}
	if p.keptBytes.Add(int64(bytes)) > mostKeptBytes {
		return limits.Exceeded("the Iceberg snapshot's list of files", mostKeptBytes, "bytes")
	}
	return nil
}

func (p *planner) addFiles(ctx context.Context, plan *lake.Plan, s *snapshot) error {
	manifests, list, err := p.listManifests(ctx, s)
	if err != nil {
		return err
	}
	files, err := p.readManifests(ctx, manifests)
	if err != nil {
		return err
	}
	var byContent [contentEqualities + 1][]*liveFile
	for _, file := range files {
		byContent[file.content] = append(byContent[file.content], file)
	}
	data := byContent[contentRows]
	if err := checkTotals(list, s.Summary, len(data), len(files)-len(data)); err != nil {
		return err
	}
	for i := 1; i < len(data); i++ {
		if data[i].Name == data[i-1].Name {
			return fmt.Errorf("the Iceberg snapshot lists %s twice, so the table's rows are undefined. Rewrite the table", data[i].Name)
		}
	}
	oldest := oldestInScopes(data)
	if err := p.applyPositions(ctx, data, byContent[contentPositions], oldest); err != nil {
		return err
	}
	if plan.Equalities, err = p.equalities(byContent[contentEqualities], oldest); err != nil {
		return err
	}
	plan.Merged = plan.Merged || len(byContent[contentEqualities]) > 0
	for _, file := range data {
		plan.Files = append(plan.Files, file.File)
	}
	return nil
}

// readManifests gives the live files, by name.
func (p *planner) readManifests(ctx context.Context, manifests []manifest) ([]*liveFile, error) {
	// The listing is made on a path of its own, so that the plan's root has seen nothing that a commit replaces.
	root := p.root.Fresh()
	if len(manifests) >= manyManifests {
		if _, err := root.Join(metadataFolder).List(ctx); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	location, err := lake.NewLocation(root, p.written, p.opts)
	if err != nil {
		return nil, err
	}
	listed := make([][]liveFile, len(manifests))
	err = work.Each(ctx, lake.Requests, len(manifests), func(ctx context.Context, i int) (err error) {
		listed[i], err = p.readManifest(ctx, location, &manifests[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	var files []*liveFile
	for _, some := range listed {
		for i := range some {
			files = append(files, &some[i])
		}
	}
	slices.SortStableFunc(files, func(a, b *liveFile) int { return cmp.Compare(a.Name, b.Name) })
	return files, nil
}

// everyScope is the scope of equality deletes that apply to all partitions.
const everyScope = ""

// oldestInScopes gives the lowest sequence number of the data files in each scope. Older deletes need not be read.
func oldestInScopes(data []*liveFile) map[string]int64 {
	oldest := make(map[string]int64)
	for _, file := range data {
		for _, scope := range []string{file.Scope, everyScope} {
			if sequence, found := oldest[scope]; !found || file.Sequence < sequence {
				oldest[scope] = file.Sequence
			}
		}
	}
	return oldest
}
