package export

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/consistency"
)

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// partName matches what writers call the parts of one table.
var partName = regexp.MustCompile(`^(?i:part|data|chunk|load|file)[-_.]?\d|^\d+([-_.]|$)|^[[:xdigit:]]{8}-?[[:xdigit:]]{4}|^part$`)

// Table is the files of one table.
type Table struct {
	// Name has no schema if the folders give none.
	Name consistency.TableName
	// Obstacle, unless empty, is why the files are not simply the table's rows.
	Obstacle string

	export *Export
	files  []found
}

// Tables sorts the files into tables. known tells the names that the user or
// the other side gives to tables, and is nil if there are none. If all the
// files are one table's, one is set, and its name is only the path's.
func (e *Export) Tables(known func(table string) bool) (tables []*Table, one bool) {
	byName, anyKnown, allLoose := make(map[consistency.TableName]*Table), false, true
	for _, f := range e.files {
		name, loose := e.tableOf(f.path, known)
		if byName[name] == nil {
			byName[name] = &Table{Name: name, export: e}
		}
		byName[name].add(f)
		anyKnown, allLoose = anyKnown || known == nil || name.Table != "" && known(name.Table), allLoose && loose
	}
	unnamed := byName[consistency.TableName{}]
	if e.whole || len(byName) == 1 && unnamed != nil || allLoose && !anyKnown {
		all := &Table{Name: consistency.TableName{Table: e.Name}, export: e}
		for _, f := range e.files {
			all.add(f)
		}
		return []*Table{all}, true
	}
	if unnamed != nil {
		unnamed.Name.Table = e.Name
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *Table) int { return a.Name.Compare(b.Name) }), false
}

func (t *Table) add(f found) {
	if t.Obstacle = cmp.Or(t.Obstacle, f.obstacle); f.obstacle == "" {
		t.files = append(t.files, f)
	}
}

// tableOf reads [schema/]table.parquet, [schema/]table/part, and RDS's
// db/db.table/1/part. loose is set for a file in no table's folder.
func (e *Export) tableOf(path string, known func(string) bool) (name consistency.TableName, loose bool) {
	levels := strings.Split(path, "/")
	file, folders := levels[len(levels)-1], levels[:len(levels)-1]
	isKnown := func(table string) bool { return known != nil && known(table) }
	partitioned := slices.IndexFunc(folders, func(folder string) bool { return strings.Contains(folder, "=") })
	if partitioned >= 0 {
		folders = folders[:partitioned]
	}
	// RDS numbers its folders of parts, and DMS dates those of its changes.
	for len(folders) > 0 && strings.Trim(folders[len(folders)-1], "0123456789") == "" && !isKnown(folders[len(folders)-1]) {
		folders = folders[:len(folders)-1]
	}
	stem := stemOf(file)
	if overlayName.MatchString(file) {
		stem = overlaid(file)
	}
	loose, inTable := len(folders) == 0, len(folders) > 0 && isKnown(folders[len(folders)-1])
	if partitioned < 0 && !inTable && (isKnown(stem) || !partName.MatchString(file)) {
		folders = append(slices.Clone(folders), stem)
	}
	if len(folders) == 0 {
		return name, loose
	}
	if name.Table = folders[len(folders)-1]; len(folders) > 1 {
		name.Schema = folders[len(folders)-2]
	}
	if schema, table, dotted := strings.Cut(name.Table, "."); dotted && !isKnown(name.Table) && (schema == name.Schema || isKnown(table)) {
		name = consistency.TableName{Schema: schema, Table: table}
	}
	return name, loose
}

// partitions gives the columns in a file's path. The value of a NULL is nil.
func partitions(path string) (names []string, values [][]byte) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	levels := strings.Split(path, "/")
	for _, folder := range levels[:len(levels)-1] {
		if name, value, found := strings.Cut(folder, "="); found && value == hiveNull {
			names, values = append(names, unescape(name)), append(values, nil)
		} else if found {
			names, values = append(names, unescape(name)), append(values, append([]byte{}, unescape(value)...))
		}
	}
	return names, values
}
