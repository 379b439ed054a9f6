package dumptext

// A comparison reads a dump's values as they are written. A load passes them through
// the dump's own CREATE TABLE, and may store others. This file finds those values.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Loader is what the statements around a table's rows add to the rules of its columns.
type Loader struct {
	// RefusesJSON is set if the JSON values come as binary strings, of which MySQL makes no JSON.
	RefusesJSON bool
	// BinaryLabels is set if the CREATE TABLE runs under SET NAMES binary, which converts no label of an ENUM or a SET.
	BinaryLabels bool
	// ZeroesInvalidDates is set if the sql_mode lacks ALLOW_INVALID_DATES.
	ZeroesInvalidDates bool
}

// loadCheck looks at the rows of one scan.
type loadCheck struct {
	table *Table
	// isBinary is set if the values come under SET NAMES binary.
	isBinary bool
	columns  []checkedColumn
	values   [][]byte
}

type checkedColumn struct {
	*column
	domain *mysqltext.Domain
	// hasFault is set once a value has shown one, so that the others are passed over.
	hasFault bool
}

// newLoadCheck gives nil if the table's load is not checked.
func (r *Rows) newLoadCheck() (*loadCheck, error) {
	if !r.Table.ChecksLoad {
		return nil, nil
	}
	check := &loadCheck{table: r.Table, isBinary: r.Session.Charset == "binary"}
	for i := range r.Table.Definition.columns {
		if !r.Layout.Held[i] {
			continue
		}
		c := &r.Table.Definition.columns[i]
		domain, err := mysqltext.NewDomain(c.Type, c.Charset)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
		check.columns = append(check.columns, checkedColumn{column: c, domain: domain})
	}
	check.values = make([][]byte, len(check.columns))
	return check, nil
}

// inspect takes an arranged row.
func (l *loadCheck) inspect(row []byte) error {
	if err := mysqltext.SplitRow(l.values, row); err != nil {
		return err
	}
	for i := range l.columns {
		c := &l.columns[i]
		if c.hasFault {
			continue
		}
		if why := l.whyNotLoaded(c, l.values[i]); why != "" {
			c.hasFault = true
			l.table.noteLoadFault(c.Name, why)
		}
	}
	return nil
}

// whyNotLoaded gives "" for a value that a load stores as it is. Its text has no value, since a report may be redacted.
func (l *loadCheck) whyNotLoaded(c *checkedColumn, value []byte) string {
	const (
		advice       = ". Correct the dump's CREATE TABLE"
		binaryAdvice = ". Dump again in utf8mb4"
	)
	loader := l.table.Loader
	switch {
	case value == nil && c.notNull:
		return "has a NULL, and the dump makes it NOT NULL" + advice
	case value == nil:
		return ""
	case loader.BinaryLabels && !c.domain.KeepsLabelsUnconverted(value):
		return "has a label that is not stored as UTF-8, which a load under SET NAMES binary would lose" + binaryAdvice
	case l.isBinary && c.typ.IsPackedText():
		return fmt.Sprintf("is a %s that was dumped as binary, which MariaDB would load as NULL%s", c.typ.Name, binaryAdvice)
	case strings.Contains(c.Type, "?") && !c.domain.Has(value):
		return "has a label that its CREATE TABLE lacks, as a server prints an emoji there as ?. Write the real label into the file"
	case !c.domain.Has(value):
		return fmt.Sprintf("has a value that does not fit %.80s, its type in the dump, so a load would change or refuse it%s", c.Type, advice)
	case loader.RefusesJSON && c.typ.Kind == mysqltext.JSON:
		return "has JSON that was dumped as binary, which MySQL will not load. Dump again with --default-character-set=utf8mb4"
	case loader.ZeroesInvalidDates && c.typ.Temporal() && mysqltext.IsPastMonthsEnd(value):
		return "has a day past the end of its month, which a load would turn into zeros. Add ALLOW_INVALID_DATES to the file's SQL_MODE"
	}
	return ""
}

func (t *Table) noteLoadFault(column, why string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.loadFaults == nil {
		t.loadFaults = make(map[string]string)
	}
	t.loadFaults[column] = why
}

// LoadFaults gives those that the rows have shown so far, one for a column.
func (t *Table) LoadFaults() (faults []rows.LoadFault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, column := range slices.Sorted(maps.Keys(t.loadFaults)) {
		faults = append(faults, rows.LoadFault{Column: column, Detail: "column " + column + " " + t.loadFaults[column]})
	}
	return faults
}
