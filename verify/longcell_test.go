package verify_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/verify"
)

func TestLongValuesAreListedWhole(t *testing.T) {
	const table = "CREATE TABLE t (id INT PRIMARY KEY, a LONGTEXT, b LONGBLOB, c TEXT) CHARSET utf8mb4; INSERT INTO t VALUES "
	s := fleet.One(t)
	source := s.Database(t, table+`(1, REPEAT('é"', 70000), NULL, 'x'), (2, 'short', REPEAT(X'00FF', 70000), NULL), (3, '', '', '')`)
	target := s.Database(t, table+`(1, 'short', REPEAT('A', 70000), 'y'), (3, REPEAT('z', 65536), '', '')`)
	report, err := verify.Diff(t.Context(), s.URL(source), s.URL(target), verify.Options{})
	require.NoError(t, err)
	defer report.Close()

	want := [][]*string{
		{new(strings.Repeat(`é"`, 70000)), new("short"), nil, new("0x" + strings.Repeat("41", 70000)), new("x"), new("y")},
		{new("2"), new("short"), new("0x" + strings.Repeat("00ff", 70000)), nil},
		{new(""), new(strings.Repeat("z", 65536))},
	}
	valuesOf := func(d diff.Difference) []*string {
		values := d.Row
		for _, cell := range d.Cells {
			values = append(values, cell.Source, cell.Target)
		}
		return values
	}
	for range 2 { // a listing can be read again
		var got [][]*string
		for d, err := range report.Tables[0].Differences.All() {
			require.NoError(t, err)
			got = append(got, valuesOf(d))
		}
		assert.True(t, assert.ObjectsAreEqual(want, got), "the values are too long to print")
	}
}
