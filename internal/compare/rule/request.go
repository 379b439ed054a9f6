package rule

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// Request is a rule as it was asked for.
type Request struct {
	Name, Argument string
	// Digits is the argument of a rule that takes a number of decimals.
	Digits    int
	tolerance *big.Rat
	// Hash is the kind's.
	Hash *Hash
	// Columns is nil if none were named.
	Columns pattern.Columns
	// Implied is set if the comparison applies the rule unasked.
	Implied bool
}

// Parse reads NAME[=ARGUMENT][:COLUMNS].
func Parse(text string) (r Request, err error) {
	head, columns, named := strings.Cut(text, ":")
	name, argument, argued := strings.Cut(head, "=")
	r.Name = strings.ToLower(strings.TrimSpace(name))
	r.Argument = strings.TrimSpace(argument)
	if named {
		if r.Columns, err = pattern.ParseColumns(columns); err != nil {
			return r, err
		}
	}
	kind, err := KindNamed(r.Name)
	r.Hash = kind.Hash
	switch {
	case err != nil:
		return r, err
	case kind.Hash != nil && !named:
		return r, fmt.Errorf("the masked columns are missing. Name them, as in %s:email", kind.Name)
	case kind.Name == Tolerance:
		r.tolerance = parseNumber([]byte(r.Argument))
		if r.tolerance == nil || r.tolerance.Sign() < 0 {
			return r, errors.New("the largest difference to allow is missing. Give it as in tolerance=0.001")
		}
	case kind.MostDigits > 0:
		r.Digits, err = strconv.Atoi(r.Argument)
		if err != nil || r.Digits < 0 || r.Digits > kind.MostDigits {
			return r, fmt.Errorf("the number of decimals must be from 0 to %d. Give it as in %s=2", kind.MostDigits, kind.Name)
		}
	case argued:
		return r, fmt.Errorf("%s takes no argument. Name columns after a colon, as in %[1]s:a,b", kind.Name)
	}
	return r, nil
}

// Masked gives the columns that some rules hash.
func Masked(rules []Request) (columns pattern.Columns) {
	for _, r := range rules {
		if r.Hash != nil {
			columns = append(columns, r.Columns...)
		}
	}
	return columns
}

// KindNamed finds a rule by its name.
func KindNamed(name string) (Kind, error) {
	var known []string
	for _, kind := range Kinds() {
		if kind.Name == name {
			return kind, nil
		}
		known = append(known, kind.Name)
	}
	return Kind{}, fmt.Errorf("there is no such rule among %s%s", strings.Join(known, ", "), pattern.Suggest(name, known))
}

// Within reports whether two values are numbers, and no further apart than the request's [Tolerance].
func (r *Request) Within(x, y []byte) bool {
	first, second := parseNumber(x), parseNumber(y)
	if first == nil || second == nil {
		return false
	}
	distance := first.Abs(first.Sub(first, second))
	return distance.Cmp(r.tolerance) <= 0
}

// parseNumber returns nil for text that is no number.
func parseNumber(text []byte) *big.Rat {
	plain, ok := mysqltext.AppendPlain(nil, text)
	if !ok {
		return nil
	}
	number, _ := new(big.Rat).SetString(string(plain))
	return number
}
