// Package sqltext quotes users' text for MySQL, so that it stays text.
package sqltext

import "strings"

// Name quotes an identifier.
func Name(name string) string {
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// Table quotes a schema and a table.
func Table(schema, table string) string { return Name(schema) + "." + Name(table) }

// String quotes a literal, for a UTF-8 session without NO_BACKSLASH_ESCAPES.
func String(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", "''", "\x00", `\0`).Replace(text) + "'"
}
