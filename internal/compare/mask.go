package compare

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/compare/rule"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// A masked column is one of which the target holds only a hash.
//
// Invariant: the source's value becomes its hash as it is taken out of its row, so nothing that
// sorts, spills, reports or repairs ever has it. A faulty target may hold the plain value, so the
// target's is shown only if it cannot be one.

// hiddenValue is shown in place of a target's value that may be a plain one.
const hiddenValue = "(hidden)"

// mask hashes the source's values of one pair.
type mask struct {
	hash *rule.Hash
	// isOfBytes is set if the source's column is binary.
	isOfBytes bool
	// prepare are the steps from the source's value to the bytes that are hashed.
	prepare []func(dst, value []byte) []byte
	// mayPassForHex and mayPassForRaw are set once a plain value has had the shape of a sum.
	mayPassForHex, mayPassForRaw atomic.Bool
}

// Masks picks the rules that hash a column out of some that are yet to be parsed.
func Masks(rules []string) (masks []string) {
	for _, text := range rules {
		if r, err := rule.Parse(text); err == nil && r.Hash != nil {
			masks = append(masks, text)
		}
	}
	return masks
}

// maskFor gives the last rule that masks a column, or nil.
func (p *plan) maskFor(column string) (found *rule.Request) {
	for i, r := range p.rules {
		if r.Hash != nil && r.Columns.Name(column, p.names...) {
			found = &p.rules[i]
		}
	}
	return found
}

// checkFilterIsUnmasked refuses a filter that would see values on one side and hashes on the other.
func (p *plan) checkFilterIsUnmasked() error {
	if p.where == "" {
		return nil
	}
	for _, column := range p.resolve(p.filtered) {
		if request := p.maskFor(column); request != nil {
			return fmt.Errorf("--where cannot test column %s, of which the target has only the %s. Filter on another column", column, request.Name)
		}
	}
	return nil
}

// checkMasksArePaired refuses a mask that names only the target's column. The source's own, which it is meant to hide, would be shown.
func (p *plan) checkMasksArePaired() error {
	for _, column := range p.oneSided[target] {
		request := p.maskFor(column)
		if request == nil {
			continue
		}
		fact := fmt.Sprintf("the rule %s names %s, which only the target has", request.Name, column)
		if unpaired := p.oneSided[source]; len(unpaired) == 1 {
			mapping := p.reference(unpaired[0]) + "=" + pattern.Quote(p.sides[target].ownName(column))
			return fmt.Errorf("%s. To pair that column with the source's %s: --map %s", fact, unpaired[0], shell.Word(mapping))
		}
		return fmt.Errorf("%s. Say with --map which of the source's columns it is the hash of", fact)
	}
	return nil
}

// applyMask takes the place of all the pair's other steps. Only a rule that names the column
// comes before the hash: one that names none would turn equal cells into unequal ones.
func (p *plan) applyMask(c *pair, request *rule.Request) error {
	plain := c.types[source]
	m := &mask{hash: request.Hash, isOfBytes: plain.Kind == mysqltext.Binary}
	if hasUnknownCharset(&plain) {
		return fmt.Errorf("column %s is in the character set %s, which rowproof cannot turn into UTF-8 to hash it. Take the column out of the rule %s, and ignore it", c.Name, plain.Charset, request.Name)
	}
	if convert := utf8Step(&plain); convert != nil {
		m.prepare = append(m.prepare, convert)
	}
	for _, kind := range rule.Kinds() {
		at := slices.IndexFunc(p.rules, func(r rule.Request) bool { return r.Name == kind.Name && r.Columns.Name(c.Name, p.names...) })
		if at < 0 || kind.Hash != nil {
			continue
		}
		if !kind.PrecedesHash || !kind.MayName(&plain) {
			return fmt.Errorf("the rule %s does not fit column %s, a %s that %s masks. Take the column out of the rule %[1]s", kind.Name, c.Name, plain.Name, request.Name)
		}
		p.use(p.rules[at], c).unseen = true
		m.prepare = append(m.prepare, func(dst, value []byte) []byte { return kind.Rewrite(dst, value, rule.Context{Type: &plain}) })
	}
	p.use(*request, c).unseen = true

	c.mask = m
	c.lossy = true // the target may spell one sum in several ways
	c.types[source] = mysqltext.Type{Name: "char", Kind: mysqltext.Text, Charset: "utf8mb4", Length: 2 * m.hash.Size}
	if mysqltext.LookupCharset(c.types[target].Charset).Wide() {
		c.steps[target] = append(c.steps[target], step{apply: utf8Step(&c.types[target])})
	}
	c.steps[target] = append(c.steps[target], step{apply: m.hash.AppendStored})
	return nil
}

