package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/dialect"
)

// The formats of the files between the engines.
const (
	parquet = "parquet"
	csv     = "csv"
	tsv     = "tsv"
)

// escaped are the characters that some reader of CSV or TSV gives a meaning to. Each is written %XX.
const escaped = "%\\\",#\t\n\r"

// transport is how an engine writes and reads files, in which every column is text.
type transport struct {
	// location is the default. parquet is set if it has that format beside the two of text.
	location string
	parquet  bool
	// oneFile is set if it writes a single file into a folder that must exist, and readsOne if it can read no more.
	oneFile, readsOne bool
	extract           func(f files, query string) string
	// load gives the statements that come before and after an INSERT, and what that selects from.
	load func(f files) (before, from, after string)
}

// files is one table's, as one side sees them.
type files struct {
	*platform
	format, folder, file string
	// stage is a name for a helper table, and schema where Trino's must be.
	stage, schema string
	columns       int
}

// delimiter is a literal.
func (f files) delimiter() string {
	switch {
	case f.format == csv:
		return "','"
	case f.Name == dialect.Hive || f.Name == dialect.Snowflake || f.Name == dialect.Redshift:
		return `'\t'`
	}
	return "'\t'"
}

// list gives each column in a form such as "c# STRING".
func (f files) list(form string) string {
	items := make([]string, f.columns)
	for i := range items {
		items[i] = sized(form, i+1)
	}
	return commas(items)
}

// commas keeps lines short, since SQL*Plus drops a long one.
func commas(items []string) string {
	var lines []string
	for some := range slices.Chunk(items, 8) {
		lines = append(lines, strings.Join(some, ", "))
	}
	return strings.Join(lines, ",\n  ")
}

func (p *planner) chooseTransport() error {
	from, to := p.sides[source], p.sides[target]
	switch p.format = strings.ToLower(p.opts.Format); {
	case p.format == "" && from.parquet && to.parquet:
		p.format = parquet
	case p.format == "":
		p.format = csv
	case p.format == parquet && (!from.parquet || !to.parquet):
		return fmt.Errorf("%s and %s do not both have Parquet. To move the rows as CSV: --extract-format csv", from.title, to.title)
	case !slices.Contains([]string{parquet, csv, tsv}, p.format):
		return errors.New("--extract-format must be parquet, csv or tsv")
	}
	p.locations = [2]string{cmp.Or(p.opts.Location, from.location), cmp.Or(p.opts.TargetLocation, p.opts.Location, to.location)}
	for side, location := range p.locations {
		if strings.ContainsFunc(location, func(r rune) bool { return r < ' ' || strings.ContainsRune(`'"\*?[&`, r) }) {
			return errors.New("a location cannot have quotes, backslashes, wildcards or &, which the engines' clients read differently")
		}
		p.locations[side] = strings.TrimRight(location, "/")
	}
	return nil
}

// joins reports whether the source writes many files where the target reads one.
func (p *planner) joins() bool { return !p.sides[source].oneFile && p.sides[target].readsOne }

func (p *planner) files(side int, m *move) files {
	own := p.sides[side]
	f := files{platform: own, format: p.format, folder: p.locations[side] + "/" + m.slug, columns: len(m.columns[side])}
	if f.file = f.folder + "/data." + p.format; side == target && p.joins() {
		f.file = f.folder + "." + p.format
	}
	f.stage = own.spell("rowproof_" + m.slug + []string{"_out", "_in"}[side])
	f.schema = own.Quote(strings.Split(cmp.Or(p.opts.StagingSchema, "hive.default"), ".")...)
	return f
}

// text is a column as it travels: its canonical text, but a float in decimal and a date without a time.
func (p *platform) text(c dialect.Column) (text, isNull string, err error) {
	field := dialect.Field{Column: c, Form: c.Form()}
	if c.Kind == dialect.Date {
		field.Form = dialect.TextForm
	}
	if text, isNull, err = p.Canonical(field); c.Floating() {
		text = p.floatText.Of(c.Number(p.Quote(c.Name)))
	}
	return p.Readable(text), isNull, err
}

func (p *platform) literal(c rune) string {
	if c == '%' || c == ',' {
		return "'" + string(c) + "'"
	}
	return p.character.Of(strconv.Itoa(int(c)))
}

func (p *planner) extraction(m *move) (string, error) {
	from := p.sides[source]
	var selected []string
	for i, c := range m.columns[source] {
		text, isNull, err := from.text(c)
		if err != nil {
			return "", err
		}
		if p.format != parquet {
			written := text
			for _, each := range map[bool]string{true: escaped}[c.Textual()] {
				written = fmt.Sprintf("REPLACE(%s, %s, '%%%02X')", written, from.literal(each), each)
			}
			if c.Textual() || c.Kind == dialect.Bytes {
				isNull += " THEN '%N' WHEN COALESCE(LENGTH(" + text + "), " + map[bool]string{false: "1", true: "0"}[from.EmptyIsNull] + ") = 0 THEN '%E'"
			} else {
				isNull += " THEN '%N'"
			}
			text = "CASE WHEN " + isNull + " ELSE " + written + " END"
		}
		selected = append(selected, fmt.Sprintf("  %s AS c%d", text, i+1))
	}
	return from.extract(p.files(source, m), "SELECT\n"+strings.Join(selected, ",\n")+"\nFROM "+m.rows), nil
}

func (p *planner) loading(m *move) string {
	to := p.sides[target]
	var names, values []string
	for i, c := range m.columns[target] {
		text := fmt.Sprintf("c%d", i+1)
		if own := m.columns[source][i]; p.format != parquet {
			read := "NULLIF(" + text + ", '%N')"
			for _, each := range slices.Backward([]rune(map[bool]string{true: escaped}[own.Textual()])) {
				read = fmt.Sprintf("REPLACE(%s, '%%%02X', %s)", read, each, to.literal(each))
			}
			if own.Textual() || own.Kind == dialect.Bytes {
				read = "CASE WHEN " + text + " = '%E' THEN '' ELSE " + read + " END"
			}
			text = read
		}
		names, values = append(names, to.Quote(c.Name)), append(values, "  "+to.parsed(c, text))
	}
	before, from, after := to.load(p.files(target, m))
	return fmt.Sprintf("%sINSERT INTO %s (%s) SELECT\n%s\nFROM %s;\n%s", before, m.names[target], commas(names), strings.Join(values, ",\n"), from, after)
}
