package baseline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/rows/caveat"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// selection is a scope's tables, less the shadow tables of online migrations.
// A shadow is half a copy that is about to be renamed or dropped, so it could be neither restored nor verified.
type selection struct {
	tables, shadows []rowproof.TableName
	// asked are the scope's own patterns of tables.
	asked []string
}

func selectTables(scope rowproof.Scope, all []rowproof.TableName) (s selection, _ error) {
	chosen, err := pattern.Select(scope, all)
	if err != nil {
		return s, err
	}
	shadows, err := pattern.Shadows(scope, all)
	if err != nil {
		return s, err
	}
	s.asked = scope.Tables
	for _, name := range chosen {
		if shadows[name] {
			s.shadows = append(s.shadows, name)
		} else {
			s.tables = append(s.tables, name)
		}
	}
	if s.tables == nil {
		return s, errors.New("no table is left, since " + s.caveat())
	}
	return s, nil
}

// disclose records the shadows in what will be the manifest. Without that, a verify would call them missing.
func (s selection) disclose(src *source) *source {
	if s.shadows == nil {
		return src
	}
	src.scope.Exclude = slices.Concat(src.scope.Exclude, s.shadowNames())
	src.Caveats = slices.Concat(src.Caveats, []string{s.caveat()})
	return src
}

func (s selection) shadowNames() (names []string) {
	for _, name := range s.shadows {
		names = append(names, name.String())
	}
	return names
}

func (s selection) caveat() string {
	const most = 8
	names := s.shadowNames()
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return string(caveat.Shadows) + ": " + strings.Join(names, ", ") + ". To keep one, give baseline: " + s.flagsToKeep(s.shadows[0])
}

// flagsToKeep names the other tables too, since a first --table would leave them out.
func (s selection) flagsToKeep(shadow rowproof.TableName) string {
	flags := "--table " + shell.Word(shadow.String())
	if len(s.asked) > 0 {
		return flags
	}
	return "--table '*' " + flags
}
