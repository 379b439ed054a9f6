package ddl

import (
	"encoding/hex"
	"math/big"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// numberLiteral matches a number at the start of a text.
var numberLiteral = regexp.MustCompile(`^(-?\d*\.?\d+(?:[eE][-+]?\d+)?)(?:\s|$)`)

// Defaults gives the columns' constant defaults by name, from what a server printed for SHOW CREATE TABLE.
// A string is without its quotes, and bits are bytes, the highest first. NULL and expressions are left out.
func Defaults(createTable string) map[string][]byte {
	defaults := make(map[string][]byte)
	for _, c := range Describe(createTable).Columns {
		text := createTable[c.Start:c.End]
		lexer := sqltext.Lexer{Text: text}
		definition, _ := lexer.Until(";")
		rest, _ := definition.After("DEFAULT")
		if value, ok := constantIn(text, rest); ok {
			defaults[c.Name] = value
		}
	}
	return defaults
}

// constantIn reads the constant with which some tokens of a text start.
func constantIn(text string, s sqltext.Tokens) (value []byte, ok bool) {
	if s.Starts("(") { // MySQL allows a TEXT or a BLOB only such a default
		items, closed := s.TakeList()
		if !closed || len(items) != 1 {
			return nil, false
		}
		inner := items[0]
		value, end := readConstant(text[:inner[len(inner)-1].End], inner)
		return value, end == inner[len(inner)-1].End
	}
	value, end := readConstant(text, s)
	return value, end > 0
}

// readConstant also gives the constant's end in the text, or 0 if the tokens start with none.
func readConstant(text string, s sqltext.Tokens) (value []byte, end int) {
	if len(s) > 1 && s[0].IsWord() && strings.HasPrefix(s[0].Text, "_") { // a character set
		s = s[1:]
	}
	if len(s) == 0 {
		return nil, 0
	}
	first := s[0]
	isPrefix := len(s) > 1 && s[1].Quote == '\'' && s[1].Start == first.End
	switch {
	case first.Quote == '\'':
		return []byte(first.Text), first.End
	case isPrefix && first.Is("b"):
		bits, ok := new(big.Int).SetString(s[1].Text, 2)
		if !ok {
			return nil, 0
		}
		return bits.FillBytes(make([]byte, (len(s[1].Text)+7)/8)), s[1].End
	case isPrefix && first.Is("x"):
		return readHex(s[1].Text, s[1].End)
	case first.IsWord() && strings.HasPrefix(first.Text, "0x"):
		return readHex(first.Text[len("0x"):], first.End)
	}
	number := numberLiteral.FindStringSubmatch(text[first.Start:]) // MariaDB puts no quotes around one
	if number == nil {
		return nil, 0
	}
	return []byte(number[1]), first.Start + len(number[1])
}

func readHex(digits string, end int) ([]byte, int) {
	value, err := hex.DecodeString(digits)
	if err != nil {
		return nil, 0
	}
	return value, end
}

// WithHexDefaults spells each string default that is not UTF-8 in hex, so that JSON can hold the definition.
// MariaDB and MySQL 5.7 print the bytes of a binary column's default as they are.
func WithHexDefaults(createTable string) string {
	if utf8.ValidString(createTable) {
		return createTable
	}
	var out strings.Builder
	copied := 0
	lexer := sqltext.Lexer{Text: createTable}
	var before sqltext.Token
	for token := lexer.Next(); !token.AtEnd(); token = lexer.Next() {
		if before.Is("DEFAULT") && token.Quote == '\'' && !utf8.ValidString(token.Text) {
			out.WriteString(createTable[copied:token.Start])
			out.WriteString("x'" + hex.EncodeToString([]byte(token.Text)) + "'")
			copied = token.End
		}
		before = token
	}
	return out.String() + createTable[copied:]
}
