package server

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/strictjson"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/format/export"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/sql/where"
	"github.com/rowproof/rowproof/internal/sql/zones"
	"github.com/rowproof/rowproof/verify"
)

// This file has all that a request can set. Each field starts as the operator's, and can be made stricter but not undone.

const (
	mostCharacters     = 1024
	mostLongCharacters = 64 << 10
	mostItems          = 1000
	mostSeconds        = 10 * 365 * 24 * 60 * 60
)

// reader puts a value into a request.
type reader func(strictjson.Value) error

type field struct {
	name string
	read reader
}

// commonFields are those of every check.
func (q *request) commonFields() []field {
	operator := q.Scope
	return []field{
		{"tables", func(v strictjson.Value) (err error) {
			q.Scope.Tables, err = list(func(asked string) error { return checkTables(operator.Tables, asked) })(v)
			if operator.Tables != nil && !slices.Equal(q.Scope.Tables, operator.Tables) { // only a list's items were checked
				q.Scope.Tables = pattern.Resolve(q.Scope, nil).Tables
			}
			return err
		}},
		{"exclude", adding(&q.Scope.Exclude, func(asked string) error { return checkTables(nil, asked) })},
		{"ignore_columns", adding(&q.Compare.IgnoreColumns, checkColumns)},
		{"max_differences", q.readMaxDifferences},
		{"redact", unlessSet(&q.Compare.Redact, strictjson.Value.Bool)},
		{"timeout_seconds", func(v strictjson.Value) (err error) {
			most := q.timeout
			if q.timeout, err = seconds(v); q.timeout > most {
				return forbidden(v, "the server allows at most "+most.String())
			}
			return err
		}},
	}
}

// comparingFields are those that need two sides.
func (q *request) comparingFields() []field {
	c, scoped, redacted := &q.Compare, len(q.Scope.Tables)+len(q.Scope.Exclude) > 0, q.Compare.Redact
	narrowed := scoped || q.choosesColumns()
	checkFilter := func(filter string) error { return errorOf(where.Parse(filter)) }
	checkZone := func(name string) error { return errorOf(zones.Parse(name)) }
	return []field{
		{"target_table", func(v strictjson.Value) (err error) {
			if scoped { // the scope does not hold for the target's name
				return forbidden(v, "the server chooses the tables, so a request cannot name another")
			}
			q.TargetTable, err = text(mostCharacters, func(pattern string) error { return checkTable(nil, pattern) })(v)
			return err
		}},
		{"key", listUnlessSet(&c.Key, checkColumns)},
		{"columns", listUnlessSet(&c.Columns, checkColumns)},
		{"where", func(v strictjson.Value) error {
			if redacted {
				return forbidden(v, whyNoFilter)
			}
			// What reaches an engine is rendered anew from the parsed filter.
			return unlessSet(&c.Where, text(mostLongCharacters, checkFilter))(v)
		}},
		{"map", func(v strictjson.Value) error {
			if narrowed { // a chosen name could be paired with one that is left out
				return forbidden(v, "the server chooses the tables or the columns, so a request cannot pair them anew")
			}
			return listUnlessSet(&c.Map, func(items string) error { return errorOf(pattern.ParseMappings(items)) })(v)
		}},
		{"latest_by", listUnlessSet(&c.LatestBy, checkColumns)},
		{"deleted_when", func(v strictjson.Value) error {
			if redacted {
				return forbidden(v, whyNoFilter)
			}
			return unlessSet(&c.DeletedWhen, text(mostLongCharacters, checkFilter))(v)
		}},
		{"target_version", unlessSet(&q.TargetVersion, text(mostCharacters, func(string) error { return nil }))},
		{"rules", listUnlessSet(&c.Rules, func(rule string) error { return errorOf(compare.New(diff.Options{Rules: []string{rule}})) })},
		{"strict", unlessSet(&c.Strict, strictjson.Value.Bool)},
		{"count_only", unlessSet(&c.CountOnly, strictjson.Value.Bool)},
		{"sample", unlessSet(&c.Sample, share)},
		{"seed", func(v strictjson.Value) error {
			seed, err := v.Integer(0, strictjson.MostSafe)
			c.Seed = uint64(seed)
			return err
		}},
		{"as", listUnlessSet(&q.As, func(form string) error { return errorOf(export.ParseOptions("", "", []string{form})) })},
		{"profile", unlessSet(&q.Profile, text(mostCharacters, func(name string) error { return errorOf(export.ParseOptions(name, "", nil)) }))},
		{"target_time_zone", unlessSet(&q.TargetTimeZone, text(mostCharacters, checkZone))},
		{"dump_time_zone", unlessSet(&q.DumpTimeZone, text(mostCharacters, checkZone))},
	}
}

