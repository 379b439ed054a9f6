// Package usertext reads the small files that people write by hand.
package usertext

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowproof/rowproof/internal/base/limits"
)

// Read returns a file's text with plain line feeds. A byte order mark says if it is UTF-16.
func Read(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return Decode(name, file)
}

// TooLong is the error for a text that is longer than anything that people write by hand.
type TooLong struct{ error }

// Decode is [Read] for a file that is open.
func Decode(name string, file io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limits.Settings+1))
	if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
		err = fmt.Errorf("%s: %w", name, err)
	}
	switch {
	case err != nil:
		return "", err
	case len(text) > limits.Settings:
		return "", TooLong{limits.Exceeded(name, limits.Settings, "bytes")}
	case strings.ContainsRune(string(text), 0):
		return "", fmt.Errorf("%s is not text. Save it as UTF-8", name)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

// Resolve reads a path that stands in a file of the folder dir. ~/ is the user's home.
func Resolve(dir, name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Password reads a file that holds one alone.
func Password(name string) (string, error) {
	text, err := Read(name)
	if err != nil {
		return "", fmt.Errorf("the password file: %w", err)
	}
	password := strings.TrimRight(text, "\n")
	if password == "" || strings.Contains(password, "\n") {
		return "", fmt.Errorf("%s must hold the password alone, on one line. If it is an option file, name it with --defaults-file instead", name)
	}
	return password, nil
}
