package config

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/source/locate"
)

// Flags are the settings for all sides and tables, wherever they came from.
type Flags struct {
	// Value gives a flag's value, or "".
	Value func(flag string) string
	// Overrides reports whether that came from an argument or a variable, which win over the file.
	Overrides func(flag string) bool
	// NoDefaults leaves ~/.my.cnf unread.
	NoDefaults bool
}

// Side gives the side that text names, with the path that follows the name, as in backups/monday.
// Any other text is its own address.
func (f File) Side(text string) (Side, error) {
	name, subPath, named := locate.CutSide(text, f.Sides)
	if !named {
		return Side{Address: text}, nil
	}
	side := f.Sides[name]
	address, err := locate.Below(side.Address, subPath)
	if err != nil {
		return Side{}, fmt.Errorf("the side %s: %w. For a local folder of that name, write ./%[1]s", name, err)
	}
	side.Address = address
	return side, nil
}

// Address gives the address of [File.Side], and to a server's the options of its connection.
// It is empty where that fails.
func (f File) Address(text string, flags Flags) string {
	side, err := f.Side(text)
	if err != nil {
		return ""
	}
	text = side.Address
	if address := locate.Parse(text); !address.IsMySQL() { // the flags and ~/.my.cnf are MySQL's
		if address.IsDatabase() && address.Scheme() != "" && len(side.Options) > 0 {
			return conn.WithOptions(text, side.Options)
		}
		return text
	}
	options := make(url.Values)
	if home, err := os.UserHomeDir(); err == nil && !flags.NoDefaults {
		if _, err := os.Stat(filepath.Join(home, ".my.cnf")); err == nil {
			options.Set(conn.OptionDefaultsFile, filepath.Join(home, ".my.cnf"))
		}
	}
	for _, name := range conn.Options() {
		// These two choose the server, and one flag for both sides would compare it with itself.
		places := name == conn.OptionSocket || name == conn.OptionDefaultsFile
		if value := flags.Value(name); value != "" && (flags.Overrides(name) && !places || !side.Options.Has(name)) {
			options.Set(name, value)
		} else if side.Options.Has(name) {
			options.Set(name, side.Options.Get(name))
		}
	}
	return conn.WithOptions(text, options)
}

// PerTable gives the settings for single tables, less those that a flag overrides.
func (f File) PerTable(flags Flags) []diff.TableOptions {
	tables := slices.Clone(f.Tables)
	for i := range tables {
		t := &tables[i]
		lists := map[string]*[]string{"key": &t.Key, "columns": &t.Columns, "ignore-column": &t.IgnoreColumns, "rule": &t.Rules, "latest-by": &t.LatestBy}
		for flag, field := range lists {
			if flags.Overrides(flag) {
				*field = nil
			}
		}
		if flags.Overrides("where") {
			t.Where = ""
		}
		if flags.Overrides("deleted-when") {
			t.DeletedWhen = ""
		}
		if flags.Overrides("min-proved") {
			t.MinProved = nil
		}
	}
	return tables
}
