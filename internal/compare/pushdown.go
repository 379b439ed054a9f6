package compare

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare/pushdown"
	"github.com/rowproof/rowproof/internal/compare/rule"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// hashing is how both sides' rows get the hash that engines can work out.
type hashing struct {
	forms []dialect.Form
	// twins are the pairs, with just the steps that the SQL has.
	twins  []*pair
	sample dialect.Sample
	// engines is nil for a side that is hashed here.
	engines [2]*pushdown.Engine
	// unalike are the columns in which equal values may hash apart.
	unalike []string
}

// reserve has each engine keep its rows fit for hashing, or fails with the reason that they must be streamed.
// A rewound side is hashed here, if the other side is one for which pushdown is wanted.
func (h *hashing) reserve(ctx context.Context, wanted [2]bool) error {
	isRewound := func(e *pushdown.Engine) bool { return e != nil && e.Rewound }
	for side, engine := range h.engines {
		if other := h.engines[1-side]; isRewound(engine) && (other == nil || isRewound(other) || !wanted[1-side]) {
			return rows.ErrRewound
		}
	}
	for side, engine := range h.engines {
		var err error
		switch {
		case isRewound(engine):
			err = rows.ErrRewound
		case engine != nil && engine.Reserve != nil:
			err = engine.Reserve(ctx)
		}
		if errors.Is(err, rows.ErrRewound) && h.engines[1-side] != nil && wanted[1-side] {
			h.engines[side] = nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// wantsPushdown says for which sides it is wanted. It also says why, unless the user chose.
func (p *plan) wantsPushdown(ctx context.Context) (wanted [2]bool, why string) {
	if choice := cmp.Or(p.opts.Pushdown, diff.PushdownAuto); choice != diff.PushdownAuto {
		return [2]bool{choice == diff.PushdownOn, choice == diff.PushdownOn}, ""
	}
	for side, s := range p.sides {
		if s.remote != nil && s.remote.Pays != nil {
			pays := s.remote.Pays(ctx)
			wanted[side], why = pays != "", cmp.Or(why, pays)
		}
	}
	return wanted, why
}

// planHashing fails with the reason that the rows must be streamed.
func (c *comparison) planHashing() (*hashing, error) {
	if c.opts.Normalize != nil {
		return nil, errors.New("a hook in Go rewrites the values")
	}
	if c.undecided != nil {
		return nil, errors.New("some keys are left out, since their last changes tie")
	}
	if c.pending != nil && c.opts.Sample < 1 {
		return nil, errors.New("a sample that is checked against the binlog must be drawn by rowproof")
	}
	h := &hashing{}
	var rules [][]dialect.Rule
	for i, column := range c.pairs {
		form, own, alike, err := column.hashedAs()
		if err != nil {
			return nil, err
		}
		// A row that only one side's sample held would be a false alarm.
		if !alike && c.opts.Sample < 1 && (len(c.keys) == 0 || slices.Contains(c.keys, i)) {
			return nil, fmt.Errorf("column %s chooses the sample, and its equal values may hash apart", column.Name)
		}
		// The keys that it repeats could be in two buckets, and would not be counted.
		if !alike && column.lossy && slices.Contains(c.keys, i) {
			return nil, fmt.Errorf("column %s is in the key, and its equal values may hash apart", column.Name)
		}
		if h.forms, h.twins, rules = append(h.forms, form), append(h.twins, column.twin(form)), append(rules, own); !alike && (form != dialect.FloatForm || column.bridge != nil) {
			h.unalike = append(h.unalike, column.Name)
		}
	}
	if c.opts.Sample < 1 {
		seed := xxh3.Hash(binary.LittleEndian.AppendUint64(nil, c.opts.Seed))
		h.sample = dialect.Sample{Offset: seed >> (64 - dialect.NumberBits), Width: max(uint64(math.Ldexp(c.opts.Sample, dialect.NumberBits)), 1)}
	}
	var failure error
	for side, s := range c.sides {
		if s.remote == nil {
			continue
		}
		queries, err := c.queries(side, h, rules)
		if failure = cmp.Or(failure, err); err == nil {
			h.engines[side] = &pushdown.Engine{Remote: s.remote, Queries: queries, Where: c.filterFor(side), Traffic: &c.traffic}
		} else if !s.remote.InProcess {
			return nil, err
		}
	}
	if h.engines == [2]*pushdown.Engine{} {
		return nil, failure
	}
	return h, nil
}

func (c *comparison) queries(side int, h *hashing, rules [][]dialect.Rule) (*dialect.Queries, error) {
	remote, r := c.sides[side].remote, c.streams[side].reading
	if remote.Obstacle != "" {
		return nil, errors.New(remote.Obstacle)
	}
	spec := dialect.Spec{Key: c.keys, Sample: h.sample}
	for i, column := range c.pairs {
		spec.Fields = append(spec.Fields, dialect.Field{Column: remote.Columns[column.index[side]], Form: h.forms[i], Rules: rules[i]})
	}
	if r.filter != nil {
		var columns []dialect.Column
		for _, i := range r.columns {
			columns = append(columns, remote.Columns[i])
		}
		var exact bool
		if spec.Condition, exact = remote.Dialect.Condition(r.filter, columns); !exact {
			return nil, fmt.Errorf("%s cannot apply the filter just as rowproof does", remote.Dialect.Title)
		}
	}
	return remote.Dialect.Queries(spec)
}

// hashedAs gives the column's form and rules. alike is false if equal values may still hash apart.
func (c *pair) hashedAs() (form dialect.Form, rules []dialect.Rule, alike bool, err error) {
	if c.mask != nil {
		return 0, nil, false, fmt.Errorf("column %s is masked, and only rowproof can compute its hashes", c.Name)
	}
	from, to := dialect.FromMySQL(c.types[source]), dialect.FromMySQL(c.types[target])
	form, ok := dialect.SharedForm(from, to, c.foreign)
	if c.bridge != nil && c.bridge.unhashable {
		return 0, nil, false, fmt.Errorf("column %s is a SET on one side and an array on the other, so the two engines cannot hash it alike", c.Name)
	}
	if !ok {
		return 0, nil, false, fmt.Errorf("column %s is %s in the source and %s in the target, so the two engines cannot hash it alike", c.Name, from.Base, to.Base)
	}
	alike = c.bridge == nil && form != dialect.FloatForm && (from.Textual() == to.Textual() || form == dialect.TextForm || form == dialect.BytesForm)
	for _, applied := range c.rules {
		switch applied.Name {
		case rule.JSON: // Go applies it to the rows whose texts differ
			alike = false
			continue
		case rule.UUID:
			if form == dialect.BytesForm {
				form = dialect.TextForm
			}
		case rule.Round, rule.TimePrecision: // either can leave a sign on zero
			alike = alike && from.Dated()
		}
		rules = append(rules, dialect.Rule{Name: applied.Name, Digits: applied.Digits})
	}
	switch {
	case form == dialect.BytesForm || !c.either(mayNotConvert):
	case from.Charset == to.Charset && rules == nil:
		form = dialect.BytesForm
	case c.either(hasUnknownCharset):
		return 0, nil, false, fmt.Errorf("column %s has a character set that rowproof does not know", c.Name)
	default:
		alike = false
	}
	return form, rules, alike, nil
}

// mayNotConvert reports whether some text of the type has no Unicode form on the server.
func mayNotConvert(t *mysqltext.Type) bool {
	return t.Charset != "" && t.Charset != "latin1" && !mysqltext.IsUTF8(t.Charset)
}

func hasUnknownCharset(t *mysqltext.Type) bool {
	return t.Charset != "" && mysqltext.LookupCharset(t.Charset) == nil
}

// twin gives the pair that does in Go what the column's SQL does.
func (c *pair) twin(form dialect.Form) *pair {
	twin := &pair{Column: c.Column, types: c.types, foreign: c.foreign}
	if form != dialect.BytesForm && form != dialect.FloatForm {
		twin.respell()
	}
	for side, steps := range c.steps {
		if form == dialect.FloatForm {
			twin.steps[side] = append(twin.steps[side], step{apply: markStrays(&c.types[side])})
		}
		for _, s := range steps {
			if s.rule != nil && s.rule.Name != rule.JSON {
				twin.steps[side] = append(twin.steps[side], step{apply: s.apply})
			}
		}
	}
	return twin
}

// markStrays keeps text such as 007 from being hashed as the float that it reads as.
func markStrays(t *mysqltext.Type) func(dst, value []byte) []byte {
	return func(dst, value []byte) []byte {
		if !t.SpellsNumber(value) {
			dst = append(dst, '?')
		}
		return append(dst, value...)
	}
}
