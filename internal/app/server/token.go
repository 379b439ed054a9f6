package server

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/rowproof/rowproof/internal/base/usertext"
)

// TokenVariable may hold the token. There is no flag for it, since any user can read a command line.
const TokenVariable = "ROWPROOF_TOKEN"

var tokenShape = regexp.MustCompile(`^[[:graph:]]{16,}$`)

// LoadToken reads the token from the file, if one is named, or from the variable. It is empty if there is neither.
func LoadToken(file string) (token string, err error) {
	token, set := os.LookupEnv(TokenVariable)
	switch {
	case file == "" && !set:
		return "", nil
	case file != "" && set:
		return "", fmt.Errorf("there is both a --token-file and %s. Unset the variable", TokenVariable)
	case file != "":
		if token, err = usertext.Read(file); err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
	}
	// An empty one, as from an unset variable, is a mistake, and no wish for a new token.
	if token = strings.TrimSpace(token); !tokenShape.MatchString(token) {
		return "", errors.New("the token must be 16 or more ASCII characters with no space. Make one: openssl rand -hex 32")
	}
	return token, nil
}

// makeToken gives the server a new token, in a file that only its user can read.
// The log would not do, because other users can often read it.
func (s *Server) makeToken() (fileName string, err error) {
	s.Token = rand.Text()
	file, err := os.CreateTemp(s.Options.Compare.TempDir, "rowproof-token-")
	if err != nil {
		return "", fmt.Errorf("store a new token: %w. To use a token of your own: --token-file FILE", err)
	}
	_, err = fmt.Fprintln(file, s.Token)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(fmt.Errorf("store a new token: %w", err), os.Remove(file.Name()))
	}
	return file.Name(), nil
}