const whyNoFilter = "the server redacts values, and the counts under a filter would give them away"

// choosesColumns reports whether the options leave out some columns of any table.
func (q *request) choosesColumns() bool {
	chooses := func(o diff.TableOptions) bool { return len(o.Columns)+len(o.IgnoreColumns) > 0 }
	return len(q.Compare.Columns)+len(q.Compare.IgnoreColumns) > 0 || slices.ContainsFunc(q.PerTable, chooses)
}

func (q *request) snapshotFields() []field {
	return []field{{"latest", unlessSet(&q.Latest, strictjson.Value.Bool)}, {"max_age_seconds", unlessSet(&q.MaxAge, seconds)}}
}

var logName = regexp.MustCompile(`^[\w.-]*$`)

func position(target **rowproof.Position) reader {
	read := text(mostLongCharacters, func(text string) error {
		at, err := rowproof.ParsePosition(text)
		if *target = &at; !logName.MatchString(at.BinlogFile) {
			return errors.New("give the binary log's name, and no path")
		}
		return err
	})
	return func(v strictjson.Value) error { return errorOf(read(v)) }
}

func (q *request) rewindFields() []field {
	return []field{
		{"at", position(&q.At)},
		{"since", position(&q.Since)},
		{"max_delay_seconds", q.readMaxDelay},
		{"look_back_seconds", q.readLookBack},
		{"wait_seconds", unlessSet(&q.Wait, seconds)},
		{"min_proved", q.readMinProved},
	}
}

func (q *request) readMaxDelay(v strictjson.Value) (err error) {
	most := q.MaxDelay
	if q.MaxDelay, err = seconds(v); most > 0 && q.MaxDelay > most {
		return forbidden(v, "the server allows at most "+most.String())
	}
	return err
}

// readLookBack lets no request have more of the source's log read than the operator would.
func (q *request) readLookBack(v strictjson.Value) error {
	most := max(cmp.Or(q.LookBack, verify.DefaultLookBack), 0)
	n, err := v.Integer(0, mostSeconds)
	if q.LookBack = cmp.Or(time.Duration(n)*time.Second, verify.NoLookBack); q.LookBack > most {
		return forbidden(v, "the server allows at most "+most.String())
	}
	return err
}

// readMinProved follows the field strict.
func (q *request) readMinProved(v strictjson.Value) error {
	least, err := v.Float()
	switch operator := q.Compare.MinProved; {
	case err != nil:
		return err
	case least < 0 || least > 1:
		return v.Invalid("give a share from 0 to 1, such as 0.5")
	case operator != nil && least < *operator:
		return forbidden(v, fmt.Sprintf("the server requires at least %g", *operator))
	case q.Compare.Strict && least < 1:
		return v.Invalid("strict, of the request or of the server, requires every row to be proved")
	}
	q.Compare.MinProved = &least
	return nil
}

func (q *request) readMaxDifferences(v strictjson.Value) error {
	n, err := v.Integer(0, 1<<31-1)
	if most := q.Compare.MaxDifferences; err == nil && most != diff.AllDifferences && (n == 0 || n > int64(most)) {
		return forbidden(v, fmt.Sprintf("the server lists at most %d for each table", most))
	}
	if q.Compare.MaxDifferences = int(n); n == 0 {
		q.Compare.MaxDifferences = diff.AllDifferences
	}
	return err
}