// utf8Step returns nil for a type whose values need no conversion.
func utf8Step(t *mysqltext.Type) func(dst, value []byte) []byte {
	name := t.Charset
	if name == "" || mysqltext.IsUTF8(name) {
		return nil
	}
	charset := mysqltext.LookupCharset(name)
	return func(dst, value []byte) []byte {
		if text, ok := toUTF8(dst, value, charset); ok {
			return text
		}
		return mysqltext.AppendUnconverted(dst, name, value)
	}
}

// masker applies a mask. It is for one goroutine.
type masker struct {
	*mask
	// buffers has one for each step, and sum is the result's.
	buffers [][]byte
	sum     []byte
}

// newMasker returns nil for a nil mask.
func (m *mask) newMasker() *masker {
	if m == nil {
		return nil
	}
	return &masker{mask: m, buffers: slices.Repeat([][]byte{{}}, len(m.prepare))}
}

// apply gives a value's hash, which is valid until the next call.
func (m *masker) apply(value []byte) []byte {
	if value == nil || isUnknown(value) {
		return value
	}
	m.noteShape(value)
	for i, prepare := range m.prepare {
		if value = prepare(m.buffers[i][:0], value); value == nil {
			return nil
		}
		m.buffers[i] = value
		m.noteShape(value)
	}
	m.sum = m.hash.AppendHex(m.sum[:0], value)
	return m.sum
}

func (m *mask) noteShape(plain []byte) {
	const dashedUUID, bytesInUUID = 36, 16
	isUUID := m.hash.Size == bytesInUUID && len(plain) == dashedUUID && bytes.Count(plain, []byte{'-'}) == 4
	isHex := isUUID || m.hash.IsHex(plain)
	isRaw := len(plain) == m.hash.Size
	// A writer may store bytes as hex, or hex as bytes, but leaves other text as it is.
	if !m.mayPassForHex.Load() && (isHex || isRaw && m.isOfBytes) {
		m.mayPassForHex.Store(true)
	}
	if !m.mayPassForRaw.Load() && (isHex || isRaw) {
		m.mayPassForRaw.Store(true)
	}
}

// isHidden reports whether the target's cell in the current group may be a plain value of a masked column.
func (f *findings) isHidden(i int) bool {
	c, stored := f.pairs[i], f.shown[target][i]
	if c.mask == nil || f.group.Rows[target] == 0 || stored == nil {
		return false
	}
	if c.types[target].Kind != mysqltext.Binary {
		stored = f.text(target, i)
	}
	hash := c.mask.hash
	switch {
	case f.group.Rows[source] > 0 && bytes.Equal(hash.AppendStored(nil, stored), f.shown[source][i]):
		return false
	case hash.IsHex(stored):
		return c.mask.mayPassForHex.Load()
	case len(stored) == hash.Size && c.types[target].Kind == mysqltext.Binary:
		return c.mask.mayPassForRaw.Load()
	}
	return true
}

// hiddenColumn names the first column whose cell is hidden, or gives "".
func (f *findings) hiddenColumn() string {
	for i, c := range f.pairs {
		if f.isHidden(i) {
			return c.Name
		}
	}
	return ""
}

// diagnose gives the cause of a changed cell in the current row.
func (f *findings) diagnose(i int) diff.Cause {
	m := f.pairs[i].mask
	if m == nil {
		return f.diagnoses[i].Add(f.text(source, i), f.text(target, i))
	}
	if stored := f.text(target, i); stored != nil && bytes.Equal(m.hash.AppendHex(nil, stored), f.shown[source][i]) {
		return f.diagnoses[i].AddUnmasked()
	}
	return ""
}
