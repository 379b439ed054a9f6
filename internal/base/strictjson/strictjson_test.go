package strictjson_test

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/base/strictjson"
)

func TestAFaultHasItsPathAndItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		``:                              "invalid_input at $: line 1, column 1: the text ends",
		"\xEF\xBB\xBF{}":                "invalid_input at $: the text begins with a byte order mark",
		"\xFF\xFE{\x00}\x00":            "invalid_input at $: the text begins with a byte order mark",
		"{}\n{}":                        "invalid_input at $: line 2, column 1: more text",
		`{"a": [{"b": 1, "b": 1}]}`:     "invalid_input at $.a[0].b: the name is given twice",
		`{"é": 1, "x": 2, "\u00e9": 3}`: `invalid_input at $["é"]: the name is given twice`,
		"{\"é b\": [0, \"\xE9\"]}":      `invalid_input at $["é b"][1]: line 1, column 14: the text is not UTF-8`,
		"[\"\xED\xA0\x80\"]":            "invalid_input at $[0]: line 1, column 3: the text is not UTF-8",
		`["\ud800"]`:                    "invalid_input at $[0]: line 1, column 3: an escape is half",
		`["\udc00\ud800"]`:              "invalid_input at $[0]: line 1, column 3: an escape is half",
		`{"\ud800\u0041": 1}`:           "invalid_input at $: line 1, column 3: an escape is half",
		`["C:\dump"]`:                   "invalid_input at $[0]: line 1, column 5: a backslash",
		"[\"a\nb\"]":                    "invalid_input at $[0]: line 1, column 4: a string holds a control",
		`[1, 01]`:                       "invalid_input at $[1]: line 1, column 5: expected a JSON value",
		`[1,]`:                          "invalid_input at $[1]: line 1, column 4: expected a JSON value. Remove the comma",
		`{} // note`:                    "invalid_input at $: line 1, column 4: more text",
		`{/* note */}`:                  "invalid_input at $: line 1, column 2: expected a name in double quotes. JSON has no comments",
		"```json":                       "invalid_input at $: line 1, column 1: expected a JSON value. Remove the Markdown fence",
		`{"a": NaN}`:                    "invalid_input at $.a: line 1, column 7: expected a JSON value. JSON has no NaN",
		`{"a": 1.}`:                     "invalid_input at $.a: line 1, column 7: expected a JSON value",
		`{"a": 1,}`:                     "invalid_input at $: line 1, column 9: expected a name",
		`{"a": [1 2]}`:                  "invalid_input at $.a: line 1, column 10: expected a comma",
		`{"a": "b`:                      "invalid_input at $.a: line 1, column 9: the text ends",
		strings.Repeat("[", 1001):       "unsupported_input at $: the document has more than 1000 levels",
	} {
		_, err := strictjson.Parse(text)
		assert.ErrorContains(t, err, want, "%.40q", text)
	}
	_, err := strictjson.Parse(strings.Repeat("[", 1000) + strings.Repeat("]", 1000))
	assert.NoError(t, err)
}

// tree gives what encoding/json would.
func tree(t *testing.T, v strictjson.Value) any {
	t.Helper()
	var value any
	var err error
	switch v.Kind() {
	case strictjson.Null:
	case strictjson.Boolean:
		value, err = v.Bool()
	case strictjson.Number:
		value, err = v.Float()
	case strictjson.String:
		value, err = v.Text(0, math.MaxInt)
	case strictjson.Array:
		var items []strictjson.Value
		items, err = v.Items(0, math.MaxInt)
		list := []any{}
		for _, item := range items {
			list = append(list, tree(t, item))
		}
		value = list
	case strictjson.Object:
		members := map[string]any{}
		value, err = members, v.Members(func(name string, member strictjson.Value) error { members[name] = tree(t, member); return nil })
	}
	require.NoError(t, err)
	return value
}

// FuzzParse holds the parser to encoding/json: it accepts no more, refuses only what it says it does, and reads the same.
func FuzzParse(f *testing.F) {
	f.Add(` {"a" : [1, -0.5e+3, "x,]\"\\", {"a": {}}, [ ], null], "A\ud83d\ude00:": true, "": "\ufffd�"} `)
	f.Add(`{"a": 1, "a": 2}`)
	stricter := regexp.MustCompile("given twice|surrogate|not UTF-8|levels")
	f.Fuzz(func(t *testing.T, text string) {
		root, err := strictjson.Parse(text)
		if err != nil {
			_, is := errors.AsType[*strictjson.Error](err)
			require.True(t, is && (!json.Valid([]byte(text)) || stricter.MatchString(err.Error())), err)
			return
		}
		require.True(t, json.Valid([]byte(text)))
		var want any
		if json.Unmarshal([]byte(text), &want) == nil { // it refuses a number that no float holds
			require.Equal(t, want, tree(t, root))
		}
	})
}

func TestDecimalsAreEqualJustWhenTheirValuesAre(t *testing.T) {
	texts := strings.Fields(`0 -0 0.0 -0e5 1 -1 1.0 10e-1 0.1E+1 0.01e002 10 1e1 100 1.5 15e-1 0.1 0.10000000000000001 1e400 10e399 1e-400
		9007199254740991 -9007199254740991 9007199254740992 9007199254740993 -9007199254740992 9.007199254740991e15 1e15 1e16 9223372036854775808 1.0000000000000000001`)
	read := func(text string) (strictjson.Decimal, *big.Rat) {
		v, err := strictjson.Parse(text)
		require.NoError(t, err)
		d, err := v.Decimal()
		require.NoError(t, err)
		exact, _ := new(big.Rat).SetString(text)
		return d, exact
	}
	for _, a := range texts {
		d, exact := read(a)
		n, safe := d.Safe()
		assert.Equal(t, exact.IsInt() && exact.Num().BitLen() <= 53, safe, a)
		assert.True(t, !safe || n == exact.Num().Int64(), a)
		for _, b := range texts {
			other, otherExact := read(b)
			assert.Equal(t, exact.Cmp(otherExact) == 0, d == other, "%s, %s", a, b)
			assert.Equal(t, d == other, d.String() == other.String(), "%s, %s", a, b)
		}
	}
}
