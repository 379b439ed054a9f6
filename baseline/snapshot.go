package baseline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rowproof/rowproof/internal/parquetio"
)

// Snapshot is a snapshot opened for reading. Nothing but its manifest has been checked.
type Snapshot struct {
	Manifest Manifest

	dir   string
	codec *parquetio.Codec
}

// Open reads and validates the manifest of the snapshot in dir.
func Open(ctx context.Context, dir string) (*Snapshot, error) {
	if err := checkFolderName(dir); err != nil {
		return nil, fmt.Errorf("the snapshot %w", err)
	}
	name := filepath.Join(dir, manifestName)
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, explainNoManifest(dir, err)
	}
	s := &Snapshot{dir: dir}
	err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &s.Manifest)
	if err == nil || s.Manifest.FormatVersion > FormatVersion {
		err = s.Manifest.Validate()
	} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("byte %d: %w; restore it from a copy", syntax.Offset, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w", name, err)
	}
	if s.codec, err = parquetio.NewCodec(); err != nil {
		return nil, err
	}
	return s, ctx.Err()
}

// IsSnapshot reports whether dir holds a snapshot, or the start of one.
func IsSnapshot(dir string) bool {
	_, errManifest := os.Stat(filepath.Join(dir, manifestName))
	_, errClaim := os.Stat(filepath.Join(dir, claimName))
	return errManifest == nil || errClaim == nil
}

func explainNoManifest(dir string, err error) error {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	switch info, errStat := os.Stat(dir); {
	case errors.Is(errStat, fs.ErrNotExist):
		return fmt.Errorf("there is no folder %s: %w", dir, fs.ErrNotExist)
	case errStat == nil && !info.IsDir():
		return fmt.Errorf("%s is a file; name the snapshot's folder, which holds %s", dir, manifestName)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case has(claimName):
		return fmt.Errorf("%s is an unfinished snapshot; if rowproof baseline is no longer running, run it again", dir)
	case has("metadata"):
		return fmt.Errorf("%s is a dump, not a snapshot; make one from it with rowproof baseline", dir)
	}
	return fmt.Errorf("%s has no %s, so it is not a finished snapshot", dir, manifestName)
}

// Extra lists the files that the manifest does not, and that a reader of the
// folder could take for data: any Parquet file, and any file in a table's
// folder that is not hidden.
func (s *Snapshot) Extra(ctx context.Context) ([]string, error) {
	listed, tableDirs := make(map[string]bool), make(map[string]bool)
	for _, t := range s.Manifest.Tables {
		for _, f := range t.Files {
			listed[f.Path], tableDirs[path.Dir(f.Path)] = true, true
		}
	}
	var extra []string
	root := os.DirFS(s.dir)
	var visit fs.WalkDirFunc
	visit = func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && (strings.HasPrefix(path.Base(name), ".") || name == "lost+found")
		levels := strings.SplitN(name, "/", 3)
		switch {
		case entry != nil && entry.IsDir() && hidden:
			return fs.SkipDir // such as a file system's own .snapshot
		case err != nil, entry.IsDir(), listed[name]:
		case len(levels) < 3 && entry.Type()&fs.ModeSymlink != 0 && isDir(root, name):
			return fs.WalkDir(root, name, visit)
		case strings.HasSuffix(strings.ToLower(name), ".parquet"), !hidden && len(levels) == 3 && tableDirs[levels[0]+"/"+levels[1]]:
			extra = append(extra, name)
		}
		return errors.Join(err, ctx.Err())
	}
	err := fs.WalkDir(root, ".", visit)
	return extra, err
}

func isDir(root fs.FS, name string) bool {
	info, err := fs.Stat(root, name)
	return err == nil && info.IsDir()
}
