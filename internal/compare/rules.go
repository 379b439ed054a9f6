package compare

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare/rule"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// appliedRule is a rule at work on one table.
type appliedRule struct {
	rule.Request
	applied []string
	// rewritten counts, in the first pass, the cells of each side that it changed.
	rewritten [2]atomic.Int64
	// unseen is set when it does its work where rewritten cannot count it.
	unseen bool
	// settled counts the cells that were within a tolerance.
	settled int64
}

func (p *plan) use(request rule.Request, c *pair) *appliedRule {
	i := slices.IndexFunc(p.applied, func(a *appliedRule) bool {
		return a.Name == request.Name && a.Argument == request.Argument && a.Implied == request.Implied
	})
	if i < 0 {
		i, p.applied = len(p.applied), append(p.applied, &appliedRule{Request: request})
	}
	p.applied[i].applied = append(p.applied[i].applied, c.Name)
	return p.applied[i]
}

// requestFor finds the request of a kind that covers a column: the last that names it, else the last that names none.
func (p *plan) requestFor(kind rule.Kind, c *pair, inKey bool) (found *rule.Request, err error) {
	for i, r := range p.rules {
		switch {
		case r.Name != kind.Name:
		case r.Columns.Name(c.Name, p.names...):
			if !c.either(kind.MayName) {
				return nil, fmt.Errorf("the rule %s does not fit column %s, a %s. Take the column out of that rule", r.Name, c.Name, c.types[source].Name)
			}
			if inKey && kind.Name == rule.Tolerance {
				return nil, fmt.Errorf("a tolerance cannot apply to column %s, which is in the key. Take the column out of that rule", c.Name)
			}
			found = &p.rules[i]
		case r.Columns == nil && (found == nil || found.Columns == nil) && c.either(kind.Usual) && (!inKey || kind.Name != rule.Tolerance && kind.Name != rule.Round):
			found = &p.rules[i]
		}
	}
	if found == nil && p.implied(kind.Name, c) {
		found = &rule.Request{Name: kind.Name, Implied: true}
	}
	return found, nil
}

// implied reports whether a rule applies unasked, since without it one side could never match.
func (p *plan) implied(name string, c *pair) bool {
	for side, t := range c.types {
		other := &c.types[1-side]
		if name == rule.Float6 && t.Kind == mysqltext.Float && p.sides[side].Float6 && !p.opts.Strict ||
			name == rule.JSON && t.Kind == mysqltext.JSON && (other.Kind == mysqltext.Text && other.Name != "set" || other.Kind == mysqltext.JSON && c.foreign) ||
			name == rule.UUID && t.Name == "uuid" && other.Name != "uuid" && (rule.MayHoldUUID(other) || other.Kind == mysqltext.Binary) {
			return true
		}
	}
	return false
}

// applyRules builds each pair's steps.
func (p *plan) applyRules() error {
	for i, c := range p.pairs {
		var err error
		if masking := p.maskFor(c.Name); masking != nil {
			err = p.applyMask(c, masking)
		} else {
			err = p.loosen(c, slices.Contains(p.keys, i))
		}
		if err != nil {
			return err
		}
		p.addHook(c)
	}
	return cmp.Or(p.checkFilterIsUnmasked(), p.checkMasksArePaired())
}

// loosen gives both sides of a pair the same rules.
func (p *plan) loosen(c *pair, inKey bool) error {
	kinds := rule.Kinds()
	rules := make([]*appliedRule, len(kinds))
	float6, plain := false, false
	for k, kind := range kinds {
		request, err := p.requestFor(kind, c, inKey)
		if err != nil {
			return err
		}
		if request == nil {
			continue
		}
		rules[k], c.lossy = p.use(*request, c), true
		c.rules = append(c.rules, rules[k])
		if kind.Name == rule.Float6 {
			float6, rules[k].unseen = true, true
			if t := c.types[source]; t.Kind == mysqltext.Float && c.spelledAlike() {
				rules[k] = nil // the text is the six digits already
				continue
			}
		}
		plain = plain || !kind.Verbatim
	}
	if !float6 {
		c.readFloatsExactly()
	}
	if plain || !c.spelledAlike() {
		c.respell()
	}
	c.buildBridges(float6)
	for k, applied := range rules {
		c.addRule(kinds[k], applied)
	}
	return nil
}

func (c *pair) addRule(kind rule.Kind, applied *appliedRule) {
	if applied == nil {
		return
	}
	if kind.Rewrite == nil {
		c.tolerance = applied
		return
	}
	besideJSON := c.either(func(t *mysqltext.Type) bool { return t.Kind == mysqltext.JSON })
	for side := range c.steps {
		with := rule.Context{Type: &c.types[side], Digits: applied.Digits, Implied: applied.Implied, BesideJSON: besideJSON, TooDeep: &c.tooDeep}
		apply := func(dst, value []byte) []byte { return kind.Rewrite(dst, value, with) }
		c.steps[side] = append(c.steps[side], step{apply: apply, rule: applied, costly: kind.Name == rule.JSON})
	}
}

func (p *plan) addHook(c *pair) {
	if p.opts.Normalize == nil {
		return
	}
	hook := step{rule: p.use(rule.Request{Name: rule.Custom}, c), apply: func(dst, value []byte) []byte {
		if value = p.opts.Normalize(c.Column, value); value == nil {
			return nil
		}
		return append(dst, value...)
	}}
	c.steps[source], c.steps[target], c.lossy = append(c.steps[source], hook), append(c.steps[target], hook), true
}

// report gives the cells that needed the rule where the counts settle it. In
// equal tables, a cell that only one side's rule rewrote was unequal before.
func (a *appliedRule) report(equal bool) diff.Rule {
	r := diff.Rule{Name: a.Name, Argument: a.Argument, Columns: a.applied}
	switch first, second := a.rewritten[source].Load(), a.rewritten[target].Load(); {
	case a.Name == rule.Tolerance:
		r.Cells = &a.settled
	case !a.unseen && (first+second == 0 || equal && min(first, second) == 0):
		r.Cells = new(first + second)
	}
	return r
}

func sameValue(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }
