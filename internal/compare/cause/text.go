package cause

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare/rule"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// isLabelNumber reports whether to is the number that MySQL stores for an ENUM's label, or a SET's members.
func isLabelNumber(t *mysqltext.Type, labels []string, from, to []byte) bool {
	number, err := strconv.ParseUint(string(to), 10, 64)
	if err != nil || strconv.FormatUint(number, 10) != string(to) {
		return false
	}
	if t.Name == "enum" {
		if number == 0 {
			return len(from) == 0
		}
		return number <= uint64(len(labels)) && labels[number-1] == string(from)
	}
	var members []string
	for bit, label := range labels {
		if number>>bit&1 == 1 {
			members = append(members, label)
		}
	}
	return number>>len(labels) == 0 && strings.Join(members, ",") == string(from)
}

// isLatin1AsISO reports whether to is from's latin1 bytes read as ISO 8859-1.
// MySQL's latin1 is Windows-1252, which has "€" and others where ISO has control characters.
func isLatin1AsISO(from, to []byte) bool {
	for len(from) > 0 {
		r, length := utf8.DecodeRune(from)
		from = from[length:]
		b, ok := charmap.Windows1252.EncodeRune(r)
		if !ok && r >= 0x80 && r < 0xA0 { // its five gaps are control characters in MySQL too
			b, ok = byte(r), charmap.Windows1252.DecodeByte(byte(r)) == utf8.RuneError
		}
		got, size := utf8.DecodeRune(to)
		if !ok || got != rune(b) {
			return false
		}
		to = to[size:]
	}
	return len(to) == 0
}

// isBase64 reports whether to is from in base64: with either alphabet, padded or not, and in lines or not.
func isBase64(from, to []byte) bool {
	if len(from) == 0 || len(to) < base64.RawStdEncoding.EncodedLen(len(from)) {
		return false
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding} {
		if decoded, err := encoding.Strict().AppendDecode(nil, to); err == nil && bytes.Equal(decoded, from) {
			return true
		}
	}
	return false
}

func causeForText(t *mysqltext.Type, from, to []byte) diff.Cause {
	filler := func(rest []byte) bool {
		return len(bytes.Trim(rest, " ")) == 0 || t.Kind == mysqltext.Binary && len(bytes.Trim(rest, "\x00")) == 0
	}
	if rest, longer := bytes.CutPrefix(to, from); longer && filler(rest) {
		return diff.CausePadded
	}
	rest, shorter := bytes.CutPrefix(from, to)
	beyondASCII := !mysqltext.IsASCII(from) // going through megabytes by character takes seconds
	switch {
	case shorter && filler(rest), bytes.Equal(bytes.TrimSpace(from), to):
		return diff.CauseTrimmed
	case isMojibake(from, to):
		return diff.CauseMojibake
	case t.Kind != mysqltext.Binary && beyondASCII && isLatin1AsISO(from, to):
		return diff.CauseLatin1AsISO
	case isBase64(from, to):
		return diff.CauseBase64
	case beyondASCII && hasMark(to) && (isReplaced(from, to) || isReplaced(from, bytes.TrimRight(to, " "))):
		return diff.CauseReplacementCharacter
	case string(to) == "true" && string(rule.AppendBool(nil, from)) == "1", string(to) == "false" && string(rule.AppendBool(nil, from)) == "0":
		return diff.CauseBooleanCollapse
	}
	if plain, ok := mysqltext.AppendPlain(nil, from); ok && t.Kind == mysqltext.Text && bytes.Equal(plain, to) {
		return diff.CauseTextAsNumber
	}
	if shorter && len(to) > 0 {
		return diff.CauseTruncated
	}
	return ""
}

// isMojibake reports whether to is from's UTF-8 read as latin1, once or twice.
func isMojibake(from, to []byte) bool {
	for _, table := range []*charmap.Charmap{charmap.Windows1252, charmap.ISO8859_1} {
		for text, round := from, 0; round < 2 && len(text) < len(to) && !mysqltext.IsASCII(text); round++ {
			var misread []byte
			for _, b := range text {
				r := table.DecodeByte(b)
				if r == utf8.RuneError {
					r = rune(b)
				}
				misread = utf8.AppendRune(misread, r)
			}
			if text = misread; bytes.Equal(text, to) {
				return true
			}
		}
	}
	return false
}

func hasMark(text []byte) bool {
	return bytes.IndexByte(text, '?') >= 0 || bytes.Contains(text, []byte(string(utf8.RuneError)))
}

// isReplaced reports whether to is from with some characters beyond ASCII, or
// stray bytes, turned into "?" or U+FFFD: one for each, or one for each byte.
func isReplaced(from, to []byte) bool {
	for _, byByte := range []bool{false, true} {
		a, b, replaced := from, to, false
		for len(a) > 0 {
			_, size := utf8.DecodeRune(a)
			if bytes.HasPrefix(b, a[:size]) {
				a, b = a[size:], b[size:]
				continue
			}
			mark, length := utf8.DecodeRune(b)
			if a[0] < utf8.RuneSelf || mark != '?' && (mark != utf8.RuneError || length != 3) {
				break
			}
			if byByte {
				size = 1
			}
			a, b, replaced = a[size:], b[length:], true
		}
		if replaced && len(a)+len(b) == 0 {
			return true
		}
	}
	return false
}
