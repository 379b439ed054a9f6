package iceberg

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/format/lake"
)

const noSnapshot = -1

type snapshot struct {
	ID           int64  `json:"snapshot-id"`
	Time         int64  `json:"timestamp-ms"`
	Schema       *int   `json:"schema-id"`
	ManifestList string `json:"manifest-list"`
	// Manifests stands in place of ManifestList in some tables of version 1.
	Manifests     []string `json:"manifests"`
	EncryptionKey string   `json:"key-id"`
	Summary       summary  `json:"summary"`
}

type summary struct {
	DataFiles        count `json:"total-data-files"`
	DeleteFiles      count `json:"total-delete-files"`
	AddedDataFiles   count `json:"added-data-files"`
	AddedDeleteFiles count `json:"added-delete-files"`
	Equalities       count `json:"total-equality-deletes"`
	AddedEqualities  count `json:"added-equality-deletes"`
}

// count is a number in a summary. A summary is optional free text, so anything else counts as 0.
type count int64

func (c *count) UnmarshalJSON(text []byte) error {
	if n, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64); err == nil {
		*c = count(n)
	}
	return nil
}

// choose gives a version's snapshot, which is nil for a table that has had no rows, and its schema.
func (m *metadata) choose(version lake.Version) (*snapshot, *schema, error) {
	chosen, err := m.chooseSnapshot(version)
	if err != nil {
		return nil, nil, err
	}
	// A change of schema makes no snapshot, so the current schema may be newer than the current snapshot's.
	schemaID := m.CurrentSchema
	if !version.IsCurrent() && chosen.Schema != nil {
		schemaID = chosen.Schema
	}
	if schemaID == nil {
		return nil, nil, m.unsound("it has no current schema")
	}
	at := slices.IndexFunc(m.Schemas, func(s schema) bool { return s.ID == *schemaID })
	if at < 0 {
		return nil, nil, m.unsound("it has no schema %d", *schemaID)
	}
	return chosen, &m.Schemas[at], nil
}

func (m *metadata) chooseSnapshot(version lake.Version) (*snapshot, error) {
	if version.IsCurrent() {
		return m.currentSnapshot()
	}
	id := version.Number
	if id == nil {
		id = m.currentAt(version.Time)
	}
	if id == nil {
		return nil, fmt.Errorf("the table has no Iceberg snapshot by %s. %s", version.Time.Format(time.RFC3339Nano), m.adviseOldest())
	}
	if found := m.findSnapshot(*id); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("the table has no Iceberg snapshot %d, which may have expired. %s", *id, m.adviseOldest())
}

// adviseOldest is the next step for a version that is gone.
func (m *metadata) adviseOldest() string {
	for _, entry := range m.SnapshotLog {
		if m.findSnapshot(entry.Snapshot) != nil {
			return fmt.Sprintf("To read the oldest that is left: --target-version %d", entry.Snapshot)
		}
	}
	return "Run again without --target-version"
}

func (m *metadata) currentSnapshot() (*snapshot, error) {
	id := int64(noSnapshot)
	if m.CurrentSnapshot != nil {
		id = *m.CurrentSnapshot
	}
	if main, found := m.Refs["main"]; found {
		if id != noSnapshot && id != main.Snapshot {
			return nil, m.unsound("its current snapshot is %d, and its main branch is at %d", id, main.Snapshot)
		}
		id = main.Snapshot
	}
	found := m.findSnapshot(id)
	if found == nil && id != noSnapshot {
		return nil, m.unsound("it does not list its current snapshot, %d", id)
	}
	return found, nil
}

// currentAt goes by the log, which knows of rollbacks and leaves out other branches.
func (m *metadata) currentAt(when time.Time) *int64 {
	for _, entry := range slices.Backward(m.SnapshotLog) {
		if !time.UnixMilli(entry.Time).After(when) {
			return &entry.Snapshot
		}
	}
	return nil
}

// commitTime is when a snapshot became the version that was asked for. A rollback makes an old one current, and is a commit.
func (m *metadata) commitTime(s *snapshot, version lake.Version) time.Time {
	millis := s.Time
	for _, entry := range m.SnapshotLog {
		isInTime := version.IsCurrent() || version.Number == nil && !time.UnixMilli(entry.Time).After(version.Time)
		if entry.Snapshot == s.ID && isInTime {
			millis = max(millis, entry.Time)
		}
	}
	return time.UnixMilli(millis).UTC()
}

func (m *metadata) findSnapshot(id int64) *snapshot {
	at := slices.IndexFunc(m.Snapshots, func(s snapshot) bool { return s.ID == id })
	if at < 0 {
		return nil
	}
	return &m.Snapshots[at]
}

// hadEqualityDeletes is true also after a compaction has removed them, for as long as a snapshot remembers.
func (m *metadata) hadEqualityDeletes() bool {
	return slices.ContainsFunc(m.Snapshots, func(s snapshot) bool { return s.Summary.Equalities > 0 || s.Summary.AddedEqualities > 0 })
}
