// Package config reads the YAML file of --config.
//
// Its errors give a line and a field, and never a value, which may hold a password.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/usertext"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// File is what a configuration says.
type File struct {
	Sides   map[string]Side
	Options []Option
	Tables  []diff.TableOptions
	// KeptOut are the columns that baseline keeps out of a snapshot. Those that comparisons ignore have no bearing on it.
	KeptOut []string
}

// Side is an address under a name, with the options of its connection.
type Side struct {
	Address string
	Options url.Values
}

// Option is a flag's value. Only a flag that can be repeated has several.
type Option struct {
	Name   string
	Values []string
	Line   int
}

// Load reads a file. flags has the names that may stand under options, and whether each can be repeated.
// With an error, it still returns the fields that it could read.
func Load(name string, flags map[string]bool) (File, error) {
	text, err := usertext.Read(name)
	if err != nil {
		return File{}, fmt.Errorf("--config: %w", err)
	}
	p := parser{dir: filepath.Dir(name), flags: flags, file: &File{Sides: make(map[string]Side)}}
	if err := p.parse(text); err != nil {
		return *p.file, fmt.Errorf("%s: %w", name, err)
	}
	return *p.file, nil
}

type parser struct {
	dir   string
	flags map[string]bool
	file  *File
}

func (p *parser) parse(text string) error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		problem, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "yaml: "), " '") // what follows is from the file
		return fmt.Errorf("%s. Indent with spaces, and put a value with :, #, * or \\ in single quotes", problem)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return errors.New("the file goes on after a --- line. Keep it to one document")
	}
	if !fitsExpanded(&document, limits.List) {
		return limits.Exceeded("with its aliases written out, it", limits.List, "values")
	}
	return fields(document.Content[0], func(name string, key, value *yaml.Node) error {
		switch name {
		case "sides":
			return fields(value, p.side)
		case "options":
			return settings(value, p.option)
		case "tables":
			return fields(value, p.table)
		case "baseline":
			return settings(value, p.baseline)
		}
		return unknown(key, "sides", "options", "tables", "baseline")
	})
}

// fields visits a mapping. name is the key with dashes for underscores.
func fields(node *yaml.Node, visit func(name string, key, value *yaml.Node) error) (err error) {
	if node = resolve(node); node.Tag == "!!null" {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected lines of the form name: value", node.Line)
	}
	seen := make(map[string]bool)
	for pair := range slices.Chunk(node.Content, 2) {
		if seen[pair[0].Value] {
			err = cmp.Or(err, twice(pair[0]))
			continue
		}
		seen[pair[0].Value] = true
		err = cmp.Or(err, visit(strings.ReplaceAll(pair[0].Value, "_", "-"), pair[0], resolve(pair[1])))
	}
	return err
}

func twice(key *yaml.Node) error {
	return fmt.Errorf("line %d: %s is given twice", key.Line, shown(key))
}

