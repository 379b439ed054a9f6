package mydumper

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
)

var (
	// notOfATable matches the stems of files that define other objects.
	notOfATable = regexp.MustCompile(`-schema-(view|sequence|triggers|post|create|create-tablespace)$`)
	standIn     = regexp.MustCompile(`^mydumper_\d+$`)
	chunkSuffix = regexp.MustCompile(`\.\d{5,}$`)
)

// inventory sorts a dump's files into tables. Every file and every table that
// the metadata names ends up in a table or in an error: none is passed over.
type inventory struct {
	tables map[rowproof.TableName]*table
	byStem map[string]*table
	// databases maps a file name's start, which may be a stand-in, to the real name.
	databases map[string]string
	// others and otherNames are the stems and the names of views and sequences.
	others     map[string]bool
	otherNames map[rowproof.TableName]bool
	// filled are those of otherNames that have a data file.
	filled map[rowproof.TableName]bool
}

func (d *Dump) gather(files []*file) error {
	v := inventory{
		tables: d.tables, byStem: make(map[string]*table), databases: make(map[string]string),
		others: make(map[string]bool), otherNames: make(map[rowproof.TableName]bool), filled: make(map[rowproof.TableName]bool),
	}
	for _, s := range d.metadata.sections { // a table may have taken a view's place since an earlier run
		v.others[s.schema+"."+s.table] = s.notATable
	}
	loaded := make(map[*file]bool)
	for _, f := range files {
		loaded[f.rows] = true
		if f.kind == kindDatabase {
			v.databases[strings.TrimSuffix(f.stem, "-schema-create")] = f.subject
		}
		if f.kind == kindView {
			v.others[strings.TrimSuffix(f.stem, "-schema")] = true
		}
		for _, suffix := range []string{"-schema-view", "-schema-sequence"} {
			if stem, found := strings.CutSuffix(f.stem, suffix); found && f.kind == kindOther {
				v.others[stem] = true
			}
		}
	}
	for _, f := range files {
		if f.kind == kindTable || f.kind == kindView {
			v.addDefinition(f)
		}
	}
	for _, f := range files {
		if f.kind != kindTable && f.kind != kindView && f.kind != kindDatabase && !loaded[f] {
			if err := v.addOther(f); err != nil {
				return err
			}
		}
	}
	v.addSections(d.metadata.sections)
	v.findCollisions(files)
	d.filledViews = len(v.filled)
	for _, t := range d.tables {
		if t.err == nil {
			t.err = cmp.Or(t.checkNames(), t.shareSession(), t.checkListed(d.metadata))
		}
	}

	schemas := slices.Collect(maps.Values(v.databases))
	for name := range d.tables {
		schemas = append(schemas, name.Schema)
	}
	slices.Sort(schemas)
	d.schemas = slices.Compact(schemas)
	return nil
}

// splitStem gives the database of a file and the rest of its stem.
func (v inventory) splitStem(stem string) (schema, rest string) {
	for dot := len(stem); dot > 0; {
		if dot = strings.LastIndexByte(stem[:dot], '.'); dot > 0 && v.databases[stem[:dot]] != "" {
			return v.databases[stem[:dot]], stem[dot+1:]
		}
	}
	schema, rest, _ = strings.Cut(stem, ".")
	return schema, rest
}

func (v inventory) table(schema, name string) *table {
	key := rowproof.TableName{Schema: schema, Table: name}
	if v.tables[key] == nil {
		v.tables[key] = &table{name: key}
	}
	return v.tables[key]
}

func (v inventory) addDefinition(f *file) {
	stem := strings.TrimSuffix(f.stem, "-schema")
	schema, _ := v.splitStem(stem)
	if v.others[stem] || f.definition != nil && f.definition.Sequence { // a stand-in table
		v.otherNames[rowproof.TableName{Schema: schema, Table: f.subject}] = true
		return
	}
	t := v.table(schema, f.subject)
	if t.stem != "" {
		t.fail(fault(f.name, -1, "%s defines the table too. Move the copy out of the folder", t.schema.name))
	}
	t.stem, t.schema, t.Definition = stem, f, f.definition
	t.Loader.BinaryLabels = f.session.stated && f.session.Charset == "binary"
	v.byStem[stem] = t
	t.fail(f.err)
}

const noSchema = "the dump has no schema for this file's table, so the columns are unknown. Dump again without --no-schemas, into an empty folder"

