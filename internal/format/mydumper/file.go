package mydumper

import (
	"context"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// firstBytes reaches past a file's SET statements and its table's name.
const firstBytes = 8 << 10

// kind is what a file's first statement, SET aside, makes it. Names cannot
// tell: in 0.10, shop.x-schema.sql may hold the rows of a table x-schema.
type kind uint8

const (
	kindOther kind = iota
	kindEmpty
	kindDatabase
	kindTable
	// kindView is the schema file that --views-as-tables writes. Any other starts with a DROP.
	kindView
	kindInsert
	kindLoad
	kindDelimited
)

// file is one .sql or .dat file of a dump.
type file struct {
	name string
	// stem is the name without its extensions.
	stem        string
	compression string
	size        int64

	kind kind
	// subject is the table or database that the statement names.
	subject    string
	session    session
	definition *dumptext.Definition
	// rows is the .dat file of a LOAD DATA.
	rows *file
	err  error
}

// fileName takes any last word for a compression, since mydumper can run any compressor.
var fileName = regexp.MustCompile(`(?s)^([^.].*)\.(sql|dat)(\.[a-z]\w*)?$`)

// listFiles finds the dump's files and learns what each is.
func (d *Dump) listFiles(ctx context.Context) ([]*file, error) {
	entries, err := d.dir.List(ctx)
	if err != nil {
		return nil, err
	}
	var files []*file
	byName := make(map[string]*file)
	for _, entry := range entries {
		if layout.Litter(entry.Name) || sidecar.MatchString(entry.Name) {
			continue
		}
		parts := fileName.FindStringSubmatch(entry.Name)
		if parts == nil {
			if err := d.checkBystander(ctx, entry); err != nil {
				return nil, err
			}
			continue
		}
		f := &file{name: parts[0], stem: parts[1], compression: parts[3]}
		if parts[2] == "dat" {
			f.kind = kindDelimited
		}
		if twin := byName[f.stem+"."+parts[2]]; twin != nil {
			return nil, fault(f.name, -1, "%s has the same name but for the ending. Move one of them out of the folder", twin.name)
		}
		files, byName[f.stem+"."+parts[2]] = append(files, f), f
	}
	err = work.Each(ctx, d.threads, len(files), func(ctx context.Context, i int) error {
		files[i].err = d.inspect(ctx, files[i])
		return d.schemaBudget.check()
	})
	for _, f := range files {
		if f.kind != kindLoad {
			continue
		}
		if f.rows = byName[f.stem+".dat"]; f.rows == nil {
			f.err = fault(f.name, -1, "the file's rows are in %s.dat, which is missing. Copy the dump again", f.stem)
		}
	}
	return files, err
}

func (d *Dump) inspect(ctx context.Context, f *file) error {
	info, err := d.dir.Join(f.name).Stat(ctx)
	if err != nil {
		return err
	}
	if !info.Regular {
		return fault(f.name, -1, "this is not a regular file. Move it out of the folder")
	}
	if f.size = info.Size; f.kind == kindDelimited {
		return nil
	}
	l, err := d.lex(ctx, f, firstBytes)
	if err != nil {
		return err
	}
	if err := f.classify(l); err != nil {
		return fault(f.name, int64(l.At), "%w", err)
	}
	if f.kind == kindEmpty && len(l.Text) == firstBytes {
		f.kind = kindOther // we have not seen it all
	}
	if f.kind != kindTable {
		return nil
	}
	return d.readDefinition(ctx, f, l)
}

func (d *Dump) text(f *file) dumptext.File {
	return dumptext.File{Name: f.name, Compression: f.compression, Open: d.dir.Join(f.name).Open}
}

// lex reads the start of a file.
func (d *Dump) lex(ctx context.Context, f *file, size int64) (*sqltext.Lexer, error) {
	in, err := d.text(f).Read(ctx, 0, f.size)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	text, err := io.ReadAll(io.LimitReader(in, size))
	if err != nil {
		return nil, err
	}
	return &sqltext.Lexer{Text: string(text)}, nil
}

func (f *file) classify(l *sqltext.Lexer) error {
	var errSession error
	f.session, errSession = readSession(l)
	var name sqltext.Token
	switch f.kind, name = readVerb(l); {
	case f.kind == kindOther:
		return nil
	case f.kind == kindEmpty:
		return errSession
	case !name.IsName() || !utf8.ValidString(name.Text):
		f.kind = kindOther
		return errors.New("the statement has no quoted UTF-8 name")
	}
	f.subject = name.Text
	return errSession
}

// readVerb reads a statement up to the name of its table or database.
func readVerb(l *sqltext.Lexer) (k kind, name sqltext.Token) {
	switch {
	case l.Peek().Start == len(l.Text):
		return kindEmpty, name
	case l.Take("CREATE", "DATABASE"):
		k = kindDatabase
	case l.Take("CREATE", "TABLE"):
		k = kindTable
	case l.Take("CREATE", "ALGORITHM"):
		_, _ = l.Until("VIEW")
		k = kindView
	case l.Take("INSERT", "INTO"), l.Take("INSERT", "IGNORE", "INTO"), l.Take("REPLACE", "INTO"):
		k = kindInsert
	case l.Take("LOAD", "DATA"):
		_, _ = l.Until("TABLE")
		k = kindLoad
	default:
		return kindOther, name
	}
	l.Take("IF", "NOT", "EXISTS")
	return k, l.Next()
}
