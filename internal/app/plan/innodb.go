package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/dialect"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// A table in MySQL or MariaDB has limits in bytes, and the target's utf8mb4 counts
// four for a character that took one in the source. These are for 16 KB pages.
const (
	charBytes    = 4
	mostKeyBytes = 3072
	mostRowBytes = 65535
	// mostPageBytes is half a page, less the record's header and hidden columns.
	mostPageBytes = 8126 - 32
	// A column of more than mostInline bytes may leave the page, and then takes pointerBytes of it.
	mostInline, pointerBytes = 255, 41
)

// withinMySQL keeps a type between MySQL and MariaDB, as far as it can. It gives "" for one to be mapped as any other engine's.
func (m *mapping) withinMySQL() string {
	crosses := m.from.Name != m.to.Name
	switch {
	case m.to.ParseType(m.Native).Kind == dialect.Other,
		m.Kind == dialect.Bytes && mysqltext.HasCharset(m.Base),                      // CHARACTER SET binary is not in Native
		m.Kind == dialect.JSON && (m.inKey || crosses && m.to.Name == dialect.MySQL), // MariaDB's is text, which MySQL would print anew
		crosses && (m.Kind == dialect.UUID || strings.HasPrefix(m.Base, "inet") || m.Kind == dialect.Decimal && m.Scale > m.to.types.mostScale):
		return ""
	case m.Base == "char" || m.Base == "varchar": // without ASCII or NATIONAL, which name a character set
		return fmt.Sprintf("%s(%d)", m.Base, m.Size)
	case strings.HasSuffix(m.Base, "text") && (!mysqltext.IsUTF8(m.Charset) || m.inKey): // its limit is in bytes, and the values may grow
		return m.to.types.text
	case m.Base == "tinyblob" && m.inKey: // a prefix cannot be longer than its column
		return m.to.types.bytes
	case m.Base == "geomcollection" || m.Base == "geometrycollection": // MariaDB has only the long name
		return "geometrycollection"
	}
	return m.Native
}

// isLarge reports whether a row holds only a pointer to the value.
func isLarge(c dialect.Column) bool {
	return c.Kind == dialect.JSON || strings.HasSuffix(c.Base, "text") || c.Kind == dialect.Bytes && !isSized(c)
}

func isSized(c dialect.Column) bool {
	return slices.Contains([]string{"char", "varchar", "binary", "varbinary"}, c.Base)
}

func unitBytes(c dialect.Column) int {
	if c.Kind == dialect.Text {
		return charBytes
	}
	return 1
}

// valueBytes is the most that a value takes, or a little more. It is not for a large one.
func valueBytes(c dialect.Column) int {
	switch {
	case isSized(c):
		return c.Size * unitBytes(c)
	case c.Kind == dialect.Int, c.Kind == dialect.Bits:
		return (c.Size + 7) / 8
	case c.Kind == dialect.Decimal:
		return c.Size/2 + 2
	case c.Kind == dialect.UUID, c.Base == "inet6":
		return 16
	}
	return 8
}

// rowBytes is a column's share of the server's limit, and pageBytes of InnoDB's.
func rowBytes(c dialect.Column) int {
	if isLarge(c) {
		return 12
	}
	return valueBytes(c) + 2
}

func pageBytes(c dialect.Column) int {
	switch {
	case isLarge(c) || valueBytes(c) > mostInline:
		return pointerBytes
	case isSized(c):
		return valueBytes(c) + 1
	}
	return valueBytes(c)
}

// fitRow gives the widest columns a large type, until the row is within both limits.
func (m *move) fitRow(to *platform) {
	columns := m.columns[target]
	for _, limit := range []struct {
		most  int
		share func(dialect.Column) int
	}{{mostRowBytes, rowBytes}, {mostPageBytes, pageBytes}} {
		total, order := (len(columns)+7)/8, make([]int, len(columns)) // a bit for each NULL
		for i, c := range columns {
			total, order[i] = total+limit.share(c), i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(limit.share(columns[b]), limit.share(columns[a])) })
		for _, i := range order {
			c := columns[i]
			large := dialect.Column{Name: c.Name, NotNull: c.NotNull, Type: to.ParseType(map[bool]string{true: to.types.text, false: to.types.bytes}[c.Kind == dialect.Text])}
			if saved := limit.share(c) - limit.share(large); total > limit.most && isSized(c) && saved > 0 {
				total, columns[i] = total-saved, large
				m.losses[i] = append(m.losses[i], "the row would be too wide, so its length is not enforced")
			}
		}
		if total > limit.most {
			m.warnings = append(m.warnings, fmt.Sprintf("the table has so many columns that %s may refuse it as too wide. Split its columns between two tables", to.title))
			return
		}
	}
}

// fitKey shares a key's bytes among its columns. One that needs more than its share keeps its type, and the key takes a prefix.
func (m *move) fitKey() {
	columns, left := m.columns[target], mostKeyBytes
	need := func(i int) int {
		if isLarge(columns[i]) {
			return mostKeyBytes + 1
		}
		return valueBytes(columns[i])
	}
	m.prefixes = make(map[int]int)
	for n, i := range slices.SortedStableFunc(slices.Values(m.key), func(a, b int) int { return cmp.Compare(need(a), need(b)) }) {
		c, share := columns[i], left/(len(m.key)-n)
		if need(i) <= share || !isSized(c) && !isLarge(c) {
			left -= need(i)
			continue
		}
		m.prefixes[i] = share / unitBytes(c)
		left -= m.prefixes[i] * unitBytes(c)
		m.losses[i] = append(m.losses[i], fmt.Sprintf("the key has only its first %d %s, so rows that are alike that far do not load",
			m.prefixes[i], map[bool]string{true: "characters", false: "bytes"}[c.Kind == dialect.Text]))
	}
}
