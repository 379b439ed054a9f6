package export

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/sql/zones"
)

// form says what a value means where its Parquet type does not.
type form string

const (
	formDays         form = "days"
	formSeconds      form = "seconds"
	formMillis       form = "millis"
	formMicros       form = "micros"
	formNanos        form = "nanos"
	formBigEndian    form = "big-endian"
	formLittleEndian form = "little-endian"
	formText         form = "text"
	formStored       form = "stored"
	formUnsigned     form = "unsigned"
	formUTC          form = "utc"
)

func (f form) perSecond() int64 {
	switch f {
	case formSeconds:
		return 1
	case formMillis:
		return 1e3
	case formMicros:
		return 1e6
	case formNanos:
		return 1e9
	default:
		return 0
	}
}

// reads reports whether the form changes the reading of a kind of value.
func (f form) reads(kind mysqltext.ValueKind) bool {
	switch {
	case f == formDays || f.perSecond() > 0:
		return kind == mysqltext.IntValue || kind == mysqltext.UintValue || kind == mysqltext.DoubleValue
	case f == formUnsigned:
		return kind == mysqltext.IntValue
	}
	return f == formUTC || kind == mysqltext.BytesValue
}

// formsFor lists the forms that can apply to a column of a type.
func formsFor(t *mysqltext.Type) []form {
	switch {
	case t.Temporal():
		return []form{formDays, formSeconds, formMillis, formMicros, formNanos, formUTC}
	case t.Kind == mysqltext.Time:
		return []form{formSeconds, formMillis, formMicros, formNanos, formUTC}
	case t.Kind == mysqltext.Float || t.Kind == mysqltext.Double:
		return []form{formText}
	case t.Kind == mysqltext.Text:
		return []form{formText, formStored}
	case t.Numeric():
		return []form{formBigEndian, formLittleEndian, formText, formUnsigned}
	}
	return nil
}

func joinForms(forms []form) string {
	var names []string
	for _, f := range forms {
		names = append(names, string(f))
	}
	return strings.Join(names, ", ")
}

// Options say how to read what is ambiguous.
type Options struct {
	profile string
	zone    *time.Location
	// forms is keyed by column or table.column, in lower case.
	forms map[string]form
}

// ParseOptions reads a profile's name, a time zone and COLUMN=FORM items. Any may be empty.
func ParseOptions(profile, zone string, forms []string) (o Options, err error) {
	o.profile, o.forms = strings.ToLower(profile), make(map[string]form)
	if !slices.Contains([]string{"", "rds", "dms", "debezium", "dbtrail"}, o.profile) {
		return o, fmt.Errorf("there is no profile %q. Choose rds, dms, debezium or dbtrail", profile)
	}
	if zone != "" {
		if o.zone, err = zones.Parse(zone); err != nil {
			return o, err
		}
	}
	all := slices.Concat(formsFor(&mysqltext.Type{Kind: mysqltext.Date}), formsFor(&mysqltext.Type{Kind: mysqltext.Int}), []form{formStored})
	for _, item := range forms {
		at := strings.LastIndexByte(item, '=')
		f := form(strings.ToLower(strings.TrimSpace(item[at+1:])))
		columns, err := pattern.ParseColumns(item[:max(at, 0)])
		if err != nil || !slices.Contains(all, f) {
			return o, fmt.Errorf("--as %q is not a column and a form. Write COLUMN=FORM, with one of %s", item, joinForms(all))
		}
		for _, column := range columns {
			o.forms[strings.ToLower(string(column))] = f
		}
	}
	return o, nil
}

// WithoutZone is for the source when both sides are Parquet: the zone is the target's.
func (o Options) WithoutZone() Options {
	o.zone = nil
	return o
}

// Columns returns the columns that were given a form.
func (o Options) Columns() []string { return slices.Sorted(maps.Keys(o.forms)) }

// Float6 reports whether the profile's writer keeps only six digits of a FLOAT.
func (o Options) Float6() bool { return o.profile == "dbtrail" }

