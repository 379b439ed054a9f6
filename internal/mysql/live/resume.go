package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/spill"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/rows/overlay"
)

// Invariant: the rows that an earlier run kept and the parts that ReadRest gives
// are together the table at the position, each row once.
//
// A row that nothing has changed since the position is in the kept rows just if
// its range was finished. A changed row may be there or not, wherever its key
// lies. So every scan leaves those out, and each is restored unless it is found
// among the kept rows.

// mostRanges bounds a recorded division. A table that was cut into more is read from its start.
const mostRanges = 1 << 20

// Division is how a table's parts cut it into key ranges. Part i is range i, and any part after those is no range.
type Division struct {
	Ranges int   `json:"ranges"`
	Step   int64 `json:"step"`
	// Bounds are the cells of the key at which each range but the first begins, as far as they have been found.
	Bounds [][][]byte `json:"bounds"`
	Final  bool       `json:"final"`
}

// Division describes the parts that a table was last given. It holds for each of them that has been scanned.
func (v *View) Division(name rowproof.TableName) Division {
	r := v.tables[name].ranges.Load()
	if r == nil {
		return Division{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return Division{Ranges: r.count, Step: r.step, Bounds: slices.Clone(r.bounds), Final: r.final}
}

// WhyNotAt says why the view does not give all its tables as they were at the position that it was asked for, or gives "".
func (v *View) WhyNotAt(ctx context.Context) (string, error) {
	recorded := v.past.asked.Position
	if recorded.Server != v.log.server {
		return "it was taken from another server", nil
	}
	// These pass, or a grant mends them, while the log still has the position.
	if o := v.past.obstacle; o != nil && (o.Reason == diff.ReasonBinlogDenied || o.Reason == diff.ReasonBinlogUnreadable) {
		return "", fmt.Errorf("cannot resume yet: %s", o.Detail)
	}
	if err := v.checkReached(); err != nil {
		return err.Error(), nil //nolint:nilerr // it is the answer
	}
	for _, name := range v.names {
		relation, obstacle, err := v.Relate(ctx, recorded, name, nil)
		if err != nil {
			return "", err
		}
		if relation != history.Same || obstacle.Detail != "" {
			return fmt.Sprintf("%s cannot be rewound: %s", name, cmp.Or(obstacle.Detail, "the server has moved on")), nil
		}
	}
	return "", nil
}

// Kept is what an earlier run has read of a table, at the view's position.
type Kept struct {
	Division Division
	// Finished are the parts that it scanned to their end.
	Finished []int
	// Scan passes the text of each row that those gave.
	Scan func(ctx context.Context, visit func(text []byte) error) error
}

// ErrCannotContinue says that a table must be read from its start.
var ErrCannotContinue = errors.New("its finished parts cannot be told from the rest")

// ReadRest is like Read, but the parts leave out the rows that were kept. They have the same numbers as before.
func (v *View) ReadRest(name rowproof.TableName, kept Kept) ([]rowproof.Part, error) {
	t, err := v.table(name)
	if err != nil {
		return nil, err
	}
	r := newRanges(t)
	p := v.newPass(r, t.allColumns(), "")
	canContinue := v.shared
	if p.undo != nil {
		// A run looks for tears only when a table ends, so any DDL may have torn the kept ranges.
		canContinue = p.undo.HasPlainKey() && !v.past.window.SawDDL(binlog.Name(name))
	}
	if !canContinue || !t.transactional() || !r.follow(kept) {
		return nil, ErrCannotContinue
	}
	r.anySession = true
	t.ranges.Store(r)

	p.kept = make(map[int]bool)
	parts := p.parts()
	for _, i := range kept.Finished {
		if i < r.count {
			p.kept[i] = true
			parts[i].Size = 0
		}
	}
	if len(parts) > r.count {
		parts[r.count].Scan = func(ctx context.Context, emit func(rowproof.Row) error) error {
			opts := v.past.opts
			store := overlay.NewStore(opts.TempDir, cmp.Or(opts.Memory, spill.DefaultMemory)/int64(len(v.sessions)))
			defer store.Close()
			held := func(visit func([]byte) error) error { return kept.Scan(ctx, t.padTrailing(visit)) }
			return p.undo.RestoreOthers(ctx, store, held, asRows(emit))
		}
	}
	return t.moveTrailing(parts), nil
}

// follow takes over a recorded division. It reports whether that fits the table, and fixes each finished range.
func (r *ranges) follow(kept Kept) bool {
	d := kept.Division
	isUnsafe := func(bound [][]byte) bool { return !r.canBound(bound) }
	isOpen := func(i int) bool { return i < 0 || i < d.Ranges && !d.Final && len(d.Bounds) < min(i+1, d.Ranges-1) }
	switch {
	case len(r.key) == 0, d.Ranges < 2, d.Ranges > mostRanges, d.Step < 1, len(d.Bounds) >= d.Ranges:
		return false
	case slices.ContainsFunc(d.Bounds, isUnsafe), slices.ContainsFunc(kept.Finished, isOpen):
		return false
	}
	r.count, r.step = d.Ranges, d.Step
	r.bounds, r.final = slices.Clone(d.Bounds), d.Final
	return true
}
