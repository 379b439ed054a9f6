// Package strictjson reads JSON that has only one meaning, and gives the path of each fault.
//
// encoding/json keeps the last of two members with one name, ignores the case
// of names, and turns bad text into U+FFFD. Each could make unequal input equal.
package strictjson

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rowproof/rowproof/internal/base/limits"
)

// Parse checks all of a document. It builds no tree, so that memory stays near the text's size.
func Parse(text string) (Value, error) {
	for _, mark := range []string{"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"} {
		if strings.HasPrefix(text, mark) {
			return Value{}, Value{}.Invalid("the text begins with a byte order mark. Save it as UTF-8 without one")
		}
	}
	p := parser{text: text}
	if err := p.value(nil, 0); err != nil {
		return Value{}, err
	}
	if p.skipBlank(); p.at < len(text) {
		return Value{}, p.syntax(nil, "more text follows the document")
	}
	return Value{text: strings.Trim(text, blanks)}, nil
}

const blanks = " \t\r\n"

type parser struct {
	text string
	at   int
	// names are those of the members of the objects that are open.
	names []string
}

func (p *parser) syntax(path *step, problem string) error {
	before := p.text[:p.at]
	line, column := strings.Count(before, "\n")+1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])+1
	return path.fault(Invalid, "line %d, column %d: %s", line, column, problem)
}

func (p *parser) expected(path *step, what string) error {
	if p.at == len(p.text) {
		return p.syntax(path, "the text ends where "+what+" should be")
	}
	rest, problem := p.text[p.at:], "expected "+what
	switch {
	case strings.HasPrefix(rest, "NaN"), strings.HasPrefix(strings.TrimPrefix(rest, "-"), "Infinity"):
		problem += ". JSON has no NaN or Infinity, so write a string or null"
	case rest[0] == '/' || rest[0] == '#':
		problem += ". JSON has no comments"
	case rest[0] == '`':
		problem += ". Remove the Markdown fence"
	case (rest[0] == ']' || rest[0] == '}') && strings.HasSuffix(strings.TrimRight(p.text[:p.at], blanks), ","):
		problem += ". Remove the comma before it"
	}
	return p.syntax(path, problem)
}

// takeOne passes the next byte if it is in the set.
func (p *parser) takeOne(set string) bool {
	found := p.at < len(p.text) && strings.IndexByte(set, p.text[p.at]) >= 0
	if found {
		p.at++
	}
	return found
}

// takeAll passes the bytes that are in the set, and reports whether there was one.
func (p *parser) takeAll(set string) (found bool) {
	for p.takeOne(set) {
		found = true
	}
	return found
}

func (p *parser) skipBlank() { p.takeAll(blanks) }

func (p *parser) takeToken(token string) bool {
	p.skipBlank()
	found := strings.HasPrefix(p.text[p.at:], token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) value(path *step, depth int) error {
	switch p.skipBlank(); {
	case p.takeOne(`"`):
		return p.quoted(path)
	case depth == limits.JSONDepth && p.takeOne("[{"):
		return (*step)(nil).fault(Unsupported, "%v", limits.Exceeded("the document", limits.JSONDepth, "levels"))
	case p.takeOne("{"):
		return p.object(path, depth+1)
	case p.takeOne("["):
		return p.array(path, depth+1)
	case p.takeToken("null"), p.takeToken("true"), p.takeToken("false"):
		return nil
	}
	return p.number(path)
}

func (p *parser) number(path *step) error {
	const digits = "0123456789"
	start := p.at
	p.takeOne("-")
	sound := p.takeOne("0") || p.takeAll(digits)
	if sound && p.takeOne(".") {
		sound = p.takeAll(digits)
	}
	if sound && p.takeOne("eE") {
		p.takeOne("+-")
		sound = p.takeAll(digits)
	}
	if !sound || p.takeOne(digits) {
		p.at = start
		return p.expected(path, "a JSON value")
	}
	return nil
}

func (p *parser) array(path *step, depth int) error {
	if p.takeToken("]") {
		return nil
	}
	for item := (&step{parent: path}); ; item.index++ {
		if err := p.value(item, depth); err != nil || p.takeToken("]") {
			return err
		}
		if !p.takeToken(",") {
			return p.expected(path, "a comma or ]")
		}
	}
}

func (p *parser) object(path *step, depth int) error {
	if p.takeToken("}") {
		return nil
	}
	member, outer := &step{parent: path, index: -1}, len(p.names)
	for more := true; more; more = p.takeToken(",") {
		if !p.takeToken(`"`) {
			return p.expected(path, "a name in double quotes")
		}
		start := p.at - 1
		if err := p.quoted(path); err != nil {
			return err
		}
		member.name = unquote(p.text[start:p.at])
		if p.names = append(p.names, member.name); !p.takeToken(":") {
			return p.expected(member, "a colon")
		}
		if err := p.value(member, depth); err != nil {
			return err
		}
	}
	if !p.takeToken("}") {
		return p.expected(path, "a comma or }")
	}
	names := p.names[outer:]
	slices.Sort(names)
	for i := 1; i < len(names); i++ {
		if member.name = names[i]; names[i] == names[i-1] {
			return member.fault(Invalid, "the name is given twice")
		}
	}
	p.names = p.names[:outer]
	return nil
}

// quoted passes a string, after its opening quote.
func (p *parser) quoted(path *step) error {
	for p.at < len(p.text) {
		c, size := utf8.DecodeRuneInString(p.text[p.at:])
		switch {
		case c == '"':
			p.at++
			return nil
		case c < ' ':
			return p.syntax(path, `a string holds a control character. Escape it, as in \n`)
		case c == utf8.RuneError && size == 1:
			return p.syntax(path, "the text is not UTF-8. Save the file as UTF-8")
		case c == '\\':
			var problem string
			if size, problem = escapeSize(p.text[p.at:]); problem != "" {
				return p.syntax(path, problem)
			}
		}
		p.at += size
	}
	return p.expected(path, "a closing quote")
}

func escapeSize(text string) (size int, problem string) {
	if len(text) > 1 && strings.IndexByte(`"\/bfnrt`, text[1]) >= 0 {
		return 2, ""
	}
	first, ok := codeUnit(text)
	switch {
	case !ok:
		return 0, `a backslash begins no escape. Write one as \\`
	case !utf16.IsSurrogate(first):
		return unitSize, ""
	}
	if second, _ := codeUnit(text[unitSize:]); utf16.DecodeRune(first, second) == utf8.RuneError {
		return 0, "an escape is half of a surrogate pair, which is no character"
	}
	return 2 * unitSize, ""
}

const unitSize = len(`\u0000`)

func codeUnit(text string) (unit rune, ok bool) {
	if len(text) < unitSize || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	n, err := strconv.ParseUint(text[2:unitSize], 16, 16)
	return rune(n), err == nil
}

// unquote reads a string that has been checked.
func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(quoted), &text)
	return text
}
