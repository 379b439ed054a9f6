package where

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// family is a group of types whose values order alike.
type family uint8

const (
	familyBytes  family = iota
	familyNumber        // plain decimal text
	familyMoment        // a date and a time, with no zeros ending its fraction
	familySpan          // microseconds, as plain decimal text
)

// domain puts a column's values, and the literals that meet them, into one form.
type domain struct {
	mysqltext.Type
	family  family
	charset *mysqltext.Charset
}

func newDomain(t mysqltext.Type) domain {
	d := domain{Type: t, charset: mysqltext.LookupCharset(t.Charset)}
	switch {
	case t.Numeric():
		d.family = familyNumber
	case t.Temporal():
		d.family = familyMoment
	case t.Kind == mysqltext.Time:
		d.family = familySpan
	}
	return d
}

func (d *domain) compare(a, b []byte) int {
	if d.family == familyNumber || d.family == familySpan {
		return mysqltext.ComparePlain(a, b)
	}
	return bytes.Compare(a, b)
}

// value reads a FLOAT as its six digits, which is all that every side has.
func (d *domain) value(scratch, text []byte) (_ []byte, ok bool) {
	switch {
	case d.family == familyNumber:
		if plain, ok := d.AppendNumber(scratch, text); ok {
			return plain, true
		}
		return unbounded(scratch, string(text))
	case d.family == familyMoment:
		return beyondLiterals(d.AppendMoment(scratch, text)), true
	case d.family == familySpan:
		micros, err := d.ParseTime(text)
		return strconv.AppendInt(scratch, micros, 10), err == nil
	case d.Charset == "" || mysqltext.IsUTF8(d.Charset):
		return text, true
	case d.charset != nil:
		return d.charset.ToUTF8(scratch, text)
	}
	return text, mysqltext.IsASCII(text)
}

// unbounded puts an infinity beyond any literal. NaN is above them all too, as in PostgreSQL.
func unbounded(scratch []byte, text string) (_ []byte, ok bool) {
	if strings.HasPrefix(text, "-") {
		scratch = append(scratch, '-')
	}
	return append(scratch, strings.Repeat("9", 1<<12)...), slices.Contains([]string{"NaN", "+Inf", "-Inf", "Infinity", "-Infinity"}, text)
}

// beyondLiterals makes a moment whose year does not have four digits sort where it belongs.
func beyondLiterals(moment []byte) []byte {
	switch year := len(moment) - len(bytes.TrimLeft(moment, "+0123456789")); {
	case bytes.HasPrefix(moment, []byte{'-'}):
		return moment[:0]
	case year > 4 && year < len(moment) && moment[year] == '-':
		return append(moment[:0], "infinity"...)
	}
	return moment
}

var (
	momentShape = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?(\.\d{1,6})?(Z|[-+]\d\d:\d\d)?)?$`)
	spanShape   = regexp.MustCompile(`^(-?\d{1,3}):([0-5]\d):([0-5]\d(?:\.\d{1,6})?)$`)
)

func (d *domain) literal(l literal) ([]byte, error) {
	switch d.family {
	case familyNumber:
		if value, ok := mysqltext.AppendPlain(nil, []byte(l.text)); ok {
			return value, nil
		}
		return nil, errors.New("write a number")
	case familyMoment:
		return momentLiteral(l.text)
	case familySpan:
		span, err := time.ParseDuration(spanShape.ReplaceAllString(l.text, "${1}h${2}m${3}s"))
		if err != nil || !spanShape.MatchString(l.text) {
			return nil, errors.New("write a time such as '25:30:00'")
		}
		return strconv.AppendInt(nil, span.Microseconds(), 10), nil
	default:
		if !l.quoted {
			return nil, errors.New("put the value in single quotes")
		}
		return []byte(l.text), nil
	}
}

func momentLiteral(text string) ([]byte, error) {
	errShape := errors.New("write a date such as '2026-01-31', or '2026-01-31 23:59:59' in UTC")
	parts := momentShape.FindStringSubmatch(text)
	if parts == nil || parts[3] == "" && parts[4] != "" {
		return nil, errShape
	}
	clock := parts[2] + parts[3]
	text = parts[1] + " " + clock + "00:00:00"[len(clock):] + parts[4]
	if zone := parts[5]; zone != "" {
		instant, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1)+zone)
		if err != nil {
			return nil, errShape
		}
		text, parts[4] = instant.UTC().Format("2006-01-02 15:04:05.000000"), ".000000"
	}
	t := mysqltext.Type{Kind: mysqltext.DateTime, Scale: max(len(parts[4])-1, 0)}
	if _, err := t.ParseDateTime([]byte(text)); errors.Is(err, mysqltext.ErrSpelling) {
		return nil, errShape
	}
	return t.AppendMoment(nil, []byte(text)), nil
}
