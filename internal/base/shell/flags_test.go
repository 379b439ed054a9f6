package shell_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/internal/base/shell"
)

func TestAPastedFlagKeepsTheValuesInForce(t *testing.T) {
	for message, want := range map[string]string{
		"To leave it out: --exclude t":                   "To leave it out: --exclude t --exclude 'tmp_*' --exclude u",
		`To leave it out: --exclude 'it'\''s: --a b'`:    `To leave it out: --exclude 'it'\''s: --a b' --exclude 'tmp_*' --exclude u`,
		"To narrow it: --table t --exclude 'tmp_*'":      "To narrow it: --table t --exclude 'tmp_*' --exclude u",
		"To leave it out: --ignore-column c":             "To leave it out: --ignore-column c",
		"the run failed: --exclude t matches no table":   "the run failed: --exclude t matches no table",
		"To leave it out: --ignore-column '--exclude t'": "To leave it out: --ignore-column '--exclude t'",
	} {
		assert.Equal(t, want, shell.KeepValues(message, "--exclude", []string{"tmp_*", "u", "u"}))
	}
}
