package rewind

import (
	"cmp"
	"slices"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/rows/overlay"
)

// Each change to a row is recorded as the version that it replaced: the row's
// before-image, or that the key was absent. A key's first version is the row at the target.
//
// Invariant: only versions that a committed change replaced reach the overlay's
// rule. The log can hold a change and then its rollback, and by then the record
// may be on disk, so its number is noted here and the record is dropped later.

// span is the records from one number up to another.
type span struct{ from, to uint64 }

// spans is a set of records. Call merge before has.
type spans []span

func (s *spans) add(records span) {
	if records.from < records.to {
		*s = append(*s, records)
	}
}

// merge sorts the spans, and joins those that touch.
func (s *spans) merge() {
	slices.SortFunc(*s, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var merged spans
	for _, next := range *s {
		if last := len(merged) - 1; last >= 0 && next.from <= merged[last].to {
			merged[last].to = max(merged[last].to, next.to)
		} else {
			merged = append(merged, next)
		}
	}
	*s = merged
}

func (s *spans) has(record uint64) bool {
	at, _ := slices.BinarySearchFunc(*s, record, func(s span, n uint64) int { return cmp.Compare(s.to, n+1) })
	return at < len(*s) && (*s)[at].from <= record
}

// rollbacks are the records of changes that did not take effect.
type rollbacks struct {
	// cancelled were rolled back, whole or to a savepoint.
	cancelled spans
	// unapplied are of XA transactions that were prepared and did not commit.
	unapplied spans
}

// voids reports whether a record of a table does not count.
func (r *rollbacks) voids(t *watched, record uint64) bool {
	if !t.Transactional {
		return false
	}
	// A prepared transaction holds its rows' locks, so a key's version is right
	// whatever becomes of it. Only counts of copies would be wrong.
	return r.cancelled.has(record) || t.undo.keyless && r.unapplied.has(record)
}

// committedVersions is a table's [overlay.Rule]. It passes the records that count on to another.
type committedVersions struct {
	table     *watched
	rollbacks *rollbacks
	next      overlay.Rule
	// touched is set once the present key has had a record that counts.
	touched bool
}

func newRule(t *watched, rollbacks *rollbacks) overlay.Rule {
	rule := &committedVersions{table: t, rollbacks: rollbacks, next: &overlay.First{}}
	if t.undo.keyless {
		rule.next = &overlay.Net{}
	}
	return rule
}

// Take implements [overlay.Rule]. A note is a write by a late transaction, one that the target includes.
func (c *committedVersions) Take(out *overlay.Output, record overlay.Record) error {
	t := c.table
	if t.obstacle != nil || c.rollbacks.voids(t, record.Number) {
		return nil
	}
	if record.Kind != overlay.Note {
		c.touched = true
		return c.next.Take(out, record)
	}
	if c.touched {
		keep(&t.obstacle, diff.ReasonBinlogOrder, "this server logged two changes to one row in another order than the position needs, so the table never stood there. "+
			"Use the server that the position came from, with binlog_order_commits=ON")
	}
	return nil
}

// EndKey implements [overlay.Rule].
func (c *committedVersions) EndKey(out *overlay.Output) error {
	c.touched = false
	return c.next.EndKey(out)
}
