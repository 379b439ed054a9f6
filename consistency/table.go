package consistency

import (
	"cmp"
	"context"
	"strings"

	"github.com/rowproof/rowproof/internal/mysqltext"
)

// TableName names a table.
type TableName struct {
	Schema string `json:"schema"`
	Table  string `json:"table"`
}

// String gives schema.table in the form that a [Scope] reads back.
func (n TableName) String() string {
	if n.Schema == "" {
		return quotePattern(n.Table)
	}
	return quotePattern(n.Schema) + "." + quotePattern(n.Table)
}

// Compare orders names by schema, then table, as bytes.
func (n TableName) Compare(other TableName) int {
	return cmp.Or(strings.Compare(n.Schema, other.Schema), strings.Compare(n.Table, other.Table))
}

// Column is a column that the digest covers.
type Column struct {
	Name string `json:"name"`
	// Type is spelled as in SHOW CREATE TABLE: "int unsigned".
	Type string `json:"type"`
	// Charset is the character set of a text column.
	Charset string `json:"charset,omitempty"`
}

// Table describes a table's rows.
type Table struct {
	TableName
	// Columns are in ordinal order, without the generated ones.
	Columns []Column `json:"columns"`
	// Key is the primary key, else a unique NOT NULL key, else empty.
	Key []string `json:"key"`
	// MissingColumns are in the table and not in these rows: a dump left them out.
	MissingColumns []string `json:"missing_columns"`
	// GeneratedColumns are computed by the server, and are in no digest.
	GeneratedColumns []string `json:"generated_columns,omitempty"`
	CreateTable      string   `json:"create_table"`
}

// Summary is what reading all of a table established.
type Summary struct {
	Table
	Rows   int64  `json:"rows"`
	Digest string `json:"digest"`
	// Caveats name each way in which the rows may fall short of the table's.
	Caveats []string `json:"caveats"`
	// Position is set when the table was not read at an exact, shared position.
	Position *Position `json:"position,omitempty"`
}

// Row is one row. Its slices are valid only during the call that passes it.
type Row struct {
	// Text is what the digest hashes: for each column the byte 0xFB if it is
	// NULL, else a length-encoded string of MySQL's text.
	Text []byte
	// Floats has the exact value of each FLOAT column, in order and 0 for
	// NULL, since Text has only six digits of it. It is nil when the reader
	// knows no more than Text, and has NaN for a value that no FLOAT is.
	Floats []float32
}

// NewRow makes a row from MySQL's text of each column. A nil value is NULL.
func NewRow(values [][]byte) (row Row) {
	for _, value := range values {
		row.Text = mysqltext.AppendCell(row.Text, value)
	}
	return row
}

// Selection asks a reader for less than a whole table.
type Selection struct {
	// Columns are indexes into the table's, in ascending order. Rows have exactly these.
	Columns []int
	// Where is a filter in the language of --where, or empty. It is a hint: the
	// reader keeps every row that passes, and may keep others.
	Where string
}

// Part is a share of a table's rows that can be read beside the others.
type Part struct {
	// Size estimates the work, in bytes.
	Size int64
	// Scan passes each row to emit, and stops at emit's first error.
	Scan func(ctx context.Context, emit func(Row) error) error
	// Done estimates the share that is finished once Scan has passed so many rows.
	Done func(rows int64) float64
}
