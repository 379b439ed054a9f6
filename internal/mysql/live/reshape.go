package live

import (
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// forRewind describes the table as the catalog has it.
func (t *liveTable) forRewind() rewind.Table {
	return rewind.Table{
		Name: binlog.Name(t.present), Columns: t.logged, Key: t.presentKey, CreateTable: t.createTable(),
		Transactional: t.transactional(), Versioned: t.versioned,
	}
}

// checkTables has the finished window check each table against the catalog, and gives those that DDL has changed their old columns.
func (v *View) checkTables() {
	p := &v.past
	for _, name := range p.wanted {
		if v.tables[name] == nil {
			p.window.Check(binlog.Name(name), nil)
		}
	}
	for name, t := range v.tables {
		if t.err != nil {
			continue
		}
		p.window.Check(binlog.Name(name), new(t.forRewind()))
		if undo, _, _ := v.undo(name); undo != nil {
			t.reshape(undo)
		}
	}
}

// reshape gives a table the key and the columns that it had at the position. Its types stay those that the server now sends.
func (t *liveTable) reshape(undo *rewind.Undo) {
	t.Key = undo.Key
	if t.shapeThen = undo.Shape; t.shapeThen == nil {
		return
	}
	columnsNow, typesNow, orderedNow := t.Columns, t.types, t.ordered
	t.Columns, t.types, t.ordered, t.computed = nil, nil, nil, nil
	t.GeneratedColumns = t.shapeThen.Generated
	for _, c := range t.shapeThen.Columns {
		var typeNow mysqltext.Type
		if at := slices.IndexFunc(columnsNow, func(now rowproof.Column) bool { return now.Name == c.Now }); at >= 0 {
			typeNow = typesNow[at]
		}
		t.Columns = append(t.Columns, c.Column)
		t.types = append(t.types, typeNow)
	}
	for _, now := range orderedNow {
		at := slices.IndexFunc(t.shapeThen.Columns, func(c rewind.ShapedColumn) bool { return c.Now == columnsNow[now].Name })
		if at < 0 {
			break
		}
		t.ordered = append(t.ordered, at)
	}
}

// nameNow gives the name by which the server knows one of the Columns. It is empty for one that is spoiled.
func (t *liveTable) nameNow(column int) string {
	if t.shapeThen != nil {
		return t.shapeThen.Columns[column].Now
	}
	return t.Columns[column].Name
}

// unspoiled indexes the Columns that can be read.
func (t *liveTable) unspoiled() []int {
	return slices.DeleteFunc(t.allColumns(), func(column int) bool { return t.nameNow(column) == "" })
}
