// Package where is the filter language of --where. It has one meaning on every
// side: numbers compare by value, text as UTF-8 bytes, and times in UTC.
package where

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// mostDepth bounds the parser's recursion.
const mostDepth = 200

// outcomes is a set of the ways in which a value can compare with a literal.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
	// isNull and notNull are tests of their own, with no literal.
	isNull
	notNull
)

// node is an AND, an OR or a test. NOT is folded into the tests as they are
// parsed, so SQL's "unknown" can count as false everywhere.
type node struct {
	or       bool // OR, not AND
	children []*node

	column Column
	accept outcomes
	// literals has several only for IN, which accepts equal, and NOT IN, which accepts the rest.
	literals []literal
}

type literal struct {
	text   string
	quoted bool
}

// Column is a column that a filter names. Table is empty, a table, or schema.table.
type Column struct{ Table, Name string }

// Expression is a parsed filter.
type Expression struct {
	root    *node
	columns []Column
	spans   []span
}

// Columns returns the columns that the filter names.
func (e *Expression) Columns() []Column { return slices.Clone(e.columns) }

// Parse reads comparisons of a column with a literal, BETWEEN, IN, IS NULL, AND, OR, NOT and brackets.
func Parse(text string) (*Expression, error) {
	p := &parser{text: text}
	p.advance()
	root, err := p.list(true, false, 0)
	if err == nil && p.token != "" {
		err = p.expected("AND, OR or the end")
	}
	if err != nil {
		return nil, fmt.Errorf("the filter, at character %d: %w", len([]rune(text[:p.at]))+1, err)
	}
	return &Expression{root, p.columns, p.spans}, nil
}

var (
	numberShape = regexp.MustCompile(`^[-+]?\.?\d`)
	nameShape   = regexp.MustCompile("^(?:`.|[a-zA-Z_$[:^ascii:]])")
)

type parser struct {
	text string
	// token starts at the byte at. It is empty at the end.
	token string
	at    int
	// unquoted is the token without its quotes and escapes.
	unquoted string
	columns  []Column
	spans    []span
}

func (p *parser) advance() {
	rest := strings.TrimLeft(p.text[p.at+len(p.token):], " \t\r\n")
	first := firstToken(rest)
	p.at = len(p.text) - len(rest)
	p.token, p.unquoted = rest[:first.End], first.Text
}

// firstToken gives what SQL has and a filter lacks as one character, which the
// parser then refuses: a comment, double quotes, an empty name or an open quote.
func firstToken(text string) sqltext.Token {
	if text == "" {
		return sqltext.Token{}
	}
	l := sqltext.Lexer{Text: text, Expressions: true}
	t := l.Next()
	if t.AtEnd() && t.Start == 0 {
		// In 'it''s, the error points at the last quote, as if 'it' were whole.
		l.Text = text[:strings.LastIndex(text, text[:1]+text[:1])+1]
		t = l.Next()
	}
	if t.Start > 0 || t.AtEnd() || t.Quote == '"' || t.IsName() && t.Text == "" {
		return sqltext.Token{Text: text[:1], End: 1}
	}
	return t
}

