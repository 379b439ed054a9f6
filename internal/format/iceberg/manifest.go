package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/lake"
)

// The statuses of an entry.
const (
	statusExisting = 0
	statusAdded    = 1
	statusDeleted  = 2
)

// What a file holds.
const (
	contentRows       = 0
	contentPositions  = 1
	contentEqualities = 2
)

const partitionID = 102

// entry is a manifest's record.
type entry struct {
	Status   int32  `avro:"status"`
	Sequence *int64 `avro:"sequence_number"`
	File     struct {
		Content      int32          `avro:"content"`
		Path         string         `avro:"file_path"`
		Format       string         `avro:"file_format"`
		Partition    map[string]any `avro:"partition"`
		Rows         int64          `avro:"record_count"`
		Size         int64          `avro:"file_size_in_bytes"`
		KeyMetadata  []byte         `avro:"key_metadata"`
		EqualityIDs  []int32        `avro:"equality_ids"`
		Referenced   string         `avro:"referenced_data_file"`
		VectorOffset int64          `avro:"content_offset"`
		VectorSize   int64          `avro:"content_size_in_bytes"`
	} `avro:"data_file"`
}

func entryFields() []avroField {
	return []avroField{
		{id: 0, name: "status", required: true},
		{id: 3, name: "sequence_number"},
		{id: 2, name: "data_file", required: true, members: []avroField{
			{id: 134, name: "content"},
			{id: 100, name: "file_path", required: true},
			{id: 101, name: "file_format", required: true},
			{id: partitionID, name: "partition"},
			{id: 103, name: "record_count", required: true},
			{id: 104, name: "file_size_in_bytes", required: true},
			{id: 131, name: "key_metadata"},
			{id: 135, name: "equality_ids"},
			{id: 143, name: "referenced_data_file"},
			{id: 144, name: "content_offset"},
			{id: 145, name: "content_size_in_bytes"},
		}},
	}
}

// liveFile is a file of rows or of deletes that belongs to the snapshot.
type liveFile struct {
	lake.File
	content int32
	// path is as the writer spelled it. Deletes name a file so, also in a table that has been copied.
	path string
	// unpartitioned is set if its spec has no fields.
	unpartitioned bool
	equalityIDs   []int32
	// referenced, if set, is the path of the only file that it deletes from.
	referenced string
	// A deletion vector is a stretch of its file, and Rows counts only that stretch's.
	isVector                 bool
	vectorOffset, vectorSize int64
}

func (p *planner) readManifest(ctx context.Context, location *lake.Location, m *manifest) ([]liveFile, error) {
	stored, err := location.Find(m.Path)
	if err != nil {
		return nil, err
	}
	if m.Length != nil {
		stored.Size = *m.Length
	}
	content, err := readWhole(ctx, &stored)
	if err != nil {
		return nil, err
	}
	return p.parseManifest(ctx, m, &stored, content)
}

func (p *planner) parseManifest(ctx context.Context, m *manifest, stored *lake.Stored, content []byte) ([]liveFile, error) {
	file, err := openAvro(stored, content, entryFields())
	if err != nil {
		return nil, err
	}
	spec := p.partitioningOf(m, file)
	var files []liveFile
	err = eachRecord(ctx, file, func(e *entry) error {
		if e.Status == statusDeleted {
			return nil
		}
		if spec == nil {
			return file.Damaged(diff.DamageUndecodable, "the table does not have its partition spec")
		}
		live, err := describe(e, m, spec)
		if err != nil {
			return file.Damaged(diff.DamageUndecodable, "%v", err)
		}
		if err := p.locate(e, &live); err != nil {
			return err
		}
		files = append(files, live)
		return p.keep(len(live.path) + len(live.referenced) + len(live.Scope) + 4*len(live.equalityIDs))
	})
	if err != nil {
		return nil, err
	}
	if m.Added != nil && m.Existing != nil && *m.Added+*m.Existing != int64(len(files)) {
		return nil, file.Damaged(diff.DamageAltered, "it has %d live files, and the manifest list says %d", len(files), *m.Added+*m.Existing)
	}
	return files, nil
}

// partitioningOf gives nil if the table has no such spec. With no manifest list, only the manifest's header names it.
func (p *planner) partitioningOf(m *manifest, file *avroFile) *partitioning {
	if m.Spec != nil {
		return p.specs[*m.Spec]
	}
	id, err := strconv.ParseInt(cmp.Or(string(file.reader.Metadata()["partition-spec-id"]), "0"), 10, 32)
	if err != nil {
		return nil
	}
	return p.specs[int32(id)]
}

// describe fails for an entry that is not sound.
func describe(e *entry, m *manifest, spec *partitioning) (live liveFile, err error) {
	f := &e.File
	live = liveFile{
		content:       f.Content,
		path:          f.Path,
		unpartitioned: len(spec.parts) == 0,
		equalityIDs:   f.EqualityIDs,
		referenced:    f.Referenced,
		isVector:      f.Content == contentPositions && strings.EqualFold(f.Format, "puffin"),
		vectorOffset:  f.VectorOffset,
		vectorSize:    f.VectorSize,
	}
	// A new entry takes its manifest's number. In version 1 there are none, and all count as 0.
	live.Sequence = m.Sequence
	if e.Sequence != nil {
		live.Sequence = *e.Sequence
	}
	switch {
	case e.Status != statusExisting && e.Status != statusAdded:
		return live, fmt.Errorf("%s has the status %d", f.Path, e.Status)
	case f.Content < contentRows || f.Content > contentEqualities:
		return live, fmt.Errorf("%s has the content %d", f.Path, f.Content)
	case live.Sequence < 0, e.Sequence == nil && e.Status == statusExisting && m.Sequence != 0:
		return live, fmt.Errorf("%s has no sequence number", f.Path)
	case f.Path == "" || f.Rows < 0 || f.Size < 0:
		return live, fmt.Errorf("the file %q has %d rows and %d bytes", f.Path, f.Rows, f.Size)
	case f.Content == contentEqualities && len(f.EqualityIDs) == 0:
		return live, fmt.Errorf("the equality deletes in %s name no columns", f.Path)
	case live.isVector && f.Referenced == "":
		return live, fmt.Errorf("the deletion vector in %s names no data file", f.Path)
	}
	live.Scope, live.Partition, err = spec.read(f.Partition)
	return live, err
}

// locate sets the file's place, and fails for a file that we cannot or may not read.
func (p *planner) locate(e *entry, live *liveFile) (err error) {
	if len(e.File.KeyMetadata) > 0 {
		return errEncrypted
	}
	if live.Stored, err = p.location.Find(e.File.Path); err != nil {
		return err
	}
	live.MayBeResized = live.content == contentRows
	if !live.isVector && !strings.EqualFold(e.File.Format, "parquet") {
		return fmt.Errorf("%s is in the format %s, and rowproof reads only Parquet. Rewrite the table's files as Parquet", live.Name, strings.ToUpper(e.File.Format))
	}
	live.Size, live.Rows = e.File.Size, e.File.Rows
	return nil
}
