package restore

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

func (p *plan) caveat(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.caveats, text) {
		p.caveats = append(p.caveats, text)
	}
}

// listSome names the first few.
func listSome(names []string) string {
	const most = 8
	if len(names) > most {
		names = append(names[:most:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}

func (p *plan) result() *Result {
	for _, caveat := range p.manifest.Caveats {
		p.caveat("when the snapshot was made: %s", caveat)
	}
	r := &Result{
		DataTime: p.manifest.DataTime,
		Position: p.manifest.Position,
		Tables:   []Table{},
		Objects:  []Object{},
		Lacking:  append([]rowproof.LackingObject{}, p.lacking...),
	}
	for _, t := range p.tables {
		p.addTableCaveats(t)
		r.Tables = append(r.Tables, Table{
			TableName: t.Name, Rows: t.stored.Rows, Digest: t.stored.Digest,
			DefaultedColumns: t.Absent, UnprovedColumns: t.generated.unproved(), Position: t.stored.Position,
		})
	}
	for _, o := range p.allObjects() {
		r.Objects = append(r.Objects, Object{Kind: o.Kind, Schema: o.Schema, Name: o.Name})
	}
	p.addObjectCaveats()
	r.Caveats = append([]string{}, p.caveats...)
	return r
}

func (p *plan) addTableCaveats(t *table) {
	for _, caveat := range t.stored.Caveats {
		p.caveat("%s: %s", t.Name, caveat)
	}
	for _, column := range t.Absent {
		why := "the dump lacked"
		if slices.Contains(t.stored.IgnoredColumns, column) {
			why = "--ignore-column left out"
		}
		p.caveat("%s: %s the column %s, so every row has its default", t.Name, why, sqltext.Name(column))
	}
	for _, column := range t.generated.unrecorded {
		p.caveat("%s: the generated column %s was computed again, and the snapshot has no digest to prove it by", t.Name, sqltext.Name(column))
	}
	for _, column := range t.generated.differing {
		p.caveat("%s: the generated column %s has other values than in the original, as --recompute allows", t.Name, sqltext.Name(column))
	}
	for _, column := range t.DoubtfulDefaults() {
		p.caveat("%s: the default of %s has a ?, which is also how some servers print an emoji. Check that default", t.Name, sqltext.Name(column))
	}
	if strings.ContainsRune(t.stored.CreateTable, utf8.RuneError) {
		p.caveat("%s: its definition had bytes that are not UTF-8, which a manifest cannot hold. Check its defaults and labels", t.Name)
	}
	if own := t.stored.Position; own != nil && p.manifest.Position.Exact {
		p.caveat("%s was not read at the snapshot's position, so a replay from there may be wrong for it", t.Name)
	}
	if t.source.Describe().Float6 && t.hasFloat() {
		p.caveat("%s: the snapshot is of a dump, which has only six digits of each FLOAT", t.Name)
	}
	for _, key := range t.ForeignKeys() {
		parent, restored := p.parentOf(t, key)
		if restored {
			continue
		}
		p.caveat("%s has a foreign key to %s, which is not part of this restore, so its rows were not checked against that table", t.Name, parent)
		if move := t.database.move; move.From != move.To && parent.Schema != move.To {
			p.caveat("%s is a copy, but its foreign key can block or slow deletes and updates in %s. Drop the foreign key: ALTER TABLE %s DROP FOREIGN KEY %s",
				t.Name, parent, sqltext.Table(t.Name.Schema, t.Name.Table), sqltext.Name(key.Name))
		}
	}
}

func (p *plan) addObjectCaveats() {
	var enabling, expired, modeless, recollated []string
	for _, o := range p.allObjects() {
		name := rowproof.TableName{Schema: o.Schema, Table: o.Name}.String()
		if o.WasEnabled {
			enabling = append(enabling, "ALTER EVENT "+sqltext.Table(o.Schema, o.Name)+" ENABLE")
		}
		if o.Expired {
			expired = append(expired, name)
		}
		if o.SQLModeUnknown {
			modeless = append(modeless, name)
		}
		if o.DatabaseCollation != "" && !sameCollation(o.DatabaseCollation, p.databaseOf(o).found.Collation) {
			recollated = append(recollated, name)
		}
	}
	if enabling != nil {
		p.caveat("the events that were enabled are restored disabled. Start them when the server is ready: %s", strings.Join(enabling, "; "))
	}
	for _, each := range []struct {
		names  []string
		format string
	}{
		{expired, "the time of these events has passed, so they have ON COMPLETION PRESERVE, without which the server drops them: %s"},
		{modeless, "the dump did not record the sql_mode of these objects, or an event's time zone, so they have the server's: %s"},
		{recollated, "these objects were created under another default collation than their database now has, and their variables take the new one: %s"},
	} {
		if each.names != nil {
			p.caveat(each.format, listSome(each.names))
		}
	}
}

func sameCollation(a, b string) bool {
	return strings.Replace(a, "utf8_", "utf8mb3_", 1) == strings.Replace(b, "utf8_", "utf8mb3_", 1)
}
