// Package optionfile reads MySQL's option files, such as ~/.my.cnf.
//
// Its errors give a line's number and never its text, which may be a password.
package optionfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/base/usertext"
)

// mostIncludes is how deep the mysql client follows them.
const mostIncludes = 10

var nameShape = regexp.MustCompile(`^[a-z][a-z0-9.-]*$`)

// Option is one line of a chosen group.
type Option struct {
	// Name is in lower case, with dashes for underscores and without loose-.
	Name, Value string
	// Bare is set when it has no equals sign.
	Bare bool
}

// Read returns the options of the given groups in order, with those of the files that it includes.
func Read(name string, groups ...string) ([]Option, error) { return read(name, groups, 0) }

func read(name string, groups []string, depth int) (options []Option, err error) {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o002 != 0 && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("anyone may write to %s, so its settings cannot be trusted. Protect the file: chmod o-w %s", name, shell.Word(name))
	}
	text, err := usertext.Read(name)
	if err != nil {
		return nil, err
	}
	options, err = parse(text, groups, func(included string, folder bool) (found []Option, err error) {
		if depth == mostIncludes {
			return nil, errors.New("the files include each other without end")
		}
		files := []string{usertext.Resolve(filepath.Dir(name), included)}
		if folder {
			if files, err = optionFilesIn(files[0]); err != nil {
				return nil, err
			}
		}
		for _, file := range files {
			more, err := read(file, groups, depth+1)
			if found = append(found, more...); err != nil {
				return nil, err
			}
		}
		return found, nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return options, nil
}

func optionFilesIn(dir string) (files []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if ending := filepath.Ext(entry.Name()); ending == ".cnf" || ending == ".ini" && runtime.GOOS == "windows" {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files, err
}

func parse(text string, groups []string, include func(name string, folder bool) ([]Option, error)) (options []Option, err error) {
	number, grouped, chosen := 0, false, false
	for line := range strings.Lines(text) {
		number++
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '!':
			directive := strings.Fields(line)[0]
			name := strings.TrimSpace(line[len(directive):])
			if directive != "!include" && directive != "!includedir" || name == "" {
				return nil, fmt.Errorf("line %d: write !include FILE or !includedir FOLDER", number)
			}
			more, err := include(name, directive == "!includedir")
			if options = append(options, more...); err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
		case line[0] == '[':
			group, _, closed := strings.Cut(line[1:], "]")
			if !closed {
				return nil, fmt.Errorf("line %d: the group's name lacks its ]", number)
			}
			grouped, chosen = true, slices.Contains(groups, strings.ToLower(strings.TrimSpace(group)))
		case !grouped:
			return nil, fmt.Errorf("line %d: an option stands before any group. Put [client] above it", number)
		case chosen:
			option := parseOption(line)
			// The mysql client refuses such a line. Passing over it would lose a host or an ssl-mode.
			if !nameShape.MatchString(option.Name) {
				return nil, fmt.Errorf("line %d: write an option as name = value, with no dashes before it", number)
			}
			options = append(options, option)
		}
	}
	return options, nil
}

func parseOption(line string) Option {
	name, value, valued := strings.Cut(withoutComment(line), "=")
	name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
	if value = strings.TrimSpace(value); len(value) >= 2 && value[0] == value[len(value)-1] && (value[0] == '"' || value[0] == '\'') {
		value = value[1 : len(value)-1]
	}
	// Any other backslash stays, as in a Windows path.
	unescape := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\b`, "\b", `\s`, " ", `\"`, `"`, `\'`, `'`, `\\`, `\`)
	return Option{Name: strings.TrimPrefix(name, "loose-"), Value: unescape.Replace(value), Bare: !valued}
}

// withoutComment cuts at a # that is outside quotes, even in the middle of a value.
func withoutComment(line string) string {
	var quote byte
	for i, escaped := 0, false; i < len(line); i++ {
		switch c := line[i]; {
		case c == '#' && quote == 0:
			return line[:i]
		case escaped || c != '"' && c != '\'':
		case quote == 0:
			quote = c
		case quote == c:
			quote = 0
		}
		escaped = quote != 0 && line[i] == '\\' && !escaped
	}
	return line
}
