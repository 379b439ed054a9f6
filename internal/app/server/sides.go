package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/base/strictjson"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/store"
)

// place is one of the operator's sides, or a path below it.
type place struct {
	name string
	// root is the side's own address.
	root, address string
}

// subPath is a place below a side, and the field of the request that names it.
type subPath struct {
	place
	role  string
	field strictjson.Value
}

// findSide is the only way from a request to an address.
// It does not repeat a name that is unknown, which may be a URL with its password.
func (s *Server) findSide(text string) (place, error) {
	name, rest, found := locate.CutSide(text, s.Sides)
	if !found {
		names := strings.Join(slices.Sorted(maps.Keys(s.Sides)), ", ")
		return place{}, fmt.Errorf("give the name of a side in the server's config file, and not a URL or a path. The file has %s", cmp.Or(names, "none"))
	}
	if store.IsGlob(rest) { // its matches could be links that lead out of the side
		return place{}, errors.New("a path below a side cannot be a pattern")
	}
	address, err := locate.Below(s.Sides[name], rest)
	if err != nil {
		return place{}, fmt.Errorf("the side %s: %w", name, err)
	}
	return place{name: name, root: s.Sides[name], address: address}, nil
}

// side reads a field that names a side.
func (s *Server) side(q *request, role string, address *string) reader {
	return func(v strictjson.Value) error {
		text, err := v.Text(1, mostCharacters)
		if err != nil {
			return err
		}
		found, err := s.findSide(text)
		if err != nil {
			return v.Invalid("%v", err)
		}
		*address = found.address
		logged := found.name
		if found.address != found.root {
			q.subPaths = append(q.subPaths, subPath{found, role, v})
			logged += "/..." // the log has none of the client's text
		}
		q.named = append(q.named, slog.String(role, logged))
		return nil
	}
}

// checkSubPaths refuses a path that would show more than its side does.
func (s *Server) checkSubPaths(ctx context.Context, q *request) error {
	scoped := len(s.Options.Scope.Tables)+len(s.Options.Scope.Exclude) > 0
	for _, p := range q.subPaths {
		if !locate.Parse(p.root).IsRemote() && !liesInside(p.root, p.address) {
			return p.field.Invalid("the side %s has no such path", p.name)
		}
		if !scoped || q.Latest && p.role == "snapshot" {
			continue
		}
		// The files of a table that is left out would be compared under the other side's name for a table.
		if !isReadableSnapshot(ctx, p.address) {
			return forbidden(p.field, "the server limits the tables, so a path below a side must be a snapshot that it can read")
		}
	}
	return nil
}

func isReadableSnapshot(ctx context.Context, address string) bool {
	dir, err := locate.Parse(address).Path()
	if err != nil {
		return false
	}
	isSnapshot, err := layout.IsSnapshot(ctx, dir)
	return isSnapshot && err == nil
}

// liesInside reports whether a local path exists, and is still in root when its links are followed.
func liesInside(root, path string) bool {
	realRoot, errRoot := filepath.EvalSymlinks(root)
	realPath, errPath := filepath.EvalSymlinks(path)
	if errRoot != nil || errPath != nil {
		return false
	}
	relative, err := filepath.Rel(realRoot, realPath)
	return err == nil && filepath.IsLocal(relative)
}
