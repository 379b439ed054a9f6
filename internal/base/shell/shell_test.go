//go:build unix

package shell_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/base/shell"
)

func TestAShellReadsAWordBack(t *testing.T) {
	for _, text := range []string{"", "a b", "it's", "`total`", "$HOME", "*", "~", "a;b", "#1", "a\nb", `\`, "größe", "round=2:shop.orders.total", "op = 'D'", "`a` = '$x'"} {
		got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]' "+shell.Word(text)+" "+shell.SQL(text)).Output()
		require.NoError(t, err, text)
		assert.Equal(t, "["+text+"]["+text+"]", string(got))
	}
	assert.Equal(t, "round=2:shop.orders.total", shell.Word("round=2:shop.orders.total"))
}
