// Package sqltext quotes text for MySQL, so that it stays text, and has the one lexer for every engine's SQL.
package sqltext

import "strings"

// Name quotes an identifier.
func Name(name string) string {
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// Unquote undoes [Name]. Text that does not start with a backtick stays as it is.
func Unquote(name string) string {
	if len(name) < 2 || name[0] != '`' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
}

// Table quotes a schema and a table.
func Table(schema, table string) string { return Name(schema) + "." + Name(table) }

// String quotes a literal, for a UTF-8 session without NO_BACKSLASH_ESCAPES.
func String(text string) string {
	text = strings.ReplaceAll(text, `\`, `\\`)
	text = strings.ReplaceAll(text, "'", "''")
	text = strings.ReplaceAll(text, "\x00", `\0`)
	return "'" + text + "'"
}

// Unescape gives the byte that a backslash and c stand for in a string.
func Unescape(c byte) byte {
	switch c {
	case '0':
		return 0
	case 'b':
		return '\b'
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	case 't':
		return '\t'
	case 'Z':
		return 0x1A
	}
	return c
}
