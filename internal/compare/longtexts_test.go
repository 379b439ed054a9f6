package compare_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/spill"
)

// The lengths are around those from which a listing, and then the sorter, keep a value in a file.
func TestValuesOfAnyLengthAreListedAsShortOnesAre(t *testing.T) {
	asHex := func(value string) string { return "0x" + hex.EncodeToString([]byte(value)) }
	for _, length := range []int{0, 32<<10 - 2, 32 << 10, 64<<10 - 1, spill.LongValue} {
		a, b := strings.Repeat("a", length), strings.Repeat("b", length)
		from := side("id int; v text; w blob; x text charset latin1", "1|"+a+"1|"+a+"1|", "2|"+b+"|"+null+"|", "3|||\xe9", "4|||"+a+"\xe9")
		to := side("id int; v text; w blob; x text charset latin1", "1|"+a+"2|"+a+"2|"+null, "3|||", "4|||"+a+"\xe8")
		var got []string
		for d, err := range compareSides(t, from, to, diff.Options{TempDir: t.TempDir()}).Differences.All() {
			require.NoError(t, err)
			got = append(got, join(d.Key...)+":"+join(d.Row...))
			for _, cell := range d.Cells {
				got = append(got, join(cell.Source, cell.Target))
			}
		}
		want := []string{
			"1:", a + "1|" + a + "2", asHex(a+"1") + "|" + asHex(a+"2"), "|" + null,
			"2:2|" + b + "|" + null + "|",
			"3:", "é|",
			"4:", a + "é|" + a + "è",
		}
		require.Len(t, got, len(want), "length %d", length)
		for i := range want { // Equal would print megabytes
			require.Zero(t, strings.Compare(want[i], got[i]), "length %d, line %d: %.40q", length, i, got[i])
		}
	}
}