// addOther places a file that defines no table.
func (v inventory) addOther(f *file) error {
	schema, rest := v.splitStem(f.stem)
	if f.kind == kindInsert || f.kind == kindLoad {
		if name := (rowproof.TableName{Schema: schema, Table: f.subject}); v.otherNames[name] {
			if stem := chunkSuffix.ReplaceAllString(f.stem, ""); v.others[stem] { // and not a sequence of 0.10
				v.filled[name] = true
			}
			return nil
		}
		t := v.table(schema, f.subject)
		t.data = append(t.data, f)
		t.fail(f.err)
		if t.stem == "" {
			t.fail(fault(f.name, -1, noSchema))
		}
		return nil
	}
	if notOfATable.MatchString(f.stem) && v.byStem[f.stem] == nil && f.kind != kindDelimited {
		return f.err
	}
	if rest == "" {
		return fault(f.name, -1, "mydumper does not write such a file. Move it out of the folder")
	}

	// Only the name is left to tell whose file it is.
	t := v.owner(f.stem)
	if t == nil {
		stem, isSchema := strings.CutSuffix(f.stem, "-schema")
		if v.others[stem] || v.others[chunkSuffix.ReplaceAllString(stem, "")] && f.kind == kindEmpty {
			return nil
		}
		t = v.table(schema, chunkSuffix.ReplaceAllString(strings.TrimSuffix(rest, "-schema"), ""))
		if isSchema {
			t.fail(cmp.Or(f.err, fault(f.name, f.size, "the file has no CREATE TABLE, so mydumper failed on this table. Dump the table again")))
		}
		t.fail(cmp.Or(f.err, fault(f.name, -1, noSchema)))
	}
	switch {
	case f.err != nil:
		t.fail(f.err)
	case f.kind == kindDelimited:
		t.fail(fault(f.name, -1, "%s.sql, which says how to read this file, is missing or damaged. %s", f.stem, strayAdvice))
	case f.kind == kindOther:
		t.fail(fault(f.name, 0, "the file starts with no INSERT, REPLACE or LOAD DATA. Dump the table again"))
	default:
		t.empty = append(t.empty, f.name)
	}
	return nil
}

// owner finds the table whose data files are named like stem.
func (v inventory) owner(stem string) *table {
	for v.byStem[stem] == nil && chunkSuffix.MatchString(stem) {
		stem = chunkSuffix.ReplaceAllString(stem, "")
	}
	return v.byStem[stem]
}

// addSections gives each table what the last run that wrote it says of it.
func (v inventory) addSections(sections []*section) {
	// Each run numbers its stand-in names from 0, and so writes over the files of an earlier run.
	lastUser := make(map[[2]string]*section)
	for _, s := range slices.Backward(sections) {
		stem, database := [2]string{s.schema, s.table}, [2]string{s.schema}
		lastUser[stem] = cmp.Or(lastUser[stem], s)
		lastUser[database] = cmp.Or(lastUser[database], s)
		stemReused := lastUser[stem].run != s.run && lastUser[stem].realName != s.realName
		databaseReused := lastUser[database].run != s.run && standIn.MatchString(s.schema)
		v.addSection(s, stemReused || databaseReused)
	}
}

func (v inventory) addSection(s *section, overwritten bool) {
	schema := cmp.Or(v.databases[s.schema], s.schema)
	// Whether a backtick in the real name is doubled depends on the version and the SQL mode.
	names := []string{strings.ReplaceAll(s.realName, "``", "`"), s.realName, strings.ReplaceAll(s.realName, `""`, `"`), s.table}
	var t *table
	for _, name := range names {
		t = cmp.Or(t, v.tables[rowproof.TableName{Schema: schema, Table: name}])
	}
	if overwritten && !s.notATable {
		if t = v.table(schema, cmp.Or(names...)); t.count == nil {
			t.fail(fault(metadataName, s.offset, "a later run of mydumper --merge wrote over this table's files. Dump into an empty folder"))
		}
		return
	}
	stem := s.schema + "." + s.table
	if t = cmp.Or(t, v.byStem[stem]); t == nil {
		if s.notATable || v.others[stem] || v.otherNames[rowproof.TableName{Schema: schema, Table: s.table}] {
			return
		}
		t = v.table(schema, cmp.Or(names...))
		t.fail(fault(metadataName, s.offset, "the metadata lists the table, but the table's schema file is missing. Dump again without --no-schemas"))
	}
	t.count = cmp.Or(t.count, s)
}

// checkListed refuses a table that an earlier dump left in the folder, as --dirty allows. Its position is unknown.
func (t *table) checkListed(m metadata) error {
	if t.count != nil || len(m.sections) == 0 {
		return nil
	}
	return fault(metadataName, -1, "the metadata does not list the table, so %s is from another dump. Move the table's files out of the folder", t.schema.name)
}

// findCollisions refuses a table whose rows another's file may have replaced.
// In 0.10, chunk 1 of t and the table t.00001 both go to t.00001.sql.
func (v inventory) findCollisions(files []*file) {
	for _, f := range files {
		named, chunked := v.byStem[f.stem], v.byStem[chunkSuffix.ReplaceAllString(f.stem, "")]
		if f.kind != kindInsert || named == nil || chunked == nil || named == chunked {
			continue
		}
		const cause = "both %s and a chunk of %s are written to this file, and one replaces the other. Dump again without --rows"
		err := fault(f.name, -1, cause, named.name, chunked.name)
		inOneFile := slices.ContainsFunc(chunked.data, func(data *file) bool { return data.stem == chunked.stem })
		if f.subject == named.name.Table && !inOneFile {
			chunked.fail(err)
		}
		if len(named.data) == 0 {
			named.fail(err)
		}
	}
}