// errOutside is for a table that the operator's patterns may not cover.
var errOutside = errors.New("outside the scope")

// checkTables takes an item that may be a list.
func checkTables(allowed []string, asked string) error {
	allowed = pattern.Resolve(rowproof.Scope{Tables: allowed}, nil).Tables
	for _, item := range pattern.Resolve(rowproof.Scope{Tables: []string{asked}}, nil).Tables {
		if err := checkTable(allowed, item); err != nil {
			return err
		}
	}
	return nil
}

// checkTable lets through one of the operator's patterns, or a plain name that one of them matches.
func checkTable(allowed []string, asked string) error {
	if _, err := pattern.Matcher(rowproof.Scope{Tables: []string{asked}}); err != nil || allowed == nil || slices.Contains(allowed, asked) {
		return err
	}
	name := rowproof.TableName{Table: asked}
	if schema, table, qualified := strings.Cut(asked, "."); qualified {
		name = rowproof.TableName{Schema: schema, Table: table}
	}
	if holds, err := pattern.Matcher(rowproof.Scope{Tables: allowed}); err != nil || !strings.ContainsAny(asked, "*?`") && holds(name) {
		return err
	}
	return fmt.Errorf("%w. Give one of %s, or a plain name within them", errOutside, strings.Join(allowed, ", "))
}

func checkColumns(names string) error {
	return errorOf(pattern.ParseColumns(names))
}

func errorOf[T any](_ T, err error) error { return err }

func forbidden(v strictjson.Value, why string) error {
	return v.Fault(strictjson.Code(codeForbidden), "%s", why)
}

const isFixed = "the server sets it, so a request cannot change it"

// unlessSet reads a field that the operator may have fixed.
func unlessSet[T comparable](target *T, read func(strictjson.Value) (T, error)) reader {
	return func(v strictjson.Value) error {
		var unset T
		value, err := read(v)
		if err == nil && *target != unset && *target != value {
			return forbidden(v, isFixed)
		}
		*target = value
		return err
	}
}

func listUnlessSet(target *[]string, check func(string) error) reader {
	return func(v strictjson.Value) error {
		items, err := list(check)(v)
		if err == nil && len(*target) > 0 && !slices.Equal(*target, items) {
			return forbidden(v, isFixed)
		}
		*target = items
		return err
	}
}

// adding reads a list that goes after the operator's.
func adding(target *[]string, check func(string) error) reader {
	return func(v strictjson.Value) error {
		items, err := list(check)(v)
		*target = slices.Concat(*target, items)
		return err
	}
}

func text(most int, check func(string) error) func(strictjson.Value) (string, error) {
	return func(v strictjson.Value) (string, error) {
		text, err := v.Text(1, most)
		if err != nil {
			return "", err
		}
		if err := check(text); errors.Is(err, errOutside) {
			return "", forbidden(v, err.Error())
		} else if err != nil {
			return "", v.Invalid("%v", err)
		}
		return text, nil
	}
}

// list refuses an empty one, which would mean every table or column to us and perhaps none to the client.
func list(check func(string) error) func(strictjson.Value) ([]string, error) {
	return func(v strictjson.Value) (texts []string, err error) {
		items, err := v.Items(1, mostItems)
		texts = make([]string, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			texts[i], err = text(mostCharacters, check)(items[i])
		}
		return texts, err
	}
}

func seconds(v strictjson.Value) (time.Duration, error) {
	n, err := v.Integer(1, mostSeconds)
	return time.Duration(n) * time.Second, err
}

func share(v strictjson.Value) (float64, error) {
	f, err := v.Float()
	if err == nil && (f <= 0 || f > 1) {
		err = v.Invalid("give a share above 0 and up to 1, such as 0.01")
	}
	return f, err
}
