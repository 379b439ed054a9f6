package mydumper

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// mydumper ends a statement with statementEnd, and writes innerEnd wherever a body has the same two bytes.
const (
	statementEnd = ";\n"
	innerEnd     = "; \n"
)

var objectFile = regexp.MustCompile(`(?s)^(.*)-schema-(create|view|sequence|triggers|post)$`)

// optionalKinds are dumped only on request, and a dump does not say what was requested.
var optionalKinds = []struct {
	kind rowproof.ObjectKind
	flag string
}{
	{rowproof.ObjectFunction, "--routines"},
	{rowproof.ObjectProcedure, "--routines"},
	{rowproof.ObjectTrigger, "--triggers"},
	{rowproof.ObjectEvent, "--events"},
}

// Objects implements [rows.ObjectSource].
func (d *Dump) Objects(ctx context.Context, schemas []string) (rowproof.Objects, error) {
	files, err := d.listObjectFiles(ctx)
	if err != nil {
		return rowproof.Objects{}, err
	}
	var found rowproof.Objects
	names := inventory{databases: make(map[string]string)}
	for _, f := range files {
		text, err := d.lex(ctx, f.file, limits.Schema+1)
		if err != nil {
			return found, err
		}
		if len(text.Text) > limits.Schema {
			return found, &dumptext.Fault{File: f.name, Offset: -1, Err: limits.Exceeded("it", limits.Schema, "bytes")}
		}
		if f.holds == "create" {
			if _, err := readSession(text); err == nil {
				_, name := readVerb(text)
				names.databases[f.owner] = name.Text
			}
		}
		// The dot lets a database's own files be split as a table's are.
		schema, rest := names.splitStem(f.owner + ".")
		switch {
		case !slices.Contains(schemas, schema):
		case f.holds == "sequence":
			lack := rowproof.LackingObject{Kind: rowproof.ObjectSequence, Schema: schema, Name: strings.TrimSuffix(rest, "."), Reason: "a snapshot holds no sequences"}
			found.Lacking = append(found.Lacking, lack)
		default:
			f.addObjects(&found, schema, text.Text)
		}
	}
	found.Lacking = append(found.Lacking, unrequested(found.Defined, schemas)...)
	return found, nil
}

// objectsFile is a file that defines something other than a table.
type objectsFile struct {
	*file
	// owner starts its name: "shop", or "shop.orders". holds ends it: "view".
	owner, holds string
}

// listObjectFiles gives the databases' own files first, since they tell the real names.
func (d *Dump) listObjectFiles(ctx context.Context) ([]objectsFile, error) {
	entries, err := d.dir.List(ctx)
	if err != nil {
		return nil, err
	}
	ofTables := make(map[string]bool) // a table may be named x-schema-post
	for _, t := range d.tables {
		ofTables[t.stem] = true
	}
	var databases, others []objectsFile
	for _, entry := range entries {
		parts := fileName.FindStringSubmatch(entry.Name)
		if parts == nil || parts[2] != "sql" || sidecar.MatchString(entry.Name) || ofTables[parts[1]] {
			continue
		}
		stem := objectFile.FindStringSubmatch(parts[1])
		if stem == nil {
			continue
		}
		info, err := d.dir.Join(entry.Name).Stat(ctx)
		if err != nil {
			return nil, err
		}
		f := objectsFile{file: &file{name: entry.Name, stem: parts[1], compression: parts[3], size: info.Size}, owner: stem[1], holds: stem[2]}
		if f.holds == "create" {
			databases = append(databases, f)
		} else {
			others = append(others, f)
		}
	}
	return append(databases, others...), nil
}

// addObjects reads the file's statements. Those that set the character sets apply to the next object.
func (f objectsFile) addObjects(found *rowproof.Objects, schema, text string) {
	var names, charset, collation string
	for {
		statement, rest, ended := strings.Cut(text, statementEnd)
		text = rest
		l := sqltext.Lexer{Text: statement}
		switch {
		case !ended && l.Peek().AtEnd():
			return
		case !ended:
			f.addUnread(found, schema, "is cut short")
			return
		case l.Take("SET", "NAMES"):
			names = l.Next().Text
		case l.Take("SET", "character_set_client", "="):
			charset = l.Next().Text
		case l.Take("SET", "collation_connection", "="):
			collation = l.Next().Text
		case l.Peek().IsAny("SET", "DROP", ""):
		default:
			o, err := readObject(schema, statement)
			if err != nil {
				f.addUnread(found, schema, "has a statement that creates no known object")
				continue
			}
			// After an object, both are set back from variables. On MySQL 8, mydumper 0.10 leaves a routine's character set empty.
			if charset != "@" && charset != "" {
				o.ClientCharset = charset
				o.Collation = collation
			}
			if isConverted := names != "" && names != "binary"; isConverted && !mysqltext.IsASCII([]byte(statement)) {
				o.ClientCharset = names
			}
			found.Defined = append(found.Defined, o)
		}
	}
}

func readObject(schema, statement string) (rowproof.Object, error) {
	statement = strings.TrimSpace(strings.ReplaceAll(statement, innerEnd, statementEnd))
	head, err := ddl.ReadObject(statement, "")
	o := rowproof.Object{Kind: rowproof.ObjectKind(head.Kind), Schema: schema, Name: head.Name, Table: head.Table}
	o.SetStatement(statement)
	switch o.Kind {
	case rowproof.ObjectDatabase:
		o.Name = ""
	case rowproof.ObjectView:
	default: // the file's sql_mode is that of mydumper's own session
		o.SQLModeUnknown = true
	}
	return o, err
}

func (f objectsFile) addUnread(found *rowproof.Objects, schema, fault string) {
	kinds := map[string][]rowproof.ObjectKind{
		"create":   {rowproof.ObjectDatabase},
		"view":     {rowproof.ObjectView},
		"triggers": {rowproof.ObjectTrigger},
		"post":     {rowproof.ObjectFunction, rowproof.ObjectProcedure, rowproof.ObjectEvent},
	}
	for _, kind := range kinds[f.holds] {
		lack := rowproof.LackingObject{Kind: kind, Schema: schema, Reason: f.name + " " + fault}
		if !slices.Contains(found.Lacking, lack) {
			found.Lacking = append(found.Lacking, lack)
		}
	}
}

// unrequested lists the kinds for which the dump shows no sign that mydumper was asked.
func unrequested(defined []rowproof.Object, schemas []string) (lacking []rowproof.LackingObject) {
	given := make(map[string]bool)
	for _, optional := range optionalKinds {
		if slices.ContainsFunc(defined, func(o rowproof.Object) bool { return o.Kind == optional.kind }) {
			given[optional.flag] = true
		}
	}
	for _, schema := range schemas {
		for _, optional := range optionalKinds {
			if !given[optional.flag] {
				reason := "the dump has none, and mydumper writes them only on request. If the server has any, dump again with " + optional.flag
				lacking = append(lacking, rowproof.LackingObject{Kind: optional.kind, Schema: schema, Reason: reason})
			}
		}
	}
	return lacking
}
