package strictjson

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Kind is a JSON type, as a message names it.
type Kind string

// The kinds.
const (
	Null    Kind = "null"
	Boolean Kind = "true or false"
	Number  Kind = "a number"
	String  Kind = "a string"
	Array   Kind = "an array"
	Object  Kind = "an object"
)

// Value is a part of a document that has been checked. The zero value is null.
type Value struct {
	text string
	path *step
}

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if v.text == "" {
		return Null
	}
	switch v.text[0] {
	case 'n':
		return Null
	case 't', 'f':
		return Boolean
	case '"':
		return String
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

// Invalid returns a fault of that code at the value.
func (v Value) Invalid(format string, args ...any) error {
	return v.path.fault(Invalid, format, args...)
}

// Fault returns a fault at the value.
func (v Value) Fault(code Code, format string, args ...any) error {
	return v.path.fault(code, format, args...)
}

// Expect fails unless the value is of the kind.
func (v Value) Expect(kind Kind) error {
	if v.Kind() != kind {
		return v.Invalid("expected %s, and found %s", kind, v.Kind())
	}
	return nil
}

// Bool reads true or false.
func (v Value) Bool() (bool, error) { return v.text == "true", v.Expect(Boolean) }

// Text reads a string of least to most characters, which are code points.
func (v Value) Text(least, most int) (string, error) {
	if err := v.Expect(String); err != nil {
		return "", err
	}
	text := unquote(v.text)
	return text, v.within(utf8.RuneCountInString(text), least, most, "characters")
}

func (v Value) within(n, least, most int, units string) error {
	switch {
	case n == 0 && least > 0:
		return v.Invalid("it is empty")
	case n < least:
		return v.Invalid("it has %d %s, and needs at least %d", n, units, least)
	case n > most:
		return v.Invalid("it has %d %s, and may have at most %d", n, units, most)
	}
	return nil
}

// Items reads an array of least to most items.
func (v Value) Items(least, most int) (items []Value, err error) {
	if err := v.Expect(Array); err != nil {
		return nil, err
	}
	n := 0
	for text := range v.parts() {
		if n < most {
			items = append(items, Value{text, &step{parent: v.path, index: n}})
		}
		n++
	}
	return items, v.within(n, least, most, "items")
}

// Members visits those of an object, in order.
func (v Value) Members(visit func(name string, member Value) error) error {
	if err := v.Expect(Object); err != nil {
		return err
	}
	for text := range v.parts() {
		end := stringEnd(text, 0) + 1
		name := unquote(text[:end])
		if err := visit(name, Value{strings.TrimLeft(text[end:], blanks+":"), &step{v.path, name, -1}}); err != nil {
			return err
		}
	}
	return nil
}

// Fields reads an object that has all the required members, and no others but the optional ones.
func (v Value) Fields(required []string, optional ...string) (map[string]Value, error) {
	known, fields := slices.Concat(required, optional), make(map[string]Value)
	err := v.Members(func(name string, member Value) error {
		if fields[name] = member; !slices.Contains(known, name) {
			return member.Invalid("unknown field. The fields here are %s", strings.Join(known, ", "))
		}
		return nil
	})
	for _, name := range required {
		if _, found := fields[name]; !found && err == nil {
			err = (&step{v.path, name, -1}).fault(Invalid, "the field is missing")
		}
	}
	return fields, err
}

// parts yields the text between the commas of an array or an object.
func (v Value) parts() iter.Seq[string] {
	return func(yield func(string) bool) {
		inner := v.text[1 : len(v.text)-1]
		start, depth := 0, 0
		for i := 0; i < len(inner); i++ {
			switch inner[i] {
			case '"':
				i = stringEnd(inner, i)
			case '[', '{':
				depth++
			case ']', '}':
				depth--
			case ',':
				if depth > 0 {
					continue
				}
				if !yield(strings.Trim(inner[start:i], blanks)) {
					return
				}
				start = i + 1
			}
		}
		if last := strings.Trim(inner[start:], blanks); last != "" {
			yield(last)
		}
	}
}

// stringEnd finds the quote that closes the one at start.
func stringEnd(text string, start int) int {
	i := start + 1
	for ; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}
