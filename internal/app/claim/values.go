package claim

import (
	"math"
	"strconv"

	"github.com/rowproof/rowproof/internal/base/strictjson"
)

// id stands for a value. Equal values have one id, and null has 0.
type id uint32

// key has the id of each component, and then zeros.
type key [mostKeyColumns]id

// dictionary numbers values. A string, a boolean and a number are of different Go types, and so never equal.
type dictionary struct {
	ids    map[any]id
	values []any
}

func (d *dictionary) add(value any) id {
	if value == nil {
		return 0
	}
	if d.ids == nil {
		d.ids = make(map[any]id)
	}
	n := d.ids[value]
	if n == 0 {
		d.values = append(d.values, value)
		n = id(len(d.values))
		d.ids[value] = n
	}
	return n
}

func (d *dictionary) value(n id) any { return d.values[n-1] }

// show gives the values of a key that holds no null.
func (d *dictionary) show(k key) (values []any) {
	for _, n := range k {
		if n != 0 {
			values = append(values, d.value(n))
		}
	}
	return values
}

// keyValue reads one component of a key: nil, a string, a bool or an int64.
func keyValue(v strictjson.Value) (any, error) {
	switch v.Kind() {
	case strictjson.Null:
		return nil, nil
	case strictjson.Boolean:
		return v.Bool()
	case strictjson.String:
		return v.Text(0, mostKeyCharacters)
	case strictjson.Number:
		number, err := v.Decimal()
		if n, safe := number.Safe(); safe || err != nil {
			return n, err
		}
		return nil, v.Fault(strictjson.Unsupported, "a number in a key must be an integer within ±%d. Write any other as a string", int64(strictjson.MostSafe))
	}
	return nil, v.Fault(strictjson.Unsupported, "a key holds strings, booleans and integers, and this is %s", v.Kind())
}

// comparedValue spells a value of a compared column, so that only equal ones are spelled alike. Null is nil.
func comparedValue(v strictjson.Value) ([]byte, error) {
	switch v.Kind() {
	case strictjson.Null:
		return nil, nil
	case strictjson.Boolean:
		truth, err := v.Bool()
		return strconv.AppendBool(nil, truth), err
	case strictjson.String:
		text, err := v.Text(0, math.MaxInt)
		return []byte(`"` + text), err
	case strictjson.Number:
		number, err := v.Decimal()
		return []byte(number.String()), err
	}
	return nil, v.Fault(strictjson.Unsupported, "%s cannot be compared. Write it as a string", v.Kind())
}
