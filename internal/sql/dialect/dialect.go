// Package dialect writes each engine's SQL for the hash of a row, and for the
// queries that compare tables by it. It runs nothing, and knows no driver.
//
// Invariant: values that a comparison calls unequal never get the same text.
// Equal values may get different texts, which costs only the moving of rows.
package dialect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The engines' names.
const (
	MySQL      = "mysql"
	MariaDB    = "mariadb"
	PostgreSQL = "postgres"
	SQLite     = "sqlite"
	Trino      = "trino"
	Presto     = "presto"
	DuckDB     = "duckdb"
	Spark      = "spark"
	Hive       = "hive"
	Snowflake  = "snowflake"
	Oracle     = "oracle"
	Redshift   = "redshift"
)

// Template is SQL in which {} stands for an expression.
type Template string

// Of fills it in.
func (t Template) Of(expression string) string {
	if t == "" {
		return expression
	}
	return strings.ReplaceAll(string(t), "{}", expression)
}

// with fills in {n}, which must come before any user's text does.
func (t Template) with(n int) Template {
	return Template(strings.ReplaceAll(string(t), "{n}", strconv.Itoa(n)))
}

// Dialect is one engine's SQL.
type Dialect struct {
	Name, Title string
	// Session has the statements that the other SQL relies on.
	Session []string
	// EmptyIsNull is set where an empty string is NULL.
	EmptyIsNull bool

	quote string
	// escapes is set if a backslash in a literal must be doubled.
	escapes bool
	// types are the names that mean something of their own here.
	types map[string]Type
	// fraction is the digits of a second in a time that declares none.
	fraction int

	// text prints a value, unless print has a way for its kind. {n} is the scale.
	text  Template
	print map[Kind]Template
	// padded prints a CHAR without its padding.
	padded Template
	// special, if set, is asked first. It returns "" to pass.
	special func(t Type) Template
	// fixedScale is set if every value of a column prints with all its decimals,
	// and trimsMoments if a time prints with no zeros at the end of its fraction.
	fixedScale, trimsMoments bool
	// strip takes the zeros, and then the point, off text that has a point. numeric makes a number of a column.
	strip, numeric Template
	// floatBits gives a double's 16 hex digits, hex those of bytes, and encoded the bytes of a text column.
	floatBits, hex, encoded Template
	// readable turns what text gives into an ordinary string.
	readable Template

	// concat is a function that gives NULL if an argument is, or "" for the operator ||.
	concat string
	// length gives the bytes of text, as text. sha256 gives 64 hex digits, and number reads 15 of them.
	length, sha256, number Template
	// sum adds those numbers exactly. One NULL among them makes the sum negative.
	sum Template
	// fence ends a subquery whose expressions must be worked out only once.
	fence string

	// The rest is for the engines that compare: the parts of rules, and of filters.
	trim, matchesUUID, nfc Template
	typedMoments           bool
}

// Lookup returns the dialect of one of the names above, or nil.
func Lookup(name string) *Dialect {
	build := map[string]func() *Dialect{
		MySQL:      func() *Dialect { return mysql(MySQL, "MySQL") },
		MariaDB:    func() *Dialect { return mysql(MariaDB, "MariaDB") },
		PostgreSQL: postgres, SQLite: sqlite, Trino: trino, Presto: presto, DuckDB: duckDB,
		Spark: spark, Hive: hive, Snowflake: snowflake, Oracle: oracle, Redshift: redshift,
	}[name]
	if build == nil {
		return nil
	}
	return build()
}

// IsMySQL reports whether the engine prints values as MySQL does.
func (d *Dialect) IsMySQL() bool { return d.Name == MySQL || d.Name == MariaDB }

// Quote quotes the parts of a name that are not empty, and joins them with dots.
func (d *Dialect) Quote(parts ...string) string {
	var quoted []string
	for _, part := range parts {
		if part != "" {
			quoted = append(quoted, d.quote+strings.ReplaceAll(part, d.quote, d.quote+d.quote)+d.quote)
		}
	}
	return strings.Join(quoted, ".")
}

// String quotes a literal, for a session with the settings of Session.
func (d *Dialect) String(text string) string {
	if d.escapes {
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// mostArguments is below every engine's limit on a call's arguments.
const mostArguments = 60

// Concat joins texts. The result is NULL if one of them is, or if it is too long.
func (d *Dialect) Concat(parts ...string) string {
	for len(parts) > 1 {
		var joined []string
		for group := range slices.Chunk(parts, mostArguments) {
			switch {
			case len(group) == 1:
				joined = append(joined, group[0])
			case d.concat == "":
				joined = append(joined, "("+strings.Join(group, " || ")+")")
			default:
				joined = append(joined, fmt.Sprintf("%s(%s)", d.concat, strings.Join(group, ", ")))
			}
		}
		parts = joined
	}
	return parts[0]
}
