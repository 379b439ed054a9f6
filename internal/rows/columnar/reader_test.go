package columnar_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows/columnar"
)

// scansAsPrinted reports whether a reader gives just these rows.
func scansAsPrinted(t *testing.T, reader *columnar.Reader, columns []column, rows []row) bool {
	t.Helper()
	var want, got []string
	for _, r := range rows {
		want = append(want, spell(printed(columns, r)))
	}
	require.NoError(t, reader.Scan(t.Context(), func(r rowproof.Row) error {
		got = append(got, spell(r))
		return nil
	}))
	return assert.Equal(t, want, got)
}

func readerOf(t *testing.T, columns []column, rows []row, pageRows int) *columnar.Reader {
	t.Helper()
	reader, _, err := fileOf(columns, rows, pageRows).Open(t.Context(), indexes(len(columns)), 0, int64(len(rows)))
	require.NoError(t, err)
	return reader
}

// A batch is printed column by column into one buffer, where a cell could overrun the next row.
func TestPrintingByColumnGivesTheRowsThatPrintingByRowDoes(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var columns []column
		for range pick(random, 1, 2, 12) {
			columns = append(columns, pick(random, everyKind...))
		}
		var rows []row
		for range pick(random, 0, 1, 64, 65, 200) {
			rows = append(rows, drawRow(random, columns))
		}
		reader := readerOf(t, columns, rows, pick(random, 1, 7, 1000))
		require.True(t, scansAsPrinted(t, reader, columns, rows), "seed %d", seed)
	}
}

// A column's longest text decides how all of them are copied, and how the rows are laid out.
func TestTextsOfEveryLengthArePrintedWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for longest := range 70 {
		letters := column{draw: func(r *rand.Rand) value {
			drawn := make([]byte, pick(r, longest, r.IntN(longest+1)))
			for i := range drawn {
				drawn[i] = byte(r.Uint32())
			}
			return text(string(drawn))
		}}
		columns := append([]column{ints}, slices.Repeat([]column{letters}, pick(random, 1, 2, 40))...)
		var rows []row
		for range 150 {
			rows = append(rows, drawRow(random, columns))
		}
		require.True(t, scansAsPrinted(t, readerOf(t, columns, rows, 100), columns, rows), "up to %d bytes", longest)
	}
}

func TestAValueLongerThanABatchSpoilsNoNeighbour(t *testing.T) {
	columns := []column{texts, ints}
	var rows []row
	for _, length := range []int{1, 1<<16 - 1, 1 << 16, 0, 200_000, 1} {
		rows = append(rows, row{text(strings.Repeat("x", length)), signed(int64(length))})
	}
	scansAsPrinted(t, readerOf(t, columns, rows, 100), columns, rows)
}

func TestABuiltVectorKeepsNullApartFromEmptyAndHoldsNothingOfTheLast(t *testing.T) {
	var rows []row
	for i := range 2000 {
		rows = append(rows, row{text(strconv.Itoa(i))}, row{{}}, row{text("")})
	}
	var builder columnar.Text
	left, vectors := rows, 0
	next := func() (columnar.Vector, error) {
		for room := true; room && len(left) > 0; left = left[1:] {
			builder.Data = append(builder.Data, left[0][0].text...)
			room = builder.End(!left[0][0].valid)
		}
		vectors++
		return builder.Finish(), nil
	}
	scansAsPrinted(t, columnar.NewReader([]columnar.Column{next}, int64(len(rows))), []column{texts}, rows)
	assert.Greater(t, vectors, 1)
}

func TestAScanThatStopsEarlyNeverPassesForWhole(t *testing.T) {
	errStop := errors.New("stop")
	rows := []row{{signed(1)}, {signed(2)}}
	accept := func(rowproof.Row) error { return nil }

	broken := func() (columnar.Vector, error) { return columnar.Vector{}, errStop }
	assert.ErrorIs(t, columnar.NewReader([]columnar.Column{broken}, 1).Scan(t.Context(), accept), errStop)

	refuse := func(rowproof.Row) error { return errStop }
	assert.ErrorIs(t, readerOf(t, []column{ints}, rows, 1).Scan(t.Context(), refuse), errStop)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, readerOf(t, []column{ints}, rows, 1).Scan(ended, accept), context.Canceled)
}
