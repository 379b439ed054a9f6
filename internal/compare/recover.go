package compare

import (
	"context"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/compare/buckets"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// recoverRows gives a survey of only the rows that differ, if the first
// pass's sketches hold them all and they are all that tier 2 needs. Otherwise it gives whole.
func (c *comparison) recoverRows(ctx context.Context, whole *buckets.Survey) (*buckets.Survey, error) {
	from, to := c.streams[source].sketch, c.streams[target].sketch
	if from == nil || to == nil || !c.isUnique(source) && !c.isUnique(target) {
		return whole, nil
	}
	only, ok := from.Difference(to)
	if !ok {
		return whole, nil
	}
	var streams [2]*stream
	keys := [2]map[buckets.Hash]bool{{}, {}}
	for side, texts := range only {
		// They are rows as a report shows them: in the order of the pairs, and past the filter.
		shown := &reading{types: make([]mysqltext.Type, len(c.pairs)), whole: true}
		rows := make(columnar.Held, len(texts))
		streams[side] = &stream{plan: c.plan, reading: shown, side: side, passes: 1, merged: true}
		h := streams[side].newHasher()
		for i, text := range texts {
			if _, err := h.load(rowproof.Row{Text: text}); err != nil {
				return nil, err
			}
			if rows[i].Text = text; h.keyed {
				keys[side][h.key] = true
			} else if side == target { // it may be a copy of a row that both have, which the report counts
				return whole, nil
			}
		}
		shown.parts = []rowproof.Part{rows.Part()}
	}
	// Where a side may repeat a key, a row that seems to be its own may be a second copy.
	for side := range keys {
		for key := range keys[side] {
			if !c.isUnique(side) && !keys[1-side][key] {
				return whole, nil
			}
		}
	}
	part, err := buckets.Start(ctx, streams[source], streams[target], 1)
	if err != nil || !part.Explains(whole) {
		return whole, err
	}
	return part, nil
}

// isUnique reports whether a side is known to hold no key twice, as keys are compared.
func (c *comparison) isUnique(side int) bool { return c.enforced(side) || c.streams[side].ordered }

// enforced reports whether that is known before any row is read.
func (p *plan) enforced(side int) bool {
	var key []string
	for _, i := range p.keys {
		c := p.pairs[i]
		declared := p.sides[side].Table.Columns[c.index[side]].Type
		if c.lossy || c.types[side].MayPrintAlike(declared) {
			return false
		}
		key = append(key, c.Name)
	}
	s := &p.sides[side]
	return len(key) == 0 || s.Unique && len(s.Table.Key) > 0 && !slices.ContainsFunc(s.Table.Key, func(name string) bool { return indexOf(key, name) < 0 })
}