// writer is the pipeline that the profile names, if it names one.
func (o Options) writer() diff.Tool {
	if tool := diff.Tool(o.profile); tool == diff.ToolDMS || tool == diff.ToolDebezium {
		return tool
	}
	return ""
}

// Notes say what the options assume.
func (o Options) Notes() (notes []string) {
	if o.profile != "" {
		notes = append(notes, "the profile "+o.profile+" follows that tool's documentation, and has not been run against its output")
	}
	if o.zone != nil {
		notes = append(notes, "times in Parquet were read as written in the zone "+o.zone.String())
	}
	for _, column := range o.Columns() {
		notes = append(notes, fmt.Sprintf("--as %s=%s was given", column, o.forms[column]))
	}
	return notes
}

// usualForm is the form of a column that the user gave none.
func (o Options) usualForm(t *mysqltext.Type) form {
	switch {
	case o.profile == "rds" && t.Kind == mysqltext.Text:
		return formText
	case o.profile != "debezium":
	case t.Kind == mysqltext.Date:
		return formDays
	case t.Kind == mysqltext.DateTime && t.Scale <= 3:
		return formMillis
	case t.Kind == mysqltext.DateTime:
		return formMicros
	case t.Kind == mysqltext.Bit:
		return formLittleEndian
	case t.Kind == mysqltext.Decimal, t.Name == "bigint" && t.Unsigned: // the second under bigint.unsigned.handling.mode=precise
		return formBigEndian
	}
	return ""
}

// reading prints a Parquet column's values for a MySQL type.
type reading struct {
	// typ is the other side's, and says what the values mean. printed spells them, and is mostly the same.
	typ, printed mysqltext.Type
	labels       []string
	form         form
	asked        bool // the user gave the form
	zone         *time.Location
	charset      *mysqltext.Charset
	// encoding is set if the values are yet to choose between the forms text and stored.
	encoding *encoding
}

// ambiguity says what a field could mean, or gives "" if it has one reading.
func (r *reading) ambiguity(f *parquet.Field) string {
	integer := f.Kind == mysqltext.IntValue || f.Kind == mysqltext.UintValue
	number := integer || f.Kind == mysqltext.DoubleValue
	counted, forms := r.form == formDays || r.form.perSecond() > 0, formsFor(&r.typ)
	switch {
	case number && !counted && (r.typ.Temporal() || r.typ.Kind == mysqltext.Time && (!integer || f.Bits < 64)):
		return "a bare number, in one of " + joinForms(forms[:len(forms)-1])
	case f.Kind == mysqltext.BytesValue && r.typ.Numeric() && r.typ.Kind != mysqltext.Bit && (r.form == "" || r.form == formUnsigned):
		return "bare bytes, in one of " + joinForms(forms[:min(len(forms), 3)])
	case f.Kind == mysqltext.BytesValue && r.charset.Wide() && r.form == "":
		return "bare bytes, in one of " + joinForms(forms)
	}
	return ""
}

