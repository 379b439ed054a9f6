package export

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/format/parquet"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// Reader gives a table's rows in the types of another table.
type Reader struct {
	Table rowproof.Table
	// Unreadable and Ambiguous say, by name, why a column cannot be compared.
	Unreadable, Ambiguous map[string]string
	Caveats               []string

	schema *Schema
	// columns and readings go with the Table's columns.
	columns  []*column
	readings []reading
	// slow has every value printed on its own, which is what the faster way must equal.
	slow bool
}

// Reader reads each column by the type that like has for it, or else by its own.
func (s *Schema) Reader(ctx context.Context, like rowproof.Table, opts Options) (*Reader, error) {
	r := &Reader{Table: s.Natural(), schema: s, Unreadable: make(map[string]string), Ambiguous: make(map[string]string)}
	for i := range r.Table.Columns {
		own := &r.Table.Columns[i]
		if at := slices.IndexFunc(like.Columns, func(c rowproof.Column) bool { return strings.EqualFold(c.Name, own.Name) }); at >= 0 {
			own.Type, own.Charset = like.Columns[at].Type, like.Columns[at].Charset
		}
		read, err := opts.reading(like.TableName, *own)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", own.Name, err)
		}
		c := s.columns[slices.IndexFunc(s.columns, func(c *column) bool { return c.name == own.Name })]
		ownType := c.ownType(&read, opts)
		if read.typ.Name == "set" && s.holdsArrays(ctx, c, read.labels) {
			ownType = "json"
		}
		if ownType != "" {
			own.Type, own.Charset = ownType, ""
			read.printed, _ = mysqltext.ParseType(ownType, "") // we wrote it
		} else if read.typ.Kind == mysqltext.JSON { // it need not be in MySQL's spelling
			own.Type = "longtext"
		}
		if read.printed.Charset != "" {
			own.Charset = "utf8mb4"
		}
		if read.form == "" && read.typ.Kind == mysqltext.Text && !mysqltext.IsUTF8(read.typ.Charset) && c.holds(mysqltext.BytesValue) {
			read.encoding = new(encoding)
		}
		r.columns = append(r.columns, c)
		r.readings = append(r.readings, read)
		r.noteDoubts(ctx, c, &read)
	}
	return r, ctx.Err()
}

// noteDoubts records why a column cannot be compared, if it cannot. Any type can hold NULLs.
func (r *Reader) noteDoubts(ctx context.Context, c *column, read *reading) {
	if read.asked && !slices.ContainsFunc(c.forms, func(f parquet.Field) bool { return read.form.reads(f.Kind) }) {
		r.Caveats = append(r.Caveats, fmt.Sprintf("--as has no effect on %s, whose Parquet type says what its values mean", c.name))
	}
	nested := func(f *parquet.Field) bool { return f.IsNested() && (!f.IsList() || read.typ.Name != "set") }
	if c.err != nil {
		r.Unreadable[c.name] = c.err.Error()
	} else if path := r.schema.fileWithValue(ctx, c, nested); path != "" {
		r.Unreadable[c.name] = path + ": " + parquet.ErrNested.Error()
	}
	for _, form := range c.forms {
		doubt := read.ambiguity(&form)
		if doubt != "" && r.schema.fileWithValue(ctx, c, func(f *parquet.Field) bool { return storedAlike(f, &form) }) != "" {
			r.Ambiguous[c.name] = fmt.Sprintf("%s is a %s, and in Parquet %s. %s", c.name, read.typ.Name, doubt, r.schema.adviseForm(ctx, c, &read.typ))
		}
	}
}

func (o Options) reading(table rowproof.TableName, c rowproof.Column) (r reading, err error) {
	if r.typ, err = mysqltext.ParseType(c.Type, c.Charset); err != nil {
		return r, err
	}
	r.printed, r.labels = r.typ, mysqltext.DeclaredLabels(c.Type)
	r.form, r.zone, r.charset = o.usualForm(&r.typ), o.zone, mysqltext.LookupCharset(c.Charset)
	for _, name := range []string{c.Name, table.Table + "." + c.Name, table.Schema + "." + table.Table + "." + c.Name} {
		if f := o.forms[strings.ToLower(name)]; f != "" && !slices.Contains(formsFor(&r.typ), f) {
			return r, fmt.Errorf("the column is a %s, which cannot be read as %s. Take the column out of --as", r.typ.Name, f)
		} else if f != "" {
			r.form, r.asked = f, true
		}
	}
	if r.form == formUTC {
		r.zone = nil
	}
	return r, nil
}