func (p *parser) take(word string) bool {
	found := strings.EqualFold(p.token, word)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expected(what string) error {
	if p.token == "" {
		return fmt.Errorf("it ends where %s should be", what)
	}
	return fmt.Errorf("expected %s, and found %s", what, p.token)
}

// list reads terms joined by OR, or by AND.
func (p *parser) list(or, negated bool, depth int) (*node, error) {
	n := &node{or: or != negated}
	for more := true; more; more = or && p.take("OR") || !or && p.take("AND") {
		next := p.term
		if or {
			next = func(negated bool, depth int) (*node, error) { return p.list(false, negated, depth) }
		}
		child, err := next(negated, depth)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	if len(n.children) == 1 {
		return n.children[0], nil
	}
	return n, nil
}

func (p *parser) term(negated bool, depth int) (*node, error) {
	switch {
	case depth > mostDepth:
		return nil, errors.New("it is nested too deeply")
	case p.take("NOT"):
		return p.term(!negated, depth+1)
	case p.take("("):
		n, err := p.list(true, negated, depth+1)
		if err == nil && !p.take(")") {
			err = p.expected("a closing bracket")
		}
		return n, err
	}
	column, err := p.column()
	if err != nil {
		return nil, err
	}
	return p.test(column, negated)
}

func (p *parser) column() (Column, error) {
	var names []string
	var last span
	for more := true; more; more = p.take(".") {
		if !nameShape.MatchString(p.token) {
			return Column{}, p.expected("a column")
		}
		names = append(names, p.unquoted)
		last = span{p.at, p.at + len(p.token)}
		p.advance()
	}
	column := Column{strings.Join(names[:len(names)-1], "."), names[len(names)-1]}
	p.columns = append(p.columns, column)
	p.spans = append(p.spans, last)
	return column, nil
}

func (p *parser) test(column Column, negated bool) (*node, error) {
	if p.take("IS") {
		n := &node{column: column, accept: isNull}
		if p.take("NOT") != negated {
			n.accept = notNull
		}
		if !p.take("NULL") {
			return nil, p.expected("NULL")
		}
		return n, nil
	}
	operators := map[string]outcomes{"=": equal, "<>": less | greater, "!=": less | greater, "<": less, "<=": less | equal, ">": greater, ">=": greater | equal}
	if accept, found := operators[p.token]; found {
		p.advance()
		return p.comparison(column, accept, negated)
	}
	switch negated = negated != p.take("NOT"); {
	case p.take("BETWEEN"):
		return p.between(column, negated)
	case p.take("IN"):
		return p.in(column, negated)
	}
	return nil, p.expected("=, <>, <, <=, >, >=, BETWEEN, IN or IS")
}

func (p *parser) comparison(column Column, accept outcomes, negated bool) (*node, error) {
	if negated {
		accept ^= less | equal | greater
	}
	value, err := p.literal()
	return &node{column: column, accept: accept, literals: []literal{value}}, err
}

func (p *parser) between(column Column, negated bool) (*node, error) {
	low, err := p.comparison(column, greater|equal, negated)
	if err != nil {
		return nil, err
	}
	if !p.take("AND") {
		return nil, p.expected("AND")
	}
	high, err := p.comparison(column, less|equal, negated)
	return &node{or: negated, children: []*node{low, high}}, err
}

func (p *parser) in(column Column, negated bool) (*node, error) {
	if !p.take("(") {
		return nil, p.expected("a list in brackets")
	}
	n, err := p.comparison(column, equal, negated)
	for err == nil && p.take(",") {
		var value literal
		value, err = p.literal()
		n.literals = append(n.literals, value)
	}
	if err == nil && !p.take(")") {
		err = p.expected("a comma or a closing bracket")
	}
	return n, err
}

func (p *parser) literal() (value literal, err error) {
	switch token := p.token; {
	case strings.EqualFold(token, "NULL"):
		return value, errors.New("nothing equals NULL. Write IS NULL or IS NOT NULL")
	case strings.EqualFold(token, "TRUE"):
		value.text = "1"
	case strings.EqualFold(token, "FALSE"):
		value.text = "0"
	case strings.HasPrefix(token, "0x"):
		bytes, err := hex.DecodeString(token[2:])
		if value = (literal{string(bytes), true}); err != nil {
			return value, errors.New("a hex value has an odd number of digits")
		}
	case numberShape.MatchString(token):
		value.text = strings.TrimPrefix(token, "+")
	case len(token) > 1 && token[0] == '\'':
		value = literal{p.unquoted, true}
	default:
		return value, p.expected("a number, or a value in single quotes")
	}
	p.advance()
	return value, nil
}
