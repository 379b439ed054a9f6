package mysqldump

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

var (
	// wrapped matches a view, a trigger or an event, which the programs cut into three version comments.
	// People often take the DEFINER out of the second with sed.
	wrapped = regexp.MustCompile(`(?s)^/\*!\d+ (CREATE[^*]*?) ?\*/\s*(?:/\*!\d+ *(DEFINER=.*?|SQL SECURITY \w+|) *\*/\s*)?/\*!\d+ (.*)\*/$`)
	// unreadable matches the comments that --force leaves in place of an object.
	unreadable = regexp.MustCompile("^(?:insufficient privileges to SHOW CREATE (FUNCTION|PROCEDURE)|failed on (view)) `(.*?)`")
)

// objectName is an object's kind, database and name. Without the last, it stands for all of that kind.
type objectName struct {
	kind         rowproof.ObjectKind
	schema, name string
}

// objects is what a dump defines beside its tables.
type objects struct {
	rowproof.Objects
	// defined has the names in Defined. A file that joins two runs may define an object twice.
	defined map[objectName]bool
	// dumped has the kinds that the dump is known to hold all of.
	dumped map[objectName]bool
	// standIns are the views that the dump has announced.
	standIns []objectName
	// collations has each database's default, as the statements so far have left it.
	collations map[string]string
}

func newObjects() objects {
	return objects{defined: make(map[objectName]bool), dumped: make(map[objectName]bool), collations: make(map[string]string)}
}

// readObject reads a view, a routine, a trigger or an event.
func (x *indexer) readObject(kind rowproof.ObjectKind, statement string) {
	head, err := ddl.ReadObject(statement, x.variables["sql_mode"])
	if err != nil {
		x.objects.lack(kind, x.schema(), x.toUTF8(head.Name), err.Error())
		return
	}
	object := rowproof.Object{
		Kind: kind, Schema: x.schema(), Name: x.toUTF8(head.Name), Table: x.toUTF8(head.Table),
		ClientCharset: x.variables["character_set_client"], Collation: x.variables["collation_connection"],
	}
	if kind != rowproof.ObjectView {
		object.SQLMode = x.variables["sql_mode"]
		object.DatabaseCollation = x.objects.collations[object.Schema]
	}
	if kind == rowproof.ObjectEvent {
		object.TimeZone = x.variables["time_zone"]
	}
	x.objects.add(object, statement)
}

// toUTF8 converts a name. Each object is written in the character set of the client that created it.
func (x *indexer) toUTF8(name string) string {
	charset := mysqltext.LookupCharset(x.variables.charset())
	if charset == nil || mysqltext.IsUTF8(x.variables.charset()) {
		return name
	}
	converted, _ := charset.ToUTF8(nil, []byte(name))
	return string(converted)
}

// unwrap gives the statement as the server printed it.
func unwrap(text string) string {
	text = strings.Trim(text, blanks)
	found := wrapped.FindStringSubmatch(text)
	if found == nil {
		return text
	}
	parts := slices.DeleteFunc(found[1:], func(part string) bool { return part == "" })
	return strings.TrimRight(strings.Join(parts, " "), blanks)
}

func (o *objects) add(object rowproof.Object, statement string) {
	name := objectName{object.Kind, object.Schema, object.Name}
	if o.defined[name] {
		return
	}
	o.defined[name] = true
	o.markDumped(object.Kind, object.Schema)
	object.SetStatement(statement)
	o.Defined = append(o.Defined, object)
}

func (o *objects) markDumped(kind rowproof.ObjectKind, schema string) {
	o.dumped[objectName{kind: kind, schema: schema}] = true
	if kind == rowproof.ObjectFunction || kind == rowproof.ObjectProcedure { // one flag dumps both
		o.dumped[objectName{kind: rowproof.ObjectFunction, schema: schema}] = true
		o.dumped[objectName{kind: rowproof.ObjectProcedure, schema: schema}] = true
	}
}

func (o *objects) lack(kind rowproof.ObjectKind, schema, name, reason string) {
	o.Lacking = append(o.Lacking, rowproof.LackingObject{Kind: kind, Schema: schema, Name: name, Reason: reason})
}

func (o *objects) expectView(schema, name string) {
	o.standIns = append(o.standIns, objectName{rowproof.ObjectView, schema, name})
}

// readCollation follows CREATE DATABASE, and the ALTER DATABASE around an object that was made under another default.
func (o *objects) readCollation(schema string, tokens sqltext.Tokens) {
	if rest, found := tokens.After("COLLATE"); found && len(rest) > 0 {
		o.collations[schema] = rest[0].Text
	}
}

// readComment reports whether the comment names an object that is lacking.
func (o *objects) readComment(schema, text string) bool {
	if strings.HasPrefix(text, "Dumping routines for database ") {
		o.markDumped(rowproof.ObjectProcedure, schema)
	}
	if strings.HasPrefix(text, "Dumping events for database ") {
		o.markDumped(rowproof.ObjectEvent, schema)
	}
	found := unreadable.FindStringSubmatch(text)
	if found != nil {
		o.lack(rowproof.ObjectKind(strings.ToLower(found[1]+found[2])), schema, found[3], "mysqldump could not read its definition")
	}
	return found != nil
}

// Objects implements [rows.ObjectSource].
func (d *Dump) Objects(_ context.Context, schemas []string) (rowproof.Objects, error) {
	// A dump does not list its flags, so a kind of which it shows nothing may have been left out.
	flags := []struct {
		kind   rowproof.ObjectKind
		reason string
	}{
		{rowproof.ObjectDatabase, "the dump has no CREATE DATABASE. Dump again with --databases"},
		{rowproof.ObjectFunction, "the dump does not show that it has the routines. Dump again with --routines"},
		{rowproof.ObjectProcedure, "the dump does not show that it has the routines. Dump again with --routines"},
		{rowproof.ObjectTrigger, "the dump has no trigger. If the server has any, dump again without --skip-triggers"},
		{rowproof.ObjectEvent, "the dump does not show that it has the events. Dump again with --events"},
	}
	all := objects{Objects: rowproof.Objects{Defined: slices.Clone(d.objects.Defined), Lacking: slices.Clone(d.objects.Lacking)}}
	for _, view := range d.objects.standIns {
		if !d.objects.defined[view] {
			all.lack(view.kind, view.schema, view.name, "the dump has a placeholder for the view, and not its definition")
		}
	}
	wanted := make(map[string]bool)
	for _, schema := range schemas {
		wanted[schema] = true
		for _, flag := range flags {
			if !d.objects.dumped[objectName{kind: flag.kind, schema: schema}] {
				all.lack(flag.kind, schema, "", flag.reason)
			}
		}
	}
	return rowproof.Objects{
		Defined: slices.DeleteFunc(all.Defined, func(o rowproof.Object) bool { return !wanted[o.Schema] }),
		Lacking: slices.DeleteFunc(all.Lacking, func(o rowproof.LackingObject) bool { return !wanted[o.Schema] }),
	}, nil
}
