package export

// This file fills in the flags that messages give to paste.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/format/changes"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// markError is for a value that does not say whether its row is a delete.
func markError(column changes.Path, err error) error {
	unknown, isUnknown := errors.AsType[*changes.UnknownOperation](err)
	if !isUnknown {
		return fmt.Errorf("column %s: %w", column, err)
	}
	filter := fmt.Sprintf("%s = '%c'", pattern.Quote(column.String()), unknown.Delete)
	return fmt.Errorf("column %s: %w. To take only %c for a delete: --deleted-when %s", column, err, unknown.Delete, shell.SQL(filter))
}

// adviseForm is the next step for a column whose values have several readings.
func (s *Schema) adviseForm(ctx context.Context, c *column, t *mysqltext.Type) string {
	likely := s.likelyForm(ctx, c, t)
	return fmt.Sprintf("If the writer used %s: --as %s", likely, shell.Word(pattern.Quote(c.name)+"="+string(likely)))
}

// likelyForm is only for advice. No value is compared by a guess.
func (s *Schema) likelyForm(ctx context.Context, c *column, t *mysqltext.Type) form {
	forms := formsFor(t)
	if t.Temporal() {
		if unit := GuessTimeUnit(s.sampleNumbers(ctx, c)); unit != "" {
			return form(unit)
		}
	}
	if t.Kind != mysqltext.Date && slices.Contains(forms, formMillis) {
		return formMillis
	}
	return forms[0]
}

// sampleNumbers gives the first few numbers of a column. If a file cannot be read, the scan fails in its turn.
func (s *Schema) sampleNumbers(ctx context.Context, c *column) (numbers []float64) {
	const enough = 1000
	isNumber := func(f *parquet.Field) bool { return formSeconds.reads(f.Kind) && !f.IsNested() }
	_, _ = s.findValue(ctx, c, isNumber, func(v *mysqltext.Value) bool {
		if v.Kind == mysqltext.DoubleValue {
			numbers = append(numbers, v.Float)
		} else {
			numbers = append(numbers, float64(v.Int))
		}
		return len(numbers) >= enough
	})
	return numbers
}

// GuessTimeUnit gives the unit in which most of some counts since 1970 are from 1980 to 2100.
// Those years span less than a thousandfold, so no count fits two units.
func GuessTimeUnit(counts []float64) string {
	first := float64(time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC).Unix())
	last := float64(time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC).Unix())
	seconds := map[string]float64{"days": mysqltext.SecondsPerDay, "seconds": 1, "millis": 1e-3, "micros": 1e-6, "nanos": 1e-9}
	for form, unit := range seconds {
		fitting := 0
		for _, count := range counts {
			if at := count * unit; at >= first && at <= last {
				fitting++
			}
		}
		if 2*fitting > len(counts) {
			return form
		}
	}
	return ""
}
