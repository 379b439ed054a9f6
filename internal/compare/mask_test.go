package compare_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare"
)

func TestNoShortcutTakesAPlainValueForItsHash(t *testing.T) {
	const columns = "id int; v text; n int"
	var plain, masked []string
	for id := range 300 {
		value := fmt.Sprint("secret", id)
		plain = append(plain, fmt.Sprintf("%d|%s|0", id, value))
		masked = append(masked, fmt.Sprintf("%d|%x|0", id, sha256.Sum256([]byte(value))))
	}
	oneLeft := slices.Clone(masked)
	oneLeft[7] = plain[7]
	for want, copied := range map[int64][]string{0: masked, 1: oneLeft, 300: plain} {
		from, to := side(columns, plain...), side(columns, copied...)
		from.Rows[0].Size = 1 << 30 // large enough for a merge and a sketch
		from.stored, to.stored = stored(plain, 1), stored(copied, 2)
		passes := counted(&from)
		report := compareSides(t, from, to, diff.Options{Rules: []string{"sha256:v"}})
		assert.Equal(t, want, report.DifferenceCount)
		assert.Equal(t, want == 0, report.Verdict == diff.Match)
		if want == 1 {
			assert.EqualValues(t, 1, passes.Load(), "the sketch has the row")
			assert.Equal(t, diff.CauseUnmasked, report.ByColumn[0].Causes[0].Cause)
		}
		text, err := json.Marshal(report)
		require.NoError(t, err)
		assert.NotContains(t, string(text), "secret")
	}
}

func TestAPlainValueThatLooksLikeAHashIsHiddenToo(t *testing.T) {
	token := strings.Repeat("5ec2e7ab", 4)
	from, to := side("id char(32)", token), side("id char(32)", token)
	report := compareSides(t, from, to, diff.Options{Rules: []string{"md5:id"}})
	assert.EqualValues(t, 2, report.DifferenceCount)
	text, err := json.Marshal(report)
	require.NoError(t, err)
	assert.NotContains(t, string(text), token)
}

func TestAMaskRefusesWhatItCannotServe(t *testing.T) {
	for want, opts := range map[string]diff.Options{
		"as in sha256:email":           {Rules: []string{"sha256"}},
		"md5 takes no argument":        {Rules: []string{"md5=salt:v"}},
		"round does not fit column v":  {Rules: []string{"md5:v", "round=1:v"}},
		"--where cannot test column v": {Rules: []string{"md5:v"}, Where: "v > 1", IgnoreColumns: []string{"v"}},
	} {
		rows := side("id int; v decimal(4,2)", "1|1.50")
		_, err := compare.Tables(t.Context(), rows, rows, opts)
		assert.ErrorContains(t, err, want)
	}
}

func TestAMaskOfTheTargetsOwnColumnIsRefused(t *testing.T) {
	from, to := side("id int; email text", "1|secret"), side("id int; email text; hashed text", "1|other|x")
	_, err := compare.Tables(t.Context(), from, to, diff.Options{Rules: []string{"sha256:hashed"}})
	assert.ErrorContains(t, err, "names hashed, which only the target has. Say with --map")
}
