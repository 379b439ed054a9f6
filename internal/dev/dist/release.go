package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/app/cli"
)

// release is all that decides the archives' bytes, besides the source and Go's version.
type release struct {
	version, ldflags string
	time             time.Time
}

// write replaces dir. The checksums come last, so a folder that has them is whole.
func (r release) write(ctx context.Context, dir string, names []string, progress io.Writer) error {
	if r.version == "" {
		return errors.New("git knows no version here; give one, as in make dist VERSION=v1.2.3")
	}
	targets, err := parseTargets(names)
	if err != nil {
		return err
	}
	shared, err := r.documents(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	var sums []byte
	for _, t := range targets {
		name, archive, err := r.pack(ctx, t, shared)
		if err != nil {
			return fmt.Errorf("%s/%s: %w", t.os, t.arch, err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), archive, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		_, _ = fmt.Fprintln(progress, filepath.Join(dir, name))
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644)
}

func (r release) pack(ctx context.Context, t target, shared []file) (name string, archive []byte, err error) {
	program, err := t.build(ctx, r.ldflags)
	if err != nil {
		return "", nil, err
	}
	licenses, err := thirdPartyLicenses(ctx, t)
	if err != nil {
		return "", nil, err
	}
	folder := fmt.Sprintf("rowproof_%s_%s_%s", strings.TrimPrefix(r.version, "v"), t.os, t.arch)
	write, extension := writeTarGz, ".tar.gz"
	if t.os == "windows" {
		write, extension = writeZip, ".zip"
	}
	var out bytes.Buffer
	err = write(&out, folder, slices.Concat([]file{program, licenses}, shared), r.time)
	return folder + extension, out.Bytes(), err
}

// documents gives the files that are the same for every target.
func (r release) documents(ctx context.Context) (files []file, err error) {
	for _, path := range []string{"LICENSE", "README.md", "CHANGELOG.md", "docs", "examples"} {
		found, err := readTree(path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	for _, c := range []struct{ shell, name string }{{"bash", "rowproof.bash"}, {"zsh", "_rowproof"}, {"fish", "rowproof.fish"}, {"powershell", "rowproof.ps1"}} {
		var script, log bytes.Buffer
		if cli.Run(ctx, []string{"completion", c.shell}, &script, &log) != 0 {
			return nil, fmt.Errorf("completion for %s: %s", c.shell, &log)
		}
		files = append(files, file{"completions/" + c.name, plain, script.Bytes()})
	}
	return append(files, r.manual(cli.Commands())...), nil
}

// readTree gives a file, or all those in a folder, in the order of their names.
func readTree(root string) (files []file, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files = append(files, file{filepath.ToSlash(path), plain, content})
		return err
	})
	return files, err
}
