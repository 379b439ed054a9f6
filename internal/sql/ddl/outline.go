package ddl

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Outline is a printed CREATE TABLE, cut into pieces from which other statements can be built.
type Outline struct {
	Table Table
	Items []Item
	// Options is all that follows the list of columns.
	Options string
	// ANSIQuotes is set if its names stand in double quotes.
	ANSIQuotes bool
}

// Item is a column, a key or a constraint. At most one of its pointers is set.
type Item struct {
	// Text is as printed, with its version comments.
	Text       string
	Column     *Column
	Key        *Key
	ForeignKey *ForeignKey
	// HasDefault is set for a column that states one.
	HasDefault bool
	// Plain is set for a key that is not FULLTEXT, SPATIAL or VECTOR.
	Plain bool
}

// ReadOutline reads what a server printed for SHOW CREATE TABLE.
func ReadOutline(createTable string) (Outline, error) {
	l := sqltext.Lexer{Text: createTable}
	tokens, end := l.Until(";")
	if !tokens.Take("CREATE", "TABLE") {
		return Outline{}, errors.New("its definition is no CREATE TABLE")
	}
	r := Reader{Text: createTable}
	table, err := r.Table(tokens)
	if err != nil {
		return Outline{}, err
	}
	if table.Borrows || end.End < len(strings.TrimSpace(createTable)) {
		return Outline{}, errors.New("its definition has more than a server would print")
	}
	tokens.Take("IF", "NOT", "EXISTS")
	o := Outline{Table: table, ANSIQuotes: tokens[0].Quote == '"'}
	r.TakePath(&tokens)
	// Items are cut at the commas, since a version comment reaches beyond its tokens.
	start := tokens[0].End
	list := tokens[1:]
	first := 0
	for i := range list.Outside {
		if !list[i].IsAny(",", ")") {
			continue
		}
		if i == first {
			break
		}
		o.Items = append(o.Items, r.item(list[first:i], createTable[start:list[i].Start]))
		start = list[i].End
		first = i + 1
		if list[i].Is(")") {
			o.Options = createTable[start:end.Start]
			return o, nil
		}
	}
	return Outline{}, ErrCutShort
}

func (r Reader) item(tokens sqltext.Tokens, text string) Item {
	item := Item{Text: strings.TrimSpace(text)}
	var alone Table
	switch {
	case !r.AddConstraint(&alone, tokens):
		r.addColumn(&alone, tokens)
		item.Column = &alone.Columns[0]
		item.HasDefault = tokens.Has("DEFAULT")
	case alone.ForeignKeys != nil:
		item.ForeignKey = &alone.ForeignKeys[0]
	case alone.Keys != nil:
		item.Key = &alone.Keys[0]
		item.Plain = !tokens.StartsAny("FULLTEXT,SPATIAL,VECTOR")
	}
	return item
}

// DoubtfulDefaults names the columns whose default has a ? that may stand for an emoji, which MariaDB and MySQL 5.7 print so.
func (o Outline) DoubtfulDefaults() (names []string) {
	holdEmoji := []string{"utf8mb4", "utf16", "utf16le", "utf32", "gb18030"}
	for _, item := range o.Items {
		if !item.HasDefault || !slices.Contains(holdEmoji, cmp.Or(item.Column.Charset, o.Table.Charset)) {
			continue
		}
		l := sqltext.Lexer{Text: item.Text}
		l.Until("DEFAULT")
		if strings.Contains(l.Next().Text, "?") {
			names = append(names, item.Column.Name)
		}
	}
	return names
}

// Referencing gives a foreign key's text for another parent, which is SQL.
func (i Item) Referencing(parent string) string {
	l := sqltext.Lexer{Text: i.Text}
	l.Until("REFERENCES")
	_, _, place := takeQualified(&l)
	return place.replace(i.Text, parent)
}