// append prints a value that is not NULL. It may change v, and keeps room to work in scratch.
func (r *reading) append(dst []byte, v *mysqltext.Value, scratch *[]byte) []byte {
	switch t := &r.typ; {
	case t.Temporal() || t.Kind == mysqltext.Time:
		if r.zone == nil && v.Kind == mysqltext.TextValue && r.isSpelled(v.Bytes) {
			return append(dst, v.Bytes...)
		}
		r.readTime(v)
	case v.Kind == mysqltext.IntValue && r.form == formUnsigned && v.Int < 0:
		if t.Kind == mysqltext.Decimal || t.Length == 64 {
			v.Kind = mysqltext.UintValue
		} else if v.Int >= -1<<(t.Length-1) {
			v.Int &= 1<<t.Length - 1
		}
	case v.Kind == mysqltext.TextValue && t.Numeric() && bytes.EqualFold(v.Bytes, []byte("true")): // as in a partition's path
		v.Kind, v.Int = mysqltext.BoolValue, 1
	case v.Kind == mysqltext.TextValue && t.Numeric() && bytes.EqualFold(v.Bytes, []byte("false")):
		v.Kind, v.Int = mysqltext.BoolValue, 0
	case v.Kind != mysqltext.BytesValue:
	case t.Name == "uuid" && len(v.Bytes) == 16:
		v.Kind = mysqltext.UUIDValue
	case t.Kind == mysqltext.Text && r.charset != nil && r.form == formStored:
		if text, ok := r.charset.ToUTF8(dst, v.Bytes); ok || mysqltext.IsUTF8(t.Charset) {
			return text
		}
		return mysqltext.AppendUnconverted(dst, t.Charset, v.Bytes)
	case r.form == formText:
		v.Kind = mysqltext.TextValue
	case (r.form == formBigEndian || r.form == formLittleEndian) && len(v.Bytes) > 0 && len(v.Bytes) <= 64:
		*scratch = append(append((*scratch)[:0], 0), v.Bytes...)
		if v.Bytes = (*scratch)[1:]; r.form == formLittleEndian {
			slices.Reverse(v.Bytes)
		}
		if t.Unsigned && t.Kind != mysqltext.Decimal && 8*len(v.Bytes) <= t.Length { // its top bit is no sign
			v.Bytes = *scratch
		}
		if t.Kind != mysqltext.Bit {
			v.Kind, v.Scale = mysqltext.DecimalValue, t.Scale
		}
	}
	switch {
	case r.isStray(v):
		return append(dst, v.Bytes...)
	case r.typ.Kind == mysqltext.Bit && r.printed.Kind != mysqltext.Bit:
		return r.typ.AppendBitsAsNumber(dst, v)
	}
	return r.printed.AppendValue(dst, v)
}

// scientific matches a number as Java and R print it with an exponent, which a code such as 12E3 is not.
var scientific = regexp.MustCompile(`^-?\d(\.\d+[eE][-+]?|[eE][-+])\d+$`)

// isStray reports whether text would lose something by being read as a number, as the postal code 00501 would.
func (r *reading) isStray(v *mysqltext.Value) bool {
	return v.Kind == mysqltext.TextValue && r.printed.IsStray(v) && !scientific.Match(v.Bytes)
}

// isSpelled spares the common case a slower reading.
func (r *reading) isSpelled(text []byte) bool {
	var err error
	switch r.typ.Kind {
	case mysqltext.Date:
		_, err = mysqltext.ParseDate(text)
	case mysqltext.Time:
		_, err = r.typ.ParseTime(text)
	default:
		_, err = r.typ.ParseDateTime(text)
	}
	return err == nil
}

func (r *reading) readTime(v *mysqltext.Value) {
	if v.Kind == mysqltext.DoubleValue && v.Float == math.Trunc(v.Float) && math.Abs(v.Float) < 1<<63 {
		v.Kind, v.Int = mysqltext.IntValue, int64(v.Float)
	}
	switch v.Kind {
	case mysqltext.TextValue, mysqltext.BytesValue:
		v.Kind = mysqltext.TextValue
		v.ReadTime()
	case mysqltext.IntValue, mysqltext.UintValue:
		if r.form == formDays && v.Int == int64(int32(v.Int)) {
			v.Kind, v.Int = mysqltext.DateValue, v.Int*mysqltext.SecondsPerDay
		} else if r.form != formDays && (v.Int >= 0 || v.Kind == mysqltext.IntValue) {
			if v.Kind = mysqltext.WallValue; r.typ.Kind == mysqltext.Timestamp {
				v.Kind = mysqltext.InstantValue
			}
			v.SetTime(v.Int, cmp.Or(r.form.perSecond(), 1e6))
		}
	default:
	}
	switch {
	case r.zone == nil || v.Int > 1<<40 || v.Int < -1<<40:
	case v.Kind == mysqltext.InstantValue: // the writer took MySQL's clock time for one in its zone
		_, offset := time.Unix(v.Int, 0).In(r.zone).Zone()
		v.Int += int64(offset)
	case v.Kind == mysqltext.WallValue && r.typ.Kind == mysqltext.Timestamp: // the server printed it in that zone
		if instant, readings := zones.InstantOf(v.Int*1e6, r.zone); readings > 0 {
			v.Int = instant / 1e6
		}
	}
}
