package cause

import (
	"bytes"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// This file has the damage that tools which copy changes do to a cell.

// lobUnit divides every limit on a LOB, since tools take it in kilobytes.
const lobUnit = 1024

// isDefault reports whether a value of the target's is the source column's default.
func (d *Diagnosis) isDefault(to []byte) bool {
	t, declared := d.Source, d.Default
	switch {
	case declared == nil:
		return false
	case len(to) == 0 && d.Writer != diff.ToolDebezium: // CSV is the likelier cause
		return false
	case t.Kind == mysqltext.Bit:
		return new(big.Int).SetBytes(declared).String() == string(spellPlainly(d.Target, to))
	case t.Name == "float":
		want, errWant := strconv.ParseFloat(string(declared), 32)
		got, errGot := strconv.ParseFloat(string(to), 32)
		return errWant == nil && errGot == nil && want == got
	case t.Numeric():
		want, isNumber := mysqltext.AppendPlain(nil, declared)
		got, _ := mysqltext.AppendPlain(nil, spellPlainly(d.Target, to))
		return isNumber && bytes.Equal(want, got)
	case t.Temporal() || t.Kind == mysqltext.Time:
		return bytes.Equal(spellPlainly(t, declared), spellPlainly(t, to))
	}
	return bytes.Equal(declared, to)
}

// isLOBCut reports whether to is from, cut at a whole number of kilobytes or of 1,024 characters.
// A character that the limit splits may be kept in part, dropped, or replaced.
func (d *Diagnosis) isLOBCut(from, to []byte) bool {
	if !isLOB(d.Source) || !isLOB(d.Target) || len(to) < lobUnit-utf8.UTFMax {
		return false
	}
	isText := d.Source.Kind != mysqltext.Binary
	rest, isPrefix := bytes.CutPrefix(from, to)
	if !isPrefix {
		kept := bytes.TrimRight(to, "?\uFFFD")
		fewMarks := utf8.RuneCount(to[len(kept):]) < utf8.UTFMax
		return isText && fewMarks && bytes.HasPrefix(from, kept) && splitsCharacter(from, len(kept))
	}
	if len(bytes.Trim(rest, " ")) == 0 { // it was trimmed
		return false
	}
	return len(to)%lobUnit == 0 || isText && (splitsCharacter(from, len(to)) || utf8.RuneCount(to)%lobUnit == 0)
}

// splitsCharacter reports whether a limit falls inside the character that starts at an offset.
func splitsCharacter(text []byte, offset int) bool {
	_, size := utf8.DecodeRune(text[offset:])
	limit := (offset/lobUnit + 1) * lobUnit
	return limit < offset+size
}

func isLOB(t *mysqltext.Type) bool {
	return t.Kind == mysqltext.JSON || strings.HasSuffix(t.Name, "text") || strings.HasSuffix(t.Name, "blob")
}

// writersAdvice is for the tool that wrote the target, where it has a setting of its own for a cause.
func (d *Diagnosis) writersAdvice(cause diff.Cause) (_ advice, found bool) {
	isDebezium := d.Writer == diff.ToolDebezium
	isDecimal := d.Source.Kind == mysqltext.Decimal
	switch {
	case cause == diff.CauseNullAsDefault && isDebezium:
		return advice{"NULL became the column's default", "Set replace.null.with.default=false on Debezium's ExtractNewRecordState and on the converter"}, true
	case cause == diff.CauseRoundedThroughDouble && isDecimal && isDebezium:
		return advice{"DECIMALs lost digits in a DOUBLE", "Set Debezium's decimal.handling.mode=precise"}, true
	case cause == diff.CauseRoundedThroughDouble && isDecimal && d.Writer == diff.ToolAirbyte:
		return advice{"Airbyte took the DECIMAL for a Number, and wrote it as a DOUBLE", "Sync a view that casts the column to CHAR"}, true
	case cause == diff.CauseUnsignedWrap && d.Source.Name == "bigint" && isDebezium:
		return advice{"BIGINT UNSIGNED values became negative in a signed long", "Set Debezium's bigint.unsigned.handling.mode=precise"}, true
	case cause == diff.CauseLOBCut && d.Writer == diff.ToolDMS:
		return advice{"DMS cut the values at its limit for a LOB", "Raise LobMaxSize in the task's settings, and reload the table"}, true
	}
	return advice{}, false
}
