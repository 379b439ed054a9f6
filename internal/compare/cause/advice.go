package cause

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Invariant: a cause gives one fact and one next step. The step is a flag only if the flag, as it
// is printed, takes away every cell of that cause in the column. Otherwise it is the fix at the writer.

// Run is what a column's advice depends on, beyond its own cells.
type Run struct {
	// Rules are those in force. A typed --rule replaces the ones from a file or a variable, so advice repeats them.
	Rules []string
	// HasTableRules is set if some table has rules of its own, which no flag can repeat.
	HasTableRules bool
	// Zone is the table's, or nil.
	Zone *ZoneFix
}

// advice is what happened to some cells, and how to keep the writer from doing that.
type advice struct{ fact, fix string }

func (d *Diagnosis) advise(count diff.CauseCount, run Run) string {
	usual := d.usualAdvice(count.Cause, run)
	step := d.optionFor(count, run)
	// A control character is escaped when it is printed, and the flag would then name another column.
	if step == "" || strings.ContainsFunc(step, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		step = usual.fix
	}
	return usual.fact + ". " + step
}

// optionFor gives the step that would accept a cause's cells, or "".
func (d *Diagnosis) optionFor(count diff.CauseCount, run Run) string {
	rule := count.Rule + ":" + d.Reference
	switch {
	case count.Rule != "" && run.HasTableRules:
		return "To accept that, add " + rule + " to this table's rules in the config file"
	case count.Rule != "":
		return "To accept that: --rule " + joinWords(withoutRepeats(run.Rules, rule), " --rule ")
	case count.Cause == diff.CauseUnsignedWrap && d.Rereading.TakesUnsigned && !d.lostBits:
		return "To read the copy's values as unsigned: --as " + shell.Word(d.Reference+"=unsigned")
	case count.Cause == diff.CauseTimeZoneShift && run.Zone != nil:
		words := []string{run.Zone.Zone.String()}
		for _, column := range run.Zone.exempt {
			words = append(words, column+"=utc")
		}
		return "To read the copy's times in that zone: --target-time-zone " + joinWords(words, " --as ")
	}
	return ""
}

// withoutRepeats gives each rule once, with the new one last, where it counts for most.
func withoutRepeats(rules []string, last string) (all []string) {
	for _, rule := range rules {
		if rule != last && !slices.Contains(all, rule) {
			all = append(all, rule)
		}
	}
	return append(all, last)
}

func joinWords(words []string, separator string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shell.Word(word)
	}
	return strings.Join(quoted, separator)
}

func (d *Diagnosis) usualAdvice(cause diff.Cause, run Run) advice {
	const inUTC = "Run the writer and its connection in UTC"
	const asText = "Export the column as text"
	if cause == diff.CauseTimeZoneShift && run.Zone != nil {
		return advice{d.shifts.fact(run.Zone.Zone), inUTC}
	}
	if cause == diff.CauseTimeZoneShift {
		return advice{d.shifts.fact(nil), inUTC}
	}
	if own, found := d.writersAdvice(cause); found {
		return own
	}
	column := sqltext.Name(d.Name)
	return map[diff.Cause]advice{
		diff.CauseNullAsDefault:        {"NULL became the column's default", "Have the writer keep NULL"},
		diff.CauseUnmasked:             {"the copy holds the plain value, and not its hash", "Mask this column in the pipeline"},
		diff.CauseLOBCut:               {"values were cut at a whole number of kilobytes", "Raise the writer's limit for a LOB"},
		diff.CauseZeroDate:             {"invalid dates, such as 0000-00-00, became NULL or 1970", asText},
		diff.CauseEmptyNull:            {"empty values and NULL were mixed up, as happens in CSV", "Export the column in a format that tells them apart"},
		diff.CauseFloat6:               {"FLOATs were cut to the six digits that MySQL prints", "Have the writer select " + column + "+0e0"},
		diff.CauseRoundedThroughDouble: {"numbers lost digits in a DOUBLE", "Export the column as an integer or a DECIMAL"},
		diff.CauseRoundedThroughFloat:  {"numbers lost digits in a 32-bit float", "Export the column in a wider type"},
		diff.CauseRounded:              {"numbers were rounded to fewer decimals", "Give the copy's column as many decimals as the source's"},
		diff.CauseUnsignedWrap:         {"unsigned numbers became negative in a signed type", "Export the column in a wider type"},
		diff.CauseBooleanCollapse:      {"values were read as booleans", d.booleanFix()},
		diff.CauseSRIDLost:             {"geometries lost their SRID, as they do in plain WKB", "Export the column as MySQL stores it"},
		diff.CauseBitAsDigits:          {"bits were written out as the digits 0 and 1", "Have the writer select " + column + "+0"},
		diff.CauseTimePrecision:        {"times lost decimals of a second", "Export the column in microseconds"},
		diff.CauseTimeUnit:             {"times were counted in one unit and read in another", "Export the column as a timestamp, and not as a bare number"},
		diff.CauseTimeWrap:             {"TIME values were wrapped into one day", asText},
		diff.CauseTimeSign:             {"negative TIME values kept the sign on the hours only, as in JDBC", asText},
		diff.CauseDateRollover:         {"invalid dates, such as 2020-00-00, were rolled over to real ones", asText},
		diff.CauseJulianCalendar:       {"dates before 1582 moved between the Julian and the Gregorian calendar, as in Java", asText},
		diff.CauseDayEarly:             {"dates are a day early, as when midnight is moved to another time zone", inUTC},
		diff.CauseDateOverflow:         {"dates were beyond the range of the writer's type", "Export the column in microseconds"},
		diff.CauseEnumIndex:            {"the label's number was written in place of the label", "Have the writer select CAST(" + column + " AS CHAR)"},
		diff.CauseLatin1AsISO:          {"MySQL's latin1 was read as ISO 8859-1, which lacks € and curly quotes", "Have the writer connect in utf8mb4"},
		diff.CauseBase64:               {"bytes were written in base64, as JSON and CSV carry them", "Export the column as binary"},
		diff.CauseTruncated:            {"values were cut short", "Widen the copy's column"},
		diff.CausePadded:               {"values were padded to a fixed width", "Give the copy's column a type of varying length"},
		diff.CauseTrimmed:              {"values lost white space or padding at their ends", "Have the writer keep each value whole"},
		diff.CauseMojibake:             {"UTF-8 was read as latin1", "Have the writer connect in utf8mb4"},
		diff.CauseReplacementCharacter: {"characters were replaced in a character set that lacks them", "Use utf8mb4 in the writer's connection and in the copy"},
		diff.CauseTextAsNumber:         {"text was read as a number", asText},
	}[cause]
}

func (d *Diagnosis) booleanFix() string {
	if d.Source.Name == "tinyint" {
		return "Export the column as an integer, which in JDBC takes tinyInt1isBit=false"
	}
	return "Export the column in its own type"
}
