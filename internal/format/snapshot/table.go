package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
)

// table is one of a manifest's.
type table struct {
	snapshot *Snapshot
	listed   *baseline.Table
	// known is the evidence of the manifest, the folder's listing and one footer.
	known rows.Evidence
}

// Table implements [rows.View].
func (s *Snapshot) Table(ctx context.Context, name rowproof.TableName) (rows.Table, error) {
	listed := s.listed[name]
	known := rows.Evidence{
		Position: s.positionOf(listed),
		Caveats:  listed.Caveats,
		Damage:   slices.Clone(s.extra[folderOf(listed)]),
	}
	footer, checked := s.footers[name]
	if !checked {
		footer.contradiction, footer.err = s.contradiction(ctx, listed)
	}
	if footer.err != nil {
		return nil, footer.err
	}
	if footer.contradiction != "" {
		known.Damage = append(known.Damage, diff.FileReport{Path: layout.ManifestName, Damage: diff.DamageAltered, Detail: footer.contradiction})
	}
	return &table{snapshot: s, listed: listed, known: known}, nil
}

func (t *table) Describe() rows.Description {
	fromServer := t.snapshot.manifest.Origin == baseline.OriginLive
	d := rows.Description{
		Table:    t.listed.Table,
		Threads:  t.snapshot.opts.Threads,
		Narrows:  true,
		Unique:   fromServer,
		Float6:   !fromServer,
		Recorded: &diff.Totals{Rows: t.listed.Rows, Digest: t.listed.Digest},
		Evidence: t.known,
	}
	for _, f := range t.listed.Files {
		d.Size += f.Bytes
	}
	return d
}

func (t *table) Parts(_ context.Context, selection rows.Selection) ([]rowproof.Part, error) {
	narrowed := &selection
	if selection.IsWhole() {
		narrowed = nil
	}
	return t.snapshot.slots.Limit(t.snapshot.parts(t.listed, narrowed)), nil
}

func (t *table) ByColumn() *columnar.Table { return t.snapshot.byColumn(t.listed) }

// Finish compares the rows, if all were decoded, with the manifest.
func (t *table) Finish(_ context.Context, decoded *rowsum.Sum) (rows.Evidence, error) {
	evidence := t.known
	switch tag := rowsum.TagOf(t.listed.Digest); {
	case decoded == nil:
	case tag != rowsum.Tag:
		evidence.Fault.Reason = diff.ReasonDigestVersion
		evidence.Fault.Detail = fmt.Sprintf("the manifest's digest is %s, and this rowproof knows %s. Upgrade rowproof",
			strings.TrimSuffix(tag, ":"), strings.TrimSuffix(rowsum.Tag, ":"))
	case decoded.Count() != t.listed.Rows || decoded.Digest() != t.listed.Digest:
		evidence.Fault.Reason = diff.ReasonDigestDiffers
		evidence.Fault.Detail = fmt.Sprintf("the files decode to %s, and the manifest says %s. Take a new snapshot",
			decoded.Digest(), t.listed.Digest)
	}
	return evidence, nil
}