// settings is like fields, for names that are ours, and so the same with a dash or an underscore.
func settings(node *yaml.Node, visit func(name string, key, value *yaml.Node) error) error {
	seen := make(map[string]bool)
	return fields(node, func(name string, key, value *yaml.Node) error {
		if seen[name] {
			return twice(key)
		}
		seen[name] = true
		return visit(name, key, value)
	})
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// leadingName matches the name at the start of a key.
var leadingName = regexp.MustCompile(`^([\pL\pN_.*? -]+)(?:[:=]|$)`)

// shown hides a key that is really a line without its space, such as
// address:mysql://…, or the rest of an address after a comma.
func shown(key *yaml.Node) string {
	if found := leadingName.FindStringSubmatch(key.Value); found != nil {
		return found[1]
	}
	return fmt.Sprintf("at column %d", key.Column)
}

func unknown(key *yaml.Node, known ...string) error {
	return fmt.Errorf("line %d: unknown field %s. The fields here are %s", key.Line, shown(key), strings.Join(known, ", "))
}

// values reads one value, or with list also several.
func values(key, node *yaml.Node, list bool) (texts []string, err error) {
	items := []*yaml.Node{node}
	if list && node.Kind == yaml.SequenceNode {
		items, texts = node.Content, []string{}
	}
	for _, item := range items {
		if item = resolve(item); item.Kind != yaml.ScalarNode || item.Tag == "!!null" || item.Value == "" {
			what := map[bool]string{false: "one value", true: "a value or a list of values"}[list]
			return nil, fmt.Errorf("line %d: %s takes %s. Put a value that has \": \" in quotes", item.Line, shown(key), what)
		}
		texts = append(texts, item.Value)
	}
	return texts, nil
}

// path resolves a value against the file's folder, if its field names a file.
func (p *parser) path(field, value string) string {
	paths := slices.Concat(conn.Options(), []string{"output", "metrics-file", "repair-sql", "temp-dir", "token-file", "tls-cert", "tls-key", "address"})
	if file, found := strings.CutPrefix(value, "sqlite:"); found && field == "address" {
		return "sqlite:" + usertext.Resolve(p.dir, strings.TrimPrefix(file, "//"))
	}
	if field == conn.OptionSSLMode || !slices.Contains(paths, field) || locate.MayHoldPassword(value) {
		return value
	}
	return usertext.Resolve(p.dir, value)
}

func (p *parser) side(_ string, name, node *yaml.Node) error {
	side := Side{Options: make(url.Values)}
	set := func(field string, key, value *yaml.Node) error {
		if field != "address" && !slices.Contains(conn.Options(), field) {
			return unknown(key, append([]string{"address"}, conn.Options()...)...)
		}
		texts, err := values(key, value, false)
		if err == nil && field == "address" {
			side.Address = p.path(field, texts[0])
		} else if err == nil {
			side.Options.Set(field, p.path(field, texts[0]))
		}
		return err
	}
	var err error
	if node.Kind == yaml.ScalarNode {
		err = set("address", name, node)
	} else if err = settings(node, set); err == nil && side.Address == "" {
		err = fmt.Errorf("line %d: the side %s has no address", name.Line, shown(name))
	}
	p.file.Sides[name.Value] = side
	return err
}

func (p *parser) option(name string, key, node *yaml.Node) error {
	list, known := p.flags[name]
	if !known {
		return fmt.Errorf("line %d: unknown field %s under options, which takes the names of flags%s", key.Line, shown(key), pattern.Suggest(name, slices.Sorted(maps.Keys(p.flags))))
	}
	texts, err := values(key, node, list)
	for i, text := range texts {
		texts[i] = p.path(name, text)
	}
	p.file.Options = append(p.file.Options, Option{name, texts, key.Line})
	return err
}

func (p *parser) baseline(name string, key, node *yaml.Node) (err error) {
	if name != "ignore-columns" {
		return unknown(key, "ignore-columns")
	}
	p.file.KeptOut, err = values(key, node, true)
	return err
}

func (p *parser) table(_ string, name, node *yaml.Node) error {
	table := diff.TableOptions{Name: name.Value}
	lists := map[string]*[]string{
		"key": &table.Key, "columns": &table.Columns, "ignore-columns": &table.IgnoreColumns, "rules": &table.Rules,
		"map": &table.Map, "latest-by": &table.LatestBy,
	}
	err := settings(node, func(field string, key, value *yaml.Node) error {
		if lists[field] == nil && field != "where" && field != "min-proved" && field != "deleted-when" {
			return unknown(key, "key", "columns", "ignore-columns", "rules", "where", "min-proved", "map", "latest-by", "deleted-when")
		}
		texts, err := values(key, value, lists[field] != nil)
		if err != nil {
			return err
		}
		switch field {
		case "where":
			table.Where = texts[0]
		case "deleted-when":
			table.DeletedWhen = texts[0]
		case "min-proved":
			share, ok := ParseShare(texts[0])
			if !ok {
				return fmt.Errorf("line %d: %s takes a share from 0 to 1, such as 0.5 or 50%%", value.Line, shown(key))
			}
			table.MinProved = &share
		default:
			*lists[field] = texts
		}
		return nil
	})
	p.file.Tables = append(p.file.Tables, table)
	return err
}
