package iceberg

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/store"
)

const (
	lastFormatVersion = 3
	gzipMagic         = "\x1f\x8b"
)

var errEncrypted = errors.New("the table uses Iceberg's encryption, which rowproof does not read. Export the table as plain Parquet")

// metadata is what we need of a table's metadata file.
type metadata struct {
	FormatVersion int    `json:"format-version"`
	Location      string `json:"location"`
	Updated       int64  `json:"last-updated-ms"`

	Schemas       []schema        `json:"schemas"`
	CurrentSchema *int            `json:"current-schema-id"`
	Specs         []partitionSpec `json:"partition-specs"`
	// Version 1 may have one schema and one spec in place of the lists.
	OnlySchema *schema          `json:"schema"`
	OnlySpec   []partitionField `json:"partition-spec"`

	Snapshots       []snapshot `json:"snapshots"`
	CurrentSnapshot *int64     `json:"current-snapshot-id"`
	Refs            map[string]struct {
		Snapshot int64 `json:"snapshot-id"`
	} `json:"refs"`
	SnapshotLog []struct {
		Snapshot int64 `json:"snapshot-id"`
		Time     int64 `json:"timestamp-ms"`
	} `json:"snapshot-log"`

	Properties struct {
		NameMapping   string `json:"schema.name-mapping.default"`
		MetadataPath  string `json:"write.metadata.path"`
		EncryptionKey string `json:"encryption.key-id"`
	} `json:"properties"`

	// file is what a report blames for a fault in the metadata.
	file    lake.Stored
	mapping nameMapping
}

func readMetadata(ctx context.Context, root store.Path, name string) (*metadata, error) {
	file := lake.Stored{Place: root.Fresh().Join(name), Name: name, Size: -1, Rows: -1}
	content, err := readWhole(ctx, &file)
	if err != nil {
		return nil, err
	}
	return parseMetadata(content, file)
}

// readWhole reads a file of metadata, which must have its recorded size.
func readWhole(ctx context.Context, file *lake.Stored) ([]byte, error) {
	in, size, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	if size > limits.Manifest {
		return nil, limits.Exceeded(file.Name, limits.Manifest, "bytes")
	}
	content := make([]byte, size)
	_, err = io.ReadFull(io.NewSectionReader(in, 0, size), content)
	return content, err
}

func parseMetadata(content []byte, file lake.Stored) (*metadata, error) {
	m := &metadata{file: file}
	content, err := decompress(content)
	if err != nil {
		return nil, m.unsound("%v", err)
	}
	if len(content) > limits.Manifest {
		return nil, limits.Exceeded(file.Name, limits.Manifest, "bytes")
	}
	if err := limits.CheckJSON(content); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	err = json.Unmarshal(content, m)
	switch {
	case m.FormatVersion > lastFormatVersion: // first, since a later version may give a field another shape
		return nil, fmt.Errorf("the table has Iceberg's format-version %d, and rowproof reads 1 to %d. Export the table as plain Parquet", m.FormatVersion, lastFormatVersion)
	case err != nil:
		return nil, m.unsound("%v", err)
	case m.FormatVersion < 1:
		return nil, m.unsound("it has no format-version")
	case m.Properties.EncryptionKey != "":
		return nil, errEncrypted
	}
	if m.mapping, err = parseNameMapping(m.Properties.NameMapping); err != nil {
		return nil, m.unsound("its name mapping: %v", err)
	}
	m.upgrade()
	return m, nil
}

// decompress stops one byte past the limit. It returns plain text as it is.
func decompress(content []byte) ([]byte, error) {
	if !bytes.HasPrefix(content, []byte(gzipMagic)) {
		return content, nil
	}
	plain, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(plain, limits.Manifest+1))
}

// upgrade fills in what version 1 may leave out.
func (m *metadata) upgrade() {
	if m.OnlySchema != nil && len(m.Schemas) == 0 {
		m.Schemas = []schema{*m.OnlySchema}
	}
	if m.OnlySchema != nil && m.CurrentSchema == nil {
		m.CurrentSchema = &m.OnlySchema.ID
	}
	if m.FormatVersion == 1 && len(m.Specs) == 0 {
		m.Specs = []partitionSpec{{Fields: m.OnlySpec}}
	}
	for _, spec := range m.Specs {
		for i := range spec.Fields {
			if spec.Fields[i].ID == 0 {
				spec.Fields[i].ID = firstPartitionID + i
			}
		}
	}
}

func (m *metadata) unsound(format string, args ...any) error {
	return m.file.Damaged(diff.DamageUndecodable, format, args...)
}

// keepsMetadataApart reports whether its metadata is written elsewhere than in the table's own folder for it.
func (m *metadata) keepsMetadataApart() bool {
	plain := func(uri string) string { return strings.TrimRight(lake.PlainAddress(uri), "/") }
	return m.Properties.MetadataPath != "" && plain(m.Properties.MetadataPath) != plain(m.Location)+"/"+metadataFolder
}
