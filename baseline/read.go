package baseline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/format/mydumper"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/store"
)

// ReadManifest reads the manifest of the snapshot in dir, a folder or s3://bucket/prefix, and
// checks that it is complete and of a format that this version knows. It looks at no other file.
func ReadManifest(ctx context.Context, dir string) (*Manifest, error) {
	folder, err := parseFolder("snapshot", dir)
	if err != nil {
		return nil, err
	}
	m, err := readManifest(ctx, folder)
	if err != nil {
		return nil, err
	}
	return &m, nil
}

// parseFolder catches a server's address in a folder's place, without repeating its password.
func parseFolder(what, dir string) (store.Path, error) {
	address := locate.Parse(dir)
	p, err := address.Path()
	if err == nil && (dir == "" || address.IsServer()) {
		return p, fmt.Errorf("the %s must be a folder's path or an s3://, gs:// or az:// address, and is neither. Check the order of the arguments", what)
	}
	return p, err
}

func readManifest(ctx context.Context, dir store.Path) (m Manifest, err error) {
	name := dir.Join(layout.ManifestName)
	text, err := name.ReadFile(ctx, limits.Manifest)
	if errors.Is(err, fs.ErrNotExist) {
		return m, explainNoManifest(ctx, dir)
	} else if err != nil {
		return m, err
	}
	if err := limits.CheckJSON(text); err != nil {
		return m, fmt.Errorf("%s cannot be used: %w. Restore the file from a copy", name, err)
	}
	err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &m)
	if err == nil || m.FormatVersion > FormatVersion {
		err = m.validate()
	} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("byte %d: %w. Restore the file from a copy", syntax.Offset, err)
	}
	if err != nil {
		return m, fmt.Errorf("%s cannot be used: %w", name, err)
	}
	return m, nil
}

func explainNoManifest(ctx context.Context, dir store.Path) error {
	// These only word an error, so their own do not count.
	claimed, _ := dir.Join(store.ClaimName).Exists(ctx)
	dump, _ := mydumper.IsDump(ctx, dir)
	switch info, err := dir.Stat(ctx); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no folder %s%.0w", dir, fs.ErrNotExist) // wrapped, and not printed
	case err == nil && !info.IsDir:
		return fmt.Errorf("%s is a file. Name the snapshot's folder, which holds %s", dir, layout.ManifestName)
	case claimed:
		return fmt.Errorf("%s is an unfinished snapshot. To finish a killed run, repeat its baseline command with: --resume", dir)
	case dump:
		return fmt.Errorf("%s is a dump, not a snapshot. Make a snapshot of it: rowproof baseline %s NEW_FOLDER", dir, shell.Word(dir.String()))
	}
	return fmt.Errorf("%s has no %s, so it is not a finished snapshot. To see the snapshots below it, run: rowproof list %s",
		dir, layout.ManifestName, shell.Word(dir.String()))
}
